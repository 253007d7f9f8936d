"""The float casts give the bits that ml_dtypes and NumPy give."""

from typing import Any

import ml_dtypes
import numpy as np
import pytest
from binding import FLOATS, LEVELS, Array, Codec, bits

pytestmark = [
    pytest.mark.filterwarnings("ignore:(overflow|invalid value) encountered"),
    pytest.mark.parametrize("cpu", LEVELS),
    pytest.mark.parametrize("dtype", FLOATS, ids=str),
]

OURS = {"BFLOAT16": ml_dtypes.bfloat16, "FLOAT8_E4M3": ml_dtypes.float8_e4m3fn, "FLOAT8_E5M2": ml_dtypes.float8_e5m2}
LARGEST = {"FLOAT8_E4M3": 448.0, "FLOAT8_E5M2": 57344.0}
ND4JS = {"FLOAT16": np.float16, "FLOAT8": ml_dtypes.float8_e3m4}


def every(dtype: Any) -> Array:
    size = np.dtype(dtype).itemsize
    codes: Array = np.arange(256**size).astype(f"u{size}").view(dtype)
    return codes


def inputs(dtype: np.dtype[Any]) -> Array:
    """Every float16 and bfloat16 value, their midpoints, the neighbours of all those, and random bits."""
    if dtype.itemsize == 2:
        return every(dtype)
    grids = [every(narrow).astype(np.float64) for narrow in (np.float16, ml_dtypes.bfloat16)]
    marks = np.concatenate(grids + [(grid[:-1] + grid[1:]) / 2 for grid in grids]).astype(dtype)
    random = np.frombuffer(np.random.default_rng(1).bytes(dtype.itemsize << 20), dtype)
    return np.concatenate([marks, np.nextafter(marks, np.inf), np.nextafter(marks, -np.inf), random])


@pytest.mark.parametrize("name", OURS)
def test_encoding_differs_only_in_clamping(name: str, dtype: np.dtype[Any], cpu: str) -> None:
    values = inputs(dtype)
    expected = values.astype(OURS[name])
    if name in LARGEST:
        overflowed = np.isfinite(values) & ~np.isfinite(expected)
        expected[overflowed] = np.copysign(LARGEST[name], values[overflowed].astype(np.float64))
    np.testing.assert_array_equal(Codec(name, cpu).encode(values).view(bits(expected).dtype), bits(expected))


@pytest.mark.parametrize("name", ND4JS)
def test_nd4js_casts_round_through_float32(name: str, dtype: np.dtype[Any], cpu: str) -> None:
    values = inputs(dtype)
    values = values[~np.isnan(values)]
    expected = bits(values.astype(np.float32).astype(ND4JS[name]))
    np.testing.assert_array_equal(Codec(name, cpu).encode(values).view(expected.dtype), expected)


@pytest.mark.parametrize("name", OURS | ND4JS)
def test_every_code_decodes_alike(name: str, dtype: np.dtype[Any], cpu: str) -> None:
    codes = every((OURS | ND4JS)[name])
    found, expected = Codec(name, cpu).decode(codes, dtype, codes.size), codes.astype(np.float32).astype(dtype)
    nan = np.isnan(expected)
    np.testing.assert_array_equal(np.isnan(found), nan)
    np.testing.assert_array_equal(bits(found[~nan]), bits(expected[~nan]))
