//! The one reader of every format.

mod open;

use std::sync::Arc;

use super::base_list::BaseList;
use super::files::Files;
use super::links::Links;
use super::listing::Listing;
use super::options::ReadOptions;
use super::shards::{self, Shards};
use crate::archive::{self, Archive};
use crate::array::{Array, Order};
use crate::error::{Result, ensure, error};
use crate::io::{Announcement, Output, Sink, SinkOptions, Watched};
use crate::memory::Memory;
use crate::tensor::{
    Damage, MemberInfo, Meter, OpenTensor, SliceCache, TensorInfo, TensorSource, Workspace, last_values,
};

/// Reads the tensors of a file of any format, or of all files in a folder.
///
/// Opening lists the tensors without reading them. Several threads may read at once.
pub struct Reader {
    options: ReadOptions,
    workspace: Workspace,
    backing: Backing,
    /// The input, if it is one file on disk.
    watched: Option<Arc<Watched>>,
    listing: Listing,
    links: Links,
    members: Vec<MemberInfo>,
    damage: Vec<Damage>,
    warnings: Vec<String>,
    next: usize,
    /// Boxed, so that a reader itself holds no cell, which is part of its public type.
    slice_cache: Box<SliceCache>,
}

enum Backing {
    Files(Arc<Files>),
    Archive(Box<Archive>),
}

/// Picks a tensor: by its index in [`Reader::tensors`], or by a name as [`Reader::find`] takes it.
pub trait TensorId {
    /// The tensor's index.
    fn index_in(self, reader: &Reader) -> Result<usize>;
}

impl TensorId for usize {
    fn index_in(self, reader: &Reader) -> Result<usize> {
        ensure!(self < reader.tensors().len(), NotFound, "there is no tensor {self} among {}", reader.tensors().len());
        Ok(self)
    }
}

impl<T: AsRef<str> + ?Sized> TensorId for &T {
    fn index_in(self, reader: &Reader) -> Result<usize> {
        reader.find(self.as_ref())
    }
}

