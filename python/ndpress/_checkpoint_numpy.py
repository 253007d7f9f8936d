"""NumPy's arrays and scalars in a `.pt` file, such as a generator's state or a best loss.

They are made from their bytes. NumPy's own unpickling is not used, since it trusts a type's description.
"""

import re
from typing import Any

import numpy as np

# Numbers and fixed-width strings, which hold no pointers.
_PLAIN_TYPE = re.compile(r"[biufcSU]\d+")


def numpy_object(name: str, attributes: Any, arguments: tuple[Any, ...]) -> Any:
    """`None` unless the pickle's object is one of those."""
    # NumPy 2 renamed `core` to `_core`.
    match name.replace("._core.", ".core."), arguments, attributes:
        case "numpy.ndarray", (), None:
            return np.ndarray
        case "numpy.dtype", (str(code), *_), (_, "<" | ">" | "|" | "=" as order, *_) if _PLAIN_TYPE.fullmatch(code):
            return np.dtype(order + code)
        case "numpy.core.multiarray.scalar", (np.dtype() as dtype, bytes(data)), None:
            return _array(data, dtype, (), False)[()]
        case "numpy.core.multiarray._reconstruct", (kind, *_), (_, shape, np.dtype() as dtype, fortran, bytes(data)):
            return _array(data, dtype, shape, fortran) if kind is np.ndarray else None
        case "numpy.core.numeric._frombuffer", (bytes() | bytearray() as data, np.dtype() as dtype, shape, order), None:
            return _array(data, dtype, shape, order == "F")
    return None


def _array(data: bytes | bytearray, dtype: np.dtype[Any], shape: tuple[int, ...], fortran: bool) -> Any:
    return np.ndarray(shape, dtype, bytearray(data), order="F" if fortran else "C")
