"""EXACT and BOUNDED on measured arrays and on images, beside the codecs that science uses."""

from __future__ import annotations

import io
import os
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import blosc2
import datasets
import h5py
import hdf5plugin
import lossless
import numpy as np
import peers
from datasets import ARRAYS, Bytes, Data
from library import Coder
from numpy.typing import NDArray
from peers import Codec
from rows import WAYS, Figures, Row, mean, worst

BOUNDS = ("1e-2", "1e-3", "1e-4")
# The float arrays without a fill value, which the peers cannot leave out.
FIELDS = ("air_temperature", "air_series", "sea_ice", "height", "elevation")
TILE_SIDES = (16, 32, 64, 128)


def least_blosc_size(data: Data) -> int:
    """The best of Blosc2's filters at zstd's level 5, and that filter again at the highest level."""
    kinds = blosc2.Filter
    choices = [[kinds.NOFILTER], [kinds.SHUFFLE], [kinds.BITSHUFFLE], [kinds.SHUFFLE, kinds.BYTEDELTA]]

    def size(level: int, filters: list[Any]) -> int:
        width = data.values.itemsize
        settings = {"filters": filters, "filters_meta": [width * (each == kinds.BYTEDELTA) for each in filters]}
        return len(blosc2.compress2(data.raw, codec=blosc2.Codec.ZSTD, clevel=level, typesize=width, **settings))

    best = min(choices, key=partial(size, 5))
    return min(size(5, best), size(9, best))


def arrays() -> Iterator[Row | Figures]:
    peers.keep_freed_memory()
    yield lossless.figures("arrays", ARRAYS)
    ratios = {name: lossless.over("pcodec", "ratio", name) for name in ARRAYS}
    yield mean("EXACT's ratio on the real arrays / pcodec's", 1.10, ratios)
    yield worst("the same, on each array", 0.98, ratios)
    blosc = {name: least_blosc_size(datasets.load(name)) / exact_size(datasets.load(name)) for name in ARRAYS}
    yield worst("EXACT's ratio on each / that of Blosc2's best setting", 0.98, blosc)
    for way, target in zip(WAYS, (5, 1.5), strict=True):
        speeds = {name: lossless.over("pcodec", way, name) for name in ARRAYS}
        yield mean(f"EXACT on the real arrays, to {way} / pcodec", target, speeds)


def exact_size(data: Data) -> int:
    return Coder("EXACT", data).encode(data.raw).size


def images() -> Iterator[Row]:
    pixels = datasets.photograph().astype(np.float32)
    # ImageNet's, which torchvision's models expect.
    center, spread = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
    forms = {"over 255": pixels / 255, "normalized": (pixels / 255 - center) / spread}
    unscaled, gzip = {}, {}
    for layout, axes in (("channels last", (0, 1, 2)), ("channels first", (2, 0, 1))):
        for form, values in forms.items():
            data, name = datasets.of(values.transpose(axes), "F32"), f"{form}, {layout}"
            unscaled[name] = exact_size(datasets.of(pixels.transpose(axes), "F32")) / exact_size(data)
            gzip[name] = len(zlib.compress(data.raw.tobytes())) / exact_size(data)
    yield worst("EXACT's size of a photograph's unscaled values / of the scaled ones", 0.9091, unscaled)
    yield worst("gzip's size of the scaled ones / EXACT's", 1, gzip)


class Filtered:
    """An HDF5 filter on an array as one chunk, in a file in memory. The size is the chunk's alone."""

    def __init__(self, data: Data, settings: Any) -> None:
        self.data, self.file = data, h5py.File(io.BytesIO(), "w", rdcc_nbytes=0)
        shape = data.values.shape
        self.dataset = self.file.create_dataset("array", shape, data.values.dtype, chunks=shape, **settings)

    def elements(self, raw: Bytes) -> NDArray[Any]:
        return raw.view(self.data.values.dtype).reshape(self.data.values.shape)

    def compress(self, raw: Bytes) -> Any:
        self.dataset.write_direct(self.elements(raw))
        return self.dataset.id.read_direct_chunk((0,) * self.dataset.ndim)[1]

    def decompress(self, _payload: Any, out: Bytes) -> Bytes:
        self.dataset.read_direct(self.elements(out))
        return out


def within(data: Data, share: str) -> dict[str, peers.Result]:
    bound = float(share) * (float(data.values.max()) - float(data.values.min()))
    coder = Coder("BOUNDED", data, abs_error=repr(bound))
    filters = {
        "SZ3": Filtered(data, hdf5plugin.SZ3(absolute=bound)),
        # Without `swap`, SPERR takes the first dimension for the fastest, and is several times larger.
        "SPERR": Filtered(data, hdf5plugin.Sperr(absolute=bound, swap=True)),
        "zfp": Filtered(data, hdf5plugin.Zfp(accuracy=bound)),
    }
    codecs = {"BOUNDED": Codec(coder.encode, coder.decode, bound)}
    # A peer may keep its bound before it rounds to float32.
    last_place = float(np.spacing(np.abs(data.values).max()))
    codecs |= {name: Codec(each.compress, each.decompress, bound + last_place) for name, each in filters.items()}
    return peers.measure(data, codecs, budget=0.3)


def bounded_arrays() -> Iterator[Row | Figures]:
    peers.keep_freed_memory()
    found = {
        share: {
            name: {codec: asdict(result) for codec, result in within(datasets.load(name), share).items()}
            for name in FIELDS
        }
        for share in BOUNDS
    }
    yield Figures("bounded arrays", found)

    def over(peer: str, share: str, key: str) -> dict[str, float]:
        return {name: each["BOUNDED"][key] / each[peer][key] for name, each in found[share].items()}

    for share in BOUNDS:
        yield mean(f"BOUNDED's ratio at {share} of the range / SZ3's", 1.1, over("SZ3", share, "ratio"))
    for way in WAYS:
        speeds = {f"at {share}": geometric_mean(over("SZ3", share, way).values()) for share in BOUNDS}
        yield worst(f"BOUNDED on the real arrays, to {way} / SZ3", 3, speeds)
    ratios = {f"{name} at {share}": ratio for share in BOUNDS for name, ratio in over("zfp", share, "ratio").items()}
    yield worst("BOUNDED's ratio on each / zfp's", 1, ratios)


def tiles() -> Iterator[Figures]:
    """The size of an archive in tiles, over its size without. A tile has the same side along every axis."""

    def size(name: str, codec: str, side: int | None) -> int:
        values = datasets.load(name).values
        options = ["--tile", ",".join([str(side)] * values.ndim)] if side else []
        if codec != "EXACT":
            options += ["--codec", "BOUNDED", "--set", f"abs_error={1e-3 * float(np.ptp(values))}"]
        with tempfile.TemporaryDirectory() as folder:
            archive = Path(folder, "tiled.ndp")
            command = [os.environ["NDPRESS_COMMAND"], "convert", "--quiet", *options]
            subprocess.run([*command, datasets.array_file(name), "-o", archive], check=True)
            return archive.stat().st_size

    def growth(codec: str, side: int) -> float:
        return geometric_mean(size(name, codec, side) / size(name, codec, None) for name in FIELDS)

    codecs = ("EXACT", "BOUNDED at 1e-3")
    yield Figures("tiles", {f"{side} a side": {codec: growth(codec, side) for codec in codecs} for side in TILE_SIDES})
