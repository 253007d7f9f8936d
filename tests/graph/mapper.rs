//! Codes, op numbers, properties and arrays, and each fault of ND4J's own mapper.

use std::collections::HashMap;

use ndpress::graph::{Coded, Data, FlatArray, Graph, Node, OpType, Property, Value, Variable, op_number, op_type_of};
use ndpress::{Array, Context, DType, ErrorKind, Memory, Order};
use proptest::prelude::*;
use serde_json::{Value as Json, json};

use crate::support::{Flatc, assert_fails, doubling, floats, load, node};

fn through_bytes(value: Value) -> Value {
    let bytes = Property { name: "p".into(), value }.to_bytes().unwrap();
    Property::from_bytes(Context::global(), &bytes).unwrap().value
}

/// The graph that flatc makes of one node with these properties.
fn with_properties(flatc: &Flatc, properties: Json) -> ndpress::Result<Graph> {
    load(&flatc.encode("", &json!({"placeholders": [], "nodes": [{"id": 1, "name": "n", "properties": properties}]})))
}

fn int_scalar(value: u8) -> Json {
    json!({"shape": [0, 131072, 1, 99], "buffer": [0, 0, 0, value], "dtype": "INT32", "byteOrder": "BE"})
}

#[test]
fn op_numbers_are_those_in_real_files() {
    let custom = [
        ("add", -5176033361941572836),
        ("conv2d", 7325441780195652299),
        ("Assert", -5500104399239369755),
        ("lstmLayer", 4755755275599605151),
        ("mmul", -273014250715117663),
        ("stridedslice", 1604988366995123901),
    ];
    for (name, number) in custom {
        assert_eq!((op_type_of(name), op_number(name, OpType::Custom).unwrap()), (OpType::Custom, number), "{name}");
    }
    let others = [
        ("enter", OpType::Logic, 100),
        ("any name", OpType::Return, 40),
        ("relu", OpType::Scalar, 39),
        ("std", OpType::Variance, 1),
    ];
    for (name, op_type, number) in others {
        assert_eq!(op_number(name, op_type).unwrap(), number, "{name}");
    }
    assert_fails(op_number("while", OpType::Logic), ErrorKind::NotFound, "\"while\"");
    assert_fails(op_number("relu", OpType::Random), ErrorKind::NotFound, "SCALAR");
    assert_fails(op_number("x", OpType::Aggregation), ErrorKind::Unsupported, "AGGREGATION");
}

#[test]
fn a_custom_op_that_nd4j_lacks_gets_the_hash_of_its_name() {
    let numbers = ["my_op", "My_op"].map(|name| Node::new("n", name).op_num);
    assert!(!numbers.contains(&0) && numbers[0] != numbers[1]);
}

#[test]
fn legacy_ops_that_share_a_number_keep_their_names() {
    let mut graph = doubling();
    for name in ["copy", "sign"] {
        graph.nodes.add(node(name, name, &["x"])).unwrap();
    }
    let graph = load(&graph.to_bytes().unwrap()).unwrap();
    for name in ["copy", "sign"] {
        let node = graph.nodes.find(name).unwrap();
        assert_eq!((node.op_type, node.op_num, node.op_name.as_deref()), (OpType::TransformSame, 1, Some(name)));
    }
}

#[test]
fn types_go_to_their_codes_and_back() {
    let usable = [1, 3, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 17, 50];
    for code in i8::MIN..=i8::MAX {
        assert_eq!(DType::from_flat(code).and_then(Coded::to_flat).ok(), usable.contains(&code).then_some(code));
        let is_op_type = matches!(code, 0..=17 | 20 | 21 | 119);
        assert_eq!(OpType::from_flat(code).and_then(Coded::to_flat).ok(), is_op_type.then_some(code));
    }
    assert_eq!(OpType::from_flat(OpType::Special.to_flat().unwrap()).unwrap(), OpType::TransformStrict);
    assert_eq!(Node::of_type("n", "loop_cond", OpType::LoopCond).unwrap().op_type, OpType::Logic);
}

