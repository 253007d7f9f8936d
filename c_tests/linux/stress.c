// Processes and threads write, append, flush, fork, free and get killed on a few paths. Whatever a call reported as
// stored must be there afterwards, and nothing may hang.
//
// NDPRESS_STRESS_SECONDS (3) and NDPRESS_STRESS_SEED (1) give longer and other runs.
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "arrays.h"

enum { PROCESSES = 3, THREADS = 2, SESSIONS = 4, MOST_TENSORS = 3, PATIENCE_SECONDS = 120 };
enum { WRITERS = PROCESSES * THREADS * SESSIONS };
// Only the last path is ever replaced, so that the others may lose nothing at all.
enum { PATHS = 3, REPLACED_PATH = PATHS - 1 };

// What one writer did. Times come from the ledger's clock, and are 0 for what has not happened.
typedef struct {
    int path;
    // When it had opened, if it then went on to replace the file and was not refused.
    atomic_long replaces_since;
    // When the call began that reported each tensor as stored.
    atomic_long stored_at[MOST_TENSORS];
} writer_log;

// Shared by all processes.
static struct ledger {
    atomic_long clock;
    writer_log writers[WRITERS];
} *ledger;

static char folder[32];
static unsigned round_seed;

static long now(void) { return atomic_fetch_add(&ledger->clock, 1) + 1; }
static int below(unsigned *seed, int count) { return rand_r(seed) % count; }
static void path_of(int path, char text[64]) { snprintf(text, 64, "%s/%d.ndp", folder, path); }

// A tensor's name is its number. A few are long enough for the pool.
static ndpress_array *tensor_of(int number, char name[16]) {
    snprintf(name, 16, "%d", number);
    return linspace(number, 2 * number + 1, number % 11 == 0 ? 600000 : 100 + 997 * (size_t)number);
}

// Whether a call succeeded. It may fail only because of another writer.
static bool is_granted(ndpress_status status, ndpress_error *error) {
    if (status == NDPRESS_OK) return true;
    const char *message = ndpress_error_message(error);
    if (!strstr(message, "another writer") && !strstr(message, "already exists")) {
        check_failed(__FILE__, __LINE__, message, "is not the refusal of a second writer");
    }
    ndpress_error_free(error);
    return false;
}

// The child must neither write nor clean up, nor keep the lock, and can stage a file of its own.
static pid_t fork_with(ndpress_writer *inherited, int number, int linger_microseconds) {
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child > 0) return child;
    alarm(PATIENCE_SECONDS);
    char name[16], path[64];
    ndpress_array *array = tensor_of(number, name);
    CHECK(ndpress_writer_write(inherited, NAME("child"), array, NULL) == NDPRESS_ERR_INVALID_STATE);
    CHECK(ndpress_writer_flush(inherited, NULL) == NDPRESS_ERR_INVALID_STATE);
    usleep((useconds_t)linger_microseconds);
    ndpress_writer_free(inherited);

    ndpress_writer *own;
    ndpress_reader *reader;
    ndpress_array *back;
    snprintf(path, sizeof path, "%s/child-%d.npy", folder, number);
    OK(ndpress_writer_new(NULL, &own, ERR));
    OK(ndpress_writer_set(own, "sync", "false", ERR));
    OK(ndpress_writer_open_path(own, path, ERR));
    OK(ndpress_writer_write(own, NAME(name), array, ERR));
    OK(ndpress_writer_finish(own, ERR));
    OK(ndpress_reader_new(NULL, &reader, ERR));
    OK(ndpress_reader_open_path(reader, path, ERR));
    OK(ndpress_reader_read(reader, NAME("array"), &back, ERR));
    _exit(equal(back, array, 0) ? EXIT_SUCCESS : EXIT_FAILURE);
}

// Flushes or finishes, and logs the first `count` tensors as stored if that succeeds.
static bool store(ndpress_writer *writer, bool finishes, writer_log *log, int count, long replaces_since) {
    ndpress_error *error = NULL;
    const long began = now();
    const long replaced_before = atomic_exchange(&log->replaces_since, replaces_since);
    const ndpress_status status = (finishes ? ndpress_writer_finish : ndpress_writer_flush)(writer, &error);
    if (!is_granted(status, error)) {
        log->replaces_since = replaced_before;
        return false;
    }
    for (int i = 0; i < count; i++) log->stored_at[i] = began;
    return true;
}

static void run_writer(int id, unsigned *seed) {
    writer_log *log = &ledger->writers[id];
    log->path = below(seed, PATHS);
    const bool appends = below(seed, 3) > (log->path == REPLACED_PATH), replaces = !appends && log->path == REPLACED_PATH;
    char path[64];
    ndpress_writer *writer;
    ndpress_error *error = NULL;
    path_of(log->path, path);
    CHECK(ndpress_writer_new(NULL, &writer, NULL) == NDPRESS_OK);
    CHECK(ndpress_writer_set(writer, "sync", "false", NULL) == NDPRESS_OK);
    CHECK(ndpress_writer_set(writer, "append", appends ? "true" : "false", NULL) == NDPRESS_OK);
    CHECK(ndpress_writer_set(writer, "overwrite", appends || replaces ? "true" : "false", NULL) == NDPRESS_OK);
    const ndpress_status status = ndpress_writer_open_path(writer, path, &error);
    bool goes_on = is_granted(status, error);
    const long replaces_since = replaces ? now() : 0;

    pid_t child = 0;
    const int count = 1 + below(seed, MOST_TENSORS);
    for (int i = 0; i < count && goes_on; i++) {
        char name[16];
        const int number = id * MOST_TENSORS + i;
        ndpress_array *array = tensor_of(number, name);
        CHECK(ndpress_writer_write(writer, NAME(name), array, NULL) == NDPRESS_OK);
        ndpress_array_free(array);
        if (child == 0 && below(seed, 4) == 0) child = fork_with(writer, number, below(seed, 5000));
        if (below(seed, 3) == 0) goes_on = store(writer, false, log, i + 1, replaces_since);
    }
    if (goes_on && below(seed, 5) > 0) store(writer, true, log, count, replaces_since);
    ndpress_writer_free(writer);
    int child_status = 0;
    CHECK(child == 0 || (waitpid(child, &child_status, 0) == child && child_status == 0));
}

