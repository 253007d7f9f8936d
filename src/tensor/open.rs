//! One tensor of any format, opened for reading: arrays, boxes and orders on top of a [`TensorSource`].

use super::info::TensorInfo;
use super::source::TensorSource;
use crate::array::{Array, Buffer, Layout, Order, copy};
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::memory::Memory;
use crate::runtime::Runtime;

pub(crate) struct OpenTensor<'a> {
    pub info: &'a TensorInfo,
    pub source: Box<dyn TensorSource + 'a>,
    pub runtime: &'a Runtime,
}

impl OpenTensor<'_> {
    /// A plain array with the stored strides, if those are dense.
    pub(crate) fn decoded(mut self) -> Result<Array> {
        let len = self.runtime.admit(self.info.byte_len as u64)?;
        let memory = Memory::filled(len, |dst| self.source.fill(dst))?;
        // Only strings can be refused here.
        self.info.array(memory).map_err(|error| error!(Corrupt, "{error}"))
    }

    /// A compressed array, if the tensor has a codec.
    pub(crate) fn compressed(mut self) -> Result<Array> {
        self.source.compressed()?.map_or_else(|| self.decoded(), Ok)
    }

    /// A compressed array if it was written as one, and otherwise a plain one.
    pub(crate) fn into_array(self) -> Result<Array> {
        if self.source.is_compressed_array() { self.compressed() } else { self.decoded() }
    }

    /// Whether [`fill`](Self::fill) in `order` gives the bytes as they are stored.
    pub(crate) fn is_stored_in(&self, order: Order) -> Result<bool> {
        Ok(match self.info.dtype {
            DType::Opaque => true,
            DType::Utf8 => false,
            _ => Layout::dense_along(&self.info.shape, &self.info.axes, order)?.is_dense(order),
        })
    }

    /// Fills `dst`, which has the tensor's `byte_len`, in `order`. An uninterpreted type comes as it is stored.
    pub(crate) fn fill(mut self, order: Order, dst: &mut [u8]) -> Result<()> {
        let info = self.info;
        match info.dtype {
            DType::Opaque => self.source.fill(dst),
            DType::Utf8 => self.decoded()?.copy_to(order, dst),
            _ => self.fill_box(&vec![0; info.shape.len()], &info.shape, order, dst),
        }
    }

    /// Fills `dst`, which has exactly the room, with a box that lies inside the tensor, in `order`.
    pub(crate) fn fill_box(&mut self, start: &[usize], shape: &[usize], order: Order, dst: &mut [u8]) -> Result<()> {
        let stored = Layout::dense_along(shape, &self.info.axes, order)?;
        if stored.is_dense(order) {
            return self.fill_stored_box(start, shape, dst);
        }
        let len = self.runtime.admit(dst.len() as u64)?;
        let memory = Memory::filled(len, |dst| self.fill_stored_box(start, shape, dst))?;
        let from = stored.permute(&order.axes(shape.len()))?;
        copy::gather(self.runtime, self.info.dtype.width()?, &from, &memory, dst)
    }

    /// A box that lies inside the tensor, as an array that is dense along the stored axes.
    pub(crate) fn read_box(mut self, start: &[usize], shape: &[usize], byte_len: usize) -> Result<Array> {
        let len = self.runtime.admit(byte_len as u64)?;
        let memory = Memory::filled(len, |dst| self.fill_stored_box(start, shape, dst))?;
        Array::new(Buffer::new(self.info.dtype, memory)?, Layout::dense_along(shape, &self.info.axes, self.info.order)?)
    }

    /// Reads and decodes everything, and keeps nothing.
    pub(crate) fn check(mut self) -> Result<()> {
        self.source.for_each_piece(&mut |_| Ok(()))
    }

    fn fill_stored_box(&mut self, start: &[usize], shape: &[usize], dst: &mut [u8]) -> Result<()> {
        if shape == self.info.shape {
            return self.source.fill(dst);
        }
        if dst.is_empty() {
            return Ok(());
        }
        self.source.fill_box(&self.info.along_axes(start), &self.info.along_axes(shape), dst)
    }
}
