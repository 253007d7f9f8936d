//! Stopping a long call on memory, which has no progress callback.

use std::cell::Cell;

use crate::error::{Result, ensure};

thread_local! {
    static SHOULD_STOP: Cell<Option<fn() -> bool>> = const { Cell::new(None) };
}

/// Runs `work`. The built-in codecs that it calls on this thread ask `should_stop` about once a MiB, and fail with
/// [`Cancelled`](crate::ErrorKind::Cancelled) if it says so.
///
/// A cancelled call leaves its destination unspecified, even one that decodes in place.
///
/// ```
/// use ndpress::{Array, Context, DType, ErrorKind, Order};
///
/// let (codec, array) = (Context::global().codec("GZIP")?, Array::zeros(DType::Float32, &[1 << 22], Order::C)?);
/// let outcome = ndpress::cancellable(|| true, || codec.compress(&array));
/// assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
/// # Ok::<(), ndpress::Error>(())
/// ```
pub fn cancellable<T>(should_stop: fn() -> bool, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<fn() -> bool>);
    impl Drop for Restore {
        fn drop(&mut self) {
            SHOULD_STOP.set(self.0);
        }
    }
    let _outer = Restore(SHOULD_STOP.replace(Some(should_stop)));
    work()
}

/// Fails if this thread's call is to stop.
pub(super) fn check() -> Result<()> {
    ensure!(!SHOULD_STOP.get().is_some_and(|should_stop| should_stop()), Cancelled, "cancelled by the caller");
    Ok(())
}
