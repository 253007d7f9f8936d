//! A source that can be read only once, apart from its header.

use std::io::{self, Read};
use std::sync::Arc;

use super::provider::{Provider, Stream};
use crate::error::{Result, error};
use crate::memory::out_of_memory;
use crate::runtime::ForkSafeMutex;

#[derive(Clone)]
pub(super) struct Pipe(Arc<ForkSafeMutex<State>>);

struct State {
    inner: Box<dyn Read + Send>,
    /// The first bytes, which can be read again.
    kept: Vec<u8>,
    keeping: bool,
    consumed: u64,
}

impl Pipe {
    pub(super) fn new(inner: Box<dyn Read + Send>) -> Self {
        Self(Arc::new(ForkSafeMutex::new(State { inner, kept: Vec::new(), keeping: true, consumed: 0 })))
    }

    pub(super) fn stop_keeping(&self) {
        // If this fails, so does every read.
        let _ = self.0.with(|state| state.keeping = false);
    }

    /// Reads all that is left, and returns the length of the whole.
    pub(super) fn drain(&self) -> io::Result<u64> {
        self.0.with(|state| {
            state.keeping = false;
            io::copy(state, &mut io::sink())?;
            Ok(state.consumed)
        })?
    }
}

impl Provider for Pipe {
    fn len(&self) -> Option<u64> {
        None
    }

    fn open(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(PipeStream { pipe: self.clone(), position: 0 }))
    }
}

impl State {
    fn read_at(&mut self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        if position < self.kept.len() as u64 {
            return (&self.kept[position as usize..]).read(buffer);
        }
        let ahead = position.checked_sub(self.consumed);
        let ahead = ahead
            .ok_or_else(|| error!(InvalidState, "a stream is read once and in order, and this part has passed"))?;
        io::copy(&mut self.take(ahead), &mut io::sink())?;
        if self.consumed == position { self.read(buffer) } else { Ok(0) }
    }
}

impl Read for State {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        let bytes =
            buffer.get(..read).ok_or_else(|| error!(Io, "the stream reports more bytes than were asked for"))?;
        if self.keeping {
            self.kept.try_reserve(read).map_err(|_| out_of_memory(self.kept.len() + read))?;
            self.kept.extend_from_slice(bytes);
        }
        self.consumed += read as u64;
        Ok(read)
    }
}

struct PipeStream {
    pipe: Pipe,
    position: u64,
}

impl Read for PipeStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.pipe.0.with(|state| state.read_at(self.position, buffer))??;
        self.position += read as u64;
        Ok(read)
    }
}

impl Stream for PipeStream {
    fn skip(&mut self, bytes: u64) -> io::Result<()> {
        self.position = self.position.saturating_add(bytes);
        Ok(())
    }
}
