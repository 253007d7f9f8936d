"""Q8_0 and Q4_0 are GGUF's blocks, with less error than the gguf package's quantizers.

`scripts/bench --only quantizers` compares the error on real models.
"""

from collections.abc import Iterable

import numpy as np
import pytest
from binding import LEVELS, Array, Codec, bits
from gguf.constants import GGMLQuantizationType
from gguf.quants import dequantize, quantize

GAINS = {"Q8_0": 0.10, "Q4_0": 0.04}
"""The least share by which the search lowers the RMSE."""

pytestmark = pytest.mark.parametrize("name", GAINS)


def weights(lowest_power: int) -> Array:
    """Normal values, whose deviation changes from block to block."""
    random = np.random.default_rng(2)
    deviations = np.logspace(lowest_power, lowest_power + 1, 8192).repeat(32)
    return random.normal(0, deviations).astype(np.float32)


def gain(name: str, tensors: Iterable[Array]) -> float:
    """How much lower our RMSE is than that of gguf's quantizer, when gguf dequantizes both."""
    kind, codec, squares = GGMLQuantizationType[name], Codec(name), np.zeros(2)
    for tensor in tensors:
        padded = np.pad(tensor.ravel().astype(np.float32), (0, -tensor.size % 32))
        payloads = codec.encode(tensor), quantize(padded, kind)
        squares += [np.square(dequantize(payload, kind) - padded).sum(dtype=np.float64) for payload in payloads]
    return float(1 - np.sqrt(squares[0] / squares[1]))


@pytest.mark.parametrize("cpu", LEVELS)
@pytest.mark.parametrize("power", [-9, -6, -2, 3])
def test_without_the_search_the_bytes_are_ggufs(name: str, power: int, cpu: str) -> None:
    values = np.concatenate([weights(power), np.zeros(32, np.float32)])
    expected = quantize(values, GGMLQuantizationType[name])
    np.testing.assert_array_equal(Codec(name, cpu, search="false").encode(values), expected)


@pytest.mark.parametrize("cpu", LEVELS)
@pytest.mark.parametrize("power", [-42, -6, -2, 30])
def test_gguf_dequantizes_to_the_same_finite_values(name: str, power: int, cpu: str) -> None:
    values, codec = weights(power)[:-5], Codec(name, cpu)
    payload = codec.encode(values)
    expected = dequantize(payload, GGMLQuantizationType[name])[: values.size]
    assert np.isfinite(expected).all()
    np.testing.assert_array_equal(bits(codec.decode(payload, np.float32, values.size)), bits(expected))


def test_the_search_lowers_the_error(name: str) -> None:
    assert gain(name, [weights(-2)]) >= GAINS[name]
