"""What the figures were measured on."""

from __future__ import annotations

import os
import platform
import re
from importlib import metadata
from pathlib import Path

import library

PEERS = ["safetensors", "lmzip", "zipnn", "blosc2", "pcodec", "zstandard", "hdf5plugin"]


def describe() -> dict[str, str]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    versions = [f"{name} {found.version}" for name in PEERS for found in metadata.distributions(name=name)]
    cpu = model[1] if model else platform.machine()
    return {
        "processor": f"{len(os.sched_getaffinity(0))} cores of {cpu}, at the level `{library.best_level()}`",
        "system": platform.freedesktop_os_release()["PRETTY_NAME"],
        "peers": ", ".join(versions),
    }
