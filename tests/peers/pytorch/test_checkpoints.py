"""What PyTorch saves goes through the command, and is compared with what PyTorch loads."""

import argparse
import collections
import io
import json
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
import torch.distributed.checkpoint

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning", "ignore::DeprecationWarning")

LAYOUTS = {"zip": {}, "legacy": {"_use_new_zipfile_serialization": False}}
TYPES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64"
NEW_TYPES = "uint16 uint32 uint64 float8_e4m3fn float8_e5m2"


def noise(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def of_types(names):
    return {name: noise(7, 5).mul(9).abs().to(getattr(torch, name)) for name in names.split()}


def views():
    base, lone, waves = noise(60, 50), noise(5000, seed=1), torch.view_as_complex(noise(9, 2, seed=2))
    return {
        "row": base[3],
        "base": base,
        "tied": base,
        "transposed": base.T,
        "strided": base[5:50:3, 1::7],
        "expanded": base[2:3].expand(4, 50),
        "windows": base.flatten().unfold(0, 8, 3),
        "none": base[4:4],
        "element": base[7, 7],
        "even": lone[2000:2400:2],
        "odd": lone[2001:2400:2],
        "channels last": noise(2, 3, 4, 5, seed=3).to(memory_format=torch.channels_last),
        "conjugated": waves.conj(),
        "waves": waves,
    }


def model():
    torch.manual_seed(4)
    return torch.nn.Sequential(torch.nn.Linear(64, 96), torch.nn.BatchNorm1d(96), torch.nn.Linear(96, 32))


def trained():
    network = model()
    optimizer = torch.optim.AdamW(network.parameters())
    network(noise(8, 64)).square().sum().backward()
    optimizer.step()
    return network.state_dict(), optimizer.state_dict()


def flat(value, name=""):
    """The tensors in dicts, lists and namespaces, by the names that the manual gives them."""
    if isinstance(value, torch.Tensor):
        return {name or "array": value}
    if isinstance(value, argparse.Namespace):
        value = vars(value)
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list | tuple) else ()
    inner = (flat(item, f"{name}.{key}" if name else str(key)) for key, item in items)
    return {name: tensor for tensors in inner for name, tensor in tensors.items()}


def described(tensor):
    plain = tensor.detach().resolve_conj().resolve_neg().clone(memory_format=torch.contiguous_format)
    return tensor.dtype, tuple(tensor.shape), bytes(plain.untyped_storage())


def assert_holds(run, path, expected):
    run("convert", path, "-fo", "out.safetensors")
    found = safetensors.torch.load(Path("out.safetensors").read_bytes())
    assert {name: described(it) for name, it in found.items()} == {name: described(it) for name, it in expected.items()}


def assert_restores(run, path, *options):
    run("verify", path)
    run("compress", path, "-fo", "a.ndp", *options)
    run("verify", "a.ndp")
    run("decompress", "a.ndp", "-fo", "back")
    assert Path("back").read_bytes() == Path(path).read_bytes()


def assert_opens(run, path, expected, *options):
    assert_restores(run, path, *options)
    assert_holds(run, path, expected)
    assert_holds(run, "a.ndp", expected)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_training_checkpoint_has_pytorchs_values(run, layout, protocol):
    weights, optimizer = trained()
    checkpoint = {
        "state_dict": weights,
        "optimizer_states": [optimizer],
        "types": of_types(TYPES + (f" {NEW_TYPES}" if layout == "zip" else "")),
        "views": views(),
        "parameter": torch.nn.Parameter(noise(3)),
        "hyper_parameters": argparse.Namespace(rate=1e-3, folder=Path("logs"), mean=noise(3, seed=5)),
        "callbacks": collections.defaultdict(list, {"Best{'mode': 'min'}": (noise(), b"\xff", {1, 2}, 2**80)}),
        "random": (np.random.default_rng(0), np.arange(70_000), torch.get_rng_state(), torch.device("cpu")),
    }
    torch.save(checkpoint, "in.ckpt", pickle_protocol=protocol, **LAYOUTS[layout])
    assert_opens(run, "in.ckpt", flat(checkpoint))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_views_open_under_the_rules_of_the_first_release(run, layout):
    torch.save(views(), "in.pt", **LAYOUTS[layout])
    assert_opens(run, "in.pt", views(), "--compatible", "0.1")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_bare_tensor_and_a_whole_module_have_the_usual_names(run, layout):
    torch.save(noise(4), "in.pt", **LAYOUTS[layout])
    assert_opens(run, "in.pt", {"array": noise(4)})
    torch.save(model(), "in.pt", **LAYOUTS[layout])
    assert_opens(run, "in.pt", model().state_dict())


def test_a_shared_storage_is_stored_once(run):
    weight = noise(300, 400)
    torch.save({"a": weight}, "one.pt")
    torch.save({"a": weight, "b": weight, "c": weight.T, "d": weight[1:]}, "four.pt")
    for name in ("one.pt", "four.pt"):
        run("compress", name)
    assert os.path.getsize("four.pt.ndp") < os.path.getsize("one.pt.ndp") + 2000 < 0.9 * weight.nbytes


def test_sparse_and_meta_tensors_give_the_parts_that_have_bytes(run):
    dense = noise(6, 8).relu()
    coo, csr = dense.to_sparse(), dense.to_sparse_csr()
    torch.save({"coo": coo, "csr": csr, "meta": torch.empty(3, device="meta")}, "in.pt")
    parts = {"coo": ("indices", "values"), "csr": ("crow_indices", "col_indices", "values")}
    sparse = {"coo": coo, "csr": csr}
    assert_opens(run, "in.pt", {f"{key}.{part}": getattr(sparse[key], part)() for key in parts for part in parts[key]})


