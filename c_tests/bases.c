// Bases, and many tensors in one call. bases.cpp has the tasks.
#include "files.h"

enum { SIDE = 64, NBYTES = SIDE * SIDE * sizeof(float) };

static const char *const names[] = {"frozen", "tuned"};

// Two tensors of the same noise. With `step`, the first element of the second has been changed to that.
static ndpress_bytes *checkpoint(const char *format, float step, const ndpress_reader *base) {
    static float values[SIDE * SIDE];
    ndpress_array *arrays[2];
    noise(values, COUNT(values), 1);
    arrays[0] = vector_of(values, COUNT(values));
    values[0] = step;
    arrays[1] = vector_of(values, COUNT(values));
    ndpress_writer *writer;
    OK(ndpress_writer_new(NULL, &writer, ERR));
    OK(ndpress_writer_set(writer, "format", format, ERR));
    if (base) OK(ndpress_writer_add_base(writer, base, ERR));
    OK(ndpress_writer_open_memory(writer, ERR));
    OK(ndpress_writer_write_many(writer, names, NULL, 2, (const ndpress_array *const *)arrays, ERR));
    free_arrays(arrays, 2);
    return finished(writer);
}

TEST(an_archive_names_its_base_and_is_read_with_it) {
    ndpress_reader *base = new_reader(NULL, "safetensors"), *alone = new_reader(NULL, "ndp");
    ndpress_reader *reader = new_reader(NULL, "ndp");
    ndpress_bytes *first = checkpoint("safetensors", 1, NULL);
    int releases = 0;
    FAILS(ndpress_reader_add_base(reader, base, ERR), NDPRESS_ERR_INVALID_STATE, "the base");
    FAILS(ndpress_reader_add_base(reader, NULL, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "`base`");
    OK(ndpress_reader_open_memory(base, ndpress_bytes_data(first), ndpress_bytes_len(first), count_release, &releases, ERR));
    ndpress_bytes *second = checkpoint("ndp", 2, base);
    CHECK(ndpress_bytes_len(second) < NBYTES / 8);

    ndpress_array *arrays[2];
    OK(ndpress_reader_open_memory(alone, ndpress_bytes_data(second), ndpress_bytes_len(second), NULL, NULL, ERR));
    const ndpress_base_use *use = ndpress_reader_base(alone, 0);
    CHECK(ndpress_reader_base_count(alone) == 1 && !ndpress_reader_base(alone, 1) && !ndpress_reader_base_count(base));
    CHECK(strcmp(use->name, "") == 0 && use->same_len == NBYTES && use->difference_len == NBYTES);
    const ndpress_dependency *tuned = ndpress_reader_tensor(alone, 1)->dependency;
    CHECK(tuned->base && strcmp(tuned->tensor, "tuned") == 0 && tuned->tensor_len == 5 && tuned->same_len == 0);
    CHECK(ndpress_reader_tensor(base, 1)->dependency == NULL);
    FAILS(ndpress_reader_read_many(alone, names, NULL, 2, arrays, ERR), NDPRESS_ERR_NOT_FOUND, "base");
    CHECK(arrays[0] == NULL && arrays[1] == NULL);
    FAILS(ndpress_reader_add_base(alone, base, ERR), NDPRESS_ERR_INVALID_STATE, "open already");

    OK(ndpress_reader_add_base(reader, base, ERR));
    ndpress_reader_free(base);
    OK(ndpress_reader_open_memory(reader, ndpress_bytes_data(second), ndpress_bytes_len(second), NULL, NULL, ERR));
    OK(ndpress_reader_read_many(reader, names, NULL, 2, arrays, ERR));
    static float values[SIDE * SIDE];
    noise(values, COUNT(values), 1);
    CHECK(holds(arrays[0], values, COUNT(values), 0));
    values[0] = 2;
    CHECK(holds(arrays[1], values, COUNT(values), 0) && releases == 0);
    ndpress_reader_free(reader);
    CHECK(releases == 1);

    free_arrays(arrays, 2);
    ndpress_reader_free(alone);
    ndpress_bytes_free(second);
    ndpress_bytes_free(first);
}

TEST(many_tensors_fill_destinations_that_are_long_enough_and_apart) {
    ndpress_reader *reader = reader_of("ndp", checkpoint("ndp", 7, NULL));
    static float memory[2][SIDE * SIDE], expected[SIDE * SIDE];
    const char *const backwards[] = {"tuned, and no more", "frozen"};
    const size_t name_lens[] = {5, NDPRESS_NUL_TERMINATED}, whole[] = {NBYTES, NBYTES}, cut[] = {NBYTES, NBYTES - 1};
    void *const apart[] = {memory[0], memory[1]}, *const overlapping[] = {&memory[0][1], memory[0]};
    FAILS(ndpress_reader_read_many_into(reader, backwards, name_lens, 2, NDPRESS_ORDER_C, apart, cut, ERR),
          NDPRESS_ERR_TOO_SMALL, "frozen");
    FAILS(ndpress_reader_read_many_into(reader, backwards, name_lens, 2, NDPRESS_ORDER_C, overlapping, whole, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "overlap");
    FAILS(ndpress_reader_read_many_into(reader, NULL, NULL, 2, NDPRESS_ORDER_C, apart, whole, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "`names`");
    CHECK(memory[0][0] == 0 && memory[0][1] == 0);

    OK(ndpress_reader_read_many_into(reader, backwards, name_lens, 2, NDPRESS_ORDER_C, apart, whole, ERR));
    noise(expected, COUNT(expected), 1);
    CHECK(memory[0][0] == 7 && memory[0][1] == expected[1] && memcmp(memory[1], expected, NBYTES) == 0);
    OK(ndpress_reader_read_many(reader, NULL, NULL, 0, NULL, ERR));
    ndpress_reader_free(reader);
}

TEST(a_refused_list_writes_nothing) {
    ndpress_writer *writer = new_writer(NULL, "ndp");
    ndpress_array *array = zeros(DIMS(3));
    const char *const twice[] = {"a", "a"};
    bool found;
    FAILS(ndpress_writer_write_many(writer, names, NULL, 2, (const ndpress_array *[]){array, NULL}, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "`arrays[i]`");
    FAILS(ndpress_writer_write_many(writer, twice, NULL, 2, (const ndpress_array *[]){array, array}, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "\"a\"");
    OK(ndpress_writer_contains(writer, NAME("a"), &found, ERR));
    CHECK(!found);
    ndpress_writer_free(writer);
    ndpress_array_free(array);
}
