//! Floats of 4 or 8 bytes as points of a [`Grid`], and the *corrections* that make them exact.
//!
//! All arithmetic is in float64, one element at a time, and the compiler vectorizes it for each level.

use super::predict::{value, word};
use super::simd::dispatch;
use super::with_width;
use crate::kernel::Level;
use crate::kernel::word::{Word, with_word};

/// Adding this to a number below 2^51 leaves it, rounded to a whole one, in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;
/// The magnitude below which a point's index is kept. Any two then differ by less than an int32 holds.
pub(crate) const MAX_INDEX: f64 = (1 << 30) as f64;

/// The nearest whole number to one below 2^51. Unlike `round`, it needs no call on any CPU.
#[inline(always)]
pub(crate) fn nearest(number: f64) -> f64 {
    number + ROUNDER - ROUNDER
}

/// The points `(index * step + offset) / divisor`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Grid {
    pub step: f64,
    pub offset: f64,
    /// As a rule 1, which is faster. Decimals in float64 need it, since no step is exactly a tenth.
    pub divisor: f64,
}

impl Grid {
    /// The distance between two points.
    pub fn spacing(self) -> f64 {
        self.step / self.divisor
    }

    /// Where a number lies, in steps.
    #[inline(always)]
    pub fn index_of(self, number: f64) -> f64 {
        self.index_if::<true>(number)
    }

    #[inline(always)]
    fn index_if<const DIVIDES: bool>(self, number: f64) -> f64 {
        (if DIVIDES { number * self.divisor } else { number } - self.offset) * self.step.recip()
    }

    /// The bits of a point, as a float of `W` bytes.
    #[inline(always)]
    pub fn point<const W: usize>(self, index: f64) -> u64 {
        self.point_if::<W, true>(index)
    }

    #[inline(always)]
    fn point_if<const W: usize, const DIVIDES: bool>(self, index: f64) -> u64 {
        let point = index * self.step + self.offset;
        let point = if DIVIDES { point / self.divisor } else { point };
        if W == 4 { (point as f32).to_bits().into() } else { point.to_bits() }
    }
}

#[inline(always)]
fn float<const W: usize>(bytes: [u8; W]) -> f64 {
    if W == 4 { f32::from_bits(value(bytes) as u32).into() } else { f64::from_bits(value(bytes)) }
}

/// Evaluates `$body` with the constants `$W`, a float's width, and `$DIVIDES`.
macro_rules! with_grid {
    ($width:expr, $grid:expr, $W:ident, $DIVIDES:ident => $body:expr) => {
        match ($width, $grid.divisor != 1.0) {
            (4, false) => with_grid!(@arm 4, false, $W, $DIVIDES, $body),
            (4, true) => with_grid!(@arm 4, true, $W, $DIVIDES, $body),
            (_, false) => with_grid!(@arm 8, false, $W, $DIVIDES, $body),
            (_, true) => with_grid!(@arm 8, true, $W, $DIVIDES, $body),
        }
    };
    (@arm $width:literal, $divides:literal, $W:ident, $DIVIDES:ident, $body:expr) => {{
        const $W: usize = $width;
        const $DIVIDES: bool = $divides;
        $body
    }};
}

/// What [`quantize`] found.
#[derive(Clone, Copy)]
pub(crate) struct Summary {
    pub least: i32,
    pub greatest: i32,
    /// The floats that are not exactly their point, holes aside.
    pub misses: u32,
}

impl Summary {
    pub const EMPTY: Self = Self { least: i32::MAX, greatest: i32::MIN, misses: 0 };

    pub fn with(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
            misses: self.misses + other.misses,
        }
    }
}

