// The 14 behaviours that ND4J's CompressionTests pin, under their names there.
#include "arrays.h"

#define V FLOATS(1, 2, 3, 4, 5)

// As in the originals, the codec is chosen by setting the process-wide default.
static ndpress_codec *by_default(const char *name) {
    ndpress_codec *codec;
    OK(ndpress_context_set(NULL, "default_codec", name, ERR));
    OK(ndpress_codec_new_default(NULL, &codec, ERR));
    CHECK(strcmp(ndpress_codec_name(codec), name) == 0);
    return codec;
}

// Frees `packed`, and returns what it decompresses to.
static ndpress_array *unpacked(ndpress_array *packed) {
    ndpress_array *plain;
    CHECK(ndpress_array_is_compressed(packed));
    OK(ndpress_array_decompress(packed, NDPRESS_NO_DTYPE, &plain, ERR));
    CHECK(ndpress_array_is_compressed(packed) && !ndpress_array_is_compressed(plain));
    CHECK(ndpress_array_dtype(plain) == NDPRESS_FLOAT32);
    ndpress_array_free(packed);
    return plain;
}

static ndpress_array *round_trip(const char *name, const ndpress_array *source) {
    ndpress_codec *codec = by_default(name);
    ndpress_array *packed;
    OK(ndpress_array_compress(source, codec, &packed, ERR));
    CHECK(!ndpress_array_is_compressed(source));
    ndpress_codec_free(codec);
    return unpacked(packed);
}

static void check_array_of_v(const char *name, double tolerance) {
    ndpress_array *source = vector_of(V), *result = round_trip(name, source);
    CHECK(has_shape(result, DIMS(1, 5)) && holds(result, V, tolerance));
    FREE_ARRAYS(source, result);
}

static void check_long_array(const char *name) {
    ndpress_array *source = linspace(1, 10000, 20000), *expected = linspace(1, 10000, 20000);
    ndpress_array *result = round_trip(name, source);
    CHECK(equal(result, expected, 0) && equal(source, expected, 0));
    FREE_ARRAYS(source, expected, result);
}

static void check_buffer(const char *name, const float *values, size_t count, const float *expected, size_t len) {
    ndpress_codec *codec = by_default(name);
    ndpress_buffer *source, *packed, *plain;
    ndpress_array *result;
    OK(ndpress_buffer_from_elements(NDPRESS_FLOAT32, values, count * sizeof *values, &source, ERR));
    OK(ndpress_buffer_compress(source, codec, &packed, ERR));
    CHECK(ndpress_buffer_is_compressed(packed) && ndpress_buffer_count(packed) == (int64_t)count);
    OK(ndpress_buffer_decompress(packed, NDPRESS_NO_DTYPE, &plain, ERR));
    CHECK(!ndpress_buffer_is_compressed(plain) && ndpress_buffer_dtype(plain) == NDPRESS_FLOAT32);
    OK(ndpress_array_from_buffer(plain, DIMS((int64_t)count), NDPRESS_ORDER_C, NULL, 0, &result, ERR));
    CHECK(holds(result, expected, len, 0.01));
    ndpress_array_free(result);
    ndpress_buffer_free(plain);
    ndpress_buffer_free(packed);
    ndpress_buffer_free(source);
    ndpress_codec_free(codec);
}

static void check_raw_floats(const char *name, size_t payload_len) {
    ndpress_codec *codec = by_default(name);
    ndpress_array *packed;
    ndpress_buffer *buffer;
    ndpress_bytes *payload;
    OK(ndpress_compress_floats(codec, V, &packed, ERR));
    CHECK(has_shape(packed, DIMS(1, 5)) && ndpress_array_order(packed) == NDPRESS_ORDER_C);
    OK(ndpress_array_buffer(packed, &buffer, ERR));
    OK(ndpress_buffer_payload(buffer, &payload, ERR));
    CHECK(ndpress_bytes_len(payload) == payload_len);
    ndpress_array *result = unpacked(packed);
    CHECK(holds(result, V, 0));
    ndpress_array_free(result);
    ndpress_bytes_free(payload);
    ndpress_buffer_free(buffer);
    ndpress_codec_free(codec);
}

TEST(testCompressionDescriptorSerde) {
    const ndpress_descriptor descriptor = {.struct_size = sizeof descriptor, .codec = "GZIP", .is_built_in = true,
                                           .count = 4, .element_size = 4, .original_len = 4, .compressed_len = 4};
    const char expected[40] = {[0] = 1, [4] = 2, [8] = 4, [16] = 4, [24] = 4, [32] = 4};
    ndpress_descriptor back = {.struct_size = sizeof back};
    ndpress_bytes *bytes;
    OK(ndpress_descriptor_to_bytes(&descriptor, &bytes, ERR));
    CHECK(ndpress_bytes_len(bytes) == 40 && memcmp(ndpress_bytes_data(bytes), expected, 40) == 0);
    OK(ndpress_descriptor_from_bytes(ndpress_bytes_data(bytes), 40, &back, ERR));
    CHECK(strcmp(back.codec, "GZIP") == 0 && back.is_built_in && !back.is_lossless && back.dtype == NDPRESS_NO_DTYPE);
    CHECK(back.count == 4 && back.element_size == 4 && back.original_len == 4 && back.compressed_len == 4);
    ndpress_bytes_free(bytes);
}

TEST(testGzipInPlaceCompression) {
    ndpress_codec *codec = by_default("GZIP");
    ndpress_array *array = vector_of(V);
    OK(ndpress_array_compress_in_place(array, codec, ERR));
    CHECK(ndpress_array_is_compressed(array));
    OK(ndpress_array_decompress_in_place(array, ERR));
    CHECK(!ndpress_array_is_compressed(array) && holds(array, V, 0));
    ndpress_array_free(array);
    ndpress_codec_free(codec);
}

// The original uses INT8, despite its name.
TEST(testFP16Compression1) {
    size_t listed = 0;
    for (size_t i = 0; i < ndpress_context_codec_count(NULL); i++) {
        ndpress_codec *codec = usable_codec(NULL, i);
        listed += strcmp(ndpress_codec_name(codec), "INT8") == 0;
        ndpress_codec_free(codec);
    }
    CHECK(listed == 1);
    check_array_of_v("INT8", 0.01);
}

TEST(testFP16Compression2) { check_buffer("FLOAT16", V, V); }

TEST(testFP16Compression3) { check_array_of_v("FLOAT16", 0); }

TEST(testUint8Compression1) { check_buffer("UINT8", V, V); }

TEST(testUint8Compression2) { check_buffer("UINT8", FLOATS(1, 2, 3, 4, 1005), FLOATS(1, 2, 3, 4, 255)); }

TEST(testInt8Compression1) { check_buffer("INT8", FLOATS(1, 2, 3, 4, 1005, -3.7f), FLOATS(1, 2, 3, 4, 127, -3)); }

TEST(testGzipCompression1) { check_long_array("GZIP"); }

TEST(testNoOpCompression1) { check_long_array("NOOP"); }

TEST(testFP8Compression1) { check_array_of_v("FLOAT8", 0.01); }

TEST(testJVMCompression1) { check_raw_floats("FLOAT16", 10); }

TEST(testJVMCompression2) { check_raw_floats("INT8", 5); }

TEST(testJVMCompression3) { check_raw_floats("NOOP", 20); }
