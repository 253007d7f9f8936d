//! Bytes that are read from any offset, by several threads at once.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::deferred::{Deferred, Place};
use super::piece::{PIECE, Piece, PiecePool};
use super::pipe::Pipe;
use super::positioned::{ClosedFile, Positioned};
use super::provider::{Announcement, Provider, Stream};
use super::remote::{Remote, RemoteFile};
use crate::error::{Error, Result, error};
use crate::memory::Memory;
use crate::runtime::Runtime;

/// The bytes of one file. Clones share them.
#[derive(Clone)]
pub(crate) struct Source {
    provider: Arc<dyn Provider>,
    memory: Option<Arc<Memory>>,
    pipe: Option<Pipe>,
}

impl Source {
    pub(super) fn new(provider: impl Provider + 'static) -> Self {
        Self { provider: Arc::new(provider), memory: None, pipe: None }
    }

    pub(crate) fn from_memory(memory: Memory) -> Self {
        let memory = Arc::new(memory);
        let (len, shared) = (memory.len() as u64, Arc::clone(&memory));
        let read_at = move |offset: u64, buffer: &mut [u8]| (&shared[offset as usize..]).read(buffer);
        Self { memory: Some(memory), ..Self::new(Positioned { is_local: true, ..Positioned::new(len, read_at) }) }
    }

    pub(crate) fn from_remote(file: RemoteFile, runtime: &Runtime) -> Self {
        Self::new(Remote::new(file, runtime.max_bytes()))
    }

    pub(super) fn from_stream(stream: impl Read + Send + 'static) -> Self {
        let pipe = Pipe::new(Box::new(stream));
        Self { pipe: Some(pipe.clone()), ..Self::new(pipe) }
    }

    pub(crate) fn from_file(file: File) -> Result<Self> {
        let metadata = file.metadata()?;
        Ok(if metadata.is_file() {
            Self::new(Positioned::of_file(file, metadata.len()))
        } else {
            Self::from_stream(file)
        })
    }

    /// A file that is open only while it is read, since a folder may have more files than a process may open.
    pub(crate) fn from_closed_file(path: PathBuf, len: u64) -> Self {
        Self::new(ClosedFile { path, len })
    }

    /// `None` for a pipe.
    pub(crate) fn len(&self) -> Option<u64> {
        self.provider.len()
    }

    /// A cursor of its own at `offset`. It has no buffer.
    pub(crate) fn cursor(&self, offset: u64) -> Result<Cursor> {
        let mut cursor = Cursor { source: self.clone(), stream: self.provider.open()?, position: 0 };
        cursor.move_to(offset)?;
        Ok(cursor)
    }

    /// Says which ranges are about to be read, so that a remote source can fetch them together.
    pub(crate) fn announce(&self, ranges: impl IntoIterator<Item = Range<u64>>) -> Announcement {
        self.provider.announce(&mut ranges.into_iter())
    }

    /// The first bytes: `len`, unless the file is shorter.
    pub(crate) fn head(&self, len: usize) -> Result<Vec<u8>> {
        let mut head = Vec::with_capacity(len);
        self.cursor(0)?.take(len as u64).read_to_end(&mut head)?;
        Ok(head)
    }

    /// Refuses `len` bytes at `offset` that would lie past the end, if the end is known.
    pub(crate) fn require(&self, offset: u64, len: u64) -> Result<()> {
        match self.len() {
            Some(have) if offset.checked_add(len).is_none_or(|end| end > have) => {
                Err(cut_short(have, u128::from(offset) + u128::from(len)))
            }
            _ => Ok(()),
        }
    }

    /// Reads bytes whose place and length the file itself gave, if the file and `max_bytes` allow.
    pub(crate) fn load(&self, offset: u64, len: u64, runtime: &Runtime) -> Result<Memory> {
        self.require(offset, len)?;
        let _announced = self.announce(std::iter::once(offset..offset.saturating_add(len)));
        Memory::filled(runtime.admit(len)?, |bytes| self.cursor(offset)?.fill(bytes))
    }

