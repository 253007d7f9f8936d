//! The inner loops of BOUNDED, on floats of 4 or 8 bytes and integers of 4 or 8.
//!
//! All arithmetic is in float64, one element at a time, and the compiler vectorizes it for each level.

pub(crate) mod interpolate;

use super::Level;
use super::exact::predict::{value, word};
use super::exact::simd::dispatch;
use interpolate::GAP;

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

/// What a decoded element must keep to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tolerance {
    pub bound: f64,
    /// The value that stands for missing data, in the elements' type.
    pub fill: Option<f64>,
}

impl Tolerance {
    /// Whether a value is data: finite, and not the fill value.
    pub(crate) fn counts(self, value: f64) -> bool {
        value.is_finite() && Some(value) != self.fill
    }
}

/// The least and the greatest finite value but `fill`. If there is none, they are infinite and the wrong way round.
pub(crate) fn extremes(level: Level, width: usize, floats: &[u8], fill: Option<f64>) -> [f64; 2] {
    #[inline(always)]
    fn all<const W: usize>(floats: &[u8], is_fill: impl Fn(f64) -> bool) -> [f64; 2] {
        // These integers order as the floats do, and the compiler may reorder their comparisons.
        let ordered = |bits: i64| bits ^ (bits >> 63 & i64::MAX);
        let [none_less, none_greater] = [f64::INFINITY, f64::NEG_INFINITY].map(|end| ordered(end.to_bits() as i64));
        let (mut least, mut greatest) = (none_less, none_greater);
        for &bytes in floats.as_chunks::<W>().0 {
            let key = if is_fill(float(bytes)) { none_less } else { ordered(float(bytes).to_bits() as i64) };
            least = least.min(if key > none_greater { key } else { none_less });
            greatest = greatest.max(if key < none_less { key } else { none_greater });
        }
        [least, greatest].map(|key| f64::from_bits(ordered(key) as u64))
    }
    match fill {
        None => for_floats!(level, width, all(floats, |_| false)),
        Some(fill) => for_floats!(level, width, all(floats, |value| value == fill)),
    }
}

/// What an integer stands for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scale {
    pub step: f64,
    /// 4, or 8 with floats of 8 bytes. Of an integer of 8 bytes only the low 52 bits count.
    pub integer_width: usize,
    /// Whether the multiple of the step is added to an element of a base.
    pub adds_base: bool,
}

/// Calls `$function::<W, I>` for the widths of the floats and the integers, with the level's instructions.
macro_rules! for_floats_and_integers {
    ($level:expr, $width:expr, $scale:expr, $function:ident($($argument:expr),*)) => {
        dispatch!($level, _ => match ($width, $scale.integer_width) {
            (4, _) => $function::<4, 4>($($argument),*),
            (_, 4) => $function::<8, 4>($($argument),*),
            _ => $function::<8, 8>($($argument),*),
        })
    };
}

/// What an element of a base counts as.
#[inline(always)]
pub(crate) fn base_value(base: f64) -> f64 {
    if base.abs() < f64::INFINITY { base } else { 0.0 }
}

/// Writes each float less its base, or NaN for `fill`.
pub(crate) fn subtract(level: Level, width: usize, pair: [&[u8]; 2], fill: Option<f64>, differences: &mut [f64]) {
    #[inline(always)]
    fn all<const W: usize>([floats, base]: [&[u8]; 2], fill: f64, differences: &mut [f64]) {
        let pairs = floats.as_chunks::<W>().0.iter().zip(base.as_chunks::<W>().0);
        for (difference, (&own, &base)) in differences.iter_mut().zip(pairs) {
            *difference = if float(own) == fill { f64::NAN } else { float(own) - base_value(float(base)) };
        }
    }
    // NaN equals no value.
    for_floats!(level, width, all(pair, fill.unwrap_or(f64::NAN), differences))
}

/// Writes the multiple of the step that is nearest to each float, or zero where an integer cannot hold it.
pub(crate) fn quantize(level: Level, width: usize, floats: &[u8], scale: Scale, integers: &mut [u8]) {
    #[inline(always)]
    fn all<const W: usize, const I: usize>(floats: &[u8], inverse: f64, integers: &mut [u8]) {
        for (integer, &bytes) in integers.as_chunks_mut::<I>().0.iter_mut().zip(floats.as_chunks::<W>().0) {
            let steps = float(bytes) * inverse;
            let steps = if steps.abs() < most_steps(I) { steps } else { 0.0 };
            *integer = word((steps + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()));
        }
    }
    for_floats_and_integers!(level, width, scale, all(floats, scale.step.recip(), integers))
}

