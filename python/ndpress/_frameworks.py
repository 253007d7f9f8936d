"""Makes a framework's tensors from what the library reads, without a copy."""

import importlib
import math
from typing import Any

import numpy as np

from . import _dtypes, _native
from ._dtypes import Array
from ._errors import ArgumentError, CorruptError, UnsupportedError
from ._reports import TensorInfo

# The frameworks that take a NumPy array, with their module and its function for that.
_FROM_NUMPY = {
    "tf": ("tensorflow", "convert_to_tensor"),
    "tensorflow": ("tensorflow", "convert_to_tensor"),
    "jax": ("jax.numpy", "asarray"),
    "flax": ("jax.numpy", "asarray"),
    "mlx": ("mlx.core", "array"),
    "paddle": ("paddle", "to_tensor"),
}


def has_whole_elements(info: TensorInfo) -> bool:
    """False for strings, and for elements that are packed into bytes or blocks."""
    return info.bits > 0 and info.bits % 8 == 0 and info.nbytes * 8 == math.prod(info.shape) * info.bits


def raw_array(info: TensorInfo, content: _native.Block | list[str]) -> Array:
    """A whole tensor in row-major order: as `void` elements, or as rows of bytes if they are packed."""
    if isinstance(content, list):
        return np.array(content, np.str_).reshape(info.shape)
    if not has_whole_elements(info):
        rows = math.prod(info.shape[:-1])
        has_rows = rows > 0 and info.nbytes % rows == 0
        return np.ndarray((*info.shape[:-1], info.nbytes // rows) if has_rows else info.nbytes, np.uint8, content)
    if info.dtype in _dtypes.INTERPRETED or info.nbytes == 0:
        return raw_elements(info, content, info.shape)
    # An uninterpreted type comes in the order in which it is stored.
    width = info.bits // 8
    strides = [stride * width for stride in info.strides]
    return np.asarray(np.ndarray(info.shape, f"V{width}", content, strides=strides), order="C")


def raw_elements(info: TensorInfo, block: _native.Block, shape: tuple[int, ...]) -> Array:
    return np.ndarray(shape, f"V{info.bits // 8}", block)


def as_bytes(raw: Array) -> Array:
    """For a type that the framework lacks: the last dimension then counts bytes."""
    return np.atleast_1d(raw).view(np.uint8)


class NumPy:
    on_host = True

    def knows(self, info: TensorInfo) -> bool:
        return _dtypes.numpy_dtype(info.dtype) is not None

    def tensor(self, info: TensorInfo, raw: Array) -> Any:
        if info.dtype == _dtypes.STRINGS:
            return raw
        dtype = _dtypes.numpy_dtype(info.dtype)
        if dtype is None:
            return as_bytes(raw)
        if dtype.itemsize != raw.itemsize:
            raise CorruptError(f"tensor {info.name!r} has elements of {info.bits} bits, which are not {dtype}")
        return raw.view(dtype)


class ThroughNumPy(NumPy):
    def __init__(self, module: str, function: str) -> None:
        self._convert = getattr(importlib.import_module(module), function)

    def tensor(self, info: TensorInfo, raw: Array) -> Any:
        return self._convert(super().tensor(info, raw))


class Torch:
    def __init__(self, device: object) -> None:
        import torch

        self._torch = torch
        try:
            self.device = torch.device(f"cuda:{device}" if isinstance(device, int) else device)
        except (RuntimeError, TypeError) as cause:
            raise ArgumentError(f"the device {device!r} is invalid: {cause}") from None
        self.on_host = self.device.type == "cpu"

    def dtype(self, info: TensorInfo) -> Any:
        """None for a type that PyTorch lacks, or whose tensors need a scale."""
        name = _dtypes.name_of_text(info.dtype) or ""
        dtype = vars(self._torch).get(name)
        return dtype if isinstance(dtype, self._torch.dtype) and not name.startswith("q") else None

    def knows(self, info: TensorInfo) -> bool:
        return self.dtype(info) is not None

    def tensor(self, info: TensorInfo, raw: Array) -> Any:
        if info.dtype == _dtypes.STRINGS or info.dtype.startswith("numpy:"):
            raise UnsupportedError(f"PyTorch has no type for the {info.dtype} of {info.name!r}; read it with NumPy")
        dtype = self.dtype(info)
        if dtype is None:
            tensor = self._torch.from_numpy(as_bytes(raw))
        elif dtype.itemsize != raw.itemsize:
            raise CorruptError(f"tensor {info.name!r} has elements of {info.bits} bits, which are not {dtype}")
        else:
            tensor = self._torch.from_numpy(raw.view(CARRIERS[raw.itemsize])).view(dtype)
        return tensor if self.on_host else tensor.to(self.device)


# For each width, a type that both NumPy and PyTorch have.
CARRIERS = {1: "uint8", 2: "int16", 4: "int32", 8: "int64", 16: "complex128"}


def framework_named(name: str, device: object) -> NumPy | Torch:
    if name in ("pt", "torch", "pytorch"):
        return Torch(device)
    if name not in ("np", "numpy", *_FROM_NUMPY):
        raise ArgumentError(f"the framework {name!r} is invalid; use pt, numpy, jax, tf, mlx or paddle")
    if device not in ("cpu", None):
        raise ArgumentError(f"the device {device!r} is not supported for the framework {name}")
    return ThroughNumPy(*_FROM_NUMPY[name]) if name in _FROM_NUMPY else NumPy()
