//! Reads a run of words.

use super::{FOLDED, GATHERED, KNOWN, LAGS, MASKED, PAIRED};
use crate::codec::exact::bytes::{ByteReader, reserved};
use crate::codec::exact::plan::MAX_LAGS;
use crate::codec::exact::plane;
use crate::codec::exact::scratch::{Arena, Tools};
use crate::error::{Result, ensure};
use crate::kernel::exact::planes::{self, MAX_WIDTH};
use crate::kernel::exact::{Run, predict};
use crate::kernel::stream;

/// With `streams`, the words bypass the cache.
pub(in crate::codec) fn decode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    width: usize,
    input: &mut ByteReader<'_>,
    words: &mut [u8],
    streams: bool,
) -> Result<()> {
    let level = tools.level;
    let count = words.len() / width;
    let flags = input.byte()?;
    if flags & !KNOWN != 0 {
        return Err(reserved("the stage flags", flags));
    }
    let gathered = flags & GATHERED != 0;
    ensure!(!gathered || width > 1, Corrupt, "it gathers the exponent of one-byte words");
    let lags = &mut [0; MAX_LAGS][..usize::from(flags & LAGS)];
    for lag in lags.iter_mut() {
        *lag = input.lag(count)?;
    }
    let center = if flags & FOLDED != 0 { Some(input.number(width)?) } else { None };
    let planes = &read_planes(tools, &mut arena, flags, width, count, input)?[..width];

    let restore = |words: &mut [u8]| {
        planes::join(level, planes, gathered, words);
        if let Some(center) = center {
            predict::unfold(level, width, words, center);
        }
        for &lag in lags.iter() {
            predict::accumulate(level, width, words, lag);
        }
    };
    if !streams {
        restore(words);
    } else if center.is_none() && lags.is_empty() {
        planes::join_streaming(level, planes, gathered, words);
    } else {
        let staged = &mut arena.take(words.len())[..words.len()];
        restore(staged);
        stream::copy(level, staged, words);
    }
    Ok(())
}

fn read_planes<'a, 'input: 'a, 'arena: 'a>(
    tools: &mut Tools,
    arena: &mut Arena<'arena>,
    flags: u8,
    width: usize,
    count: usize,
    input: &mut ByteReader<'input>,
) -> Result<[Run<'a>; MAX_WIDTH]> {
    let mask = if flags & MASKED != 0 { Some(plane::decode_mask(tools, arena, input, count, 0)?) } else { None };
    let mut planes = [Run::Constant(0); MAX_WIDTH];
    let mut done = 0;
    if flags & PAIRED != 0 {
        ensure!(width > 1 && mask.is_none(), Corrupt, "it pairs the planes of one-byte or masked words");
        let mut pair = [arena.take(count), arena.take(count)];
        let alternating = plane::decode_bytes(tools, &mut arena.lend(), input, 2 * count, 0)?;
        planes::split(tools.level, alternating, false, &mut pair);
        planes[..2].copy_from_slice(&pair.map(|plane| Run::Bytes(plane)));
        done = 2;
    }
    for plane in &mut planes[done..width] {
        let room = arena.take(count);
        *plane = match mask {
            Some(mask) => plane::decode_parts(tools, arena.lend(), input, mask, count, 0, room)?,
            None => plane::decode_unpadded(tools, arena.lend(), input, count, room)?,
        };
    }
    Ok(planes)
}
