//! Where EXACT cuts its input into chunks.
//!
//! A chunk is as a rule small enough for the second-level cache. One with a table or with grids is as large as the
//! format allows, and holds whole slices: its table serves more words, and each slice can be predicted from the last.

use std::ops::Range;

use super::chunks::{self, MAX_CHUNK_BYTES};
use super::info::WordInfo;
use super::stages::Stages;
use crate::codec::Job;
use crate::error::Result;

/// The elements of one chunk, and the stages for them.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub elements: &'a [u8],
    pub stages: &'a Stages,
}

impl AsRef<[u8]> for Piece<'_> {
    fn as_ref(&self) -> &[u8] {
        self.elements
    }
}

/// Bytes of the input, and the stages that a survey found for them.
pub(super) struct Span {
    bytes: Range<usize>,
    stages: Stages,
}

/// Surveys the input in spans of up to a large chunk, and joins those in a row that can share their chunks.
pub(super) fn survey(job: &Job<'_>, info: &WordInfo, src: &[u8]) -> Result<Vec<Span>> {
    let mut spans: Vec<Span> = whole_slices(job).map(|bytes| Span { bytes, stages: Stages::default() }).collect();
    // A survey takes microseconds, so a thread's job is many.
    const SPANS_IN_A_JOB: usize = 16;
    job.runtime().for_each(
        spans.chunks_mut(SPANS_IN_A_JOB),
        || (),
        |(), spans| {
            spans.iter_mut().for_each(|span| span.stages = Stages::survey(info, &src[span.bytes.clone()]));
            Ok(())
        },
    )?;
    spans.dedup_by(|next, span| {
        let joins = !span.stages.need_one_run() && span.stages == next.stages;
        if joins {
            span.bytes.end = next.bytes.end;
        }
        joins
    });
    Ok(spans)
}

/// The pieces for the spans. There are no more than the bound allows.
pub(super) fn pieces<'a>(job: &Job<'_>, src: &'a [u8], spans: &'a [Span]) -> Vec<Piece<'a>> {
    let cut = |is_large: fn(&Stages) -> bool| {
        let mut pieces = Vec::new();
        for Span { bytes, stages } in spans {
            let bytes = &src[bytes.clone()];
            let chunks = if is_large(stages) { chunks::large_pieces(job, bytes) } else { chunks::pieces(job, bytes) };
            pieces.extend(chunks.map(|elements| Piece { elements, stages }));
        }
        pieces
    };
    let pieces = cut(Stages::need_one_run);
    // Each span may end in a short chunk. Large ones for all make up for that.
    if pieces.len() <= chunks::most_chunks(job) { pieces } else { cut(|_| true) }
}

/// Cuts the input into equal spans of the largest slices that fit a chunk. No span crosses into a larger slice, and
/// each but the last of such a slice is at least half a chunk.
fn whole_slices(job: &Job<'_>) -> impl Iterator<Item = Range<usize>> {
    let mut slice = job.element_size();
    let mut larger = job.byte_len().max(slice);
    for &extent in job.shape().iter().rev().filter(|_| job.count() > 0) {
        if slice * extent > MAX_CHUNK_BYTES {
            larger = slice * extent;
            break;
        }
        slice *= extent;
    }
    let slices = larger / slice;
    let share = slices.div_ceil(slices.div_ceil(MAX_CHUNK_BYTES / slice)) * slice;
    let spans_in =
        move |start: usize| (start..start + larger).step_by(share).map(move |at| at..(at + share).min(start + larger));
    (0..job.byte_len()).step_by(larger).flat_map(spans_in)
}
