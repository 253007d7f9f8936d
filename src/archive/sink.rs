//! An archive that is being written.

use std::path::Path;

use super::append::open_to_append;
use super::base::{Bases, Sample};
use super::catalog::Catalog;
use super::encode::SegmentEncoder;
use super::feed::Feed;
use super::header::{Form, TensorHeader, is_exact};
use super::pack::{PackTarget, Packer};
use super::recorder::Start;
use super::reference::Finder;
use super::write::RecordWriter;
use crate::array::Compressed;
use crate::error::{Result, at_path, ensure};
use crate::io::{Attributes, Sink};
use crate::memory::Memory;
use crate::tensor::{Coding, Meter, OwnSegments, TensorInfo, TensorSink, Workspace, Written, not_begun};

pub(crate) struct ArchiveSink {
    target: PackTarget,
    workspace: Workspace,
    feed: Option<Feed>,
}

impl ArchiveSink {
    pub(crate) fn new(sink: Sink, bases: Bases, workspace: &Workspace) -> Result<Self> {
        let finder = Finder::new(bases)?;
        Self::with_writer(RecordWriter::new(sink, workspace)?, finder, workspace)
    }

    /// Adds to the archive at `path`, or starts one.
    pub(crate) fn append(
        path: &Path,
        attributes: Attributes,
        sync: bool,
        bases: Bases,
        workspace: &Workspace,
    ) -> Result<Self> {
        let finder = Finder::new(bases)?;
        Self::with_writer(open_to_append(path, attributes, sync, workspace).map_err(at_path(path))?, finder, workspace)
    }

    fn with_writer(mut writer: RecordWriter, finder: Finder, workspace: &Workspace) -> Result<Self> {
        if !finder.bases().is_empty() {
            writer.announce_references();
        }
        Ok(Self { target: PackTarget::new(writer, finder, workspace)?, workspace: workspace.clone(), feed: None })
    }

    /// Must come before anything that refers to an earlier part of the archive.
    pub(crate) fn announce_references(&mut self) {
        self.target.recorder.writer.announce_references();
    }

    /// From now on, what comes again is stored once, and what resembles an earlier tensor as a difference.
    pub(crate) fn deduplicate(&mut self) -> Result<()> {
        self.announce_references();
        self.target.finder.deduplicate();
        self.target.recorder.deduplicate()
    }

    pub(crate) fn deduplicates(&self) -> bool {
        self.target.finder.deduplicates()
    }

    /// Fills an archive that is still empty with the files that `produce` gives, and says how their tensors were
    /// stored. `work` estimates their bytes, and `workspace` has the threads that code them.
    pub(crate) fn pack_files<'env>(
        &mut self,
        workspace: &'env Workspace,
        work: u64,
        meter: &Meter,
        produce: impl FnOnce(&mut Packer<'_, '_, 'env>) -> Result<()>,
    ) -> Result<Vec<Written>> {
        let is_empty = self.target.recorder.writer.catalog().members.is_empty();
        ensure!(is_empty, InvalidState, "compress needs an archive that is still empty");
        self.target.pack(workspace, work, meter, produce)?;
        Ok(self.target.recorder.written(0).collect())
    }

    /// Writes tensors whose bytes are all at hand, through one pipeline, and says how they were stored.
    pub(crate) fn write_whole(
        &mut self,
        tensors: &[(&TensorInfo, Coding<'_>, &[u8])],
        meter: &Meter,
    ) -> Result<Vec<Written>> {
        let encoder_of = |&(tensor, coding, _): &(&TensorInfo, _, _)| {
            SegmentEncoder::new(tensor, Form::LittleEndian, coding, &self.workspace)
                .map_err(|error| tensor.blame(error))
        };
        let encoders = tensors.iter().map(encoder_of).collect::<Result<Vec<_>>>()?;
        let room = self.expect(tensors.iter().map(|&(tensor, ..)| tensor))?;
        self.target.recorder.writer.tensors_member()?;
        let first_tensor = self.catalog().tensors.len();
        self.target.pack(&self.workspace, room as u64, meter, |packer| {
            for (encoder, &(tensor, _, mut rest)) in encoders.iter().zip(tensors) {
                let mut base = packer.begin(encoder, || Sample::of(tensor.coded().0, rest))?;
                let grid = &encoder.header.grid;
                for first in (0..grid.len()).step_by(grid.band_len()) {
                    let band;
                    (band, rest) = rest.split_at(encoder.band_bytes(first));
                    packer.band(encoder, first, band, &mut base)?;
                }
            }
            Ok(())
        })?;
        Ok(self.target.recorder.written(first_tensor).collect())
    }

    /// Tells the output of tensors that are to come, and returns about the most that they take.
    pub(crate) fn expect<'a>(&mut self, tensors: impl IntoIterator<Item = &'a TensorInfo>) -> Result<usize> {
        let room = tensors.into_iter().map(room_for).fold(0, usize::saturating_add);
        self.target.recorder.writer.sink().expect(room).map(|()| room)
    }

    /// All that has been written.
    pub(crate) fn catalog(&self) -> &Catalog {
        self.target.recorder.writer.catalog()
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        self.target.finder.check_bases()?;
        self.target.recorder.writer.flush()
    }

    /// Returns the archive's length, and the archive if it is in memory.
    pub(crate) fn finish(self) -> Result<(u64, Option<Memory>)> {
        self.target.finder.check_bases()?;
        self.target.recorder.writer.finish()
    }
}

/// About the most that a tensor's records take: its elements, a little for each segment, and its header.
fn room_for(tensor: &TensorInfo) -> usize {
    tensor.byte_len + tensor.byte_len / 512 + 1024
}

impl TensorSink for ArchiveSink {
    fn contains(&self, name: &str) -> bool {
        self.target.recorder.writer.catalog().has(name)
    }

