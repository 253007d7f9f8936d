//! Chooses each block's scale.
//!
//! A lane works on a block of its own, so every sum is added up in the same order at every level.

use bytemuck::cast_slice_mut;

use super::{BLOCK, BLOCK_FLOATS, Codes, GROUP, MAX_SCALE};
use crate::kernel::lanes::{Kernel, Lanes, MAX_LANES};

/// The smallest positive float16.
const MIN_SCALE: f32 = 1.0 / (1 << 24) as f32;
/// The scales that are tried in one pass over a block, so that no sum waits for its last addition.
const BATCH: usize = 3;

/// The scales of a group's blocks.
#[derive(Default)]
pub(super) struct Scales {
    /// As float16.
    pub stored: [u16; MAX_LANES],
    /// What a value is multiplied by to give its integer.
    pub inverses: [f32; MAX_LANES],
}

/// Gives the scales of a group, unless one of its values is not finite.
pub(super) struct Choose<'a> {
    pub codes: Codes,
    pub search: bool,
    pub floats: &'a [u8; 4 * GROUP],
}

impl Kernel for Choose<'_> {
    type Output = Option<Scales>;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Option<Scales> {
        let (mut scales, mut extremes) = (Scales::default(), [0f32; MAX_LANES]);
        for lane in (0..MAX_LANES).step_by(L::COUNT) {
            let mut block = [L::splat(0.0); BLOCK];
            let rows = &self.floats[lane * BLOCK_FLOATS..][..L::COUNT * BLOCK_FLOATS];
            for (at, columns) in block.as_chunks_mut().0.iter_mut().enumerate() {
                *columns = L::load_columns(&rows[at * size_of::<[f32; 4]>()..], BLOCK_FLOATS);
            }
            let extreme = extreme(&block);
            let scale = match self.codes {
                _ if self.search => best_scale(self.codes, &mut block, extreme),
                Codes::Bytes => extreme.abs().div(L::splat(127.0)).min(L::splat(MAX_SCALE)),
                Codes::Nibbles => extreme.mul(L::splat(-0.125)).clamp(-MAX_SCALE, MAX_SCALE),
            };
            let inverse =
                scale.abs().if_above_int(L::splat(f32::MIN_POSITIVE), L::splat(1.0).div(scale), L::splat(0.0));
            extreme.store(cast_slice_mut(&mut extremes[lane..]));
            scale.store_f16(cast_slice_mut(&mut scales.stored[lane..]));
            inverse.store(cast_slice_mut(&mut scales.inverses[lane..]));
        }
        extremes.iter().fold(true, |finite, extreme| finite & extreme.is_finite()).then_some(scales)
    }
}

/// The first value of the largest magnitude. NaN is larger than any other.
#[inline(always)]
fn extreme<L: Lanes>(block: &[L; BLOCK]) -> L {
    let (mut extreme, mut magnitude) = (block[0], block[0].abs());
    for value in &block[1..] {
        extreme = value.abs().if_above_int(magnitude, *value, extreme);
        magnitude = magnitude.max_int(value.abs());
    }
    extreme
}

/// The integers that the search tries to map a block's extreme to. They are negative because that side of
/// the range is the longer. The plain choice (127 or 8) is among them, so searching does no harm.
#[inline(always)]
fn targets(codes: Codes) -> &'static [f32] {
    match codes {
        Codes::Bytes => {
            &[-128.0, -127.0, -126.0, -125.0, -124.0, -123.0, -122.0, -121.0, -120.0, -119.0, -118.0, -117.0]
        }
        Codes::Nibbles => &[-8.6, -8.3, -8.0, -7.7, -7.4, -7.1],
    }
}

