"""The ND4J plug-in, by the JMH benchmark in java/bench."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from datasets import MODELS, model_file
from rows import WAYS, Row


def plugin() -> Iterator[Row]:
    if not shutil.which("mvn"):
        print("SKIPPED: the ND4J plug-in, since there is no Maven; `scripts/test java` installs it", file=sys.stderr)
        return
    pom = Path(__file__).parent.parent / "java" / "pom.xml"
    model = model_file(MODELS["MiniLM f32"])
    # scripts/bench has built the native code, which Maven's own call of cargo would compile once more.
    settings = ["-DskipTests", "-Dexec.skip", f"-Dmodel={model}"]
    command = ["mvn", "-q", "-f", str(pom), "-pl", "bench", "-am", *settings, "package"]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def speeds(way: str, ours: str, theirs: str) -> tuple[float, float]:
        if found := re.search(rf"\b{way} .*{ours} +([\d.]+) MB/s, {theirs} +([\d.]+) MB/s", output):
            return float(found[1]), float(found[2])
        raise RuntimeError(f"the benchmark did not compare {ours} with {theirs}, to {way}:\n{output}")

    for way in WAYS:
        (mean, gzip), (best, native) = speeds(way, "plug-in", "ND4J's GZIP"), speeds(way, "plug-in", "native")
        detail = f"{best:,.0f} MB/s; its mean call is {mean / gzip:.0f} times as fast as ND4J's GZIP"
        yield Row(f"EXACT through the ND4J plug-in, to {way} / the C call", 0.5, best / native, detail, topic="java")
        direct, native = speeds(way, "direct buffers", "native")
        yield Row(f"EXACT on direct buffers, to {way} / the C call", 0.9, direct / native, topic="java")
