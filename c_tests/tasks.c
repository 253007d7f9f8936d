// Tasks on single files, in memory, through callbacks and at paths. tasks.cpp has the folders.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "files.h"

#define INPUT(...) (&(const ndpress_input){.struct_size = sizeof(ndpress_input), __VA_ARGS__})
#define OUTPUT(...) (&(const ndpress_output){.struct_size = sizeof(ndpress_output), __VA_ARGS__})
#define IN_MEMORY(file) INPUT(.data = ndpress_bytes_data(file), .len = ndpress_bytes_len(file))

// A safetensors file with the matrix "weight" and the vector "bias", which both hold 1.75, 2, 3 and 4.
static ndpress_bytes *model(void) {
    const float values[] = {1.75f, 2, 3, 4};
    ndpress_writer *writer = new_writer(NULL, "safetensors");
    OK(ndpress_writer_begin(writer, NAME("weight"), NDPRESS_FLOAT32, DIMS(2, 2), NDPRESS_ORDER_C, ERR));
    OK(ndpress_writer_write_piece(writer, values, sizeof values, ERR));
    OK(ndpress_writer_end(writer, ERR));
    OK(ndpress_writer_begin(writer, NAME("bias"), NDPRESS_FLOAT32, DIMS(4), NDPRESS_ORDER_C, ERR));
    OK(ndpress_writer_write_piece(writer, values, sizeof values, ERR));
    OK(ndpress_writer_end(writer, ERR));
    return finished(writer);
}

static ndpress_task *task_with(const char *key, const char *value) {
    ndpress_task *task;
    OK(ndpress_task_new(NULL, &task, ERR));
    if (key) OK(ndpress_task_set(task, key, value, ERR));
    return task;
}

static const ndpress_tensor_report *tensor_in(const ndpress_report *report, const char *name) {
    size_t at = 0;
    while (at < report->tensor_count && strcmp(report->tensors[at]->info->name, name) != 0) at++;
    CHECK(at < report->tensor_count);
    return report->tensors[at];
}

typedef struct {
    char bytes[4096];
    size_t len, position;
} tape;

static ndpress_status record(void *user, const void *src, size_t src_len, ndpress_error **err) {
    tape *to = user;
    if (src_len > sizeof to->bytes - to->len) return ndpress_error_set(err, NDPRESS_ERR_IO, "the tape is full");
    memcpy(to->bytes + to->len, src, src_len);
    to->len += src_len;
    return NDPRESS_OK;
}

static ndpress_status play_at(void *user, uint64_t offset, void *dst, size_t dst_len, size_t *filled,
                              ndpress_error **err) {
    const tape *from = user;
    (void)err;
    *filled = from->len - offset < dst_len ? from->len - (size_t)offset : dst_len;
    memcpy(dst, from->bytes + offset, *filled);
    return NDPRESS_OK;
}

static ndpress_status play(void *user, void *dst, size_t dst_len, size_t *filled, ndpress_error **err) {
    tape *from = user;
    play_at(user, from->position, dst, dst_len, filled, err);
    from->position += *filled;
    return NDPRESS_OK;
}

TEST(a_file_comes_back_through_memory_and_callbacks) {
    ndpress_bytes *original = model(), *back;
    ndpress_task *task = task_with(NULL, NULL);
    ndpress_report *report;
    tape archive = {0};
    OK(ndpress_task_compress(task, IN_MEMORY(original), OUTPUT(.write = record, .user = &archive), &report, ERR));
    CHECK(report->input_len == ndpress_bytes_len(original) && report->output_len == archive.len);
    CHECK(strcmp(report->input_format, "safetensors") == 0 && report->tensor_count == 2 && !report->removed_input);
    CHECK(report->loss->max_abs_error == 0 && report->warning_count == 0 && report->damage_count == 0);
    ndpress_report_free(report);

    OK(ndpress_task_verify(task, INPUT(.read_at = play_at, .len = archive.len, .user = &archive), &report, ERR));
    CHECK(strcmp(report->input_format, "ndp") == 0 && report->tensor_count == 2);
    ndpress_report_free(report);

    OK(ndpress_task_decompress(task, INPUT(.read = play, .user = &archive), OUTPUT(.bytes = &back), &report, ERR));
    CHECK(ndpress_bytes_len(back) == ndpress_bytes_len(original));
    CHECK(memcmp(ndpress_bytes_data(back), ndpress_bytes_data(original), ndpress_bytes_len(back)) == 0);
    ndpress_report_free(report);

    archive.bytes[archive.len / 2] ^= 1;
    FAILS(ndpress_task_verify(task, INPUT(.data = archive.bytes, .len = archive.len), &report, ERR),
          NDPRESS_ERR_CORRUPT, "");
    CHECK(report == NULL);
    archive.len = sizeof archive.bytes;
    FAILS(ndpress_task_compress(task, IN_MEMORY(original), OUTPUT(.write = record, .user = &archive), &report, ERR),
          NDPRESS_ERR_IO, "the tape is full");
    ndpress_task_free(task);
    ndpress_bytes_free(back);
    ndpress_bytes_free(original);
}

