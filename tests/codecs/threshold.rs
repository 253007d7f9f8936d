//! The threshold and bitmap encodings against ND4J's own cases and a plain model of its rules.

use ndpress::gradient::{add_message, encode_bitmap, encode_threshold};
use ndpress::{Array, Context, DType, ErrorKind, Memory, Order, Scalar};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::floats::random;

const T: f32 = 1e-3;
const T_BITS: i32 = 981668463;
const FLOATS: [DType; 4] = [DType::Float16, DType::BFloat16, DType::Float32, DType::Float64];

fn context() -> &'static Context {
    Context::global()
}

fn row(values: &[f32]) -> Array {
    Array::from_slice(values, &[1, values.len()]).unwrap()
}

fn message(words: &[i32]) -> Array {
    Array::from_slice(words, &[words.len()]).unwrap()
}

fn values(array: &Array) -> Vec<f32> {
    array.to_vec().unwrap()
}

fn words(message: &Array) -> Vec<i32> {
    message.to_vec().unwrap()
}

fn bytes(array: &Array) -> Vec<u8> {
    array.with_bytes(Order::C, <[u8]>::to_vec).unwrap()
}

fn decoded(message: &Array, count: usize) -> Vec<f32> {
    let target = row(&vec![0.0; count]);
    add_message(context(), message, &target).unwrap();
    values(&target)
}

