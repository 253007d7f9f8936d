"""Writes the model files beside it, which the Rust tests read and the fuzz targets start from."""

import argparse
import collections
import os
from pathlib import Path

import gguf
import numpy as np
import torch

os.chdir(Path(__file__).parent)

base = torch.arange(24, dtype=torch.float32).reshape(4, 6)
checkpoint = {
    "model": collections.OrderedDict(
        base=torch.nn.Parameter(base), transposed=base.T, strided=base[1:, ::2], expanded=base[2].expand(3, 6)
    ),
    "slice": torch.arange(9, dtype=torch.int16)[2:8:3],
    "rest": (7, 0.5, None, b"\xff", 2**70, argparse.Namespace(name="run")),
}
torch.save(checkpoint, "zip.pt")
torch.save(checkpoint, "legacy.pt", _use_new_zipfile_serialization=False)
torch.save(checkpoint, "legacy-protocol-5.pt", _use_new_zipfile_serialization=False, pickle_protocol=5)

rare = {
    "sparse": torch.eye(2).to_sparse(),
    "quantized": torch.quantize_per_channel(base, torch.ones(4), torch.zeros(4), 0, torch.qint8),
    "conjugated": torch.tensor([1 + 2j]).conj(),
    "float8": base.to(torch.float8_e5m2),
    (1, "key"): [{1}, torch.empty(2, device="meta"), torch.nn.Linear(1, 1, bias=False)],
}
torch.save(rare, "rare.pt", pickle_protocol=4)

# Each block has the scale 1, and so its integers as values.
blocks = np.array([[0x00, 0x3C, *range(row * 32, row * 32 + 32)] for row in range(4)], np.uint8).reshape(2, -1)
writer = gguf.GGUFWriter("small.gguf", "llama")
writer.add_array("words", [["a", "b"], ["c"]])
writer.add_float32("epsilon", 0.5)
writer.add_tensor("plain", base.numpy())
writer.add_tensor("q8", blocks, raw_dtype=gguf.GGMLQuantizationType.Q8_0)
writer.add_tensor("q5", np.arange(44, dtype=np.uint8).reshape(2, 22), raw_dtype=gguf.GGMLQuantizationType.Q5_0)
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
