"""File objects and URLs."""

import gzip
import io
import os
from pathlib import Path

import fsspec
import ndpress
import pytest
from ndpress.numpy import load_file, save, save_file
from support import assert_all_same, assert_same, weights

TENSORS = {"first": weights(64), **{f"layer.{n}": weights(256, 1024, seed=n) for n in range(24)}, "last": weights(9)}
SMALL = {"a": weights(100, 100)}


class Trickle(io.RawIOBase):
    """Moves a few bytes at a time, and cannot seek."""

    def __init__(self, data=b""):
        self.data = io.BytesIO(data)

    def readinto(self, buffer):
        return self.data.readinto(memoryview(buffer)[:1000])

    def write(self, data):
        return self.data.write(data[:1000])


def test_file_objects():
    save_file(SMALL, memory := io.BytesIO())
    save_file(SMALL, pipe := Trickle())
    with open("a.ndp", "wb") as file, gzip.open("a.gz", "wb") as packed:
        save_file(SMALL, file)
        save_file(SMALL, packed)
    assert memory.getvalue() == pipe.data.getvalue() == Path("a.ndp").read_bytes() == save(SMALL)
    with open("a.ndp", "rb") as file, gzip.open("a.gz") as packed:
        for source in memory, Trickle(memory.getvalue()), file, packed:
            assert_all_same(load_file(source), SMALL)


def test_a_stream_is_copied_to_temp_dir(folder):
    ndpress.configure(temp_dir=folder / "absent")
    try:
        with pytest.raises(FileNotFoundError, match="absent"):
            load_file(Trickle(save(SMALL)))
    finally:
        ndpress.configure(temp_dir="")


def test_a_failing_file_object_is_the_cause():
    class Broken(io.BytesIO):
        def read(self, *arguments):
            raise RuntimeError("on fire")

        write = read

    for call in lambda: load_file(Broken(save(SMALL))), lambda: save_file(SMALL, Broken()):
        with pytest.raises(ndpress.FileError, match="on fire") as caught:
            call()
        assert isinstance(caught.value.__cause__, RuntimeError)
    for wrong in io.StringIO(), 5:
        with pytest.raises(ndpress.ArgumentError, match="binary|path"):
            load_file(wrong)


def test_urls_are_written_whole_or_not_at_all(folder):
    url = f"memory://{folder.name}/a.ndp"
    save_file(SMALL, url)
    with pytest.raises(ZeroDivisionError):
        save_file(TENSORS, url, progress=lambda done, total: 1 / 0)
    with fsspec.open(url) as file:
        assert file.read() == save(SMALL)
    with pytest.raises(FileExistsError):
        ndpress.files.compress(save(SMALL), url)
    ndpress.files.convert(url, f"file://{folder}/a.npz")
    assert_all_same(load_file("a.npz"), SMALL)


def test_a_server_gets_few_requests(server):
    save_file(TENSORS, "a.ndp")
    assert_all_same(load_file(server.url("a.ndp")), TENSORS)
    assert len(server.requests) <= 8
    assert sum(size for _, size in server.requests) < 1.1 * os.path.getsize("a.ndp")
    server.requests.clear()
    assert_same(ndpress.safe_open(server.url("a.ndp"), "np").get_slice("layer.12")[5], TENSORS["layer.12"][5])
    assert len(server.requests) <= 3
    assert sum(size for _, size in server.requests) < os.path.getsize("a.ndp") / 4


@pytest.mark.parametrize("fault", ["error", "short", "ignores ranges"])
def test_a_failed_range_request_raises(server, fault):
    save_file(TENSORS, "a.ndp")
    with ndpress.safe_open(server.url("a.ndp"), "np") as file:
        server.fault = fault
        with pytest.raises(ndpress.FileError, match="request"):
            file.get_tensor("layer.12")
        server.fault = None
        assert_same(file.get_tensor("layer.12"), TENSORS["layer.12"])


def test_a_missing_url_is_a_missing_file(server):
    with pytest.raises(FileNotFoundError, match="absent.ndp"):
        load_file(server.url("absent.ndp"))


def test_rows_in_order_read_each_segment_once():
    array, reads = weights(1024, 1024), []
    saved = save({"a": array})

    class Counted(io.BytesIO):
        def read(self, size):
            reads.append(size)
            return super().read(size)

    rows = ndpress.safe_open(Counted(saved), "np").get_slice("a")
    for row in range(len(array)):
        assert_same(rows[row], array[row])
    assert sum(reads) < 1.5 * len(saved)


def test_no_url_or_file_object_is_replaced_while_it_is_a_base(folder):
    url = f"memory://{folder.name}/base.ndp"
    for file in url, "base.ndp":
        save_file(SMALL, file)
    with open("base.ndp", "rb") as opened, fsspec.open(url) as remote:
        for output, base in (url, url), (url, [ndpress.safe_open(url, "np")]), (url, remote), ("base.ndp", opened):
            with pytest.raises(ndpress.ArgumentError, match="is a base"):
                save_file(SMALL, output, base=base)
            with pytest.raises(ndpress.ArgumentError, match="is a base"):
                ndpress.files.convert(save(SMALL), output, base=base, overwrite=True)
    save_file(SMALL, f"{url}.next", base=url)
    assert_all_same(load_file(f"{url}.next", base=url), SMALL)
    assert_all_same(ndpress.safe_open(file="base.ndp", framework="np").get_tensors(), SMALL)


def test_none_is_no_file():
    with pytest.raises(ndpress.ArgumentError, match="NoneType"):
        save_file(SMALL, None)
