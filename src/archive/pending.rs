//! Writes one tensor's records. Its own record waits for as long as its segments may yet show that it needs none of
//! them, or no other tensor.

use super::encode::Encoded;
use super::header::TensorHeader;
use super::reference::Twin;
use super::storage::{Referent, Storage, Tally};
use super::write::RecordWriter;
use crate::codec::delta::Dependence;
use crate::error::Result;
use crate::io::{Checksummed, PIECE};

/// The most bytes of plain payloads that wait. A longer tensor keeps its reference, even if it takes nothing from it.
const MOST_HELD: usize = 4 * PIECE;

pub(super) struct PendingTensor {
    /// `None` once its record has been written.
    header: Option<TensorHeader>,
    segments_left: usize,
    held: Vec<Checksummed>,
    held_len: usize,
    /// `None` unless it is a difference that is being encoded.
    tally: Option<Tally>,
    /// Whether it can be recorded as the same as the tensor that it is stored against.
    may_be_same: bool,
    twin: Option<Twin>,
    /// The first segments, which are the twin's.
    twinned: usize,
}

impl PendingTensor {
    /// For a tensor whose record is as it will stay.
    pub(super) fn written(header: TensorHeader, writer: &mut RecordWriter) -> Result<Self> {
        let pending = Self { header: None, ..Self::new(header.clone()) };
        writer.tensor(header)?;
        Ok(pending)
    }

    pub(super) fn difference(header: TensorHeader, referent: Referent, writer: &RecordWriter) -> Self {
        let earlier = if let Referent::Earlier(offset) = referent { writer.catalog().at(offset) } else { None };
        let may_be_same = earlier.is_some_and(|earlier| earlier.header.info.dtype == header.info.dtype);
        let header = TensorHeader { storage: Storage::Difference(referent), ..header };
        Self { tally: Some(Tally::default()), may_be_same, ..Self::new(header) }
    }

    pub(super) fn twin(header: TensorHeader, twin: Twin) -> Self {
        Self { twin: Some(twin), ..Self::new(header) }
    }

    fn new(header: TensorHeader) -> Self {
        Self {
            segments_left: header.segment_count(),
            header: Some(header),
            held: Vec::new(),
            held_len: 0,
            tally: None,
            may_be_same: false,
            twin: None,
            twinned: 0,
        }
    }

    pub(super) fn is_complete(&self) -> bool {
        self.segments_left == 0
    }

    pub(super) fn borrowed_segment(&mut self, payload: &Checksummed<&[u8]>, writer: &mut RecordWriter) -> Result<()> {
        self.segments_left -= 1;
        if self.follows_twin(payload.bytes, writer)? { Ok(()) } else { writer.borrowed_segment(payload) }
    }

    pub(super) fn segment(&mut self, segment: Encoded, writer: &mut RecordWriter) -> Result<()> {
        self.segments_left -= 1;
        if self.follows_twin(&segment.payload.bytes, writer)? {
            return Ok(());
        }
        if let Some((tally, usage)) = self.tally.as_mut().zip(segment.usage) {
            tally.add(usage);
        }
        self.held_len += segment.payload.bytes.len();
        self.held.push(segment.payload);
        self.settle(writer)?;
        // Thousands may wait, of a few bytes each.
        self.held.last_mut().map_or(Ok(()), |waiting| waiting.bytes.shrink())
    }

    /// Whether all payloads up to this one are the twin's. If not, those before it have been written.
    fn follows_twin(&mut self, payload: &[u8], writer: &mut RecordWriter) -> Result<bool> {
        let Some(twin) = &mut self.twin else { return Ok(false) };
        if twin.segments.get(self.twinned)?.checked()? != payload {
            return self.leave_twin(writer).map(|()| false);
        }
        self.twinned += 1;
        let earlier = twin.offset;
        if self.is_complete() {
            self.write_as_same(earlier, writer)?;
        }
        Ok(true)
    }

    /// Writes what no longer has to wait.
    fn settle(&mut self, writer: &mut RecordWriter) -> Result<()> {
        let is_complete = self.is_complete();
        if let Some((header, tally)) = self.header.as_mut().zip(self.tally.as_ref()) {
            match (tally.dependence(), header.storage.earlier().filter(|_| self.may_be_same)) {
                (Dependence::Everything, Some(earlier)) if is_complete => return self.write_as_same(earlier, writer),
                (Dependence::Everything, Some(_)) => return Ok(()),
                (Dependence::Nothing, _) if is_complete => {
                    header.storage = Storage::Own;
                    self.tally = None;
                }
                (Dependence::Nothing, _) if self.held_len <= MOST_HELD => return Ok(()),
                _ => {}
            }
        }
        if let Some(header) = self.header.take() {
            writer.tensor(header)?;
        }
        self.held.drain(..).try_for_each(|payload| writer.segment(payload))?;
        match &self.tally {
            Some(tally) if is_complete => writer.usage(tally.usage()),
            _ => Ok(()),
        }
    }

    fn leave_twin(&mut self, writer: &mut RecordWriter) -> Result<()> {
        let Some((header, mut twin)) = self.header.take().zip(self.twin.take()) else { return Ok(()) };
        writer.tensor(header)?;
        (0..self.twinned).try_for_each(|index| writer.segment(twin.segments.get(index)?.into_checksummed()?))
    }

    fn write_as_same(&mut self, earlier: u64, writer: &mut RecordWriter) -> Result<()> {
        self.held.clear();
        self.header.take().map_or(Ok(()), |header| writer.tensor(header.same_as(earlier, None)))
    }
}
