"""`safetensors.torch`, with compression, and checkpoints without pickle.

The calls that save take the keywords of `save_file`, and those that load take the keywords of `load_file`.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch

from . import _save
from ._checkpoint_load import Instance, restore
from ._checkpoint_save import describe
from ._errors import MismatchError
from ._io import Readable, Writable
from ._options import Progress, Rules, on_progress
from ._reader import Bases, safe_open
from ._torch_tensors import covers_storage, plan_tensor, storage_of

__all__ = [
    "Instance",
    "load",
    "load_checkpoint",
    "load_file",
    "load_model",
    "save",
    "save_checkpoint",
    "save_file",
    "save_model",
]


def save_file(
    tensors: Mapping[str, torch.Tensor],
    filename: Writable,
    metadata: Mapping[str, str] | None = None,
    *,
    codec: str | None = None,
    rules: Rules = None,
    base: Bases = None,
    sync: bool = False,
    **options: Any,
) -> None:
    """Saves tensors to a path, a URL or a file object, in the format of its extension or else as an archive.

    They may be tied or strided. Those on another device are copied over one at a time.

    `codec` is for the tensors that none of the `rules` matches; by default nothing is lost. Against a `base`, only what
    has changed is stored. `sync` waits for the disk. `options` are `min_rank`, `deduplicate`, `format`,
    `progress`, `storage_options` and those of the codec.
    """
    planned = _save.plan_all(tensors, plan_tensor)
    _save.save(planned, filename, metadata, codec=codec, rules=rules, base=base, sync=sync, **options)


def save(tensors: Mapping[str, torch.Tensor], metadata: Mapping[str, str] | None = None, **options: Any) -> bytes:
    """Returns the bytes of an archive."""
    return _save.save(_save.plan_all(tensors, plan_tensor), _save.MEMORY, metadata, **options)


def load_file(
    filename: Readable,
    device: str | int | torch.device = "cpu",
    *,
    backend: str = "mmap",
    base: Bases = None,
    progress: Progress = None,
    **options: Any,
) -> dict[str, torch.Tensor]:
    """Loads all tensors of a file of any format, or of a folder. `options` are those of `safe_open`."""
    with safe_open(filename, "pt", device, backend=backend, base=base, **options) as file:
        return file.get_tensors(progress=progress)


def load(data: bytes | bytearray | memoryview, **options: Any) -> dict[str, torch.Tensor]:
    """Loads all tensors from the bytes of a file."""
    return load_file(memoryview(data), **options)


def save_model(
    model: torch.nn.Module,
    filename: Writable,
    metadata: Mapping[str, str] | None = None,
    force_contiguous: bool = True,
    **options: Any,
) -> None:
    """Saves a model's `state_dict`. Of tied tensors it keeps one, and notes the others in the metadata.

    `force_contiguous` is accepted for safetensors' sake: any strides are saved.
    """
    tensors = model.state_dict()
    dropped = {name: covers[0] for name, covers in _covers(tensors).items() if name != covers[0]}
    kept = {name: tensor for name, tensor in tensors.items() if name not in dropped}
    save_file(kept, filename, dropped | dict(metadata or {}), **options)


def load_model(
    model: torch.nn.Module,
    filename: Readable,
    strict: bool = True,
    device: str | int | torch.device = "cpu",
    **options: Any,
) -> tuple[set[str], list[str]]:
    """Loads a file into a model. Returns the names that the file lacks, and those that the model lacks.

    A tensor that is tied to a loaded one is not missing. With `strict`, any other difference is a `RuntimeError`.
    """
    tensors = load_file(filename, device, **options)
    covers = _covers(model.state_dict())
    not_loaded, unexpected = model.load_state_dict(tensors, strict=False)
    missing = {name for name in not_loaded if not any(cover in tensors for cover in covers.get(name, ()))}
    if strict and (missing or unexpected):
        lines = [f"Error(s) in loading state_dict for {type(model).__name__}:"]
        for kind, names in ("Missing", missing), ("Unexpected", unexpected):
            if names:
                lines.append(f"    {kind} key(s) in state_dict: " + ", ".join(f'"{name}"' for name in sorted(names)))
        raise MismatchError("\n".join(lines))
    return missing, unexpected


def _covers(tensors: Mapping[str, Any]) -> dict[str, list[str]]:
    """For each tensor, the sorted names of those that hold all of its storage, if there are any."""
    by_storage = defaultdict(list)
    for name, tensor in tensors.items():
        if isinstance(tensor, torch.Tensor) and (storage := storage_of(tensor)) is not None:
            by_storage[storage].append(name)
    found = {}
    for names in by_storage.values():
        if covers := sorted(name for name in names if covers_storage(tensors[name])):
            found.update(dict.fromkeys(names, covers))
    return found


def save_checkpoint(
    obj: object,
    file: Writable,
    *,
    metadata: Mapping[str, str] | None = None,
    codec: str | None = None,
    rules: Rules = None,
    base: Bases = None,
    sync: bool = False,
    **options: Any,
) -> None:
    """Saves nested dicts, lists, tuples, scalars, bytes, arrays and tensors, with their ties and without pickle.

    Anything else is refused, by its path. For `rules`, a tensor is named by the keys that lead to it, joined with dots.
    A lossy `codec` leaves an optimizer's state exact.
    """
    tensors, state = describe(obj)
    _save.save(tensors, file, metadata, state, codec=codec, rules=rules, base=base, sync=sync, **options)


def load_checkpoint(
    file: Readable,
    device: str | int | torch.device = "cpu",
    *,
    base: Bases = None,
    progress: Progress = None,
    **options: Any,
) -> Any:
    """Loads what `save_checkpoint` or `torch.save` saved, also from an archive of it. It runs no code from the file.

    An object of a class that ndpress does not know comes as an `Instance`. A file of tensors alone gives a dict.
    """
    with safe_open(file, "pt", device, base=base, **options) as opened:
        return restore(opened, on_progress(progress))
