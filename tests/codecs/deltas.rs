//! EXACT against a base: every bit comes back, as `docs/format-deltas.md` says, and all else is refused.

use std::collections::BTreeSet;

use ndpress::{Array, Coder, Context, DType, ErrorKind, FrameLayout, Order, Result};

use crate::data::{Kind, ROW, Random, entropy_bytes, fixed_width_types, make};
use crate::payload_format::hex_examples;
use crate::updates::{UPDATES, Update, pair};
use crate::{at_each_level, encode, reference, with_threads};

fn delta(coder: &Coder, dtype: DType, shape: &[usize], [base, elements]: &[Vec<u8>; 2]) -> Vec<u8> {
    coder.encode_delta_new(dtype, shape, base, elements).unwrap().to_vec()
}

/// Decodes both apart and in place, which must agree.
fn apply(coder: &Coder, dtype: DType, base: &[u8], delta: &[u8]) -> Result<Vec<u8>> {
    let shape = [base.len() / dtype.size().unwrap()];
    let (mut apart, mut in_place) = (vec![0xA5; base.len()], base.to_vec());
    let outcome = coder.decode_delta(dtype, &shape, base, delta, &mut apart);
    assert_eq!(coder.decode_delta_in_place(dtype, &shape, delta, &mut in_place).is_ok(), outcome.is_ok());
    assert!(outcome.is_err() || apart == in_place);
    outcome.map(|()| apart)
}

/// Gives a changed delta a sound checksum.
fn reseal(delta: &mut [u8]) {
    let (checked, checksum) = delta.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(checked).to_le_bytes();
}

#[test]
fn each_level_and_an_independent_decoder_agree_on_every_type_and_stage() {
    let (mut random, coders, mut met) = (Random(7), at_each_level("EXACT"), BTreeSet::new());
    for (dtype, update) in fixed_width_types().flat_map(|dtype| UPDATES.map(|update| (dtype, update))) {
        let long = if dtype == DType::BFloat16 { 600 } else { 60 };
        for shape in [[1, random.below(4)], [1, random.below(700)], [long + random.below(9), ROW]] {
            let pair @ [base, elements] = &pair(update, dtype, shape[0] * shape[1], random.bits());
            let written = delta(&coders[0], dtype, &shape, pair);
            assert!(reference::delta::decode(dtype, base, &written, &mut met) == *elements, "{dtype} {update:?}");
            for coder in &coders {
                assert!(delta(coder, dtype, &shape, pair) == written, "{coder:?} {dtype} {update:?}");
                assert!(apply(coder, dtype, base, &written).unwrap() == *elements, "{coder:?} {dtype} {update:?}");
            }
        }
    }
    let missed: Vec<_> = reference::delta::STAGES.into_iter().filter(|stage| !met.contains(stage)).collect();
    assert_eq!(missed, ["bounded difference"]);
}

#[test]
fn an_independent_decoder_reads_the_deltas_of_lossy_codecs() {
    let (bounded, mut met) = (with_threads("BOUNDED", 1).with("abs_error", "0.003").unwrap(), BTreeSet::new());
    for coder in [bounded, with_threads("BITROUND", 1).with("keep_bits", "5").unwrap()] {
        for (dtype, update) in crate::bounded::FLOATS.into_iter().flat_map(|dtype| UPDATES.map(|it| (dtype, it))) {
            let pair @ [base, _] = &pair(update, dtype, 20 * ROW, 8);
            let written = delta(&coder, dtype, &[20, ROW], pair);
            let decoded = reference::delta::decode(dtype, base, &written, &mut met);
            assert!(decoded == apply(&coder, dtype, base, &written).unwrap(), "{coder:?} {dtype} {update:?}");
        }
    }
    assert!(met.contains("bounded difference"));
}

