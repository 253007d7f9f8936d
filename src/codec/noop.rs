//! NOOP: the payload is the elements.

use super::{Codec, Job};
use crate::array::CodecKind;
use crate::error::Result;

pub(super) struct Noop;

impl Codec for Noop {
    fn name(&self) -> &str {
        "NOOP"
    }

    fn kind(&self) -> CodecKind {
        CodecKind::Lossless
    }

    fn summary(&self) -> &str {
        "the elements as they are (ND4J's)"
    }

    fn joins_at(&self) -> Option<usize> {
        Some(1)
    }

    fn bound(&self, job: &Job<'_>) -> Result<usize> {
        Ok(job.byte_len())
    }

    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<usize> {
        job.runtime().copy(src, dst);
        Ok(src.len())
    }

    fn decode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<()> {
        job.expect_payload_len(src, dst.len())?;
        job.runtime().copy(src, dst);
        Ok(())
    }
}
