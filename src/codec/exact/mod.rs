//! EXACT: lossless, for every fixed-width type. `docs/format-payloads.md` gives the format.
//!
//! A payload is a row of [`chunks`]. In each, the [`words`] are transformed as a [`plan`] says and split into
//! byte planes, and each [`plane`] gets its own coder. Around that lie the [`stages`] for measured data, and around
//! those the search for numbers in [`plain_bytes`]; release 0.1 has neither. Every choice comes from samples at fixed
//! places and from arithmetic that is defined to the bit, so the bytes do not depend on the CPU or the threads.

pub(super) mod bytes;
pub(super) mod chunks;
mod cuts;
pub(super) mod info;
mod plain_bytes;
pub(super) mod plan;
pub(super) mod plane;
mod repeats;
mod residuals;
pub(super) mod sample;
pub(super) mod scratch;
pub(super) mod stages;
pub(super) mod words;

use super::{Codec, Job};
use crate::array::CodecKind;
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::stream;
use chunks::{ChunkCoder, ChunkFormat};
use info::WordInfo;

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
        let room = |len| room(info.width, len);
        if job.runtime().is_compatible() {
            return self.0.encode(job, src, dst, room, |tools, arena, elements, body| {
                words::encode(tools, arena, &info, elements, body)
            });
        }
        if job.dtype() == DType::UInt8 && info.axes().len() == 1 {
            return self.0.encode_pieces(
                job,
                chunks::large_pieces(job, src),
                dst,
                room,
                |tools, arena, bytes, chunk| chunk.write(bytes, |body| plain_bytes::encode(tools, arena, bytes, body)),
            );
        }
        let spans = cuts::survey(job, &info, src)?;
        let pieces = cuts::pieces(job, src, &spans);
        self.0.encode_pieces(job, pieces.iter().copied(), dst, room, |tools, arena, piece, chunk| {
            chunk.write(piece.elements, |body| stages::encode(tools, arena, &info, piece.stages, piece.elements, body))
        })
    }

    fn decode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<()> {
        let width = info::word_width(job.dtype())?;
        let streams = stream::pays(job.runtime().level(), job.byte_len());
        let room = |len| room(width, len);
        self.0.decode(job, src, dst, room, |tools, arena, body, elements| match width {
            1 => plain_bytes::decode(tools, arena, body, elements, streams),
            _ => stages::decode(tools, arena, width, body, elements, streams),
        })
    }
}

/// The working memory for a chunk of `len` bytes, in either direction.
fn room(width: usize, len: usize) -> usize {
    if width == 1 { plain_bytes::room(len) } else { stages::room(width, len) }
}
