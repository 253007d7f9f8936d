//! A first look at a few cache lines, which spares weights and other noise the survey.

use super::{fit, resolution};
use crate::codec::exact::info::WordInfo;
use crate::codec::exact::residuals::Sampler;
use crate::codec::exact::sample::{GOLDEN_RATIO, spread};
use crate::kernel::exact::predict::value;
use crate::kernel::exact::with_width;

/// The points lie in runs, so that they also show a row that has few values of its own.
const RUNS: usize = 4;
const RUN: usize = 32;
const POINTS: usize = RUNS * RUN;
/// A grid is looked for among one point in this many.
const POINTS_PER_VALUE: usize = 4;
/// Beside their mantissa, bell-shaped floats have the variety of about this many bits, in their sign and exponent.
const SCALE_BITS: u32 = 3;
/// Words have few values if they are equal this many times as often as bell-shaped floats of their precision.
const REPEAT_EVIDENCE: usize = 2;

/// Whether the words, at least [`POINTS`] of them, are floats that no stage could gain on.
pub(super) fn is_noise(info: &WordInfo, words: &[u8]) -> bool {
    let Some(mantissa_bits) = info.mantissa_bits() else { return false };
    with_width!(info.width, W => {
        let points = points::<W>(words.as_chunks().0);
        let used_bits = points.iter().fold(0, |used, &point| used | point);
        let precision = mantissa_bits.saturating_sub(used_bits.trailing_zeros());
        let by_chance = (POINTS * POINTS / 2).unbounded_shr(precision + SCALE_BITS);
        // Floats of next to no precision are whole numbers, or were not in the runs at all.
        by_chance < POINTS
            && equal_pairs(&points) <= REPEAT_EVIDENCE * (by_chance + 1)
            && !Sampler::<W>::new(words, true).has_alike_neighbours(info.useful_lags(words.len() / W))
            && !(W >= 4 && lie_on_a_grid(info, &points, used_bits))
    })
}

/// A zero of either sign becomes 0.
fn points<const W: usize>(words: &[[u8; W]]) -> [u64; POINTS] {
    let mut points = [0; POINTS];
    for (run, at) in points.chunks_exact_mut(RUN).zip(spread(words.len(), RUNS, RUN)) {
        for (point, &word) in run.iter_mut().zip(&words[at..]) {
            *point = if value(word) << (65 - 8 * W) == 0 { 0 } else { value(word) };
        }
    }
    points
}

/// About how many pairs of points are equal. Zeros do not count, since a plain run masks them by itself.
fn equal_pairs(points: &[u64; POINTS]) -> usize {
    const SLOT_BITS: u32 = (8 * POINTS).ilog2();
    // For each slot, the latest point in it, and how many in a row were the same.
    let mut slots = [(0_u8, 0_u8); 1 << SLOT_BITS];
    let mut pairs = 0;
    for (index, &point) in points.iter().enumerate() {
        let (latest, seen) = &mut slots[(point.wrapping_mul(GOLDEN_RATIO) >> (64 - SLOT_BITS)) as usize];
        let equal = *seen * u8::from((points[usize::from(*latest)] == point) & (point != 0));
        pairs += usize::from(equal);
        (*latest, *seen) = (index as u8, equal + 1);
    }
    pairs
}

fn lie_on_a_grid(info: &WordInfo, points: &[u64], used_bits: u64) -> bool {
    let mut keys: Vec<u64> = points.iter().step_by(POINTS_PER_VALUE).map(|&point| info.sort_key(point)).collect();
    keys.sort_unstable();
    let mut values: Vec<f64> = keys.into_iter().map(|key| info.value(info.word_of_key(key))).collect();
    values.retain(|value| value.is_finite());
    values.dedup();
    fit::grid(&values, info.width)
        .is_some_and(|fit| resolution::of_grid(&fit) >= resolution::of_words(info, &values, used_bits))
}
