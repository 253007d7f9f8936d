//! Tests that take minutes or many GiB. `scripts/long-tests` runs them.

use ndpress::{Array, CodecKind, Context, DType, Op, Order, Reader, Scalar, Writer};

/// Past what a signed 32-bit index reaches.
const COUNT: usize = (1 << 31) + 4099;
/// Where the values are not zero. They are whole, and each is alone in its block, so every codec keeps them closely.
const MARKS: [(usize, f64); 4] = [(5, 1.0), ((1 << 31) - 1, 2.0), (1 << 31, 3.0), (COUNT - 1, 4.0)];

fn marked(dtype: DType) -> Array {
    let array = Array::zeros(dtype, &[COUNT], Order::C).unwrap();
    MARKS.iter().for_each(|&(at, value)| array.set(&[at], value).unwrap());
    array
}

#[test]
#[ignore = "long"]
fn every_codec_takes_more_than_two_billion_elements() {
    let array = marked(DType::Float16);
    for coder in Context::new().codecs() {
        let coder = if coder.name() == "BOUNDED" { coder.with("abs_error", "0.01").unwrap() } else { coder };
        if coder.name() == "THRESHOLD" {
            // Its message counts in int32.
            assert_eq!(coder.compress(&array).unwrap_err().kind(), ndpress::ErrorKind::Limit);
            continue;
        }
        let back = coder.compress(&array).unwrap().decompress().unwrap();
        let loss = ndpress::Loss::between(&array, &back).unwrap();
        assert!(
            loss.max_abs_error() <= if coder.kind() == CodecKind::Lossy { 0.02 } else { 0.0 },
            "{coder:?}: {loss:?}"
        );
    }
}

#[test]
#[ignore = "long"]
fn views_and_arithmetic_reach_past_two_billion() {
    let array = marked(DType::Int8);
    array.apply_in_place(Op::Add, 10).unwrap();
    let reversed = array.slice(0, COUNT - 1, COUNT, -1).unwrap().duplicate(Order::C).unwrap();
    MARKS
        .iter()
        .for_each(|&(at, value)| assert_eq!(reversed.get(&[COUNT - 1 - at]).unwrap(), Scalar::Int(10 + value as i64)));
}

#[test]
#[ignore = "long"]
fn every_format_that_can_takes_a_tensor_over_four_gibibytes() {
    let (array, folder) = (marked(DType::Float16), tempfile::tempdir().unwrap());
    for extension in ["ndp", "safetensors", "npy", "npz", "bin"] {
        let path = folder.path().join("large").with_extension(extension);
        let mut writer = Writer::create(&path).unwrap();
        writer.write("array", &array).unwrap();
        writer.finish().unwrap();
        let reader = Reader::open(&path).unwrap();
        assert_eq!(
            reader.read_box("array", &[COUNT - 2], &[2]).unwrap().get(&[1]).unwrap(),
            Scalar::Float(4.0),
            "{extension}"
        );
        assert!(reader.read("array").unwrap().equals_within(&array, 0.0).unwrap(), "{extension}");
        std::fs::remove_file(path).unwrap();
    }
}
