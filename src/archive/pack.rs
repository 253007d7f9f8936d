//! Codes what goes into an archive on all threads, and writes it in order. Every tensor is written through here.

use std::cell::RefCell;
use std::sync::Arc;

use super::base::{Bases, Sample, Stock};
use super::bytes_coder::BytesCoder;
use super::encode::{Encoded, SegmentEncoder};
use super::fetch::{BaseReader, Fetched};
use super::header::{Form, TensorHeader};
use super::member::Member;
use super::recorder::{Ready, Recorder, Start};
use super::reference::{Basis, Finder, Reopen, Visit};
use super::write::RecordWriter;
use crate::array::Layout;
use crate::codec::Coder;
use crate::error::Result;
use crate::io::zip::ZipEntry;
use crate::io::{Checksummed, Deferred, Piece};
use crate::kernel::swap::swap_bytes;
use crate::runtime::Queue;
use crate::tensor::{Coding, Grid, Meter, TensorInfo, Workspace};

/// How many tensors and runs of bytes have come. Each is known by the count before it.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub tensor: usize,
    pub bytes: usize,
}

/// All that lasts from one call of a writer to the next.
pub(super) struct PackTarget {
    pub recorder: Recorder,
    pub finder: Finder,
    position: Position,
    bytes_coder: Arc<BytesCoder>,
}

impl PackTarget {
    pub(super) fn new(writer: RecordWriter, finder: Finder, workspace: &Workspace) -> Result<Self> {
        Ok(Self {
            position: Position { tensor: writer.catalog().tensors.len(), bytes: 0 },
            recorder: Recorder::new(writer, workspace),
            finder,
            bytes_coder: Arc::new(BytesCoder::new(workspace)?),
        })
    }

    /// Writes all that `produce` gives the packer. `work` estimates its bytes, so that little work wakes no thread.
    pub(super) fn pack<'env>(
        &mut self,
        workspace: &'env Workspace,
        work: u64,
        meter: &Meter,
        produce: impl FnOnce(&mut Packer<'_, '_, 'env>) -> Result<()>,
    ) -> Result<()> {
        let Self { recorder, finder, position, bytes_coder } = self;
        let recorder = RefCell::new(recorder);
        let reopen = |number, bases: &Bases, visit: &mut Visit<'_>| {
            let mut recorder = recorder.borrow_mut();
            if !recorder.has_tensor(number) {
                return Ok(false);
            }
            let source = &recorder.writer.written()?;
            let catalog = recorder.writer.catalog();
            visit(Stock { source, catalog, workspace, bases, file: None }, &catalog.tensors[number]).map(|()| true)
        };
        workspace.runtime.pipeline(
            work,
            |ready: Result<Ready<'env>>| recorder.borrow_mut().write(ready?, meter),
            |queue| produce(&mut Packer { queue, workspace, bytes_coder, finder, position, reopen: &reopen }),
        )
    }
}

/// Takes an archive's content in the order of its records.
pub(crate) struct Packer<'a, 'queue, 'env> {
    queue: &'a mut Queue<'queue, 'env, Result<Ready<'env>>>,
    workspace: &'env Workspace,
    bytes_coder: &'a Arc<BytesCoder>,
    finder: &'a mut Finder,
    position: &'a mut Position,
    reopen: &'a TryReopen<'a>,
}

/// Shows the archive's tensor of that number, or returns false if some of it is still in the queue.
type TryReopen<'a> = dyn Fn(usize, &Bases, &mut Visit<'_>) -> Result<bool> + 'a;

impl<'env> Packer<'_, '_, 'env> {
    /// That of what comes next.
    pub(crate) fn position(&self) -> Position {
        *self.position
    }

    pub(crate) fn member(&mut self, member: Member) -> Result<()> {
        self.put(Ready::Member(Box::new(member)))
    }

