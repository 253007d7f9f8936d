#include "arrays.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

ndpress_array *vector_of(const float *values, size_t count) {
    ndpress_array *array;
    OK(ndpress_array_from_elements(NDPRESS_FLOAT32, DIMS(1, (int64_t)count), NDPRESS_ORDER_C, values,
                                   count * sizeof *values, &array, ERR));
    return array;
}

static ndpress_array *stepping(const int64_t *shape, size_t rank, double first, double step) {
    ndpress_array *array = zeros(shape, rank);
    void *data;
    OK(ndpress_array_pin(array, &data, ERR));
    for (int64_t i = 0; i < ndpress_array_count(array); i++) ((float *)data)[i] = (float)(first + step * (double)i);
    ndpress_array_unpin(array);
    return array;
}

ndpress_array *linspace(double first, double last, size_t count) {
    return stepping(DIMS(1, (int64_t)count), first, (last - first) / (double)(count - 1));
}

ndpress_array *zeros(const int64_t *shape, size_t rank) {
    ndpress_array *array;
    OK(ndpress_array_zeros(NDPRESS_FLOAT32, shape, rank, NDPRESS_ORDER_C, &array, ERR));
    return array;
}

ndpress_array *counting(const int64_t *shape, size_t rank) { return stepping(shape, rank, 0, 1); }

void noise(float *values, size_t count, uint32_t seed) {
    for (size_t i = 0; i < count; i++) {
        seed = seed * 1664525u + 1013904223u;
        values[i] = (float)(seed >> 8) / (1 << 21) - 4;
    }
}

ndpress_array *noisy(const int64_t *shape, size_t rank) {
    ndpress_array *array = zeros(shape, rank);
    void *data;
    OK(ndpress_array_pin(array, &data, ERR));
    noise(data, (size_t)ndpress_array_count(array), 3);
    ndpress_array_unpin(array);
    return array;
}

ndpress_codec *codec_named(const ndpress_context *context, const char *name) {
    ndpress_codec *codec;
    OK(ndpress_codec_new(context, name, &codec, ERR));
    return codec;
}

ndpress_codec *usable_codec(const ndpress_context *context, size_t index) {
    static char name[65];
    ndpress_codec *codec;
    OK(ndpress_codec_new_at(context, index, &codec, ERR));
    snprintf(name, sizeof name, "%s", ndpress_codec_name(codec));
    test_note = name;
    if (strcmp(name, "BOUNDED") == 0) OK(ndpress_codec_set(codec, "abs_error", "0.001", ERR));
    return codec;
}

ndpress_array *compressed(const ndpress_array *array, const char *name) {
    ndpress_codec *codec = codec_named(NULL, name);
    ndpress_array *result;
    OK(ndpress_array_compress(array, codec, &result, ERR));
    ndpress_codec_free(codec);
    return result;
}

bool equal(const ndpress_array *x, const ndpress_array *y, double tolerance) {
    bool same;
    OK(ndpress_array_equals(x, y, tolerance, &same, ERR));
    return same;
}

bool holds(const ndpress_array *array, const float *values, size_t count, double tolerance) {
    if (ndpress_array_count(array) != (int64_t)count) return false;
    ndpress_array *wide;
    double *found = malloc(count * sizeof *found + 1);
    OK(ndpress_array_convert(array, NDPRESS_FLOAT64, &wide, ERR));
    OK(ndpress_array_copy_to(wide, NDPRESS_ORDER_C, found, count * sizeof *found, ERR));
    size_t same = 0;
    while (same < count && fabs(found[same] - values[same]) <= tolerance) same++;
    ndpress_array_free(wide);
    free(found);
    return same == count;
}

bool has_shape(const ndpress_array *array, const int64_t *shape, size_t rank) {
    return ndpress_array_rank(array) == rank && memcmp(ndpress_array_shape(array), shape, rank * sizeof *shape) == 0;
}

void free_arrays(ndpress_array *const *arrays, size_t count) {
    for (size_t i = 0; i < count; i++) ndpress_array_free(arrays[i]);
}

void count_release(void *user) { ++*(int *)user; }
