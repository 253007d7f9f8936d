//! Text and bytes on their way to C: lent by a handle, or given away in one of their own.

use std::ffi::c_char;

use super::arg;
use super::error::{ndpress_error, ndpress_status};
use super::guard::{free, guard, peek};
use crate::error::Result;
use crate::memory::Memory;

/// Text that a handle lends out. It may hold NUL, is followed by one, and stays in place when this is moved.
pub(super) struct Text(Vec<u8>);

impl Text {
    pub(super) fn new(text: impl AsRef<[u8]>) -> Self {
        Self([text.as_ref(), b"\0"].concat())
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.0[..self.0.len() - 1]
    }

    pub(super) fn as_ptr(&self) -> *const c_char {
        self.0.as_ptr().cast()
    }
}

/// Bytes or text that a call hands to you. They never change.
pub struct ndpress_bytes {
    memory: Memory,
    /// Without the NUL that follows text.
    len: usize,
}

impl ndpress_bytes {
    /// A copy of `text`, followed by a NUL.
    pub(super) fn text(text: impl AsRef<[u8]>) -> Result<Self> {
        let (text, len) = (text.as_ref(), text.as_ref().len());
        let mut memory = Memory::zeroed(len + 1)?;
        memory.as_mut_slice()?[..len].copy_from_slice(text);
        Ok(Self { memory, len })
    }
}

impl From<Memory> for ndpress_bytes {
    fn from(memory: Memory) -> Self {
        Self { len: memory.len(), memory }
    }
}

impl From<Vec<u8>> for ndpress_bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Memory::from_vec(bytes).into()
    }
}

/// ==== Bytes ====
///
/// The first byte. If the call that made `bytes` gives text, a NUL follows the last one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_bytes_data(bytes: *const ndpress_bytes) -> *const c_char {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(bytes, |bytes| bytes.memory.as_ptr().cast()) }
}

/// The number of bytes, without the NUL that follows text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_bytes_len(bytes: *const ndpress_bytes) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(bytes, |bytes| bytes.len) }
}

/// Releases the bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_bytes_free(bytes: *mut ndpress_bytes) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { free(bytes) }
}

/// [`guard`] for a call that may have no text to give. `*out` is then NULL, as it is after a failure.
pub(super) unsafe fn optional_text(
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
    call: impl FnOnce() -> Result<Option<String>>,
) -> ndpress_status {
    // SAFETY: the caller passes on its own arguments.
    unsafe {
        guard(err, || {
            let out = arg::out(out, "out")?.write(std::ptr::null_mut());
            if let Some(text) = call()? {
                *out = Box::into_raw(Box::new(ndpress_bytes::text(text)?));
            }
            Ok(())
        })
    }
}