    pub(crate) fn metadata(&mut self, pairs: &'env [(String, String)]) -> Result<()> {
        if pairs.is_empty() { Ok(()) } else { self.put(Ready::Metadata(pairs)) }
    }

    pub(crate) fn entry(&mut self, entry: ZipEntry) -> Result<()> {
        self.put(Ready::Entry(Box::new(entry)))
    }

    /// The next bytes of a source file.
    pub(crate) fn bytes(&mut self, bytes: Deferred) -> Result<()> {
        self.position.bytes += 1;
        let coder = Arc::clone(self.bytes_coder);
        self.queue.push(bytes.len(), move || Ok(Ready::Bytes(coder.encode(bytes.get()?)?, bytes.len())))
    }

    /// The next bytes of a source file, which are those that came at an earlier [`Position`].
    pub(crate) fn same_bytes(&mut self, earlier: usize) -> Result<()> {
        self.position.bytes += 1;
        self.put(Ready::SameBytes(earlier))
    }

    /// A tensor with the elements of the one that came at an earlier [`Position`]: those that `view` picks, or else
    /// all of them.
    pub(crate) fn same_tensor(
        &mut self,
        info: &TensorInfo,
        form: Form,
        earlier: usize,
        view: Option<Layout>,
    ) -> Result<()> {
        self.tensor(TensorHeader::new(info, form, Grid::whole(info.coded().1)), Start::Same { earlier, view })
    }

    /// Counts bytes of the source that needed no coding, for the progress callback.
    pub(crate) fn passed(&mut self, len: usize) -> Result<()> {
        self.put(Ready::Passed(len))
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
        mut read: impl FnMut(usize) -> Result<Deferred>,
    ) -> Result<()> {
        let workspace = self.workspace;
        let encoder = SegmentEncoder::new(info, form, Coding { codec, tile: None, measure: true }, workspace);
        let encoder = Arc::new(encoder.map_err(|error| info.blame(error))?);
        let mut read = |index| read(encoder.segment_bytes(index)).map_err(|error| info.blame(error));
        let first = read(0)?;
        let mut base = self.begin(&encoder, || {
            let mut sample = Sample::of(info.coded().0, first.get().map_err(|error| info.blame(error))?)?;
            if big_endian {
                sample.swap_bytes(&workspace.runtime, info.word_len());
            }
            Ok(sample)
        })?;
        let level = workspace.runtime.level();
        let mut first = Some(first);
        for index in 0..encoder.header.grid.len() {
            let elements = first.take().map_or_else(|| read(index), Ok)?;
            let base = encoder.fetch_base(&mut base, index)?;
            let encoder = Arc::clone(&encoder);
            self.queue.push(elements.len(), move || {
                let mut piece = elements.into_piece().map_err(|error| encoder.header.info.blame(error))?;
                if big_endian {
                    swap_bytes(level, encoder.header.info.word_len(), piece.bytes_mut()?);
                }
                // Progress counts the source's bytes, and those of a tensor that is stored apart come as bytes.
                let plain_len = if form == Form::Apart { 0 } else { piece.len() };
                Ok(Ready::Segment(Encoded { plain_len, ..encoder.encode(index, &piece, base)? }))
            })?;
        }
        Ok(())
    }

    /// A tensor that its source file holds as a payload.
    pub(crate) fn payload(&mut self, info: &TensorInfo, form: Form, payload: Piece) -> Result<()> {
        self.begin_payload(info, form, &payload)?;
        let plain_len = if form == Form::Apart { 0 } else { payload.len() };
        self.put(Ready::Segment(Encoded { plain_len, ..Encoded::copied(Checksummed::new(payload)) }))
    }

    /// Whether a tensor may turn out to be stored against another.
    pub(super) fn considers(&self, info: &TensorInfo) -> bool {
        self.finder.considers(info)
    }

