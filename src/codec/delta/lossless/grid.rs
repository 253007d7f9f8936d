//! Floats as moves on a grid: their low bits as they are, a symbol each for the cells that they moved, and the words
//! that escape. Large floats move in coarser steps, so their symbols may be a class of their own.

use super::mask::{self, Mask};
use super::word_type::{self, WordType};
use super::{Pair, Target, classes};
use crate::codec::exact::bytes::{ByteReader, ByteWriter, check_mask};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::exact::words;
use crate::error::{Result, ensure, error};
use crate::kernel::Level;
use crate::kernel::delta::grid::{ESCAPE, Grid};
use crate::kernel::delta::places::{gather, mark_equal, scatter};
use crate::kernel::exact::{Run, masks};

/// The memory that this module takes for `count` words, besides that of the words that escape and of a run of words.
pub(super) fn room(count: usize) -> usize {
    3 * Arena::cost(count) + classes::room(count) + mask::room(count)
}

/// The words whose base has a key of `cut` or more are the second class. With a `cut` of 0 there is only one.
pub(super) fn encode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    pair: Pair<'_>,
    grid: Grid,
    cut: u8,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let (level, count) = (tools.level, pair.count());
    out.byte(grid.shift as u8)?;
    out.varint(grid.exponent as usize)?;
    out.byte(cut)?;
    let symbols = arena.take(count);
    out.counted(|stream| grid.encode(level, pair.base, pair.words, &mut symbols[..count], stream))?;
    if cut == 0 {
        words::encode(tools, arena.lend(), &word_type::integers(1, pair.shape)?, &symbols[..count], out)?;
    } else {
        let mut rest = arena.lend();
        let (part, info) = (rest.take(count), word_type::integers(1, &[])?);
        for class in
            classes::sort(level, &mut rest, grid.width, pair.base, &[cut]).into_iter().filter(|class| class.ones > 0)
        {
            masks::select(level, symbols, class.bytes(), true, part, &mut tools.prefetcher);
            words::encode(tools, rest.lend(), &info, &part[..class.ones], out)?;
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
    let cut = input.byte()?;
    let stream = input.varint().and_then(|len| input.bytes(len))?;

    let count = target.base().len() / width;
    let symbols = arena.take(count);
    if cut == 0 {
        words::decode(tools, arena.lend(), 1, input, &mut symbols[..count], false)?;
    } else {
        let mut rest = arena.lend();
        let classes = classes::sort(level, &mut rest, width, target.base(), &[cut]);
        let mut parts = [Run::Constant(0); 2];
        for (class, run) in classes.iter().zip(&mut parts).filter(|(class, _)| class.ones > 0) {
            let part = rest.take(class.ones);
            words::decode(tools, rest.lend(), 1, input, &mut part[..class.ones], false)?;
            *run = Run::Bytes(part);
        }
        masks::merge(level, &classes[1].bytes()[..count.div_ceil(8)], parts, symbols, &mut tools.prefetcher);
    }

    let (base, words) = target.into_parts();
    let bit_count = grid.decode(level, base, &symbols[..count], stream, words);
    let needed = bit_count.div_ceil(8);
    ensure!(needed == stream.len(), Corrupt, "it has {} bytes of low bits, but needs {needed}", stream.len());
    check_mask(stream, bit_count)?;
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
    let groups = mask::take(arena, symbols.len());
    mark_equal(level, symbols, ESCAPE, groups);
    Mask::new(level, groups).places(level, arena)
}
