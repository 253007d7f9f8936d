//! Reads a tensor that is a view of another, its storage, from wherever that is stored.

use std::ops::Range;

use super::grid::{Grid, Region};
use super::info::TensorInfo;
use super::progress::Meter;
use super::source::TensorSource;
use super::workspace::Workspace;
use crate::array::{Layout, Order, copy};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::io::PIECE;

/// The most bytes of the storage that are held at a time, to pick elements from.
const WINDOW: usize = 16 * PIECE;
/// A view whose strides do not overlap takes fewer windows than this many passes over its span do.
const MOST_PASSES: u64 = 16;
/// Reads are widened to whole rows of up to this many bytes, so that one box of the storage covers them.
const WIDENED_ROW: usize = 64 << 10;

/// Refuses a view that does not lie inside `storage`, or has other elements than that.
///
/// The offset and strides of `layout` count the storage's elements in the order in which they are stored.
pub(crate) fn check_view(view: &TensorInfo, layout: &Layout, storage: &TensorInfo) -> Result<()> {
    let same_type = view.dtype == storage.dtype && view.bits == storage.bits;
    let whole_bytes = view.dtype != DType::Utf8 && matches!(view.bits, 8 | 16 | 32 | 64 | 128);
    ensure!(same_type && whole_bytes, Corrupt, "a view of {} cannot lie in a storage of {}", view.dtype, storage.dtype);
    ensure!(layout.shape() == view.shape, Corrupt, "the view of {layout} is not of the shape {:?}", view.shape);
    let count = storage.count();
    ensure!(layout.span().end <= count, Corrupt, "the view of {layout} leaves its storage of {count} elements");
    Ok(())
}

/// A view, for one read. It takes bounded memory, whatever its strides.
pub(crate) struct ViewSource<'a> {
    /// With the dimensions in the order of the view's stored axes.
    layout: Layout,
    width: usize,
    storage: Storage<'a>,
    workspace: &'a Workspace,
    meter: &'a Meter,
}

impl<'a> ViewSource<'a> {
    /// `source` reads `storage`. It is asked for many boxes, in any order, and should count on [`Meter::muted`].
    pub(crate) fn new(
        view: &TensorInfo,
        layout: &Layout,
        storage: &TensorInfo,
        source: Box<dyn TensorSource + 'a>,
        workspace: &'a Workspace,
        meter: &'a Meter,
    ) -> Result<Self> {
        check_view(view, layout, storage)?;
        let (word, shape) = storage.coded();
        Ok(Self {
            layout: layout.permute(&view.axes)?,
            width: view.bits as usize / 8,
            storage: Storage { source, shape, width: word.width()?, window: Vec::new(), held: 0..0 },
            workspace,
            meter,
        })
    }

    /// Fills `dst` with the elements that `from` places in the storage, in row-major order.
    fn read(&mut self, from: &Layout, dst: &mut [u8]) -> Result<()> {
        if !from.is_dense(Order::C) {
            self.admit_windows(from)?;
            return self.gather(from, &Layout::dense(from.shape(), Order::C)?, dst);
        }
        let first_byte = from.offset() * self.width;
        dst.chunks_mut(WINDOW).enumerate().try_for_each(|(index, run)| {
            self.storage.read(first_byte + index * WINDOW, run)?;
            self.meter.advance(run.len())
        })
    }

    /// The dimension that reaches furthest, unless all of `from` fits the window.
    fn axis_to_halve(&self, from: &Layout) -> Option<usize> {
        let reach = |&axis: &usize| (from.shape()[axis] - 1) * from.strides()[axis].unsigned_abs();
        (0..from.rank()).max_by_key(reach).filter(|_| from.span().len() * self.width > WINDOW)
    }

    /// Where several long strides overlap, each few elements take a window of their own, and a small view of a small
    /// file could take days. So the bytes of all those windows count against `max_bytes`.
    fn admit_windows(&self, from: &Layout) -> Result<()> {
        let (mut half, mut windows) = (from.clone(), 1u64);
        while let Some(axis) = self.axis_to_halve(&half) {
            half = half.slice(axis, 0, half.shape()[axis].div_ceil(2), 1)?;
            windows = windows.saturating_mul(2);
        }
        if windows > MOST_PASSES * (from.span().len() * self.width).div_ceil(WINDOW) as u64 {
            let admitted = self.workspace.runtime.admit(windows.saturating_mul(WINDOW as u64));
            admitted.map_err(|error| error.within("reading a view whose strides overlap"))?;
        }
        Ok(())
    }

