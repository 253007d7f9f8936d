//! Bytes that are read from any offset, by several threads at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::pipe::Pipe;
use super::{Chunk, Chunks, at_path};
use crate::error::{Error, Result, error};
use crate::memory::Memory;
use crate::runtime::{Runtime, lock};

/// What a [`Reader`](crate::Reader) reads. Callbacks run on the thread that calls the reader.
pub struct Input(pub(in crate::format) Origin);

pub(crate) enum Origin {
    Path(PathBuf),
    Source(Source),
}

impl Input {
    /// A file, or a folder of files. It must not change while the reader is open.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self(Origin::Path(path.as_ref().to_owned()))
    }

    /// The bytes of a file. They are not copied.
    pub fn memory(memory: Memory) -> Self {
        Self(Origin::Source(Source::from_memory(memory)))
    }

    /// Bytes that come once and in order, as from a pipe.
    pub fn stream(stream: impl Read + Send + 'static) -> Self {
        Self(Origin::Source(Source::from_stream(stream)))
    }

    /// `len` bytes behind a function that fills a buffer from an offset, and returns how much it read.
    /// If several threads read at once, so they call it.
    pub fn positioned(len: u64, read_at: impl Fn(u64, &mut [u8]) -> io::Result<usize> + Send + Sync + 'static) -> Self {
        Self(Origin::Source(Source::new(Positioned { len, read_at: Arc::new(read_at) })))
    }

    /// All the bytes of something that can seek.
    pub fn seekable(mut inner: impl Read + Seek + Send + 'static) -> Result<Self> {
        let (len, inner) = (inner.seek(SeekFrom::End(0))?, Mutex::new(inner));
        Ok(Self::positioned(len, move |offset, buffer| {
            let mut inner = lock(&inner);
            inner.seek(SeekFrom::Start(offset))?;
            inner.read(buffer)
        }))
    }
}

/// One kind of [`Source`].
pub(crate) trait Provider: Send + Sync {
    /// `None` for a pipe.
    fn len(&self) -> Option<u64>;

    /// Reads from the start.
    fn open(&self) -> Result<Box<dyn Stream>>;
}

/// Reads a [`Provider`] forwards.
pub(crate) trait Stream: Read + Send {
    fn skip(&mut self, bytes: u64) -> io::Result<()> {
        io::copy(&mut self.take(bytes), &mut io::sink()).map(drop)
    }
}

/// The bytes of one file. Clones share them.
#[derive(Clone)]
pub(crate) struct Source {
    provider: Arc<dyn Provider>,
    memory: Option<Arc<Memory>>,
    pipe: Option<Pipe>,
}

impl Source {
    pub(crate) fn new(provider: impl Provider + 'static) -> Self {
        Self { provider: Arc::new(provider), memory: None, pipe: None }
    }

    pub(crate) fn from_memory(memory: Memory) -> Self {
        let memory = Arc::new(memory);
        let (len, shared) = (memory.len() as u64, Arc::clone(&memory));
        let read_at = move |offset: u64, buffer: &mut [u8]| (&shared[offset as usize..]).read(buffer);
        Self { memory: Some(memory), ..Self::new(Positioned { len, read_at: Arc::new(read_at) }) }
    }

    fn from_stream(stream: impl Read + Send + 'static) -> Self {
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
        Memory::filled(runtime.admit(len)?, |bytes| self.cursor(offset)?.fill(bytes))
    }

    /// The same bytes with a length and random access. A pipe is copied to an unnamed temporary file.
    pub(crate) fn spooled(&self) -> Result<Self> {
        if self.pipe.is_none() {
            return Ok(self.clone());
        }
        self.stop_keeping();
        let spool = || {
            let mut file = io::BufWriter::with_capacity(super::PIECE, tempfile::tempfile()?);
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
        self.pipe.iter().for_each(Pipe::stop_keeping);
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
    pub(crate) fn chunk(&mut self, len: usize, chunks: &Chunks) -> Result<Chunk> {
        self.source.require(self.position, len as u64)?;
        let Some(memory) = self.source.memory.clone() else { return self.owned_chunk(len, chunks) };
        let start = self.position as usize;
        self.move_to((start + len) as u64)?;
        Ok(Chunk::shared(memory, start..start + len))
    }

    /// The next `len` bytes, in a buffer that may be written.
    pub(crate) fn owned_chunk(&mut self, len: usize, chunks: &Chunks) -> Result<Chunk> {
        let mut chunk = chunks.take(len)?;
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

type ReadAt = Arc<dyn Fn(u64, &mut [u8]) -> io::Result<usize> + Send + Sync>;

#[derive(Clone)]
struct Positioned {
    len: u64,
    read_at: ReadAt,
}

impl Positioned {
    fn of_file(file: File, len: u64) -> Self {
        #[cfg(unix)]
        let read_at = move |offset, buffer: &mut [u8]| std::os::unix::fs::FileExt::read_at(&file, buffer, offset);
        #[cfg(windows)]
        let read_at = move |offset, buffer: &mut [u8]| std::os::windows::fs::FileExt::seek_read(&file, buffer, offset);
        Self { len, read_at: Arc::new(read_at) }
    }
}

impl Provider for Positioned {
    fn len(&self) -> Option<u64> {
        Some(self.len)
    }

    fn open(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(PositionedStream { bytes: self.clone(), position: 0 }))
    }
}

struct PositionedStream {
    bytes: Positioned,
    position: u64,
}

impl Read for PositionedStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.bytes.len.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let read = (self.bytes.read_at)(self.position, &mut buffer[..wanted])?;
        if read == 0 || read > wanted {
            let (position, len) = (self.position, self.bytes.len);
            return Err(
                error!(Io, "reading at byte {position} of {len} gave {read} bytes; has the file changed?").into()
            );
        }
        self.position += read as u64;
        Ok(read)
    }
}

impl Stream for PositionedStream {
    fn skip(&mut self, bytes: u64) -> io::Result<()> {
        self.position = self.position.saturating_add(bytes);
        Ok(())
    }
}

struct ClosedFile {
    path: PathBuf,
    len: u64,
}

impl Provider for ClosedFile {
    fn len(&self) -> Option<u64> {
        Some(self.len)
    }

    fn open(&self) -> Result<Box<dyn Stream>> {
        Positioned::of_file(File::open(&self.path).map_err(at_path(&self.path))?, self.len).open()
    }
}
