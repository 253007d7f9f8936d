"""Files that NumPy and the safetensors package write go through the command, and they read what it writes."""

import io
import json
import os
import struct
import zipfile

import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy

RNG = np.random.default_rng(11)
PLAIN = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
INTERPRETED = {
    **{f"type {code}": (RNG.normal(size=(5, 3)) * 40 + 128).astype(code) for code in PLAIN},
    **{f"big-endian {code}": (RNG.normal(size=(4, 3)) * 40).astype(code) for code in [">i2", ">f4", ">f8"]},
    "big-endian complex": (RNG.normal(size=7) + 1j * RNG.normal(size=7)).astype(">c8"),
    "fortran": np.asfortranarray(RNG.normal(size=(70, 90, 50)).astype("f4")),
    "scalar": np.array(2.5),
    "empty": np.zeros((3, 0, 2), "f4"),
    "größe/名前": np.arange(3),
    "strings": np.array([["", "naïve"], ["日本😀", "a\0b"]]).T,
    "big-endian strings": np.array(["é", "xyz"], ">U5"),
}
UNINTERPRETED = {
    "dates": np.arange("2020-01", "2021-03", dtype="M8[D]"),
    "ticks": np.arange(9).astype(">m8[10ms]"),
    "bytes": np.array([b"ab", b"\xff\0c"]),
    "long double": np.arange(4, dtype=np.longdouble),
    "records": np.array([(1, (2, 3), b"x")] * 4, [("é", ">i2"), (("title", "b"), "f4", (2,)), ("c", "S3")]),
    "nested records": np.zeros((2, 3), np.dtype([("名", [("x", "u1"), ("y", "f8")]), ("it's", "U2")], align=True)).T,
    "lone surrogate": np.array([0xD800], "u4").view("U1"),
}


def restored(run, data, name="in"):
    with open(name, "wb") as file:
        file.write(data)
    run("compress", name, "-fo", "a.ndp")
    run("decompress", "a.ndp", "-fo", "back")
    with open("back", "rb") as file:
        return file.read()


def assert_same(found, expected):
    assert found.shape == expected.shape
    if expected.dtype.kind != "U":
        assert found.dtype.newbyteorder("=") == expected.dtype.newbyteorder("=")
    assert np.array_equal(found, expected)


@pytest.mark.filterwarnings("ignore:Stored array in format")
@pytest.mark.parametrize("name", [*INTERPRETED, *UNINTERPRETED])
def test_npy_of_each_version_survives(run, name):
    array = {**INTERPRETED, **UNINTERPRETED}[name]
    for version in [(3, 0)] if name == "nested records" else [(1, 0), (2, 0), (3, 0)]:
        file = io.BytesIO()
        np.lib.format.write_array(file, array, version)
        assert restored(run, file.getvalue(), "in.NPZ") == file.getvalue()
        run("convert", "a.ndp", "-fo", "out.npy")
        assert_same(np.load("out.npy"), array)
        listed = json.loads(run("info", "in.NPZ", "--json").stdout)["tensors"][0]
        assert (listed["dtype"] == "opaque") == (name in UNINTERPRETED)


@pytest.mark.filterwarnings("ignore:Stored array in format")
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_keeps_its_entries_and_converts(run, save):
    arrays, file = {**INTERPRETED, **UNINTERPRETED}, io.BytesIO()
    save(file, **arrays)
    with zipfile.ZipFile(file, "a") as extended:
        extended.writestr("notes/", "")
        extended.writestr("notes/readme.txt", "text")
        extended.comment = b"a comment"

    def content(data):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = [(e.filename, e.compress_type, e.date_time, archive.read(e)) for e in archive.infolist()]
            return archive.comment, entries

    assert content(restored(run, file.getvalue())) == content(file.getvalue())
    assert "notes/readme.txt" in run("convert", "in", "-o", "direct.npz", "--deflate").stderr
    run("convert", "a.ndp", "-o", "out.npz")
    for path in ["direct.npz", "out.npz"]:
        with np.load(path) as loaded:
            assert list(loaded) == list(arrays)
            for name, array in arrays.items():
                assert_same(loaded[name], array)


