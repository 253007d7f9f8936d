//! What HDF5 calls: the two exports of a plug-in, and the filter's callbacks.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;
use std::{mem, slice};

use ndpress::{Error, ErrorKind, Result, hdf5};

use crate::chunk::{Decoding, Encoding};
use crate::dataset;
use crate::host::{Host, Id};

/// `H5PL_TYPE_FILTER`.
const PLUGIN_IS_FILTER: c_int = 0;
/// `H5Z_FLAG_REVERSE`.
const DECODE: c_uint = 0x100;

/// `H5Z_class2_t`.
#[repr(C)]
struct FilterClass {
    version: c_int,
    id: c_int,
    encoder_present: c_uint,
    decoder_present: c_uint,
    name: &'static c_char,
    can_apply: Option<unsafe extern "C" fn(Id, Id, Id) -> c_int>,
    set_local: unsafe extern "C" fn(Id, Id, Id) -> c_int,
    filter: unsafe extern "C" fn(c_uint, usize, *const c_uint, usize, *mut usize, *mut *mut c_void) -> usize,
}

static CLASS: FilterClass = FilterClass {
    version: 1,
    id: hdf5::FILTER_ID as c_int,
    encoder_present: 1,
    decoder_present: 1,
    // SAFETY: the pointer is to a literal.
    name: unsafe { &*c"ndpress".as_ptr() },
    can_apply: None,
    set_local,
    filter,
};

#[unsafe(no_mangle)]
extern "C" fn H5PLget_plugin_type() -> c_int {
    PLUGIN_IS_FILTER
}

#[unsafe(no_mangle)]
extern "C" fn H5PLget_plugin_info() -> *const c_void {
    (&raw const CLASS).cast()
}

/// Runs a callback's body. A failure goes on the host's error stack, and no panic gets past.
fn guard<T>(call: impl FnOnce() -> Result<T>) -> Option<T> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    let outcome = outcome.unwrap_or_else(|_| Err(Error::new(ErrorKind::Internal, "a bug: the filter panicked")));
    if let Err(error) = &outcome
        && let Some(host) = Host::caller()
    {
        host.report(&format!("ndpress: {error}"));
    }
    outcome.ok()
}

/// Checks the user's parameters, and adds those that describe the new dataset.
unsafe extern "C" fn set_local(properties: Id, datatype: Id, _space: Id) -> c_int {
    let outcome = guard(|| match Host::caller() {
        Some(host) => dataset::describe(&host, properties, datatype),
        None => Err(Error::new(ErrorKind::Unsupported, "the caller does not export HDF5's functions")),
    });
    if outcome.is_some() { 0 } else { -1 }
}

/// Replaces the `len` bytes at `*buffer` and returns the new length, or else returns 0 and changes nothing.
unsafe extern "C" fn filter(
    flags: c_uint,
    parameter_count: usize,
    parameters: *const c_uint,
    len: usize,
    capacity: *mut usize,
    buffer: *mut *mut c_void,
) -> usize {
    // SAFETY: HDF5 passes that many parameters and bytes. It may pass NULL for none.
    let (parameters, src) = unsafe { (items(parameters, parameter_count), items((*buffer).cast::<u8>(), len)) };
    let outcome = guard(|| {
        if flags & DECODE == 0 {
            let encoding = Encoding::new(parameters, src)?;
            Buffer::filled(encoding.bound()?, |dst| encoding.run(dst))
        } else {
            let decoding = Decoding::new(parameters, src)?;
            Buffer::filled(decoding.len(), |dst| decoding.run(dst))
        }
    });
    let Some((result, len)) = outcome else { return 0 };
    // SAFETY: both places are valid, and HDF5's buffers come from `malloc` and go to `free`.
    unsafe {
        libc::free(*buffer);
        (*buffer, *capacity) = (result.start.as_ptr(), result.capacity);
    }
    mem::forget(result);
    len
}

/// # Safety
/// Unless `count` is 0, `first` points to that many items.
unsafe fn items<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller vouches for it.
    if count == 0 { &[] } else { unsafe { slice::from_raw_parts(first, count) } }
}

/// Memory that HDF5 can take over.
struct Buffer {
    start: NonNull<c_void>,
    capacity: usize,
}

impl Buffer {
    /// A buffer, and the number of its bytes that `fill` says it wrote.
    fn filled(capacity: usize, fill: impl FnOnce(&mut [u8]) -> Result<usize>) -> Result<(Self, usize)> {
        // SAFETY: any size may be asked for.
        let start = NonNull::new(unsafe { libc::calloc(capacity.max(1), 1) }).ok_or_else(|| {
            Error::new(ErrorKind::OutOfMemory, format!("out of memory: could not allocate {capacity} bytes"))
        })?;
        let buffer = Self { start, capacity };
        // SAFETY: these bytes were just allocated and cleared.
        let len = fill(unsafe { slice::from_raw_parts_mut(start.as_ptr().cast(), capacity) })?;
        Ok((buffer, len))
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the memory came from `calloc`, and is not used again.
        unsafe { libc::free(self.start.as_ptr()) }
    }
}
