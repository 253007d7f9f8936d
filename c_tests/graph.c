// Building, saving, loading and editing SameDiff graphs.
#include "files.h"

#define NAMES(...) strings((const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__})))
#define SCALAR NULL, 0

static ndpress_value *strings(const char *const *texts, size_t count) {
    ndpress_value *value;
    OK(ndpress_value_from_strings(DIMS((int64_t)count), texts, NULL, count, &value, ERR));
    return value;
}

static ndpress_value *string(const char *text) {
    ndpress_value *value;
    OK(ndpress_value_from_strings(SCALAR, &text, NULL, 1, &value, ERR));
    return value;
}

static ndpress_value *numbers(ndpress_value_kind kind, const int64_t *shape, size_t rank, const void *src, size_t n) {
    ndpress_value *value;
    OK(ndpress_value_from_numbers(kind, shape, rank, src, n, &value, ERR));
    return value;
}

// `set` and `add` free their last argument.
static ndpress_item *set(ndpress_item *item, const char *key, ndpress_value *value) {
    OK(ndpress_item_set(item, key, value, ERR));
    ndpress_value_free(value);
    return item;
}

static void add(ndpress_graph *graph, ndpress_item *item) {
    OK(ndpress_graph_add(graph, item, ERR));
    ndpress_item_free(item);
}

// A node with one float32 output of its own name.
static ndpress_item *node(const char *name, const char *op_name, ndpress_value *inputs) {
    ndpress_item *item;
    OK(ndpress_item_new_node(NAME(name), op_name, NULL, &item, ERR));
    return set(set(set(item, "inputs", inputs), "outputs", NAMES(name)), "output_types", NAMES("float32"));
}

static ndpress_item *find(const ndpress_graph *graph, ndpress_item_kind kind, const char *name) {
    size_t index;
    ndpress_item *item;
    OK(ndpress_graph_find(graph, kind, NAME(name), &index, ERR));
    OK(ndpress_graph_item(graph, kind, index, &item, ERR));
    return item;
}

// Frees `expected`.
static bool field_is(const ndpress_item *item, const char *key, ndpress_value *expected) {
    ndpress_value *value;
    OK(ndpress_item_get(item, key, &value, ERR));
    bool same = ndpress_value_equals(value, expected);
    ndpress_value_free(value);
    ndpress_value_free(expected);
    return same;
}

static ndpress_item *with_every_property(ndpress_item *item) {
    const bool bools[] = {true, false, false, true};
    const int32_t ints[] = {1, 2, 3, 4, 5, 6};
    const int64_t longs[] = {INT64_MIN, INT64_MAX};
    const double doubles[] = {0.5, -0.0, 1e300, 4};
    ndpress_array *arrays[] = {counting(DIMS(2, 3)), vector_of(FLOATS(7))};
    const ndpress_array *list[] = {arrays[0], arrays[1]};
    ndpress_value *one, *two;
    OK(ndpress_value_from_arrays(SCALAR, list, 1, &one, ERR));
    OK(ndpress_value_from_arrays(DIMS(2), list, 2, &two, ERR));
    free_arrays(arrays, 2);
    set(item, "properties.null", NULL);
    set(item, "properties.bool", numbers(NDPRESS_VALUE_BOOL, SCALAR, bools, 1));
    set(item, "properties.int", numbers(NDPRESS_VALUE_INT, SCALAR, ints, 1));
    set(item, "properties.long", numbers(NDPRESS_VALUE_LONG, SCALAR, longs, 1));
    set(item, "properties.double", numbers(NDPRESS_VALUE_DOUBLE, SCALAR, doubles, 1));
    set(item, "properties.string", string("SAME"));
    set(item, "properties.array", one);
    set(item, "properties.empty", numbers(NDPRESS_VALUE_INT, DIMS(0), NULL, 0));
    set(item, "properties.bools", numbers(NDPRESS_VALUE_BOOL, DIMS(2, 2), bools, 4));
    set(item, "properties.ints", numbers(NDPRESS_VALUE_INT, DIMS(1, 2, 3), ints, 6));
    set(item, "properties.longs", numbers(NDPRESS_VALUE_LONG, DIMS(2), longs, 2));
    set(item, "properties.doubles", numbers(NDPRESS_VALUE_DOUBLE, DIMS(1, 2, 1, 2), doubles, 4));
    set(item, "properties.strings", NAMES("a", "", "\xC3\xA9"));
    return set(item, "properties.arrays", two);
}

