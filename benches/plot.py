"""The plot of ratio against speed on real weights."""

from __future__ import annotations

from pathlib import Path
from statistics import geometric_mean

import library
import lossless
from datasets import WEIGHTS
from matplotlib import rcParams
from matplotlib.figure import Figure

OURS, THEIRS = "#c2410c", "#475569"
# Some points lie close together, so their labels go beside them and not above.
LABEL_PLACES = {peer: ((6, -3), "left") for peer in ("ZipNN", "Blosc2 zstd", "Blosc2 LZ4")}


def draw(path: Path) -> None:
    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    figure.suptitle(f"Weights of {len(WEIGHTS)} models, geometric mean, one thread ({library.best_level()})")
    results = [lossless.results(name) for name in WEIGHTS]
    panels = figure.subplots(1, 2, sharey=True)
    for panel, way in zip(panels, lossless.WAYS, strict=True):
        for codec in results[0]:
            speed, ratio = (geometric_mean(getattr(each[codec], key) for each in results) for key in (way, "ratio"))
            color = OURS if codec.startswith("EXACT") else THEIRS
            offset, side = LABEL_PLACES.get(codec, ((0, 7), "center"))
            panel.plot(speed, ratio, "o", color=color)
            panel.annotate(codec, (speed, ratio), offset, textcoords="offset points", ha=side, color=color)
        panel.margins(0.15)
        panel.set_xlim(left=-0.06 * panel.get_xlim()[1])
        panel.set_xlabel(f"GB/s to {way}")
        panel.grid(alpha=0.25)
    panels[0].set_ylabel("compression ratio")
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
