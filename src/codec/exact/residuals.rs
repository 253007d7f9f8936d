//! Samples what prediction leaves of a run of words, and estimates its entropy.

use super::sample::{GOLDEN_RATIO, NEW_SYMBOL, eight, spread, weighted_log2};
use crate::kernel::exact::predict::{value, zigzag};

/// Points are taken in runs of this many, which share their cache lines.
const RUN: usize = 8;
const MAX_POINTS: usize = 256;
const MIN_POINTS: usize = 7 * RUN;
/// Between those limits, one word in this many is a point.
const WORDS_PER_POINT: usize = 8;
/// The fewest words that can be sampled: the first run is never taken.
pub(super) const MIN_WORDS: usize = MIN_POINTS + RUN;
/// The median of this many points is near enough to that of all.
const MEDIAN_POINTS: usize = 31;
/// How many places to try for a run that is clear of holes.
const CLEAR_RUN_TRIES: usize = 16;

pub(super) struct Sampler<'a, const W: usize> {
    words: &'a [[u8; W]],
    is_float: bool,
    /// Where the runs start, if holes have moved them from their usual places.
    moved_runs: Vec<usize>,
}

impl<'a, const W: usize> Sampler<'a, W> {
    pub fn new(words: &'a [u8], is_float: bool) -> Self {
        Self { words: words.as_chunks().0, is_float, moved_runs: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.words.len()
    }

    /// Moves each run, if it can, to where it has no hole, and nor have its neighbours at the lags.
    pub fn avoid_holes(&mut self, flags: &[u8], lags: impl Iterator<Item = usize> + Clone) {
        if self.count() < MIN_WORDS {
            return;
        }
        // The words just before a run count too, since they predict it. Before the first word there is no hole.
        let is_clear = |at: usize| at < RUN || eight(flags, at) & eight(flags, at - RUN / 2) == u64::MAX;
        let is_usable = |&at: &usize| is_clear(at) && lags.clone().all(|lag| is_clear(at.saturating_sub(lag)));
        let places = self.count() - 2 * RUN;
        // A share of the places by the golden ratio, so that each try lands far from all before it.
        let jump = (((GOLDEN_RATIO >> 32) * places as u64) >> 32) as usize | 1;
        let moved = self.runs(MAX_POINTS).map(|start| {
            let mut tries = (0..CLEAR_RUN_TRIES).map(|tried| RUN + (start + tried * jump) % places);
            tries.find(is_usable).unwrap_or(start)
        });
        self.moved_runs = moved.collect();
    }

    /// Where the runs of points start.
    fn runs(&self, most_points: usize) -> impl Iterator<Item = usize> + Clone {
        let runs = (self.count() / WORDS_PER_POINT).clamp(MIN_POINTS, most_points) / RUN;
        // The first words have no neighbours, and would look far more common than they are.
        let usual = spread(self.count() - RUN, runs, RUN).map(|at| at + RUN);
        usual.enumerate().map(|(run, at)| self.moved_runs.get(run).copied().unwrap_or(at))
    }

    pub fn has_negatives(&self) -> bool {
        self.runs(MAX_POINTS).any(|at| self.words[at..at + RUN].iter().any(|word| word[W - 1] >= 0x80))
    }

    /// A quick test that spares weights the rest: whether words differ less from a neighbour than from a distant word.
    pub fn has_alike_neighbours(&self, mut lags: impl Iterator<Item = usize>) -> bool {
        let runs = self.runs(MAX_POINTS / 2);
        let run_count = runs.clone().count();
        let half_way_round = runs.clone().cycle().skip(run_count / 2 - 1);
        let distant: u32 = runs.clone().zip(half_way_round).map(|(at, other)| self.difference_bits(at, other)).sum();
        // Integers must gain half a bit a word. Floats must gain a whole one, since they lose their gathered exponent.
        let points = (run_count * RUN) as u32;
        let margin = if self.is_float { points } else { points / 2 };
        lags.any(|lag| {
            let neighbour = |at: usize| at.checked_sub(lag).unwrap_or((at + lag).min(self.count() - RUN));
            runs.clone().map(|at| self.difference_bits(at, neighbour(at))).sum::<u32>() + margin < distant
        })
    }

    /// The lengths of the differences between two runs, summed.
    fn difference_bits(&self, at: usize, other: usize) -> u32 {
        // A float's sign is left out, since floats that merely share it gain nothing.
        let compared = u64::MAX >> (64 - 8 * W + usize::from(self.is_float));
        let difference = |(&a, &b)| zigzag::<W>((value(a) & compared).wrapping_sub(value(b) & compared));
        let pairs = self.words[at..at + RUN].iter().zip(&self.words[other..]);
        pairs.map(difference).map(|difference| u64::BITS - difference.leading_zeros()).sum()
    }

    /// What is left of the sample after differences at each of the lags.
    pub fn residuals(&self, lags: &[usize]) -> Residuals<W> {
        let mut residuals = Residuals { points: [0; MAX_POINTS], len: self.runs(MAX_POINTS).count() * RUN };
        // Each subset of the lags names a word: one to add if the subset is even, and else one to subtract.
        for subset in 0..1_usize << lags.len() {
            let distance: usize = lags.iter().enumerate().map(|(bit, lag)| (subset >> bit & 1) * lag).sum();
            // All ones to subtract: flipping a word's bits and then taking -1 from it negates it.
            let flip = u64::from(subset.count_ones() % 2).wrapping_neg();
            for (run, at) in residuals.points.as_chunks_mut::<RUN>().0.iter_mut().zip(self.runs(MAX_POINTS)) {
                // Before the first word, all is zero.
                let Some(words) = at.checked_sub(distance).and_then(|at| self.words[at..].first_chunk::<RUN>()) else {
                    continue;
                };
                for (point, &word) in run.iter_mut().zip(words) {
                    *point = point.wrapping_add((value(word) ^ flip).wrapping_sub(flip));
                }
            }
        }
        residuals
    }
}

/// A sample of words. The bits above a word's own are arbitrary.
pub(super) struct Residuals<const W: usize> {
    points: [u64; MAX_POINTS],
    len: usize,
}

impl<const W: usize> Residuals<W> {
    /// Shifting a point up by this drops the arbitrary bits, and puts its sign at the top.
    const SPARE_BITS: usize = 64 - 8 * W;

