//! BOUNDED: no element is off by more than a stated error. `docs/format-bounded.md` gives the format.
//!
//! Elements become multiples of a [`step`], which EXACT's stages code as integers, or on a smooth [`grid`] the
//! residuals of an [`interpolation`]. The encoder then decodes each one, and keeps those that miss the bound as
//! [`outliers`], so the bound holds whatever the step.

mod chunk;
mod cost;
pub(super) mod delta;
mod floats;
mod grid;
mod interpolation;
mod outliers;
mod range;
mod step;

use super::exact::chunks::{self, ChunkCoder, ChunkFormat};
use super::exact::plan::WordInfo;
use super::{Codec, Job, OptionInfo};
use crate::array::CodecKind;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::kernel::bounded::Tolerance;
use floats::Floats;
use grid::Grids;

pub(super) const NAME: &str = "BOUNDED";

const ABS_ERROR: &str = "abs_error";
pub(super) const REL_ERROR: &str = "rel_error";
pub(super) const FILL_VALUE: &str = "fill_value";

// A body's first byte.
const LOSSLESS: u8 = 0;
const QUANTIZED: u8 = 1;
const QUANTIZED_WITH_OUTLIERS: u8 = 2;
const INTERPOLATED: u8 = 3;

pub(super) struct Bounded(ChunkCoder);

impl Bounded {
    pub(super) fn new() -> Self {
        Self(ChunkCoder::new(ChunkFormat::Bounded))
    }
}

impl Codec for Bounded {
    fn name(&self) -> &str {
        NAME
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
            OptionInfo::new(FILL_VALUE, None, "the value of missing data: it is kept, and is no part of the range"),
        ]
    }

    fn configure(&self, key: &str, value: &str) -> Result<()> {
        parse(key, value).map(drop)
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
        let encoder = Encoder::new(job, src)?;
        let floats = encoder.floats;
        if let Some(grids) = Grids::new(job.shape(), floats.width).filter(|_| !job.runtime().is_compatible()) {
            let pieces = grids.pieces(src);
            if grids.any_is_smooth(&encoder, &pieces) {
                let room = |len| chunk::grid_room(floats, len);
                return self.0.encode_pieces(
                    job,
                    pieces.iter().copied(),
                    dst,
                    room,
                    |tools, arena, elements, chunk| {
                        chunk.write(elements, |out| chunk::encode(&encoder, Some(&grids), tools, arena, elements, out))
                    },
                );
            }
        }
        let room = |len| chunk::room(floats, len);
        self.0.encode(job, src, dst, room, |tools, arena, elements, out| {
            chunk::encode(&encoder, None, tools, arena, elements, out)
        })
    }

    fn decode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<()> {
        let floats = Floats::new(job)?;
        let room = |len| chunk::grid_room(floats, len);
        self.0.decode(job, src, dst, room, |tools, arena, body, elements| {
            chunk::decode(floats, tools, arena, body, elements, false)
        })
    }
}

pub(super) fn parse_fill_value(value: &str) -> Result<f64> {
    value.parse().map_err(|_| error!(InvalidArgument, "{FILL_VALUE} is {value:?}, but must be a number, nan or inf"))
}

fn parse(key: &str, value: &str) -> Result<f64> {
    if key == FILL_VALUE {
        return parse_fill_value(value);
    }
    value.parse().ok().filter(|&number: &f64| number > 0.0 && number.is_finite()).ok_or_else(|| {
        error!(InvalidArgument, "{key} is {value:?}, but must be a finite number above 0; for no loss, use EXACT")
    })
}

fn option(job: &Job<'_>, key: &str) -> Result<Option<f64>> {
    job.option(key).map(|value| parse(key, value)).transpose()
}

/// The job's fill value in its type. One that is not finite is kept anyway.
fn fill_value(job: &Job<'_>, floats: Floats) -> Result<Option<f64>> {
    Ok(option(job, FILL_VALUE)?.map(|fill| floats.nearest(fill)).filter(|fill| fill.is_finite()))
}

/// The extreme value that makes the job's `rel_error` far looser than the other elements call for, if there is one.
pub(super) fn stretching_value(job: &Job<'_>, src: &[u8]) -> Result<Option<f64>> {
    let Some(share) = option(job, REL_ERROR)? else { return Ok(None) };
    let floats = Floats::new(job)?;
    let fill = fill_value(job, floats)?;
    let extremes = range::extremes(job.runtime(), floats, src, fill)?;
    let bound = range::share(extremes, share);
    if option(job, ABS_ERROR)?.is_some_and(|absolute| absolute <= bound) {
        return Ok(None);
    }
    let found = range::stretching_value(floats, src, Tolerance { bound, fill }, extremes);
    // Users know float32's nearest to 1e20 as 1e20, and as a fill value that means the same.
    let shortest = |value: f64| (value as f32).to_string().parse().unwrap_or(value);
    Ok(if floats.dtype == DType::Float64 { found } else { found.map(shortest) })
}

/// What the chunks of one job are encoded with.
struct Encoder {
    floats: Floats,
    tolerance: Tolerance,
    // What EXACT's stages are told about each kind of run.
    elements: WordInfo,
    integers: WordInfo,
    residuals: WordInfo,
    outliers: WordInfo,
}

impl Encoder {
    fn new(job: &Job<'_>, src: &[u8]) -> Result<Self> {
        let floats = Floats::new(job)?;
        let fill = fill_value(job, floats)?;
        let mut bound = option(job, ABS_ERROR)?.unwrap_or(f64::MAX);
        if let Some(share) = option(job, REL_ERROR)? {
            bound = bound.min(range::share(range::extremes(job.runtime(), floats, src, fill)?, share));
        }
        Ok(Self {
            floats,
            tolerance: Tolerance { bound, fill },
            elements: WordInfo::new(job.dtype(), job.shape())?,
            integers: WordInfo::new(if floats.wide == 4 { DType::Int32 } else { DType::Int64 }, job.shape())?,
            residuals: WordInfo::new(DType::UInt32, &[])?,
            outliers: WordInfo::new(job.dtype(), &[])?,
        })
    }
}
