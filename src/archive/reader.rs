//! An archive that is being read: through its index, or as it arrives.

use std::sync::{Arc, Mutex};

use super::base::{Bases, Content, Stock};
use super::bytes_coder::BytesCoder;
use super::catalog::{Catalog, ListedMember};
use super::header::Form;
use super::index::read_index;
use super::member::Member;
use super::record::{FIRST_RECORD, announces_references, check_file_header};
use super::recover::recover;
use super::replay::{Replay, Scope, Step};
use super::restore::RestoredFile;
use super::source::ArchivedTensor;
use super::storage::Storage;
use super::walk::{Event, Walker};
use super::walked::Surroundings;
use crate::error::{Result, ensure, error};
use crate::io::zip::ZipEntry;
use crate::io::{Announcement, Sink, Source};
use crate::limits::{MAX_BYTES_RECORD_BYTES, MAX_TEXT_BYTES};
use crate::runtime::lock;
use crate::tensor::{Damage, Grid, MemberInfo, Meter, TensorInfo, TensorSource, Workspace};

pub(crate) struct Archive {
    source: Source,
    workspace: Workspace,
    access: Access,
    /// The catalog's numbers for the tensors that are listed.
    listed: Vec<usize>,
    bases: Bases,
}

enum Access {
    /// With the offset at which the members' records end.
    Indexed(Arc<Catalog>, u64),
    /// A pipe that is read once, in order.
    Streamed(Box<Mutex<Walker>>),
}

/// What a pass over a whole archive has met.
pub(crate) struct Walked {
    pub catalog: Catalog,
    pub len: u64,
}

impl Archive {
    /// Reads the index, unless `source` is a pipe that can be read in one pass.
    pub(crate) fn open(mut source: Source, workspace: &Workspace) -> Result<Self> {
        check_file_header(&source)?;
        if source.len().is_none() && announces_references(&source)? {
            source = source.spooled(&workspace.runtime)?;
        }
        let access = match source.len() {
            Some(_) => read_index(&source, workspace).map(|(catalog, start)| Access::Indexed(catalog.into(), start))?,
            None => Access::Streamed(Box::new(Mutex::new(Walker::new(&source, FIRST_RECORD, workspace)?))),
        };
        Ok(Self::new(source, access, workspace))
    }

    /// Opens what is sound in a file that may be unfinished, cut or damaged, and says what is not.
    pub(crate) fn salvage(source: Source, workspace: &Workspace) -> Result<(Self, Vec<Damage>)> {
        let (catalog, damage) = recover(&source, workspace)?;
        let access = Access::Indexed(catalog.into(), source.len().unwrap_or(0));
        Ok((Self::new(source, access, workspace), damage))
    }

    fn new(source: Source, access: Access, workspace: &Workspace) -> Self {
        let tensors = if let Access::Indexed(catalog, _) = &access { &catalog.tensors[..] } else { &[] };
        let listed = (0..tensors.len()).filter(|&number| tensors[number].header.info.listed).collect();
        Self { source, workspace: workspace.clone(), access, listed, bases: Bases::new(Vec::new()) }
    }

    /// The same archive, with the files in which it looks for what it is stored against.
    pub(crate) fn with_bases(self, bases: Bases) -> Self {
        Self { bases, ..self }
    }

    /// The archive as a base of others. `None` for a pipe.
    pub(crate) fn as_base(&self) -> Option<Content> {
        let Access::Indexed(catalog, _) = &self.access else { return None };
        Some(Content::Archive {
            source: self.source.clone(),
            catalog: Arc::clone(catalog),
            workspace: self.workspace.clone(),
        })
    }

    /// Refuses an archive that plainly lacks one of its bases, before anything is written.
    pub(crate) fn check_bases(&self) -> Result<()> {
        self.catalog().map_or(Ok(()), |catalog| self.stock(catalog).links().map(drop))
    }

    pub(crate) fn source(&self) -> &Source {
        &self.source
    }

    /// All that the archive holds. `None` for a pipe.
    pub(crate) fn catalog(&self) -> Option<&Catalog> {
        match &self.access {
            Access::Indexed(catalog, _) => Some(catalog),
            Access::Streamed(_) => None,
        }
    }