impl Reader {
    /// The format's name, as in [`formats`](crate::format::formats), or `folder`.
    pub fn format(&self) -> &'static str {
        match &self.backing {
            Backing::Files(files) => files.single().map_or("folder", |file| file.handler.name),
            Backing::Archive(_) => archive::NAME,
        }
    }

    /// The bytes in the file, or in all files of a folder. `None` for a stream that is read in one pass.
    pub fn input_len(&self) -> Option<u64> {
        match &self.backing {
            Backing::Files(files) => files.len(),
            Backing::Archive(archive) => archive.source().len(),
        }
    }

    /// The tensors, in the order of the file. For an archive that is read in one pass, those met so far.
    pub fn tensors(&self) -> &[TensorInfo] {
        self.listing.tensors()
    }

    /// The files in a folder or an archive; for any other file, that file alone. For an archive that is read in
    /// one pass, members and metadata are those before the first tensor, until the last has passed.
    pub fn members(&self) -> &[MemberInfo] {
        &self.members
    }

    /// The text metadata of all members. Of several values for one key, the last counts.
    pub fn metadata(&self) -> Vec<(String, String)> {
        last_values(self.members.iter().flat_map(|member| member.metadata.iter().cloned()))
    }

    /// What the option `salvage` found to be wrong. The tensors that are lost are not listed.
    pub fn damage(&self) -> &[Damage] {
        &self.damage
    }

    /// The files of a folder that seem meant to hold tensors, but could not be understood.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The indices of the tensors that make up a folder's model: all but the secondary ones. Those are the tensors of
    /// PyTorch and GGUF files beside files of other formats, and those whose name a shard index gives to another file.
    pub fn primary_tensors(&self) -> Vec<usize> {
        (0..self.tensors().len()).filter(|&index| !self.is_secondary(index)).collect()
    }

    /// The shortest name that [`find`](Self::find) takes for the tensor at `index`.
    ///
    /// # Panics
    /// If there is no such tensor.
    pub fn unique_name(&self, index: usize) -> String {
        let tensor = &self.tensors()[index];
        if self.find(&tensor.name).is_ok_and(|found| found == index) { tensor.name.clone() } else { tensor.full_name() }
    }

    /// The index of a tensor, by its [full name](TensorInfo::full_name), or by its name if only one member has that.
    /// A [primary](Self::primary_tensors) tensor has the first right to its name.
    /// The path in a full name may lead through the folder's links.
    pub fn find(&self, name: &str) -> Result<usize> {
        if let Some(index) = self.listing.find(name)? {
            return Ok(index);
        }
        self.listing.find(&self.links.resolve(name))?.ok_or_else(|| {
            let lost = self.damage.iter().find(|damage| damage.tensor.as_deref() == Some(name));
            lost.map_or_else(|| error!(NotFound, "there is no tensor {name:?}"), |lost| lost.error.clone())
        })
    }

    /// Steps to the next tensor and returns its index, or `None` after the last.
    ///
    /// It works on any input. With the option `one_pass` on a stream, it is the way through: only the current
    /// tensor can be read, once, and an archive has been checked whole when this returns `None`.
    pub fn next_tensor(&mut self) -> Result<Option<usize>> {
        if let Backing::Archive(archive) = &self.backing
            && archive.catalog().is_none()
        {
            let tensor = archive.next_streamed()?;
            // Listing them at every step would take quadratic time.
            if tensor.is_none() || self.tensors().is_empty() {
                self.members = archive.members();
            }
            if let Some(tensor) = tensor {
                self.listing.push(tensor);
            }
        }
        let index = (self.next < self.tensors().len()).then_some(self.next);
        self.next += usize::from(index.is_some());
        Ok(index)
    }

    /// Reads a tensor into a new array, with the strides that it was stored with if those are dense.
    ///
    /// It comes as it went in: an array that was written compressed comes compressed, and any other decoded.
    /// A tensor of an uninterpreted type comes as uint8, of rank 1.
    pub fn read(&self, tensor: impl TensorId) -> Result<Array> {
        self.with_whole(tensor, |tensor| tensor.into_array())
    }

    /// Like [`read`](Self::read), but any tensor that has a codec stays compressed.
    ///
    /// Segments that do not join into one payload are encoded anew, without loss: by their own codec if it
    /// is lossless, and otherwise by EXACT.
    pub fn read_compressed(&self, tensor: impl TensorId) -> Result<Array> {
        self.with_whole(tensor, |tensor| tensor.compressed())
    }

    /// Decodes a tensor into the start of `dst`, in `order`. An uninterpreted type comes as it is stored.
    ///
    /// A `dst` shorter than the tensor's `byte_len` is refused untouched. After any other failure it is unspecified.
    pub fn read_into(&self, tensor: impl TensorId, order: Order, dst: &mut [u8]) -> Result<()> {
        self.with_whole(tensor, |tensor| {
            let dst = exactly(dst, tensor.info.byte_len)?;
            tensor.fill(order, dst)
        })
    }

    /// Reads the box with that first index and shape. Of an archive it touches only the segments that meet the box.
    pub fn read_box(&self, tensor: impl TensorId, start: &[usize], shape: &[usize]) -> Result<Array> {
        let index = tensor.index_in(self)?;
        let len = self.box_len(index, start, shape)?;
        self.with_tensor(index, &self.meter(len as u64), |tensor| tensor.read_box(start, shape, len))
    }

    /// [`read_box`](Self::read_box) into the start of `dst`, in `order`, under the rules of [`read_into`](Self::read_into).
    pub fn read_box_into(
        &self,
        tensor: impl TensorId,
        start: &[usize],
        shape: &[usize],
        order: Order,
        dst: &mut [u8],
    ) -> Result<()> {
        let index = tensor.index_in(self)?;
        let len = self.box_len(index, start, shape)?;
        self.with_tensor(index, &self.meter(len as u64), |mut tensor| {
            tensor.fill_box(start, shape, order, exactly(dst, len)?)
        })
    }

    /// The bytes of one of the [members](Self::members), as [`decompress`](crate::format::decompress) would restore
    /// them. Of an archive it decodes no other member. The path is empty if there was no folder.
    pub fn read_member(&self, path: &str) -> Result<Memory> {
        self.member_bytes(path, |len| self.meter(len))
    }

    pub(super) fn member_bytes(&self, path: &str, meter: impl FnOnce(u64) -> Meter) -> Result<Memory> {
        let missing = || error!(NotFound, "there is no file {path:?}");
        let runtime = &self.workspace.runtime;
        let path = self.links.resolve(path);
        match &self.backing {
            Backing::Files(files) => {
                let file = files.all().iter().find(|file| file.path == path);
                let source = &file.and_then(|file| file.scanned.as_ref()).ok_or_else(missing)?.source;
                let bytes = source.load(0, source.len().ok_or_else(needs_random_access)?, runtime);
                let in_folder = file.and_then(|file| file.on_disk.as_ref()).map(|(watched, _)| watched);
                in_folder.or(self.watched.as_deref()).map_or(Ok(()), Watched::check_content).and(bytes)
            }
            Backing::Archive(archive) => {
                let mut members = archive.catalog().ok_or_else(needs_random_access)?.members.iter();
                let file =
                    members.find(|file| file.member.has_content() && file.member.path == path).ok_or_else(missing)?;
                let mut sink = Sink::open(Output::memory(), SinkOptions::default())?;
                sink.expect(runtime.admit(file.source_len)?)?;
                let restored = archive.restore_file(file, sink, &meter(file.source_len))?.finish()?;
                restored.ok_or_else(|| error!(Internal, "restoring to memory gave no bytes"))
            }
        }
    }

    fn box_len(&self, index: usize, start: &[usize], shape: &[usize]) -> Result<usize> {
        let info = &self.tensors()[index];
        info.box_len(start, shape).map_err(|error| info.blame(error))
    }

    fn with_whole<T>(&self, tensor: impl TensorId, read: impl FnOnce(OpenTensor<'_>) -> Result<T>) -> Result<T> {
        let index = tensor.index_in(self)?;
        self.with_tensor(index, &self.meter(self.tensors()[index].byte_len as u64), read)
    }
}

