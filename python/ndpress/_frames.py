"""One array to bytes and back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _dtypes, _native
from ._dtypes import Array
from ._errors import ArgumentError, CorruptError, UnsupportedError, warn
from ._options import codec_text

if TYPE_CHECKING:
    from typing_extensions import Buffer


@dataclass(frozen=True)
class FrameInfo:
    """What a frame holds."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    order: Literal["C", "F"]
    codec: str
    is_delta: bool


def compress(array: ArrayLike, codec: str = "EXACT", *, base: ArrayLike | None = None, **options: object) -> bytes:
    """Returns a frame: the array behind a checksummed header with its codec, type and shape.

    `options` are the codec's. With a `base` of the same shape, the frame holds only the difference from that.
    """
    coder = _native.Codec(codec_text(codec, options))
    array = np.frombuffer(array, np.uint8) if type(array) is bytes else _dtypes.as_array(array)
    text = _dtypes.text_of(array.dtype)
    type_text = None if text in _dtypes.INTERPRETED else text
    if type_text is not None and coder.is_lossy:
        raise UnsupportedError(f"{coder.name} does not take {array.dtype}")
    big_endian = type_text is None and _dtypes.is_big_endian(array.dtype)
    lent_base = None if base is None else _dtypes.lend(_fitted(base, array.dtype), swap=not big_endian)
    frame = coder.encode(_dtypes.lend(array, swap=False), lent_base, big_endian, type_text)
    if "rel_error" in dict(coder.settings) and (extreme := coder.suspected_fill_value(_dtypes.lend(array))) is not None:
        warn([f"the value {extreme!r} sets the range of rel_error; if it marks missing data, give it as fill_value"])
    return frame


def decompress(data: "Buffer", *, base: ArrayLike | None = None, out: Array | None = None) -> Array:
    """Returns the array in a frame. A delta needs the `base` that it was made against.

    `out` takes the result, and may be `base` itself. It has the frame's shape and type, and any strides.
    """
    info = frame_info(data)
    fitted = _fitted(base, info.dtype) if info.is_delta and base is not None else None
    if out is None:
        return _decode(data, info, fitted)
    _check_out(out, info)
    if not _decode_into(data, info, fitted, out):
        out[...] = _decode(data, info, fitted)
    return out


def frame_info(data: "Buffer") -> FrameInfo:
    """Reads a frame's header, without decoding it."""
    header = _native.frame_info(data)
    shape, text = tuple(header["shape"]), header["type_text"]
    dtype = _dtypes.numpy_dtype(text or header["dtype"])
    if dtype is None:
        raise UnsupportedError(f"NumPy has no type for the frame's {text!r}")
    if text is not None:
        word, count = _dtypes.words_of(dtype)
        has_rows = shape[-1:] == (count,) and not header["column_major"]
        if text in _dtypes.INTERPRETED or header["dtype"] != word or header["big_endian"] or count > 1 and not has_rows:
            raise CorruptError(f"a frame of {header['dtype']} and shape {shape} does not hold {text!r}")
        shape = shape[:-1] if count > 1 else shape
    elif header["big_endian"]:
        dtype = dtype.newbyteorder(">")
    return FrameInfo(dtype, shape, "F" if header["column_major"] else "C", header["codec"], header["is_delta"])


def _fitted(base: ArrayLike, dtype: np.dtype[Any]) -> Array:
    """The base, converted where the library does not do that: for a big-endian frame."""
    array = _dtypes.as_array(base)
    is_interpreted = _dtypes.text_of(dtype) in _dtypes.INTERPRETED
    if array.dtype != dtype and not (is_interpreted and _dtypes.text_of(array.dtype) in _dtypes.INTERPRETED):
        raise ArgumentError(f"a base of {array.dtype} does not suit elements of {dtype}")
    converts = array.dtype.name == dtype.name or array.dtype.kind == dtype.kind == "f"
    return array.astype(dtype, copy=False) if _dtypes.is_big_endian(dtype) and converts else array


def _decode(data: "Buffer", info: FrameInfo, base: Array | None) -> Array:
    block = _native.decode(data, None if base is None else _dtypes.lend(base))
    array: Array = np.ndarray(info.shape, info.dtype, block, order=info.order)
    if _dtypes.is_big_endian(info.dtype) and _dtypes.text_of(info.dtype) in _dtypes.INTERPRETED:
        array.byteswap(inplace=True)
    return array


def _check_out(out: object, info: FrameInfo) -> None:
    if not isinstance(out, np.ndarray):
        raise ArgumentError(f"out must be a NumPy array, not {type(out).__name__}")
    if not out.flags.writeable:
        raise ArgumentError("out is read-only")
    if out.shape != info.shape:
        raise ArgumentError(f"out has the shape {out.shape}, but the frame has {info.shape}")
    if not np.can_cast(info.dtype, out.dtype, "equiv"):
        raise ArgumentError(f"out has the type {out.dtype}, but the frame has {info.dtype}")


def _decode_into(data: "Buffer", info: FrameInfo, base: Array | None, out: Array) -> bool:
    """Decodes without a copy, if the arrays lie as the frame's elements do."""

    def lies_so(array: Array) -> bool:
        is_dense = array.flags.f_contiguous if info.order == "F" else array.flags.c_contiguous
        return is_dense and array.dtype == info.dtype and array.shape == info.shape

    if not lies_so(out) or (base is not None and not lies_so(base)):
        return False
    dst = _dtypes.flat_bytes(np.asarray(out))
    if np.may_share_memory(dst, np.frombuffer(data, np.uint8)):
        return False
    if base is None or not np.may_share_memory(base, dst):
        _native.decode_into(data, None if base is None else _dtypes.flat_bytes(base), dst)
    elif base.ctypes.data == dst.ctypes.data:
        _native.decode_in_place(data, dst)
    else:
        return False
    return True
