//! BOUNDED on smooth grids: interpolation, fill values, and chunks that break the format.

use std::collections::BTreeSet;

use ndpress::{Coder, Context, DType, ErrorKind};

use crate::bounded::{FLOATS, round_trip, with_bound};
use crate::data::{Kind, Random, bytes_of, make, value_of};
use crate::payload_format::chunk;
use crate::{at_each_level, decode, encode, reference, with_threads};

/// A field from about 200 to 400 with a rough pattern that every plane shares, and `land` in a part of each.
pub fn field(dtype: DType, shape: &[usize], land: Option<f64>) -> Vec<u8> {
    let extent = |from_last: usize| shape.len().checked_sub(from_last).map_or(1, |axis| shape[axis]);
    let (rows, columns) = (extent(2), extent(1));
    let value = |index: usize| {
        let [z, y, x] = [index / (rows * columns), index / columns % rows, index % columns].map(|place| place as f64);
        let pattern = Random((index % (rows * columns)) as u64).uniform();
        let sea = 300.0 + 60.0 * (x / 9.0 + z / 3.0).sin() * (y / 7.0).cos() + 30.0 * (x / 50.0).cos() + pattern;
        land.filter(|_| (x / 11.0).sin() + (y / 5.0).cos() > 0.9).unwrap_or(sea)
    };
    (0..shape.iter().product()).flat_map(|index| bytes_of(dtype, value(index))).collect()
}

/// A coder, a shape and elements that between them reach each stage of the interpolation.
pub fn cases(dtype: DType) -> [(Coder, [usize; 3], Vec<u8>); 2] {
    let coder = with_bound(&with_threads("BOUNDED", 1), "abs_error", 4.0);
    let shape = [3, 40, 70];
    // In the 16-bit types, some of the field would be decoded as this fill value.
    let filled = coder.clone().with("fill_value", "300").unwrap();
    [(coder, shape, field(dtype, &shape, None)), (filled, shape, field(dtype, &shape, Some(f64::NAN)))]
}

fn stages(dtype: DType, payload: &[u8]) -> BTreeSet<&'static str> {
    let mut met = BTreeSet::new();
    reference::decode(dtype, payload, &mut met);
    met
}

#[test]
fn the_bound_holds_on_grids_of_any_shape_and_every_decoder_agrees() {
    let (mut random, levels) = (Random(31), at_each_level("BOUNDED"));
    let specials = [f64::NAN, f64::INFINITY, -0.0, 6e4, -1e7, 1e30, 5e-324];
    let mut interpolated = 0;
    for round in 0..400 {
        let dtype = FLOATS[round % 4];
        let size = dtype.size().unwrap();
        let most = [3000, 90, 24, 12][round / 4 % 4];
        let shape: Vec<usize> = (0..=round / 4 % 4).map(|_| 1 + random.below(most)).collect();
        let land = [None, None, Some(f64::NAN), Some(-999.0)][random.below(4)];
        let mut elements = field(dtype, &shape, land);
        for _ in 0..random.below(3) {
            let place = random.below(elements.len() / size) * size;
            elements[place..place + size].copy_from_slice(&bytes_of(dtype, specials[random.below(specials.len())]));
        }
        let bound = 10_f64.powf(1.3 - 8.0 * random.uniform().powi(3));
        let fill = ["nan", "-999", "300", "0"][random.below(4)];
        let configured = |coder: &Coder| with_bound(coder, "abs_error", bound).with("fill_value", fill).unwrap();
        let coders: Vec<_> = levels.iter().map(configured).collect();
        let (_, error) = round_trip(&coders, dtype, &shape, &elements);
        assert!(error <= bound, "round {round}: {dtype} {shape:?} is off by {error:e}, past {bound:e}");

        let payload = encode(&coders[0], dtype, &shape, &elements);
        let mut met = BTreeSet::new();
        let decoded = reference::decode(dtype, &payload, &mut met);
        assert!(decoded == decode(&coders[0], dtype, elements.len() / size, &payload).unwrap(), "round {round}");
        interpolated += usize::from(met.contains("interpolated"));
    }
    assert!(interpolated > 100, "only {interpolated} were interpolated");
}

#[test]
fn long_arrays_are_cut_along_any_dimension_and_beat_what_release_0_1_reads() {
    let coders = [1, 3].map(|threads| with_bound(&with_threads("BOUNDED", threads), "abs_error", 2.0));
    let compatible = Context::new().with("compatible", "0.1").unwrap().codec("BOUNDED").unwrap();
    let compatible = with_bound(&compatible, "abs_error", 2.0);
    for shape in [&[270_001][..], &[2, 1, 135_000], &[2, 301, 450], &[5, 6, 100, 99]] {
        let elements = field(DType::Float64, shape, None);
        let (len, error) = round_trip(&coders, DType::Float64, shape, &elements);
        let old = encode(&compatible, DType::Float64, shape, &elements);
        assert!(error <= 2.0 && len < old.len() * 3 / 4, "{shape:?}: {len} bytes against {}", old.len());
        assert!(!stages(DType::Float64, &old).contains("interpolated"));
    }
}

#[test]
fn weights_are_coded_as_release_0_1_reads_them() {
    let compatible = Context::new().with("compatible", "0.1").unwrap().codec("BOUNDED").unwrap();
    let elements = make(Kind::Weights, DType::Float32, 400_000, 32);
    let [old, new] = [compatible, with_threads("BOUNDED", 1)]
        .map(|coder| encode(&with_bound(&coder, "abs_error", 0.1), DType::Float32, &[500, 800], &elements));
    assert!(old == new);
}

