//! Q8_0 and Q4_0, against GGUF's block layout and its plain quantizers, which are restated here.

use crate::coder;
use crate::floats::{AtEveryLevel, FLOATS, HALF, bytes, check_large, check_refusals, elements, random, values, width};
use ndpress::{DType, ErrorKind};

/// The name and the bytes in a block.
const CODECS: [(&str, usize); 2] = [("Q8_0", 34), ("Q4_0", 18)];

fn levels(name: &str, search: &str) -> AtEveryLevel {
    AtEveryLevel(AtEveryLevel::new(name).0.into_iter().map(|coder| coder.with("search", search).unwrap()).collect())
}

fn dequantize(payload: &[u8], block_len: usize) -> Vec<f64> {
    let block = |block: &[u8]| -> Vec<f64> {
        let (scale, codes) = (HALF.value(u16::from_le_bytes([block[0], block[1]]).into()), &block[2..]);
        let integer = |at: usize| match codes.len() {
            32 => codes[at] as i8,
            _ => (codes[at % 16] >> (at / 16 * 4) & 15) as i8 - 8,
        };
        (0..32).map(|at| scale * f64::from(integer(at))).collect()
    };
    payload.chunks(block_len).flat_map(block).collect()
}

fn quantize_plainly(values: &[f64], block_len: usize) -> Vec<u8> {
    let block = |block: &[f64]| -> Vec<u8> {
        let extreme = block.iter().fold(block[0], |most, &value| if value.abs() > most.abs() { value } else { most });
        let scale = if block_len == 34 { extreme.abs() as f32 / 127.0 } else { extreme as f32 / -8.0 };
        let steps = |at: usize| block[at] as f32 * if scale == 0.0 { 0.0 } else { 1.0 / scale };
        let nibble = |at: usize| ((steps(at) + 8.5) as u8).min(15);
        let code =
            |at: usize| if block_len == 34 { steps(at).round() as i8 as u8 } else { nibble(at) | nibble(at + 16) << 4 };
        elements(DType::Float16, &[scale.into()]).into_iter().chain((0..block_len - 2).map(code)).collect()
    };
    values.chunks(32).flat_map(block).collect()
}

/// Roughly normal values.
fn weights(count: usize, deviation: f64) -> Vec<f64> {
    let sum = |bits: u64| bits.to_le_bytes().iter().map(|&byte| f64::from(byte) - 127.5).sum::<f64>();
    random(3).take(count).map(|bits| (sum(bits) + bits as f64 / 2e19) / 209.0 * deviation).collect()
}

