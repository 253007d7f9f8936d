//! The casts: the payload is each element in a narrower format, with no header and no scale.

use super::{Codec, Job};
use crate::array::CodecKind;
use crate::array::convert::cast;
use crate::error::{Result, error};
use crate::kernel::cast::NumberFormat;

pub(super) const FLOAT16: Cast =
    Cast::nd4j("FLOAT16", NumberFormat::Float16, "IEEE half precision: 3 digits, up to 65504 (ND4J's)");
pub(super) const BFLOAT16: Cast =
    Cast::ours("BFLOAT16", NumberFormat::BFloat16, "bfloat16: 2 digits, with the range of float32");
pub(super) const FLOAT8_E4M3: Cast =
    Cast::ours("FLOAT8_E4M3", NumberFormat::E4M3, "8-bit float (e4m3fn): 1 digit, clamped to 448");
pub(super) const FLOAT8_E5M2: Cast =
    Cast::ours("FLOAT8_E5M2", NumberFormat::E5M2, "8-bit float: under 1 digit, clamped to 57344");
pub(super) const FLOAT8: Cast =
    Cast::nd4j("FLOAT8", NumberFormat::E3M4, "8-bit float (e3m4): steps of 1/64 or more, up to 15.5 (ND4J's)");
pub(super) const INT8: Cast =
    Cast::nd4j("INT8", NumberFormat::Int8, "drops the fraction and clamps to -128..127, with no scale (ND4J's)");
pub(super) const UINT8: Cast =
    Cast::nd4j("UINT8", NumberFormat::UInt8, "drops the fraction and clamps to 0..255, with no scale (ND4J's)");
pub(super) const INT16: Cast =
    Cast::nd4j("INT16", NumberFormat::Int16, "drops the fraction and clamps to -32768..32767, with no scale (ND4J's)");

pub(super) struct Cast {
    name: &'static str,
    format: NumberFormat,
    summary: &'static str,
    /// How float64 elements are rounded.
    float64: NumberFormat,
}

impl Cast {
    const fn nd4j(name: &'static str, format: NumberFormat, summary: &'static str) -> Self {
        Self { name, format, summary, float64: NumberFormat::Float64RoundedTwice }
    }

    const fn ours(name: &'static str, format: NumberFormat, summary: &'static str) -> Self {
        Self { name, format, summary, float64: NumberFormat::Float64 }
    }

    fn elements(&self, job: &Job<'_>) -> Result<NumberFormat> {
        Ok(match float_format(job)? {
            NumberFormat::Float64 => self.float64,
            other => other,
        })
    }
}

impl Codec for Cast {
    fn name(&self) -> &str {
        self.name
    }

    fn kind(&self) -> CodecKind {
        CodecKind::Lossy
    }

    fn summary(&self) -> &str {
        self.summary
    }

    fn joins_at(&self) -> Option<usize> {
        Some(1)
    }

    fn bound(&self, job: &Job<'_>) -> Result<usize> {
        Ok(job.count() * self.format.width())
    }

    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<usize> {
        cast(job.runtime(), self.elements(job)?, src, self.format, dst)?;
        Ok(dst.len())
    }

    fn decode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<()> {
        job.expect_payload_len(src, self.bound(job)?)?;
        cast(job.runtime(), self.format, src, self.elements(job)?, dst)
    }
}

/// The format of the job's elements.
pub(super) fn float_format(job: &Job<'_>) -> Result<NumberFormat> {
    NumberFormat::of(job.dtype()).ok_or_else(|| error!(Unsupported, "it takes floats, not {}", job.dtype()))
}
