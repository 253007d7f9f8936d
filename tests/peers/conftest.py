"""NDPRESS_COMMAND is the command's path."""

import os
import subprocess

import pytest


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command in an empty folder. With `status=None` it may succeed or refuse, but not crash."""
    command = os.path.abspath(os.environ["NDPRESS_COMMAND"])
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        ran = subprocess.run([command, *arguments], capture_output=True, text=True, check=False)
        assert ran.returncode in ((0, 1) if status is None else (status,)), ran.stderr
        return ran

    return run
