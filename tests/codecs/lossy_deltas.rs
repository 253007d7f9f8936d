//! BOUNDED and BITROUND against a base: their bounds hold against the true values, whatever the base is.

use ndpress::{Coder, DType};

use crate::bounded::{FLOATS, with_bound};
use crate::data::{KINDS, Kind, Random, bytes_of, make, value_of};
use crate::interpolation::field;
use crate::{at_each_level, decode, encode, with_threads};

/// Checks that the coders agree, also in place. Returns the delta's length, and what it decodes to.
fn round_trip(coders: &[Coder], dtype: DType, shape: &[usize], base: &[u8], elements: &[u8]) -> (usize, Vec<u8>) {
    let delta = coders[0].encode_delta_new(dtype, shape, base, elements).unwrap();
    let mut decoded = vec![0xA5; elements.len()];
    coders[0].decode_delta(dtype, shape, base, &delta, &mut decoded).unwrap();
    for coder in coders {
        assert!(*coder.encode_delta_new(dtype, shape, base, elements).unwrap() == *delta, "{coder:?} {dtype}");
        let mut in_place = base.to_vec();
        coder.decode_delta_in_place(dtype, shape, &delta, &mut in_place).unwrap();
        assert!(in_place == decoded, "{coder:?} {dtype}");
    }
    (delta.len(), decoded)
}

/// The greatest error, which is infinite if a value that is not finite came or went.
fn greatest_error(dtype: DType, elements: &[u8], decoded: &[u8]) -> f64 {
    let size = dtype.size().unwrap();
    let changed = elements.chunks(size).zip(decoded.chunks(size)).filter(|(before, after)| before != after);
    let errors = changed.map(|(before, after)| (value_of(dtype, before) - value_of(dtype, after)).abs());
    errors.map(|error| if error.is_nan() { f64::INFINITY } else { error }).fold(0.0, f64::max)
}

/// The elements after a step of training.
fn updated(dtype: DType, elements: &[u8], size: f64, random: &mut Random) -> Vec<u8> {
    let values = elements.chunks(dtype.size().unwrap()).map(|bytes| value_of(dtype, bytes));
    values.flat_map(|value| bytes_of(dtype, value + size * random.normal())).collect()
}

#[test]
fn the_bound_holds_against_any_base() {
    let (mut random, levels) = (Random(41), at_each_level("BOUNDED"));
    for round in 0..600 {
        let dtype = FLOATS[round % 4];
        let shape = [random.below(40), 50];
        let any = |random: &mut Random| make(KINDS[random.below(KINDS.len())], dtype, shape[0] * 50, random.bits());
        let elements = any(&mut random);
        let bound = 10_f64.powf(2.0 - 9.0 * random.uniform().powi(2));
        let mut base = match random.below(4) {
            0 => any(&mut random),
            far => updated(dtype, &elements, bound * [0.1, 3.0, 500.0][far - 1], &mut random),
        };
        for element in base.chunks_mut(dtype.size().unwrap()).step_by(97).filter(|_| round % 3 == 0) {
            element.copy_from_slice(&bytes_of(dtype, [f64::NAN, f64::INFINITY, -6e4, 1e300][random.below(4)]));
        }
        let coders: Vec<_> = levels.iter().map(|coder| with_bound(coder, "abs_error", bound)).collect();
        let (_, decoded) = round_trip(&coders, dtype, &shape, &base, &elements);
        let error = greatest_error(dtype, &elements, &decoded);
        assert!(error <= bound, "round {round}: {dtype} is off by {error:e}, past {bound:e}");
    }
}

