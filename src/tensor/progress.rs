//! Telling the caller how far a call has come, and letting them stop it.

use std::cell::{Cell, OnceCell};
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::error::{Result, ensure};

/// How far one call has come, in uncompressed bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes so far.
    pub done: u64,
    /// The bytes of the whole call, if they are known.
    pub total: Option<u64>,
}

pub(crate) type Observer = Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>;

/// Counts the bytes of one call, on the calling thread.
pub(crate) struct Meter {
    observer: Option<Observer>,
    done: Cell<u64>,
    total: Option<u64>,
    muted: OnceCell<Box<Meter>>,
}

impl Meter {
    pub(crate) fn new(observer: Option<&Observer>, total: Option<u64>) -> Self {
        Self { observer: observer.cloned(), done: Cell::new(0), total, muted: OnceCell::new() }
    }

    /// For a part of a call that has done `done` bytes already.
    pub(crate) fn after(self, done: u64) -> Self {
        Self { done: Cell::new(done), ..self }
    }

    pub(crate) fn silent() -> Self {
        Self::new(None, None)
    }

    /// A silent meter that lives as long as this one, for reading bytes that are not the call's own.
    pub(crate) fn muted(&self) -> &Self {
        self.muted.get_or_init(|| Box::new(Self::silent()))
    }

    pub(crate) fn done(&self) -> u64 {
        self.done.get()
    }

    /// Counts bytes that a [later part](Self::after) has told of.
    pub(crate) fn skip(&self, bytes: usize) {
        self.done.set(self.done().saturating_add(bytes as u64));
    }

    pub(crate) fn advance(&self, bytes: usize) -> Result<()> {
        self.skip(bytes);
        let progress = Progress { done: self.done(), total: self.total.map(|total| total.max(self.done())) };
        let stop = self.observer.as_ref().is_some_and(|observer| observer(progress).is_break());
        ensure!(!stop, Cancelled, "cancelled by the progress callback");
        Ok(())
    }
}
