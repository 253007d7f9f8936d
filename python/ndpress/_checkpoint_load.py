"""Puts a checkpoint together from its tensors and its state, whose form `docs/format-state.md` gives."""

import argparse
import json
import struct
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from ._checkpoint_numpy import numpy_object
from ._checkpoint_ties import TensorEntry, load_tensors
from ._errors import CorruptError, NdpressError, warn
from ._options import OnProgress
from ._reader import safe_open


@dataclass(frozen=True, eq=False)
class Instance:
    """An object of a `.pt` file that was not built, since that would run code which the file chooses."""

    class_name: str
    arguments: tuple[Any, ...]
    state: Any
    """Mostly a dict of its attributes."""


# Beside NumPy's, the only classes that are ever built: each with the types of its arguments.
_CLASSES: dict[str, tuple[Callable[..., Any], tuple[type, ...]]] = {
    "argparse.Namespace": (argparse.Namespace, ()),
    "builtins.bytearray": (bytearray, (bytes,)),
    "builtins.complex": (complex, (float, float)),
    "builtins.frozenset": (frozenset, (list,)),
    "builtins.set": (set, (list,)),
    "collections.Counter": (Counter, (dict,)),
    "collections.OrderedDict": (OrderedDict, (dict,)),
    "collections.defaultdict": (dict, (dict,)),
    "torch.Size": (torch.Size, (tuple,)),
    "torch.device": (torch.device, (str, int)),
}


def restore(file: safe_open, report: OnProgress | None) -> Any:
    text = file._reader.state()
    if text is None:
        return file.get_tensors(progress=report)
    state = json.loads(text)
    build = _Build(load_tensors(file, list(_tensor_entries(state)), report))
    try:
        obj = build.value(state)
    except NdpressError:
        raise
    except (TypeError, ValueError, RuntimeError, OverflowError) as cause:
        raise CorruptError(f"the nested state describes no Python value: {cause}") from cause
    if build.unknown:
        warn([f"objects of {', '.join(sorted(build.unknown))} were not built, and come as ndpress.torch.Instance"])
    return obj


def _tensor_entries(state: Any) -> Iterator[TensorEntry]:
    if isinstance(state, list):
        if state[0] == "tensor":
            yield TensorEntry.of(state)
        else:
            for item in state[1:]:
                yield from _tensor_entries(item)


class _Build:
    def __init__(self, tensors: dict[TensorEntry, Any]) -> None:
        self._tensors = tensors
        self.unknown: set[str] = set()

    def value(self, state: Any) -> Any:
        if not isinstance(state, list):
            return state
        tag, *fields = state
        if tag == "int":
            return int.from_bytes(bytes.fromhex(fields[0]), "little", signed=True)
        if tag == "float":
            return struct.unpack("<d", bytes.fromhex(fields[0]))[0]
        if tag == "bytes":
            return bytes.fromhex(fields[0])
        if tag == "tensor":
            return self._tensors[TensorEntry.of(state)]
        items = [self.value(field) for field in fields]
        if tag == "dict":
            return dict(zip(items[::2], items[1::2]))
        if tag == "object":
            return self._object(items[0], items[1], tuple(items[2:]))
        return tuple(items) if tag == "tuple" else items

    def _object(self, name: str, attributes: Any, arguments: tuple[Any, ...]) -> Any:
        module, _, member = name.rpartition(".")
        if module == "torch" and isinstance(constant := vars(torch).get(member), torch.dtype):
            return constant
        if (made := numpy_object(name, attributes, arguments)) is not None:
            return made
        make, types = _CLASSES.get(name, (None, ()))
        if make is not None and tuple(map(type, arguments)) == types[: len(arguments)]:
            obj = make(*arguments)
            if isinstance(attributes, dict) and hasattr(obj, "__dict__"):
                vars(obj).update(attributes)
                return obj
            if attributes is None:
                return obj
        self.unknown.add(name)
        return Instance(name, arguments, attributes)
