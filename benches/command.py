"""The command beside cp and zstd's, on model files."""

from __future__ import annotations

import filecmp
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from datasets import MODELS, model_file
from peers import timed
from rows import WAYS, Row, mean, worst

NDPRESS = os.environ["NDPRESS_COMMAND"]


def seconds(commands: dict[str, list[str | Path]]) -> dict[str, float]:
    """Each command's least time. Its last argument is its output, which is removed before it runs."""

    def once(command: list[str | Path]) -> float:
        Path(command[-1]).unlink(missing_ok=True)
        return timed(partial(subprocess.run, command, check=True))[1]

    turns = [{name: once(command) for name, command in commands.items()} for _ in range(5)]
    return {name: min(turn[name] for turn in turns) for name in commands}


def command() -> Iterator[Row]:
    speeds: dict[str, dict[str, float]] = {way: {} for way in WAYS}
    sizes = {}
    with tempfile.TemporaryDirectory() as folder:
        ndp, zst, ours, theirs = (Path(folder, name) for name in ("ndp", "zst", "ours", "theirs"))
        for name, repository in MODELS.items():
            model = model_file(repository).resolve()
            for threads in ("1", "2"):
                ndpress, zstd = ["--quiet", "--threads", threads, "-o"], ["-q", f"-T{threads}", "-o"]
                took = seconds(
                    {
                        "compress": [NDPRESS, "compress", model, *ndpress, ndp],
                        "zstd compress": ["zstd", "-1", model, *zstd, zst],
                        "decompress": [NDPRESS, "decompress", ndp, *ndpress, ours],
                        "zstd decompress": ["zstd", "-d", zst, *zstd, theirs],
                    }
                )
                if not filecmp.cmp(model, ours, shallow=False):
                    raise RuntimeError(f"{name} did not come back")
                for way in WAYS:
                    speeds[way][f"{name}, threads {threads}"] = took[f"zstd {way}"] / took[way]
            sizes[name] = zst.stat().st_size / ndp.stat().st_size
    yield worst("`ndpress compress` on a model / `zstd -1`", 1, speeds["compress"])
    yield worst("`ndpress decompress` / `zstd -d`", 1, speeds["decompress"])
    yield worst("its ratio / zstd's", 1, sizes)


def copying() -> Iterator[Row]:
    speeds: dict[str, dict[str, float]] = {way: {} for way in WAYS}
    with tempfile.TemporaryDirectory() as folder:
        model, ndp, restored, copy = (Path(folder, name) for name in ("model", "ndp", "restored", "copy"))
        for name, repository in MODELS.items():
            shutil.copyfile(model_file(repository), model)
            flags = ["--quiet", "--threads", "2", "-o"]
            took = seconds(
                {
                    "compress": [NDPRESS, "compress", model, *flags, ndp],
                    "decompress": [NDPRESS, "decompress", ndp, *flags, restored],
                    # A clone would copy nothing.
                    "cp": ["cp", "--reflink=never", model, copy],
                }
            )
            if not filecmp.cmp(model, restored, shallow=False):
                raise RuntimeError(f"{name} did not come back")
            for way in WAYS:
                speeds[way][name] = took["cp"] / took[way]
    for way in WAYS:
        yield mean(f"`ndpress {way}`, file to file / `cp`", 1, speeds[way], topic="saving")