// while (x < limit) x = x + x
static ndpress_graph *doubling(void) {
    ndpress_graph *graph;
    ndpress_item *item;
    ndpress_array *limit = vector_of(FLOATS(100));
    OK(ndpress_graph_new(&graph, ERR));
    OK(ndpress_item_new_variable(NAME("x"), "PLACEHOLDER", NDPRESS_FLOAT32, NULL, &item, ERR));
    add(graph, set(item, "shape", numbers(NDPRESS_VALUE_LONG, DIMS(2), DIMS(1, -1))));
    OK(ndpress_item_new_variable(NAME("limit"), "CONSTANT", NDPRESS_FLOAT32, limit, &item, ERR));
    add(graph, item);
    ndpress_array_free(limit);
    add(graph, set(node("x_in", "enter", NAMES("x")), "properties.frameName", string("loop")));
    add(graph, set(node("limit_in", "enter", NAMES("limit")), "properties.frameName", string("loop")));
    add(graph, node("merge", "merge", NAMES("x_in", "next")));
    add(graph, set(node("less", "less", NAMES("merge", "limit_in")), "output_types", NAMES("bool")));
    item = set(node("switch", "switch", NAMES("merge", "less")), "outputs", NAMES("done", "going"));
    add(graph, set(item, "output_types", NAMES("float32", "float32")));
    add(graph, with_every_property(node("twice", "add", NAMES("going", "going"))));
    add(graph, node("next", "next_iteration", NAMES("twice")));
    add(graph, node("y", "exit", NAMES("done")));
    return graph;
}

TEST(a_graph_with_a_loop_and_every_property_kind_survives_saving) {
    ndpress_graph *built = doubling(), *loaded;
    const char *path = scratch_path(".fb");
    OK(ndpress_graph_save(built, path, ERR));
    OK(ndpress_graph_load(NULL, path, &loaded, ERR));
    CHECK(!ndpress_graph_equals(built, loaded));
    OK(ndpress_graph_complete(built, ERR));
    CHECK(ndpress_graph_equals(built, loaded));
    CHECK(ndpress_graph_item_count(loaded, NDPRESS_ITEM_NODE) == 8);
    CHECK(ndpress_graph_item_count(loaded, NDPRESS_ITEM_VARIABLE) == 11);

    ndpress_item *twice = find(loaded, NDPRESS_ITEM_NODE, "twice");
    ndpress_item *enter = find(loaded, NDPRESS_ITEM_NODE, "limit_in");
    ndpress_item *going = find(loaded, NDPRESS_ITEM_VARIABLE, "going");
    ndpress_item *expected = with_every_property(node("twice", "add", NAMES("going", "going")));
    ndpress_graph_free(built);
    ndpress_graph_free(loaded);
    CHECK(ndpress_item_equals(twice, expected));
    CHECK(field_is(twice, "op_type", string("CUSTOM")));
    CHECK(field_is(twice, "op_num", numbers(NDPRESS_VALUE_LONG, SCALAR, &(int64_t){-5176033361941572836}, 1)));
    CHECK(field_is(going, "id", numbers(NDPRESS_VALUE_INT, DIMS(2), (int32_t[]){7, 1}, 2)));
    // The frame takes the id after those of the ten variables and nodes.
    CHECK(field_is(enter, "int_args", numbers(NDPRESS_VALUE_LONG, DIMS(1), DIMS(11))));

    ndpress_value *value;
    ndpress_array *array;
    OK(ndpress_item_get(twice, "properties.ints", &value, ERR));
    CHECK(ndpress_value_kind_of(value) == NDPRESS_VALUE_INT && ndpress_value_count(value) == 6);
    CHECK(ndpress_value_rank(value) == 3 && ndpress_value_shape(value)[2] == 3);
    CHECK(((const int32_t *)ndpress_value_numbers(value, NDPRESS_VALUE_INT))[5] == 6);
    CHECK(!ndpress_value_numbers(value, NDPRESS_VALUE_LONG) && !ndpress_value_string(value, 0, NULL));
    ndpress_value_free(value);
    OK(ndpress_item_get(twice, "properties.arrays", &value, ERR));
    OK(ndpress_value_array(value, 1, &array, ERR));
    ndpress_value_free(value);
    CHECK(holds(array, FLOATS(7), 0));
    ndpress_array_free(array);
    ndpress_item *items[] = {twice, enter, going, expected};
    for (size_t i = 0; i < COUNT(items); i++) ndpress_item_free(items[i]);
}

