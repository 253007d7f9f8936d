//! Damaged, inconsistent and foreign files.

use flatbuffers::{FlatBufferBuilder, TableFinishedWIPOffset, WIPOffset};
use ndpress::graph::Graph;
use ndpress::{Context, ErrorKind};
use serde_json::{Value as Json, json};

use crate::support::{Flatc, assert_fails, converted, doubling, load, open, packed_and_restored};

#[test]
fn no_changed_byte_and_no_cut_makes_a_panic() {
    let file = doubling().to_bytes().unwrap();
    let mut accepted = 0;
    for position in 0..file.len() {
        let _ = (load(&file[..position]), open(&file[..position]));
        for flip in [0x01, 0x04, 0x80, 0xFF] {
            let mut changed = file.clone();
            changed[position] ^= flip;
            if let Ok(reader) = open(&changed) {
                (0..reader.tensors().len()).for_each(|index| drop(reader.read(index).unwrap()));
            }
            // Whatever is loaded and saved must come back the same.
            if let Ok((saved, graph)) = load(&changed).and_then(|graph| Ok((graph.to_bytes()?, graph))) {
                let again = load(&saved).unwrap();
                assert!(again.nodes == graph.nodes && again.id == graph.id, "byte {position} ^ {flip}");
                accepted += 1;
            }
        }
    }
    assert!((1..4 * file.len()).contains(&accepted));
}

#[test]
fn an_inconsistent_graph_is_refused_with_its_place() {
    let Some(flatc) = Flatc::find() else { return };
    let variable = |name: &str, id: i32| json!({"id": {"first": id}, "name": name, "dtype": "FLOAT"});
    let holding = |shape: Json, buffer: &[u8], dtype: &str| json!({"variables": [{"name": "w", "dtype": dtype, "ndarray": {"shape": shape, "buffer": buffer, "dtype": dtype}}]});
    let corrupt = [
        (holding(json!([1, 2, 5, 0, 1, 99]), &[0; 2], "INT8"), "variable \"w\": the strides [5]"),
        (holding(json!([1, 3, 1, 0, 1, 99]), &[0; 2], "INT8"), "needs 3 elements"),
        (holding(json!([1, 1, 1, 0, 1, 99]), &[0; 2], "INT8"), "the data has 2 bytes"),
        (holding(json!([1, 1_i64 << 40, 0, 0, 1, 99]), &[0; 2], "INT8"), "the data has 2"),
        (holding(json!([0, 0, 1, 99]), &[[0; 8], [9, 0, 0, 0, 0, 0, 0, 0]].concat(), "UTF8"), "too few"),
        (json!({"variables": [variable("a", 1), variable("a", 2)]}), "two variables are called \"a\""),
        (json!({"variables": [variable("a", 1), variable("b", 1)]}), "both have the id (1, 0)"),
        (json!({"nodes": [{"name": "n", "id": 1}, {"name": "n", "id": 2}]}), "two nodes are called \"n\""),
        (json!({"nodes": [{"name": "n", "inputPaired": [{"first": 4}]}]}), "node \"n\": the input (4, 0)"),
        (json!({"nodes": [{"name": "n", "properties": [{"name": "p"}, {"name": "p"}]}]}), "two properties"),
        (json!({"updaterState": [{"paramName": "w", "updaterStateKeys": ["M"]}]}), "1 keys, but 0 arrays"),
    ];
    let unsupported = [
        (json!({"variables": [{"name": "v", "dtype": "FLOAT8"}]}), "variable \"v\": no supported element type"),
        (json!({"variables": [{"name": "v", "dtype": "BOOL", "variabletype": 5}]}), "variable type has the code 5"),
        (json!({"nodes": [{"name": "n", "opType": "SHAPE"}]}), "node \"n\": no supported op type has the code 18"),
    ];
    let corrupt = corrupt.into_iter().map(|case| (case, ErrorKind::Corrupt));
    for ((mut graph, words), kind) in corrupt.chain(unsupported.into_iter().map(|case| (case, ErrorKind::Unsupported)))
    {
        graph["placeholders"] = json!([]);
        graph["nodes"] = graph.get("nodes").cloned().unwrap_or(json!([]));
        let file = flatc.encode("", &graph);
        assert_fails(load(&file), kind, words);
        assert_fails(open(&file), kind, words);
    }
}

