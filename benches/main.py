"""Measures ndpress beside its peers, and prints each figure with its target. scripts/bench runs this."""

from __future__ import annotations

import argparse
import importlib
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import machine
import page
from rows import Figures, Row, load, save, table

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "build" / "bench"

# Each part is a function of that name in its module, and yields rows and figures.
PARTS = {
    "saving": "saving",
    "loading": "saving",
    "python_calls": "saving",
    "command": "command",
    "copying": "command",
    "scale": "scale",
    "appending": "scale",
    "weights": "lossless",
    "deltas": "deltas",
    "updates": "deltas",
    "hdf5": "hdf5",
    "arrays": "scientific",
    "images": "scientific",
    "bounded_arrays": "scientific",
    "tiles": "scientific",
    "others": "lossless",
    "gzip": "lossless",
    "since_release": "released",
    "kernels": "calls",
    "gradients": "calls",
    "casts": "calls",
    "threads": "calls",
    "allocating": "calls",
    "small": "calls",
    "view": "calls",
    "quantizers": "lossy",
    "bounded_weights": "lossy",
    "plugin": "nd4j",
}


def measure(part: str) -> list[Row | Figures]:
    return [*getattr(importlib.import_module(PARTS[part]), part)(), Figures("machine", machine.describe())]


def run(part: str) -> bool:
    """Measure in a new process, so that one part's allocator, threads and imports do not touch the next."""
    print(f"measuring: {part}", file=sys.stderr, flush=True)
    path = RESULTS / f"{part}.json"
    path.unlink(missing_ok=True)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        result = process.submit(measure, part)
        if error := result.exception():
            print(f"FAILED: {part}: {error!r}", error.__cause__ or "", sep="\n", file=sys.stderr)
            return False
    save(path, result.result())
    return True


def results(parts: list[str]) -> list[Row | Figures]:
    return [result for part in parts if (path := RESULTS / f"{part}.json").exists() for result in load(path)]


def main() -> None:
    names = list(PARTS)
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Measure ndpress beside its peers.")
    parser.add_argument("--only", nargs="*", choices=names, default=names, metavar="PART", help=", ".join(names))
    parser.add_argument("--publish", action="store_true", help="put each part's last results into docs/performance.md")
    arguments = parser.parse_args()

    RESULTS.mkdir(parents=True, exist_ok=True)
    failed = [part for part in arguments.only if not run(part)]
    measured = results(arguments.only or names)
    for name, text in page.tables(measured).items():
        print(f"\n{name}\n\n{text}")
    rows = [row.cells() for row in measured if isinstance(row, Row)]
    print("", table(["what / against", "target", "measured", ""], rows), sep="\n")
    if failed:
        sys.exit(f"these parts failed: {' '.join(failed)}")
    if arguments.publish:
        page.publish(ROOT / "docs" / "performance.md", results(names))


if __name__ == "__main__":
    main()
