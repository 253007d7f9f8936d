//! Cuts a tensor's elements, which come in pieces of any size, into the bands that are encoded.

use super::base::{HEAD_COUNT, Sample};
use super::encode::SegmentEncoder;
use super::fetch::BaseReader;
use super::pack::PackTarget;
use crate::error::Result;
use crate::io::PIECE;
use crate::memory::out_of_memory;
use crate::tensor::{Meter, Workspace};

/// Small pieces are gathered until each worker can have this much, so that several threads get a segment.
const GATHERED_PER_WORKER: usize = 4 * PIECE;
const MOST_GATHERED: usize = 32 * PIECE;

/// A tensor that is being written. It starts with its first bands, which show what it resembles.
pub(super) struct Feed {
    encoder: SegmentEncoder,
    base: Option<BaseReader>,
    next_segment: usize,
    gathered: Vec<u8>,
    /// The bytes to gather before encoding: whole bands.
    goal: usize,
}

impl Feed {
    pub(super) fn new(encoder: SegmentEncoder, workspace: &Workspace) -> Self {
        let mut feed = Self { encoder, base: None, next_segment: 0, gathered: Vec::new(), goal: 0 };
        feed.set_goal(workspace);
        feed
    }

    pub(super) fn put(
        &mut self,
        mut bytes: &[u8],
        target: &mut PackTarget,
        workspace: &Workspace,
        meter: &Meter,
    ) -> Result<()> {
        while !bytes.is_empty() {
            if self.gathered.is_empty() && bytes.len() >= self.goal {
                let (direct, rest) = bytes.split_at(self.bands_within(bytes.len()));
                self.write_bands(direct, target, workspace, meter)?;
                bytes = rest;
                continue;
            }
            let lacking = self.goal - self.gathered.len();
            let (piece, rest) = bytes.split_at(bytes.len().min(lacking));
            self.gathered.try_reserve_exact(lacking).map_err(|_| out_of_memory(self.goal))?;
            self.gathered.extend_from_slice(piece);
            bytes = rest;
            if self.gathered.len() == self.goal {
                let gathered = std::mem::take(&mut self.gathered);
                self.write_bands(&gathered, target, workspace, meter)?;
                self.gathered = gathered;
                self.gathered.clear();
            }
        }
        Ok(())
    }

    /// Follows the last piece.
    pub(super) fn end(mut self, target: &mut PackTarget, workspace: &Workspace) -> Result<()> {
        if self.next_segment > 0 {
            return Ok(());
        }
        // A tensor without elements still has one segment.
        self.write_bands(&[], target, workspace, &Meter::silent())
    }

    fn set_goal(&mut self, workspace: &Workspace) {
        let workers = workspace.runtime.threads() - 1;
        self.goal = self.bands_within((GATHERED_PER_WORKER * workers).min(MOST_GATHERED));
    }

    /// The bytes of the next bands that fit in `limit`, or of one if none does. The first are enough for a sample.
    fn bands_within(&self, limit: usize) -> usize {
        let grid = &self.encoder.header.grid;
        let least = if self.next_segment == 0 { HEAD_COUNT * self.encoder.width } else { 1 };
        let mut total = 0;
        for first in (self.next_segment..grid.len()).step_by(grid.band_len()) {
            let len = self.encoder.band_bytes(first);
            if total >= least && total + len > limit {
                break;
            }
            total += len;
        }
        total
    }

    fn write_bands(
        &mut self,
        mut bytes: &[u8],
        target: &mut PackTarget,
        workspace: &Workspace,
        meter: &Meter,
    ) -> Result<()> {
        let Self { encoder, base, next_segment, .. } = self;
        let encoder = &*encoder;
        target.pack(workspace, bytes.len() as u64, meter, |packer| {
            if *next_segment == 0 {
                *base = packer.begin(encoder, || Sample::of(encoder.header.info.coded().0, bytes))?;
            }
            while !bytes.is_empty() || *next_segment == 0 {
                let (band, rest) = bytes.split_at(encoder.band_bytes(*next_segment));
                packer.band(encoder, *next_segment, band, base)?;
                *next_segment += encoder.header.grid.band_len();
                bytes = rest;
            }
            Ok(())
        })?;
        self.set_goal(workspace);
        Ok(())
    }
}
