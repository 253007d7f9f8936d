"""The HDF5 filter beside gzip with shuffle, through h5py, on the real arrays."""

from __future__ import annotations

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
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


def write(values: NDArray[Any], settings: dict[str, Any]) -> io.BytesIO:
    """A whole file in memory, with the chunks that h5py chooses."""
    memory = io.BytesIO()
    with h5py.File(memory, "w") as file:
        file.create_dataset("array", data=values, **settings)
    return memory


def read(memory: io.BytesIO) -> Any:
    with h5py.File(memory) as file:
        return file["array"][...]


def hdf5() -> Iterator[Row]:
    sizes, writing, reading = {}, {}, {}
    with tempfile.TemporaryDirectory() as plugins:
        shutil.copy(Path(os.environ["NDPRESS_LIBRARY"]).with_name("libh5ndpress.so"), plugins)
        h5py.h5pl.prepend(os.fsencode(plugins))
        for name in datasets.ARRAYS:
            values = np.load(datasets.array_file(name))
            files = {who: write(values, settings) for who, settings in FILTERS.items()}
            if read(files["ours"]).tobytes() != values.tobytes():
                raise RuntimeError(f"{name} did not come back")
            sizes[name] = len(files["gzip"].getbuffer()) / len(files["ours"].getbuffer())
            seconds = race({who: partial(write, values, settings) for who, settings in FILTERS.items()})
            writing[name] = seconds["gzip"] / seconds["ours"]
            seconds = race({who: partial(read, file) for who, file in files.items()})
            reading[name] = seconds["gzip"] / seconds["ours"]
    yield mean("the HDF5 filter's ratio / that of gzip with shuffle", 1, sizes, topic="hdf5")
    yield worst("the same, on each array", 1, sizes)
    yield mean("writing with the HDF5 filter / gzip with shuffle", 10, writing, topic="hdf5")
    yield mean("reading with the HDF5 filter / gzip with shuffle", 1, reading, topic="hdf5")
