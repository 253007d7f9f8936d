//! The strided copy.

use super::runs::Runs;
use super::{Layout, Order};
use crate::error::Result;
use crate::kernel::Level;
use crate::kernel::transpose::{Rows, Transposition, transpose};
use crate::runtime::Runtime;

/// Tiles pay off from this many rows and columns.
const WORTH_TILING: usize = 8;
const SLAB_BYTES: usize = 1 << 20;
/// Rows in a slab that is read across its rows, so that it uses whole cache lines.
const SLAB_ROWS: usize = 64;

/// Copies the elements that `from` places in `src` to all of `dst`, in row-major order.
pub(crate) fn gather(runtime: &Runtime, width: usize, from: &Layout, src: &[u8], dst: &mut [u8]) -> Result<()> {
    if from.is_dense(Order::C) {
        runtime.copy(&src[from.offset() * width..][..dst.len()], dst);
        return Ok(());
    }
    let axis = from.shape().iter().position(|&size| size > 1).unwrap_or(0);
    let row_bytes = dst.len() / from.shape()[axis];
    let rows = SLAB_BYTES.div_ceil(row_bytes).next_multiple_of(if from.strides()[axis] == 1 { SLAB_ROWS } else { 1 });
    runtime.for_each(
        dst.chunks_mut(rows * row_bytes).enumerate(),
        || (),
        |(), (slab, dst)| {
            let from = from.slice(axis, slab * rows, dst.len() / row_bytes, 1)?;
            copy(runtime.level(), width, &from, src, &Layout::dense(from.shape(), Order::C)?, dst);
            Ok(())
        },
    )
}

/// Copies the elements that `from` places in `src` to where `to`, of the same shape, places them in `dst`.
pub(crate) fn copy(level: Level, width: usize, from: &Layout, src: &[u8], to: &Layout, dst: &mut [u8]) {
    if to.is_empty() {
        return;
    }
    let mut runs = Runs::new([(to, dst.len() / width), (from, src.len() / width)]);
    let adjacent = |n: usize| runs.axes.iter().position(|axis| axis.strides[n] == 1 && axis.size >= WORTH_TILING);
    match (adjacent(0), adjacent(1)) {
        (Some(down), Some(across)) if down != across => {
            let (rows, columns) = (runs.axes[down], runs.axes[across]);
            runs.axes.remove(down.max(across));
            runs.axes.remove(down.min(across));
            runs.for_each(|[to, from]| {
                let from = Rows { start: from, stride: rows.strides[1] };
                let to = Rows { start: to, stride: columns.strides[0] };
                transpose(level, Transposition { width, rows: rows.size, columns: columns.size, from, to }, src, dst);
            });
        }
        (down, across) => {
            // Whole runs of memory beat the planner's choice, which may be a long dimension with gaps.
            let run = match down.filter(|_| down == across) {
                Some(axis) => runs.axes.remove(axis),
                None => runs.take_run(),
            };
            runs.for_each(|[to, from]| {
                copy_run(width, run.size, src, (from, run.strides[1]), dst, (to, run.strides[0]))
            });
        }
    }
}

/// Copies `count` elements. `from` and `to` are each a first position and a stride.
pub(super) fn copy_run(
    width: usize,
    count: usize,
    src: &[u8],
    from: (isize, isize),
    dst: &mut [u8],
    to: (isize, isize),
) {
    fn stepwise<const WIDTH: usize>(
        count: usize,
        src: &[u8],
        from: (isize, isize),
        dst: &mut [u8],
        to: (isize, isize),
    ) {
        let (src, dst) = (src.as_chunks::<WIDTH>().0, dst.as_chunks_mut::<WIDTH>().0);
        for at in 0..count as isize {
            dst[(to.0 + at * to.1) as usize] = src[(from.0 + at * from.1) as usize];
        }
    }
    match width {
        _ if from.1 == 1 && to.1 == 1 => {
            dst[to.0 as usize * width..][..count * width]
                .copy_from_slice(&src[from.0 as usize * width..][..count * width]);
        }
        1 => stepwise::<1>(count, src, from, dst, to),
        2 => stepwise::<2>(count, src, from, dst, to),
        4 => stepwise::<4>(count, src, from, dst, to),
        8 => stepwise::<8>(count, src, from, dst, to),
        _ => stepwise::<16>(count, src, from, dst, to),
    }
}
