//! Decides how `compress` stores each file, before any is read.

use std::collections::HashMap;

use super::choice::Choice;
use crate::archive::{Member, MemberKind, natural_order};
use crate::array::CodecKind;
use crate::codec::Coder;
use crate::error::{Result, error};
use crate::file::{Scanned, SourceFile};
use crate::foreign::{Body, Located, Part};
use crate::io::Attributes;
use crate::tensor::{CodecInfo, TensorInfo};

/// The owner's permission to run a file.
const OWNER_RUNS: u32 = 0o100;

pub(super) struct FilePlan<'a> {
    pub file: &'a SourceFile,
    pub parts: Vec<PartPlan<'a>>,
    /// Whether it is a zip file that is stored as its entries, and so does not come back byte for byte.
    pub by_entries: bool,
    /// The index of an earlier file that is this very one, and is stored in the same way.
    pub same_as: Option<usize>,
}

pub(super) struct PartPlan<'a> {
    pub part: &'a Part,
    /// For each of its tensors; `None` keeps it exactly.
    pub codecs: Vec<Option<&'a Coder>>,
}

/// `choices` has one for each tensor, in the order of the listing. Unless the archive `shares` data, no file refers to
/// another.
pub(super) fn plan_files<'a>(
    files: &'a [SourceFile],
    choices: &'a [Choice],
    shares: bool,
    warnings: &mut Vec<String>,
) -> Result<Vec<FilePlan<'a>>> {
    let mut choices = choices.iter();
    let mut codec_for = |tensor: &Located| match tensor.info.listed.then(|| choices.next()).flatten() {
        Some(Choice::Skip) => Err(error!(InvalidArgument, "compress keeps every tensor; convert can leave some out")),
        // A payload is stored as it is.
        Some(Choice::Codec(_)) if matches!(tensor.body, Body::Payload { .. }) => Ok(None),
        Some(Choice::Codec(codec)) => Ok(codec.takes(tensor.info.dtype).then_some(codec)),
        _ => Ok(None),
    };
    let mut plans = Vec::<FilePlan<'_>>::new();
    for file in files {
        let mut plan = FilePlan { file, parts: Vec::new(), by_entries: false, same_as: None };
        for part in file.scanned.iter().flat_map(|scanned| &scanned.contents.parts) {
            let codecs = part.tensors.iter().map(&mut codec_for).collect::<Result<_>>()?;
            plan.parts.push(PartPlan { part, codecs }.with_storages_settled(shares));
        }
        if let Some(zip) = file.scanned.as_ref().filter(|scanned| scanned.contents.zip_comment.is_some()) {
            plan.settle_zip(zip, warnings);
        }
        plan.same_as = file.same_as.filter(|&first| shares && plans[first].is_stored_like(&plan));
        plans.push(plan);
    }
    Ok(plans)
}

/// Puts `step-9` before `step-10`, so that each checkpoint can be stored against the one before it.
pub(super) fn in_order_of_steps(plans: Vec<FilePlan<'_>>) -> Vec<FilePlan<'_>> {
    let mut numbered: Vec<_> = plans.into_iter().enumerate().collect();
    numbered.sort_by_cached_key(|(_, plan)| plan.file.path.split('/').map(natural_order).collect::<Vec<_>>());
    let mut first_names = HashMap::new();
    let mut sorted = Vec::with_capacity(numbered.len());
    for (index, (former_index, plan)) in numbered.into_iter().enumerate() {
        let first = *first_names.entry(plan.same_as.unwrap_or(former_index)).or_insert(index);
        sorted.push(FilePlan { same_as: (first != index).then_some(first), ..plan });
    }
    sorted
}

/// Whether `compress` stores a file as its zip entries even when no tensor is rounded.
pub(super) fn is_inflated(file: &Scanned) -> bool {
    let may_change = file.contents.stray == 0 && file.contents.zip_alignment.is_none();
    may_change && file.contents.parts.iter().any(|part| part.start.is_none())
}

impl PartPlan<'_> {
    /// Tensors that share a storage share its codec: the one that all of them got, or else none.
    fn with_storages_settled(mut self, shares: bool) -> Self {
        let tensors = &self.part.tensors;
        let views = || {
            tensors.iter().enumerate().filter_map(|(view, tensor)| match tensor.body {
                Body::View { storage, .. } => Some((view, storage)),
                _ => None,
            })
        };
        let mut has_choice: Vec<bool> = tensors.iter().map(|tensor| tensor.info.listed).collect();
        for (view, storage) in views() {
            if !std::mem::replace(&mut has_choice[storage], true) {
                self.codecs[storage] = self.codecs[view];
            } else if self.codecs[storage].map(CodecInfo::of) != self.codecs[view].map(CodecInfo::of) {
                self.codecs[storage] = None;
            }
        }
        for (view, storage) in views() {
            if !shares && !tensors[storage].info.listed {
                // It is kept as bytes.
                self.codecs[storage] = None;
            }
            self.codecs[view] = self.codecs[storage];
        }
        self
    }
}

