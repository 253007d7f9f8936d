"""Has the command write small archives with every kind of reference, each beside a listing of what went in.

`python tests/peers/families.py tests/golden/VERSION/references` adds them to the golden archives.
"""

import hashlib
import json
import os
import struct
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
from binding import Array
from safetensors.numpy import load_file, save_file

Model = dict[str, Array]

# The offset, the shape and the strides in a storage of 240 elements. No tensor is all of the second half.
VIEWS = {
    "weight": (0, (10, 12), (12, 1)),
    "tied": (0, (10, 12), (12, 1)),
    "transposed": (0, (12, 10), (1, 12)),
    "flat": (0, (120,), (1,)),
    "rows": (24, (3, 12), (12, 1)),
    "expanded": (5, (4, 6), (0, 1)),
    "even": (120, (60,), (2,)),
    "odd": (121, (6, 10), (2, 12)),
}


def run(*arguments: object) -> bytes:
    command = [os.environ["NDPRESS_COMMAND"], *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def tree(folder: Path, prefix: str = "") -> dict[str, str]:
    """What a listing says of each path."""
    found = {}
    for path in sorted(folder.iterdir()):
        if path.is_symlink():
            found[prefix + path.name] = f"-> {os.readlink(path)}"
        elif path.is_dir():
            found |= {prefix + path.name: "folder"} | tree(path, f"{prefix}{path.name}/")
        else:
            found[prefix + path.name] = digest(path.read_bytes())
    return found


def list_tensors(archive: Path, model: Model) -> None:
    lines = []
    for tensor in json.loads(run("info", archive, "--json"))["tensors"]:
        array = model[tensor["name"]]
        lines.append(
            f"{digest(array.tobytes())}  {tensor['name']}: {array.dtype} {list(array.shape)} {tensor['order']}\n"
        )
    assert len(lines) == len(model)
    archive.with_suffix(".txt").write_text("".join(lines))


def stepped(array: Array, rng: np.random.Generator) -> Array:
    return (array.astype("f8") + rng.normal(0, 1e-5, array.shape)).astype(array.dtype, "C")


def write_chain(scratch: Path, out: Path, rng: np.random.Generator) -> None:
    first = {
        "dense": rng.normal(size=(24, 32)).astype("f4"),
        "frozen": rng.normal(size=100).astype("f4"),
        "fortran": rng.normal(size=(12, 15)).astype("f4", "F"),
        "wide": rng.normal(size=150),
        "halved": rng.normal(size=300).astype("f4"),
        "counts": rng.integers(0, 1 << 60, 50),
    }
    np.savez(scratch / "1.npz", allow_pickle=False, **first)
    run("compress", scratch / "1.npz", "-o", out / "1.ndp")
    list_tensors(out / "1.ndp", first)

    # Other names, another order and other types.
    second = {
        "model.dense": stepped(first["dense"], rng),
        "model.frozen": first["frozen"],
        "model.fortran": stepped(first["fortran"], rng),
        "model.wide": stepped(first["wide"], rng).astype("f4"),
        "model.halved": first["halved"].astype(ml_dtypes.bfloat16),
        "model.counts": first["counts"] + 3,
        "fresh": rng.normal(size=80).astype("f4"),
    }
    save_file(second, scratch / "2.safetensors")
    run("compress", scratch / "2.safetensors", "-o", out / "2.ndp", "--base", scratch / "1.npz")
    list_tensors(out / "2.ndp", second)

    # Tiles that are the same, differences, and by themselves.
    dense = second["model.dense"]
    third = second | {"model.dense": np.vstack([dense[:8], stepped(dense[8:16], rng), np.zeros((8, 32), "f4")])}
    save_file(third, scratch / "3.safetensors")
    run("convert", scratch / "3.safetensors", "-o", out / "3.ndp", "--base", out, "--tile", "8,16")
    list_tensors(out / "3.ndp", third)

    fourth = {name: stepped(third[name], rng) for name in ["model.dense", "model.fortran"]}
    save_file(fourth, scratch / "4.safetensors")
    codecs = ["--codec", "BITROUND,keep_bits=18", "--rule", "*dense=BOUNDED,abs_error=2e-6"]
    run("compress", scratch / "4.safetensors", "-o", out / "4.ndp", "--base", out, *codecs)
    run("decompress", out / "4.ndp", "-o", scratch / "rounded.safetensors", "--base", out)
    rounded = load_file(scratch / "rounded.safetensors")
    assert np.allclose(rounded["model.dense"].astype("f8"), fourth["model.dense"], rtol=0, atol=2e-6)
    assert np.allclose(rounded["model.fortran"].astype("f8"), fourth["model.fortran"], rtol=2**-19, atol=0)
    list_tensors(out / "4.ndp", rounded)


def save_views(path: Path, storage: Array) -> Model:
    """Writes what torch.save does for a dict of the VIEWS."""

    def text(value: str) -> bytes:
        return b"X" + struct.pack("<I", len(value)) + value.encode()

    def numbers(*values: int) -> bytes:
        return b"".join(b"J" + struct.pack("<i", value) for value in values)

    stored = (
        b"(" + text("storage") + b"ctorch\nFloatStorage\n" + text("0") + text("cpu") + numbers(storage.size) + b"tQ"
    )
    items, model = b"", {}
    for name, (offset, shape, strides) in VIEWS.items():
        items += text(name) + b"ctorch._utils\n_rebuild_tensor_v2\n(" + stored + numbers(offset)
        items += b"(" + numbers(*shape) + b"t(" + numbers(*strides) + b"t\x89ccollections\nOrderedDict\n)RtR"
        model[name] = np.lib.stride_tricks.as_strided(storage[offset:], shape, [4 * stride for stride in strides])
    entries = {"data.pkl": b"\x80\2}(" + items + b"u.", "data/0": storage.tobytes(), "version": b"3\n"}
    with zipfile.ZipFile(path, "w") as file:
        for name, content in entries.items():
            file.writestr(zipfile.ZipInfo(f"archive/{name}"), content)
    return model


def write_views(scratch: Path, out: Path, rng: np.random.Generator) -> None:
    storage = rng.normal(size=240).astype("f4")
    for step, bases in [(1, []), (2, ["--base", out / "views-1.ndp"])]:
        storage = stepped(storage, rng)
        model = save_views(scratch / f"views-{step}.pt", storage)
        run("compress", scratch / f"views-{step}.pt", "-o", out / f"views-{step}.ndp", *bases)
        list_tensors(out / f"views-{step}.ndp", model)


def write_folder(root: Path, out: Path, rng: np.random.Generator) -> None:
    (root / "steps").mkdir(parents=True)
    ramp, weight = np.arange(1200, dtype="f4"), rng.normal(size=100).astype("f4")
    for step in [9, 10, 11]:
        weight = stepped(weight, rng)
        save_file({"weight": weight}, root / f"steps/{step}.safetensors")
    np.save(root / "ramp.npy", ramp)
    np.save(root / "reshaped.npy", ramp.reshape(30, 40).astype(">f4"))
    run("convert", root / "ramp.npy", "-o", root / "payload.bin", "--format", "nd4j", "--codec", "GZIP")
    (root / "second name.bin").hardlink_to(root / "payload.bin")
    for name in ["notes.txt", "steps/copy.txt"]:
        (root / name).write_text("no tensors\n" * 400)
    for name, target in {"latest": "steps/11.safetensors", "steps/up": "..", "dangling": "gone"}.items():
        (root / name).symlink_to(target)
    run("compress", root, "-o", out / "folder.ndp")
    (out / "folder.txt").write_text("".join(f"{content:24}  {path}\n" for path, content in tree(root).items()))


def write(out: Path) -> None:
    out.mkdir()
    rng = np.random.default_rng(14)
    with tempfile.TemporaryDirectory() as scratch:
        write_chain(Path(scratch), out, rng)
        write_views(Path(scratch), out, rng)
        write_folder(Path(scratch) / "folder", out, rng)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
