import argparse
import json
import os
import random
import zipfile
from collections import Counter, OrderedDict, namedtuple

import ndpress
import numpy as np
import pytest
import torch
from ndpress.torch import Instance, load_checkpoint, save_checkpoint
from support import assert_same, weights


def assert_alike(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, dict):
        assert_alike(list(actual.items()), list(expected.items()))
    elif isinstance(expected, list | tuple):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected):
            assert_alike(*pair)
    elif isinstance(expected, torch.Tensor | np.ndarray | np.generic):
        assert_same(actual, expected)
        assert getattr(actual, "requires_grad", None) == getattr(expected, "requires_grad", None)
    else:
        assert repr(actual) == repr(expected)


def through_ndpress(obj):
    save_checkpoint(obj, "a.ndp")
    return load_checkpoint("a.ndp")


def through_torch(obj):
    torch.save(obj, "a.pt")
    return load_checkpoint("a.pt")


def through_an_archive_of_torch(obj):
    torch.save(obj, "a.pt")
    ndpress.files.compress("a.pt", overwrite=True)
    return load_checkpoint("a.pt.ndp")


every_way = pytest.mark.parametrize("again", [through_ndpress, through_torch, through_an_archive_of_torch])


@every_way
def test_values_keep_their_types(again):
    obj = {
        "scalars": [None, True, 0, -(2**63), 2**63, -(2**200), 0.1, -0.0, float("inf"), float("nan"), "naïve", 1 - 2j],
        "bytes": [b"", b"\0\xff", bytes(range(256)) * 9, bytearray(b"ab")],
        0: {1: "int", "1": "str", (1, "a"): (), None: [], 2.5: {}, b"k": False},
        "torch": [torch.Size([2, 3]), torch.bfloat16, torch.device("cuda", 1), torch.device("cpu")],
        "tensors": [
            torch.tensor(3),
            torch.empty(0, 2),
            torch.ones(2, requires_grad=True),
            torch.nn.Parameter(torch.ones(3)),
        ],
        "numpy": [weights(3, 2), weights(3, 2).T, np.float64(0.5), np.bool_(True), np.array(4), np.random.get_state()],
        "a.b": torch.zeros(1),
        "a": {"b": torch.ones(1)},
        "mappings": [Counter({30: 1}), OrderedDict(z=1, a=2)],
        "random": random.getstate(),
    }
    assert_alike(again(obj), obj)
    for bare in torch.arange(4), 5:
        assert_alike(again(bare), bare)


@every_way
def test_a_state_dict_keeps_its_versions_and_strides(again):
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 2), torch.nn.BatchNorm2d(4)).to(memory_format=torch.channels_last)
    loaded = again(state := model.state_dict())
    assert_alike(loaded, state)
    assert loaded._metadata == state._metadata and loaded["0.weight"].stride() == state["0.weight"].stride()


@every_way
def test_tied_tensors_share_memory_again(again):
    matrix, parameter = torch.randn(6, 8), torch.nn.Parameter(torch.randn(3))
    obj = [
        matrix[1:, 2],
        matrix,
        matrix.T,
        matrix.view(torch.float32)[3].expand(2, 8),
        parameter,
        parameter,
        matrix.clone(),
    ]
    loaded = again(obj)
    assert_alike(loaded, obj)
    for each in obj, loaded:
        each[1].mul_(2)
    assert_alike(loaded, obj)
    assert loaded[4] is loaded[5]


def test_tied_arrays_share_memory_again():
    array = weights(6, 8)
    obj = [array[::-1, 3], array, array.view("u1")[2], array.copy()]
    loaded = through_ndpress(obj)
    for each in obj, loaded:
        each[1] *= 2
    assert_alike(loaded, obj)


@pytest.mark.parametrize(
    "value", [object(), {1}, print, namedtuple("Pair", "a")(1), np.array([None]), "\ud800"], ids=ascii
)
def test_anything_else_is_refused_by_its_path(value):
    with pytest.raises(ndpress.UnsupportedError, match=r"run\.1\.hook"):
        save_checkpoint({"run": [0, {"hook": value}]}, "a.ndp")
    assert not os.listdir()


def test_a_cycle_is_refused():
    obj = {"again": []}
    obj["again"].append(obj)
    with pytest.raises(ndpress.LimitError, match="contains itself"):
        save_checkpoint(obj, "a.ndp")


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def test_no_code_of_a_file_is_run():
    with pytest.warns(ndpress.NdpressWarning, match="mkdir"):
        loaded = through_torch({"trap": Trap(), "arguments": argparse.Namespace(rate=0.5), "seen": {1}})
    assert isinstance(loaded["trap"], Instance) and loaded["trap"].arguments == ("sprung",)
    assert loaded["arguments"].rate == 0.5 and loaded["seen"] == {1} and not os.path.exists("sprung")


