"""Files against their base, beside lmz; and deltas in memory, beside EXACT and a copy."""

from __future__ import annotations

import filecmp
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from ctypes import byref, c_size_t
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from datasets import MOST_BYTES, NUMPY_TYPES, Bytes, Data, model_file
from library import Coder, call, span
from peers import race, timed
from rows import WAYS, Row, worst

NDPRESS = os.environ["NDPRESS_COMMAND"]
LMZ = Path(sys.executable).with_name("lmz")
# The options of train_series.py, by the folder that it fills.
RUNS = {"run": ["--save", "40", "80"], "slow": ["--lr", "1e-6", "--save", "20", "21"]}


def checkpoint(run: str, name: str) -> Path:
    """A file of a short training run, which is kept in the folder that NDPRESS_RUNS names."""
    folder = Path(os.environ["NDPRESS_RUNS"], run)
    if not folder.exists():
        unfinished = folder.with_suffix(".part")
        # -P keeps our datasets.py from being taken for the package that transformers looks for.
        script = Path(__file__).with_name("train_series.py")
        subprocess.run([sys.executable, "-P", script, unfinished, *RUNS[run]], check=True)
        unfinished.rename(folder)
    return folder / f"{name}.safetensors"


@dataclass(frozen=True)
class Pair:
    """`target` is the least that lmz's bytes over ours should be."""

    name: str
    target: float
    find: Callable[[str], Path]
    base: str
    new: str

    def files(self) -> tuple[Path, Path]:
        return self.find(self.base), self.find(self.new)


RUN, SLOW, SMOL = partial(checkpoint, "run"), partial(checkpoint, "slow"), "HuggingFaceTB/SmolLM2-135M"
SPARSE = Pair("bf16 weights, one step at 1e-6", 1.6, SLOW, "step-20.bf16", "step-21.bf16")
PAIRS = [
    Pair("SmolLM2-135M-Instruct from its base", 1.12, model_file, SMOL, f"{SMOL}-Instruct"),
    Pair("bert-base-NER from bert-base-cased", 1.06, model_file, "google-bert/bert-base-cased", "dslim/bert-base-NER"),
    Pair("bf16 weights, 40 steps apart", 1.35, RUN, "step-40.bf16", "step-80.bf16"),
    SPARSE,
    Pair("a checkpoint with Adam's state, 40 steps apart", 1.08, RUN, "step-40", "step-80"),
]


def run(*command: str | Path) -> float:
    return timed(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL))[1]


def deltas() -> Iterator[Row]:
    """lmz's size is what the new file adds to an archive of the base, and its time that of appending the file."""
    speeds: dict[str, dict[str, float]] = {way: {} for way in WAYS}
    quietly = "--quiet", "--threads", "1"
    for pair in PAIRS:
        with tempfile.TemporaryDirectory() as folder:
            names = "base.safetensors", "new.safetensors", "ndp", "lmz", "ours", "theirs"
            base, new, ndp, lmz, ours, theirs = (Path(folder, name) for name in names)
            for file, copy in zip(pair.files(), (base, new), strict=True):
                shutil.copyfile(file, copy)
            run(LMZ, "compress", "--quiet", base, lmz)
            before = lmz.stat().st_size
            took = run(LMZ, "append", *quietly, lmz, new)
            speeds["compress"][pair.name] = took / run(NDPRESS, "compress", *quietly, new, "--base", base, "-o", ndp)
            took = run(LMZ, "extract", *quietly, lmz, new.name, theirs)
            speeds["decompress"][pair.name] = took / run(
                NDPRESS, "decompress", *quietly, ndp, "--base", base, "-o", ours
            )
            if not all(filecmp.cmp(new, back, shallow=False) for back in (ours, theirs)):
                raise RuntimeError(f"{pair.name} did not come back")
            size, our_size, their_size = new.stat().st_size, ndp.stat().st_size, lmz.stat().st_size - before
        detail = f"ratios of {size / our_size:.3g} and {size / their_size:.3g}"
        yield Row(f"{pair.name}: our ratio / lmz's", pair.target, their_size / our_size, detail, topic="deltas")
    for way, figures in speeds.items():
        yield worst(f"`ndpress {way} --base` on one thread / lmz", 3, figures, topic="deltas")


def tensors(path: Path) -> dict[tuple[str, str, int], Bytes]:
    """The bytes of a safetensors file's tensors, by their name, type and length."""
    file = np.memmap(path, np.uint8, "r")
    body = 8 + int(file[:8].view("<u8")[0])
    header = json.loads(file[8:body].tobytes())
    header.pop("__metadata__", None)
    found = {}
    for name, tensor in header.items():
        start, end = tensor["data_offsets"]
        found[name, tensor["dtype"], end - start] = file[body + start : body + end]
    return found


def joined(pair: Pair) -> tuple[Data, Data]:
    """The tensors of the main type that both files have, joined. Of too many bytes, evenly spaced tensors are taken."""
    base, new = map(tensors, pair.files())
    kind = max(new, key=lambda key: key[2])[1]
    keys = [key for key in new if key in base and key[1] == kind]
    keys = keys[:: -(-sum(key[2] for key in keys) // MOST_BYTES) | 1]
    before, after = (np.concatenate([file[key] for key in keys]).view(NUMPY_TYPES[kind]) for file in (base, new))
    return Data(kind, before), Data(kind, after)


def encode_delta(coder: Coder, base: Bytes, elements: Bytes) -> Bytes:
    written = c_size_t()
    call("encode_delta", *coder.job, *span(base), *span(elements), *span(coder.room), byref(written))
    return coder.room[: written.value]


def decode_delta(coder: Coder, base: Bytes, delta: Bytes, out: Bytes) -> None:
    call("decode_delta", *coder.job, *span(base), *span(delta), *span(out))


def updates() -> Iterator[Row]:
    speeds: dict[str, dict[str, float]] = {"encode": {}, "decode": {}}
    for pair in PAIRS:
        base, new = joined(pair)
        coder, out = Coder("EXACT", new), base.raw.copy()
        plain, delta = coder.encode(new.raw).copy(), encode_delta(coder, base.raw, new.raw).copy()
        seconds = race(
            {
                "encode": partial(coder.encode, new.raw),
                "decode": partial(coder.decode, plain, out),
                "encode delta": partial(encode_delta, coder, base.raw, new.raw),
                "decode delta": partial(decode_delta, coder, base.raw, delta, out),
            }
        )
        if not np.array_equal(out, new.raw):
            raise RuntimeError(f"{pair.name} did not come back")
        for way, figures in speeds.items():
            figures[pair.name] = seconds[way] / seconds[f"{way} delta"]
    for way, figures in speeds.items():
        yield worst(f"a delta in memory, to {way} / EXACT without a base", 0.5, figures, topic="deltas")

    # An update applies only once, so two take turns: there, and back.
    base, new = joined(SPARSE)
    coder, served, out = Coder("EXACT", new), base.raw.copy(), base.raw.copy()
    contestants = {
        name: partial(decode_delta, coder, served, encode_delta(coder, start.raw, end.raw).copy(), served)
        for name, start, end in [("there", base, new), ("back", new, base)]
    }
    seconds = race(contestants | {"copy": partial(np.copyto, out, new.raw)})
    detail = f"{np.mean(base.values != new.values):.1%} changed; {served.size / seconds['there'] / 1e9:.1f} GB/s"
    figure = seconds["copy"] / seconds["there"]
    yield Row("a sparse delta applied in place / a memory copy", 0.5, figure, detail, topic="deltas")
