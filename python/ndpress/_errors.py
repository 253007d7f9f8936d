"""The exceptions, and warnings."""

import errno
import os
import sys
import warnings
from collections.abc import Iterable


class NdpressError(Exception):
    """Any failure of ndpress."""


class ArgumentError(NdpressError, ValueError):
    """An argument is out of range, or disagrees with another."""


class NotFoundError(NdpressError, KeyError, ValueError):
    """No tensor, codec, option or base has that name."""

    def __str__(self) -> str:
        # A KeyError would put the message in quotes.
        return Exception.__str__(self)


class UnsupportedError(NdpressError, ValueError):
    """A type, a value or a file that ndpress, or the chosen codec or format, does not handle."""


class CorruptError(NdpressError, ValueError):
    """A frame or a file is damaged or cut short."""


class LimitError(NdpressError, ValueError):
    """The input is past `max_bytes` or a fixed limit."""


class FileError(NdpressError, OSError):
    """Reading or writing failed. It is also a `FileNotFoundError`, and so on, where Python's own would be."""


class MissingFileError(FileError, FileNotFoundError):
    pass


class ExistingFileError(FileError, FileExistsError):
    pass


class ForbiddenFileError(FileError, PermissionError):
    pass


class FolderError(FileError, IsADirectoryError):
    pass


class OutOfMemoryError(NdpressError, MemoryError):
    pass


class SliceError(NdpressError, IndexError):
    pass


class MismatchError(NdpressError, RuntimeError):
    """A file does not have a model's tensors."""


class NdpressWarning(UserWarning):
    """Something that the caller should know about a call that succeeded."""


_KINDS: dict[str, type[NdpressError]] = {
    "InvalidArgument": ArgumentError,
    "InvalidState": ArgumentError,
    "TooSmall": ArgumentError,
    "NotFound": NotFoundError,
    "Unsupported": UnsupportedError,
    "Corrupt": CorruptError,
    "Limit": LimitError,
    "OutOfMemory": OutOfMemoryError,
    "Io": FileError,
}
_IO_KINDS: dict[str | None, tuple[type[FileError], int]] = {
    "NotFound": (MissingFileError, errno.ENOENT),
    "AlreadyExists": (ExistingFileError, errno.EEXIST),
    "PermissionDenied": (ForbiddenFileError, errno.EACCES),
    "IsADirectory": (FolderError, errno.EISDIR),
}
_REMEDIES: dict[str | None, str] = {
    "Salvage": "salvage=True takes what is sound",
    "GiveBase": "give it as base=",
    "NameOutputFormat": "format= names it",
}


def from_native(
    kind: str, message: str, remedy: str | None, io_kind: str | None, code: int | None, path: str | None
) -> NdpressError:
    """The exception for one of the library's errors, whose kinds come under their names in Rust."""
    if remedy in _REMEDIES:
        message = f"{message} ({_REMEDIES[remedy]})"
    if io_kind is None:
        return _KINDS.get(kind, NdpressError)(message)
    error, usual_code = _IO_KINDS.get(io_kind, (FileError, errno.EIO))
    if code is not None and path is not None:
        return error(code, os.strerror(code), path)
    return error(code or usual_code, message)


def from_foreign(cause: Exception, what: str) -> FileError:
    """The exception for a failure of a file system or a file object."""
    fitting = (error for error, _ in _IO_KINDS.values() if isinstance(cause, error.__bases__[-1]))
    return next(fitting, FileError)(f"{what}: {type(cause).__name__}: {cause}")


def warn(messages: Iterable[str]) -> None:
    """Warns at the line that called the package."""
    for message in messages:
        frame, level = sys._getframe(), 1
        while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(message, NdpressWarning, stacklevel=level)
