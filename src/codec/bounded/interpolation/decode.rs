//! Reads an interpolated chunk.

use bytemuck::{cast_slice, cast_slice_mut};

use super::pass::Pass;
use super::{HAS_GAPS, HAS_OUTLIERS, INTEGER_BYTES, Pyramid, runs, take_integers};
use crate::codec::bounded::floats::Floats;
use crate::codec::bounded::outliers::Outliers;
use crate::codec::bounded::step;
use crate::codec::exact::bytes::{ByteReader, reserved};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::exact::words;
use crate::error::Result;
use crate::kernel::bounded::Scale;

/// Reads what follows the mode.
pub(in crate::codec::bounded) fn decode(
    floats: Floats,
    tools: &mut Tools,
    mut arena: Arena<'_>,
    input: &mut ByteReader<'_>,
    elements: &mut [u8],
    adds_base: bool,
) -> Result<()> {
    let level = tools.level;
    let count = elements.len() / floats.width;
    let flags = input.byte()?;
    if flags & !(HAS_GAPS | HAS_OUTLIERS) != 0 {
        return Err(reserved("the interpolation flags", flags));
    }
    let step = step::read(input)?;
    let passes = Pass::read_all(input, count)?;
    let origin = input.number(INTEGER_BYTES)? as i32;
    let gaps = (flags & HAS_GAPS != 0).then(|| Outliers::read(floats, tools, &mut arena, input, count)).transpose()?;

    let mut pyramid = Pyramid::new(level, &mut arena, count);
    let row = take_integers(&mut arena, count);
    if let Some(gaps) = &gaps {
        mark_stored(&mut pyramid, &passes, gaps.mask, row);
    }
    for run in runs(&passes) {
        let residuals = &mut row[run];
        if gaps.is_none() {
            words::decode(tools, arena.lend(), INTEGER_BYTES, input, cast_slice_mut(residuals), false)?;
            continue;
        }
        let stored = &mut pyramid.points[..residuals.iter().sum::<i32>() as usize];
        if !stored.is_empty() {
            words::decode(tools, arena.lend(), INTEGER_BYTES, input, cast_slice_mut(stored), false)?;
            spread_stored(stored, residuals);
        }
    }

    pyramid.points[0] = origin;
    for pass in &passes {
        let residuals = &mut row[pass.new_points()];
        pyramid.refine(*pass, |predicted, history| pass.details().decode(level, residuals, predicted, history));
    }
    floats.restore(cast_slice(pyramid.points), Scale { step, integer_width: INTEGER_BYTES, adds_base }, elements);
    if let Some(gaps) = gaps {
        gaps.put_into(elements);
    }
    if flags & HAS_OUTLIERS != 0 {
        Outliers::read(floats, tools, &mut arena, input, count)?.put_into(elements);
    }
    Ok(())
}

/// Writes 1 in `row` for each point that has a stored residual, and 0 for each gap.
fn mark_stored(pyramid: &mut Pyramid<'_>, passes: &[Pass], gaps: &[u8], row: &mut [i32]) {
    let (eights, rest) = pyramid.points.as_chunks_mut::<8>();
    let marks = |byte: u8| -> [i32; 8] { std::array::from_fn(|bit| i32::from(byte & 1 << bit == 0)) };
    for (eight, &byte) in eights.iter_mut().zip(gaps) {
        *eight = marks(byte);
    }
    rest.copy_from_slice(&marks(gaps[gaps.len() - 1])[..rest.len()]);
    for pass in passes.iter().rev() {
        pyramid.coarsen(pass, row);
    }
}

/// Replaces each 1 among the marks by the next of the stored residuals.
fn spread_stored(stored: &[i32], marks: &mut [i32]) {
    let mut used = 0;
    for mark in marks {
        let next = stored[used.min(stored.len() - 1)];
        used += *mark as usize;
        *mark *= next;
    }
}
