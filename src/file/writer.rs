//! The one writer of every format.

use std::path::Path;

use super::format::Format;
use super::options::WriteOptions;
use crate::archive::{ArchiveSink, Catalog};
use crate::array::{Array, Compressed, Descriptor, Order};
use crate::codec::Coder;
use crate::dtype::DType;
use crate::error::{Error, Remedy, Result, ensure, error};
use crate::foreign::ForeignSink;
use crate::io::{Output, Sink, Source};
use crate::memory::Memory;
use crate::runtime::ProcessBound;
use crate::runtime::Runtime;
use crate::tensor::{Coding, Meter, Observer, OpenTensor, TensorInfo, TensorSink, Workspace, Written, check_name};

/// The built-in codecs that have payloads which release 0.1 cannot read.
const EXTENDED_CODECS: [&str; 3] = ["EXACT", "BOUNDED", "BITROUND"];

/// Writes tensors to a file of any format, one after another.
///
/// Only [`finish`](Self::finish) completes the file. A writer that is dropped leaves what it had
/// [flushed](Self::flush) and nothing else. A call that is refused changes nothing; one that fails halfway,
/// as on a full disk, ends the writer. In a forked child, an inherited writer refuses to write, and dropping it
/// touches no file.
pub struct Writer {
    backend: Backend,
    format: &'static str,
    workspace: Workspace,
    observer: Option<Observer>,
    to_memory: bool,
    settings: Settings,
    open: Option<Open>,
    failure: Option<Error>,
    process: ProcessBound<()>,
}

enum Backend {
    Archive(Box<ArchiveSink>),
    Foreign(Box<ForeignSink>),
}

impl Backend {
    fn sink(&self) -> &dyn TensorSink {
        match self {
            Self::Archive(sink) => &**sink,
            Self::Foreign(sink) => &**sink,
        }
    }

    fn sink_mut(&mut self) -> &mut dyn TensorSink {
        match self {
            Self::Archive(sink) => &mut **sink,
            Self::Foreign(sink) => &mut **sink,
        }
    }
}

/// What applies to the plain arrays that follow.
#[derive(Default)]
struct Settings {
    codec: Option<Coder>,
    tile: Option<Vec<usize>>,
    measure: bool,
}

impl Settings {
    fn coding(&self, dtype: DType) -> Coding<'_> {
        let codec = self.codec.as_ref().filter(|codec| codec.takes(dtype));
        Coding { codec, tile: self.tile.as_deref(), measure: self.measure }
    }
}

/// A tensor that is being written piece by piece.
struct Open {
    info: TensorInfo,
    written: usize,
    meter: Meter,
}

