//! The one reader of every format.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::flat::{self, Body, Elements};
use super::folder::{self, SourceFile};
use super::handler::Format;
use super::io::{Chunks, Origin, Source, at_path};
use super::ndp::{self, Catalog, Event, FIRST_RECORD, MemberKind, Segments, Walker};
use super::place::{Data, Place, exactly};
use super::progress::Meter;
use super::{Damage, Input, MemberInfo, ReadOptions, TensorInfo, detect, info};
use crate::array::{Array, Order};
use crate::dtype::DType;
use crate::error::{ErrorKind, Result, ensure, error};
use crate::runtime::{Runtime, lock};

/// Reads the tensors of a file of any format, or of all files in a folder.
///
/// Opening lists the tensors without reading them. Several threads may read at once.
pub struct Reader {
    pub(super) options: ReadOptions,
    pub(super) runtime: Runtime,
    pub(super) chunks: Chunks,
    pub(super) backing: Backing,
    format: &'static str,
    tensors: Vec<TensorInfo>,
    members: Vec<MemberInfo>,
    by_full_name: HashMap<String, usize>,
    /// `None` for a name that several members have.
    by_name: HashMap<String, Option<usize>>,
    damage: Vec<Damage>,
    warnings: Vec<String>,
    next: usize,
}

pub(super) enum Backing {
    /// `places` has each tensor's file, part and position. `whole` is the file, unless there is a folder.
    Files {
        files: Vec<SourceFile>,
        places: Vec<[usize; 3]>,
        whole: Option<Source>,
    },
    Archive {
        source: Source,
        catalog: Catalog,
    },
    /// An archive that is read as it arrives.
    Passing {
        source: Source,
        walker: Box<Mutex<Walker>>,
    },
}

/// Picks a tensor: by its index in [`Reader::tensors`], or by a name as [`Reader::find`] takes it.
pub trait TensorId {
    /// The tensor's index.
    fn index_in(self, reader: &Reader) -> Result<usize>;
}

impl TensorId for usize {
    fn index_in(self, reader: &Reader) -> Result<usize> {
        ensure!(self < reader.tensors.len(), NotFound, "there is no tensor {self} among {}", reader.tensors.len());
        Ok(self)
    }
}

impl<T: AsRef<str> + ?Sized> TensorId for &T {
    fn index_in(self, reader: &Reader) -> Result<usize> {
        reader.find(self.as_ref())
    }
}