/// The scale that best fits the integers of the target with the least squared error.
#[inline(always)]
fn best_scale<L: Lanes>(codes: Codes, block: &mut [L; BLOCK], extreme: L) -> L {
    // What no scale reaches would overflow the sums.
    let reach = -codes.range().0 * MAX_SCALE;
    if any_above(extreme.abs(), reach) {
        for value in block.iter_mut() {
            *value = value.clamp(-reach, reach);
        }
    }
    let mut best = Best { scale: L::splat(0.0), error: L::splat(f32::INFINITY) };
    let batches = targets(codes).as_chunks::<BATCH>().0;
    for (number, targets) in batches.iter().enumerate() {
        let mut scales = [extreme; BATCH];
        for (scale, &target) in scales.iter_mut().zip(targets) {
            *scale = extreme.div(L::splat(target));
        }
        if number == batches.len() - 1 {
            // A subnormal float16 is coarse, and must not round down for every target.
            let last = &mut scales[BATCH - 1];
            *last = last.add(last.sign().or(L::splat(MIN_SCALE / 2.0)));
        }
        best.consider(codes, block, extreme, scales);
    }
    // The winner is a float16 too, so the one nearest to the fit is never worse, and needs no trial.
    let fitted = storable(least_squares(codes, block, best.scale));
    extreme.abs().if_above_int(L::splat(0.0), fitted, L::splat(0.0))
}

/// Each block's best scale so far, and its squared error.
struct Best<L> {
    scale: L,
    error: L,
}

impl<L: Lanes> Best<L> {
    /// Of equally good scales, the first stays.
    #[inline(always)]
    fn consider(&mut self, codes: Codes, block: &[L; BLOCK], extreme: L, mut scales: [L; BATCH]) {
        let (mut inverses, mut most_steps) = (scales, L::splat(0.0));
        for (scale, inverse) in scales.iter_mut().zip(&mut inverses) {
            *scale = storable(*scale);
            *inverse = L::splat(1.0).div(*scale);
            most_steps = most_steps.max_int(extreme.mul(*inverse).abs());
        }
        // All ways give the same sums, but each end of the range that no value passes saves work.
        let (low, high) = codes.range();
        let sums = if any_above(most_steps, (0.5 - low).next_down()) {
            squared_errors::<L, true, true>(codes, block, inverses)
        } else if any_above(most_steps, (high + 0.5).next_down()) {
            squared_errors::<L, false, true>(codes, block, inverses)
        } else {
            squared_errors::<L, false, false>(codes, block, inverses)
        };
        for (scale, sum) in scales.into_iter().zip(sums) {
            let error = sum.mul(scale.mul(scale));
            self.scale = self.error.if_above_int(error, scale, self.scale);
            self.error = self.error.min_int(error);
        }
    }
}

/// Whether any of these magnitudes is above the limit, or NaN.
#[inline(always)]
fn any_above<L: Lanes>(magnitudes: L, limit: f32) -> bool {
    L::or_across([L::splat(limit).sub_int(magnitudes).sign(); 4])[0] != 0
}

/// The nearest float16 that is finite and not zero.
#[inline(always)]
fn storable<L: Lanes>(scale: L) -> L {
    let mut halves = [0; 2 * MAX_LANES];
    scale.abs().clamp(MIN_SCALE, MAX_SCALE).or(scale.sign()).store_f16(&mut halves);
    L::load_f16(&halves)
}

#[inline(always)]
fn nearest_integer<L: Lanes>(codes: Codes, steps: L) -> L {
    let (low, high) = codes.range();
    steps.round().clamp(low, high)
}

/// For each inverse of a scale, the sum of the squared errors, in steps.
#[inline(always)]
fn squared_errors<L: Lanes, const CLAMPS_LOW: bool, const CLAMPS_HIGH: bool>(
    codes: Codes,
    block: &[L; BLOCK],
    inverses: [L; BATCH],
) -> [L; BATCH] {
    let mut sums = [L::splat(0.0); BATCH];
    for value in block {
        for (sum, &inverse) in sums.iter_mut().zip(&inverses) {
            let steps = value.mul(inverse);
            let error = match (CLAMPS_LOW, CLAMPS_HIGH) {
                (true, _) => steps.sub(nearest_integer(codes, steps)),
                (false, true) => steps.sub(steps.round().min(L::splat(codes.range().1))),
                (false, false) => steps.rounding_error(),
            };
            *sum = sum.add(error.mul(error));
        }
    }
    sums
}

/// The scale that best fits the integers which `scale` gives.
#[inline(always)]
fn least_squares<L: Lanes>(codes: Codes, block: &[L; BLOCK], scale: L) -> L {
    let (inverse, mut products, mut squares) = (L::splat(1.0).div(scale), L::splat(0.0), L::splat(0.0));
    for value in block {
        let integer = nearest_integer(codes, value.mul(inverse));
        products = products.add(integer.mul(*value));
        squares = squares.add(integer.mul(integer));
    }
    products.div(squares.max(L::splat(1.0)))
}
