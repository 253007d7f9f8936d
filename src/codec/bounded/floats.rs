//! Runs BOUNDED's kernels on any of the four float types. The 16-bit ones go through float32.

use crate::codec::Job;
use crate::codec::cast::float_format;
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::cast::{self, NumberFormat};
use crate::kernel::{Level, bounded};
use crate::runtime::Runtime;

/// The bytes of wide floats that go through all steps together, in the first-level cache.
const TILE_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Floats {
    level: Level,
    format: NumberFormat,
    pub dtype: DType,
    /// The bytes in an element.
    pub width: usize,
    /// The bytes in the floats and integers that the kernels work on.
    pub wide: usize,
}

impl Floats {
    pub fn new(job: &Job<'_>) -> Result<Self> {
        let (level, width) = (job.runtime().level(), job.element_size());
        Ok(Self { level, format: float_format(job)?, dtype: job.dtype(), width, wide: width.max(4) })
    }

    /// The elements in a tile.
    fn tile(self) -> usize {
        TILE_BYTES / self.wide
    }

    fn widened<'a>(self, elements: &'a [u8], room: &'a mut [u8; TILE_BYTES]) -> &'a [u8] {
        if self.width == self.wide {
            return elements;
        }
        let floats = &mut room[..2 * elements.len()];
        cast::widen(self.level, self.format, elements, floats);
        floats
    }

    /// A hair less than `share` of the finite elements' range, so that it holds however the range is rounded.
    pub fn share_of_range(self, runtime: &Runtime, elements: &[u8], share: f64) -> Result<f64> {
        const NONE: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];
        let outer = |a: [f64; 2], b: [f64; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let parts = elements.chunks(1 << 20);
        let mut extremes = vec![NONE; parts.len()];
        runtime.for_each(
            parts.zip(&mut extremes),
            || [0; TILE_BYTES],
            |room, (part, extremes)| {
                for tile in part.chunks(self.tile() * self.width) {
                    *extremes = outer(*extremes, bounded::extremes(self.level, self.wide, self.widened(tile, room)));
                }
                Ok(())
            },
        )?;
        let [least, greatest] = extremes.into_iter().fold(NONE, outer);
        Ok((greatest - least).clamp(0.0, f64::MAX) * share * (1.0 - f64::from(f32::EPSILON)))
    }

    /// Writes each element's integer, and a byte that is 1 if decoding that integer would miss the bound.
    pub fn quantize(self, elements: &[u8], step: f64, bound: f64, integers: &mut [u8], misses: &mut [u8]) {
        let [mut original_room, mut decoded_room, mut restored_room] = [[0; TILE_BYTES]; 3];
        let outputs = integers.chunks_mut(TILE_BYTES).zip(misses.chunks_mut(self.tile()));
        for (elements, (integers, misses)) in elements.chunks(self.tile() * self.width).zip(outputs) {
            let (original, decoded) = (self.widened(elements, &mut original_room), &mut decoded_room[..elements.len()]);
            bounded::quantize(self.level, self.wide, original, step, integers);
            self.restore(integers, step, decoded);
            bounded::flag_misses(
                self.level,
                self.wide,
                [original, self.widened(decoded, &mut restored_room)],
                bound,
                misses,
            );
        }
    }

    /// Writes the element that each integer stands for.
    pub fn restore(self, integers: &[u8], step: f64, elements: &mut [u8]) {
        if self.width == self.wide {
            return bounded::restore(self.level, self.wide, integers, step, elements);
        }
        let mut room = [0; TILE_BYTES];
        for (integers, elements) in integers.chunks(TILE_BYTES).zip(elements.chunks_mut(TILE_BYTES / 2)) {
            let floats = &mut room[..integers.len()];
            bounded::restore(self.level, self.wide, integers, step, floats);
            cast::narrow(self.level, floats, self.format, elements);
        }
    }
}
