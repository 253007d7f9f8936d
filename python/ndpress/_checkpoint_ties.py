"""Reads a checkpoint's tensors, and puts those that were tied back into one storage."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch

from . import _dtypes
from ._dtypes import Array
from ._errors import CorruptError, warn
from ._frameworks import NumPy, Torch
from ._options import OnProgress
from ._reader import safe_open
from ._reports import TensorInfo

# Tied views may lie far apart. So that a small file cannot ask for much memory, the gaps get no more than this.
_MOST_GAP_BYTES = 1 << 30
# A storage starts at a multiple of the widest element.
_ALIGNMENT = 16


class TensorEntry(NamedTuple):
    """A tensor in the state."""

    name: str
    kind: str
    requires_grad: bool
    storage: int | None = None
    offset: int = 0
    strides: tuple[int, ...] = ()

    @classmethod
    def of(cls, fields: list[Any]) -> Self:
        return cls._make([*fields[1:6], tuple(fields[6])]) if len(fields) > 4 else cls(*fields[1:])

    @property
    def is_torch(self) -> bool:
        return self.kind.startswith("torch.")


@dataclass
class _View:
    """Elements that are read once, for all the entries that are the same view."""

    is_placed: bool
    info: TensorInfo
    entries: list[TensorEntry]
    raw: Array

    def extent(self) -> tuple[int, int]:
        """The first byte and the end, in the storage."""
        entry = self.entries[0]
        if len(entry.strides) != self.raw.ndim:
            raise CorruptError(
                f"tensor {entry.name!r} has {self.raw.ndim} dimensions, but {len(entry.strides)} strides"
            )
        reaches = [stride * (size - 1) for stride, size in zip(entry.strides, self.raw.shape)]
        start = entry.offset + sum(reach for reach in reaches if reach < 0)
        return start, entry.offset + sum(reach for reach in reaches if reach > 0) + self.raw.itemsize

    def place(self, storage: Array, start: int) -> None:
        entry, width = self.entries[0], self.raw.itemsize
        if entry.is_torch and any(step < 0 or step % width for step in (entry.offset, *entry.strides)):
            raise CorruptError(f"tensor {entry.name!r} has an offset or strides that PyTorch cannot have")
        placed: Array = np.ndarray(self.raw.shape, self.raw.dtype, storage, entry.offset - start, entry.strides)
        placed[...] = self.raw
        self.raw = placed


def load_tensors(file: safe_open, entries: list[TensorEntry], report: OnProgress | None) -> dict[TensorEntry, Any]:
    framework = file._framework
    assert isinstance(framework, Torch)
    loaded: dict[TensorEntry, Any] = {}
    gaps_left = _MOST_GAP_BYTES
    storages = _read(file, entries, report)
    while storages:
        views, shared, start = storages.pop(), None, 0
        if views[0].is_placed:
            extents = [view.extent() for view in views]
            start, end = min(first for first, _ in extents), max(last for _, last in extents)
            gaps = end - start - sum(view.raw.nbytes for view in views)
            if len(views) > 1 and gaps > gaps_left:
                warn([f"{views[0].info.name!r} lay too far from the tensors of its storage, and is no longer tied"])
            elif len(views) > 1 or (gaps == 0 and not _is_row_major(views[0])):
                gaps_left -= max(gaps, 0)
                start -= start % _ALIGNMENT if len(views) > 1 else 0
                shared = _assemble(views, start, end)
        is_torch = views[0].entries[0].is_torch
        on_device = torch.from_numpy(shared).to(framework.device) if shared is not None and is_torch else None
        for view in views:
            loaded.update(_values(view, _value(view, framework, on_device, start)))
    return loaded


def _read(file: safe_open, entries: list[TensorEntry], report: OnProgress | None) -> list[list[_View]]:
    """The distinct views of each storage."""
    same: defaultdict[tuple[Any, ...], list[TensorEntry]] = defaultdict(list)
    for entry in entries:
        info = file.get_info(entry.name)
        storage = (entry.storage if _is_placed(entry, info) else entry.name, entry.is_torch)
        same[storage, entry.offset, entry.strides, info.dtype, info.shape].append(entry)
    groups = list(same.values())
    # Of the copies of one view, an exact one is the best.
    indices = [file._reader.find(min(group, key=lambda e: file.get_info(e.name).is_lossy).name) for group in groups]
    storages = defaultdict(list)
    for (key, group), (info, raw) in zip(same.items(), file._read_raw(indices, report), strict=True):
        storages[key[0]].append(_View(_is_placed(group[0], info), info, group, raw))
    return list(storages.values())


def _is_placed(entry: TensorEntry, info: TensorInfo) -> bool:
    return entry.storage is not None and info.nbytes > 0 and info.dtype != _dtypes.STRINGS


def _is_row_major(view: _View) -> bool:
    steps = zip(view.raw.shape, view.raw.strides, view.entries[0].strides)
    return all(size == 1 or dense == stride for size, dense, stride in steps)


def _assemble(views: list[_View], start: int, end: int) -> Array:
    storage = np.zeros(end - start, np.uint8)
    # Where views overlap, the exact ones have the last word.
    for view in sorted(views, key=lambda view: not view.info.is_lossy):
        view.place(storage, start)
    return storage


def _value(view: _View, framework: Torch, storage: Any, start: int) -> Any:
    """`storage` is a tensor of the bytes from `start` on, if the view has been placed in one."""
    entry = view.entries[0]
    if not entry.is_torch:
        return NumPy().tensor(view.info, view.raw)
    if storage is None or not framework.knows(view.info):
        return framework.tensor(view.info, view.raw)
    width = view.raw.itemsize
    tensor = torch.empty(0, dtype=framework.dtype(view.info), device=framework.device)
    strides = [stride // width for stride in entry.strides]
    return tensor.set_(storage.untyped_storage(), (entry.offset - start) // width, view.raw.shape, strides)


def _values(view: _View, value: Any) -> dict[TensorEntry, Any]:
    """Entries that are alike in every way get one object, as tied parameters need."""
    made: dict[tuple[str, bool], Any] = {}
    for entry in view.entries:
        if (entry.kind, entry.requires_grad) not in made:
            made[entry.kind, entry.requires_grad] = _as_kind(entry, value)
    return {entry: made[entry.kind, entry.requires_grad] for entry in view.entries}


def _as_kind(entry: TensorEntry, value: Any) -> Any:
    if not entry.is_torch:
        return (
            value.tobytes() if entry.kind == "builtins.bytes" else value[()] if entry.kind == "numpy.generic" else value
        )
    requires_grad = entry.requires_grad and (value.is_floating_point() or value.is_complex())
    if entry.kind == "torch.nn.Parameter":
        return torch.nn.Parameter(value, requires_grad)
    return value.detach().requires_grad_() if requires_grad else value
