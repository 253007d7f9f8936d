//! Sources that are read at any offset: files, memory and callbacks.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use super::provider::{Provider, ReadAt, Stream};
use crate::error::{Result, at_path, error};

#[derive(Clone)]
pub(super) struct Positioned {
    pub len: u64,
    pub read_at: ReadAt,
    /// Whether any thread may read. A caller's function is called only on the caller's thread.
    pub is_local: bool,
}

impl Positioned {
    pub(super) fn new(len: u64, read_at: impl Fn(u64, &mut [u8]) -> io::Result<usize> + Send + Sync + 'static) -> Self {
        Self { len, read_at: Arc::new(read_at), is_local: false }
    }

    pub(super) fn of_file(file: File, len: u64) -> Self {
        Self { is_local: true, ..Self::new(len, move |offset, buffer| read_at(&file, offset, buffer)) }
    }

    /// Fills `dst` with bytes that lie inside the source.
    pub(super) fn fill_at(&self, offset: u64, dst: &mut [u8]) -> Result<()> {
        Ok(PositionedStream { bytes: self.clone(), position: offset }.read_exact(dst)?)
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

    fn for_any_thread(&self) -> Option<ReadAt> {
        self.bytes.is_local.then(|| Arc::clone(&self.bytes.read_at))
    }
}

pub(super) struct ClosedFile {
    pub path: PathBuf,
    pub len: u64,
}

impl Provider for ClosedFile {
    fn len(&self) -> Option<u64> {
        Some(self.len)
    }

    fn open(&self) -> Result<Box<dyn Stream>> {
        Positioned::of_file(File::open(&self.path).map_err(at_path(&self.path))?, self.len).open()
    }
}

pub(super) fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, offset);
}
