//! Reserves a new file's blocks ahead of its writes, which then take a third less time on ext4.

use std::fs::File;
use std::io;

use super::system;

/// A shorter file gains nothing.
const LEAST_LEN: u64 = 2 << 20;
/// A file is taken to double, but by no more than this at a time.
const MOST_AHEAD: u64 = 64 << 20;

#[derive(Default)]
pub(super) struct Reservation {
    is_wanted: bool,
    /// The file's length does not show it.
    end: u64,
}

impl Reservation {
    /// When a rename replaces a file, ext4 first writes out the new one's data, so that a power cut leaves one of the
    /// two. It does not do that for reserved blocks. So a file that `replaces` another gets none, unless it is synced.
    pub(super) fn new(replaces: bool, sync: bool) -> Self {
        Self { is_wanted: sync || !replaces, end: 0 }
    }

    /// Comes before a write that makes the file `len` bytes long.
    pub(super) fn cover(&mut self, file: &File, len: u64) {
        if self.is_wanted && len > self.end.max(LEAST_LEN) {
            let start = std::mem::replace(&mut self.end, len + len.min(MOST_AHEAD));
            // If the disk is too full for this, the writes may still fit, and say so if they do not.
            self.is_wanted = system::reserve(file, start..self.end);
        }
    }

    /// Gives back what lies beyond the file's `len` bytes, and reserves no more.
    pub(super) fn release(&mut self, file: &File, len: u64) -> io::Result<()> {
        if std::mem::take(self).end > len { system::unless_unsupported(file.set_len(len)) } else { Ok(()) }
    }
}