impl Writer {
    /// Creates a file with the default options: in the format of its extension, or else an archive.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_options(Output::path(path), &WriteOptions::default())
    }

    /// Creates any output.
    pub fn with_options(output: Output, options: &WriteOptions) -> Result<Self> {
        let format =
            options.format.or_else(|| output.as_path().and_then(Format::of_extension)).unwrap_or(Format::Archive);
        let to_memory = output.is_memory();
        let workspace = Workspace::new(&options.context);
        check_bases(format, &output, options)?;
        let mut backend = match (format, output.as_path()) {
            (Format::Archive, Some(path)) if options.append => {
                let bases = options.bases.for_writing();
                Backend::Archive(Box::new(ArchiveSink::append(
                    path,
                    output.attributes(),
                    options.sync,
                    bases,
                    &workspace,
                )?))
            }
            _ if options.append => return Err(error!(Unsupported, "only an archive at a path can be appended to")),
            (Format::Archive, _) => {
                let sink = Sink::open(output, options.for_sink())?;
                Backend::Archive(Box::new(ArchiveSink::new(sink, options.bases.for_writing(), &workspace)?))
            }
            (Format::Foreign(handler), _) => {
                let sink = ForeignSink::open(handler, output, options.for_sink(), &options.for_encoder())?;
                Backend::Foreign(Box::new(sink))
            }
        };
        if let Backend::Archive(archive) = &mut backend
            && options.deduplicate
            && !workspace.runtime.is_compatible()
        {
            archive.deduplicate()?;
        }
        Ok(Self {
            backend,
            format: format.name(),
            workspace,
            observer: options.observer.clone(),
            to_memory,
            settings: Settings::default(),
            open: None,
            failure: None,
            process: ProcessBound::new(()),
        })
    }

    /// The format's name.
    pub fn format(&self) -> &'static str {
        self.format
    }

    /// Whether a tensor of that name has been written, or was in the archive that is appended to.
    pub fn contains(&self, name: &str) -> bool {
        self.backend.sink().contains(name)
    }

    /// Sets the codec of the plain arrays that follow. Those whose type it does not take are kept exactly.
    ///
    /// With `None`, the default, an archive uses EXACT and other formats use none.
    pub fn set_codec(&mut self, codec: Option<&Coder>) -> Result<()> {
        ensure!(
            codec.is_none() || self.backend.sink().holds_compressed(),
            Unsupported,
            "the format {} holds no compressed tensors",
            self.format
        );
        self.settings.codec = codec.cloned();
        Ok(())
    }

    /// Cuts the plain arrays of this rank that follow into tiles of this shape, so that a box of one is read
    /// quickly. With `None`, the default, and at other ranks, segments are runs of rows of about 1 MiB.
    pub fn set_tile(&mut self, tile: Option<&[usize]>) -> Result<()> {
        ensure!(
            tile.is_none() || matches!(self.backend, Backend::Archive(_)),
            Unsupported,
            "only an archive has tiles"
        );
        ensure!(!tile.is_some_and(|tile| tile.contains(&0)), InvalidArgument, "a tile's sizes must be 1 or more");
        self.settings.tile = tile.map(<[usize]>::to_vec);
        Ok(())
    }

    /// Stores text under a key. A format that has no place for it refuses.
    pub fn set_metadata(&mut self, key: &str, value: &str) -> Result<()> {
        ensure!(
            self.try_metadata(key, value)?,
            Unsupported,
            "the format {} has no place for the metadata {key:?}",
            self.format
        );
        Ok(())
    }

    /// Writes an array or a view. One that is compressed is written as it is, if the format can hold that.
    pub fn write(&mut self, name: &str, array: &Array) -> Result<()> {
        let info = TensorInfo::of_array(name, array)?;
        let meter = self.meter(&info);
        self.write_array(&info, array, meter).map(drop)
    }

    /// Starts a tensor whose elements come through [`write_piece`](Self::write_piece), in `order`.
    pub fn begin(&mut self, name: &str, dtype: DType, shape: &[usize], order: Order) -> Result<()> {
        let info = TensorInfo::new(name, dtype, shape, order)?;
        ensure!(
            self.takes_in_order(&info)?,
            Unsupported,
            "the format {} cannot take pieces in order {order}",
            self.format
        );
        self.begin_tensor(&info, self.meter(&info))
    }

    /// Writes the next whole elements of the tensor that was [begun](Self::begin).
    pub fn write_piece(&mut self, bytes: &[u8]) -> Result<()> {
        self.check_sound()?;
        let open = self.open.as_mut().ok_or_else(no_tensor_begun)?;
        let len = bytes.len();
        let left = open.info.byte_len - open.written;
        let width = open.info.dtype.size().unwrap_or(1);
        ensure!(
            len <= left,
            InvalidArgument,
            "the piece has {len} bytes, but tensor {:?} has room for {left} more",
            open.info.name
        );
        ensure!(
            len.is_multiple_of(width),
            InvalidArgument,
            "the piece has {len} bytes, which are not whole {} elements",
            open.info.dtype
        );
        let outcome = self.backend.sink_mut().elements(bytes, &open.meter);
        open.written += len;
        self.fatal(outcome)
    }

    /// Ends the tensor that was [begun](Self::begin). All its elements must have been written.
    pub fn end(&mut self) -> Result<()> {
        self.end_tensor().map(drop)
    }

    /// Makes all that was written durable: it can be read with the option `salvage`, and appended to, even
    /// if the writer is then killed. Only an archive can be flushed.
    ///
    /// The first flush puts the archive at its path, and so replaces a file that is there.
    pub fn flush(&mut self) -> Result<()> {
        self.check_idle()?;
        let Backend::Archive(archive) = &mut self.backend else {
            return Err(error!(
                Unsupported,
                "the format {} cannot be flushed; only an archive is readable before its end", self.format
            ));
        };
        let outcome = archive.flush();
        self.fatal(outcome)
    }

    /// Refuses a file that could not be [finished](Self::finish) as it is, and changes nothing. Since finishing uses
    /// the writer up, this is the way to mend such a mistake without losing the file.
    pub fn check_finish(&self) -> Result<()> {
        self.check_idle()?;
        self.backend.sink().check_finish()
    }

    /// Completes the file. Returns its bytes if the output is [memory](Output::memory).
    pub fn finish(self) -> Result<Option<Memory>> {
        self.check_finish()?;
        self.complete().map(|(_, memory)| memory)
    }
}

/// What tasks may use.
impl Writer {
    /// The output, if it is an archive.
    pub(crate) fn archive(&mut self) -> Option<&mut ArchiveSink> {
        if let Backend::Archive(archive) = &mut self.backend { Some(archive) } else { None }
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.workspace.runtime
    }

    /// Counts one call's bytes for the progress callback.
    pub(crate) fn meter_of(&self, total: u64) -> Meter {
        Meter::new(self.observer.as_ref(), Some(total))
    }

