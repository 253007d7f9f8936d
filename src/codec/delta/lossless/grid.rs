//! Floats as moves on a grid: their low bits as they are, a symbol each for the cells that they moved, and the words
//! that escape. The symbols are parted by the [`classes`] of the base, since large floats move in coarser steps.

use super::classes::{self, Classes};
use super::word_type::{self, WordType};
use super::{Pair, Target, changes};
use crate::codec::exact::bytes::{ByteReader, ByteWriter};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::exact::words;
use crate::error::{Result, ensure, error};
use crate::kernel::Level;
use crate::kernel::delta::classes::merge_bytes;
use crate::kernel::delta::grid::{ESCAPE, Grid};
use crate::kernel::delta::places::{gather, grouped_len, mark_equal, scatter};
use crate::kernel::exact::masks;

/// The memory that this module takes for `count` words, besides that of the words that escape and of a run of words.
pub(super) fn room(count: usize) -> usize {
    2 * Arena::cost(count) + classes::room(count) + Arena::cost(grouped_len(count)) + changes::places_room(count)
}

pub(super) fn encode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    pair: Pair<'_>,
    grid: Grid,
    cuts: &[u8],
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let (level, count) = (tools.level, pair.count());
    out.byte(grid.shift as u8)?;
    out.varint(grid.exponent as usize)?;
    classes::write_cuts(cuts, out)?;
    let symbols = arena.take(count);
    out.counted(|stream| grid.encode(level, pair.base, pair.words, &mut symbols[..count], stream))?;
    if cuts.is_empty() {
        words::encode(tools, arena.lend(), &word_type::integers(1, pair.shape)?, &symbols[..count], out)?;
    } else {
        let mut rest = arena.lend();
        let (part, info) = (rest.take(count), word_type::integers(1, &[])?);
        for class in Classes::sort(level, &mut rest, grid.width, pair.base, cuts).iter() {
            masks::select(level, symbols, class.mask, true, part, &mut tools.prefetcher);
            words::encode(tools, rest.lend(), &info, &part[..class.count], out)?;
        }
    }
    let escapes = escapes(level, &mut arena, &symbols[..count]);
    if escapes.is_empty() {
        return Some(());
    }
    let escaped = &mut arena.take(escapes.len() * grid.width)[..escapes.len() * grid.width];
    gather(grid.width, pair.words, escapes, escaped);
    words::encode(tools, arena, &pair.word_type.values()?, escaped, out)
}

pub(super) fn decode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    word_type: WordType,
    input: &mut ByteReader<'_>,
    target: Target<'_>,
) -> Result<()> {
    let (level, width) = (tools.level, word_type.width);
    let (shift, exponent) = (word_type.read_shift(input)?, input.varint()?);
    let grid = word_type.grid(shift, exponent as u32);
    let grid = grid.ok_or_else(|| error!(Corrupt, "it has a grid at the exponent {exponent}, which its type lacks"))?;
    let cuts = classes::read_cuts(input)?;
    let stream = input.varint().and_then(|len| input.bytes(len))?;

    let count = target.base().len() / width;
    let symbols = arena.take(count);
    if cuts.is_empty() {
        words::decode(tools, arena.lend(), 1, input, &mut symbols[..count], false)?;
    } else {
        let mut rest = arena.lend();
        let part = rest.take(count);
        for (index, class) in Classes::sort(level, &mut rest, width, target.base(), cuts).iter().enumerate() {
            words::decode(tools, rest.lend(), 1, input, &mut part[..class.count], false)?;
            merge_bytes(level, part, class.mask, index == 0, symbols);
        }
    }

    let (base, words) = target.into_parts();
    let needed = grid.decode(level, base, &symbols[..count], stream, words).div_ceil(8);
    ensure!(needed == stream.len(), Corrupt, "it has {} bytes of low bits, but needs {needed}", stream.len());
    let escapes = escapes(level, &mut arena, &symbols[..count]);
    if !escapes.is_empty() {
        let escaped = &mut arena.take(escapes.len() * width)[..escapes.len() * width];
        words::decode(tools, arena, width, input, escaped, false)?;
        scatter(width, escaped, escapes, words);
    }
    Ok(())
}

/// The places of the words that escape.
fn escapes<'a>(level: Level, arena: &mut Arena<'a>, symbols: &[u8]) -> &'a [u32] {
    let mask = &mut arena.take(grouped_len(symbols.len()))[..grouped_len(symbols.len())];
    mark_equal(level, symbols, ESCAPE, mask);
    changes::places(level, arena, mask)
}
