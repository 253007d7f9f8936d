"""Paths, bytes, file objects and fsspec's URLs, in the forms that the native module takes."""

import contextlib
import io
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any, TypeAlias

from ._errors import ArgumentError, FileError, UnsupportedError, from_foreign

Path: TypeAlias = str | os.PathLike[str]
Readable: TypeAlias = Path | bytes | bytearray | memoryview | IO[bytes] | io.IOBase
Writable: TypeAlias = Path | IO[bytes] | io.IOBase
StorageOptions: TypeAlias = Mapping[str, Any] | None
Ranges: TypeAlias = list[tuple[int, int]]

# What a reader asks for first.
_START_BYTES = 256 << 10
_URL = re.compile(r"[A-Za-z][\w+.-]+(://|::)")


def is_url(file: object) -> bool:
    return isinstance(file, str) and "://" in file and _URL.match(file) is not None


def is_path(file: object) -> bool:
    # fsspec's local files, among other file objects, have a path too.
    return isinstance(file, str | os.PathLike) and not is_url(file) and not hasattr(file, "read")


def absolute(file: Any) -> Any:
    """The same file, for a process that may have another working folder."""
    return os.path.join(os.getcwd(), os.fsdecode(file)) if is_path(file) and not os.path.isabs(file) else file


def name_of(file: Any) -> str:
    """A name whose extension tells the format; it is empty if there is none."""
    if is_url(file):
        return str(file).partition("::")[0].partition("?")[0]
    name = file if is_path(file) else getattr(file, "name", None) or getattr(file, "path", None)
    return os.fsdecode(name) if isinstance(name, str | bytes | os.PathLike) else ""


def is_same_file(first: Any, second: Any) -> bool:
    """The library compares paths itself, but does not see what lies behind a URL or a file object."""
    if is_path(first) and is_path(second):
        return False
    return first is second or not _identities(first).isdisjoint(_identities(second))


def _identities(file: Any) -> set[object]:
    found: set[object] = set()
    # What has no descriptor, does not exist yet or needs a missing package has no such identity.
    with contextlib.suppress(AttributeError, OSError, ValueError):
        status = os.stat(file if is_path(file) else file.fileno())
        found.add((status.st_dev, status.st_ino))
    with contextlib.suppress(AttributeError, ImportError, ValueError):
        found.add(_url_identity(file) if is_url(file) else (type(file.fs), file.path))
    return found


def _url_identity(url: str) -> object:
    import fsspec

    system = fsspec.get_filesystem_class(url.partition("://")[0].partition("::")[0])
    return url if "::" in url else (system, fsspec.core.strip_protocol(url))


