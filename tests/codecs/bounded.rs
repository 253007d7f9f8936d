//! BOUNDED keeps its bound, and comes close to the entropy.

use ndpress::{Coder, DType, ErrorKind};

use crate::data::{KINDS, Kind, ROW, Random, bytes_of, entropy_bytes, make, value_of};
use crate::{at_each_level, decode, encode, with_threads};

pub const FLOATS: [DType; 4] = [DType::Float16, DType::BFloat16, DType::Float32, DType::Float64];

pub fn with_bound(coder: &Coder, key: &str, bound: f64) -> Coder {
    coder.clone().with(key, &format!("{bound:e}")).unwrap()
}

/// Checks that the coders agree, and that what is not finite is kept. Returns the payload's length and the greatest error.
pub fn round_trip(coders: &[Coder], dtype: DType, shape: &[usize], elements: &[u8]) -> (usize, f64) {
    let (count, size) = (shape.iter().product(), dtype.size().unwrap());
    let payload = encode(&coders[0], dtype, shape, elements);
    let decoded = decode(&coders[0], dtype, count, &payload).unwrap();
    for coder in &coders[1..] {
        assert!(encode(coder, dtype, shape, elements) == payload, "{coder:?} {dtype} {shape:?}");
        assert!(decode(coder, dtype, count, &payload).unwrap() == decoded, "{coder:?} {dtype} {shape:?}");
    }
    let changed = elements.chunks(size).zip(decoded.chunks(size)).filter(|(before, after)| before != after);
    let errors = changed.map(|(before, after)| (value_of(dtype, before) - value_of(dtype, after)).abs());
    (payload.len(), errors.inspect(|error| assert!(error.is_finite())).fold(0.0, f64::max))
}

#[test]
fn the_bound_holds_for_any_type_bound_and_bits() {
    let (mut random, levels) = (Random(7), at_each_level("BOUNDED"));
    let specials =
        [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 65504.0, f32::MAX.into(), f64::MIN, 1e-40, 5e-324];
    for round in 0..2600 {
        let (dtype, kind) = (FLOATS[round % 4], KINDS[random.below(KINDS.len())]);
        let (size, count) = (dtype.size().unwrap(), if round < 4 * 131 { round / 4 } else { random.below(3000) });
        let reach = [8.0, 40.0, 300.0][random.below(3)];
        let scale = if random.below(2) == 0 { 1.0 } else { 10_f64.powf(reach * (2.0 * random.uniform() - 1.0)) };
        let bound = match random.below(8) {
            0 => [5e-324, f64::MIN_POSITIVE, f64::MAX][random.below(3)],
            1 => scale * 2_f64.powi(random.below(30) as i32 - 20),
            _ => scale * 10_f64.powf(5.0 - 22.0 * random.uniform().powi(2)),
        };
        let mut elements = make(kind, dtype, count, random.bits());
        for element in elements.chunks_mut(size).filter(|_| scale != 1.0) {
            let is_special = random.below(50) == 0;
            let scaled =
                if is_special { specials[random.below(specials.len())] } else { scale * value_of(dtype, element) };
            element.copy_from_slice(&bytes_of(dtype, scaled));
        }
        let coders: Vec<_> = levels.iter().map(|coder| with_bound(coder, "abs_error", bound)).collect();
        let (_, error) = round_trip(&coders, dtype, &[count], &elements);
        assert!(error <= bound, "round {round}: {kind:?} {dtype} is off by {error:e}, past {bound:e}");
    }
}

#[test]
fn a_relative_bound_is_a_share_of_the_finite_range() {
    let coders = [1, 2, 8].map(|threads| with_bound(&with_threads("BOUNDED", threads), "rel_error", 0.001));
    for dtype in FLOATS {
        let (size, count) = (dtype.size().unwrap(), 600_000);
        let mut elements = make(Kind::Weights, dtype, count, 8);
        for (index, special) in
            [(3, -200.0), (9, f64::NAN), (77, f64::NEG_INFINITY), (99, f64::INFINITY), (count - 1, 800.0)]
        {
            elements[index * size..][..size].copy_from_slice(&bytes_of(dtype, special));
        }
        let (_, error) = round_trip(&coders, dtype, &[count], &elements);
        assert!((0.5..=1.0).contains(&error), "{dtype}: {error}");
        let (_, tighter) = round_trip(&[with_bound(&coders[0], "abs_error", 0.25)], dtype, &[count], &elements);
        assert!(tighter <= 0.25);
        assert_eq!(round_trip(&coders, dtype, &[999], &make(Kind::Constant, dtype, 999, 0)).1, 0.0);
    }
}

#[test]
fn weights_come_within_five_percent_of_their_entropy() {
    let (dtype, count) = (DType::Float32, 500_000);
    let elements = make(Kind::Weights, dtype, count, 9);
    // From 0.8 bits an element up. Far below that, the tables of each chunk weigh more than this allows.
    for bound in [13.0, 10.0, 7.0, 5.0, 3.0, 1.0, 0.3, 0.1, 0.05, 0.03, 0.01, 0.001] {
        let multiples = elements.chunks(4).map(|bytes| (value_of(dtype, bytes) / (2.0 * bound)).round() as i64);
        let coder = with_bound(&with_threads("BOUNDED", 1), "abs_error", bound);
        let (len, entropy) = (round_trip(&[coder], dtype, &[count], &elements).0, entropy_bytes(multiples));
        assert!(len as f64 <= 1.05 * entropy, "at {bound}: {len} bytes against {entropy:.0}");
    }
}

#[test]
fn a_bound_below_the_last_place_costs_no_more_than_exact() {
    for dtype in FLOATS {
        let (shape, coder) = ([400, ROW], with_bound(&with_threads("BOUNDED", 1), "abs_error", 1e-14));
        let elements = make(Kind::Field, dtype, 400 * ROW, 10);
        let (len, error) = round_trip(&[coder], dtype, &shape, &elements);
        assert!(error == 0.0 && len <= 1 + encode(&with_threads("EXACT", 1), dtype, &shape, &elements).len());
    }
}

#[test]
fn payloads_with_different_bounds_join() {
    let (coder, dtype) = (with_threads("BOUNDED", 1), DType::Float32);
    let elements = make(Kind::Weights, dtype, 777, 11);
    let payloads = [1.0, 0.01].map(|bound| encode(&with_bound(&coder, "abs_error", bound), dtype, &[777], &elements));
    let apart = payloads.each_ref().map(|payload| decode(&coder, dtype, 777, payload).unwrap());
    assert!(decode(&coder, dtype, 2 * 777, &payloads.concat()).unwrap() == apart.concat());
}

#[test]
fn a_missing_or_senseless_bound_is_refused() {
    let coder = with_threads("BOUNDED", 1);
    let errors = [coder.bound(DType::Float32, &[1]), coder.encode(DType::Float32, &[1], &[0; 4], &mut [0; 99])];
    for error in errors.map(|outcome| outcome.unwrap_err().to_string()) {
        assert!(error.contains("abs_error") && error.contains("rel_error"), "{error}");
    }
    for (key, value) in ["abs_error", "rel_error"]
        .into_iter()
        .flat_map(|key| ["0", "-1", "nan", "inf", "", "1%"].map(|value| (key, value)))
    {
        assert_eq!(coder.clone().with(key, value).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
}
