// The reader and the writer, and one array as bytes.
#include <stdio.h>
#include <stdlib.h>

#include "files.h"
#include "xor_codec.h"

// A file in memory, behind callbacks that take a little at a time.
typedef struct {
    const char *data;
    size_t len, position, asked;
    int releases;
} source;

static ndpress_status read_at(void *user, uint64_t offset, void *dst, size_t dst_len, size_t *filled,
                              ndpress_error **err) {
    source *from = user;
    if (!from->data) return ndpress_error_set(err, NDPRESS_ERR_IO, "the cable is out");
    *filled = from->len - offset < dst_len ? from->len - offset : dst_len;
    if (*filled > 1000) *filled = 1000;
    memcpy(dst, from->data + offset, *filled);
    from->asked += *filled;
    return NDPRESS_OK;
}

static ndpress_status read_on(void *user, void *dst, size_t dst_len, size_t *filled, ndpress_error **err) {
    ndpress_status status = read_at(user, ((source *)user)->position, dst, dst_len, filled, err);
    ((source *)user)->position += *filled;
    return status;
}

static void release_source(void *user) { ((source *)user)->releases++; }

static ndpress_status write_to_file(void *user, const void *src, size_t src_len, ndpress_error **err) {
    if (!user) return ndpress_error_set(err, NDPRESS_ERR_IO, "the disk is full");
    return fwrite(src, 1, src_len, user) == src_len ? NDPRESS_OK : NDPRESS_ERR_IO;
}

