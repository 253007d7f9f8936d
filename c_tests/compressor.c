// Compressed arrays and buffers, beyond junit.c: what ND4J's other tests pin, and where ndpress differs.
#include <math.h>

#include "arrays.h"

static ndpress_descriptor descriptor_of(const ndpress_array *array) {
    ndpress_descriptor descriptor = {.struct_size = sizeof descriptor};
    ndpress_buffer *buffer;
    OK(ndpress_array_buffer(array, &buffer, ERR));
    OK(ndpress_buffer_descriptor(buffer, &descriptor, ERR));
    ndpress_buffer_free(buffer);
    return descriptor;
}

TEST(codecs_are_listed_with_their_kind_and_options) {
    ndpress_codec *threshold = codec_named(NULL, "threshold"), *gzip = codec_named(NULL, "gzip");
    ndpress_bytes *value;
    CHECK(!ndpress_codec_is_lossless(threshold) && ndpress_codec_is_lossless(gzip) && ndpress_codec_is_built_in(gzip));
    CHECK(!ndpress_codec_accepts(threshold, NDPRESS_INT32) && ndpress_codec_accepts(gzip, NDPRESS_INT32));
    CHECK(*ndpress_codec_summary(gzip) && ndpress_codec_option_count(threshold) == 1);
    const ndpress_option *option = ndpress_codec_option(threshold, 0);
    CHECK(strcmp(option->key, "threshold") == 0 && strcmp(option->default_value, "0.001") == 0 && *option->help);
    CHECK(ndpress_codec_option(threshold, 1) == NULL);
    OK(ndpress_codec_set(threshold, "threshold", "0.5", ERR));
    FAILS(ndpress_codec_set(threshold, "threshold", "half", ERR), NDPRESS_ERR_INVALID_ARGUMENT, "half");
    OK(ndpress_codec_get(threshold, "threshold", &value, ERR));
    CHECK(strcmp(ndpress_bytes_data(value), "0.5") == 0);
    ndpress_bytes_free(value);
    ndpress_codec_free(threshold);
    ndpress_codec_free(gzip);
}

