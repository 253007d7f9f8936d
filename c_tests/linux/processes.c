// Threads, forks and kills.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arrays.h"
#include "xor_codec.h"

enum { THREADS = 8 };

static void in_threads(void *(*work)(void *)) {
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (size_t i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

static ndpress_context *shared_context;
static ndpress_array *shared_array;
static ndpress_reader *shared_reader;

static void *register_and_compress(void *id) {
    for (int round = 0; round < 10; round++) {
        char name[32];
        snprintf(name, sizeof name, "XOR-%d-%d", (int)(intptr_t)id, round);
        const ndpress_codec_definition definition = xor_codec(name, NULL);
        ndpress_codec *codec;
        ndpress_array *packed;
        bool same = false;
        CHECK(ndpress_context_register(shared_context, &definition, NULL) == NDPRESS_OK);
        CHECK(ndpress_context_set(shared_context, "default_codec", round % 2 ? name : "EXACT", NULL) == NDPRESS_OK);
        CHECK(ndpress_context_set(shared_context, "threads", round % 3 ? "2" : "3", NULL) == NDPRESS_OK);
        CHECK(ndpress_codec_new_default(shared_context, &codec, NULL) == NDPRESS_OK);
        CHECK(ndpress_array_compress(shared_array, codec, &packed, NULL) == NDPRESS_OK);
        CHECK(ndpress_array_equals(packed, shared_array, 0, &same, NULL) == NDPRESS_OK && same);
        ndpress_array_free(packed);
        ndpress_codec_free(codec);
    }
    return NULL;
}

TEST(threads_share_a_context_while_it_changes) {
    OK(ndpress_context_new(&shared_context, ERR));
    shared_array = counting(DIMS(300000));
    in_threads(register_and_compress);
    CHECK(ndpress_context_codec_count(shared_context) == ndpress_context_codec_count(NULL) + THREADS * 10);
    ndpress_array_free(shared_array);
    ndpress_context_free(shared_context);
}

static void *read_elements(void *id) {
    for (int64_t i = (intptr_t)id, value; i < 100000; i += 997) {
        CHECK(ndpress_array_get(shared_array, &i, 1, NDPRESS_INT64, &value, NULL) == NDPRESS_OK && value == i);
    }
    return NULL;
}

static void *read_boxes(void *id) {
    for (int64_t start = (intptr_t)id, one = 1; start < 100000; start += 9973) {
        float value;
        CHECK(ndpress_reader_read_box_into(shared_reader, "array", 5, &start, &one, 1, 'c', &value, 4, NULL) == 0);
        CHECK(value == (float)start);
    }
    return NULL;
}

TEST(threads_share_a_compressed_array_and_a_reader) {
    xor_counts counts = {0, 0};
    const ndpress_codec_definition definition = xor_codec("XOR", &counts);
    ndpress_bytes *file;
    OK(ndpress_context_new(&shared_context, ERR));
    OK(ndpress_context_register(shared_context, &definition, ERR));
    ndpress_codec *codec = codec_named(shared_context, "XOR");
    shared_array = counting(DIMS(100000));
    OK(ndpress_array_to_bytes(NULL, shared_array, NULL, &file, ERR));
    OK(ndpress_array_compress_in_place(shared_array, codec, ERR));
    in_threads(read_elements);
    CHECK(counts.decodes == 1);

    OK(ndpress_reader_new(NULL, &shared_reader, ERR));
    OK(ndpress_reader_open_memory(shared_reader, ndpress_bytes_data(file), ndpress_bytes_len(file), NULL, NULL, ERR));
    in_threads(read_boxes);
    ndpress_reader_free(shared_reader);
    ndpress_bytes_free(file);
    ndpress_array_free(shared_array);
    ndpress_codec_free(codec);
    ndpress_context_free(shared_context);
}

TEST(a_forked_child_uses_and_frees_what_its_parent_threaded) {
    ndpress_array *array = linspace(-3, 3, (1 << 20) + 1);
    for (size_t c = 0; c < ndpress_context_codec_count(NULL); c++) {
        ndpress_context *context;
        ndpress_array *before, *after;
        OK(ndpress_context_new(&context, ERR));
        OK(ndpress_context_set(context, "threads", "4", ERR));
        ndpress_codec *codec = usable_codec(context, c);
        OK(ndpress_array_compress(array, codec, &before, ERR));
        const pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) alarm(60);
        OK(ndpress_array_compress(array, codec, &after, ERR));
        CHECK(equal(before, after, 0));
        FREE_ARRAYS(before, after);
        ndpress_codec_free(codec);
        ndpress_context_free(context);
        if (child == 0) _exit(EXIT_SUCCESS);
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    ndpress_array_free(array);
}

static pthread_mutex_t keep_going = PTHREAD_MUTEX_INITIALIZER;

static void *change_the_default_context(void *unused) {
    for (int round = 0; pthread_mutex_trylock(&keep_going) != 0; round++) {
        CHECK(ndpress_context_set(NULL, "threads", round % 2 ? "2" : "0", NULL) == NDPRESS_OK);
        CHECK(ndpress_context_set(NULL, "cpu", "auto", NULL) == NDPRESS_OK);
    }
    return unused;
}

TEST(a_child_that_is_forked_while_another_thread_changes_the_context_can_use_it) {
    pthread_t changer;
    ndpress_array *array = counting(DIMS(1000));
    CHECK(pthread_mutex_lock(&keep_going) == 0);
    CHECK(pthread_create(&changer, NULL, change_the_default_context, NULL) == 0);
    for (int round = 0; round < 50; round++) {
        const pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) {
            alarm(60);
            OK(ndpress_context_set(NULL, "threads", "3", ERR));
            _exit(equal(compressed(array, "EXACT"), array, 0) ? EXIT_SUCCESS : EXIT_FAILURE);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    CHECK(pthread_mutex_unlock(&keep_going) == 0 && pthread_join(changer, NULL) == 0);
    ndpress_array_free(array);
}

static void *do_nothing(void *unused) { return unused; }

// Linux allows 65,530 mappings. The arrays are never touched, so they take only addresses.
TEST(threads_and_children_start_beside_70000_large_arrays) {
    static ndpress_array *arrays[70000];
    for (size_t i = 0; i < COUNT(arrays); i++) arrays[i] = zeros(DIMS((1 << 20) + (int64_t)i));
    in_threads(do_nothing);
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) _exit(EXIT_SUCCESS);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);

    // This payload is the start of a larger allocation.
    ndpress_array *weights = noisy(DIMS(1 << 21)), *packed = compressed(weights, "EXACT");
    CHECK(equal(packed, weights, 0));
    FREE_ARRAYS(weights, packed);
    free_arrays(arrays, COUNT(arrays));
}

static ndpress_array *field_at(int step, char name[32]) {
    snprintf(name, 32, "step %d", step);
    return linspace(step, 2 * step + 1, 50000);
}

// Resumes after the last step in the file, and reports each step to `acknowledged` once it is flushed.
static void simulate(const char *path, int last_step, int acknowledged) {
    ndpress_writer *writer;
    OK(ndpress_writer_new(NULL, &writer, ERR));
    OK(ndpress_writer_set(writer, "append", "true", ERR));
    OK(ndpress_writer_open_path(writer, path, ERR));
    for (int step = 0; step <= last_step; step++) {
        char name[32];
        bool done;
        ndpress_array *field = field_at(step, name);
        OK(ndpress_writer_contains(writer, name, NDPRESS_NUL_TERMINATED, &done, ERR));
        if (!done) {
            OK(ndpress_writer_write(writer, name, NDPRESS_NUL_TERMINATED, field, ERR));
            OK(ndpress_writer_flush(writer, ERR));
            CHECK(write(acknowledged, &step, sizeof step) == sizeof step);
        }
        ndpress_array_free(field);
    }
    OK(ndpress_writer_finish(writer, ERR));
    ndpress_writer_free(writer);
}

// Returns the number of steps in the file.
static int check_steps(const char *path, const char *salvage) {
    ndpress_reader *reader;
    OK(ndpress_reader_new(NULL, &reader, ERR));
    OK(ndpress_reader_set(reader, "salvage", salvage, ERR));
    OK(ndpress_reader_open_path(reader, path, ERR));
    const int count = (int)ndpress_reader_tensor_count(reader);
    for (int step = 0; step < count; step++) {
        char name[32];
        ndpress_array *expected = field_at(step, name), *found;
        OK(ndpress_reader_read(reader, name, NDPRESS_NUL_TERMINATED, &found, ERR));
        CHECK(equal(found, expected, 0));
        FREE_ARRAYS(expected, found);
    }
    if (strcmp(salvage, "false") == 0) OK(ndpress_reader_verify(reader, ERR));
    ndpress_reader_free(reader);
    return count;
}

TEST(a_writer_that_is_killed_at_random_keeps_every_flushed_step) {
    const char *path = scratch_path(".ndp");
    int steps = 0, ends[2];
    srand(1);
    for (int round = 0; round < 25; round++) {
        CHECK(pipe(ends) == 0);
        const pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) simulate(path, steps + 20, ends[1]), _exit(EXIT_SUCCESS);
        close(ends[1]);
        // Two rounds in three wait for a new step first; the others also hit the resuming.
        int flushed = steps - 1, status;
        if (round % 3 != 2) CHECK(read(ends[0], &flushed, sizeof flushed) == sizeof flushed);
        usleep((useconds_t)(rand() % 4000));
        CHECK(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child);
        CHECK(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
        while (read(ends[0], &flushed, sizeof flushed) == sizeof flushed) {}
        close(ends[0]);
        steps = check_steps(path, "true");
        CHECK(steps > flushed);
    }
    CHECK(pipe(ends) == 0);
    simulate(path, steps, ends[1]);
    CHECK(check_steps(path, "false") == steps + 1);
    remove(path);
}
