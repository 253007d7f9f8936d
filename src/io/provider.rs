//! What each kind of source implements.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use crate::error::Result;

/// The bytes behind a source: a file, memory, a pipe, callbacks or a zip entry.
pub(crate) trait Provider: Send + Sync {
    /// `None` for a pipe.
    fn len(&self) -> Option<u64>;

    /// Reads from the start.
    fn open(&self) -> Result<Box<dyn Stream>>;

    /// Learns of ranges that are about to be read. Only a remote source looks at them.
    fn announce(&self, _ranges: Ranges<'_>) -> Announcement {
        Announcement(None)
    }
}

pub(crate) type Ranges<'a> = &'a mut dyn Iterator<Item = Range<u64>>;

/// A source expects the ranges to be read for as long as this lives.
#[must_use]
pub(crate) struct Announcement(#[expect(dead_code, reason = "held for its drop")] Option<Arc<[Range<u64>]>>);

impl Announcement {
    pub(super) fn of(ranges: Arc<[Range<u64>]>) -> Self {
        Self(Some(ranges))
    }
}

/// Fills a buffer from an offset, and returns how much it read.
pub(crate) type ReadAt = Arc<dyn Fn(u64, &mut [u8]) -> io::Result<usize> + Send + Sync>;

/// Reads a [`Provider`] forwards.
pub(crate) trait Stream: Read + Send {
    fn skip(&mut self, bytes: u64) -> io::Result<()> {
        io::copy(&mut self.take(bytes), &mut io::sink()).map(drop)
    }

    /// A way for any thread to read the same bytes, if they are a local file's.
    fn for_any_thread(&self) -> Option<ReadAt> {
        None
    }
}