    /// None for a pipe: its tensors come from [`next_streamed`](Self::next_streamed).
    pub(crate) fn tensors(&self) -> Vec<TensorInfo> {
        self.catalog().map_or_else(Vec::new, |catalog| catalog.tensor_infos().collect())
    }

    /// How the tensor at `index` is cut into segments. `None` for a pipe, and for a view.
    pub(crate) fn grid(&self, index: usize) -> Option<&Grid> {
        let catalog = self.catalog()?;
        let tensor = &catalog.tensors[self.listed[index]];
        let grid = &catalog.stored(tensor).ok()?.header.grid;
        let is_view = matches!(tensor.header.storage, Storage::Same { view: Some(_), .. });
        (!is_view && grid.shape == tensor.header.grid.shape).then_some(grid)
    }

    /// For a pipe, those met so far.
    pub(crate) fn members(&self) -> Vec<MemberInfo> {
        match &self.access {
            Access::Indexed(catalog, end) => catalog.member_infos(*end),
            Access::Streamed(walker) => {
                let walker = lock(walker);
                walker.catalog().member_infos(walker.position())
            }
        }
    }

    /// Steps to a pipe's next tensor. `None` at its end, and for an archive that is no pipe.
    pub(crate) fn next_streamed(&self) -> Result<Option<TensorInfo>> {
        let Access::Streamed(walker) = &self.access else { return Ok(None) };
        self.source.stop_keeping();
        let mut walker = lock(walker);
        while let Some(event) = walker.next()? {
            if let (Event::Tensor(_), Some(met)) = (event, walker.catalog().tensors.last()) {
                return Ok(Some(walker.catalog().info(met)));
            }
        }
        Ok(None)
    }

