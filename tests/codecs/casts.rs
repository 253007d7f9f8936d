//! The eight casts, against a search for the nearest value in each format's definition.

use crate::floats::{
    AtEveryLevel, BRAIN, FLOATS, Grid, HALF, bytes, check_large, check_refusals, elements, random, values, width, words,
};
use ndpress::DType;

const CASTS: [(&str, usize); 8] = [
    ("FLOAT16", 2),
    ("BFLOAT16", 2),
    ("FLOAT8", 1),
    ("FLOAT8_E4M3", 1),
    ("FLOAT8_E5M2", 1),
    ("INT8", 1),
    ("UINT8", 1),
    ("INT16", 2),
];

fn grid(name: &str) -> Option<Grid> {
    match name {
        "FLOAT16" => Some(Grid::new(5, 10, 0x7C00)),
        "BFLOAT16" => Some(Grid::new(8, 7, 0x7F80)),
        "FLOAT8" => Some(Grid::new(3, 4, 0x70)),
        "FLOAT8_E4M3" => Some(Grid::new(4, 3, 0x7F)),
        "FLOAT8_E5M2" => Some(Grid::new(5, 2, 0x7C)),
        _ => None,
    }
}

/// The code that a value must get, unless that depends on a NaN's payload.
fn expected_code(name: &str, grid: Option<&Grid>, value: f64) -> Option<u64> {
    let once = matches!(name, "BFLOAT16" | "FLOAT8_E4M3" | "FLOAT8_E5M2");
    let value = if once { value } else { f64::from(value as f32) };
    let Some(grid) = grid else {
        let (low, high, mask) = match name {
            "INT8" => (-128.0, 127.0, 0xFF),
            "UINT8" => (0.0, 255.0, 0xFF),
            _ => (-32768.0, 32767.0, 0xFFFF),
        };
        return Some(if value.is_nan() { 0 } else { value.trunc().clamp(low, high) as i64 as u64 & mask });
    };
    let sign = grid.sign_of(value);
    match name {
        "FLOAT8" if value.is_nan() => Some(0x7F),
        "FLOAT8_E4M3" if value.is_nan() => Some(sign | 0x7F),
        "FLOAT8_E5M2" if value.is_nan() => Some(sign | 0x7E),
        _ if value.is_nan() => None,
        "FLOAT8_E4M3" | "FLOAT8_E5M2" if value.is_finite() => Some(sign | grid.nearest(value).min(grid.end() - 1)),
        _ => Some(sign | grid.nearest(value)),
    }
}

fn expected_value(name: &str, grid: Option<&Grid>, code: u64) -> f64 {
    match (name, grid) {
        ("FLOAT8", Some(grid)) if grid.value(code).is_nan() => f64::NAN,
        ("FLOAT8_E4M3", Some(grid)) if grid.value(code).is_infinite() => f64::NAN.copysign(grid.value(code)),
        (_, Some(grid)) => grid.value(code),
        ("INT8", _) => (code as i8).into(),
        ("INT16", _) => (code as i16).into(),
        _ => code as f64,
    }
}

/// Every 16-bit element; or every float16 and bfloat16 value and midpoint, their neighbours, and random bits.
fn inputs(dtype: DType) -> Vec<u8> {
    let width = width(dtype);
    if width == 2 {
        return bytes(0..1 << 16, 2);
    }
    let pairs = HALF.magnitudes.windows(2).chain(BRAIN.magnitudes.windows(2));
    let mut marks: Vec<f64> = pairs.flat_map(|pair| [pair[0], (pair[0] + pair[1]) / 2.0]).collect();
    marks.extend([32767.0, f32::MAX.into(), f64::MAX, f64::INFINITY]);
    let (marks, sign) = (elements(dtype, &marks), 1 << (8 * width - 1));
    let near = words(&marks, width).flat_map(|bits| [bits.wrapping_sub(1), bits, bits + 1]);
    bytes(near.flat_map(|bits| [bits, bits ^ sign]).chain(random(1).take(100_000)), width)
}

#[test]
fn encoding_gives_the_code_that_the_format_defines() {
    for dtype in FLOATS {
        let src = inputs(dtype);
        let values = values(dtype, &src);
        for (name, code_width) in CASTS {
            let (payload, grid) = (AtEveryLevel::new(name).encode(dtype, &src), grid(name));
            assert_eq!(payload.len(), values.len() * code_width);
            for (&value, code) in values.iter().zip(words(&payload, code_width)) {
                match expected_code(name, grid.as_ref(), value) {
                    Some(expected) => assert_eq!(code, expected, "{name} of the {dtype} {value:e}"),
                    None => assert!(expected_value(name, grid.as_ref(), code).is_nan(), "{name} of a {dtype} NaN"),
                }
            }
        }
    }
}

