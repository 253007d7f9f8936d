//! Sums up the differences between two runs of float64.

use super::Level;
use super::lanes::{self, Kernel, Lanes};

/// Every level keeps this many partial sums, and so adds in the same order.
const PARTS: usize = 16;

/// If a value is not finite, neither is the squared error.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct Sums {
    pub max_abs_error: f64,
    pub squared_error: f64,
    pub squared_original: f64,
}

/// Compares `original` with `result`, which is as long.
pub(crate) fn compare(level: Level, original: &[f64], result: &[f64]) -> Sums {
    lanes::run(level, Compare { original, result })
}

struct Compare<'a> {
    original: &'a [f64],
    result: &'a [f64],
}

impl Kernel for Compare<'_> {
    type Output = Sums;

    /// The compiler puts the partial sums in vectors of the level's width.
    #[inline(always)]
    fn run<L: Lanes>(self) -> Sums {
        let ((originals, original_rest), (results, result_rest)) = (self.original.as_chunks(), self.result.as_chunks());
        let mut parts = Parts::default();
        for (original, result) in originals.iter().zip(results) {
            parts.add(original, result);
        }
        if !original_rest.is_empty() {
            let padded = |rest: &[f64]| std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0.0));
            parts.add(&padded(original_rest), &padded(result_rest));
        }
        Sums {
            max_abs_error: parts.max_abs_error.into_iter().fold(0.0, larger),
            squared_error: parts.squared_error.into_iter().sum(),
            squared_original: parts.squared_original.into_iter().sum(),
        }
    }
}

#[derive(Default)]
struct Parts {
    max_abs_error: [f64; PARTS],
    squared_error: [f64; PARTS],
    squared_original: [f64; PARTS],
}

impl Parts {
    #[inline(always)]
    fn add(&mut self, original: &[f64; PARTS], result: &[f64; PARTS]) {
        for part in 0..PARTS {
            let error = original[part] - result[part];
            self.max_abs_error[part] = larger(self.max_abs_error[part], error.abs());
            self.squared_error[part] += error * error;
            self.squared_original[part] += original[part] * original[part];
        }
    }
}

/// Unlike `f64::max`, one instruction.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
