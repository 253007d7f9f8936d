//! A run of words: its transforms, its split into planes, and the mask of its zeros.

use std::array::from_fn;
use std::mem;

use super::bytes::{ByteReader, ByteWriter, reserved};
use super::plan::{MAX_LAGS, Plan, WordInfo};
use super::scratch::{Arena, Tools};
use super::{plane, sample};
use crate::error::{Result, ensure};
use crate::kernel::exact::masks::{self, ByteTest};
use crate::kernel::exact::planes::{self, MAX_WIDTH};
use crate::kernel::exact::{Run, predict};
use crate::kernel::stream;

// The first byte: the number of lags, and a bit for each other stage.
const LAGS: u8 = 0b11;
const FOLDED: u8 = 1 << 2;
const GATHERED: u8 = 1 << 3;
const MASKED: u8 = 1 << 4;
const PAIRED: u8 = 1 << 5;
const KNOWN: u8 = LAGS | FOLDED | GATHERED | MASKED | PAIRED;
const _: () = assert!(MAX_LAGS == LAGS as usize);

/// In bytes. Shorter repeats of ids would save a fifteenth of the size, and take a tenth of the time.
const LEAST_PAIRED_MATCH: u32 = 7;

/// The working memory that [`encode`] and [`decode`] take for `len` bytes of words.
pub(in crate::codec) fn room(width: usize, len: usize) -> usize {
    (2 * width + 2) * Arena::cost(len / width) + plane::room(len.min(2 * len / width))
}

pub(in crate::codec) fn encode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    info: &WordInfo,
    words: &[u8],
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let (level, width, count) = (tools.level, info.width, words.len() / info.width);
    let (plan, stride) = (Plan::choose(info, words), Arena::cost(count));
    let block = arena.take(width * stride - Arena::cost(0));
    let mut scope = arena.lend();
    let residuals = if plan.stages() == 0 {
        words
    } else {
        let residuals = &mut scope.take(words.len())[..words.len()];
        transform(tools, &plan, width, words, residuals, &mut block[..words.len()]);
        residuals
    };
    let mut strides = block.chunks_exact_mut(stride);
    let mut planes: [&mut [u8]; MAX_WIDTH] = from_fn(|_| strides.next().unwrap_or_default());
    planes::split(level, residuals, plan.gather_exponent, &mut planes[..width]);

    // A float is zero whatever its sign, since masking by multiplication leaves -0.0.
    let sign_plane = (info.is_float && plan.stages() == 0).then(|| width - 1 - usize::from(plan.gather_exponent));
    let compared = |index| if Some(index) == sign_plane { 0x7F } else { 0xFF };
    let tests: [ByteTest<'_>; MAX_WIDTH] =
        from_fn(|index| ByteTest { bytes: planes[index], compared: compared(index), usual: 0 });
    let tests = &tests[..width];

    let write_head = |flag: u8, out: &mut ByteWriter<'_>| {
        let stages = [(plan.center.is_some(), FOLDED), (plan.gather_exponent, GATHERED)];
        let flags = stages.iter().filter(|(used, _)| *used).fold(flag, |flags, (_, flag)| flags | flag);
        out.byte(flags | plan.lags().len() as u8)?;
        plan.lags().iter().try_for_each(|&lag| out.varint(lag))?;
        plan.center.map_or(Some(()), |center| out.bytes(&center.to_le_bytes()[..width]))
    };
    if sample::zeros_pay(tests, count) {
        write_head(MASKED, out)?;
        return encode_masked(tools, arena, tests, count, out);
    }
    // Ids, such as those of tokens, repeat in runs. Finding each run once, not in each plane, is faster and smaller.
    let may_pair = !info.is_float && width > 1 && plan.stages() == 0;
    let rival = may_pair.then(|| sample::pairs_rival(level, [planes[0], planes[1]], count)).flatten();
    let paired = rival.and_then(|rival| {
        let pairs = &mut arena.lend().take(2 * count)[..2 * count];
        planes::join(level, &[Run::Bytes(planes[0]), Run::Bytes(planes[1])], false, pairs);
        out.attempt(rival - rival / 8, |out| {
            write_head(PAIRED, out).and_then(|()| plane::encode_zstd(tools, pairs, LEAST_PAIRED_MATCH, out))
        })
    });
    let rest = if paired.is_some() { &tests[2..] } else { write_head(0, out).map(|()| tests)? };
    let mut series = plane::Series::default();
    rest.iter().try_for_each(|test| series.encode(tools, arena.lend(), test.bytes, count, out))
}

