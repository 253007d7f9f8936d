// What each file format keeps.
#include <stdio.h>

#include "files.h"

TEST(every_format_keeps_views_scalars_and_empty_arrays) {
    ndpress_array *array = counting(DIMS(4, 6)), *row = counting(DIMS(3));
    ndpress_array *arrays[7] = {zeros(NULL, 0), zeros(DIMS(0)), zeros(DIMS(3, 0, 2))};
    OK(ndpress_array_duplicate(array, NDPRESS_ORDER_F, &arrays[3], ERR));
    OK(ndpress_array_slice(array, 1, 5, 3, -2, &arrays[4], ERR));
    OK(ndpress_array_slice(array, 0, 0, 2, 3, &arrays[5], ERR));
    OK(ndpress_array_broadcast(row, DIMS(2, 3), &arrays[6], ERR));
    for (size_t f = 0; f < COUNT(formats); f++) {
        for (size_t i = 0; i < COUNT(arrays); i++) {
            ndpress_array *back = through(formats[f], arrays[i]);
            CHECK(equal(back, arrays[i], 0));
            ndpress_array_free(back);
        }
    }
    free_arrays(arrays, COUNT(arrays));
    FREE_ARRAYS(array, row);
}

// This test and the next are ND4J's, from its tests of compressed serialization.
TEST(a_compressed_array_survives_an_nd4j_stream) {
    static const struct {
        const char *codec;
        double last;
        size_t count;
        double tolerance;
    } cases[] = {{"UINT8", 250, 250, 0}, {"GZIP", 10, 11, 0}, {"FLOAT16", 5, 10, 0.1}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        ndpress_array *plain = linspace(1, cases[i].last, cases[i].count), *packed = compressed(plain, cases[i].codec);
        ndpress_array *back = through("nd4j", packed);
        CHECK(ndpress_array_is_compressed(back) && equal(back, plain, cases[i].tolerance));
        FREE_ARRAYS(plain, packed, back);
    }
}

TEST(arrays_survive_binaryserde) {
    ndpress_array *one = zeros(NULL, 0), *many = zeros(DIMS(10000000)), *square = noisy(DIMS(5, 5));
    OK(ndpress_array_assign_scalar(one, NDPRESS_FLOAT32, &(float){1}, ERR));
    ndpress_array *packed_one = compressed(one, "GZIP"), *packed_many = compressed(many, "GZIP");
    ndpress_array *sent[] = {one, packed_one, packed_many, square}, *expected[] = {one, one, many, square};
    for (size_t i = 0; i < COUNT(sent); i++) {
        ndpress_array *back = through("binaryserde", sent[i]);
        CHECK(equal(back, expected[i], 0) && ndpress_array_is_compressed(back) == ndpress_array_is_compressed(sent[i]));
        ndpress_array_free(back);
    }

    ndpress_reader *reader = reader_of("binaryserde", file_of("binaryserde", square));
    const ndpress_tensor_info *info = ndpress_reader_tensor(reader, 0);
    CHECK(has_shape(square, info->shape, info->rank) && info->order == NDPRESS_ORDER_C && info->strides[0] == 5);
    ndpress_reader_free(reader);
    FREE_ARRAYS(one, many, square, packed_one, packed_many);
}

TEST(a_gradient_message_survives_an_nd4j_stream) {
    ndpress_array *gradient = vector_of(FLOATS(-1, -2, 0, 0, 1, 1)), *target = zeros(DIMS(6)), *message;
    OK(ndpress_gradient_encode_threshold(NULL, gradient, 0.5f, NDPRESS_NO_BOUNDARY, &message, ERR));
    ndpress_array *back = through("nd4j", message);
    OK(ndpress_gradient_add_message(NULL, target, back, ERR));
    CHECK(holds(target, FLOATS(-0.5f, -0.5f, 0, 0, 0.5f, 0.5f), 0));
    FREE_ARRAYS(gradient, target, message, back);
}