#[test]
fn each_block_chooses_for_itself_on_any_number_of_threads() {
    let (dtype, shape) = (DType::Float64, [4, 128_000]);
    let parts = [Update::None, Update::Step(0.01), Update::Unrelated, Update::Replaced];
    let parts = parts.map(|update| pair(update, dtype, shape[1], 9));
    let pair @ [base, elements] = &[0, 1].map(|side| parts.iter().flat_map(|part| part[side].clone()).collect());
    let (written, mut met) = (delta(&with_threads("EXACT", 1), dtype, &shape, pair), BTreeSet::new());
    assert!(reference::delta::decode(dtype, base, &written, &mut met) == *elements);
    assert!(met.is_superset(&["same", "grid", "itself", "changes"].into()), "{met:?}");
    assert!(delta(&with_threads("EXACT", 3), dtype, &shape, pair) == written);
    assert!(apply(&with_threads("EXACT", 3), dtype, base, &written).unwrap() == *elements);
}

#[test]
fn a_poor_base_costs_under_a_thousandth() {
    let (exact, shape) = (with_threads("EXACT", 1), [2000, ROW]);
    for dtype in [DType::BFloat16, DType::Float32, DType::Int64] {
        for (kind, poor) in [(Kind::Weights, Kind::Weights), (Kind::Noise, Kind::Noise), (Kind::Field, Kind::Pruned)] {
            let pair = [make(poor, dtype, 2000 * ROW, 1), make(kind, dtype, 2000 * ROW, 2)];
            let (plain, len) =
                (encode(&exact, dtype, &shape, &pair[1]).len(), delta(&exact, dtype, &shape, &pair).len());
            assert!(len <= plain + (plain / 1000).max(30), "{dtype} {kind:?}: {len} for {plain}");
        }
    }
}

#[test]
fn a_step_takes_less_than_the_entropy_of_its_xor() {
    for share in [1e-5, 3e-4, 0.01, 0.1] {
        let pair @ [base, elements] = &pair(Update::Step(share), DType::BFloat16, 100_000, 3);
        let xor: Vec<u8> = base.iter().zip(elements).map(|(base, element)| base ^ element).collect();
        let entropy = entropy_bytes(xor.as_chunks().0.iter().map(|&word| u16::from_le_bytes(word).into()));
        let len = delta(&with_threads("EXACT", 1), DType::BFloat16, &[100_000], pair).len();
        assert!((len as f64) < entropy, "{share}: {len} for {entropy}");
    }
}

#[test]
fn damage_a_wrong_base_and_a_second_application_change_nothing() {
    let (exact, dtype) = (with_threads("EXACT", 1), DType::Float32);
    for update in [Update::Step(0.01), Update::Replaced, Update::Unrelated] {
        let pair @ [base, elements] = &pair(update, dtype, 100, 4);
        let written = delta(&exact, dtype, &[100], pair);
        let refusal = |base: &[u8], delta: &[u8]| {
            let (mut in_place, mut apart) = (base.to_vec(), vec![0xA5; 400]);
            let error = exact.decode_delta_in_place(dtype, &[100], delta, &mut in_place).unwrap_err();
            assert!(exact.decode_delta(dtype, &[100], base, delta, &mut apart).is_err());
            assert!(in_place == base && apart == [0xA5; 400]);
            error.kind()
        };
        let flipped = |bytes: &[u8], at: usize| [&bytes[..at], &[bytes[at] ^ 1 << (at % 8)], &bytes[at + 1..]].concat();
        for at in 0..written.len() {
            assert_eq!(refusal(base, &flipped(&written, at)), ErrorKind::Corrupt);
            assert_eq!(refusal(base, &written[..at]), ErrorKind::Corrupt);
        }
        for at in 0..base.len() {
            assert_eq!(refusal(&flipped(base, at), &written), ErrorKind::InvalidArgument);
        }
        assert_eq!(refusal(elements, &written), ErrorKind::InvalidArgument);
        assert!(apply(&exact, DType::Int32, base, &written).unwrap_err().to_string().contains("holds float32"));
        assert!(apply(&with_threads("BITROUND", 1), dtype, base, &written).is_err());
    }
}

