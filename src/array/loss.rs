//! What a lossy codec did to the data.

use std::ops::RangeInclusive;

use bytemuck::{cast_slice, cast_slice_mut};

use super::Array;
use super::convert::convert_run;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::kernel::cast::{self, NumberFormat};
use crate::kernel::loss::{Sums, compare};
use crate::kernel::quant::{Codes, MAX_SCALE};
use crate::kernel::{Level, float_mode};
use crate::runtime::Runtime;

/// The elements in one thread's job. Jobs are merged in order, so threads do not change the result.
const JOB: usize = 1 << 18;
/// The values that are widened to float64 at a time.
const TILE: usize = 1024;

/// Magnitudes whose squares can be summed as they are. Others are divided or multiplied by [`RESCALE`] first.
const SUMMABLE: RangeInclusive<f64> = 1e-120..=1e120;
/// 2 to the power of 600.
const RESCALE: f64 = f64::from_bits((1023 + 600) << 52);

/// The casts that clamp: the format, how it reads float64, and the values that it merely rounds.
const CLAMPING_CASTS: [(NumberFormat, NumberFormat, RangeInclusive<f64>); 5] = [
    (NumberFormat::Int8, NumberFormat::Float64RoundedTwice, (-129f64).next_up()..=128f64.next_down()),
    (NumberFormat::UInt8, NumberFormat::Float64RoundedTwice, (-1f64).next_up()..=256f64.next_down()),
    (NumberFormat::Int16, NumberFormat::Float64RoundedTwice, (-32769f64).next_up()..=32768f64.next_down()),
    (NumberFormat::E4M3, NumberFormat::Float64, -464.0..=464.0),
    (NumberFormat::E5M2, NumberFormat::Float64, (-61440f64).next_up()..=61440f64.next_down()),
];

/// How far a result is from its original.
///
/// The errors are over the values that are finite in both. Every other value that changed is counted in
/// [`non_finite_changes`](Self::non_finite_changes), so a result is exact only if that is 0 too.
///
/// Values are compared as float64. The two parts of a complex element count as two values.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Loss {
    /// The squares are of values that were divided by `RESCALE` to the power of `scale`.
    sums: Sums,
    scale: i32,
    clamped: u64,
    non_finite: NonFinite,
    pub(crate) suspected_fill_value: Option<f64>,
}

/// The values that changed, and are not finite in the original or in the result, by what they are in the result.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
struct NonFinite {
    became_nan: u64,
    became_infinite: u64,
    became_finite: u64,
}

impl NonFinite {
    /// Counts a pair of values that are not both finite.
    fn count(&mut self, original: f64, result: f64) {
        if result.is_nan() {
            self.became_nan += u64::from(!original.is_nan());
        } else if result.is_infinite() {
            self.became_infinite += u64::from(original != result);
        } else {
            self.became_finite += 1;
        }
    }

    fn merged(self, other: Self) -> Self {
        Self {
            became_nan: self.became_nan + other.became_nan,
            became_infinite: self.became_infinite + other.became_infinite,
            became_finite: self.became_finite + other.became_finite,
        }
    }
}

impl Loss {
    /// Compares two numeric arrays of one shape. Either may be compressed.
    pub fn between(original: &Array, result: &Array) -> Result<Self> {
        let (a, b) = (original.shape(), result.shape());
        ensure!(a == b, InvalidArgument, "the shapes {a:?} and {b:?} differ");
        original.with_both(result, |a, b| Self::of(Runtime::solo(), original.dtype(), a, result.dtype(), b))?
    }

    /// Compares two dense runs of as many elements.
    pub(crate) fn of(
        runtime: &Runtime,
        dtype: DType,
        original: &[u8],
        result_dtype: DType,
        result: &[u8],
    ) -> Result<Self> {
        let (level, dtypes, widths) = (runtime.level(), [dtype, result_dtype], [dtype.width()?, result_dtype.width()?]);
        let runs = original.chunks(JOB * widths[0]).zip(result.chunks(JOB * widths[1]));
        let mut losses = vec![Self::default(); runs.len()];
        float_mode::with_default(|| {
            runtime.for_each(
                runs.zip(&mut losses),
                || (),
                |(), ((original, result), loss)| {
                    *loss = Pair { level, dtypes, widths, elements: [original, result] }.loss();
                    Ok(())
                },
            )?;
            Ok(losses.into_iter().fold(Self::default(), Self::merged))
        })
    }

