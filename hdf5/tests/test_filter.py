"""The filter under h5py, netCDF4 and HDF5's own programs, none of which imports ndpress.

HDF5_PLUGIN_PATH names the folder that has the filter.
"""

import re
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pytest

FILTER = 52804
BOUNDED, BITROUND, FLOAT16, Q8_0 = 1, 2, 3, 11
MANUAL = Path(__file__).parents[2] / "docs" / "hdf5-and-zarr.md"


def float64(value: float) -> tuple[int, ...]:
    return struct.unpack("<2I", struct.pack("<d", value))


def bounded(abs_error: float = 0, rel_error: float = 0) -> tuple[int, ...]:
    return (BOUNDED, *float64(abs_error), *float64(rel_error))


def field(rows: int = 200, columns: int = 300) -> np.ndarray:
    y, x = np.mgrid[:rows, :columns]
    noise = np.random.default_rng(1).normal(size=(rows, columns))
    return (280 + 10 * np.sin(x / 40) * np.cos(y / 25) + 0.01 * noise).astype("f4")


def write(path: Path, data: np.ndarray, parameters: tuple[int, ...] = (), **options: Any) -> int:
    """Returns the stored size, having checked that no chunk bypassed the filter."""
    options.setdefault("chunks", data.shape)
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("data", data=data, compression=FILTER, compression_opts=parameters, **options)
        file.flush()
        chunks = [dataset.id.get_chunk_info(index) for index in range(dataset.id.get_num_chunks())]
        assert chunks and all(chunk.filter_mask == 0 for chunk in chunks)
        return sum(chunk.size for chunk in chunks)


def read(path: Path, name: str = "data") -> np.ndarray:
    with h5py.File(path) as file:
        return file[name][...]


def run(*command: str | Path, **options: Any) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "file.h5"


NUMBERS = ["u1", "i1", "<i2", ">u2", "<i4", ">i4", "<u8", ">i8", "<f2", ">f2", "<f4", ">f4", "<f8", ">f8", "c8", "c16"]
OTHERS = ["?", "S7", "S12", ">c8", np.longdouble, [("a", "u1"), ("b", "<f8")], [("x", "<f4"), ("y", "<f4")]]


@pytest.mark.parametrize("dtype", NUMBERS + OTHERS, ids=str)
def test_every_bit_of_every_type_comes_back(path: Path, dtype: Any) -> None:
    dtype = np.dtype(dtype)
    random = np.random.default_rng(2)
    values = random.integers(0, 2 if dtype.kind == "b" else 256, 35 * 21 * dtype.itemsize, "u1")
    data = values.view(dtype).reshape(35, 21)
    write(path, data, chunks=(16, 8))
    assert read(path).tobytes() == data.tobytes()


def test_the_type_the_shape_and_the_byte_order_are_used(path: Path) -> None:
    data = field()
    size = write(path, data)
    assert size == write(path, data.astype(">f4"))
    assert size < write(path, data.view("u1").ravel())
    # Each row is the one before it plus a little, which shows only to who knows a row's length.
    random = np.random.default_rng(2)
    rows = (random.integers(1 << 30, size=300) + random.integers(4, size=(200, 300)).cumsum(axis=0)).astype("i4")
    assert write(path, rows) < 0.9 * write(path, rows.ravel())
    with h5py.File(path, "w") as file:
        rival = file.create_dataset("data", data=data, chunks=data.shape, compression="gzip", shuffle=True)
        assert size < rival.id.get_storage_size()


def test_a_high_rank_keeps_to_16_parameters(path: Path) -> None:
    data = np.arange(2**10, dtype="i4").reshape([2] * 10)
    write(path, data)
    assert np.array_equal(read(path), data)
    with h5py.File(path) as file:
        assert file["data"].id.get_create_plist().get_filter(0)[2][10:] == (32, 2, 2, 2, 2, 2)


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8"])
def test_lossy_codecs_keep_their_bounds(path: Path, dtype: str) -> None:
    data = field().astype(dtype)
    exact = write(path, data)
    assert write(path, data, bounded(abs_error=0.05), chunks=(64, 128)) < exact / 4
    assert 0 < np.abs(read(path) - data).max() <= 0.05
    write(path, data, (BITROUND, 12))
    assert 0 < np.abs(read(path) / data - 1).max() <= 2**-13
    write(path, data, (FLOAT16,))
    assert np.array_equal(read(path), data.astype("f2"))


@pytest.mark.parametrize("fill", [1e20, -999.0, None])
def test_the_fill_value_is_kept_and_is_no_part_of_the_range(path: Path, fill: float | None) -> None:
    data = field()
    is_land = np.random.default_rng(3).random(data.shape) < (0 if fill is None else 0.2)
    bound = 1e-3 * np.ptp(data)
    data[is_land] = fill or 0
    # The chunks on two edges are padded with the fill value, which is 0 by default.
    write(path, data, bounded(rel_error=1e-3), chunks=(128, 128), fillvalue=fill)
    errors = np.abs(read(path) - data)
    assert not errors[is_land].any()
    assert 0 < errors.max() <= bound


def test_rounding_keeps_the_fill_value(path: Path) -> None:
    data = field()
    data[::3] = -9999
    write(path, data, (BITROUND, 10), fillvalue=-9999)
    errors = np.abs(read(path) - data)
    assert not errors[::3].any() and 0 < errors.max() <= 2**-11 * data.max()


