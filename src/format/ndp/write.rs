//! Writes an archive's records in order, and its index at the end.

use super::append::Undo;
use super::record::{HEADER_LEN, Header, Sealed, Squeezer, file_header, kind};
use super::tables::{self, table};
use super::{Catalog, Description, Member, MemberKind, index};
use crate::context::Context;
use crate::error::{Result, ensure};
use crate::format::io::{Chunks, Sink};
use crate::format::zip::Entry;
use crate::limits::MAX_TEXT_BYTES;
use crate::memory::Memory;

pub(crate) struct ArchiveWriter {
    sink: Sink,
    /// Declared after the sink, so that it is dropped when nothing more is written.
    undo: Option<Undo>,
    offset: u64,
    catalog: Catalog,
    /// The bytes of metadata in the last member.
    text_len: usize,
    squeezer: Squeezer,
}

impl ArchiveWriter {
    pub(crate) fn new(sink: Sink, context: &Context) -> Result<Self> {
        Self::at(sink, Catalog::default(), 0, None, context)
    }

    /// Goes on after the `offset` bytes that `catalog` lists.
    pub(super) fn resume(sink: Sink, catalog: Catalog, offset: u64, undo: Undo, context: &Context) -> Result<Self> {
        let mut writer = Self::at(sink, catalog, offset, Some(undo), context)?;
        // Marks the earlier content as durable, now that the old index does not.
        writer.record(kind::FLUSH, &Sealed::new([]))?;
        Ok(writer)
    }

    fn at(sink: Sink, catalog: Catalog, offset: u64, undo: Option<Undo>, context: &Context) -> Result<Self> {
        let text_len = catalog.members.last().map_or(0, |last| text_len(&last.metadata));
        let mut writer = Self {
            sink,
            undo,
            offset,
            catalog,
            text_len,
            squeezer: Squeezer::new(context, &Chunks::default())?.compatible(),
        };
        if offset == 0 {
            writer.sink.put(&file_header())?;
            writer.offset = file_header().len() as u64;
        }
        Ok(writer)
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub(crate) fn sink(&mut self) -> &mut Sink {
        &mut self.sink
    }

    pub(crate) fn member(&mut self, member: &Member) -> Result<()> {
        self.catalog.add_member(self.offset, member.clone())?;
        self.text_len = 0;
        self.record(kind::MEMBER, &Sealed::new(tables::to_bytes(|builder| tables::add_member(builder, member))))
    }

    /// Makes the last member one for tensors that come from no file.
    pub(crate) fn loose_member(&mut self) -> Result<()> {
        let loose = Member::new(MemberKind::Tensors);
        if self.catalog.members.last().is_some_and(|last| last.member == loose) { Ok(()) } else { self.member(&loose) }
    }

    pub(crate) fn entry(&mut self, entry: &Entry) -> Result<()> {
        self.record(kind::ZIP_ENTRY, &Sealed::new(tables::to_bytes(|builder| tables::add_entry(builder, entry))))
    }

    /// Takes what a [`Squeezer`] made.
    pub(crate) fn bytes(&mut self, body: &Sealed) -> Result<()> {
        self.catalog.add_source_bytes(Squeezer::plain_len(&body.bytes, usize::MAX)? as u64)?;
        self.record(kind::BYTES, body)
    }

    pub(crate) fn tensor(&mut self, mut description: Description) -> Result<()> {
        description.info.stored_len = 0;
        self.record(kind::TENSOR, &Sealed::new(tables::to_bytes(|builder| tables::add_tensor(builder, &description))))?;
        self.catalog.add_tensor(self.offset, description).map(drop)
    }

    pub(crate) fn segment(&mut self, payload: &Sealed<impl AsRef<[u8]>>) -> Result<()> {
        self.catalog.add_segment(payload.bytes.as_ref().len() as u64)?;
        self.record(kind::SEGMENT, payload)
    }

    pub(crate) fn check_metadata(&self, pairs: &[(String, String)]) -> Result<()> {
        let len = self.text_len + text_len(pairs);
        ensure!(
            len <= MAX_TEXT_BYTES,
            Limit,
            "the metadata would have {len} bytes, but at most {MAX_TEXT_BYTES} are supported"
        );
        Ok(())
    }

    pub(crate) fn metadata(&mut self, pairs: &[(String, String)]) -> Result<()> {
        self.check_metadata(pairs)?;
        self.text_len += text_len(pairs);
        self.catalog.last_member()?.metadata.extend_from_slice(pairs);
        let body = tables::to_bytes(|builder| {
            let pairs = tables::add_pairs(builder, pairs);
            table::Metadata::create(builder, &table::MetadataArgs { pairs })
        });
        self.record(kind::METADATA, &Sealed::new(body))
    }

    /// Ends a source file.
    pub(crate) fn close(&mut self) -> Result<()> {
        self.record(kind::CLOSE, &Sealed::new([]))
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        self.record(kind::FLUSH, &Sealed::new([]))?;
        self.sink.commit()?;
        self.undo.iter_mut().for_each(|undo| undo.flushed(self.offset));
        Ok(())
    }

    /// Returns the archive's length, and the archive if it is in memory.
    pub(crate) fn finish(mut self) -> Result<(u64, Option<Memory>)> {
        let (start, catalog) = (self.offset, std::mem::take(&mut self.catalog));
        index::write_pages(&catalog, |page| self.record(kind::INDEX, &self.squeezer.squeeze(page)?))?;
        self.record(kind::END, &Sealed::new(start.to_le_bytes()))?;
        let memory = self.sink.finish()?;
        self.undo.into_iter().for_each(Undo::finished);
        Ok((self.offset, memory))
    }

    fn record(&mut self, kind: u8, body: &Sealed<impl AsRef<[u8]>>) -> Result<()> {
        let header = Header::new(self.offset, kind, body);
        self.sink.put(&header.to_bytes())?;
        self.sink.put(body.bytes.as_ref())?;
        self.offset += HEADER_LEN as u64 + header.len;
        Ok(())
    }
}

/// Each pair counts for a little more than its text, so that empty ones are limited too.
fn text_len(pairs: &[(String, String)]) -> usize {
    pairs.iter().map(|(key, value)| key.len() + value.len() + 6).sum()
}