impl Reader {
    /// Opens a file or a folder with the default options.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_options(Input::path(path), &ReadOptions::default())
    }

    /// Opens any input.
    pub fn with_options(input: Input, options: &ReadOptions) -> Result<Self> {
        match input.0 {
            Origin::Source(source) => Self::of_source(source, options),
            Origin::Path(path) if path.is_dir() => {
                let mut warnings = Vec::new();
                let files = folder::scan(&path, options.format, &options.context, &mut warnings)?;
                Ok(Self { warnings, ..Self::of_files("folder", files, None, options) })
            }
            Origin::Path(path) => {
                let open = || Self::of_source(Source::from_file(File::open(&path)?)?, options);
                open().map_err(at_path(&path))
            }
        }
    }

    fn of_source(source: Source, options: &ReadOptions) -> Result<Self> {
        let (format, mut source) = match detect::detect(source.clone(), options.format) {
            // The damage may be in the magic number.
            Err(error) if options.salvage && error.kind() == ErrorKind::Unsupported => {
                let salvaged =
                    Self::of_source(source, &ReadOptions { format: Some(Format::Archive), ..options.clone() });
                return salvaged.ok().filter(|reader| !reader.tensors.is_empty()).ok_or(error);
            }
            detected => detected?,
        };
        if !options.one_pass || options.salvage {
            source = source.spooled()?;
        }
        let Format::Flat(handler) = format else { return Self::of_archive(source, options) };
        let file = SourceFile::scan(handler, &source, &options.context)?;
        source.stop_keeping();
        Ok(Self::of_files(handler.name, vec![file], Some(source), options))
    }

    fn of_files(format: &'static str, files: Vec<SourceFile>, whole: Option<Source>, options: &ReadOptions) -> Self {
        let (mut places, mut tensors, mut members) = (Vec::new(), Vec::new(), Vec::new());
        for (file, SourceFile { member, contents, .. }) in files.iter().enumerate() {
            members.extend(member.is_file().then(|| member.info(contents.len().unwrap_or(0), &contents.metadata)));
            for (part, listed) in contents.parts.iter().enumerate() {
                places.extend((0..listed.tensors.len()).map(|at| [file, part, at]));
                tensors.extend(listed.tensors.iter().map(|located| located.info.clone()));
            }
        }
        Self::new(format, Backing::Files { files, places, whole }, tensors, members, options)
    }

    pub(super) fn of_archive(source: Source, options: &ReadOptions) -> Result<Self> {
        let context = &options.context;
        if !options.salvage {
            ndp::check_file_header(&source)?;
        }
        if source.len().is_none() {
            let walker = Box::new(Mutex::new(Walker::new(&source, FIRST_RECORD, context, &Chunks::default())?));
            return Ok(Self::new(ndp::NAME, Backing::Passing { source, walker }, Vec::new(), Vec::new(), options));
        }
        let (catalog, damage) = if options.salvage {
            ndp::recover(&source, context)?
        } else {
            (ndp::read_index(&source, context)?.0, Vec::new())
        };
        let (tensors, members) = (catalog.tensors.iter().map(|tensor| tensor.info()).collect(), members_of(&catalog));
        Ok(Self { damage, ..Self::new(ndp::NAME, Backing::Archive { source, catalog }, tensors, members, options) })
    }

    fn new(
        format: &'static str,
        backing: Backing,
        tensors: Vec<TensorInfo>,
        members: Vec<MemberInfo>,
        options: &ReadOptions,
    ) -> Self {
        let mut reader = Self {
            options: options.clone(),
            runtime: options.context.runtime(),
            chunks: Chunks::default(),
            backing,
            format,
            tensors: Vec::with_capacity(tensors.len()),
            members,
            by_full_name: HashMap::new(),
            by_name: HashMap::new(),
            damage: Vec::new(),
            warnings: Vec::new(),
            next: 0,
        };
        tensors.into_iter().for_each(|tensor| reader.list(tensor));
        reader
    }

    fn list(&mut self, tensor: TensorInfo) {
        let index = self.tensors.len();
        self.by_full_name.insert(tensor.full_name(), index);
        if !tensor.member.is_empty() {
            self.by_name.entry(tensor.name.clone()).and_modify(|found| *found = None).or_insert(Some(index));
        }
        self.tensors.push(tensor);
    }

    /// The format's name, as in [`formats`](super::formats), or `folder`.
    pub fn format(&self) -> &'static str {
        self.format
    }

    /// The bytes in the file, or in all files of a folder. `None` for a stream that is read in one pass.
    pub fn input_len(&self) -> Option<u64> {
        match &self.backing {
            Backing::Files { files, whole: None, .. } => Some(files.iter().map(|file| file.len).sum()),
            Backing::Files { whole: Some(source), .. }
            | Backing::Archive { source, .. }
            | Backing::Passing { source, .. } => source.len(),
        }
    }

    /// The tensors, in the order of the file. For an archive that is read in one pass, those met so far.
    pub fn tensors(&self) -> &[TensorInfo] {
        &self.tensors
    }

    /// The files in a folder or an archive; for any other file, that file alone. For an archive that is read in
    /// one pass, members and metadata are those before the first tensor, until the last has passed.
    pub fn members(&self) -> &[MemberInfo] {
        &self.members
    }

    /// The text metadata of all members. Of several values for one key, the last counts.
    pub fn metadata(&self) -> Vec<(String, String)> {
        info::last_values(self.members.iter().flat_map(|member| member.metadata.iter().cloned()))
    }

    /// What the option `salvage` found to be wrong. The tensors that are lost are not listed.
    pub fn damage(&self) -> &[Damage] {
        &self.damage
    }

    /// The files of a folder that seem meant to hold tensors, but could not be understood.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The index of a tensor, by its [full name](TensorInfo::full_name), or by its name if only one member has that.
    pub fn find(&self, name: &str) -> Result<usize> {
        match (self.by_full_name.get(name), self.by_name.get(name)) {
            (Some(&index), _) | (None, Some(&Some(index))) => Ok(index),
            (None, Some(None)) => Err(error!(
                InvalidArgument,
                "several members have a tensor {name:?}; put the member's path and a '/' before it"
            )),
            (None, None) => {
                let lost = self.damage.iter().find(|damage| damage.tensor.as_deref() == Some(name));
                Err(lost.map_or_else(|| error!(NotFound, "there is no tensor {name:?}"), |lost| lost.error.clone()))
            }
        }
    }

    /// The shortest name that [`find`](Self::find) takes for the tensor at `index`.
    pub(super) fn unique_name(&self, index: usize) -> String {
        let tensor = &self.tensors[index];
        if self.find(&tensor.name).is_ok_and(|found| found == index) { tensor.name.clone() } else { tensor.full_name() }
    }

    /// Steps to the next tensor and returns its index, or `None` after the last.
    ///
    /// It works on any input. With the option `one_pass` on a stream, it is the way through: only the current
    /// tensor can be read, once, and an archive has been checked whole when this returns `None`.
    pub fn next_tensor(&mut self) -> Result<Option<usize>> {
        if let Backing::Passing { source, walker } = &self.backing {
            source.stop_keeping();
            let mut walker = lock(walker);
            let tensor = loop {
                match walker.next()? {
                    Some(Event::Tensor(description)) => break Some(description.info.clone()),
                    Some(_) => {}
                    None => break None,
                }
            };
            // Listing them at every step would take quadratic time.
            if tensor.is_none() || self.tensors.is_empty() {
                self.members = members_of(walker.catalog());
            }
            drop(walker);
            tensor.into_iter().for_each(|tensor| self.list(tensor));
        }
        let index = (self.next < self.tensors.len()).then_some(self.next);
        self.next += usize::from(index.is_some());
        Ok(index)
    }

    /// Reads a tensor into a new array, with the strides that it was stored with if those are dense.
    ///
    /// It comes as it went in: an array that was written compressed comes compressed, and any other decoded.
    /// A tensor of an uninterpreted type comes as uint8, of rank 1.
    pub fn read(&self, tensor: impl TensorId) -> Result<Array> {
        self.with_tensor(tensor, |place| if place.is_compressed_array() { place.compressed() } else { place.decoded() })
    }

    /// Like [`read`](Self::read), but any tensor that has a codec stays compressed.
    ///
    /// Segments that do not join into one payload are encoded anew, without loss: by their own codec if it
    /// is lossless, and otherwise by EXACT.
    pub fn read_compressed(&self, tensor: impl TensorId) -> Result<Array> {
        self.with_tensor(tensor, |place| place.compressed())
    }

    /// Decodes a tensor into the start of `dst`, in `order`. An uninterpreted type comes as it is stored.
    ///
    /// A `dst` shorter than the tensor's `byte_len` is refused untouched. After any other failure it is unspecified.
    pub fn read_into(&self, tensor: impl TensorId, order: Order, dst: &mut [u8]) -> Result<()> {
        self.with_tensor(tensor, |mut place| {
            let (info, dst) = (place.info, exactly(dst, place.info.byte_len)?);
            match info.dtype {
                DType::Opaque => place.fill(dst),
                DType::Utf8 => place.decoded()?.copy_to(order, dst),
                _ => place.fill_box(&vec![0; info.shape.len()], &info.shape, order, dst),
            }
        })
    }

    /// Reads the box with that first index and shape. Of an archive it touches only the segments that meet the box.
    pub fn read_box(&self, tensor: impl TensorId, start: &[usize], shape: &[usize]) -> Result<Array> {
        let index = tensor.index_in(self)?;
        let len = self.box_len(index, start, shape)?;
        self.with_place(index, &self.meter(len as u64), |place| place.read_box(start, shape, len))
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
        self.with_place(index, &self.meter(len as u64), |mut place| {
            place.fill_box(start, shape, order, exactly(dst, len)?)
        })
    }

    fn box_len(&self, index: usize, start: &[usize], shape: &[usize]) -> Result<usize> {
        self.tensors[index].box_len(start, shape).map_err(|error| self.tensors[index].blame(error))
    }

    pub(super) fn meter(&self, total: impl Into<Option<u64>>) -> Meter {
        Meter::new(self.options.observer.as_ref(), total.into())
    }

    fn with_tensor<T>(&self, tensor: impl TensorId, read: impl FnOnce(Place<'_>) -> Result<T>) -> Result<T> {
        let index = tensor.index_in(self)?;
        self.with_place(index, &self.meter(self.tensors[index].byte_len as u64), read)
    }

    pub(super) fn with_place<T>(
        &self,
        index: usize,
        meter: &Meter,
        read: impl FnOnce(Place<'_>) -> Result<T>,
    ) -> Result<T> {
        let (info, context, runtime, chunks) =
            (&self.tensors[index], &self.options.context, &self.runtime, &self.chunks);
        let open = || match &self.backing {
            Backing::Files { files, places, .. } => {
                let [file, part, at] = places[index];
                let part = &files[file].contents.parts[part];
                let data = match &part.tensors[at].body {
                    Body::Elements { offset, big_endian } => {
                        Data::Elements(Elements::new(part.source.cursor(*offset)?, info, *big_endian, meter, runtime))
                    }
                    Body::Payload { offset, descriptor } => {
                        Data::Array(flat::read_payload(context, &part.source, *offset, descriptor, info)?)
                    }
                    Body::Loaded(array) if array.is_compressed() => Data::Array(array.duplicate(array.order())?),
                    Body::Loaded(array) => Data::Array(array.clone()),
                };
                read(Place { info, data, context, runtime, chunks, meter })
            }
            Backing::Archive { source, catalog } => {
                let tensor = &catalog.tensors[index];
                let data =
                    Data::Segments(Arc::clone(&tensor.description), Segments::listed(source, tensor, chunks, runtime)?);
                read(Place { info, data, context, runtime, chunks, meter })
            }
            Backing::Passing { walker, .. } => {
                ensure!(
                    index + 1 == self.tensors.len(),
                    InvalidState,
                    "a stream is read once and in order, and this tensor has passed"
                );
                let mut walker = lock(walker);
                let description = Arc::clone(&walker.catalog().tensors[index].description);
                let segments = Segments::Walked { count: description.grid.len(), walker: &mut walker };
                read(Place { info, data: Data::Segments(description, segments), context, runtime, chunks, meter })
            }
        };
        open().map_err(|error| info.blame(error))
    }
}

fn members_of(catalog: &Catalog) -> Vec<MemberInfo> {
    let listed = catalog.members.iter().filter(|listed| listed.member.kind != MemberKind::Folder);
    listed.map(|listed| listed.member.info(listed.source_len, &listed.metadata)).collect()
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Reader").field("format", &self.format).field("tensors", &self.tensors.len()).finish()
    }
}