    /// The loss over the elements of both.
    #[must_use]
    pub fn merged(self, other: Self) -> Self {
        let nonzero = [self, other].into_iter().filter(|loss| loss.sums != Sums::default());
        let scale = nonzero.map(|loss| loss.scale).max().unwrap_or(0);
        let rescaled = |squares: f64, from: i32| (from..scale).fold(squares, |squares, _| squares / RESCALE / RESCALE);
        let sum = |ours, theirs| rescaled(ours, self.scale) + rescaled(theirs, other.scale);
        let sums = Sums {
            max_abs_error: self.sums.max_abs_error.max(other.sums.max_abs_error),
            squared_error: sum(self.sums.squared_error, other.sums.squared_error),
            squared_original: sum(self.sums.squared_original, other.sums.squared_original),
        };
        Self {
            sums,
            scale,
            clamped: self.clamped + other.clamped,
            non_finite: self.non_finite.merged(other.non_finite),
            suspected_fill_value: self.suspected_fill_value.or(other.suspected_fill_value),
        }
    }

    /// The loss of two steps over the same elements, the second on the first's result. The errors are added up, so
    /// they are upper bounds.
    pub(crate) fn followed_by(self, second: Self) -> Self {
        if self.max_abs_error() == 0.0 && self.non_finite_changes() == 0 {
            return if second.sums.squared_original == 0.0 { self.merged(second) } else { second };
        }
        let mut both = self.merged(second);
        both.sums.max_abs_error = self.max_abs_error() + second.max_abs_error();
        if both.sums.squared_original > 0.0 {
            let relative_rmse = self.relative_rmse() + second.relative_rmse();
            both.sums.squared_error = both.sums.squared_original * relative_rmse * relative_rmse;
        }
        both
    }

    /// The largest absolute error.
    pub fn max_abs_error(&self) -> f64 {
        self.sums.max_abs_error
    }

    /// The root mean square of the error over that of the original: 0 is exact, and 1 is as bad as zeros.
    pub fn relative_rmse(&self) -> f64 {
        let Sums { squared_error, squared_original, .. } = self.sums;
        if squared_error == 0.0 { 0.0 } else { squared_error.sqrt() / squared_original.sqrt() }
    }

    /// The number of finite values that were clamped or became infinite.
    ///
    /// Clamping is told from rounding by the limits of the built-in codecs.
    pub fn clamped(&self) -> u64 {
        self.clamped
    }

    /// The number of values that are NaN in the result, and were finite or infinite.
    pub fn became_nan(&self) -> u64 {
        self.non_finite.became_nan
    }

    /// The number of values that are infinite in the result, and were finite, NaN or the other infinity.
    pub fn became_infinite(&self) -> u64 {
        self.non_finite.became_infinite
    }

    /// The number of values that are finite in the result, and were NaN or infinite.
    pub fn became_finite(&self) -> u64 {
        self.non_finite.became_finite
    }

    /// The number of values that became, or ceased to be, NaN or infinite: the sum of the three counts before.
    pub fn non_finite_changes(&self) -> u64 {
        self.became_nan() + self.became_infinite() + self.became_finite()
    }

    /// In a task's report, what [`Coder::suspected_fill_value`](crate::Coder::suspected_fill_value) found first.
    pub fn suspected_fill_value(&self) -> Option<f64> {
        self.suspected_fill_value
    }

    fn of_tile(level: Level, original: &mut [f64], result: &mut [f64]) -> Self {
        let sums = compare(level, original, result);
        if SUMMABLE.contains(&(sums.squared_error + sums.squared_original).sqrt()) {
            return Self { sums, clamped: past_block_limits(sums, original, result), ..Self::default() };
        }
        let mut clamped = 0;
        let mut non_finite = NonFinite::default();
        let mut largest = 0f64;
        for (original, result) in original.iter_mut().zip(result.iter_mut()) {
            if !(original.is_finite() && result.is_finite()) {
                clamped += u64::from(original.is_finite());
                non_finite.count(*original, *result);
                (*original, *result) = (0.0, 0.0);
            }
            largest = largest.max(original.abs().max(result.abs()));
        }
        let unscaled = compare(level, original, result);
        clamped += past_block_limits(unscaled, original, result);
        if largest == 0.0 || SUMMABLE.contains(&largest) {
            return Self { sums: unscaled, clamped, non_finite, ..Self::default() };
        }
        let (scale, factor) = if largest > 1.0 { (1, 1.0 / RESCALE) } else { (-1, RESCALE) };
        original.iter_mut().chain(result.iter_mut()).for_each(|value| *value *= factor);
        Self {
            sums: Sums { max_abs_error: unscaled.max_abs_error, ..compare(level, original, result) },
            scale,
            clamped,
            suspected_fill_value: None,
            non_finite,
        }
    }
}

