"""maturin's build backend, with one more step: the HDF5 filter is a second library, and maturin builds only one."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    get_requires_for_build_editable,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

PLUGINS = Path("ndpress", "plugins")


def build_filter() -> None:
    if os.name != "posix":
        return
    # With the extension among the packages, the library gets the features that maturin's build then reuses.
    packages = ["--package=ndpress-hdf5", "--package=ndpress-python"]
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics", *packages]
    messages = map(json.loads, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines())
    [library] = (
        message["filenames"][0] for message in messages if message.get("target", {}).get("name") == "h5ndpress"
    )
    PLUGINS.mkdir(exist_ok=True)
    shutil.copy(library, PLUGINS)


def build_wheel(*arguments: Any, **keywords: Any) -> str:
    build_filter()
    return str(maturin.build_wheel(*arguments, **keywords))


def build_editable(*arguments: Any, **keywords: Any) -> str:
    build_filter()
    return str(maturin.build_editable(*arguments, **keywords))
