"""Parts of a tensor."""

import operator
from typing import Any

import numpy as np

from . import _dtypes, _native
from ._errors import SliceError
from ._frameworks import NumPy, Torch, has_whole_elements, raw_array, raw_elements
from ._reports import TensorInfo

# The library slices elements of so many bits.
_SLICED_BITS = (8, 16, 32, 64, 128)


class TensorSlice:
    """A tensor that is read when it is indexed. It stays usable after its file is closed.

    Integers, slices with any step, `...` and `None` decode only the segments that they touch. With any other index,
    the whole tensor is read and then indexed.
    """

    def __init__(self, reader: _native.Reader, index: int, framework: NumPy | Torch, origin: tuple[Any, str]) -> None:
        """`origin` is the open file and the tensor's name, by which a slice is pickled."""
        self._reader, self._index, self._framework, self._origin = reader, index, framework, origin
        self._info = TensorInfo._of(reader.tensor(index))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self._origin[0]).get_slice, self._origin

    def get_shape(self) -> list[int]:
        return list(self._info.shape)

    def get_dtype(self) -> str:
        """The type's name in safetensors, such as `BF16`."""
        return _dtypes.safetensors_name(self._info.dtype)

    def __getitem__(self, key: Any) -> Any:
        info, items = self._info, key if isinstance(key, tuple) else (key,)
        can_slice = has_whole_elements(info) and info.bits in _SLICED_BITS and self._framework.knows(info)
        if not (can_slice and all(map(_is_basic, items))):
            [content] = self._reader.read([self._index], None)
            return self._framework.tensor(info, raw_array(info, content))[key]
        ranges, shape = _resolve(items, info.shape)
        slices = [(picked.start, len(picked), picked.step) if picked else (0, 0, 1) for picked in ranges]
        return self._framework.tensor(info, raw_elements(info, self._reader.read_slice(self._index, slices), shape))


def _is_basic(item: object) -> bool:
    return item is None or item is ... or isinstance(item, slice | int | np.integer) and not isinstance(item, bool)


def _resolve(items: tuple[Any, ...], shape: tuple[int, ...]) -> tuple[list[range], tuple[int, ...]]:
    """The indices along each dimension, and the shape of the result."""
    ellipses = sum(item is ... for item in items)
    used = sum(item is not None for item in items) - ellipses
    if used > len(shape):
        raise SliceError(f"there are {used} indices for {len(shape)} dimensions")
    if ellipses > 1:
        raise SliceError("an index can have only one ellipsis")
    ranges: list[range] = []
    result: list[int] = []
    for item in items if ellipses else (*items, ...):
        if item is None:
            result.append(1)
        elif item is ...:
            sizes = shape[len(ranges) :][: len(shape) - used]
            ranges += map(range, sizes)
            result += sizes
        elif isinstance(item, slice):
            picked = range(shape[len(ranges)])[item]
            # A step that is never taken may be too large for the library.
            ranges.append(picked if len(picked) != 1 else range(picked[0], picked[0] + 1))
            result.append(len(picked))
        else:
            at, size = operator.index(item), shape[len(ranges)]
            if not -size <= at < size:
                raise SliceError(f"the index {at} is outside dimension {len(ranges)}, which has the size {size}")
            ranges.append(range(at % size, at % size + 1))
    return ranges, tuple(result)
