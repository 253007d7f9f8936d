//! A run of words: its transforms, its split into planes, and the mask of its zeros.

use std::array::from_fn;
use std::mem;

use super::bytes::{Reader, Writer, reserved};
use super::plan::{Layout, MAX_LAGS, Plan};
use super::scratch::{Spare, Tools};
use super::{plane, sample};
use crate::error::{Result, ensure};
use crate::kernel::exact::masks::{self, Test};
use crate::kernel::exact::planes::{self, MAX_WIDTH};
use crate::kernel::exact::{Run, predict};

// The first byte: the number of lags, and a bit for each other stage.
const LAGS: u8 = 0b11;
const FOLDED: u8 = 1 << 2;
const GATHERED: u8 = 1 << 3;
const MASKED: u8 = 1 << 4;
const KNOWN: u8 = LAGS | FOLDED | GATHERED | MASKED;
const _: () = assert!(MAX_LAGS == LAGS as usize);

/// The spare memory that [`encode`] and [`decode`] take for `len` bytes of words.
pub(in crate::codec) fn room(width: usize, len: usize) -> usize {
    (2 * width + 2) * Spare::cost(len / width) + plane::room(len / width)
}

pub(in crate::codec) fn encode(
    tools: &mut Tools,
    mut spare: Spare<'_>,
    layout: &Layout,
    words: &[u8],
    out: &mut Writer<'_>,
) -> Option<()> {
    let (level, width, count) = (tools.level, layout.width, words.len() / layout.width);
    let (plan, stride) = (Plan::choose(layout, words), Spare::cost(count));
    let block = spare.take(width * stride - Spare::cost(0));
    let mut loan = spare.lend();
    let residuals = if plan.stages() == 0 {
        words
    } else {
        let residuals = &mut loan.take(words.len())[..words.len()];
        transform(tools, &plan, width, words, residuals, &mut block[..words.len()]);
        residuals
    };
    let mut strides = block.chunks_exact_mut(stride);
    let mut planes: [&mut [u8]; MAX_WIDTH] = from_fn(|_| strides.next().unwrap_or_default());
    planes::split(level, residuals, plan.gather_exponent, &mut planes[..width]);

    // A float is zero whatever its sign, since masking by multiplication leaves -0.0.
    let sign_plane = (layout.is_float && plan.stages() == 0).then(|| width - 1 - usize::from(plan.gather_exponent));
    let heeded = |index| if Some(index) == sign_plane { 0x7F } else { 0xFF };
    let tests: [Test<'_>; MAX_WIDTH] = from_fn(|index| Test { bytes: planes[index], heeded: heeded(index), usual: 0 });
    let (tests, masked) = (&tests[..width], sample::zeros_pay(&tests[..width], count));

    let flags = [(plan.center.is_some(), FOLDED), (plan.gather_exponent, GATHERED), (masked, MASKED)];
    out.byte(flags.iter().filter(|(set, _)| *set).fold(plan.lags().len() as u8, |byte, (_, flag)| byte | flag))?;
    plan.lags().iter().try_for_each(|&lag| out.varint(lag))?;
    plan.center.map_or(Some(()), |center| out.bytes(&center.to_le_bytes()[..width]))?;

    let mut series = plane::Series::default();
    if !masked {
        return tests.iter().try_for_each(|test| series.encode(tools, spare.lend(), test.bytes, count, out));
    }
    let (mask, part) = (spare.take(count.div_ceil(8)), spare.take(count));
    let ones = masks::mark(level, tests, count, &mut mask[..count.div_ceil(8)]);
    plane::encode(tools, spare.lend(), mask, count.div_ceil(8), out)?;
    for (index, test) in tests.iter().enumerate() {
        if Some(index) == sign_plane {
            masks::select(level, test.bytes, count, mask, false, part);
            plane::encode(tools, spare.lend(), part, count - ones, out)?;
        } else {
            plane::encode_constant(0, count - ones, out)?;
        }
        masks::select(level, test.bytes, count, &mask[..count.div_ceil(8)], true, part);
        series.encode(tools, spare.lend(), part, ones, out)?;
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

pub(in crate::codec) fn decode(
    tools: &mut Tools,
    mut spare: Spare<'_>,
    width: usize,
    input: &mut Reader<'_>,
    words: &mut [u8],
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

    let mask = (flags & MASKED != 0).then(|| plane::decode_mask(tools, &mut spare, input, count, 0)).transpose()?;
    let mut planes = [Run::Constant(0); MAX_WIDTH];
    for plane in &mut planes[..width] {
        let room = spare.take(count);
        *plane = match mask {
            Some(mask) => plane::decode_parts(tools, spare.lend(), input, mask, count, 0, room)?,
            None => plane::decode_unpadded(tools, spare.lend(), input, count, room)?,
        };
    }
    planes::join(level, &planes[..width], flags & GATHERED != 0, words);
    if let Some(center) = center {
        predict::unfold(level, width, words, center);
    }
    lags.iter().for_each(|&lag| predict::accumulate(level, width, words, lag));
    Ok(())
}
