//! Codes what goes into an archive on all threads, and writes it in order. Every tensor is written through here.

use std::sync::Arc;

use super::bytes_coder::BytesCoder;
use super::encode::{Encoded, SegmentEncoder};
use super::header::{Form, TensorHeader};
use super::member::Member;
use super::write::RecordWriter;
use crate::array::Loss;
use crate::codec::Coder;
use crate::error::Result;
use crate::io::zip::ZipEntry;
use crate::io::{Checksummed, Piece};
use crate::kernel::swap::swap_bytes;
use crate::runtime::Queue;
use crate::tensor::{Coding, Grid, Meter, TensorInfo, Workspace};

/// One record, ready to be written.
enum Ready<'a> {
    Member(Box<Member>),
    Metadata(&'a [(String, String)]),
    Entry(&'a ZipEntry),
    /// With the count of the bytes before coding.
    Bytes(Checksummed, usize),
    Tensor(Box<TensorHeader>),
    Segment(Encoded),
    /// A payload that stays in its array's memory.
    BorrowedSegment(Checksummed<&'a [u8]>),
    Close,
}

/// The records' writer, and what the tensors that it has written lost.
pub(super) struct PackTarget {
    pub writer: RecordWriter,
    pub losses: Vec<Loss>,
    bytes_coder: Arc<BytesCoder>,
}

impl PackTarget {
    pub(super) fn new(writer: RecordWriter, workspace: &Workspace) -> Result<Self> {
        Ok(Self { writer, losses: Vec::new(), bytes_coder: Arc::new(BytesCoder::new(workspace)?) })
    }

    /// Writes all that `produce` gives the packer. `work` estimates its bytes, so that little work wakes no thread.
    pub(super) fn pack<'env>(
        &mut self,
        workspace: &'env Workspace,
        work: u64,
        meter: &Meter,
        produce: impl FnOnce(&mut Packer<'_, '_, 'env>) -> Result<()>,
    ) -> Result<()> {
        let bytes_coder = Arc::clone(&self.bytes_coder);
        workspace.runtime.pipeline(
            work,
            |ready: Result<Ready<'env>>| self.write(ready?, meter),
            |queue| produce(&mut Packer { queue, workspace, bytes_coder }),
        )
    }

    fn write(&mut self, ready: Ready<'_>, meter: &Meter) -> Result<()> {
        match ready {
            Ready::Member(member) => self.writer.member(&member),
            Ready::Metadata(pairs) => self.writer.metadata(pairs),
            Ready::Entry(entry) => self.writer.entry(entry),
            Ready::Bytes(body, plain_len) => self.writer.bytes(&body).and_then(|()| meter.advance(plain_len)),
            Ready::Tensor(header) => {
                self.losses.push(Loss::default());
                self.writer.tensor(*header)
            }
            Ready::Segment(encoded) => {
                if let Some(loss) = self.losses.last_mut() {
                    *loss = loss.merged(encoded.loss);
                }
                self.writer.segment(&encoded.payload).and_then(|()| meter.advance(encoded.plain_len))
            }
            Ready::BorrowedSegment(payload) => self.writer.segment(&payload),
            Ready::Close => self.writer.close(),
        }
    }
}

/// Takes an archive's content in the order of its records.
pub(crate) struct Packer<'a, 'queue, 'env> {
    queue: &'a mut Queue<'queue, 'env, Result<Ready<'env>>>,
    workspace: &'env Workspace,
    bytes_coder: Arc<BytesCoder>,
}

impl<'env> Packer<'_, '_, 'env> {
    pub(crate) fn member(&mut self, member: Member) -> Result<()> {
        self.put(Ready::Member(Box::new(member)))
    }

    pub(crate) fn metadata(&mut self, pairs: &'env [(String, String)]) -> Result<()> {
        if pairs.is_empty() { Ok(()) } else { self.put(Ready::Metadata(pairs)) }
    }

    pub(crate) fn entry(&mut self, entry: &'env ZipEntry) -> Result<()> {
        self.put(Ready::Entry(entry))
    }

    /// The next bytes of a source file.
    pub(crate) fn bytes(&mut self, piece: Piece) -> Result<()> {
        let coder = Arc::clone(&self.bytes_coder);
        self.queue.push(piece.len(), move || Ok(Ready::Bytes(coder.encode(&piece)?, piece.len())))
    }

    /// Ends a source file.
    pub(crate) fn close(&mut self) -> Result<()> {
        self.put(Ready::Close)
    }

    /// A tensor whose next bytes `read` gives, so many at a time. If they are `big_endian`, it may change them.
    pub(crate) fn elements(
        &mut self,
        info: &TensorInfo,
        form: Form,
        big_endian: bool,
        codec: Option<&Coder>,
        mut read: impl FnMut(usize) -> Result<Piece>,
    ) -> Result<()> {
        let encoder = SegmentEncoder::new(info, form, Coding { codec, tile: None, measure: true }, self.workspace);
        let encoder = Arc::new(encoder.map_err(|error| info.blame(error))?);
        self.tensor(encoder.header.clone())?;
        let level = self.workspace.runtime.level();
        for index in 0..encoder.header.grid.len() {
            let len = encoder.header.grid.segment(index).count() * encoder.width;
            let mut piece = read(len).map_err(|error| info.blame(error))?;
            let encoder = Arc::clone(&encoder);
            self.queue.push(len, move || {
                if big_endian {
                    swap_bytes(level, encoder.header.info.word_len(), piece.bytes_mut()?);
                }
                // Progress counts the source's bytes, and those of a tensor that is stored apart come as bytes.
                let plain_len = if form == Form::Apart { 0 } else { len };
                Ok(Ready::Segment(Encoded { plain_len, ..encoder.encode(index, &piece)? }))
            })?;
        }
        Ok(())
    }

    /// A tensor that its source file holds as a payload.
    pub(crate) fn payload(&mut self, info: &TensorInfo, form: Form, payload: Piece) -> Result<()> {
        self.tensor(TensorHeader::new(info, form, Grid::whole(info.coded().1)))?;
        let plain_len = if form == Form::Apart { 0 } else { payload.len() };
        self.put(Ready::Segment(Encoded { payload: Checksummed::new(payload), plain_len, loss: Loss::default() }))
    }

    /// Starts a tensor. Its segments follow.
    pub(super) fn tensor(&mut self, header: TensorHeader) -> Result<()> {
        self.put(Ready::Tensor(Box::new(header)))
    }

    /// The segments of the band that starts with segment `first`.
    pub(super) fn band(&mut self, encoder: &'env SegmentEncoder, first: usize, elements: &'env [u8]) -> Result<()> {
        let count = encoder.header.grid.band_len();
        (first..first + count).try_for_each(|index| {
            let encode = move || encoder.encode_from_band(index, first, elements).map(Ready::Segment);
            self.queue.push(elements.len() / count, encode)
        })
    }

    /// A segment that was coded before.
    pub(super) fn copied_segment(&mut self, payload: Checksummed) -> Result<()> {
        self.put(Ready::Segment(Encoded { payload, plain_len: 0, loss: Loss::default() }))
    }

    pub(super) fn borrowed_segment(&mut self, payload: &'env [u8]) -> Result<()> {
        self.put(Ready::BorrowedSegment(Checksummed::new(payload)))
    }

    fn put(&mut self, ready: Ready<'env>) -> Result<()> {
        self.queue.push_result(Ok(ready))
    }
}
