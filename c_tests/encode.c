// Contexts, codec handles, and encoding the caller's own memory.
#include <stdio.h>

#include "check.h"

static const float five[] = {1, 2, 3, 4, 5};
static const int64_t five_shape[] = {5};

static bool setting_is(const ndpress_context *context, const char *key, const char *expected) {
    ndpress_bytes *value;
    OK(ndpress_context_get(context, key, &value, ERR));
    bool same = strcmp(ndpress_bytes_data(value), expected) == 0 && ndpress_bytes_len(value) == strlen(expected);
    ndpress_bytes_free(value);
    return same;
}

TEST(the_library_has_the_version_of_the_header) {
    char text[32];
    snprintf(text, sizeof text, "%d.%d.%d", NDPRESS_VERSION_MAJOR, NDPRESS_VERSION_MINOR, NDPRESS_VERSION_PATCH);
    CHECK(strcmp(ndpress_version(), text) == 0);
    CHECK(ndpress_version_number() == NDPRESS_VERSION_NUMBER);
}

TEST(settings_read_back) {
    ndpress_context *context;
    OK(ndpress_context_new(&context, ERR));
    CHECK(setting_is(context, "max_bytes", "68719476736"));
    CHECK(setting_is(context, "default_codec", "FLOAT16"));
    OK(ndpress_context_set(context, "threads", "3", ERR));
    OK(ndpress_context_set(context, "cpu", "scalar", ERR));
    OK(ndpress_context_set(context, "default_codec", "gzip", ERR));
    FAILS(ndpress_context_set(context, "threads", "-1", ERR), NDPRESS_ERR_INVALID_ARGUMENT, "\"-1\"");
    FAILS(ndpress_context_set(context, "default_codec", "ZIP", ERR), NDPRESS_ERR_NOT_FOUND, "\"ZIP\"");
    FAILS(ndpress_context_set(context, "thread", "1", ERR), NDPRESS_ERR_NOT_FOUND, "threads, cpu, max_bytes");
    CHECK(setting_is(context, "threads", "3"));
    CHECK(setting_is(context, "cpu", "scalar"));
    CHECK(setting_is(context, "default_codec", "GZIP"));
    CHECK(setting_is(NULL, "default_codec", "FLOAT16"));
    ndpress_context_free(context);
}

TEST(payloads_are_those_of_nd4j) {
    static const struct {
        const char *codec, *payload;
        size_t len;
    } cases[] = {
        {"fp16", "\x00\x3c\x00\x40\x00\x42\x00\x44\x00\x45", 10},
        {"Float8", "\x30\x40\x48\x50\x54", 5},
        {"INT8", "\1\2\3\4\5", 5},
        {"UINT8", "\1\2\3\4\5", 5},
        {"INT16", "\1\0\2\0\3\0\4\0\5\0", 10},
        {"NOOP", "\0\0\x80\x3f\0\0\0\x40\0\0\x40\x40\0\0\x80\x40\0\0\xa0\x40", 20},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        ndpress_codec *codec;
        char payload[20];
        float back[5];
        size_t bound, len;
        test_note = cases[i].codec;
        OK(ndpress_codec_new(NULL, cases[i].codec, &codec, ERR));
        OK(ndpress_encode_bound(codec, NDPRESS_FLOAT32, five_shape, 1, &bound, ERR));
        CHECK(bound == cases[i].len);
        OK(ndpress_encode(codec, NDPRESS_FLOAT32, five_shape, 1, five, sizeof five, payload, bound, &len, ERR));
        CHECK(len == cases[i].len && memcmp(payload, cases[i].payload, len) == 0);
        OK(ndpress_decode(codec, NDPRESS_FLOAT32, five_shape, 1, payload, len, back, sizeof back, ERR));
        CHECK(memcmp(back, five, sizeof five) == 0);
        ndpress_codec_free(codec);
    }
}
