#include "check.h"

#include <stdio.h>
#include <stdlib.h>

enum { SKIPPED = 77 };

const char *test_note;
static const char *current;
static bool skipped;

void check_failed(const char *file, int line, const char *code, const char *fault) {
    fprintf(stderr, "%s:%d: in %s: %s\n    %s\n", file, line, current, code, fault);
    if (test_note) fprintf(stderr, "    with %s\n", test_note);
    exit(EXIT_FAILURE);
}

const char *corpus_path(const char *relative) {
    static char path[4096];
    const char *folder = getenv("NDPRESS_CORPUS");
    if (!folder || !*folder) {
        printf("skipped %s: NDPRESS_CORPUS is not set\n", current);
        skipped = true;
        return NULL;
    }
    CHECK((size_t)snprintf(path, sizeof path, "%s/%s", folder, relative) < sizeof path);
    return path;
}

const char *scratch_path(const char *suffix) {
    static char path[256];
    CHECK((size_t)snprintf(path, sizeof path, "%s%s", current, suffix) < sizeof path);
    remove(path);
    return path;
}

unsigned char *read_file(const char *path, size_t *len) {
    FILE *file = fopen(path, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    *len = (size_t)ftell(file);
    rewind(file);
    unsigned char *content = malloc(*len + 1);
    CHECK(content && fread(content, 1, *len, file) == *len);
    fclose(file);
    return content;
}

int run_cases(const test_case *cases, size_t count, const char *only) {
    size_t ran = 0;
    for (size_t i = 0; i < count; i++) {
        if (only && strcmp(only, cases[i].name) != 0) continue;
        current = cases[i].name;
        test_note = NULL;
        cases[i].run();
        ran++;
    }
    if (ran == 0) {
        fprintf(stderr, "no test is named %s\n", only);
        return EXIT_FAILURE;
    }
    return only && skipped ? SKIPPED : EXIT_SUCCESS;
}
