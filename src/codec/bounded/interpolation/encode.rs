//! Writes an interpolated chunk.

use bytemuck::cast_slice;

use super::pass::Pass;
use super::{HAS_GAPS, HAS_OUTLIERS, Pyramid, plan, runs, take_integers};
use crate::codec::bounded::floats::Source;
use crate::codec::bounded::step::Step;
use crate::codec::bounded::{Encoder, INTERPOLATED, outliers::Mask};
use crate::codec::exact::bytes::ByteWriter;
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::exact::words;
use crate::kernel::bounded::interpolate::{self, GAP};

/// The integers in one of the finest pass's bins: the first of these that leaves room for the chunk's values.
///
/// With an odd number, an integer's distance to the middle of its bin and its own rounding add up to half a bin.
const FINEST_BINS: [u8; 3] = [63, 7, 1];

/// A sample's integers stay below this, to leave room for the values that it missed.
const MOST_SAMPLED: f64 = (1 << 29) as f64;

/// Gives up on values too large for their step. `grid` holds the elements, of which there are several.
pub(in crate::codec::bounded) fn encode(
    encoder: &Encoder,
    tools: &mut Tools,
    mut arena: Arena<'_>,
    (source, step): (Source<'_>, Step),
    grid: [usize; 3],
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let Encoder { floats, tolerance, .. } = *encoder;
    let level = tools.level;
    let elements = source.elements;
    let count = elements.len() / floats.width;
    let finest_bin = FINEST_BINS.into_iter().find(|&bin| step.greatest / step.size * f64::from(bin) < MOST_SAMPLED)?;
    let fine_step = step.size / f64::from(finest_bin);
    let mut pyramid = Pyramid::new(level, &mut arena, count);
    let row = take_integers(&mut arena, count);

    let has_gaps = floats.quantize_with_gaps(source, fine_step, tolerance.fill, pyramid.points);
    let gaps = has_gaps.then(|| {
        Mask::of_flags(tools, &mut arena, count, |flags| interpolate::flag_gaps(level, pyramid.points, flags))
    });
    let origin = pyramid.points.iter().copied().find(|&point| point != GAP)?;
    let mut passes = descend(&mut pyramid, grid, finest_bin, row);
    pyramid.points[0] = origin;
    for pass in &mut passes {
        let new = &mut row[pass.new_points()];
        pyramid.refine(*pass, |predicted, history| {
            pass.weights = plan::choose_weights(pass, new, predicted);
            pass.details().encode(level, new, predicted, history);
        });
    }
    let mut outliers = Mask::of_flags(tools, &mut arena, count, |flags| {
        floats.flag_misses(source, pyramid.points, fine_step, tolerance, flags);
    });
    if let Some(gaps) = &gaps {
        outliers.remove(level, gaps);
    }

    let flags = if has_gaps { HAS_GAPS } else { 0 } | if outliers.is_empty() { 0 } else { HAS_OUTLIERS };
    out.bytes(&[INTERPOLATED, flags])?;
    out.bytes(&fine_step.to_le_bytes())?;
    Pass::write_all(grid, &passes, out)?;
    out.bytes(&origin.to_le_bytes())?;
    if let Some(gaps) = &gaps {
        gaps.write_with_elements(encoder, tools, arena.lend(), elements, out)?;
    }
    for run in runs(&passes) {
        let residuals = if has_gaps { without_gaps(&mut row[run]) } else { &row[run] };
        if !residuals.is_empty() {
            words::encode(tools, arena.lend(), &encoder.residuals, cast_slice(residuals), out)?;
        }
    }
    if outliers.is_empty() { Some(()) } else { outliers.write_with_elements(encoder, tools, arena, elements, out) }
}

/// Coarsens the grid to one point, along the best axis each time. Returns the passes, coarsest first.
fn descend(pyramid: &mut Pyramid<'_>, mut grid: [usize; 3], finest_bin: u8, row: &mut [i32]) -> Vec<Pass> {
    let mut passes = Vec::new();
    let mut bin = finest_bin;
    while grid != [1; 3] {
        let pass;
        (pass, bin) = plan::choose_pass(pyramid.points, grid, bin, finest_bin);
        pyramid.coarsen(&pass, row);
        grid = pass.coarse_grid();
        passes.push(pass);
    }
    passes.reverse();
    passes
}

/// Moves the residuals together.
fn without_gaps(residuals: &mut [i32]) -> &[i32] {
    let mut len = 0;
    for at in 0..residuals.len() {
        let residual = residuals[at];
        residuals[len] = residual;
        len += usize::from(residual != GAP);
    }
    &residuals[..len]
}