TEST(every_node_equals_its_clone_and_its_flat_form) {
    ndpress_graph *graph = doubling();
    OK(ndpress_graph_complete(graph, ERR));
    ndpress_value *names = NAMES("going"), *ids = numbers(NDPRESS_VALUE_INT, DIMS(1), &(int32_t){40}, 1);
    for (size_t i = 0; i < ndpress_graph_item_count(graph, NDPRESS_ITEM_NODE); i++) {
        ndpress_item *original, *clone, *read;
        ndpress_bytes *flat;
        OK(ndpress_graph_item(graph, NDPRESS_ITEM_NODE, i, &original, ERR));
        OK(ndpress_graph_clone_node(graph, original, NULL, NULL, &clone, ERR));
        OK(ndpress_graph_node_to_flat(graph, original, &flat, ERR));
        OK(ndpress_graph_node_from_flat(NULL, graph, ndpress_bytes_data(flat), ndpress_bytes_len(flat), &read, ERR));
        CHECK(ndpress_item_equals(original, clone) && ndpress_item_equals(original, read));
        ndpress_item_free(clone);
        if (field_is(original, "name", string("twice"))) {
            OK(ndpress_graph_clone_node(graph, original, names, ids, &clone, ERR));
            CHECK(ndpress_item_equals(original, clone));
        } else {
            FAILS(ndpress_graph_clone_node(graph, original, names, ids, &clone, ERR), NDPRESS_ERR_NOT_FOUND, "input");
        }
        ndpress_item_free(original), ndpress_item_free(clone), ndpress_item_free(read), ndpress_bytes_free(flat);
    }
    ndpress_value_free(names), ndpress_value_free(ids), ndpress_graph_free(graph);
}

TEST(mistakes_in_a_graph_are_named) {
    ndpress_graph *graph = doubling(), *none;
    ndpress_item *item = find(graph, NDPRESS_ITEM_NODE, "y");
    ndpress_value *value = string("many"), *out;
    ndpress_bytes *bytes;
    FAILS(ndpress_graph_add(graph, item, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "two nodes are called \"y\"");
    FAILS(ndpress_item_get(item, "input", &out, ERR), NDPRESS_ERR_NOT_FOUND, "inputs, outputs");
    FAILS(ndpress_item_set(item, "int_args", value, ERR), NDPRESS_ERR_INVALID_ARGUMENT, "int_args");
    FAILS(ndpress_graph_set(graph, "schema", value, ERR), NDPRESS_ERR_INVALID_STATE, "only be read");
    FAILS(ndpress_value_from_numbers(NDPRESS_VALUE_LONG, DIMS(3), DIMS(1, 2), &out, ERR), NDPRESS_ERR_INVALID_ARGUMENT,
          "needs 3");
    FAILS(ndpress_graph_from_bytes(NULL, "SDNB", 4, &none, ERR), NDPRESS_ERR_UNSUPPORTED, "SDNB");
    FAILS(ndpress_graph_from_bytes(NULL, NULL, 0, &none, ERR), NDPRESS_ERR_CORRUPT, "FlatBuffer");
    OK(ndpress_graph_remove(graph, NDPRESS_ITEM_VARIABLE, NAME("limit"), ERR));
    FAILS(ndpress_graph_to_bytes(graph, &bytes, ERR), NDPRESS_ERR_NOT_FOUND, "node \"limit_in\": the input \"limit\"");
    ndpress_value_free(value), ndpress_item_free(item), ndpress_graph_free(graph);
}

TEST(a_graph_has_any_path_and_comes_through_a_reader) {
    // Not UTF-8.
    const char *path = scratch_path("\xff.fb");
    ndpress_graph *built = doubling(), *loaded, *read;
    ndpress_reader *reader = new_reader(NULL, "samediff");
    OK(ndpress_graph_complete(built, ERR));
    OK(ndpress_graph_save(built, path, ERR));
    OK(ndpress_graph_load(NULL, path, &loaded, ERR));
    FAILS(ndpress_graph_from_reader(reader, &read, ERR), NDPRESS_ERR_INVALID_STATE, "not open");
    OK(ndpress_reader_open_path(reader, path, ERR));
    OK(ndpress_graph_from_reader(reader, &read, ERR));
    ndpress_reader_free(reader);
    CHECK(ndpress_graph_equals(loaded, built) && ndpress_graph_equals(read, built));
    ndpress_graph_free(built), ndpress_graph_free(loaded), ndpress_graph_free(read);

    ndpress_array *array = counting(DIMS(2));
    ndpress_item *item;
    reader = reader_of("npy", file_of("npy", array));
    FAILS(ndpress_graph_from_reader(reader, &read, ERR), NDPRESS_ERR_UNSUPPORTED, "no SameDiff graph");
    FAILS(ndpress_item_new_variable(NAME("w"), "VARIABLE", NDPRESS_INT8, array, &item, ERR),
          NDPRESS_ERR_INVALID_ARGUMENT, "`array` is float32, but `dtype` is int8");
    ndpress_reader_free(reader), ndpress_array_free(array);
}

TEST(a_compressed_array_is_stored_plain_in_a_flat_array) {
    ndpress_array *array = counting(DIMS(2, 3)), *small = compressed(array, "GZIP"), *read;
    ndpress_bytes *flat;
    OK(ndpress_array_to_flat(small, &flat, ERR));
    OK(ndpress_array_from_flat(NULL, ndpress_bytes_data(flat), ndpress_bytes_len(flat), &read, ERR));
    CHECK(ndpress_array_is_compressed(small) && !ndpress_array_is_compressed(read) && equal(read, array, 0));
    ndpress_bytes_free(flat);
    FREE_ARRAYS(array, small, read);
}
