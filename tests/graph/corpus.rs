//! Graphs that real releases of ND4J wrote. The command's tests compare their structure with `expected.json`.

use std::path::PathBuf;
use std::{env, fs};

use ndpress::format::{self, Choice};
use ndpress::graph::Schema;
use ndpress::{Array, Context, DType, ErrorKind, Order, Output, WriteOptions, Writer};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::support::{Flatc, content, converted, load, open, packed_and_restored, skip};

/// The name, the bytes and the expected content of each graph file.
fn graphs(schema: Option<&str>) -> Vec<(String, Vec<u8>, Json)> {
    let Some(folder) = env::var_os("NDPRESS_CORPUS").map(PathBuf::from) else {
        skip("NDPRESS_CORPUS is not set");
        return Vec::new();
    };
    let expected: Json = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let wanted =
        |entry: &Json| entry["kind"] == "samediff" && schema.is_none_or(|name| entry["graph"]["schema"] == name);
    let entries = expected["files"].as_object().unwrap().iter().filter(|(_, entry)| wanted(entry));
    let found: Vec<_> =
        entries.map(|(name, entry)| (name.clone(), fs::read(folder.join(name)).unwrap(), entry.clone())).collect();
    assert!(!found.is_empty());
    found
}

fn summary(name: &str, array: &Array) -> Json {
    let mut hash = Sha256::new();
    if array.dtype() == DType::Utf8 {
        for string in array.to_strings().unwrap() {
            hash.update([&(string.len() as u64).to_le_bytes(), string.as_bytes()].concat());
        }
    } else {
        array.with_bytes(Order::C, |bytes| hash.update(bytes)).unwrap();
    }
    let digest: String = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    json!([name, array.dtype().name(), array.shape(), array.order().to_string(), digest])
}

#[test]
fn arrays_have_the_expected_values_in_the_model_and_in_a_reader() {
    for (name, file, entry) in graphs(None) {
        let fields = |tensor: &Json| json!(["name", "dtype", "shape", "order", "sha256"].map(|key| &tensor[key]));
        let expected: Vec<_> = entry["tensors"].as_array().unwrap().iter().map(fields).collect();
        let (graph, reader) = (load(&file).unwrap(), open(&file).unwrap());
        let stored =
            graph.variables.iter().filter_map(|variable| Some(summary(&variable.name, variable.array.as_ref()?)));
        assert_eq!(stored.collect::<Vec<_>>(), expected, "{name}");
        let read = reader.tensors().iter().map(|tensor| summary(&tensor.name, &reader.read(&*tensor.name).unwrap()));
        assert_eq!(read.collect::<Vec<_>>(), expected, "{name}");
        assert_eq!(graph.dropped, None, "{name}");
    }
}

#[test]
fn files_survive_an_archive() {
    for (name, file, _) in graphs(None) {
        assert!(packed_and_restored(&file).0 == file, "{name}");
    }
}

#[test]
fn rewritten_graphs_are_equal_as_flatc_decodes_them() {
    let Some(flatc) = Flatc::find() else { return };
    for (name, file, _) in graphs(Some("current")) {
        let rewritten = converted(&file, "samediff").unwrap();
        assert!(content(flatc.decode(&rewritten)) == content(flatc.decode(&file)), "{name}");
    }
}

#[test]
fn every_node_equals_its_clone() {
    for (name, file, _) in graphs(Some("current")) {
        let graph = load(&file).unwrap();
        let numbering =
            graph.variables.iter().map(|variable| (variable.name.clone(), variable.id.number + 7)).collect();
        for node in &graph.nodes {
            assert_eq!(&graph.clone_node(node, None).unwrap(), node, "{name}");
            assert_eq!(&graph.clone_node(node, Some(&numbering)).unwrap(), node, "{name}");
        }
    }
}

#[test]
fn ids_and_op_numbers_come_out_as_nd4j_gave_them() {
    for (name, file, _) in graphs(Some("current")) {
        let original = load(&file).unwrap();
        let mut graph = original.clone();
        for variable in &original.variables {
            graph.variables.edit(&variable.name, |variable| variable.id = Default::default()).unwrap();
        }
        for node in &original.nodes {
            graph.nodes.edit(&node.name, |node| node.id = 0).unwrap();
            // The one op that has since been renamed.
            if let Some(op_name) = node.op_name.as_deref().filter(|op_name| *op_name != "linspace") {
                assert_eq!(ndpress::graph::op_number(op_name, node.op_type).unwrap(), node.op_num, "{op_name}");
            }
        }
        graph.complete().unwrap();
        assert!(graph == original, "{name}");
    }
}

#[test]
fn graphs_of_2018_are_read_but_not_rewritten() {
    for (name, file, _) in graphs(Some("2018")) {
        assert_eq!(load(&file).unwrap().schema(), Schema::Of2018, "{name}");
        let error = converted(&file, "samediff").unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("2018 schema"), "{error}");
    }
}

#[test]
fn no_graph_takes_more_room_than_with_the_stages_of_the_first_release() {
    for (name, file, _) in graphs(None) {
        let [now, first] = ["off", "0.1"].map(|compatible| {
            let options = WriteOptions::new(&Context::new().with("compatible", compatible).unwrap());
            let writer = Writer::with_options(Output::memory(), &options).unwrap();
            format::compress(&open(&file).unwrap(), writer, |_| Choice::Keep).unwrap().output_len
        });
        assert!(now <= first + first / 100, "{name}: {now} bytes against {first}");
    }
}