TEST(rules_pick_codecs_and_the_report_says_what_each_tensor_lost) {
    ndpress_bytes *original = model(), *archive;
    ndpress_codec *int8 = codec_named(NULL, "INT8");
    ndpress_task *tasks[] = {task_with("rule", "w*=INT8"), task_with(NULL, NULL), task_with("min_rank", "2")};
    OK(ndpress_task_add_rule(tasks[1], "w*", int8, ERR));
    OK(ndpress_task_use_codec(tasks[2], int8, ERR));
    ndpress_codec_free(int8);
    for (size_t i = 0; i < COUNT(tasks); i++) {
        ndpress_report *report;
        OK(ndpress_task_compress(tasks[i], IN_MEMORY(original), OUTPUT(.bytes = &archive), &report, ERR));
        ndpress_task_free(tasks[i]);
        const ndpress_tensor_report *weight = tensor_in(report, "weight"), *bias = tensor_in(report, "bias");
        CHECK(weight->is_rounded && strcmp(weight->info->codec, "INT8") == 0 && weight->info->shape[1] == 2);
        // INT8 cuts 1.75 to 1.
        CHECK(weight->loss->max_abs_error == 0.75 && report->loss->max_abs_error == 0.75);
        CHECK(!bias->is_rounded && bias->info->is_lossless && bias->loss->max_abs_error == 0);
        ndpress_report_free(report);
        ndpress_bytes_free(archive);
    }
    ndpress_bytes_free(original);
}

