"""The plots of docs/performance.md."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib import rcParams
from matplotlib.figure import Figure
from rows import WAYS, Row

# By codec: "ratio", and GB/s each way.
Means = dict[str, dict[str, float]]

OURS, THEIRS = "#c2410c", "#475569"
# Some points lie close together, so their labels go beside them and not above.
LABEL_PLACES = {peer: ((6, -3), "left") for peer in ("ZipNN", "Blosc2 zstd", "Blosc2 LZ4", "zstd 1")}


def color(codec: str) -> str:
    return OURS if codec.startswith(("EXACT", "BOUNDED")) else THEIRS


def new_figure(height: float) -> Figure:
    # Text stays text, and the same figures give the same file.
    rcParams["svg.fonttype"], rcParams["svg.hashsalt"] = "none", "ndpress"
    return Figure(figsize=(9, height), layout="constrained")


def save(figure: Figure, path: Path) -> None:
    figure.savefig(path, metadata={"Date": None})


def scatter(panel: Any, means: Means, way: str) -> None:
    for codec, result in means.items():
        offset, side = LABEL_PLACES.get(codec, ((0, 7), "center"))
        point = result[way], result["ratio"]
        panel.plot(*point, "o", color=color(codec))
        panel.annotate(codec, point, offset, textcoords="offset points", ha=side, color=color(codec))
    panel.margins(0.15)
    panel.set_xlim(left=-0.08 * panel.get_xlim()[1])
    panel.set_xlabel(f"GB/s to {way}")
    panel.grid(alpha=0.25)


def ratio_and_speed(path: Path, title: str, means: Means) -> None:
    figure = new_figure(3.6)
    figure.suptitle(f"{title}: geometric mean, one thread")
    panels = figure.subplots(1, 2, sharey=True)
    for panel, way in zip(panels, WAYS, strict=True):
        scatter(panel, means, way)
    panels[0].set_ylabel("compression ratio")
    save(figure, path)


def arrays(path: Path, lossless: Means, by_bound: dict[str, Means]) -> None:
    figure = new_figure(3.6)
    figure.suptitle("Measured arrays: geometric mean, one thread")
    left, right = figure.subplots(1, 2)
    scatter(left, lossless, "compress")
    left.set(title="without loss", ylabel="compression ratio")
    for codec, marker in zip(next(iter(by_bound.values())), "osD^", strict=True):
        ratios = [means[codec]["ratio"] for means in by_bound.values()]
        right.plot(list(by_bound), ratios, marker=marker, color=color(codec), label=codec)
    right.set(title="within a bound", xlabel="largest error, as a share of the range", ylim=(0, None))
    right.grid(alpha=0.25)
    right.legend()
    save(figure, path)


def speedups(path: Path, rows: Sequence[Row]) -> None:
    """A bar for each row, and a dot for each of its cases."""
    figure = new_figure(1 + 0.45 * len(rows))
    panel = figure.subplots()
    panel.barh([row.what.replace("`", "") for row in rows], [row.figure for row in rows], 0.6, color=OURS)
    for place, row in enumerate(rows):
        panel.plot(list(row.cases.values()), [place] * len(row.cases), "o", color="black", markersize=3)
    panel.axvline(1, color=THEIRS)
    panel.invert_yaxis()
    panel.set_xlabel("times as fast; each dot is one model")
    save(figure, path)
