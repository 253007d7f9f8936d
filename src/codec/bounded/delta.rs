//! BOUNDED against a base. The integers stand for what the true values add to the base, so no error is inherited.

use super::floats::{Floats, Source};
use super::grid::Grids;
use super::{ABS_ERROR, Encoder, REL_ERROR, chunk, step};
use crate::codec::Job;
use crate::codec::exact::bytes::{ByteReader, ByteWriter};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::error::Result;

/// What became of a block.
pub(in crate::codec) enum Outcome {
    /// The base is within the bound as it is.
    Same,
    Written,
    /// The bound is too tight to save anything.
    NeedsEveryBit,
    /// The differences outgrew their room.
    TooLarge,
}

/// The job's options, with `rel_error` worked out over all of `src`, so that each block has the same bound.
pub(in crate::codec) fn block_options(job: &Job<'_>, src: &[u8]) -> Result<Vec<(String, String)>> {
    // An option cannot say 0. The least number does as well, since it is too small for a step.
    let bound = Encoder::new(job, src)?.tolerance.bound.max(0_f64.next_up());
    let others = job.options().iter().filter(|(key, _)| key != ABS_ERROR && key != REL_ERROR).cloned();
    Ok(others.chain([(ABS_ERROR.to_owned(), format!("{bound:e}"))]).collect())
}

/// The working memory for a block, in either direction.
pub(in crate::codec) fn room(block: &Job<'_>) -> usize {
    Floats::new(block).map_or(0, |floats| chunk::grid_room(floats, block.byte_len()))
}

/// Whether the block by itself would be interpolated, which gains far more on all of it than on a few rows.
pub(in crate::codec) fn is_smooth(block: &Job<'_>, elements: &[u8]) -> Result<bool> {
    let encoder = Encoder::new(block, elements)?;
    let grids = Grids::new(block.shape(), block.element_size());
    Ok(grids.is_some_and(|grids| grids.is_smooth(&encoder, Source::plain(elements))))
}

pub(in crate::codec) fn encode(
    block: &Job<'_>,
    tools: &mut Tools,
    arena: Arena<'_>,
    base: &[u8],
    elements: &[u8],
    out: &mut ByteWriter<'_>,
) -> Result<Outcome> {
    let encoder = Encoder::new(block, elements)?;
    let Some(step) = step::choose(encoder.floats, elements, encoder.tolerance) else {
        return Ok(Outcome::NeedsEveryBit);
    };
    if encoder.floats.are_near(elements, base, encoder.tolerance) {
        return Ok(Outcome::Same);
    }
    let source = Source { elements, base: Some(base) };
    let grids = Grids::new(block.shape(), block.element_size());
    let written = chunk::encode_multiples(&encoder, grids.as_ref(), tools, arena, (source, step), out);
    Ok(if written.is_some() { Outcome::Written } else { Outcome::TooLarge })
}

/// Turns `elements` from the base into the result.
pub(in crate::codec) fn decode(
    block: &Job<'_>,
    tools: &mut Tools,
    arena: Arena<'_>,
    body: &mut ByteReader<'_>,
    elements: &mut [u8],
) -> Result<()> {
    chunk::decode(Floats::new(block)?, tools, arena, body, elements, true)
}
