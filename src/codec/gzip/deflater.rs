//! Picks the way to deflate each block. All ways end on a byte boundary, and none marks its block as the last.

use std::ops::RangeInclusive;

use flate2::{Compress, Compression, FlushCompress};

use super::block::Plan;
use super::runs::Runs;
use super::sample::Sampler;
use crate::error::{Result, error};
use crate::kernel::Level;

/// How far back deflate can refer.
pub(super) const WINDOW: usize = 32 << 10;

/// The effort that codes literals and runs only.
pub(super) const NO_SEARCH: u32 = 1;
/// The efforts that leave it to a sample whether to search. Higher ones always do.
pub(super) const SAMPLED: RangeInclusive<u32> = 2..=6;
/// The least gain for which a block is searched, since that takes some fifty times as long.
const WORTH_A_SEARCH: f32 = 0.025;
/// Below this length a code of the block's own may not pay, and flate2 can use the fixed one.
const SHORT_BLOCK: usize = 1 << 10;

const STORED_BLOCK: usize = u16::MAX as usize;
const STORED_HEADER: usize = 5;

/// One thread's settings and working memory. What it writes does not depend on the blocks that it saw before.
pub(super) struct Deflater {
    level: Level,
    effort: u32,
    element_size: usize,
    runs: [Runs; 2],
    sampler: Sampler,
    searched: Vec<u8>,
}

impl Deflater {
    pub(super) fn new(level: Level, effort: u32, element_size: usize) -> Self {
        Self {
            level,
            effort,
            element_size,
            runs: Default::default(),
            sampler: Sampler::default(),
            searched: Vec::new(),
        }
    }

    /// The share of the block's size that a search promises to save.
    pub(super) fn gain(&mut self, block: &[u8]) -> f32 {
        self.sampler.gain(
            block,
            0,
            self.element_size,
            &Plan::best(self.level, block, self.element_size, &mut self.runs),
        )
    }

    /// Deflates `bytes[start..]`, which may refer to the bytes before, into the [`bound`]. Returns the length written.
    pub(super) fn deflate(&mut self, bytes: &[u8], start: usize, out: &mut [u8]) -> Result<usize> {
        let (history, block) = bytes.split_at(start);
        if self.effort == 0 {
            return Ok(store(block, out));
        }
        let plan = Plan::best(self.level, block, self.element_size, &mut self.runs);
        let worth_a_search = match self.effort {
            ..=NO_SEARCH => false,
            _ if block.len() < SHORT_BLOCK || !SAMPLED.contains(&self.effort) => true,
            _ => self.sampler.gain(bytes, start, self.element_size, &plan) > WORTH_A_SEARCH,
        };
        let room = &mut out[..block.len()];
        let mut written =
            if plan.should_split() { self.write_halves(block, room) } else { plan.write(self.level, room) };
        if worth_a_search {
            self.searched.resize(written.unwrap_or(block.len()), 0);
            if let Some(len) = search(self.effort, history, block, &mut self.searched)? {
                out[..len].copy_from_slice(&self.searched[..len]);
                written = Some(len);
            }
        }
        Ok(written.unwrap_or_else(|| store(block, out)))
    }

    /// Gives each half of `block` a code of its own, or splits it again. `None` if there is no room.
    fn write_halves(&mut self, block: &[u8], out: &mut [u8]) -> Option<usize> {
        let (first, second) = block.split_at((block.len() / 2).next_multiple_of(self.element_size));
        [first, second].into_iter().try_fold(0, |written, half| {
            let (plan, room) = (Plan::best(self.level, half, self.element_size, &mut self.runs), &mut out[written..]);
            Some(
                written
                    + if plan.should_split() { self.write_halves(half, room) } else { plan.write(self.level, room) }?,
            )
        })
    }
}

/// The most bytes that a block of `len` bytes takes: what does not shrink is stored.
pub(super) fn bound(len: usize) -> usize {
    len + len.div_ceil(STORED_BLOCK) * STORED_HEADER
}

/// Writes `bytes` as stored blocks, and returns their length.
pub(super) fn store(bytes: &[u8], out: &mut [u8]) -> usize {
    for (block, out) in bytes.chunks(STORED_BLOCK).zip(out.chunks_mut(STORED_HEADER + STORED_BLOCK)) {
        let [low, high] = (block.len() as u16).to_le_bytes();
        out[..STORED_HEADER].copy_from_slice(&[0, low, high, !low, !high]);
        out[STORED_HEADER..][..block.len()].copy_from_slice(block);
    }
    bound(bytes.len())
}

/// Lets flate2 look for repeats. `None` unless its blocks are shorter than `out`.
fn search(effort: u32, history: &[u8], block: &[u8], out: &mut [u8]) -> Result<Option<usize>> {
    let failed = |cause| error!(Internal, "deflate failed: {cause}");
    // A reused state keeps stale bytes in its window, which could sway the matches that it picks.
    let mut state = Compress::new(Compression::new(effort), false);
    state.set_dictionary(history).map_err(failed)?;
    state.compress(block, out, FlushCompress::Sync).map_err(failed)?;
    let written = state.total_out() as usize;
    Ok((written < out.len()).then_some(written))
}
