//! The mode and the time that an output takes from its source, or from the file that it replaces.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::system::{self, Owner, unless_unsupported};

/// The bits of a mode that are ever passed on: not the set-id bits, and not the sticky bit.
const ACCESS_BITS: u32 = 0o777;
const OWNER_BITS: u32 = 0o700;

/// What an output inherits. Where a field is `None`, it is like any new file or folder.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Attributes {
    pub mode: Option<u32>,
    pub modified: Option<SystemTime>,
    /// The group that `mode` speaks of. If the output cannot be given to it, no other group gains from `mode`.
    pub group: Option<u32>,
}

impl Attributes {
    pub(crate) fn of(source: &Metadata) -> Self {
        Self {
            mode: Some(system::mode(&source.permissions()) & ACCESS_BITS),
            modified: source.modified().ok(),
            group: Owner::of(source).map(|owner| owner.group),
        }
    }

    pub(super) fn with_permissions(self, permissions: &Permissions) -> Self {
        Self { mode: Some(system::mode(permissions)), group: None, ..self }
    }

    /// What is left of them in the place of `old`: its mode, less what these do not allow.
    pub(super) fn replacing(self, old: &Metadata) -> Self {
        let old = Self::of(old);
        let allowed = self.mode_in_group(old.group).unwrap_or(ACCESS_BITS);
        Self { mode: old.mode.map(|mode| mode & allowed), modified: self.modified, group: old.group }
    }

    /// Options that create a file. One that is to have a mode is its owner's alone until it [gets](Self::grant) that.
    pub(super) fn file_options(self, executable: bool) -> OpenOptions {
        let usual = if executable { 0o777 } else { 0o666 };
        let mut options = system::options_with_mode(self.mode.map_or(usual, |mode| mode & OWNER_BITS));
        options.read(true).write(true);
        options
    }

    /// Creates a folder that its owner can fill, whatever mode it is to have.
    pub(super) fn create_folder(self, path: &Path) -> io::Result<()> {
        system::create_folder(path, if self.mode.is_some() { OWNER_BITS } else { ACCESS_BITS })
    }

    /// Gives an open file or folder the group and the mode, as far as its file system has such things.
    pub(super) fn grant(self, file: &File) -> io::Result<()> {
        if self.mode.is_none() {
            return Ok(());
        }
        let metadata = file.metadata()?;
        let mut group = Owner::of(&metadata).map(|owner| owner.group);
        if self.group.is_some() && self.group != group && system::give_away(file, None, self.group).is_ok() {
            group = self.group;
        }
        let mode = self.mode_in_group(group).unwrap_or(OWNER_BITS);
        unless_unsupported(file.set_permissions(system::with_mode(metadata.permissions(), mode)))
    }

    /// Gives an open file or folder the time. Nothing may be written to it afterwards.
    pub(super) fn date(self, file: &File) -> io::Result<()> {
        self.modified.map_or(Ok(()), |modified| unless_unsupported(file.set_modified(modified)))
    }

    /// Takes from a folder that is merged into what these do not allow to others than its owner.
    pub(super) fn restrict_folder(self, path: &Path, found: &Metadata) -> io::Result<()> {
        const STICKY: u32 = 0o1000;
        let own = system::mode(&found.permissions());
        let allowed = self.mode_in_group(Owner::of(found).map(|owner| owner.group)).unwrap_or(ACCESS_BITS);
        let mode = own & (allowed | OWNER_BITS | !ACCESS_BITS);
        // A sticky folder, such as `/tmp`, is everyone's.
        if mode == own || own & STICKY != 0 {
            return Ok(());
        }
        unless_unsupported(fs::set_permissions(path, system::with_mode(found.permissions(), mode)))
    }

    /// The mode for an output of `group`. In another group than the source's, anyone may change between "group" and
    /// "others", so both get what both had.
    pub(crate) fn mode_in_group(self, group: Option<u32>) -> Option<u32> {
        let mode = self.mode? & ACCESS_BITS;
        if self.group.is_none() || self.group == group {
            return Some(mode);
        }
        let shared = (mode >> 3) & mode & 0o7;
        Some((mode & OWNER_BITS) | (shared << 3) | shared)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_group_gains_nothing() {
        let in_group =
            |mode, group| Attributes { mode: Some(mode), modified: None, group: Some(7) }.mode_in_group(group);
        assert_eq!(in_group(0o4750, Some(7)), Some(0o750));
        assert_eq!(in_group(0o640, Some(8)), Some(0o600));
        assert_eq!(in_group(0o604, Some(8)), Some(0o600));
        assert_eq!(in_group(0o775, Some(8)), Some(0o755));
    }
}
