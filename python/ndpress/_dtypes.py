"""Element types. The library names one as NumPy does, or as `ORIGIN:NAME` if it only stores that type."""

import ast
import functools
import importlib
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import CorruptError, UnsupportedError

Array: TypeAlias = NDArray[Any]
# An array's memory, the type as which to take it, its shape, and whether it is big-endian.
Elements: TypeAlias = tuple[Array, str, tuple[int, ...], bool]

# The types that the library interprets, with their names in safetensors.
INTERPRETED = {
    "bool": "BOOL",
    "int8": "I8",
    "int16": "I16",
    "int32": "I32",
    "int64": "I64",
    "uint8": "U8",
    "uint16": "U16",
    "uint32": "U32",
    "uint64": "U64",
    "float8_e4m3fn": "F8_E4M3",
    "float8_e5m2": "F8_E5M2",
    "float16": "F16",
    "bfloat16": "BF16",
    "float32": "F32",
    "float64": "F64",
    "complex64": "C64",
    "complex128": "C128",
}
# The others that safetensors has, by their names in ml_dtypes and PyTorch.
_STORED = {
    "float8_e4m3fnuz": "safetensors:F8_E4M3FNUZ",
    "float8_e5m2fnuz": "safetensors:F8_E5M2FNUZ",
    "float8_e8m0fnu": "safetensors:F8_E8M0",
    "float4_e2m1fn_x2": "safetensors:F4",
}
_STORED_NAMES = {text: name for name, text in _STORED.items()}
STRINGS = "utf8"


def text_of_name(name: str, origin: str) -> str:
    return name if name in INTERPRETED else _STORED.get(name, f"{origin}:{name}")


def name_of_text(text: str) -> str | None:
    """What ml_dtypes and PyTorch call the type, if one of them has it."""
    origin, _, name = text.rpartition(":")
    return name if origin in ("", "ml_dtypes", "pytorch") else _STORED_NAMES.get(text)


def safetensors_name(text: str) -> str:
    """For a type that safetensors lacks, the name that its own format has, such as `Q8_0`."""
    name = name_of_text(text) or text
    return INTERPRETED.get(name) or _STORED.get(name, text).partition(":")[2] or text


@functools.lru_cache
def text_of(dtype: np.dtype[Any]) -> str:
    if dtype.hasobject:
        raise UnsupportedError(f"an array of {dtype} holds Python objects, which only pickle could store")
    if dtype.itemsize == 0:
        raise UnsupportedError(f"the elements of {dtype} have no bytes")
    if dtype.name in INTERPRETED or dtype.type.__module__ == "ml_dtypes":
        return text_of_name(dtype.name, "ml_dtypes")
    return f"numpy:{np.lib.format.dtype_to_descr(dtype)!r}"


@functools.lru_cache
def numpy_dtype(text: str) -> np.dtype[Any] | None:
    """None for a type that neither NumPy nor ml_dtypes has."""
    if text.startswith("numpy:"):
        return _described(text.removeprefix("numpy:"))
    name = name_of_text(text)
    if name is None:
        return None
    if name in INTERPRETED and not name.startswith(("bfloat", "float8")):
        return np.dtype(name)
    try:
        scalar = getattr(importlib.import_module("ml_dtypes"), name, None)
    except ImportError:
        raise UnsupportedError(f"NumPy has no {name} by itself; install ml_dtypes") from None
    return np.dtype(scalar) if isinstance(scalar, type) and issubclass(scalar, np.generic) else None


def _described(descr: str) -> np.dtype[Any]:
    try:
        dtype = np.lib.format.descr_to_dtype(ast.literal_eval(descr))
    except (TypeError, ValueError, SyntaxError, LookupError, RecursionError, MemoryError) as cause:
        raise CorruptError(f"{descr!r} describes no NumPy type") from cause
    # Bytes from a file must never be taken for pointers.
    if dtype.hasobject or dtype.itemsize == 0 or dtype.shape:
        raise UnsupportedError(f"an array of {dtype} cannot be read")
    return dtype


def as_array(value: Any) -> Array:
    if type(value) is not np.ndarray and isinstance(value, np.ma.MaskedArray):
        raise UnsupportedError("a masked array would lose its mask; store array.filled(), or its data and its mask")
    return np.asarray(value)


def is_big_endian(dtype: np.dtype[Any]) -> bool:
    return dtype.byteorder == ">"


def elements(array: Array, name: str, big_endian: bool = False) -> Elements:
    """Lends `array` to the library as elements of that type. As `void`, every type can be a buffer."""
    return np.atleast_1d(array.view(f"V{array.itemsize}")), name, array.shape, big_endian


def words_of(dtype: np.dtype[Any]) -> tuple[str, int]:
    """The integer type that stands for an uninterpreted one, and how many of it make an element."""
    if dtype.kind in "mM":
        return "int64", 1
    width = next(width for width in (4, 2, 1) if dtype.itemsize % width == 0)
    return f"uint{8 * width}", dtype.itemsize // width


def lend(array: Array, swap: bool = True) -> Elements:
    """Lends an array of any type. With `swap`, the library converts big-endian numbers."""
    text = text_of(array.dtype)
    if text in INTERPRETED:
        return elements(array, text, swap and is_big_endian(array.dtype))
    word, count = words_of(array.dtype)
    # Several words in an element make one more dimension.
    return elements(array if count == 1 else array[..., np.newaxis].view(word), word)


def flat_bytes(array: Array) -> Array:
    """The memory of an array that is contiguous in either order."""
    return array.reshape(-1, order="A").view(np.uint8)
