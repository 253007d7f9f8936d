"""Files that the gguf package writes go through the command, and are compared with what it reads."""

import json
import struct
from pathlib import Path

import gguf
import numpy as np
import pytest
from binding import Codec
from gguf.quants import dequantize, quantize

Type = gguf.GGMLQuantizationType
RNG = np.random.default_rng(5)
PLAIN = {code: (RNG.normal(size=(2, 3, 5)) * 30).astype(code) for code in ["f2", "f4", "f8", "i1", "i2", "i4", "i8"]}
WEIGHTS = RNG.normal(size=(70, 256)).astype("f4")
# The package's table gives Q8_1 the 40 bytes that it once had, where ggml has 36.
BLOCKS = [kind for kind, (elements, _) in gguf.GGML_QUANT_SIZES.items() if elements > 1 and kind != Type.Q8_1]


def write(tensors, fill=lambda writer: None, **options):
    """`tensors` has arrays, or pairs of a type and rows of blocks."""
    writer = gguf.GGUFWriter("in.gguf", "llama", **options)
    fill(writer)
    for name, tensor in tensors.items():
        kind, array = tensor if isinstance(tensor, tuple) else (None, tensor)
        writer.add_tensor(name, array.copy(), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def assert_restores(run):
    run("verify", "in.gguf")
    run("compress", "in.gguf", "-fo", "a.ndp")
    run("decompress", "a.ndp", "-fo", "back")
    assert Path("back").read_bytes() == Path("in.gguf").read_bytes()


def converted(run, path):
    run("convert", path, "-fo", "out.npz")
    with np.load("out.npz") as loaded:
        return dict(loaded)


@pytest.mark.parametrize("order", gguf.GGUFEndian)
@pytest.mark.parametrize("alignment", [None, 256])
def test_plain_tensors_and_metadata_are_read(run, order, alignment):
    def fill(writer):
        if alignment:
            writer.add_custom_alignment(alignment)
        writer.add_float32("epsilon", 1e-5)
        writer.add_bool("tied", True)
        writer.add_array("words", ["a", "é\n"])
        writer.add_array("vocabulary", [str(number) for number in range(20_000)])

    write(PLAIN, fill, endianess=order)
    assert_restores(run)
    for path in ("in.gguf", "a.ndp"):
        np.testing.assert_equal(converted(run, path), PLAIN)
        metadata = json.loads(run("info", path, "--json").stdout)["members"][0]["metadata"]
        assert [json.loads(metadata[key]) for key in ("epsilon", "tied", "words")] == [1e-5, True, ["a", "é\n"]]
        assert (metadata["general.architecture"], metadata["vocabulary"]) == ("llama", "<array of 20000 string>")


@pytest.mark.parametrize("kind", [Type.Q8_0, Type.Q4_0])
def test_two_types_of_blocks_are_read_as_values(run, kind):
    ours = Codec(kind.name).encode(WEIGHTS.ravel()).reshape(len(WEIGHTS), -1)
    rows = {"theirs": quantize(WEIGHTS, kind), "ours": ours}
    write({name: (kind, blocks) for name, blocks in rows.items()})
    assert_restores(run)
    for path in ("in.gguf", "a.ndp"):
        np.testing.assert_equal(converted(run, path), {name: dequantize(rows[name], kind) for name in rows})


def test_every_type_of_blocks_is_listed_with_its_shape(run):
    sizes = gguf.GGML_QUANT_SIZES
    write({kind.name: (kind, RNG.integers(0, 60, (3, 2 * sizes[kind][1]), "u1")) for kind in BLOCKS})
    assert_restores(run)
    expected = {tensor.name: tensor.shape[::-1].tolist() for tensor in gguf.GGUFReader("in.gguf").tensors}
    for path in ("in.gguf", "a.ndp"):
        listed = json.loads(run("info", path, "--json").stdout)["tensors"]
        assert {tensor["name"]: tensor["shape"] for tensor in listed} == expected


def test_a_type_from_the_future_is_kept(run):
    write({"new": WEIGHTS, "old": WEIGHTS})
    listed = b"new" + struct.pack("<IQQ", 2, 256, 70)
    Path("in.gguf").write_bytes(Path("in.gguf").read_bytes().replace(listed + b"\0", listed + b"\xf0"))
    assert_restores(run)
    assert "gguf:240" in run("info", "a.ndp").stdout


@pytest.mark.parametrize(("offset", "what"), [(8, "tensors"), (16, "keys"), (24, "bytes in a string")])
def test_a_count_beyond_the_file_is_named(run, offset, what):
    write(PLAIN)
    damaged = bytearray(Path("in.gguf").read_bytes())
    struct.pack_into("<Q", damaged, offset, 1 << 40)
    Path("in.gguf").write_bytes(damaged)
    assert f"claims {1 << 40} {what}" in run("compress", "in.gguf", status=1).stderr


def test_a_cut_file_names_its_tensor(run):
    write({"weight": WEIGHTS})
    Path("in.gguf").write_bytes(Path("in.gguf").read_bytes()[:-100])
    assert '"weight"' in run("compress", "in.gguf", status=1).stderr
