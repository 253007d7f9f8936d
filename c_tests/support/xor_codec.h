// A user's codec for tests: each byte is XORed with the option "mask", which the payload stores first.
#ifndef NDPRESS_TESTS_XOR_CODEC_H
#define NDPRESS_TESTS_XOR_CODEC_H

#include "check.h"

typedef struct {
    int decodes, releases;
} xor_counts;

// `counts` may be NULL. It is not updated atomically.
ndpress_codec_definition xor_codec(const char *name, xor_counts *counts);

#endif
