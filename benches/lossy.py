"""The error and the size of the lossy codecs, beside gguf's quantizer and the entropy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import datasets
import gguf
import numpy as np
from datasets import Data
from library import Coder
from numpy.typing import NDArray
from rows import Row, worst


def as_float32(data: Data) -> Data:
    values = (data.values.astype(np.uint32) << 16).view(np.float32) if data.kind == "BF16" else data.values
    return datasets.of(values[: values.size // 32 * 32], "F32")


def rmse(values: NDArray[Any], blocks: NDArray[Any], codec: str) -> float:
    kind = gguf.GGMLQuantizationType[codec]
    return float(np.sqrt(np.mean(np.square(gguf.dequantize(blocks, kind) - values), dtype=np.float64)))


def quantizers() -> Iterator[Row]:
    models = {name: as_float32(datasets.load(name)) for name in ("MiniLM f32", "SmolLM2 bf16")}
    for codec, target in (("Q8_0", 0.10), ("Q4_0", 0.04)):
        kind, gains = gguf.GGMLQuantizationType[codec], {}
        for name, data in models.items():
            ours, theirs = Coder(codec, data).encode(data.raw), gguf.quantize(data.values, kind)
            gains[name] = 1 - rmse(data.values, ours, codec) / rmse(data.values, theirs, codec)
        yield worst(f"the share by which {codec}'s RMSE is below that of gguf's quantizer", target, gains)


def bounded_size(data: Data, bound: float) -> int:
    coder = Coder("BOUNDED", data, abs_error=repr(bound))
    payload = coder.encode(data.raw)
    back = coder.decode(payload, np.empty_like(data.raw)).view(data.values.dtype)
    if np.abs(back.astype(np.float64) - data.values.reshape(-1)).max() > bound:
        raise RuntimeError(f"BOUNDED passed its bound of {bound}")
    return payload.size


def entropy_bytes(data: Data, bound: float) -> float:
    steps = np.rint(data.values.astype(np.float64) / (2 * bound)).astype(np.int64)
    counts = np.bincount(steps - steps.min())
    counts = counts[counts > 0]
    return float(np.sum(counts * np.log2(steps.size / counts)) / 8)


def bounded_weights() -> Iterator[Row]:
    shares = {}
    for name in ("MiniLM f32", "ResNet f32"):
        data = datasets.load(name)
        for bound in (1e-2, 1e-3, 1e-4, 1e-5):
            shares[f"{name} at {bound:g}"] = entropy_bytes(data, bound) / bounded_size(data, bound)
    yield worst("the order-0 entropy of quantized weights / BOUNDED's size", 0.9524, shares)
