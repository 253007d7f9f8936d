//! The inner loops of BOUNDED's interpolation, on int32 arithmetic that wraps. The compiler vectorizes them.
//!
//! A pass halves a grid along one axis. The points at even places are the *coarse* ones. Each point at an odd place
//! is *new*: it is predicted from them, and its *detail* is what that prediction lacks.

use std::array::from_fn;

use crate::kernel::Level;
use crate::kernel::exact::simd::dispatch;

/// Stands for an element that is stored apart, so that any integer will do in its place.
pub(crate) const GAP: i32 = i32::MIN;

/// The points that are worked on at once. No detail may depend on one that is nearer.
pub(crate) const MIN_LAG: usize = 8;

/// The weights of earlier details count in sixteenths.
pub(crate) const WEIGHT_BITS: u32 = 4;

/// A grid as one pass sees it: blocks, each of `extent` slices of `inner` points.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Axis {
    /// At least 2.
    pub extent: usize,
    pub inner: usize,
}

impl Axis {
    #[inline(always)]
    pub(crate) fn coarse_slices(self) -> usize {
        self.extent.div_ceil(2)
    }

    #[inline(always)]
    pub(crate) fn new_slices(self) -> usize {
        self.extent / 2
    }

    /// The points of one block: the coarse ones, and the new ones.
    #[inline(always)]
    fn block_lens(self) -> [usize; 2] {
        [self.coarse_slices() * self.inner, self.new_slices() * self.inner]
    }
}

/// Parts the points of `fine` into the coarse and the new ones.
pub(crate) fn split(level: Level, axis: Axis, fine: &[i32], coarse: &mut [i32], new: &mut [i32]) {
    let [coarse_len, new_len] = axis.block_lens();
    dispatch!(level, _ => {
        let halves = coarse.chunks_exact_mut(coarse_len).zip(new.chunks_exact_mut(new_len));
        for (fine, (coarse, new)) in fine.chunks_exact(coarse_len + new_len).zip(halves) {
            if axis.inner == 1 {
                for (pair, (coarse, new)) in fine.as_chunks::<2>().0.iter().zip(coarse.iter_mut().zip(new)) {
                    [*coarse, *new] = *pair;
                }
            } else {
                let slices = coarse.chunks_exact_mut(axis.inner).zip(new.chunks_exact_mut(axis.inner));
                for (pair, (coarse, new)) in fine.chunks_exact(2 * axis.inner).zip(slices) {
                    coarse.copy_from_slice(&pair[..axis.inner]);
                    new.copy_from_slice(&pair[axis.inner..]);
                }
            }
            if coarse_len > new_len {
                coarse[new_len..].copy_from_slice(&fine[2 * new_len..]);
            }
        }
    })
}

/// Undoes [`split`].
pub(crate) fn interleave(level: Level, axis: Axis, coarse: &[i32], new: &[i32], fine: &mut [i32]) {
    let [coarse_len, new_len] = axis.block_lens();
    dispatch!(level, _ => {
        let halves = coarse.chunks_exact(coarse_len).zip(new.chunks_exact(new_len));
        for (fine, (coarse, new)) in fine.chunks_exact_mut(coarse_len + new_len).zip(halves) {
            if axis.inner == 1 {
                for (pair, (coarse, new)) in fine.as_chunks_mut::<2>().0.iter_mut().zip(coarse.iter().zip(new)) {
                    *pair = [*coarse, *new];
                }
            } else {
                let slices = coarse.chunks_exact(axis.inner).zip(new.chunks_exact(axis.inner));
                for (pair, (coarse, new)) in fine.chunks_exact_mut(2 * axis.inner).zip(slices) {
                    pair[..axis.inner].copy_from_slice(coarse);
                    pair[axis.inner..].copy_from_slice(new);
                }
            }
            if coarse_len > new_len {
                fine[2 * new_len..].copy_from_slice(&coarse[new_len..]);
            }
        }
    })
}

/// How far the middle of three points lies above the line through the others, doubled.
#[inline(always)]
pub(crate) fn bend(before: i32, middle: i32, after: i32) -> i32 {
    middle.wrapping_sub(before).wrapping_add(middle.wrapping_sub(after))
}

