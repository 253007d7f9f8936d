//! The one writer of every format.

use std::collections::HashSet;
use std::path::Path;

use super::handler::{Encoder, Format};
use super::io::{Chunks, PIECE, Sink, at_path};
use super::ndp::{self, ArchiveWriter, Description, Encoding, Form, Grid, Sealed, TensorEncoder};
use super::progress::Meter;
use super::{CodecInfo, Output, TensorInfo, WriteOptions};
use crate::array::{Array, Compressed, Layout, Loss, Order};
use crate::codec::Coder;
use crate::dtype::DType;
use crate::error::{Error, Result, ensure, error};
use crate::memory::Memory;
use crate::runtime::Runtime;

/// Writes tensors to a file of any format, one after another.
///
/// Only [`finish`](Self::finish) completes the file. A writer that is dropped leaves what it had
/// [flushed](Self::flush) and nothing else. A call that is refused changes nothing; one that fails halfway,
/// as on a full disk, ends the writer.
pub struct Writer {
    pub(super) options: WriteOptions,
    pub(super) backend: Backend,
    pub(super) format: &'static str,
    /// Whether lossy tensors are decoded again, to see what was lost.
    pub(super) measures: bool,
    /// Whether the whole file is held in memory.
    pub(super) gathers: bool,
    runtime: Runtime,
    chunks: Chunks,
    exact: Coder,
    codec: Option<Coder>,
    tile: Option<Vec<usize>>,
    open: Option<Open>,
    failure: Option<Error>,
}

pub(super) enum Backend {
    Archive(Box<ArchiveWriter>),
    Flat { encoder: Box<dyn Encoder>, names: HashSet<String> },
}

/// A tensor that is being written piece by piece.
struct Open {
    info: TensorInfo,
    written: usize,
    meter: Meter,
    route: Route,
}

enum Route {
    Segments(Box<TensorEncoder>),
    Elements,
    /// A flat format takes a compressed array whole.
    Gathered(Memory, Coder),
}

