//! BITROUND: keeps the first bits of each mantissa. The payload is EXACT's, of the rounded elements.

use super::bounded::{FILL_VALUE, parse_fill_value};
use super::exact::chunks::{self, ChunkCoder, ChunkFormat};
use super::exact::plan::WordInfo;
use super::exact::scratch::Arena;
use super::exact::{Exact, stages};
use super::{Codec, Job, OptionInfo};
use crate::array::CodecKind;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::kernel::bitround::Rounding;

const KEEP_BITS: &str = "keep_bits";
const DEFAULT_KEEP_BITS: &str = "7";
/// Float64's mantissa. One setting serves tensors of every type, so it may be more than a type has.
const MAX_KEEP_BITS: u32 = f64::MANTISSA_DIGITS - 1;

pub(super) struct BitRound {
    chunks: ChunkCoder,
    exact: Exact,
}

impl BitRound {
    pub(super) fn new() -> Self {
        Self { chunks: ChunkCoder::new(ChunkFormat::Exact), exact: Exact::new() }
    }
}

impl Codec for BitRound {
    fn name(&self) -> &str {
        "BITROUND"
    }

    fn kind(&self) -> CodecKind {
        CodecKind::Lossy
    }

    fn summary(&self) -> &str {
        "each mantissa is rounded to keep_bits bits, which bounds the relative error"
    }

    fn options(&self) -> Vec<OptionInfo> {
        let help = "the bits of mantissa to keep; a normal number changes by at most 2^-(keep_bits + 1) of itself";
        vec![
            OptionInfo::new(KEEP_BITS, Some(DEFAULT_KEEP_BITS), help),
            OptionInfo::new(FILL_VALUE, None, "the value of missing data: it is kept, and no other is rounded to it"),
        ]
    }

    fn configure(&self, key: &str, value: &str) -> Result<()> {
        if key == FILL_VALUE { parse_fill_value(value).map(drop) } else { parse_keep_bits(value).map(drop) }
    }

    fn joins_at(&self) -> Option<usize> {
        Some(1)
    }

    fn bound(&self, job: &Job<'_>) -> Result<usize> {
        ensure!(
            !job.runtime().is_compatible(),
            Unsupported,
            "release 0.1 lacks this codec, and compatible is 0.1; BFLOAT16 also keeps 7 bits of mantissa"
        );
        chunks::bound(job)
    }

    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<usize> {
        let rounding = rounding(job)?;
        let info = WordInfo::new(job.dtype(), job.shape())?;
        let room = |len| Arena::cost(len) + stages::room(info.width, len);
        self.chunks.encode_pieces(job, chunks::pieces(job, src), dst, room, |tools, mut arena, elements, chunk| {
            let rounded = &mut arena.take(elements.len())[..elements.len()];
            rounding.round(tools.level, elements, rounded);
            chunk.write(rounded, |body| stages::survey_and_encode(tools, arena, &info, rounded, body))
        })
    }

    fn decode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<()> {
        self.exact.decode(job, src, dst)
    }
}

pub(super) fn rounding(job: &Job<'_>) -> Result<Rounding> {
    let digits = match job.dtype() {
        DType::Float16 => half::f16::MANTISSA_DIGITS,
        DType::BFloat16 => half::bf16::MANTISSA_DIGITS,
        DType::Float32 => f32::MANTISSA_DIGITS,
        _ => f64::MANTISSA_DIGITS,
    };
    let keep_bits = parse_keep_bits(job.option(KEEP_BITS).unwrap_or(DEFAULT_KEEP_BITS))?;
    // Zero is kept anyway, and is what an array has if it was given no fill value.
    let fill = job.option(FILL_VALUE).map(parse_fill_value).transpose()?.filter(|&fill| fill != 0.0);
    let fill = fill.map(|fill| nearest_bits(job.dtype(), fill));
    // The leading digit is not stored.
    Ok(Rounding { width: job.element_size(), mantissa_bits: digits - 1, keep_bits, fill })
}

/// The bits of the float of that type which is nearest to `value`.
pub(super) fn nearest_bits(dtype: DType, value: f64) -> u64 {
    match dtype {
        DType::Float16 => half::f16::from_f64(value).to_bits().into(),
        DType::BFloat16 => half::bf16::from_f64(value).to_bits().into(),
        DType::Float32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

fn parse_keep_bits(value: &str) -> Result<u32> {
    let bits = value.parse().ok().filter(|&bits| bits <= MAX_KEEP_BITS);
    bits.ok_or_else(|| {
        error!(InvalidArgument, "{KEEP_BITS} is {value:?}, but must be a whole number from 0 to {MAX_KEEP_BITS}")
    })
}
