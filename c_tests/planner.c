// The layout planner, on examples worked out by hand from ND4J's rules.
#include "arrays.h"

enum { NONE = -1 };

static const struct example {
    const char *name;
    size_t rank;
    int64_t shape[3], strides[3];
    ndpress_order order;
    int64_t offset, buffer_count;
    bool is_vector;
    int64_t element_wise_stride;
    bool direct;
    int64_t dimension;
} examples[] = {
    {"A", 2, {3, 4}, {4, 1}, 'c', 0, 12, false, 1, true, 1},
    {"B", 2, {3, 4}, {1, 3}, 'f', 0, 12, false, 1, true, 0},
    {"C: some rows", 2, {3, 4}, {4, 1}, 'c', 8, 24, false, 1, true, 1},
    {"D: some columns", 2, {3, 4}, {6, 1}, 'c', 1, 18, false, NONE, false, 1},
    {"E: every other element", 2, {3, 4}, {8, 2}, 'c', 0, 24, false, 2, false, 1},
    {"F: one column", 2, {3, 1}, {4, 1}, 'c', 2, 12, true, 4, true, 0},
    {"G", 2, {1, 12}, {1, 1}, 'c', 0, 12, true, 1, true, 1},
    {"H", 3, {2, 3, 4}, {12, 4, 1}, 'c', 0, 24, false, 1, true, 2},
    {"I", 3, {2, 3, 4}, {1, 2, 6}, 'f', 0, 24, false, 1, true, 0},
    {"J: permuted", 3, {3, 77, 10}, {1, 30, 3}, 'c', 0, 2310, false, NONE, false, 1},
    {"K: exactly 10 times the tensors", 2, {100, 10}, {10, 1}, 'c', 0, 1000, false, 1, true, 1},
    {"L: just over", 2, {101, 10}, {10, 1}, 'c', 0, 1010, false, 1, true, 0},
    {"M: tied strides", 3, {5, 4, 1}, {4, 1, 1}, 'c', 0, 20, false, 1, true, 1},
    {"N: the smallest stride has size 1", 3, {5, 1, 4}, {8, 1, 2}, 'c', 0, 40, false, 2, false, 0},
    {"O", 2, {5, 4}, {4, 1}, 'c', 0, 20, false, 1, true, 1},
};

static ndpress_array *example(char letter) {
    const struct example *e = &examples[letter - 'A'];
    ndpress_buffer *buffer;
    ndpress_array *array;
    OK(ndpress_buffer_zeros(NDPRESS_FLOAT32, e->buffer_count, &buffer, ERR));
    OK(ndpress_array_from_buffer(buffer, e->shape, e->rank, e->order, e->strides, e->offset, &array, ERR));
    ndpress_buffer_free(buffer);
    return array;
}

static bool is_direct(ndpress_array *const *arrays, size_t count) {
    bool direct;
    OK(ndpress_plan_can_do_op_directly((const ndpress_array *const *)arrays, count, &direct, ERR));
    return direct;
}

static int64_t chosen(ndpress_array *const *arrays, size_t count) {
    int64_t dimension;
    OK(ndpress_plan_choose_dimension((const ndpress_array *const *)arrays, count, &dimension, ERR));
    return dimension;
}

TEST(one_array) {
    for (const struct example *e = examples; e < examples + COUNT(examples); e++) {
        test_note = e->name;
        ndpress_array *array = example(e->name[0]);
        int64_t stride = NONE;
        CHECK(ndpress_array_is_vector(array) == e->is_vector);
        CHECK(ndpress_array_element_wise_stride(array, &stride) == (e->element_wise_stride != NONE));
        CHECK(stride == e->element_wise_stride);
        CHECK(is_direct(&array, 1) == e->direct && chosen(&array, 1) == e->dimension);
        ndpress_array_free(array);
    }
}