    /// Lets `read` read the tensor at `index`.
    pub(crate) fn with_tensor<T>(
        &self,
        index: usize,
        meter: &Meter,
        read: impl FnOnce(Box<dyn TensorSource + '_>) -> Result<T>,
    ) -> Result<T> {
        match &self.access {
            Access::Indexed(catalog, _) => read(self.stock(catalog).open(&catalog.tensors[self.listed[index]], meter)?),
            Access::Streamed(walker) => {
                let mut walker = lock(walker);
                let is_current = index + 1 == walker.catalog().tensors.len();
                ensure!(is_current, InvalidState, "a stream is read once and in order, and this tensor has passed");
                let fetcher = self.surroundings().fetcher(&mut walker)?;
                read(Box::new(ArchivedTensor::new(fetcher, &self.workspace, meter)))
            }
        }
    }

    /// Whether the tensor at `index` may have been written as a compressed array.
    pub(crate) fn may_be_payload(&self, index: usize) -> bool {
        self.catalog().is_none_or(|catalog| catalog.tensors[self.listed[index]].header.form == Form::Payload)
    }

    /// Tells the source which tensors are about to be read.
    pub(crate) fn announce(&self, indices: &[usize]) -> Option<Announcement> {
        let catalog = self.catalog()?;
        let stored = indices.iter().filter_map(|&index| catalog.stored(&catalog.tensors[self.listed[index]]).ok());
        Some(self.source.announce(stored.map(|tensor| tensor.offset..tensor.end())))
    }

    /// The first member, which tells what the archive was made from. A pipe can still be read from its start.
    pub(crate) fn first_member(&self) -> Result<Option<Member>> {
        Ok(match self.replay_from(FIRST_RECORD)?.walker.next()? {
            Some(Event::Member(member)) => Some(member),
            _ => None,
        })
    }

    /// Gives the steps that rebuild the source files, and checks every byte of the archive.
    pub(crate) fn replay_files(&self, consume: impl FnMut(Step) -> Result<()>) -> Result<Walked> {
        self.replay(Scope::Files, consume)
    }

    /// The same, and also decodes the tensors that are in no source file.
    pub(crate) fn replay_everything(&self, consume: impl FnMut(Step) -> Result<()>) -> Result<Walked> {
        self.replay(Scope::Everything, consume)
    }

    /// Gives the steps that rebuild one source file, and reads no other.
    pub(crate) fn replay_file(&self, file: &ListedMember, consume: impl FnMut(Step) -> Result<()>) -> Result<()> {
        self.replay_from(file.offset)?.run(Scope::OneFile, file.source_len, consume)
    }

    /// Rebuilds one source file in `sink`, and gives that back.
    pub(crate) fn restore_file(&self, file: &ListedMember, sink: Sink, meter: &Meter) -> Result<Sink> {
        let mut restored = RestoredFile::new(&file.member, sink)?;
        let mut left = file.source_len;
        self.replay_file(file, |step| match step {
            Step::Entry(entry) => restored.entry(&entry),
            Step::Bytes(bytes) => {
                let too_long = || error!(Corrupt, "the file {:?} is longer than the index says", file.member.path);
                left = left.checked_sub(bytes.len() as u64).ok_or_else(too_long)?;
                restored.put(&bytes).and_then(|()| meter.advance(bytes.len()))
            }
            _ => Ok(()),
        })?;
        restored.close()
    }

    /// Checks the structure and the checksums, without decoding.
    pub(crate) fn check_records(&self) -> Result<()> {
        self.replay_from(FIRST_RECORD)?.check_records()
    }

    /// The entry that a file starts with, if it is stored as a zip file's entries.
    pub(crate) fn first_entry(&self, file: &ListedMember) -> Result<Option<ZipEntry>> {
        let mut walker = Walker::new(&self.source, file.offset, &self.workspace)?;
        loop {
            match walker.next()? {
                Some(Event::Member(_) | Event::Other) => {}
                Some(Event::Entry(entry)) => return Ok(Some(entry)),
                _ => return Ok(None),
            }
        }
    }

    /// What is sound of a source file before its first tensor, up to about the longest header that a format has.
    pub(crate) fn bytes_before_tensors(&self, file: &ListedMember) -> Result<Vec<u8>> {
        let mut walker = Walker::new(&self.source, file.offset, &self.workspace)?;
        let bytes_coder = BytesCoder::new(&self.workspace)?;
        let mut bytes = Vec::new();
        while let Ok(Some(event)) = walker.next() {
            let body = match event {
                _ if bytes.len() > MAX_TEXT_BYTES => break,
                Event::Bytes(body) => body,
                Event::Repeat(repeat) => repeat.read(&self.source, &self.workspace)?,
                Event::Member(_) | Event::Other => continue,
                _ => break,
            };
            let piece = bytes_coder.decode(&body, MAX_BYTES_RECORD_BYTES)?;
            self.workspace.runtime.admit((bytes.len() + piece.len()) as u64)?;
            bytes.extend_from_slice(&piece);
        }
        Ok(bytes)
    }

    fn replay(&self, scope: Scope, consume: impl FnMut(Step) -> Result<()>) -> Result<Walked> {
        check_file_header(&self.source)?;
        self.check_bases()?;
        self.source.stop_keeping();
        let work = match (self.catalog(), self.source.len()) {
            (Some(catalog), Some(len)) => {
                catalog.members.iter().map(|file| file.source_len).fold(len, u64::saturating_add)
            }
            _ => u64::MAX,
        };
        let mut replay = self.replay_from(FIRST_RECORD)?;
        replay.run(scope, work, consume)?;
        Ok(Walked { len: replay.walker.position(), catalog: replay.walker.into_catalog() })
    }

    fn replay_from(&self, offset: u64) -> Result<Replay<'_>> {
        let walker = Walker::new(&self.source, offset, &self.workspace)?;
        Ok(Replay { walker, surroundings: self.surroundings() })
    }

    pub(super) fn stock<'a>(&'a self, catalog: &'a Catalog) -> Stock<'a> {
        Stock { source: &self.source, catalog, workspace: &self.workspace, bases: &self.bases, file: None }
    }

    fn surroundings(&self) -> Surroundings<'_> {
        Surroundings { source: &self.source, index: self.catalog(), bases: &self.bases, workspace: &self.workspace }
    }
}
