"""EXACT and GZIP beside their peers, on every data set."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import cache

import datasets
import library
import peers
from datasets import ARRAYS, WEIGHTS, Data
from peers import Result
from rows import WAYS, Figures, Row, mean, worst

GZIP_BYTES = 16_000_000


@cache
def results(name: str) -> dict[str, Result]:
    data = datasets.load(name)
    codecs = {
        "EXACT": peers.ndpress("EXACT", data),
        "Blosc2 zstd": peers.blosc(data),
        "Blosc2 LZ4": peers.blosc(data, "LZ4", 5),
        "pcodec": peers.pco(data),
        "zstd 1": peers.zstd(),
    }
    if name in WEIGHTS:
        codecs["ZipNN"] = peers.zipnn(data)
        if library.best_level() == "avx512":
            codecs["EXACT, avx2"] = peers.ndpress("EXACT", data, cpu="avx2")
    return peers.measure(data, codecs)


def over(peer: str, figure: str, name: str, ours: str = "EXACT") -> float:
    return float(getattr(results(name)[ours], figure) / getattr(results(name)[peer], figure))


def figures(title: str, names: Iterable[str]) -> Figures:
    return Figures(title, {name: {codec: asdict(each) for codec, each in results(name).items()} for name in names})


def weights() -> Iterator[Row | Figures]:
    peers.keep_freed_memory()
    yield figures("weights", WEIGHTS)
    level = library.best_level()
    contestants = [("EXACT", level, (5, 3)), ("EXACT, avx2", "avx2", (2.5, 2))]
    if level != "avx512":
        print(f"SKIPPED: the targets for AVX-512, since this CPU's level is {level}", flush=True)
        contestants = [("EXACT", level, (2.5, 2))]
    for ours, cpu, targets in contestants:
        for way, target in zip(WAYS, targets, strict=True):
            speeds = {name: over("ZipNN", way, name, ours) for name in WEIGHTS}
            yield mean(f"EXACT on weights, {cpu}, to {way} / ZipNN", target, speeds)
    for peer, target in (("ZipNN", 0.999), ("Blosc2 zstd", 0.99), ("pcodec", 0.95)):
        ratios = {name: over(peer, "ratio", name) for name in WEIGHTS}
        yield worst(f"EXACT's ratio on weights / that of {peer}", target, ratios)


def others() -> Iterator[Row | Figures]:
    peers.keep_freed_memory()
    names = datasets.others()
    yield figures("others", names)
    for peer, target, aside in [("Blosc2 zstd", 0.99, ""), ("pcodec", 0.95, "linspace f64")]:
        ratios = {name: over(peer, "ratio", name) for name in names if name != aside}
        yield worst(f"EXACT's ratio on the other data{aside and ' but '}{aside} / that of {peer}", target, ratios)
    for peer in ("Blosc2 zstd", "pcodec"):
        for way in WAYS:
            aside = "tokens i64" if (peer, way) == ("pcodec", "decompress") else ""
            speeds = {name: over(peer, way, name) for name in names if name != aside}
            yield worst(f"EXACT on the other data{aside and ' but '}{aside}, to {way} / {peer}", 1, speeds)


def gzip() -> Iterator[Row]:
    peers.keep_freed_memory()
    speeds, ratios = {}, {}
    for name in [*WEIGHTS, *ARRAYS, *datasets.others()]:
        whole = datasets.load(name)
        data = Data(whole.kind, whole.values.reshape(-1)[: GZIP_BYTES // whole.values.itemsize])
        ours, zlib = peers.measure(data, {"GZIP": peers.ndpress("GZIP", data), "zlib": peers.gzip(data)}).values()
        speeds[name], ratios[name] = ours.compress / zlib.compress, ours.ratio / zlib.ratio
    # Whisper's float32 values are all float16 values.
    dense = [name for name in WEIGHTS if name != "Whisper f32"]
    yield worst("GZIP on full-precision weights, to compress / zlib 6", 50, {name: speeds[name] for name in dense})
    yield worst("its ratio there / zlib's", 0.9901, {name: ratios[name] for name in dense})
    yield worst("GZIP on all data, to compress / zlib 6", 1, speeds)
    yield worst("its ratio there / zlib's", 0.9524, ratios)
