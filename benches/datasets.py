"""The arrays that the benchmark measures: real weights, measured arrays, a real gradient, and generated data."""

from __future__ import annotations

import json
import os
import re
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import real_arrays
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

# By safetensors name. NumPy lacks bfloat16, which travels as uint16.
NUMPY_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I64": "<i8", "I32": "<i4", "I16": "<i2"}
MODELS = {
    "MiniLM f32": "sentence-transformers/all-MiniLM-L6-v2",
    "SmolLM2 bf16": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "ResNet f32": "timm/resnet18.a1_in1k",
    "Whisper f32": "openai/whisper-tiny",
}
MOST_BYTES = 96_000_000
GRADIENT = "LeNet gradient"


@dataclass(frozen=True)
class Data:
    """A dense little-endian array. `kind` is a key of NUMPY_TYPES."""

    kind: str
    values: NDArray[Any]

    @property
    def raw(self) -> Bytes:
        return self.values.reshape(-1).view(np.uint8)


def of(values: NDArray[Any], kind: str) -> Data:
    return Data(kind, np.ascontiguousarray(values, NUMPY_TYPES[kind]))


def model_file(repository: str) -> Path:
    return Path(hf_hub_download(repository, "model.safetensors"))


def tensors_of(path: Path) -> tuple[dict[str, Any], Bytes]:
    """A safetensors file's listing, and the bytes that its offsets count in."""
    file = np.memmap(path, np.uint8, "r")
    body = 8 + int(file[:8].view("<u8")[0])
    header = json.loads(file[8:body].tobytes())
    header.pop("__metadata__", None)
    return header, file[body:]


def weights(repository: str) -> Data:
    """A model's tensors of its main type, joined in file order and cut at MOST_BYTES."""
    header, body = tensors_of(model_file(repository))
    by_kind: dict[str, list[Bytes]] = {}
    for tensor in sorted(header.values(), key=lambda tensor: tensor["data_offsets"]):
        start, end = tensor["data_offsets"]
        by_kind.setdefault(tensor["dtype"], []).append(body[start:end])
    kind = max(by_kind, key=lambda kind: sum(tensor.size for tensor in by_kind[kind]))
    return Data(kind, np.concatenate(by_kind[kind])[:MOST_BYTES].view(NUMPY_TYPES[kind]))


def array_file(name: str) -> Path:
    path = Path(os.environ["NDPRESS_ARRAYS"], f"{name}.npy")
    if not path.exists():
        real_arrays.write(path.parent)
    return path


def measured(name: str) -> Data:
    values = np.load(array_file(name))
    return Data(f"{values.dtype.kind.upper()}{8 * values.itemsize}", values)


def photograph() -> Bytes:
    """Matplotlib's portrait of Grace Hopper: rows, columns and three channels."""
    from matplotlib import cbook, image

    return np.asarray(image.imread(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)), np.uint8)


def gradient() -> Data:
    """The float32 elements of an ND4J file, which follow its last type name."""
    path = Path(os.environ["NDPRESS_CORPUS"], "nd4j", "LenetMnist_flattenedGradients.bin")
    return of(np.frombuffer(path.read_bytes().partition(b"\0\5FLOAT")[2], ">f4"), "F32")


def tokens() -> Data:
    """WordPiece ids of the source of Python's standard library."""
    wanted = 1_300_000
    lines = Path(hf_hub_download(MODELS["MiniLM f32"], "vocab.txt")).read_text("utf-8").split("\n")
    vocabulary = {piece: number for number, piece in enumerate(lines)}

    @cache
    def pieces(word: str, prefix: str = "") -> list[int]:
        for end in range(len(word), 0, -1):
            if (number := vocabulary.get(prefix + word[:end])) is not None:
                return [number, *pieces(word[end:], "##")]
        return [vocabulary["[UNK]"]] if word else []

    ids: list[int] = []
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        for word in re.findall(r"[a-z0-9]{1,100}|\S", path.read_text("utf-8").lower()):
            ids += pieces(word)
    return of(np.array(ids[:wanted]), "I64")


def random() -> np.random.Generator:
    return np.random.default_rng(0)


def sparse() -> Data:
    source = random()
    return of(np.where(source.random(1 << 23) < 0.05, source.normal(size=1 << 23), 0), "F32")


WEIGHTS: dict[str, Callable[[], Data]] = {name: partial(weights, repository) for name, repository in MODELS.items()}
ARRAYS: dict[str, Callable[[], Data]] = {name: partial(measured, name) for name in real_arrays.ARRAYS}
OTHERS: dict[str, Callable[[], Data]] = {
    "Whisper f16": lambda: of(weights(MODELS["Whisper f32"]).values, "F16"),
    GRADIENT: gradient,
    "linspace f32": lambda: of(np.linspace(0, 100, 1 << 22), "F32"),
    "linspace f64": lambda: of(np.linspace(0, 100, 1 << 22), "F64"),
    "sorted i64": lambda: of(np.cumsum(random().geometric(0.01, 1 << 22)), "I64"),
    "tokens i64": tokens,
    "ReLU f32": lambda: of(np.maximum(random().normal(size=1 << 23), 0), "F32"),
    "sparse f32": sparse,
}


def others() -> list[str]:
    """The names of the other data that is at hand."""
    if "NDPRESS_CORPUS" in os.environ:
        return list(OTHERS)
    print(f"SKIPPED: the {GRADIENT}, since NDPRESS_CORPUS is not set", file=sys.stderr)
    return [name for name in OTHERS if name != GRADIENT]


@cache
def load(name: str) -> Data:
    return (WEIGHTS | ARRAYS | OTHERS)[name]()
