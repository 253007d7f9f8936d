"""Zarr, numcodecs and h5py."""

import os
import pickle
from pathlib import Path

import h5py
import ndpress
import ndpress.hdf5
import numcodecs
import numpy as np
import pytest
import zarr
from ndpress.zarr import Ndpress
from support import assert_same, run_python, weights

FIELD = (280 + weights(90, 70).cumsum(0).cumsum(1) / 100).astype("f4")
FILL = np.float32(9.96921e36)


def create(name, data, zarr_format, configuration=(), **options):
    if zarr_format == 3:
        options |= {"serializer": {"name": "ndpress", "configuration": dict(configuration)}, "compressors": None}
    else:
        options |= {"compressors": {"id": "ndpress", **dict(configuration)}}
    array = zarr.create_array(
        name, shape=data.shape, dtype=data.dtype, chunks=(40, 32), zarr_format=zarr_format, **options
    )
    array[...] = data
    return array


@pytest.mark.parametrize(("zarr_format", "options"), [(2, {}), (2, {"order": "F"}), (3, {}), (3, {"shards": (80, 64)})])
def test_every_type_comes_back(zarr_format, options):
    for number, dtype in enumerate(["?", "u1", ">i2", "i8", "f2", "f4", ">f8", "c8", "M8[s]"]):
        data = (FIELD * 9).astype("i8").astype(dtype)
        create(f"{number}.zarr", data, zarr_format, **options)
        loaded = zarr.open_array(f"{number}.zarr")[...]
        assert_same(loaded.astype(data.dtype, casting="equiv"), data)


def test_a_chunk_is_a_frame_with_its_type_and_shape():
    for zarr_format, key in (2, "0.0"), (3, "c/0/0"):
        create(f"{zarr_format}.zarr", FIELD, zarr_format)
        assert_same(ndpress.decompress(Path(f"{zarr_format}.zarr", key).read_bytes()), FIELD[:40, :32])


@pytest.mark.parametrize(("zarr_format", "configuration"), [(3, {}), (2, {"fill_value": float(FILL)})])
def test_the_fill_value_is_no_part_of_bounded_range(zarr_format, configuration):
    data = np.where(weights(90, 70) > 1, FILL, FIELD)
    create("a.zarr", data, zarr_format, {"codec": "BOUNDED", "rel_error": 1e-3, **configuration}, fill_value=FILL)
    loaded = zarr.open_array("a.zarr")[...]
    assert np.array_equal(loaded == FILL, data == FILL)
    assert 0 < np.abs(loaded - data).max() <= 1e-3 * np.ptp(FIELD)


def test_bad_options_fail_when_the_array_is_created():
    for zarr_format in 2, 3:
        with pytest.raises(ValueError, match="colour"):
            create(f"{zarr_format}.zarr", FIELD, zarr_format, {"colour": 1})
    with pytest.raises(ValueError, match="FLOAT16 does not take int32"):
        zarr.create_array({}, shape=4, dtype="i4", serializer=Ndpress("FLOAT16"))


def test_a_chunk_of_another_size_is_refused():
    array = create("a.zarr", FIELD, 3)
    for other in np.zeros((32, 40), "f4"), np.zeros((40, 32), "i4"):
        Path("a.zarr/c/0/0").write_bytes(ndpress.compress(other))
        with pytest.raises(ndpress.CorruptError, match="should hold"):
            array[...]


def test_configurations_round_trip():
    codec = Ndpress("BITROUND", keep_bits=np.int8(9))
    assert codec.to_dict() == {"name": "ndpress", "configuration": {"codec": "BITROUND", "keep_bits": 9}}
    assert Ndpress.from_dict(codec.to_dict()) == pickle.loads(pickle.dumps(codec)) == codec
    assert Ndpress.from_dict({"name": "ndpress"}) == Ndpress()
    configuration = {"id": "ndpress", "codec": "BITROUND", "keep_bits": 9}
    assert numcodecs.get_codec(configuration).get_config() == configuration


