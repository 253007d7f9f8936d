//! Words whose low bits are all zero, as after rounding. Folding a difference would fill those bits with its sign.

use super::run::{SHIFTED, Source, StagedRun};
use crate::codec::exact::bytes::ByteWriter;
use crate::codec::exact::scratch::{Arena, Tools};
use crate::error::{Result, ensure};
use crate::kernel::exact::shift;

/// The bytes in an integer that holds what is left of a word.
fn narrow_width(width: usize, bits: u8) -> usize {
    (width - usize::from(bits) / 8).next_power_of_two()
}

pub(super) fn encode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    run: &StagedRun<'_>,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let width = run.info.width;
    let bits = shift::used_bits(tools.level, width, run.words, run.fill().unwrap_or(0)).trailing_zeros() as u8;
    if !(1..8 * width).contains(&bits.into()) {
        return None;
    }
    let narrow = narrow_width(width, bits);
    let integers = arena.take(run.count() * narrow);
    shift::shift(tools.level, width, run.words, -i32::from(bits), narrow, integers);
    run.write_header(tools, arena.lend(), SHIFTED, out)?;
    out.byte(bits)?;
    run.write_integers(tools, arena, narrow, integers, out)
}

pub(super) fn decode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    mut source: Source<'_, '_>,
    words: &mut [u8],
) -> Result<()> {
    let width = source.width;
    let bits = source.input.byte()?;
    ensure!((1..8 * width).contains(&bits.into()), Corrupt, "it shifts words of {width} bytes by {bits} bits");
    let narrow = narrow_width(width, bits);
    let integers = source.read_integers(tools, &mut arena, narrow)?;
    shift::shift(tools.level, narrow, integers, bits.into(), width, words);
    Ok(())
}