    /// Folds the points around their median, and returns it.
    pub fn fold(&mut self) -> u64 {
        let signed = |index| (self.points[index * self.len / MEDIAN_POINTS] << Self::SPARE_BITS) as i64;
        let mut few: [i64; MEDIAN_POINTS] = std::array::from_fn(signed);
        let center = (*few.select_nth_unstable(MEDIAN_POINTS / 2).1 >> Self::SPARE_BITS) as u64;
        self.points.iter_mut().for_each(|point| *point = zigzag::<W>(point.wrapping_sub(center)));
        center
    }

    /// The entropy of a word, as a mask of the zeros and a byte in each plane for the others.
    pub fn entropy(mut self, gather_exponent: bool) -> u64 {
        let mut nonzero = 0;
        let mut used_bits = 0;
        for index in 0..self.len {
            let mut point = self.points[index] << Self::SPARE_BITS;
            if gather_exponent {
                // A rotation by one bit fills the planes as the split will, but for the place of the sign.
                point = point << 1 | point >> 63 << Self::SPARE_BITS;
            }
            // The next point overwrites a zero, which spares a branch.
            self.points[nonzero] = point;
            nonzero += usize::from(point != 0);
            used_bits |= point;
        }
        let all_distinct = weighted_log2(nonzero as u32);
        let zeros = weighted_log2((self.len - nonzero) as u32);
        let mut bits = weighted_log2(self.len as u32).saturating_sub(zeros + all_distinct);
        for shift in (Self::SPARE_BITS..64).step_by(8).filter(|shift| (used_bits >> shift) as u8 != 0) {
            let mut counts = [0_u8; 256];
            let mut saved = 0;
            for point in &self.points[..nonzero] {
                let count = &mut counts[usize::from((point >> shift) as u8)];
                saved += i64::from(SAVINGS[usize::from(*count)]);
                *count = count.wrapping_add(1);
            }
            bits += all_distinct.saturating_add_signed(-saved).saturating_sub(NEW_SYMBOL);
        }
        bits / self.len as u64
    }
}

/// By how much one more of a byte lowers a sample's bits, given how often it was seen before.
static SAVINGS: [i32; MAX_POINTS] = {
    let mut savings = [-(NEW_SYMBOL as i32); MAX_POINTS];
    let mut seen = 1;
    while seen < MAX_POINTS {
        savings[seen] = (weighted_log2(seen as u32 + 1) - weighted_log2(seen as u32)) as i32;
        seen += 1;
    }
    savings
};
