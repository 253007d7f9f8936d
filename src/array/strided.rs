//! Arrays over memory that another library has laid out, with strides in bytes.

use std::any::Any;

use super::{Array, Buffer, Layout, Order, copy, shape};
use crate::dtype::{DType, Endianness};
use crate::error::{Result, ensure, error};
use crate::kernel::swap::swap_bytes;
use crate::memory::Memory;
use crate::runtime::Runtime;

/// The bytes in one thread's job of swapping.
const SWAP_JOB: usize = 1 << 20;

/// Where another library keeps an array's elements, as Python's buffer protocol and NumPy describe that.
///
/// [`Context::import_array`](crate::Context::import_array) makes an array of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Strided {
    dtype: DType,
    width: usize,
    endianness: Endianness,
    /// The largest power of two that divides the width and every stride.
    unit: usize,
    /// Counts in units, from the lowest element.
    layout: Layout,
    byte_len: usize,
}

impl Strided {
    /// Describes elements of a fixed width. The strides count **bytes**, and may be zero, negative or odd.
    pub fn new(dtype: DType, shape: &[usize], byte_strides: &[isize], endianness: Endianness) -> Result<Self> {
        let width = dtype.width()?;
        let is_empty = shape::byte_count(shape, width)? == 0;
        // A dimension that is never stepped along may have any stride.
        let steps = || shape.iter().zip(byte_strides).filter(|&(&size, _)| size > 1 && !is_empty);
        let unit = 1 << steps().fold(width, |bits, (_, stride)| bits | stride.unsigned_abs()).trailing_zeros();
        let strides: Vec<isize> = byte_strides.iter().map(|stride| stride / unit as isize).collect();

        // Negative strides reach below the first element.
        let offset = steps().filter(|&(_, &stride)| stride < 0).fold(0usize, |sum, (size, stride)| {
            sum.saturating_add((size - 1).saturating_mul(stride.unsigned_abs() / unit))
        });
        let mut layout = Layout::new(shape, &strides, offset, Order::C)?;
        if layout.is_dense(Order::F) && !layout.is_dense(Order::C) {
            layout = Layout::new(shape, &strides, offset, Order::F)?;
        }
        let units = if is_empty { 0 } else { layout.span().end - 1 + width / unit };
        Ok(Self { dtype, width, endianness, unit, byte_len: shape::byte_count(&[units], unit)?, layout })
    }

    /// The same with strides that count elements, in this machine's byte order.
    pub(crate) fn of_elements(dtype: DType, shape: &[usize], strides: &[isize]) -> Result<Self> {
        let width = dtype.width()? as isize;
        let in_bytes = |(&size, &stride): (&usize, &isize)| match stride.checked_mul(width) {
            Some(bytes) => Ok(bytes),
            None if size <= 1 || shape.contains(&0) => Ok(0),
            None => Err(error!(Limit, "the stride {stride} overflows: its bytes do not fit in 63 bits")),
        };
        let byte_strides = shape.iter().zip(strides).map(in_bytes).collect::<Result<Vec<_>>>()?;
        Self::new(dtype, shape, &byte_strides, Endianness::Little)
    }

    /// The bytes from the start of the lowest element to the end of the highest.
    pub fn byte_len(&self) -> usize {
        self.byte_len
    }

    /// How many of those lie before the element whose indices are all zero.
    pub fn first_element(&self) -> usize {
        self.layout.offset() * self.unit
    }

    /// Whether an array can share the memory. It cannot if that is big-endian, or a stride is not a whole number of
    /// elements.
    pub fn is_shareable(&self) -> bool {
        self.unit == self.width && !self.needs_swapping()
    }

    /// Borrows the [`byte_len`](Self::byte_len) bytes around the element whose indices are all zero.
    ///
    /// # Safety
    /// Those bytes and `owner` meet the terms of [`Memory::from_raw_parts`].
    #[allow(unsafe_code)]
    pub unsafe fn borrow(&self, first_element: *mut u8, writable: bool, owner: impl Any + Send + Sync) -> Memory {
        let start = first_element.wrapping_sub(self.first_element());
        // SAFETY: the caller vouches for the bytes.
        unsafe { Memory::from_raw_parts(start, self.byte_len, writable, owner) }
    }

    pub(crate) fn import(&self, runtime: &Runtime, memory: Memory) -> Result<Array> {
        let (have, need) = (memory.len(), self.byte_len);
        ensure!(have == need, InvalidArgument, "the memory has {have} bytes, but the elements span {need}");
        if self.is_shareable() {
            return Ok(self.share(memory));
        }
        let (shape, order) = (self.layout.shape(), self.layout.order());
        let elements = Memory::filled(shape::byte_count(shape, self.width)?, |dst| {
            copy::gather(runtime, self.unit, &self.units_in_order()?, &memory, dst)?;
            if self.needs_swapping() { self.swap(runtime, dst) } else { Ok(()) }
        })?;
        Array::from_memory(self.dtype, shape, order, elements)
    }

    /// An array over `memory`, which has `byte_len` bytes that can be shared.
    pub(crate) fn share(&self, memory: Memory) -> Array {
        let array = Buffer::new(self.dtype, memory).and_then(|buffer| Array::new(buffer, self.layout.clone()));
        array.expect("the layout spans the memory")
    }

    /// The units of all elements, slowest dimension first.
    fn units_in_order(&self) -> Result<Layout> {
        let mut axes = self.layout.order().axes(self.layout.rank());
        axes.retain(|&axis| self.layout.shape()[axis] != 1);
        let elements = self.layout.select(&axes);
        let shape = [elements.shape(), &[self.width / self.unit]].concat();
        Layout::new(&shape, &[elements.strides(), &[1]].concat(), elements.offset(), Order::C)
    }

    fn needs_swapping(&self) -> bool {
        self.endianness == Endianness::Big && self.width > 1
    }

    fn swap(&self, runtime: &Runtime, elements: &mut [u8]) -> Result<()> {
        let number_width = if self.dtype.is_complex() { self.width / 2 } else { self.width };
        runtime.for_each(
            elements.chunks_mut(SWAP_JOB),
            || (),
            |(), numbers| {
                swap_bytes(runtime.level(), number_width, numbers);
                Ok(())
            },
        )
    }
}
