//! BITROUND rounds to nearest even, keeps what is not finite, and writes EXACT's payload.

use ndpress::{Coder, Context, DType, ErrorKind, bf16};

use crate::data::{Kind, Random, bytes_of, make, value_of};
use crate::{at_each_level, decode, encode, with_threads};

/// Each type with the exponents of its least and its greatest normal number, and its bits of mantissa.
const TYPES: [(DType, i32, i32, i32); 4] = [
    (DType::Float16, -14, 15, 10),
    (DType::BFloat16, -126, 127, 7),
    (DType::Float32, -126, 127, 23),
    (DType::Float64, -1022, 1023, 52),
];

fn keeping(coder: &Coder, bits: i32) -> Coder {
    coder.clone().with("keep_bits", &bits.to_string()).unwrap()
}

fn rounded(coder: &Coder, dtype: DType, elements: &[u8]) -> Vec<u8> {
    let count = elements.len() / dtype.size().unwrap();
    decode(coder, dtype, count, &encode(coder, dtype, &[count], elements)).unwrap()
}

/// Rounds a finite value by arithmetic, where the codec works on its bits. It keeps at least one bit.
fn by_arithmetic(value: f64, keep_bits: i32, least: i32, greatest: i32) -> f64 {
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(least);
    let power = f64::from_bits(((exponent + 1023) as u64) << 52);
    let scale = (1_u64 << keep_bits) as f64;
    let most = if exponent == greatest { 2.0 * scale - 1.0 } else { 2.0 * scale };
    (value / power * scale).round_ties_even().clamp(-most, most) / scale * power
}

/// Every value of a 16-bit type. Of the others random bits, with ties and the ends of the range among them.
fn patterns(size: usize) -> Vec<u8> {
    if size == 2 {
        return (0..=u16::MAX).flat_map(u16::to_le_bytes).collect();
    }
    let mut random = Random(21);
    let bits = 8 * size;
    let mut pattern = || match random.below(4) {
        0 => random.bits(),
        1 => random.bits() << random.below(bits),
        2 => random.bits() >> (64 - bits) >> random.below(bits),
        _ => u64::MAX ^ 1 << (bits - 1 - random.below(13)) ^ random.bits() >> (64 - bits) >> random.below(bits),
    };
    (0..5003).flat_map(|_| pattern().to_le_bytes().into_iter().take(size)).collect()
}

#[test]
fn every_level_rounds_to_nearest_even_within_the_finite_numbers() {
    for (dtype, least, greatest, mantissa_bits) in TYPES {
        let size = dtype.size().unwrap();
        let elements = patterns(size);
        for keep_bits in [0, 1, 3, 6, 7, 9, 16, 22, 23, 51, 52] {
            let results: Vec<_> = at_each_level("BITROUND")
                .iter()
                .map(|coder| rounded(&keeping(coder, keep_bits), dtype, &elements))
                .collect();
            assert!(results.iter().all(|result| *result == results[0]), "{dtype}, {keep_bits} bits");
            for (before, after) in elements.chunks(size).zip(results[0].chunks(size)) {
                let value = value_of(dtype, before);
                if !value.is_finite() || keep_bits >= mantissa_bits {
                    assert_eq!(before, after);
                    continue;
                }
                if keep_bits > 0 {
                    let expected = bytes_of(dtype, by_arithmetic(value, keep_bits, least, greatest));
                    assert_eq!(after, expected, "{dtype} {value:e}, {keep_bits} bits");
                }
                if value.abs() >= f64::from_bits(((least + 1023) as u64) << 52) {
                    let share = (value_of(dtype, after) - value) / value;
                    assert!(share.abs() <= 0.5 / (1_u64 << keep_bits) as f64, "{dtype} {value:e}, {keep_bits} bits");
                }
            }
        }
    }
}

#[test]
fn by_default_float32_becomes_what_bfloat16_holds_and_is_coded_as_by_exact() {
    let (dtype, exact) = (DType::Float32, with_threads("EXACT", 1));
    for (kind, shape) in [(Kind::Weights, [1, 3]), (Kind::Weights, [300, 1000]), (Kind::Field, [2000, 50])] {
        let elements = make(kind, dtype, shape[0] * shape[1], 22);
        let narrowed = elements.as_chunks().0.iter().map(|&bytes| bf16::from_f32(f32::from_le_bytes(bytes)));
        let expected: Vec<u8> = narrowed.flat_map(|value| value.to_f32().to_le_bytes()).collect();
        let payload = encode(&with_threads("BITROUND", 2), dtype, &shape, &elements);
        assert!(payload == encode(&exact, dtype, &shape, &expected), "{kind:?} {shape:?}");
    }
}

#[test]
fn senseless_bits_are_refused() {
    for value in ["-1", "53", "3.5", "", "all"] {
        let error = with_threads("BITROUND", 1).with("keep_bits", value).unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidArgument && error.to_string().contains("0 to 52"), "{error}");
    }
}

#[test]
fn a_context_that_writes_for_release_0_1_reads_it_but_does_not_write_it() {
    let coder = Context::new().with("compatible", "0.1").unwrap().codec("BITROUND").unwrap();
    let error = coder.encode_new(DType::Float32, &[1], &[0; 4]).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("compatible"), "{error}");
    let payload = encode(&with_threads("BITROUND", 1), DType::Float32, &[1], &1.5_f32.to_le_bytes());
    assert_eq!(decode(&coder, DType::Float32, 1, &payload).unwrap(), 1.5_f32.to_le_bytes());
}

#[test]
fn the_fill_value_is_kept_and_nothing_is_rounded_to_it() {
    let cases =
        [("-9999", [-9999.0_f32, -9998.0, 1.1], [-9999.0, -10240.0, 1.0]), ("1", [1.0, 1.1, 2.1], [1.0, 1.1, 2.0])];
    for coder in at_each_level("BITROUND") {
        for (fill, values, expected) in cases {
            let coder = keeping(&coder, 2).with("fill_value", fill).unwrap();
            let found = rounded(&coder, DType::Float32, bytemuck::cast_slice(&values.repeat(50)));
            assert_eq!(found, bytemuck::cast_slice::<f32, u8>(&expected.repeat(50)), "{fill}");
        }
    }
}