@pytest.mark.parametrize(
    ("parameters", "dtype", "options", "words"),
    [
        ((99,), "f4", {}, "the codecs are 0"),
        ((0, 5), "f4", {}, "no use for"),
        ((BOUNDED,), "f4", {}, "needs a bound"),
        ((BOUNDED, 1), "f4", {}, "two parameters"),
        (bounded(abs_error=-1), "f4", {}, "abs_error"),
        ((BITROUND, 999), "f4", {}, "keep_bits"),
        ((FLOAT16,), "f4", {"fillvalue": 1e20}, "would change the fill value"),
        ((Q8_0,), "f4", {"fillvalue": np.nan}, "would change the fill value"),
        ((*bounded(rel_error=1e-3), *float64(-9999)), "f4", {"fillvalue": 1e20}, "the array's own"),
        ((BITROUND,), "i4", {}, "takes only float"),
        ((BITROUND,), "f4", {"shuffle": True}, "turn off shuffle"),
    ],
)
def test_bad_options_fail_when_the_dataset_is_created(
    path: Path, parameters: tuple[int, ...], dtype: str, options: dict[str, Any], words: str
) -> None:
    with h5py.File(path, "w") as file:
        with pytest.raises((ValueError, RuntimeError, OSError), match=f"ndpress: .*{words}"):
            file.create_dataset("data", (9, 9), dtype, compression=FILTER, compression_opts=parameters, **options)
        assert not file.keys()


@pytest.mark.parametrize("dtype", ["u1", "<i2", "<f4", ">f8"])
@pytest.mark.parametrize("earlier", [["shuffle"], ["fletcher32"], ["fletcher32", "shuffle"], ["deflate"]], ids=str)
def test_behind_other_filters_it_is_lossless(path: Path, dtype: str, earlier: list[str]) -> None:
    data = field(45, 33).astype(dtype)

    def create(file: h5py.File, parameters: tuple[int, ...]) -> h5py.Dataset:
        properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        properties.set_chunk((15, 11))
        for name in earlier:
            getattr(properties, f"set_{name}")()
        properties.set_filter(FILTER, h5py.h5z.FLAG_MANDATORY, parameters)
        datatype, space = h5py.h5t.py_create(data.dtype), h5py.h5s.create_simple(data.shape)
        return h5py.Dataset(h5py.h5d.create(file.id, b"data", datatype, space, properties))

    with h5py.File(path, "w") as file:
        with pytest.raises((ValueError, RuntimeError, OSError), match="must be the first filter"):
            create(file, (BITROUND,))
        create(file, ())[...] = data
    assert read(path).tobytes() == data.tobytes()


def test_a_chunk_that_is_damaged_cut_or_of_another_size_is_refused(path: Path) -> None:
    write(path, field(4, 8))
    with h5py.File(path) as file:
        smaller = file["data"].id.read_direct_chunk((0, 0))[1]
    write(path, field(8, 8))
    with h5py.File(path) as file:
        chunk = file["data"].id.read_direct_chunk((0, 0))[1]
    damaged = chunk[:40] + bytes([chunk[40] ^ 1]) + chunk[41:]
    for wrong, words in [(damaged, "checksum"), (chunk[:-1], "cut short"), (smaller, "has 128 bytes")]:
        with h5py.File(path, "r+") as file:
            file["data"].id.write_direct_chunk((0, 0), wrong)
        with pytest.raises(OSError, match="filter returned failure|ndpress: "):
            read(path)
        dump = subprocess.run(["h5dump", "--enable-error-stack", path], capture_output=True, text=True, check=False)
        assert dump.returncode != 0 and re.search(f"ndpress: .*{words}", dump.stderr)


def test_two_copies_of_hdf5_in_one_process_each_get_their_own_answers(path: Path) -> None:
    """netCDF4's wheel has another libhdf5 than h5py's, and either may load the filter first."""
    write(path, field())
    script = f"""
import xarray, netCDF4, numpy, h5py
data = xarray.open_dataset("{path}", engine="netcdf4")["data"].values
with h5py.File("{path}.2", "w") as file:
    file.create_dataset("data", data=data, compression={FILTER}, compression_opts=({BITROUND}, 23))
assert numpy.array_equal(netCDF4.Dataset("{path}.2")["data"][:], data)
"""
    run(sys.executable, "-c", script)
    assert np.array_equal(read(Path(f"{path}.2")), field())


def test_h5repack_may_change_the_chunks_and_h5dump_reads_them(path: Path) -> None:
    data = np.arange(600, dtype="i4").reshape(20, 30)
    write(path, data, chunks=(20, 30))
    other = path.with_name("other.h5")
    run("h5repack", "-l", "CHUNK=7x9", path, other)
    dump = run("h5dump", "--properties", "--noindex", other)
    assert f"FILTER_ID {FILTER}" in dump and "( 7, 9 )" in dump
    assert [int(number) for number in re.findall(r"\d+", dump.split("DATA {")[1])] == list(range(600))
    assert np.array_equal(read(other), data)


def test_the_commands_of_the_manual_run(tmp_path: Path) -> None:
    import netCDF4

    data = field()
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["temperature"] = data
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("y", data.shape[0])
        file.createDimension("x", data.shape[1])
        file.createVariable("temperature", "f4", ("y", "x"))[:] = data
    blocks = re.findall(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (commands,) = [block for block in blocks if "h5repack" in block]
    run("bash", "-ec", commands, cwd=tmp_path)

    bounds = {"exact.h5": 0, "rounded.h5": 290 * 2**-11, "exact.nc": 0, "bounded.nc": 0.01}
    for name, bound in bounds.items():
        error = np.abs(read(tmp_path / name, "temperature") - data).max()
        assert error <= bound and (error > 0) == (bound > 0), name
        with h5py.File(tmp_path / name) as file:
            assert file["temperature"].id.get_storage_size() < 0.6 * data.nbytes, name
