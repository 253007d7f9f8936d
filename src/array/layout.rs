//! Where an array's elements lie in its buffer, and the views that follow from that.

use std::fmt;

use super::shape;
use crate::error::{Result, ensure, error};

/// ND4J's order letter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Order {
    /// Row-major: the last dimension is the fastest.
    #[default]
    C,
    /// Column-major: the first dimension is the fastest.
    F,
}

impl Order {
    /// The dimensions of that rank, slowest first.
    pub(crate) fn axes(self, rank: usize) -> Vec<usize> {
        match self {
            Self::C => (0..rank).collect(),
            Self::F => (0..rank).rev().collect(),
        }
    }
}

impl fmt::Display for Order {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if *self == Self::C { "c" } else { "f" })
    }
}

/// A shape, strides, an offset and an order letter. Element `(i, j, ...)` is at buffer position
/// `offset + i * strides[0] + j * strides[1] + ...`, whatever the letter says.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Layout {
    shape: Vec<usize>,
    strides: Vec<isize>,
    offset: usize,
    order: Order,
}

impl Layout {
    /// Any strides, zero and negative too. Strides and offset count elements.
    pub fn new(shape: &[usize], strides: &[isize], offset: usize, order: Order) -> Result<Self> {
        let count = shape::element_count(shape)?;
        let (rank, given) = (shape.len(), strides.len());
        ensure!(rank == given, InvalidArgument, "the shape has {rank} dimensions, but there are {given} strides");
        let offset = if count == 0 { 0 } else { offset };
        let layout = Self { shape: shape.to_vec(), strides: strides.to_vec(), offset, order };
        let (first, end) = layout.wide_span();
        ensure!(first >= 0, InvalidArgument, "{layout} reaches {} elements before its buffer", first.unsigned_abs());
        ensure!(end <= isize::MAX as i128, Limit, "{layout} overflows: its positions do not fit in 63 bits");
        Ok(layout)
    }

    /// The layout that fills a buffer in that order, with ND4J's default strides.
    pub fn dense(shape: &[usize], order: Order) -> Result<Self> {
        Self::dense_along(shape, &order.axes(shape.len()), order)
    }

    /// The layout that fills a buffer with the dimensions `axes`, slowest first.
    pub(crate) fn dense_along(shape: &[usize], axes: &[usize], order: Order) -> Result<Self> {
        shape::element_count(shape)?;
        check_permutation(axes, shape.len())?;
        let mut strides = vec![1; shape.len()];
        // ND4J gives a row or column vector the strides [1, 1].
        if !(shape.len() == 2 && shape.contains(&1)) {
            let mut stride = 1;
            for &axis in axes.iter().rev() {
                strides[axis] = stride;
                stride *= shape[axis].max(1) as isize;
            }
        }
        Ok(Self { shape: shape.to_vec(), strides, offset: 0, order })
    }

    /// The size of each dimension. A scalar has none.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The step of each dimension, in elements.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    /// The buffer position of the element whose indices are all zero.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The order letter, which is the order of a dense copy.
    pub fn order(&self) -> Order {
        self.order
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The buffer positions from the lowest element to just past the highest.
    pub(crate) fn span(&self) -> std::ops::Range<usize> {
        let (first, end) = self.wide_span();
        first as usize..end as usize
    }

    /// Whether the elements are adjacent, in that order.
    pub fn is_dense(&self, order: Order) -> bool {
        self.is_dense_along(&order.axes(self.rank()))
    }

    pub(crate) fn is_dense_along(&self, axes: &[usize]) -> bool {
        let mut next = 1;
        self.is_empty()
            || axes.iter().rev().filter(|&&axis| self.shape[axis] > 1).all(|&axis| {
                let adjacent = self.strides[axis] == next;
                next *= self.shape[axis] as isize;
                adjacent
            })
    }

    /// The dimensions, slowest first, along which the elements are adjacent, if there are such.
    pub(crate) fn dense_axes(&self) -> Option<Vec<usize>> {
        let mut by_stride = self.order.axes(self.rank());
        by_stride.sort_by_key(|&axis| std::cmp::Reverse(self.strides[axis]));
        let [own, c, f] = [self.order, Order::C, Order::F].map(|order| order.axes(self.rank()));
        [own, c, f, by_stride].into_iter().find(|axes| self.is_dense_along(axes))
    }

    /// The buffer position of an element.
    pub fn position(&self, index: &[usize]) -> Result<usize> {
        let inside = index.len() == self.rank() && index.iter().zip(&self.shape).all(|(at, size)| at < size);
        ensure!(inside, InvalidArgument, "the index {index:?} is outside the shape {:?}", self.shape);
        let steps = index.iter().zip(&self.strides).map(|(&at, &stride)| at as isize * stride);
        Ok(self.offset.wrapping_add_signed(steps.sum()))
    }

    /// The buffer position of element `flat`, counted in row-major order.
    pub(crate) fn flat_position(&self, flat: usize) -> Result<usize> {
        ensure!(flat < self.len(), InvalidArgument, "there is no element {flat} among {}", self.len());
        let (mut rest, mut position) = (flat, self.offset);
        for (&size, &stride) in self.shape.iter().zip(&self.strides).rev() {
            position = position.wrapping_add_signed((rest % size) as isize * stride);
            rest /= size;
        }
        Ok(position)
    }

    pub(crate) fn slice(&self, dimension: usize, start: usize, count: usize, step: isize) -> Result<Self> {
        let size = self.shape[dimension];
        ensure!(step != 0, InvalidArgument, "a slice's step must not be 0");
        let last = start as i128 + (count as i128 - 1) * step as i128;
        let inside = if count == 0 { start <= size } else { start < size && (0..size as i128).contains(&last) };
        ensure!(
            inside,
            InvalidArgument,
            "{count} indices from {start} by {step} leave dimension {dimension}, of size {size}"
        );
        let mut view = self.clone();
        view.shape[dimension] = count;
        if view.is_empty() {
            view.offset = 0;
        } else {
            view.offset = self.offset.wrapping_add_signed(start as isize * self.strides[dimension]);
            view.strides[dimension] *= if count > 1 { step } else { 1 };
        }
        Ok(view)
    }

    /// The box with that first index and shape.
    pub(crate) fn region(&self, start: &[usize], shape: &[usize]) -> Result<Self> {
        let rank = self.rank();
        ensure!(
            start.len() == rank && shape.len() == rank,
            InvalidArgument,
            "a box needs a start and a size for each of {rank} dimensions"
        );
        (0..rank).try_fold(self.clone(), |view, axis| view.slice(axis, start[axis], shape[axis], 1))
    }

    /// The layout whose dimension `i` is this one's dimension `axes[i]`.
    pub(crate) fn permute(&self, axes: &[usize]) -> Result<Self> {
        check_permutation(axes, self.rank())?;
        Ok(self.select(axes))
    }

    pub(crate) fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        let mismatch = || error!(InvalidArgument, "the shape {:?} does not match {shape:?}", self.shape);
        let added = shape.len().checked_sub(self.rank()).ok_or_else(mismatch)?;
        let mut strides = vec![0; shape.len()];
        for (axis, &size) in self.shape.iter().enumerate() {
            match size {
                _ if size == shape[added + axis] => strides[added + axis] = self.strides[axis],
                1 => {}
                _ => return Err(mismatch()),
            }
        }
        Self::new(shape, &strides, self.offset, self.order)
    }

