//! Reads an archive front to back, in one pass, and checks its structure on the way.

use std::sync::Arc;

use super::admit::Admission;
use super::bytes_coder::BytesCoder;
use super::catalog::Catalog;
use super::header::{Form, TensorHeader};
use super::index::Pages;
use super::member::{Member, MemberKind};
use super::record::{Record, RecordHeader, kind};
use super::repeat::Repeat;
use super::storage::Usage;
use super::tables::{self, table};
use crate::error::{Result, ensure, error};
use crate::io::zip::ZipEntry;
use crate::io::{Attributes, Cursor, Piece, Source};
use crate::limits::MAX_BYTES_RECORD_BYTES;
use crate::tensor::Workspace;

/// What a walk meets.
pub(super) enum Event {
    Member(Member),
    Entry(ZipEntry),
    /// Bytes of a source file, for a [`BytesCoder`] to decode.
    Bytes(Piece),
    /// The same, in an earlier record.
    Repeat(Repeat),
    /// Its segments follow, for [`Walker::segment`]. Those that are not taken are checked and skipped.
    Tensor(Arc<TensorHeader>),
    /// The source file is complete.
    Close,
    /// Anything that only changes the catalog.
    Other,
}

/// Which records may come next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    BetweenMembers,
    InTensors,
    InFile,
    InLink,
    InZip {
        in_entry: bool,
    },
    /// After damage, when it is not known.
    Lost,
    Finished,
}

pub(super) struct Walker {
    cursor: Cursor,
    workspace: Workspace,
    bytes_coder: BytesCoder,
    admission: Admission,
    state: State,
    catalog: Catalog,
    segments_left: usize,
    /// Whether the last record belongs to a tensor whose number of segments this build cannot tell.
    in_unknown_tensor: bool,
    pages: Option<Pages>,
}

impl Walker {
    /// Starts at a member's record.
    pub(super) fn new(source: &Source, offset: u64, workspace: &Workspace) -> Result<Self> {
        Ok(Self {
            cursor: source.cursor(offset)?,
            workspace: workspace.clone(),
            bytes_coder: BytesCoder::new(workspace)?,
            admission: Admission::new(workspace),
            state: State::BetweenMembers,
            catalog: Catalog::default(),
            segments_left: 0,
            in_unknown_tensor: false,
            pages: None,
        })
    }

    /// All that has been met.
    pub(super) fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub(super) fn into_catalog(self) -> Catalog {
        self.catalog
    }

    pub(super) fn position(&self) -> u64 {
        self.cursor.position()
    }

    /// The segments of the current tensor that have not been read.
    pub(super) fn segments_left(&self) -> usize {
        self.segments_left
    }

    /// The offset of the index, once it has begun.
    pub(super) fn index_start(&self) -> Option<u64> {
        self.pages.as_ref().map(|pages| pages.start)
    }

    pub(super) fn is_in_file(&self) -> bool {
        matches!(self.state, State::InFile | State::InLink | State::InZip { .. })
    }

    /// The next thing in the archive, or `None` after its end, which is checked against all that came before.
    pub(super) fn next(&mut self) -> Result<Option<Event>> {
        self.skip_segments()?;
        if self.state == State::Finished {
            return Ok(None);
        }
        let header = RecordHeader::read(&mut self.cursor)?;
        let record = header.body(&mut self.cursor, &self.workspace)?;
        let event = self.interpret(header, record)?;
        Ok((self.state != State::Finished).then_some(event))
    }

    /// The current tensor's next segment.
    pub(super) fn segment(&mut self) -> Result<Record> {
        ensure!(self.segments_left > 0, InvalidState, "a stream is read once and in order, and this tensor has passed");
        let header = RecordHeader::read(&mut self.cursor)?;
        ensure!(header.kind == kind::SEGMENT, Corrupt, "a segment is missing at byte {}", header.offset);
        let record = header.body(&mut self.cursor, &self.workspace)?;
        self.catalog.add_segment(header.len)?;
        self.segments_left -= 1;
        Ok(record)
    }

    /// Checks and passes over what is left of the current tensor.
    pub(super) fn skip_segments(&mut self) -> Result<()> {
        while self.segments_left > 0 {
            let checked = self.segment().and_then(|segment| segment.checked().map(drop));
            checked.map_err(|error| {
                self.catalog.tensors.last().map_or(error.clone(), |tensor| tensor.header.info.blame(error))
            })?;
        }
        Ok(())
    }

    /// Goes on at `offset` after damage. With `in_tensor`, the current tensor is lost.
    pub(super) fn resume(&mut self, offset: u64, in_tensor: bool) -> Result<()> {
        if in_tensor {
            self.catalog.drop_last_tensor();
        }
        (self.segments_left, self.in_unknown_tensor, self.state) = (0, false, State::Lost);
        self.cursor.move_to(offset)
    }

