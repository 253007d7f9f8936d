//! ND4J's layout rules for element-wise work, in their safe form.
//!
//! They say whether an operation can be one flat loop and, if not, along which dimension to cut it into
//! runs. The strided copy and the element-wise operations follow them.

use std::cmp::Reverse;

use super::{Array, Layout};
use crate::error::{Result, ensure, error};

/// ND4J's `get1DTensorStats`: how the 1-D tensors along one dimension lie in the buffer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorStats {
    /// Where tensor 0 starts.
    pub first_offset: usize,
    /// The number of tensors.
    pub tensor_count: usize,
    /// The elements in each.
    pub tensor_length: usize,
    /// From the start of one tensor to the start of the next. `None` if there are fewer than two, or if
    /// they are not evenly spaced; [`Array::tensor_along`] gives each start.
    pub separation: Option<isize>,
    /// From one element of a tensor to the next. `None` if the array is empty.
    pub element_wise_stride: Option<isize>,
}

impl Layout {
    /// Rank 1, or rank 2 with a size of 1.
    pub fn is_vector(&self) -> bool {
        self.rank() == 1 || (self.rank() == 2 && self.shape().contains(&1))
    }

    /// The one stride that steps through all elements in the layout's order, if there is one.
    pub fn element_wise_stride(&self) -> Option<isize> {
        if self.is_empty() {
            return None;
        }
        self.single_stride(&self.order().axes(self.rank()))
    }

    /// The stride that steps through `axes`, given slowest first.
    fn single_stride(&self, axes: &[usize]) -> Option<isize> {
        let (shape, strides) = (self.shape(), self.strides());
        let moving: Vec<usize> = axes.iter().copied().filter(|&axis| shape[axis] > 1).collect();
        let follows = |pair: &[usize]| strides[pair[1]].checked_mul(shape[pair[1]] as isize) == Some(strides[pair[0]]);
        let first = moving.last().map(|&axis| &strides[axis]).or(strides.last());
        moving.windows(2).all(follows).then(|| first.copied().unwrap_or(1))
    }

    fn has_default_strides(&self) -> bool {
        Layout::dense(self.shape(), self.order()).is_ok_and(|dense| dense.strides() == self.strides())
    }
}

/// ND4J's `canDoOpDirectly`: whether one flat loop serves an element-wise operation on these arrays.
///
/// Unlike ND4J it also requires equal shapes (or vectors of equal length), an element-wise stride of 1
/// or more in every array, and arrays that are either the same view or share no memory.
pub fn can_do_op_directly(arrays: &[&Array]) -> Result<bool> {
    first(arrays)?;
    let layouts: Vec<_> = arrays.iter().map(|array| (array.layout(), array.buffer().len())).collect();
    let apart = |(at, one): (usize, &&Array)| arrays[..at].iter().all(|other| same_or_disjoint(one, other));
    Ok(is_flat(&layouts) && arrays.iter().enumerate().all(apart))
}

/// ND4J's `chooseElementWiseTensorDimension`: the dimension along which to cut the work into runs.
pub fn choose_element_wise_dimension(arrays: &[&Array]) -> Result<usize> {
    let x = first(arrays)?.layout();
    ensure!(x.rank() > 0, InvalidArgument, "a scalar has no dimension to choose");
    if x.is_vector() {
        return Ok(longest(x.shape()));
    }
    let other = arrays.iter().find(|array| array.rank() != x.rank()).map(|array| array.rank());
    ensure!(other.is_none(), InvalidArgument, "the arrays have ranks {} and {}", x.rank(), other.unwrap_or(0));
    let widest = |axis: usize| arrays.iter().map(move |array| array.strides()[axis].unsigned_abs()).max();
    Ok(choose_run(x.shape(), &(0..x.rank()).filter_map(widest).collect::<Vec<_>>()))
}

/// ND4J's `get1DTensorStats`. A negative `dimension` counts from the end.
pub fn tensor_stats(array: &Array, dimension: isize) -> Result<TensorStats> {
    let layout = array.layout();
    let (along, others) = layout.split(&[dimension])?;
    let tensor_count = layout.select(&others).len();
    let tensor = if tensor_count == 1 { layout.clone() } else { layout.select(&along) };
    Ok(TensorStats {
        first_offset: layout.offset(),
        tensor_count,
        tensor_length: layout.shape()[along[0]],
        separation: layout.single_stride(&others).filter(|_| tensor_count > 1),
        element_wise_stride: tensor.element_wise_stride().filter(|_| !layout.is_empty()),
    })
}

/// The rules of [`can_do_op_directly`] that need only each layout and the length of its buffer.
pub(super) fn is_flat(layouts: &[(&Layout, usize)]) -> bool {
    let x = layouts[0].0;
    let all = |rule: &dyn Fn(&Layout) -> bool| layouts.iter().all(|(layout, _)| rule(layout));
    if !all(&|y| y.element_wise_stride().is_some_and(|stride| stride >= 1)) {
        return false;
    }
    if x.is_vector() {
        return all(&|y| y.is_vector() && y.len() == x.len());
    }
    all(&|y| y.shape() == x.shape() && y.order() == x.order() && y.strides() == x.strides())
        && (layouts.iter().all(|(layout, buffer_len)| layout.len() == *buffer_len) || x.has_default_strides())
}

/// The dimension with the smallest stride, unless that gives over ten times the runs of the longest one.
pub(super) fn choose_run(sizes: &[usize], strides: &[usize]) -> usize {
    let longest = longest(sizes);
    let nearest = (0..sizes.len()).min_by_key(|&axis| strides[axis]).unwrap_or(longest);
    if sizes[nearest] > 1 && sizes[longest] <= sizes[nearest].saturating_mul(10) { nearest } else { longest }
}

fn longest(sizes: &[usize]) -> usize {
    (0..sizes.len()).min_by_key(|&axis| Reverse(sizes[axis])).unwrap_or(0)
}

fn first<'a>(arrays: &[&'a Array]) -> Result<&'a Array> {
    arrays.first().copied().ok_or_else(|| error!(InvalidArgument, "at least one array must be given"))
}

/// For two arrays that each have a positive element-wise stride.
fn same_or_disjoint(one: &Array, other: &Array) -> bool {
    let Some((a, b)) = one.shared_bytes(other) else { return true };
    let step = |array: &Array| array.layout().element_wise_stride().filter(|_| array.len() > 1).unwrap_or(1);
    let width = one.dtype().size().unwrap_or(1);
    if one.dtype().size() != other.dtype().size() || step(one) != step(other) {
        return false;
    }
    // Two columns of one matrix span the same bytes, but use different ones.
    let period = step(one) as usize * width;
    let phase = a.start.abs_diff(b.start) % period;
    a.start == b.start || (width..=period - width).contains(&phase)
}
