//! EXACT gives back every bit, in the same bytes everywhere.

use ndpress::{Coder, DType};

use crate::data::{KINDS, Kind, ROW, fixed_width_types, make};
use crate::{at_each_level, decode, encode, with_threads};

/// Checks that all coders write one payload, and read it back.
fn round_trip(coders: &[Coder], dtype: DType, shape: &[usize], elements: &[u8], what: &str) -> Vec<u8> {
    let payload = encode(&coders[0], dtype, shape, elements);
    for (index, coder) in coders.iter().enumerate() {
        let place = format!("{what} {dtype} {shape:?}, coder {index}");
        assert!(encode(coder, dtype, shape, elements) == payload, "{place}: another payload");
        let decoded = decode(coder, dtype, shape.iter().product(), &payload);
        assert!(decoded.unwrap_or_else(|error| panic!("{place}: {error}")) == elements, "{place}: other elements");
    }
    payload
}

#[test]
fn short_arrays_round_trip_at_every_level() {
    let coders = at_each_level("EXACT");
    for (kind, dtype) in KINDS.into_iter().flat_map(|kind| fixed_width_types().map(move |dtype| (kind, dtype))) {
        let elements = make(kind, dtype, 1100, 1);
        for count in (0..=130).chain([255, 256, 257, 511, 1023, 1100]) {
            round_trip(&coders, dtype, &[count], &elements[..count * dtype.size().unwrap()], &format!("{kind:?}"));
        }
    }
}

#[test]
fn long_arrays_round_trip_at_every_level() {
    let coders = at_each_level("EXACT");
    for (kind, seed) in KINDS.into_iter().zip(0..) {
        for dtype in fixed_width_types() {
            let rows = 270_000 / ROW / dtype.size().unwrap() * (1 + seed as usize % 2) * 2 / 3;
            round_trip(&coders, dtype, &[rows, ROW], &make(kind, dtype, rows * ROW, seed), &format!("{kind:?}"));
        }
    }
}

#[test]
fn threads_do_not_change_the_payload() {
    let coders = [1, 2, 8].map(|threads| with_threads("EXACT", threads));
    let elements: Vec<u8> = KINDS.into_iter().flat_map(|kind| make(kind, DType::Float32, 90_001, 2)).collect();
    round_trip(&coders, DType::Float32, &[elements.len() / 4], &elements, "a mixture");
}

#[test]
fn payloads_join() {
    let (coder, dtype) = (with_threads("EXACT", 2), DType::BFloat16);
    let elements = make(Kind::Weights, dtype, 700_000, 3);
    let cuts = [0, 0, 1, 8, 300, 200_001, 700_000];
    let piece = |cut: &[usize]| encode(&coder, dtype, &[cut[1] - cut[0]], &elements[2 * cut[0]..2 * cut[1]]);
    let joined: Vec<u8> = cuts.windows(2).flat_map(piece).collect();
    assert!(decode(&coder, dtype, 700_000, &joined).unwrap() == elements);
}
