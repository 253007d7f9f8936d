// Making arrays, their views, their elements and arithmetic.
#include "arrays.h"

#include <math.h>

TEST(every_type_has_its_name_and_size) {
    static const struct {
        ndpress_dtype dtype;
        const char *name;
        size_t size;
    } types[] = {
        {NDPRESS_BOOL, "bool", 1},           {NDPRESS_INT8, "int8", 1},
        {NDPRESS_INT16, "int16", 2},         {NDPRESS_INT32, "int32", 4},
        {NDPRESS_INT64, "int64", 8},         {NDPRESS_UINT8, "uint8", 1},
        {NDPRESS_UINT16, "uint16", 2},       {NDPRESS_UINT32, "uint32", 4},
        {NDPRESS_UINT64, "uint64", 8},       {NDPRESS_FLOAT16, "float16", 2},
        {NDPRESS_BFLOAT16, "bfloat16", 2},   {NDPRESS_FLOAT32, "float32", 4},
        {NDPRESS_FLOAT64, "float64", 8},     {NDPRESS_FLOAT8_E4M3, "float8_e4m3", 1},
        {NDPRESS_COMPLEX64, "complex64", 8}, {NDPRESS_FLOAT8_E5M2, "float8_e5m2", 1},
        {NDPRESS_UTF8, "utf8", 0},           {NDPRESS_COMPLEX128, "complex128", 16},
        {NDPRESS_OPAQUE, "opaque", 0},
    };
    for (size_t i = 0; i < COUNT(types); i++) {
        CHECK(strcmp(ndpress_dtype_name(types[i].dtype), test_note = types[i].name) == 0);
        CHECK(ndpress_dtype_size(types[i].dtype) == types[i].size);
        if (types[i].size == 0) continue;
        ndpress_array *array;
        OK(ndpress_array_zeros(types[i].dtype, DIMS(3), NDPRESS_ORDER_C, &array, ERR));
        OK(ndpress_array_set(array, DIMS(1), NDPRESS_FLOAT64, &(double){1}, ERR));
        CHECK(ndpress_array_nbytes(array) == 3 * types[i].size && holds(array, FLOATS(0, 1, 0), 0));
        ndpress_array_free(array);
    }
    CHECK(ndpress_dtype_name(2) == NULL && ndpress_dtype_size(2) == 0);
}

TEST(column_major_elements_come_out_in_either_order) {
    const int32_t columns[] = {1, 4, 2, 5, 3, 6}, rows[] = {1, 2, 3, 4, 5, 6};
    int32_t out[6];
    ndpress_array *array, *copy;
    OK(ndpress_array_from_elements(NDPRESS_INT32, DIMS(2, 3), NDPRESS_ORDER_F, columns, sizeof columns, &array, ERR));
    CHECK(ndpress_array_order(array) == NDPRESS_ORDER_F && ndpress_array_strides(array)[1] == 2);
    OK(ndpress_array_copy_to(array, NDPRESS_ORDER_C, out, sizeof out, ERR));
    CHECK(memcmp(out, rows, sizeof out) == 0);
    OK(ndpress_array_duplicate(array, NDPRESS_ORDER_C, &copy, ERR));
    OK(ndpress_array_assign_scalar(array, NDPRESS_INT8, &(int8_t){0}, ERR));
    OK(ndpress_array_copy_to(copy, NDPRESS_ORDER_F, out, sizeof out, ERR));
    CHECK(memcmp(out, columns, sizeof out) == 0 && ndpress_array_strides(copy)[0] == 3);
    FREE_ARRAYS(array, copy);
}

TEST(ranks_go_from_0_to_32) {
    int64_t ones[NDPRESS_MAX_RANK + 1];
    for (size_t i = 0; i < COUNT(ones); i++) ones[i] = 1;
    ndpress_array *scalar = zeros(NULL, 0), *deep = zeros(ones, 32), *deeper;
    OK(ndpress_array_set(scalar, NULL, 0, NDPRESS_FLOAT32, &(float){7}, ERR));
    OK(ndpress_array_assign(deep, scalar, ERR));
    CHECK(ndpress_array_rank(scalar) == 0 && holds(deep, FLOATS(7), 0));
    FAILS(ndpress_array_zeros(NDPRESS_BOOL, ones, 33, NDPRESS_ORDER_C, &deeper, ERR), NDPRESS_ERR_LIMIT, "33");
    FREE_ARRAYS(scalar, deep);
}

