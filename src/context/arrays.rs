//! Copies and conversions on a context's threads. The methods of [`Array`] itself work on the calling thread.

use super::Context;
use crate::array::{Array, Order, Strided};
use crate::dtype::DType;
use crate::error::Result;
use crate::memory::Memory;

impl Context {
    /// [`Array::copy_to`] on this context's threads.
    pub fn copy_array(&self, array: &Array, order: Order, dst: &mut [u8]) -> Result<()> {
        array.copy_on(&self.runtime(), order, dst)
    }

    /// [`Array::duplicate`] on this context's threads.
    pub fn duplicate_array(&self, array: &Array, order: Order) -> Result<Array> {
        array.duplicate_on(&self.runtime(), order)
    }

    /// [`Array::to_dtype`] on this context's threads.
    pub fn convert_array(&self, array: &Array, dtype: DType) -> Result<Array> {
        array.convert_on(&self.runtime(), dtype)
    }

    /// An array of the elements that `strided` places in `memory`, which has exactly its
    /// [`byte_len`](Strided::byte_len). It shares the memory [if it can](Strided::is_shareable), and is otherwise a
    /// dense copy.
    ///
    /// ```
    /// use ndpress::{Context, DType, Endianness, Memory, Strided};
    ///
    /// // Big-endian int16 in records of 3 bytes, last first.
    /// let strided = Strided::new(DType::Int16, &[2], &[-3], Endianness::Big)?;
    /// let array = Context::global().import_array(&strided, Memory::copy_of(&[0, 7, 0xFF, 1, 0])?)?;
    /// assert_eq!(array.to_vec::<i16>()?, [256, 7]);
    /// # Ok::<(), ndpress::Error>(())
    /// ```
    pub fn import_array(&self, strided: &Strided, memory: Memory) -> Result<Array> {
        strided.import(&self.runtime(), memory)
    }
}
