"""NumPy and ndpress hand each other tensors through DLPack, without a copy."""

import ctypes
import gc
import weakref
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int32, c_int64, c_size_t, c_void_p, py_object

import numpy as np
import pytest
from binding import Array, Codec, NdpressError, call, library, memory

DTYPES = {
    "bool": 1,
    "float16": 3,
    "float32": 5,
    "float64": 6,
    "int8": 7,
    "int16": 8,
    "int32": 9,
    "int64": 10,
    "uint8": 11,
    "uint16": 12,
    "uint32": 13,
    "uint64": 14,
    "complex64": 66,
    "complex128": 67,
}

VIEWS: dict[str, Callable[[Array], Array]] = {
    "dense": lambda block: block,
    "fortran": lambda block: block.T,
    "permuted": lambda block: block.transpose(1, 2, 0),
    "stepped": lambda block: block[1:, ::2, 1::3],
    "reversed": lambda block: block[::-1, :, ::-2],
    "broadcast": lambda block: np.broadcast_to(block[0, :, :1], (2, 3, 5)),
    "scalar": lambda block: block[1, 2, 3, ...],
    "empty": lambda block: block[:, :0],
}

CAPSULES = {"": b"dltensor_versioned", "_legacy": b"dltensor"}
"""The name of a capsule, by the suffix of the calls that take its content. A capsule does not copy its name."""
USED = {suffix: b"used_" + name for suffix, name in CAPSULES.items()}

new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
capsule_content = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
rename_capsule = ctypes.PYFUNCTYPE(c_int32, py_object, c_char_p)(("PyCapsule_SetName", ctypes.pythonapi))

either_version = pytest.mark.parametrize("suffix", CAPSULES, ids=["versioned", "legacy"])


class Tensor:
    """An `ndpress_array` that `np.from_dlpack` takes."""

    def __init__(self, function: str, *arguments: object, suffix: str = "") -> None:
        self.handle, self.suffix = c_void_p(), suffix
        call(function, *arguments, byref(self.handle))

    @classmethod
    def sharing(cls, array: Array, suffix: str = "") -> "Tensor":
        capsule = array.__dlpack__(max_version=None if suffix else (1, 0))
        tensor = cls(f"array_from_dlpack{suffix}", c_void_p(capsule_content(capsule, CAPSULES[suffix])))
        rename_capsule(capsule, USED[suffix])
        return tensor

    def __del__(self) -> None:
        library().ndpress_array_free(self.handle)

    def __dlpack__(self, **_: object) -> object:
        managed = c_void_p()
        call(f"array_to_dlpack{self.suffix}", self.handle, byref(managed))
        return new_capsule(managed, CAPSULES[self.suffix], None)

    def address(self) -> int | None:
        data = c_void_p()
        call("array_pin", self.handle, byref(data))
        library().ndpress_array_unpin(self.handle)
        return data.value

    def copy_like(self, array: Array) -> Array:
        """The elements as ndpress reads them, which does not go through DLPack."""
        copy = np.empty(array.shape, array.dtype)
        call("array_copy_to", self.handle, ord("c"), *memory(copy))
        return copy

    def fill(self, value: int) -> None:
        call("array_assign_scalar", self.handle, DTYPES["int64"], byref(c_int64(value)))


def counting(dtype: str = "float32") -> Array:
    return np.arange(24).reshape(2, 3, 4).astype(dtype)


def owned_copy(array: Array, order: str = "c", suffix: str = "") -> Tensor:
    """An array in ndpress's own memory, which has not come through DLPack."""
    dtype, shape = DTYPES[array.dtype.name], (c_int64 * array.ndim)(*array.shape)
    elements = array.ravel("C" if order == "c" else "F")
    return Tensor(
        "array_from_elements", dtype, shape, c_size_t(array.ndim), ord(order), *memory(elements), suffix=suffix
    )


def shared(tensor: Tensor) -> Array:
    array: Array = np.from_dlpack(tensor)
    return array


@either_version
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_goes_in(dtype: str, suffix: str) -> None:
    array = counting(dtype)
    tensor = Tensor.sharing(array, suffix)
    assert library().ndpress_array_dtype(tensor.handle) == DTYPES[dtype]
    assert tensor.address() == array.ctypes.data
    np.testing.assert_array_equal(tensor.copy_like(array), array)


@either_version
@pytest.mark.parametrize("order", "cf")
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_comes_out(dtype: str, order: str, suffix: str) -> None:
    tensor = owned_copy(counting(dtype), order, suffix)
    array = shared(tensor)
    assert array.ctypes.data == tensor.address()
    assert array.flags.f_contiguous == (order == "f")
    np.testing.assert_array_equal(array, counting(dtype), strict=True)


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_goes_there_and_back(view: str) -> None:
    array = VIEWS[view](counting())
    tensor = Tensor.sharing(array)
    np.testing.assert_array_equal(tensor.copy_like(array), array)
    back = shared(tensor)
    np.testing.assert_array_equal(back, array, strict=True)
    if array.size:
        assert (back.ctypes.data, back.strides) == (array.ctypes.data, array.strides)


def test_each_sees_the_others_writes() -> None:
    array = counting()
    Tensor.sharing(array[:, ::2, ::-3]).fill(-1)
    expected = counting()
    expected[:, ::2, ::-3] = -1
    np.testing.assert_array_equal(array, expected)

    tensor = owned_copy(counting())
    shared(tensor)[...] = expected
    np.testing.assert_array_equal(tensor.copy_like(expected), expected)


def test_two_imports_of_one_array_are_seen_to_overlap() -> None:
    array = np.arange(1000.0)
    target, source = Tensor.sharing(array), Tensor.sharing(array[::-1])
    call("array_assign", target.handle, source.handle)
    np.testing.assert_array_equal(array, np.arange(1000.0)[::-1])


def test_read_only_stays_read_only() -> None:
    array = counting()
    array.flags.writeable = False
    for tensor in Tensor.sharing(array), Tensor.sharing(counting(), "_legacy"):
        with pytest.raises(NdpressError, match="read-only"):
            tensor.fill(0)
        assert not shared(tensor).flags.writeable


@either_version
def test_memory_lives_as_long_as_its_last_user(suffix: str) -> None:
    array = counting()
    alive = weakref.ref(array)
    back = shared(Tensor.sharing(array, suffix))
    del array
    gc.collect()
    assert alive() is not None
    np.testing.assert_array_equal(back, counting())
    del back
    gc.collect()
    assert alive() is None


def test_a_frameworks_tensor_is_compressed_and_comes_back() -> None:
    weights = np.random.default_rng(1).normal(size=(300, 200)).astype(np.float32)[::-1, ::2]
    source, codec = Tensor.sharing(weights), Codec("FLOAT16")
    compressed = Tensor("array_compress", source.handle, codec.handle)
    np.testing.assert_array_equal(shared(compressed), weights.astype(np.float16).astype(np.float32), strict=True)
