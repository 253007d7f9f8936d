//! An open file that belongs to one process, along with its lock.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::system::{self, ClosedInChildren, unless_unsupported};
use crate::runtime::ProcessBound;

/// A forked child can neither use the file nor keep its lock alive, and dropping it there does nothing.
pub(crate) struct OwnedFile(ProcessBound<Open>);

struct Open {
    /// Declared before the file, so that it is dropped first.
    closed_in_children: ClosedInChildren,
    file: File,
}

impl OwnedFile {
    pub(super) fn new(file: File) -> Self {
        Self(ProcessBound::new(Open { closed_in_children: ClosedInChildren::new(&file), file }))
    }

    pub(crate) fn get(&self) -> io::Result<&File> {
        Ok(&self.0.get()?.file)
    }

    /// Waits for the disk, if the file system can.
    pub(super) fn sync(&self) -> io::Result<()> {
        match self.get()?.sync_all() {
            // On NFS, this says that the server refused the data.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Err(error),
            outcome => unless_unsupported(outcome),
        }
    }

    pub(super) fn close(self) -> io::Result<()> {
        let Open { closed_in_children, file } = self.0.into_inner()?;
        #[cfg_attr(not(unix), expect(clippy::drop_non_drop, reason = "only Unix forks"))]
        drop(closed_in_children);
        system::close(file)
    }

    /// Learns what [`close`](Self::close) would report, and keeps the file open.
    pub(super) fn check_close(&self) -> io::Result<()> {
        system::close(self.get()?.try_clone()?)
    }
}

/// A file whose lock, if it takes one, ends when it is dropped.
pub(crate) struct LockableFile(pub(super) OwnedFile);

impl LockableFile {
    /// Shuts out all others. Returns false if another holds the file. A file system that has no locks gets none.
    pub(super) fn try_lock(&self) -> io::Result<bool> {
        match self.0.get()?.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            // On NFS, a file that is open for reading can have only this lock.
            Err(TryLockError::Error(_)) => self.try_lock_shared(),
        }
    }

    /// Shuts out writers. Returns false if one holds the file.
    pub(super) fn try_lock_shared(&self) -> io::Result<bool> {
        Ok(!matches!(self.0.get()?.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Closing would not end the lock while a program that is being started still has a copy of the descriptor.
    pub(super) fn unlock(&self) {
        if let Ok(file) = self.0.get() {
            // If this fails, the lock ends with the last copy.
            let _ = file.unlock();
        }
    }
}

impl Drop for LockableFile {
    fn drop(&mut self) {
        self.unlock();
    }
}

impl Read for OwnedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.get()?.read(buffer)
    }
}

impl Write for OwnedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.get()?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for OwnedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.get()?.seek(to)
    }
}
