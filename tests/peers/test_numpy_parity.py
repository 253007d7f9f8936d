"""Odd headers and zip files: what `np.load` reads has the same values here, and what it refuses is not called sound.

NDPRESS_CASES is the number of seeded cases of each kind.
"""

import io
import os
import random
import struct
import tokenize
import zipfile
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore")

CASES = int(os.environ.get("NDPRESS_CASES", "300"))
# Without those that ml_dtypes adds.
NAMES = sorted(name for name, kind in np.sctypeDict.items() if kind.__module__ == "numpy")
SHAPES = ["()", "(3,)", "(2, 3)", "(2,3,)", "( 0 , 4 )", "(2L, 1L)", "(0x2, 0o3)", "(1_0,)", "(+2,)", "((2), 2)"]
BAD_SHAPES = ["(3)", "[2, 3]", "(2.0,)", "(02,)", "(,)", "(2 3)", "None", "(99, 99)", "('2',)"]


def scalar(rng):
    order = rng.choice(["", "", "<", ">", "=", "|"])
    sized = rng.choice("biufcSUVmM") + rng.choice(["1", "2", "4", "8", "16", "3", "04"])
    time = rng.choice(["M8", "m8", "datetime64"]) + rng.choice(["[ns]", "[10ms]", "[D]", "[x]", "[]"])
    return order + rng.choice([rng.choice("?bBhHiIlLqQefdgFDGOxz"), rng.choice(NAMES), sized, sized, time])


def descr(rng, depth=0):
    kind = rng.randrange(10 if depth < 2 else 7)
    if kind < 7:
        return rng.choice(["'{}'", '"{}"', "u'{}'", "r'{}'", "'''{}'''", "'' '{}'", "('{}')"]).format(scalar(rng))
    if kind == 7:
        return repr(", ".join(rng.choice(["", "", "2", "(2,1)"]) + scalar(rng) for _ in range(2)))
    names = (rng.choice(["'a'", "'b'", "'\\xe9'", "('title', 'c')", "'d'"]) for _ in range(rng.randrange(1, 4)))
    fields = (f"({name}, {descr(rng, depth + 1)}{rng.choice(['', '', ', (2,)', ', 3'])})" for name in names)
    return f"[{', '.join(fields)}]"


def odd_npy(rng):
    def mostly(usual, odd):
        return rng.choice(odd if rng.random() < 0.06 else usual)

    order = mostly(["True", "False", "(True)"], ["0", "None", "true"])
    fields = [f"'descr': {descr(rng)}", f'"fortran_order":{order}', f"'shape' : {mostly(SHAPES, BAD_SHAPES)}"]
    fields += mostly([[]], [["'more': 1"], ["'shape': (1,)"]])
    rng.shuffle(fields)
    text = mostly(["{%s}", " {%s,}", "({%s})", "{\n%s\n} # note"], ["{%s", "{%s}}", "{%s}\0", "[%s]"])
    text = (
        text % rng.choice([",", ", ", ",\n\t"]).join(fields) + " " * rng.randrange(9) + rng.choice(["\n", ""])
    ).encode()
    version = mostly([b"\1\0", b"\2\0", b"\3\0"], [b"\1\1", b"\4\0"])
    length = struct.pack("<H" if version[0] == 1 else "<I", len(text))
    # Words that are characters in UTF-32 of one byte order, and bytes that are bools.
    data = b"".join(bytes([rng.randrange(2), rng.randrange(2), 0, 0]) for _ in range(1200))
    return b"\x93NUMPY" + version + length + text + data[: mostly([len(data)], [0, 5])]


def odd_npz(rng):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", rng.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])) as archive:
        for name in ["first.npy", *rng.choices(["a.npy", "a", "b.NPY", "c/d.npy", "é.npy", "e.npy.npy", ".npy"], k=3)]:
            saved = io.BytesIO()
            np.save(saved, np.arange(rng.randrange(9), dtype=rng.choice(["<i2", ">f8", "u1"])))
            content = saved.getvalue()
            if name != "first.npy":
                content = rng.choices([content, content + b"more", b"text", b"", content[:-1]], [9, 2, 2, 1, 1])[0]
            with archive.open(name, "w", force_zip64=rng.random() < 0.3) as entry:
                entry.write(content)
        archive.comment = rng.choice([b"", b"a comment"])
    return file.getvalue() + rng.choice([b"", b"", b"\0" * 7])


def arrays_in(path):
    """`None` if NumPy refuses any."""
    try:
        loaded = np.load(path)
        if isinstance(loaded, np.ndarray):
            return {"array": loaded}
        with loaded:
            # `a` hides `a.npy` from the names, but not from who asks for it.
            for entry in loaded.zip.namelist():
                _ = loaded[entry]
            return {name: array for name in loaded.files if isinstance(array := loaded[name], np.ndarray)}
    except (ValueError, TypeError, SyntaxError, EOFError, tokenize.TokenError, zipfile.BadZipFile):
        return None


def described(array):
    if array.dtype.kind in "biufc" and array.dtype.char not in "gG":
        array = array.astype(array.dtype.newbyteorder("="))
    if array.dtype.kind == "U":
        # Strings are written as long as the longest, so the padding may differ.
        return array.shape, [code for code in array.astype(array.dtype.newbyteorder("=")).tobytes() if code]
    return array.shape, array.dtype, array.tobytes()


@pytest.mark.parametrize("make", [odd_npy, odd_npz])
def test_the_command_agrees_with_numpy(run, make):
    read, differences = 0, []
    for seed in range(CASES):
        content = make(random.Random(seed))
        Path("in").write_bytes(content)
        expected = arrays_in("in")
        if expected is None:
            agrees = run("verify", "in", status=None).returncode == 1
        else:
            read += 1
            agrees = run("convert", "in", "-fo", "out.npz", status=None).returncode == 0
            found = arrays_in("out.npz") if agrees else {}
            agrees = agrees and all(
                name in found and described(found[name]) == described(expected[name]) for name in expected
            )
        if not agrees:
            differences.append((seed, expected is not None, content[:200].rstrip(b"\0\1")))
    assert not differences, "\n".join(map(str, differences))
    assert CASES / 4 < read < CASES