def test_crafted_state_is_refused_or_harmless():
    def load(state):
        return load_checkpoint(ndpress.torch.save({"a": torch.ones(4)}, {"ndpress.state": json.dumps(state)}))

    def tied(offset, strides):
        return ["list", *(["tensor", "a", "torch.Tensor", False, 0, *place] for place in ([0, [4]], [offset, strides]))]

    for state in tied(1, [4]), tied(16, [-4]), tied(0, [4, 4]), ["dict", ["list"], 1], ["tensor", "b", "", False]:
        with pytest.raises((ndpress.CorruptError, ndpress.NotFoundError)):
            load(state)
    with pytest.warns(ndpress.NdpressWarning, match="no longer tied"):
        assert_alike(load(tied(0, [1 << 60])), [torch.ones(4)] * 2)


class Run:
    def __init__(self):
        torch.manual_seed(0)
        self.model = torch.nn.Sequential(torch.nn.Linear(64, 256), torch.nn.Dropout(), torch.nn.Linear(256, 64))
        self.optimizer = torch.optim.AdamW(self.model.parameters(), 1e-5)
        self.schedule = torch.optim.lr_scheduler.MultiStepLR(self.optimizer, [5])

    def train(self, steps):
        for _ in range(steps):
            self.optimizer.zero_grad()
            batch = torch.randn(8, 64)
            (self.model(batch) - batch).square().mean().backward()
            self.optimizer.step()
            self.schedule.step()
        return {name: part.state_dict() for name, part in vars(self).items()} | {"rng": torch.get_rng_state()}


def test_training_resumes_bit_for_bit_against_a_base():
    run = Run()
    save_checkpoint(run.train(2), "2.ndp")
    save_checkpoint(run.train(1), "3.ndp", base="2.ndp")
    expected = run.train(4)
    assert os.path.getsize("3.ndp") < 0.95 * os.path.getsize("2.ndp")

    resumed, state = Run(), load_checkpoint("3.ndp", base="2.ndp")
    for name, part in vars(resumed).items():
        part.load_state_dict(state[name])
    torch.set_rng_state(state["rng"])
    assert_alike(resumed.train(4), expected)


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_numpy_values_in_a_pt_file_are_built_unless_they_hold_objects(protocol):
    plain = [weights(3, 2).T, np.arange(3, dtype="i2"), np.array(["ab", "c"]), np.empty((0, 2)), np.float32(2)]
    torch.save([plain, np.array([None])], "a.pt", pickle_protocol=protocol)
    with pytest.warns(ndpress.NdpressWarning, match="numpy"):
        loaded, objects = load_checkpoint("a.pt")
    assert_alike(loaded, plain)
    assert loaded[0].flags.writeable and isinstance(objects, ndpress.torch.Instance)


def test_a_lossy_codec_spares_moments_in_a_dict_of_the_trainers_making():
    values = torch.linspace(0, 1, 100)
    with pytest.warns(ndpress.NdpressWarning, match="optimizer"):
        save_checkpoint({"w": values, "shard": {"exp_avg_sq": values / 3}}, "a.ndp", codec="BFLOAT16")
    assert_alike(load_checkpoint("a.ndp"), {"w": values.bfloat16().float(), "shard": {"exp_avg_sq": values / 3}})


def test_a_lossy_codec_spares_the_optimizer():
    state = Run().train(1)
    with pytest.warns(ndpress.NdpressWarning, match="optimizer"):
        save_checkpoint({"net": state["model"], "opt": state["optimizer"]}, "a.ndp", codec="BFLOAT16")
    loaded = load_checkpoint("a.ndp")
    assert_alike(loaded["opt"], state["optimizer"])
    assert_same(loaded["net"]["0.weight"], state["model"]["0.weight"].bfloat16().float())
    assert not ndpress.safe_open("a.ndp", "pt").get_info("opt.state.0.step").is_lossy

    save_checkpoint({"net": state["model"], "opt": state["optimizer"]}, "exact.ndp")
    with pytest.warns(ndpress.NdpressWarning, match="optimizer"):
        ndpress.files.convert("exact.ndp", "later.ndp", codec="BFLOAT16")
    assert_alike(load_checkpoint("later.ndp"), loaded)

    save_checkpoint({"opt": state["optimizer"]}, "ruled.ndp", rules={"*.exp_avg": "BFLOAT16"})
    moment = state["optimizer"]["state"][0]["exp_avg"]
    assert_same(load_checkpoint("ruled.ndp")["opt"]["state"][0]["exp_avg"], moment.bfloat16().float())


def test_big_endian_arrays_that_share_memory_keep_their_values():
    table = np.array([(1, 1.5), (2, 2.5)], [("id", ">i4"), ("flux", ">f8")])
    wide = np.arange(4, dtype=">i8")
    arrays = [table, table["flux"], wide, wide.view(">i4")]
    save_checkpoint(arrays, "a.ndp")
    assert [array.tolist() for array in load_checkpoint("a.ndp")] == [array.tolist() for array in arrays]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_pickle_that_was_replaced_is_never_taken_for_the_state():
    for step in 1, 2:
        torch.save({"step": step, "weight": torch.ones(4)}, f"{step}.pt")
    with zipfile.ZipFile("1.pt", "a") as patched, zipfile.ZipFile("2.pt") as later:
        patched.writestr("1/data.pkl", later.read("2/data.pkl"))
    with pytest.raises(ndpress.UnsupportedError, match="two pickles"):
        load_checkpoint("1.pt")
    with pytest.warns(ndpress.NdpressWarning, match="plain bytes"):
        ndpress.files.compress("1.pt")
