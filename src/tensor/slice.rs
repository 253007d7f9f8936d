//! Reads slices with steps. It decodes only the segments that a slice touches, and keeps the last for the next slice.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::grid::{Grid, Region};
use crate::array::{Layout, Order, copy};
use crate::error::Result;
use crate::io::PIECE;
use crate::memory::Memory;
use crate::runtime::{PerProcess, Runtime, lock};

/// The most bytes that are decoded at a time to pick elements from, unless one segment has more.
const WINDOW_BYTES: usize = 16 * PIECE;
/// The most bytes, and the most windows, that a reader keeps. The newest window is kept whatever its size.
const KEPT_BYTES: usize = 4 * WINDOW_BYTES;
const KEPT_WINDOWS: usize = 32;

/// Evenly spaced indices along one dimension.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slice {
    /// The first index.
    pub start: usize,
    /// How many there are.
    pub count: usize,
    /// From one to the next. It may be negative, but not 0.
    pub step: isize,
}

impl From<Range<usize>> for Slice {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, count: range.len(), step: 1 }
    }
}

/// Whole segments of one tensor, decoded.
struct Window {
    tensor: usize,
    region: Region,
    elements: Memory,
}

/// The windows that a reader decoded last, newest first. A forked child starts with none.
pub(crate) struct SliceCache(PerProcess<Mutex<VecDeque<Arc<Window>>>>);

impl SliceCache {
    pub(crate) fn new() -> Self {
        Self(PerProcess::new())
    }

    /// A window that holds some of the part, and all of it if one does.
    fn find(&self, tensor: usize, part: &Part) -> Option<Arc<Window>> {
        let shared = self.0.get();
        let mut windows = lock(&shared);
        let position = |test: fn(&Part, &Region) -> bool| {
            windows.iter().position(|window| window.tensor == tensor && test(part, &window.region))
        };
        let found = position(Part::lies_in).or_else(|| position(Part::meets))?;
        let window = windows.remove(found)?;
        windows.push_front(Arc::clone(&window));
        Some(window)
    }

    fn keep(&self, window: Window) {
        let shared = self.0.get();
        let mut windows = lock(&shared);
        windows.push_front(Arc::new(window));
        windows.truncate(KEPT_WINDOWS);
        while windows.len() > 1 && windows.iter().map(|window| window.elements.len()).sum::<usize>() > KEPT_BYTES {
            windows.pop_back();
        }
    }
}

/// Rising indices along one dimension. There is at least one.
#[derive(Clone, Copy)]
struct Indices {
    first: usize,
    count: usize,
    step: usize,
}

impl Indices {
    fn last(self) -> usize {
        self.first + (self.count - 1) * self.step
    }
}

/// Some of the slice, and where it goes in the result.
struct Part {
    indices: Vec<Indices>,
    to: Layout,
}

impl Part {
    /// `slices` lie inside the tensor, and none is empty. `to` has their shape.
    fn new(slices: &[Slice], mut to: Layout) -> Result<Self> {
        let mut indices = Vec::new();
        for (axis, &Slice { start, count, step }) in slices.iter().enumerate() {
            let distance = if count > 1 { step.unsigned_abs() } else { 1 };
            let mut first = start;
            if step < 0 {
                first -= (count - 1) * distance;
                to = to.slice(axis, count - 1, count, -1)?;
            }
            indices.push(Indices { first, count, step: distance });
        }
        Ok(Self { indices, to })
    }

    /// The smallest box that holds the part and is made of whole cells.
    fn cover(&self, cell: &[usize], shape: &[usize]) -> Region {
        let mut cover = Region { start: Vec::new(), shape: Vec::new() };
        for (axis, indices) in self.indices.iter().enumerate() {
            let start = indices.first - indices.first % cell[axis];
            cover.start.push(start);
            cover.shape.push((indices.last() + 1).next_multiple_of(cell[axis]).min(shape[axis]) - start);
        }
        cover
    }

    fn meets(&self, region: &Region) -> bool {
        self.indices.iter().enumerate().all(|(axis, indices)| {
            indices.first < region.start[axis] + region.shape[axis] && indices.last() >= region.start[axis]
        })
    }

    fn lies_in(&self, region: &Region) -> bool {
        self.crossing(region).is_none()
    }

    /// A dimension, and an edge of `region` along it that the part goes beyond.
    fn crossing(&self, region: &Region) -> Option<(usize, usize)> {
        self.indices.iter().enumerate().find_map(|(axis, indices)| {
            let (start, end) = (region.start[axis], region.start[axis] + region.shape[axis]);
            if indices.first < start { Some((axis, start)) } else { (indices.last() >= end).then_some((axis, end)) }
        })
    }

