//! What an archive holds: built by the writer, by a walk over the records, or from the index.

use std::collections::HashSet;
use std::sync::Arc;

use super::header::{Form, TensorHeader};
use super::member::{Member, MemberKind};
use super::record::HEADER_LEN;
use crate::error::{Result, ensure, error};
use crate::tensor::{MemberInfo, TensorInfo};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ListedMember {
    /// Of its record.
    pub offset: u64,
    pub member: Member,
    pub metadata: Vec<(String, String)>,
    pub tensor_count: u64,
    pub source_len: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ListedTensor {
    /// Of its first segment's record.
    pub offset: u64,
    pub header: Arc<TensorHeader>,
    /// The payloads' lengths.
    pub segments: Vec<u64>,
}

impl ListedTensor {
    pub(crate) fn info(&self) -> TensorInfo {
        TensorInfo { stored_len: self.segments.iter().sum(), ..self.header.info.clone() }
    }

    /// Where its last segment ends.
    pub(super) fn end(&self) -> u64 {
        self.segments.iter().fold(self.offset, |end, &len| end.saturating_add(len).saturating_add(HEADER_LEN as u64))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub(crate) struct Catalog {
    pub members: Vec<ListedMember>,
    pub tensors: Vec<ListedTensor>,
    full_names: HashSet<String>,
}

impl Catalog {
    /// Whether the archive was made from a folder.
    pub(crate) fn is_folder(&self) -> bool {
        self.members
            .first()
            .is_some_and(|first| first.member.kind == MemberKind::Folder || !first.member.path.is_empty())
    }

    /// The members that a reader lists: all but the folders.
    /// The last one's records end at `end`.
    pub(super) fn member_infos(&self, end: u64) -> Vec<MemberInfo> {
        let ends = self.members.iter().skip(1).map(|next| next.offset).chain([end]);
        let listed = self.members.iter().zip(ends).filter(|(listed, _)| listed.member.kind != MemberKind::Folder);
        let info = |(listed, end): (&ListedMember, u64)| {
            listed.member.info(listed.source_len, end.saturating_sub(listed.offset), &listed.metadata)
        };
        listed.map(info).collect()
    }

    pub(crate) fn has(&self, full_name: &str) -> bool {
        self.full_names.contains(full_name)
    }

    pub(super) fn add_member(&mut self, offset: u64, member: Member) -> Result<()> {
        let placed = self.members.is_empty()
            || member.kind == MemberKind::Tensors
            || (self.is_folder() && !member.path.is_empty());
        ensure!(placed, Corrupt, "the member {:?} has no place in a folder", member.path);
        self.members.push(ListedMember { offset, member, metadata: Vec::new(), tensor_count: 0, source_len: 0 });
        Ok(())
    }

    pub(super) fn last_member(&mut self) -> Result<&mut ListedMember> {
        self.members.last_mut().ok_or_else(|| error!(Corrupt, "a record comes before any member"))
    }

    /// Counts bytes of the last member's source file.
    pub(super) fn add_source_bytes(&mut self, len: u64) -> Result<()> {
        let member = self.last_member()?;
        member.source_len = member.source_len.saturating_add(if member.member.is_file() { len } else { 0 });
        Ok(())
    }

    /// Adds a tensor, without segments yet, to the last member.
    pub(super) fn add_tensor(&mut self, offset: u64, mut header: TensorHeader) -> Result<Arc<TensorHeader>> {
        header.info.member.clone_from(&self.last_member()?.member.path);
        let name = header.info.full_name();
        ensure!(!self.has(&name), Corrupt, "two tensors are named {name:?}");
        self.full_names.insert(name);
        self.last_member()?.tensor_count += 1;
        if matches!(header.form, Form::LittleEndian | Form::BigEndian) {
            self.add_source_bytes(header.info.byte_len as u64)?;
        }
        let header = Arc::new(header);
        self.tensors.push(ListedTensor { offset, header: Arc::clone(&header), segments: Vec::new() });
        Ok(header)
    }

    pub(super) fn add_segment(&mut self, len: u64) -> Result<()> {
        let tensor = self.tensors.last_mut().ok_or_else(|| error!(Corrupt, "a segment comes before any tensor"))?;
        tensor.segments.push(len);
        if tensor.header.form == Form::Payload { self.add_source_bytes(len) } else { Ok(()) }
    }

    /// Forgets the last tensor, which turned out to be incomplete.
    pub(super) fn drop_last_tensor(&mut self) {
        if let Some((tensor, member)) = self.tensors.pop().zip(self.members.last_mut()) {
            self.full_names.remove(&tensor.header.info.full_name());
            member.tensor_count -= 1;
        }
    }
}