    /// What has been written, if the output is an archive.
    pub(crate) fn catalog(&self) -> Option<&Catalog> {
        if let Backend::Archive(archive) = &self.backend { Some(archive.catalog()) } else { None }
    }

    /// Stores text, or returns false if the format has no place for it.
    pub(crate) fn try_metadata(&mut self, key: &str, value: &str) -> Result<bool> {
        self.check_idle()?;
        self.backend.sink().check_metadata(key, value)?;
        let outcome = self.backend.sink_mut().metadata(key, value);
        self.fatal(outcome)
    }

    /// Offers a whole file of the writer's own format, in place of its tensors. Returns whether it was taken.
    pub(crate) fn rewrite(&mut self, source: &Source) -> Result<bool> {
        if let Backend::Foreign(sink) = &mut self.backend { sink.rewrite(source) } else { Ok(false) }
    }

    /// Announces all tensors that will be [copied](Self::copy), and refuses any that the format cannot hold. Returns
    /// the order in which they must come. From here on, what a lossy codec loses is measured. `limits` are those of
    /// the input, which decides how much an output in memory will take.
    pub(crate) fn plan(&mut self, tensors: &[TensorInfo], limits: &Runtime) -> Result<Vec<usize>> {
        let arranged = tensors.iter().map(|tensor| self.arranged(tensor)).collect::<Result<Vec<_>>>()?;
        arranged.iter().try_for_each(|tensor| self.check(tensor, Settings::default().coding(tensor.dtype)))?;
        let order = self.backend.sink_mut().plan(&arranged)?;
        if self.to_memory || matches!(&self.backend, Backend::Foreign(sink) if sink.gathers()) {
            let total = tensors.iter().map(|tensor| tensor.byte_len as u64).fold(0, u64::saturating_add);
            limits.admit(total)?;
        }
        if let Backend::Archive(archive) = &mut self.backend {
            archive.expect(&arranged)?;
        }
        self.settings.measure = true;
        Ok(order)
    }

    /// Writes another file's tensor as `target`. Unless a codec is set, it keeps its own where the format allows.
    pub(crate) fn copy(&mut self, mut tensor: OpenTensor<'_>, target: &TensorInfo) -> Result<Written> {
        let recodes = self.settings.codec.is_some();
        let keeps = !recodes && target.codec.as_ref().is_none_or(|codec| self.passes_on(&codec.name, codec.built_in));
        if keeps
            && let Some(segments) = tensor.source.own_segments()?
            && self.backend.sink_mut().copy_segments(target, segments)?
        {
            return Ok(Written::exactly(target.clone()));
        }
        if keeps && tensor.source.is_compressed_array() && self.backend.sink().holds_compressed() {
            return self.write_array(target, &tensor.compressed()?, Meter::silent());
        }
        let in_order = self.takes_in_order(target)?;
        ensure!(
            in_order || target.dtype != DType::Opaque,
            Unsupported,
            "a type that ndpress does not interpret cannot change its order"
        );
        if !in_order || target.dtype == DType::Utf8 {
            return self.write_array(target, &tensor.decoded()?, Meter::silent());
        }
        if recodes && matches!(self.backend, Backend::Foreign(_)) {
            // Such a format takes a compressed array whole.
            tensor.runtime.admit(target.byte_len as u64)?;
        }
        self.begin_tensor(target, Meter::silent())?;
        tensor.source.for_each_piece(&mut |piece| self.write_piece(piece))?;
        self.end_tensor()
    }

    /// Completes the file. Returns its length, and its bytes if it is in memory.
    pub(crate) fn complete(self) -> Result<(u64, Option<Memory>)> {
        match self.backend {
            Backend::Archive(archive) => archive.finish(),
            Backend::Foreign(foreign) => {
                let sink = foreign.finish()?;
                Ok((sink.len(), sink.finish()?))
            }
        }
    }

    /// Refuses a writer that has failed, or is inside a tensor.
    pub(crate) fn check_idle(&self) -> Result<()> {
        self.check_sound()?;
        match &self.open {
            Some(open) => Err(error!(InvalidState, "tensor {:?} has been begun; end it first", open.info.name)),
            None => Ok(()),
        }
    }
}

impl Writer {
    /// The tensor as the format wants it: plain, and dense along the format's axes.
    pub(super) fn arranged(&self, info: &TensorInfo) -> Result<TensorInfo> {
        info.arranged(&self.backend.sink().axes(info))
    }

