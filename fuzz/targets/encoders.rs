//! Every encoder. All CPU levels must write the same payload, and that must decode as the codec promises.
//!
//! An input is one byte each for the codec, the type, the options, the row length and the repeats, and then elements.
#![no_main]

use std::sync::LazyLock;

use ndpress::{Array, CodecKind, Coder, DType, Loss, Memory, Order, gradient};
use ndpress_fuzz::reading::elements;
use ndpress_fuzz::{LEVELS, accepted, pick, samples, sow};

static CODERS: LazyLock<Vec<Vec<Coder>>> = LazyLock::new(|| LEVELS.iter().map(|context| context.codecs()).collect());
static TYPES: LazyLock<Vec<DType>> = LazyLock::new(samples::fixed_types);

/// The steps of THRESHOLD and the bounds of BOUNDED.
const SIZES: [f64; 10] = [0.01, 0.5, 1.0, 3.0, 1e-6, 1e4, 1e-40, 3e38, 1e-320, 1e308];

libfuzzer_sys::fuzz_target!(init: sow(seeds), |bytes: &[u8]| {
    let Some((&[codec, dtype, options, row, repeats], data)) = bytes.split_first_chunk() else { return };
    let (dtype, row) = (*pick(&TYPES, dtype), usize::from(row.max(1)));
    // Long inputs are slow, so few values ask for one.
    let mut data = data.repeat(1 << repeats.saturating_sub(249));
    let planes = 1 + usize::from(repeats / 4 % 8);
    let shape = [planes, data.len() / dtype.size().unwrap() / row / planes, row];
    data.truncate(shape.iter().product::<usize>() * dtype.size().unwrap());
    let array = |bytes: &[u8]| Array::from_memory(dtype, &shape, Order::C, Memory::copy_of(bytes).unwrap()).unwrap();

    let coders: Vec<Coder> = CODERS.iter().map(|coders| configured(pick(coders, codec), options)).collect();
    let payloads: Vec<_> = coders.iter().map(|coder| accepted(coder.encode_new(dtype, &shape, &data))).collect();
    assert!(payloads.iter().all(|payload| payload.as_deref() == payloads[0].as_deref()), "the CPU levels disagree");
    let Some(payload) = &payloads[0] else { return };
    let (coder, mut decoded) = (pick(&coders, repeats), vec![0xA5; data.len()]);
    coder.decode(dtype, &shape, payload, &mut decoded).unwrap();
    assert!(coder.kind() == CodecKind::Lossy || decoded == data, "a lossless codec lost something");
    if let Ok(Some(bound)) = coder.get("abs_error") {
        let error = Loss::between(&array(&data), &array(&decoded)).unwrap().max_abs_error();
        assert!(error <= bound.parse().unwrap(), "an element is off by {error}");
    }
    if let Ok(Some(bits)) = coder.get("keep_bits") {
        let values = |bytes: &[u8]| array(bytes).to_dtype(DType::Float64).unwrap().to_vec::<f64>().unwrap();
        // Below the least normal number, the bound is a share of that.
        let least_normal = match dtype {
            DType::Float16 => ndpress::f16::MIN_POSITIVE.into(),
            DType::Float64 => f64::MIN_POSITIVE,
            _ => f32::MIN_POSITIVE.into(),
        };
        let share = 0.5_f64.powi(bits.parse::<i32>().unwrap() + 1);
        for (before, after) in values(&data).into_iter().zip(values(&decoded)) {
            let is_near = before.is_finite() && (before - after).abs() <= share * before.abs().max(least_normal);
            assert!(is_near || before.to_bits() == after.to_bits(), "{before:e} became {after:e}");
        }
    }
    if coder.name() == "THRESHOLD" {
        let step = *pick(&SIZES, options) as f32;
        let send = |context| {
            let source = array(&data);
            let listed = elements(gradient::encode_threshold(context, &source, step, Some(repeats.into())));
            let bitmap = elements(gradient::encode_bitmap(context, &source, step).map(|(message, _)| message));
            (listed, bitmap, elements(Ok(source)))
        };
        let sent: Vec<_> = LEVELS.iter().map(send).collect();
        assert!(sent.iter().all(|outcome| *outcome == sent[0]), "the CPU levels send different messages");
    }
});

/// The coder with those of these options that it has.
fn configured(coder: &Coder, choice: u8) -> Coder {
    let (size, other) = (format!("{:e}", pick(&SIZES, choice)), choice / 10);
    let options = [
        ("level", (choice % 10).to_string()),
        ("era", pick(&["c", "b", "a"], other).to_string()),
        ("search", choice.is_multiple_of(2).to_string()),
        ("keep_bits", (choice % 53).to_string()),
        ("fill_value", pick(&["nan", "0", "1", "1e30"], other / 2).to_string()),
        ("threshold", size.clone()),
        (*pick(&["abs_error", "rel_error"], other), size),
    ];
    options.iter().fold(coder.clone(), |coder, (key, value)| coder.clone().with(key, value).unwrap_or(coder))
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (codec, coder) in CODERS[0].iter().enumerate() {
        let has_stages = matches!(coder.name().as_str(), "EXACT" | "BOUNDED" | "GZIP");
        let (kinds, count) =
            if has_stages { (0..samples::KINDS, 600) } else { (samples::KINDS - 1..samples::KINDS, 80) };
        for (code, &dtype) in TYPES.iter().enumerate().filter(|(_, dtype)| coder.accepts(**dtype)) {
            for kind in kinds.clone() {
                let head = [codec as u8, code as u8, kind as u8, 20, if code == kind { 253 } else { 4 * kind as u8 }];
                seeds.push([&head[..], &samples::elements(kind, dtype, count)].concat());
            }
        }
    }
    seeds
}
