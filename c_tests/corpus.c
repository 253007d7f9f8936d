// Files that real ND4J and SameDiff releases wrote.
#include <stdlib.h>

#include "files.h"

static ndpress_reader *opened(const char *path) {
    ndpress_reader *reader;
    OK(ndpress_reader_new(NULL, &reader, ERR));
    OK(ndpress_reader_open_path(reader, path, ERR));
    return reader;
}

static const char *era_of(const ndpress_tensor_info *info) {
    for (size_t i = 0; i < info->note_count; i++) {
        if (strcmp(info->notes[i].key, "nd4j.era") == 0) return info->notes[i].value;
    }
    return "none";
}

TEST(a_stream_of_each_era_is_written_back_byte_for_byte) {
    static const char *const cases[][2] = {{"nd4j/CustomLayerExample_Graph_Output_100a.bin", "a"},
                                           {"nd4j/CustomLayerExample_Input_100b3_double.bin", "b"},
                                           {"nd4j/CustomLayerExample_Input_100b4_half.bin", "c"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *path = corpus_path(test_note = cases[i][0]);
        if (!path) return;
        ndpress_reader *reader = opened(path);
        ndpress_writer *writer;
        ndpress_array *array;
        const char *era = era_of(ndpress_reader_tensor(reader, 0));
        CHECK(strcmp(era, cases[i][1]) == 0);
        OK(ndpress_reader_read(reader, NAME("array"), &array, ERR));
        OK(ndpress_writer_new(NULL, &writer, ERR));
        OK(ndpress_writer_set(writer, "format", "nd4j", ERR));
        OK(ndpress_writer_set(writer, "era", era, ERR));
        OK(ndpress_writer_open_memory(writer, ERR));
        OK(ndpress_writer_write(writer, NAME("array"), array, ERR));
        ndpress_bytes *written = finished(writer);

        size_t len;
        unsigned char *original = read_file(path, &len);
        CHECK(ndpress_bytes_len(written) == len && memcmp(ndpress_bytes_data(written), original, len) == 0);
        free(original);
        ndpress_bytes_free(written);
        ndpress_array_free(array);
        ndpress_reader_free(reader);
    }
}

TEST(a_real_graph_equals_its_saved_copy_and_each_node_its_clone) {
    static const struct {
        const char *file;
        size_t variables, nodes;
    } cases[] = {{"samediff/while_iter3.fb", 21, 16},
                 {"samediff/avg_pooling3d.fb", 6, 3},
                 {"samediff/sd_MLPMoonSD_Model_RANDOM_INIT_UNTRAINED.zip", 14, 7}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *path = corpus_path(test_note = cases[i].file);
        if (!path) return;
        ndpress_graph *graph, *copy;
        ndpress_bytes *file;
        OK(ndpress_graph_load(NULL, path, &graph, ERR));
        CHECK(ndpress_graph_item_count(graph, NDPRESS_ITEM_VARIABLE) == cases[i].variables);
        CHECK(ndpress_graph_item_count(graph, NDPRESS_ITEM_NODE) == cases[i].nodes);
        OK(ndpress_graph_to_bytes(graph, &file, ERR));
        OK(ndpress_graph_from_bytes(NULL, ndpress_bytes_data(file), ndpress_bytes_len(file), &copy, ERR));
        CHECK(ndpress_graph_equals(graph, copy));
        for (size_t n = 0; n < cases[i].nodes; n++) {
            ndpress_item *node, *clone;
            OK(ndpress_graph_item(graph, NDPRESS_ITEM_NODE, n, &node, ERR));
            OK(ndpress_graph_clone_node(graph, node, NULL, NULL, &clone, ERR));
            CHECK(ndpress_item_equals(node, clone));
            ndpress_item_free(node);
            ndpress_item_free(clone);
        }
        ndpress_bytes_free(file);
        ndpress_graph_free(copy);
        ndpress_graph_free(graph);
    }
}

TEST(a_real_gradient_is_its_message_plus_its_residual) {
    const char *path = corpus_path("nd4j/LenetMnist_flattenedGradients.bin");
    if (!path) return;
    ndpress_reader *reader = opened(path);
    ndpress_array *gradient, *residual, *message;
    OK(ndpress_reader_read(reader, NAME("array"), &gradient, ERR));
    OK(ndpress_reader_read(reader, NAME("array"), &residual, ERR));
    OK(ndpress_gradient_encode_threshold(NULL, residual, 0.001f, NDPRESS_NO_BOUNDARY, &message, ERR));
    CHECK(ndpress_array_count(message) > 100 && !equal(residual, gradient, 0.0009));
    OK(ndpress_gradient_add_message(NULL, residual, message, ERR));
    CHECK(equal(residual, gradient, 1e-6));
    ndpress_reader_free(reader);
    FREE_ARRAYS(gradient, residual, message);
}
