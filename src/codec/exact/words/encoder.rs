//! Writes a run of words.

use std::array::from_fn;
use std::mem;

use super::policy::{self, Arrangement, Planes};
use super::{FOLDED, GATHERED, MASKED, PAIRED};
use crate::codec::exact::bytes::ByteWriter;
use crate::codec::exact::plan::{Plan, WordInfo};
use crate::codec::exact::plane::{self, Search, Series};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::kernel::exact::masks::{self, ByteTest};
use crate::kernel::exact::planes::{self, MAX_WIDTH};
use crate::kernel::exact::{Run, predict};

/// Shorter repeats of ids would save a fifteenth of the size, and take a tenth of the time.
const PAIRED_SEARCH: Search = Search { level: 1, least_match: 7 };
/// A chunk cannot refer to the one before it, as zstd's own stream does. From this length on, where there may be one,
/// a level more than zstd's fastest makes up for that.
const LONG_TEXT_BYTES: usize = 256 << 10;

pub(in crate::codec) fn encode(
    tools: &mut Tools,
    arena: Arena<'_>,
    info: &WordInfo,
    words: &[u8],
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    encode_planned(tools, arena, info, &Plan::choose(info, words), words, out)
}

/// Writes one-byte words as one zstd plane.
pub(in crate::codec::exact) fn encode_text(tools: &mut Tools, bytes: &[u8], out: &mut ByteWriter<'_>) -> Option<()> {
    write_header(&Plan::default(), 0, 1, out)?;
    let level = if bytes.len() < LONG_TEXT_BYTES { 1 } else { 2 };
    plane::encode_zstd(tools, bytes, Search { level, least_match: 0 }, out)
}

pub(in crate::codec::exact) fn encode_planned(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    info: &WordInfo,
    plan: &Plan,
    words: &[u8],
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let width = info.width;
    let count = words.len() / width;
    let stride = Arena::cost(count);
    // The planes lie in one block, which serves the transforms as a second buffer first.
    let block = arena.take(width * stride - Arena::cost(0));
    let mut scope = arena.lend();
    let residuals = if plan.passes() == 0 {
        words
    } else {
        let residuals = &mut scope.take(words.len())[..words.len()];
        transform(tools, plan, width, words, residuals, &mut block[..words.len()]);
        residuals
    };
    let mut strides = block.chunks_exact_mut(stride);
    let mut split: [&mut [u8]; MAX_WIDTH] = from_fn(|_| strides.next().unwrap_or_default());
    let split = &mut split[..width];
    let mut series = Series::default();
    let stored = out.attempt(words.len(), |out| {
        store_noise(tools, info, plan, residuals, split, out).map(|planes| series = planes)
    });
    if stored.is_some() {
        let noisy = series.stored_planes();
        return split[noisy..].iter().try_for_each(|plane| series.encode(tools, arena.lend(), plane, count, out));
    }
    planes::split(tools.level, residuals, plan.gather_exponent, split);

    let tests = &tests_for_zero(info, plan, split)[..width];
    let planes = Planes { level: tools.level, tests, count, are_plain_integers: !info.is_float && plan.passes() == 0 };
    for propose in policy::CANDIDATES {
        match propose(&planes) {
            Some(Arrangement::Masked) => {
                write_header(plan, MASKED, width, out)?;
                return write_masked(tools, arena, tests, count, out);
            }
            Some(Arrangement::Paired { limit }) => {
                let paired = out.attempt(limit, |out| {
                    write_header(plan, PAIRED, width, out)?;
                    write_pair(tools, arena.lend(), [tests[0].bytes, tests[1].bytes], count, out)
                });
                if paired.is_some() {
                    return write_each(tools, arena, &tests[2..], count, out);
                }
            }
            None => {}
        }
    }
    write_header(plan, 0, width, out)?;
    write_each(tools, arena, tests, count, out)
}

/// Each plane, with the test for a word that is not zero.
fn tests_for_zero<'a>(info: &WordInfo, plan: &Plan, planes: &'a [&mut [u8]]) -> [ByteTest<'a>; MAX_WIDTH] {
    // A float is zero whatever its sign, since masking by multiplication leaves -0.0.
    let sign_plane = (info.is_float && plan.passes() == 0).then(|| info.width - 1 - usize::from(plan.gather_exponent));
    let compared = |index| if Some(index) == sign_plane { 0x7F } else { 0xFF };
    from_fn(|index| ByteTest {
        bytes: planes.get(index).map_or(&[], |plane| plane),
        compared: compared(index),
        usual: 0,
    })
}

