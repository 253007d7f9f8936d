//! An input that is no archive: one foreign file, or the files of a folder.

use std::ops::Range;

use super::source_file::{Scanned, SourceFile};
use crate::error::Result;
use crate::foreign::{Body, Located, Part};
use crate::io::Watched;
use crate::tensor::{MemberInfo, Meter, TensorInfo, TensorSource, Workspace};

pub(crate) struct Files {
    files: Vec<SourceFile>,
    places: Vec<Place>,
    /// The patterns of the option `exclude` that left nothing out.
    pub unused_excludes: Vec<String>,
}

/// Where one of the listed tensors is.
struct Place {
    file: usize,
    part: usize,
    tensor: usize,
}

impl Files {
    pub(super) fn new(files: Vec<SourceFile>) -> Self {
        let mut places = Vec::new();
        for (file, listed) in files.iter().enumerate() {
            for (part, listed) in parts(listed).iter().enumerate() {
                let tensors = (0..listed.tensors.len()).filter(|&tensor| listed.tensors[tensor].info.listed);
                places.extend(tensors.map(|tensor| Place { file, part, tensor }));
            }
        }
        Self { files, places, unused_excludes: Vec::new() }
    }

    /// The files and folders, each folder before what it holds.
    pub(crate) fn all(&self) -> &[SourceFile] {
        &self.files
    }

    pub(super) fn parts_of(&self, file: usize) -> &[Part] {
        parts(&self.files[file])
    }

    pub(crate) fn scanned(&self) -> impl Iterator<Item = &Scanned> {
        self.files.iter().filter_map(|file| file.scanned.as_ref())
    }

    /// The file, unless the input is a folder.
    pub(crate) fn single(&self) -> Option<&Scanned> {
        self.files.first()?.scanned.as_ref()
    }

    /// The bytes in all files, each counted once however many names it has. `None` for a pipe.
    pub(super) fn len(&self) -> Option<u64> {
        let distinct = self.files.iter().filter(|file| file.same_as.is_none());
        distinct.filter_map(|file| file.scanned.as_ref()).map(|file| file.source.len()).sum()
    }

    pub(super) fn members(&self) -> Vec<MemberInfo> {
        self.files.iter().filter_map(SourceFile::info).collect()
    }

    pub(super) fn tensors(&self) -> Vec<TensorInfo> {
        (0..self.places.len()).map(|index| self.located(index).1.info.clone()).collect()
    }

    pub(super) fn open_tensor<'a>(
        &'a self,
        index: usize,
        workspace: &'a Workspace,
        meter: &'a Meter,
    ) -> Result<Box<dyn TensorSource + 'a>> {
        let (part, tensor) = self.located(index);
        tensor.open(part, workspace, meter)
    }

    /// The file of a folder that holds the tensor at `index`.
    pub(super) fn watched(&self, index: usize) -> Option<&Watched> {
        self.files[self.places[index].file].on_disk.as_ref().map(|(watched, _)| watched)
    }

    /// The number of the file that holds the tensor at `index`, and the tensor's offset there.
    pub(super) fn place(&self, index: usize) -> (usize, u64) {
        (self.places[index].file, self.stored_range(index).map_or(0, |range| range.start))
    }

    /// Where the bytes of the tensor at `index`, or of its storage, lie in its file. `None` if that is not one run.
    pub(super) fn stored_range(&self, index: usize) -> Option<Range<u64>> {
        let (part, tensor) = self.located(index);
        let stored = if let Body::View { storage, .. } = tensor.body { &part.tensors[storage] } else { tensor };
        let start = part.start?.checked_add(stored.body.offset()?)?;
        Some(start..start.saturating_add(stored.info.stored_len))
    }

    /// Whether the tensor at `index` only picks elements from another.
    pub(crate) fn is_view(&self, index: usize) -> bool {
        matches!(self.located(index).1.body, Body::View { .. })
    }

    fn located(&self, index: usize) -> (&Part, &Located) {
        let place = &self.places[index];
        let part = &parts(&self.files[place.file])[place.part];
        (part, &part.tensors[place.tensor])
    }
}

fn parts(file: &SourceFile) -> &[Part] {
    file.scanned.as_ref().map_or(&[], |scanned| &scanned.contents.parts)
}
