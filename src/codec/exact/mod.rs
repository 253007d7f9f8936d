//! EXACT: lossless, for every fixed-width type. `docs/format-payloads.md` gives the format.
//!
//! A payload is a row of [`chunks`]. In each, the [`words`] are transformed as a [`plan`] says and split into
//! byte planes, and each [`plane`] gets its own coder. Every choice comes from samples at fixed places and from
//! integer arithmetic, so the bytes do not depend on the CPU or the threads.

pub(super) mod bytes;
pub(super) mod chunks;
pub(super) mod plan;
pub(super) mod plane;
mod repeats;
mod residuals;
pub(super) mod sample;
pub(super) mod scratch;
pub(super) mod words;

use super::{Codec, Job};
use crate::array::CodecKind;
use crate::error::Result;
use crate::kernel::stream;
use chunks::{ChunkCoder, ChunkFormat};
use plan::WordInfo;

pub(super) struct Exact(ChunkCoder);

impl Exact {
    pub(super) fn new() -> Self {
        Self(ChunkCoder::new(ChunkFormat::Exact))
    }
}

impl Codec for Exact {
    fn name(&self) -> &str {
        "EXACT"
    }

    fn kind(&self) -> CodecKind {
        CodecKind::Lossless
    }

    fn summary(&self) -> &str {
        "every bit of any type, near memory speed and with checksums"
    }

    fn joins_at(&self) -> Option<usize> {
        Some(1)
    }

    fn bound(&self, job: &Job<'_>) -> Result<usize> {
        chunks::bound(job)
    }

    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<usize> {
        let info = WordInfo::new(job.dtype(), job.shape())?;
        let room = |len| words::room(info.width, len);
        self.0.encode(job, src, dst, room, |tools, arena, elements, body| {
            words::encode(tools, arena, &info, elements, body)
        })
    }

    fn decode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<()> {
        let width = plan::word_width(job.dtype())?;
        let room = |len| words::room(width, len);
        self.0.decode(job, src, dst, room, |tools, arena, body, elements| {
            words::decode(tools, arena, width, body, elements, stream::pays(tools.level, job.byte_len()))
        })
    }
}