@contextlib.contextmanager
def _failing_as(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as cause:
        raise from_foreign(cause, what) from cause


def source(file: Any, storage_options: StorageOptions = None) -> object:
    if is_path(file):
        return os.fsdecode(file)
    if is_url(file):
        return _Url(file, storage_options).source()
    if isinstance(file, bytes | bytearray | memoryview):
        return file
    _check_file_object(file, "read")
    with _failing_as("cannot read the file object"):
        if not (file.seekable() if hasattr(file, "seekable") else hasattr(file, "seek")):
            return _guarded(file.read, "cannot read the file object")
        file.seek(0, os.SEEK_END)
        return file.tell(), _guarded(_SeekableFile(file).fetch, "cannot read the file object")


@contextlib.contextmanager
def sink(file: Any, storage_options: StorageOptions = None, overwrite: bool = True) -> Iterator[object]:
    """What a URL names appears only if the block succeeds, where its file system can see to that."""
    if is_path(file):
        yield os.fsdecode(file)
    elif is_url(file):
        with _Url(file, storage_options).sink(overwrite) as opened:
            yield opened
    else:
        _check_file_object(file, "write")
        yield _writer(file, "cannot write the file object")
        if hasattr(file, "flush"):
            _guarded(file.flush, "cannot write the file object")()


def _check_file_object(file: object, method: str) -> None:
    if isinstance(file, io.TextIOBase):
        raise ArgumentError("the file is open as text; open it in binary mode")
    if not hasattr(file, method):
        raise ArgumentError(f"expected a path, a URL or a file object with {method}(), not {type(file).__name__}")


def _guarded(function: Callable[..., object], what: str) -> Callable[..., object]:
    return _failing_as(what)(function)


def _writer(file: Any, what: str) -> Callable[..., object]:
    def write_all(data: bytes) -> None:
        while data:
            written = file.write(data)
            # Only a raw file writes a part, and many other file objects return nothing.
            if not isinstance(file, io.RawIOBase):
                return
            if not written:
                raise BlockingIOError("the file takes no more bytes")
            data = data[written:]

    return _guarded(write_all, what)


class _SeekableFile:
    def __init__(self, file: Any) -> None:
        self._file = file
        # A forked child may find its parent's lock held.
        self._locks: dict[int, threading.Lock] = {}

    def fetch(self, ranges: Ranges) -> list[bytes]:
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            return [self._read_all(offset, length) for offset, length in ranges]

    def _read_all(self, offset: int, length: int) -> bytes:
        parts = []
        while length > 0 and (part := self._read(offset, length)):
            parts.append(part)
            offset, length = offset + len(part), length - len(part)
        return b"".join(parts)

    def _read(self, offset: int, length: int) -> bytes:
        # Forked processes share the position of a file on disk.
        if isinstance(getattr(self._file, "raw", self._file), io.FileIO) and hasattr(os, "pread"):
            return os.pread(self._file.fileno(), length, offset)
        self._file.seek(offset)
        return bytes(self._file.read(length))


class _Url:
    def __init__(self, url: str, storage_options: StorageOptions) -> None:
        self._url = url
        self._storage_options = dict(storage_options or {})
        self._places: dict[int, tuple[Any, str]] = {}
        self._start = b""

    def _connect(self, **options: object) -> tuple[Any, str]:
        """The file system and the path."""
        try:
            import fsspec
        except ImportError:
            raise UnsupportedError(f"opening {self._url} needs the package fsspec") from None
        with _failing_as(f"cannot open {self._url}"):
            system, path = fsspec.core.url_to_fs(self._url, **self._storage_options | options)
        return system, path

    def _place(self) -> tuple[Any, str]:
        # A forked child cannot use its parent's connections.
        if os.getpid() not in self._places:
            self._places[os.getpid()] = self._connect()
        return self._places[os.getpid()]

    def _is_local(self) -> bool:
        return self._url.startswith(("file://", "local://")) and "::" not in self._url

    def source(self) -> object:
        _, path = self._place()
        if self._is_local():
            return path
        return self._size_with_start() or self._size(), _guarded(self._fetch, f"a range request to {self._url} failed")

    def _size_with_start(self) -> int | None:
        """A web server tells the size along with the first bytes, which saves a request."""
        if not self._url.startswith(("http://", "https://")):
            return None
        system, path = self._place()
        size = None

        async def read_size(response: Any) -> None:
            nonlocal size
            # Without this header it raises, before a whole file is downloaded.
            size = int(response.headers["Content-Range"].rpartition("/")[2])

        # Asking for the size by itself then gives the error its cause.
        with contextlib.suppress(Exception):
            self._start = system.cat_file(path, 0, _START_BYTES, raise_for_status=read_size)
            return size
        return None

    def _size(self) -> int:
        system, path = self._place()
        with _failing_as(f"cannot open {self._url}"):
            # A listing that fsspec remembers may have the size of an earlier file.
            system.invalidate_cache(path)
            info = system.info(path)
        if info["type"] == "directory":
            raise UnsupportedError(f"{self._url} is a folder; only a file, such as its archive, is read from a URL")
        if info["size"] is None:
            raise FileError(f"cannot open {self._url}: the server does not tell its size")
        return int(info["size"])

    def _fetch(self, ranges: Ranges) -> list[bytes]:
        if ranges == [(0, len(self._start))]:
            return [self._start]
        system, path = self._place()
        starts, ends = [offset for offset, _ in ranges], [offset + length for offset, length in ranges]
        answers: list[Any] = system.cat_ranges([path] * len(ranges), starts, ends, on_error="return")
        for answer, (_, length) in zip(answers, ranges, strict=True):
            if isinstance(answer, BaseException):
                raise answer
            if len(answer) > length:
                raise OSError("the server ignores ranges")
        return answers

    @contextlib.contextmanager
    def sink(self, overwrite: bool) -> Iterator[object]:
        # A transaction takes in all that its file system writes, so that one is not shared.
        system, path = self._connect(skip_instance_cache=True)
        if self._is_local():
            yield path
            return
        what = f"cannot write {self._url}"
        with contextlib.ExitStack() as transaction:
            with _failing_as(what):
                if not overwrite and system.exists(path):
                    raise FileExistsError("it exists already")
                transaction.enter_context(system.transaction)
                file = system.open(path, "wb")
            yield _writer(file, what)
            with _failing_as(what):
                file.close()
                transaction.close()
