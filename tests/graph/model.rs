//! Building and editing graphs.

use ndpress::graph::{Fields, Graph, Id, ItemKind, Node, Value, Variable};
use ndpress::{DType, ErrorKind};
use serde_json::json;

use crate::support::{Flatc, assert_fails, content, doubling, floats, load, node};

#[test]
fn a_complete_graph_equals_its_loaded_self() {
    let mut graph = doubling();
    let loaded = load(&graph.to_bytes().unwrap()).unwrap();
    graph.complete().unwrap();
    assert_eq!(loaded, graph);
    assert_eq!(loaded.nodes.find("twice").unwrap().type_args, [DType::Utf8]);
}

#[test]
fn a_forward_reference_gets_the_id_of_its_node_whatever_its_name() {
    let Some(flatc) = Flatc::find() else { return };
    let decoded = flatc.decode(&doubling().to_bytes().unwrap());
    let (enter, merge, switch, next) =
        (&decoded["nodes"][1], &decoded["nodes"][2], &decoded["nodes"][4], &decoded["nodes"][6]);
    assert_eq!(merge["inputPaired"], json!([{"first": 4, "second": 0}, {"first": 10, "second": 0}]));
    assert_eq!(
        json!([next["id"], enter["extraInteger"], switch["id"], switch["output"]]),
        json!([10, [12], 8, [7, 8]])
    );
    assert_eq!(decoded["variables"][8]["id"], json!({"first": 8, "second": 1}));
    assert_eq!(decoded["placeholders"], json!(["x"]));
}

#[test]
fn additions_to_a_loaded_graph_leave_its_ids_alone() {
    let original = load(&doubling().to_bytes().unwrap()).unwrap();
    let mut graph = original.clone();
    graph.nodes.add(node("z", "enter", &["y"]).with_property("frameName", "loop")).unwrap();
    // A copy brings an id that is taken.
    let mut copy = graph.nodes.find("twice").unwrap().clone().with_outputs(["again"]);
    copy.name = "again".into();
    graph.nodes.add(copy).unwrap();
    graph.complete().unwrap();
    assert_eq!(graph.variables[..original.variables.len()], original.variables[..]);
    let (z, again) = (graph.nodes.find("z").unwrap(), graph.nodes.find("again").unwrap());
    assert_eq!(
        (z.id, z.frame_id(), again.id, graph.id_of("again")),
        (13, Some(12), 14, Some(Id { number: 14, index: 0 }))
    );
}

#[test]
fn what_nd4j_would_not_write_is_kept_too() {
    let Some(flatc) = Flatc::find() else { return };
    let variable = |name, id| json!({"id": {"first": id}, "name": name, "dtype": "FLOAT", "device": 2, "shape": []});
    let file = flatc.encode("", &json!({
        "id": 7,
        "variables": [variable("a", 0), variable("b", -3)],
        "nodes": [
            {"id": 5, "name": "plain", "input": [0, -3], "output": [9], "scope_id": 4, "extraParams": []},
            {"id": 6, "name": "both", "input": [8], "inputPaired": [{"first": -3}], "outputNames": ["b"], "extraInteger": []},
        ],
        "outputs": [{"first": -3}],
        "configuration": {"executionMode": "AUTO", "footprintForward": 9},
        "placeholders": ["b"],
    }));
    let graph = load(&file).unwrap();
    assert_eq!(
        (&graph.nodes[0].inputs[..], &graph.nodes[1].inputs[..]),
        (&["a".into(), "b".into()][..], &["b".into()][..])
    );
    assert_eq!(content(flatc.decode(&graph.to_bytes().unwrap())), content(flatc.decode(&file)));
}

#[test]
fn lists_stay_searchable_through_edits() {
    let mut graph = doubling();
    graph.nodes.remove("merge").unwrap();
    graph.nodes.edit("less", |node| node.name = "fewer".into()).unwrap();
    assert_fails(graph.nodes.edit("fewer", |node| node.name = "y".into()), ErrorKind::InvalidArgument, "two nodes");
    let names = ["x_in", "merge", "less", "fewer", "y"];
    assert_eq!(names.map(|name| graph.nodes.position(name)), [Some(0), None, None, Some(2), Some(6)]);

    graph.rename_variable("limit", "bound").unwrap();
    assert_eq!((&*graph.nodes[1].inputs[0], &*graph.updater_states[0].name), ("bound", "bound"));
    assert_fails(graph.rename_variable("bound", "x"), ErrorKind::InvalidArgument, "two variables");
}

