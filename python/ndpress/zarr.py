"""The codec `ndpress` of Zarr format 3, which Zarr finds through its entry point."""

import asyncio
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from zarr.abc.codec import ArrayBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer, NDBuffer

from . import _chunks, _dtypes, _native
from ._errors import ArgumentError, CorruptError, UnsupportedError
from ._frames import compress, decompress, frame_info
from ._options import codec_text

__all__ = ["Ndpress"]

_NAME = "ndpress"


@dataclass(frozen=True)
class Ndpress(ArrayBytesCodec):
    """Stores each chunk as a frame: `create_array(..., serializer=Ndpress(), compressors=None)`.

    BOUNDED and BITROUND keep the array's fill value exactly, unless they are given another as `fill_value`.
    """

    is_fixed_size = False

    codec: str
    options: tuple[tuple[str, Any], ...]

    def __init__(self, codec: str = "EXACT", **options: Any) -> None:
        options = _chunks.configuration(codec, options)
        object.__setattr__(self, "codec", options.pop("codec"))
        object.__setattr__(self, "options", tuple(options.items()))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        if data.get("name") != _NAME:
            raise ArgumentError(f"expected the codec {_NAME!r}, not {data.get('name')!r}")
        return cls(**data.get("configuration") or {})

    def to_dict(self) -> dict[str, Any]:
        return {"name": _NAME, "configuration": {"codec": self.codec, **dict(self.options)}}

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> Self:
        # What can never be stored is refused when the array is created.
        self._coder(array_spec)
        return self

    def _coder(self, spec: ArraySpec) -> _native.Codec:
        dtype, coder = spec.dtype.to_native_dtype(), _native.Codec(codec_text(self.codec, dict(self.options)))
        if not coder.is_lossy:
            return coder
        if not coder.accepts(_dtypes.text_of(dtype)):
            raise UnsupportedError(f"{coder.name} does not take {dtype}")
        return coder.keeping_fill_value(_dtypes.text_of(dtype), float(spec.fill_value or 0))

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError

    def _encode_sync(self, chunk_array: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        coder = self._coder(chunk_spec)
        options: dict[str, Any] = dict(coder.settings)
        return chunk_spec.prototype.buffer.from_bytes(compress(chunk_array.as_numpy_array(), coder.name, **options))

    def _decode_sync(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        frame, dtype = chunk_bytes.as_numpy_array().data, chunk_spec.dtype.to_native_dtype()
        info = frame_info(frame)
        if info.shape != tuple(chunk_spec.shape) or not np.can_cast(info.dtype, dtype, "equiv"):
            raise CorruptError(
                f"the chunk holds {info.dtype} of shape {info.shape}, but should hold {dtype} of shape {chunk_spec.shape}"
            )
        return chunk_spec.prototype.nd_buffer.from_numpy_array(decompress(frame).astype(dtype, copy=False))

    async def _encode_single(self, chunk_array: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        return await asyncio.to_thread(self._encode_sync, chunk_array, chunk_spec)

    async def _decode_single(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        return await asyncio.to_thread(self._decode_sync, chunk_bytes, chunk_spec)
