"""The Python examples of a page run, one after another."""

import re
from pathlib import Path

import pytest
from support import tiny_language_model

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/hdf5-and-zarr.md"])
def test_examples(page):
    examples = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    assert examples
    tiny_language_model("SmolLM2")
    names = {}
    for example in examples:
        exec(compile(example, page, "exec"), names)  # noqa: S102
