//! Comparing two inputs, and describing a tensor's values.

use ndpress::format::{self, Change, Diff};
use ndpress::{Array, DType, Order};

use crate::{open, written};

fn file(format: &str, tensors: &[(&str, &Array)]) -> Vec<u8> {
    written(format, |writer| tensors.iter().try_for_each(|(name, array)| writer.write(name, array)))
}

fn diff(first: &[u8], second: &[u8]) -> Diff {
    format::diff(&open(first).unwrap(), &open(second).unwrap()).unwrap()
}

fn floats(values: &[f32]) -> Array {
    Array::from_slice(values, &[values.len()]).unwrap()
}

#[test]
fn each_kind_of_change_is_told() {
    let (same, wide) = (floats(&[1.0, f32::NAN]), floats(&[0.5, f32::NAN]));
    let first = file(
        "ndp",
        &[
            ("same", &same),
            ("values", &floats(&[3.0, 0.0, 0.0, 4.0])),
            ("sign", &floats(&[0.0])),
            ("nan", &floats(&[1.0])),
            ("type", &wide),
            ("shape", &same),
            ("gone", &same),
        ],
    );
    let second = file(
        "npz",
        &[
            ("new", &same),
            ("shape", &floats(&[1.0])),
            ("type", &wide.to_dtype(DType::Float16).unwrap()),
            ("nan", &floats(&[f32::NAN])),
            ("sign", &floats(&[-0.0])),
            ("values", &floats(&[3.0, 0.0, 1.0, 4.0])),
            ("same", &same),
        ],
    );
    let diff = diff(&first, &second);
    let told: Vec<_> = diff.tensors.iter().map(|it| (it.name.as_str(), it.change, it.changed_elements)).collect();
    let expected = [
        ("values", Change::Changed, Some(1)),
        ("sign", Change::Changed, Some(1)),
        ("nan", Change::Changed, Some(1)),
        ("type", Change::Changed, Some(0)),
        ("shape", Change::Changed, None),
        ("gone", Change::Removed, None),
        ("new", Change::Added, None),
    ];
    assert_eq!((told.as_slice(), diff.unchanged), (expected.as_slice(), 1));
    let values = &diff.tensors[0];
    assert_eq!((values.changed_share(), values.loss.max_abs_error()), (Some(0.25), 1.0));
    assert_eq!(values.loss.relative_rmse(), 0.2);
    assert_eq!(diff.tensors[2].loss.became_nan(), 1);
}

#[test]
fn tensors_beyond_the_window_are_compared_in_any_order_and_type() {
    let shape = [2101, 2003];
    let mut values: Vec<f64> = (0..shape[0] * shape[1]).map(|at| (at % 1021) as f64).collect();
    let original = Array::from_slice(&values, &shape).unwrap();
    for at in [0, 131_072, 3_000_000, values.len() - 1] {
        values[at] += 2.0;
    }
    let changed = Array::from_slice(&values, &shape).unwrap();
    let first = file("safetensors", &[("array", &original)]);
    for second in [changed.duplicate(Order::F).unwrap(), changed.to_dtype(DType::Int16).unwrap()] {
        let diff = diff(&first, &file("npy", &[("array", &second)]));
        assert_eq!((diff.tensors[0].changed_elements, diff.tensors[0].loss.max_abs_error()), (Some(4), 2.0));
    }
    let mut damaged = file("ndp", &[("array", &original)]);
    let middle = damaged.len() / 2;
    damaged[middle] ^= 1;
    for (a, b) in [(&first, &damaged), (&damaged, &first)] {
        let outcome = format::diff(&open(a).unwrap(), &open(b).unwrap());
        crate::refused(outcome, ndpress::ErrorKind::Corrupt, "checksum");
    }
}

#[test]
fn strings_are_the_same_or_not() {
    let [one, other] = [["a", "bc"], ["ab", "c"]].map(|words| Array::from_strings(&words, &[2]).unwrap());
    let first = file("ndp", &[("a", &one), ("b", &one)]);
    let diff = diff(&first, &file("ndp", &[("a", &one), ("b", &other)]));
    assert_eq!((diff.unchanged, diff.tensors.len(), diff.tensors[0].changed_elements), (1, 1, None));
}

#[test]
fn statistics_are_of_the_finite_values() {
    let of = |array: &Array| open(&file("ndp", &[("a", array)])).unwrap().statistics("a").unwrap().unwrap();
    let mixed = of(&floats(&[3.0, -0.0, f32::NAN, -4.0, f32::NEG_INFINITY, 0.0, f32::INFINITY]));
    assert_eq!([mixed.min(), mixed.max(), mixed.mean(), mixed.rms()], [-4.0, 3.0, -0.25, 2.5].map(Some));
    assert_eq!([mixed.zeros(), mixed.nans(), mixed.infinities()], [2, 1, 2]);
    assert_eq!([of(&floats(&[])).mean(), of(&floats(&[f32::NAN])).min()], [None, None]);

    // The sum of 1 to n is n(n+1)/2, and that of their squares n(n+1)(2n+1)/6.
    let n = 300_001.0f64;
    for scale in [1.0, 1e300, 1e-300] {
        let values: Vec<f64> = (1..=n as u32).map(|value| f64::from(value) * scale).collect();
        let found = of(&Array::from_slice(&values, &[values.len()]).unwrap());
        let expected = [(n + 1.0) / 2.0, ((n + 1.0) * (2.0 * n + 1.0) / 6.0).sqrt()];
        for (found, expected) in [found.mean(), found.rms()].into_iter().zip(expected) {
            assert!((found.unwrap() / scale / expected - 1.0).abs() < 1e-12, "{found:?} at {scale}");
        }
    }
}
