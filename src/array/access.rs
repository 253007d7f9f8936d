//! Reading and writing an array's elements, singly or all at once.

use super::strings::{self, Strings};
use super::{Array, Order, copy, shape};
use crate::dtype::{DType, Element, Scalar};
use crate::error::{Result, ensure, error};
use crate::memory::{Memory, vec_with_room};
use crate::runtime::Runtime;

impl Array {
    /// One element.
    pub fn get(&self, index: &[usize]) -> Result<Scalar> {
        let (width, position) = (self.dtype().width()?, self.layout().position(index)?);
        Ok(Scalar::load(self.dtype(), &self.buffer().read()?[position * width..][..width]))
    }

    /// Sets one element, converting the value by [`Scalar`]'s rules.
    pub fn set(&self, index: &[usize], value: impl Into<Scalar>) -> Result<()> {
        let (width, position) = (self.dtype().width()?, self.layout().position(index)?);
        value.into().store(self.dtype(), &mut self.buffer().write()?.get()?[position * width..][..width]);
        Ok(())
    }

    /// The bytes of one string.
    pub fn get_string(&self, index: &[usize]) -> Result<Vec<u8>> {
        self.expect_dtype(DType::Utf8)?;
        let position = self.layout().position(index)?;
        Ok(Strings::new(&self.buffer().read()?, self.buffer().len()).get(position).to_vec())
    }

    /// The strings in row-major order. One that is not UTF-8 is an error; [`get_string`](Self::get_string)
    /// gives its bytes.
    pub fn to_strings(&self) -> Result<Vec<String>> {
        self.expect_dtype(DType::Utf8)?;
        let mut values = vec_with_room(self.len())?;
        for bytes in Strings::new(&self.buffer().read()?, self.buffer().len()).placed(self.layout()) {
            let text =
                str::from_utf8(bytes).map_err(|_| error!(Unsupported, "string {} is not UTF-8", values.len()))?;
            values.push(text.to_owned());
        }
        Ok(values)
    }