TEST(views_share_their_elements) {
    ndpress_array *array = counting(DIMS(2, 3)), *reversed, *turned, *flat, *row, *repeated;
    OK(ndpress_array_slice(array, 1, 2, 2, -2, &reversed, ERR));
    OK(ndpress_array_permute(array, DIMS(1, 0), &turned, ERR));
    OK(ndpress_array_reshape(array, DIMS(6), &flat, ERR));
    OK(ndpress_array_tensor_along(array, 1, DIMS(-1), &row, ERR));
    OK(ndpress_array_broadcast(row, DIMS(2, 3), &repeated, ERR));
    OK(ndpress_array_set(reversed, DIMS(1, 0), NDPRESS_INT32, &(int32_t){50}, ERR));
    CHECK(!ndpress_array_is_view(array) && ndpress_array_is_view(reversed));
    CHECK(holds(reversed, FLOATS(2, 0, 50, 3), 0) && holds(turned, FLOATS(0, 3, 1, 4, 2, 50), 0));
    CHECK(holds(flat, FLOATS(0, 1, 2, 3, 4, 50), 0) && holds(repeated, FLOATS(3, 4, 50, 3, 4, 50), 0));
    FREE_ARRAYS(array, reversed, turned, flat, row, repeated);
}

TEST(a_negative_dimension_counts_from_the_end) {
    ndpress_array *array = counting(DIMS(2, 3)), *column, *turned, *none;
    OK(ndpress_array_slice(array, -1, 2, 1, 1, &column, ERR));
    OK(ndpress_array_permute(array, DIMS(-1, -2), &turned, ERR));
    CHECK(holds(column, FLOATS(2, 5), 0) && holds(turned, FLOATS(0, 3, 1, 4, 2, 5), 0));
    FAILS(ndpress_array_slice(array, -3, 0, 1, 1, &none, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "dimension -3 at rank 2");
    FAILS(ndpress_array_permute(array, DIMS(0, 2), &none, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "dimension 2 at rank 2");
    FREE_ARRAYS(array, column, turned);
}

TEST(counts_and_indices_pass_32_bits) {
    const int64_t rows = INT64_C(1) << 33;
    ndpress_array *row = counting(DIMS(3)), *tall;
    ndpress_codec *codec = codec_named(NULL, "FLOAT16");
    size_t bound;
    float last;
    OK(ndpress_array_broadcast(row, DIMS(rows, 3), &tall, ERR));
    OK(ndpress_array_get(tall, DIMS(rows - 1, 2), NDPRESS_FLOAT32, &last, ERR));
    OK(ndpress_encode_bound(codec, NDPRESS_FLOAT32, DIMS(rows, 3), &bound, ERR));
    CHECK(last == 2 && ndpress_array_count(tall) == 3 * rows);
    CHECK(ndpress_array_nbytes(tall) == (size_t)rows * 12 && bound == (size_t)rows * 6);
    FREE_ARRAYS(row, tall);
    ndpress_codec_free(codec);
}

TEST(single_elements_convert_without_passing_through_a_double) {
    const int64_t odd = (INT64_C(1) << 62) + 1;
    int64_t back;
    uint8_t clamped;
    ndpress_array *array;
    OK(ndpress_array_zeros(NDPRESS_UINT64, DIMS(2), NDPRESS_ORDER_C, &array, ERR));
    OK(ndpress_array_set(array, DIMS(1), NDPRESS_INT64, &odd, ERR));
    OK(ndpress_array_get(array, DIMS(1), NDPRESS_INT64, &back, ERR));
    OK(ndpress_array_get(array, DIMS(1), NDPRESS_UINT8, &clamped, ERR));
    CHECK(back == odd && clamped == 255);
    ndpress_array_free(array);
}

TEST(arithmetic_takes_arrays_and_scalars) {
    ndpress_array *x = vector_of(FLOATS(1, 2, 3)), *y = vector_of(FLOATS(10, 20, 30)), *z = zeros(DIMS(1, 3));
    OK(ndpress_array_apply(z, y, NDPRESS_OP_SUBTRACT, x, ERR));
    CHECK(holds(z, FLOATS(9, 18, 27), 0));
    OK(ndpress_array_apply(z, z, NDPRESS_OP_MULTIPLY, x, ERR));
    OK(ndpress_array_apply_scalar(z, z, NDPRESS_OP_ADD, NDPRESS_FLOAT64, &(double){0.5}, ERR));
    CHECK(holds(z, FLOATS(9.5f, 36.5f, 81.5f), 0) && holds(x, FLOATS(1, 2, 3), 0));
    CHECK(equal(x, y, 27) && !equal(x, y, 26.9));
    FREE_ARRAYS(x, y, z);
}

TEST(overlapping_assignment_reads_before_it_writes) {
    ndpress_array *array = counting(DIMS(5)), *reversed;
    OK(ndpress_array_slice(array, 0, 4, 5, -1, &reversed, ERR));
    OK(ndpress_array_assign(array, reversed, ERR));
    CHECK(holds(array, FLOATS(4, 3, 2, 1, 0), 0));
    FREE_ARRAYS(array, reversed);
}

TEST(strings_keep_every_byte) {
    const char *const strings[] = {"a\0b", NULL, "\xff\n"};
    const size_t lens[] = {3, 0, 2};
    ndpress_array *array, *plain;
    ndpress_bytes *text;
    OK(ndpress_array_from_strings(DIMS(3), strings, lens, 3, &array, ERR));
    ndpress_array *packed = compressed(array, "GZIP");
    for (int64_t i = 0; i < 3; i++) {
        OK(ndpress_array_get_string(packed, &i, 1, &text, ERR));
        CHECK(ndpress_bytes_len(text) == lens[i]);
        CHECK(memcmp(ndpress_bytes_data(text), strings[i] ? strings[i] : "", lens[i] + 1) == 0);
        ndpress_bytes_free(text);
    }
    uint64_t block[5];
    CHECK(ndpress_array_nbytes(array) == 4 * 8 + 5 && !ndpress_array_is_writable(array));
    OK(ndpress_array_copy_to(array, NDPRESS_ORDER_C, block, sizeof block, ERR));
    CHECK(memcmp(block, (uint64_t[]){0, 3, 3, 5}, 32) == 0 && memcmp(block + 4, "a\0b\xff\n", 5) == 0);
    OK(ndpress_array_from_strings(NULL, 0, strings, NULL, 1, &plain, ERR));
    CHECK(ndpress_array_nbytes(plain) == 2 * 8 + 1);
    FREE_ARRAYS(array, packed, plain);
}

TEST(the_loss_says_what_a_codec_did) {
    ndpress_array *original = vector_of(FLOATS(0.5f, 3, 130)), *packed = compressed(original, "INT8");
    ndpress_loss loss = {.struct_size = sizeof loss};
    OK(ndpress_array_loss(original, packed, &loss, ERR));
    CHECK(loss.max_abs_error == 3 && loss.clamped == 1 && loss.struct_size == sizeof loss);
    CHECK(fabs(loss.relative_rmse - sqrt(9.25 / 16909.25)) < 1e-12);
    FREE_ARRAYS(original, packed);
}

TEST(a_loss_counts_changes_to_and_from_infinity_for_a_caller_whose_struct_has_room) {
    ndpress_array *original = vector_of(FLOATS(INFINITY, -INFINITY, 1, NAN, NAN, NAN, 5));
    ndpress_array *result = vector_of(FLOATS(NAN, NAN, INFINITY, 0, 0, 0, 3));
    ndpress_loss loss = {.struct_size = offsetof(ndpress_loss, became_nan), .became_nan = -7};
    OK(ndpress_array_loss(original, result, &loss, ERR));
    CHECK(loss.max_abs_error == 2 && loss.clamped == 1 && loss.became_nan == -7);
    loss.struct_size -= 8;
    FAILS(ndpress_array_loss(original, result, &loss, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "struct_size");
    loss.struct_size = sizeof loss;
    OK(ndpress_array_loss(original, result, &loss, ERR));
    CHECK(loss.became_nan == 2 && loss.became_infinite == 1 && loss.became_finite == 3);
    FREE_ARRAYS(original, result);
}

TEST(a_context_copies_duplicates_and_converts) {
    ndpress_array *array = counting(DIMS(2, 2)), *columns, *integers;
    float values[4];
    OK(ndpress_context_copy_array(NULL, array, NDPRESS_ORDER_F, values, sizeof values, ERR));
    CHECK(values[0] == 0 && values[1] == 2 && values[2] == 1 && values[3] == 3);
    OK(ndpress_context_duplicate_array(NULL, array, NDPRESS_ORDER_F, &columns, ERR));
    OK(ndpress_context_convert_array(NULL, columns, NDPRESS_INT8, &integers, ERR));
    CHECK(ndpress_array_order(integers) == NDPRESS_ORDER_F && ndpress_array_dtype(integers) == NDPRESS_INT8);
    CHECK(equal(integers, array, 0));
    FREE_ARRAYS(array, columns, integers);
}
