"""A measured figure beside its target, and Markdown tables."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import geometric_mean
from typing import Any

WAYS = ("compress", "decompress")


@dataclass(frozen=True)
class Row:
    """`figure` is a ratio, of which more is better. `detail` tells where it comes from.

    A row with a `topic` also goes into that table of docs/performance.md.
    """

    what: str
    target: float
    figure: float
    detail: str = ""
    topic: str = ""
    cases: dict[str, float] = field(default_factory=dict)

    def cells(self) -> list[str]:
        digits = 4 if abs(self.figure - 1) < 0.05 else 3
        verdict = "" if self.figure >= self.target else " **missed**"
        return [self.what, f"{self.target:g}", f"{self.figure:#.{digits}g}".rstrip(".") + verdict, self.detail]


@dataclass(frozen=True)
class Figures:
    """Measurements without a target, of which page.py makes a table."""

    name: str
    values: dict[str, Any]


def mean(what: str, target: float, figures: dict[str, float], topic: str = "") -> Row:
    """The geometric mean of several figures, naming each."""
    detail = ", ".join(f"{name} {figure:.2f}" for name, figure in figures.items())
    return Row(what, target, geometric_mean(figures.values()), detail, topic, figures)


def worst(what: str, target: float, figures: dict[str, float], topic: str = "") -> Row:
    """The least of several figures, naming each that misses the target."""
    ordered = sorted(figures.items(), key=lambda item: item[1])
    missed = [f"{name} {figure:.3g}" for name, figure in ordered if figure < target]
    return Row(what, target, ordered[0][1], ", ".join(missed) or f"least: {ordered[0][0]}", topic, figures)


def save(path: Path, results: Sequence[Row | Figures]) -> None:
    path.write_text(json.dumps([asdict(result) for result in results], indent=1, default=float))


def load(path: Path) -> list[Row | Figures]:
    return [Row(**fields) if "what" in fields else Figures(**fields) for fields in json.loads(path.read_text())]


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [head, ["---"] * len(head), *rows])