#[test]
fn a_list_of_arrays_keeps_each_element_and_its_length() {
    for count in 1..4 {
        let arrays: Vec<FlatArray> = (0..count).map(|index| floats(&[index as f32]).into()).collect();
        let value = through_bytes(arrays.clone().into());
        assert_eq!((value.shape(), value.data()), (&[count][..], &Data::Array(arrays)));
    }
    let Some(flatc) = Flatc::find() else { return };
    let graph = with_properties(&flatc, json!([{"name": "p", "a": [int_scalar(4), int_scalar(5)]}])).unwrap();
    let value = graph.nodes[0].property("p").unwrap();
    assert_eq!((value.shape(), value.to_vec::<FlatArray>().unwrap()[1].to_vec::<i32>().unwrap()), (&[2][..], vec![5]));
}

#[test]
fn an_empty_list_keeps_its_shape() {
    let value = through_bytes(Vec::<i64>::new().into());
    assert!(value.is_null() && value.shape() == [0] && value != Value::NULL);
}

#[test]
fn a_value_that_a_file_cannot_hold_is_an_error() {
    let complex = Array::zeros(DType::Complex64, &[1], Order::C).unwrap();
    assert_fails(Property { name: "p".into(), value: complex.into() }.to_bytes(), ErrorKind::Unsupported, "complex64");
}

#[test]
fn a_property_is_checked_against_its_shape_and_surplus_is_not_lost_silently() {
    let Some(flatc) = Flatc::find() else { return };
    let short = with_properties(&flatc, json!([{"name": "p", "i": [1, 2, 3], "shape": [2, 2]}]));
    assert_fails(short, ErrorKind::Corrupt, "node \"n\": property \"p\": there are 3 values");
    let mut graph = with_properties(&flatc, json!([{"name": "p", "i": [1], "b": [true]}])).unwrap();
    assert_eq!(graph.nodes[0].property("p"), Some(&true.into()));
    assert_fails(graph.to_bytes(), ErrorKind::Unsupported, "surplus values");
    graph.dropped = None;
    assert!(graph.to_bytes().is_ok());
}

#[test]
fn a_clone_keeps_every_field_and_shares_nothing() {
    let mut graph = doubling();
    let mut sum = node("total", "reduce_sum", &["x", "limit"]).with_property("keepDims", true);
    (sum.dimensions, sum.scalar) = (vec![i32::MAX], Some(floats(&[1.]).into()));
    graph.nodes.add(sum).unwrap();
    graph.complete().unwrap();
    let original = graph.nodes.find("total").unwrap();
    let clone = graph.clone_node(original, None).unwrap();
    assert_eq!((&clone, clone.id, &*clone.name, &clone.bool_args[..]), (original, 0, "total", &[true, true][..]));
    clone.scalar.as_ref().unwrap().set(&[0], 2.0).unwrap();
    assert_ne!(&clone, original);
    assert_eq!(graph.clone_node(&graph.nodes[0], None).unwrap().frame_id(), Some(1));

    let numbering =
        |pairs: &[(&str, i32)]| pairs.iter().map(|&(name, id)| (name.to_owned(), id)).collect::<HashMap<_, _>>();
    assert_fails(graph.clone_node(original, Some(&numbering(&[("x", 3)]))), ErrorKind::NotFound, "\"limit\"");
    let clash = numbering(&[("x", 3), ("limit", 3)]);
    assert_fails(graph.clone_node(original, Some(&clash)), ErrorKind::InvalidArgument, "(3, 0)");
}

