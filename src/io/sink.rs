//! Where a file's bytes are written.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use super::output::{Destination, Output};
use super::piece::PIECE;
use super::staging::Staged;
use crate::error::{Result, at_path, error};
use crate::memory::Memory;

/// Small writes are gathered up to this size.
const BUFFER: usize = 64 << 10;

/// How an output at a path takes its place.
#[derive(Clone, Copy)]
pub(crate) struct SinkOptions {
    /// Whether it may replace a file.
    pub overwrite: bool,
    /// Whether finishing waits for the disk.
    pub sync: bool,
}

impl Default for SinkOptions {
    fn default() -> Self {
        Self { overwrite: true, sync: true }
    }
}

/// An open output. Dropping it writes nothing more, and removes a file that has not appeared yet.
pub(crate) struct Sink {
    target: Target,
    buffer: Vec<u8>,
    position: u64,
    len: u64,
    /// The stream that gets the file's bytes at the end, if the file is only a spool.
    spooled_for: Option<Box<dyn Write + Send>>,
    staged: Option<Staged>,
    sync: bool,
}

enum Target {
    File(File),
    Memory(Growing),
    Stream(Box<dyn Write + Send>),
}

impl Sink {
    pub(crate) fn open(output: Output, options: SinkOptions) -> Result<Self> {
        match output.destination {
            Destination::Memory => {
                Ok(Self::new(Target::Memory(Growing { memory: Memory::zeroed(0)?, len: 0, position: 0 }), false))
            }
            Destination::Stream(stream) => Ok(Self::new(Target::Stream(stream), false)),
            // A device or a named pipe is written to, not replaced.
            Destination::Path(path) if path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) => {
                let device = File::options().write(true).open(&path).map_err(at_path(&path))?;
                Ok(Self::new(Target::Stream(Box::new(device)), false))
            }
            Destination::Path(path) => {
                let (staged, file) = Staged::file(&path, options.overwrite, output.permissions)?;
                Ok(Self { staged: Some(staged), ..Self::from_file(file, options.sync) })
            }
        }
    }

    /// Writes from the file's position on, in place.
    pub(crate) fn from_file(file: File, sync: bool) -> Self {
        Self::new(Target::File(file), sync)
    }

    fn new(target: Target, sync: bool) -> Self {
        Self { target, buffer: Vec::new(), position: 0, len: 0, spooled_for: None, staged: None, sync }
    }

    /// The same output, able to seek: a stream's bytes wait in an unnamed temporary file until the end.
    pub(crate) fn seekable(self) -> Result<Self> {
        match self.target {
            Target::Stream(stream) => {
                Ok(Self { target: Target::File(tempfile::tempfile()?), spooled_for: Some(stream), ..self })
            }
            _ => Ok(self),
        }
    }

    /// An unnamed temporary file: beside the output if that has a path, since `/tmp` may be small.
    pub(crate) fn spool(&self) -> Result<File> {
        let beside = self.staged.as_ref().and_then(|staged| staged.path().parent());
        beside.map_or_else(tempfile::tempfile, tempfile::tempfile_in).map_err(writing)
    }

    /// Says that about `bytes` more will come.
    pub(crate) fn expect(&mut self, bytes: usize) -> Result<()> {
        match &mut self.target {
            Target::Memory(memory) => memory.reserve((memory.len + self.buffer.len()).saturating_add(bytes)),
            _ => Ok(()),
        }
    }

    /// The bytes written so far.
    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.position += bytes.len() as u64;
        self.len = self.len.max(self.position);
        if self.buffer.len() + bytes.len() > BUFFER {
            self.drain()?;
        }
        if bytes.len() < BUFFER {
            self.buffer.extend_from_slice(bytes);
            return Ok(());
        }
        self.target.put(bytes)
    }

    /// Passes everything on. A file appears under its name, and is on disk when this returns.
    pub(crate) fn commit(&mut self) -> Result<()> {
        self.settle(true)
    }

    /// Completes the output, and returns it if it is memory.
    pub(crate) fn finish(mut self) -> Result<Option<Memory>> {
        self.settle(self.sync)?;
        match (self.target, self.spooled_for) {
            (Target::Memory(memory), _) => memory.memory.shrunk_to(memory.len).map(Some),
            (Target::File(mut spool), Some(mut stream)) => {
                spool.rewind()?;
                io::copy(&mut io::BufReader::with_capacity(PIECE, spool), &mut stream).map_err(writing)?;
                stream.flush().map(|()| None).map_err(writing)
            }
            _ => Ok(None),
        }
    }

    fn settle(&mut self, sync: bool) -> Result<()> {
        self.drain()?;
        match &mut self.target {
            Target::File(file) if sync => file.sync_data().map_err(writing)?,
            Target::Stream(stream) => stream.flush().map_err(writing)?,
            _ => {}
        }
        self.staged.take().map_or(Ok(()), |staged| staged.publish(sync))
    }

    fn drain(&mut self) -> Result<()> {
        self.target.put(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }
}

fn writing(error: io::Error) -> crate::Error {
    crate::Error::from(error).within("writing the output")
}

impl Target {
    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::File(file) => file.write_all(bytes).map_err(writing),
            Self::Stream(stream) => stream.write_all(bytes).map_err(writing),
            Self::Memory(memory) => memory.put(bytes),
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
            (Target::File(file), _) => file.seek(to)?,
            (Target::Memory(memory), SeekFrom::Start(offset)) if offset <= memory.len as u64 => {
                memory.position = offset as usize;
                offset
            }
            _ => return Err(error!(Internal, "the output cannot seek to {to:?}").into()),
        };
        Ok(self.position)
    }
}

/// Like a `Vec`, but on huge pages, and a failed allocation is an error.
struct Growing {
    memory: Memory,
    len: usize,
    position: usize,
}

impl Growing {
    fn reserve(&mut self, total: usize) -> Result<()> {
        if total > self.memory.len() {
            let mut larger = Memory::zeroed(total.max(2 * self.memory.len()))?;
            larger.as_mut_slice()?[..self.len].copy_from_slice(&self.memory[..self.len]);
            self.memory = larger;
        }
        Ok(())
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        let end = self.position + bytes.len();
        self.reserve(end)?;
        self.memory.as_mut_slice()?[self.position..end].copy_from_slice(bytes);
        (self.position, self.len) = (end, self.len.max(end));
        Ok(())
    }
}