TEST(a_name_with_nul_and_escapes_stays_whole_or_is_refused) {
    static const char *const named[] = {"ndp", "safetensors", "samediff"};
    static const char odd[] = "../a\0\"\n\x1b[0m\xc3\xa9";
    const size_t len = sizeof odd - 1;
    ndpress_array *one = vector_of(FLOATS(1)), *two = vector_of(FLOATS(2)), *back;
    for (size_t f = 0; f < COUNT(named); f++) {
        ndpress_writer *writer = new_writer(NULL, named[f]);
        const ndpress_tensor_info *info;
        OK(ndpress_writer_write(writer, NAME(odd), one, ERR));
        OK(ndpress_writer_write(writer, odd, len, two, ERR));
        ndpress_reader *reader = reader_of(named[f], finished(writer));
        OK(ndpress_reader_find(reader, odd, len, &info, ERR));
        CHECK(info->name_len == len && memcmp(info->name, odd, sizeof odd) == 0);
        OK(ndpress_reader_read(reader, info->name, info->name_len, &back, ERR));
        CHECK(equal(back, two, 0));
        ndpress_array_free(back);
        ndpress_reader_free(reader);
    }
    ndpress_writer *zip = new_writer(NULL, "npz");
    FAILS(ndpress_writer_write(zip, "a\0b", 3, one, ERR), NDPRESS_ERR_UNSUPPORTED, "\"a\\0b\"");
    FAILS(ndpress_writer_write(zip, NAME("../a"), one, ERR), NDPRESS_ERR_UNSUPPORTED, "not safe");
    ndpress_writer_free(zip);
    FREE_ARRAYS(one, two);
}

TEST(a_model_and_a_data_set_keep_their_parts) {
    static const char *const cases[][3] = {{"dl4j", "coefficients", "updaterState"}, {"dataset", "features", "labels"}};
    ndpress_array *parts[] = {counting(DIMS(2, 3)), noisy(DIMS(2, 1))}, *back;
    for (size_t i = 0; i < COUNT(cases); i++) {
        ndpress_writer *writer = new_writer(NULL, cases[i][0]);
        if (i == 0) OK(ndpress_writer_write_metadata(writer, NAME("configuration.json"), NAME("{}"), ERR));
        for (size_t p = 0; p < 2; p++) OK(ndpress_writer_write(writer, NAME(cases[i][1 + p]), parts[p], ERR));
        ndpress_reader *reader = reader_of(cases[i][0], finished(writer));
        CHECK(i != 0 || strcmp(ndpress_reader_metadata(reader, 0)->value, "{}") == 0);
        for (size_t p = 0; p < 2; p++) {
            OK(ndpress_reader_read(reader, NAME(cases[i][1 + p]), &back, ERR));
            CHECK(equal(back, parts[p], 0));
            ndpress_array_free(back);
        }
        ndpress_reader_free(reader);
    }
    free_arrays(parts, COUNT(parts));
}

TEST(a_tiny_file_that_claims_a_terabyte_is_refused) {
    char file[128] = "\x93NUMPY\1\0\x76";
    snprintf(file + 10, 118, "%-117s", "{'descr': '<f4', 'fortran_order': False, 'shape': (274877906944,), }");
    file[127] = '\n';
    ndpress_reader *reader = new_reader(NULL, "npy");
    FAILS(ndpress_reader_open_memory(reader, file, sizeof file, NULL, NULL, ERR), NDPRESS_ERR_CORRUPT, "cut short");
    ndpress_reader_free(reader);
}

TEST(max_bytes_caps_a_read_of_every_format) {
    ndpress_array *array = zeros(DIMS(1 << 18)), *back;
    ndpress_context *context;
    OK(ndpress_context_new(&context, ERR));
    OK(ndpress_context_set(context, "max_bytes", "500000", ERR));
    for (size_t f = 0; f < COUNT(formats); f++) {
        ndpress_bytes *file = file_of(formats[f], array);
        ndpress_reader *reader = new_reader(context, formats[f]);
        ndpress_status status =
            ndpress_reader_open_memory(reader, ndpress_bytes_data(file), ndpress_bytes_len(file), NULL, NULL, NULL);
        // A graph is loaded whole as it is opened.
        if (status == NDPRESS_OK) status = ndpress_reader_read(reader, NAME("array"), &back, NULL);
        CHECK(status == NDPRESS_ERR_LIMIT);
        ndpress_reader_free(reader);
        ndpress_bytes_free(file);
    }
    ndpress_context_free(context);
    ndpress_array_free(array);
}
