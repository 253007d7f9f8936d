// What every test uses. The checks stay on in release builds, and the first that fails ends the program.
#ifndef NDPRESS_TESTS_CHECK_H
#define NDPRESS_TESTS_CHECK_H

#include <ndpress.h>
#include <string.h>

#ifdef __cplusplus
#define TEST(name) extern "C" void name()
extern "C" {
#else
// Starts a test, at the start of a line. c_tests/CMakeLists.txt finds it.
#define TEST(name) void name(void)
#endif

#define COUNT(items) (sizeof(items) / sizeof *(items))

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition, "is false"))

// The `err` argument of a call inside OK or FAILS. Other threads than the first use CHECK instead.
#define ERR (&test_error)
// The call succeeds.
#define OK(call) check_status(__FILE__, __LINE__, #call, (call), NDPRESS_OK, NULL)
// The call fails with that status, and with a message that has `words` in it.
#define FAILS(call, status, words) check_status(__FILE__, __LINE__, #call, (call), (status), (words))

extern ndpress_error *test_error;
// Printed after a failure, to tell which round of a loop it was in.
extern const char *test_note;

// The path of a file under NDPRESS_CORPUS, valid until the next call. Without that folder it is NULL, and the test
// counts as skipped and should return.
const char *corpus_path(const char *relative);
// A path in the working folder that is this test's own, with no file at it. It is valid until the next call.
const char *scratch_path(const char *suffix);
// The content of a file, to free.
unsigned char *read_file(const char *path, size_t *len);

typedef struct {
    const char *name;
    void (*run)(void);
} test_case;

int run_cases(const test_case *cases, size_t count, const char *only);
void check_failed(const char *file, int line, const char *code, const char *fault);
void check_status(const char *file, int line, const char *code, ndpress_status found, ndpress_status expected,
                  const char *words);

#ifdef __cplusplus
}
#endif

#endif
