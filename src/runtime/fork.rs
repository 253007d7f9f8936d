//! Statics that a forked child can use, whatever the parent's other threads were doing.
//!
//! A child has only the thread that forked, so a lock that another one held stays held. That includes the lock inside
//! `LazyLock` and `OnceLock`. So a static of the library is a [`Lazy`] if it never changes, and else a [`PerProcess`].

use std::ops::Deref;
use std::process;
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use once_cell::race::OnceBox;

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