    fn holds_compressed(&self) -> bool {
        true
    }

    fn axes(&self, tensor: &TensorInfo) -> Vec<usize> {
        tensor.axes.clone()
    }

    fn check(&self, tensor: &TensorInfo, coding: Coding<'_>) -> Result<()> {
        let encoder = SegmentEncoder::new(tensor, Form::LittleEndian, coding, &self.workspace);
        encoder.map(drop).map_err(|error| tensor.blame(error))
    }

    fn check_metadata(&self, key: &str, value: &str) -> Result<()> {
        self.target.recorder.writer.check_metadata(&[(key.to_owned(), value.to_owned())])
    }

    fn metadata(&mut self, key: &str, value: &str) -> Result<bool> {
        self.target.recorder.writer.tensors_member()?;
        self.target.recorder.writer.metadata(&[(key.to_owned(), value.to_owned())]).map(|()| true)
    }

    fn begin(&mut self, tensor: &TensorInfo, coding: Coding<'_>) -> Result<()> {
        let encoder = SegmentEncoder::new(tensor, Form::LittleEndian, coding, &self.workspace)?;
        self.expect([tensor])?;
        self.target.recorder.writer.tensors_member()?;
        self.feed = Some(Feed::new(encoder, &self.workspace));
        Ok(())
    }

    fn elements(&mut self, bytes: &[u8], meter: &Meter) -> Result<()> {
        self.feed.as_mut().ok_or_else(not_begun)?.put(bytes, &mut self.target, &self.workspace, meter)
    }

    fn end(&mut self) -> Result<Written> {
        self.feed.take().ok_or_else(not_begun)?.end(&mut self.target, &self.workspace)?;
        let last = self.target.recorder.writer.catalog().tensors.len() - 1;
        self.target.recorder.written(last).next().ok_or_else(not_begun)
    }

    fn compressed(&mut self, tensor: &TensorInfo, compressed: &Compressed) -> Result<()> {
        self.target.recorder.writer.tensors_member()?;
        self.target.pack(&self.workspace, 0, &Meter::silent(), |packer| {
            packer.begin_payload(tensor, Form::Payload, compressed.payload())?;
            packer.borrowed_segment(compressed.payload())
        })
    }

    fn copy_segments(&mut self, tensor: &TensorInfo, segments: &mut dyn OwnSegments) -> Result<bool> {
        let form = if segments.is_payload() { Form::Payload } else { Form::LittleEndian };
        // Encoding it anew gives the same tensor, and may find what it is like.
        let is_usual = form == Form::LittleEndian && is_exact(tensor) && segments.grid().band_len() == 1;
        if is_usual && self.target.finder.considers(tensor) {
            return Ok(false);
        }
        self.target.recorder.writer.tensors_member()?;
        self.target.pack(&self.workspace, 0, &Meter::silent(), |packer| {
            if form == Form::Payload {
                let payload = segments.payload(0)?;
                return packer
                    .begin_payload(tensor, form, &payload.bytes)
                    .and_then(|()| packer.copied_segment(payload));
            }
            packer.tensor(TensorHeader::new(tensor, form, segments.grid().clone()), Start::Own)?;
            (0..segments.grid().len()).try_for_each(|index| packer.copied_segment(segments.payload(index)?))
        })?;
        Ok(true)
    }
}
