"""The codec `ndpress` of numcodecs and of Zarr format 2, which they find through its entry point."""

import math
from typing import Any

import numpy as np
from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray, ensure_ndarray

from . import _chunks, _dtypes
from ._dtypes import Array
from ._errors import ArgumentError
from ._frames import compress, decompress, frame_info

__all__ = ["Ndpress"]


class Ndpress(Codec):  # type: ignore[misc]
    """Stores each chunk as a frame. numcodecs tells a codec no fill value, so give a lossy one its `fill_value`."""

    codec_id = "ndpress"

    def __init__(self, codec: str = "EXACT", **options: Any) -> None:
        self._configuration = _chunks.configuration(codec, options)

    def get_config(self) -> dict[str, Any]:
        return {"id": self.codec_id, **self._configuration}

    def __repr__(self) -> str:
        return f"Ndpress({', '.join(f'{key}={value!r}' for key, value in self._configuration.items())})"

    def encode(self, buf: Any) -> bytes:
        return compress(_as_stored(ensure_ndarray(buf)), **self._configuration)

    def decode(self, buf: Any, out: Any = None) -> Array:
        """`out` is any contiguous buffer with the frame's number of bytes, or an array of its type and shape."""
        frame = ensure_contiguous_ndarray(buf).data
        if out is None:
            return decompress(frame)
        info, array = frame_info(frame), ensure_ndarray(out)
        is_contiguous = array.flags.c_contiguous or array.flags.f_contiguous
        if array.dtype == info.dtype and (stored := _as_stored(array)).shape == info.shape:
            decompress(frame, out=stored)
            return np.asarray(array)
        size = math.prod(info.shape) * info.dtype.itemsize
        if array.nbytes != size or array.dtype.hasobject or not is_contiguous:
            raise ArgumentError(f"out must be {size} contiguous bytes, but has {array.nbytes} of {array.dtype}")
        decompress(frame, out=np.ndarray(info.shape, info.dtype, _dtypes.flat_bytes(array), order=info.order))
        return np.asarray(array)


def _as_stored(array: Array) -> Array:
    """Zarr expects a chunk's memory back as it lay, but a frame holds strings and records only in C order."""
    is_by_rows = _dtypes.text_of(array.dtype) not in _dtypes.INTERPRETED
    return array.T if is_by_rows and array.flags.fnc else array
