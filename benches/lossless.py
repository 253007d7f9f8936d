"""EXACT and GZIP beside their peers, on every data set."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from statistics import geometric_mean

import datasets
import library
import peers
from datasets import OTHERS, WEIGHTS, Data
from peers import Result
from rows import Row, table, worst

WAYS = ("compress", "decompress")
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


def overview() -> str:
    """Every codec's ratio and speeds on every data set."""
    columns = ["EXACT", "ZipNN", "Blosc2 zstd", "Blosc2 LZ4", "pcodec", "zstd 1"]

    def cell(result: Result | None) -> str:
        return f"{result.ratio:.4g}, {result.compress:.2f} / {result.decompress:.2f}" if result else ""

    lines = [[name, *(cell(results(name).get(column)) for column in columns)] for name in WEIGHTS | OTHERS]
    return table(["data", *columns], lines)


def weights() -> Iterator[Row]:
    level = library.best_level()
    contestants = [("EXACT", level, (5, 3)), ("EXACT, avx2", "avx2", (2.5, 2))]
    if level != "avx512":
        print(f"SKIPPED: the targets for AVX-512, since this CPU's level is {level}", flush=True)
        contestants = [("EXACT", level, (2.5, 2))]
    for ours, cpu, targets in contestants:
        for way, target in zip(WAYS, targets, strict=True):
            each = [over("ZipNN", way, name, ours) for name in WEIGHTS]
            detail = f"geometric mean of {', '.join(f'{figure:.2f}' for figure in each)}"
            yield Row(f"EXACT on weights, {cpu}, to {way} / ZipNN", target, geometric_mean(each), detail)
    yield worst("EXACT's ratio on weights / ZipNN's", 0.999, {name: over("ZipNN", "ratio", name) for name in WEIGHTS})


def others() -> Iterator[Row]:
    for peer, target, aside in [("Blosc2 zstd", 0.99, ""), ("pcodec", 0.95, "linspace f64")]:
        ratios = {name: over(peer, "ratio", name) for name in WEIGHTS | OTHERS if name != aside}
        yield worst(f"EXACT's ratio on all data{aside and ' but '}{aside} / that of {peer}", target, ratios)
    for peer in ("Blosc2 zstd", "pcodec"):
        for way in WAYS:
            aside = "tokens i64" if (peer, way) == ("pcodec", "decompress") else ""
            speeds = {name: over(peer, way, name) for name in OTHERS if name != aside}
            yield worst(f"EXACT on the other data{aside and ' but '}{aside}, to {way} / {peer}", 1, speeds)


def gzip() -> Iterator[Row]:
    speeds, ratios = {}, {}
    for name in WEIGHTS | OTHERS:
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