#[test]
fn arrays_are_written_as_nd4j_reads_them() {
    let Some(flatc) = Flatc::find() else { return };
    let column_major =
        |dtype, bytes: &[u8]| Array::from_memory(dtype, &[2, 2], Order::F, Memory::copy_of(bytes).unwrap());
    let cases = [
        (
            column_major(DType::Int16, &[1, 0, 2, 0, 3, 0, 4, 0]),
            json!([[2, 2, 2, 1, 2, 65536, 1, 102], [0, 1, 0, 2, 0, 3, 0, 4], "BE"]),
        ),
        (
            column_major(DType::BFloat16, &[1, 0, 2, 0, 3, 0, 4, 0]),
            json!([[2, 2, 2, 2, 1, 2048, 1, 99], [1, 0, 3, 0, 2, 0, 4, 0], "LE"]),
        ),
        (column_major(DType::Bool, &[0, 1, 2, 0]), json!([[2, 2, 2, 1, 2, 524288, 1, 102], [0, 1, 1, 0], "BE"])),
        (Array::zeros(DType::Float32, &[0, 3], Order::C), json!([[2, 0, 3, 3, 1, 8200, 1, 99], null, "BE"])),
        (
            Array::from_strings(&["é"], &[]),
            json!([[0, 1048576, 1, 99], [0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, -61, -87], "BE"]),
        ),
    ];
    for (array, expected) in cases {
        let mut graph = Graph::new();
        graph.variables.add(Variable::constant("a", array.unwrap())).unwrap();
        let stored = &flatc.decode(&graph.to_bytes().unwrap())["variables"][0]["ndarray"];
        assert_eq!(json!([stored["shape"], stored["buffer"], stored["byteOrder"]]), expected);
    }
}

fn views() -> impl Strategy<Value = Array> {
    let dtypes: Vec<DType> = DType::ALL.iter().copied().filter(|dtype| dtype.flat_code().is_some()).collect();
    let parts = (prop::sample::select(dtypes), prop::collection::vec(0..4usize, 0..5), any::<u8>());
    parts.prop_map(|(dtype, shape, seed)| {
        let count: usize = shape.iter().product();
        let array = match dtype.size() {
            None => Array::from_strings(&(0..count).map(|index| "ß".repeat(index % 3)).collect::<Vec<_>>(), &shape),
            Some(width) => {
                let mask = if dtype == DType::Bool { 1 } else { 255 };
                let bytes = (0..count * width).map(|index| (index as u8).wrapping_mul(37).wrapping_add(seed) & mask);
                let order = if seed & 1 == 0 { Order::C } else { Order::F };
                Array::from_memory(dtype, &shape, order, Memory::from_vec(bytes.collect::<Vec<u8>>()))
            }
        };
        match (array.unwrap(), shape.first()) {
            (array, Some(&size @ 1..)) if seed & 2 != 0 => array.slice(0, size - 1, size, -1).unwrap(),
            (array, _) => array,
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_view_comes_back_by_value(view in views()) {
        let array = FlatArray::from(view);
        prop_assert_eq!(FlatArray::from_bytes(Context::global(), &array.to_bytes()?)?, array);
    }

    #[test]
    fn a_block_of_any_kind_and_rank_comes_back(shape in prop::collection::vec(1..3usize, 0..7), kind in 0..5, seed: u64) {
        let bits = (1..=shape.iter().product::<usize>() as u64).map(|index| seed.wrapping_mul(index));
        let data = match kind {
            0 => Data::Bool(bits.map(|bits| bits >> 63 == 1).collect()),
            1 => Data::Int(bits.map(|bits| bits as i32).collect()),
            2 => Data::Long(bits.map(|bits| bits as i64).collect()),
            3 => Data::Double(bits.map(f64::from_bits).collect()),
            _ => Data::String(bits.map(|bits| "\0é".repeat(bits as usize % 3)).collect()),
        };
        let value = Value::new(data, &shape)?;
        prop_assert_eq!(through_bytes(value.clone()), value);
    }
}

#[test]
fn any_true_byte_is_saved_as_one_and_still_equals_its_source() {
    let flags = |bytes: [u8; 3]| {
        let memory = Memory::from_vec(bytes.to_vec());
        FlatArray::from(Array::from_memory(DType::Bool, &[3], Order::C, memory).unwrap())
    };
    let loaded = FlatArray::from_bytes(Context::global(), &flags([0, 1, 200]).to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.with_bytes(Order::C, <[u8]>::to_vec).unwrap(), [0, 1, 1]);
    assert_eq!(loaded, flags([0, 1, 200]));
    assert_ne!(loaded, flags([0, 1, 0]));
}
