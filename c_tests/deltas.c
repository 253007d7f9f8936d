// Deltas and frames on the caller's own memory.
#include "arrays.h"

#define INVALID NDPRESS_ERR_INVALID_ARGUMENT
enum { ROWS = 40, COLUMNS = 50, WEIGHTS = ROWS * COLUMNS, BYTES = WEIGHTS * sizeof(float), ROOM = BYTES + 200 };
#define MATRIX NDPRESS_FLOAT32, DIMS(ROWS, COLUMNS)

static float before[WEIGHTS], after[WEIGHTS], weights[WEIGHTS];
static unsigned char delta[ROOM];

// Makes `after` from `before` by changing one weight in 50, and `weights` a copy of `before`.
static void take_a_step(void) {
    noise(before, WEIGHTS, 1);
    memcpy(after, before, BYTES);
    memcpy(weights, before, BYTES);
    for (size_t i = 0; i < WEIGHTS; i += 50) after[i] *= 1.001f;
}

TEST(an_update_is_applied_in_place_and_only_once) {
    ndpress_codec *codec = codec_named(NULL, "EXACT");
    size_t bound, len;
    take_a_step();
    OK(ndpress_encode_bound(codec, MATRIX, &bound, ERR));
    CHECK(bound <= ROOM);
    FAILS(ndpress_encode_delta(codec, MATRIX, before, BYTES, after, BYTES, delta, bound - 1, &len, ERR),
          NDPRESS_ERR_TOO_SMALL, "bound");
    OK(ndpress_encode_delta(codec, MATRIX, before, BYTES, after, BYTES, delta, bound, &len, ERR));
    CHECK(len < BYTES / 20);

    delta[len / 2] ^= 1;
    FAILS(ndpress_decode_delta(codec, MATRIX, weights, BYTES, delta, len, weights, BYTES, ERR), NDPRESS_ERR_CORRUPT,
          "checksum");
    CHECK(memcmp(weights, before, BYTES) == 0);
    delta[len / 2] ^= 1;

    OK(ndpress_decode_delta(codec, MATRIX, weights, BYTES, delta, len, weights, BYTES, ERR));
    CHECK(memcmp(weights, after, BYTES) == 0);
    FAILS(ndpress_decode_delta(codec, MATRIX, weights, BYTES, delta, len, weights, BYTES, ERR), INVALID, "already");
    CHECK(memcmp(weights, after, BYTES) == 0);

    memset(weights, 0, BYTES);
    OK(ndpress_decode_delta(codec, MATRIX, before, BYTES, delta, len, weights, BYTES, ERR));
    CHECK(memcmp(weights, after, BYTES) == 0);
    FAILS(ndpress_decode(codec, MATRIX, delta, len, weights, BYTES, ERR), INVALID, "is a delta");
    ndpress_codec_free(codec);
}

TEST(memory_that_does_not_suit_a_delta_is_refused) {
    ndpress_codec *codec = codec_named(NULL, "EXACT"), *gzip = codec_named(NULL, "GZIP");
    size_t len;
    take_a_step();
    CHECK(ndpress_codec_takes_base(codec) && !ndpress_codec_takes_base(gzip));
    FAILS(ndpress_encode_delta(gzip, MATRIX, before, BYTES, after, BYTES, delta, ROOM, &len, ERR),
          NDPRESS_ERR_UNSUPPORTED, "takes no base");
    FAILS(ndpress_encode_delta(codec, MATRIX, NULL, BYTES, after, BYTES, delta, ROOM, &len, ERR), INVALID, "`base`");
    FAILS(ndpress_encode_delta(codec, MATRIX, before, 8, after, BYTES, delta, ROOM, &len, ERR), INVALID, "base has 8");
    FAILS(ndpress_encode_delta(codec, MATRIX, delta, BYTES, after, BYTES, delta, ROOM, &len, ERR), INVALID, "overlap");
    OK(ndpress_encode_delta(codec, MATRIX, before, BYTES, after, BYTES, delta, ROOM, &len, ERR));
    FAILS(ndpress_decode_delta(codec, MATRIX, weights, BYTES, delta, len, weights + 1, BYTES - 4, ERR), INVALID,
          "overlap");
    FAILS(ndpress_decode_delta(codec, MATRIX, weights, BYTES, delta, len, weights, BYTES - 1, ERR),
          NDPRESS_ERR_TOO_SMALL, "destination");
    CHECK(memcmp(weights, before, BYTES) == 0);

    OK(ndpress_encode_delta(codec, NDPRESS_FLOAT32, DIMS(0), NULL, 0, NULL, 0, NULL, 0, &len, ERR));
    OK(ndpress_decode_delta(codec, NDPRESS_FLOAT32, DIMS(0), NULL, 0, NULL, len, NULL, 0, ERR));
    ndpress_codec_free(codec);
    ndpress_codec_free(gzip);
}

