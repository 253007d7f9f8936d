//! Where a file's bytes are written.

use std::fs::File;
use std::io::{self, IoSlice, Seek, SeekFrom, Write};
use std::mem;
use std::path::Path;
use std::sync::Arc;

use super::attributes::Attributes;
use super::claim::HeldFile;
use super::device::Device;
use super::growing::Growing;
use super::output::{Destination, Output};
use super::owned_file::OwnedFile;
use super::piece::{PIECE, Piece};
use super::reservation::Reservation;
use super::staged_file::StagedFile;
use super::staging::{folder_of, sync_folder};
use crate::error::{Result, at_path, error};
use crate::memory::Memory;
use crate::runtime::{ProcessBound, Runtime, TempDir};

/// Small writes are gathered up to this size.
const BUFFER: usize = 64 << 10;
/// A file is written up to multiples of this, so that the kernel can cache it in large pages.
const FILE_ALIGNMENT: u64 = 256 << 10;

/// How an output at a path takes its place.
#[derive(Clone)]
pub(crate) struct SinkOptions {
    /// Whether it may replace a file.
    pub overwrite: bool,
    /// Whether finishing waits for the disk.
    pub sync: bool,
    pub temp_dir: TempDir,
}

impl Default for SinkOptions {
    fn default() -> Self {
        Self { overwrite: true, sync: true, temp_dir: TempDir::default() }
    }
}

/// An open output. Dropping it writes nothing more, and removes a file that has not appeared yet.
pub(crate) struct Sink {
    target: Target,
    buffer: Vec<u8>,
    position: u64,
    len: u64,
    reservation: Reservation,
    /// What a file gets when it is finished.
    attributes: Attributes,
    sync: bool,
    temp_dir: TempDir,
}

type Stream = ProcessBound<Box<dyn Write + Send>>;

enum Target {
    Staged(OwnedFile, Box<StagedFile>),
    /// A file that is written under its name.
    Held(Arc<HeldFile>),
    /// A file of a staged folder.
    Inside(OwnedFile),
    Memory(Growing),
    Stream(Stream),
    /// The stream gets the file's bytes at the end.
    Spool(OwnedFile, Stream),
    /// Publishing has failed, and taken the file with it.
    Gone,
}

impl Sink {
    pub(crate) fn open(output: Output, options: SinkOptions) -> Result<Self> {
        let mut reservation = Reservation::default();
        let target = match output.destination {
            Destination::Memory => Target::Memory(Growing::new()?),
            Destination::Stream(stream) => Target::Stream(Stream::new(stream)),
            Destination::Stdout(_) => Target::Stream(Stream::new(Box::new(io::stdout()))),
            Destination::Path(path) if Device::is_at(&path) => {
                let device = Device::open(&path, options.overwrite, options.sync).map_err(at_path(&path))?;
                Target::Stream(Stream::new(Box::new(device)))
            }
            Destination::Path(path) => {
                let (staged, file) = StagedFile::create(&path, options.overwrite, output.attributes)?;
                reservation = Reservation::new(staged.replaces(), options.sync);
                Target::Staged(file, Box::new(staged))
            }
        };
        Ok(Self { temp_dir: options.temp_dir, reservation, ..Self::new(target, output.attributes, options.sync) })
    }

    /// Writes in place to the file at `path`, from wherever its position is put. Also returns the file, and whether
    /// it is new. Only a new one gets `attributes`.
    pub(crate) fn in_place(path: &Path, attributes: Attributes, sync: bool) -> Result<(Self, Arc<HeldFile>, bool)> {
        let (held, is_new) = HeldFile::open(path, attributes)?;
        let attributes = if is_new { attributes } else { Attributes::default() };
        attributes.grant(held.file()?)?;
        if held.file()?.metadata()?.len() == 0 {
            sync_folder(folder_of(held.path()));
        }
        let held = Arc::new(held);
        Ok((Self::new(Target::Held(Arc::clone(&held)), attributes, sync), held, is_new))
    }

