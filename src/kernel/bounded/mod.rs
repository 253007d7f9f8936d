//! The inner loops of BOUNDED, on floats of 4 or 8 bytes and integers of the same width.
//!
//! All arithmetic is in float64, one element at a time, and the compiler vectorizes it for each level.

use super::Level;
use super::exact::predict::{value, word};
use super::exact::simd::dispatch;

/// Adding this to a number below 2^51 leaves it, rounded, in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// Calls `$function::<W>` for the width, with the level's instructions.
macro_rules! for_floats {
    ($level:expr, $width:expr, $function:ident($($argument:expr),*)) => {
        dispatch!($level, _ => if $width == 4 { $function::<4>($($argument),*) } else { $function::<8>($($argument),*) })
    };
}

#[inline(always)]
fn float<const W: usize>(bytes: [u8; W]) -> f64 {
    if W == 4 { f32::from_bits(value(bytes) as u32).into() } else { f64::from_bits(value(bytes)) }
}

/// The least and the greatest finite value. If there is none, they are infinite and the wrong way round.
pub(crate) fn extremes(level: Level, width: usize, floats: &[u8]) -> [f64; 2] {
    #[inline(always)]
    fn all<const W: usize>(floats: &[u8]) -> [f64; 2] {
        // These integers order as the floats do, and the compiler may reorder their comparisons.
        let ordered = |bits: i64| bits ^ (bits >> 63 & i64::MAX);
        let [none_less, none_greater] = [f64::INFINITY, f64::NEG_INFINITY].map(|end| ordered(end.to_bits() as i64));
        let (mut least, mut greatest) = (none_less, none_greater);
        for &bytes in floats.as_chunks::<W>().0 {
            let key = ordered(float(bytes).to_bits() as i64);
            least = least.min(if key > none_greater { key } else { none_less });
            greatest = greatest.max(if key < none_less { key } else { none_greater });
        }
        [least, greatest].map(|key| f64::from_bits(ordered(key) as u64))
    }
    for_floats!(level, width, all(floats))
}

/// Writes the multiple of `step` that is nearest to each float, or zero where an integer cannot hold it.
pub(crate) fn quantize(level: Level, width: usize, floats: &[u8], step: f64, integers: &mut [u8]) {
    #[inline(always)]
    fn all<const W: usize>(floats: &[u8], scale: f64, integers: &mut [u8]) {
        for (integer, &bytes) in integers.as_chunks_mut::<W>().0.iter_mut().zip(floats.as_chunks::<W>().0) {
            let steps = float(bytes) * scale;
            let steps = if steps.abs() < most_steps(W) { steps } else { 0.0 };
            *integer = word((steps + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()));
        }
    }
    for_floats!(level, width, all(floats, step.recip(), integers))
}

/// The magnitude below which [`quantize`] keeps a multiple.
#[inline(always)]
pub(crate) fn most_steps(width: usize) -> f64 {
    if width == 4 { i32::MAX.into() } else { (1_u64 << 50) as f64 }
}

/// Writes each integer times `step`. Of an integer of 8 bytes only the low 52 bits count.
pub(crate) fn restore(level: Level, width: usize, integers: &[u8], step: f64, floats: &mut [u8]) {
    #[inline(always)]
    fn all<const W: usize>(integers: &[u8], step: f64, floats: &mut [u8]) {
        for (bytes, &integer) in floats.as_chunks_mut::<W>().0.iter_mut().zip(integers.as_chunks::<W>().0) {
            *bytes = word(if W == 4 {
                ((f64::from(value(integer) as i32) * step) as f32).to_bits().into()
            } else {
                ((f64::from_bits(value(integer) << 12 >> 12 ^ ROUNDER.to_bits()) - ROUNDER) * step).to_bits()
            });
        }
    }
    for_floats!(level, width, all(integers, step, floats))
}

/// Writes a byte for each float: 0 if it is within `bound` of the restored one, and else 1. NaN never is.
pub(crate) fn flag_misses(level: Level, width: usize, [floats, restored]: [&[u8]; 2], bound: f64, flags: &mut [u8]) {
    #[inline(always)]
    fn all<const W: usize>(floats: &[u8], restored: &[u8], bound: f64, flags: &mut [u8]) {
        for ((flag, &original), &restored) in
            flags.iter_mut().zip(floats.as_chunks::<W>().0).zip(restored.as_chunks::<W>().0)
        {
            *flag = 1 - u8::from((float(original) - float(restored)).abs() <= bound);
        }
    }
    for_floats!(level, width, all(floats, restored, bound, flags))
}
