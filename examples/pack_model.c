// Compresses a model's folder with a rule, lists the archive's members, and prints config.json from it.
//
//   pack_model FOLDER ARCHIVE RULE      as in: pack_model model model.ndp '*embeddings*=BFLOAT16'
#include <inttypes.h>
#include <ndpress.h>
#include <stdio.h>

static ndpress_status pack(const char *folder, const char *archive, const char *rule, ndpress_error **err) {
    const ndpress_input input = {.struct_size = sizeof input, .path = folder};
    const ndpress_output output = {.struct_size = sizeof output, .path = archive};
    ndpress_task *task;
    ndpress_report *report;
    ndpress_status status = ndpress_task_new(NULL, &task, err);
    if (status == NDPRESS_OK) status = ndpress_task_set(task, "rule", rule, err);
    if (status == NDPRESS_OK) status = ndpress_task_set(task, "overwrite", "true", err);
    if (status == NDPRESS_OK) status = ndpress_task_compress(task, &input, &output, &report, err);
    ndpress_task_free(task);
    if (status != NDPRESS_OK) return status;

    for (size_t i = 0; i < report->warning_count; i++) fprintf(stderr, "warning: %s\n", report->warnings[i]);
    printf("%" PRIu64 " to %" PRIu64 " bytes, largest error %g\n", report->input_len, report->output_len,
           report->loss->max_abs_error);
    ndpress_report_free(report);
    return NDPRESS_OK;
}

static ndpress_status show(const char *archive, ndpress_error **err) {
    ndpress_reader *reader;
    ndpress_bytes *config = NULL;
    ndpress_status status = ndpress_reader_new(NULL, &reader, err);
    if (status == NDPRESS_OK) status = ndpress_reader_open_path(reader, archive, err);
    for (size_t i = 0; i < ndpress_reader_member_count(reader); i++) {
        const ndpress_member_info *member = ndpress_reader_member(reader, i);
        if (member->link) printf("%s -> %s\n", member->path, member->link);
        else printf("%s: %" PRIu64 " to %" PRIu64 " bytes\n", member->path, member->source_len, member->stored_len);
    }
    if (status == NDPRESS_OK) {
        status = ndpress_reader_read_member(reader, "config.json", NDPRESS_NUL_TERMINATED, &config, err);
    }
    if (status == NDPRESS_OK) fwrite(ndpress_bytes_data(config), 1, ndpress_bytes_len(config), stdout);
    ndpress_bytes_free(config);
    ndpress_reader_free(reader);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: pack_model FOLDER ARCHIVE RULE\n", stderr);
        return 2;
    }
    ndpress_error *err = NULL;
    const bool failed = pack(argv[1], argv[2], argv[3], &err) || show(argv[2], &err);
    if (failed) fprintf(stderr, "%s\n", ndpress_error_message(err));
    ndpress_error_free(err);
    return failed;
}
