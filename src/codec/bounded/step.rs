//! Chooses a chunk's step from a sample of its elements.

use half::{bf16, f16};

use super::floats::Floats;
use crate::codec::exact::bytes::ByteReader;
use crate::codec::exact::sample::spread;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::kernel::bounded::{Tolerance, most_steps};

const SAMPLE: usize = 128;

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub size: f64,
    /// The greatest magnitude in the sample, but for outliers.
    pub greatest: f64,
}

pub(super) fn read(input: &mut ByteReader<'_>) -> Result<f64> {
    let step = f64::from_bits(input.number(8)?);
    ensure!(step > 0.0 && step.is_finite(), Corrupt, "its step is {step:e}, but must be finite and above 0");
    Ok(step)
}

/// The widest step that nearly all elements can be restored from, or `None` if coding them exactly is smaller.
pub(super) fn choose(floats: Floats, elements: &[u8], tolerance: Tolerance) -> Option<Step> {
    // The type's bits of fraction, and its least normal value.
    let (fraction_bits, least_normal) = match floats.dtype {
        DType::Float16 => (10, f16::MIN_POSITIVE.into()),
        DType::BFloat16 => (7, bf16::MIN_POSITIVE.into()),
        DType::Float32 => (23, f32::MIN_POSITIVE.into()),
        _ => (52, f64::MIN_POSITIVE),
    };
    // Within these limits a step and its reciprocal are normal numbers.
    let bound = Some(tolerance.bound.min(f64::MAX / 16.0)).filter(|bound| bound.is_normal())?;
    let count = elements.len() / floats.width;
    let sample = spread(count, count.min(SAMPLE), 1).map(|at| floats.value(elements, at));

    let (mut greatest, mut used_bits, mut coarser_by, mut seen) = (0.0_f64, 1_u64 << 52, 0, 0);
    for magnitude in sample.filter(|&value| value != 0.0 && tolerance.counts(value)).map(f64::abs) {
        if magnitude < bound * most_steps(floats.wide) {
            (greatest, used_bits) = (greatest.max(magnitude), used_bits | magnitude.to_bits());
            (coarser_by, seen) = (coarser_by + exponent(bound) + 1 - exponent(magnitude.max(least_normal)), seen + 1);
        } else {
            // It would be an outlier, which costs a little more than if all were exact.
            coarser_by -= 1;
        }
    }
    // An element saves the bits by which the step is coarser than the last bit of fraction that the data uses.
    if coarser_by + seen * (52 - used_bits.trailing_zeros() as i32).min(fraction_bits) < seen / 2 {
        return None;
    }
    // Rounding a multiple to the type adds up to half a unit of its last place, so leave room for that. The
    // multiples of a power of two need none: where the type is too coarse for one, the elements are multiples already.
    let rounding = leading_bit(greatest.max(least_normal)) / (2_u64 << fraction_bits) as f64;
    let size = 2.0 * (bound - rounding - 2.0 * f64::EPSILON * greatest).max(leading_bit(bound));
    Some(Step { size, greatest })
}

fn exponent(magnitude: f64) -> i32 {
    (magnitude.to_bits() >> 52) as i32 - 1023
}

/// The greatest power of two that is at most a normal `magnitude`.
fn leading_bit(magnitude: f64) -> f64 {
    f64::from_bits(magnitude.to_bits() >> 52 << 52)
}