#[test]
fn the_codec_sends_steps_and_leaves_its_input_alone() {
    let input = [0.0, 0.0, T, -T, 0.0, 0.0];
    let coder = context().codec("THRESHOLD").unwrap();
    let payload = coder.encode_new(DType::Float32, &[6], bytemuck::bytes_of(&input)).unwrap();
    assert_eq!(&*payload, bytemuck::bytes_of(&[2, 6, T_BITS, 0, 3, -4]));
    let mut output = [7.0f32; 6];
    coder.decode(DType::Float32, &[6], &payload, bytemuck::bytes_of_mut(&mut output)).unwrap();
    assert_eq!(output, input);

    let coder = coder.with("threshold", "-0.5").unwrap();
    let payload = coder.encode_new(DType::Float64, &[3], bytemuck::bytes_of(&[0.4f64, -9.0, f64::NAN])).unwrap();
    assert_eq!(&*payload, bytemuck::bytes_of(&[1, 3, 0x3F00_0000, 0, -2]));
    for value in ["much", "", "0", "nan", "1e60"] {
        assert_eq!(coder.clone().with("threshold", value).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn an_element_yields_one_step_and_decoding_adds() {
    for sign in [1.0, -1.0] {
        let source = row(&[1.0, 2.0, 0.0, 0.0, -1.0, -1.0].map(|value| sign * value));
        let message = encode_threshold(context(), &source, T, None).unwrap();
        assert_eq!(message.shape(), [8]);
        assert_eq!(values(&source), [0.999, 1.999, 0.0, 0.0, -0.999, -0.999].map(|value| sign * value));
        let target = row(&[0.0; 6]);
        for rounds in [1.0, 2.0] {
            add_message(context(), &message.duplicate(Order::C).unwrap(), &target).unwrap();
            assert_eq!(values(&target), [T, T, 0.0, 0.0, -T, -T].map(|value| sign * rounds * value));
        }
    }
}

#[test]
fn small_elements_give_a_message_without_entries() {
    let input = [1e-4, -1e-4, 0.0, 0.0, 1e-4, -1e-4];
    let source = row(&input);
    assert_eq!(words(&encode_threshold(context(), &source, T, None).unwrap()), [0, 6, T_BITS, 0]);
    assert_eq!(values(&source), input);
}

#[test]
fn a_boundary_caps_the_entries() {
    let source = row(&[1.0; 1000]);
    assert_eq!(encode_threshold(context(), &source, 1.0, Some(100)).unwrap().len(), 104);
    assert_eq!(values(&source), [vec![0.0; 100], vec![1.0; 900]].concat());
}

#[test]
fn a_sparse_gradient_keeps_its_residual_in_place() {
    let spread =
        |value: f32| (0..16384).map(|at| if at % 20 == 0 && at <= 1900 { value } else { 0.0 }).collect::<Vec<_>>();
    let source = row(&spread(1.0));
    let message = encode_threshold(context(), &source, 0.9, None).unwrap();
    assert_eq!(values(&source), spread(1.0 - 0.9));
    assert_eq!(decoded(&message, 16384), spread(0.9));
}

#[test]
fn a_bitmap_has_nd4js_words() {
    let source = row(&[0.0, 0.0, T, -T, 0.0, 0.0]);
    let (message, _) = encode_bitmap(context(), &source, T).unwrap();
    assert_eq!((message.len(), values(&source)), (5, vec![0.0; 6]));
    assert_eq!(decoded(&message, 6), [0.0, 0.0, T, -T, 0.0, 0.0]);

    for (count, len) in [(15, 5), (31, 6), (32, 7)] {
        assert_eq!(encode_bitmap(context(), &row(&vec![1.0; count]), T).unwrap().0.len(), len);
    }

    let source = row(&[0.0, -6e-4, T, -T, 0.0, 0.0]);
    let (message, marked) = encode_bitmap(context(), &source, T).unwrap();
    assert_eq!((words(&message), marked), (vec![6, 6, T_BITS, 1, 655372], 3));
    assert!(source.equals_within(&row(&[0.0, -1e-4, 0.0, 0.0, 0.0, 0.0]), 1e-10).unwrap());
    assert_eq!(decoded(&message, 6), [0.0, -5e-4, T, -T, 0.0, 0.0]);
}

#[test]
fn entries_may_come_in_any_order() {
    assert_eq!(decoded(&message(&[3, 4, T_BITS, 0, 4, -1, 2]), 4), [-T, T, 0.0, T]);
}

#[test]
fn a_view_is_counted_in_its_own_order_and_its_gaps_are_left_alone() {
    let base = Array::from_slice(&[1.0f32, 2.0, 3.0, -4.0, 5.0, 0.0], &[2, 3]).unwrap();
    let columns = base.duplicate(Order::F).unwrap();
    assert_eq!(words(&encode_threshold(context(), &columns, 3.0, None).unwrap())[4..], [-2, 4, 5]);
    assert_eq!(values(&columns), [1.0, 2.0, 0.0, -1.0, 2.0, 0.0]);

    let ends_reversed = base.slice(1, 2, 2, -2).unwrap();
    let message = encode_threshold(context(), &ends_reversed, 3.0, None).unwrap();
    assert_eq!(words(&message)[4..], [1, -4]);
    assert_eq!(values(&base), [1.0, 2.0, 0.0, -1.0, 5.0, 0.0]);
    add_message(context(), &message, &ends_reversed).unwrap();
    assert_eq!(values(&base), [1.0, 2.0, 3.0, -4.0, 5.0, 0.0]);
}

#[test]
fn a_bad_message_is_refused_and_the_target_is_unchanged() {
    let cases: [(&[i32], &str); 13] = [
        (&[0, 4, T_BITS], "cut short"),
        (&[2, 4, T_BITS, 0, 1], "cut short"),
        (&[1, 4, T_BITS, 0, 1, 2], "too long"),
        (&[-1, 4, T_BITS, 0], "claims -1 entries"),
        (&[2, 4, T_BITS, 0, 1, 5], "the entry 5"),
        (&[3, 4, T_BITS, 0, 1, 0, 2], "the entry 0"),
        (&[2, 4, T_BITS, 0, 1, i32::MIN], "the entry -2147483648"),
        (&[1, 5, T_BITS, 0, 1], "is for 5 elements, but the target has 4"),
        (&[1, 4, -1, 0, 1], "not finite"),
        (&[1, 4, T_BITS, 2, 1], "format is 2"),
        (&[4, 4, T_BITS, 1], "cut short"),
        (&[3, 4, T_BITS, 1, 1], "claims 3 entries"),
        (&[4, 4, T_BITS, 1, 1 << 20 | 1], "marks more than 4 elements"),
    ];
    let target = row(&[1.0; 4]);
    for (words, cause) in cases {
        let error = add_message(context(), &message(words), &target).unwrap_err();
        assert!(error.to_string().contains(cause), "{words:?}: {error}");
        assert_eq!(values(&target), [1.0; 4]);
    }
    assert!(add_message(context(), &target, &target).unwrap_err().to_string().contains("int32"));
}

#[test]
fn a_bad_source_or_threshold_is_refused() {
    let kind = |source: &Array, threshold| encode_threshold(context(), source, threshold, None).unwrap_err().kind();
    let halves = row(&[1.0; 4]).to_dtype(DType::Float16).unwrap();
    for threshold in [0.0, f32::NAN, f32::INFINITY, 1e-9, 1e6] {
        assert_eq!(kind(&halves, threshold), ErrorKind::InvalidArgument);
    }
    assert_eq!(kind(&message(&[1, 2]), T), ErrorKind::Unsupported);
    assert_eq!(kind(&halves.broadcast(&[2, 4]).unwrap(), T), ErrorKind::InvalidState);
    assert_eq!(kind(&halves.broadcast(&[1 << 29, 4]).unwrap(), T), ErrorKind::Limit);
    let read_only = Array::from_memory(DType::Float32, &[1], Order::C, Memory::from_owner([0x3F; 4])).unwrap();
    assert_eq!(kind(&read_only, T), ErrorKind::InvalidState);
}

/// ND4J's rules, one element at a time: the message, and the residual's bytes.
fn model(input: &Array, threshold: f32, bitmap: bool, boundary: usize) -> (Vec<i32>, Vec<u8>) {
    let (count, residual) = (input.len(), input.duplicate(Order::C).unwrap());
    let cell = Array::zeros(input.dtype(), &[], Order::C).unwrap();
    let rounded = |value: f64| cell.set(&[], value).and_then(|()| cell.get(&[])).map(Scalar::to_f64).unwrap();
    let full = rounded(threshold.into());
    let half = rounded(full / 2.0);
    let (mut entries, mut bits) = (Vec::new(), vec![0; count / 16 + 1]);
    for at in 0..count {
        let (value, position) = (input.get(&[at]).unwrap().to_f64(), at as i32 + 1);
        let (step, entry, code) = match value {
            _ if entries.len() == boundary => break,
            _ if value >= full => (full, position, 1),
            _ if value <= -full => (-full, -position, 0x1_0001),
            _ if bitmap && value <= -half => (-half, 0, 0x1_0000),
            _ => continue,
        };
        residual.set(&[at], value - step).unwrap();
        entries.push(entry);
        bits[at / 16] |= code << (at % 16);
    }
    let (first, body) = if bitmap { (count, bits) } else { (entries.len(), entries) };
    ([vec![first as i32, count as i32, threshold.to_bits() as i32, bitmap.into()], body].concat(), bytes(&residual))
}

/// Checks both encodings against the model at every CPU level, and that adding undoes them to rounding.
fn check_against_model(input: &Array, threshold: f32, boundary: Option<usize>, threads: &str) {
    for (bitmap, boundary) in [(false, boundary), (true, None)] {
        let (expected, residual) = model(input, threshold, bitmap, boundary.unwrap_or(usize::MAX));
        let mut restored = Vec::new();
        for cpu in ["scalar", "avx2", "auto"] {
            let context = Context::new().with("cpu", cpu).unwrap().with("threads", threads).unwrap();
            let source = input.duplicate(Order::C).unwrap();
            let message = match bitmap {
                true => encode_bitmap(&context, &source, threshold).unwrap().0,
                false => encode_threshold(&context, &source, threshold, boundary).unwrap(),
            };
            assert!(words(&message) == expected && bytes(&source) == residual, "{cpu}, bitmap: {bitmap}");
            add_message(&context, &message, &source).unwrap();
            let [before, after] =
                [input, &source].map(|array| array.to_dtype(DType::Float64).unwrap().to_vec::<f64>().unwrap());
            let close = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= a.abs() / 64.0;
            assert!(before.iter().zip(&after).all(close), "{cpu}, bitmap: {bitmap}");
            restored.push(bytes(&source));
        }
        assert!(restored.iter().all(|bytes| *bytes == restored[0]));
    }
}

#[test]
fn several_threads_follow_the_rules() {
    let input: Vec<f32> = (0..700_003u64).map(|at| (at * at % 2003) as f32 / 1000.0 - 1.0).collect();
    let input = Array::from_slice(&input, &[input.len()]).unwrap();
    check_against_model(&input, 0.7, None, "8");
    check_against_model(&input, 0.7, Some(100_001), "2");
}

/// Ascending entries for about `percent` of the elements, of either sign.
fn entries(count: usize, percent: u64, seed: u64) -> Vec<i32> {
    let chosen = (1..=count as i32).zip(random(seed)).filter(|(_, bits)| (bits >> 8) % 100 < percent);
    chosen.map(|(position, bits)| if bits >> 63 == 0 { position } else { -position }).collect()
}

/// Checks adding and decoding at every level against a count of each element's steps.
fn check_entries(dtype: DType, count: usize, entries: &[i32]) {
    let words = [&[entries.len() as i32, count as i32, 0.5f32.to_bits() as i32, 0], entries].concat();
    let mut sums = Some(vec![0.0f32; count]);
    for entry in entries {
        match sums.as_mut().and_then(|sums| sums.get_mut((entry.unsigned_abs() as usize).wrapping_sub(1))) {
            Some(sum) => *sum += 0.5 * entry.signum() as f32,
            None => sums = None,
        }
    }
    let expected = sums.map(|sums| bytes(&row(&sums).to_dtype(dtype).unwrap()));
    let zeros = vec![0; count * dtype.size().unwrap()];
    for (cpu, threads) in [("scalar", "1"), ("avx2", "3"), ("auto", "1")] {
        let context = Context::new().with("cpu", cpu).unwrap().with("threads", threads).unwrap();
        let (target, mut decoded) = (Array::zeros(dtype, &[count], Order::C).unwrap(), vec![0xA5; zeros.len()]);
        assert_eq!(add_message(&context, &message(&words), &target).is_ok(), expected.is_some(), "{cpu}");
        assert!(&bytes(&target) == expected.as_ref().unwrap_or(&zeros), "{cpu}: {count} of {dtype}");
        let coder = context.codec("THRESHOLD").unwrap();
        let outcome = coder.decode(dtype, &[count], bytemuck::cast_slice(&words), &mut decoded);
        assert!(outcome.ok().map(|()| decoded) == expected, "{cpu}: {count} of {dtype}");
    }
}

#[test]
fn messages_of_any_density_are_added_and_decoded() {
    for (dtype, percent) in FLOATS.into_iter().flat_map(|dtype| [1, 14, 30, 70, 100].map(|percent| (dtype, percent))) {
        for count in [17, 64, 200, 3001] {
            check_entries(dtype, count, &entries(count, percent, 6));
        }
    }
    // From 16 MiB, the output is streamed past the cache.
    for percent in [2, 40] {
        check_entries(DType::Float64, 2_100_003, &entries(2_100_003, percent, 7));
    }
}

#[test]
fn any_entry_of_a_dense_message_may_be_repeated_misplaced_or_wrong() {
    for percent in [20, 95] {
        let sound = entries(300, percent, 8);
        for at in 0..sound.len() {
            let neighbour = sound[at.max(1) - 1];
            for entry in [neighbour, -neighbour, 1, 150, -300, 0, 301, i32::MAX, i32::MIN] {
                check_entries(DType::Float32, 300, &[&sound[..at], &[entry], &sound[at + 1..]].concat());
            }
        }
    }
    // Each half ascends, and they belong to different threads' jobs.
    let mut halves = entries(1 << 19, 50, 9);
    let middle = halves.partition_point(|entry| entry.abs() <= 1 << 18);
    halves.rotate_left(middle);
    check_entries(DType::Float16, 1 << 19, &halves);
}

#[test]
fn every_16_bit_value_follows_the_rules() {
    let all: Vec<u16> = (0..=u16::MAX).collect();
    for dtype in [DType::Float16, DType::BFloat16] {
        let input = Array::from_memory(dtype, &[all.len()], Order::C, Memory::from_vec(all.clone())).unwrap();
        for threshold in [3e-7, T, 0.7] {
            check_against_model(&input, threshold, None, "1");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_length_and_type_follows_the_rules(
        dtype in prop::sample::select(&FLOATS[..]),
        input in prop::collection::vec(
            prop_oneof![
                4 => -2.0..2.0f64,
                1 => prop::sample::select(vec![0.0, -0.0, 0.5, -0.5, -0.25, 1e-310, f64::NAN, f64::INFINITY, f64::NEG_INFINITY]),
            ],
            0..=400,
        ),
        threshold in prop_oneof![Just(0.5), 0.01..3.0f32],
        boundary in prop::option::of(0..60usize),
    ) {
        let input = Array::from_slice(&input, &[input.len()]).unwrap().to_dtype(dtype).unwrap();
        check_against_model(&input, threshold, boundary, "1");
    }
}