/// Writes the header and the lowest planes, if they are noise, as those of floats mostly are. They are split straight
/// into their places, which spares a copy, and the others into `split`. Returns the series that they start.
fn store_noise(
    tools: &mut Tools,
    info: &WordInfo,
    plan: &Plan,
    words: &[u8],
    split: &mut [&mut [u8]],
    out: &mut ByteWriter<'_>,
) -> Option<Series> {
    let width = info.width;
    let count = words.len() / width;
    // What prediction leaves is seldom noise in more than one plane, and would not make up for the look.
    if plan.passes() > 0 {
        return None;
    }
    let noisy = policy::noisy_planes(tools.level, info, plan.gather_exponent, words)?;
    write_header(plan, 0, width, out)?;
    let mut places =
        plane::reserve_stored(noisy, count, out)?.chain(split[noisy..].iter_mut().map(|plane| &mut **plane));
    let mut places: [&mut [u8]; MAX_WIDTH] = from_fn(|_| places.next().unwrap_or_default());
    planes::split(tools.level, words, plan.gather_exponent, &mut places[..width]);

    let tests = &tests_for_zero(info, plan, &places)[..width];
    let planes = Planes { level: tools.level, tests, count, are_plain_integers: false };
    if policy::CANDIDATES.iter().any(|propose| propose(&planes).is_some()) {
        return None;
    }
    Series::after_noise(tools.level, tests[0].bytes, noisy)
}

/// Runs the plan's passes, from one buffer to the other, so that the last one writes `residuals`.
fn transform(tools: &Tools, plan: &Plan, width: usize, words: &[u8], residuals: &mut [u8], other: &mut [u8]) {
    let (mut to, mut from) = if plan.passes() % 2 == 1 { (residuals, other) } else { (other, residuals) };
    for pass in 0..plan.passes() {
        let input = if pass == 0 { words } else { &*from };
        let center = plan.center.filter(|_| pass + 1 == plan.passes());
        match plan.lags().get(pass) {
            Some(&lag) => predict::difference(tools.level, width, input, lag, center, to),
            None => predict::fold(tools.level, width, input, plan.center.unwrap_or(0), to),
        }
        mem::swap(&mut to, &mut from);
    }
}

fn write_header(plan: &Plan, arrangement: u8, width: usize, out: &mut ByteWriter<'_>) -> Option<()> {
    let folded = if plan.center.is_some() { FOLDED } else { 0 };
    let gathered = if plan.gather_exponent { GATHERED } else { 0 };
    out.byte(plan.lags().len() as u8 | folded | gathered | arrangement)?;
    for &lag in plan.lags() {
        out.varint(lag)?;
    }
    if let Some(center) = plan.center {
        out.bytes(&center.to_le_bytes()[..width])?;
    }
    Some(())
}

fn write_each(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    planes: &[ByteTest<'_>],
    count: usize,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let mut series = Series::default();
    planes.iter().try_for_each(|plane| series.encode(tools, arena.lend(), plane.bytes, count, out))
}

fn write_pair(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    pair: [&[u8]; 2],
    count: usize,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let alternating = &mut arena.take(2 * count)[..2 * count];
    planes::join(tools.level, &pair.map(Run::Bytes), false, alternating);
    plane::encode_zstd(tools, alternating, PAIRED_SEARCH, out)
}

/// Writes the mask of the words that are not zero, and then the two parts of each plane.
fn write_masked(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    tests: &[ByteTest<'_>],
    count: usize,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let mask_len = count.div_ceil(8);
    let mask = arena.take(mask_len);
    let part = arena.take(count);
    let ones = masks::mark(tools.level, tests, count, &mut mask[..mask_len], &mut tools.prefetcher);
    plane::encode(tools, arena.lend(), mask, mask_len, out)?;
    let mask = &mask[..mask_len];
    let mut series = Series::default();
    for test in tests {
        // Only the plane of the signs has anything to say about the zeros.
        if test.compared == 0xFF {
            plane::encode_constant(0, count - ones, out)?;
        } else {
            masks::select(tools.level, test.bytes, mask, false, part, &mut tools.prefetcher);
            plane::encode(tools, arena.lend(), part, count - ones, out)?;
        }
        masks::select(tools.level, test.bytes, mask, true, part, &mut tools.prefetcher);
        series.encode(tools, arena.lend(), part, ones, out)?;
    }
    Some(())
}
