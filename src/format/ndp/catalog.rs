//! What an archive holds: built by the writer, by a walk over the records, or from the index.

use std::collections::HashSet;
use std::path::{Component, Path};
use std::sync::Arc;

use super::record::HEADER_LEN;
use super::{Grid, tables};
use crate::error::{Result, ensure, error};
use crate::format::{MemberInfo, TensorInfo, info};
pub(crate) use crate::generated::archive::ndpress::archive::{Form, MemberKind};
use crate::limits::MAX_NAME_BYTES;

/// A file, a folder, or a set of tensors that came from no file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Member {
    pub kind: MemberKind,
    pub path: String,
    pub format: Option<String>,
    pub executable: bool,
    pub comment: Vec<u8>,
}

impl Member {
    pub(crate) fn new(kind: MemberKind) -> Self {
        Self { kind, path: String::new(), format: None, executable: false, comment: Vec::new() }
    }

    pub(crate) fn is_file(&self) -> bool {
        matches!(self.kind, MemberKind::File | MemberKind::Zip)
    }

    /// Refuses a path that could lead outside the folder on this system.
    pub(crate) fn check_path(path: &str) -> Result<()> {
        ensure!(
            path.len() <= MAX_NAME_BYTES,
            Limit,
            "a path has {} bytes, but at most {MAX_NAME_BYTES} are supported",
            path.len()
        );
        let plain =
            |part: &str| Path::new(part).components().eq([Component::Normal(part.as_ref())]) && !part.contains('\0');
        ensure!(
            path.is_empty() || path.split('/').all(plain),
            Corrupt,
            "the member's path {path:?} is not a plain relative path"
        );
        Ok(())
    }

    pub(crate) fn info(&self, source_len: u64, metadata: &[(String, String)]) -> MemberInfo {
        let metadata = info::last_values(metadata.iter().cloned());
        MemberInfo { path: self.path.clone(), format: self.format.clone(), source_len, metadata }
    }
}

/// What a tensor's record says.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Description {
    /// It has a codec, and its `stored_len` is 0.
    pub info: TensorInfo,
    pub form: Form,
    pub grid: Grid,
    /// What this build does not know about the tensor, which it therefore only lists.
    pub unknown: Option<String>,
}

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
    pub description: Arc<Description>,
    /// The payloads' lengths.
    pub segments: Vec<u64>,
}

impl ListedTensor {
    pub(crate) fn info(&self) -> TensorInfo {
        TensorInfo { stored_len: self.segments.iter().sum(), ..self.description.info.clone() }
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

    /// The tensor whose own record starts at `offset`.
    pub(crate) fn described_at(&self, offset: u64) -> Option<&TensorInfo> {
        let next = self.tensors.get(self.tensors.partition_point(|tensor| tensor.offset <= offset))?;
        let record = tables::to_bytes(|builder| tables::add_tensor(builder, &next.description));
        (next.offset - offset == (HEADER_LEN + record.len()) as u64).then_some(&next.description.info)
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
    pub(super) fn add_tensor(&mut self, offset: u64, mut description: Description) -> Result<Arc<Description>> {
        description.info.member.clone_from(&self.last_member()?.member.path);
        let name = description.info.full_name();
        ensure!(!self.has(&name), Corrupt, "two tensors are named {name:?}");
        self.full_names.insert(name);
        self.last_member()?.tensor_count += 1;
        if matches!(description.form, Form::LittleEndian | Form::BigEndian) {
            self.add_source_bytes(description.info.byte_len as u64)?;
        }
        let description = Arc::new(description);
        self.tensors.push(ListedTensor { offset, description: Arc::clone(&description), segments: Vec::new() });
        Ok(description)
    }

    pub(super) fn add_segment(&mut self, len: u64) -> Result<()> {
        let tensor = self.tensors.last_mut().ok_or_else(|| error!(Corrupt, "a segment comes before any tensor"))?;
        tensor.segments.push(len);
        if tensor.description.form == Form::Payload { self.add_source_bytes(len) } else { Ok(()) }
    }

    /// Forgets the last tensor, which turned out to be incomplete.
    pub(super) fn drop_last_tensor(&mut self) {
        if let Some((tensor, member)) = self.tensors.pop().zip(self.members.last_mut()) {
            self.full_names.remove(&tensor.description.info.full_name());
            member.tensor_count -= 1;
        }
    }
}
