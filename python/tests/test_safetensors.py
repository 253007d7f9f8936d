"""Each call gives what safetensors' own gives."""

import os
import random

import ml_dtypes
import ndpress
import ndpress.numpy
import ndpress.torch
import numpy as np
import pytest
import safetensors
import safetensors.numpy
import safetensors.torch
import torch
from support import assert_all_same, assert_same, weights

INTEGERS = ["bool", "uint8", "int8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64", "complex64"]
SMALL_FLOATS = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"]
TORCH_TYPES = [getattr(torch, name) for name in INTEGERS + FLOATS + SMALL_FLOATS]
NUMPY_TYPES = ["?", "u1", "i1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8"]
SHAPES = [(), (0, 3), (7,), (5, 4, 6)]
METADATA = {"format": "pt", "naïve": ""}
S = np.s_
RANGES = [S[:], S[1], S[-1], S[1:3], S[:, 1:], S[1, 2], S[:2, 1, 2:5], S[-2, -1, 1:]]
TORCH_INDICES = [
    *RANGES,
    *(S[...], S[..., 1], S[1, ..., 2:], S[::2], S[-3:, :, 1::2], S[2:100], S[3:1], S[None, 1], S[1, 2, 3], S[()]),
    *(S[[0, 2]], S[:, torch.tensor([3, 1])], S[True]),
]


def torch_tensors():
    def tensor(dtype, shape):
        top = 2 if dtype == torch.bool else 256
        return torch.randint(top, (int(np.prod(shape)) * dtype.itemsize,), dtype=torch.uint8).view(dtype).view(shape)

    torch.manual_seed(0)
    return {
        f"{dtype}{shape}": tensor(dtype, shape) if 0 not in shape else torch.empty(shape, dtype=dtype)
        for dtype in TORCH_TYPES
        for shape in SHAPES
    }


def numpy_tensors():
    return {f"{t}{shape}": np.asarray(np.abs(weights(*shape) * 9)).astype(t) for t in NUMPY_TYPES for shape in SHAPES}


FRAMEWORKS = {
    "pt": (torch_tensors, safetensors.torch, ndpress.torch, TORCH_INDICES),
    "np": (numpy_tensors, safetensors.numpy, ndpress.numpy, RANGES),
}


@pytest.mark.parametrize("framework", FRAMEWORKS)
@pytest.mark.parametrize("name", ["theirs.safetensors", "theirs.safetensors.ndp", "ours.ndp"])
def test_reading(framework, name):
    make, their_module, our_module, indices = FRAMEWORKS[framework]
    their_module.save_file(make(), "theirs.safetensors", METADATA)
    ndpress.files.compress("theirs.safetensors")
    our_module.save_file(make(), "ours.ndp", METADATA)
    assert_all_same(our_module.load_file(name), their_module.load_file("theirs.safetensors"))
    with safetensors.safe_open("theirs.safetensors", framework) as theirs, ndpress.safe_open(name, framework) as ours:
        assert ours.keys() == theirs.keys()
        assert ours.offset_keys() == (list(make()) if name == "ours.ndp" else theirs.offset_keys())
        assert ours.metadata() == theirs.metadata() == METADATA
        assert_all_same(ours.get_tensors(), theirs.get_tensors())
        for key in theirs.offset_keys():
            assert_same(ours.get_tensor(key), theirs.get_tensor(key))
            our_slice, their_slice = ours.get_slice(key), theirs.get_slice(key)
            assert (our_slice.get_shape(), our_slice.get_dtype()) == (their_slice.get_shape(), their_slice.get_dtype())
            for index in indices if len(their_slice.get_shape()) == 3 else []:
                assert_same(our_slice[index], their_slice[index])


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_safetensors_reads_what_is_saved_under_its_extension(framework):
    make, their_module, our_module, _ = FRAMEWORKS[framework]
    with pytest.warns(ndpress.NdpressWarning, match=r"\.ndp") as caught:
        our_module.save_file(make(), "ours.safetensors", METADATA)
    assert caught[0].filename == __file__
    assert_all_same(their_module.load_file("ours.safetensors"), make())
    assert safetensors.safe_open("ours.safetensors", framework).metadata() == METADATA


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_bytes(framework):
    make, their_module, our_module, _ = FRAMEWORKS[framework]
    for saved in our_module.save(make()), their_module.save(make()):
        assert type(saved) is bytes
        assert_all_same(our_module.load(saved), make())
    assert ndpress.safe_open(our_module.save({}), framework).metadata() is None


def test_four_bit_floats_count_two_to_a_byte():
    packed = torch.arange(24, dtype=torch.uint8).view(4, 6)
    tensors = {"a": packed.view(torch.float4_e2m1fn_x2)}
    safetensors.torch.save_file(tensors, "theirs.safetensors")
    ndpress.torch.save_file(tensors, "ours.ndp")
    assert not ndpress.files.diff("theirs.safetensors", "ours.ndp")
    loaded = ndpress.torch.load_file("ours.ndp")["a"]
    assert loaded.dtype == torch.float4_e2m1fn_x2 and torch.equal(loaded.view(torch.uint8), packed)


def test_ml_dtypes_are_torchs_types():
    names = ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e8m0fnu"]
    values = np.array([0.5, 1, 4], "f4")
    saved = ndpress.numpy.save({name: values.astype(getattr(ml_dtypes, name)) for name in names})
    assert_all_same(ndpress.torch.load(saved), {name: torch.tensor(values).to(getattr(torch, name)) for name in names})
    assert [array.dtype.name for array in ndpress.numpy.load(saved).values()] == names