#[test]
fn mistakes_are_named_on_saving() {
    let cases = [
        (node("n", "add", &["nowhere"]), ErrorKind::NotFound, "node \"n\": the input \"nowhere\""),
        (Node::new("n", "add").with_outputs(["z"]), ErrorKind::NotFound, "the output \"z\""),
        (node("n", "add", &[]).with_outputs(["y"]), ErrorKind::InvalidArgument, "both compute \"y\""),
        (node("n", "enter", &["x"]), ErrorKind::InvalidArgument, "frameName"),
        (node("n", "relu", &["x"]), ErrorKind::InvalidArgument, "its scalar"),
    ];
    for (node, kind, words) in cases {
        let mut graph = doubling();
        graph.nodes.add(node).unwrap();
        assert_fails(graph.to_bytes(), kind, words);
    }
}

#[test]
fn a_variable_that_nd4j_would_take_for_an_output_is_refused() {
    let (kind, words) = (ErrorKind::InvalidArgument, "ND4J would store its result");
    let mut built = doubling();
    built.variables.add(Variable::output("z", DType::Float32)).unwrap();
    built.nodes.add(node("x", "neg", &["y"]).with_outputs(["z"])).unwrap();
    assert_fails(built.to_bytes(), kind, words);

    let mut loaded = load(&doubling().to_bytes().unwrap()).unwrap();
    loaded.rename_variable("y", "result").unwrap();
    assert_fails(loaded.rename_variable("x", "y"), kind, words);
    loaded.variables.add(Variable::constant("y", floats(&[1.]))).unwrap();
    assert_fails(loaded.to_bytes(), kind, words);
}

#[test]
fn a_graph_too_large_for_a_flatbuffer_is_refused_at_once() {
    let mut graph = Graph::new();
    graph.variables.add(Variable::trainable("w", floats(&[1.]).broadcast(&[1 << 29]).unwrap())).unwrap();
    let folder = tempfile::tempdir().unwrap();
    assert_fails(graph.save(folder.path().join("large.fb")), ErrorKind::Limit, ".ndp");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn every_field_can_be_copied_by_its_key() {
    let graph = load(&doubling().to_bytes().unwrap()).unwrap();
    for kind in [ItemKind::Variable, ItemKind::Node, ItemKind::UpdaterState] {
        for position in 0..graph.count(kind) {
            let (item, mut copy) = (graph.item(kind, position).unwrap(), graph.item(kind, 0).unwrap());
            let properties = item.get("properties").map_or(Vec::new(), |names| names.to_vec::<String>().unwrap());
            let keys = properties.iter().map(|name| format!("properties.{name}"));
            for key in keys.chain(item.keys().into_iter().map(str::to_owned)) {
                copy.set(&key, &item.get(&key).unwrap()).unwrap();
            }
            assert_eq!(copy, item);
        }
    }
    let mut variable = Variable::output("v", DType::Bool);
    variable.set("dtype", &10.into()).unwrap();
    variable.set("shape", &Vec::<i32>::new().into()).unwrap();
    assert_eq!((variable.dtype, &variable.shape), (DType::Int64, &Some(Vec::new())));
    assert_fails(variable.set("device", &i64::MAX.into()), ErrorKind::InvalidArgument, "device");
    assert_fails(variable.set("name", &Value::NULL), ErrorKind::InvalidArgument, "one value");
}

#[test]
fn a_variable_whose_array_has_another_type_is_not_saved() {
    let mut graph = Graph::new();
    graph.variables.add(Variable::constant("w", floats(&[0.5]))).unwrap();
    graph.variables.edit("w", |variable| variable.dtype = DType::Int32).unwrap();
    assert_fails(graph.to_bytes(), ErrorKind::InvalidArgument, "has the type int32, but its array holds float32");
}