/// What tasks may use.
impl Reader {
    pub(crate) fn options(&self) -> &ReadOptions {
        &self.options
    }

    pub(crate) fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub(super) fn slice_cache(&self) -> &SliceCache {
        &self.slice_cache
    }

    /// The input, if it is an archive.
    pub(crate) fn archive(&self) -> Option<&Archive> {
        if let Backing::Archive(archive) = &self.backing { Some(archive) } else { None }
    }

    /// The input, if it is no archive.
    pub(crate) fn files(&self) -> Option<&Files> {
        if let Backing::Files(files) = &self.backing { Some(files) } else { None }
    }

    /// Makes the input one of `bases`, along with its own.
    pub(crate) fn add_to(&self, bases: &mut BaseList) -> Result<()> {
        match &self.backing {
            Backing::Archive(archive) => bases.add_archive(archive, self.watched.as_deref())?,
            Backing::Files(files) if files.single().is_some() => {
                bases.add_file(files, self.watched.as_ref(), &self.workspace)?
            }
            Backing::Files(files) => bases.add_folder(files, &self.workspace)?,
        }
        bases.add_links(&self.options.bases);
        Ok(())
    }

    pub(crate) fn links(&self) -> &Links {
        &self.links
    }

    /// What the input is on disk: one file, or a folder and all in it.
    pub(crate) fn on_disk(&self) -> impl Iterator<Item = &Watched> {
        let in_folder = self.files().into_iter().flat_map(Files::all).filter_map(|file| file.on_disk.as_ref());
        self.watched.as_deref().into_iter().chain(in_folder.map(|(watched, _)| watched))
    }

    /// Passes on the outcome of reading the whole input, unless that has changed meanwhile. The change is then the
    /// error, also if it has caused another.
    pub(crate) fn if_untouched<T>(&self, outcome: Result<T>) -> Result<T> {
        self.on_disk().try_for_each(Watched::check_untouched).and(outcome)
    }