#[test]
fn errors_do_not_add_up_along_a_chain_and_each_link_is_small() {
    let (dtype, shape, mut random) = (DType::Float32, [100, 200], Random(42));
    let bounded = [with_bound(&with_threads("BOUNDED", 1), "abs_error", 0.01)];
    let bitround = [with_threads("BITROUND", 1)];
    let mut truth = make(Kind::Weights, dtype, 20_000, 43);
    let mut bases = [truth.clone(), truth.clone()];
    for _ in 0..30 {
        truth = updated(dtype, &truth, 0.008, &mut random);
        let (len, decoded) = round_trip(&bounded, dtype, &shape, &bases[0], &truth);
        assert!(greatest_error(dtype, &truth, &decoded) <= 0.01);
        assert!(len < encode(&bounded[0], dtype, &shape, &truth).len() / 5);
        let (_, rounded) = round_trip(&bitround, dtype, &shape, &bases[1], &truth);
        assert!(rounded == decode(&bitround[0], dtype, 20_000, &encode(&bitround[0], dtype, &shape, &truth)).unwrap());
        bases = [decoded, rounded];
    }
}

#[test]
fn a_base_that_is_near_enough_costs_nothing_and_a_poor_one_little() {
    let (dtype, shape) = (DType::Float32, [4, 200, 250]);
    let count = shape.iter().product();
    let smooth = field(dtype, &shape, None);
    let poor = [vec![0xFF; 4 * count], make(Kind::Weights, dtype, count, 44), field(dtype, &[8, 100, 250], None)];
    for coder in [with_bound(&with_threads("BOUNDED", 2), "rel_error", 1e-2), with_threads("BITROUND", 2)] {
        for elements in [&smooth, &make(Kind::Weights, dtype, count, 45)] {
            let plain = encode(&coder, dtype, &shape, elements);
            let delta_len = |base: &[u8]| coder.encode_delta_new(dtype, &shape, base, elements).unwrap().len();
            assert!(delta_len(elements) < 40 && delta_len(&decode(&coder, dtype, count, &plain).unwrap()) < 40);
            for base in &poor {
                assert!(delta_len(base) < plain.len() + plain.len() / 200 + 50, "{coder:?}");
            }
        }
    }
}

#[test]
fn a_relative_bound_is_a_share_of_the_range_of_all_the_elements() {
    let (dtype, count) = (DType::Float64, 300_000);
    let coders = [1, 2].map(|threads| with_bound(&with_threads("BOUNDED", threads), "rel_error", 1e-3));
    let base = make(Kind::Weights, dtype, count, 47);
    let mut elements = updated(dtype, &base, 2.0, &mut Random(48));
    elements[..16].copy_from_slice(&[-200.0, 800.0].map(|end| bytes_of(dtype, end)).concat());
    let (_, decoded) = round_trip(&coders, dtype, &[count], &base, &elements);
    let last = 8 * (count - 1000);
    assert!(greatest_error(dtype, &elements, &decoded) <= 1.0);
    assert!(greatest_error(dtype, &elements[last..], &decoded[last..]) > 0.9);
}

#[test]
fn smooth_differences_are_interpolated_around_a_fill_value() {
    let shape = [4, 60, 70];
    for dtype in [DType::Float32, DType::Float64] {
        let size = dtype.size().unwrap();
        let base = make(Kind::Weights, dtype, shape.iter().product(), 46);
        let change = field(dtype, &shape, Some(1e20));
        let sums = base.chunks(size).zip(change.chunks(size)).map(|(a, b)| value_of(dtype, a) + value_of(dtype, b));
        let elements: Vec<u8> = sums.flat_map(|sum| bytes_of(dtype, sum.min(1e20))).collect();
        let configured = |coder: &Coder| with_bound(&with_bound(coder, "abs_error", 2.0), "fill_value", 1e20);
        let coders: Vec<_> = at_each_level("BOUNDED").iter().map(configured).collect();
        let (len, decoded) = round_trip(&coders, dtype, &shape, &base, &elements);
        assert!(greatest_error(dtype, &elements, &decoded) <= 2.0);
        assert!(len < encode(&coders[0], dtype, &shape, &change).len() * 11 / 10, "{dtype}: {len} bytes");
    }
}
