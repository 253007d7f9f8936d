"""A decoder that follows docs/format.md, and shares no code with ndpress, reads what the command writes.

It leaves the payloads to NumPy (NOOP), Python's gzip and, for EXACT, the C library.
"""

import ctypes
import gzip
import itertools
import math
import os
import struct
import subprocess
import zlib

import binding
import numpy as np
import pytest

TYPES = {3: "f2", 5: "f4", 6: "f8", 8: "i2", 10: "i8", 66: "c8"}


class Table:
    """A FlatBuffers table, read by slot."""

    def __init__(self, data, reference=0):
        self.data, self.at = data, reference + struct.unpack_from("<I", data, reference)[0]
        vtable = self.at - struct.unpack_from("<i", data, self.at)[0]
        self.slots = struct.unpack_from(f"<{struct.unpack_from('<H', data, vtable)[0] // 2 - 2}H", data, vtable + 4)

    def place(self, slot):
        return self.at + self.slots[slot] if slot < len(self.slots) and self.slots[slot] else None

    def number(self, slot, code, default=0):
        return struct.unpack_from(f"<{code}", self.data, self.place(slot))[0] if self.place(slot) else default

    def span(self, slot):
        start = self.place(slot) + self.number(slot, "I")
        return start + 4, struct.unpack_from("<I", self.data, start)[0]

    def vector(self, slot, code):
        if not self.place(slot):
            return ()
        start, count = self.span(slot)
        return struct.unpack_from(f"<{count}{code}", self.data, start)

    def text(self, slot):
        return bytes(self.vector(slot, "B")).decode()

    def tables(self, slot):
        start, count = self.span(slot)
        return [Table(self.data, start + 4 * at) for at in range(count)]


def records(data):
    assert data[:12] == b"\x89NDP\r\n\x1a\n\1\0\0\0" and data[12:16] == struct.pack("<I", zlib.crc32(data[:12]))
    found, offset = {}, 16
    while offset < len(data):
        header = data[offset : offset + 16]
        body = data[offset + 16 : offset + 16 + int.from_bytes(header[2:8], "little")]
        crcs = zlib.crc32(body), zlib.crc32(struct.pack("<Q", offset) + header[:12])
        assert header[0] == 0xD9 and header[8:] == struct.pack("<II", *crcs)
        found[offset] = (header[1], body)
        offset += 16 + len(body)
    return found


def exact(payload, count):
    codec, payload, values = binding.Codec("EXACT"), np.frombuffer(payload, np.uint8), np.empty(count, np.uint8)
    uint8, shape = ctypes.c_int32(11), (ctypes.byref(ctypes.c_int64(count)), ctypes.c_size_t(1))
    binding.call("decode", codec.handle, uint8, *shape, *binding.memory(payload), *binding.memory(values))
    return values.tobytes()


def expand(body):
    return exact(body[4:], struct.unpack_from("<I", body)[0])


def read_tensor(table, payloads):
    """The elements, with their dimensions as they are stored, and those dimensions."""
    shape, dtype = table.vector(1, "Q"), np.dtype(TYPES[table.number(2, "B", 5)])
    axes = table.vector(10, "B") or tuple(range(len(shape)))[:: -1 if table.number(4, "B") else 1]
    stored = np.empty([shape[axis] for axis in axes], dtype)
    box = table.vector(5, "Q") or [max(size, 1) for size in stored.shape]
    for start in itertools.product(*(range(0, max(size, 1), step) for size, step in zip(stored.shape, box))):
        tile = stored[(*(slice(first, first + step) for first, step in zip(start, box)), ...)]
        payload = next(payloads)
        if table.text(6) == "GZIP":
            values = np.frombuffer(gzip.decompress(payload)[-tile.nbytes :], dtype.newbyteorder(">"))
        else:
            values = np.frombuffer(payload, dtype)
        tile[...] = values.reshape(tile.shape)
    return stored, axes


def run(*arguments):
    subprocess.run([os.environ["NDPRESS_COMMAND"], *map(str, arguments)], check=True, capture_output=True)


def test_the_index_leads_to_each_tensor(tmp_path):
    rng = np.random.default_rng(5)
    arrays = {
        "tiled": rng.normal(size=(7, 5, 9)).astype("f4"),
        "tiled in order f": np.asfortranarray(rng.normal(size=(3, 8, 5))),
        "rows": rng.integers(0, 9, (700, 500)),
        "long row": rng.normal(size=(2, 600_000)).astype("f2"),
        "scalar": np.array(1 - 2j, "c8"),
        "empty": np.zeros((4, 0), "i2"),
    }
    np.savez(tmp_path / "in.npz", **arrays)
    run("convert", tmp_path / "in.npz", "-o", tmp_path / "a.ndp", "--codec", "NOOP", "--tile", "4,2,3")
    data = (tmp_path / "a.ndp").read_bytes()
    found = records(data)
    assert found[len(data) - 24][0] == 10
    kind, page = found[struct.unpack("<Q", data[-8:])[0]]
    index = Table(expand(page))
    assert kind == 9 and [member.number(3, "Q") for member in index.tables(0)] == [len(arrays)]

    for listed, (name, array) in zip(index.tables(1), arrays.items(), strict=True):
        lengths = listed.vector(2, "Q")
        offsets = itertools.accumulate(lengths[:-1], lambda at, size: at + 16 + size, initial=listed.number(0, "Q"))
        table = Table(listed.data, listed.place(1))
        stored, axes = read_tensor(table, (found[offset][1] for offset in offsets))
        assert table.text(0) == name and sum(lengths) == math.prod(array.shape) * array.itemsize
        assert np.array_equal(stored, array.transpose(axes))


@pytest.mark.parametrize(
    ("dtype", "order", "codec"), [(">f4", "F", "GZIP"), ("<i8", "C", "NOOP"), (">c8", "C", "NOOP")]
)
def test_one_pass_restores_the_source_file(tmp_path, dtype, order, codec):
    np.save(tmp_path / "in.npy", (np.random.default_rng(6).normal(size=(900, 400)) * 50).astype(dtype, order))
    run("compress", tmp_path / "in.npy", "--codec", codec)
    stream, restored = iter(records((tmp_path / "in.npy.ndp").read_bytes()).values()), b""
    kind, member = next(stream)
    assert (kind, Table(member).number(0, "B"), Table(member).text(2)) == (1, 1, "npy")
    for kind, body in itertools.takewhile(lambda record: record[0] != 7, stream):
        if kind == 3:
            restored += expand(body)
        else:
            stored, _ = read_tensor(Table(body), (payload for _, payload in stream))
            restored += (stored.byteswap() if Table(body).number(3, "B") == 1 else stored).tobytes()
    assert restored == (tmp_path / "in.npy").read_bytes()