    /// Halves `from` until what is left fits the window.
    fn gather(&mut self, from: &Layout, to: &Layout, dst: &mut [u8]) -> Result<()> {
        let span = from.span();
        if let Some(axis) = self.axis_to_halve(from) {
            let size = from.shape()[axis];
            return [0..size / 2, size / 2..size].into_iter().try_for_each(|half| {
                let slice = |layout: &Layout| layout.slice(axis, half.start, half.len(), 1);
                self.gather(&slice(from)?, &slice(to)?, dst)
            });
        }
        let window = self.storage.window(span.start * self.width..span.end * self.width)?;
        let from = Layout::new(from.shape(), from.strides(), from.offset() - span.start, Order::C)?;
        copy::copy(self.workspace.runtime.level(), self.width, &from, window, to, dst);
        self.meter.advance(to.len() * self.width)
    }
}

impl TensorSource for ViewSource<'_> {
    fn fill(&mut self, dst: &mut [u8]) -> Result<()> {
        self.read(&self.layout.clone(), dst)
    }

    fn fill_box(&mut self, start: &[usize], shape: &[usize], dst: &mut [u8]) -> Result<()> {
        self.read(&self.layout.region(start, shape)?, dst)
    }

    fn for_each_piece(&mut self, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let byte_len = self.layout.len() * self.width;
        if byte_len > self.storage.byte_len() {
            // With zero strides, a few bytes of a file could keep the visitor busy for years.
            self.workspace.runtime.admit(byte_len as u64)?;
        }
        // Runs as long as the window, since each may take a pass over all of the storage.
        let runs = Grid::runs_of(WINDOW, self.layout.shape().to_vec(), self.width)?;
        let mut buffer = Vec::new();
        for run in (0..runs.len()).map(|index| runs.segment(index)).filter(|run| run.count() > 0) {
            buffer.resize(run.count() * self.width, 0);
            self.fill_box(&run.start, &run.shape, &mut buffer)?;
            buffer.chunks(PIECE).try_for_each(&mut *visit)?;
        }
        Ok(())
    }
}

/// A tensor as a run of bytes.
struct Storage<'a> {
    source: Box<dyn TensorSource + 'a>,
    /// The row-major shape in which its boxes are asked for, and the bytes of an element of that.
    shape: Vec<usize>,
    width: usize,
    window: Vec<u8>,
    /// The bytes that are in the window.
    held: Range<usize>,
}

impl Storage<'_> {
    fn byte_len(&self) -> usize {
        self.shape.iter().product::<usize>() * self.width
    }

    fn window(&mut self, wanted: Range<usize>) -> Result<&[u8]> {
        if wanted.start < self.held.start || wanted.end > self.held.end {
            let mut row = self.width;
            for size in self.shape.iter().rev() {
                if row * size > WIDENED_ROW {
                    break;
                }
                row *= size;
            }
            let widened = wanted.start - wanted.start % row..wanted.end.next_multiple_of(row);
            let mut window = std::mem::take(&mut self.window);
            self.held = 0..0;
            window.resize(widened.len(), 0);
            self.read(widened.start, &mut window)?;
            (self.window, self.held) = (window, widened);
        }
        Ok(&self.window[wanted.start - self.held.start..][..wanted.len()])
    }

    /// Fills `dst` from `first_byte` on. Both are whole elements.
    fn read(&mut self, first_byte: usize, mut dst: &mut [u8]) -> Result<()> {
        let mut position = first_byte / self.width;
        while !dst.is_empty() {
            let run = longest_box(&self.shape, position, dst.len() / self.width);
            let (filled, rest) = dst.split_at_mut(run.count() * self.width);
            self.source.fill_box(&run.start, &run.shape, filled)?;
            position += run.count();
            dst = rest;
        }
        Ok(())
    }
}

/// The largest box of at most `most` consecutive elements that starts at element `position` of a row-major shape.
fn longest_box(shape: &[usize], position: usize, most: usize) -> Region {
    let mut run = Region { start: vec![0; shape.len()], shape: vec![1; shape.len()] };
    let mut inner = 1;
    let mut spans_inner = true;
    for (axis, &size) in shape.iter().enumerate().rev() {
        run.start[axis] = position / inner % size;
        if spans_inner {
            run.shape[axis] = (size - run.start[axis]).min(most / inner);
            spans_inner = run.shape[axis] == size;
        }
        inner *= size;
    }
    run
}