/// Writes the mask of the words that are not zero, and then the two parts of each plane.
fn encode_masked(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    tests: &[ByteTest<'_>],
    count: usize,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let (level, mut series) = (tools.level, plane::Series::default());
    let (mask, part) = (arena.take(count.div_ceil(8)), arena.take(count));
    let ones = masks::mark(level, tests, count, &mut mask[..count.div_ceil(8)], &mut tools.prefetcher);
    plane::encode(tools, arena.lend(), mask, count.div_ceil(8), out)?;
    let mask = &mask[..count.div_ceil(8)];
    for test in tests {
        if test.compared != 0xFF {
            masks::select(level, test.bytes, mask, false, part, &mut tools.prefetcher);
            plane::encode(tools, arena.lend(), part, count - ones, out)?;
        } else {
            plane::encode_constant(0, count - ones, out)?;
        }
        masks::select(level, test.bytes, mask, true, part, &mut tools.prefetcher);
        series.encode(tools, arena.lend(), part, ones, out)?;
    }
    Some(())
}

/// Runs the plan's stages, from one buffer to the other, so that the last one writes `residuals`.
fn transform(tools: &Tools, plan: &Plan, width: usize, words: &[u8], residuals: &mut [u8], other: &mut [u8]) {
    let (mut to, mut from) = if plan.stages() % 2 == 1 { (residuals, other) } else { (other, residuals) };
    for stage in 0..plan.stages() {
        let input = if stage == 0 { words } else { &*from };
        match plan.lags().get(stage) {
            Some(&lag) => predict::difference(tools.level, width, input, lag, to),
            None => predict::fold(tools.level, width, input, plan.center.unwrap_or(0), to),
        }
        mem::swap(&mut to, &mut from);
    }
}

/// With `streams`, the words bypass the cache.
pub(in crate::codec) fn decode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    width: usize,
    input: &mut ByteReader<'_>,
    words: &mut [u8],
    streams: bool,
) -> Result<()> {
    let (level, count, flags) = (tools.level, words.len() / width, input.byte()?);
    if flags & !KNOWN != 0 {
        return Err(reserved("the stage flags", flags));
    }
    ensure!(flags & GATHERED == 0 || width > 1, Corrupt, "it gathers the exponent of one-byte words");
    let lags = &mut [0; MAX_LAGS][..usize::from(flags & LAGS)];
    for lag in lags.iter_mut() {
        *lag = input.varint()?;
        ensure!((1..count).contains(lag), Corrupt, "it has a lag of {lag} among {count} words");
    }
    let center = (flags & FOLDED != 0).then(|| input.number(width)).transpose()?;

    let mask = (flags & MASKED != 0).then(|| plane::decode_mask(tools, &mut arena, input, count, 0)).transpose()?;
    let mut planes = [Run::Constant(0); MAX_WIDTH];
    let paired = flags & PAIRED != 0;
    if paired {
        ensure!(width > 1 && mask.is_none(), Corrupt, "it pairs the planes of one-byte or masked words");
        let (mut pair, mut scope) = ([arena.take(count), arena.take(count)], arena.lend());
        let pairs = plane::decode_bytes(tools, &mut scope, input, 2 * count, 0)?;
        planes::split(level, pairs, false, &mut pair);
        planes[..2].copy_from_slice(&pair.map(|plane| Run::Bytes(plane)));
    }
    for plane in &mut planes[2 * usize::from(paired)..width] {
        let room = arena.take(count);
        *plane = match mask {
            Some(mask) => plane::decode_parts(tools, arena.lend(), input, mask, count, 0, room)?,
            None => plane::decode_unpadded(tools, arena.lend(), input, count, room)?,
        };
    }
    let (planes, gathered) = (&planes[..width], flags & GATHERED != 0);
    let restore = |words: &mut [u8]| {
        planes::join(level, planes, gathered, words);
        center.inspect(|&center| predict::unfold(level, width, words, center));
        lags.iter().for_each(|&lag| predict::accumulate(level, width, words, lag));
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
