#include "files.h"

const char *const formats[7] = {"ndp", "safetensors", "npy", "npz", "nd4j", "binaryserde", "samediff"};

ndpress_writer *new_writer(const ndpress_context *context, const char *format) {
    ndpress_writer *writer;
    OK(ndpress_writer_new(context, &writer, ERR));
    OK(ndpress_writer_set(writer, "format", test_note = format, ERR));
    OK(ndpress_writer_open_memory(writer, ERR));
    return writer;
}

ndpress_bytes *finished(ndpress_writer *writer) {
    ndpress_bytes *file;
    OK(ndpress_writer_finish(writer, ERR));
    OK(ndpress_writer_take_bytes(writer, &file, ERR));
    ndpress_writer_free(writer);
    return file;
}

ndpress_bytes *file_of(const char *format, const ndpress_array *array) {
    ndpress_writer *writer = new_writer(NULL, format);
    OK(ndpress_writer_write(writer, NAME("array"), array, ERR));
    return finished(writer);
}

ndpress_reader *new_reader(const ndpress_context *context, const char *format) {
    ndpress_reader *reader;
    OK(ndpress_reader_new(context, &reader, ERR));
    if (strcmp(format, "binaryserde") == 0) OK(ndpress_reader_set(reader, "format", format, ERR));
    return reader;
}

void release_bytes(void *user) { ndpress_bytes_free(user); }

ndpress_reader *reader_of(const char *format, ndpress_bytes *file) {
    ndpress_reader *reader = new_reader(NULL, format);
    OK(ndpress_reader_open_memory(reader, ndpress_bytes_data(file), ndpress_bytes_len(file), release_bytes, file, ERR));
    CHECK(strcmp(ndpress_reader_format(reader), format) == 0);
    return reader;
}

ndpress_array *through(const char *format, const ndpress_array *array) {
    ndpress_reader *reader = reader_of(format, file_of(format, array));
    ndpress_array *back;
    OK(ndpress_reader_read(reader, NAME("array"), &back, ERR));
    ndpress_reader_free(reader);
    return back;
}
