//! Cuts element-wise work on `N` layouts of one shape into 1-D runs, as the planner says.

use std::array::from_fn;
use std::cmp::Reverse;

use super::{Layout, planner};

/// One dimension, with its stride in each layout.
#[derive(Clone, Copy)]
pub(super) struct Axis<const N: usize> {
    pub size: usize,
    pub strides: [isize; N],
}

/// The dimensions that are left to loop over, and the first element's position in each layout.
pub(super) struct Runs<const N: usize> {
    starts: [isize; N],
    pub axes: Vec<Axis<N>>,
}

impl<const N: usize> Runs<N> {
    /// Takes layouts that are not empty, each with the length of its buffer. The first is the one written.
    pub(super) fn new(layouts: [(&Layout, usize); N]) -> Self {
        let starts = layouts.map(|(layout, _)| layout.offset() as isize);
        let target = layouts[0].0;
        if planner::is_flat(&layouts) {
            let strides = layouts.map(|(layout, _)| layout.element_wise_stride().unwrap_or(1));
            return Self { starts, axes: vec![Axis { size: target.len(), strides }] };
        }
        let axis = |at: usize| Axis { size: target.shape()[at], strides: from_fn(|n| layouts[n].0.strides()[at]) };
        let mut axes: Vec<Axis<N>> = (0..target.rank()).map(axis).filter(|axis| axis.size > 1).collect();
        axes.sort_by_key(|axis| Reverse(axis.strides[0].unsigned_abs()));
        // Neighbours that every layout steps through evenly are one longer dimension.
        axes.dedup_by(|inner, outer| {
            let even = (0..N).all(|n| inner.strides[n].checked_mul(inner.size as isize) == Some(outer.strides[n]));
            if even {
                *outer = Axis { size: outer.size * inner.size, strides: inner.strides };
            }
            even
        });
        Self { starts, axes }
    }

    /// Takes out the dimension that the inner loop should run along.
    pub(super) fn take_run(&mut self) -> Axis<N> {
        if self.axes.is_empty() {
            return Axis { size: 1, strides: [1; N] };
        }
        let sizes: Vec<_> = self.axes.iter().map(|axis| axis.size).collect();
        let widest = |axis: &Axis<N>| axis.strides.iter().map(|stride| stride.unsigned_abs()).max().unwrap_or(0);
        let strides: Vec<_> = self.axes.iter().map(widest).collect();
        self.axes.remove(planner::choose_run(&sizes, &strides))
    }

    /// Calls `visit` with the positions at which each run starts.
    pub(super) fn for_each(&self, mut visit: impl FnMut([isize; N])) {
        walk(&self.axes, self.starts, &mut visit);
    }
}

fn walk<const N: usize>(axes: &[Axis<N>], starts: [isize; N], visit: &mut impl FnMut([isize; N])) {
    let Some((axis, inner)) = axes.split_first() else { return visit(starts) };
    for at in 0..axis.size as isize {
        let starts = from_fn(|n| starts[n] + at * axis.strides[n]);
        if inner.is_empty() { visit(starts) } else { walk(inner, starts, visit) }
    }
}