fn squared_error(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

#[test]
fn without_the_search_the_payload_is_ggufs_own() {
    // Halves, with extremes of both signs, show how ties are rounded.
    let ties = |top: f64| [vec![top, -top], (0..30).map(|index| f64::from(index - 15) / 2.0).collect()].concat();
    let inputs = [weights(6400, 0.05), weights(640, 1e-6), weights(640, 900.0), vec![0.0; 32], ties(127.0), ties(-8.0)];
    for (name, block_len) in CODECS {
        for dtype in [DType::Float16, DType::BFloat16, DType::Float32] {
            let src = elements(dtype, &inputs.concat());
            let expected = quantize_plainly(&values(dtype, &src), block_len);
            assert!(levels(name, "false").encode(dtype, &src) == expected, "{name} of {dtype}");
        }
    }
}

#[test]
fn the_search_harms_no_block_and_lowers_the_error() {
    for ((name, block_len), gain) in CODECS.into_iter().zip([0.10, 0.04]) {
        for deviation in [1e-7, 1e-5, 1e-3, 0.05, 3000.0] {
            let src = elements(DType::Float32, &weights(32_000, deviation));
            let original = values(DType::Float32, &src);
            let plain = dequantize(&quantize_plainly(&original, block_len), block_len);
            let ours = dequantize(&AtEveryLevel::new(name).encode(DType::Float32, &src), block_len);
            for ((original, plain), ours) in original.chunks(32).zip(plain.chunks(32)).zip(ours.chunks(32)) {
                assert!(
                    squared_error(original, ours) <= 1.0001 * squared_error(original, plain),
                    "{name}, {original:?}"
                );
            }
            let ratio = (squared_error(&original, &ours) / squared_error(&original, &plain)).sqrt();
            assert!(deviation < 0.01 || ratio < 1.0 - gain, "{name} at {deviation}: {ratio}");
        }
    }
}

#[test]
fn any_blocks_decode_to_scale_times_integer() {
    for ((name, block_len), dtype) in CODECS.into_iter().flat_map(|codec| FLOATS.map(|dtype| (codec, dtype))) {
        let mut payload = bytes(random(4).take(1001 * block_len), 1);
        payload.chunks_mut(block_len).filter(|block| block[1] & 0x7C == 0x7C).for_each(|block| block[1] ^= 4);
        let limit = if dtype == DType::Float16 { 65504.0 } else { f64::MAX };
        let expected: Vec<_> = dequantize(&payload, block_len).iter().map(|value| value.clamp(-limit, limit)).collect();
        assert!(
            AtEveryLevel::new(name).decode(dtype, expected.len(), &payload) == elements(dtype, &expected),
            "{name}"
        );
    }
}

#[test]
fn the_last_block_is_padded_with_zeros() {
    for ((name, _), dtype) in CODECS.into_iter().flat_map(|codec| FLOATS.map(|dtype| (codec, dtype))) {
        let levels = AtEveryLevel::new(name);
        for count in (0..=130).chain(505..550) {
            let (src, whole) = (elements(dtype, &weights(count, 1.0)), count.next_multiple_of(32));
            let payload = levels.encode(dtype, &src);
            assert_eq!(payload, levels.encode(dtype, &[src.clone(), vec![0; (whole - count) * width(dtype)]].concat()));
            assert_eq!(levels.decode(dtype, count, &payload), levels.decode(dtype, whole, &payload)[..src.len()]);
        }
    }
}

#[test]
fn finite_values_stay_finite_and_do_not_change_sign() {
    let magnitudes = [0.0, 5e-324, 1e-45, 1e-39, 1e-37, 1e-20, 6e-8, 65000.0, 65504.0, 1e7, 1e30, 3.3e38, f64::MAX];
    let block = |top: f64| (0..96).map(move |index| top * [1.0, -1.0, 0.97, 0.0, 1e-3][index % (1 + index / 32 * 2)]);
    let extremes: Vec<_> = magnitudes.iter().flat_map(|&top| block(top).chain(block(-top))).collect();
    for ((name, _), dtype) in CODECS.into_iter().flat_map(|codec| FLOATS.map(|dtype| (codec, dtype))) {
        let mut original = values(dtype, &[elements(dtype, &extremes), bytes(random(5).take(4000), 8)].concat());
        original.retain(|value| value.is_finite());
        for search in ["true", "false"] {
            let levels = levels(name, search);
            let decoded = levels.decode(dtype, original.len(), &levels.encode(dtype, &elements(dtype, &original)));
            for (&before, after) in original.iter().zip(values(dtype, &decoded)) {
                let right = after.is_finite() && before * after >= 0.0 && (before != 0.0 || after == 0.0);
                assert!(right, "{name} of {dtype}, search {search}: {before:e} became {after:e}");
            }
        }
    }
}

#[test]
fn the_first_nan_or_infinity_is_refused_with_its_position() {
    let faults = [(0, f64::NAN, "NaN"), (543, f64::INFINITY, "inf"), (140_000, f64::NEG_INFINITY, "-inf")];
    for ((name, _), dtype) in CODECS.into_iter().flat_map(|codec| FLOATS.map(|dtype| (codec, dtype))) {
        for ((position, value, text), cpu) in faults.into_iter().zip(["scalar", "avx2", "auto"]) {
            let mut src = vec![0; 270_001 * width(dtype)];
            for position in [position, 270_000] {
                src[position * width(dtype)..][..width(dtype)].copy_from_slice(&elements(dtype, &[value]));
            }
            let error = coder(name, cpu, 3).encode_new(dtype, &[270_001], &src).unwrap_err();
            assert!(error.to_string().contains(&format!("element {position} is {text}")), "{error}");
        }
    }
}

#[test]
fn bad_payloads_types_and_options_are_refused() {
    for (name, block_len) in CODECS {
        check_refusals(name);
        let (mut coder, mut payload) = (coder(name, "auto", 1), vec![0; 20 * block_len]);
        payload[17 * block_len + 1] = 0xFC;
        let error = coder.decode(DType::Float32, &[640], &payload, &mut [0; 2560]).unwrap_err();
        assert!(error.kind() == ErrorKind::Corrupt && error.to_string().contains("block 17"), "{error}");
        assert!(coder.set("search", "maybe").unwrap_err().to_string().contains("true or false"));
    }
}

#[test]
fn large_arrays_give_the_same_bytes_on_any_threads_at_any_alignment() {
    // From 16 MiB of input and output, the output is streamed past the cache.
    for (name, dtype, repeats) in [("Q8_0", DType::Float64, 2200), ("Q4_0", DType::Float32, 4400)] {
        check_large(name, dtype, &elements(dtype, &weights(31 * 32, 0.1)), repeats);
    }
}
