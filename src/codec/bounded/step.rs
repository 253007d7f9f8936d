//! Chooses a chunk's step from a sample of its elements.

use half::{bf16, f16};

use super::floats::Floats;
use crate::codec::exact::sample::spread;
use crate::dtype::DType;
use crate::kernel::bounded::most_steps;

const SAMPLE: usize = 128;

/// The widest step that nearly all elements can be restored from, or `None` if coding them exactly is smaller.
pub(super) fn choose(floats: Floats, elements: &[u8], bound: f64) -> Option<f64> {
    // The type's bits of fraction, and its least normal value.
    let (fraction_bits, least_normal) = match floats.dtype {
        DType::Float16 => (10, f16::MIN_POSITIVE.into()),
        DType::BFloat16 => (7, bf16::MIN_POSITIVE.into()),
        DType::Float32 => (23, f32::MIN_POSITIVE.into()),
        _ => (52, f64::MIN_POSITIVE),
    };
    // Within these limits a step and its reciprocal are normal numbers.
    let bound = Some(bound.min(f64::MAX / 16.0)).filter(|bound| bound.is_normal())?;
    let count = elements.len() / floats.width;
    let sample =
        spread(count, count.min(SAMPLE), 1).map(|at| value(floats.dtype, &elements[at * floats.width..]).abs());

    let (mut greatest, mut used_bits, mut coarser_by, mut seen) = (0.0_f64, 1_u64 << 52, 0, 0);
    for magnitude in sample.filter(|&magnitude| magnitude > 0.0 && magnitude.is_finite()) {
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
    Some(2.0 * (bound - rounding - 2.0 * f64::EPSILON * greatest).max(leading_bit(bound)))
}

fn value(dtype: DType, bytes: &[u8]) -> f64 {
    match dtype {
        DType::Float16 => bytemuck::pod_read_unaligned::<f16>(&bytes[..2]).into(),
        DType::BFloat16 => bytemuck::pod_read_unaligned::<bf16>(&bytes[..2]).into(),
        DType::Float32 => bytemuck::pod_read_unaligned::<f32>(&bytes[..4]).into(),
        _ => bytemuck::pod_read_unaligned(&bytes[..8]),
    }
}

fn exponent(magnitude: f64) -> i32 {
    (magnitude.to_bits() >> 52) as i32 - 1023
}

/// The greatest power of two that is at most a normal `magnitude`.
fn leading_bit(magnitude: f64) -> f64 {
    f64::from_bits(magnitude.to_bits() >> 52 << 52)
}
