//! Compressing buffers and arrays.

use super::Coder;
use crate::array::{Array, Buffer, CodecKind, Compressed, Decoder, Descriptor, Layout, Order, refuse_compressed};
use crate::dtype::{DType, Element};
use crate::error::{Result, ensure};
use crate::memory::Memory;

impl Coder {
    /// A compressed copy of `array`, dense in the array's own order. Views are fine.
    pub fn compress(&self, array: &Array) -> Result<Array> {
        refuse_compressed(array.compressed().as_ref())?;
        let layout = Layout::dense(array.shape(), array.order())?;
        let axes = array.order().axes(array.rank());
        let stored = layout.permute(&axes)?;
        let compressed = array
            .with_dense(self.runtime(), &axes, |src| self.encode_compressed(array.dtype(), stored.shape(), src))??;
        Array::new(Buffer::from_compressed(array.dtype(), compressed), layout)
    }

    /// Swaps the array's elements for their payload. A view is refused.
    ///
    /// Views of the array stay attached, and from now on read what the payload decodes to. Borrowed memory
    /// is released, never written. After a failure the array is unchanged.
    pub fn compress_in_place(&self, array: &Array) -> Result<()> {
        let axes = array.layout().dense_axes().filter(|_| !array.is_view());
        ensure!(
            axes.is_some(),
            InvalidState,
            "a view cannot be compressed in place; compress a copy of it, or its source"
        );
        let stored = array.layout().permute(&axes.unwrap_or_default())?;
        array.buffer().compress_with(|src| self.encode_compressed(array.dtype(), stored.shape(), src))
    }

    /// A compressed copy of `buffer`.
    pub fn compress_buffer(&self, buffer: &Buffer) -> Result<Buffer> {
        Ok(self.compress(&buffer.to_array())?.buffer().clone())
    }

    /// [`compress_in_place`](Self::compress_in_place) for a buffer.
    pub fn compress_buffer_in_place(&self, buffer: &Buffer) -> Result<()> {
        self.compress_in_place(&buffer.to_array())
    }

    /// Compresses raw values into an array of shape `[1, n]`, as ND4J does.
    pub fn compress_vector<T: Element>(&self, values: &[T]) -> Result<Array> {
        self.compress_bytes(T::DTYPE, &[1, values.len()], Order::C, bytemuck::cast_slice(values))
    }

    /// Compresses raw values, which are already in `order`, into an array of that shape.
    pub fn compress_values<T: Element>(&self, values: &[T], shape: &[usize], order: Order) -> Result<Array> {
        self.compress_bytes(T::DTYPE, shape, order, bytemuck::cast_slice(values))
    }

    /// [`compress_values`](Self::compress_values) for the bytes of any fixed-width type, at any alignment.
    pub fn compress_bytes(&self, dtype: DType, shape: &[usize], order: Order, bytes: &[u8]) -> Result<Array> {
        dtype.width()?;
        let layout = Layout::dense(shape, order)?;
        let compressed = self.encode_compressed(dtype, layout.permute(&order.axes(shape.len()))?.shape(), bytes)?;
        Array::new(Buffer::from_compressed(dtype, compressed), layout)
    }

    fn encode_compressed(&self, dtype: DType, shape: &[usize], src: &[u8]) -> Result<Compressed> {
        let count = shape.iter().product();
        if dtype != DType::Utf8 {
            let payload = self.encode_new(dtype, shape, src)?;
            return Ok(attach(Ok(self.clone()), self.describe(dtype, count, payload.len())?, shape, payload));
        }
        ensure!(self.takes(dtype), Unsupported, "{} does not take strings", self.name());
        let payload = self.encode_new(DType::UInt8, &[src.len()], src)?;
        let of_bytes = self.describe(DType::UInt8, src.len(), payload.len())?;
        let descriptor = Descriptor { count, element_size: 0, dtype: Some(dtype), ..of_bytes };
        Ok(attach(Ok(self.clone()), descriptor, shape, payload))
    }

    /// [`accepts`](Self::accepts), also for the types that a lossless codec sees as bytes.
    pub(crate) fn takes(&self, dtype: DType) -> bool {
        match dtype.size() {
            Some(_) => self.accepts(dtype),
            None => self.kind() == CodecKind::Lossless && self.accepts(DType::UInt8),
        }
    }

    fn describe(&self, dtype: DType, count: usize, compressed_len: usize) -> Result<Descriptor> {
        let descriptor = Descriptor::new(&self.name(), self.kind(), dtype, count, compressed_len)?;
        Ok(Descriptor { built_in: self.is_built_in(), options: self.settings().to_vec(), ..descriptor })
    }
}

/// Joins a payload of elements in `shape` to its codec. If the codec is unknown, decoding gives that error.
pub(crate) fn attach(coder: Result<Coder>, descriptor: Descriptor, shape: &[usize], payload: Memory) -> Compressed {
    let (dtype, shape) = match descriptor.dtype.filter(|dtype| dtype.size().is_some()) {
        Some(dtype) => (dtype, shape.to_vec()),
        None => (DType::UInt8, vec![descriptor.original_len]),
    };
    Compressed::new(descriptor, payload, Attached { coder, dtype, shape })
}

struct Attached {
    coder: Result<Coder>,
    dtype: DType,
    shape: Vec<usize>,
}

impl Decoder for Attached {
    fn decode(&self, payload: &[u8], dst: &mut [u8]) -> Result<()> {
        self.coder.as_ref().map_err(Clone::clone)?.decode(self.dtype, &self.shape, payload, dst)
    }
}
