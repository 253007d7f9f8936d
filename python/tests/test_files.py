"""Formats, codecs and bases when saving, and the command's tasks."""

import io
import os
import subprocess
import sys
from pathlib import Path

import ndpress
import numpy as np
import pytest
import safetensors.numpy
from ndpress import files
from ndpress.numpy import load_file, save_file
from support import assert_all_same, assert_same, weights
from tqdm import tqdm

TENSORS = {"dense.weight": weights(300, 256), "norm.weight": weights(256), "steps": np.arange(5)}


def test_numpys_files_both_ways():
    records = np.array([[(1, b"ab"), (2, b"c")]] * 3, [("n", ">i2"), ("s", "S3")])
    arrays = {"f": np.asfortranarray(weights(3, 4)), "text": np.array(["a", "bç"]), "records": records.T}
    np.savez_compressed("theirs.npz", **arrays)
    assert_all_same(load_file("theirs.npz"), arrays)
    save_file(arrays, "ours.npz")
    assert_all_same(dict(np.load("ours.npz")), arrays)


def test_a_name_that_promises_no_writable_format_gives_an_archive():
    save_file(TENSORS, "model.bin")
    with pytest.warns(ndpress.NdpressWarning, match="despite its name"):
        save_file(TENSORS, "model.pt")
    assert Path("model.bin").read_bytes() == Path("model.pt").read_bytes() == ndpress.numpy.save(TENSORS)


def test_codecs_and_rules():
    def codecs(**options):
        save_file(TENSORS, "a.ndp", **options)
        with ndpress.safe_open("a.ndp", "np") as file:
            return [file.get_info(name).codec for name in TENSORS]

    assert codecs(codec="Q8_0") == ["Q8_0", "Q8_0", "EXACT"]
    assert codecs(codec="Q8_0", min_rank=2) == ["Q8_0", "EXACT", "EXACT"]
    for rules in {"norm.*": "FLOAT16"}, ["norm.*=FLOAT16"], [("norm.*", "FLOAT16")]:
        assert codecs(codec="BOUNDED", abs_error=0.5, rules=rules) == ["BOUNDED", "FLOAT16", "EXACT"]
    assert 0.25 < np.abs(load_file("a.ndp")["dense.weight"] - TENSORS["dense.weight"]).max() <= 0.5
    before = Path("a.ndp").read_bytes()
    for options, why in ({"rules": {"nrom": "EXACT"}}, "nrom"), ({"codex": "Q8_0"}, "codex"), ({"codec": "Q9"}, "Q9"):
        with pytest.raises(ValueError, match=why):
            save_file(TENSORS, "a.ndp", **options)
    assert Path("a.ndp").read_bytes() == before


def test_bases():
    safetensors.numpy.save_file(TENSORS, "base.safetensors")
    tuned = TENSORS | {"norm.weight": weights(256, seed=1)}
    save_file(tuned, "tuned.ndp", base="base.safetensors")
    assert os.path.getsize("tuned.ndp") < os.path.getsize("base.safetensors") / 20
    for base in Path("base.safetensors"), [ndpress.safe_open("base.safetensors", "np")]:
        assert_all_same(load_file("tuned.ndp", base=base), tuned)
    with pytest.raises(ndpress.NotFoundError, match="base="):
        load_file("tuned.ndp")
    with ndpress.safe_open("tuned.ndp", "np") as file:
        [use], size = file.bases(), TENSORS["dense.weight"].nbytes
        assert (use.name, use.same_len) == ("base.safetensors", size)
        assert file.get_info("dense.weight").dependency == ndpress.Dependency(use.name, "dense.weight", size, 0)
    assert files.verify("tuned.ndp", base="base.safetensors").bases == [use]
    files.rebase("tuned.ndp", "alone.ndp", base="base.safetensors")
    assert_all_same(load_file("alone.ndp"), tuned)


