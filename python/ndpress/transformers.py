"""Builds what transformers' `from_pretrained` does, straight from a folder's archive."""

import copy
import json
import posixpath
import tempfile
import weakref
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
import transformers

from . import _io
from ._errors import CorruptError, NotFoundError, UnsupportedError
from ._frameworks import Torch
from ._io import Readable, StorageOptions
from ._reader import Bases, safe_open
from ._slices import TensorSlice

__all__ = ["from_pretrained"]

# The files that transformers looks for, in its order. `{}` is where a variant goes.
_WEIGHTS = (
    "model{}.safetensors",
    "model.safetensors.index{}.json",
    "pytorch_model{}.bin",
    "pytorch_model.bin.index{}.json",
)
# The weights for other frameworks, in which ndpress sees no tensors.
_OTHER_WEIGHTS = (".bin", ".ckpt", ".h5", ".mlmodel", ".msgpack", ".onnx", ".onnx_data", ".ot", ".tflite")


def from_pretrained(
    model_class: Any,
    archive: Readable,
    *arguments: Any,
    base: Bases = None,
    subfolder: str = "",
    storage_options: StorageOptions = None,
    **kwargs: Any,
) -> Any:
    """Calls `model_class.from_pretrained` on the folder in an archive.

    The class is that of a model, a tokenizer, a processor or a configuration, or one of the `Auto` classes. Weights are
    decoded as the model asks for them. Only the small files beside them pass through a temporary folder.
    """
    with safe_open(archive, "pt", base=base, storage_options=storage_options) as file:
        folder = _Folder(file, subfolder)
        small_files = tempfile.TemporaryDirectory(prefix="ndpress-")
        try:
            folder.copy_small_files(Path(small_files.name))
            if not _is_model(model_class):
                made = model_class.from_pretrained(small_files.name, *arguments, **kwargs)
                # A tokenizer reads its vocabulary's file again when it is saved.
                weakref.finalize(made, small_files.cleanup)
                return made
            with small_files:
                return _model(model_class, folder, small_files.name, archive, arguments, kwargs)
        except BaseException:
            small_files.cleanup()
            raise


def _is_model(model_class: Any) -> bool:
    is_auto_model = model_class.__name__.startswith("Auto") and hasattr(model_class, "from_config")
    return is_auto_model or issubclass(model_class, transformers.PreTrainedModel)