TEST(an_archive_lists_what_went_in) {
    ndpress_writer *writer = new_writer(NULL, "ndp");
    ndpress_codec *lossy = codec_named(NULL, "THRESHOLD");
    ndpress_array *array = counting(DIMS(2, 3)), *packed;
    OK(ndpress_codec_set(lossy, "threshold", "2", ERR));
    OK(ndpress_writer_write(writer, NAME("exact"), array, ERR));
    OK(ndpress_writer_use_codec(writer, lossy, ERR));
    OK(ndpress_writer_write(writer, NAME("lossy"), array, ERR));
    FAILS(ndpress_writer_write(writer, NAME("lossy"), array, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "already");
    ndpress_reader *reader = reader_of("ndp", finished(writer));

    const ndpress_tensor_info *first = ndpress_reader_tensor(reader, 0), *second;
    OK(ndpress_reader_find(reader, NAME("lossy"), &second, ERR));
    CHECK(ndpress_reader_tensor_count(reader) == 2 && ndpress_reader_tensor(reader, 2) == NULL);
    CHECK(strcmp(first->name, "exact") == 0 && strcmp(first->codec, "EXACT") == 0 && first->is_lossless);
    CHECK(first->dtype == NDPRESS_FLOAT32 && first->count == 6 && first->nbytes == 24 && first->type_text == NULL);
    CHECK(second->index == 1 && !second->is_lossless && second->option_count == 1);
    CHECK(strcmp(second->options[0].key, "threshold") == 0 && strcmp(second->options[0].value, "2") == 0);

    float columns[6];
    FAILS(ndpress_reader_read_into(reader, NAME("exact"), 'f', columns, 23, ERR), NDPRESS_ERR_TOO_SMALL, "24");
    FAILS(ndpress_reader_read_into(reader, NAME("other"), 'f', columns, 24, ERR), NDPRESS_ERR_NOT_FOUND, "\"other\"");
    OK(ndpress_reader_read_into(reader, NAME("exact"), NDPRESS_ORDER_F, columns, sizeof columns, ERR));
    CHECK(memcmp(columns, (float[]){0, 3, 1, 4, 2, 5}, sizeof columns) == 0);
    OK(ndpress_reader_read_compressed(reader, NAME("lossy"), &packed, ERR));
    OK(ndpress_reader_verify(reader, ERR));
    ndpress_reader_free(reader);
    CHECK(ndpress_array_is_compressed(packed) && holds(packed, FLOATS(0, 0, 2, 2, 2, 2), 0));
    FREE_ARRAYS(array, packed);
    ndpress_codec_free(lossy);
}

TEST(names_and_metadata_stay_whole) {
    static const char odd[] = "a\0\"\n\x1b[0m../\xc3\xa9";
    const size_t len = sizeof odd - 1;
    ndpress_writer *writer = new_writer(NULL, "ndp");
    ndpress_array *one = vector_of(FLOATS(1)), *two = vector_of(FLOATS(2)), *back;
    OK(ndpress_writer_write(writer, NAME(odd), one, ERR));
    OK(ndpress_writer_write(writer, odd, len, two, ERR));
    OK(ndpress_writer_write_metadata(writer, odd, len, odd, len, ERR));
    FAILS(ndpress_writer_write(writer, odd, len, two, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "a\\0\\\"\\n");
    FAILS(ndpress_writer_write(writer, NAME("\xff"), two, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "not UTF-8");
    ndpress_reader *reader = reader_of("ndp", finished(writer));
    const ndpress_tensor_info *info = ndpress_reader_tensor(reader, 1);
    const ndpress_pair *pair = ndpress_reader_metadata(reader, 0);
    CHECK(info->name_len == len && memcmp(info->name, odd, sizeof odd) == 0);
    CHECK(ndpress_reader_metadata_count(reader) == 1 && pair->key_len == len && pair->value_len == len);
    CHECK(memcmp(pair->key, odd, sizeof odd) == 0 && memcmp(pair->value, odd, sizeof odd) == 0);
    OK(ndpress_reader_read(reader, info->name, info->name_len, &back, ERR));
    CHECK(equal(back, two, 0));
    ndpress_reader_free(reader);
    FREE_ARRAYS(one, two, back);
}

TEST(a_box_of_a_tiled_tensor_touches_little_of_the_file) {
    ndpress_writer *writer = new_writer(NULL, "ndp");
    ndpress_array *array = noisy(DIMS(512, 512)), *rows, *expected, *box;
    OK(ndpress_writer_use_tile(writer, DIMS(64, 64), ERR));
    OK(ndpress_writer_write(writer, NAME("field"), array, ERR));
    ndpress_bytes *file = finished(writer);
    source from = {.data = ndpress_bytes_data(file), .len = ndpress_bytes_len(file)};
    ndpress_reader *reader;
    OK(ndpress_reader_new(NULL, &reader, ERR));
    OK(ndpress_reader_open_positioned(reader, from.len, read_at, release_source, &from, ERR));
    OK(ndpress_reader_read_box(reader, NAME("field"), (int64_t[]){60, 100}, DIMS(10, 2), &box, ERR));
    OK(ndpress_array_slice(array, 0, 60, 10, 1, &rows, ERR));
    OK(ndpress_array_slice(rows, 1, 100, 2, 1, &expected, ERR));
    CHECK(equal(box, expected, 0) && from.asked < from.len / 4);

    float values[20];
    OK(ndpress_reader_read_box_into(reader, NAME("field"), (int64_t[]){60, 100}, DIMS(10, 2), 'c', values, 80, ERR));
    CHECK(holds(expected, values, 20, 0));
    from.data = NULL;
    FAILS(ndpress_reader_verify(reader, ERR), NDPRESS_ERR_IO, "the cable is out");
    ndpress_reader_free(reader);
    CHECK(from.releases == 1);
    ndpress_bytes_free(file);
    FREE_ARRAYS(array, rows, expected, box);
}

// Counts its requests in `asked`.
static ndpress_status fetch(void *user, const ndpress_range_request *requests, size_t count, ndpress_error **err) {
    source *from = user;
    if (!from->data) return ndpress_error_set(err, NDPRESS_ERR_IO, "the store is down");
    for (size_t i = 0; i < count; i++) {
        CHECK(requests[i].offset + requests[i].dst_len <= from->len);
        memcpy(requests[i].dst, (const char *)from->data + requests[i].offset, requests[i].dst_len);
    }
    from->asked += count;
    return NDPRESS_OK;
}

TEST(a_remote_file_opens_in_two_requests_and_gives_a_tensor_in_one) {
    ndpress_array *array = noisy(DIMS(600000)), *back;
    ndpress_bytes *file = file_of("ndp", array);
    source from = {.data = ndpress_bytes_data(file), .len = ndpress_bytes_len(file)};
    ndpress_reader *reader;
    OK(ndpress_reader_new(NULL, &reader, ERR));
    FAILS(ndpress_reader_open_remote(reader, from.len, NULL, NULL, NULL, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "fetch");
    OK(ndpress_reader_open_remote(reader, from.len, fetch, release_source, &from, ERR));
    CHECK(from.asked == 2);
    from.data = NULL;
    FAILS(ndpress_reader_read(reader, NAME("array"), &back, ERR), NDPRESS_ERR_IO, "the store is down");
    from.data = ndpress_bytes_data(file);
    OK(ndpress_reader_read(reader, NAME("array"), &back, ERR));
    CHECK(from.asked == 3 && equal(back, array, 0));
    ndpress_reader_free(reader);
    CHECK(from.releases == 1);
    ndpress_bytes_free(file);
    FREE_ARRAYS(array, back);
}

TEST(pieces_go_through_one_stream_and_come_from_another) {
    const char *path = scratch_path(".ndp");
    FILE *pipe = fopen(path, "wb");
    ndpress_writer *writer;
    OK(ndpress_writer_new(NULL, &writer, ERR));
    OK(ndpress_writer_open_stream(writer, write_to_file, NULL, pipe, ERR));
    for (char name = 'a'; name <= 'c'; name++) {
        OK(ndpress_writer_begin(writer, &name, 1, NDPRESS_INT8, DIMS(2, 2), NDPRESS_ORDER_C, ERR));
        OK(ndpress_writer_write_piece(writer, "\1\2\3", 3, ERR));
        FAILS(ndpress_writer_end(writer, ERR), NDPRESS_ERR_INVALID_STATE, "3 of its 4 bytes");
        FAILS(ndpress_writer_finish(writer, ERR), NDPRESS_ERR_INVALID_STATE, "end it first");
        OK(ndpress_writer_write_piece(writer, &name, 1, ERR));
        OK(ndpress_writer_end(writer, ERR));
    }
    OK(ndpress_writer_finish(writer, ERR));
    ndpress_writer_free(writer);
    CHECK(fclose(pipe) == 0);

    source from = {0};
    unsigned char *content = read_file(path, &from.len);
    from.data = (const char *)content;
    ndpress_reader *reader;
    const ndpress_tensor_info *infos[4];
    OK(ndpress_reader_new(NULL, &reader, ERR));
    OK(ndpress_reader_set(reader, "one_pass", "true", ERR));
    OK(ndpress_reader_open_stream(reader, read_on, release_source, &from, ERR));
    for (int i = 0; i < 3; i++) {
        char values[4];
        OK(ndpress_reader_next(reader, &infos[i], ERR));
        OK(ndpress_reader_read_into(reader, infos[i]->name, infos[i]->name_len, 'c', values, 4, ERR));
        CHECK(values[2] == 3 && values[3] == 'a' + i);
    }
    OK(ndpress_reader_next(reader, &infos[3], ERR));
    CHECK(infos[3] == NULL && strcmp(infos[0]->name, "a") == 0);
    ndpress_reader_free(reader);
    CHECK(from.releases == 1);
    free(content);
}

static bool stop_after_one(void *user, uint64_t done, uint64_t total) {
    CHECK(done <= total && total == 4 << 20);
    return ++*(int *)user != 2;
}

TEST(a_cancelled_or_unfinished_writer_leaves_no_file) {
    const char *path = scratch_path(".ndp");
    ndpress_array *array = zeros(DIMS(1 << 20));
    ndpress_writer *writer;
    int calls = 0;
    OK(ndpress_writer_new(NULL, &writer, ERR));
    OK(ndpress_writer_set_progress(writer, stop_after_one, NULL, &calls, ERR));
    OK(ndpress_writer_open_path(writer, path, ERR));
    FAILS(ndpress_writer_write(writer, NAME("a"), array, ERR), NDPRESS_ERR_CANCELLED, "cancelled");
    FAILS(ndpress_writer_finish(writer, ERR), NDPRESS_ERR_INVALID_STATE, "cancelled");
    ndpress_writer_free(writer);
    OK(ndpress_writer_new(NULL, &writer, ERR));
    OK(ndpress_writer_open_path(writer, path, ERR));
    OK(ndpress_writer_write(writer, NAME("a"), array, ERR));
    ndpress_writer_free(writer);
    CHECK(calls == 2 && fopen(path, "rb") == NULL);
    ndpress_array_free(array);
}

TEST(a_cancelled_read_can_be_repeated) {
    ndpress_array *array = zeros(DIMS(1 << 20)), *back;
    ndpress_bytes *file;
    ndpress_reader *reader;
    int calls = 0;
    OK(ndpress_array_to_bytes(NULL, array, NULL, &file, ERR));
    OK(ndpress_reader_new(NULL, &reader, ERR));
    OK(ndpress_reader_set_progress(reader, stop_after_one, NULL, &calls, ERR));
    OK(ndpress_reader_open_memory(reader, ndpress_bytes_data(file), ndpress_bytes_len(file), release_bytes, file, ERR));
    FAILS(ndpress_reader_read(reader, NAME("array"), &back, ERR), NDPRESS_ERR_CANCELLED, "cancelled");
    OK(ndpress_reader_read(reader, NAME("array"), &back, ERR));
    CHECK(equal(back, array, 0));
    ndpress_reader_free(reader);
    FREE_ARRAYS(array, back);
}

TEST(calls_out_of_turn_are_refused) {
    ndpress_reader *reader;
    ndpress_writer *writer;
    ndpress_bytes *file;
    int releases = 0;
    OK(ndpress_reader_new(NULL, &reader, ERR));
    FAILS(ndpress_reader_verify(reader, ERR), NDPRESS_ERR_INVALID_STATE, "not open");
    FAILS(ndpress_reader_set(reader, "speed", "1", ERR), NDPRESS_ERR_NOT_FOUND, "salvage");
    FAILS(ndpress_reader_open_path(reader, scratch_path(".npy"), ERR), NDPRESS_ERR_IO, "are_refused.npy");
    FAILS(ndpress_reader_open_stream(reader, NULL, count_release, &releases, ERR), NDPRESS_ERR_INVALID_ARGUMENT,
          "`read`");
    CHECK(ndpress_reader_open_memory(reader, "junk", 4, count_release, &releases, NULL) != NDPRESS_OK);
    CHECK(ndpress_reader_format(reader) == NULL && ndpress_reader_tensor_count(reader) == 0);
    ndpress_reader_free(reader);
    CHECK(releases == 0);

    OK(ndpress_writer_new(NULL, &writer, ERR));
    FAILS(ndpress_writer_flush(writer, ERR), NDPRESS_ERR_INVALID_STATE, "not open");
    OK(ndpress_writer_open_stream(writer, write_to_file, NULL, NULL, ERR));
    FAILS(ndpress_writer_set(writer, "format", "npy", ERR), NDPRESS_ERR_INVALID_STATE, "open already");
    FAILS(ndpress_writer_finish(writer, ERR), NDPRESS_ERR_IO, "the disk is full");
    FAILS(ndpress_writer_finish(writer, ERR), NDPRESS_ERR_INVALID_STATE, "finish");
    FAILS(ndpress_writer_take_bytes(writer, &file, ERR), NDPRESS_ERR_INVALID_STATE, "no bytes");
    ndpress_writer_free(writer);
}

TEST(a_cut_archive_is_salvaged) {
    ndpress_writer *writer = new_writer(NULL, "ndp");
    ndpress_array *small = counting(DIMS(4)), *large = noisy(DIMS(10000)), *back;
    OK(ndpress_writer_write(writer, NAME("small"), small, ERR));
    OK(ndpress_writer_write(writer, NAME("large"), large, ERR));
    ndpress_bytes *file = finished(writer);
    const size_t half = ndpress_bytes_len(file) / 2;
    ndpress_reader *reader;
    OK(ndpress_reader_new(NULL, &reader, ERR));
    FAILS(ndpress_reader_open_memory(reader, ndpress_bytes_data(file), half, NULL, NULL, ERR), NDPRESS_ERR_CORRUPT, "");
    OK(ndpress_reader_set(reader, "salvage", "true", ERR));
    OK(ndpress_reader_open_memory(reader, ndpress_bytes_data(file), half, release_bytes, file, ERR));
    OK(ndpress_reader_read(reader, NAME("small"), &back, ERR));
    CHECK(ndpress_reader_tensor_count(reader) == 1 && equal(back, small, 0));
    bool named = false;
    for (size_t i = 0; i < ndpress_reader_damage_count(reader); i++) {
        named |= strstr(ndpress_error_message(ndpress_reader_damage(reader, i)), "\"large\"") != NULL;
    }
    CHECK(named);
    ndpress_reader_free(reader);
    FREE_ARRAYS(small, large, back);
}

TEST(an_array_from_bytes_does_not_need_them) {
    ndpress_array *plain = noisy(DIMS(7, 9)), *strings;
    OK(ndpress_array_from_strings(DIMS(2), (const char *[]){"one", "two"}, NULL, 2, &strings, ERR));
    ndpress_array *arrays[] = {plain, compressed(plain, "NOOP"), compressed(plain, "Q8_0"), strings};
    for (size_t i = 0; i < COUNT(arrays); i++) {
        ndpress_bytes *bytes;
        ndpress_array *back;
        OK(ndpress_array_to_bytes(NULL, arrays[i], NULL, &bytes, ERR));
        const size_t len = ndpress_bytes_len(bytes);
        char *copy = memcpy(malloc(len), ndpress_bytes_data(bytes), len);
        FAILS(ndpress_array_from_bytes(NULL, copy, len - 1, &back, ERR), NDPRESS_ERR_CORRUPT, "");
        OK(ndpress_array_from_bytes(NULL, copy, len, &back, ERR));
        memset(copy, 0, len);
        CHECK(equal(back, arrays[i], 0) && ndpress_array_is_compressed(back) == ndpress_array_is_compressed(arrays[i]));
        free(copy);
        ndpress_array_free(back);
        ndpress_bytes_free(bytes);
    }
    free_arrays(arrays, COUNT(arrays));
}

TEST(a_file_records_that_a_users_codec_was_meant) {
    const ndpress_codec_definition definition = xor_codec("GZIP", NULL);
    ndpress_context *context;
    ndpress_array *array = counting(DIMS(5)), *back;
    ndpress_bytes *bytes;
    OK(ndpress_context_new(&context, ERR));
    OK(ndpress_context_register(context, &definition, ERR));
    ndpress_codec *codec = codec_named(context, "GZIP");
    OK(ndpress_array_to_bytes(context, array, codec, &bytes, ERR));
    FAILS(ndpress_array_from_bytes(NULL, ndpress_bytes_data(bytes), ndpress_bytes_len(bytes), &back, ERR),
          NDPRESS_ERR_NOT_FOUND, "register it first");
    OK(ndpress_array_from_bytes(context, ndpress_bytes_data(bytes), ndpress_bytes_len(bytes), &back, ERR));
    CHECK(equal(back, array, 0));
    FREE_ARRAYS(array, back);
    ndpress_bytes_free(bytes);
    ndpress_codec_free(codec);
    ndpress_context_free(context);
}