    pub(crate) fn is_secondary(&self, index: usize) -> bool {
        self.listing.is_secondary(index)
    }

    /// What the shard indexes say. Those of an archive that is read in one pass are out of reach.
    pub(crate) fn shards(&self) -> Result<Shards> {
        if self.input_len().is_none() || !self.members.iter().any(|member| shards::is_index(&member.path)) {
            return Ok(Shards::default());
        }
        Shards::new(&self.members, self.tensors(), &self.links, |path| self.member_bytes(path, |_| Meter::silent()))
    }

    /// Counts one call's bytes for the progress callback.
    pub(crate) fn meter(&self, total: impl Into<Option<u64>>) -> Meter {
        Meter::new(self.options.observer.as_ref(), total.into())
    }

    /// Lets `read` read the tensor at `index`. An error names the tensor.
    pub(crate) fn with_tensor<T>(
        &self,
        index: usize,
        meter: &Meter,
        read: impl FnOnce(OpenTensor<'_>) -> Result<T>,
    ) -> Result<T> {
        let info = &self.tensors()[index];
        let runtime = &self.workspace.runtime;
        let quantized = self.listing.quantized(index);
        let stored_meter = if quantized.is_some() { meter.muted() } else { meter };
        let read = |source: Box<dyn TensorSource + '_>| {
            let Some(quantized) = quantized else { return read(OpenTensor { info, source, runtime }) };
            read(OpenTensor { info, source: quantized.open(info, source, &self.workspace, meter)?, runtime })
        };
        let outcome = match &self.backing {
            Backing::Files(files) => {
                let outcome = files.open_tensor(index, &self.workspace, stored_meter).and_then(read);
                // An archive needs no such check: it has checksums, and may be appended to while it is read.
                if let Some(watched) = files.watched(index).or(self.watched.as_deref()) {
                    watched.check_content()?;
                }
                outcome
            }
            Backing::Archive(archive) => archive.with_tensor(index, stored_meter, read),
        };
        outcome.map_err(|error| info.blame(error))
    }
}

/// What reading many tensors at once needs.
impl Reader {
    /// Sorts tensors as they lie in the input.
    pub(super) fn place(&self, index: usize) -> (usize, u64) {
        match &self.backing {
            Backing::Files(files) => files.place(index),
            Backing::Archive(_) => (0, index as u64),
        }
    }

    pub(super) fn may_come_compressed(&self, index: usize) -> bool {
        match &self.backing {
            Backing::Files(_) => self.tensors()[index].codec.is_some(),
            Backing::Archive(archive) => archive.may_be_payload(index),
        }
    }

    /// Tells the source which tensors are about to be read.
    pub(super) fn announce(&self, indices: &[usize]) -> Option<Announcement> {
        match &self.backing {
            Backing::Files(files) => {
                Some(files.single()?.source.announce(indices.iter().filter_map(|&index| files.stored_range(index))))
            }
            Backing::Archive(archive) => archive.announce(indices),
        }
    }

    /// Refuses tensors whose files have changed since they were listed.
    pub(super) fn check_unchanged(&self, indices: &[usize]) -> Result<()> {
        let Backing::Files(files) = &self.backing else { return Ok(()) };
        let mut watched: Vec<_> = indices.iter().filter_map(|&index| files.watched(index)).collect();
        watched.dedup_by(|a, b| std::ptr::eq(*a, *b));
        self.watched.as_deref().into_iter().chain(watched).try_for_each(Watched::check_content)
    }
}

fn needs_random_access() -> crate::Error {
    error!(Unsupported, "a stream that is read in one pass cannot do this; open it without the option one_pass")
}

/// Refuses a destination that is too short, and cuts one that is longer.
pub(super) fn exactly(dst: &mut [u8], need: usize) -> Result<&mut [u8]> {
    ensure!(dst.len() >= need, TooSmall, "the destination holds {} bytes, but the data needs {need}", dst.len());
    Ok(&mut dst[..need])
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Reader")
            .field("format", &self.format())
            .field("tensors", &self.tensors().len())
            .finish()
    }
}
