"""The checkout beside the last release, in one process."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import datasets
import library
import lossy
import peers
from datasets import ARRAYS, WEIGHTS, Data
from library import Coder
from rows import WAYS, Row, mean, worst

# No payload may grow by more than 0.2%.
LEAST_RATIO = 0.998


def gains(data: Data, cpu: str) -> dict[str, float]:
    coders = {"now": Coder("EXACT", data, cpu=cpu), "then": Coder("EXACT", data, cpu=cpu, released=True)}
    now, then = peers.measure(data, {name: peers.Codec(c.encode, c.decode) for name, c in coders.items()}).values()
    return {key: getattr(now, key) / getattr(then, key) for key in ("ratio", *WAYS)}


def levels() -> list[str]:
    return ["avx512", "avx2"] if library.best_level() == "avx512" else [library.best_level()]


def exact() -> Iterator[Row]:
    ratios: dict[str, float] = {}
    groups = [("weights", cpu, [*WEIGHTS, "Whisper f16"], (1.25, 1.15)) for cpu in levels()]
    for what, cpu, names, targets in [*groups, ("the real arrays", levels()[0], list(ARRAYS), (1.2, 1.2))]:
        found = {name: gains(datasets.load(name), cpu) for name in names}
        ratios |= {name: each["ratio"] for name, each in found.items()}
        for way, target in zip(WAYS, targets, strict=True):
            speeds = {name: each[way] for name, each in found.items()}
            yield mean(f"EXACT on {what}, {cpu}, to {way} / release 0.1", target, speeds)
    yield worst("EXACT's ratio on all of them / release 0.1's", LEAST_RATIO, ratios)


def quantizer(codec: str) -> Iterator[Row]:
    speeds: dict[str, dict[str, float]] = {cpu: {} for cpu in levels()}
    errors = {}
    for name in WEIGHTS:
        whole = datasets.load(name)
        data = Data(whole.kind, whole.values[: 1 << 23])
        for cpu in levels():
            coders = {"now": Coder(codec, data, cpu=cpu), "then": Coder(codec, data, cpu=cpu, released=True)}
            seconds = peers.race({key: partial(coder.encode, data.raw) for key, coder in coders.items()}, rounds=5)
            speeds[cpu][name] = seconds["then"] / seconds["now"]
        values = lossy.as_float32(data).values
        now, then = (lossy.rmse(values, coder.encode(data.raw), codec) for coder in coders.values())
        # Two scales that are equally good differ in the last digits of a sum.
        errors[name] = round(then / now, 6)
    for cpu in levels():
        yield mean(f"{codec}, {cpu}, to encode / release 0.1", 1.5, speeds[cpu])
    yield worst(f"release 0.1's RMSE with {codec} / today's", 1, errors)


def since_release() -> Iterator[Row]:
    yield from exact()
    for codec in ("Q8_0", "Q4_0"):
        yield from quantizer(codec)