    /// The same bytes with a length and random access. A pipe is copied to an unnamed temporary file.
    pub(crate) fn spooled(&self, runtime: &Runtime) -> Result<Self> {
        if self.pipe.is_none() {
            return Ok(self.clone());
        }
        self.stop_keeping();
        let spool = || {
            let mut file = io::BufWriter::with_capacity(PIECE, runtime.temp_dir().file()?);
            io::copy(&mut self.cursor(0)?, &mut file)?;
            Self::from_file(file.into_inner().map_err(io::IntoInnerError::into_error)?)
        };
        spool().map_err(|error| error.within("copying the stream to a temporary file"))
    }

    /// Reads a pipe to its end, and returns its length. `None` for anything else.
    pub(crate) fn drain(&self) -> Result<Option<u64>> {
        Ok(self.pipe.as_ref().map(Pipe::drain).transpose()?)
    }

    /// A pipe keeps what is read from it, so that its header can be read again, until this is called.
    pub(crate) fn stop_keeping(&self) {
        if let Some(pipe) = &self.pipe {
            pipe.stop_keeping();
        }
    }
}

fn cut_short(have: u64, need: u128) -> Error {
    error!(
        Corrupt,
        "the file is cut short: it has {have} bytes, but needs at least {need}; is it an unfinished download or copy?"
    )
}

/// A position in a [`Source`].
pub(crate) struct Cursor {
    source: Source,
    stream: Box<dyn Stream>,
    position: u64,
}

impl Cursor {
    pub(crate) fn position(&self) -> u64 {
        self.position
    }

    pub(crate) fn source(&self) -> &Source {
        &self.source
    }

    pub(crate) fn move_to(&mut self, offset: u64) -> Result<()> {
        if offset < self.position {
            (self.stream, self.position) = (self.source.provider.open()?, 0);
        }
        self.stream.skip(offset - self.position)?;
        self.position = offset;
        Ok(())
    }

    /// Reads until `buffer` is full or the file ends, and returns how much that was.
    pub(crate) fn fill_some(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(read) => filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(filled)
    }

    /// Fills `buffer`, or says that the file is cut short.
    pub(crate) fn fill(&mut self, buffer: &mut [u8]) -> Result<()> {
        let need = u128::from(self.position) + buffer.len() as u128;
        if self.fill_some(buffer)? == buffer.len() {
            return Ok(());
        }
        Err(cut_short(self.source.len().unwrap_or(u64::MAX).min(self.position), need))
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    /// The next `len` bytes, without a copy if the source is memory.
    pub(crate) fn piece(&mut self, len: usize, pieces: &PiecePool) -> Result<Piece> {
        self.source.require(self.position, len as u64)?;
        let Some(memory) = self.source.memory.clone() else { return self.owned_piece(len, pieces) };
        let start = self.position as usize;
        self.move_to((start + len) as u64)?;
        Ok(Piece::shared(memory, start..start + len))
    }

    /// [`piece`](Self::piece), but a local file is left for another thread to read.
    pub(crate) fn deferred(&mut self, len: usize, pieces: &PiecePool) -> Result<Deferred> {
        let place = if self.source.memory.is_some() { None } else { self.place(len)? };
        Ok(match place {
            Some(place) => Deferred::Unread { place, pieces: pieces.clone(), read: OnceCell::new() },
            None => Deferred::Read(self.piece(len, pieces)?),
        })
    }

    /// Passes over the next `len` bytes, if any thread can read them.
    pub(crate) fn place(&mut self, len: usize) -> Result<Option<Place>> {
        let Some((read_at, source_len)) = self.stream.for_any_thread().zip(self.source.len()) else { return Ok(None) };
        let offset = self.position;
        self.source.require(offset, len as u64)?;
        self.move_to(offset + len as u64)?;
        Ok(Some(Place { bytes: Positioned { len: source_len, read_at, is_local: true }, offset, len }))
    }

    /// The next `len` bytes, in a buffer that may be written.
    pub(crate) fn owned_piece(&mut self, len: usize, pieces: &PiecePool) -> Result<Piece> {
        let mut chunk = pieces.take(len)?;
        self.fill(chunk.bytes_mut()?)?;
        Ok(chunk)
    }
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.stream.read(buffer)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.source.len().and_then(|len| len.checked_add_signed(step)),
        };
        self.move_to(offset.ok_or_else(|| error!(Corrupt, "the file points outside itself"))?)?;
        Ok(self.position)
    }
}
