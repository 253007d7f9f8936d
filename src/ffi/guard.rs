//! The frames that exports run in. No panic gets past them.
//!
//! # Safety
//! As in [`arg`]: each pointer is NULL, or what the header asks for.

use std::panic::{self, AssertUnwindSafe};
use std::ptr::{self, NonNull};

use super::arg;
use super::error::{NDPRESS_OK, ndpress_error, ndpress_status};
use crate::error::{Result, error};

/// Runs a call that can fail, and turns its outcome into a status and `*err`.
pub(super) unsafe fn guard(err: *mut *mut ndpress_error, call: impl FnOnce() -> Result<()>) -> ndpress_status {
    let outcome = panic::catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(error!(Internal, "a bug in ndpress: {}", message.unwrap_or("it panicked")))
    });
    // SAFETY: see the module's comment.
    unsafe {
        arg::put(err, ptr::null_mut());
        outcome.map_or_else(|error| ndpress_error::from(&error).report(err), |()| NDPRESS_OK)
    }
}

/// [`guard`] for a call that gives one value, through the parameter `name`.
pub(super) unsafe fn answer<T>(
    (out, name): (*mut T, &str),
    err: *mut *mut ndpress_error,
    call: impl FnOnce() -> Result<T>,
) -> ndpress_status {
    // SAFETY: see the module's comment.
    unsafe {
        guard(err, || {
            arg::out(out, name)?;
            out.write(call()?);
            Ok(())
        })
    }
}

/// [`guard`] for a call that makes a handle, or anything that converts to one. After a failure `*out` is NULL.
pub(super) unsafe fn create<H, T: Into<H>>(
    out: *mut *mut H,
    err: *mut *mut ndpress_error,
    call: impl FnOnce() -> Result<T>,
) -> ndpress_status {
    // SAFETY: see the module's comment.
    unsafe { create_raw(out, err, || Ok(NonNull::from(Box::leak(Box::new(call()?.into()))))) }
}

/// [`create`] for a call that allocates its result by itself.
pub(super) unsafe fn create_raw<H>(
    out: *mut *mut H,
    err: *mut *mut ndpress_error,
    call: impl FnOnce() -> Result<NonNull<H>>,
) -> ndpress_status {
    // SAFETY: see the module's comment.
    unsafe {
        let status = answer((out, "out"), err, || Ok(call()?.as_ptr()));
        if status != NDPRESS_OK {
            arg::put(out, ptr::null_mut());
        }
        status
    }
}

/// Runs a call that has no status. A NULL handle gives 0, false or NULL.
pub(super) unsafe fn peek<'a, H: 'a, T: Default>(handle: *const H, call: impl FnOnce(&'a H) -> T) -> T {
    // SAFETY: see the module's comment.
    let handle = unsafe { handle.as_ref() };
    panic::catch_unwind(AssertUnwindSafe(|| handle.map(call))).ok().flatten().unwrap_or_default()
}

/// Drops a handle that [`create`] made.
pub(super) unsafe fn free<H>(handle: *mut H) {
    if !handle.is_null() {
        // SAFETY: see the module's comment; this is the handle's last use.
        let handle = unsafe { Box::from_raw(handle) };
        // There is nobody to tell, and the panic hook has printed it.
        let _ = panic::catch_unwind(AssertUnwindSafe(|| drop(handle)));
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::super::error::{NDPRESS_ERR_INTERNAL, ndpress_error_free, ndpress_error_message};
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        let (mut out, mut err) = (ptr::dangling_mut::<u8>(), ptr::null_mut());
        // SAFETY: both pointers are to locals, and `err` is freed last.
        unsafe {
            let status = create(&mut out, &mut err, || -> Result<u8> { panic!("index {} is too large", 7) });
            assert_eq!((status, out), (NDPRESS_ERR_INTERNAL, ptr::null_mut()));
            assert_eq!(CStr::from_ptr(ndpress_error_message(err)), c"a bug in ndpress: index 7 is too large");
            ndpress_error_free(err);
        }
    }
}
