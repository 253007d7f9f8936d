//! Chooses each block's scale.
//!
//! A lane works on a block of its own, so every sum is added up in the same order at every level.

use bytemuck::cast_slice_mut;

use super::{BLOCK, Codes, Floats, GROUP, MAX_SCALE};
use crate::kernel::Level;
use crate::kernel::lanes::{self, Kernel, Lanes, MAX_LANES};
use crate::kernel::transpose::{Rows, Transposition, transpose};

/// The smallest positive float16.
const MIN_SCALE: f32 = 1.0 / (1 << 24) as f32;

/// The scales of a group's blocks.
#[derive(Default)]
pub(super) struct Scales {
    /// As float16.
    pub stored: [u16; MAX_LANES],
    /// What a value is multiplied by to give its integer.
    pub inverses: [f32; MAX_LANES],
}

/// The scales of a group, unless one of its values is not finite. `columns` is scratch space.
pub(super) fn choose(
    level: Level,
    codes: Codes,
    search: bool,
    floats: &[u8; 4 * GROUP],
    columns: &mut Floats,
) -> Option<Scales> {
    let (from, to) = (Rows { start: 0, stride: BLOCK as isize }, Rows { start: 0, stride: MAX_LANES as isize });
    transpose(level, Transposition { width: 4, rows: MAX_LANES, columns: BLOCK, from, to }, floats, &mut columns.0);
    lanes::run(level, Choose { codes, search, columns })
}

struct Choose<'a> {
    codes: Codes,
    search: bool,
    /// The first value of each block, then the second of each, and so on.
    columns: &'a Floats,
}

impl Kernel for Choose<'_> {
    type Output = Option<Scales>;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Option<Scales> {
        let (mut scales, mut extremes) = (Scales::default(), [0f32; MAX_LANES]);
        for lane in (0..MAX_LANES).step_by(L::COUNT) {
            let mut block = [L::splat(0.0); BLOCK];
            for (value, column) in block.iter_mut().zip(self.columns.0.chunks_exact(4 * MAX_LANES)) {
                *value = L::load(&column[4 * lane..]);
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

/// The scale with the least squared error: of the targets', and then of a fit to the winner's integers.
#[inline(always)]
fn best_scale<L: Lanes>(codes: Codes, block: &mut [L; BLOCK], extreme: L) -> L {
    // What no scale reaches would overflow the sums.
    let reach = -codes.range().0 * MAX_SCALE;
    for value in block.iter_mut() {
        *value = value.clamp(-reach, reach);
    }
    let targets = targets(codes);
    let (mut best, mut least) = (L::splat(0.0), L::splat(f32::INFINITY));
    for round in 0..=targets.len() {
        let wanted = match targets.get(round) {
            // A subnormal float16 is coarse, and must not round down for every target.
            Some(&target) if round == targets.len() - 1 => {
                let scale = extreme.div(L::splat(target));
                scale.add(scale.sign().or(L::splat(MIN_SCALE / 2.0)))
            }
            Some(&target) => extreme.div(L::splat(target)),
            None => least_squares(codes, block, best),
        };
        let scale = storable(wanted);
        let error = squared_error(codes, block, scale);
        best = least.if_above_int(error, scale, best);
        least = least.min_int(error);
    }
    extreme.abs().if_above_int(L::splat(0.0), best, L::splat(0.0))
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
    // A sum of this size has no bits for a fraction.
    const LARGE: f32 = (3 << 22) as f32;
    let (low, high) = codes.range();
    // Clamping as integers leaves the float units to the rest of the search.
    steps.add(L::splat(LARGE)).max_int(L::splat(LARGE + low)).min_int(L::splat(LARGE + high)).sub(L::splat(LARGE))
}

#[inline(always)]
fn squared_error<L: Lanes>(codes: Codes, block: &[L; BLOCK], scale: L) -> L {
    let (inverse, mut sum) = (L::splat(1.0).div(scale), L::splat(0.0));
    for value in block {
        let steps = value.mul(inverse);
        let error = steps.sub(nearest_integer(codes, steps));
        sum = sum.add(error.mul(error));
    }
    sum.mul(scale.mul(scale))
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
