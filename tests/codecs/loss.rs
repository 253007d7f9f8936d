//! Saying what a lossy codec lost.

use ndpress::{Array, Context, DType, Element, Loss};

fn array<T: Element>(values: &[T]) -> Array {
    Array::from_slice(values, &[values.len()]).unwrap()
}

fn between<A: Element, B: Element>(original: &[A], result: &[B]) -> Loss {
    Loss::between(&array(original), &array(result)).unwrap()
}

fn assert_close(found: f64, expected: f64) {
    assert!((found / expected - 1.0).abs() < 1e-12, "{found:e} is not {expected:e}");
}

#[test]
fn errors_are_measured_over_the_finite_values() {
    let loss = between(&[3.0f32, 4.0, f32::NAN, f32::INFINITY, 7.0], &[3.0f64, 4.5, 0.0, 127.0, f64::INFINITY]);
    assert_eq!((loss.max_abs_error(), loss.relative_rmse(), loss.clamped()), (0.5, 0.1, 1));
    assert_eq!(between::<f32, f32>(&[], &[]), Loss::default());
    assert_eq!(between(&[0i32; 5], &[false; 5]).relative_rmse(), 0.0);
    assert_eq!(between(&[0.25f32, -0.5], &[0i8, 0]).relative_rmse(), 1.0);
}

#[test]
fn every_change_to_or_from_nan_and_infinity_is_counted() {
    let classes = [1.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
    // Each of the 16 pairs, over several jobs.
    let rounds = 40_000;
    let original = classes.map(|value| [value; 4]).as_flattened().repeat(rounds);
    let loss = between(&original, &classes.repeat(4 * rounds));
    let counts = [loss.became_nan(), loss.became_infinite(), loss.became_finite(), loss.non_finite_changes()];
    assert_eq!(counts, [3, 6, 3, 12].map(|pairs| pairs * rounds as u64));
    assert_eq!(loss.max_abs_error(), 0.0);
    assert_eq!(between(&original, &original).non_finite_changes(), 0);

    let masked = array(&[0.0, f32::NEG_INFINITY, f32::NEG_INFINITY]);
    let without_infinities = Context::new().codec("FLOAT8_E4M3").unwrap().compress(&masked).unwrap();
    assert_eq!(Loss::between(&masked, &without_infinities).unwrap().became_nan(), 2);
}

#[test]
fn both_parts_of_a_complex_value_count() {
    for loss in [between(&[[3.0f32, 4.0]], &[[3.0f64, 0.0]]), between(&[[3.0f32, 4.0]], &[3i64])] {
        assert_eq!((loss.max_abs_error(), loss.relative_rmse()), (4.0, 0.8));
    }
}

#[test]
fn huge_and_tiny_values_neither_overflow_nor_vanish() {
    let at = |unit: f64| between(&[3.0 * unit, 4.0 * unit].repeat(3000), &[3.0 * unit, 0.0].repeat(3000));
    for unit in [5e-324, 1e-200, 1e-121, 1.0, 1e119, 1e200, 4e307] {
        assert_eq!(at(unit).max_abs_error(), 4.0 * unit);
        assert_close(Loss::default().merged(at(unit)).relative_rmse(), 0.8);
    }
    assert_close(between(&[3e120], &[3e120]).merged(between(&[4e119], &[0.0])).relative_rmse(), 4.0 / 916f64.sqrt());
    assert_close(between(&[f64::MAX], &[f64::MIN]).relative_rmse(), 2.0);
}

#[test]
fn a_long_array_gives_the_sums_of_a_plain_loop() {
    let original: Vec<f32> = (0..600_001).map(|index| (index as f32).sin()).collect();
    let result: Vec<f32> = original.iter().map(|value| (value * 64.0).round() / 64.0).collect();
    let errors = || original.iter().zip(&result).map(|(&a, &b)| (f64::from(a) - f64::from(b)).abs());
    let squared_original: f64 = original.iter().map(|&value| f64::from(value).powi(2)).sum();
    let loss = between(&original, &result);
    assert_eq!(loss.max_abs_error(), errors().fold(0.0, f64::max));
    assert_close(loss.relative_rmse(), (errors().map(|error| error * error).sum::<f64>() / squared_original).sqrt());
}

#[test]
fn clamping_is_counted_and_rounding_is_not() {
    let values = [0.3, -0.9, -3.7, 127.5, -130.0, 255.5, 450.0, 1005.0, -40000.0, 60000.0, f32::NAN, f32::INFINITY];
    let counts = [
        ("INT8", 6),
        ("UINT8", 6),
        ("INT16", 2),
        ("FLOAT8", 7),
        ("FLOAT8_E4M3", 3),
        ("FLOAT8_E5M2", 0),
        ("FLOAT16", 0),
    ];
    let clamped = |name: &str, original: &Array| {
        let compressed = Context::new().with("default_codec", name).unwrap().compress(original).unwrap();
        let loss = Loss::between(original, &compressed).unwrap();
        assert_eq!(loss, Loss::between(original, &compressed.decompress().unwrap()).unwrap());
        loss.clamped()
    };
    for dtype in [DType::Float16, DType::Float32, DType::Float64] {
        for (name, count) in counts {
            assert_eq!(clamped(name, &array(&values).to_dtype(dtype).unwrap()), count, "{name} of {dtype}");
        }
    }
    for dtype in [DType::BFloat16, DType::Float32] {
        let large = array(&[1e30f32, -1e30, 2e5, 1.0]).to_dtype(dtype).unwrap();
        for (name, count) in [("FLOAT16", 3), ("BFLOAT16", 0), ("FLOAT8_E5M2", 3), ("Q8_0", 2), ("Q4_0", 2)] {
            assert_eq!(clamped(name, &large), count, "{name} of {dtype}");
        }
    }
    // -3.7 becomes 0, as under UINT8, but here by rounding.
    assert_eq!(clamped("Q4_0", &array(&[1000.0f32, -3.7, 500.0])), 0);
}
