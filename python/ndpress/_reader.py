"""safetensors' `safe_open`, on every format."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, TypeAlias

from . import _io, _native
from ._dtypes import Array
from ._errors import ArgumentError, warn
from ._frameworks import framework_named, raw_array
from ._io import Readable, StorageOptions
from ._options import OnProgress, Progress, on_progress, pairs
from ._reports import BaseUse, TensorInfo
from ._slices import TensorSlice

# Tensors for another device pass through the host's memory in batches of about this size.
_BATCH_BYTES = 256 << 20


class safe_open:
    """Reads the tensors of a file of any format, or of a folder. Opening reads only their list.

    `file` is a path, a URL of fsspec, a file object or bytes. `base` is what an archive was saved against: one such
    input or an open reader, or a list of them. For safetensors' sake, `filename` is another name for `file`, and
    `backend` is accepted and changes nothing.

    Threads may share a reader, a forked child may go on using it, and one that is pickled opens its file again.
    """

    def __init__(
        self,
        file: Readable | None = None,
        framework: str | None = None,
        device: Any = "cpu",
        *,
        filename: Readable | None = None,
        backend: str = "mmap",
        base: "Bases" = None,
        salvage: bool = False,
        storage_options: StorageOptions = None,
    ) -> None:
        if (file is None) == (filename is None) or framework is None:
            raise ArgumentError("safe_open needs one file and a framework")
        file = filename if file is None else file
        if backend not in ("mmap", "pread"):
            raise ArgumentError(f"the backend {backend!r} is invalid; use mmap or pread")
        self._framework = framework_named(framework, device)
        bases = [_io.absolute(each) for each in _listed(base)]
        source = _io.source(file, storage_options)
        reader = _native.Reader(source, pairs({"salvage": salvage}), open_bases(bases, storage_options))
        self._open: _native.Reader | None = reader
        self._arguments = (_io.absolute(file), framework, device)
        self._keywords: dict[str, Any] = {"base": bases, "salvage": salvage, "storage_options": storage_options}
        warn(reader.warnings())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **self._keywords), self._arguments

    def close(self) -> None:
        """Lets go of the file, as soon as no slice needs it."""
        self._open = None

    def keys(self) -> list[str]:
        """The tensors' names, sorted. In a folder, a name that several files have comes after its file's path."""
        return sorted(self.offset_keys())

    def offset_keys(self) -> list[str]:
        """The names in the order of the file."""
        return [name for name, _ in self._reader.listing()]

    def metadata(self) -> dict[str, str] | None:
        return dict(self._reader.metadata()) or None

    def bases(self) -> list[BaseUse]:
        """The bases that an archive needs. Listing them takes none."""
        return [BaseUse(**base) for base in self._reader.bases()]

    def get_info(self, name: str) -> TensorInfo:
        """A tensor's type, shape, codec and sizes."""
        return self._info(self._reader.find(name))

    def get_tensor(self, name: str) -> Any:
        [(info, raw)] = self._read_raw([self._reader.find(name)], None)
        return self._framework.tensor(info, raw)

    def get_tensors(self, names: Iterable[str] | None = None, *, progress: Progress = None) -> dict[str, Any]:
        """All tensors, or those named. It is faster than reading them one by one."""
        indices = dict(self._reader.listing()) if names is None else {name: self._reader.find(name) for name in names}
        arrays = self._read_raw(list(indices.values()), on_progress(progress))
        return {name: self._framework.tensor(info, raw) for name, (info, raw) in zip(indices, arrays, strict=True)}

    def get_slice(self, name: str) -> TensorSlice:
        return TensorSlice(self._reader, self._reader.find(name), self._framework, (self, name))

    @property
    def _reader(self) -> _native.Reader:
        if self._open is None:
            raise ArgumentError("the file is closed")
        return self._open

    def _info(self, index: int) -> TensorInfo:
        return TensorInfo._of(self._reader.tensor(index))

    def _read_raw(self, indices: list[int], report: OnProgress | None) -> Iterator[tuple[TensorInfo, Array]]:
        infos = [self._info(index) for index in indices]
        total = sum(info.nbytes for info in infos)
        start = done = batch_bytes = 0
        for end, info in enumerate(infos, 1):
            batch_bytes += info.nbytes
            if end == len(infos) or (batch_bytes >= _BATCH_BYTES and not self._framework.on_host):
                contents = self._reader.read(indices[start:end], report and _after(done, total, report))
                yield from ((each, raw_array(each, content)) for each, content in zip(infos[start:end], contents))
                start, done, batch_bytes = end, done + batch_bytes, 0


def _after(earlier: int, total: int, report: OnProgress) -> OnProgress:
    return lambda done, _: report(min(earlier + done, total), total)


Bases: TypeAlias = Readable | safe_open | Sequence[Readable | safe_open] | None


def _listed(base: Any) -> list[Any]:
    return [] if base is None else list(base) if isinstance(base, list | tuple) else [base]


def check_not_base(output: object, base: Bases) -> None:
    """Refuses an output that would replace a base, or one of a reader's own."""
    for each in _listed(base):
        if isinstance(each, safe_open):
            check_not_base(output, [each._arguments[0], *each._keywords["base"]])
        elif _io.is_same_file(output, each):
            raise ArgumentError("the output is a base, and could not be read without what it would replace")


def open_bases(base: Bases, storage_options: StorageOptions) -> list[_native.Reader]:
    options = [("skip_unreadable", "true")]
    return [
        each._reader if isinstance(each, safe_open) else _native.Reader(_io.source(each, storage_options), options, [])
        for each in _listed(base)
    ]