def test_a_quantized_tensor_is_listed_and_restored(run):
    torch.save({"q": torch.quantize_per_tensor(noise(5, 6), 0.25, 3, torch.qint8)}, "in.pt")
    assert_restores(run, "in.pt")
    (listed,) = json.loads(run("info", "a.ndp", "--json").stdout)["tensors"]
    assert (listed["name"], listed["dtype"], listed["shape"]) == ("q", "opaque", [5, 6])


def test_torchscript_has_the_modules_tensors(run):
    torch.jit.script(model()).save("in.pt")
    assert_opens(run, "in.pt", model().state_dict())


def test_a_checkpoint_that_was_zipped_again_keeps_its_bytes(run):
    saved = io.BytesIO()
    torch.save(views(), saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile("in.pt", "w", zipfile.ZIP_DEFLATED) as deflated:
        for name in reversed(source.namelist()):
            deflated.writestr(name, source.read(name))
    assert_opens(run, "in.pt", torch.load("in.pt"))


def test_a_distributed_checkpoint_is_sound_and_shrinks_as_bytes(run):
    weights = {str(seed): noise(200, 500, seed=seed) for seed in range(4)}
    torch.distributed.checkpoint.save(weights, checkpoint_id="folder", no_dist=True)
    (path,) = Path("folder").glob("*.distcp")
    assert "damaged" not in run("compress", path, "-o", "a.ndp").stderr + run("info", path, status=1).stderr
    assert path.stat().st_size / os.path.getsize("a.ndp") > 1.17
    run("decompress", "a.ndp", "-o", "back")
    assert Path("back").read_bytes() == path.read_bytes()
    assert path.name in run("verify", "folder").stderr


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_lossy_codec_gives_a_file_that_loads_and_spares_the_optimizer(run, layout):
    weights, optimizer = trained()
    weights["tied"] = weights["0.weight"]
    torch.save({"model": weights, "solver": optimizer}, "in.pt", **LAYOUTS[layout])
    run("compress", "in.pt", "-o", "a.ndp", "--codec", "BFLOAT16")
    run("decompress", "a.ndp", "-o", "back.pt")
    back = torch.load("back.pt", weights_only=False, mmap=layout == "zip")
    assert torch.equal(back["model"]["0.weight"], weights["0.weight"].bfloat16().float())
    assert back["model"]["tied"].data_ptr() == back["model"]["0.weight"].data_ptr()
    torch.testing.assert_close(back["solver"]["state"], optimizer["state"], rtol=0, atol=0)
    if layout == "zip":
        assert zipfile.ZipFile("back.pt").testzip() is None
        assert all(tensor.data_ptr() % 64 == 0 for tensor in back["model"].values())

    run("compress", "in.pt", "-fo", "a.ndp", "--rule", "solver.*.exp_avg=BFLOAT16")
    run("decompress", "a.ndp", "-fo", "named.pt")
    moment = torch.load("named.pt", weights_only=False)["solver"]["state"][0]["exp_avg"]
    assert torch.equal(moment, optimizer["state"][0]["exp_avg"].bfloat16().float())


def test_verify_checks_the_crcs_that_there_are(run):
    base = noise(100_000)
    torch.save({"slice": base[50_000:50_010]}, "in.pt")
    damaged = bytearray(Path("in.pt").read_bytes())
    damaged[len(damaged) // 4] ^= 1
    Path("in.pt").write_bytes(damaged)
    for command in ("verify", "compress"):
        assert "checksum" in run(command, "in.pt", status=1).stderr

    torch.serialization.set_crc32_options(False)
    try:
        torch.save(views(), "in.pt")
    finally:
        torch.serialization.set_crc32_options(True)
    assert "without CRCs" in run("verify", "in.pt").stderr
    assert_opens(run, "in.pt", views())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_cut_file_is_refused_and_leaves_nothing(run, layout):
    saved = io.BytesIO()
    torch.save(views(), saved, **LAYOUTS[layout])
    for length in (100, 400, saved.tell() // 2, saved.tell() - 1):
        Path("in.pt").write_bytes(saved.getvalue()[:length])
        assert "cut short" in run("compress", "in.pt", status=1).stderr
        assert os.listdir() == ["in.pt"]


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("made",), {"inside": noise(2)}


def test_a_call_in_the_pickle_is_not_made(run):
    cycle = [noise(3)]
    cycle.append(cycle)
    torch.save({"call": MakesAFolder(), "cycle": cycle}, "in.pt")
    assert_opens(run, "in.pt", {"call.inside": noise(2), "cycle.0": noise(3)})
    assert not os.path.exists("made")


def test_a_plain_pickle_is_compressed_as_bytes(run):
    Path("in.pt").write_bytes(pickle.dumps({"step": 1}))
    run("compress", "in.pt")
    run("decompress", "in.pt.ndp", "-o", "back")
    assert pickle.loads(Path("back").read_bytes()) == {"step": 1}


def test_beside_safetensors_a_pytorch_file_is_taken_only_by_name(run):
    os.mkdir("model")
    safetensors.torch.save_file({"w": noise(64, 64)}, "model/model.safetensors")
    torch.save({"w": noise(64, 64, seed=1)}, "model/pytorch_model.bin")
    assert_holds(run, "model", {"w": noise(64, 64)})
    run("compress", "model", "--codec", "BFLOAT16")
    run("decompress", "model.ndp", "-o", "back")
    assert Path("back/pytorch_model.bin").read_bytes() == Path("model/pytorch_model.bin").read_bytes()
    run("convert", "model.ndp", "--only", "pytorch_model.bin/*", "-o", "out.npy")
    assert np.array_equal(np.load("out.npy"), noise(64, 64, seed=1).numpy())
