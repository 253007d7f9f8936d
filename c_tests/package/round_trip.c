// Takes a real gradient, or without NDPRESS_CORPUS a made-up one, through every codec.
#include <ndpress.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ndpress_error *err;

static void must(ndpress_status status) {
    if (status == NDPRESS_OK) return;
    fprintf(stderr, "%s\n", ndpress_error_message(err));
    exit(EXIT_FAILURE);
}

static ndpress_array *gradient(void) {
    const char *corpus = getenv("NDPRESS_CORPUS");
    ndpress_array *array;
    if (corpus && *corpus) {
        char path[4096];
        ndpress_reader *reader;
        snprintf(path, sizeof path, "%s/nd4j/LenetMnist_flattenedGradients.bin", corpus);
        must(ndpress_reader_new(NULL, &reader, &err));
        must(ndpress_reader_open_path(reader, path, &err));
        must(ndpress_reader_read(reader, "array", NDPRESS_NUL_TERMINATED, &array, &err));
        ndpress_reader_free(reader);
    } else {
        static float values[10000];
        const int64_t shape[] = {10000};
        puts("skipped the real gradient: NDPRESS_CORPUS is not set");
        for (int i = 0; i < 10000; i++) values[i] = (float)(i * 7919 % 2001 - 1000) / 4096;
        must(ndpress_array_from_elements(NDPRESS_FLOAT32, shape, 1, 'c', values, sizeof values, &array, &err));
    }
    return array;
}

// The most that a lossy codec may change a value of magnitude below 2.
static double allowed_error(const char *name) {
    static const struct {
        const char *name;
        double error;
    } limits[] = {{"BOUNDED", 1e-4}, {"FLOAT16", 0x1p-11},    {"BFLOAT16", 0x1p-8},    {"FLOAT8", 0x1p-5},
                  {"Q8_0", 0x1p-6},  {"FLOAT8_E4M3", 0x1p-4}, {"FLOAT8_E5M2", 0x1p-3}, {"Q4_0", 0x1p-2},
                  {"BITROUND", 0x1p-8}};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        if (strcmp(limits[i].name, name) == 0) return limits[i].error;
    }
    return 2;
}

int main(void) {
    ndpress_array *original = gradient();
    int failures = 0;
    for (size_t i = 0; i < ndpress_context_codec_count(NULL); i++) {
        ndpress_codec *codec;
        ndpress_array *packed, *back;
        ndpress_loss loss = {.struct_size = sizeof loss};
        must(ndpress_codec_new_at(NULL, i, &codec, &err));
        const char *name = ndpress_codec_name(codec);
        if (strcmp(name, "BOUNDED") == 0) must(ndpress_codec_set(codec, "abs_error", "1e-4", &err));
        must(ndpress_array_compress(original, codec, &packed, &err));
        must(ndpress_array_decompress(packed, NDPRESS_NO_DTYPE, &back, &err));
        must(ndpress_array_loss(original, back, &loss, &err));
        printf("%-12s largest error %g\n", name, loss.max_abs_error);
        failures += loss.max_abs_error > (ndpress_codec_is_lossless(codec) ? 0 : allowed_error(name));
        ndpress_array_free(back);
        ndpress_array_free(packed);
        ndpress_codec_free(codec);
    }
    ndpress_array_free(original);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