    fn interpret(&mut self, header: RecordHeader, record: Record) -> Result<Event> {
        use State::{BetweenMembers, InFile, InLink, InTensors, InZip, Lost};
        let (body, offset, state) = (record.checked()?, header.offset, self.state);
        let in_unknown_tensor = std::mem::take(&mut self.in_unknown_tensor);
        let misplaced = || error!(Corrupt, "the record at byte {offset} is out of place");
        if self.pages.is_some() && !matches!(header.kind, kind::INDEX | kind::END) {
            return Err(misplaced());
        }
        if state == Lost && self.catalog.members.is_empty() && header.kind != kind::MEMBER {
            self.catalog.add_member(offset, Member::new(MemberKind::Tensors))?;
        }
        match (header.kind, state) {
            (kind::MEMBER, BetweenMembers | InTensors | Lost) => return self.begin_member(offset, body),
            (kind::ZIP_ENTRY, InZip { .. }) => {
                self.state = InZip { in_entry: true };
                return Ok(Event::Entry(tables::entry(tables::root::<table::ZipEntry<'_>>(body)?)));
            }
            (kind::BYTES, InFile | InZip { in_entry: true }) => {
                self.catalog.add_source_bytes(BytesCoder::plain_len(body, MAX_BYTES_RECORD_BYTES)? as u64)?;
                return Ok(Event::Bytes(record.into_body()?));
            }
            (kind::REPEAT, InFile | InZip { in_entry: true }) => {
                let repeat = Repeat::parse(body, offset)?;
                self.catalog.add_source_bytes(repeat.len as u64)?;
                return Ok(Event::Repeat(repeat));
            }
            (kind::USAGE, _) if self.catalog.tensors.last().is_some_and(|last| last.end() == offset) => {
                if !in_unknown_tensor {
                    self.catalog.add_usage(Usage::parse(body)?)?;
                }
            }
            (kind::TENSOR, InTensors | InFile | InZip { in_entry: true } | Lost) => return self.begin_tensor(body),
            (kind::SEGMENT, _) if in_unknown_tensor => {
                self.in_unknown_tensor = true;
                self.catalog.add_segment(header.len)?;
            }
            (kind::METADATA, InTensors | InFile | InZip { .. } | Lost) => {
                let pairs = self.admission.pairs(tables::root::<table::Metadata<'_>>(body)?.pairs())?;
                self.catalog.last_member()?.metadata.extend(pairs);
            }
            (kind::LINK, InLink | Lost) => {}
            (kind::CLOSE, InFile | InLink | InZip { .. } | Lost) => {
                self.state = BetweenMembers;
                return Ok(Event::Close);
            }
            (kind::INDEX, BetweenMembers | InTensors | Lost) => {
                self.pages.get_or_insert_with(|| Pages::new(offset, &self.workspace)).add(&self.bytes_coder, body)?;
            }
            (kind::END, _) => self.end(body).map_err(|error| error.within("the archive's index"))?,
            (kind::FLUSH | kind::OPTIONAL.., _)
            | (kind::ZIP_ENTRY | kind::BYTES | kind::REPEAT | kind::SEGMENT, Lost) => {}
            (..=kind::LINK, _) => return Err(misplaced()),
            (unknown, _) => {
                return Err(error!(
                    Unsupported,
                    "the record at byte {offset} is of kind {unknown}, and needs a newer ndpress"
                ));
            }
        }
        Ok(Event::Other)
    }

    fn begin_member(&mut self, offset: u64, body: &[u8]) -> Result<Event> {
        let member = self.admission.member(tables::root::<table::Member<'_>>(body)?)?;
        let root_was_lost = self.state == State::Lost && !self.catalog.is_folder() && !member.path.is_empty();
        if root_was_lost && let Some(root) = self.catalog.members.first_mut() {
            root.member.kind = MemberKind::Folder;
        }
        self.catalog.add_member(offset, member.clone())?;
        self.state = match member.kind {
            MemberKind::Tensors => State::InTensors,
            MemberKind::File if member.link.is_some() => State::InLink,
            MemberKind::File => State::InFile,
            MemberKind::Zip => State::InZip { in_entry: false },
            _ => State::BetweenMembers,
        };
        Ok(Event::Member(member))
    }

    fn begin_tensor(&mut self, body: &[u8]) -> Result<Event> {
        let header = self.admission.tensor(tables::root::<table::Tensor<'_>>(body)?)?;
        self.admission.path(&self.catalog.last_member()?.member)?;
        let in_order = header.grid.band_len() == 1 || header.form == Form::Apart || !self.is_in_file();
        ensure!(in_order, Corrupt, "tensor {:?} is part of a file, but is stored in tiles", header.info.name);
        let header = self.catalog.add_tensor(self.position(), header)?;
        self.in_unknown_tensor = header.unknown.is_some();
        self.segments_left = if self.in_unknown_tensor { 0 } else { header.segment_count() };
        Ok(Event::Tensor(header))
    }

    fn end(&mut self, body: &[u8]) -> Result<()> {
        let pages = self.pages.take().filter(|pages| pages.start.to_le_bytes() == body);
        let mut listed =
            pages.ok_or_else(|| error!(Corrupt, "it is not where the archive's end says"))?.into_catalog()?;
        // When release 0.1 appends, it writes the index anew without the fields that it does not know.
        for (listed, met) in listed.members.iter_mut().zip(&self.catalog.members) {
            if listed.member.attributes == Attributes::default() {
                listed.member.attributes = met.member.attributes;
            }
            if listed.member.link.is_none() {
                listed.member.link.clone_from(&met.member.link);
            }
            listed.member.zip_alignment = listed.member.zip_alignment.or(met.member.zip_alignment);
        }
        for (listed, met) in listed.tensors.iter_mut().zip(&self.catalog.tensors) {
            let info = &met.header.info;
            if info.is_in_blocks() && listed.header.info == tables::as_bytes(info) {
                Arc::make_mut(&mut listed.header).info.clone_from(info);
            }
        }
        ensure!(listed == self.catalog, Corrupt, "it does not match the records");
        ensure!(self.cursor.fill_some(&mut [0])? == 0, Corrupt, "other bytes follow it");
        self.state = State::Finished;
        Ok(())
    }
}
