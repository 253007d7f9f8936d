//! One pass, which doubles a grid along one axis, and how the list of them is stored.

use std::ops::Range;

use crate::codec::exact::bytes::{ByteReader, ByteWriter, reserved};
use crate::error::{Result, ensure};
use crate::kernel::bounded::interpolate::{Axis, Details, MIN_LAG};

// A pass's first byte.
const AXIS: u8 = 0b11;
const CUBIC: u8 = 1 << 2;
const STARTS_RUN: u8 = 1 << 3;
const WEIGHTED: u8 = 1 << 4;
const KNOWN: u8 = AXIS | CUBIC | STARTS_RUN | WEIGHTED;

/// The least extent that leaves the three coarse points which a bend takes.
pub(super) const MIN_CUBIC_EXTENT: usize = 5;

#[derive(Debug, Clone, Copy)]
pub(super) struct Pass {
    /// The extents of the finer grid, slowest first.
    pub grid: [usize; 3],
    pub axis: usize,
    pub is_cubic: bool,
    /// Whether its residuals are coded apart from those of the coarser pass before it.
    pub starts_run: bool,
    pub bin: u8,
    /// Of the details one row and one plane back.
    pub weights: [i8; 2],
}

impl Pass {
    pub fn view(&self) -> Axis {
        Axis { extent: self.grid[self.axis], inner: self.grid[self.axis + 1..].iter().product() }
    }

    pub fn coarse_grid(&self) -> [usize; 3] {
        let mut grid = self.grid;
        grid[self.axis] = grid[self.axis].div_ceil(2);
        grid
    }

    /// Where its new points lie in the row of integers: after as many as the coarser grid has.
    pub fn new_points(&self) -> Range<usize> {
        self.coarse_grid().iter().product()..self.grid.iter().product()
    }

    pub fn details(&self) -> Details {
        let mut new = self.grid;
        new[self.axis] /= 2;
        Details { bin: self.bin.into(), lags: [new[2], new[1] * new[2]], weights: self.weights.map(i32::from) }
    }

    /// Writes the extents and the passes, which are given coarsest first and stored finest first.
    pub fn write_all(grid: [usize; 3], passes: &[Self], out: &mut ByteWriter<'_>) -> Option<()> {
        out.varint(grid[1])?;
        out.varint(grid[2])?;
        for pass in passes.iter().rev() {
            let is_weighted = pass.weights != [0, 0];
            let flags = [(pass.is_cubic, CUBIC), (pass.starts_run, STARTS_RUN), (is_weighted, WEIGHTED)];
            let flags: u8 = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).sum();
            out.bytes(&[flags | pass.axis as u8, pass.bin])?;
            if is_weighted {
                out.bytes(&pass.weights.map(i8::cast_unsigned))?;
            }
        }
        Some(())
    }

    /// Reads the passes of a chunk of `count` elements, and returns them coarsest first.
    pub fn read_all(input: &mut ByteReader<'_>, count: usize) -> Result<Vec<Self>> {
        let rows = input.varint()?;
        let columns = input.varint()?;
        let plane = rows.saturating_mul(columns);
        ensure!(count.is_multiple_of(plane), Corrupt, "planes of {rows} by {columns} do not fill its {count} elements");
        let mut grid = [count / plane, rows, columns];
        let mut passes = Vec::new();
        while grid != [1; 3] {
            let pass = Self::read(input, grid)?;
            grid = pass.coarse_grid();
            passes.push(pass);
        }
        passes.reverse();
        Ok(passes)
    }

    fn read(input: &mut ByteReader<'_>, grid: [usize; 3]) -> Result<Self> {
        let flags = input.byte()?;
        if flags & !KNOWN != 0 || flags & AXIS == AXIS {
            return Err(reserved("the pass flags", flags));
        }
        let axis = usize::from(flags & AXIS);
        let is_cubic = flags & CUBIC != 0;
        let least = if is_cubic { MIN_CUBIC_EXTENT } else { 2 };
        ensure!(grid[axis] >= least, Corrupt, "a pass needs {least} points along axis {axis} of the grid {grid:?}");
        let bin = input.byte()?;
        ensure!(bin > 0, Corrupt, "a pass has bins of no width");
        let weights = if flags & WEIGHTED == 0 { [0, 0] } else { [input.byte()?, input.byte()?].map(u8::cast_signed) };
        let pass = Self { grid, axis, is_cubic, starts_run: flags & STARTS_RUN != 0, bin, weights };
        for (lag, weight) in pass.details().lags.into_iter().zip(weights) {
            ensure!(weight == 0 || lag >= MIN_LAG, Corrupt, "a pass weighs a lag of {lag}, but the least is {MIN_LAG}");
        }
        Ok(pass)
    }
}