TEST(a_frame_tells_what_it_holds_and_decodes_in_place) {
    ndpress_codec *codec = codec_named(NULL, "EXACT");
    ndpress_frame_info info = {.struct_size = sizeof info};
    size_t bound, len;
    take_a_step();
    OK(ndpress_frame_bound(codec, MATRIX, NDPRESS_ORDER_F, &bound, ERR));
    CHECK(bound <= ROOM);
    OK(ndpress_encode_frame(codec, MATRIX, NDPRESS_ORDER_F, false, before, BYTES, after, BYTES, delta, bound, &len, ERR));
    OK(ndpress_frame_read_info(delta, len, &info, ERR));
    CHECK(info.dtype == NDPRESS_FLOAT32 && info.rank == 2 && info.shape[0] == ROWS && info.shape[1] == COLUMNS);
    CHECK(info.order == NDPRESS_ORDER_F && info.nbytes == BYTES && strcmp(info.codec, "EXACT") == 0);
    CHECK(info.is_built_in && info.is_delta && !info.is_big_endian);
    FAILS(ndpress_frame_read_info(delta, len - 1, &info, ERR), NDPRESS_ERR_CORRUPT, "cut short");
    FAILS(ndpress_decode_frame(NULL, NULL, 0, delta, len, weights, BYTES, ERR), INVALID, "needs the base");
    OK(ndpress_decode_frame(NULL, weights, BYTES, delta, len, weights, BYTES, ERR));
    CHECK(memcmp(weights, after, BYTES) == 0);

    OK(ndpress_encode_frame(codec, MATRIX, NDPRESS_ORDER_C, true, NULL, 0, before, BYTES, delta, ROOM, &len, ERR));
    FAILS(ndpress_decode_frame(NULL, NULL, 0, delta, len, weights, BYTES - 1, ERR), NDPRESS_ERR_TOO_SMALL, "needs 8000");
    OK(ndpress_decode_frame(NULL, NULL, 0, delta, len, weights, BYTES, ERR));
    CHECK(memcmp(weights, before, BYTES) == 0);
    ndpress_codec_free(codec);
}

TEST(an_array_goes_through_a_frame) {
    ndpress_codec *codec = codec_named(NULL, "EXACT");
    ndpress_array *array = counting(DIMS(2, 3)), *base = zeros(DIMS(2, 3)), *back;
    ndpress_array *const bases[] = {NULL, base};
    for (size_t i = 0; i < COUNT(bases); i++) {
        ndpress_bytes *frame;
        OK(ndpress_array_to_frame(codec, array, bases[i], &frame, ERR));
        OK(ndpress_array_from_frame(NULL, ndpress_bytes_data(frame), ndpress_bytes_len(frame), bases[i], &back, ERR));
        CHECK(has_shape(back, DIMS(2, 3)) && holds(back, FLOATS(0, 1, 2, 3, 4, 5), 0));
        ndpress_bytes_free(frame);
        ndpress_array_free(back);
    }
    FAILS(ndpress_array_from_frame(NULL, "no frame", 8, NULL, &back, ERR), NDPRESS_ERR_CORRUPT, "not an ndpress frame");
    FREE_ARRAYS(array, base);
    ndpress_codec_free(codec);
}

TEST(the_parameters_of_the_hdf5_filter_hold_the_options) {
    ndpress_codec *codec = codec_named(NULL, "BOUNDED");
    uint32_t parameters[NDPRESS_HDF5_PARAMETER_COUNT];
    FAILS(ndpress_hdf5_parameters(codec, parameters, ERR), INVALID, "needs a bound");
    OK(ndpress_codec_set(codec, "abs_error", "0.5", ERR));
    OK(ndpress_hdf5_parameters(codec, parameters, ERR));
    CHECK(parameters[0] == 1 && parameters[1] == 0 && parameters[2] == 0x3FE00000 && parameters[4] == 0);
    ndpress_codec_free(codec);
}