TEST(two_and_three_arrays) {
    // ND4J says yes for GD and AO, which is unsafe.
    static const struct {
        const char *letters;
        bool direct;
    } cases[] = {{"AC", true},  {"AB", false}, {"AD", false}, {"EE", false}, {"HI", false},
                 {"GD", false}, {"DG", false}, {"AO", false}, {"AAC", true}, {"AAB", false}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        ndpress_array *arrays[3];
        size_t count = strlen(test_note = cases[i].letters);
        for (size_t k = 0; k < count; k++) arrays[k] = example(cases[i].letters[k]);
        CHECK(is_direct(arrays, count) == cases[i].direct && chosen(arrays, count) == 1);
        free_arrays(arrays, count);
    }
}

TEST(views_must_be_identical_or_disjoint) {
    ndpress_array *all = zeros(DIMS(12)), *first, *shifted, *second;
    OK(ndpress_array_slice(all, 0, 0, 6, 1, &first, ERR));
    OK(ndpress_array_slice(all, 0, 1, 6, 1, &shifted, ERR));
    OK(ndpress_array_slice(all, 0, 6, 6, 1, &second, ERR));
    CHECK(is_direct((ndpress_array *[]){first, first}, 2) && is_direct((ndpress_array *[]){first, second}, 2));
    CHECK(!is_direct((ndpress_array *[]){first, shifted}, 2));
    FREE_ARRAYS(all, first, shifted, second);
}

TEST(tensor_stats_and_true_starts) {
    // For H along 1 and I along 0 ND4J gives a separation, but the starts are not evenly spaced.
    static const struct {
        const char *letter;
        int64_t dimension, first, separation, tensors, length, stride, starts[12];
    } cases[] = {
        {"A", 0, 0, 1, 4, 3, 4, {0, 1, 2, 3}},
        {"A", 1, 0, 4, 3, 4, 1, {0, 4, 8}},
        {"A", -1, 0, 4, 3, 4, 1, {0, 4, 8}},
        {"B", 1, 0, 1, 3, 4, 3, {0, 1, 2}},
        {"D", 1, 1, 6, 3, 4, 1, {1, 7, 13}},
        {"F", 0, 2, NONE, 1, 3, 4, {2}},
        {"H", 2, 0, 4, 6, 4, 1, {0, 4, 8, 12, 16, 20}},
        {"H", 1, 0, NONE, 8, 3, 4, {0, 1, 2, 3, 12, 13, 14, 15}},
        {"I", 0, 0, NONE, 12, 2, 1, {0, 6, 12, 18, 2, 8, 14, 20, 4, 10, 16, 22}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        ndpress_array *array = example(*(test_note = cases[i].letter)), *tensor;
        ndpress_tensor_stats stats = {.struct_size = sizeof stats};
        int64_t count;
        OK(ndpress_plan_tensor_stats(array, cases[i].dimension, &stats, ERR));
        CHECK(stats.first_offset == cases[i].first && stats.tensor_count == cases[i].tensors);
        CHECK((stats.has_separation ? stats.separation : NONE) == cases[i].separation);
        CHECK(stats.tensor_length == cases[i].length);
        CHECK(stats.has_element_wise_stride && stats.element_wise_stride == cases[i].stride);

        OK(ndpress_array_tensor_count(array, &cases[i].dimension, 1, &count, ERR));
        CHECK(count == cases[i].tensors);
        for (int64_t k = 0; k < count; k++) {
            OK(ndpress_array_tensor_along(array, k, &cases[i].dimension, 1, &tensor, ERR));
            CHECK(ndpress_array_offset(tensor) == cases[i].starts[k] && ndpress_array_count(tensor) == cases[i].length);
            ndpress_array_free(tensor);
        }
        CHECK(ndpress_array_tensor_along(array, count, &cases[i].dimension, 1, &tensor, NULL) ==
              NDPRESS_ERR_INVALID_ARGUMENT);
        ndpress_array_free(array);
    }
}
