//! Finds the grid that a sample of floats lies on.
//!
//! It uses only the four operations of IEEE 754, in a fixed order, so every CPU finds the same one.

use crate::codec::exact::sample::BIT;
use crate::kernel::exact::predict::zigzag;
use crate::kernel::exact::scaled::{Grid, MAX_INDEX, nearest};

/// With fewer distinct values than this, a grid may fit by chance.
pub(super) const TELLING_VALUES: usize = 8;
/// One value in this many may be off the grid.
const VALUES_PER_EXCEPTION: usize = 12;
/// One value in this many at either end is left out, since an outlier would set the scale.
const VALUES_PER_OUTLIER: usize = 32;
/// How far a value may be from its point, in units of noise. A formula rounds a few times.
const TOLERANCE: f64 = 3.0;
/// The finest spacing, in units of noise. A finer one saves less than a bit.
const MIN_SPACING: f64 = 2.0;
/// Float64 holds the powers of ten up to this one exactly.
const MAX_DECIMALS: usize = 22;
/// Euclid's algorithm is run on this many of the smallest gaps, which hardly ever share a factor,
const EUCLID_GAPS: usize = 5;
/// and on the next ones up to this often, in case an exception was among them.
const EUCLID_TRIES: usize = 3;
/// About what it takes to say where a correction is and which way it goes, beside its length.
const CORRECTION_BITS: u64 = 2;
/// Values of very different sizes all seem to lie on a coarse grid, the small ones at 0, but their corrections are longer.
const MAX_CORRECTION_BITS: u64 = 8 * BIT;

/// A grid, and how well a sample suits it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Fit {
    pub grid: Grid,
    /// The index of a typical value.
    pub middle: i32,
    /// What the corrections take for each value, in units of [`BIT`].
    pub correction_bits: u64,
}

/// Whether the format allows a grid for floats of `width` bytes. Then no point is NaN, whose bits differ between CPUs.
pub(super) fn is_sound(Grid { step, offset, divisor }: Grid, width: usize) -> bool {
    let most = if width == 4 { f32::MAX.into() } else { f64::MAX };
    step > 0.0 && step <= most && offset.abs() <= most && (1.0..=most).contains(&divisor)
}

/// The grid of distinct, finite, rising values that came from floats of `width` bytes.
pub(super) fn grid(values: &[f64], width: usize) -> Option<Fit> {
    let outliers = values.len() / VALUES_PER_OUTLIER;
    let values = &values[outliers..values.len() - outliers];
    let [least, .., greatest] = *values else { return None };
    let epsilon = if width == 4 { f32::EPSILON.into() } else { f64::EPSILON };
    let noise = epsilon * least.abs().max(greatest.abs());
    if !noise.is_normal() || !(greatest - least).is_finite() {
        return None;
    }
    let values = Values { values, width, noise };
    values.decimal().or_else(|| values.binary()).or_else(|| values.any_step())
}

struct Values<'a> {
    values: &'a [f64],
    width: usize,
    /// One or two last places of the largest value.
    noise: f64,
}

/// A distance, and how far off it may be.
#[derive(Clone, Copy)]
struct Inexact {
    value: f64,
    error: f64,
}

