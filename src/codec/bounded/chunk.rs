//! The body of one chunk: the choice of its mode, and the modes that do not interpolate.

use super::floats::{Floats, Source};
use super::grid::Grids;
use super::outliers::{self, Mask, Outliers};
use super::step::{self, Step};
use super::{Encoder, INTERPOLATED, LOSSLESS, QUANTIZED, QUANTIZED_WITH_OUTLIERS, interpolation};
use crate::codec::exact::bytes::{ByteReader, ByteWriter, reserved};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::exact::words;
use crate::error::Result;
use crate::kernel::bounded::Scale;

/// Interpolation decodes more slowly, so it must save one part in so many.
const MIN_SAVING: usize = 64;

/// The working memory for a chunk of `len` bytes that is not interpolated.
pub(super) fn room(floats: Floats, len: usize) -> usize {
    let count = len / floats.width;
    Arena::cost(count * floats.wide) + outliers::room(floats, count) + words::room(floats.wide, count * floats.wide)
}

/// The working memory for a chunk in any mode.
pub(super) fn grid_room(floats: Floats, len: usize) -> usize {
    Arena::cost(len) + room(floats, len).max(interpolation::room(floats, len / floats.width))
}

/// Writes the elements within the bound, or exactly if that is too tight to save anything.
///
/// With `grids`, they are one of its pieces, and may be interpolated.
pub(super) fn encode(
    encoder: &Encoder,
    grids: Option<&Grids>,
    tools: &mut Tools,
    arena: Arena<'_>,
    elements: &[u8],
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let Some(step) = step::choose(encoder.floats, elements, encoder.tolerance) else {
        out.byte(LOSSLESS)?;
        return words::encode(tools, arena, &encoder.elements, elements, out);
    };
    encode_multiples(encoder, grids, tools, arena, (Source::plain(elements), step), out)
}

/// Interpolates a smooth piece, unless quantizing each element by itself is about as small.
pub(super) fn encode_multiples(
    encoder: &Encoder,
    grids: Option<&Grids>,
    tools: &mut Tools,
    mut arena: Arena<'_>,
    (source, step): (Source<'_>, Step),
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let Some(grids) = grids.filter(|grids| grids.is_smooth(encoder, source)) else {
        return encode_quantized(encoder, tools, arena, (source, step), out);
    };
    let body = &mut arena.take(source.elements.len())[..source.elements.len()];
    let mut trial = ByteWriter::new(body);
    let grid = grids.grid(source.elements);
    if interpolation::encode(encoder, tools, arena.lend(), (source, step), grid, &mut trial).is_none() {
        return encode_quantized(encoder, tools, arena, (source, step), out);
    }
    let len = trial.len();
    let quantized =
        out.attempt(len + len / MIN_SAVING, |out| encode_quantized(encoder, tools, arena, (source, step), out));
    quantized.or_else(|| out.bytes(&body[..len]))
}

fn encode_quantized(
    encoder: &Encoder,
    tools: &mut Tools,
    mut arena: Arena<'_>,
    (source, step): (Source<'_>, Step),
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let floats = encoder.floats;
    let count = source.elements.len() / floats.width;
    let integers = &mut arena.take(count * floats.wide)[..count * floats.wide];
    let outliers = Mask::of_flags(tools, &mut arena, count, |misses| {
        floats.quantize(source, step.size, encoder.tolerance, integers, misses);
    });
    out.byte(if outliers.is_empty() { QUANTIZED } else { QUANTIZED_WITH_OUTLIERS })?;
    out.bytes(&step.size.to_le_bytes())?;
    if outliers.is_empty() {
        return words::encode(tools, arena, &encoder.integers, integers, out);
    }
    outliers.repeat_neighbours(floats.wide, integers);
    words::encode(tools, arena.lend(), &encoder.integers, integers, out)?;
    outliers.write_with_elements(encoder, tools, arena, source.elements, out)
}

/// With `adds_base`, `elements` holds a base, and the integers stand for differences from it.
pub(super) fn decode(
    floats: Floats,
    tools: &mut Tools,
    mut arena: Arena<'_>,
    input: &mut ByteReader<'_>,
    elements: &mut [u8],
    adds_base: bool,
) -> Result<()> {
    let has_outliers = match input.byte()? {
        LOSSLESS => return words::decode(tools, arena, floats.width, input, elements, false),
        QUANTIZED => false,
        QUANTIZED_WITH_OUTLIERS => true,
        INTERPOLATED => return interpolation::decode(floats, tools, arena, input, elements, adds_base),
        mode => return Err(reserved("mode", mode)),
    };
    let step = step::read(input)?;
    let count = elements.len() / floats.width;
    let integers = &mut arena.take(count * floats.wide)[..count * floats.wide];
    words::decode(tools, arena.lend(), floats.wide, input, integers, false)?;
    floats.restore(integers, Scale { step, integer_width: floats.wide, adds_base }, elements);
    if has_outliers {
        Outliers::read(floats, tools, &mut arena, input, count)?.put_into(elements);
    }
    Ok(())
}
