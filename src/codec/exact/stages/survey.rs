//! Chooses the stages for a run of words from a sample of them.
//!
//! Each of the [`CANDIDATES`] estimates its [`resolution`], and the coarsest wins.

use super::resolution::{self, bits, log2, mean};
use super::sample::Sample;
use super::scaled::{self, Grids, GroupFit};
use super::table::{self, BYTE_ENTRIES, MAX_CHANNELS, ONE_CHANNEL};
use super::{fit, pilot};
use crate::codec::exact::info::{Axis, WordInfo};
use crate::codec::exact::sample::Saving;
use crate::kernel::exact::scaled::{Grid, nearest};

const CANDIDATES: [fn(&Survey<'_>) -> Option<Candidate>; 4] = [one_grid, grid_per_group, ranks, shifted];

/// With fewer words, the survey would take longer than coding them, and a stage's header much of the gain.
const MIN_WORDS: usize = 512;
const MAX_POINTS: usize = 256;
const WORDS_PER_POINT: usize = 8;
/// A word is common enough to be a fill value if it is at one point in this many, and at two or more.
const POINTS_PER_FILL: usize = 128;
/// Among words that do not predict each other, a fill value must be this share of them.
const FREQUENT_FILL: Saving = Saving::one_in(32);
/// The fewest words that are tried with a grid of their own. Fitting one takes as long as coding this many.
const MIN_GROUP_WORDS: usize = 256;
/// A table needs one point in this many to repeat another. With fewer, the number of values is anyone's guess.
const POINTS_PER_REPEAT: usize = 16;
/// Channels have values of their own if points in the same channel are equal this many times as often as others.
const CHANNEL_EVIDENCE: usize = 4;
/// Fewer zero bits are not worth a pass.
const MIN_SHIFT: u32 = 3;
/// How far from a point to look for a hole, and how many such shores are enough.
const SHORE_REACH: usize = 32;
const ENOUGH_SHORES: usize = 24;

// Margins, in bits for each word.
/// Grids that differ between groups spoil the prediction across them, and take time to fit.
const GROUPS_MARGIN: i64 = bits(1);
/// Hashing is slower than arithmetic, and a sample misses the rare values, so a table looks better than it is.
const TABLE_MARGIN: i64 = bits(2);
/// The same for ranks of two bytes, whose table also takes room.
const WIDE_TABLE_MARGIN: i64 = bits(3);
/// Neighbours predict each other if they differ this much less than distant words do.
const PREDICTION_MARGIN: i64 = bits(2);
/// Holes pay for their mask if the jump to the fill value is this much more than that to a neighbour.
const FILL_MARGIN: i64 = bits(2);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mapping {
    Scaled(Grids),
    Table(Axis),
    Shifted,
}

/// The stages that a sample suggests.
#[derive(Clone, Default, PartialEq)]
pub(in crate::codec::exact) struct Stages {
    pub(super) fill: Option<u64>,
    /// The best first. One may turn out not to hold for all the words.
    pub(super) mappings: Vec<Mapping>,
}

impl Stages {
    pub fn survey(info: &WordInfo, words: &[u8]) -> Self {
        let Some(survey) = Survey::new(info, words) else { return Self::default() };
        let mut candidates: Vec<Candidate> = CANDIDATES.iter().filter_map(|propose| propose(&survey)).collect();
        if !candidates.is_empty() {
            let unmapped = survey.own_resolution();
            candidates.retain(|candidate| candidate.resolution >= unmapped);
            candidates.sort_by_key(|candidate| -candidate.resolution);
        }
        let mappings: Vec<Mapping> = candidates.iter().map(|candidate| candidate.mapping).collect();
        Self { fill: survey.common.filter(|&word| survey.is_fill(word, mappings.first())), mappings }
    }

    /// Whether the stages have tables or groups, which need the words that were surveyed in one run.
    pub fn need_one_run(&self) -> bool {
        self.mappings.iter().any(|mapping| *mapping != Mapping::Shifted)
    }
}

struct Candidate {
    mapping: Mapping,
    /// The logarithm of the distance between two values that it tells apart, less its other costs and its margin.
    resolution: i64,
}

struct Survey<'a> {
    info: &'a WordInfo,
    words: &'a [u8],
    count: usize,
    points: usize,
    /// The most common word, if it may be a fill value.
    common: Option<u64>,
    /// The other words.
    sample: Sample<'a>,
    /// Their distinct finite values, rising. There are at least two.
    values: Vec<f64>,
}

impl<'a> Survey<'a> {
    fn new(info: &'a WordInfo, words: &'a [u8]) -> Option<Self> {
        let count = words.len() / info.width;
        if info.width == 1 || count < MIN_WORDS || pilot::is_noise(info, words) {
            return None;
        }
        let points = MAX_POINTS.min(count / WORDS_PER_POINT);
        let mut sample = Sample::take(info, words, points);
        // A NaN comes first among equals, since it is the likeliest to be a fill value.
        let rank = |&(word, seen): &(u64, usize)| (seen, info.value(word).is_nan());
        let common = sample.counts().filter(|&(_, seen)| seen >= (points / POINTS_PER_FILL).max(2)).max_by_key(rank);
        let common = common.map(|(word, _)| word);
        sample.remove(common);
        let values = sample.distinct_values();
        (values.len() >= 2).then_some(Self { info, words, count, points, common, sample, values })
    }

    fn may_be_scaled(&self) -> bool {
        self.info.is_float && self.info.width >= 4
    }

    fn word(&self, at: usize) -> Option<u64> {
        self.info.word(self.words, at)
    }

    /// The places of the sample's words.
    fn places(&self) -> impl Iterator<Item = usize> + Clone {
        Sample::places(self.count, self.points).filter(|&at| self.word(at) != self.common)
    }

    fn own_resolution(&self) -> i64 {
        resolution::of_words(self.info, &self.values, self.sample.used_bits())
    }

    /// The logarithm of the distance between two words as integers, which is what prediction sees without a mapping.
    fn word_distance(&self, a: u64, b: u64) -> i64 {
        // A float's sign is left out, since floats that merely share it gain nothing.
        let magnitude = u64::MAX >> (65 - 8 * self.info.width);
        let key = |word| if self.info.is_float { word & magnitude } else { self.info.sort_key(word) };
        log2(key(a).abs_diff(key(b)).max(1) as f64)
    }

    fn value_distance(&self, a: u64, b: u64) -> i64 {
        log2(self.info.value(a) - self.info.value(b))
    }

    /// The mean distance from a word to the next, where they differ.
    fn between_neighbours(&self, distance: fn(&Self, u64, u64) -> i64) -> Option<i64> {
        let pairs = self.places().filter_map(|at| self.word(at).zip(self.word(at + 1)));
        let pairs = pairs.filter(|&(word, next)| word != next && Some(next) != self.common);
        mean(pairs.map(|(word, next)| distance(self, word, next)))
    }

    fn is_predictable(&self) -> bool {
        let words = self.places().filter_map(|at| self.word(at));
        let distant = mean(words.clone().zip(words.skip(1)).map(|(a, b)| self.word_distance(a, b)));
        let near = self.between_neighbours(Self::word_distance);
        near.zip(distant).is_none_or(|(near, distant)| near + PREDICTION_MARGIN <= distant)
    }

    /// Whether the common word is best taken out: a dark sky or a frozen sea is part of the field, and land is not.
    fn is_fill(&self, common: u64, mapping: Option<&Mapping>) -> bool {
        let value = self.info.value(common);
        if let Some(Mapping::Scaled(Grids::One(fit))) = mapping
            && !is_near_a_point(fit.grid, value)
        {
            return true;
        }
        if !value.is_finite() {
            return true;
        }
        // Without a mapping, the floats near zero are far from it.
        let by_words = matches!(mapping, None | Some(Mapping::Shifted)) && self.is_predictable();
        // Where nothing is predicted, a plain run masks zeros by itself, and a rare word costs little.
        if mapping.is_none() && !by_words && (value == 0.0 || self.sample.len() > FREQUENT_FILL.off(self.points)) {
            return false;
        }
        let distance = if by_words { Self::word_distance } else { Self::value_distance };
        let shore = |at: usize| self.info.find(self.words, at + 1..at + 1 + SHORE_REACH, common).map(|hole| hole - 1);
        let jump = |at: usize| Some(distance(self, self.word(at)?, common));
        let at_shores = mean(self.places().filter_map(shore).take(ENOUGH_SHORES).filter_map(jump));
        // With no shore in reach the holes are a few large regions, which only matter if they stretch the range.
        let jumps = at_shores.or_else(|| self.places().filter_map(jump).min());
        jumps.zip(self.between_neighbours(distance)).is_some_and(|(jump, usual)| jump >= usual + FILL_MARGIN)
    }
}

fn is_near_a_point(grid: Grid, value: f64) -> bool {
    /// In steps. Rounding moves a value less than this, unless the grid is very fine.
    const NEAR: f64 = 1.0 / 16.0;
    let index = grid.index_of(value);
    (index - nearest(index)).abs() <= NEAR
}

fn one_grid(survey: &Survey<'_>) -> Option<Candidate> {
    let fit = survey.may_be_scaled().then(|| fit::grid(&survey.values, survey.info.width))??;
    Some(Candidate { mapping: Mapping::Scaled(Grids::One(fit)), resolution: resolution::of_grid(&fit) })
}

/// Tries a few slices, and a few rows, each by itself.
fn grid_per_group(survey: &Survey<'_>) -> Option<Candidate> {
    /// The groups that are tried, in eighths of the way through.
    const EIGHTHS: [usize; 3] = [4, 1, 7];
    let try_groups = |group_words: usize| {
        let group_len = group_words * survey.info.width;
        let mut fits = Vec::new();
        for eighths in EIGHTHS {
            let group = survey.words.chunks(group_len).nth(survey.count / group_words * eighths / 8)?;
            match scaled::fit_group(survey.info, group, survey.common) {
                GroupFit::Found(fit) => fits.push(fit),
                GroupFit::TooFewValues => {}
                GroupFit::Misfit => return None,
            }
        }
        let resolution = mean(fits.iter().map(resolution::of_grid))? - GROUPS_MARGIN;
        Some(Candidate { mapping: Mapping::Scaled(Grids::PerGroup(group_words, fits[0])), resolution })
    };
    let strides = survey.info.axes().iter().rev().map(|axis| axis.stride);
    let mut lengths =
        strides.filter(|stride| survey.may_be_scaled() && (MIN_GROUP_WORDS..survey.count).contains(stride));
    lengths.find_map(try_groups)
}

fn ranks(survey: &Survey<'_>) -> Option<Candidate> {
    let Survey { info, sample, values, .. } = survey;
    let repeats = sample.len() - sample.counts().count();
    if repeats < (sample.len() / POINTS_PER_REPEAT).max(2) {
        return None;
    }
    let (channels, entries) = by_channel(survey).unwrap_or_else(|| (ONE_CHANNEL, sample.estimate_distinct()));
    let present = survey.count * sample.len() / survey.points;
    if entries > table::most_entries(info.width, present / channels.extent) {
        return None;
    }
    // A plane that is the same in every word costs nothing, so ranks must fill fewer planes than the words do.
    let first = sample.counts().next()?.0;
    let varying_bits = sample.counts().fold(0, |varying, (word, _)| varying | word ^ first);
    if varying_bits.to_le_bytes().iter().filter(|&&byte| byte != 0).count() <= table::rank_width(entries) {
        return None;
    }
    let margin = if entries <= BYTE_ENTRIES { TABLE_MARGIN } else { WIDE_TABLE_MARGIN };
    let spacing = (values[values.len() - 1] - values[0]) / entries as f64;
    Some(Candidate { mapping: Mapping::Table(channels), resolution: log2(spacing) - margin })
}

/// A short axis along which the values differ, as an image's do once it is normalized, and about how many each has.
fn by_channel(survey: &Survey<'_>) -> Option<(Axis, usize)> {
    let axes = survey.info.axes().iter().filter(|axis| axis.stride < survey.count);
    axes.filter(|axis| (2..=MAX_CHANNELS).contains(&axis.extent)).find_map(|&Axis { stride, extent }| {
        let extent = extent.min(survey.count.div_ceil(stride));
        let mut pairs_within = 0;
        let mut entries = 0;
        for channel in 0..extent {
            let places = survey.places().filter(|at| at / stride % extent == channel);
            let sample = Sample::at(survey.info, survey.words, places);
            pairs_within += sample.equal_pairs();
            entries += sample.estimate_distinct();
        }
        let pairs_across = survey.sample.equal_pairs() - pairs_within;
        (pairs_within > CHANNEL_EVIDENCE * pairs_across).then_some((Axis { stride, extent }, entries / extent))
    })
}

/// It changes no resolution, so it comes after every other mapping that is no worse than none.
fn shifted(survey: &Survey<'_>) -> Option<Candidate> {
    let pays = survey.sample.used_bits().trailing_zeros() >= MIN_SHIFT && survey.is_predictable();
    pays.then(|| Candidate { mapping: Mapping::Shifted, resolution: survey.own_resolution() })
}
