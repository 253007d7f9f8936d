// Bad input gives a status and a message that names the cause, and leaves every handle and input as it was.
#include <stdlib.h>

#include "arrays.h"

#define INVALID NDPRESS_ERR_INVALID_ARGUMENT

static const float five[] = {1, 2, 3, 4, 5};

static bool is_filled(const unsigned char *bytes, size_t len) {
    while (len > 0 && bytes[len - 1] == 0xAB) len--;
    return len == 0;
}

TEST(err_may_be_null_and_is_cleared_on_success) {
    ndpress_codec *codec = (ndpress_codec *)&codec;
    ndpress_error *err = (ndpress_error *)&err;
    CHECK(ndpress_codec_new(NULL, "nonesuch", &codec, NULL) == NDPRESS_ERR_NOT_FOUND && codec == NULL);
    CHECK(ndpress_codec_new(NULL, "NOOP", &codec, &err) == NDPRESS_OK && err == NULL);
    CHECK(*ndpress_error_message(NULL) == '\0');
    ndpress_codec_free(codec);
}

TEST(an_unknown_codec_or_option_lists_the_known_ones) {
    ndpress_codec *codec;
    FAILS(ndpress_codec_new(NULL, "lzma", &codec, ERR), NDPRESS_ERR_NOT_FOUND, "\"lzma\"");
    FAILS(ndpress_codec_new(NULL, "lzma", &codec, ERR), NDPRESS_ERR_NOT_FOUND, "FLOAT16");
    FAILS(ndpress_codec_new(NULL, "\xff", &codec, ERR), INVALID, "not UTF-8");
    FAILS(ndpress_codec_new_at(NULL, 1000, &codec, ERR), INVALID, "1000");
    codec = codec_named(NULL, "THRESHOLD");
    FAILS(ndpress_codec_set(codec, "step", "1", ERR), NDPRESS_ERR_NOT_FOUND, "\"step\"; its options are threshold");
    ndpress_codec_free(codec);
}

TEST(a_wrong_source_type_is_named) {
    ndpress_codec *codec = codec_named(NULL, "FLOAT16");
    ndpress_array *array, *packed;
    size_t bound;
    OK(ndpress_array_zeros(NDPRESS_INT32, DIMS(4), NDPRESS_ORDER_C, &array, ERR));
    FAILS(ndpress_array_compress(array, codec, &packed, ERR), NDPRESS_ERR_UNSUPPORTED, "does not take int32");
    FAILS(ndpress_array_compress_in_place(array, codec, ERR), NDPRESS_ERR_UNSUPPORTED, "does not take int32");
    FAILS(ndpress_encode_bound(codec, 99, DIMS(4), &bound, ERR), NDPRESS_ERR_UNSUPPORTED, "99");
    FAILS(ndpress_encode_bound(codec, NDPRESS_UTF8, DIMS(4), &bound, ERR), NDPRESS_ERR_UNSUPPORTED, "utf8");
    CHECK(packed == NULL && !ndpress_array_is_compressed(array));
    ndpress_array_free(array);
    ndpress_codec_free(codec);
}

TEST(a_short_destination_is_refused_and_untouched) {
    unsigned char dst[19];
    memset(dst, 0xAB, sizeof dst);
    ndpress_array *array = vector_of(five, 5);
    FAILS(ndpress_array_copy_to(array, NDPRESS_ORDER_C, dst, sizeof dst, ERR), NDPRESS_ERR_TOO_SMALL, "needs 20");
    CHECK(is_filled(dst, sizeof dst));
    ndpress_array_free(array);

    for (size_t c = 0; c < ndpress_context_codec_count(NULL); c++) {
        ndpress_codec *codec = usable_codec(NULL, c);
        size_t bound, len;
        OK(ndpress_encode_bound(codec, NDPRESS_FLOAT32, DIMS(5), &bound, ERR));
        unsigned char *payload = memset(malloc(bound), 0xAB, bound);
        FAILS(ndpress_encode(codec, NDPRESS_FLOAT32, DIMS(5), five, 20, payload, bound - 1, &len, ERR),
              NDPRESS_ERR_TOO_SMALL, "bound");
        FAILS(ndpress_encode(codec, NDPRESS_FLOAT32, DIMS(5), five, 16, payload, bound, &len, ERR), INVALID,
              "16 bytes");
        CHECK(is_filled(payload, bound));
        OK(ndpress_encode(codec, NDPRESS_FLOAT32, DIMS(5), five, 20, payload, bound, &len, ERR));
        FAILS(ndpress_decode(codec, NDPRESS_FLOAT32, DIMS(5), payload, len, dst, sizeof dst, ERR),
              NDPRESS_ERR_TOO_SMALL, "needs 20");
        CHECK(is_filled(dst, sizeof dst));
        free(payload);
        ndpress_codec_free(codec);
    }
}

