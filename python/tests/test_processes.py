"""Threads, forks, signals and imports."""

import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import ndpress
import numpy as np
import pytest
import torch
from ndpress.numpy import load_file, save_file
from support import assert_same, run_python, weights


def test_importing_imports_no_framework():
    code = "import sys, ndpress; ndpress.compress([1]); ndpress.numpy, ndpress.files; print(*sys.modules)"
    assert not {"torch", "transformers", "zarr", "h5py", "fsspec", "ml_dtypes"} & set(run_python(code).split())


class Rows(torch.utils.data.Dataset):
    def __init__(self, reader):
        self.reader = reader

    def __len__(self):
        return 4

    def __getitem__(self, row):
        array = self.reader.get_slice("a")[row]
        save_file({"row": array}, f"{row}.ndp")
        return array


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:This DataLoader")
@pytest.mark.parametrize(("start", "source"), [("fork", "path"), ("fork", "file"), ("fork", "url"), ("spawn", "path")])
def test_a_data_loaders_workers_read_and_write(start, source, server):
    array = weights(4, 1 << 19)
    save_file({"a": array + (np.arange(1 << 19) == 0)}, "base.ndp")
    save_file({"a": array}, "a.ndp", base="base.ndp")
    with open("a.ndp", "rb") as file:
        reader = ndpress.safe_open(
            {"path": "a.ndp", "file": file, "url": server.url("a.ndp")}[source], "np", base="base.ndp"
        )
        # The parent's threads are running when it forks.
        assert_same(reader.get_slice("a")[0], array[0])
        loader = torch.utils.data.DataLoader(Rows(reader), num_workers=2, multiprocessing_context=start, timeout=120)
        assert_same(torch.cat(list(loader)).numpy(), array)
    assert_same(np.stack([load_file(f"{row}.ndp")["row"] for row in range(4)]), array)


def test_readers_slices_and_errors_are_pickled(monkeypatch):
    save_file({"a": weights(3)}, "a.ndp")
    reader = ndpress.safe_open("a.ndp", "pt")
    pickled = pickle.dumps((reader, reader.get_slice("a")))
    monkeypatch.chdir("..")
    reader, part = pickle.loads(pickled)
    assert_same(reader.get_tensor("a"), torch.tensor(weights(3)))
    assert_same(part[1:], torch.tensor(weights(3)[1:]))
    with pytest.raises(OSError) as caught:
        load_file("absent")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (type(caught.value), str(caught.value))


def test_threads_share_a_reader():
    arrays = {str(n): weights(300, 1000, seed=n) for n in range(8)}
    with ndpress.safe_open(ndpress.numpy.save(arrays), "np") as file, ThreadPoolExecutor(4) as pool:
        for name, part in zip(arrays, pool.map(lambda name: file.get_slice(name)[5:], arrays)):
            assert_same(part, arrays[name][5:])


@pytest.mark.parametrize("call", [ndpress.compress, lambda array, **codec: save_file({"a": array}, "a.ndp", **codec)])
def test_ctrl_c_from_a_running_thread_ends_a_long_call(call):
    """The thread can send the signal only if the call lets go of the GIL."""
    # Deflating noise at the highest level is slow: this would take minutes.
    array = np.tile(np.random.default_rng(0).integers(0, 4, 1 << 20, np.uint8), 512)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    started = os.times().elapsed
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            call(array, codec="GZIP,level=9")
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert os.times().elapsed - started < 30 and not os.listdir()