/// How a tensor was stored.
pub(super) struct Written {
    pub info: TensorInfo,
    pub loss: Loss,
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
        let backend = match (format, output.as_path()) {
            (Format::Archive, Some(path)) if options.append => {
                Backend::Archive(Box::new(ndp::open_to_append(path, options).map_err(at_path(path))?))
            }
            _ if options.append => return Err(error!(Unsupported, "only an archive at a path can be appended to")),
            (Format::Archive, _) => {
                Backend::Archive(Box::new(ArchiveWriter::new(Sink::open(output, options)?, &options.context)?))
            }
            (Format::Flat(handler), _) => {
                let new = handler
                    .encoder
                    .ok_or_else(|| error!(Unsupported, "ndpress does not write the format {}", handler.name))?;
                Backend::Flat { encoder: new(Sink::open(output, options)?, options)?, names: HashSet::new() }
            }
        };
        Ok(Self {
            options: options.clone(),
            gathers: to_memory || matches!(&backend, Backend::Flat { encoder, .. } if encoder.gathers()),
            backend,
            format: format.name(),
            measures: false,
            runtime: options.context.runtime(),
            chunks: Chunks::default(),
            exact: options.context.recorded_codec(ndp::DEFAULT_CODEC, true)?,
            codec: None,
            tile: None,
            open: None,
            failure: None,
        })
    }

    /// The format's name.
    pub fn format(&self) -> &'static str {
        self.format
    }

    /// Whether a tensor of that name has been written, or was in the archive that is appended to.
    pub fn contains(&self, name: &str) -> bool {
        match &self.backend {
            Backend::Archive(archive) => archive.catalog().has(name),
            Backend::Flat { names, .. } => names.contains(name),
        }
    }

    /// Sets the codec of the plain arrays that follow. Those whose type it does not take are kept exactly.
    ///
    /// With `None`, the default, an archive uses EXACT and other formats use none.
    pub fn set_codec(&mut self, codec: Option<&Coder>) -> Result<()> {
        ensure!(
            codec.is_none() || self.holds_compressed(),
            Unsupported,
            "the format {} holds no compressed tensors",
            self.format
        );
        self.codec = codec.cloned();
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
        self.tile = tile.map(<[usize]>::to_vec);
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

    pub(super) fn try_metadata(&mut self, key: &str, value: &str) -> Result<bool> {
        self.check_idle()?;
        let pairs = [(key.to_owned(), value.to_owned())];
        match &mut self.backend {
            Backend::Flat { encoder, .. } => encoder.metadata(key, value),
            Backend::Archive(archive) => {
                archive.check_metadata(&pairs)?;
                let outcome = archive.loose_member().and_then(|()| archive.metadata(&pairs));
                self.fatal(outcome).map(|()| true)
            }
        }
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
        let rearranged = !info.layout()?.is_dense_along(&self.axes_for(&info));
        ensure!(!rearranged, Unsupported, "the format {} cannot take pieces in order {order}", self.format);
        self.begin_tensor(&info, self.meter(&info))
    }

    /// Writes the next whole elements of the tensor that was [begun](Self::begin).
    pub fn write_piece(&mut self, bytes: &[u8]) -> Result<()> {
        self.check_sound()?;
        let open = self.open.as_mut().ok_or_else(|| error!(InvalidState, "no tensor has been begun"))?;
        let (len, left, width) = (bytes.len(), open.info.byte_len - open.written, open.info.dtype.size().unwrap_or(1));
        ensure!(
            len <= left,
            InvalidArgument,
            "the piece has {len} bytes, but tensor {:?} has room for {left} more",
            open.info.name
        );
        ensure!(
            len % width == 0,
            InvalidArgument,
            "the piece has {len} bytes, which are not whole {} elements",
            open.info.dtype
        );
        let outcome = match (&mut open.route, &mut self.backend) {
            (Route::Segments(encoder), Backend::Archive(archive)) => encoder.feed(archive, bytes, &open.meter),
            (Route::Elements, Backend::Flat { encoder, .. }) => bytes
                .chunks(PIECE)
                .try_for_each(|piece| encoder.elements(piece).and_then(|()| open.meter.advance(piece.len()))),
            (Route::Gathered(memory, _), _) => {
                memory.as_mut_slice()?[open.written..][..len].copy_from_slice(bytes);
                open.meter.advance(len)
            }
            _ => Err(error!(Internal, "a tensor's route does not fit its format")),
        };
        open.written += len;
        self.fatal(outcome)
    }

    /// Ends the tensor that was [begun](Self::begin). All its elements must have been written.
    pub fn end(&mut self) -> Result<()> {
        self.end_tensor().map(drop)
    }

    /// Makes all that was written durable: it can be read with the option `salvage`, and appended to, even
    /// if the writer is then killed. Only an archive can be flushed.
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

    /// Completes the file. Returns its bytes if the output is [memory](Output::memory).
    pub fn finish(self) -> Result<Option<Memory>> {
        self.check_idle()?;
        if let Backend::Flat { encoder, names } = &self.backend {
            ensure!(
                !encoder.is_single() || !names.is_empty(),
                InvalidState,
                "the format {} holds one tensor, but none was written",
                self.format
            );
        }
        self.complete().map(|(_, memory)| memory)
    }

    /// Returns the file's length too.
    pub(super) fn complete(self) -> Result<(u64, Option<Memory>)> {
        match self.backend {
            Backend::Archive(archive) => archive.finish(),
            Backend::Flat { encoder, .. } => {
                let sink = encoder.finish()?;
                Ok((sink.len(), sink.finish()?))
            }
        }
    }

    pub(super) fn holds_compressed(&self) -> bool {
        match &self.backend {
            Backend::Archive(_) => true,
            Backend::Flat { encoder, .. } => encoder.holds_compressed(),
        }
    }

    /// The dimensions along which the format wants a tensor's elements, slowest first.
    pub(super) fn axes_for(&self, info: &TensorInfo) -> Vec<usize> {
        match &self.backend {
            Backend::Archive(_) => info.axes.clone(),
            Backend::Flat { encoder, .. } => encoder.axes(info),
        }
    }

    /// Refuses a tensor that cannot come next.
    pub(super) fn check(&self, info: &TensorInfo) -> Result<()> {
        self.check_idle()?;
        super::info::check_name(&info.name)?;
        ensure!(!self.contains(&info.name), InvalidArgument, "there is already a tensor {:?}", info.name);
        let Backend::Flat { encoder, names } = &self.backend else { return Ok(()) };
        let full = encoder.is_single() && !names.is_empty();
        ensure!(!full, Unsupported, "tensor {:?}: the format {} holds one tensor only", info.name, self.format);
        encoder.check(info).map_err(|error| info.blame(error))
    }

    /// Writes `array` under the name and notes of `info`.
    pub(super) fn write_array(&mut self, info: &TensorInfo, array: &Array, meter: Meter) -> Result<Written> {
        if let Some((compressed, axes)) = array.own_payload().filter(|_| self.holds_compressed()) {
            let info = info.arranged(&axes)?.compressed_as(compressed.descriptor());
            if info.layout()?.is_dense_along(&self.axes_for(&info)) {
                self.check(&info)?;
                let outcome = self.put_compressed(&info, &compressed).and_then(|()| meter.advance(info.byte_len));
                return self.fatal(outcome).map(|()| Written { info, loss: Loss::default() });
            }
        }
        let info = info.arranged(&self.axes_for(info))?;
        self.check(&info)?;
        if let (DType::Utf8, Backend::Flat { encoder, names }) = (info.dtype, &mut self.backend) {
            names.insert(info.name.clone());
            let outcome = encoder
                .strings(&info, array)
                .map_err(|error| info.blame(error))
                .and_then(|()| meter.advance(info.byte_len));
            return self.fatal(outcome).map(|()| Written { info, loss: Loss::default() });
        }
        array.with_dense(&self.runtime.clone(), &info.axes, |bytes| {
            self.begin_tensor(&info, meter)?;
            self.write_piece(bytes)?;
            self.end_tensor()
        })?
    }

    fn put_compressed(&mut self, info: &TensorInfo, compressed: &Compressed) -> Result<()> {
        match &mut self.backend {
            Backend::Archive(archive) => {
                archive.loose_member()?;
                archive.tensor(Description {
                    info: info.clone(),
                    form: Form::Payload,
                    grid: Grid::whole(info.coded().1),
                    unknown: None,
                })?;
                archive.segment(&Sealed::new(compressed.payload()))
            }
            Backend::Flat { encoder, names } => {
                names.insert(info.name.clone());
                encoder.compressed(info, compressed).map_err(|error| info.blame(error))
            }
        }
    }

    /// Starts a tensor whose pieces come along axes that the format takes.
    pub(super) fn begin_tensor(&mut self, info: &TensorInfo, meter: Meter) -> Result<()> {
        let info = info.arranged(&self.axes_for(info))?;
        let codec = self.codec.as_ref().filter(|codec| codec.takes(info.dtype));
        self.check(&TensorInfo { codec: codec.map(CodecInfo::of), ..info.clone() })?;
        let route = match (&mut self.backend, codec) {
            (Backend::Archive(archive), _) => {
                let coder = codec.unwrap_or(&self.exact);
                let encoding =
                    Encoding::new(&info, Form::LittleEndian, self.tile.as_deref(), coder, &self.chunks, self.measures);
                let encoding = encoding.map_err(|error| info.blame(error))?;
                archive.sink().expect(info.byte_len + info.byte_len / 512 + 1024)?;
                TensorEncoder::begin(archive, encoding, &self.runtime).map(|encoder| Route::Segments(Box::new(encoder)))
            }
            (Backend::Flat { .. }, Some(codec)) => Ok(Route::Gathered(Memory::zeroed(info.byte_len)?, codec.clone())),
            (Backend::Flat { encoder, names }, None) => {
                names.insert(info.name.clone());
                encoder.begin(&info).map(|()| Route::Elements)
            }
        };
        self.open = Some(Open { route: self.fatal(route)?, info, written: 0, meter });
        Ok(())
    }

    pub(super) fn end_tensor(&mut self) -> Result<Written> {
        self.check_sound()?;
        let Some(Open { info, route, .. }) = self.open.take_if(|open| open.written == open.info.byte_len) else {
            let short = |open: &Open| {
                error!(
                    InvalidState,
                    "tensor {:?} has {} of its {} bytes", open.info.name, open.written, open.info.byte_len
                )
            };
            return Err(self.open.as_ref().map_or_else(|| error!(InvalidState, "no tensor has been begun"), short));
        };
        let outcome = match (route, &mut self.backend) {
            (Route::Segments(encoder), Backend::Archive(archive)) => encoder.end(archive).map(|loss| Written {
                info: archive.catalog().tensors.last().map_or(info, |tensor| tensor.info()),
                loss,
            }),
            (Route::Elements, Backend::Flat { encoder, .. }) => {
                encoder.end().map(|()| Written { info, loss: Loss::default() })
            }
            (Route::Gathered(memory, codec), _) => self.put_gathered(&info, memory, &codec),
            _ => Err(error!(Internal, "a tensor's route does not fit its format")),
        };
        self.fatal(outcome)
    }

    fn put_gathered(&mut self, info: &TensorInfo, memory: Memory, codec: &Coder) -> Result<Written> {
        let plain = info.array(memory)?;
        let stored = plain.along(&info.axes)?;
        let compressed =
            codec.compress(&Array::new(stored.buffer().clone(), Layout::dense(stored.shape(), Order::C)?)?);
        let compressed = compressed.map_err(|error| info.blame(error))?;
        let loss = if self.measures { Loss::between(&stored, &compressed)? } else { Loss::default() };
        let payload = compressed.compressed().ok_or_else(|| error!(Internal, "a compressed array has no payload"))?;
        let info = info.clone().compressed_as(payload.descriptor());
        self.put_compressed(&info, &payload).map(|()| Written { info, loss })
    }

    fn meter(&self, info: &TensorInfo) -> Meter {
        Meter::new(self.options.observer.as_ref(), Some(info.byte_len as u64))
    }

    fn check_sound(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |failure| Err(error!(InvalidState, "the writer has failed: {failure}")))
    }

    pub(super) fn check_idle(&self) -> Result<()> {
        self.check_sound()?;
        self.open.as_ref().map_or(Ok(()), |open| {
            Err(error!(InvalidState, "tensor {:?} has been begun; end it first", open.info.name))
        })
    }

    /// Ends the writer if `outcome` is a failure, which may have left a part of a tensor.
    fn fatal<T>(&mut self, outcome: Result<T>) -> Result<T> {
        outcome.inspect_err(|error| self.failure = Some(error.clone()))
    }
}

impl std::fmt::Debug for Writer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Writer").field("format", &self.format).finish()
    }
}
