//! The mode and the time that an output takes from its input.

use crate::file::Reader;
use crate::io::{Attributes, Watched};

const READ_AND_WRITE: u32 = 0o666;
const OWNER_READS_AND_WRITES: u32 = 0o600;
/// The permissions of the group and of others, and within them those to read and to enter.
const CLASSES: [u32; 2] = [0o070, 0o007];
const READ: u32 = 0o444;
const ENTER: u32 = 0o111;

/// A single file's archive carries that file's mode and time, as with zstd, and gives them back. A folder's archive
/// records them for each member.
pub(super) fn for_archive(reader: &Reader) -> Attributes {
    if reader.files().is_some_and(|files| files.single().is_some()) {
        from_archive(reader)
    } else {
        for_conversion(reader)
    }
}

pub(super) fn from_archive(reader: &Reader) -> Attributes {
    on_disk(reader).next().map_or_else(Attributes::default, |file| Attributes::of(file.metadata()))
}

/// A new file that only those can read who can read all of the input.
pub(super) fn for_conversion(reader: &Reader) -> Attributes {
    let group = from_archive(reader).group;
    let mode = on_disk(reader).filter_map(|watched| shared_mode(watched, group)).reduce(|all, mode| all & mode);
    Attributes { mode: mode.map(|mode| mode & READ_AND_WRITE | OWNER_READS_AND_WRITES), modified: None, group }
}

/// The input's files and folders. A link's mode means nothing, nor does a pipe's.
fn on_disk(reader: &Reader) -> impl Iterator<Item = &Watched> {
    reader.on_disk().filter(|watched| watched.metadata().is_file() || watched.metadata().is_dir())
}

/// The mode for an output of `group`, less all permissions of a class that cannot read the file, or list and enter the folder.
fn shared_mode(watched: &Watched, group: Option<u32>) -> Option<u32> {
    let mode = Attributes::of(watched.metadata()).mode_in_group(group)?;
    let needed = if watched.metadata().is_dir() { READ | ENTER } else { READ };
    let shut_out = CLASSES.into_iter().filter(|class| mode & class & needed != class & needed);
    Some(shut_out.fold(mode, |mode, class| mode & !class))
}
