// Graphs through the C++ layer.
#include "throws.hpp"

using namespace ndpress;
using Names = std::vector<std::string>;

TEST(a_graph_is_built_edited_and_saved_in_cpp) {
    const std::string odd("w\0\n\"", 4);
    const Array weights = Array::from_elements(std::vector<float>{1, 2, 3, 4}, {2, 2});
    Graph graph;
    graph.add(Item::variable("x", "PLACEHOLDER", DType::Float32).set("shape", Value::list({-1, 2})));
    graph.add(Item::variable("w", "VARIABLE", weights));
    graph.add(Item::variable("y", "ARRAY", DType::Float32));
    graph.add(Item::node("y", "mmul").set("inputs", Value::list({"x", "w"})).set("outputs", Value::list({"y"})));
    graph.add(Item::updater_state("w").set("keys", Value::list({"M"})).set("arrays", weights));
    graph.set("loss_variables", Value::list({"y"}));

    Item node = graph.item(ItemKind::Node, "y");
    node.set("bool_args", Value::list({false, true})).set("properties.alpha", 1.5).set("properties.mt", Value());
    graph.replace("y", node);
    graph.rename_variable("w", odd);
    graph.complete();

    const Bytes file = graph.to_bytes();
    const Graph loaded = Graph::from_bytes(file.data(), file.size());
    CHECK(loaded == graph);
    const char *path = scratch_path(".fb");
    graph.save(path);
    CHECK(Graph::load(path) == graph && Graph::from_reader(Reader(path)) == graph);
    CHECK(loaded.get("placeholders").to_vector<std::string>() == Names{"x"});
    node = loaded.item(ItemKind::Node, 0);
    CHECK(node.get("inputs").to_vector<std::string>() == (Names{"x", odd}));
    CHECK(node.get("bool_args").to_vector<bool>() == (std::vector<bool>{false, true}));
    CHECK(node.get("properties.alpha").to_one<double>() == 1.5 && node.get("properties.mt").kind() == ValueKind::Null);
    CHECK(loaded.clone_node(node) == node);
    CHECK(loaded.clone_node(node, Value::list(Names{"x", odd}), Value::list({7, 9})) == node);
    const Bytes flat = loaded.node_to_flat(node);
    CHECK(loaded.node_from_flat(flat.data(), flat.size()) == node);
    CHECK(node.keys().front() == "name" && loaded.keys().front() == "id");
    graph.remove(ItemKind::Node, "y");
    CHECK(graph.item_count(node.kind()) == 0 && graph != loaded);
    CHECK(loaded.item(ItemKind::UpdaterState, odd).get("arrays").array().to_vector<float>()[3] == 4);
    CHECK(throws(NDPRESS_ERR_INVALID_ARGUMENT, "another kind", [&] { node.get("id").to_one<double>(); }));
    CHECK(throws(NDPRESS_ERR_NOT_FOUND, "\"w\"", [&] { loaded.find(ItemKind::Variable, "w"); }));
}

TEST(a_null_pointer_is_the_null_value) {
    const char *absent = nullptr;
    Item node = Item::node("y", "tanh").set("scope_name", "outer").set("inputs", "x");
    node.set("scope_name", nullptr).set("inputs", absent);
    CHECK(node.get("scope_name").kind() == ValueKind::Null && node.get("inputs").count() == 0);
}

TEST(the_mapper_is_reached_from_cpp) {
    CHECK(flat_op_number("mmul") == -273014250715117663 && flat_op_number("tanh") == 29);
    CHECK(flat_op_number("", "LOOP_COND") == 70);
    CHECK(flat_code(FlatEnum::OpType, "VARIANCE") == 17 && flat_name(FlatEnum::OpType, 17) == "SUMMARYSTATS");
    CHECK(flat_code(FlatEnum::DType, "utf8") == 50 && flat_name(FlatEnum::ByteOrder, 1) == "BE");
    CHECK(throws(NDPRESS_ERR_UNSUPPORTED, "code 9", [] { flat_name(FlatEnum::VariableType, 9); }));

    const Value block = Value::block(std::vector<std::int64_t>{1, 2, 3, 4, 5, 6}, {2, 3});
    const Bytes flat = property_to_flat("padding", block);
    const auto [name, value] = property_from_flat(flat.data(), flat.size());
    CHECK(name == "padding" && value == block && value.shape() == (Shape{2, 3}));
    CHECK(throws(NDPRESS_ERR_INVALID_ARGUMENT, "does not fit", [] { Value{UINT64_MAX}; }));

    const Bytes strings = Array::from_strings({"a", "bc"}, {2}).to_flat();
    CHECK(Array::from_flat(strings.data(), strings.size()).get_string({1}) == "bc");
}

TEST(an_op_that_nd4j_lacks_gets_one_warning) {
    ndpress::Graph graph;
    for (const char *op : {"conv2d", "convolve"}) {
        for (const char *layer : {"1", "2"}) graph.add(ndpress::Item::node(op + std::string(layer), op));
    }
    const std::vector<std::string> expected{R"(node "convolve1": ND4J 1.0.0-M2.1 has no op "convolve")"};
    CHECK(graph.warnings() == expected);
}
