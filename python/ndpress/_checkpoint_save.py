"""Takes a checkpoint apart, into tensors and the state around them. `docs/format-state.md` gives that state's form."""

import json
import struct
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from . import _native
from ._errors import LimitError, UnsupportedError
from ._save import Planned, plan_array
from ._torch_tensors import plan_tensor, storage_of

# Longer byte strings are stored as tensors, which are compressed and can have a base.
_MOST_INLINE_BYTES = 256
_MAPPINGS: dict[type, str] = {OrderedDict: "collections.OrderedDict", Counter: "collections.Counter"}
_TENSORS: dict[type, str] = {torch.Tensor: "torch.Tensor", torch.nn.Parameter: "torch.nn.Parameter"}


@dataclass(frozen=True)
class _Path:
    """The keys and positions that lead to a value."""

    keys: tuple[object, ...] = ()
    depth: int = 0
    in_optimizer_state: bool = False

    def child(self, key: object, is_optimizer_state: bool = False) -> "_Path":
        return _Path((*self.keys, key), self.depth + 1, self.in_optimizer_state or is_optimizer_state)

    def deeper(self) -> "_Path":
        return replace(self, depth=self.depth + 1)

    def name(self) -> str:
        return ".".join(map(str, self.keys))

    def __str__(self) -> str:
        subscripts = "".join(f"[{key!r}]" for key in self.keys)
        return f"{self.name()} (obj{subscripts})" if self.keys else "obj"


@dataclass
class _View:
    """A tensor's entry in the state, and where it lies in its storage, in bytes."""

    entry: list[Any]
    start: int
    strides: list[int]
    lowest: int
    is_row_major: bool


def describe(obj: object) -> tuple[list[Planned], str]:
    """The tensors, and the state as JSON."""
    walk = _Walk()
    state = walk.value(obj, _Path())
    walk.add_placements()
    return walk.tensors, json.dumps(state)


class _Walk:
    def __init__(self) -> None:
        self.tensors: list[Planned] = []
        self._names: set[str] = set()
        self._repeats: Counter[str] = Counter()
        self._storages: defaultdict[Hashable, list[_View]] = defaultdict(list)

    def value(self, value: Any, path: _Path) -> Any:
        if path.depth > _native.MAX_STATE_DEPTH:
            start = _Path(path.keys[:8])
            raise LimitError(f"{start} contains itself, or is nested more than {_native.MAX_STATE_DEPTH} deep")
        # A subclass would come back as something else, so only these very types are taken.
        kind = type(value)
        if value is None or kind is bool:
            return value
        if kind is str:
            return _text(value, path)
        if kind is int:
            size = value.bit_length() // 8 + 1
            return value if size <= 8 else ["int", value.to_bytes(size, "little", signed=True).hex()]
        if kind is float:
            return ["float", struct.pack("<d", value).hex()]
        if kind is bytes and len(value) <= _MOST_INLINE_BYTES:
            return ["bytes", value.hex()]
        if kind is list or kind is tuple:
            return [kind.__name__, *(self.value(item, path.child(at)) for at, item in enumerate(value))]
        if kind is dict:
            return self._dict(value, path)
        if kind is bytes:
            return self._entry(plan_array(self._name(path), np.frombuffer(value, np.uint8)), "builtins.bytes", path)
        if isinstance(value, np.generic):
            return self._entry(plan_array(self._name(path), value), "numpy.generic", path)
        if kind is np.ndarray or kind is np.memmap:
            return self._array(value, path)
        if kind in _TENSORS:
            return self._tensor(value, path)
        return self._object(value, path)

    def _dict(self, items: dict[Any, Any], path: _Path) -> list[Any]:
        entry: list[Any] = ["dict"]
        for key, value in items.items():
            child = path.child(key, is_optimizer_state="param_groups" in items and key == "state")
            entry += self.value(key, child), self.value(value, child)
        return entry

    def _object(self, value: Any, path: _Path) -> list[Any]:
        kind, attributes = type(value), None
        arguments: list[Any]
        if kind in _MAPPINGS:
            # A module's `state_dict` keeps the versions of its layers in an attribute.
            name, arguments, attributes = _MAPPINGS[kind], [dict(value)], vars(value) or None
        elif kind is complex:
            name, arguments = "builtins.complex", [value.real, value.imag]
        elif kind is bytearray:
            name, arguments = "builtins.bytearray", [bytes(value)]
        elif kind is torch.Size:
            name, arguments = "torch.Size", [tuple(value)]
        elif kind is torch.device:
            name, arguments = "torch.device", [value.type] if value.index is None else [value.type, value.index]
        elif kind is torch.dtype:
            name, arguments = str(value), []
        else:
            raise UnsupportedError(
                f"{path} is a {kind.__module__}.{kind.__qualname__}, which only pickle could store; "
                "a checkpoint holds dicts, lists, tuples, scalars, bytes, arrays and tensors"
            )
        inner = path.deeper()
        return ["object", name, self.value(attributes, inner), *(self.value(each, inner) for each in arguments)]

    def _name(self, path: _Path) -> str:
        name = wanted = path.name() if path.keys else "array"
        while name in self._names:
            self._repeats[wanted] += 1
            name = f"{wanted}#{self._repeats[wanted] + 1}"
        self._names.add(name)
        return name

    def _entry(self, planned: Planned, kind: str, path: _Path, requires_grad: bool = False) -> list[Any]:
        self.tensors.append(replace(planned, is_optimizer_state=path.in_optimizer_state))
        return ["tensor", planned.name, kind, requires_grad]

    def _array(self, array: Any, path: _Path) -> list[Any]:
        entry = self._entry(plan_array(self._name(path), array), "numpy.ndarray", path)
        owner = array
        while (base := getattr(owner, "base", None)) is not None:
            owner = base
        if array.size > 0:
            start = array.ctypes.data
            lowest = start + sum(min(0, stride * (size - 1)) for stride, size in zip(array.strides, array.shape))
            # Big-endian numbers come back little-endian, and then are other bytes than those of any other type.
            storage = (id(owner), None if array.dtype.isnative else array.dtype)
            self._storages[storage].append(_View(entry, start, list(array.strides), lowest, array.flags.c_contiguous))
        return entry

    def _tensor(self, tensor: torch.Tensor, path: _Path) -> list[Any]:
        entry = self._entry(plan_tensor(self._name(path), tensor), _TENSORS[type(tensor)], path, tensor.requires_grad)
        # The elements of a conjugate or negative view are not those in its storage.
        if (storage := storage_of(tensor)) is not None and not tensor.is_conj() and not tensor.is_neg():
            width = tensor.element_size()
            strides = [stride * width for stride in tensor.stride()]
            view = _View(entry, int(tensor.storage_offset()) * width, strides, 0, tensor.is_contiguous())
            self._storages[storage].append(view)
        return entry

    def add_placements(self) -> None:
        """Notes where the tensors lay that are tied, or whose strides are worth restoring."""
        for number, views in enumerate(self._storages.values()):
            if len(views) > 1 or not views[0].is_row_major:
                lowest = min(view.lowest for view in views)
                for view in views:
                    view.entry += number, view.start - lowest, view.strides


def _text(text: str, path: _Path) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as cause:
        raise UnsupportedError(f"{path} is a string that is not valid Unicode: {cause}") from None
    return text