    pub(crate) fn reshape(&self, shape: &[usize]) -> Result<Self> {
        let view = Self { offset: self.offset, ..Self::dense(shape, self.order)? };
        ensure!(view.len() == self.len(), InvalidArgument, "the shape {:?} cannot become {shape:?}", self.shape);
        ensure!(self.is_dense(self.order), InvalidState, "{self} is not dense; duplicate the array to reshape it");
        Ok(view)
    }

    pub(crate) fn tensor_count(&self, dimensions: &[isize]) -> Result<usize> {
        Ok(self.select(&self.split(dimensions)?.1).len())
    }

    pub(crate) fn tensor_along(&self, index: usize, dimensions: &[isize]) -> Result<Self> {
        let (kept, fixed) = self.split(dimensions)?;
        let (tensor, starts) = (self.select(&kept), self.select(&fixed));
        ensure!(
            index < starts.len(),
            InvalidArgument,
            "there is no tensor {index} among the {} along {dimensions:?}",
            starts.len()
        );
        Ok(Self { offset: if tensor.is_empty() { 0 } else { starts.flat_position(index)? }, ..tensor })
    }

    /// The dimensions among `dimensions` and the others, each ascending.
    pub(super) fn split(&self, dimensions: &[isize]) -> Result<(Vec<usize>, Vec<usize>)> {
        ensure!(!dimensions.is_empty(), InvalidArgument, "at least one dimension must be given");
        let mut chosen = vec![false; self.rank()];
        for &dimension in dimensions {
            let seen = std::mem::replace(&mut chosen[self.axis(dimension)?], true);
            ensure!(!seen, InvalidArgument, "the dimensions {dimensions:?} name one twice");
        }
        Ok((0..self.rank()).partition(|&axis| chosen[axis]))
    }

    pub(super) fn select(&self, axes: &[usize]) -> Self {
        let shape = axes.iter().map(|&axis| self.shape[axis]).collect();
        let strides = axes.iter().map(|&axis| self.strides[axis]).collect();
        Self { shape, strides, offset: self.offset, order: self.order }
    }

    /// The position of a caller's dimension, which counts from the end if it is negative.
    pub(super) fn axis(&self, dimension: isize) -> Result<usize> {
        let rank = self.rank() as isize;
        ensure!(
            (-rank..rank).contains(&dimension),
            InvalidArgument,
            "there is no dimension {dimension} at rank {rank}"
        );
        Ok(dimension.rem_euclid(rank) as usize)
    }

    /// Cannot overflow, since the sizes' product fits in 63 bits.
    fn wide_span(&self) -> (i128, i128) {
        if self.is_empty() {
            return (0, 0);
        }
        let reaches = self.shape.iter().zip(&self.strides).map(|(&size, &stride)| (size as i128 - 1) * stride as i128);
        let start = self.offset as i128;
        reaches.fold((start, start + 1), |(first, end), reach| (first + reach.min(0), end + reach.max(0)))
    }
}

fn check_permutation(axes: &[usize], rank: usize) -> Result<()> {
    let complete = axes.len() == rank && (0..rank).all(|axis| axes.contains(&axis));
    ensure!(complete, InvalidArgument, "{axes:?} does not name each of {rank} dimensions once");
    Ok(())
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "shape {:?} with strides {:?} and offset {}", self.shape, self.strides, self.offset)
    }
}