/// Counts the values that are over a step beyond the most that a Q8_0 or Q4_0 block holds, and came back as that.
fn past_block_limits(sums: Sums, original: &[f64], result: &[f64]) -> u64 {
    let step = f64::from(MAX_SCALE);
    if sums.max_abs_error <= step {
        return 0;
    }
    let limits = [Codes::Bytes, Codes::Nibbles].map(|codes| <[f32; 2]>::from(codes.range()));
    // A bfloat16 result has the limit to 8 bits.
    let is_limit = |value: f64| {
        limits.as_flattened().iter().any(|&limit| (value / (f64::from(limit.abs()) * step) - 1.0).abs() < 0.004)
    };
    original
        .iter()
        .zip(result)
        .filter(|(original, result)| original.abs() > result.abs() + step && is_limit(result.abs()))
        .count() as u64
}

/// A run of the original and the same run of the result.
struct Pair<'a> {
    level: Level,
    dtypes: [DType; 2],
    widths: [usize; 2],
    elements: [&'a [u8]; 2],
}

impl Pair<'_> {
    fn loss(&self) -> Loss {
        let mut loss = Loss::default();
        self.all_tiles(&mut |original, result| {
            loss = loss.merged(Loss::of_tile(self.level, original, result));
            true
        });
        // No cast clamps by less.
        if loss.max_abs_error() >= 1.0 {
            loss.clamped += CLAMPING_CASTS.iter().filter_map(|cast| self.clamped_by(cast)).max().unwrap_or(0);
        }
        loss
    }

    /// How many values a cast clamps, if the result is just what that cast gives.
    ///
    /// One value does not tell: INT8 clamps -130 to -128, but FLOAT8_E4M3 rounds it to the same.
    fn clamped_by(
        &self,
        (format, float64, in_range): &(NumberFormat, NumberFormat, RangeInclusive<f64>),
    ) -> Option<u64> {
        let result_format = NumberFormat::of(self.dtypes[1]).unwrap_or(NumberFormat::Float64);
        let (mut clamped, mut codes, mut decoded, mut expected) = (0, [0; 2 * TILE], [0; 8 * TILE], [0f64; TILE]);
        let explained = self.all_tiles(&mut |original, result| {
            let count = original.len();
            let (codes, decoded) =
                (&mut codes[..count * format.width()], &mut decoded[..count * result_format.width()]);
            cast::convert(self.level, *float64, cast_slice(original), *format, codes);
            cast::convert(self.level, *format, codes, result_format, decoded);
            cast::convert(
                self.level,
                result_format,
                decoded,
                NumberFormat::Float64,
                cast_slice_mut(&mut expected[..count]),
            );
            clamped += original.iter().filter(|value| value.is_finite() && !in_range.contains(value)).count() as u64;
            original
                .iter()
                .zip(&*result)
                .zip(&expected)
                .all(|((original, result), expected)| result == expected || !original.is_finite())
        });
        explained.then_some(clamped)
    }

    /// Passes the values of both as float64, a tile at a time, and tells whether `visit` held for all.
    fn all_tiles(&self, visit: &mut dyn FnMut(&mut [f64], &mut [f64]) -> bool) -> bool {
        let complex = self.dtypes.iter().any(|dtype| dtype.is_complex());
        let (wide, parts) = if complex { (DType::Complex128, 2) } else { (DType::Float64, 1) };
        let tiles = |side: usize| self.elements[side].chunks(TILE / parts * self.widths[side]);
        #[repr(align(64))]
        struct Values([[f64; TILE]; 2]);
        let Values([originals, results]) = &mut Values([[0.0; _]; _]);
        tiles(0).zip(tiles(1)).all(|(original, result)| {
            let count = original.len() / self.widths[0] * parts;
            let (originals, results) = (&mut originals[..count], &mut results[..count]);
            convert_run(self.level, self.dtypes[0], original, wide, cast_slice_mut(originals));
            convert_run(self.level, self.dtypes[1], result, wide, cast_slice_mut(results));
            visit(originals, results)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_and_thread_count_gives_the_same_figures() {
        let original: Vec<f32> = (0..3 * JOB + 77).map(|index| (index as f32).sin() * 200.0).collect();
        let result: Vec<i8> = original.iter().map(|&value| value as i8).collect();
        let loss = |cpu: &str, threads: &str| {
            let mut runtime = Runtime::new();
            runtime.set_cpu(cpu).and(runtime.set_threads(threads)).unwrap();
            Loss::of(&runtime, DType::Float32, cast_slice(&original), DType::Int8, cast_slice(&result)).unwrap()
        };
        let first = loss("scalar", "1");
        assert_eq!(first.clamped(), original.iter().filter(|&&value| value >= 128.0 || value <= -129.0).count() as u64);
        assert_eq!([loss("avx2", "2"), loss("auto", "8")], [first; 2]);
    }
}
