"""The HDF5 filter beside gzip with shuffle, through h5py, on the real arrays."""

from __future__ import annotations

import io
import math
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import h5py
import numpy as np
from numpy.typing import NDArray
from peers import race
from rows import Row, mean, worst

FILTERS: dict[str, dict[str, Any]] = {"ours": {"compression": 52804}, "gzip": {"compression": "gzip", "shuffle": True}}
# What the manual advises.
CHUNK_BYTES = 1 << 20


def advised_chunks(values: NDArray[Any]) -> tuple[int, ...]:
    """The array's shape, with its longest side halved until it fits."""
    chunks = list(values.shape)
    while math.prod(chunks) * values.itemsize > CHUNK_BYTES:
        longest = chunks.index(max(chunks))
        chunks[longest] = math.ceil(chunks[longest] / 2)
    return tuple(chunks)


def write(values: NDArray[Any], settings: dict[str, Any]) -> io.BytesIO:
    """A whole file in memory."""
    memory = io.BytesIO()
    with h5py.File(memory, "w") as file:
        file.create_dataset("array", data=values, **settings)
    return memory


def read(memory: io.BytesIO) -> Any:
    with h5py.File(memory) as file:
        return file["array"][...]


def compare(chunking: str, chunks_of: Callable[[NDArray[Any]], object]) -> Iterator[Row]:
    sizes, writing, reading = {}, {}, {}
    for name in datasets.ARRAYS:
        values = np.load(datasets.array_file(name))
        writes = {
            who: partial(write, values, settings | {"chunks": chunks_of(values)}) for who, settings in FILTERS.items()
        }
        files = {who: written() for who, written in writes.items()}
        if read(files["ours"]).tobytes() != values.tobytes():
            raise RuntimeError(f"{name} did not come back")
        sizes[name] = len(files["gzip"].getbuffer()) / len(files["ours"].getbuffer())
        seconds = race(writes)
        writing[name] = seconds["gzip"] / seconds["ours"]
        seconds = race({who: partial(read, file) for who, file in files.items()})
        reading[name] = seconds["gzip"] / seconds["ours"]
    yield mean(f"the filter's ratio, {chunking} / that of gzip with shuffle", 1, sizes, topic="hdf5")
    yield worst("the same, on each array", 1, sizes)
    yield mean(f"writing, {chunking} / gzip with shuffle", 10, writing, topic="hdf5")
    yield mean(f"reading, {chunking} / gzip with shuffle", 1, reading, topic="hdf5")


def hdf5() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as plugins:
        shutil.copy(Path(os.environ["NDPRESS_LIBRARY"]).with_name("libh5ndpress.so"), plugins)
        h5py.h5pl.prepend(os.fsencode(plugins))
        yield from compare("in chunks of up to 1 MiB", advised_chunks)
        yield from compare("in h5py's own chunks", lambda _: True)