TEST(bounded_needs_a_bound_and_keeps_it) {
    ndpress_codec *codec = codec_named(NULL, "BOUNDED");
    ndpress_array *array = noisy(DIMS(40, 50)), *packed;
    FAILS(ndpress_array_compress(array, codec, &packed, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "abs_error");
    OK(ndpress_array_set(array, DIMS(1, 1), NDPRESS_FLOAT32, &(float){NAN}, ERR));
    OK(ndpress_array_set(array, DIMS(2, 2), NDPRESS_FLOAT32, &(float){3e38f}, ERR));
    OK(ndpress_codec_set(codec, "abs_error", "0.01", ERR));
    OK(ndpress_array_compress(array, codec, &packed, ERR));
    CHECK(equal(packed, array, 0.01) && !equal(packed, array, 0.005));
    // 400 steps of 0.02 take under 9 bits.
    CHECK(descriptor_of(packed).compressed_len < 40 * 50 * 12 / 8);
    FREE_ARRAYS(array, packed);
    ndpress_codec_free(codec);
}

TEST(bitround_keeps_the_first_bits_of_small_and_large_values) {
    ndpress_codec *codec = codec_named(NULL, "BITROUND");
    ndpress_array *array = vector_of(FLOATS(0x1.3p-100f, -0x1.5p0f, 0x1.fp127f)), *packed;
    FAILS(ndpress_codec_set(codec, "keep_bits", "53", ERR), NDPRESS_ERR_INVALID_ARGUMENT, "keep_bits");
    OK(ndpress_codec_set(codec, "keep_bits", "3", ERR));
    OK(ndpress_array_compress(array, codec, &packed, ERR));
    CHECK(holds(packed, FLOATS(0x1.4p-100f, -0x1.4p0f, 0x1.ep127f), 0));
    FREE_ARRAYS(array, packed);
    ndpress_codec_free(codec);
}

TEST(multiplying_in_place_decompresses) {
    static const struct {
        const char *codec;
        double last, tolerance;
    } cases[] = {{"GZIP", 100, 0}, {"FLOAT16", 100, 0.1}, {"INT16", 2500, 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        ndpress_array *source = linspace(1, cases[i].last, 2500), *array = compressed(source, cases[i].codec);
        OK(ndpress_array_apply_scalar(array, array, NDPRESS_OP_MULTIPLY, NDPRESS_FLOAT64, &(double){1}, ERR));
        CHECK(!ndpress_array_is_compressed(array) && equal(array, source, cases[i].tolerance));
        FREE_ARRAYS(source, array);
    }
}

TEST(reading_elements_leaves_the_array_compressed) {
    ndpress_array *source = linspace(1, 100, 2500), *array = compressed(source, "GZIP");
    for (int64_t i = 0; i < 2500; i++) {
        float found, expected;
        OK(ndpress_array_get(array, DIMS(0, i), NDPRESS_FLOAT32, &found, ERR));
        OK(ndpress_array_get(source, DIMS(0, i), NDPRESS_FLOAT32, &expected, ERR));
        CHECK(found == expected);
    }
    CHECK(ndpress_array_is_compressed(array));
    FREE_ARRAYS(source, array);
}

TEST(a_duplicate_stays_compressed_only_in_the_same_order) {
    ndpress_array *source = linspace(1, 100, 2500), *array = compressed(source, "GZIP"), *same, *other;
    OK(ndpress_array_duplicate(array, NDPRESS_ORDER_C, &same, ERR));
    OK(ndpress_array_duplicate(array, NDPRESS_ORDER_F, &other, ERR));
    CHECK(ndpress_array_is_compressed(same) && equal(same, source, 0));
    CHECK(!ndpress_array_is_compressed(other) && ndpress_array_order(other) == NDPRESS_ORDER_F);
    CHECK(equal(other, source, 0));
    OK(ndpress_array_decompress_in_place(same, ERR));
    CHECK(ndpress_array_is_compressed(array) && ndpress_array_order(array) == NDPRESS_ORDER_C);
    CHECK(equal(array, source, 0));
    FREE_ARRAYS(source, array, same, other);
}

TEST(decompression_gives_the_type_that_is_asked_for) {
    ndpress_codec *codec = codec_named(NULL, "NOOP");
    ndpress_array *packed, *original, *narrow;
    OK(ndpress_compress_doubles(codec, (const double[]){1.5, -2.5}, 2, &packed, ERR));
    OK(ndpress_array_decompress(packed, NDPRESS_NO_DTYPE, &original, ERR));
    OK(ndpress_array_decompress(packed, NDPRESS_INT16, &narrow, ERR));
    CHECK(ndpress_array_dtype(packed) == NDPRESS_FLOAT64 && ndpress_array_dtype(original) == NDPRESS_FLOAT64);
    CHECK(ndpress_array_dtype(narrow) == NDPRESS_INT16 && holds(narrow, FLOATS(1, -2), 0));
    FREE_ARRAYS(packed, original, narrow);
    ndpress_codec_free(codec);
}

TEST(raw_elements_are_taken_as_already_in_their_order) {
    const float columns[] = {1, 4, 2, 5, 3, 6};
    ndpress_codec *codec = codec_named(NULL, "GZIP");
    ndpress_array *array;
    FAILS(ndpress_compress_elements(codec, NDPRESS_FLOAT32, DIMS(2, 4), NDPRESS_ORDER_F, columns, 24, &array, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "24 bytes");
    OK(ndpress_compress_elements(codec, NDPRESS_FLOAT32, DIMS(2, 3), NDPRESS_ORDER_F, columns, 24, &array, ERR));
    CHECK(ndpress_array_order(array) == NDPRESS_ORDER_F && holds(array, FLOATS(1, 2, 3, 4, 5, 6), 0));
    ndpress_array_free(array);
    ndpress_codec_free(codec);
}

TEST(auto_decompress_takes_plain_and_compressed_arrays) {
    ndpress_array *plain = vector_of(FLOATS(1, 2));
    ndpress_array *arrays[] = {compressed(plain, "INT8"), plain, compressed(plain, "GZIP")};
    OK(ndpress_array_auto_decompress(arrays, 3, ERR));
    for (size_t i = 0; i < 3; i++) CHECK(!ndpress_array_is_compressed(arrays[i]) && holds(arrays[i], FLOATS(1, 2), 0));
    free_arrays(arrays, 3);
}

TEST(views_follow_a_buffer_that_is_compressed_in_place) {
    ndpress_codec *codec = codec_named(NULL, "INT8");
    ndpress_array *array = vector_of(FLOATS(1.5f, 2.5f, 3.5f)), *tail;
    ndpress_buffer *buffer, *plain;
    OK(ndpress_array_slice(array, 1, 1, 2, 1, &tail, ERR));
    OK(ndpress_array_buffer(array, &buffer, ERR));
    FAILS(ndpress_buffer_decompress(buffer, NDPRESS_NO_DTYPE, &plain, ERR), NDPRESS_ERR_INVALID_STATE,
          "not compressed");
    OK(ndpress_buffer_compress_in_place(buffer, codec, ERR));
    CHECK(ndpress_array_is_compressed(array) && holds(tail, FLOATS(2, 3), 0));
    OK(ndpress_buffer_decompress_in_place(buffer, ERR));
    CHECK(!ndpress_array_is_compressed(tail) && holds(array, FLOATS(1, 2, 3), 0));
    FREE_ARRAYS(array, tail);
    ndpress_buffer_free(buffer);
    ndpress_codec_free(codec);
}

TEST(a_descriptor_and_a_payload_make_a_buffer_again) {
    ndpress_array *source = vector_of(FLOATS(1, 2, 3)), *packed = compressed(source, "FLOAT16"), *again;
    ndpress_descriptor descriptor = descriptor_of(packed), back = {.struct_size = sizeof back};
    CHECK(strcmp(descriptor.codec, "FLOAT16") == 0 && descriptor.is_built_in && !descriptor.is_lossless);
    CHECK(descriptor.dtype == NDPRESS_FLOAT32 && descriptor.count == 3 && descriptor.element_size == 4);
    CHECK(descriptor.original_len == 12 && descriptor.compressed_len == 6);

    ndpress_bytes *form;
    ndpress_buffer *buffer;
    OK(ndpress_descriptor_to_bytes(&descriptor, &form, ERR));
    CHECK(ndpress_bytes_len(form) == 44);
    OK(ndpress_descriptor_from_bytes(ndpress_bytes_data(form), 44, &back, ERR));
    FAILS(ndpress_buffer_from_payload(NULL, &back, "\0\x3c\0\x40", 4, &buffer, ERR), NDPRESS_ERR_CORRUPT, "4 bytes");
    OK(ndpress_buffer_from_payload(NULL, &back, "\0\x3c\0\x40\0\x42", 6, &buffer, ERR));
    OK(ndpress_array_from_buffer(buffer, DIMS(1, 3), NDPRESS_ORDER_C, NULL, 0, &again, ERR));
    CHECK(ndpress_array_is_compressed(again) && equal(again, source, 0));
    FREE_ARRAYS(source, packed, again);
    ndpress_buffer_free(buffer);
    strcpy(back.codec, "two words");
    FAILS(ndpress_buffer_from_payload(NULL, &back, "\0\x3c\0\x40\0\x42", 6, &buffer, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "not a codec's name");
    ndpress_bytes_free(form);
}

TEST(every_codec_compresses_a_view_as_it_does_a_dense_copy) {
    ndpress_array *array = counting(DIMS(6, 8)), *row, *views[4];
    OK(ndpress_array_duplicate(array, NDPRESS_ORDER_F, &views[0], ERR));
    OK(ndpress_array_slice(array, 1, 1, 3, 3, &views[1], ERR));
    OK(ndpress_array_slice(array, 0, 5, 6, -1, &views[2], ERR));
    OK(ndpress_array_slice(array, 0, 2, 1, 1, &row, ERR));
    OK(ndpress_array_broadcast(row, DIMS(2, 5, 8), &views[3], ERR));
    for (size_t c = 0; c < ndpress_context_codec_count(NULL); c++) {
        ndpress_codec *codec = usable_codec(NULL, c);
        for (size_t v = 0; v < COUNT(views); v++) {
            ndpress_array *dense, *of_view, *of_dense;
            OK(ndpress_array_duplicate(views[v], ndpress_array_order(views[v]), &dense, ERR));
            OK(ndpress_array_compress(views[v], codec, &of_view, ERR));
            OK(ndpress_array_compress(dense, codec, &of_dense, ERR));
            CHECK(equal(of_view, of_dense, 0) && ndpress_array_order(of_view) == ndpress_array_order(views[v]));
            CHECK(!ndpress_codec_is_lossless(codec) || equal(of_view, views[v], 0));
            FREE_ARRAYS(dense, of_view, of_dense);
        }
        ndpress_codec_free(codec);
    }
    FREE_ARRAYS(array, row, views[0], views[1], views[2], views[3]);
}
