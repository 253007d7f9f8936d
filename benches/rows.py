"""A measured figure beside its target, and Markdown tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """`figure` is a ratio, of which more is better. `detail` tells where it comes from."""

    what: str
    target: float
    figure: float
    detail: str = ""

    def cells(self) -> list[str]:
        digits = 4 if abs(self.figure - 1) < 0.05 else 3
        verdict = "" if self.figure >= self.target else " **missed**"
        return [self.what, f"{self.target:g}", f"{self.figure:#.{digits}g}".rstrip(".") + verdict, self.detail]


def worst(what: str, target: float, figures: dict[str, float]) -> Row:
    """The least of several figures, naming each that misses the target."""
    ordered = sorted(figures.items(), key=lambda item: item[1])
    missed = [f"{name} {figure:.3g}" for name, figure in ordered if figure < target]
    return Row(what, target, ordered[0][1], ", ".join(missed) or f"least: {ordered[0][0]}")


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [head, ["---"] * len(head), *rows])