impl Values<'_> {
    fn middle(&self) -> f64 {
        self.values[self.values.len() / 2]
    }

    fn range(&self) -> f64 {
        self.values[self.values.len() - 1] - self.values[0]
    }

    /// Whether a number of units is near enough to a whole one.
    fn is_whole(&self, units: f64, units_in_one: f64) -> bool {
        // The cap keeps the chance of passing by luck to a half.
        (units - nearest(units)).abs() <= (TOLERANCE * self.noise * units_in_one).min(0.25)
    }

    /// If nearly all values lie a whole number of units from `origin`: that number for one of them, and the greatest
    /// common divisor of the distances between them.
    fn in_units(&self, origin: f64, units_in_one: f64) -> Option<(f64, f64)> {
        let units = self.values.iter().map(|value| (value - origin) * units_in_one);
        let mut exceptions = units.clone().filter(|&units| !self.is_whole(units, units_in_one));
        if exceptions.nth(self.values.len() / VALUES_PER_EXCEPTION).is_some() {
            return None;
        }
        let mut whole = units.filter(|&units| self.is_whole(units, units_in_one)).map(nearest);
        let first = whole.next()?;
        let mut divisor = 0;
        for units in whole {
            divisor = greatest_common_divisor((units - first) as u64, divisor);
            if divisor == 1 {
                break;
            }
        }
        (divisor > 0).then_some((first, divisor as f64))
    }

    /// Numbers that were written with a few decimals, or multiples of such a number.
    fn decimal(&self) -> Option<Fit> {
        let powers = std::iter::successors(Some(1.0), |power| Some(10.0 * power)).take(MAX_DECIMALS + 1);
        let (divisor, (first, step)) = powers
            .skip_while(|power| power * self.range() < 0.5)
            .take_while(|power| power * self.noise * MIN_SPACING <= 1.0)
            .find_map(|power| Some((power, self.in_units(0.0, power)?)))?;
        // A formula with no offset is only matched by a grid with none, so indices count from 0 where they can.
        let counts_from_zero = (first.abs() + self.range() * divisor) / step < MAX_INDEX / 2.0;
        let offset = if counts_from_zero { first % step } else { first };
        let multiplied = Grid { step: step / divisor, offset: offset / divisor, divisor: 1.0 };
        let in_float32 = Grid { step: (multiplied.step as f32).into(), ..multiplied };
        self.best([multiplied, Grid { step, offset, divisor }, in_float32])
    }

    /// Multiples of a power of two, with any offset, as fixed-point numbers and GRIB's packing give.
    fn binary(&self) -> Option<Fit> {
        // The value nearest to zero has kept the most of the offset's bits.
        let origin = self.values.iter().copied().min_by(|a, b| a.abs().total_cmp(&b.abs()))?;
        // Clearing the mantissa rounds down to a power of two.
        let mean_gap = self.range() / (self.values.len() - 1) as f64;
        let coarsest = f64::from_bits(mean_gap.to_bits() & f64::INFINITY.to_bits());
        let (unit, (_, multiple)) = std::iter::successors(Some(2.0 * coarsest), |unit| Some(unit / 2.0))
            .take_while(|&unit| unit >= MIN_SPACING * self.noise)
            .find_map(|unit| Some((unit, self.in_units(origin, unit.recip())?)))?;
        self.best([Grid { step: unit * multiple, offset: origin, divisor: 1.0 }])
    }

    /// Multiples of any step, with any offset.
    fn any_step(&self) -> Option<Fit> {
        if self.values.len() < TELLING_VALUES {
            return None;
        }
        let gaps = self.values.windows(2).map(|pair| pair[1] - pair[0]);
        // Positive floats sort as their bits do. A gap within the noise is one point that was rounded in two ways.
        let mut gaps: Vec<u64> = gaps.map(f64::to_bits).collect();
        gaps.retain(|&gap| f64::from_bits(gap) > MIN_SPACING * self.noise);
        let smallest = gaps.len().min(EUCLID_TRIES * EUCLID_GAPS);
        gaps.select_nth_unstable(smallest.checked_sub(1)?);
        gaps[..smallest].sort_unstable();
        (0..smallest / EUCLID_GAPS).find_map(|attempt| {
            let few = gaps[attempt * EUCLID_GAPS..][..EUCLID_GAPS].iter();
            let mut few = few.map(|&gap| Inexact { value: f64::from_bits(gap), error: self.noise });
            let rough = few.next().and_then(|first| few.try_fold(first, common_step))?;
            gaps.sort_unstable();
            self.with_step(self.refine(rough, &gaps))
        })
    }

    /// A distance of `n` steps tells the step `n` times as well, which lets the steps in a longer one be counted.
    fn refine(&self, mut step: Inexact, rising_gaps: &[u64]) -> f64 {
        let from_middle = self.values[self.values.len() / 2..].iter().map(|value| value - self.middle());
        for distance in rising_gaps.iter().copied().map(f64::from_bits).chain(from_middle) {
            let steps = nearest(distance / step.value);
            let error = self.noise + steps * step.error;
            let is_multiple = error < step.value / 2.0 && (distance - steps * step.value).abs() <= error;
            if is_multiple && self.noise < steps * step.error {
                step = Inexact { value: distance / steps, error: self.noise / steps };
            }
        }
        step.value
    }

    /// The best of the grids that a formula with about this step may have had.
    fn with_step(&self, step: f64) -> Option<Fit> {
        let fitted = self.least_squares(Grid { step, offset: self.middle(), divisor: 1.0 })?;
        // With no offset, the value farthest from zero tells the step to a last place or so.
        let farthest = self.values[0].abs().max(self.values[self.values.len() - 1].abs());
        let step = farthest / nearest(farthest / fitted.step);
        let times = |step: f64| Grid { step, offset: 0.0, divisor: 1.0 };
        let [below, rounded, above] = match self.width {
            4 => [(step as f32).next_down(), step as f32, (step as f32).next_up()].map(f64::from),
            _ => [step.next_down(), step, step.next_up()],
        };
        let whole_divisor = nearest(step.recip());
        let divided = Grid { step: 1.0, offset: 0.0, divisor: whole_divisor };
        self.best([times(rounded), times(whole_divisor.recip()), times(below), times(above), divided, fitted])
    }

    /// Moves the grid to the line that best fits the values near it. `None` if too many are not.
    fn least_squares(&self, grid: Grid) -> Option<Grid> {
        let [mut count, mut sum_x, mut sum_y, mut sum_xx, mut sum_xy] = [0.0; 5];
        let tolerance = (2.0 * TOLERANCE * self.noise).min(grid.step / 4.0);
        for &value in self.values {
            let x = nearest(grid.index_of(value));
            let y = value - grid.offset - x * grid.step;
            if y.abs() <= tolerance {
                count += 1.0;
                sum_x += x;
                sum_y += y;
                sum_xx += x * x;
                sum_xy += x * y;
            }
        }
        if self.values.len() - count as usize > self.values.len() / VALUES_PER_EXCEPTION {
            return None;
        }
        let slope = (count * sum_xy - sum_x * sum_y) / (count * sum_xx - sum_x * sum_x);
        Some(Grid { step: grid.step + slope, offset: grid.offset + (sum_y - slope * sum_x) / count, ..grid })
    }

    /// The first of the grids whose corrections take least.
    fn best(&self, grids: impl IntoIterator<Item = Grid>) -> Option<Fit> {
        let mut best: Option<Fit> = None;
        for grid in grids.into_iter().filter(|&grid| is_sound(grid, self.width)) {
            let middle = nearest(grid.index_of(self.middle()));
            if !(middle.abs() + self.range() / grid.spacing()).lt(&MAX_INDEX) {
                continue;
            }
            let correction_bits = self.correction_bits(grid);
            if correction_bits < best.map_or(MAX_CORRECTION_BITS, |best| best.correction_bits) {
                best = Some(Fit { grid, middle: middle as i32, correction_bits });
            }
            if correction_bits == 0 {
                break;
            }
        }
        best
    }

    fn correction_bits(&self, grid: Grid) -> u64 {
        let bits = |&value: &f64| {
            let index = nearest(grid.index_of(value));
            let correction = match self.width {
                4 => zigzag::<4>(u64::from((value as f32).to_bits()).wrapping_sub(grid.point::<4>(index))),
                _ => zigzag::<8>(value.to_bits().wrapping_sub(grid.point::<8>(index))),
            };
            // -0.0 is the one value that lies on a point and needs all its bits, and it is only one among many.
            if correction == 0 || value == 0.0 && index == 0.0 {
                0
            } else {
                CORRECTION_BITS + u64::from(correction.ilog2())
            }
        };
        self.values.iter().map(bits).sum::<u64>() * BIT / self.values.len() as u64
    }
}

fn greatest_common_divisor(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// Euclid's algorithm on inexact numbers. `None` if the errors outgrow the remainders before one of those is zero.
fn common_step(mut step: Inexact, mut other: Inexact) -> Option<Inexact> {
    loop {
        let times = nearest(other.value / step.value);
        let rest = Inexact { value: (other.value - times * step.value).abs(), error: other.error + times * step.error };
        if !rest.error.lt(&(step.value / 4.0)) {
            return None;
        }
        if rest.value <= rest.error {
            return Some(step);
        }
        other = step;
        step = rest;
    }
}
