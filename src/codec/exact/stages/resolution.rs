//! How finely a coding has to tell values apart, as the logarithm of their distance in units of [`BIT`].
//!
//! Prediction works as well after any mapping, so one with a resolution twice as coarse saves a bit for each word.

use super::fit::Fit;
use crate::codec::exact::info::WordInfo;
use crate::codec::exact::sample::BIT;

/// Corrections take passes of their own.
const CORRECTIONS_MARGIN: i64 = bits(1) / 2;

pub(super) const fn bits(count: i64) -> i64 {
    count * BIT as i64
}

/// The logarithm of a magnitude, to a tenth of a bit. NaN is greater than any number.
pub(super) fn log2(number: f64) -> i64 {
    // A float's exponent is the whole part, and its mantissa will do for the fraction.
    (number.abs().to_bits() >> (52 - BIT.ilog2())) as i64 - bits(1023)
}

pub(super) fn mean(numbers: impl Iterator<Item = i64>) -> Option<i64> {
    let (sum, count) = numbers.fold((0_i64, 0), |(sum, count), number| (sum + number, count + 1));
    sum.checked_div(count)
}

/// That of words as they are, given some of their values and the bits that they use. Low bits that are always zero
/// cost nothing.
pub(super) fn of_words(info: &WordInfo, values: &[f64], used_bits: u64) -> i64 {
    let zeros = bits(used_bits.trailing_zeros().into());
    let Some(mantissa_bits) = info.mantissa_bits() else { return zeros };
    let exponents = values.iter().filter(|&&value| value != 0.0).map(|&value| log2(value) & -bits(1));
    mean(exponents).unwrap_or(0) + (zeros - bits(mantissa_bits.into())).min(0)
}

/// That of a grid, less what its corrections take.
pub(super) fn of_grid(fit: &Fit) -> i64 {
    let corrections = fit.correction_bits as i64;
    log2(fit.grid.spacing()) - corrections - corrections.min(CORRECTIONS_MARGIN)
}