    /// The elements in row-major order. `T` must be the array's type; [`to_dtype`](Self::to_dtype) converts.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.expect_dtype(T::DTYPE)?;
        let mut values = vec_with_room(self.len())?;
        self.with_bytes(Order::C, |bytes| values.extend(bytes.chunks_exact(size_of::<T>()).map(T::load)))?;
        Ok(values)
    }

    /// The bytes in a dense, plain copy.
    pub fn byte_len(&self) -> Result<usize> {
        match self.dtype().size() {
            Some(width) => shape::byte_count(self.shape(), width),
            None => {
                strings::packed_len(Strings::new(&self.buffer().read()?, self.buffer().len()).placed(self.layout()))
            }
        }
    }

    /// Copies the elements to the start of `dst`, in `order`. Strings come as in [`from_memory`](Self::from_memory).
    ///
    /// A `dst` shorter than [`byte_len`](Self::byte_len) is refused untouched.
    pub fn copy_to(&self, order: Order, dst: &mut [u8]) -> Result<()> {
        self.copy_on(Runtime::solo(), order, dst)
    }

    pub(crate) fn copy_on(&self, runtime: &Runtime, order: Order, dst: &mut [u8]) -> Result<()> {
        let (have, need) = (dst.len(), self.byte_len()?);
        ensure!(have >= need, TooSmall, "the destination holds {have} bytes, but the array needs {need}");
        let dst = &mut dst[..need];
        match (self.own_payload(), self.dtype().size()) {
            (Some((compressed, _)), _) if self.layout().is_dense(order) && self.buffer().address().is_none() => {
                compressed.decode_into(dst)
            }
            (_, Some(width)) => {
                let layout = self.layout().select(&order.axes(self.rank()));
                copy::gather(runtime, width, &layout, &self.buffer().read()?, dst)
            }
            (_, None) => self.with_bytes(order, |bytes| dst.copy_from_slice(bytes)),
        }
    }

    /// Shows `visit` the bytes that [`copy_to`](Self::copy_to) gives, without a copy if they already lie so.
    /// The buffer is locked meanwhile, so `visit` can read it, but gets an error if it writes.
    pub fn with_bytes<T>(&self, order: Order, visit: impl FnOnce(&[u8]) -> T) -> Result<T> {
        self.with_dense(Runtime::solo(), &order.axes(self.rank()), visit)
    }

    /// [`with_bytes`](Self::with_bytes) along any dimensions, slowest first.
    pub(crate) fn with_dense<T>(&self, runtime: &Runtime, axes: &[usize], visit: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let span = self.layout().span();
        Ok(match (self.layout().is_dense_along(axes), self.dtype().size()) {
            (true, Some(width)) => visit(&self.buffer().read()?[span.start * width..span.end * width]),
            (true, None) if self.len() == self.buffer().len() => visit(&self.buffer().read()?),
            _ => visit(&self.gathered(runtime, axes)?),
        })
    }

    /// Shows `visit` the bytes that each array spans, with all their buffers locked. None holds strings.
    pub(crate) fn with_spans<'a, T>(
        arrays: impl Iterator<Item = &'a Self> + Clone,
        visit: impl FnOnce(&[&[u8]]) -> T,
    ) -> Result<T> {
        let mut buffers: Vec<_> = arrays.clone().map(Self::buffer).collect();
        buffers.sort_by_key(|buffer| buffer.id());
        buffers.dedup_by_key(|buffer| buffer.id());
        let locked = buffers.iter().map(|buffer| buffer.read()).collect::<Result<Vec<_>>>()?;
        let span_of = |array: &Self| {
            let (span, width) = (array.layout().span(), array.dtype().width()?);
            let bytes = &locked[buffers.partition_point(|buffer| buffer.id() < array.buffer().id())];
            Ok(&bytes[span.start * width..span.end * width])
        };
        Ok(visit(&arrays.map(span_of).collect::<Result<Vec<_>>>()?))
    }

    /// A copy of the elements along `axes`, slowest first.
    pub(crate) fn gathered(&self, runtime: &Runtime, axes: &[usize]) -> Result<Memory> {
        let (layout, bytes) = (self.layout().select(axes), self.buffer().read()?);
        match self.dtype().size() {
            Some(width) => Memory::filled(self.byte_len()?, |dst| copy::gather(runtime, width, &layout, &bytes, dst)),
            None => strings::pack(Strings::new(&bytes, self.buffer().len()).placed(&layout)),
        }
    }

    /// Shows `visit` the row-major bytes of this array and of `other`.
    pub(crate) fn with_both<T>(&self, other: &Self, visit: impl FnOnce(&[u8], &[u8]) -> T) -> Result<T> {
        match self.buffer().id().cmp(&other.buffer().id()) {
            std::cmp::Ordering::Less => self.with_bytes(Order::C, |a| other.with_bytes(Order::C, |b| visit(a, b)))?,
            std::cmp::Ordering::Greater => {
                other.with_bytes(Order::C, |b| self.with_bytes(Order::C, |a| visit(a, b)))?
            }
            std::cmp::Ordering::Equal => self.with_both(&other.dense_copy(Runtime::solo(), Order::C)?, visit),
        }
    }

    /// Whether the shapes are equal and no two elements differ by more than `tolerance`.
    ///
    /// Types and strides may differ. NaN equals NaN, and strings must be the same.
    pub fn equals_within(&self, other: &Self, tolerance: f64) -> Result<bool> {
        ensure!(tolerance >= 0.0, InvalidArgument, "the tolerance is {tolerance}, but must be 0 or more");
        if self.shape() != other.shape() {
            return Ok(false);
        }
        let (ours, theirs) = (self.dtype(), other.dtype());
        self.with_both(other, |a, b| match ours.size().zip(theirs.size()) {
            _ if ours == theirs && a == b => true,
            Some((a_width, b_width)) => (a.chunks_exact(a_width).zip(b.chunks_exact(b_width)))
                .all(|(a, b)| is_close(Scalar::load(ours, a), Scalar::load(theirs, b), tolerance)),
            None => false,
        })
    }

    fn expect_dtype(&self, dtype: DType) -> Result<()> {
        ensure!(self.dtype() == dtype, InvalidArgument, "the array holds {}, not {dtype}", self.dtype());
        Ok(())
    }
}

fn is_close(a: Scalar, b: Scalar, tolerance: f64) -> bool {
    let close = |a: f64, b: f64| a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= tolerance;
    let is_integer = |value| matches!(value, Scalar::Int(_) | Scalar::UInt(_));
    match (is_integer(a) || is_integer(b)).then(|| a.to_whole().zip(b.to_whole())).flatten() {
        Some((a, b)) => a.abs_diff(b) <= tolerance as u128,
        None => close(a.to_f64(), b.to_f64()) && close(a.imaginary(), b.imaginary()),
    }
}