impl FilePlan<'_> {
    /// A zip file is stored as its entries if some are deflated, which hides their tensors, or rounded, which needs
    /// new CRCs. But zipping the entries anew must not lose any other bytes.
    fn settle_zip(&mut self, zip: &Scanned, warnings: &mut Vec<String>) {
        let is_rounded = self.rounded().next().is_some();
        let stray = zip.contents.stray;
        self.by_entries = is_inflated(zip) || (is_rounded && stray == 0);
        if self.by_entries {
            return;
        }
        let name = if self.file.path.is_empty() { "the zip file".to_owned() } else { format!("{:?}", self.file.path) };
        let whole = match stray {
            0 => format!("{name} is kept byte for byte"),
            _ => format!("{name} has {stray} bytes outside its entries, and is kept byte for byte"),
        };
        if is_rounded {
            for planned in &mut self.parts {
                planned.codecs.fill(None);
            }
            warnings.push(format!("{whole}, so no lossy codec applies to it"));
        } else if self.parts.iter().any(|planned| planned.part.start.is_none() && !planned.part.tensors.is_empty()) {
            warnings.push(format!("{whole}, so its deflated tensors are stored twice"));
        }
    }

    fn is_stored_like(&self, other: &Self) -> bool {
        let codecs = |plan: &Self| -> Vec<_> {
            plan.parts.iter().flat_map(|planned| &planned.codecs).map(|codec| codec.map(CodecInfo::of)).collect()
        };
        let format = |plan: &Self| plan.file.scanned.as_ref().map(|scanned| scanned.handler.name);
        format(self) == format(other) && self.by_entries == other.by_entries && codecs(self) == codecs(other)
    }

    /// Whether it is stored with references to what comes before.
    pub(super) fn refers_back(&self) -> bool {
        let mut tensors = self.parts.iter().flat_map(|planned| &planned.part.tensors);
        self.same_as.is_some() || tensors.any(|tensor| matches!(tensor.body, Body::View { .. }))
    }

    /// The tensors that get a lossy codec.
    pub(super) fn rounded(&self) -> impl Iterator<Item = &TensorInfo> {
        let tensors = self.parts.iter().flat_map(|planned| planned.part.tensors.iter().zip(&planned.codecs));
        let is_lossy = |codec: &Option<&Coder>| codec.is_some_and(|codec| codec.kind() == CodecKind::Lossy);
        tensors.filter(move |(_, codec)| is_lossy(codec)).map(|(tensor, _)| &tensor.info)
    }

    /// The bytes that will be stored, unless the file is a pipe.
    pub(super) fn len(&self) -> Option<u64> {
        match &self.file.scanned {
            Some(scanned) if self.by_entries => scanned.contents.len(),
            Some(scanned) => scanned.source.len(),
            None => Some(0),
        }
    }

    pub(super) fn member(&self) -> Member {
        let SourceFile { path, scanned, link, on_disk, .. } = self.file;
        let kind = match scanned {
            Some(_) if self.by_entries => MemberKind::Zip,
            None if link.is_none() => MemberKind::Folder,
            _ => MemberKind::File,
        };
        let on_disk = on_disk.as_ref().filter(|_| link.is_none());
        let found = on_disk.map_or_else(Attributes::default, |(watched, _)| Attributes::of(watched.metadata()));
        // Owners and groups mean nothing on another machine.
        let attributes = Attributes { group: None, ..found };
        let comment = scanned.as_ref().and_then(|scanned| scanned.contents.zip_comment.clone());
        let zip_alignment = scanned.as_ref().and_then(|scanned| scanned.contents.zip_alignment);
        Member {
            path: path.clone(),
            format: scanned.as_ref().map(|scanned| scanned.handler.name.to_owned()),
            executable: scanned.is_some() && attributes.mode.is_some_and(|mode| mode & OWNER_RUNS != 0),
            comment: comment.filter(|_| self.by_entries).unwrap_or_default(),
            zip_alignment: zip_alignment.filter(|_| self.by_entries),
            attributes,
            link: link.clone(),
            ..Member::new(kind)
        }
    }
}
