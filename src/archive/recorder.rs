//! Takes what the threads have coded, in order, and decides which records it becomes.

use super::base::MIN_DUPLICATE_BYTES;
use super::encode::Encoded;
use super::header::TensorHeader;
use super::member::Member;
use super::pending::PendingTensor;
use super::reference::Twin;
use super::repeat::{Repeat, WrittenBytes};
use super::storage::{Referent, Storage, Usage};
use super::write::RecordWriter;
use crate::array::{Layout, Loss};
use crate::error::{Result, error};
use crate::io::Checksummed;
use crate::io::zip::ZipEntry;
use crate::tensor::{Meter, Workspace, Written, not_begun};

/// One part of an archive, ready to be written.
pub(super) enum Ready<'a> {
    Member(Box<Member>),
    Metadata(&'a [(String, String)]),
    Entry(Box<ZipEntry>),
    /// With the count of the bytes before coding.
    Bytes(Checksummed, usize),
    /// The same bytes as came at that place in the order of all.
    SameBytes(usize),
    Tensor(Box<TensorHeader>, Start),
    Segment(Encoded),
    /// A payload that stays in its array's memory.
    BorrowedSegment(Checksummed<&'a [u8]>),
    /// That of a difference whose segments were copied.
    Usage(Usage),
    Close,
    /// So many bytes of the source needed no work.
    Passed(usize),
}

/// How a tensor is stored. The archive's other tensors go by their numbers, since their offsets may not be known yet.
pub(super) enum Start {
    Own,
    Same {
        earlier: usize,
        view: Option<Layout>,
    },
    Difference(Referent),
    /// Its segments are deltas that were made before.
    CopiedDifference {
        earlier: usize,
    },
    Twin(Box<Twin>),
}

pub(super) struct Recorder {
    pub writer: RecordWriter,
    workspace: Workspace,
    pending: Option<PendingTensor>,
    /// The number of the first tensor that this wrote, and what each has lost.
    first_tensor: usize,
    losses: Vec<Loss>,
    /// Where each run of bytes is, in the order in which they came.
    bytes: Vec<Repeat>,
    /// `None` unless bytes that come again are looked for.
    written_bytes: Option<WrittenBytes>,
    /// Whether the last thing that came was a run of bytes that had come before.
    is_repeating: bool,
}

impl Recorder {
    pub(super) fn new(writer: RecordWriter, workspace: &Workspace) -> Self {
        Self {
            first_tensor: writer.catalog().tensors.len(),
            writer,
            workspace: workspace.clone(),
            pending: None,
            losses: Vec::new(),
            bytes: Vec::new(),
            written_bytes: None,
            is_repeating: false,
        }
    }

    /// From now on, bytes that come again are stored once, and tensors can be read back.
    pub(super) fn deduplicate(&mut self) -> Result<()> {
        self.written_bytes = Some(WrittenBytes::default());
        self.writer.keep_readable()
    }

    /// Whether all of the tensor with that number has been written.
    pub(super) fn has_tensor(&self, number: usize) -> bool {
        let is_open = self.pending.as_ref().is_some_and(|pending| !pending.is_complete());
        number < self.first_tensor + self.losses.len() - usize::from(is_open)
    }

    /// How the tensors were stored, from that number on. Storages that are not listed are left out.
    pub(super) fn written(&self, first: usize) -> impl Iterator<Item = Written> {
        let catalog = self.writer.catalog();
        let tensors = catalog.tensors[first..].iter().zip(&self.losses[first - self.first_tensor..]);
        let listed = tensors.filter(|(tensor, _)| tensor.header.info.listed);
        listed.map(|(tensor, &loss)| Written { info: catalog.info(tensor), loss })
    }

    pub(super) fn write(&mut self, ready: Ready<'_>, meter: &Meter) -> Result<()> {
        let was_repeating = std::mem::take(&mut self.is_repeating);
        match ready {
            Ready::Member(member) => self.writer.member(&member),
            Ready::Metadata(pairs) => self.writer.metadata(pairs),
            Ready::Entry(entry) => self.writer.entry(&entry),
            Ready::Bytes(body, plain_len) => {
                // The end of a file that comes again may be short.
                self.bytes(&body, was_repeating || plain_len >= MIN_DUPLICATE_BYTES)?;
                meter.advance(plain_len)
            }
            Ready::SameBytes(earlier) => self.repeat(self.bytes[earlier]),
            Ready::Tensor(header, start) => self.begin(*header, start),
            Ready::Segment(encoded) => {
                if let Some(loss) = self.losses.last_mut() {
                    *loss = loss.merged(encoded.loss);
                }
                let plain_len = encoded.plain_len;
                self.pending.as_mut().ok_or_else(not_begun)?.segment(encoded, &mut self.writer)?;
                meter.advance(plain_len)
            }
            Ready::BorrowedSegment(payload) => {
                self.pending.as_mut().ok_or_else(not_begun)?.borrowed_segment(&payload, &mut self.writer)
            }
            Ready::Usage(usage) => self.writer.usage(usage),
            Ready::Close => self.writer.close(),
            Ready::Passed(len) => meter.advance(len),
        }
    }

    fn bytes(&mut self, body: &Checksummed, is_worth_finding: bool) -> Result<()> {
        let candidate = self.written_bytes.as_ref().and_then(|written| written.candidate(body));
        if let Some(candidate) = candidate.filter(|_| is_worth_finding)
            && *candidate.read(&self.writer.written()?, &self.workspace)? == *body.bytes
        {
            return self.repeat(candidate);
        }
        let written = self.writer.bytes(body)?;
        self.bytes.push(written);
        if let Some(written_bytes) = &mut self.written_bytes {
            written_bytes.add(body, written);
        }
        Ok(())
    }

    fn repeat(&mut self, repeat: Repeat) -> Result<()> {
        self.is_repeating = true;
        self.bytes.push(repeat);
        self.writer.repeat(repeat)
    }

    fn begin(&mut self, mut header: TensorHeader, start: Start) -> Result<()> {
        let mut loss = Loss::default();
        let catalog = self.writer.catalog();
        let offset_of = |number: usize| {
            let tensor = catalog.tensors.get(number).ok_or_else(|| error!(Internal, "a reference leads forwards"))?;
            catalog.stored(tensor).map(|stored| stored.offset)
        };
        self.pending = Some(match start {
            Start::Own => PendingTensor::written(header, &mut self.writer)?,
            Start::Same { earlier, view } => {
                let (offset, other) = (offset_of(earlier)?, &catalog.tensors[earlier].header);
                let inherited = if let Storage::Same { view, .. } = &other.storage { view.clone() } else { None };
                header.info.codec = header.info.codec.or_else(|| other.info.codec.clone());
                loss = self.losses[earlier - self.first_tensor];
                PendingTensor::written(header.same_as(offset, view.or(inherited)), &mut self.writer)?
            }
            Start::Difference(referent) => PendingTensor::difference(header, referent, &self.writer),
            Start::CopiedDifference { earlier } => {
                header.storage = Storage::Difference(Referent::Earlier(offset_of(earlier)?));
                PendingTensor::written(header, &mut self.writer)?
            }
            Start::Twin(twin) => PendingTensor::twin(header, *twin),
        });
        self.losses.push(loss);
        Ok(())
    }
}
