//! BOUNDED: no element is off by more than a stated error. `docs/format-payloads.md` gives the format.
//!
//! Elements become multiples of a [`step`], which EXACT's stages code as integers. The encoder then decodes
//! each one, and keeps exactly those that miss the bound, so the bound holds whatever the step.

mod floats;
mod step;

use super::exact::bytes::{ByteReader, ByteWriter, reserved};
use super::exact::chunks::{self, ChunkCoder, ChunkFormat};
use super::exact::plan::WordInfo;
use super::exact::scratch::{Arena, Tools};
use super::exact::{plane, words};
use super::{Codec, Job, OptionInfo};
use crate::array::CodecKind;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::kernel::exact::masks::{self, ByteTest};
use floats::Floats;

const ABS_ERROR: &str = "abs_error";
const REL_ERROR: &str = "rel_error";

// A body's first byte.
const LOSSLESS: u8 = 0;
const QUANTIZED: u8 = 1;
const QUANTIZED_WITH_OUTLIERS: u8 = 2;

pub(super) struct Bounded(ChunkCoder);

impl Bounded {
    pub(super) fn new() -> Self {
        Self(ChunkCoder::new(ChunkFormat::Bounded))
    }
}

impl Codec for Bounded {
    fn name(&self) -> &str {
        "BOUNDED"
    }

    fn kind(&self) -> CodecKind {
        CodecKind::Lossy
    }

    fn summary(&self) -> &str {
        "no element is off by more than abs_error, or rel_error of the range"
    }

    fn options(&self) -> Vec<OptionInfo> {
        vec![
            OptionInfo::new(ABS_ERROR, None, "the most that an element may change"),
            OptionInfo::new(
                REL_ERROR,
                None,
                "the same, as a share of the finite values' range; with both, the tighter holds",
            ),
        ]
    }

    fn configure(&self, key: &str, value: &str) -> Result<()> {
        parse(key, value).map(|_| ())
    }

    fn joins_at(&self) -> Option<usize> {
        Some(1)
    }

    fn bound(&self, job: &Job<'_>) -> Result<usize> {
        ensure!(
            job.option(ABS_ERROR).or(job.option(REL_ERROR)).is_some(),
            InvalidArgument,
            "it needs a bound: set the option {ABS_ERROR}, or {REL_ERROR} as a share of the values' range"
        );
        chunks::bound(job)
    }

    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<usize> {
        let floats = Floats::new(job)?;
        let option = |key| job.option(key).map(|value| parse(key, value)).transpose();
        let relative = option(REL_ERROR)?.map(|share| floats.share_of_range(job.runtime(), src, share)).transpose()?;
        let encoder = Encoder {
            floats,
            bound: option(ABS_ERROR)?.into_iter().chain(relative).fold(f64::MAX, f64::min),
            elements: WordInfo::new(job.dtype(), job.shape())?,
            integers: WordInfo::new(if floats.wide == 4 { DType::Int32 } else { DType::Int64 }, job.shape())?,
            outliers: WordInfo::new(job.dtype(), &[])?,
        };
        let encode = |tools: &mut _, arena: Arena<'_>, elements: &_, out: &mut ByteWriter<'_>| {
            encoder.chunk(tools, arena, elements, out)
        };
        self.0.encode(job, src, dst, |len| room(floats, len), encode)
    }

    fn decode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<()> {
        let floats = Floats::new(job)?;
        let room = |len| room(floats, len);
        self.0.decode(job, src, dst, room, |tools, arena, body, elements| decode(floats, tools, arena, body, elements))
    }
}

fn parse(key: &str, value: &str) -> Result<f64> {
    let number = value.parse().ok().filter(|&number: &f64| number > 0.0 && number.is_finite());
    number.ok_or_else(|| {
        error!(InvalidArgument, "{key} is {value:?}, but must be a finite number above 0; for no loss, use EXACT")
    })
}

