//! Paths that are written to and not replaced: devices, named pipes, and open descriptors such as `/dev/fd/3`.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::owned_file::OwnedFile;
use super::staging::already_exists;
use super::system;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub(super) struct Device {
    file: OwnedFile,
    sync: bool,
}

impl Device {
    /// Whether `path` is one.
    pub(super) fn is_at(path: &Path) -> bool {
        path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) || descriptor_at(path).is_some()
    }

    pub(super) fn open(path: &Path, overwrite: bool, sync: bool) -> io::Result<Self> {
        // A number that the caller did not open for this may well be the input's.
        let appends = descriptor_at(path).map_or(Ok(false), system::descriptor_appends)?;
        let file = File::options().write(true).append(appends).open(path)?;
        let found = file.metadata()?;
        if found.is_file() && found.len() > 0 && !appends {
            if !overwrite {
                return Err(already_exists());
            }
            file.set_len(0)?;
        }
        Ok(Self { file: OwnedFile::new(file), sync: sync && found.is_file() })
    }
}

/// The descriptor of this process that `path` stands for, through any links.
fn descriptor_at(path: &Path) -> Option<i32> {
    let links = std::iter::successors(Some(path.to_owned()), |link| Some(link.parent()?.join(link.read_link().ok()?)));
    links.take(MOST_LINKS).find_map(|link| {
        let number = link.file_name()?.to_str()?.parse().ok()?;
        let folder = link.parent()?.canonicalize().ok()?;
        let is_folder = |name: &str| Path::new(name).canonicalize().is_ok_and(|descriptors| descriptors == folder);
        (is_folder("/dev/fd") || is_folder("/proc/self/fd")).then_some(number)
    })
}

impl Write for Device {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.sync {
            self.file.sync()?;
        }
        self.file.check_close()
    }
}
