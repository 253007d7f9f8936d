//! What a forked child can use whatever the parent's other threads were doing, and what it must leave alone.
//!
//! A child has only the thread that forked, so a lock that another one held stays held. That includes the lock inside
//! `LazyLock` and `OnceLock`. So a static of the library is a [`Lazy`] if it never changes, and else a [`PerProcess`].

use std::ops::Deref;
use std::process;
use std::sync::{Arc, Mutex, PoisonError, TryLockError};

use arc_swap::ArcSwapOption;
use once_cell::race::OnceBox;

use crate::error::{Error, Result, error};

/// A value that is made on first use. Threads that come at once each make one, and all but one are dropped.
pub(crate) struct Lazy<T> {
    value: OnceBox<T>,
    make: fn() -> T,
}

impl<T> Lazy<T> {
    pub(crate) const fn new(make: fn() -> T) -> Self {
        Self { value: OnceBox::new(), make }
    }
}

impl<T> Deref for Lazy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.get_or_init(|| Box::new((self.make)()))
    }
}

/// A value that starts from its default in each process.
pub(crate) struct PerProcess<T>(ArcSwapOption<Owned<T>>);

struct Owned<T> {
    process: u32,
    value: Arc<T>,
}

impl<T: Default> PerProcess<T> {
    pub(crate) const fn new() -> Self {
        Self(ArcSwapOption::const_empty())
    }

    pub(crate) fn get(&self) -> Arc<T> {
        let process = process::id();
        loop {
            let current = self.0.load_full();
            if let Some(ours) = current.as_ref().filter(|owned| owned.process == process) {
                return Arc::clone(&ours.value);
            }
            self.0.compare_and_swap(&current, Some(Arc::new(Owned { process, value: Arc::default() })));
            // The parent's value may be in the middle of a change, so it cannot even be dropped.
            std::mem::forget(current);
        }
    }
}

/// A value that only the process which made it may use or drop, since it stands for a file that a child shares.
pub(crate) struct ProcessBound<T> {
    process: u32,
    /// There until it is taken or dropped.
    value: Option<T>,
}

impl<T> ProcessBound<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { process: process::id(), value: Some(value) }
    }

    pub(crate) fn get(&self) -> Result<&T> {
        self.value.as_ref().filter(|_| self.process == process::id()).ok_or_else(|| inherited(self.process))
    }

    pub(crate) fn get_mut(&mut self) -> Result<&mut T> {
        self.value.as_mut().filter(|_| self.process == process::id()).ok_or_else(|| inherited(self.process))
    }

    pub(crate) fn into_inner(mut self) -> Result<T> {
        self.value.take_if(|_| self.process == process::id()).ok_or_else(|| inherited(self.process))
    }
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if self.process != process::id() {
            std::mem::forget(self.value.take());
        }
    }
}

fn inherited(process: u32) -> Error {
    error!(InvalidState, "the output belongs to process {process}, which opened it; a forked child must open its own")
}

/// A mutex that a forked child never waits for in vain.
pub(crate) struct ForkSafeMutex<T> {
    /// The threads of each process queue here, so `value` is free unless the fork caught it in use.
    turn: PerProcess<Mutex<()>>,
    value: Mutex<T>,
}

impl<T> ForkSafeMutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { turn: PerProcess::new(), value: Mutex::new(value) }
    }

    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        let turn = self.turn.get();
        let _turn = turn.lock().unwrap_or_else(PoisonError::into_inner);
        let mut value = match self.value.try_lock() {
            Ok(value) => value,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => {
                return Err(error!(InvalidState, "another thread was reading this stream when the process forked"));
            }
        };
        Ok(work(&mut value))
    }
}