#[test]
fn the_levels_agree_on_crafted_deltas() {
    let (mut random, coders, mut accepted) = (Random(5), at_each_level("EXACT"), 0);
    for dtype in [DType::Float8E4M3, DType::BFloat16, DType::Float16, DType::Float32, DType::Float64, DType::Int16] {
        for update in UPDATES {
            let pair @ [base, _] = &pair(update, dtype, 2100, 6);
            let written = delta(&coders[0], dtype, &[2100], pair);
            for round in 0..30 {
                // Half of the changes go to the fields that follow the header.
                let (mut crafted, reach) = (written.clone(), [written.len(), 40][round % 2].min(written.len() - 4));
                crafted[21 + random.below(reach - 21)] ^= 1 << random.below(8);
                reseal(&mut crafted);
                let outcomes: Vec<_> = coders.iter().map(|coder| apply(coder, dtype, base, &crafted).ok()).collect();
                assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{dtype} {update:?}");
                if let Some(decoded) = &outcomes[0] {
                    assert!(reference::delta::decode(dtype, base, &crafted, &mut BTreeSet::new()) == *decoded);
                    accepted += 1;
                }
            }
        }
    }
    assert!(accepted > 100, "{accepted}");
}

#[test]
fn the_example_of_the_page_decodes_and_reserved_values_need_a_newer_release() {
    let [example] = &hex_examples(include_str!("../../docs/format-deltas.md"))[..] else { panic!("one is expected") };
    let (exact, floats) = (with_threads("EXACT", 1), |values: [f32; 2]| values.map(f32::to_le_bytes).concat());
    assert_eq!(apply(&exact, DType::Float32, &floats([1.0, 2.0]), example).unwrap(), floats([1.0, 3.0]));
    for (at, reserved) in [(1, 4), (20, 4), (22, 3), (22, 9)] {
        let mut later = example.clone();
        later[at] = reserved;
        reseal(&mut later);
        let error = apply(&exact, DType::Float32, &floats([1.0, 2.0]), &later).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("newer"), "{error}");
    }
}

#[test]
fn a_base_of_another_float_type_is_converted_as_the_page_says() {
    let converted = |values: &[f64], dtype: DType| {
        let base = Array::from_slice(values, &[values.len()]).unwrap();
        FrameLayout::new(dtype, &[values.len()]).fit_base(&base).unwrap().with_bytes(Order::C, <[u8]>::to_vec).unwrap()
    };
    // Rounding the second by way of float32 would make a tie of it, and give 1.
    let values = [1.0 + 2_f64.powi(-11), 1.0 + 2_f64.powi(-11) + 2_f64.powi(-40), -1e9, -f64::NAN];
    assert_eq!(converted(&values, DType::Float16), [0x3C00, 0x3C01, 0xFC00, 0].map(u16::to_le_bytes).concat());
    let values = [1.0 + 2_f64.powi(-8), 1.0 + 2_f64.powi(-8) + 2_f64.powi(-40), -1e300, -f64::NAN];
    assert_eq!(converted(&values, DType::BFloat16), [0x3F80, 0x3F81, 0xFF80, 0].map(u16::to_le_bytes).concat());
    assert_eq!(converted(&[464.0, 465.0, f64::INFINITY, f64::NAN], DType::Float8E4M3), [0x7E, 0x7E, 0, 0]);
    assert_eq!(converted(&[f64::INFINITY, -1e9, f64::NAN], DType::Float8E5M2), [0x7C, 0xFB, 0]);
    let integers = Array::from_slice(&[1_i32], &[1]).unwrap();
    assert!(FrameLayout::new(DType::Float32, &[1]).fit_base(&integers).is_err());
}

#[test]
fn release_0_1_gets_no_delta() {
    let exact = Context::new().with("compatible", "0.1").unwrap().codec("EXACT").unwrap();
    let error = exact.encode_delta_new(DType::UInt8, &[1], &[1], &[2]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
}
