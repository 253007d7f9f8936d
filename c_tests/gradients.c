// The threshold and bitmap encodings, as ND4J's tests pin them.
#include "arrays.h"

#define T 0.001f
#define T_BITS 981668463

static ndpress_array *threshold(ndpress_array *source, float step, int64_t boundary) {
    ndpress_array *message;
    OK(ndpress_gradient_encode_threshold(NULL, source, step, boundary, &message, ERR));
    return message;
}

static ndpress_array *bitmap(ndpress_array *source, int64_t *marked) {
    ndpress_array *message;
    OK(ndpress_gradient_encode_bitmap(NULL, source, T, marked, &message, ERR));
    return message;
}

static bool has_words(const ndpress_array *message, const int32_t *words, size_t count) {
    int32_t found[16];
    OK(ndpress_array_copy_to(message, NDPRESS_ORDER_C, found, sizeof found, ERR));
    return ndpress_array_dtype(message) == NDPRESS_INT32 && has_shape(message, DIMS((int64_t)count)) &&
           memcmp(found, words, count * sizeof *words) == 0;
}

static bool decodes_to(const ndpress_array *message, const float *values, size_t count) {
    ndpress_array *target = zeros(DIMS((int64_t)count));
    OK(ndpress_gradient_add_message(NULL, target, message, ERR));
    bool same = holds(target, values, count, 0);
    ndpress_array_free(target);
    return same;
}

// ND4J's codec leaves the residual in its argument. Here only the separate call does.
TEST(the_codec_gives_back_whole_steps_and_leaves_its_input_alone) {
    ndpress_array *source = vector_of(FLOATS(0, 0, T, -T, 0, 0)), *packed = compressed(source, "THRESHOLD");
    CHECK(holds(packed, FLOATS(0, 0, T, -T, 0, 0), 0) && equal(source, packed, 0));
    ndpress_array *message = threshold(source, T, NDPRESS_NO_BOUNDARY);
    CHECK(holds(source, FLOATS(0, 0, 0, 0, 0, 0), 0) && has_words(message, (int32_t[]){2, 6, T_BITS, 0, 3, -4}, 6));
    FREE_ARRAYS(source, packed, message);
}

TEST(threshold_leaves_the_residual_and_decoding_adds) {
    for (float s = 1; s >= -1; s -= 2) {
        ndpress_array *source = vector_of(FLOATS(s, 2 * s, 0, 0, -s, -s)), *target = zeros(DIMS(1, 6)), *copy;
        ndpress_array *message = threshold(source, T, NDPRESS_NO_BOUNDARY);
        CHECK(holds(source, FLOATS(0.999f * s, 1.999f * s, 0, 0, -0.999f * s, -0.999f * s), 1e-6));
        const float t = T * s;
        CHECK(decodes_to(message, FLOATS(t, t, 0, 0, -t, -t)));
        OK(ndpress_array_duplicate(message, NDPRESS_ORDER_C, &copy, ERR));
        OK(ndpress_gradient_add_message(NULL, target, message, ERR));
        OK(ndpress_gradient_add_message(NULL, target, copy, ERR));
        CHECK(holds(target, FLOATS(2 * t, 2 * t, 0, 0, -2 * t, -2 * t), 0));
        FREE_ARRAYS(source, target, message, copy);
    }
}

TEST(small_values_give_a_message_without_entries) {
    const float values[] = {1e-4f, -1e-4f, 0, 0, 1e-4f, -1e-4f};
    ndpress_array *source = vector_of(values, 6), *message = threshold(source, T, NDPRESS_NO_BOUNDARY);
    CHECK(has_words(message, (int32_t[]){0, 6, T_BITS, 0}, 4) && holds(source, values, 6, 0));
    FREE_ARRAYS(source, message);
}

TEST(a_boundary_caps_the_entries) {
    float values[1000], sum = 0;
    ndpress_array *source = linspace(1, 1, 1000), *message = threshold(source, 1, 100);
    OK(ndpress_array_copy_to(source, NDPRESS_ORDER_C, values, sizeof values, ERR));
    for (size_t i = 0; i < COUNT(values); i++) sum += values[i];
    CHECK(ndpress_array_count(message) == 104 && sum == 900);
    FREE_ARRAYS(source, message);
}

TEST(a_sparse_gradient_keeps_its_places) {
    static float values[16384], residual[16384], sent[16384];
    for (size_t i = 0; i <= 1900; i += 20) values[i] = 1, residual[i] = 0.1f, sent[i] = 0.9f;
    ndpress_array *source = vector_of(values, COUNT(values)), *message = threshold(source, 0.9f, NDPRESS_NO_BOUNDARY);
    CHECK(holds(source, residual, COUNT(residual), 1e-6) && decodes_to(message, sent, COUNT(sent)));
    FREE_ARRAYS(source, message);
}

TEST(bitmap_sends_whole_steps) {
    ndpress_array *source = vector_of(FLOATS(0, 0, T, -T, 0, 0)), *message = bitmap(source, NULL);
    CHECK(ndpress_array_count(message) == 5 && holds(source, FLOATS(0, 0, 0, 0, 0, 0), 0));
    CHECK(decodes_to(message, FLOATS(0, 0, T, -T, 0, 0)));
    FREE_ARRAYS(source, message);
}

TEST(bitmap_has_a_word_for_16_elements_and_one_more) {
    static const int64_t counts[] = {15, 31, 32};
    for (int64_t i = 0; i < 3; i++) {
        ndpress_array *source = zeros(&counts[i], 1), *message = bitmap(source, NULL);
        CHECK(ndpress_array_count(message) == 5 + i);
        FREE_ARRAYS(source, message);
    }
}

TEST(bitmap_sends_a_negative_half_step) {
    int64_t marked;
    ndpress_array *source = vector_of(FLOATS(0, -6e-4f, T, -T, 0, 0)), *message = bitmap(source, &marked);
    CHECK(marked == 3 && has_words(message, (int32_t[]){6, 6, T_BITS, 1, 655372}, 5));
    CHECK(holds(source, FLOATS(0, -1e-4f, 0, 0, 0, 0), 1e-9) && decodes_to(message, FLOATS(0, -T / 2, T, -T, 0, 0)));
    FREE_ARRAYS(source, message);
}

TEST(a_bitmap_added_to_its_residual_is_the_input) {
    float values[1000];
    noise(values, COUNT(values), 7);
    for (size_t i = 0; i < COUNT(values); i++) values[i] /= 2000;
    ndpress_array *source = vector_of(values, COUNT(values)), *message = bitmap(source, NULL);
    CHECK(!holds(source, values, COUNT(values), T / 2));
    OK(ndpress_gradient_add_message(NULL, source, message, ERR));
    CHECK(holds(source, values, COUNT(values), 1e-9));
    FREE_ARRAYS(source, message);
}

TEST(a_wrong_target_or_entry_changes_nothing) {
    ndpress_array *source = vector_of(FLOATS(1, 1, 1)), *longer = zeros(DIMS(4)), *target = zeros(DIMS(3));
    ndpress_array *message = threshold(source, T, NDPRESS_NO_BOUNDARY);
    FAILS(ndpress_gradient_add_message(NULL, longer, message, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "4");
    OK(ndpress_array_set(message, DIMS(6), NDPRESS_INT32, &(int32_t){4}, ERR));
    CHECK(ndpress_gradient_add_message(NULL, target, message, NULL) != NDPRESS_OK);
    CHECK(holds(target, FLOATS(0, 0, 0), 0));
    FREE_ARRAYS(source, longer, target, message);
}
