//! EXACT gives back every bit, in the same bytes everywhere.

use ndpress::{Coder, DType};

use crate::data::{KINDS, Kind, ROW, Random, entropy_bytes, fixed_width_types, make};
use crate::{at_each_level, decode, encode, with_threads};

/// Checks that all coders write one payload, and read it back.
pub fn round_trip(coders: &[Coder], dtype: DType, shape: &[usize], elements: &[u8], what: &str) -> Vec<u8> {
    let payload = encode(&coders[0], dtype, shape, elements);
    for (index, coder) in coders.iter().enumerate() {
        let place = format!("{what} {dtype} {shape:?}, coder {index}");
        assert!(encode(coder, dtype, shape, elements) == payload, "{place}: another payload");
        let decoded = decode(coder, dtype, shape.iter().product(), &payload);
        assert!(decoded.unwrap_or_else(|error| panic!("{place}: {error}")) == elements, "{place}: other elements");
    }
    payload
}

/// A type for each width of word, which are all that the kernels tell apart. An emulator has time for just these.
const EACH_WIDTH: [DType; 4] = [DType::UInt8, DType::BFloat16, DType::Float32, DType::Int64];

fn round_trip_short_and_long(dtypes: &[DType]) {
    let coders = at_each_level("EXACT");
    for (kind, seed) in KINDS.into_iter().zip(0..) {
        for &dtype in dtypes {
            let (size, what, short) = (dtype.size().unwrap(), format!("{kind:?}"), make(kind, dtype, 1100, 1));
            for count in (0..=130).chain([255, 256, 257, 511, 1023, 1100]) {
                round_trip(&coders, dtype, &[count], &short[..count * size], &what);
            }
            let rows = 270_000 / ROW / size * (1 + seed as usize % 2) * 2 / 3;
            round_trip(&coders, dtype, &[rows, ROW], &make(kind, dtype, rows * ROW, seed), &what);
        }
    }
}

#[test]
fn each_width_round_trips_at_every_level() {
    round_trip_short_and_long(&EACH_WIDTH);
}

