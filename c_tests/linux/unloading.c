// This program does not link the library: it loads and unloads it, as a host does a plug-in.
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "check.h"

#define LOAD(name) \
    __typeof__(ndpress_##name) *name; \
    CHECK((*(void **)&name = dlsym(library, "ndpress_" #name)) != NULL)

static int thread_count(void) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    int count = 0;
    while (status && fgets(line, sizeof line, status)) sscanf(line, "Threads: %d", &count);
    CHECK(count > 0 && fclose(status) == 0);
    return count;
}

static void load_work_and_unload(bool own_context) {
    // NOOP copies up to 4 MiB on one thread.
    static float values[(1 << 20) + 1], payload[COUNT(values)];
    const int64_t count = COUNT(values);
    void *library = dlopen(NDPRESS_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    CHECK(library != NULL);
    LOAD(context_new);
    LOAD(context_set);
    LOAD(context_free);
    LOAD(codec_new);
    LOAD(codec_free);
    LOAD(encode);

    const int before = thread_count();
    ndpress_context *context = NULL;
    ndpress_codec *codec;
    size_t len;
    CHECK(!own_context || context_new(&context, NULL) == NDPRESS_OK);
    CHECK(context_set(context, "threads", "3", NULL) == NDPRESS_OK);
    CHECK(codec_new(context, "NOOP", &codec, NULL) == NDPRESS_OK);
    CHECK(encode(codec, NDPRESS_FLOAT32, &count, 1, values, sizeof values, payload, sizeof payload, &len, NULL) == 0);
    CHECK(!own_context || thread_count() > before);
    codec_free(codec);
    context_free(context);
    CHECK(dlclose(library) == 0);
}

TEST(a_hundred_rounds_leave_no_more_threads_than_one) {
    load_work_and_unload(false);
    const int after_one = thread_count();
    for (int round = 0; round < 100; round++) {
        load_work_and_unload(round % 2);
        // The kernel counts a thread for a moment after it has been joined.
        for (int tries = 0; tries < 1000 && thread_count() > after_one; tries++) usleep(10000);
        CHECK(thread_count() == after_one);
    }
}