def test_any_slice_is_numpys():
    array, chance = weights(40, 130, 110), random.Random(0)
    ndpress.numpy.save_file({"a": array}, "rows.ndp")
    ndpress.files.convert("rows.ndp", "tiles.ndp", tile=(16, 50, 32))

    def item(size):
        bound = [None, *range(-size - 2, size + 2)]
        picked = slice(chance.choice(bound), chance.choice(bound), chance.choice([None, 1, 2, 17, -1, -3, 10**30]))
        return chance.randrange(-size, size) if chance.random() < 0.3 else picked

    for name in "rows.ndp", "tiles.ndp":
        part = ndpress.safe_open(name, "np").get_slice("a")
        for _ in range(60):
            index = tuple(map(item, array.shape[: chance.randrange(4)]))
            assert_same(part[index], array[(*index, ...)])
        for index in S[40], S[0, -131], S[0, 0, 0, 0], S[..., ...]:
            with pytest.raises(IndexError):
                part[index]


def test_results_are_writable_and_their_own():
    ones = torch.ones(100)
    saved = ndpress.torch.save({"a": ones, "tied": ones})
    with ndpress.safe_open(saved, "np") as file:
        tensors, part = file.get_tensors(), file.get_slice("a")
        for array in tensors["a"], file.get_tensor("a"), part[:50]:
            array[...] = 7
        assert tensors["tied"].sum() == file.get_tensor("a").sum() == 100
    assert part[:].sum() == 100
    with pytest.raises(ndpress.SafetensorError, match="closed"):
        file.keys()


def test_strided_tensors_are_saved():
    matrix = torch.randn(6, 8, dtype=torch.complex64, requires_grad=True)
    tensors = {"t": matrix.T, "steps": matrix[1::2, ::3], "wide": matrix[0].expand(3, 8), "conj": matrix.conj()}
    tensors["negative"] = matrix.conj().imag
    loaded = ndpress.torch.load(ndpress.torch.save(tensors))
    assert_all_same(loaded, tensors)
    assert all(tensor.is_contiguous() for tensor in loaded.values())
    arrays = {"big": weights(5, 4).astype(">f4")[::-1], "dates": np.arange(6).reshape(2, 3).astype("M8[D]").T}
    assert_all_same(ndpress.numpy.load(ndpress.numpy.save(arrays)), arrays | {"big": arrays["big"].astype("<f4")})


class Tied(torch.nn.Module):
    def __init__(self, extra=False):
        super().__init__()
        self.head, self.embed = torch.nn.Linear(4, 9, bias=extra), torch.nn.Embedding(9, 4)
        self.head.weight = self.embed.weight
        self.register_buffer("row", self.embed.weight.data[2])


def test_models():
    model = Tied()
    safetensors.torch.save_model(model, "theirs.safetensors", {"note": "x"})
    ndpress.torch.save_model(model, "ours.ndp", {"note": "x"})
    with safetensors.safe_open("theirs.safetensors", "pt") as theirs, ndpress.safe_open("ours.ndp", "pt") as ours:
        assert (ours.keys(), ours.metadata()) == (theirs.keys(), theirs.metadata())
    for make in Tied, lambda: Tied(extra=True), lambda: torch.nn.Linear(2, 2):
        expected = safetensors.torch.load_model(make(), "theirs.safetensors", strict=False)
        assert ndpress.torch.load_model(make(), "ours.ndp", strict=False) == expected
    ndpress.torch.load_model(fresh := Tied(), "ours.ndp")
    assert_all_same(fresh.state_dict(), model.state_dict())
    with pytest.raises(RuntimeError, match='Missing.*"head.bias"'):
        ndpress.torch.load_model(Tied(extra=True), "ours.ndp")


@pytest.mark.parametrize(
    "tensors",
    [
        [torch.ones(1)],
        {"a": 1},
        {1: torch.ones(1)},
        {"a": torch.eye(2).to_sparse()},
        {"a": torch.ones(1, device="meta")},
    ],
)
def test_what_cannot_be_saved_is_a_value_error(tensors):
    with pytest.raises(ValueError) as caught:
        ndpress.torch.save_file(tensors, "a.ndp")
    assert isinstance(caught.value, ndpress.SafetensorError) and not os.listdir()


def test_errors_fit_pythons_own():
    with pytest.raises(FileNotFoundError) as caught:
        ndpress.safe_open("absent.ndp", "np")
    assert isinstance(caught.value, ndpress.NdpressError) and caught.value.filename == "absent.ndp"
    saved = ndpress.numpy.save({"a": weights(100)})
    with pytest.raises(KeyError, match='^there is no tensor "b"'):
        ndpress.safe_open(saved, "np").get_tensor("b")
    with pytest.raises(ndpress.CorruptError):
        ndpress.numpy.load(saved[:-1])
    for arguments in ("cobol", "cpu"), ("np", "cuda"), ("pt", "abacus"):
        with pytest.raises(ValueError, match="invalid|not supported"):
            ndpress.safe_open(saved, *arguments)


def test_tensors_go_to_their_device():
    assert ndpress.torch.load(ndpress.torch.save({"a": torch.ones(2)}), device="meta")["a"].is_meta
