//! What the values of a tensor are like.

use bytemuck::cast_slice_mut;

use super::open::OpenTensor;
use crate::array::convert::convert;
use crate::dtype::DType;
use crate::error::Result;

/// The values that are widened to float64 at a time.
const TILE: usize = 4096;
/// Sums are kept in this many parts, so that the compiler can use vectors.
const LANES: usize = 8;
/// The bits of a float64's exponent. By themselves they are the power of two at or below its magnitude.
const EXPONENT: u64 = 0x7FF << 52;

/// The range and the size of a tensor's values.
///
/// Values are taken as float64, and the two parts of a complex element count as two values. The range, the mean and
/// the RMS are those of the finite values, and `None` if there are none.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Statistics {
    finite: Option<Finite>,
    zeros: u64,
    nans: u64,
    infinities: u64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Finite {
    count: u64,
    min: f64,
    max: f64,
    mean: f64,
    rms: f64,
}

impl Statistics {
    /// Reads a tensor of numbers, in bounded memory.
    pub(crate) fn of(mut tensor: OpenTensor<'_>) -> Result<Self> {
        let (dtype, runtime) = (tensor.info.dtype, tensor.runtime);
        let (wide, parts) = if dtype.is_complex() { (DType::Complex128, 2) } else { (DType::Float64, 1) };
        let width = dtype.width()?;
        let mut statistics = Self::default();
        let mut values = Vec::new();
        tensor.source.for_each_piece(&mut |piece| {
            piece.chunks(TILE * width).try_for_each(|tile| {
                values.resize(tile.len() / width * parts, 0.0);
                convert(runtime, dtype, tile, wide, cast_slice_mut(&mut values))?;
                statistics.add(&mut values);
                Ok(())
            })
        })?;
        Ok(statistics)
    }

    /// The least value.
    pub fn min(&self) -> Option<f64> {
        self.finite.map(|finite| finite.min)
    }

    /// The greatest value.
    pub fn max(&self) -> Option<f64> {
        self.finite.map(|finite| finite.max)
    }

    /// The mean.
    pub fn mean(&self) -> Option<f64> {
        self.finite.map(|finite| finite.mean)
    }

    /// The root mean square.
    pub fn rms(&self) -> Option<f64> {
        self.finite.map(|finite| finite.rms)
    }

    /// The number of zeros, of either sign.
    pub fn zeros(&self) -> u64 {
        self.zeros
    }

    /// The number of NaNs.
    pub fn nans(&self) -> u64 {
        self.nans
    }

    /// The number of infinities, of either sign.
    pub fn infinities(&self) -> u64 {
        self.infinities
    }

    fn add(&mut self, values: &mut Vec<f64>) {
        let count = |values: &[f64], is: fn(f64) -> bool| values.iter().filter(|&&value| is(value)).count() as u64;
        self.zeros += count(values, |value| value == 0.0);
        let non_finite = count(values, |value| !value.is_finite());
        if non_finite > 0 {
            let nans = count(values, f64::is_nan);
            self.nans += nans;
            self.infinities += non_finite - nans;
            values.retain(|value| value.is_finite());
        }
        if !values.is_empty() {
            let tile = Finite::of(values);
            self.finite = Some(self.finite.map_or(tile, |so_far| so_far.merged(tile)));
        }
    }
}

impl Finite {
    fn of(values: &[f64]) -> Self {
        let least = |a: f64, b: f64| if b < a { b } else { a };
        let greatest = |a: f64, b: f64| if b > a { b } else { a };
        let min = in_lanes(values, f64::INFINITY, least).into_iter().fold(f64::INFINITY, least);
        let max = in_lanes(values, f64::NEG_INFINITY, greatest).into_iter().fold(f64::NEG_INFINITY, greatest);
        // In units of a power of two near the largest magnitude, the sums neither overflow nor vanish.
        let unit = f64::from_bits(max.max(-min).to_bits() & EXPONENT).max(f64::MIN_POSITIVE);
        let per_unit = unit.recip();
        let count = values.len() as f64;
        let sum: f64 = in_lanes(values, 0.0, |sum, value| sum + value * per_unit).iter().sum();
        let squares: f64 = in_lanes(values, 0.0, |sum, value| sum + (value * per_unit).powi(2)).iter().sum();
        Self { count: values.len() as u64, min, max, mean: sum / count * unit, rms: (squares / count).sqrt() * unit }
    }

    fn merged(self, other: Self) -> Self {
        let count = self.count + other.count;
        let share = other.count as f64 / count as f64;
        // Written so that a mean which both have stays exactly that.
        let mean = |ours: f64, theirs: f64| ours + (theirs * share - ours * share);
        let unit = self.rms.max(other.rms).max(f64::MIN_POSITIVE);
        Self {
            count,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            mean: mean(self.mean, other.mean),
            rms: mean((self.rms / unit).powi(2), (other.rms / unit).powi(2)).sqrt() * unit,
        }
    }
}

/// Folds every [`LANES`]th value into one result.
fn in_lanes(values: &[f64], start: f64, step: impl Fn(f64, f64) -> f64) -> [f64; LANES] {
    let mut lanes = [start; LANES];
    let (blocks, rest) = values.as_chunks::<LANES>();
    for block in blocks {
        lanes = std::array::from_fn(|lane| step(lanes[lane], block[lane]));
    }
    for (lane, &value) in lanes.iter_mut().zip(rest) {
        *lane = step(*lane, value);
    }
    lanes
}
