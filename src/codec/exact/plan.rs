//! Chooses a chunk's transforms from a sample of its words.

use super::sample::{BIT, Histogram, spread, weighted_log2};
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::exact::predict::{value, zigzag};
use crate::kernel::exact::with_width;

pub(super) const MAX_LAGS: usize = 3;
const MAX_POINTS: usize = 512;
/// Points are taken in runs of this many, which share their cache lines.
const RUN: usize = 8;

/// The bytes in a word: an element, or one part of a complex one.
pub(super) fn word_width(dtype: DType) -> Result<usize> {
    Ok(dtype.width()? >> u8::from(dtype.is_complex()))
}

/// What the type and the shape tell the encoder.
pub(in crate::codec) struct Layout {
    pub width: usize,
    pub is_float: bool,
    /// Whether the exponent has 8 bits or more.
    has_long_exponent: bool,
    /// The distances, in words, to the neighbours along the last dimensions.
    neighbours: Vec<usize>,
}

impl Layout {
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
    pub fn choose(layout: &Layout, words: &[u8]) -> Self {
        with_width!(layout.width, W => Sampler::<W> { words: words.as_chunks().0, layout }.choose())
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
    layout: &'a Layout,
}

impl<const W: usize> Sampler<'_, W> {
    /// Adds the best lag for as long as one helps.
    fn choose(&self) -> Plan {
        let plain = Plan { gather_exponent: self.layout.has_long_exponent, ..Plan::default() };
        if self.words.len() < 8 * RUN {
            return plain;
        }
        let lags = self.layout.neighbours.iter().copied().filter(|&lag| lag <= self.words.len() / 2);
        let (predictable, foldable) = (self.has_alike_neighbours(lags.clone()), !self.layout.is_float && W > 1);
        if !predictable && !foldable {
            return plain;
        }
        let mut best = self.judge(plain, foldable);
        for _ in 0..if predictable { MAX_LAGS } else { 0 } {
            let rivals = lags.clone().map(|lag| self.judge(best.1.with_lag(lag), W > 1));
            match rivals.min_by_key(|(cost, _)| *cost) {
                Some(rival) if clearly_less(rival.0, best.0) => best = rival,
                _ => break,
            }
        }
        best.1
    }

    fn runs(&self, most_points: usize) -> impl Iterator<Item = usize> + Clone {
        spread(self.words.len(), (self.words.len() / 8).clamp(8 * RUN, most_points) / RUN, RUN)
    }

    /// A quick test that spares weights the rest: whether words differ less from a neighbour than from a stranger.
    fn has_alike_neighbours(&self, mut lags: impl Iterator<Item = usize>) -> bool {
        let runs = self.runs(MAX_POINTS / 4);
        let difference_bits = |at: usize, other: usize| -> u32 {
            let pairs = self.words[at..at + RUN].iter().zip(&self.words[other..]);
            pairs.map(|(&a, &b)| 64 - zigzag::<W>(value(a).wrapping_sub(value(b))).leading_zeros()).sum()
        };
        let points = (runs.clone().count() * RUN) as u32;
        let others = runs.clone().cycle().skip(runs.clone().count() / 2 - 1);
        let strangers: u32 = runs.clone().zip(others).map(|(at, other)| difference_bits(at, other)).sum();
        let margin = if self.layout.is_float { points } else { points / 2 };
        lags.any(|lag| {
            let neighbour = |at: usize| at.checked_sub(lag).unwrap_or((at + lag).min(self.words.len() - RUN));
            runs.clone().map(|at| difference_bits(at, neighbour(at))).sum::<u32>() + margin < strangers
        })
    }

    /// The cost of a word under the plan, or under the plan with a fold if that is allowed and better.
    fn judge(&self, plan: Plan, may_fold: bool) -> (u64, Plan) {
        let (mut points, mut len) = ([0; MAX_POINTS], 0);
        for at in self.runs(MAX_POINTS) {
            points[len..len + RUN].copy_from_slice(&self.residuals(plan.lags(), at as isize));
            len += RUN;
        }
        let points = &mut points[..len];
        if plan.gather_exponent {
            // A rotation fills the planes as the split will, but for the place of the sign.
            points.iter_mut().for_each(|point| *point = *point << 1 | *point >> (8 * W - 1));
        }
        let cost = Self::cost(points);
        if !may_fold {
            return (cost, plan);
        }
        let center = *points.select_nth_unstable_by_key(len / 2, |point| (point << (64 - 8 * W)) as i64).1;
        points.iter_mut().for_each(|point| *point = zigzag::<W>(point.wrapping_sub(center)));
        let folded = Self::cost(points);
        // Only folding keeps the upper planes of small negative residuals from telling their sign again and again.
        if clearly_less(folded, cost) { (folded, Plan { center: Some(center), ..plan }) } else { (cost, plan) }
    }

    /// What the lags leave of the run at `at`. Before the first word, all is zero.
    fn residuals(&self, lags: &[usize], at: isize) -> [u64; RUN] {
        let Some((&lag, lags)) = lags.split_first() else {
            return std::array::from_fn(|offset| {
                self.words.get((at + offset as isize) as usize).map_or(0, |&word| value(word))
            });
        };
        let (now, before) = (self.residuals(lags, at), self.residuals(lags, at - lag as isize));
        std::array::from_fn(|offset| now[offset].wrapping_sub(before[offset]))
    }

    /// The entropy of a word, as a mask of the zeros and a byte in each plane for the others.
    fn cost(points: &[u64]) -> u64 {
        let bits = points.iter().fold(0, |bits, point| bits | point);
        let all = points.len() as u32;
        let zeros = points.iter().filter(|&&point| point << (64 - 8 * W) == 0).count() as u32;
        let mut cost = weighted_log2(all).saturating_sub(weighted_log2(zeros) + weighted_log2(all - zeros));
        for shift in (0..8 * W).step_by(8).filter(|shift| (bits >> shift) as u8 != 0) {
            let mut plane = Histogram { total: all - zeros, ..Histogram::EMPTY };
            points.iter().for_each(|point| plane.counts[usize::from((point >> shift) as u8)] += 1);
            plane.counts[0] -= zeros;
            cost += plane.entropy() * u64::from(plane.total);
        }
        cost / u64::from(all)
    }
}

/// Whether a stage saves more than the sample's noise, and enough for its time.
fn clearly_less(cost: u64, than: u64) -> bool {
    cost + than / 64 + BIT / 32 < than
}
