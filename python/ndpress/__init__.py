"""Fast compression and serialization of tensors.

`compress` and `decompress` work on one array, and `safe_open` reads any file of tensors. `ndpress.numpy` and
`ndpress.torch` save and load as safetensors does, and `ndpress.files` has the tasks of the command.
"""

import importlib
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import (
    ArgumentError,
    CorruptError,
    FileError,
    LimitError,
    NdpressError,
    NdpressWarning,
    NotFoundError,
    UnsupportedError,
)
from ._options import configure

if TYPE_CHECKING:
    from ._frames import FrameInfo, compress, decompress, frame_info
    from ._reader import safe_open
    from ._reports import BaseUse, Dependency, TensorInfo

__all__ = [
    "ArgumentError",
    "BaseUse",
    "CorruptError",
    "Dependency",
    "FileError",
    "FrameInfo",
    "LimitError",
    "NdpressError",
    "NdpressWarning",
    "NotFoundError",
    "SafetensorError",
    "TensorInfo",
    "UnsupportedError",
    "compress",
    "configure",
    "decompress",
    "frame_info",
    "safe_open",
]
__version__: str = _native.VERSION

SafetensorError = NdpressError

# These are imported on first use, so that the command starts without NumPy.
_SUBMODULES = {"files", "hdf5", "numcodecs", "numpy", "torch", "transformers", "zarr"}
_HOMES = {
    "BaseUse": "_reports",
    "Dependency": "_reports",
    "FrameInfo": "_frames",
    "TensorInfo": "_reports",
    "compress": "_frames",
    "decompress": "_frames",
    "frame_info": "_frames",
    "safe_open": "_reader",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            return importlib.import_module(f".{name}", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
