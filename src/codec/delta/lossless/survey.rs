//! Chooses how to code words against their base, from a sample of both.

use super::Pair;
use super::entropy::{Histogram, integer_bits, split_bits};
use super::word_type::WordType;
use crate::codec::exact::sample::spread;
use crate::kernel::Level;
use crate::kernel::delta::grid::{ESCAPE, Grid};
use crate::kernel::delta::subtract::Ordinals;
use crate::kernel::delta::used_bits;

/// Points are taken in runs, which share their cache lines.
const RUNS: usize = 64;
const RUN: usize = 8;
/// If at most one word in this many changed, a mask is the fastest way, and about the smallest.
const SPARSE: usize = 4;
/// A mask is not weighed unless one word in this many is as it was.
const FEW_SAME: usize = 64;
/// A slower coding must save this share of the size.
const MIN_SAVING: f64 = 1.0 / 64.0;
/// What byte planes lose, in bits for each word, against [`integer_bits`].
const PLANE_LOSS: f64 = 0.125;
/// The search for a grid starts at a step of the mean move over 2 to this power.
const FIRST_FINENESS: u32 = 1;
/// The bits for each word that a finer step must save. Its symbols are more, and so slower.
const FINER_SAVING: f64 = 0.04;
/// The bits for each word that a coarser step must save, so that the search does not follow the sample's noise.
const COARSER_SAVING: f64 = 0.01;
/// A cut is tried at this many exponents after the grid's.
const CUTS: usize = 3;
/// About what the table of a second class takes.
const CLASS_TABLE_BITS: f64 = 8.0 * 24.0;

/// How words are stored.
#[derive(Clone, Copy)]
pub(super) enum Coding {
    /// As they are, without the base.
    Values,
    /// As differences in last places.
    Subtracted(Ordinals),
    /// As moves on a grid, with the key at which a second class of symbols starts, or 0.
    Grid { grid: Grid, cut: u8 },
}

struct Estimate {
    coding: Coding,
    /// For all the sample's points.
    bits: f64,
}

#[derive(Clone, Copy)]
struct Point {
    base: u64,
    word: u64,
    /// The word before it.
    left: u64,
    /// The base and the word a row before it. With no rows, those before it.
    base_above: u64,
    above: u64,
}

pub(super) struct Survey {
    word_type: WordType,
    word_count: usize,
    /// The low bits that no word uses.
    shift: u32,
    /// Whether EXACT's stages could predict a word from the one above.
    has_rows: bool,
    points: Vec<Point>,
}

impl Survey {
    pub fn new(level: Level, pair: Pair<'_>) -> Self {
        let (word_type, word_count) = (pair.word_type, pair.count());
        let row = pair.row().filter(|&row| row <= word_count / 2);
        let lag = row.unwrap_or(1);
        let point = |at: usize| Point {
            base: pair.base_at(at),
            word: pair.word_at(at),
            left: pair.word_at(at.saturating_sub(1)),
            base_above: pair.base_at(at.saturating_sub(lag)),
            above: pair.word_at(at.saturating_sub(lag)),
        };
        let mut points = Vec::with_capacity(RUNS * RUN);
        if word_count - lag < RUNS * RUN {
            points.extend((0..word_count).map(point));
        } else {
            for start in spread(word_count - lag, RUNS, RUN) {
                points.extend((lag + start..lag + start + RUN).map(point));
            }
        }
        let may_shift = points.iter().all(|point| point.word & 1 == 0);
        let used = if may_shift { used_bits(level, word_type.width, pair.words) } else { 1 };
        let shift = used.trailing_zeros().min(word_type.max_shift());
        Self { word_type, word_count, shift, has_rows: row.is_some(), points }
    }

