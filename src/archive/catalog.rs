//! What an archive holds: built by the writer, by a walk over the records, or from the index.

use std::collections::HashSet;
use std::sync::Arc;

use super::header::{Form, TensorHeader};
use super::member::{Member, MemberKind};
use super::record::HEADER_LEN;
use super::storage::{Referent, Storage, Usage};
use crate::error::{Result, ensure, error};
use crate::limits::MAX_READ_DEPTH;
use crate::tensor::{BaseUse, Dependency, MemberInfo, TensorInfo, check_view};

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
    /// Where its own record ends, and that of its first segment starts.
    pub offset: u64,
    pub header: Arc<TensorHeader>,
    /// The payloads' lengths.
    pub segments: Vec<u64>,
    /// Only a difference has one, once all of it has been written.
    pub usage: Option<Usage>,
}

impl ListedTensor {
    /// What it is a difference from, unless it is known to take nothing from that.
    pub(super) fn referent(&self) -> Option<&Referent> {
        match &self.header.storage {
            Storage::Difference(referent) if self.usage.is_none_or(Usage::needs_referent) => Some(referent),
            _ => None,
        }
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

    /// The tensors that a reader lists.
    pub(crate) fn tensor_infos(&self) -> impl Iterator<Item = TensorInfo> {
        self.tensors.iter().filter(|tensor| tensor.header.info.listed).map(|tensor| self.info(tensor))
    }

    /// What all tensors take from each base, also those that are not listed.
    pub(crate) fn bases(&self) -> Vec<BaseUse> {
        BaseUse::totals(self.tensors.iter().filter_map(|tensor| self.dependency(tensor)))
    }

    /// The bytes of elements that are taken from earlier tensors, as they are or with differences. Views do not count,
    /// since their source did not have those bytes twice.
    pub(crate) fn shared_len(&self) -> u64 {
        let in_files = self.tensors.iter().filter(|tensor| tensor.header.form != Form::Apart);
        let within =
            in_files.filter_map(|tensor| self.dependency(tensor)).filter(|dependency| dependency.base.is_none());
        within.fold(0, |total, it| total.saturating_add(it.same_len).saturating_add(it.difference_len))
    }

    /// Whether a storage that only its views list is a difference from a base's.
    pub(crate) fn has_storage_in_base(&self) -> bool {
        let mut storages = self.tensors.iter().filter(|tensor| !tensor.header.info.listed);
        storages.any(|storage| matches!(storage.referent(), Some(Referent::InBase(_))))
    }

    pub(super) fn info(&self, tensor: &ListedTensor) -> TensorInfo {
        let (stored_len, dependency) = (tensor.segments.iter().sum(), self.dependency(tensor));
        TensorInfo { stored_len, dependency, ..tensor.header.info.clone() }
    }

    fn dependency(&self, tensor: &ListedTensor) -> Option<Dependency> {
        let (info, storage) = (&tensor.header.info, &tensor.header.storage);
        let name_at = |offset| self.at(offset).map_or_else(String::new, |earlier| earlier.header.info.full_name());
        let byte_len = info.byte_len as u64;
        if let Storage::Same { earlier, .. } = storage {
            return Some(Dependency { base: None, tensor: name_at(*earlier), same_len: byte_len, difference_len: 0 });
        }
        let (base, name) = match tensor.referent()? {
            Referent::Earlier(offset) => (None, name_at(*offset)),
            Referent::InBase(wanted) => (Some(wanted.base.clone()), wanted.full_name(info)),
        };
        let (same_len, difference_len) = tensor.usage.map_or((0, byte_len), |it| (it.same_len, it.difference_len));
        Some(Dependency { base, tensor: name, same_len, difference_len })
    }

    /// The number of the tensor with that offset.
    pub(super) fn number_at(&self, offset: u64) -> Option<usize> {
        self.tensors.binary_search_by_key(&offset, |tensor| tensor.offset).ok()
    }

    pub(super) fn at(&self, offset: u64) -> Option<&ListedTensor> {
        self.number_at(offset).map(|number| &self.tensors[number])
    }

    /// The tensor at `offset`, if `tensor` may refer to it: it comes earlier, so that no reference can loop, and has
    /// segments.
    pub(super) fn referred_to(&self, offset: u64, tensor: &ListedTensor) -> Result<&ListedTensor> {
        let found = self.at(offset).filter(|earlier| earlier.offset < tensor.offset);
        let earlier =
            found.ok_or_else(|| error!(Corrupt, "the tensor at byte {offset}, which it refers to, is lost"))?;
        earlier.header.check_known()?;
        let name = &earlier.header.info.name;
        ensure!(earlier.header.segment_count() > 0, Corrupt, "it refers to {name:?}, which has no segments");
        Ok(earlier)
    }

    /// The tensor whose segments hold the elements of `tensor`: itself, or the one that it is the same as.
    pub(super) fn stored<'a>(&'a self, tensor: &'a ListedTensor) -> Result<&'a ListedTensor> {
        let Storage::Same { earlier, view } = &tensor.header.storage else { return Ok(tensor) };
        let stored = self.referred_to(*earlier, tensor)?;
        let (info, other) = (&tensor.header.info, &stored.header.info);
        if let Some(view) = view {
            return check_view(info, view, other).map(|()| stored);
        }
        let are_alike = (info.dtype, info.bits, info.byte_len) == (other.dtype, other.bits, other.byte_len);
        let has_payload = tensor.header.form != Form::Payload || stored.header.form == Form::Payload;
        ensure!(are_alike && has_payload, Corrupt, "it cannot be the same as {:?}", other.name);
        Ok(stored)
    }

    /// Whether reading a tensor takes a base, as far as that can be told in a bounded number of steps.
    pub(super) fn needs_base(&self, tensor: &ListedTensor) -> bool {
        let chain = std::iter::successors(Some(tensor), |tensor| self.at(tensor.header.storage.earlier()?));
        chain.take(MAX_READ_DEPTH).any(|tensor| matches!(tensor.referent(), Some(Referent::InBase(_))))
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
        if let (Form::Payload, Some(earlier)) = (header.form, header.storage.earlier()) {
            self.add_source_bytes(self.at(earlier).and_then(|earlier| earlier.segments.first().copied()).unwrap_or(0))?;
        }
        let header = Arc::new(header);
        self.tensors.push(ListedTensor { offset, header: Arc::clone(&header), segments: Vec::new(), usage: None });
        Ok(header)
    }

    pub(super) fn add_segment(&mut self, len: u64) -> Result<()> {
        let tensor = self.tensors.last_mut().ok_or_else(|| error!(Corrupt, "a segment comes before any tensor"))?;
        tensor.segments.push(len);
        if tensor.header.form == Form::Payload { self.add_source_bytes(len) } else { Ok(()) }
    }

    /// Completes the last tensor, which must be a difference.
    pub(super) fn add_usage(&mut self, usage: Usage) -> Result<()> {
        let is_open =
            |last: &&mut ListedTensor| matches!(last.header.storage, Storage::Difference(_)) && last.usage.is_none();
        let tensor = self.tensors.last_mut().filter(is_open);
        tensor.ok_or_else(|| error!(Corrupt, "a usage belongs to no difference"))?.usage = Some(usage);
        Ok(())
    }

    /// Forgets the last tensor, which turned out to be incomplete.
    pub(super) fn drop_last_tensor(&mut self) {
        if let Some((tensor, member)) = self.tensors.pop().zip(self.members.last_mut()) {
            self.full_names.remove(&tensor.header.info.full_name());
            member.tensor_count -= 1;
        }
    }
}
