//! The index at the end of an archive, which lists everything without a walk.

use super::admit::Admission;
use super::bytes_coder::BytesCoder;
use super::catalog::{Catalog, ListedMember, ListedTensor};
use super::record::{FIRST_RECORD, HEADER_LEN, RecordHeader, kind};
use super::storage::Usage;
use super::tables::{self, table};
use crate::error::{Remedy, Result, ensure, error};
use crate::io::Source;
use crate::limits::MAX_TABLE_BYTES;
use crate::tensor::Workspace;

/// A page ends once it has this many bytes.
const PAGE_BYTES: usize = 4 << 20;
/// The last record: a header, and the index's offset.
pub(super) const END_LEN: u64 = HEADER_LEN as u64 + 8;

/// Passes each page to `emit`. There is always one.
pub(super) fn write_pages(catalog: &Catalog, mut emit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let (mut members, mut tensors) = (catalog.members.iter().peekable(), catalog.tensors.iter().peekable());
    loop {
        emit(&tables::to_bytes(|builder| {
            let (mut member_tables, mut tensor_tables) = (Vec::new(), Vec::new());
            while let Some(listed) = members.next_if(|_| builder.unfinished_data().len() < PAGE_BYTES) {
                let &ListedMember { offset, tensor_count, source_len, .. } = listed;
                let (member, metadata) =
                    (Some(tables::add_member(builder, &listed.member)), tables::add_pairs(builder, &listed.metadata));
                let arguments = table::IndexedMemberArgs { offset, member, metadata, tensor_count, source_len };
                member_tables.push(table::IndexedMember::create(builder, &arguments));
            }
            while let Some(listed) = tensors.next_if(|_| builder.unfinished_data().len() < PAGE_BYTES) {
                let (tensor, segments) =
                    (tables::add_tensor(builder, &listed.header), builder.create_vector(&listed.segments));
                let usage = listed.usage.map(|usage| builder.create_vector(&usage.to_bytes()));
                let (offset, tensor, segments) = (listed.offset, Some(tensor), Some(segments));
                let arguments = table::IndexedTensorArgs { offset, tensor, segments, usage };
                tensor_tables.push(table::IndexedTensor::create(builder, &arguments));
            }
            let (members, tensors) = (builder.create_vector(&member_tables), builder.create_vector(&tensor_tables));
            table::Index::create(builder, &table::IndexArgs { members: Some(members), tensors: Some(tensors) })
        }))?;
        if members.peek().is_none() && tensors.peek().is_none() {
            return Ok(());
        }
    }
}

/// Gathers an index from its pages.
pub(super) struct Pages {
    /// The offset of the first page.
    pub start: u64,
    /// An index only repeats what the records say, so it cannot be much larger than they are.
    room: u64,
    admission: Admission,
    members: Vec<ListedMember>,
    tensors: Vec<ListedTensor>,
}

impl Pages {
    pub(super) fn new(start: u64, workspace: &Workspace) -> Self {
        let room = start.saturating_mul(4).saturating_add(1024);
        Self { start, room, admission: Admission::new(workspace), members: Vec::new(), tensors: Vec::new() }
    }

    pub(super) fn add(&mut self, bytes_coder: &BytesCoder, body: &[u8]) -> Result<()> {
        let page = bytes_coder.decode(body, self.room.min(MAX_TABLE_BYTES as u64) as usize)?;
        self.room -= page.len() as u64;
        let index = tables::root::<table::Index<'_>>(&page)?;
        for stored in index.members().into_iter().flatten() {
            let member = self.admission.member(stored.member())?;
            self.members.push(ListedMember {
                offset: stored.offset(),
                member,
                metadata: self.admission.pairs(stored.metadata())?,
                tensor_count: stored.tensor_count(),
                source_len: stored.source_len(),
            });
        }
        for stored in index.tensors().into_iter().flatten() {
            let header = self.admission.tensor(stored.tensor())?.into();
            self.admission.segments(stored.segments().len())?;
            self.tensors.push(ListedTensor {
                offset: stored.offset(),
                header,
                segments: stored.segments().iter().collect(),
                usage: stored.usage().map(|usage| Usage::parse(usage.bytes())).transpose()?,
            });
        }
        Ok(())
    }

    pub(super) fn into_catalog(mut self) -> Result<Catalog> {
        let (mut catalog, mut tensors, mut end) = (Catalog::default(), self.tensors.into_iter(), FIRST_RECORD);
        for listed in self.members {
            catalog.add_member(listed.offset, listed.member.clone())?;
            for _ in 0..listed.tensor_count {
                let tensor = tensors.next().ok_or_else(|| error!(Corrupt, "a member lacks tensors"))?;
                self.admission.path(&listed.member)?;
                let placed = end <= tensor.offset && tensor.end() <= self.start;
                let complete =
                    tensor.header.unknown.is_some() || tensor.segments.len() == tensor.header.segment_count();
                ensure!(
                    placed && complete,
                    Corrupt,
                    "the segments of tensor {:?} are misplaced",
                    tensor.header.info.name
                );
                // The next one's own record lies between, so no two have the same offset.
                end = tensor.end() + 1;
                catalog.add_tensor(tensor.offset, std::sync::Arc::unwrap_or_clone(tensor.header))?;
                tensor.segments.iter().try_for_each(|&len| catalog.add_segment(len))?;
                tensor.usage.map_or(Ok(()), |usage| catalog.add_usage(usage))?;
            }
            *catalog.last_member()? = listed;
        }
        ensure!(tensors.next().is_none(), Corrupt, "a tensor has no member");
        Ok(catalog)
    }
}

/// Reads the index of a finished archive, and returns its offset too.
pub(crate) fn read_index(source: &Source, workspace: &Workspace) -> Result<(Catalog, u64)> {
    let end = source.len().and_then(|len| len.checked_sub(END_LEN)).filter(|&end| end >= FIRST_RECORD);
    let mut cursor = source.cursor(end.unwrap_or(0))?;
    let last = end.map(|end| cursor.array().map(|bytes| RecordHeader::parse(end, &bytes))).transpose()?.flatten();
    let last = last.filter(|last| last.kind == kind::END && last.len == 8).ok_or_else(|| {
        error!(
            Corrupt,
            "the archive is cut short, unfinished or damaged at its end; salvage reads the tensors that it has"
        )
        .with_remedy(Remedy::Salvage)
    })?;
    let mut read_pages = || {
        let start = bytemuck::pod_read_unaligned(last.body(&mut cursor, workspace)?.checked()?);
        ensure!((FIRST_RECORD..last.offset).contains(&start), Corrupt, "it starts outside the file");
        let mut pages = Pages::new(start, workspace);
        let _announced = source.announce(std::iter::once(start..last.offset));
        let bytes_coder = BytesCoder::new(workspace)?;
        cursor.move_to(start)?;
        while cursor.position() != last.offset {
            let header = RecordHeader::read(&mut cursor)?;
            let record = header.body(&mut cursor, workspace)?;
            ensure!(header.kind == kind::INDEX, Corrupt, "the record at byte {} is no page of it", header.offset);
            pages.add(&bytes_coder, record.checked()?)?;
        }
        Ok((pages.into_catalog()?, start))
    };
    read_pages().map_err(|error| error.within("the archive's index"))
}