    /// Starts a tensor that is about to be encoded. Returns what its segments are to be stored against.
    pub(super) fn begin(
        &mut self,
        encoder: &SegmentEncoder,
        sample: impl FnOnce() -> Result<Sample>,
    ) -> Result<Option<BaseReader>> {
        let workspace = self.workspace;
        self.search(encoder.header.clone(), |finder, number, reopen| {
            finder.find(number, encoder, &sample()?, workspace, reopen)
        })
    }

    /// Starts a tensor whose one segment is `payload`.
    pub(super) fn begin_payload(&mut self, info: &TensorInfo, form: Form, payload: &[u8]) -> Result<()> {
        let header = TensorHeader::new(info, form, Grid::whole(info.coded().1));
        self.search(header.clone(), |finder, number, reopen| finder.find_payload(number, &header, payload, reopen))
            .map(drop)
    }

    /// Starts a tensor on the basis that `find` gives for its number.
    fn search(
        &mut self,
        header: TensorHeader,
        find: impl FnOnce(&mut Finder, usize, &mut Reopen<'_>) -> Result<Basis>,
    ) -> Result<Option<BaseReader>> {
        let mut basis = Basis::Nothing;
        if self.considers(&header.info) {
            let Self { queue, finder, position, reopen, .. } = self;
            let bases = Arc::clone(finder.bases());
            let found = find(finder, position.tensor, &mut |number, visit| {
                while !reopen(number, &bases, visit)? {
                    queue.consume_next()?;
                }
                Ok(())
            });
            basis = found.map_err(|error| header.info.blame(error))?;
        }
        match basis {
            Basis::Nothing => self.tensor(header, Start::Own).map(|()| None),
            Basis::Twin(twin) => self.tensor(header, Start::Twin(twin)).map(|()| None),
            Basis::Difference(referent, base) => self.tensor(header, Start::Difference(referent)).map(|()| Some(base)),
        }
    }

    /// Starts a tensor. Its segments follow.
    pub(super) fn tensor(&mut self, header: TensorHeader, start: Start) -> Result<()> {
        self.position.tensor += 1;
        self.put(Ready::Tensor(Box::new(header), start))
    }

    /// The segments of the band that starts with segment `first`.
    pub(super) fn band(
        &mut self,
        encoder: &'env SegmentEncoder,
        first: usize,
        elements: &'env [u8],
        base: &mut Option<BaseReader>,
    ) -> Result<()> {
        let count = encoder.header.grid.band_len();
        (first..first + count).try_for_each(|index| {
            let base = encoder.fetch_base(base, index)?;
            let encode = move || encoder.encode_from_band(index, elements, base).map(Ready::Segment);
            self.queue.push(elements.len() / count, encode)
        })
    }

    /// A segment of another archive, to be decoded and encoded anew.
    pub(super) fn recoded_segment(
        &mut self,
        encoder: &Arc<SegmentEncoder>,
        index: usize,
        segment: Fetched,
        base: &mut Option<BaseReader>,
    ) -> Result<()> {
        let (encoder, base) = (Arc::clone(encoder), encoder.fetch_base(base, index)?);
        self.queue.push(encoder.segment_bytes(index), move || {
            let elements = segment.elements().map_err(|error| encoder.header.info.blame(error))?;
            encoder.encode(index, &elements, base).map(Ready::Segment)
        })
    }

    /// A segment that was coded before.
    pub(super) fn copied_segment(&mut self, payload: Checksummed) -> Result<()> {
        self.put(Ready::Segment(Encoded::copied(payload)))
    }

    /// Bytes of a source file that were coded before.
    pub(super) fn copied_bytes(&mut self, body: Checksummed) -> Result<()> {
        self.position.bytes += 1;
        self.put(Ready::Bytes(body, 0))
    }

    pub(super) fn borrowed_segment(&mut self, payload: &'env [u8]) -> Result<()> {
        self.put(Ready::BorrowedSegment(Checksummed::new(payload)))
    }

    pub(super) fn put(&mut self, ready: Ready<'env>) -> Result<()> {
        self.queue.push_result(Ok(ready))
    }
}