#[test]
fn the_other_types_round_trip_at_every_level() {
    round_trip_short_and_long(&fixed_width_types().filter(|dtype| !EACH_WIDTH.contains(dtype)).collect::<Vec<_>>());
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

#[test]
fn large_arrays_decode_at_any_alignment() {
    // Results of this size bypass the cache, on a path of their own.
    let pieces =
        [Kind::Weights, Kind::Field, Kind::Pruned, Kind::Noise].map(|kind| make(kind, DType::Float32, 70_001, 4));
    let elements = pieces.concat().repeat(16);
    for dtype in [DType::UInt8, DType::BFloat16, DType::Float32, DType::Float64] {
        let (shape, levels) = ([elements.len() / dtype.size().unwrap()], at_each_level("EXACT"));
        let payload = encode(&levels[levels.len() - 1], dtype, &shape, &elements);
        assert!(encode(&with_threads("EXACT", 2), dtype, &shape, &elements) == payload);
        for (coder, start) in levels.iter().rev().take(2).flat_map(|coder| [(coder, 1), (coder, 24)]) {
            let mut room = vec![0xA5; elements.len() + 100];
            coder.decode(dtype, &shape, &payload, &mut room[start..]).unwrap();
            let (before, (decoded, after)) = (&room[..start], room[start..].split_at(elements.len()));
            assert!(decoded == elements && before.iter().chain(after).all(|&byte| byte == 0xA5), "{dtype} at {start}");
        }
    }
}

#[test]
fn bytes_that_the_sample_misses_come_back() {
    let (coders, mut random) = (at_each_level("EXACT"), Random(5));
    for (common, strays) in [1, 2, 3, 8, 200].into_iter().flat_map(|common| [1, 3, 300].map(|strays| (common, strays)))
    {
        let mut bytes: Vec<u8> = (0..200_000).map(|_| random.below(common) as u8).collect();
        (0..strays).for_each(|_| bytes[random.below(200_000)] = random.bits() as u8);
        round_trip(&coders, DType::UInt8, &[bytes.len()], &bytes, "strays in");
    }
}

fn size(dtype: DType, shape: &[usize], elements: &[u8]) -> f64 {
    encode(&with_threads("EXACT", 1), dtype, shape, elements).len() as f64
}

#[test]
fn noise_and_tiny_arrays_grow_little() {
    assert_eq!(size(DType::Float32, &[3, 0, 2], &[]), 0.0);
    assert_eq!(size(DType::Float32, &[], &[1, 2, 3, 4]), 11.0);
    let noise = make(Kind::Noise, DType::Float32, 1 << 20, 6);
    assert!(size(DType::Float32, &[1 << 20], &noise) < 1.0001 * noise.len() as f64);
}

#[test]
fn weights_come_close_to_the_entropy_of_their_fields() {
    let (mut random, count) = (Random(7), 400_000);
    let weights: Vec<f32> = (0..count).map(|_| 0.05 * random.normal() as f32).collect();
    // Float32, then what float16 and bfloat16 keep of it.
    for fraction_bits in [23, 10, 7] {
        let kept = weights.iter().map(|weight| weight.to_bits() & u32::MAX << (23 - fraction_bits));
        let exponents = entropy_bytes(kept.clone().map(|bits| (bits >> 23 & 0xFF).into()));
        let ideal = exponents + f64::from(count * (1 + fraction_bits)) / 8.0;
        let len = size(DType::Float32, &[count as usize], &kept.flat_map(u32::to_le_bytes).collect::<Vec<_>>());
        assert!(len < 1.007 * ideal, "{fraction_bits} bits: {len} bytes against {ideal:.0}");
    }
}

#[test]
fn structure_is_found() {
    // Each limit is the bits an element of the generator's own randomness, and a little more.
    let count = 4000 * ROW;
    let cases = [
        (Kind::Constant, DType::Float64, 0.01),
        (Kind::Pruned, DType::Float32, 1.0 + 0.5 + 26.6 / 2.0 + 0.2),
        (Kind::Sparse, DType::Float32, 0.032 + 26.6 / 300.0 + 0.05),
        (Kind::Sorted, DType::Int64, 8.1 + 0.2),
        (Kind::Clock, DType::Int64, 2.6 + 0.2),
        (Kind::Field, DType::Int32, 2.1 + 2.0),
    ];
    for (kind, dtype, limit) in cases {
        let bits = 8.0 * size(dtype, &[4000, ROW], &make(kind, dtype, count, 8)) / count as f64;
        assert!(bits < limit, "{kind:?} {dtype} takes {bits:.3} bits an element");
    }
}

#[test]
fn repeats_come_out_as_with_zstd_on_byte_planes() {
    for (kind, dtype) in [(Kind::Repeats, DType::Float32), (Kind::Repeats, DType::Int16), (Kind::Tokens, DType::Int32)]
    {
        let (elements, width) = (make(kind, dtype, 60_000, 9), dtype.size().unwrap());
        let plane = |byte| elements.iter().copied().skip(byte).step_by(width).collect::<Vec<_>>();
        let peer: usize = (0..width).map(|byte| zstd::bulk::compress(&plane(byte), 1).unwrap().len()).sum();
        let len = size(dtype, &[60_000], &elements);
        assert!(len < 1.01 * peer as f64, "{kind:?} {dtype}: {len} bytes against {peer}");
    }
}

#[test]
fn text_comes_out_about_as_with_zstd() {
    for text in [&include_bytes!("../../LICENSE")[..], include_bytes!("../../Cargo.lock")] {
        let peer = zstd::bulk::compress(text, 1).unwrap().len() as f64;
        assert!(size(DType::UInt8, &[text.len()], text) < 1.02 * peer);
    }
}
