//! Which elements of a base a tensor's elements are stored against.

use crate::archive::fetch::{BaseReader, Chain, Cut, Recut};
use crate::archive::header::TensorHeader;
use crate::codec::delta::can_convert_base;
use crate::error::Result;
use crate::tensor::{HeldRanges, Ranges, TensorInfo, Workspace};

/// Whether each element of `dependent`, as codecs see it, has one of `base` that it can be stored against.
pub(super) fn pairs_off(base: &TensorInfo, dependent: &TensorInfo) -> bool {
    let count = |info: &TensorInfo| info.coded().1.iter().product::<usize>();
    can_convert_base(base.dtype, dependent.dtype)
        && can_convert_base(base.coded().0, dependent.coded().0)
        && base.type_text == dependent.type_text
        && count(base) == count(dependent)
}

/// Whether a tensor of a base can be the base of `dependent`.
pub(super) fn fits(base: &TensorInfo, dependent: &TensorInfo) -> bool {
    base.shape == dependent.shape
        && pairs_off(base, dependent)
        && (base.dtype.size().is_some() || in_same_order(base, dependent))
}

/// Whether two tensors of one shape store their elements in the same order.
pub(super) fn in_same_order(one: &TensorInfo, other: &TensorInfo) -> bool {
    let long_axes =
        |info: &TensorInfo| info.axes.iter().copied().filter(|&axis| info.shape[axis] > 1).collect::<Vec<_>>();
    long_axes(one) == long_axes(other)
}

/// Cuts a base's elements into the segments of `dependent`, along its axes.
pub(super) fn rearranged(
    mut ranges: Box<dyn Ranges>,
    info: &TensorInfo,
    dependent: &TensorHeader,
    chain: Chain,
    workspace: &Workspace,
) -> Result<BaseReader> {
    if !in_same_order(info, &dependent.info) {
        ranges = Box::new(HeldRanges::rearranged(&mut *ranges, info, &dependent.info.axes, workspace)?);
    }
    recut(ranges, info, dependent, chain, workspace)
}

/// Cuts them in the order in which they are stored.
pub(super) fn recut(
    ranges: Box<dyn Ranges>,
    info: &TensorInfo,
    dependent: &TensorHeader,
    chain: Chain,
    workspace: &Workspace,
) -> Result<BaseReader> {
    let from = info.coded().0;
    let cut = Cut::Anew(Box::new(Recut::new(ranges, &dependent.grid, from.width()?, workspace)));
    Ok(BaseReader::new(cut, from, dependent.info.coded().0, chain, workspace))
}
