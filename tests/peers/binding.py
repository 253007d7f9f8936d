"""The C library's calls on plain memory, through ctypes. NDPRESS_LIBRARY is the shared library's path."""

import ctypes
import functools
import os
from ctypes import byref, c_int32, c_int64, c_size_t, c_void_p
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

FLOATS: dict[np.dtype[Any], int] = {
    np.dtype(np.float16): 3,
    np.dtype(ml_dtypes.bfloat16): 17,
    np.dtype(np.float32): 5,
    np.dtype(np.float64): 6,
}
"""The types that lossy codecs take, with their `ndpress_dtype`."""

LEVELS = ["scalar", "avx2", "auto"]


class NdpressError(Exception):
    """A call failed."""


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(os.environ["NDPRESS_LIBRARY"])
    loaded.ndpress_error_message.restype = ctypes.c_char_p
    return loaded


def call(name: str, *arguments: object) -> None:
    """Calls a fallible function, adding the last argument."""
    error = c_void_p()
    if library()[f"ndpress_{name}"](*arguments, byref(error)) != 0:
        message = library().ndpress_error_message(error).decode()
        library().ndpress_error_free(error)
        raise NdpressError(message)


def describe(dtype: DTypeLike, count: int) -> tuple[object, ...]:
    return c_int32(FLOATS[np.dtype(dtype)]), byref(c_int64(count)), c_size_t(1)


def memory(array: Array) -> tuple[object, ...]:
    return c_void_p(array.ctypes.data), c_size_t(array.nbytes)


class Codec:
    """A codec with its options, for vectors of floats."""

    def __init__(self, name: str, cpu: str = "auto", **options: str) -> None:
        context, self.handle = c_void_p(), c_void_p()
        call("context_new", byref(context))
        try:
            call("context_set", context, b"cpu", cpu.encode())
            call("codec_new", context, name.encode(), byref(self.handle))
        finally:
            library().ndpress_context_free(context)
        for key, value in options.items():
            call("codec_set", self.handle, key.encode(), value.encode())

    def __del__(self) -> None:
        library().ndpress_codec_free(self.handle)

    def encode(self, values: Array) -> Array:
        values, size = np.ascontiguousarray(values), c_size_t()
        call("encode_bound", self.handle, *describe(values.dtype, values.size), byref(size))
        payload = np.empty(size.value, np.uint8)
        call(
            "encode", self.handle, *describe(values.dtype, values.size), *memory(values), *memory(payload), byref(size)
        )
        return payload[: size.value]

    def decode(self, payload: Array, dtype: DTypeLike, count: int) -> Array:
        payload, values = np.ascontiguousarray(payload), np.empty(count, dtype)
        call("decode", self.handle, *describe(dtype, count), *memory(payload), *memory(values))
        return values


def bits(values: Array) -> Array:
    """The values as unsigned integers, which tell zeros and NaNs apart."""
    return values.view(f"u{values.itemsize}")
