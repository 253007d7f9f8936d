// Short ways to write and read files in memory. Each fails the test if a call does.
#ifndef NDPRESS_TESTS_FILES_H
#define NDPRESS_TESTS_FILES_H

#include "arrays.h"

// The formats that hold any one array under the name "array".
extern const char *const formats[7];

// A writer that is open on memory. The format becomes the test's note.
ndpress_writer *new_writer(const ndpress_context *context, const char *format);
// Frees `writer`, and returns its file.
ndpress_bytes *finished(ndpress_writer *writer);
ndpress_bytes *file_of(const char *format, const ndpress_array *array);

// A reader that is not yet open. It is told the format only if that has no signature.
ndpress_reader *new_reader(const ndpress_context *context, const char *format);
// An open reader, which takes over `file`.
ndpress_reader *reader_of(const char *format, ndpress_bytes *file);
// A release callback that frees the ndpress_bytes at `user`.
void release_bytes(void *user);

// What comes back from a file of that format.
ndpress_array *through(const char *format, const ndpress_array *array);

#endif
