//! Writes an archive's records in order, and its index at the end.

use std::sync::Arc;

use super::bytes_coder::BytesCoder;
use super::catalog::Catalog;
use super::header::TensorHeader;
use super::index;
use super::member::{Member, MemberKind};
use super::record::{HEADER_LEN, RecordHeader, file_header, kind};
use super::repeat::Repeat;
use super::storage::Usage;
use super::tables::{self, table};
use super::undo::{Before, Undo};
use crate::error::{Result, ensure, error};
use crate::io::zip::ZipEntry;
use crate::io::{Checksummed, ReadBack, Sink, Source};
use crate::limits::MAX_TEXT_BYTES;
use crate::memory::Memory;
use crate::tensor::Workspace;

pub(super) struct RecordWriter {
    sink: Sink,
    /// Declared after the sink, so that it is dropped when nothing more is written.
    undo: Option<Undo>,
    offset: u64,
    catalog: Catalog,
    /// The bytes of metadata in the last member.
    text_len: usize,
    bytes_coder: BytesCoder,
    /// Whether the first member is to be followed by a warning of references.
    announces: bool,
    read_back: Option<ReadBack>,
}

impl RecordWriter {
    pub(super) fn new(sink: Sink, workspace: &Workspace) -> Result<Self> {
        Self::at(sink, Catalog::default(), 0, None, workspace)
    }

    /// Goes on after the `offset` bytes that `catalog` lists.
    pub(super) fn resume(sink: Sink, catalog: Catalog, offset: u64, undo: Undo, workspace: &Workspace) -> Result<Self> {
        let mut writer = Self::at(sink, catalog, offset, Some(undo), workspace)?;
        // Marks the earlier content as durable, now that the old index does not.
        writer.record(kind::FLUSH, &Checksummed::new([]))?;
        writer.sink.drain()?;
        writer.mark_flush();
        Ok(writer)
    }

    fn at(mut sink: Sink, catalog: Catalog, offset: u64, undo: Option<Undo>, workspace: &Workspace) -> Result<Self> {
        sink.use_threads(&workspace.runtime);
        let text_len = catalog.members.last().map_or(0, |last| text_len(&last.metadata));
        let bytes_coder = BytesCoder::new(workspace)?.compatible();
        let mut writer = Self { sink, undo, offset, catalog, text_len, bytes_coder, announces: false, read_back: None };
        if offset == 0 {
            writer.sink.put(&file_header())?;
            writer.offset = file_header().len() as u64;
        }
        Ok(writer)
    }

    pub(super) fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub(super) fn sink(&mut self) -> &mut Sink {
        &mut self.sink
    }

    /// Warns readers of pipes that references may follow. Only an archive that is still empty can.
    pub(super) fn announce_references(&mut self) {
        self.announces = self.catalog.members.is_empty();
    }

    /// Lets all that is written from now on be [read back](Self::written).
    pub(super) fn keep_readable(&mut self) -> Result<()> {
        self.read_back = Some(ReadBack::new(&self.sink, self.offset)?);
        Ok(())
    }

    /// The archive as far as it has been written.
    pub(super) fn written(&mut self) -> Result<Source> {
        self.sink.drain()?;
        let read_back = self.read_back.as_ref().ok_or_else(|| error!(Internal, "the output cannot be read back"))?;
        Ok(read_back.source(self.offset))
    }

    pub(super) fn member(&mut self, member: &Member) -> Result<()> {
        self.catalog.add_member(self.offset, member.clone())?;
        self.text_len = 0;
        self.record(kind::MEMBER, &Checksummed::new(tables::to_bytes(|builder| tables::add_member(builder, member))))?;
        if std::mem::take(&mut self.announces) {
            // Not before the member: release 0.1 tells by the first record what the archive was made from.
            self.record(kind::REFERENCES, &Checksummed::new([]))?;
        }
        if member.link.is_some() {
            // Release 0.1 ignores the field, and would restore an empty file. This record stops it.
            self.record(kind::LINK, &Checksummed::new([]))?;
        }
        Ok(())
    }

    /// Makes the last member one for tensors that come from no file.
    pub(super) fn tensors_member(&mut self) -> Result<()> {
        let member = Member::new(MemberKind::Tensors);
        if self.catalog.members.last().is_some_and(|last| last.member == member) {
            Ok(())
        } else {
            self.member(&member)
        }
    }

    pub(super) fn entry(&mut self, entry: &ZipEntry) -> Result<()> {
        self.record(kind::ZIP_ENTRY, &Checksummed::new(tables::to_bytes(|builder| tables::add_entry(builder, entry))))
    }

    /// Takes what a [`BytesCoder`] made. Returns what it takes to repeat it.
    pub(super) fn bytes(&mut self, body: &Checksummed) -> Result<Repeat> {
        let written = Repeat { offset: self.offset, len: BytesCoder::plain_len(&body.bytes, usize::MAX)? };
        self.catalog.add_source_bytes(written.len as u64)?;
        self.record(kind::BYTES, body).map(|()| written)
    }

