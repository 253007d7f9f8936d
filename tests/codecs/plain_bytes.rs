//! EXACT finds the numbers in bytes that come with no type.

use ndpress::{DType, ErrorKind};

use crate::data::{KINDS, Kind, Random, bytes_of, make};
use crate::exact::round_trip;
use crate::measured::Case;
use crate::payload_format::chunk;
use crate::{at_each_level, decode, encode, with_threads};

const TEXT: &[u8] = include_bytes!("../../LICENSE");

fn big_endian(dtype: DType, mut elements: Vec<u8>) -> Vec<u8> {
    elements.chunks_mut(dtype.size().unwrap()).for_each(<[u8]>::reverse);
    elements
}

fn size(dtype: DType, bytes: &[u8]) -> f64 {
    encode(&with_threads("EXACT", 1), dtype, &[bytes.len() / dtype.size().unwrap()], bytes).len() as f64
}

/// Files of headers and arrays, which between them reach each kind of part.
pub fn small_cases() -> Vec<Case> {
    let weights = |seed| make(Kind::Weights, DType::Float32, 1500, seed);
    let sorted = big_endian(DType::Int64, make(Kind::Sorted, DType::Int64, 600, 3));
    let files = [
        ("tensors and headers", [&TEXT[..1301], &weights(1), &TEXT[..2302], &weights(2), &sorted].concat()),
        ("a long ramp", (0..70_000_u32).flat_map(|at| (201 * at).to_le_bytes()).collect()),
    ];
    let case = |(name, elements): (&str, Vec<u8>)| Case {
        name: name.into(),
        dtype: DType::UInt8,
        shape: vec![elements.len()],
        elements,
    };
    files.map(case).into()
}

#[test]
fn numbers_cost_what_they_do_with_their_type() {
    use DType::*;
    let weights = [Float16, BFloat16, Float32, Float64].map(|dtype| (Kind::Weights, dtype));
    let kinds = weights.into_iter().chain([(Kind::Sorted, Int32), (Kind::Clock, Int64)]);
    let mut cases: Vec<_> = kinds.map(|(kind, dtype)| (dtype, make(kind, dtype, 40_000, 5))).collect();
    // As in packed netCDF variables and in terrain: only the carries tell the order of these bytes.
    let mut random = Random(5);
    let height = |at: usize| bytes_of(Int16, 3000.0 + 2500.0 * (at as f64 / 90.0).sin() + 2.0 * random.normal());
    cases.push((Int16, (0..40_000).flat_map(height).collect()));
    for (dtype, little) in cases {
        let typed = size(dtype, &little);
        for (order, numbers) in [("big", big_endian(dtype, little.clone())), ("little", little)] {
            for offset in 0..dtype.size().unwrap() {
                let plain = size(UInt8, &[&TEXT[..offset], &numbers].concat());
                assert!(plain < 1.01 * typed + 100.0, "{dtype}, {order} at {offset}: {plain} against {typed}");
            }
        }
    }
}

#[test]
fn a_file_of_many_tensors_costs_what_they_do() {
    let (mut file, mut tensors, mut random) = (Vec::new(), Vec::new(), Random(6));
    for seed in 0..20 {
        let tensor = make(Kind::Weights, DType::Float32, 5000 + random.below(30_000), seed);
        file.extend([&TEXT[..random.below(100)], &tensor].concat());
        tensors.extend(tensor);
    }
    let (plain, typed) = (size(DType::UInt8, &file), size(DType::Float32, &tensors));
    assert!(plain < 1.01 * typed, "{plain} bytes against {typed}");
}

#[test]
fn any_mixture_round_trips_at_every_level() {
    use DType::*;
    let (coders, mut random) = (at_each_level("EXACT"), Random(7));
    for round in 0..40 {
        let mut file = Vec::new();
        for _ in 0..1 + random.below(8) {
            let dtype = [UInt8, Int16, BFloat16, Float32, Int32, Float64][random.below(6)];
            let count = random.below(if round == 0 { 150_000 } else { 4000 });
            let numbers = make(KINDS[random.below(KINDS.len())], dtype, count, random.bits());
            file.extend(if random.below(2) == 0 { big_endian(dtype, numbers) } else { numbers });
            file.extend(&TEXT[..random.below([9, TEXT.len()][round % 2])]);
        }
        round_trip(&coders, UInt8, &[file.len()], &file, "a mixture");
    }
}

#[test]
fn ranges_that_do_not_fill_their_chunk_are_refused() {
    let coder = with_threads("EXACT", 1);
    let outcome = |body: &[u8]| decode(&coder, DType::UInt8, 100, &chunk(1, 100, body));
    assert_eq!(outcome(&[0x44, 2, 50, 50, 0, 1, 7, 1, 9]).unwrap(), [9, 7].repeat(50));
    for body in [&[0x44, 2, 51][..], &[0x44, 2, 0], &[0x44, 2, 49], &[0x44, 2, 50, 51], &[0x44, 2, 50, 0]] {
        assert_eq!(outcome(body).unwrap_err().kind(), ErrorKind::Corrupt, "{body:?}");
    }
    assert_eq!(outcome(&[0x44, 7, 1]).unwrap_err().kind(), ErrorKind::Unsupported);
}