#[test]
fn the_2018_schema_names_the_outputs_of_nodes_after_them() {
    let Some(flatc) = Flatc::find() else { return };
    let array = json!({"shape": [0, 0, 1, 99], "buffer": [64, 0, 0, 0], "dtype": "FLOAT", "byteOrder": "BE"});
    let graph = load(&flatc.encode("_2018", &json!({
        "variables": [{"id": {"first": 1}, "name": "a", "ndarray": array}],
        "nodes": [
            {"id": 2, "name": "split", "opType": "CUSTOM", "inputPaired": [{"first": 1}]},
            {"id": 3, "name": "sum", "opType": "ACCUMULATION", "inputPaired": [{"first": 2}, {"first": 2, "second": 1}]},
        ],
    })));
    let graph = graph.unwrap();
    assert_eq!(graph.variables[0].array.as_ref().unwrap().to_vec::<f32>().unwrap(), [2.]);
    assert_eq!(graph.nodes[1].inputs, ["split", "split:1"]);
    assert_fails(graph.to_bytes(), ErrorKind::Unsupported, "2018 schema");
}

type Offset = WIPOffset<TableFinishedWIPOffset>;

/// A table whose slots hold these offsets.
fn table(builder: &mut FlatBufferBuilder, slots: &[(u16, u32)]) -> Offset {
    let start = builder.start_table();
    slots.iter().for_each(|&(slot, offset)| builder.push_slot_always(4 + 2 * slot, Offset::new(offset)));
    builder.end_table(start)
}

/// A graph with no more than an empty list of nodes and of placeholders, and the slots that `more` makes.
fn hand_built(more: impl FnOnce(&mut FlatBufferBuilder) -> Vec<(u16, u32)>) -> Vec<u8> {
    let mut builder = FlatBufferBuilder::new();
    let empty = builder.create_vector::<u32>(&[]).value();
    let slots = [vec![(2, empty), (5, empty)], more(&mut builder)].concat();
    let root = table(&mut builder, &slots);
    builder.finish_minimal(root);
    builder.finished_data().to_vec()
}

#[test]
fn what_ndpress_does_not_know_is_kept_by_an_archive_and_stops_a_rewrite() {
    let with_slot = |slot, items: &[u32]| hand_built(|builder| vec![(slot, builder.create_vector(items).value())]);
    for (file, words) in [(with_slot(12, &[]), "unknown slot 12"), (with_slot(9, &[4]), "sequence items")] {
        assert!(load(&file).is_ok() && packed_and_restored(&file).0 == file);
        assert_fails(converted(&file, "samediff"), ErrorKind::Unsupported, words);
    }
    // ND4J 1.0.0-M2.1 writes this into every graph.
    assert!(converted(&with_slot(9, &[]), "samediff").is_ok());
}

#[test]
fn other_generations_are_refused_by_name() {
    assert_fails(load(b"SDNB\0\0\0\x01"), ErrorKind::Unsupported, "SDNB");
    assert_fails(load(b"PK\x03\x04"), ErrorKind::Unsupported, "SDZ");
    let mut builder = FlatBufferBuilder::new();
    let shape = builder.create_vector(&[2i32, 1, 1, 1, 1, 0, 1, 99]).value();
    let array = table(&mut builder, &[(0, shape)]).value();
    let variable = table(&mut builder, &[(3, array)]);
    let variables = builder.create_vector(&[variable]).value();
    let root = table(&mut builder, &[(1, variables)]);
    builder.finish_minimal(root);
    assert_fails(open(builder.finished_data()), ErrorKind::Unsupported, "before May 2018");
}

#[test]
fn a_small_file_cannot_stand_for_a_huge_graph() {
    let long_names = hand_built(|builder| {
        let name = builder.create_string(&"x".repeat(100_000));
        vec![(6, builder.create_vector(&vec![name; 100_000]).value())]
    });
    let many_tables = hand_built(|builder| {
        let array = table(builder, &[]);
        let arrays = builder.create_vector(&vec![array; 20_000]).value();
        let state = table(builder, &[(2, arrays)]);
        vec![(8, builder.create_vector(&vec![state; 20_000]).value())]
    });
    for file in [long_names, many_tables] {
        assert_fails(load(&file), ErrorKind::Limit, "expands");
    }
    let frugal = Context::new().with("max_bytes", "1000").unwrap();
    assert_fails(Graph::from_bytes(&frugal, &doubling().to_bytes().unwrap()), ErrorKind::Limit, "max_bytes");
}