    pub(super) fn repeat(&mut self, repeat: Repeat) -> Result<()> {
        self.catalog.add_source_bytes(repeat.len as u64)?;
        self.record(kind::REPEAT, &Checksummed::new(repeat.to_bytes()))
    }

    pub(super) fn tensor(&mut self, header: TensorHeader) -> Result<()> {
        self.record(kind::TENSOR, &Checksummed::new(tables::to_bytes(|builder| tables::add_tensor(builder, &header))))?;
        self.catalog.add_tensor(self.offset, header).map(drop)
    }

    pub(super) fn segment(&mut self, payload: Checksummed) -> Result<()> {
        self.catalog.add_segment(payload.bytes.len() as u64)?;
        self.start_record(kind::SEGMENT, &payload)?;
        self.sink.put_piece(payload.bytes)
    }

    pub(super) fn borrowed_segment(&mut self, payload: &Checksummed<&[u8]>) -> Result<()> {
        self.catalog.add_segment(payload.bytes.len() as u64)?;
        self.record(kind::SEGMENT, payload)
    }

    /// Follows the last segment of a difference.
    pub(super) fn usage(&mut self, usage: Usage) -> Result<()> {
        self.catalog.add_usage(usage)?;
        self.record(kind::USAGE, &Checksummed::new(usage.to_bytes()))
    }

    pub(super) fn check_metadata(&self, pairs: &[(String, String)]) -> Result<()> {
        let len = self.text_len + text_len(pairs);
        ensure!(
            len <= MAX_TEXT_BYTES,
            Limit,
            "the metadata would have {len} bytes, but at most {MAX_TEXT_BYTES} are supported"
        );
        Ok(())
    }

    pub(super) fn metadata(&mut self, pairs: &[(String, String)]) -> Result<()> {
        self.check_metadata(pairs)?;
        self.text_len += text_len(pairs);
        self.catalog.last_member()?.metadata.extend_from_slice(pairs);
        let body = tables::to_bytes(|builder| {
            let pairs = tables::add_pairs(builder, pairs);
            table::Metadata::create(builder, &table::MetadataArgs { pairs })
        });
        self.record(kind::METADATA, &Checksummed::new(body))
    }

    /// Ends a source file.
    pub(super) fn close(&mut self) -> Result<()> {
        self.record(kind::CLOSE, &Checksummed::new([]))
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.record(kind::FLUSH, &Checksummed::new([]))?;
        self.sink.commit()?;
        if let Some(file) = self.sink.held() {
            let undo = self.undo.get_or_insert_with(|| Undo::new(Arc::clone(file), self.offset, Before::Flushed));
            undo.flushed(self.offset)?;
        }
        self.mark_flush();
        Ok(())
    }

    /// Tells the undo of the last record, which is a FLUSH.
    fn mark_flush(&mut self) {
        let offset = self.offset - HEADER_LEN as u64;
        if let Some(undo) = &mut self.undo {
            undo.mark(offset, RecordHeader::new(offset, kind::FLUSH, &Checksummed::new([])).to_bytes());
        }
    }

    /// Returns the archive's length, and the archive if it is in memory.
    pub(super) fn finish(mut self) -> Result<(u64, Option<Memory>)> {
        let (start, catalog) = (self.offset, std::mem::take(&mut self.catalog));
        index::write_pages(&catalog, |page| self.record(kind::INDEX, &self.bytes_coder.encode(page)?))?;
        self.record(kind::END, &Checksummed::new(start.to_le_bytes()))?;
        let memory = self.sink.finish()?;
        if let Some(undo) = self.undo {
            undo.finished(self.offset)?;
        }
        Ok((self.offset, memory))
    }

    fn record(&mut self, kind: u8, body: &Checksummed<impl AsRef<[u8]>>) -> Result<()> {
        self.start_record(kind, body)?;
        self.sink.put(body.bytes.as_ref())
    }

    /// Does all but give the sink the body.
    fn start_record(&mut self, kind: u8, body: &Checksummed<impl AsRef<[u8]>>) -> Result<()> {
        let header = RecordHeader::new(self.offset, kind, body);
        let header_bytes = header.to_bytes();
        self.sink.put(&header_bytes)?;
        for bytes in [&header_bytes, body.bytes.as_ref()] {
            self.read_back.as_ref().map_or(Ok(()), |read_back| read_back.put(bytes))?;
        }
        self.offset += HEADER_LEN as u64 + header.len;
        Ok(())
    }
}

/// Each pair counts for a little more than its text, so that empty ones are limited too.
fn text_len(pairs: &[(String, String)]) -> usize {
    pairs.iter().map(|(key, value)| key.len() + value.len() + 6).sum()
}
