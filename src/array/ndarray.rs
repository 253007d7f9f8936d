//! The array: making one, its views and its copies.

use std::ops::Range;

use super::{Buffer, Compressed, Layout, Order, strings};
use crate::dtype::{DType, Element};
use crate::error::{Result, ensure};
use crate::memory::Memory;
use crate::runtime::Runtime;

/// An n-dimensional array: a [`Layout`] over a [`Buffer`].
///
/// Clones and views share the elements, and see each other's writes; [`duplicate`](Self::duplicate) copies
/// them. Several threads may read and write at once: each call locks the buffer.
///
/// A negative `dimension` counts from the end.
#[derive(Debug, Clone)]
pub struct Array {
    buffer: Buffer,
    layout: Layout,
    is_view: bool,
}

impl Array {
    /// Places `layout` over `buffer`. Every element must lie inside it.
    pub fn new(buffer: Buffer, layout: Layout) -> Result<Self> {
        let (end, len) = (layout.span().end, buffer.len());
        ensure!(end <= len, InvalidArgument, "{layout} needs a buffer of {end} elements, but it has {len}");
        let is_view = layout.len() != len || layout.dense_axes().is_none();
        Ok(Self { buffer, layout, is_view })
    }

    /// Zeros, or empty strings.
    pub fn zeros(dtype: DType, shape: &[usize], order: Order) -> Result<Self> {
        let layout = Layout::dense(shape, order)?;
        Self::new(Buffer::zeros(dtype, layout.len())?, layout)
    }

    /// A copy of `values`, which are in row-major order.
    pub fn from_slice<T: Element>(values: &[T], shape: &[usize]) -> Result<Self> {
        Self::from_memory(T::DTYPE, shape, Order::C, Memory::copy_of(bytemuck::cast_slice(values))?)
    }

    /// Wraps memory that holds exactly the elements, in `order`, without a copy.
    ///
    /// For `n` strings that is `n + 1` little-endian u64 offsets, the first of them 0, and then the bytes.
    pub fn from_memory(dtype: DType, shape: &[usize], order: Order, memory: Memory) -> Result<Self> {
        let layout = Layout::dense(shape, order)?;
        Self::new(Buffer::of_len(dtype, layout.len(), memory)?, layout)
    }

    /// A copy of `values`, which are in row-major order. Their bytes are kept as they are, UTF-8 or not.
    pub fn from_strings<T: AsRef<[u8]>>(values: &[T], shape: &[usize]) -> Result<Self> {
        let (have, need) = (values.len(), Layout::dense(shape, Order::C)?.len());
        ensure!(have == need, InvalidArgument, "there are {have} strings, but the shape {shape:?} needs {need}");
        Self::from_memory(DType::Utf8, shape, Order::C, strings::pack(values.iter().map(AsRef::as_ref))?)
    }

    pub(super) fn over_all(buffer: Buffer) -> Self {
        let layout = Layout::dense(&[buffer.len()], Order::C).expect("a buffer's length is a valid size");
        Self { buffer, layout, is_view: false }
    }

    /// The buffer, which a view shares with its source.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// Where the elements lie in the buffer.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The element type, also when compressed.
    pub fn dtype(&self) -> DType {
        self.buffer.dtype()
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The step of each dimension, in elements.
    pub fn strides(&self) -> &[isize] {
        self.layout.strides()
    }

    /// The order letter.
    pub fn order(&self) -> Order {
        self.layout.order()
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.layout.rank()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.layout.is_empty()
    }

    /// Whether the array was made as a view of another, or does not fill its buffer.
    pub fn is_view(&self) -> bool {
        self.is_view
    }

    /// Whether the buffer is compressed.
    pub fn is_compressed(&self) -> bool {
        self.buffer.is_compressed()
    }

    /// The buffer's descriptor and payload, if it is compressed.
    pub fn compressed(&self) -> Option<Compressed> {
        self.buffer.compressed()
    }

    /// The payload, if it holds exactly this array's elements, and their dimensions in it, slowest first.
    pub(crate) fn own_payload(&self) -> Option<(Compressed, Vec<usize>)> {
        self.compressed().filter(|_| self.len() == self.buffer.len()).zip(self.layout.dense_axes())
    }

    /// A view of `count` indices of one dimension: `start`, `start + step` and so on. `step` may be negative.
    pub fn slice(&self, dimension: isize, start: usize, count: usize, step: isize) -> Result<Self> {
        Ok(self.view(self.layout.slice(self.layout.axis(dimension)?, start, count, step)?))
    }

    /// A view whose dimension `i` is this array's dimension `dimensions[i]`.
    pub fn permute(&self, dimensions: &[isize]) -> Result<Self> {
        self.along(&dimensions.iter().map(|&dimension| self.layout.axis(dimension)).collect::<Result<Vec<_>>>()?)
    }

    /// [`permute`](Self::permute) by the dimensions' positions.
    pub(crate) fn along(&self, axes: &[usize]) -> Result<Self> {
        Ok(self.view(self.layout.permute(axes)?))
    }

    /// The number of tensors along `dimensions`.
    pub fn tensor_count(&self, dimensions: &[isize]) -> Result<usize> {
        self.layout.tensor_count(dimensions)
    }

    /// ND4J's `tensorAlongDimension`: a view that keeps `dimensions`, ascending, and fixes the others by counting
    /// `index` through them in row-major order.
    pub fn tensor_along(&self, index: usize, dimensions: &[isize]) -> Result<Self> {
        Ok(self.view(self.layout.tensor_along(index, dimensions)?))
    }

    /// A view that repeats the elements to fill `shape` as NumPy does: along new leading dimensions and those of
    /// size 1.
    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        Ok(self.view(self.layout.broadcast(shape)?))
    }

