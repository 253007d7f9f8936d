"""The HDF5 filter, in hdf5plugin's style. Importing this module registers it with h5py, if that is installed.

Other programs find the filter if the variable `HDF5_PLUGIN_PATH` names the folder `PLUGIN_PATH`.
"""

import ctypes
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._errors import UnsupportedError
from ._options import codec_text

__all__ = ["FILTER_ID", "PLUGIN_PATH", "Ndpress"]

FILTER_ID: int = _native.HDF5_FILTER_ID
PLUGIN_PATH: str = os.path.join(os.path.dirname(os.path.abspath(__file__)), "plugins")


class _Keywords(Mapping[str, Any]):
    """The keywords of `create_dataset`, where there is no h5py to provide this class."""

    filter_id: int
    filter_options: tuple[int, ...]

    def __getitem__(self, key: str) -> Any:
        return {"compression": self.filter_id, "compression_opts": self.filter_options}[key]

    def __iter__(self) -> Iterator[str]:
        return iter(("compression", "compression_opts"))

    def __len__(self) -> int:
        return 2


def _register(h5py: Any) -> None:
    libraries = list(Path(PLUGIN_PATH).glob("libh5ndpress.*"))
    if not libraries:
        raise UnsupportedError("this build of ndpress has no HDF5 filter; pip builds one on Linux and macOS")
    describe = ctypes.CDLL(str(libraries[0])).H5PLget_plugin_info
    describe.restype = ctypes.c_void_p
    h5py.h5z.register_filter(describe())


_Filter: Any
try:
    import h5py
except ImportError:
    _Filter = _Keywords
else:
    _Filter = h5py.filters.FilterRefBase
    _register(h5py)


class Ndpress(_Filter):  # type: ignore[misc]
    """The filter with a codec and its options: `create_dataset(..., compression=Ndpress())`, or `**Ndpress()`."""

    filter_name = "ndpress"
    filter_id = FILTER_ID

    def __init__(self, codec: str = "EXACT", **options: object) -> None:
        self.filter_options = tuple(_native.Codec(codec_text(codec, options)).hdf5_parameters())