    /// How a plain array of that type is stored.
    pub(super) fn coding(&self, dtype: DType) -> Coding<'_> {
        self.settings.coding(dtype)
    }

    /// Whether the format takes the elements in the order in which they lie.
    fn takes_in_order(&self, info: &TensorInfo) -> Result<bool> {
        Ok(info.layout()?.is_dense_along(&self.backend.sink().axes(info)))
    }

    /// Whether a payload of that codec may be written as it is. Under `compatible`, one that may have a later stage is
    /// decoded instead.
    fn passes_on(&self, codec: &str, built_in: bool) -> bool {
        !(self.workspace.runtime.is_compatible() && built_in && EXTENDED_CODECS.contains(&codec))
    }

    /// Refuses a tensor that cannot come next.
    pub(super) fn check(&self, info: &TensorInfo, coding: Coding<'_>) -> Result<()> {
        self.check_idle()?;
        check_name(&info.name)?;
        ensure!(!self.contains(&info.name), InvalidArgument, "there is already a tensor {:?}", info.name);
        self.backend.sink().check(info, coding)
    }

    /// Writes `array` under the name and notes of `info`.
    pub(super) fn write_array(&mut self, info: &TensorInfo, array: &Array, meter: Meter) -> Result<Written> {
        let as_it_is = Coding { codec: None, tile: None, measure: false };
        let is_kept = |(compressed, _): &(Compressed, _)| {
            let Descriptor { codec, built_in, .. } = compressed.descriptor();
            self.backend.sink().holds_compressed() && self.passes_on(codec, *built_in)
        };
        if let Some((compressed, axes)) = array.own_payload().filter(is_kept) {
            let info = info.arranged(&axes)?.compressed_as(compressed.descriptor());
            if self.takes_in_order(&info)? {
                self.check(&info, as_it_is)?;
                let outcome = self.backend.sink_mut().compressed(&info, &compressed);
                self.fatal(outcome.and_then(|()| meter.advance(info.byte_len)))?;
                return Ok(Written::exactly(info));
            }
        }
        let info = self.arranged(info)?;
        // Before the elements are gathered, which may take long.
        self.check(&info, as_it_is)?;
        if info.dtype == DType::Utf8 {
            let outcome = self.backend.sink_mut().strings(&info, array);
            if self.fatal(outcome)? {
                self.fatal(meter.advance(info.byte_len))?;
                return Ok(Written::exactly(info));
            }
        }
        array.with_dense(&self.workspace.runtime.clone(), &info.axes, |bytes| {
            self.begin_tensor(&info, meter)?;
            self.write_piece(bytes)?;
            self.end_tensor()
        })?
    }

    /// Starts a tensor whose pieces come along axes that the format takes.
    fn begin_tensor(&mut self, info: &TensorInfo, meter: Meter) -> Result<()> {
        let info = self.arranged(info)?;
        let coding = self.settings.coding(info.dtype);
        self.check(&info, coding)?;
        let outcome = self.backend.sink_mut().begin(&info, coding);
        self.fatal(outcome)?;
        self.open = Some(Open { info, written: 0, meter });
        Ok(())
    }

    fn end_tensor(&mut self) -> Result<Written> {
        self.check_sound()?;
        let Open { info, written, .. } = self.open.as_ref().ok_or_else(no_tensor_begun)?;
        let whole = *written == info.byte_len;
        ensure!(whole, InvalidState, "tensor {:?} has {written} of its {} bytes", info.name, info.byte_len);
        self.open = None;
        let outcome = self.backend.sink_mut().end();
        self.fatal(outcome)
    }

    fn meter(&self, info: &TensorInfo) -> Meter {
        self.meter_of(info.byte_len as u64)
    }

    fn check_sound(&self) -> Result<()> {
        self.process.get()?;
        self.failure.as_ref().map_or(Ok(()), |failure| Err(error!(InvalidState, "the writer has failed: {failure}")))
    }

    /// Ends the writer if `outcome` is a failure, which may have left a part of a tensor.
    pub(super) fn fatal<T>(&mut self, outcome: Result<T>) -> Result<T> {
        outcome.inspect_err(|error| self.failure = Some(error.clone()))
    }
}

fn check_bases(format: Format, output: &Output, options: &WriteOptions) -> Result<()> {
    if options.bases.is_empty() {
        return Ok(());
    }
    let name = format.name();
    ensure!(matches!(format, Format::Archive), Unsupported, "only an archive can be stored against a base, not {name}");
    if options.context.runtime().is_compatible() {
        let refusal =
            error!(Unsupported, "compatible is 0.1, and that release cannot read what is stored against a base");
        return Err(refusal.with_remedy(Remedy::ChangeRequest));
    }
    output.as_path().map_or(Ok(()), |path| options.bases.check_output(path))
}

fn no_tensor_begun() -> Error {
    error!(InvalidState, "no tensor has been begun")
}

impl std::fmt::Debug for Writer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Writer").field("format", &self.format).finish()
    }
}
