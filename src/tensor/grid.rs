//! How a tensor is cut into segments: boxes of one shape, in row-major order.

use crate::array::{Layout, Order};
use crate::error::{Result, ensure};
use crate::io::PIECE;
use crate::limits::MAX_SEGMENTS;

/// Segments hold a multiple of this many elements where they can, so that block codecs need no padding.
const BLOCK: usize = 32;

/// A row-major shape, cut into boxes. Those at the far edges may be smaller.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Grid {
    pub shape: Vec<usize>,
    /// `None` if one segment holds everything, as it always does for a tensor without elements.
    cell: Option<Vec<usize>>,
}

/// A box of a tensor.
pub(crate) struct Region {
    pub start: Vec<usize>,
    pub shape: Vec<usize>,
}

impl Region {
    pub(crate) fn count(&self) -> usize {
        self.shape.iter().product()
    }
}

impl Grid {
    pub(crate) fn whole(shape: Vec<usize>) -> Self {
        Self { shape, cell: None }
    }

    pub(crate) fn tiles(shape: Vec<usize>, cell: &[usize]) -> Result<Self> {
        let fits = cell.len() == shape.len() && !cell.contains(&0);
        ensure!(fits, InvalidArgument, "the tile {cell:?} needs a size of 1 or more for each dimension of {shape:?}");
        let cell: Vec<usize> = cell.iter().zip(&shape).map(|(&cell, &size)| cell.min(size)).collect();
        let grid = Self { cell: (cell != shape && !shape.contains(&0)).then_some(cell), shape };
        ensure!(
            grid.len() <= MAX_SEGMENTS,
            Limit,
            "the tensor would have {} segments, but at most {MAX_SEGMENTS} are supported",
            grid.len()
        );
        Ok(grid)
    }

    /// Runs of whole rows, of about one [`PIECE`]. A row that is longer is itself cut.
    pub(crate) fn runs(shape: Vec<usize>, width: usize) -> Result<Self> {
        Self::runs_of(PIECE, shape, width)
    }

    /// [`runs`](Self::runs) of about that many bytes.
    pub(crate) fn runs_of(bytes: usize, shape: Vec<usize>, width: usize) -> Result<Self> {
        let (mut cell, mut inner) = (vec![1; shape.len()], 1);
        for (cell, &size) in cell.iter_mut().zip(&shape).rev() {
            let room = bytes / width / inner;
            if size > room {
                let unit = BLOCK >> inner.trailing_zeros().min(BLOCK.trailing_zeros());
                *cell = if room >= unit { room - room % unit } else { room };
                break;
            }
            *cell = size.max(1);
            inner *= *cell;
        }
        Self::tiles(shape, &cell)
    }

    pub(crate) fn cell(&self) -> Option<&[usize]> {
        self.cell.as_deref()
    }

    /// The number of segments.
    pub(crate) fn len(&self) -> usize {
        (0..self.shape.len()).map(|axis| self.cells_along(axis)).product()
    }

    pub(crate) fn segment(&self, index: usize) -> Region {
        let mut region = Region { start: vec![0; self.shape.len()], shape: self.shape.clone() };
        let mut rest = index;
        for (axis, &cell) in self.cell.iter().flat_map(|cell| cell.iter().enumerate().rev()) {
            region.start[axis] = rest % self.cells_along(axis) * cell;
            region.shape[axis] = cell.min(self.shape[axis] - region.start[axis]);
            rest /= self.cells_along(axis);
        }
        region
    }

    /// A band is the fewest consecutive segments whose elements are consecutive too: one, for runs of rows.
    pub(crate) fn band_len(&self) -> usize {
        (self.band_axis() + 1..self.shape.len()).map(|axis| self.cells_along(axis)).product()
    }

    /// The band that starts with segment `first`.
    pub(crate) fn band(&self, first: usize) -> Region {
        let mut region = self.segment(first);
        (self.band_axis() + 1..self.shape.len()).for_each(|axis| region.shape[axis] = self.shape[axis]);
        region
    }

    /// The first segment of the band that holds element `position`, counted in row-major order.
    pub(crate) fn band_of(&self, position: usize) -> usize {
        let (mut index, mut step, mut rest) = (0, 1, position);
        for (axis, &cell) in self.cell.iter().flat_map(|cell| cell.iter().enumerate().rev()) {
            index += rest % self.shape[axis] / cell * step;
            rest /= self.shape[axis];
            step *= self.cells_along(axis);
        }
        index - index % self.band_len()
    }

    /// The row-major position of a segment's first element.
    pub(crate) fn first_element(&self, index: usize) -> usize {
        self.segment(index).start.iter().zip(&self.shape).fold(0, |flat, (at, size)| flat * size + at)
    }

    /// Where a segment's elements lie among those of its band.
    pub(crate) fn place_in_band(&self, index: usize) -> Result<Layout> {
        let (band, tile) = (self.band(index - index % self.band_len()), self.segment(index));
        let start: Vec<usize> = tile.start.iter().zip(&band.start).map(|(tile, band)| tile - band).collect();
        Layout::dense(&band.shape, Order::C)?.region(&start, &tile.shape)
    }

    /// The segments that meet a box which is not empty, ascending.
    pub(crate) fn meeting(&self, region: &Region) -> impl ExactSizeIterator<Item = usize> + Clone {
        let met = |(axis, &cell): (usize, &usize)| {
            region.start[axis] / cell..(region.start[axis] + region.shape[axis]).div_ceil(cell)
        };
        let met: Vec<_> = self.cell.iter().flatten().enumerate().map(met).collect();
        (0..met.iter().map(ExactSizeIterator::len).product()).map(move |mut rest: usize| {
            let (mut index, mut step) = (0, 1);
            for (axis, cells) in met.iter().enumerate().rev() {
                index += (cells.start + rest % cells.len()) * step;
                (rest, step) = (rest / cells.len(), step * self.cells_along(axis));
            }
            index
        })
    }

    fn band_axis(&self) -> usize {
        self.cell.iter().flatten().position(|&cell| cell > 1).unwrap_or(self.shape.len())
    }

    fn cells_along(&self, axis: usize) -> usize {
        self.cell.as_ref().map_or(1, |cell| self.shape[axis].div_ceil(cell[axis]))
    }
}
