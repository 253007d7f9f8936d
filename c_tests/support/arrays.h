// Short ways to make and compare arrays. Each fails the test if a call does.
#ifndef NDPRESS_TESTS_ARRAYS_H
#define NDPRESS_TESTS_ARRAYS_H

#include "check.h"

// A list of sizes or indices and its length, as two arguments.
#define DIMS(...) (const int64_t[]){__VA_ARGS__}, COUNT(((const int64_t[]){__VA_ARGS__}))
// A C string and its length.
#define NAME(text) text, NDPRESS_NUL_TERMINATED
// A list of floats and its length.
#define FLOATS(...) (const float[]){__VA_ARGS__}, COUNT(((const float[]){__VA_ARGS__}))
#define FREE_ARRAYS(...) free_arrays((ndpress_array *[]){__VA_ARGS__}, COUNT(((ndpress_array *[]){__VA_ARGS__})))

// These five make float32 arrays, the first two of shape [1, count].
ndpress_array *vector_of(const float *values, size_t count);
ndpress_array *linspace(double first, double last, size_t count);
ndpress_array *zeros(const int64_t *shape, size_t rank);
// 0, 1, 2 and so on, in row-major order.
ndpress_array *counting(const int64_t *shape, size_t rank);
ndpress_array *noisy(const int64_t *shape, size_t rank);
// Fills `values` with a seeded stand-in for weights.
void noise(float *values, size_t count, uint32_t seed);

ndpress_codec *codec_named(const ndpress_context *context, const char *name);
// Codec `index` of the context, with the options set that it cannot do without. Its name becomes the test's note.
ndpress_codec *usable_codec(const ndpress_context *context, size_t index);
ndpress_array *compressed(const ndpress_array *array, const char *codec);

bool equal(const ndpress_array *x, const ndpress_array *y, double tolerance);
// Whether the elements are these, in row-major order.
bool holds(const ndpress_array *array, const float *values, size_t count, double tolerance);
bool has_shape(const ndpress_array *array, const int64_t *shape, size_t rank);
void free_arrays(ndpress_array *const *arrays, size_t count);
// A release callback that adds 1 to the int at `user`.
void count_release(void *user);

#endif