#[test]
fn every_code_decodes_to_the_nearest_element() {
    for (name, code_width) in CASTS {
        let (count, grid) = (1 << (8 * code_width), grid(name));
        let exact: Vec<_> = (0..count).map(|code| expected_value(name, grid.as_ref(), code)).collect();
        for dtype in FLOATS {
            let decoded = AtEveryLevel::new(name).decode(dtype, exact.len(), &bytes(0..count, code_width));
            let pairs = values(dtype, &decoded).into_iter().zip(values(dtype, &elements(dtype, &exact)));
            for (code, (found, expected)) in pairs.enumerate() {
                let same = found == expected || found.is_nan() && expected.is_nan();
                assert!(same && found.is_sign_negative() == expected.is_sign_negative(), "{name} {code:#x} as {dtype}");
            }
        }
    }
}

#[test]
fn float16_keeps_the_top_of_a_nan_and_bfloat16_only_its_sign() {
    let nans = bytes([0x7F80_0001, 0xFFFF_FFFF, 0x7FA5_0000, 0xFFC0_2000].repeat(8), 4);
    for (name, codes) in [("FLOAT16", [0x7E00, 0xFFFF, 0x7F28, 0xFE01]), ("BFLOAT16", [0x7FC0, 0xFFC0, 0x7FC0, 0xFFC0])]
    {
        assert_eq!(AtEveryLevel::new(name).encode(DType::Float32, &nans), bytes(codes.repeat(8), 2), "{name}");
    }
}

#[test]
fn nd4js_examples_hold() {
    let encode =
        |name, inputs: &[f64]| AtEveryLevel::new(name).encode(DType::Float32, &elements(DType::Float32, inputs));
    let counting = [1.0, 2.0, 3.0, 4.0, 5.0];
    assert_eq!(encode("fp16", &counting), [0x00, 0x3C, 0x00, 0x40, 0x00, 0x42, 0x00, 0x44, 0x00, 0x45]);
    assert_eq!(encode("FLOAT8", &counting), [0x30, 0x40, 0x48, 0x50, 0x54]);
    assert_eq!(
        encode("FLOAT8", &[-3.7, 0.1, 0.0078125, 0.0079, 1.03125, 1.09375, 15.74, 15.75, -0.0, 17.0, 1005.0, 1e-5]),
        [0xCE, 0x06, 0x00, 0x01, 0x30, 0x32, 0x6F, 0x70, 0x80, 0x70, 0x70, 0x00]
    );
    let inputs = [-0.9, -3.7, 1005.0, 40000.0, f64::NEG_INFINITY, f64::INFINITY, f64::NAN];
    assert_eq!(encode("INT8", &inputs), bytemuck::bytes_of(&[0i8, -3, 127, 127, -128, 127, 0]));
    assert_eq!(encode("UINT8", &inputs), [0, 0, 255, 255, 0, 255, 0]);
    assert_eq!(encode("INT16", &inputs), bytemuck::bytes_of(&[0i16, -3, 1005, 32767, -32768, 32767, 0]));
}

/// Values around the formats' ranges, between random bit patterns.
fn mixed(dtype: DType, count: usize) -> Vec<u8> {
    let moderate = |bits: u64| f64::from(bits as i32) * 2f64.powi((bits >> 59) as i32 - 44);
    let element = |(index, bits): (usize, u64)| match index % 3 {
        0 => bytes([bits], width(dtype)),
        _ => elements(dtype, &[moderate(bits)]),
    };
    random(2).take(count).enumerate().flat_map(element).collect()
}

#[test]
fn any_run_of_an_array_gives_that_run_of_its_payload() {
    for ((name, code_width), dtype) in CASTS.into_iter().flat_map(|cast| FLOATS.map(|dtype| (cast, dtype))) {
        let (levels, src, width) = (AtEveryLevel::new(name), mixed(dtype, 1200), width(dtype));
        let payload = levels.encode(dtype, &src);
        let restored = levels.decode(dtype, 1200, &payload);
        for count in (0..=130).chain(250..275).chain(1020..1045) {
            let run = |width: usize| count % 67 * width..(count % 67 + count) * width;
            assert_eq!(levels.encode(dtype, &src[run(width)]), payload[run(code_width)], "{name}, {count} {dtype}");
            assert_eq!(levels.decode(dtype, count, &payload[run(code_width)]), restored[run(width)], "{name}, {count}");
        }
    }
}

#[test]
fn large_arrays_give_the_same_bytes_on_any_threads_at_any_alignment() {
    // From 16 MiB of input and output, the output is streamed past the cache.
    let others = [("FLOAT8_E4M3", DType::Float64, 2000), ("INT8", DType::BFloat16, 5700)];
    let cases = CASTS.map(|(name, _)| (name, DType::Float32, 3400)).into_iter().chain(others);
    for (name, dtype, repeats) in cases {
        check_large(name, dtype, &mixed(dtype, 1001), repeats);
    }
}

#[test]
fn other_types_and_payloads_of_the_wrong_length_are_refused() {
    CASTS.iter().for_each(|(name, _)| check_refusals(name));
}