static void *run_thread(void *argument) {
    const int thread = (int)(intptr_t)argument;
    unsigned seed = round_seed * 100 + (unsigned)thread;
    for (int session = 0; session < SESSIONS; session++) run_writer(thread * SESSIONS + session, &seed);
    return NULL;
}

static void run_process(int process) {
    pthread_t threads[THREADS];
    alarm(PATIENCE_SECONDS);
    for (intptr_t i = 0; i < THREADS; i++) {
        CHECK(pthread_create(&threads[i], NULL, run_thread, (void *)(process * THREADS + i)) == 0);
    }
    for (size_t i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
    _exit(EXIT_SUCCESS);
}

// A tensor may be gone only if a writer that opened the file later has replaced it.
static bool was_replaced(const writer_log *log, long stored_at) {
    for (const writer_log *other = ledger->writers; other < ledger->writers + WRITERS; other++) {
        if (other->path == log->path && other->replaces_since > stored_at) return true;
    }
    return false;
}

// Returns the number of tensors that were read back.
static int check_path(int path_number) {
    char path[64], name[16];
    ndpress_writer *closer;
    ndpress_reader *reader;
    path_of(path_number, path);
    // Whatever was left unfinished can be taken up.
    OK(ndpress_writer_new(NULL, &closer, ERR));
    OK(ndpress_writer_set(closer, "append", "true", ERR));
    OK(ndpress_writer_set(closer, "sync", "false", ERR));
    OK(ndpress_writer_open_path(closer, path, ERR));
    OK(ndpress_writer_finish(closer, ERR));
    ndpress_writer_free(closer);
    OK(ndpress_reader_new(NULL, &reader, ERR));
    OK(ndpress_reader_open_path(reader, path, ERR));
    OK(ndpress_reader_verify(reader, ERR));
    int checked = 0;
    for (int number = 0; number < WRITERS * MOST_TENSORS; number++) {
        const writer_log *log = &ledger->writers[number / MOST_TENSORS];
        const long stored_at = log->stored_at[number % MOST_TENSORS];
        if (log->path != path_number || stored_at == 0 || was_replaced(log, stored_at)) continue;
        ndpress_array *expected = tensor_of(number, name), *found;
        OK(ndpress_reader_read(reader, NAME(name), &found, ERR));
        CHECK(equal(found, expected, 0));
        FREE_ARRAYS(expected, found);
        checked++;
    }
    ndpress_reader_free(reader);
    return checked;
}

static int run_round(void) {
    unsigned seed = round_seed;
    pid_t processes[PROCESSES];
    int alive[2], checked = 0;
    memset(ledger, 0, sizeof *ledger);
    CHECK(mkdtemp(strcpy(folder, "stress-XXXXXX")) != NULL && pipe(alive) == 0);
    for (int i = 0; i < PROCESSES; i++) {
        CHECK((processes[i] = fork()) >= 0);
        if (processes[i] == 0) run_process(i);
    }
    for (int victim = below(&seed, PROCESSES); victim > 0; victim--) {
        usleep((useconds_t)below(&seed, 30000));
        CHECK(kill(processes[victim], SIGKILL) == 0);
    }
    for (int i = 0, status; i < PROCESSES; i++) {
        CHECK(waitpid(processes[i], &status, 0) == processes[i]);
        CHECK(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    }
    // The pipe ends with the last child of a killed process.
    char text[64];
    CHECK(close(alive[1]) == 0 && read(alive[0], text, 1) == 0 && close(alive[0]) == 0);
    for (int path = 0; path < PATHS; path++) checked += check_path(path);
    snprintf(text, sizeof text, "rm -r %s", folder);
    CHECK(system(text) == 0);
    return checked;
}

static long setting(const char *variable, long usual) {
    const char *text = getenv(variable);
    return text ? atol(text) : usual;
}

TEST(all_that_was_reported_as_stored_can_be_read_back) {
    static char note[32];
    const time_t end = time(NULL) + setting("NDPRESS_STRESS_SECONDS", 3);
    long rounds = 0, checked = 0;
    ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(ledger != MAP_FAILED);
    OK(ndpress_context_set(NULL, "threads", "2", ERR));
    do {
        round_seed = (unsigned)(setting("NDPRESS_STRESS_SEED", 1) + rounds++);
        snprintf(note, sizeof note, "seed %u", round_seed);
        test_note = note;
        checked += run_round();
    } while (time(NULL) < end);
    printf("%ld rounds, %ld tensors read back\n", rounds, checked);
    CHECK(checked > 0);
}
