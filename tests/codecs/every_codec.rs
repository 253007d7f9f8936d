//! What holds for all codecs alike.

use ndpress::{CodecKind, Coder, DType, ErrorKind};

use crate::data::{Kind, bytes_of, fixed_width_types, make};
use crate::{at_each_level, decode, encode, names, ready, with_threads};

/// Coders at every level and at several thread counts. The first is scalar and has one thread.
fn everywhere(name: &str) -> Vec<Coder> {
    at_each_level(name).into_iter().chain([2, 8].map(|threads| with_threads(name, threads))).map(ready).collect()
}

fn types_of(coder: &Coder) -> impl Iterator<Item = DType> {
    fixed_width_types().filter(|&dtype| coder.accepts(dtype))
}

#[track_caller]
fn assert_all_agree(coders: &[Coder], dtype: DType, elements: &[u8]) {
    let (count, name) = (elements.len() / dtype.size().unwrap(), coders[0].name());
    let payload = encode(&coders[0], dtype, &[count], elements);
    let decoded = decode(&coders[0], dtype, count, &payload).unwrap();
    assert!(coders[0].kind() == CodecKind::Lossy || decoded == elements, "{name}, {count} of {dtype}");
    for (at, coder) in coders.iter().enumerate().skip(1) {
        assert!(encode(coder, dtype, &[count], elements) == payload, "{name} {at} encodes {count} of {dtype}");
        assert!(decode(coder, dtype, count, &payload).unwrap() == decoded, "{name} {at} decodes {count} of {dtype}");
    }
}

#[test]
fn short_arrays_give_the_same_bytes_at_every_level_and_thread_count() {
    for coders in names().map(|name| everywhere(&name)) {
        for dtype in types_of(&coders[0]) {
            let elements = make(Kind::Weights, dtype, 130, 1);
            (0..=130).for_each(|count| assert_all_agree(&coders, dtype, &elements[..count * dtype.size().unwrap()]));
        }
    }
}

#[test]
fn long_arrays_give_the_same_bytes_at_every_level_and_thread_count() {
    let elements = make(Kind::Pruned, DType::Float32, 1_100_003, 2);
    names().for_each(|name| assert_all_agree(&everywhere(&name), DType::Float32, &elements));
}

#[test]
fn zeros_subnormals_and_values_that_are_not_finite_pass_or_are_refused_by_position() {
    let finite = [0.0, -0.0, 5e-324, -1e-310, 1e-45, -1e-40, 6e-8, 65504.0, 1.0];
    for coders in names().map(|name| everywhere(&name)) {
        for dtype in types_of(&coders[0]).filter(|dtype| dtype.is_float() && dtype.size() > Some(1)) {
            let bytes = |values: &[f64]| values.iter().flat_map(|&value| bytes_of(dtype, value)).collect::<Vec<_>>();
            assert_all_agree(&coders, dtype, &bytes(&finite.repeat(9)));
            for special in [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
                let elements = bytes(&[&finite[..], &[special]].concat().repeat(9));
                if coders[0].name().starts_with('Q') {
                    let error = coders[0].encode_new(dtype, &[90], &elements).unwrap_err();
                    assert!(error.to_string().contains("element 9 "), "{error}");
                } else {
                    assert_all_agree(&coders, dtype, &elements);
                }
            }
        }
    }
}

#[test]
fn a_payload_that_is_cut_short_or_too_long_is_refused() {
    for coder in names().map(|name| ready(with_threads(&name, 1))) {
        for (dtype, count) in types_of(&coder).flat_map(|dtype| [0, 1, 77].map(|count| (dtype, count))) {
            let payload = encode(&coder, dtype, &[count], &make(Kind::Weights, dtype, count, 3));
            let cut = (0..payload.len()).map(|len| payload[..len].to_vec());
            let long = [&[0][..], &[0; 4], &[1; 34], &payload].map(|more| [&payload, more].concat());
            for wrong in cut.chain(long).filter(|wrong| *wrong != payload) {
                let kind = decode(&coder, dtype, count, &wrong).map(drop).map_err(|error| error.kind());
                let (name, len) = (coder.name(), payload.len());
                assert_eq!(kind, Err(ErrorKind::Corrupt), "{name}, {count} of {dtype}: {} of {len}", wrong.len());
            }
        }
    }
}