TEST(a_cut_or_oversized_payload_is_refused) {
    float values[40], back[40];
    noise(values, COUNT(values), 1);
    for (size_t c = 0; c < ndpress_context_codec_count(NULL); c++) {
        ndpress_codec *codec = usable_codec(NULL, c);
        size_t bound, len;
        OK(ndpress_encode_bound(codec, NDPRESS_FLOAT32, DIMS(40), &bound, ERR));
        unsigned char *payload = calloc(bound + 8, 1);
        OK(ndpress_encode(codec, NDPRESS_FLOAT32, DIMS(40), values, sizeof values, payload, bound, &len, ERR));
        for (size_t given = 0; given <= len + 8; given++) {
            if (given == len) continue;
            FAILS(ndpress_decode(codec, NDPRESS_FLOAT32, DIMS(40), payload, given, back, sizeof back, ERR),
                  NDPRESS_ERR_CORRUPT, ndpress_codec_name(codec));
        }
        free(payload);
        ndpress_codec_free(codec);
    }
}

TEST(an_impossible_shape_is_refused) {
    ndpress_array *array;
    ndpress_buffer *buffer;
    FAILS(ndpress_array_zeros(NDPRESS_FLOAT32, DIMS(INT64_MAX, 4), 'c', &array, ERR), NDPRESS_ERR_LIMIT, "overflows");
    FAILS(ndpress_array_zeros(NDPRESS_FLOAT32, DIMS(2, -3), 'c', &array, ERR), INVALID, "-3");
    FAILS(ndpress_array_zeros(NDPRESS_FLOAT32, DIMS(2), 'x', &array, ERR), INVALID, "NDPRESS_ORDER_C");
    FAILS(ndpress_array_zeros(NDPRESS_FLOAT32, DIMS(INT64_C(1) << 58), 'c', &array, ERR), NDPRESS_ERR_OUT_OF_MEMORY,
          "1152921504606846976 bytes");
    OK(ndpress_buffer_zeros(NDPRESS_FLOAT32, 6, &buffer, ERR));
    FAILS(ndpress_array_from_buffer(buffer, DIMS(2, 3), 'c', NULL, 1, &array, ERR), INVALID, "7 elements");
    CHECK(ndpress_array_from_buffer(buffer, DIMS(2), 'c', (int64_t[]){-1}, 0, &array, NULL) != NDPRESS_OK);
    CHECK(ndpress_array_from_buffer(buffer, DIMS(3), 'c', (int64_t[]){INT64_MIN}, 0, &array, NULL) != NDPRESS_OK);
    ndpress_buffer_free(buffer);

    for (size_t c = 0; c < ndpress_context_codec_count(NULL); c++) {
        ndpress_codec *codec = usable_codec(NULL, c);
        size_t bound;
        FAILS(ndpress_encode_bound(codec, NDPRESS_FLOAT32, DIMS(INT64_C(1) << 32, INT64_C(1) << 32), &bound, ERR),
              NDPRESS_ERR_LIMIT, "overflows");
        ndpress_codec_free(codec);
    }
}

TEST(a_null_pointer_is_named) {
    ndpress_codec *codec = codec_named(NULL, "NOOP"), *other;
    ndpress_array *array = vector_of(five, 5), *result;
    float dst[5];
    size_t len;
    FAILS(ndpress_context_new(NULL, ERR), INVALID, "`out` is NULL");
    FAILS(ndpress_context_set(NULL, NULL, "1", ERR), INVALID, "`key` is NULL");
    FAILS(ndpress_codec_new(NULL, NULL, &other, ERR), INVALID, "`name` is NULL");
    FAILS(ndpress_codec_set(NULL, "a", "b", ERR), INVALID, "`codec` is NULL");
    FAILS(ndpress_encode_bound(codec, NDPRESS_FLOAT32, NULL, 1, &len, ERR), INVALID, "`shape` is NULL");
    FAILS(ndpress_encode(codec, NDPRESS_FLOAT32, DIMS(5), NULL, 20, dst, 20, &len, ERR), INVALID, "`src` is NULL");
    FAILS(ndpress_encode(codec, NDPRESS_FLOAT32, DIMS(5), five, 20, dst, 20, NULL, ERR), INVALID, "`written` is NULL");
    FAILS(ndpress_decode(codec, NDPRESS_FLOAT32, DIMS(5), five, 20, NULL, 20, ERR), INVALID, "`dst` is NULL");
    FAILS(ndpress_array_compress(NULL, codec, &result, ERR), INVALID, "`array` is NULL");
    FAILS(ndpress_array_compress(array, NULL, &result, ERR), INVALID, "`codec` is NULL");
    FAILS(ndpress_array_auto_decompress((ndpress_array *[]){array, NULL}, 2, ERR), INVALID, "`arrays[1]` is NULL");
    CHECK(ndpress_array_rank(NULL) == 0 && ndpress_array_shape(NULL) == NULL && !ndpress_array_is_compressed(NULL));
    CHECK(ndpress_codec_name(NULL) == NULL && ndpress_bytes_len(NULL) == 0 && ndpress_buffer_count(NULL) == 0);
    ndpress_array_free(array);
    ndpress_codec_free(codec);
}

