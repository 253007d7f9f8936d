"""A reader that follows docs/format-frames.md and docs/format-deltas.md reads what the C library writes.

Its checksums are zlib's, and its hashes those of the xxHash library. It decodes a block that is the same as its base, and
a plain payload of noise; tests/codecs/reference/ has a decoder of all else.
"""

import ctypes
import io
import struct
import zlib

import binding
import numpy as np
import pytest
import xxhash

TYPES = {3: "f2", 5: "f4", 6: "f8", 8: "i2", 66: "c8"}
COLUMN_MAJOR, BIG_ENDIAN, DELTA, CHECKSUM_FOLLOWS = 1, 2, 4, 16


class Input(io.BytesIO):
    def byte(self):
        return self.read(1)[0]

    def size(self):
        byte = self.byte()
        return byte if byte < 128 else byte - 128 + 128 * self.size()

    def expect_checksum(self, start=0):
        assert struct.pack("<I", zlib.crc32(self.getbuffer()[start : self.tell()])) == self.read(4)


def hash128(data):
    return xxhash.xxh3_128_intdigest(data).to_bytes(16, "little")


def read_chunks(payload, width):
    chunks, elements = Input(payload), b""
    while (start := chunks.tell()) < len(payload):
        assert chunks.byte() == 1
        count, length = chunks.size(), chunks.size()
        assert length == count * width
        elements += chunks.read(length)
        chunks.expect_checksum(start)
    return elements


def read_delta(payload, number, base):
    """The elements, and the method of each block."""
    delta, width = Input(payload), np.dtype(TYPES[number]).itemsize
    assert delta.read(3) == bytes([3, 1, number])
    step = delta.size() * width
    assert step <= 2**20
    blocks = [base[start : start + step] for start in range(0, len(base), step)]
    assert delta.read(16) == hash128(b"".join(map(hash128, blocks)))
    elements, methods = b"", []
    for block in blocks:
        methods.append(delta.byte())
        elements += block if methods[-1] == 0 else read_chunks(delta.read(delta.size()), width)
    delta.expect_checksum()
    assert not delta.read()
    return elements, methods


def read_frame(data):
    """The flags, the type's number, the codec, the shape and the payload."""
    frame = Input(data)
    assert frame.read(4) == b"\x89NDF"
    flags, number, name = frame.byte(), frame.byte(), frame.read(frame.byte()).decode()
    shape, length = tuple(frame.size() for _ in range(frame.byte())), frame.size()
    frame.expect_checksum()
    start, payload = frame.tell(), frame.read(length)
    if flags & CHECKSUM_FOLLOWS:
        frame.expect_checksum(start)
    assert not frame.read()
    return flags, number, name, shape, payload


def write_frame(name, number, array, order, base=None):
    codec, room, written = binding.Codec(name), np.empty(array.nbytes + 1000, np.uint8), ctypes.c_size_t()
    shape = (ctypes.c_int64 * array.ndim)(*array.shape), ctypes.c_size_t(array.ndim)
    layout = number, *shape, ord(order.lower()), ctypes.c_bool(array.dtype.byteorder == ">")
    base = (None, ctypes.c_size_t()) if base is None else binding.memory(base)
    buffers = *base, *binding.memory(array), *binding.memory(room)
    binding.call("encode_frame", codec.handle, *layout, *buffers, ctypes.byref(written))
    return room[: written.value].tobytes()


def noise(dtype, shape, seed):
    count = np.prod(shape, dtype=int) * np.dtype(dtype).itemsize
    return np.random.default_rng(seed).integers(0, 256, count, np.uint8).view(dtype).reshape(shape)


@pytest.mark.parametrize("name", ["NOOP", "EXACT"])
@pytest.mark.parametrize("number", TYPES)
@pytest.mark.parametrize(("byte_order", "order"), ["<C", ">C", "<F", ">F"])
def test_a_frame_is_as_its_page_says(name, number, byte_order, order):
    array = noise(byte_order + TYPES[number], (3, 200), 1).copy(order)
    flags, *described, payload = read_frame(write_frame(name, number, array, order))
    assert flags == COLUMN_MAJOR * (order == "F") + BIG_ENDIAN * (byte_order == ">") + CHECKSUM_FOLLOWS * (
        name == "NOOP"
    )
    assert described == [number, name, (3, 200)]
    elements = payload if name == "NOOP" else read_chunks(payload, array.itemsize)
    assert elements == (array.byteswap() if byte_order == ">" else array).tobytes(order)


def test_a_delta_is_as_its_page_says():
    base = noise("f4", (3, 250_000), 2)
    array = base.copy()
    array[1] = noise("f4", 250_000, 3)
    flags, number, _, _, payload = read_frame(write_frame("EXACT", 5, array, "C", base))
    assert flags == DELTA
    assert read_delta(payload, number, base.tobytes()) == (array.tobytes(), [0, 1, 0])