    /// The parts before `edge` and from there on. The part has indices on both sides.
    fn split(&self, axis: usize, edge: usize) -> Result<[Self; 2]> {
        let Indices { first, count, step } = self.indices[axis];
        let side = |range: Range<usize>| -> Result<Self> {
            let mut indices = self.indices.clone();
            indices[axis] = Indices { first: first + range.start * step, count: range.len(), step };
            Ok(Self { indices, to: self.to.slice(axis, range.start, range.len(), 1)? })
        };
        let before = (edge - first).div_ceil(step);
        Ok([side(0..before)?, side(before..count)?])
    }
}

/// Fills its last argument with the box of that first index and shape.
pub(crate) type FillBox<'a> = dyn Fn(&[usize], &[usize], &mut [u8]) -> Result<()> + 'a;

/// One tensor, to take a slice of. All dimensions go along its stored axes.
pub(crate) struct Slicer<'a> {
    /// Tells the tensor from the others in the cache.
    pub tensor: usize,
    /// The boxes that are decoded whole.
    pub grid: &'a Grid,
    pub width: usize,
    pub fill_box: &'a FillBox<'a>,
    pub cache: &'a SliceCache,
    pub runtime: &'a Runtime,
}

impl Slicer<'_> {
    /// Copies `slices`, which lie inside the tensor and are not empty, to where `to` places them in `dst`.
    pub(crate) fn read(&self, slices: &[Slice], to: Layout, dst: &mut [u8]) -> Result<()> {
        let cell = self.grid.cell().unwrap_or(&self.grid.shape);
        // The parts that are left, the next one last.
        let mut parts = vec![Part::new(slices, to)?];
        while let Some(part) = parts.pop() {
            let cover = part.cover(cell, &self.grid.shape);
            let cut = match self.cache.find(self.tensor, &part) {
                Some(window) if part.lies_in(&window.region) => {
                    self.pick(&part, &window, dst)?;
                    continue;
                }
                Some(window) => part.crossing(&window.region),
                None => self.halving(&part, &cover, cell),
            };
            match cut {
                Some((axis, edge)) => parts.extend(part.split(axis, edge)?.into_iter().rev()),
                // The next slice is likely to go on where this one ends.
                None => self.decode(&part, cover, parts.is_empty(), dst)?,
            }
        }
        Ok(())
    }

    /// Where to cut a part whose cover is too large for a window, or has cells that the steps pass over.
    fn halving(&self, part: &Part, cover: &Region, cell: &[usize]) -> Option<(usize, usize)> {
        let is_too_large = cover.count() * self.width > WINDOW_BYTES;
        (0..cell.len()).find_map(|axis| {
            let cells = cover.shape[axis].div_ceil(cell[axis]);
            let skips_cells = part.indices[axis].step > cell[axis];
            (cells > 1 && (is_too_large || skips_cells)).then(|| (axis, cover.start[axis] + cells / 2 * cell[axis]))
        })
    }

    /// With `keep`, what the part leaves of its cover stays in the cache.
    fn decode(&self, part: &Part, cover: Region, keep: bool, dst: &mut [u8]) -> Result<()> {
        let keep = keep && part.to.len() < cover.count();
        let is_box = part.indices.iter().all(|indices| indices.step == 1 || indices.count == 1);
        if is_box && !keep && part.to.is_dense(Order::C) {
            let start: Vec<usize> = part.indices.iter().map(|indices| indices.first).collect();
            let place = &mut dst[part.to.offset() * self.width..][..part.to.len() * self.width];
            return (self.fill_box)(&start, part.to.shape(), place);
        }
        let len = self.runtime.admit((cover.count() * self.width) as u64)?;
        let elements = Memory::filled(len, |dst| (self.fill_box)(&cover.start, &cover.shape, dst))?;
        let window = Window { tensor: self.tensor, region: cover, elements };
        self.pick(part, &window, dst)?;
        if keep {
            self.cache.keep(window);
        }
        Ok(())
    }

    fn pick(&self, part: &Part, window: &Window, dst: &mut [u8]) -> Result<()> {
        let mut from = Layout::dense(&window.region.shape, Order::C)?;
        for (axis, indices) in part.indices.iter().enumerate() {
            from = from.slice(axis, indices.first - window.region.start[axis], indices.count, indices.step as isize)?;
        }
        copy::copy(self.runtime.level(), self.width, &from, &window.elements, &part.to, dst);
        Ok(())
    }
}