def test_numcodecs_takes_any_buffer():
    codec = numcodecs.get_codec({"id": "ndpress"})
    assert codec.decode(codec.encode(b"abc\0")).tobytes() == b"abc\0"
    frame = codec.encode(FIELD)
    for out in np.zeros_like(FIELD), bytearray(FIELD.nbytes), np.zeros(FIELD.size, "u4"):
        codec.decode(frame, out)
        assert bytes(out) == FIELD.tobytes()
    with pytest.raises(ValueError, match="out must be"):
        codec.decode(frame, bytearray(5))


def test_h5py_uses_the_filter():
    with h5py.File("a.h5", "w") as file:
        exact = file.create_dataset("exact", data=FIELD, compression=ndpress.hdf5.Ndpress())
        bounded = file.create_dataset("bounded", data=FIELD, **ndpress.hdf5.Ndpress("BOUNDED", abs_error=0.1))
        file.flush()
        assert bounded.id.get_storage_size() < exact.id.get_storage_size() / 2 < FIELD.nbytes * 0.4
    with h5py.File("a.h5") as file:
        assert_same(file["exact"][...], FIELD)
        assert 0 < np.abs(file["bounded"][...] - FIELD).max() <= 0.1
    with pytest.raises(ValueError, match="abs_error"):
        ndpress.hdf5.Ndpress("BOUNDED")


def test_files_open_in_a_program_that_never_imports_ndpress(monkeypatch):
    import xarray

    np.save("field.npy", FIELD)
    dataset = xarray.Dataset({"t": (("y", "x"), FIELD)})
    dataset.to_zarr("3.zarr", encoding={"t": {"serializer": Ndpress(), "compressors": None}}, consolidated=False)
    compressors = [numcodecs.get_codec({"id": "ndpress"})]
    dataset.to_zarr("2.zarr", zarr_format=2, encoding={"t": {"compressors": compressors}}, consolidated=False)
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("t", data=FIELD, compression=ndpress.hdf5.Ndpress())
    assert all(b"ndpress" in Path(name).read_bytes() for name in ("3.zarr/t/zarr.json", "2.zarr/t/.zarray", "a.h5"))
    monkeypatch.setenv("HDF5_PLUGIN_PATH", os.fspath(ndpress.hdf5.PLUGIN_PATH))
    code = """
import sys, numpy, xarray
field = numpy.load("field.npy")
print(numpy.array_equal(xarray.open_dataset("a.h5", engine="h5netcdf", phony_dims="sort").t, field))
print("ndpress" not in sys.modules)
for name in "3.zarr", "2.zarr":
    print(numpy.array_equal(xarray.open_zarr(name, consolidated=False).t, field))
"""
    assert run_python(code).split() == ["True"] * 4


@pytest.mark.parametrize("dtype", ["U2", "S3", "U1", "f4", "i2,f4"])
@pytest.mark.parametrize("shape", [(2, 2), (3, 4)])
def test_zarr_2_keeps_column_major_chunks(dtype, shape):
    data = np.arange(shape[0] * shape[1]).reshape(shape).astype(dtype)
    array = zarr.create_array({}, data=data, zarr_format=2, order="F", compressors={"id": "ndpress"})
    assert array[...].tolist() == data.tolist()
    codec, out = numcodecs.get_codec({"id": "ndpress"}), np.empty(shape, dtype, order="F")
    assert codec.decode(codec.encode(np.asfortranarray(data)), out).tolist() == data.tolist()


def test_zarr_keeps_the_fill_value_or_refuses_the_codec():
    def create(codec):
        serializer = Ndpress(codec)
        return zarr.create_array({}, data=data, fill_value=-9999, serializer=serializer, compressors=None)

    data = np.array([-9999, 1.001], "f4")
    assert create("BITROUND")[...].tolist() == [-9999, 1]
    with pytest.raises(ndpress.UnsupportedError, match="fill value"):
        create("FLOAT16")