def test_a_chain_in_a_folder():
    os.mkdir("run")
    steps = [{"a": weights(64, 256) + np.float32(1e-5 * step)} for step in range(3)]
    for step, tensors in enumerate(steps):
        save_file(tensors, f"run/{step}.ndp", base="run" if step else None)
    assert os.path.getsize("run/2.ndp") < os.path.getsize("run/0.ndp") / 2
    assert_all_same(load_file("run/2.ndp", base="run"), steps[2])
    with pytest.raises(ValueError, match="base"):
        save_file(steps[1], "run/0.ndp", base="run/0.ndp")
    assert_all_same(load_file("run/0.ndp"), steps[0])


def test_what_is_tied_is_stored_once():
    def copies(second, **options):
        save_file({"a": array, "b": second}, "a.ndp", **options)
        assert_all_same(load_file("a.ndp"), {"a": array, "b": second})
        return round(os.path.getsize("a.ndp") / len(ndpress.compress(array)))

    array = weights(256, 256)
    assert copies(array) == copies(array.copy(), deduplicate=True) == 1
    assert copies(array.copy()) == copies(array, deduplicate=False) == copies(array.T) == 2


def test_a_folder_and_its_archive():
    os.mkdir("model")
    for number, name in enumerate(TENSORS):
        safetensors.numpy.save_file({name: TENSORS[name]}, f"model/{number}.safetensors")
    report = files.compress("model")
    assert report.output_len == os.path.getsize("model.ndp") < report.input_len
    assert sorted(each.info.name for each in files.verify("model.ndp").tensors) == sorted(TENSORS)
    for name in "model", "model.ndp":
        assert_all_same(load_file(name), TENSORS)
    with pytest.raises(FileExistsError):
        files.decompress("model.ndp")
    files.decompress("model.ndp", "copy")
    assert Path("copy/0.safetensors").read_bytes() == Path("model/0.safetensors").read_bytes()
    with pytest.raises(ValueError, match="input"):
        files.convert("model.ndp", "model.ndp", overwrite=True)


def test_convert_and_diff():
    save_file(TENSORS, "a.ndp")
    report = files.convert("a.ndp", "b.safetensors", dtype="float16", only=["dense.*", "steps"])
    rounded = TENSORS["dense.weight"].astype("f2")
    assert_same(safetensors.numpy.load_file("b.safetensors")["dense.weight"], rounded)
    assert report.loss.max_abs_error == np.abs(rounded - TENSORS["dense.weight"]).max()
    found = files.diff("a.ndp", "b.safetensors")
    assert [(each.name, each.change) for each in found.tensors] == [
        ("dense.weight", "changed"),
        ("norm.weight", "removed"),
    ]
    assert found and found.unchanged == 1 and not files.diff("a.ndp", "a.ndp")


def test_damage_is_found_and_salvaged():
    saved = bytearray(ndpress.numpy.save(TENSORS))
    saved[len(saved) // 2] ^= 1
    with pytest.raises(ndpress.CorruptError, match="dense.weight"):
        files.verify(saved)
    with pytest.warns(ndpress.NdpressWarning, match="dense.weight"):
        assert files.convert(saved, "rest.npz", salvage=True).damage
    assert sorted(np.load("rest.npz")) == ["norm.weight", "steps"]


def test_progress():
    total, seen = sum(array.nbytes for array in TENSORS.values()), []
    save_file(TENSORS, "a.ndp", progress=lambda *counts: seen.append(counts))
    assert seen == sorted(seen) and seen[-1] == (total, total)
    with tqdm(file=io.StringIO()) as bar:
        load_file("a.ndp", progress=bar)
        assert bar.n == bar.total == total
    with pytest.raises(ZeroDivisionError):
        files.convert("a.ndp", "b.npz", progress=lambda done, total: 1 / 0)
    assert os.listdir() == ["a.ndp"]


def test_the_command():
    np.save("a.npy", weights(100))
    command = [sys.executable, "-m", "ndpress"]
    subprocess.run([*command, "compress", "a.npy"], check=True)
    restored = subprocess.run([*command, "decompress", "a.npy.ndp", "-o", "-"], check=True, stdout=subprocess.PIPE)
    assert restored.stdout == Path("a.npy").read_bytes()
    failed = subprocess.run([*command, "verify", "absent"], check=False, capture_output=True, text=True)
    assert failed.returncode == 1 and "absent" in failed.stderr
