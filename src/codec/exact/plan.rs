//! Chooses a chunk's transforms from a sample of its words.

use super::sample::{BIT, NEW_SYMBOL, spread, weighted_log2};
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::exact::predict::{value, zigzag};
use crate::kernel::exact::with_width;

pub(super) const MAX_LAGS: usize = 3;
const MAX_POINTS: usize = 256;
/// Points are taken in runs of this many, which share their cache lines.
const RUN: usize = 8;

/// The bytes in a word: an element, or one part of a complex one.
pub(super) fn word_width(dtype: DType) -> Result<usize> {
    Ok(dtype.width()? >> u8::from(dtype.is_complex()))
}

/// What the type and the shape tell the encoder.
pub(in crate::codec) struct WordInfo {
    pub width: usize,
    pub is_float: bool,
    /// Whether the exponent has 8 bits or more.
    has_long_exponent: bool,
    /// The distances, in words, to the neighbours along the last dimensions.
    neighbours: Vec<usize>,
}

impl WordInfo {
    pub fn new(dtype: DType, shape: &[usize]) -> Result<Self> {
        let (width, is_float) = (word_width(dtype)?, dtype.is_float() || dtype.is_complex());
        let mut neighbours = vec![dtype.width()? / width];
        for &extent in shape.iter().skip(1).rev().filter(|&&extent| extent > 1).take(2) {
            neighbours.push(neighbours[neighbours.len() - 1].saturating_mul(extent));
        }
        Ok(Self { width, is_float, has_long_exponent: is_float && dtype != DType::Float16, neighbours })
    }
}

/// The transforms of one run of words, in the order in which the encoder applies them.
#[derive(Clone, Copy, Default)]
pub(super) struct Plan {
    lags: [usize; MAX_LAGS],
    lag_count: usize,
    /// Subtracted before folding the sign.
    pub center: Option<u64>,
    pub gather_exponent: bool,
}

impl Plan {
    pub fn choose(info: &WordInfo, words: &[u8]) -> Self {
        with_width!(info.width, W => Sampler::<W> { words: words.as_chunks().0, info }.choose())
    }

    pub fn lags(&self) -> &[usize] {
        &self.lags[..self.lag_count]
    }

    /// The number of passes over the words before they are split.
    pub fn stages(&self) -> usize {
        self.lag_count + usize::from(self.center.is_some())
    }

    fn with_lag(mut self, lag: usize) -> Self {
        self.lags[self.lag_count] = lag;
        Self { lag_count: self.lag_count + 1, center: None, gather_exponent: false, ..self }
    }
}

struct Sampler<'a, const W: usize> {
    words: &'a [[u8; W]],
    info: &'a WordInfo,
}