/// The point halfway between two, given the sum of their [`bend`]s: with 0 it is on a line, and else on a cubic.
#[inline(always)]
pub(crate) fn halfway(left: i32, right: i32, bends: i32) -> i32 {
    left.wrapping_add(right.wrapping_sub(left).wrapping_mul(8).wrapping_add(bends).wrapping_add(8) >> 4)
}

/// Predicts each new point from the coarse ones. `cubic` needs three coarse slices.
pub(crate) fn predict(level: Level, axis: Axis, cubic: bool, coarse: &[i32], predicted: &mut [i32]) {
    #[inline(always)]
    fn all(axis: Axis, cubic: bool, coarse: &[i32], predicted: &mut [i32]) {
        let [coarse_len, new_len] = axis.block_lens();
        for (coarse, predicted) in coarse.chunks_exact(coarse_len).zip(predicted.chunks_exact_mut(new_len)) {
            let (between, beyond) = predicted.split_at_mut(coarse_len - axis.inner);
            if cubic {
                predict_cubic(axis.inner, coarse, between);
            } else {
                combine([coarse, &coarse[axis.inner..]], between, |[left, right]| halfway(left, right, 0));
            }
            if !beyond.is_empty() {
                beyond[..axis.inner].copy_from_slice(&coarse[between.len()..][..axis.inner]);
            }
        }
    }
    // Along the last axis each end is one point, and knowing that saves a loop for it.
    dispatch!(level, _ => match axis.inner {
        1 => all(Axis { inner: 1, ..axis }, cubic, coarse, predicted),
        _ => all(axis, cubic, coarse, predicted),
    })
}

/// The first and the last coarse slice have no bend of their own, and take their neighbour's.
#[inline(always)]
fn predict_cubic(inner: usize, coarse: &[i32], predicted: &mut [i32]) {
    let (first, rest) = predicted.split_at_mut(inner);
    let (middle, last) = rest.split_at_mut(rest.len() - inner);
    let slices = [coarse, &coarse[inner..], &coarse[2 * inner..]];
    combine(slices, first, |[a, b, c]| halfway(a, b, bend(a, b, c).wrapping_mul(2)));
    let four = [slices[0], slices[1], slices[2], &coarse[3 * inner..]];
    combine(four, middle, |[a, b, c, d]| halfway(b, c, bend(a, b, c).wrapping_add(bend(b, c, d))));
    let ends = from_fn(|slice| &slices[slice][middle.len()..]);
    combine(ends, last, |[a, b, c]| halfway(b, c, bend(a, b, c).wrapping_mul(2)));
}

/// Fills `out` with a function of the inputs' points at the same place.
#[inline(always)]
fn combine<const N: usize>(inputs: [&[i32]; N], out: &mut [i32], function: impl Fn([i32; N]) -> i32) {
    let len = out.len();
    let inputs: [&[i32]; N] = from_fn(|input| &inputs[input][..len]);
    if len < MIN_LAG {
        for (at, out) in out.iter_mut().enumerate() {
            *out = function(from_fn(|input| inputs[input][at]));
        }
        return;
    }
    // Rows are often short, so the last vector overlaps the one before, where a loop would take single points.
    for start in (0..len).step_by(MIN_LAG) {
        let start = start.min(len - MIN_LAG);
        let vectors: [[i32; MIN_LAG]; N] = from_fn(|input| load(inputs[input], start));
        let results: [i32; MIN_LAG] = from_fn(|lane| function(from_fn(|input| vectors[input][lane])));
        out[start..start + MIN_LAG].copy_from_slice(&results);
    }
}

#[inline(always)]
fn load<const N: usize>(points: &[i32], at: usize) -> [i32; N] {
    let mut vector = [0; N];
    vector.copy_from_slice(&points[at..at + N]);
    vector
}

/// How a pass codes its details: as what two earlier ones suggest, plus a whole number of bins, the *residual*.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Details {
    pub bin: i32,
    /// The distances to the earlier details. Each is at least [`MIN_LAG`], unless its weight is 0.
    pub lags: [usize; 2],
    pub weights: [i32; 2],
}

