"""Kernels, gradients, threads, fresh memory, small arrays and views: each beside what limits it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import library
import numpy as np
import zstandard
from datasets import WEIGHTS, Bytes, Data
from library import Coder
from peers import keep_freed_memory, race
from rows import WAYS, Figures, Row, worst

CASTS = ["FLOAT16", "BFLOAT16", "FLOAT8_E4M3", "FLOAT8_E5M2", "FLOAT8", "INT8", "UINT8", "INT16"]
# By the label in the table: a codec, its data and its options.
KERNELS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "EXACT, float32": ("EXACT", "MiniLM f32", {}),
    "EXACT, bfloat16": ("EXACT", "SmolLM2 bf16", {}),
    "EXACT, float16": ("EXACT", "Whisper f16", {}),
    "BOUNDED, `rel_error=1e-4`": ("BOUNDED", "MiniLM f32", {"rel_error": "1e-4"}),
    **{name: (name, "MiniLM f32", {}) for name in ["BITROUND", *CASTS, "Q8_0", "Q4_0", "THRESHOLD", "GZIP"]},
}
# The share of the elements that a gradient message has an entry for. Weights at the default threshold give the last.
DENSITIES = (0.01, 0.04, 0.1, 0.3, 0.98)


def floats(*shape: int) -> Data:
    """Real weights, repeated to fill a shape. Scaled, or the integer casts would give zeros, which store faster."""
    return datasets.of(np.resize(datasets.load("MiniLM f32").values * 128, shape), "F32")


def both_ways(coder: Coder, data: Data, out: Bytes) -> dict[str, Callable[[], Any]]:
    payload = coder.encode(data.raw)
    return {"compress": partial(coder.encode, data.raw), "decompress": partial(coder.decode, payload, out)}


def kernels() -> Iterator[Figures]:
    """Each codec's speed, as a share of the copy that it took turns with."""
    shares, copies = {}, []
    for label, (codec, name, options) in KERNELS.items():
        # See `floats`.
        data = floats(datasets.load(name).values.size) if "INT" in codec else datasets.load(name)
        out = data.raw.copy()
        calls = both_ways(Coder(codec, data, **options), data, out)
        seconds = race({"copy": partial(np.copyto, out, data.raw)} | calls, rounds=5)
        shares[label] = {way: seconds["copy"] / seconds[way] for way in WAYS}
        copies.append(out.size / seconds["copy"] / 1e9)
    yield Figures("kernels", {"copy": float(np.median(copies)), "shares": shares})


def gradients() -> Iterator[Row]:
    figures: dict[str, dict[str, float]] = {"decode": {}, "add": {}}
    context = library.new_context()
    for name in ("MiniLM f32", "ResNet f32"):
        data = datasets.load(name)
        out = Data(data.kind, data.values.copy())
        target = library.borrow(out, writable=True)
        for density in DENSITIES:
            threshold = np.quantile(np.abs(data.values[::101]), 1 - density)
            coder = Coder("THRESHOLD", data, threshold=str(threshold))
            words = Data("I32", coder.encode(data.raw).view("<i4"))
            seconds = race(
                {
                    "copy": partial(np.copyto, out.raw, data.raw),
                    "decode": partial(coder.decode, words.raw, out.raw),
                    "add": partial(library.call, "gradient_add_message", context, target, library.borrow(words)),
                }
            )
            for job, cases in figures.items():
                cases[f"{name.split()[0]} {density:.0%}"] = seconds["copy"] / seconds[job]
    yield worst("THRESHOLD, to decode / a memory copy", 0.5, figures["decode"], "gradients")
    yield worst("adding a gradient message / a memory copy", 0.5, figures["add"], "gradients")


def casts() -> Iterator[Row]:
    data = floats(1 << 26)
    out = data.raw.copy()
    figures: dict[str, dict[str, float]] = {way: {} for way in WAYS}
    for name in CASTS:
        seconds = race({"copy": partial(np.copyto, out, data.raw)} | both_ways(Coder(name, data), data, out))
        for way in WAYS:
            figures[way][name] = seconds["copy"] / seconds[way]
    for way in WAYS:
        copy = f"the copy ran at {out.size / seconds['copy'] / 1e9:.1f} GB/s"
        yield Row(f"FLOAT16 on 256 MiB, to {way} / a memory copy", 1.5, figures[way].pop("FLOAT16"), copy)
        yield worst(f"the seven other casts, to {way} / a memory copy", 1.2, figures[way])