    /// The coding for all the words, or `None` if it is better to leave out those that did not change.
    pub fn plan(mut self) -> Option<Coding> {
        let all = self.points.len();
        let same = self.points.iter().filter(|point| point.word == point.base).count();
        if SPARSE * (all - same) <= all {
            return None;
        }
        let unmasked = self.best();
        if FEW_SAME * same < all {
            return Some(unmasked.coding);
        }
        self.points.retain(|point| point.word != point.base);
        self.has_rows = false;
        let masked_bits = split_bits((all - same) as f64, same as f64) + self.best().bits;
        // Words that are stored as they are gain nothing from the base, so then a mask needs no margin.
        let margin = if matches!(unmasked.coding, Coding::Values) { 0.0 } else { MIN_SAVING / 4.0 };
        (masked_bits > unmasked.bits * (1.0 - margin)).then_some(unmasked.coding)
    }

    /// The coding for all the words.
    pub fn coding(&self) -> Coding {
        self.best().coding
    }

    fn best(&self) -> Estimate {
        let values = Estimate { coding: Coding::Values, bits: self.value_bits() };
        let mut best = self.subtracted();
        if let Some(grid) = self.best_grid(values.bits).filter(|grid| grid.bits < best.bits) {
            best = grid;
        }
        if best.bits < values.bits * (1.0 - MIN_SAVING) { best } else { values }
    }

    /// The words by themselves, plain or predicted from a neighbour.
    fn value_bits(&self) -> f64 {
        let ordinals = self.word_type.ordinals(self.shift);
        let points = self.points.iter();
        let plain = match self.word_type.mantissa_bits {
            Some(mantissa_bits) => {
                let exponents = Histogram::of(points.clone().map(|point| (point.word >> mantissa_bits) as u8));
                let negative = points.clone().filter(|point| point.word >> (self.word_type.bits() - 1) != 0).count();
                let nonzero = points.clone().filter(|point| point.word << (65 - self.word_type.bits()) != 0).count();
                // Shorter exponents have brought the sign along.
                let has_own_sign = self.word_type.exponent_bits() >= 8;
                let signs =
                    if has_own_sign { split_bits(negative as f64, (points.len() - negative) as f64) } else { 0.0 };
                exponents.bits() + signs + f64::from(mantissa_bits - self.shift) * nonzero as f64
            }
            None => self.plane_bits(points.clone().map(|point| ordinals.distance(point.word, 0))),
        };
        // A few points have no neighbours but themselves, and would look far more common than they are.
        if points.len() < RUNS {
            return plain;
        }
        let mut bits =
            plain.min(self.plane_bits(points.clone().map(|point| ordinals.distance(point.word, point.left))));
        if self.has_rows {
            bits = bits.min(self.plane_bits(points.map(|point| ordinals.distance(point.word, point.above))));
        }
        bits
    }

    fn plane_bits(&self, integers: impl Iterator<Item = i64>) -> f64 {
        let integers: Vec<i64> = integers.collect();
        integer_bits(integers.iter().copied())
            + PLANE_LOSS * integers.iter().filter(|&&integer| integer != 0).count() as f64
    }

    fn subtracted(&self) -> Estimate {
        let ordinals = self.word_type.ordinals(self.shift);
        let difference = |point: &Point| ordinals.distance(point.word, point.base);
        let mut bits = self.plane_bits(self.points.iter().map(difference));
        if self.has_rows {
            let from_above = |point| difference(point).wrapping_sub(ordinals.distance(point.above, point.base_above));
            bits = bits.min(self.plane_bits(self.points.iter().map(from_above)));
        }
        Estimate { coding: Coding::Subtracted(ordinals), bits }
    }

    /// Halves or doubles the step for as long as that helps. `value_bits` is the price of all points escaping.
    fn best_grid(&self, value_bits: f64) -> Option<Estimate> {
        let kept_bits = self.word_type.mantissa_bits? - self.shift;
        let first = (self.mean_move_exponent()? + kept_bits).saturating_sub(FIRST_FINENESS);
        let first = first.clamp(1, self.word_type.max_exponent() as u32);
        let escape_bits = value_bits / self.points.len() as f64;
        let estimate = |exponent| Some(self.on_grid(self.word_type.grid(self.shift, exponent)?, escape_bits));
        let mut best = estimate(first)?;
        for (direction, saving) in [(-1, FINER_SAVING), (1, COARSER_SAVING)] {
            let mut exponent = first;
            while let Some(next) = estimate(exponent.wrapping_add_signed(direction))
                && next.bits < best.bits - saving * self.points.len() as f64
            {
                best = next;
                exponent = exponent.wrapping_add_signed(direction);
            }
            if exponent != first {
                break;
            }
        }
        Some(best)
    }

