import pickle

import ml_dtypes
import ndpress
import numpy as np
import pytest
from ndpress import compress, decompress
from support import assert_same, weights

RECORD = np.dtype([("id", ">i4"), ("at", "<f8"), ("tag", "S3")])
NUMBERS = ["?", "i1", "u1", "<i2", ">i2", "u2", "i4", ">u4", "i8", "u8", "f2", ">f2", "f4", ">f4", "f8", ">c8", "c16"]
ML_DTYPES = ["bfloat16", "float8_e4m3fn", "float8_e4m3", "float8_e5m2", "float8_e8m0fnu", "int4"]
TYPES = [*NUMBERS, "g", "M8[ns]", ">m8[s]", "S5", "U3", RECORD, *(getattr(ml_dtypes, name) for name in ML_DTYPES)]
VIEWS = {
    "whole": lambda array: array,
    "transposed": lambda array: array.T,
    "permuted": lambda array: array.transpose(1, 0, 2),
    "stepped": lambda array: array[::-1, 1::2, ::-3],
    "broadcast": lambda array: np.broadcast_to(array[0, :, :1], (2, 5, 3)),
    "scalar": lambda array: array[1, 2, 3, ...],
    "empty": lambda array: array[:, :0],
}


def sample(dtype, seed=0):
    array = np.zeros((4, 5, 6), dtype)
    # Padding, as in a record or a long double, need not survive NumPy's own copies.
    array[...] = np.random.default_rng(seed).integers(1, 7, array.shape).astype("i8")
    return array


def assert_equal(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert np.array_equal(actual, expected)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_every_type_and_layout_comes_back(dtype):
    for view in VIEWS.values():
        array, base = view(sample(dtype)), view(sample(dtype, seed=1))
        result = decompress(compress(array))
        assert_equal(result, array)
        assert result.flags.writeable
        delta = compress(array, base=base)
        assert_equal(decompress(delta, base=base), array)
        for order in "CF":
            out = np.zeros(array.shape, dtype, order)
            assert decompress(delta, base=base, out=out) is out
            assert_equal(out, array)
            out = np.array(base, order=order)
            assert_equal(decompress(delta, base=out, out=out), array)


def test_every_bit_pattern_survives():
    array = np.random.default_rng(0).integers(0, 2**32, 10_000, np.uint32).view("f4")
    assert_same(decompress(compress(array)), array)


def test_a_field_of_records_is_unaligned_and_big_endian():
    records = sample(RECORD)
    for name in "id", "at":
        assert_equal(decompress(compress(records[name])), records[name])


def test_a_large_frame_is_an_ordinary_bytes_object():
    array = weights(9 << 20)
    frame = compress(array, "NOOP")
    assert type(frame) is bytes and array.nbytes < len(frame) < array.nbytes + 100
    frame = compress(array, "BFLOAT16")
    assert pickle.loads(pickle.dumps(frame)) == frame and hash(frame) == hash(bytes(bytearray(frame)))
    assert_same(decompress(frame), array.astype(ml_dtypes.bfloat16).astype("f4"))


def test_six_floats_take_at_most_72_bytes():
    assert len(compress(weights(6))) <= 72


def test_options_reach_the_codec():
    array = weights(100, 100)
    for frame in compress(array, "BOUNDED", abs_error=np.float32(0.25)), compress(array, "bounded,abs_error=0.25"):
        assert 0.1 < np.abs(decompress(frame) - array).max() <= 0.25
        assert ndpress.frame_info(frame) == ndpress.FrameInfo(array.dtype, (100, 100), "C", "BOUNDED", False)
    with pytest.raises(ValueError, match="abs_error"):
        compress(array, "BOUNDED")
    with pytest.raises(KeyError, match="ZIPPY"):
        compress(array, "ZIPPY")
    with pytest.raises(ValueError, match="datetime64"):
        compress(sample("M8[s]"), "FLOAT16")


def test_a_value_that_sets_the_range_is_pointed_out():
    array = np.where(weights(1000) > 2, np.float32(-1e30), weights(1000, seed=1))
    with pytest.warns(ndpress.NdpressWarning, match="fill_value"):
        compress(array, "BOUNDED", rel_error=1e-3)
    assert np.abs(decompress(compress(array, "BOUNDED", rel_error=1e-3, fill_value=array.min())) - array).max() < 0.01


def test_a_delta_is_small_and_needs_its_base():
    base = weights(100_000)
    array = base.copy()
    array[::100] += 1
    delta = compress(array, base=base)
    assert len(delta) < len(compress(array)) / 10
    for wrong in None, array, base[1:], base.view("i4"):
        with pytest.raises(ValueError, match="base"):
            decompress(delta, base=wrong)
    rounded = base.astype(ml_dtypes.bfloat16)
    assert_same(decompress(compress(array, base=rounded), base=rounded), array)


def test_out_may_overlap_the_base():
    memory = weights(1001)
    array = memory[:-1] * 2
    assert_same(decompress(compress(array, base=memory[:-1]), base=memory[:-1], out=memory[1:]), array)


def test_a_wrong_out_is_refused_untouched():
    frame, read_only = compress(weights(4, 6)), np.zeros((4, 6), "f4")
    read_only.flags.writeable = False
    for out, why in (read_only, "read-only"), (np.zeros((6, 4), "f4"), "shape"), (np.zeros((4, 6), "i4"), "type"):
        with pytest.raises(ndpress.ArgumentError, match=why):
            decompress(frame, out=out)
        assert not out.any()


@pytest.mark.parametrize("codec", ["EXACT", "FLOAT16"])
def test_a_cut_or_damaged_frame_is_refused(codec):
    frame = compress(weights(30), codec)
    for at in range(len(frame)):
        for bad in frame[:at], frame[:at] + bytes([frame[at] ^ 4]) + frame[at + 1 :]:
            with pytest.raises((ndpress.CorruptError, ndpress.UnsupportedError)):
                decompress(bad)


def test_a_frame_never_gives_pointers():
    words = ndpress._dtypes.lend(np.ones((3, 2), "u4"))
    for text in "numpy:'|O'", "numpy:[('a', '|O')]", "numpy:'<U9'", "numpy:print(1)", "object", "ml_dtypes:finfo":
        with pytest.raises(ndpress.NdpressError):
            decompress(ndpress._native.Codec("EXACT").encode(words, None, False, text))


def test_what_would_lose_something_is_refused():
    for array in np.array([1, None]), np.zeros(2, [("a", "O")]), np.ma.masked_equal([1, 2], 2):
        with pytest.raises(ndpress.UnsupportedError, match="objects|mask"):
            compress(array)


def test_max_bytes_limits_a_frame():
    frame = compress(np.zeros(1 << 20))
    ndpress.configure(max_bytes=1 << 20)
    try:
        with pytest.raises(ndpress.LimitError, match="max_bytes"):
            decompress(frame)
    finally:
        ndpress.configure(max_bytes="64GiB")