    pub(super) fn of_new_file(file: File, attributes: Attributes, replaces: bool, sync: bool) -> Self {
        let reservation = Reservation::new(replaces, sync);
        Self { reservation, ..Self::new(Target::Inside(OwnedFile::new(file)), attributes, sync) }
    }

    fn new(target: Target, attributes: Attributes, sync: bool) -> Self {
        Self {
            target,
            buffer: Vec::new(),
            position: 0,
            len: 0,
            reservation: Reservation::default(),
            attributes,
            sync,
            temp_dir: TempDir::default(),
        }
    }

    /// The same output, able to seek: a stream's bytes wait in an unnamed temporary file until the end.
    pub(crate) fn seekable(self) -> Result<Self> {
        match self.target {
            Target::Stream(stream) => {
                Ok(Self { target: Target::Spool(OwnedFile::new(self.temp_dir.file()?), stream), ..self })
            }
            _ => Ok(self),
        }
    }

    /// An unnamed temporary file: beside the output if that has a path, since `/tmp` may be small.
    pub(crate) fn spool(&self) -> Result<OwnedFile> {
        let file = match &self.target {
            Target::Staged(_, staged) => tempfile::tempfile_in(folder_of(staged.target())).map_err(writing),
            _ => self.temp_dir.file(),
        };
        file.map(OwnedFile::new)
    }

    /// The file that gets the bytes, if one does.
    pub(super) fn file(&self) -> Option<&OwnedFile> {
        self.target.file()
    }

    /// The file, once it has its name.
    pub(crate) fn held(&self) -> Option<&Arc<HeldFile>> {
        if let Target::Held(held) = &self.target { Some(held) } else { None }
    }

    /// Says that about `bytes` more will come.
    pub(crate) fn expect(&mut self, bytes: usize) -> Result<()> {
        match &mut self.target {
            Target::Memory(memory) => memory.reserve((memory.len() + self.buffer.len()).saturating_add(bytes)),
            _ => Ok(()),
        }
    }

    /// Lets those threads copy the [pieces](Self::put_piece) of an output in memory.
    pub(crate) fn use_threads(&mut self, runtime: &Runtime) {
        if let Target::Memory(memory) = &mut self.target {
            memory.use_threads(runtime);
        }
    }

