"""Measures ndpress beside its peers, and prints each figure with its target. scripts/bench runs this."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import calls
import command
import library
import lossless
import lossy
import peers
import plot
from rows import Row, table

PARTS: list[Callable[[], Iterator[Row]]] = [
    lossless.weights,
    calls.casts,
    lossless.gzip,
    lossless.others,
    calls.threads,
    calls.allocating,
    calls.small,
    calls.view,
    command.command,
    lossy.quantizers,
    lossy.bounded,
]


def main() -> None:
    names = [part.__name__ for part in PARTS]
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Measure ndpress beside its peers.")
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="PART", help=", ".join(names))
    parser.add_argument("--plot", type=Path, help="draw ratio against speed into this .svg or .png file")
    arguments = parser.parse_args()

    peers.keep_freed_memory()
    print(f"CPU level: {library.best_level()}", flush=True)
    rows = []
    for part in PARTS:
        if part.__name__ in arguments.only:
            print(f"measuring: {part.__name__}", flush=True)
            rows += [row.cells() for row in part()]
    if "others" in arguments.only:
        print("\nratio, GB/s to compress / to decompress\n", lossless.overview(), sep="\n")
    print("", table(["what / against", "target", "measured", ""], rows), sep="\n")
    if arguments.plot:
        plot.draw(arguments.plot)


if __name__ == "__main__":
    main()
