// Codecs that a C program registers.
#include "arrays.h"
#include "xor_codec.h"

static ndpress_context *context_with(ndpress_codec_definition definition) {
    ndpress_context *context;
    OK(ndpress_context_new(&context, ERR));
    OK(ndpress_context_register(context, &definition, ERR));
    return context;
}

TEST(it_is_listed_and_can_be_the_default) {
    ndpress_context *context = context_with(xor_codec("xor", NULL));
    ndpress_codec *last, *by_default, *elsewhere;
    CHECK(ndpress_context_codec_count(context) == ndpress_context_codec_count(NULL) + 1);
    OK(ndpress_codec_new_at(context, ndpress_context_codec_count(NULL), &last, ERR));
    CHECK(strcmp(ndpress_codec_name(last), "XOR") == 0 && strcmp(ndpress_codec_summary(last), "flips bits") == 0);
    CHECK(!ndpress_codec_is_built_in(last) && strcmp(ndpress_codec_option(last, 0)->key, "mask") == 0);
    OK(ndpress_context_set(context, "default_codec", "Xor", ERR));
    OK(ndpress_codec_new_default(context, &by_default, ERR));
    CHECK(strcmp(ndpress_codec_name(by_default), "XOR") == 0);
    FAILS(ndpress_codec_new(NULL, "XOR", &elsewhere, ERR), NDPRESS_ERR_NOT_FOUND, "XOR");
    ndpress_codec_free(last);
    ndpress_codec_free(by_default);
    ndpress_context_free(context);
}

TEST(options_belong_to_one_handle) {
    ndpress_context *context = context_with(xor_codec("XOR", NULL));
    ndpress_codec *set = codec_named(context, "XOR"), *unset = codec_named(context, "XOR");
    char payload[3], back[2];
    size_t len;
    OK(ndpress_codec_set(set, "mask", "1", ERR));
    FAILS(ndpress_codec_set(set, "mask", "256", ERR), NDPRESS_ERR_INVALID_ARGUMENT, "XOR: the mask is a byte");
    FAILS(ndpress_codec_set(set, "key", "1", ERR), NDPRESS_ERR_NOT_FOUND, "its options are mask");
    OK(ndpress_encode(unset, NDPRESS_UINT8, DIMS(2), "\2\4", 2, payload, 3, &len, ERR));
    CHECK(len == 3 && memcmp(payload, "\xff\xfd\xfb", 3) == 0);
    OK(ndpress_encode(set, NDPRESS_UINT8, DIMS(2), "\2\4", 2, payload, 3, &len, ERR));
    CHECK(len == 3 && memcmp(payload, "\1\3\5", 3) == 0);
    OK(ndpress_decode(unset, NDPRESS_UINT8, DIMS(2), payload, 3, back, 2, ERR));
    CHECK(memcmp(back, "\2\4", 2) == 0);
    FAILS(ndpress_decode(set, NDPRESS_UINT8, DIMS(2), payload, 2, back, 2, ERR), NDPRESS_ERR_CORRUPT, "is wrong");
    ndpress_codec_free(set);
    ndpress_codec_free(unset);
    ndpress_context_free(context);
}

TEST(an_array_decodes_once_and_keeps_its_codec_alive) {
    xor_counts counts = {0, 0};
    ndpress_context *context = context_with(xor_codec("XOR", &counts));
    ndpress_codec *codec = codec_named(context, "XOR");
    ndpress_array *array = counting(DIMS(10));
    OK(ndpress_array_compress_in_place(array, codec, ERR));
    ndpress_codec_free(codec);
    ndpress_context_free(context);
    for (int64_t i = 0, value; i < 10; i++) {
        OK(ndpress_array_get(array, &i, 1, NDPRESS_INT64, &value, ERR));
        CHECK(value == i);
    }
    CHECK(counts.decodes == 1 && counts.releases == 0);
    ndpress_array_free(array);
    CHECK(counts.releases == 1);
}

TEST(it_may_hide_a_built_in_codec_but_not_another_users) {
    xor_counts refused = {0, 0};
    ndpress_context *context = context_with(xor_codec("GZIP", NULL));
    ndpress_codec *codec = codec_named(context, "gzip");
    CHECK(!ndpress_codec_is_built_in(codec));
    CHECK(ndpress_context_codec_count(context) == ndpress_context_codec_count(NULL));
    ndpress_codec_definition definition = xor_codec("gzip", &refused);
    FAILS(ndpress_context_register(context, &definition, ERR), NDPRESS_ERR_INVALID_STATE, "already registered");
    definition.name = "a b";
    FAILS(ndpress_context_register(context, &definition, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "\"A B\"");
    definition.decode = NULL;
    FAILS(ndpress_context_register(context, &definition, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "decode");
    ndpress_codec_free(codec);
    ndpress_context_free(context);
    CHECK(refused.releases == 0);
}

static bool only_float32(void *user, ndpress_dtype dtype) {
    (void)user;
    return dtype == NDPRESS_FLOAT32;
}

// Returns the status at `user` without a message, and claims more than the bound.
static ndpress_status misbehave(void *user, const ndpress_job *job, const void *src, size_t src_len, void *dst,
                                size_t dst_len, size_t *written, ndpress_error **err) {
    (void)src, (void)src_len, (void)dst, (void)err;
    CHECK(ndpress_job_rank(job) == 2 && ndpress_job_shape(job)[1] == 3 && ndpress_job_option(job, "key") == NULL);
    *written = dst_len + 1;
    return *(ndpress_status *)user;
}

TEST(a_codec_that_breaks_its_contract_loses_nothing) {
    ndpress_status status = NDPRESS_OK;
    ndpress_codec_definition definition = xor_codec("BROKEN", NULL);
    definition.accepts = only_float32, definition.encode = misbehave;
    definition.release = NULL, definition.user = &status;
    ndpress_context *context = context_with(definition);
    ndpress_codec *codec = codec_named(context, "BROKEN");
    ndpress_array *array = vector_of(FLOATS(1, 2, 3));
    CHECK(!ndpress_codec_accepts(codec, NDPRESS_FLOAT64));
    FAILS(ndpress_array_compress_in_place(array, codec, ERR), NDPRESS_ERR_CODEC, "past its bound");
    status = -1;
    FAILS(ndpress_array_compress_in_place(array, codec, ERR), NDPRESS_ERR_CODEC, "callback failed with status -1");
    CHECK(!ndpress_array_is_compressed(array) && holds(array, FLOATS(1, 2, 3), 0));
    ndpress_array_free(array);
    ndpress_codec_free(codec);
    ndpress_context_free(context);
}