TEST(input_and_output_must_not_overlap) {
    ndpress_codec *codec = codec_named(NULL, "FLOAT16");
    float values[5] = {1, 2, 3, 4, 5};
    size_t len;
    FAILS(ndpress_encode(codec, NDPRESS_FLOAT32, DIMS(5), values, 20, values + 1, 10, &len, ERR), INVALID, "overlap");
    CHECK(memcmp(values, five, sizeof five) == 0);
    OK(ndpress_encode(codec, NDPRESS_FLOAT32, DIMS(3), values, 12, values + 3, 8, &len, ERR));
    ndpress_codec_free(codec);
}

TEST(compressing_twice_is_refused) {
    ndpress_codec *codec = codec_named(NULL, "GZIP");
    ndpress_array *array = vector_of(five, 5), *once = compressed(array, "INT8"), *twice;
    FAILS(ndpress_array_compress(once, codec, &twice, ERR), NDPRESS_ERR_INVALID_STATE, "already compressed with INT8");
    FAILS(ndpress_array_compress_in_place(once, codec, ERR), NDPRESS_ERR_INVALID_STATE, "already compressed");
    CHECK(ndpress_array_is_compressed(once) && holds(once, five, 5, 0));
    FREE_ARRAYS(array, once);
    ndpress_codec_free(codec);
}

TEST(a_view_is_not_compressed_in_place) {
    ndpress_codec *codec = codec_named(NULL, "INT8");
    ndpress_array *array = vector_of(FLOATS(0.5f, 1.5f)), *view;
    OK(ndpress_array_slice(array, 1, 0, 1, 1, &view, ERR));
    FAILS(ndpress_array_compress_in_place(view, codec, ERR), NDPRESS_ERR_INVALID_STATE, "a view");
    CHECK(!ndpress_array_is_compressed(array) && holds(array, FLOATS(0.5f, 1.5f), 0));
    FREE_ARRAYS(array, view);
    ndpress_codec_free(codec);
}

TEST(a_damaged_array_stays_compressed_and_so_do_its_companions) {
    const ndpress_descriptor descriptor = {.struct_size = sizeof descriptor, .codec = "GZIP", .is_built_in = true,
                                           .count = 1, .element_size = 4, .original_len = 4, .compressed_len = 4};
    ndpress_array *plain = vector_of(five, 5), *arrays[2] = {compressed(plain, "GZIP")};
    ndpress_buffer *buffer;
    OK(ndpress_buffer_from_payload(NULL, &descriptor, "junk", 4, &buffer, ERR));
    OK(ndpress_array_from_buffer(buffer, DIMS(1), NDPRESS_ORDER_C, NULL, 0, &arrays[1], ERR));
    FAILS(ndpress_array_auto_decompress(arrays, 2, ERR), NDPRESS_ERR_CORRUPT, "GZIP");
    CHECK(ndpress_array_is_compressed(arrays[0]) && ndpress_array_is_compressed(arrays[1]));
    FREE_ARRAYS(plain, arrays[0], arrays[1]);
    ndpress_buffer_free(buffer);
}

TEST(the_structs_that_come_in_lists_keep_their_size) {
    CHECK(sizeof(ndpress_option) == 3 * sizeof(char *));
    CHECK(sizeof(ndpress_pair) == 2 * (sizeof(char *) + sizeof(size_t)));
}

TEST(a_struct_may_be_longer_but_not_shorter) {
    struct {
        ndpress_descriptor known;
        int64_t later;
    } grown = {{.struct_size = sizeof grown, .codec = "NOOP", .is_built_in = true}, 0};
    ndpress_bytes *form, *refused;
    OK(ndpress_descriptor_to_bytes(&grown.known, &form, ERR));
    grown.later = 7;
    FAILS(ndpress_descriptor_to_bytes(&grown.known, &refused, ERR), NDPRESS_ERR_UNSUPPORTED, "newer ndpress");
    OK(ndpress_descriptor_from_bytes(ndpress_bytes_data(form), 40, &grown.known, ERR));
    CHECK(grown.later == 7 && grown.known.struct_size == sizeof grown);
    grown.known.struct_size = 0;
    FAILS(ndpress_descriptor_from_bytes(ndpress_bytes_data(form), 40, &grown.known, ERR), INVALID, "struct_size");
    ndpress_bytes_free(form);
}