#[test]
fn the_fill_value_is_kept_and_is_no_part_of_the_range() {
    let coder = with_bound(&with_threads("BOUNDED", 1), "rel_error", 0.01);
    for (dtype, fill) in FLOATS.into_iter().flat_map(|dtype| [1e20, -999.9, 300.0].map(|fill| (dtype, fill))) {
        let coder = with_bound(&coder, "fill_value", fill);
        let fill = bytes_of(dtype, fill);
        // The first is too short to be interpolated.
        for shape in [[1, 9, 50], [4, 30, 50]] {
            let elements = field(dtype, &shape, Some(value_of(dtype, &fill)));
            let payload = encode(&coder, dtype, &shape, &elements);
            let decoded = decode(&coder, dtype, shape.iter().product(), &payload).unwrap();
            for (before, after) in elements.chunks(fill.len()).zip(decoded.chunks(fill.len())) {
                assert_eq!(before == fill, after == fill, "{dtype} {shape:?}");
                // The field's range is at most 182.
                assert!(before == after || (value_of(dtype, before) - value_of(dtype, after)).abs() <= 1.82);
            }
        }
    }
    assert_eq!(coder.with("fill_value", "none").unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn a_fill_value_of_zero_lets_small_values_become_zero() {
    let coder = with_bound(&with_threads("BOUNDED", 1), "abs_error", 5.0);
    let elements = make(Kind::Weights, DType::Float32, 9000, 33);
    let [plain, filled] = [coder.clone(), with_bound(&coder, "fill_value", 0.0)]
        .map(|coder| encode(&coder, DType::Float32, &[9000], &elements));
    assert!(plain == filled);
}

#[test]
fn a_few_values_that_stretch_the_range_are_named() {
    let coder = with_bound(&with_threads("BOUNDED", 1), "rel_error", 1e-3);
    let suspect = |coder: &Coder, elements: &[u8]| coder.suspected_fill_value(DType::Float32, elements).unwrap();
    let with_land = |land| field(DType::Float32, &[2, 40, 70], land);
    for fill in [1e20, -1e10, 9.96921e36, -9999.0] {
        let elements = with_land(Some(fill));
        assert_eq!(suspect(&coder, &elements), Some(fill));
        assert_eq!(suspect(&with_bound(&coder, "fill_value", fill), &elements), None);
        assert_eq!(suspect(&with_bound(&coder, "abs_error", 0.1), &elements), None);
    }
    let mostly_land = [bytes_of(DType::Float32, 1e20).repeat(90_000), with_land(Some(-1e10))].concat();
    assert_eq!(suspect(&coder, &mostly_land), Some(1e20));
    assert_eq!(suspect(&with_bound(&coder, "fill_value", 1e20), &mostly_land), Some(-1e10));
    assert_eq!(suspect(&coder, &with_land(Some(f64::NAN))), None);
    for kind in [Kind::Weights, Kind::Constant, Kind::Sparse, Kind::Skewed, Kind::Curve, Kind::Sorted] {
        assert_eq!(suspect(&coder, &make(kind, DType::Float32, 50_000, 34)), None, "{kind:?}");
    }
}

#[test]
fn a_grid_that_breaks_the_format_is_refused() {
    let coder = with_threads("BOUNDED", 1);
    // One row of 16, with the origin 5 and residuals of 0.
    let outcome = |flags: u8, step: f64, extents: [u8; 2], passes: &[u8]| {
        let rest = [5, 0, 0, 0, 0, 1, 0, 1, 0, 1, 0, 1, 0];
        let body = [&[3, flags][..], &step.to_le_bytes(), &extents, passes, &rest].concat();
        decode(&coder, DType::Float32, 16, &chunk(2, 16, &body)).map_err(|error| error.kind())
    };
    let sound = [2, 1, 2, 1, 2, 1, 2, 1];
    assert_eq!(outcome(0, 0.5, [1, 16], &sound), Ok(2.5_f32.to_le_bytes().repeat(16)));
    assert!(outcome(0, 0.5, [1, 16], &[22, 1, 3, 3, 6, 1, 2, 1, 2, 1]).is_ok());

    let corrupt = Err(ErrorKind::Corrupt);
    for step in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_eq!(outcome(0, step, [1, 16], &sound), corrupt);
    }
    for extents in [[0, 16], [1, 0], [1, 15], [2, 16]] {
        assert_eq!(outcome(0, 0.5, extents, &sound), corrupt);
    }
    let no_bin = [2, 0, 2, 1, 2, 1, 2, 1];
    let flat_axis = [1, 1, 2, 1, 2, 1, 2, 1];
    let short_cubic = [2, 1, 2, 1, 6, 1, 2, 1];
    for passes in [&no_bin[..], &flat_axis, &short_cubic, &[2, 1, 18, 1, 1, 0, 2, 1, 2, 1], &sound[2..]] {
        assert_eq!(outcome(0, 0.5, [1, 16], passes), corrupt, "{passes:?}");
    }
    assert_eq!([1, 2].map(|flags| outcome(flags, 0.5, [1, 16], &sound).is_err()), [true; 2]);

    let newer = Err(ErrorKind::Unsupported);
    assert_eq!(outcome(4, 0.5, [1, 16], &sound), newer);
    assert_eq!(outcome(0, 0.5, [1, 16], &[3, 1, 2, 1, 2, 1, 2, 1]), newer);
    assert_eq!(outcome(0, 0.5, [1, 16], &[34, 1, 2, 1, 2, 1, 2, 1]), newer);
}