    /// The exponent field of the mean distance that a float moved, without the few that moved most.
    fn mean_move_exponent(&self) -> Option<u32> {
        let (bits, mantissa_bits) = (self.word_type.bits(), self.word_type.mantissa_bits?);
        // Narrower floats keep their own bias, and are lifted clear of the subnormals.
        let lift = if bits == 64 { 0 } else { 512 };
        let widen = |word: u64| {
            let magnitude = (word & u64::MAX >> (65 - bits)) << (52 - mantissa_bits);
            f64::from_bits(word >> (bits - 1) << 63 | (magnitude + (lift << 52)))
        };
        // As bits, floats above zero have the order of their values, and NaNs come last.
        let mut moves: Vec<u64> = self
            .points
            .iter()
            .map(|point| (widen(point.word) - widen(point.base)).abs().min(f64::MAX).to_bits())
            .collect();
        let kept = moves.len() - moves.len() / 32;
        moves.select_nth_unstable(kept - 1);
        // The order of a sum would show in its rounding, so this one is of integers.
        let largest = f64::from_bits(moves[kept - 1]).max(f64::MIN_POSITIVE);
        const UNITS: f64 = (1_u64 << 32) as f64;
        let sum: u64 = moves[..kept].iter().map(|&bits| (f64::from_bits(bits) / largest * UNITS) as u32 as u64).sum();
        let mean = sum as f64 / UNITS / kept as f64 * largest;
        Some((mean.to_bits() >> 52).saturating_sub(lift) as u32)
    }

    fn on_grid(&self, grid: Grid, escape_bits: f64) -> Estimate {
        // The symbols of the bases up to the grid's exponent, of each exponent after that, and of the rest.
        let mut classes = vec![Histogram::new(); CUTS + 1];
        let (mut from_above, mut low_bits, mut escapes) = (Histogram::new(), 0, 0);
        for point in &self.points {
            let (symbol, low_count) = grid.symbol(point.base, point.word);
            let exponent = point.base >> (grid.mantissa_bits + grid.shift) & self.word_type.max_exponent();
            classes[(exponent.saturating_sub(grid.exponent.into()) as usize).min(CUTS)].add(symbol);
            if self.has_rows {
                from_above.add(symbol.wrapping_sub(grid.symbol(point.base_above, point.above).0));
            }
            low_bits += low_count;
            escapes += u32::from(symbol == ESCAPE);
        }
        let other_bits = f64::from(low_bits) + escape_bits * f64::from(escapes);
        let mut bits = other_bits + Histogram::merged(&classes).bits();
        if self.has_rows {
            bits = bits.min(other_bits + from_above.bits());
        }
        match self.best_cut(grid, &classes) {
            Some((cut, symbol_bits)) if other_bits + symbol_bits < bits * (1.0 - MIN_SAVING) => {
                Estimate { coding: Coding::Grid { grid, cut }, bits: other_bits + symbol_bits }
            }
            _ => Estimate { coding: Coding::Grid { grid, cut: 0 }, bits },
        }
    }

    /// The key at which to part the symbols in two, and the bits that they then take.
    fn best_cut(&self, grid: Grid, classes: &[Histogram]) -> Option<(u8, f64)> {
        // A key has only the start of a longer exponent.
        let key_shift = 8_u32.checked_sub(self.word_type.exponent_bits())?;
        let table_bits = CLASS_TABLE_BITS * self.points.len() as f64 / self.word_count as f64;
        let try_cut = |cut: usize| {
            let above = Some(Histogram::merged(&classes[cut..])).filter(|above| above.total() > 0)?;
            let bits = Histogram::merged(&classes[..cut]).bits() + above.bits() + table_bits;
            Some((((grid.exponent + cut as u32) << key_shift) as u8, bits))
        };
        (1..=CUTS).map_while(try_cut).min_by(|a, b| a.1.total_cmp(&b.1))
    }
}
