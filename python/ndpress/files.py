"""The tasks of the `ndpress` command, with its safeguards.

An input is a path, a URL, a file object or bytes, and an output any of the first three. An output that exists is
refused unless `overwrite` is true. Every task takes `base`, `progress` and `storage_options`. Its other keywords are
the command's options: `codec`, `rules`, `only`, `min_rank`, `exclude`, `from_format`, `format`, `dtype`, `tile`,
`deflate`, `era`, `deduplicate`, `salvage`, `sync` and `remove_input`.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from . import _io, _native
from ._errors import ArgumentError, warn
from ._io import Readable, StorageOptions, Writable
from ._options import Progress, Rules, on_progress, pairs, rule_pairs
from ._reader import Bases, check_not_base, open_bases
from ._reports import Diff, Loss, Report, TensorDiff, TensorReport

__all__ = [
    "Diff",
    "Loss",
    "Report",
    "TensorDiff",
    "TensorReport",
    "compress",
    "convert",
    "decompress",
    "diff",
    "rebase",
    "verify",
]


def compress(input: Readable, output: Writable | None = None, **options: Any) -> Report:
    """Stores a file or a folder in an archive: by default the input's path with `.ndp` after it."""
    return _write(_native.Task.compress, input, _or_beside(output, input, _native.archive_path), **options)


def decompress(input: Readable, output: Writable | None = None, **options: Any) -> Report:
    """Restores what an archive was made from: by default to the archive's path without `.ndp`."""
    return _write(_native.Task.decompress, input, _or_beside(output, input, _native.restored_path), **options)


def convert(input: Readable, output: Writable, **options: Any) -> Report:
    """Writes the input's tensors in the format of the output's extension."""
    if not _io.is_path(output) and (promised := _native.format_of(_io.name_of(output))):
        options.setdefault("format", promised[0])
    return _write(_native.Task.convert, input, output, **options)


def rebase(input: Readable, output: Writable, *, onto: Bases = None, **options: Any) -> Report:
    """Stores an archive anew against `onto`, or so that it needs no base."""
    return _write(_native.Task.rebase, input, output, onto=onto, **options)


def verify(input: Readable, *, storage_options: StorageOptions = None, **options: Any) -> Report:
    """Reads all of the input, and raises `CorruptError` if any of it is damaged."""
    task = _task(storage_options, **options)
    return _reported(task.verify(_io.source(input, storage_options)))


def diff(first: Readable, second: Readable, *, storage_options: StorageOptions = None, **options: Any) -> Diff:
    """Compares the tensors of two inputs of any formats."""
    task = _task(storage_options, **options)
    found = Diff._of(task.diff(_io.source(first, storage_options), _io.source(second, storage_options)))
    warn(found.warnings)
    return found


def _or_beside(output: Writable | None, input: Readable, name: Callable[[str], Path | None]) -> Writable:
    if output is None and _io.is_path(input):
        output = name(_io.name_of(input))
    if output is None:
        raise ArgumentError("the input gives the output no name, so the output must be given")
    return output


def _write(
    run: Callable[[_native.Task, Any, Any], dict[str, Any]],
    input: Readable,
    output: Writable,
    *,
    overwrite: bool = False,
    storage_options: StorageOptions = None,
    **options: Any,
) -> Report:
    if _io.is_same_file(output, input):
        raise ArgumentError("the output is the input")
    for key in "base", "onto":
        check_not_base(output, options.get(key))
    task = _task(storage_options, overwrite=overwrite, **options)
    source = _io.source(input, storage_options)
    with _io.sink(output, storage_options, overwrite) as sink:
        fields = run(task, source, sink)
    return _reported(fields)


def _task(
    storage_options: StorageOptions,
    *,
    rules: Rules = None,
    only: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    tile: Iterable[int] | None = None,
    from_format: str | None = None,
    base: Bases = None,
    onto: Bases = None,
    progress: Progress = None,
    **options: object,
) -> _native.Task:
    settings = pairs({**options, "from": from_format, "tile": None if tile is None else ",".join(map(str, tile))})
    settings += [("rule", f"{glob}={codec}") for glob, codec in rule_pairs(rules)]
    for key, globs in ("only", only), ("exclude", exclude):
        settings += [(key, glob) for glob in ([globs] if isinstance(globs, str) else globs)]
    bases, targets = open_bases(base, storage_options), open_bases(onto, storage_options)
    return _native.Task(settings, bases, targets, on_progress(progress))


def _reported(fields: dict[str, Any]) -> Report:
    report = Report._of(fields)
    warn(report.warnings + report.damage)
    return report