impl<const W: usize> Sampler<'_, W> {
    /// Adds the best lag for as long as one helps.
    fn choose(&self) -> Plan {
        let plain = Plan { gather_exponent: self.info.has_long_exponent, ..Plan::default() };
        if self.words.len() < 8 * RUN {
            return plain;
        }
        let lags = self.info.neighbours.iter().copied().filter(|&lag| lag <= self.words.len() / 2);
        let predictable = self.has_alike_neighbours(lags.clone());
        // Negative integers would tell their sign again in each upper plane.
        let is_negative = |word: &[u8; W]| word[W - 1] >= 0x80;
        let foldable = !self.info.is_float
            && W > 1
            && self.runs(MAX_POINTS).any(|at| self.words[at..at + RUN].iter().any(is_negative));
        if !predictable && !foldable {
            return plain;
        }
        let mut best = (self.cost(&mut self.points(&plain), plain.gather_exponent), plain);
        let try_fold = |plan: Plan| {
            let mut points = self.points(&plan);
            let center = (W > 1).then(|| self.fold(&mut points));
            (self.cost(&mut points, false), Plan { center, ..plan })
        };
        if foldable {
            best = Some(try_fold(plain)).filter(|rival| clearly_less(rival.0, best.0)).unwrap_or(best);
        }
        for _ in 0..if predictable { MAX_LAGS } else { 0 } {
            match lags.clone().map(|lag| try_fold(best.1.with_lag(lag))).min_by_key(|(cost, _)| *cost) {
                Some(rival) if clearly_less(rival.0, best.0) => best = rival,
                _ => break,
            }
        }
        // The steps of sorted data have no sign to fold.
        let needless_fold = best.1.lag_count > 0 && self.cost(&mut self.points(&best.1), false) <= best.0;
        if needless_fold { Plan { center: None, ..best.1 } } else { best.1 }
    }

    fn runs(&self, most_points: usize) -> impl Iterator<Item = usize> + Clone {
        // The first words have no neighbours, and would look far more common than they are.
        let runs = (self.words.len() / 8).clamp(7 * RUN, most_points) / RUN;
        spread(self.words.len() - RUN, runs, RUN).map(|at| at + RUN)
    }

    /// A quick test that spares weights the rest: whether words differ less from a neighbour than from a stranger.
    fn has_alike_neighbours(&self, mut lags: impl Iterator<Item = usize>) -> bool {
        let runs = self.runs(MAX_POINTS / 2);
        // Floats that merely share their sign gain nothing.
        let compared = u64::MAX >> (64 - 8 * W + usize::from(self.info.is_float));
        let difference_bits = |at: usize, other: usize| -> u32 {
            let pairs = self.words[at..at + RUN].iter().zip(&self.words[other..]);
            pairs
                .map(|(&a, &b)| {
                    64 - zigzag::<W>((value(a) & compared).wrapping_sub(value(b) & compared)).leading_zeros()
                })
                .sum()
        };
        let points = (runs.clone().count() * RUN) as u32;
        let others = runs.clone().cycle().skip(runs.clone().count() / 2 - 1);
        let strangers: u32 = runs.clone().zip(others).map(|(at, other)| difference_bits(at, other)).sum();
        let margin = if self.info.is_float { points } else { points / 2 };
        lags.any(|lag| {
            let neighbour = |at: usize| at.checked_sub(lag).unwrap_or((at + lag).min(self.words.len() - RUN));
            runs.clone().map(|at| difference_bits(at, neighbour(at))).sum::<u32>() + margin < strangers
        })
    }

    /// What the plan's lags leave of the sample.
    fn points(&self, plan: &Plan) -> Points {
        // Each subset of the lags names a word to add or to subtract. Before the first word, all is zero.
        let mut points = Points { values: [0; MAX_POINTS], len: self.runs(MAX_POINTS).count() * RUN };
        for subset in 0..1_usize << plan.lag_count {
            let distance: usize = plan.lags().iter().enumerate().map(|(bit, lag)| (subset >> bit & 1) * lag).sum();
            let flip = u64::from(subset.count_ones() % 2).wrapping_neg();
            for (run, at) in points.values.as_chunks_mut::<RUN>().0.iter_mut().zip(self.runs(MAX_POINTS)) {
                if let Some(words) = at.checked_sub(distance).and_then(|start| self.words[start..].first_chunk::<RUN>())
                {
                    for (point, &word) in run.iter_mut().zip(words) {
                        *point = point.wrapping_add((value(word) ^ flip).wrapping_sub(flip));
                    }
                }
            }
        }
        points
    }

    /// Folds the points around their median, and returns it.
    fn fold(&self, points: &mut Points) -> u64 {
        let mut few: [i64; 31] =
            std::array::from_fn(|index| (points.values[index * points.len / 31] << (64 - 8 * W)) as i64);
        let center = (*few.select_nth_unstable(15).1 >> (64 - 8 * W)) as u64;
        points.values.iter_mut().for_each(|point| *point = zigzag::<W>(point.wrapping_sub(center)));
        center
    }

    /// The entropy of a word, as a mask of the zeros and a byte in each plane for the others.
    fn cost(&self, points: &mut Points, gather_exponent: bool) -> u64 {
        let (all, mut others, mut bits) = (points.len, 0, 0);
        for index in 0..all {
            let point = points.values[index] << (64 - 8 * W);
            // A rotation fills the planes as the split will, but for the place of the sign.
            let point = if gather_exponent { point << 1 | point >> 63 << (64 - 8 * W) } else { point };
            (points.values[others], bits) = (point, bits | point);
            others += usize::from(point != 0);
        }
        let whole = weighted_log2(others as u32);
        let mut cost = weighted_log2(all as u32).saturating_sub(weighted_log2((all - others) as u32) + whole);
        for shift in (64 - 8 * W..64).step_by(8).filter(|shift| (bits >> shift) as u8 != 0) {
            let (mut counts, mut saved) = ([0_u8; 256], 0);
            for point in &points.values[..others] {
                let count = &mut counts[usize::from((point >> shift) as u8)];
                saved += i64::from(SAVINGS[usize::from(*count)]);
                *count = count.wrapping_add(1);
            }
            cost += whole.saturating_add_signed(-saved).saturating_sub(NEW_SYMBOL);
        }
        cost / all as u64
    }
}

/// A sample's words. The bits above a word's own are arbitrary.
struct Points {
    values: [u64; MAX_POINTS],
    len: usize,
}

/// By how much one more of a byte lowers a sample's bits, given how often it was seen before.
static SAVINGS: [i32; MAX_POINTS] = {
    let (mut savings, mut seen) = ([-(NEW_SYMBOL as i32); MAX_POINTS], 1);
    while seen < MAX_POINTS {
        savings[seen] = (weighted_log2(seen as u32 + 1) - weighted_log2(seen as u32)) as i32;
        seen += 1;
    }
    savings
};

/// Whether a stage saves more than the sample's noise, and enough for its time.
fn clearly_less(cost: u64, than: u64) -> bool {
    cost + than / 64 + BIT / 32 < than
}