impl Details {
    /// Turns the new points into their folded residuals, and `predicted` into the points that those decode to.
    ///
    /// A [`GAP`] stays, and counts as a residual of 0. `history` is scratch for twice as many points.
    pub(crate) fn encode(self, level: Level, new: &mut [i32], predicted: &mut [i32], history: &mut [i32]) {
        /// Adding this to a float32 below 2^21 leaves it, rounded, in the low bits.
        const ROUNDER: f32 = (3 << 22) as f32;
        let scale = (self.bin as f32).recip();
        dispatch!(level, _ => self.walk(new, predicted, history, #[inline(always)] |point, expected| {
            let bins = point.wrapping_sub(expected) as f32 * scale;
            // Of a larger sum the low bits are as useless, but they keep the folded residual from being a gap.
            let residual = ((bins + ROUNDER).to_bits() << 10) as i32 >> 10;
            if point == GAP { (0, GAP) } else { (residual, residual << 1 ^ residual >> 31) }
        }))
    }

    /// Turns `predicted` into the new points. `history` is scratch for twice as many.
    pub(crate) fn decode(self, level: Level, residuals: &mut [i32], predicted: &mut [i32], history: &mut [i32]) {
        dispatch!(level, _ => self.walk(residuals, predicted, history, #[inline(always)] |folded, _| {
            ((folded as u32 >> 1) as i32 ^ -(folded & 1), folded)
        }))
    }

    /// Gives `code` each item with the value expected of its point. It returns the residual, and the item's new value.
    #[inline(always)]
    fn walk(self, items: &mut [i32], points: &mut [i32], history: &mut [i32], code: impl Fn(i32, i32) -> (i32, i32)) {
        if self.weights == [0, 0] {
            for (item, point) in items.iter_mut().zip(points) {
                let residual;
                (residual, *item) = code(*item, *point);
                *point = point.wrapping_add(residual.wrapping_mul(self.bin));
            }
            return;
        }
        // A lag without weight borrows the other, so that it reads nothing that was just written.
        let used = |index: usize| self.lags[if self.weights[index] == 0 { 1 - index } else { index }];
        let details = Self { lags: [used(0), used(1)], ..self };
        let lead = details.lags[0].max(details.lags[1]);
        history[..lead].fill(0);
        let (item_vectors, last_items) = items.as_chunks_mut::<MIN_LAG>();
        let (point_vectors, last_points) = points.as_chunks_mut::<MIN_LAG>();
        let mut at = lead;
        for (items, points) in item_vectors.iter_mut().zip(point_vectors) {
            details.step(items, points, history, at, &code);
            at += MIN_LAG;
        }
        for (item, point) in last_items.iter_mut().zip(last_points) {
            details.step(std::array::from_mut(item), std::array::from_mut(point), history, at, &code);
            at += 1;
        }
    }

    #[inline(always)]
    fn step<const N: usize>(
        self,
        items: &mut [i32; N],
        points: &mut [i32; N],
        history: &mut [i32],
        at: usize,
        code: &impl Fn(i32, i32) -> (i32, i32),
    ) {
        let near: [i32; N] = load(history, at - self.lags[0]);
        let far: [i32; N] = load(history, at - self.lags[1]);
        let (mut new_items, mut new_points, mut details) = (*items, *points, [0; N]);
        for lane in 0..N {
            let sum = near[lane].wrapping_mul(self.weights[0]).wrapping_add(far[lane].wrapping_mul(self.weights[1]));
            let suggested = sum.wrapping_add(1 << (WEIGHT_BITS - 1)) >> WEIGHT_BITS;
            let residual;
            (residual, new_items[lane]) = code(new_items[lane], new_points[lane].wrapping_add(suggested));
            details[lane] = suggested.wrapping_add(residual.wrapping_mul(self.bin));
            new_points[lane] = new_points[lane].wrapping_add(details[lane]);
        }
        *items = new_items;
        *points = new_points;
        history[at..at + N].copy_from_slice(&details);
    }
}

/// Writes a byte for each integer, which is 1 for a [`GAP`].
pub(crate) fn flag_gaps(level: Level, integers: &[i32], flags: &mut [u8]) {
    dispatch!(level, _ => {
        for (flag, &integer) in flags.iter_mut().zip(integers) {
            *flag = u8::from(integer == GAP);
        }
    })
}
