// Apart from check.c, so that a test that does not link the library can use that.
#include <stdio.h>

#include "check.h"

ndpress_error *test_error;

void check_status(const char *file, int line, const char *code, ndpress_status found, ndpress_status expected,
                  const char *words) {
    const char *message = ndpress_error_message(test_error);
    if (found != expected || ndpress_error_status(test_error) != expected || (words && !strstr(message, words))) {
        char fault[1024];
        snprintf(fault, sizeof fault, "gave %d \"%s\", not %d \"%s\"", found, message, expected, words ? words : "");
        check_failed(file, line, code, fault);
    }
    ndpress_error_free(test_error);
    test_error = NULL;
}