    /// A view of the same elements, counted in the array's order, under another shape. They must be dense.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        Ok(self.view(self.layout.reshape(shape)?))
    }

    /// A copy in `order` that shares no changes with this array.
    ///
    /// A compressed array's copy in its own order stays compressed, unless it is a view. Any other copy is plain
    /// and dense.
    pub fn duplicate(&self, order: Order) -> Result<Self> {
        self.duplicate_on(Runtime::solo(), order)
    }

    pub(crate) fn duplicate_on(&self, runtime: &Runtime, order: Order) -> Result<Self> {
        match self.compressed().filter(|_| order == self.order() && !self.is_view) {
            Some(compressed) => Self::new(Buffer::from_compressed(self.dtype(), compressed), self.layout.clone()),
            None => self.dense_copy(runtime, order),
        }
    }

    /// A new plain array; this one stays compressed. A plain array is returned as it is.
    pub fn decompress(&self) -> Result<Self> {
        match self.compressed() {
            None => Ok(self.clone()),
            Some(_) if self.is_view => self.dense_copy(Runtime::solo(), self.order()),
            Some(compressed) => {
                Self::new(Buffer::of_len(self.dtype(), self.len(), compressed.decode()?)?, self.layout.clone())
            }
        }
    }

    /// [`decompress`](Self::decompress), then converted to `dtype`.
    pub fn decompress_to(&self, dtype: DType) -> Result<Self> {
        let plain = self.decompress()?;
        if dtype == self.dtype() { Ok(plain) } else { plain.to_dtype(dtype) }
    }

    /// Makes the array plain, and every view of it. A plain one is left alone, and so is one that fails.
    pub fn decompress_in_place(&self) -> Result<()> {
        self.buffer.decompress_in_place()
    }

    /// ND4J's `autoDecompress`: decompresses each array in place. If one cannot be decoded, none changes.
    pub fn auto_decompress(arrays: &[&Self]) -> Result<()> {
        arrays.iter().try_for_each(|array| array.buffer.read().map(drop))?;
        arrays.iter().try_for_each(|array| array.decompress_in_place())
    }

    pub(crate) fn dense_copy(&self, runtime: &Runtime, order: Order) -> Result<Self> {
        let memory = self.gathered(runtime, &order.axes(self.rank()))?;
        Self::from_memory(self.dtype(), self.shape(), order, memory)
    }

    /// The bytes that each array spans, on one scale, if those spans meet.
    pub(super) fn shared_bytes(&self, other: &Self) -> Option<(Range<usize>, Range<usize>)> {
        // Two buffers can borrow the same memory.
        let same = self.buffer.is_same(&other.buffer);
        let bytes = |array: &Self| {
            let (span, width) = (array.layout.span(), array.dtype().size().unwrap_or(1));
            let base = if same { 0 } else { array.buffer.address().filter(|_| array.dtype().size().is_some())? };
            Some(base + span.start * width..base + span.end * width)
        };
        bytes(self).zip(bytes(other)).filter(|(a, b)| a.start.max(b.start) < a.end.min(b.end))
    }

    pub(super) fn view(&self, layout: Layout) -> Self {
        Self { buffer: self.buffer.clone(), layout, is_view: true }
    }
}