/// [`quantize`] to int32, with a [`GAP`] for `fill` and for what no integer holds. Returns whether there is a gap.
pub(crate) fn quantize_with_gaps(
    level: Level,
    width: usize,
    floats: &[u8],
    step: f64,
    fill: Option<f64>,
    integers: &mut [i32],
) -> bool {
    #[inline(always)]
    fn all<const W: usize>(floats: &[u8], inverse: f64, fill: f64, integers: &mut [i32]) -> bool {
        let mut least = 0;
        for (integer, &bytes) in integers.iter_mut().zip(floats.as_chunks::<W>().0) {
            let steps = float(bytes) * inverse;
            let steps = if (steps.abs() < most_steps(4)) & (float(bytes) != fill) { steps } else { GAP.into() };
            *integer = (steps + ROUNDER).to_bits() as i32;
            least = least.min(*integer);
        }
        least == GAP
    }
    for_floats!(level, width, all(floats, step.recip(), fill.unwrap_or(f64::NAN), integers))
}

/// The magnitude below which [`quantize`] keeps a multiple.
#[inline(always)]
pub(crate) fn most_steps(width: usize) -> f64 {
    if width == 4 { i32::MAX.into() } else { (1_u64 << 50) as f64 }
}

/// Writes the float that each integer stands for. If the scale adds a base, `floats` holds it.
pub(crate) fn restore(level: Level, width: usize, integers: &[u8], scale: Scale, floats: &mut [u8]) {
    #[inline(always)]
    fn all<const W: usize, const I: usize>(
        integers: &[u8],
        step: f64,
        floats: &mut [u8],
        add: impl Fn(f64, f64) -> f64,
    ) {
        for (bytes, &integer) in floats.as_chunks_mut::<W>().0.iter_mut().zip(integers.as_chunks::<I>().0) {
            let steps = if I == 4 {
                f64::from(value(integer) as i32)
            } else {
                f64::from_bits(value(integer) << 12 >> 12 ^ ROUNDER.to_bits()) - ROUNDER
            };
            let restored = add(float(*bytes), steps * step);
            *bytes = word(if W == 4 { (restored as f32).to_bits().into() } else { restored.to_bits() });
        }
    }
    if scale.adds_base {
        let add = |base, multiple| base_value(base) + multiple;
        for_floats_and_integers!(level, width, scale, all(integers, scale.step, floats, add))
    } else {
        for_floats_and_integers!(level, width, scale, all(integers, scale.step, floats, |_, multiple| multiple))
    }
}

/// Writes a byte for each float: 0 if the restored one may stand for it, and else 1. None may for NaN.
///
/// The fill value must stay, and no other may become it. Zero is spared that second rule: it is the fill value that
/// HDF5 and Zarr give by default, and small values are expected to round to it.
pub(crate) fn flag_misses(level: Level, width: usize, pair: [&[u8]; 2], tolerance: Tolerance, flags: &mut [u8]) {
    #[inline(always)]
    fn all<const W: usize>([floats, restored]: [&[u8]; 2], flags: &mut [u8], is_sound: impl Fn(f64, f64) -> bool) {
        for ((flag, &original), &restored) in
            flags.iter_mut().zip(floats.as_chunks::<W>().0).zip(restored.as_chunks::<W>().0)
        {
            *flag = 1 - u8::from(is_sound(float(original), float(restored)));
        }
    }
    let is_near = move |original: f64, restored: f64| (original - restored).abs() <= tolerance.bound;
    let Some(fill) = tolerance.fill else { return for_floats!(level, width, all(pair, flags, is_near)) };
    let forbidden = if fill == 0.0 { f64::NAN } else { fill };
    let is_sound = move |original: f64, restored: f64| {
        (original == restored) & original.is_finite()
            | is_near(original, restored) & (original != fill) & (restored != forbidden)
    };
    for_floats!(level, width, all(pair, flags, is_sound))
}
