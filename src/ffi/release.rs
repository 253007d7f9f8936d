//! What the caller lends: a `user` pointer with its release callback, and memory.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::arg;
use crate::error::{Result, error};
use crate::memory::Memory;

/// Tells you that ndpress is done with what you lent it. It runs once, on the thread that frees the last handle
/// that needs the loan, and never if the call that took it failed. It may be NULL.
pub type ndpress_release_fn = Option<unsafe extern "C" fn(user: *mut c_void)>;

/// What ndpress may do with borrowed memory: `NDPRESS_READ_ONLY` or `NDPRESS_WRITABLE`.
pub type ndpress_access = i32;

/// `ndpress_access`: calls that would write the memory fail.
pub const NDPRESS_READ_ONLY: ndpress_access = 0;
/// Calls that set elements write the memory.
pub const NDPRESS_WRITABLE: ndpress_access = 1;

/// A `user` pointer, which is released when this is dropped.
pub(super) struct Loan {
    user: *mut c_void,
    release: ndpress_release_fn,
    accepted: AtomicBool,
}

// SAFETY: the header says that callbacks may run on any thread.
unsafe impl Send for Loan {}
// SAFETY: as above.
unsafe impl Sync for Loan {}

impl Loan {
    /// Lends `user` to `take`. If that fails, `release` is never called.
    ///
    /// # Safety
    /// `release` may be called once with `user`, from any thread.
    pub(super) unsafe fn offer<T>(
        release: ndpress_release_fn,
        user: *mut c_void,
        take: impl FnOnce(Arc<Self>) -> Result<T>,
    ) -> Result<T> {
        let loan = Arc::new(Self { user, release, accepted: AtomicBool::new(false) });
        let taken = take(Arc::clone(&loan))?;
        loan.accepted.store(true, Ordering::Relaxed);
        Ok(taken)
    }

    pub(super) fn user(&self) -> *mut c_void {
        self.user
    }

    /// The memory that is on loan.
    ///
    /// # Safety
    /// The bytes allow `access` until the loan is released.
    pub(super) unsafe fn memory(
        self: Arc<Self>,
        data: *const c_void,
        len: usize,
        access: ndpress_access,
    ) -> Result<Memory> {
        arg::check_run(data.cast::<u8>(), len, "data")?;
        let writable = match access {
            NDPRESS_READ_ONLY => false,
            NDPRESS_WRITABLE => true,
            _ => {
                return Err(error!(InvalidArgument, "`access` is {access}, not NDPRESS_READ_ONLY or NDPRESS_WRITABLE"));
            }
        };
        // SAFETY: the caller vouches for the bytes, and dropping `self` releases them.
        Ok(unsafe { Memory::from_raw_parts(data.cast_mut().cast(), len, writable, self) })
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let (Some(release), true) = (self.release, *self.accepted.get_mut()) {
            // SAFETY: `offer`'s caller allows this one call.
            unsafe { release(self.user) };
        }
    }
}
