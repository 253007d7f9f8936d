"""`safetensors.numpy`, with compression.

The calls that save take the keywords of `save_file`, and those that load take the keywords of `load_file`.
"""

from collections.abc import Mapping
from typing import Any

from . import _save
from ._dtypes import Array
from ._io import Readable, Writable
from ._options import Progress, Rules
from ._reader import Bases, safe_open

__all__ = ["load", "load_file", "save", "save_file"]


def save_file(
    tensor_dict: Mapping[str, Array],
    filename: Writable,
    metadata: Mapping[str, str] | None = None,
    *,
    codec: str | None = None,
    rules: Rules = None,
    base: Bases = None,
    sync: bool = False,
    **options: Any,
) -> None:
    """Saves arrays to a path, a URL or a file object, in the format of its extension or else as an archive.

    `codec` is for the arrays that none of the `rules` matches; by default nothing is lost. Against a `base`, only what
    has changed is stored. `sync` waits for the disk. `options` are `min_rank`, `deduplicate`, `format`,
    `progress`, `storage_options` and those of the codec.
    """
    planned = _save.plan_all(tensor_dict, _save.plan_array)
    _save.save(planned, filename, metadata, codec=codec, rules=rules, base=base, sync=sync, **options)


def save(tensor_dict: Mapping[str, Array], metadata: Mapping[str, str] | None = None, **options: Any) -> bytes:
    """Returns the bytes of an archive."""
    return _save.save(_save.plan_all(tensor_dict, _save.plan_array), _save.MEMORY, metadata, **options)


def load_file(
    filename: Readable, *, backend: str = "mmap", base: Bases = None, progress: Progress = None, **options: Any
) -> dict[str, Array]:
    """Loads all arrays of a file of any format, or of a folder. `options` are those of `safe_open`."""
    with safe_open(filename, "numpy", backend=backend, base=base, **options) as file:
        return file.get_tensors(progress=progress)


def load(data: bytes | bytearray | memoryview, **options: Any) -> dict[str, Array]:
    """Loads all arrays from the bytes of a file."""
    return load_file(memoryview(data), **options)