def threads() -> Iterator[Row]:
    figures: dict[str, dict[str, float]] = {way: {} for way in WAYS}
    shares: dict[str, dict[str, float]] = {way: {} for way in WAYS}
    for name in WEIGHTS:
        data = datasets.load(name)
        out = data.raw.copy()
        calls = {count: both_ways(Coder("EXACT", data, count), data, out) for count in (1, 2)}
        with ThreadPoolExecutor(2) as pool:
            copy = partial(pool.map, np.copyto, np.split(out, 2), np.split(data.raw, 2))
            contestants = {f"{way} {count}": calls[count][way] for count in calls for way in WAYS}
            seconds = race(contestants | {"copy": lambda: list(copy())})  # noqa: B023
        for way in WAYS:
            gain, share = (seconds[rival] / seconds[f"{way} 2"] for rival in (f"{way} 1", "copy"))
            # A second thread cannot add much where the first is near the speed of memory.
            if gain < 1.5 and share >= 0.8:
                shares[way][f"{name}, at {gain:.2f} times one thread"] = share
            else:
                figures[way][name] = gain
    for way in WAYS:
        if figures[way]:
            yield worst(f"EXACT on two threads, to {way} / one thread", 1.5, figures[way])
        if shares[way]:
            yield worst(f"EXACT on two threads, where memory limits it, to {way} / a two-thread copy", 0.8, shares[way])


def allocating() -> Iterator[Row]:
    keep_freed_memory()
    data = floats(1 << 26)
    out, array = data.raw.copy(), library.borrow(data)
    figures: dict[str, dict[str, float]] = {way: {} for way in WAYS}
    for name in ("EXACT", "FLOAT16", "INT8"):
        coder = Coder(name, data)
        fresh = {
            "new compress": partial(library.compress, array, coder),
            "new decompress": partial(library.decompress, library.compress(array, coder), data),
        }
        seconds = race(both_ways(coder, data, out) | fresh)
        for way in WAYS:
            figures[way][name] = seconds[way] / seconds[f"new {way}"]
    for way, target in zip(WAYS, (0.6, 0.45), strict=True):
        yield worst(f"a call that allocates, to {way} / into mapped memory", target, figures[way])


def small() -> Iterator[Row]:
    keep_freed_memory()

    def repeated(work: Callable[[], Any]) -> Callable[[], Any]:
        return lambda: [work() for _ in range(1000)]

    def thread_count() -> int:
        return len(list(Path("/proc/self/task").iterdir()))

    data = datasets.of(datasets.load("MiniLM f32").values[1 << 20 :][:1024], "F32")
    raw, out = data.raw.tobytes(), data.raw.copy()
    encoder, decoder = zstandard.ZstdCompressor(level=1), zstandard.ZstdDecompressor()
    zstd = partial(encoder.compress, raw), partial(decoder.decompress, encoder.compress(raw))
    for name in ("FLOAT16", "EXACT"):
        before = thread_count()
        coder = Coder(name, data, threads=2)
        for way, ours, theirs in zip(WAYS, coder.bare_calls(data.raw, out), zstd, strict=True):
            seconds = race({"ours": repeated(ours), "zstd": repeated(theirs)}, rounds=25)
            detail = f"{seconds['ours'] * 1000:.1f} µs a call, from Python"
            yield Row(f"{name} on 4 KiB, to {way} / zstd 1", 1, seconds["zstd"] / seconds["ours"], detail)
        if thread_count() > before:
            raise RuntimeError(f"{name} started the pool for 4 KiB")


def view() -> Iterator[Row]:
    keep_freed_memory()
    data = floats(4096, 4096)
    transposed = library.transposed(library.borrow(data))
    contestants: dict[str, Callable[[], Any]] = {
        name: partial(library.compress, transposed, Coder(name, data)) for name in ("EXACT", "FLOAT16")
    }
    seconds = race(contestants | {"NumPy": partial(np.ascontiguousarray, data.values.T)}, rounds=5)
    figures = {name: seconds["NumPy"] / seconds[name] for name in contestants}
    yield worst("compressing a transposed 4096 x 4096 view / `ascontiguousarray`", 1, figures)
