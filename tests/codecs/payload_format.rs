//! The payloads are what `docs/format-payloads.md` says, and anything else is refused.

use std::collections::BTreeSet;

use ndpress::{Coder, DType, ErrorKind};

use crate::bounded::FLOATS;
use crate::data::{KINDS, Kind, ROW, Random, make};
use crate::{at_each_level, decode, encode, interpolation, measured, reference, with_threads};

/// A codec's name, a type, a count and a payload.
type Sample = (&'static str, DType, usize, Vec<u8>);

fn samples(rows: usize) -> Vec<Sample> {
    use DType::*;
    let bounded = with_threads("BOUNDED", 1).with("abs_error", "0.3").unwrap();
    let codecs = [
        ("EXACT", with_threads("EXACT", 1), &[UInt8, Int16, BFloat16, Float32, Int32, Int64, Complex128][..]),
        ("BOUNDED", bounded, &[Float16, BFloat16, Float32, Float64]),
    ];
    let mut samples = Vec::new();
    for (name, coder, dtypes) in codecs {
        for (&dtype, kind) in dtypes.iter().flat_map(|dtype| KINDS.map(|kind| (dtype, kind))) {
            samples.push((
                name,
                dtype,
                rows * ROW,
                encode(&coder, dtype, &[rows, ROW], &make(kind, dtype, rows * ROW, 4)),
            ));
        }
    }
    samples
}

/// Payloads with the stages of interpolation, which take larger grids than most samples have.
fn grid_samples() -> Vec<Sample> {
    let cases = FLOATS.into_iter().flat_map(|dtype| interpolation::cases(dtype).map(|case| (dtype, case)));
    let sample = |(dtype, (coder, shape, elements)): (DType, (Coder, [usize; 3], Vec<u8>))| {
        ("BOUNDED", dtype, shape.iter().product(), encode(&coder, dtype, &shape, &elements))
    };
    cases.map(sample).collect()
}

/// Payloads with the stages for measured data and plain bytes.
fn measured_samples() -> Vec<Sample> {
    let coder = with_threads("EXACT", 1);
    let sample = |case: measured::Case| ("EXACT", case.dtype, case.count(), case.encode(&coder));
    measured::small_cases().into_iter().map(sample).collect()
}

/// Frames a body as one chunk, with a sound checksum.
pub fn chunk(format: u8, count: usize, body: &[u8]) -> Vec<u8> {
    let varint = |value: usize| [value as u8 | 0x80, (value >> 7) as u8 | 0x80, (value >> 14) as u8];
    let mut chunk = [&[format][..], &varint(count), &varint(body.len()), body].concat();
    chunk.extend(crc32fast::hash(&chunk).to_le_bytes());
    chunk
}

#[test]
fn an_independent_decoder_reads_every_stage() {
    let mut met = BTreeSet::new();
    for (name, dtype, count, payload) in [samples(3), samples(1400), grid_samples(), measured_samples()].concat() {
        let elements = decode(&with_threads(name, 1), dtype, count, &payload).unwrap();
        assert!(reference::decode(dtype, &payload, &mut met) == elements, "{name} {dtype}");
    }
    assert_eq!(met, BTreeSet::from(reference::STAGES));
}

/// The bytes of each example in a page of the manual.
pub fn hex_examples(page: &str) -> Vec<Vec<u8>> {
    let hex = |block: &str| -> Vec<u8> {
        let lines = block.split("```").next().unwrap().lines();
        let digits = lines.flat_map(|line| line.split("  ").next().unwrap().split_whitespace());
        digits.map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
    };
    page.split("```hex").skip(1).map(hex).collect()
}

#[test]
fn the_examples_of_the_page_decode() {
    let page = concat!(include_str!("../../docs/format-payloads.md"), include_str!("../../docs/format-stages.md"));
    let examples = hex_examples(page);
    let ramp: Vec<u8> = (1..=8_i32).flat_map(|index| (10 * index).to_le_bytes()).collect();
    assert_eq!(examples.len(), 3);
    for coder in at_each_level("EXACT") {
        assert_eq!(decode(&coder, DType::Int32, 8, &examples[0]).unwrap(), ramp);
        assert_eq!(decode(&coder, DType::UInt8, 22, &examples[1]).unwrap(), b"abracadabraabracadabra");
        let two_values = [0.5_f32, 8.0, 8.0, 0.5].map(f32::to_le_bytes).as_flattened().repeat(2);
        assert_eq!(decode(&coder, DType::Float32, 8, &examples[2]).unwrap(), two_values);
    }
}

#[test]
fn cut_long_and_damaged_payloads_are_refused() {
    for (name, dtype, count, payload) in samples(2) {
        let coder = with_threads(name, 1);
        let refusal = |count, payload: &[u8]| {
            let error = decode(&coder, dtype, count, payload).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Corrupt, "{error}");
            error.to_string()
        };
        for at in 0..payload.len() {
            assert!(refusal(count, &payload[..at]).contains("cut short"));
            let mut damaged = payload.clone();
            damaged[at] ^= 1 << (at % 8);
            refusal(count, &damaged);
        }
        assert!(refusal(count, &[&payload[..], &[0]].concat()).contains("too long"));
        assert!(refusal(count - 1, &payload).contains("too long"));
        assert!(refusal(count + 1, &payload).contains("cut short"));
    }
}

