//! Graph files through the reader and the writer.

use ndpress::graph::{Graph, VariableType};
use ndpress::{Array, Context, DType, ErrorKind, Order};

use crate::support::{assert_fails, converted, doubling, floats, load, open, packed_and_restored, writer};

#[test]
fn the_arrays_of_variables_and_updater_state_are_coded_as_tensors() {
    let file = doubling().to_bytes().unwrap();
    let reader = open(&file).unwrap();
    let names: Vec<_> = reader.tensors().iter().map(|tensor| tensor.name.as_str()).collect();
    assert_eq!((reader.format(), &names[..]), ("samediff", &["limit", "text", "updaterState/limit/M"][..]));
    assert_eq!(reader.read("updaterState/limit/M").unwrap().to_vec::<f32>().unwrap(), [0.25]);
    let (restored, archived) = packed_and_restored(&file);
    assert!(restored == file && names.iter().all(|name| archived.iter().any(|other| other == name)), "{archived:?}");
}

#[test]
fn converting_to_a_graph_loses_nothing() {
    let file = doubling().to_bytes().unwrap();
    assert_eq!(load(&converted(&file, "samediff").unwrap()).unwrap(), load(&file).unwrap());
    let empty = Graph::new().to_bytes().unwrap();
    assert_eq!(load(&converted(&empty, "samediff").unwrap()).unwrap(), Graph::new());
}

#[test]
fn plain_tensors_become_a_graph_of_variables() {
    let transposed = Array::from_slice(&[1i64, 2, 3, 4, 5, 6], &[2, 3]).unwrap().permute(&[1, 0]).unwrap();
    let tensors = [("w", floats(&[1.5])), ("steps", transposed), ("names", Array::from_strings(&["a"], &[]).unwrap())];
    let mut writer = writer("samediff");
    tensors.iter().for_each(|(name, array)| writer.write(name, array).unwrap());
    let complex = Array::zeros(DType::Complex64, &[1], Order::C).unwrap();
    assert_fails(writer.write("z", &complex), ErrorKind::Unsupported, "complex64");
    assert_fails(writer.begin("huge", DType::Float32, &[1 << 29], Order::C), ErrorKind::Limit, ".ndp");
    let graph = load(&writer.finish().unwrap().unwrap()).unwrap();
    let types: Vec<_> = graph.variables.iter().map(|variable| variable.variable_type).collect();
    assert_eq!(types, [VariableType::Variable, VariableType::Constant, VariableType::Constant]);
    for (name, array) in tensors {
        assert_eq!(graph.variables.find(name).unwrap().array, Some(array.into()));
    }
}

#[test]
fn a_graph_loads_from_its_file_and_from_its_archive() {
    let (folder, mut graph) = (tempfile::tempdir().unwrap(), doubling());
    let (file, archive) = (folder.path().join("g.fb"), folder.path().join("g.ndp"));
    graph.complete().unwrap();
    graph.save(&file).unwrap();
    let (reader, writer) = (ndpress::Reader::open(&file).unwrap(), ndpress::Writer::create(&archive).unwrap());
    ndpress::format::compress(&reader, writer, |_| ndpress::format::Choice::Keep).unwrap();
    for path in [file, archive] {
        assert_eq!(Graph::load(Context::global(), path).unwrap(), graph);
    }
}