/// The working memory for a chunk of `len` bytes, in either direction.
fn room(floats: Floats, len: usize) -> usize {
    let wide_len = len / floats.width * floats.wide;
    4 * Arena::cost(wide_len) + words::room(floats.wide, wide_len)
}

/// The places of a mask's set bits.
fn places(mask: &[u8]) -> impl Iterator<Item = usize> {
    let bytes = mask.iter().enumerate().filter(|(_, byte)| **byte != 0);
    bytes.flat_map(|(index, byte)| (0..8).filter(move |bit| byte >> bit & 1 != 0).map(move |bit| 8 * index + bit))
}

struct Encoder {
    floats: Floats,
    bound: f64,
    elements: WordInfo,
    integers: WordInfo,
    outliers: WordInfo,
}

impl Encoder {
    fn chunk(&self, tools: &mut Tools, mut arena: Arena<'_>, elements: &[u8], out: &mut ByteWriter<'_>) -> Option<()> {
        let Floats { width, wide, .. } = self.floats;
        let Some(step) = step::choose(self.floats, elements, self.bound) else {
            out.byte(LOSSLESS)?;
            return words::encode(tools, arena, &self.elements, elements, out);
        };
        let (count, mask_len) = (elements.len() / width, (elements.len() / width).div_ceil(8));
        let (integers, mask) = (&mut arena.take(count * wide)[..count * wide], arena.take(mask_len));
        let misses = arena.lend().take(count);
        self.floats.quantize(elements, step, self.bound, integers, misses);
        let test = ByteTest { bytes: misses, compared: 0xFF, usual: 0 };
        let outliers = masks::mark(tools.level, &[test], count, &mut mask[..mask_len], &mut tools.prefetcher);

        out.byte(if outliers == 0 { QUANTIZED } else { QUANTIZED_WITH_OUTLIERS })?;
        out.bytes(&step.to_le_bytes())?;
        if outliers == 0 {
            return words::encode(tools, arena, &self.integers, integers, out);
        }
        let kept = &mut arena.take(outliers * width)[..outliers * width];
        for (place, kept) in places(&mask[..mask_len]).zip(kept.chunks_exact_mut(width)) {
            kept.copy_from_slice(&elements[place * width..][..width]);
            // Its integer is not used, and repeating the one before is cheapest to code.
            integers.copy_within(place.saturating_sub(1) * wide..place.max(1) * wide, place * wide);
        }
        words::encode(tools, arena.lend(), &self.integers, integers, out)?;
        plane::encode(tools, arena.lend(), mask, mask_len, out)?;
        words::encode(tools, arena, &self.outliers, kept, out)
    }
}

fn decode(
    floats: Floats,
    tools: &mut Tools,
    mut arena: Arena<'_>,
    input: &mut ByteReader<'_>,
    elements: &mut [u8],
) -> Result<()> {
    let (Floats { width, wide, .. }, count) = (floats, elements.len() / floats.width);
    let has_outliers = match input.byte()? {
        LOSSLESS => return words::decode(tools, arena, width, input, elements, false),
        QUANTIZED => false,
        QUANTIZED_WITH_OUTLIERS => true,
        mode => return Err(reserved("mode", mode)),
    };
    let step = f64::from_bits(input.number(8)?);
    ensure!(step > 0.0 && step.is_finite(), Corrupt, "its step is {step:e}, but must be finite and above 0");
    let room = arena.take(count * wide);
    words::decode(tools, arena.lend(), wide, input, &mut room[..count * wide], false)?;
    floats.restore(&room[..count * wide], step, elements);
    if has_outliers {
        let mask = plane::decode_mask(tools, &mut arena, input, count, 0)?;
        let kept = &mut room[..masks::count(tools.level, mask) * width];
        words::decode(tools, arena, width, input, kept, false)?;
        for (place, kept) in places(mask).zip(kept.chunks_exact(width)) {
            elements[place * width..][..width].copy_from_slice(kept);
        }
    }
    Ok(())
}