#[test]
fn crafted_payloads_give_an_error_or_the_same_elements_at_every_level() {
    let (mut random, mut accepted, mut refused) = (Random(5), 0, 0);
    let levels = [at_each_level("EXACT"), at_each_level("BOUNDED")];
    for (name, dtype, count, payload) in [samples(23), grid_samples(), measured_samples()].concat() {
        for _ in 0..250 {
            let mut crafted = payload[..payload.len() - 4].to_vec();
            for _ in 0..=random.below(3) {
                // Most of the structure is near the ends.
                let (len, reach) = (crafted.len(), [24, 80, usize::MAX][random.below(3)]);
                let offset = random.below(len.min(reach));
                let byte = &mut crafted[[offset, len - 1 - offset][random.below(2)]];
                *byte = [random.bits() as u8, random.below(6) as u8, *byte ^ 1 << random.below(8)][random.below(3)];
            }
            crafted.extend(crc32fast::hash(&crafted).to_le_bytes());
            let outcome = |coder: &Coder| decode(coder, dtype, count, &crafted).ok();
            let outcomes: Vec<_> = levels[usize::from(name == "BOUNDED")].iter().map(outcome).collect();
            assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
            match &outcomes[0] {
                Some(elements) => {
                    assert!(reference::decode(dtype, &crafted, &mut BTreeSet::new()) == *elements);
                    accepted += 1;
                }
                None => refused += 1,
            }
        }
    }
    assert!(accepted > 1000 && refused > 1000, "{accepted} accepted, {refused} refused");
}

#[test]
fn the_largest_and_deepest_chunk_decodes() {
    let count = 1 << 20;
    // The mask is all ones, and each partitioned plane sends all its bytes on to the next.
    let nested = |depth: usize| [&[16, 1, 0xFF][..], &[4, 1, 0xFF].repeat(depth), &[1, 7]].concat();
    for coder in at_each_level("EXACT") {
        assert!(decode(&coder, DType::UInt8, count, &chunk(1, count, &nested(4))).unwrap() == vec![7; count]);
        let too_deep = decode(&coder, DType::UInt8, count, &chunk(1, count, &nested(5))).unwrap_err();
        assert!(too_deep.to_string().contains("more than 4 deep"), "{too_deep}");
        let too_large = decode(&coder, DType::UInt8, count + 1, &chunk(1, count + 1, &nested(0))).unwrap_err();
        assert!(too_large.to_string().contains("1 to 1048576"), "{too_large}");
    }
}

#[test]
fn reserved_numbers_ask_for_a_newer_ndpress() {
    let (exact, bounded) = (with_threads("EXACT", 1), with_threads("BOUNDED", 1));
    let cases = [(&exact, 200, &[0_u8][..]), (&exact, 1, &[128]), (&exact, 1, &[0, 5]), (&bounded, 2, &[4])];
    for (coder, format, body) in cases {
        let error = decode(coder, DType::Float32, 9, &chunk(format, 9, body)).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.to_string().contains("needs a newer ndpress"),
            "{error}"
        );
    }
    let payload = encode(&exact, DType::Float32, &[9], &make(Kind::Weights, DType::Float32, 9, 6));
    assert!(decode(&bounded, DType::Float32, 9, &payload).unwrap_err().to_string().contains("written by EXACT"));
}