def test_a_zip64_directory_is_read_and_written(run):
    count, array = 66_000, io.BytesIO()
    np.save(array, np.int8(7))
    with zipfile.ZipFile("many.npz", "w") as archive:
        for at in range(count):
            archive.writestr(f"{at}.npy", array.getvalue())
    run("convert", "many.npz", "-o", "out.npz")
    with np.load("out.npz") as loaded:
        assert len(loaded) == count and loaded[str(count - 1)] == 7


def test_several_arrays_in_one_npy_and_a_python_2_header_are_read(run):
    file = io.BytesIO()
    np.save(file, np.arange(3))
    np.save(file, np.eye(2))
    data = file.getvalue().replace(b"(2, 2), }  ", b"(2L, 2L), }")
    assert restored(run, data) == data and b"2L" in data
    run("convert", "in", "-o", "out.npz")
    assert_same(np.load("out.npz")["array_1"], np.eye(2))


def test_safetensors_reads_what_convert_writes(run):
    arrays = {name: array for name, array in INTERPRETED.items() if array.dtype.kind != "U" and name != "type c16"}
    np.savez("in.npz", **arrays)
    run("convert", "in.npz", "-o", "out.safetensors")
    loaded = safetensors.numpy.load_file("out.safetensors")
    assert loaded.keys() == arrays.keys()
    for name, array in arrays.items():
        assert_same(loaded[name], array)

    np.savez("dates.npz", fine=np.ones(2), when=UNINTERPRETED["dates"])
    assert '"when"' in run("convert", "dates.npz", "-o", "dates.safetensors", status=1).stderr
    assert not os.path.exists("dates.safetensors")


def test_safetensors_with_metadata_and_narrow_floats_survives(run):
    weights = RNG.normal(size=(6, 8))
    tensors = {
        "bf16 é": ("BF16", [6, 8], weights.astype(ml_dtypes.bfloat16).tobytes()),
        "e4m3": ("F8_E4M3", [6, 8], weights.astype(ml_dtypes.float8_e4m3fn).tobytes()),
        "e5m2": ("F8_E5M2", [48], weights.astype(ml_dtypes.float8_e5m2).tobytes()),
        "nibbles": ("F4", [3, 2], b"\x12\x34\x56"),
        "scales": ("F8_E8M0", [1], b"\x7f"),
        "none": ("F32", [0], b""),
    }
    header, body = {"__metadata__": {"format": "pt", "note": '"ü"\n'}}, b""
    for name, (dtype, shape, data) in tensors.items():
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [len(body), len(body) + len(data)]}
        body += data
    text = json.dumps(header, indent=1).encode()
    original = struct.pack("<Q", len(text)) + text + body
    assert restored(run, original) == original

    run("convert", "a.ndp", "-o", "out.safetensors")
    with open("out.safetensors", "rb") as file:
        loaded = safetensors.deserialize(file.read())
    assert {name: (t["dtype"], t["shape"], bytes(t["data"])) for name, t in loaded} == tensors
    with safetensors.safe_open("out.safetensors", "numpy") as file:
        assert file.metadata() == header["__metadata__"]
    assert '"bf16 é"' in run("convert", "in", "-o", "out.npz", status=1).stderr


def test_an_object_array_is_named_and_kept(run):
    file = io.BytesIO()
    np.savez(file, fine=np.ones(2), things=np.array([{}], object))
    assert restored(run, file.getvalue()) == file.getvalue()
    assert 'object array "things"' in run("convert", "in", "-o", "out.npz").stderr
    assert list(np.load("out.npz")) == ["fine"]

    np.save("objects.npy", np.array([{}], object))
    assert "object array" in run("verify", "objects.npy", status=1).stderr
