//! The callbacks of readers and writers.

use std::ffi::c_void;
use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::sync::Arc;

use super::arg;
use super::error::{call_back, ndpress_error, ndpress_status};
use super::release::Loan;
use crate::error::{ErrorKind, Result, ensure};
use crate::format::{Input, Output, Progress, RangeRequest};

/// Reads the next bytes, up to `dst_len`, and stores in `*filled` how many; 0 means the end. It fails by returning a
/// status, best through `ndpress_error_set`.
pub type ndpress_read_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        dst: *mut c_void,
        dst_len: usize,
        filled: *mut usize,
        err: *mut *mut ndpress_error,
    ) -> ndpress_status,
>;

/// The same for the bytes from `offset`. Threads that use the reader at once may be in it at once.
pub type ndpress_read_at_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        offset: u64,
        dst: *mut c_void,
        dst_len: usize,
        filled: *mut usize,
        err: *mut *mut ndpress_error,
    ) -> ndpress_status,
>;

/// One range of a remote file: the `dst_len` bytes from `offset`, which lie inside the file.
#[repr(C)]
pub struct ndpress_range_request {
    pub offset: u64,
    pub dst: *mut c_void,
    pub dst_len: usize,
}

/// Fills each of the `count` requests whole, in parallel if it can, or fails. Nothing may write to them once it has
/// returned. Threads that use the reader at once may be in it at once.
pub type ndpress_fetch_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        requests: *const ndpress_range_request,
        count: usize,
        err: *mut *mut ndpress_error,
    ) -> ndpress_status,
>;

/// Writes all of `src`, or fails.
pub type ndpress_write_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        src: *const c_void,
        src_len: usize,
        err: *mut *mut ndpress_error,
    ) -> ndpress_status,
>;

/// Is told about once a MiB how many uncompressed bytes of one call are done, on the thread that made the call.
/// `total` is 0 if it is not known. Returning false makes the call fail with `NDPRESS_ERR_CANCELLED`.
pub type ndpress_progress_fn = Option<unsafe extern "C" fn(user: *mut c_void, done: u64, total: u64) -> bool>;

/// A closure as a stream.
struct Stream<F>(F);

impl<F: FnMut(&mut [u8]) -> Result<usize>> Read for Stream<F> {
    fn read(&mut self, dst: &mut [u8]) -> io::Result<usize> {
        Ok(self.0(dst)?)
    }
}

impl<F: FnMut(&[u8]) -> Result<()>> Write for Stream<F> {
    fn write(&mut self, src: &[u8]) -> io::Result<usize> {
        Ok(self.0(src).map(|()| src.len())?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn fill(
    dst: &mut [u8],
    read: impl FnOnce(*mut c_void, usize, &mut usize, *mut *mut ndpress_error) -> ndpress_status,
) -> Result<usize> {
    let (room, mut filled) = (dst.len(), 0);
    call_back("read", ErrorKind::Io, |err| read(dst.as_mut_ptr().cast(), room, &mut filled, err))?;
    ensure!(filled <= room, Io, "the read callback reports {filled} bytes, but was asked for {room} at most");
    Ok(filled)
}

// The callers of these functions vouch that the callback may be called as the header says, with the loan's `user`.

pub(super) unsafe fn stream_input(read: ndpress_read_fn, loan: Arc<Loan>) -> Result<Input> {
    let read = read.ok_or_else(|| arg::null("read"))?;
    Ok(Input::stream(Stream(move |dst: &mut [u8]| {
        // SAFETY: the callback is given what the header promises.
        fill(dst, |dst, room, filled, err| unsafe { read(loan.user(), dst, room, filled, err) })
    })))
}

pub(super) unsafe fn positioned_input(len: u64, read_at: ndpress_read_at_fn, loan: Arc<Loan>) -> Result<Input> {
    let read_at = read_at.ok_or_else(|| arg::null("read_at"))?;
    Ok(Input::positioned(len, move |offset, dst| {
        // SAFETY: the callback is given what the header promises.
        Ok(fill(dst, |dst, room, filled, err| unsafe { read_at(loan.user(), offset, dst, room, filled, err) })?)
    }))
}

pub(super) unsafe fn remote_input(len: u64, fetch: ndpress_fetch_fn, loan: Arc<Loan>) -> Result<Input> {
    let fetch = fetch.ok_or_else(|| arg::null("fetch"))?;
    Ok(Input::remote(len, move |requests| {
        let for_c = |request: &mut RangeRequest<'_>| ndpress_range_request {
            offset: request.offset,
            dst: request.dst.as_mut_ptr().cast(),
            dst_len: request.dst.len(),
        };
        let requests: Vec<_> = requests.iter_mut().map(for_c).collect();
        // SAFETY: the callback is given what the header promises.
        let call = |err| unsafe { fetch(loan.user(), requests.as_ptr(), requests.len(), err) };
        Ok(call_back("fetch", ErrorKind::Io, call)?)
    }))
}

pub(super) unsafe fn stream_output(write: ndpress_write_fn, loan: Arc<Loan>) -> Result<Output> {
    let write = write.ok_or_else(|| arg::null("write"))?;
    Ok(Output::stream(Stream(move |src: &[u8]| {
        // SAFETY: the callback is given what the header promises.
        call_back("write", ErrorKind::Io, |err| unsafe { write(loan.user(), src.as_ptr().cast(), src.len(), err) })
    })))
}

pub(super) unsafe fn observer(
    progress: ndpress_progress_fn,
    loan: Arc<Loan>,
) -> Result<impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static> {
    let progress = progress.ok_or_else(|| arg::null("progress"))?;
    Ok(move |now: Progress| {
        // SAFETY: the callback is given what the header promises.
        let go_on = unsafe { progress(loan.user(), now.done, now.total.unwrap_or(0)) };
        if go_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })
}
