//! Predicts each finer level of a grid from the decoded coarser one, one axis at a time.
//!
//! Elements first become int32 multiples of a step that is much finer than the bound, and all else is integer
//! arithmetic on those. One row of integers holds first the grid's origin, and then the new points of each [`Pass`].

mod decode;
mod encode;
mod pass;
mod plan;

use std::mem;
use std::ops::Range;

pub(super) use decode::decode;
pub(super) use encode::encode;

use super::floats::Floats;
use super::outliers;
use crate::codec::exact::scratch::Arena;
use crate::codec::exact::words;
use crate::kernel::Level;
use crate::kernel::bounded::interpolate;
use pass::Pass;

// The flags that follow the mode.
const HAS_GAPS: u8 = 1;
const HAS_OUTLIERS: u8 = 2;

const INTEGER_BYTES: usize = size_of::<i32>();

/// The working memory for a chunk of `count` elements, in either direction.
pub(super) fn room(floats: Floats, count: usize) -> usize {
    let integers = count * INTEGER_BYTES;
    5 * Arena::cost(integers) + 2 * outliers::room(floats, count) + words::room(INTEGER_BYTES, integers)
}

fn take_integers<'a>(arena: &mut Arena<'a>, count: usize) -> &'a mut [i32] {
    bytemuck::cast_slice_mut(&mut arena.take(count * INTEGER_BYTES)[..count * INTEGER_BYTES])
}

/// The parts of the row of integers that are coded as one run of words each.
fn runs(passes: &[Pass]) -> impl Iterator<Item = Range<usize>> {
    let runs = passes.chunk_by(|_, next| !next.starts_run);
    runs.map(|run| run[0].new_points().start..run[run.len() - 1].new_points().end)
}

/// One level of the grid, and the room to make the next finer or coarser one.
struct Pyramid<'a> {
    level: Level,
    points: &'a mut [i32],
    next: &'a mut [i32],
    predicted: &'a mut [i32],
}

impl<'a> Pyramid<'a> {
    fn new(level: Level, arena: &mut Arena<'a>, count: usize) -> Self {
        let points = take_integers(arena, count);
        Self { level, points, next: take_integers(arena, count), predicted: take_integers(arena, count / 2) }
    }

    /// Goes to the coarser level, and moves the pass's new points to their place in `row`.
    fn coarsen(&mut self, pass: &Pass, row: &mut [i32]) {
        let new = pass.new_points();
        interpolate::split(self.level, pass.view(), &self.points[..new.end], self.next, &mut row[new]);
        mem::swap(&mut self.points, &mut self.next);
    }

    /// Goes to the finer level. `correct` turns the predictions into the new points, and gets scratch for that.
    fn refine(&mut self, pass: Pass, correct: impl FnOnce(&mut [i32], &mut [i32])) {
        let new = pass.new_points();
        let (coarse, predicted) = (&self.points[..new.start], &mut self.predicted[..new.len()]);
        interpolate::predict(self.level, pass.view(), pass.is_cubic, coarse, predicted);
        correct(predicted, self.next);
        interpolate::interleave(self.level, pass.view(), coarse, predicted, self.next);
        mem::swap(&mut self.points, &mut self.next);
    }
}
