"""Keyword arguments, as the text that the library takes."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, TypeAlias

from . import _native
from ._errors import ArgumentError


class Bar(Protocol):
    """What ndpress uses of a tqdm bar."""

    total: Any

    def update(self, n: int, /) -> object: ...


OnProgress: TypeAlias = Callable[[int, int | None], object]
Progress: TypeAlias = Bar | OnProgress | None
Rules: TypeAlias = Mapping[str, str] | Iterable[str | tuple[str, str]] | None


def configure(
    *,
    threads: int | None = None,
    max_bytes: int | str | None = None,
    cpu: str | None = None,
    compatible: str | None = None,
    temp_dir: str | os.PathLike[str] | None = None,
) -> None:
    """Changes settings for all later calls of this process.

    `threads` is a count, or 0 for every core. `max_bytes` is the most that one read may allocate, 64 GiB by default.
    `cpu` is the highest SIMD level to use. `compatible="0.1"` writes only what that release reads, until it is `"off"`.
    `temp_dir` is the folder for the copy of a stream that cannot seek.
    """
    settings = {"threads": threads, "max_bytes": max_bytes, "cpu": cpu, "compatible": compatible}
    for key, value in pairs({**settings, "temp_dir": None if temp_dir is None else os.fspath(temp_dir)}):
        _native.configure(key, value)


def pairs(options: Mapping[str, object]) -> list[tuple[str, str]]:
    """Leaves out what is None."""
    return [(key, _text(value)) for key, value in options.items() if value is not None]


def _text(value: Any) -> str:
    if isinstance(value, type):
        return value.__name__
    # NumPy prints its float32 with fewer digits than it takes to name the same float64.
    value = value.item() if hasattr(value, "item") else value
    return str(value).lower() if isinstance(value, bool) else str(value)


def codec_text(codec: str, options: Mapping[str, object]) -> str:
    if not isinstance(codec, str):
        raise ArgumentError(f"a codec is given by its name, not as {type(codec).__name__}")
    return ",".join([codec, *(f"{key}={value}" for key, value in pairs(options))])


def rule_pairs(rules: Rules) -> list[tuple[str, str]]:
    """Each rule's glob and codec."""
    if isinstance(rules, Mapping):
        return list(rules.items())
    found = []
    for rule in [rules] if isinstance(rules, str) else rules or ():
        if isinstance(rule, str) and "=" not in rule:
            raise ArgumentError(f"the rule {rule!r} must have the form GLOB=CODEC[,KEY=VALUE]...")
        glob, codec = rule.split("=", 1) if isinstance(rule, str) else rule
        found.append((glob, codec))
    return found


def on_progress(progress: Progress) -> OnProgress | None:
    """A function of the bytes done and their total, which moves the bar if it is one."""
    if progress is None or not hasattr(progress, "update"):
        if progress is not None and not callable(progress):
            raise ArgumentError(f"progress must be a function or a tqdm bar, not {type(progress).__name__}")
        return progress
    bar: Any = progress
    shown = 0

    def move(done: int, total: int | None) -> None:
        nonlocal shown
        bar.total = total
        bar.update(done - shown)
        shown = done

    return move