TEST(converting_takes_a_format_a_type_and_a_choice_of_tensors) {
    ndpress_bytes *original = model(), *npy;
    ndpress_task *task = task_with("only", "bias");
    ndpress_report *report;
    FAILS(ndpress_task_convert(task, IN_MEMORY(original), OUTPUT(.bytes = &npy), &report, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "format");
    CHECK(npy == NULL);
    OK(ndpress_task_set(task, "format", "npy", ERR));
    OK(ndpress_task_set(task, "dtype", "float16", ERR));
    OK(ndpress_task_set(task, "era", "a", ERR));
    OK(ndpress_task_convert(task, IN_MEMORY(original), OUTPUT(.bytes = &npy), &report, ERR));
    bool warned = false;
    for (size_t i = 0; i < report->warning_count; i++) warned |= strstr(report->warnings[i], "era has no effect") != NULL;
    CHECK(warned && report->tensor_count == 1);
    // 1.75, 2, 3 and 4 in IEEE binary16.
    CHECK(memcmp(ndpress_bytes_data(npy) + ndpress_bytes_len(npy) - 8, "\x00\x3f\x00\x40\x00\x42\x00\x44", 8) == 0);
    ndpress_report_free(report);
    ndpress_task_free(task);
    ndpress_bytes_free(npy);
    ndpress_bytes_free(original);
}

TEST(salvage_reports_the_damage) {
    ndpress_bytes *original = model(), *archive, *rest;
    ndpress_task *task = task_with(NULL, NULL);
    ndpress_report *report;
    OK(ndpress_task_compress(task, IN_MEMORY(original), OUTPUT(.bytes = &archive), &report, ERR));
    ndpress_report_free(report);
    const ndpress_input *cut = INPUT(.data = ndpress_bytes_data(archive), .len = ndpress_bytes_len(archive) - 1);
    OK(ndpress_task_set(task, "format", "npz", ERR));
    FAILS(ndpress_task_convert(task, cut, OUTPUT(.bytes = &rest), &report, ERR), NDPRESS_ERR_CORRUPT, "");
    OK(ndpress_task_set(task, "salvage", "true", ERR));
    OK(ndpress_task_convert(task, cut, OUTPUT(.bytes = &rest), &report, ERR));
    CHECK(report->tensor_count == 2 && report->damage_count == 1);
    CHECK(ndpress_error_status(report->damage[0]) == NDPRESS_ERR_CORRUPT);
    ndpress_report_free(report);
    ndpress_task_free(task);
    ndpress_bytes_free(rest);
    ndpress_bytes_free(archive);
    ndpress_bytes_free(original);
}

static bool cancel(void *user, uint64_t done, uint64_t total) {
    (void)user, (void)done, (void)total;
    return false;
}

TEST(the_safeguards_of_the_command_hold) {
    ndpress_bytes *original = model();
    ndpress_task *task = task_with(NULL, NULL);
    ndpress_report *report;
    const char *path = scratch_path(".ndp");
    int releases = 0;
    OK(ndpress_task_compress(task, IN_MEMORY(original), OUTPUT(.path = path), &report, ERR));
    ndpress_report_free(report);
    FAILS(ndpress_task_compress(task, IN_MEMORY(original), OUTPUT(.path = path), &report, ERR), NDPRESS_ERR_IO, "exists");
    OK(ndpress_task_set(task, "overwrite", "true", ERR));
    FAILS(ndpress_task_convert(task, INPUT(.path = path), OUTPUT(.path = path), &report, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "input");
    OK(ndpress_task_protect(task, path, ERR));
    FAILS(ndpress_task_compress(task, IN_MEMORY(original), OUTPUT(.path = path), &report, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "input");

    path = scratch_path(".cancelled");
    OK(ndpress_task_set_progress(task, cancel, count_release, &releases, ERR));
    FAILS(ndpress_task_compress(task, IN_MEMORY(original), OUTPUT(.path = path), &report, ERR), NDPRESS_ERR_CANCELLED, "");
    ndpress_error *err;
    CHECK(ndpress_task_verify(task, INPUT(.path = path), &report, &err) == NDPRESS_ERR_IO);
    CHECK(ndpress_error_os_code(err) == ENOENT && strcmp(ndpress_error_path(err), path) == 0 && releases == 0);
    ndpress_error_free(err);
    ndpress_task_free(task);
    CHECK(releases == 1);
    ndpress_bytes_free(original);
}

TEST(a_wrong_request_is_named) {
    ndpress_bytes *original = model(), *archive;
    ndpress_task *task = task_with("rule", "absent=INT8");
    ndpress_report *report;
    const ndpress_status invalid = NDPRESS_ERR_INVALID_ARGUMENT;
    FAILS(ndpress_task_set(task, "colour", "red", ERR), NDPRESS_ERR_NOT_FOUND, "remove_input");
    FAILS(ndpress_task_set(task, "rule", "INT8", ERR), invalid, "GLOB=CODEC");
    FAILS(ndpress_task_set(task, "codec", "BOUNDED", ERR), invalid, "abs_error");
    FAILS(ndpress_task_compress(task, IN_MEMORY(original), OUTPUT(.bytes = &archive), &report, ERR),
          NDPRESS_ERR_NOT_FOUND, "absent");
    FAILS(ndpress_task_verify(task, INPUT(.path = NULL), &report, ERR), invalid, "just one");
    FAILS(ndpress_task_verify(task, INPUT(.path = "a", .read = play), &report, ERR), invalid, "just one");
    FAILS(ndpress_task_verify(task, &(const ndpress_input){.path = "a"}, &report, ERR), invalid, "struct_size");
    FAILS(ndpress_task_verify(task, NULL, &report, ERR), invalid, "`input`");
    FAILS(ndpress_task_verify(NULL, IN_MEMORY(original), &report, ERR), invalid, "`task`");
    FAILS(ndpress_task_compress(task, IN_MEMORY(original), OUTPUT(.path = NULL), &report, ERR), invalid, "just one");
    FAILS(ndpress_task_compress(task, IN_MEMORY(original), OUTPUT(.bytes = &archive), NULL, ERR), invalid, "`out`");
    ndpress_report_free(NULL);
    ndpress_task_free(task);
    ndpress_bytes_free(original);
}

TEST(the_formats_are_listed) {
    size_t found = 0;
    for (size_t i = 0; i < ndpress_file_format_count(); i++) {
        const ndpress_format_info *format = ndpress_file_format(i);
        for (size_t known = 0; known < COUNT(formats); known++) {
            found += strcmp(format->name, formats[known]) == 0 && format->is_writable;
        }
        if (strcmp(format->name, "npz") == 0) CHECK(format->is_checksummed && strcmp(format->extensions[0], "npz") == 0);
        if (strcmp(format->name, "npy") == 0) CHECK(!format->is_checksummed && format->extension_count == 1);
    }
    CHECK(found == COUNT(formats) && ndpress_file_format(ndpress_file_format_count()) == NULL);
}
