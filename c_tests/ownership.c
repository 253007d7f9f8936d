// Who owns what, and for how long.
#include "arrays.h"

TEST(every_free_accepts_null) {
    ndpress_array *array = vector_of(FLOATS(1));
    ndpress_array_free(NULL);
    ndpress_array_unpin(NULL);
    ndpress_buffer_free(NULL);
    ndpress_bytes_free(NULL);
    ndpress_codec_free(NULL);
    ndpress_error_free(NULL);
    ndpress_graph_free(NULL);
    ndpress_item_free(NULL);
    ndpress_reader_free(NULL);
    ndpress_value_free(NULL);
    ndpress_writer_free(NULL);
    // NULL also stands for the default context, which must survive this.
    ndpress_context_free(NULL);
    ndpress_array *packed = compressed(array, "NOOP");
    CHECK(holds(packed, FLOATS(1), 0));
    FREE_ARRAYS(array, packed);
}

TEST(handles_outlive_what_they_were_made_from) {
    ndpress_context *context;
    ndpress_array *array = vector_of(FLOATS(1, 2, 3)), *packed, *view;
    ndpress_buffer *buffer;
    ndpress_bytes *payload;
    OK(ndpress_context_new(&context, ERR));
    ndpress_codec *codec = codec_named(context, "INT8");
    ndpress_context_free(context);
    OK(ndpress_array_compress(array, codec, &packed, ERR));
    ndpress_codec_free(codec);
    OK(ndpress_array_slice(packed, 1, 1, 2, 1, &view, ERR));
    OK(ndpress_array_buffer(packed, &buffer, ERR));
    FREE_ARRAYS(array, packed);
    OK(ndpress_buffer_payload(buffer, &payload, ERR));
    ndpress_buffer_free(buffer);
    OK(ndpress_array_decompress_in_place(view, ERR));
    CHECK(holds(view, FLOATS(2, 3), 0));
    ndpress_array_free(view);
    CHECK(memcmp(ndpress_bytes_data(payload), "\1\2\3", 3) == 0);
    ndpress_bytes_free(payload);
}

TEST(borrowed_memory_is_shared_and_released_after_its_last_view) {
    float values[] = {1, 2, 3};
    int released = 0;
    ndpress_array *array, *view;
    OK(ndpress_array_borrow(NDPRESS_FLOAT32, DIMS(3), NDPRESS_ORDER_C, values, sizeof values, NDPRESS_WRITABLE,
                            count_release, &released, &array, ERR));
    OK(ndpress_array_slice(array, 0, 2, 3, -1, &view, ERR));
    ndpress_array_free(array);
    values[0] = 10;
    OK(ndpress_array_set(view, DIMS(0), NDPRESS_FLOAT32, &(float){30}, ERR));
    CHECK(values[2] == 30 && holds(view, FLOATS(30, 2, 10), 0) && released == 0);
    ndpress_array_free(view);
    CHECK(released == 1);
}

TEST(a_failed_call_leaves_the_loan_with_the_caller) {
    float values[3] = {0};
    int released = 0;
    ndpress_array *array;
    ndpress_buffer *buffer;
    FAILS(ndpress_array_borrow(NDPRESS_FLOAT32, DIMS(4), NDPRESS_ORDER_C, values, sizeof values, NDPRESS_WRITABLE,
                               count_release, &released, &array, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "12 bytes");
    FAILS(ndpress_buffer_borrow(NDPRESS_FLOAT64, values, 12, NDPRESS_READ_ONLY, count_release, &released, &buffer, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "12 bytes");
    FAILS(ndpress_buffer_borrow(NDPRESS_FLOAT32, values, 12, 2, count_release, &released, &buffer, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "`access`");
    FAILS(ndpress_buffer_borrow(NDPRESS_FLOAT32, values, 12, NDPRESS_READ_ONLY, count_release, &released, NULL, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "`out`");
    CHECK(released == 0);
}

TEST(read_only_memory_is_never_written) {
    static const float values[] = {1.5f, 2.5f};
    int released = 0;
    ndpress_codec *codec = codec_named(NULL, "INT8");
    ndpress_array *array;
    OK(ndpress_array_borrow(NDPRESS_FLOAT32, DIMS(2), NDPRESS_ORDER_C, values, sizeof values, NDPRESS_READ_ONLY,
                            count_release, &released, &array, ERR));
    CHECK(!ndpress_array_is_writable(array));
    FAILS(ndpress_array_assign_scalar(array, NDPRESS_INT8, "", ERR), NDPRESS_ERR_INVALID_STATE, "read-only");
    OK(ndpress_array_compress_in_place(array, codec, ERR));
    CHECK(released == 1 && holds(array, FLOATS(1, 2), 0));
    ndpress_array_free(array);
    CHECK(released == 1);
    ndpress_codec_free(codec);
}

TEST(pinned_memory_stays_where_it_is) {
    ndpress_codec *codec = codec_named(NULL, "NOOP");
    ndpress_array *source = counting(DIMS(4)), *array = compressed(source, "GZIP"), *view;
    void *data;
    OK(ndpress_array_slice(array, 0, 3, 2, -1, &view, ERR));
    OK(ndpress_array_pin(view, &data, ERR));
    CHECK(((float *)data)[0] == 3 && ((float *)data)[-1] == 2 && !ndpress_array_is_compressed(array));
    FAILS(ndpress_array_compress_in_place(array, codec, ERR), NDPRESS_ERR_INVALID_STATE, "address");
    ndpress_array_unpin(view);
    OK(ndpress_array_compress_in_place(array, codec, ERR));
    FREE_ARRAYS(source, array, view);
    ndpress_codec_free(codec);
}
