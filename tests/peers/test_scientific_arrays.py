"""The commands of docs/scientific-arrays.md run, and NumPy finds what that page promises."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np

MANUAL = Path(__file__).parents[2] / "docs" / "scientific-arrays.md"


def test_the_commands_of_the_manual_keep_its_promises(tmp_path):
    step, y, x = np.ogrid[:20, :70, :90]
    sea = (285 + 10 * np.sin(x / 20 + step / 9) * np.cos(y / 15)).astype("f4")
    sea[:, 10:30, 40:70] = 1e20
    np.save(tmp_path / "sea.npy", sea)
    commands = re.findall(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    commands += ["ndpress decompress sea.npy.ndp -o back.npy\n", "ndpress convert tiled.ndp -o tiled.npy\n"]
    path = os.pathsep.join([str(Path(os.environ["NDPRESS_COMMAND"]).resolve().parent), os.environ["PATH"]])
    subprocess.run(["sh", "-ec", "".join(commands)], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)

    assert (tmp_path / "back.npy").read_bytes() == (tmp_path / "sea.npy").read_bytes()
    assert np.array_equal(np.load(tmp_path / "tiled.npy"), sea)
    assert 0 < np.abs(np.load(tmp_path / "near.npy").astype("f8") - sea).max() <= 0.01
    assert (tmp_path / "near.ndp").stat().st_size < (tmp_path / "sea.npy.ndp").stat().st_size / 2
