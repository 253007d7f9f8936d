"""The few calls of the C library that the benchmark makes."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int64, c_size_t, c_void_p
from functools import cache, partial
from typing import Any

import numpy as np
from datasets import Bytes, Data

DTYPES = {"F16": 3, "F32": 5, "F64": 6, "I16": 8, "I32": 9, "I64": 10, "BF16": 17}


@cache
def load(released: bool = False) -> ctypes.CDLL:
    """The checkout's library, or the last release's."""
    loaded = ctypes.CDLL(os.environ["NDPRESS_RELEASED_LIBRARY" if released else "NDPRESS_LIBRARY"])
    loaded.ndpress_error_message.restype = c_char_p
    loaded.ndpress_bytes_data.restype = c_char_p
    return loaded


library = load()


def call(name: str, *arguments: Any, within: ctypes.CDLL = library) -> None:
    """Call `ndpress_<name>`, and raise its error."""
    error = c_void_p()
    if getattr(within, f"ndpress_{name}")(*arguments, byref(error)):
        raise RuntimeError(within.ndpress_error_message(error).decode())


class Handle(c_void_p):
    """What `ndpress_<maker>` returns, freed with `ndpress_<kind>_free`."""

    def __init__(self, kind: str, maker: str, *arguments: Any, within: ctypes.CDLL = library) -> None:
        super().__init__()
        self.free = getattr(within, f"ndpress_{kind}_free")
        call(maker, *arguments, byref(self), within=within)

    def __del__(self) -> None:
        self.free(self)


def span(buffer: Bytes) -> tuple[c_void_p, c_size_t]:
    return c_void_p(buffer.ctypes.data), c_size_t(buffer.size)


def describe(data: Data) -> tuple[int, Any, c_size_t]:
    shape = data.values.shape
    return DTYPES[data.kind], (c_int64 * len(shape))(*shape), c_size_t(len(shape))


def new_context(threads: int = 1, cpu: str = "auto", within: ctypes.CDLL = library) -> Handle:
    context = Handle("context", "context_new", within=within)
    call("context_set", context, b"threads", str(threads).encode(), within=within)
    call("context_set", context, b"cpu", cpu.encode(), within=within)
    return context


def best_level() -> str:
    value = Handle("bytes", "context_get", new_context(), b"cpu")
    return str(library.ndpress_bytes_data(value).decode())


class Coder:
    """A codec for arrays like `data`, with room for a payload."""

    def __init__(
        self, name: str, data: Data, threads: int = 1, cpu: str = "auto", released: bool = False, **options: Any
    ) -> None:
        within = load(released)
        self.call = partial(call, within=within)
        self.handle = Handle("codec", "codec_new", new_context(threads, cpu, within), name.encode(), within=within)
        for key, value in options.items():
            self.call("codec_set", self.handle, key.encode(), value.encode())
        self.job = (self.handle, *describe(data))
        bound = c_size_t()
        self.call("encode_bound", *self.job, byref(bound))
        self.room = np.empty(bound.value, np.uint8)

    def encode(self, elements: Bytes) -> Bytes:
        """The payload, which the next call overwrites."""
        written = c_size_t()
        self.call("encode", *self.job, *span(elements), *span(self.room), byref(written))
        return self.room[: written.value]

    def decode(self, payload: Bytes, out: Bytes) -> Bytes:
        self.call("decode", *self.job, *span(payload), *span(out))
        return out

    def bare_calls(self, elements: Bytes, out: Bytes) -> tuple[Callable[[], Any], ...]:
        """Encoding and decoding with their arguments made in advance, for small arrays."""
        payload = self.encode(elements)
        self.decode(payload, out)
        encoding = (*self.job, *span(elements), *span(self.room), byref(c_size_t()), None)
        decoding = (*self.job, *span(payload), *span(out), None)
        return partial(library.ndpress_encode, *encoding), partial(library.ndpress_decode, *decoding)


def borrow(data: Data, writable: bool = False) -> Handle:
    """An array over the memory of `data`, which must outlive it."""
    row_major = ord("c")
    return Handle("array", "array_borrow", *describe(data), row_major, *span(data.raw), int(writable), None, None)


def transposed(array: Handle) -> Handle:
    return Handle("array", "array_permute", array, (c_int64 * 2)(1, 0), c_size_t(2))


def compress(array: Handle, coder: Coder) -> Handle:
    return Handle("array", "array_compress", array, coder.handle)


def decompress(array: Handle, data: Data) -> Handle:
    return Handle("array", "array_decompress", array, DTYPES[data.kind])