    /// The bytes written so far.
    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.advance(bytes.len());
        if let Some(file) = self.target.file() {
            let past_boundary = (self.position % FILE_ALIGNMENT) as usize;
            let (aligned, rest) = bytes.split_at(bytes.len().saturating_sub(past_boundary));
            if !aligned.is_empty() {
                let file = file.get()?;
                self.reservation.cover(file, self.len);
                write_both(file, &self.buffer, aligned).map_err(writing)?;
                self.buffer.clear();
            }
            self.buffer.extend_from_slice(rest);
            return Ok(());
        }
        if self.buffer.len() + bytes.len() > BUFFER {
            self.drain()?;
        }
        if bytes.len() < BUFFER {
            self.buffer.extend_from_slice(bytes);
            return Ok(());
        }
        self.target.put(bytes)
    }

    /// [`put`](Self::put) for bytes that the sink may keep for a while.
    pub(crate) fn put_piece(&mut self, piece: Piece) -> Result<()> {
        let len = piece.len();
        match &mut self.target {
            Target::Memory(memory) if len >= BUFFER => {
                memory.put_piece(&self.buffer, piece)?;
                self.buffer.clear();
                self.advance(len);
                Ok(())
            }
            _ => self.put(&piece),
        }
    }

    fn advance(&mut self, len: usize) {
        self.position += len as u64;
        self.len = self.len.max(self.position);
    }

    /// Passes everything on. A file appears under its name, is on disk when this returns, and is locked from then on.
    pub(crate) fn commit(&mut self) -> Result<()> {
        self.drain_and_trim()?;
        match mem::replace(&mut self.target, Target::Gone) {
            Target::Staged(file, staged) => {
                staged.grant(file.get()?).and_then(|()| file.sync()).map_err(writing)?;
                file.check_close().map_err(writing)?;
                let held = HeldFile::of_staged(file, staged.target().to_owned())?;
                staged.publish(false, true)?;
                self.target = Target::Held(Arc::new(held));
                return Ok(());
            }
            target => self.target = target,
        }
        match &mut self.target {
            Target::Held(held) => held.owned().sync().and_then(|()| held.owned().check_close()).map_err(writing),
            Target::Stream(stream) => stream.get_mut()?.flush().map_err(writing),
            _ => Ok(()),
        }
    }

    /// Completes the output, and returns it if it is memory.
    pub(crate) fn finish(mut self) -> Result<Option<Memory>> {
        self.drain_and_trim()?;
        let settle = |file: &OwnedFile| {
            self.attributes.date(file.get()?)?;
            if self.sync { file.sync() } else { Ok(()) }
        };
        match self.target {
            Target::Staged(file, staged) => {
                staged.grant(file.get()?).and_then(|()| settle(&file)).and_then(|()| file.close()).map_err(writing)?;
                staged.publish(true, self.sync)?;
            }
            Target::Held(held) => settle(held.owned()).and_then(|()| held.owned().check_close()).map_err(writing)?,
            Target::Inside(file) => {
                let granted = self.attributes.grant(file.get()?);
                granted.and_then(|()| settle(&file)).and_then(|()| file.close()).map_err(writing)?;
            }
            Target::Memory(memory) => return memory.into_memory().map(Some),
            Target::Stream(mut stream) => stream.get_mut()?.flush().map_err(writing)?,
            Target::Spool(mut spool, mut stream) => {
                let stream = stream.get_mut()?;
                spool.rewind()?;
                io::copy(&mut io::BufReader::with_capacity(PIECE, spool), stream).map_err(writing)?;
                stream.flush().map_err(writing)?;
            }
            Target::Gone => return Err(gone()),
        }
        Ok(None)
    }

    /// Passes on the small writes that have been gathered.
    pub(crate) fn drain(&mut self) -> Result<()> {
        self.target.put(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }

    fn drain_and_trim(&mut self) -> Result<()> {
        self.drain()?;
        let Some(file) = self.target.file() else { return Ok(()) };
        self.reservation.release(file.get()?, self.len).map_err(writing)
    }
}

/// Writes `first` and `second`, usually in one call.
fn write_both(mut file: &File, first: &[u8], second: &[u8]) -> io::Result<()> {
    let written = match file.write_vectored(&[IoSlice::new(first), IoSlice::new(second)]) {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
        outcome => outcome?,
    };
    file.write_all(&first[written.min(first.len())..])?;
    file.write_all(&second[written.saturating_sub(first.len())..])
}

fn writing(error: io::Error) -> crate::Error {
    crate::Error::from(error).within("writing the output")
}

fn gone() -> crate::Error {
    error!(InvalidState, "the output has failed")
}

impl Target {
    fn file(&self) -> Option<&OwnedFile> {
        match self {
            Self::Staged(file, _) | Self::Inside(file) | Self::Spool(file, _) => Some(file),
            Self::Held(held) => Some(held.owned()),
            Self::Memory(_) | Self::Stream(_) | Self::Gone => None,
        }
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Stream(stream) => stream.get_mut()?.write_all(bytes).map_err(writing),
            Self::Memory(memory) => memory.put(bytes),
            _ => self.file().ok_or_else(gone)?.get()?.write_all(bytes).map_err(writing),
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.put(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Sink {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.drain()?;
        self.position = match (&mut self.target, to) {
            (Target::Memory(memory), SeekFrom::Start(offset)) if offset <= memory.len() as u64 => {
                memory.move_to(offset as usize)?;
                offset
            }
            (target, _) => {
                target.file().ok_or_else(|| error!(Internal, "the output cannot seek to {to:?}"))?.get()?.seek(to)?
            }
        };
        Ok(self.position)
    }
}
