//! Memory that Python and the library lend each other.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::Arc;

use ndpress::{Array, Context, DType, Endianness, Error, ErrorKind, Memory, Order, Pinned, Strided};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pyo3::{Borrowed, ffi};

use crate::call::raise;

/// The contiguous bytes of a Python object.
///
/// Letting go of the last clone takes the GIL, so a caller keeps its own until it has that again.
#[derive(Clone)]
pub struct Bytes(Arc<PyUntypedBuffer>);

impl FromPyObject<'_, '_> for Bytes {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(&object)?;
        if !buffer.is_c_contiguous() {
            return Err(PyBufferError::new_err("the bytes are not contiguous"));
        }
        Ok(Self(Arc::new(buffer)))
    }
}

impl Bytes {
    /// Writable if the object is.
    pub fn memory(&self) -> Memory {
        let (start, len, writable) = (self.0.buf_ptr().cast(), self.0.len_bytes(), !self.0.readonly());
        // SAFETY: the exporter keeps the bytes in place until the buffer is released. As with NumPy's own calls, it
        // is for the user to keep other threads off them; the package passes no output that overlaps an input.
        unsafe { Memory::from_raw_parts(start, len, writable, self.clone()) }
    }
}

/// An array of any strides, given as its buffer, NumPy's name for its type, its shape and whether it is big-endian.
pub struct Elements {
    buffer: Arc<PyUntypedBuffer>,
    strided: Strided,
}

impl FromPyObject<'_, '_> for Elements {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (exporter, dtype, shape, big_endian): (Bound<'_, PyAny>, String, Vec<usize>, bool) = object.extract()?;
        let (buffer, dtype) = (PyUntypedBuffer::get(&exporter)?, dtype_named(&dtype).map_err(raise)?);
        // PyO3 takes no buffer of rank 0, so a scalar comes as one element.
        let buffer_shape = if shape.is_empty() { &[1] } else { &shape[..] };
        if buffer.shape() != buffer_shape || dtype.size() != Some(buffer.item_size()) || buffer.suboffsets().is_some() {
            return Err(PyBufferError::new_err(format!("the buffer does not hold {dtype} of shape {shape:?}")));
        }
        let endianness = if big_endian { Endianness::Big } else { Endianness::Little };
        let strided = Strided::new(dtype, &shape, &buffer.strides()[..shape.len()], endianness).map_err(raise)?;
        Ok(Self { buffer: Arc::new(buffer), strided })
    }
}

impl Elements {
    /// A read-only array over the same memory, or a copy if that is big-endian or has odd strides.
    pub fn array(&self) -> ndpress::Result<Array> {
        // SAFETY: the strides are the buffer's own, and the rest is as in `Bytes::memory`.
        let memory = unsafe { self.strided.borrow(self.buffer.buf_ptr().cast(), false, Arc::clone(&self.buffer)) };
        Context::global().import_array(&self.strided, memory)
    }
}

pub fn dtype_named(name: &str) -> ndpress::Result<DType> {
    DType::from_numpy_name(name).ok_or_else(|| Error::new(ErrorKind::Unsupported, format!("unknown type {name:?}")))
}

/// The library's memory, as a writable buffer of bytes.
#[pyclass(frozen, module = "ndpress._native")]
pub struct Block(Pinned);

impl Block {
    /// Takes over a fresh array that is dense in `order`, and copies any other.
    pub fn of(array: Array, order: Order) -> ndpress::Result<Self> {
        let array = if array.is_compressed() { array.decompress()? } else { array };
        let is_ready = array.layout().is_dense(order) && array.buffer().len() == array.len();
        if is_ready && array.buffer().is_writable() {
            return array.pin().map(Self);
        }
        Context::global().duplicate_array(&array, order)?.pin().map(Self)
    }
}

#[pymethods]
impl Block {
    unsafe fn __getbuffer__(this: Bound<'_, Self>, view: *mut ffi::Py_buffer, flags: c_int) -> PyResult<()> {
        let (start, len) = (this.get().0.as_ptr().cast(), this.get().0.byte_len() as ffi::Py_ssize_t);
        // SAFETY: Python passes a view to fill, which then holds this object and with it the memory.
        let status = unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, len, 0, flags) };
        if status == 0 { Ok(()) } else { Err(PyErr::fetch(this.py())) }
    }
}

/// A new `bytes` of at most `room` bytes. `fill` writes them and returns their number.
pub fn new_bytes<'py>(
    py: Python<'py>,
    room: usize,
    fill: impl FnOnce(&mut [u8]) -> PyResult<usize>,
) -> PyResult<Bound<'py, PyBytes>> {
    /// From this size on the pages are fresh, so that those which are never touched take no memory.
    const LARGE: usize = 32 << 20;
    /// A result that fills less than one part in so many is copied, to give the addresses back.
    const MOSTLY_UNUSED: usize = 8;

    // `bytes(n)` clears nothing that the system has cleared. Python shares the objects of fewer than two bytes.
    let bytes = py.get_type::<PyBytes>().call1((room.max(2),))?.cast_into::<PyBytes>()?;
    // SAFETY: the object has that many bytes and one more, and nothing else refers to it yet.
    let dst = unsafe { std::slice::from_raw_parts_mut(ffi::PyBytes_AsString(bytes.as_ptr()).cast(), room + 1) };
    prefer_huge_pages(dst);
    let len = fill(&mut dst[..room])?;
    if room < LARGE || len < room / MOSTLY_UNUSED {
        return Ok(if len == room.max(2) { bytes } else { PyBytes::new(py, &dst[..len]) });
    }
    dst[len] = 0;
    // SAFETY: this is `Py_SET_SIZE`, since the stable ABI has no call that shortens a `bytes`. It ends in a zero.
    unsafe { (*bytes.as_ptr().cast::<ffi::PyVarObject>()).ob_size = len as ffi::Py_ssize_t };
    Ok(bytes)
}

/// Faulting in small pages costs more than most codecs do.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(bytes: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = bytes.as_ptr().align_offset(HUGE_PAGE);
    if let Some(pages) = bytes.get_mut(skipped..).filter(|pages| pages.len() >= HUGE_PAGE) {
        // SAFETY: the range is ours. This is only advice, so a refusal does no harm.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len() / HUGE_PAGE * HUGE_PAGE, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: &mut [u8]) {}
