#include "xor_codec.h"

#include <stdlib.h>

static void apply(unsigned char mask, const unsigned char *src, unsigned char *dst, size_t len) {
    for (size_t i = 0; i < len; i++) dst[i] = src[i] ^ mask;
}

static ndpress_status configure(void *user, const char *key, const char *value, ndpress_error **err) {
    (void)user, (void)key;
    return atoi(value) > 255 ? ndpress_error_set(err, NDPRESS_ERR_INVALID_ARGUMENT, "the mask is a byte") : NDPRESS_OK;
}

static ndpress_status bound(void *user, const ndpress_job *job, size_t *bytes, ndpress_error **err) {
    (void)user, (void)err;
    *bytes = 1 + (size_t)ndpress_job_count(job) * ndpress_dtype_size(ndpress_job_dtype(job));
    return NDPRESS_OK;
}

static ndpress_status encode(void *user, const ndpress_job *job, const void *src, size_t src_len, void *dst,
                             size_t dst_len, size_t *written, ndpress_error **err) {
    (void)user, (void)err;
    unsigned char *payload = dst;
    payload[0] = (unsigned char)atoi(ndpress_job_option(job, "mask"));
    apply(payload[0], src, payload + 1, src_len);
    *written = dst_len;
    return NDPRESS_OK;
}

static ndpress_status decode(void *user, const ndpress_job *job, const void *src, size_t src_len, void *dst,
                             size_t dst_len, ndpress_error **err) {
    (void)job;
    const unsigned char *payload = src;
    if (src_len != dst_len + 1) return ndpress_error_set(err, NDPRESS_ERR_CORRUPT, "the length is wrong");
    if (user) ((xor_counts *)user)->decodes++;
    apply(payload[0], payload + 1, dst, dst_len);
    return NDPRESS_OK;
}

static void release(void *user) {
    if (user) ((xor_counts *)user)->releases++;
}

ndpress_codec_definition xor_codec(const char *name, xor_counts *counts) {
    static const ndpress_option options[] = {{"mask", "255", "the byte to XOR with"}};
    return (ndpress_codec_definition){
        .struct_size = sizeof(ndpress_codec_definition), .name = name, .summary = "flips bits", .is_lossless = true,
        .options = options, .option_count = COUNT(options), .configure = configure, .bound = bound, .encode = encode,
        .decode = decode, .release = release, .user = counts};
}
