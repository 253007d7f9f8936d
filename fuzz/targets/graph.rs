//! SameDiff graphs, and the nodes, properties and arrays that are FlatBuffers of their own.
#![no_main]

use std::sync::LazyLock;

use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset};
use ndpress::graph::{Data, Fields, FlatArray, Graph, Node, Property, Schema, UpdaterState, Value, Variable};
use ndpress::{DType, Order};
use ndpress_fuzz::reading::{check_file, open};
use ndpress_fuzz::{STRICT, TRUSTING, accepted, samples, sow};

libfuzzer_sys::fuzz_target!(init: sow(seeds), |bytes: &[u8]| {
    if let Some(graph) = accepted(Graph::from_bytes(&STRICT, bytes)) {
        check_graph(graph);
    }
    if let Some(reader) = accepted(open(&STRICT, bytes, &[("format", "samediff")])) {
        check_file(bytes, &reader);
    }
    if let Some(node) = accepted(SAMPLE.node_from_bytes(&STRICT, bytes)) {
        accepted(SAMPLE.node_to_bytes(&node))
            .inspect(|saved| assert_eq!(SAMPLE.node_from_bytes(&TRUSTING, saved).unwrap(), node));
    }
    if let Some(property) = accepted(Property::from_bytes(&STRICT, bytes)) {
        assert_eq!(Property::from_bytes(&TRUSTING, &property.to_bytes().unwrap()).unwrap(), property);
    }
    if let Some(array) = accepted(FlatArray::from_bytes(&STRICT, bytes)) {
        assert_eq!(FlatArray::from_bytes(&TRUSTING, &array.to_bytes().unwrap()).unwrap(), array);
    }
});

/// What is saved loads, and is then saved as the same bytes.
fn check_graph(mut graph: Graph) {
    graph.keys().into_iter().for_each(|key| drop(accepted(graph.get(key))));
    graph.dropped = None;
    let Some(saved) = accepted(graph.to_bytes()) else { return };
    let loaded = Graph::from_bytes(&TRUSTING, &saved).unwrap();
    assert!(loaded.to_bytes().unwrap() == saved, "saving again gives other bytes");
}

static SAMPLE: LazyLock<Graph> = LazyLock::new(|| graph(&properties()).unwrap());

fn properties() -> Vec<Value> {
    let block = Value::new(Data::Long((0..6).collect()), &[2, 3]).unwrap();
    let array = Value::new(Data::Array(vec![samples::array(0, DType::Float32, &[2], Order::C).into()]), &[]).unwrap();
    vec![Value::NULL, 3.into(), 0.5.into(), true.into(), "SAME".into(), vec![1i64, 2].into(), block, array]
}

fn graph(properties: &[Value]) -> ndpress::Result<Graph> {
    let (mut graph, weights) = (Graph::new(), samples::array(0, DType::Float32, &[2, 2], Order::F));
    graph.variables.add(Variable::placeholder("x", DType::Float32, Some(&[-1, 2])))?;
    graph.variables.add(Variable::trainable("w", weights.clone()))?;
    let mut node = Node::new("y", "mmul").with_inputs(["x", "w"]).with_outputs(["y"]);
    properties.iter().enumerate().for_each(|(index, value)| node.set_property(&index.to_string(), value.clone()));
    (node.float_args, node.int_args, node.bool_args) = (vec![1.0], vec![2], vec![true]);
    (node.type_args, node.string_args, node.dimensions) = (vec![DType::Int8], vec!["s".into()], vec![1]);
    node.scalar = Some(samples::array(5, DType::Float32, &[], Order::C).into());
    let mut enter = Node::new("z", "enter").with_inputs(["y"]).with_outputs(["z"]).with_property("frameName", "loop");
    enter.control_deps = vec!["y".into()];
    for node in [node, enter] {
        graph.variables.add(Variable::output(&node.name, DType::Float32))?;
        graph.nodes.add(node)?;
    }
    graph.updater_states.add(UpdaterState::new("w").with("M", weights))?;
    (graph.outputs, graph.loss_variables, graph.training_config) =
        (vec!["z".into()], vec!["y".into()], Some("{}".into()));
    graph.complete()?;
    Ok(graph)
}

/// ndpress does not write this schema, so these are the slots of `schemas/samediff_2018.fbs` by number.
fn graph_of_2018() -> Vec<u8> {
    fn table<'b>(builder: &mut FlatBufferBuilder<'b>, id: i32, parts: &[(u16, Part)]) -> Part {
        let start = builder.start_table();
        builder.push_slot(4, id, 0);
        parts.iter().for_each(|&(slot, part)| builder.push_slot_always(4 + 2 * slot, part));
        builder.end_table(start).as_union_value()
    }
    type Part = WIPOffset<UnionWIPOffset>;
    let builder = &mut FlatBufferBuilder::new();
    let [x, y, z] = ["x", "y", "z"].map(|name| builder.create_string(name).as_union_value());
    let [first, second] = [1, 2].map(|number| table(builder, number, &[]));
    let (words, bytes) = (builder.create_vector(&[0i64, 0, 1, 99]), builder.create_vector(&[0u8; 4]));
    let start = builder.start_table();
    builder.push_slot_always(4, words);
    builder.push_slot_always(6, bytes);
    builder.push_slot_always(8, 5u8);
    let array = builder.end_table(start).as_union_value();
    let variable = table(builder, 0, &[(0, first), (1, x), (3, array)]);
    let nodes = [(2, y, first), (3, z, second)].map(|(id, name, input)| {
        let inputs = builder.create_vector(&[input]).as_union_value();
        table(builder, id, &[(1, name), (6, inputs)])
    });
    let [variables, nodes] = [&[variable][..], &nodes].map(|list| builder.create_vector(list).as_union_value());
    let root = table(builder, 0, &[(1, variables), (2, nodes)]);
    builder.finish_minimal(root);
    assert_eq!(Graph::from_bytes(&TRUSTING, builder.finished_data()).unwrap().schema(), Schema::Of2018);
    builder.finished_data().to_vec()
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = samples::files(&["samediff"]);
    seeds.extend([&*SAMPLE, &graph(&[]).unwrap()].map(|graph| graph.to_bytes().unwrap()));
    seeds.extend(SAMPLE.nodes.iter().map(|node| SAMPLE.node_to_bytes(node).unwrap()));
    seeds.extend(SAMPLE.nodes[0].properties.iter().map(|property| property.to_bytes().unwrap()));
    seeds.extend(samples::arrays().into_iter().filter_map(|array| FlatArray::from(array).to_bytes().ok()));
    seeds.push(graph_of_2018());
    seeds
}