/// Writes the index of each float's nearest point, as an int32. A hole, which holds `fill`, and a float that has no
/// index get `fallback`.
pub(crate) fn quantize(
    level: Level,
    width: usize,
    floats: &[u8],
    grid: Grid,
    fill: Option<u64>,
    fallback: i32,
    indices: &mut [u8],
) -> Summary {
    #[inline(always)]
    fn all<const W: usize, const DIVIDES: bool>(
        floats: &[u8],
        grid: Grid,
        fill: Option<[u8; W]>,
        fallback: i32,
        indices: &mut [u8],
    ) -> Summary {
        let mut summary = Summary::EMPTY;
        for (bytes, &now) in indices.as_chunks_mut::<4>().0.iter_mut().zip(floats.as_chunks::<W>().0) {
            let is_present = fill.is_none() | differ(now, fill.unwrap_or([0; W]));
            let steps = grid.index_if::<DIVIDES>(float(now));
            let rounded = steps + ROUNDER;
            let has_index = is_present & (steps.abs() < MAX_INDEX);
            let index = if has_index { rounded.to_bits() as i32 } else { fallback };
            *bytes = index.to_le_bytes();
            let is_off = differ(word(grid.point_if::<W, DIVIDES>(rounded - ROUNDER)), now);
            let is_miss = is_present & (is_off | !has_index);
            summary = summary.with(Summary { least: index, greatest: index, misses: is_miss.into() });
        }
        summary
    }
    with_grid!(width, grid, W, DIVIDES => {
        let fill = fill.map(word);
        dispatch!(level, _ => all::<W, DIVIDES>(floats, grid, fill, fallback, indices))
    })
}

/// Compares floats as bits, in their own width.
#[inline(always)]
fn differ<const W: usize>(a: [u8; W], b: [u8; W]) -> bool {
    if W == 4 { value(a) as u32 != value(b) as u32 } else { value(a) != value(b) }
}

/// Writes each int32 less `least`, in `narrow` bytes.
pub(crate) fn narrow(level: Level, indices: &[u8], least: i32, narrow: usize, integers: &mut [u8]) {
    #[inline(always)]
    fn all<const N: usize>(indices: &[[u8; 4]], least: i32, integers: &mut [[u8; N]]) {
        for (integer, &index) in integers.iter_mut().zip(indices) {
            *integer = word(i32::from_le_bytes(index).wrapping_sub(least) as u64);
        }
    }
    with_width!(narrow, N => dispatch!(level, _ => all::<N>(indices.as_chunks().0, least, integers.as_chunks_mut().0)))
}

/// Writes the point for each integer of `narrow` bytes, whose index is the integer plus `least`.
pub(crate) fn restore(
    level: Level,
    narrow: usize,
    integers: &[u8],
    least: i32,
    grid: Grid,
    width: usize,
    floats: &mut [u8],
) {
    #[inline(always)]
    fn all<const N: usize, const W: usize, const DIVIDES: bool>(
        integers: &[u8],
        least: i32,
        grid: Grid,
        floats: &mut [u8],
    ) {
        for (bytes, &integer) in floats.as_chunks_mut::<W>().0.iter_mut().zip(integers.as_chunks::<N>().0) {
            *bytes = word(grid.point_if::<W, DIVIDES>(least.wrapping_add(value(integer) as i32).into()));
        }
    }
    with_grid!(width, grid, W, DIVIDES => dispatch!(level, _ => match narrow {
        1 => all::<1, W, DIVIDES>(integers, least, grid, floats),
        2 => all::<2, W, DIVIDES>(integers, least, grid, floats),
        _ => all::<4, W, DIVIDES>(integers, least, grid, floats),
    }))
}

/// Replaces each point by its correction: the zigzag of the float less the point, both read as integers.
pub(crate) fn subtract(level: Level, width: usize, floats: &[u8], points: &mut [u8]) {
    #[inline(always)]
    fn all<T: Word>(floats: &[u8], points: &mut [u8]) {
        for (point, &float) in T::all_mut(points).iter_mut().zip(T::all(floats)) {
            *point = T::load(float).minus(T::load(*point)).zigzag().store();
        }
    }
    with_word!(width, T => dispatch!(level, _ => all::<T>(floats, points)))
}

/// Undoes [`subtract`]: turns each point into its float.
pub(crate) fn correct(level: Level, width: usize, corrections: &[u8], points: &mut [u8]) {
    #[inline(always)]
    fn all<T: Word>(corrections: &[u8], points: &mut [u8]) {
        for (point, &correction) in T::all_mut(points).iter_mut().zip(T::all(corrections)) {
            *point = T::load(*point).plus(T::load(correction).unzigzag()).store();
        }
    }
    with_word!(width, T => dispatch!(level, _ => all::<T>(corrections, points)))
}
