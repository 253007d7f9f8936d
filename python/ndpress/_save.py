"""Saving tensors of any framework."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _dtypes, _io, _native
from ._dtypes import Elements
from ._errors import ArgumentError, UnsupportedError, warn
from ._io import StorageOptions, Writable
from ._options import Progress, Rules, codec_text, on_progress, pairs, rule_pairs
from ._reader import Bases, check_not_base, open_bases


@dataclass
class Planned:
    """A tensor that is about to be saved."""

    name: str
    dtype: str
    bits: int
    shape: tuple[int, ...]
    content: Elements | Callable[[], Elements]
    address: int
    """Where its first element lies."""
    is_optimizer_state: bool = False


class _Memory:
    """Unlike None, no caller passes it as a file by mistake."""


MEMORY = _Memory()


@dataclass
class _Settings:
    options: list[tuple[str, str]]
    codec: str | None
    rules: list[tuple[str, str]]
    min_rank: int
    bases: list[_native.Reader]
    metadata: list[tuple[str, str]]
    state: str | None


def plan_array(name: str, value: object) -> Planned:
    if not isinstance(value, np.ndarray | np.generic):
        raise ArgumentError(f"{name!r} is invalid: expected a NumPy array, not {type(value).__name__}")
    try:
        array = _dtypes.as_array(value)
        text = _dtypes.text_of(array.dtype)
    except UnsupportedError as error:
        raise UnsupportedError(f"{name!r}: {error}") from None
    return Planned(name, text, 8 * array.itemsize, array.shape, _dtypes.lend(array), array.ctypes.data)


def plan_all(tensors: object, plan: Callable[[str, Any], Planned]) -> list[Planned]:
    if not isinstance(tensors, Mapping):
        raise ArgumentError(f"expected a dict of names and tensors, not {type(tensors).__name__}")
    for name in tensors:
        if not isinstance(name, str):
            raise ArgumentError(f"a tensor's name must be a string, not {name!r}")
    return [plan(name, tensor) for name, tensor in tensors.items()]


def save(
    tensors: list[Planned],
    file: Writable | _Memory,
    metadata: Mapping[str, str] | None,
    state: str | None = None,
    /,
    *,
    codec: str | None = None,
    rules: Rules = None,
    min_rank: int = 0,
    base: Bases = None,
    sync: bool = False,
    deduplicate: bool | None = None,
    format: str | None = None,
    progress: Progress = None,
    storage_options: StorageOptions = None,
    **options: object,
) -> bytes:
    """Returns the file's bytes if `file` is `MEMORY`."""
    check_not_base(file, base)
    for key, value in (metadata or {}).items():
        if not isinstance(key, str) or not isinstance(value, str):
            raise ArgumentError(f"metadata must be strings, but has {key!r}: {value!r}")
    if options and codec is None:
        raise ArgumentError(f"{', '.join(options)}: no such keyword, and there is no codec whose option it could be")
    format, advice = (format, []) if format is not None else _format_for(_io.name_of(file))
    if deduplicate is None:
        # Any other output would need a temporary copy.
        deduplicate = format == "ndp" and _io.is_path(file) and _has_ties(tensors)
    settings = _Settings(
        pairs({"format": format, "sync": bool(sync), "deduplicate": bool(deduplicate)}),
        None if codec is None else codec_text(codec, options),
        rule_pairs(rules),
        min_rank,
        open_bases(base, storage_options),
        list((metadata or {}).items()),
        state,
    )
    with contextlib.nullcontext() if file is MEMORY else _io.sink(file, storage_options) as sink:
        saved, warnings = _native.save(tensors, sink, settings, on_progress(progress))
    warn(advice + warnings)
    return saved or b""


def _has_ties(tensors: list[Planned]) -> bool:
    places = [(tensor.address, tensor.shape) for tensor in tensors if 0 not in tensor.shape]
    return len(set(places)) < len(places)


def _format_for(name: str) -> tuple[str, list[str]]:
    """The format that the extension picks, and what the caller should know of that."""
    format, is_writable = _native.format_of(name) or ("ndp", True)
    if not is_writable:
        return "ndp", [f"{name} is an ndpress archive, despite its name: ndpress reads {format}, but does not write it"]
    if format == "safetensors":
        return format, [f"{name} is a plain safetensors file, as its extension says; to compress, end the name in .ndp"]
    return format, []
