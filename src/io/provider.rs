//! What each kind of source implements.

use std::io::{self, Read};

use crate::error::Result;

/// The bytes behind a source: a file, memory, a pipe, callbacks or a zip entry.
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