def _model(
    model_class: Any,
    folder: "_Folder",
    files: str,
    archive: Readable,
    arguments: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    config, given = kwargs.pop("config", None), dict(kwargs)
    if not isinstance(config, transformers.PretrainedConfig):
        if config is None and not Path(files, "config.json").exists():
            raise NotFoundError(
                f"there is no {folder.path_of('config.json')!r}; the archive must be of a model's folder"
            )
        config, kwargs = _config(model_class, config or files, kwargs)
    names = folder.weights(kwargs.pop("variant", None), kwargs.pop("use_safetensors", None), config)
    # Over a network, it is the number of requests that counts.
    state_dict = folder.read(names) if _io.is_url(archive) else folder.lazy(names)
    if not issubclass(model_class, transformers.PreTrainedModel):
        model_class, config = _picked_by(model_class, config, kwargs.get("trust_remote_code"))
    result = model_class.from_pretrained(None, *arguments, config=config, state_dict=state_dict, **kwargs)
    model = result[0] if isinstance(result, tuple) else result
    if "generation_config" not in kwargs and model.can_generate() and Path(files, "config.json").exists():
        model.generation_config = _generation_config(files)
        model.generation_config.update(**given)
    model.name_or_path = model.config.name_or_path = _io.name_of(archive)
    return result


def _config(model_class: Any, path: str, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The configuration with the keywords that change it, and the other keywords."""
    for_model = ("dtype", "torch_dtype", "quantization_config", "trust_remote_code", "generation_config")
    kept = {key: kwargs.pop(key) for key in for_model if key in kwargs}
    config_class = getattr(model_class, "config_class", None) or transformers.AutoConfig
    if config_class is transformers.AutoConfig:
        kwargs["trust_remote_code"] = kept.get("trust_remote_code")
    config, unused = config_class.from_pretrained(path, return_unused_kwargs=True, **kwargs)
    return config, {key: value for key, value in unused.items() if key in kwargs and key not in for_model} | kept


def _picked_by(auto_class: Any, config: Any, trust_remote_code: bool | None) -> tuple[Any, Any]:
    """The class that an `Auto` class picks, and its configuration. Its own `from_pretrained` needs a name."""
    with torch.device("meta"):
        empty = auto_class.from_config(copy.deepcopy(config), trust_remote_code=trust_remote_code)
    if type(empty.config) is type(config):
        return type(empty), config
    # Of a model for several media, it has picked the part for text.
    text_config = config.get_text_config()
    if (quantization := getattr(config, "quantization_config", None)) is not None:
        text_config.quantization_config = quantization
    return type(empty), text_config


def _generation_config(files: str) -> Any:
    """transformers looks for it only where it has a name to look under."""
    if Path(files, "generation_config.json").exists():
        return transformers.GenerationConfig.from_pretrained(files)
    return transformers.GenerationConfig.from_pretrained(files, "config.json", _from_model_config=True)


class _LazyTensor:
    """What transformers asks of a slice of safetensors, and of a tensor whose type it wants to know."""

    def __init__(self, part: TensorSlice, dtype: Any) -> None:
        self._part, self.dtype, self.shape = part, dtype, torch.Size(part.get_shape())
        self.get_shape, self.get_dtype = part.get_shape, part.get_dtype

    def is_floating_point(self) -> bool:
        return bool(self.dtype.is_floating_point)

    def __getitem__(self, key: Any) -> Any:
        return self._part[key]


class _Folder:
    """One folder of an archive."""

    def __init__(self, file: safe_open, subfolder: str) -> None:
        self._file, self._root = file, posixpath.normpath(subfolder or ".")
        self._members = {member["path"]: member for member in file._reader.members()}
        self._tensors = defaultdict(list)
        for member, name in file._reader.names():
            self._tensors[member].append(name)

    def path_of(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self._root, name))

    def _target(self, path: str) -> str:
        """Follows links, as a snapshot in Hugging Face's cache has them."""
        for _ in self._members:
            link = self._members.get(path, {}).get("link")
            if link is None:
                break
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), link))
        return path

    def copy_small_files(self, destination: Path) -> None:
        for path in self._members:
            name = posixpath.relpath(path or ".", self._root)
            target = self._members.get(self._target(path), {})
            is_weights = target.get("path") in self._tensors or name.endswith(_OTHER_WEIGHTS)
            is_inside = posixpath.dirname(name) in ("", "additional_chat_templates") and name not in (".", "..")
            if is_inside and target.get("format") is not None and not is_weights:
                (destination / name).parent.mkdir(exist_ok=True)
                (destination / name).write_bytes(self._file._reader.read_member(path))

    def weights(self, variant: str | None, use_safetensors: bool | None, config: Any) -> dict[str, str]:
        """The full name of each of the model's tensors."""
        names = [name.format(f".{variant}" if variant else "") for name in _WEIGHTS]
        names = [name for name in names if use_safetensors in (None, "safetensors" in name)]
        names = [chosen] if (chosen := getattr(config, "transformers_weights", None)) else names
        found = next((name for name in names if self.path_of(name) in self._members), None)
        if found is None:
            raise NotFoundError(f"the archive has none of {', '.join(map(self.path_of, names))}")
        full_names = {}
        for shard in self._shards(found) if found.endswith(".json") else [found]:
            member = self._target(self.path_of(shard))
            if member not in self._members:
                raise NotFoundError(f"the archive lacks {self.path_of(shard)!r}, which {found} names")
            if member not in self._tensors:
                raise UnsupportedError(f"no tensors could be read from {self.path_of(shard)!r}")
            full_names.update({name: f"{member}/{name}" for name in self._tensors[member]})
        return full_names

    def _shards(self, index: str) -> list[str]:
        text = self._file._reader.read_member(self.path_of(index))
        try:
            return sorted(set(json.loads(text)["weight_map"].values()))
        except (ValueError, LookupError, TypeError, AttributeError) as cause:
            raise CorruptError(f"{index} is no index of shards: {cause}") from cause

    def read(self, names: dict[str, str]) -> dict[str, Any]:
        return dict(zip(names, self._file.get_tensors(names.values()).values(), strict=True))

    def lazy(self, names: dict[str, str]) -> dict[str, Any]:
        framework = Torch("cpu")
        return {
            name: _LazyTensor(self._file.get_slice(full), framework.dtype(self._file.get_info(full)) or torch.uint8)
            for name, full in names.items()
        }
