"""The share of a load and of a save that only the calling thread can do, and the cost of appending.

That thread also runs jobs whenever it would wait, so its time alone does not show the share. Here it has one core with
the workers, which have real-time priority, so it runs only while they have nothing to do. A lower ordinary priority would
not do: a worker that looks for work yields, and the calling thread then takes jobs. Its time includes being switched in
and out for every job, so the share is too high if anything.
"""

from __future__ import annotations

import ctypes
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_char_p, c_size_t, c_void_p
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import datasets
import numpy as np
from library import Handle, borrow, call, library, new_context
from peers import timed
from rows import Figures, Row

THREADS = 4
TURNS = 5
CORES = (16, 200)
MOST_SERIAL = {"load": 0.05, "save to memory": 0.10}
FEW_STEPS, MANY_STEPS = 300, 3000


class Model:
    """The tensors of a file, in the library's memory."""

    def __init__(self, context: Handle, path: Path, names: list[str]) -> None:
        self.context = context
        self.names = ((c_char_p * len(names))(*(name.encode() for name in names)), None, c_size_t(len(names)))
        self.arrays = (c_void_p * len(names))()
        reader = Handle("reader", "reader_new", context)
        call("reader_open_path", reader, bytes(path))
        call("reader_read_many", reader, *self.names, self.arrays)

    def __del__(self) -> None:
        for array in self.arrays:
            library.ndpress_array_free(c_void_p(array))

    def saved(self) -> Handle:
        writer = Handle("writer", "writer_new", self.context)
        call("writer_open_memory", writer)
        call("writer_write_many", writer, *self.names, self.arrays)
        call("writer_finish", writer)
        return Handle("bytes", "writer_take_bytes", writer)


def contents(file: Handle) -> bytes:
    start = ctypes.CFUNCTYPE(c_void_p, c_void_p)(("ndpress_bytes_data", library))(file)
    return ctypes.string_at(start, ctypes.CFUNCTYPE(c_size_t, c_void_p)(("ndpress_bytes_len", library))(file))


def thread_seconds(work: Callable[[], object]) -> float:
    """Freeing the result is no part of it."""
    start = time.thread_time()
    result = work()
    took = time.thread_time() - start
    del result
    return took


def give_way() -> None:
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


def seconds(model: Model, archive: Path, names: list[str]) -> dict[str, float]:
    """The calling thread's least time."""
    works: dict[str, Callable[[], object]] = {
        "load": partial(Model, model.context, archive, names),
        "save to memory": model.saved,
    }
    return {name: min(thread_seconds(work) for _ in range(TURNS)) for name, work in works.items()}


def serial_shares(path: Path, archive: Path) -> dict[str, float]:
    names = list(datasets.tensors_of(path)[0])
    alone = Model(new_context(1), path, names)
    archive.write_bytes(contents(alone.saved()))
    whole = seconds(alone, archive, names)
    # This starts the workers, which would otherwise give way too.
    shared = Model(new_context(THREADS), archive, names)
    if contents(shared.saved()) != archive.read_bytes():
        raise RuntimeError(f"{path} did not come back")
    with ThreadPoolExecutor(1, initializer=give_way) as caller:
        serial = caller.submit(seconds, shared, archive, names).result()
    return {work: serial[work] / whole[work] for work in whole}


def scale() -> Iterator[Row]:
    paths = {name: datasets.model_file(repository) for name, repository in datasets.MODELS.items()}
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    except PermissionError:
        print("SKIPPED: the calling thread's share, since this user may not have real-time priority", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as folder:
        shares = {name: serial_shares(path, Path(folder, "model.ndp")) for name, path in paths.items()}
    for work, most in MOST_SERIAL.items():
        share = geometric_mean(each[work] for each in shares.values())
        cases = ", ".join(f"{name} {each[work]:.1%}" for name, each in shares.items())
        gains = " and ".join(f"{1 / (share + (1 - share) / cores):.0f} on {cores}" for cores in CORES)
        detail = f"{share:.1%} ({cases}), which allows a speed-up of {gains} cores"
        yield Row(
            f"all of a {work} / the part that only the calling thread can do", 1 / most, 1 / share, detail, "scale"
        )


def append(path: Path, steps: int, reopens: bool) -> None:
    """Add a small tensor at each step, and make it last: by finishing the archive, or by a flush."""
    context, data = new_context(), datasets.of(np.arange(100), "F32")
    array = borrow(data)
    path.unlink(missing_ok=True)
    for step in range(steps):
        if reopens or step == 0:
            writer = Handle("writer", "writer_new", context)
            call("writer_set", writer, b"append", b"true")
            call("writer_set", writer, b"sync", b"false")
            call("writer_open_path", writer, bytes(path))
        name = f"step {step}".encode()
        call("writer_write", writer, name, c_size_t(len(name)), array)
        call("writer_finish" if reopens or step == steps - 1 else "writer_flush", writer)


def appending() -> Iterator[Figures]:
    """The microseconds of a step. A flush always waits for the disk, and finishing here does not."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "steps.ndp")
        took = {
            f"{how}, {steps} steps": f"{timed(append, path, steps, reopens)[1] / steps * 1e6:.0f} µs a step"
            for how, reopens in {"open, append and finish": True, "append and flush": False}.items()
            for steps in (FEW_STEPS, MANY_STEPS)
        }
    yield Figures("appending", took)
