"""Codecs behind one interface, and the method that times them."""

from __future__ import annotations

import ctypes
import importlib
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import blosc2
import numpy as np
import pcodec
import zstandard
from datasets import Bytes, Data
from library import Coder

ROUNDS = 9
# A contestant that has used this many seconds stops after its second round.
BUDGET = 1.5


@dataclass(frozen=True)
class Codec:
    """`decompress(payload, out)` returns the bytes: `out` itself, if the codec can fill it."""

    compress: Callable[[Bytes], Any]
    decompress: Callable[[Any, Bytes], Any]
    # The most that an element may change, if the codec is lossy.
    bound: float | None = None


@dataclass(frozen=True)
class Result:
    """Speeds are in GB/s of uncompressed bytes."""

    ratio: float
    compress: float
    decompress: float


def ndpress(name: str, data: Data, threads: int = 1, cpu: str = "auto") -> Codec:
    coder = Coder(name, data, threads, cpu)
    return Codec(coder.encode, coder.decode)


def blosc(data: Data, codec: str = "ZSTD", level: int = 1) -> Codec:
    settings = {
        "codec": blosc2.Codec[codec],
        "clevel": level,
        "typesize": data.values.itemsize,
        "nthreads": 1,
        "filters": [blosc2.Filter.SHUFFLE],
        "filters_meta": [0],
    }

    def decompress(payload: Any, out: Bytes) -> Bytes:
        blosc2.decompress2(payload, dst=out, nthreads=1)
        return out

    return Codec(lambda raw: blosc2.compress2(raw, **settings), decompress)


def pco(data: Data) -> Codec:
    dtype, config = data.values.dtype, pcodec.ChunkConfig()

    def decompress(payload: Any, out: Bytes) -> Bytes:
        pcodec.standalone.simple_decompress_into(payload, out.view(dtype))
        return out

    return Codec(lambda raw: pcodec.standalone.simple_compress(raw.view(dtype), config), decompress)


def zipnn(data: Data) -> Codec:
    jit = importlib.import_module("torch").jit
    if not hasattr(jit, "script"):  # Gone from torch 2.16, but zipnn 0.5.4 imports it.
        setattr(jit, "script", lambda function: function)  # noqa: B010
    make = importlib.import_module("zipnn").ZipNN
    dtype = {"F32": "float32", "BF16": "bfloat16", "F16": "float16"}[data.kind]
    encoder, decoder = (make(bytearray_dtype=dtype, threads=1) for _ in range(2))
    return Codec(lambda raw: encoder.compress(raw.data), lambda got, _: decoder.decompress(got))


def zstd() -> Codec:
    encoder, decoder = zstandard.ZstdCompressor(level=1), zstandard.ZstdDecompressor()
    return Codec(lambda raw: encoder.compress(raw.data), lambda got, _: decoder.decompress(got))


def gzip(data: Data) -> Codec:
    """zlib on the bytes that GZIP deflates, which are big-endian. They are swapped beforehand."""
    framing, swapped = 16 + zlib.MAX_WBITS, data.values.byteswap().tobytes()
    return Codec(
        lambda _: zlib.compress(swapped, 6, framing),
        lambda payload, _: np.frombuffer(zlib.decompress(payload, framing), data.values.dtype).byteswap().data,
    )


def keep_freed_memory() -> None:
    """Make glibc reuse freed memory, so that peers that allocate pay no page faults."""
    trim_threshold, mmap_max, arena_max = -1, -4, -8
    for setting in ((trim_threshold, -1), (mmap_max, 0), (arena_max, 1)):
        ctypes.CDLL(None).mallopt(*setting)


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    value = work(*arguments)
    return value, time.perf_counter() - start


def race(contestants: Mapping[str, Callable[[], Any]], rounds: int = ROUNDS) -> dict[str, float]:
    """Each one's least seconds. They take turns, so that noise hits all alike."""
    turns = [{name: timed(work)[1] for name, work in contestants.items()} for _ in range(rounds)]
    return {name: min(turn[name] for turn in turns) for name in contestants}


def came_back(data: Data, back: Any, bound: float | None) -> bool:
    if bound is None:
        return np.array_equal(np.frombuffer(back, np.uint8), data.raw)
    errors = np.subtract(np.frombuffer(back, data.values.dtype), data.values.reshape(-1), dtype=np.float64)
    return bool(np.abs(errors).max() <= bound)


def measure(data: Data, codecs: Mapping[str, Codec], budget: float = BUDGET) -> dict[str, Result]:
    """Race the codecs each way, and check every round trip: bit for bit, or against the codec's bound."""
    raw = data.raw
    source, out = raw.copy(), np.empty_like(raw)
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in codecs}
    sizes = {}
    for turn in range(ROUNDS):
        for name, codec in codecs.items():
            if turn >= 2 and sum(map(sum, times[name])) > budget:
                continue
            out.fill(0xA5)
            np.copyto(source, raw)  # ZipNN overwrites its input.
            payload, encoding = timed(codec.compress, source)
            back, decoding = timed(codec.decompress, payload, out)
            if not came_back(data, back, codec.bound):
                raise RuntimeError(f"{name} did not give back its input")
            sizes[name] = memoryview(payload).nbytes
            times[name].append((encoding, decoding))
            del payload, back
    return {name: Result(raw.size / sizes[name], *(raw.size / 1e9 / np.min(times[name], axis=0))) for name in codecs}
