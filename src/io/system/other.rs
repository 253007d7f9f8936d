//! Windows has no modes, no owners of this kind and no fork. A mode only says whether a file may be written.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

pub(in crate::io) struct Owner {
    pub user: u32,
    pub group: u32,
}

impl Owner {
    pub(in crate::io) fn of(_: &Metadata) -> Option<Self> {
        None
    }
}

/// The standard library does not tell files apart here, so only their lengths and times do.
pub(in crate::io) fn identity(_: &Metadata) -> (u64, u64) {
    (0, 0)
}

pub(in crate::io) fn mode(permissions: &Permissions) -> u32 {
    if permissions.readonly() { 0o555 } else { 0o755 }
}

pub(in crate::io) fn with_mode(mut permissions: Permissions, mode: u32) -> Permissions {
    permissions.set_readonly(mode & 0o200 == 0);
    permissions
}

pub(in crate::io) fn options_with_mode(_: u32) -> OpenOptions {
    File::options()
}

pub(in crate::io) fn create_folder(path: &Path, _: u32) -> io::Result<()> {
    fs::create_dir(path)
}

pub(in crate::io) fn open_folder(path: &Path) -> io::Result<File> {
    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    File::options().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

pub(in crate::io) fn give_away(_: &File, _: Option<u32>, _: Option<u32>) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(in crate::io) fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

pub(in crate::io) fn reserve(_: &File, _: std::ops::Range<u64>) -> bool {
    false
}

pub(in crate::io) fn close(file: File) -> io::Result<()> {
    drop(file);
    Ok(())
}

pub(in crate::io) fn descriptor_appends(_: i32) -> io::Result<bool> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(in crate::io) struct ClosedInChildren;

impl ClosedInChildren {
    pub(in crate::io) fn new(_: &File) -> Self {
        Self
    }
}
