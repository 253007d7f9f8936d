//! BOUNDED's part of the plain decoder, written from `docs/format-bounded.md` alone.

use std::num::Wrapping;

use ndpress::{DType, bf16, f16};

use super::Input;
use crate::data::value_of;

type Integer = Wrapping<i32>;

/// The places of outliers, each with its element.
type Outliers = Vec<(usize, u64)>;

struct Pass {
    /// The extents of the finer grid.
    grid: [usize; 3],
    /// How many elements apart the finer grid's points are.
    strides: [usize; 3],
    axis: usize,
    is_cubic: bool,
    starts_run: bool,
    bin: Integer,
    weights: [Integer; 2],
}

impl Pass {
    fn new_grid(&self) -> [usize; 3] {
        std::array::from_fn(|axis| if axis == self.axis { self.grid[axis] / 2 } else { self.grid[axis] })
    }

    /// Each new point's element, and its `j`.
    fn new_points(&self) -> Vec<(usize, usize)> {
        let [planes, rows, columns] = self.new_grid();
        let point = |index: usize| {
            let mut place = [index / (rows * columns), index / columns % rows, index % columns];
            let j = place[self.axis];
            place[self.axis] = 2 * j + 1;
            ((0..3).map(|axis| place[axis] * self.strides[axis]).sum(), j)
        };
        (0..planes * rows * columns).map(point).collect()
    }

    fn apply(&self, residuals: &[Integer], integers: &mut [Integer]) {
        let [_, rows, columns] = self.new_grid();
        let lags = [columns, rows * columns];
        assert!((0..2).all(|index| lags[index] >= 8 || self.weights[index].0 == 0));
        let (m, stride) = (self.grid[self.axis].div_ceil(2), self.strides[self.axis]);
        let mut details: Vec<Integer> = Vec::new();
        for (i, (element, j)) in self.new_points().into_iter().enumerate() {
            let c = |k: usize| integers[element - (2 * j + 1) * stride + 2 * k * stride];
            let bend = |k: usize| {
                if !self.is_cubic {
                    return Wrapping(0);
                }
                let k = k.clamp(1, m - 2);
                c(k) + c(k) - c(k - 1) - c(k + 1)
            };
            let eight = Wrapping(8);
            let rise = if j == m - 1 { Wrapping(0) } else { eight * (c(j + 1) - c(j)) + bend(j) + bend(j + 1) + eight };
            let prediction = c(j) + (rise >> 4);
            let [row, plane] = lags.map(|lag| i.checked_sub(lag).map_or(Wrapping(0), |earlier| details[earlier]));
            details
                .push(residuals[element] * self.bin + ((self.weights[0] * row + self.weights[1] * plane + eight) >> 4));
            integers[element] = prediction + details[i];
        }
    }
}

impl Input<'_> {
    /// Reads a body. With a base, it is that of a delta's block.
    pub(super) fn bounded(&mut self, dtype: DType, count: usize, base: Option<&[u8]>) -> Vec<u64> {
        let width = dtype.size().unwrap();
        let mode = self.number(1) as usize;
        self.met.insert(["lossless", "quantized", "outliers", "interpolated"][mode]);
        if mode == 0 {
            return self.words(count, width);
        }
        let flags = if mode == 3 { self.number(1) } else { 0 };
        let step = f64::from_bits(self.number(8));
        assert!(flags < 4 && step > 0.0 && step.is_finite());
        let mut outliers = Outliers::new();
        let integers: Vec<i64> = if mode == 3 {
            self.interpolated(count, width, flags & 1 != 0, &mut outliers)
        } else {
            let unused_bits = if width == 8 { 12 } else { 32 };
            self.words(count, width.max(4))
                .into_iter()
                .map(|word| (word << unused_bits) as i64 >> unused_bits)
                .collect()
        };
        if mode == 2 || self.note("interpolated outliers", flags & 2 != 0) {
            outliers.extend(self.outliers(count, width));
        }
        let restore = |(index, integer): (usize, i64)| {
            let mut value = integer as f64 * step;
            if let Some(base) = base.map(|base| value_of(dtype, &base[index * width..][..width])) {
                value += if base.is_finite() { base } else { 0.0 };
            }
            match dtype {
                DType::Float64 => value.to_bits(),
                DType::Float32 => (value as f32).to_bits().into(),
                DType::Float16 => f16::from_f32(value as f32).to_bits().into(),
                _ => bf16::from_f32(value as f32).to_bits().into(),
            }
        };
        let mut elements: Vec<u64> = integers.into_iter().enumerate().map(restore).collect();
        for (place, element) in outliers {
            elements[place] = element;
        }
        elements
    }

    fn outliers(&mut self, count: usize, width: usize) -> Outliers {
        let mask = self.mask(count);
        let places: Vec<usize> = (0..count).filter(|&index| mask[index]).collect();
        let elements = self.words(places.len(), width);
        places.into_iter().zip(elements).collect()
    }

    /// Reads from the extents to the residuals.
    fn interpolated(&mut self, count: usize, width: usize, has_gaps: bool, gaps: &mut Outliers) -> Vec<i64> {
        let passes = self.passes(count);
        let mut integers = vec![Wrapping(0); count];
        integers[0] = Wrapping(self.number(4) as i32);
        let mut is_gap = vec![false; count];
        if self.note("gaps", has_gaps) {
            *gaps = self.outliers(count, width);
            gaps.iter().for_each(|&(place, _)| is_gap[place] = true);
        }
        let mut residuals = vec![Wrapping(0); count];
        for run in passes.chunk_by(|_, pass| !pass.starts_run) {
            let points = run.iter().flat_map(Pass::new_points).map(|(element, _)| element);
            let stored: Vec<usize> = points.filter(|&element| !is_gap[element]).collect();
            let words = if stored.is_empty() { Vec::new() } else { self.words(stored.len(), 4) };
            for (element, word) in stored.into_iter().zip(words) {
                residuals[element] = Wrapping(if word % 2 == 0 { word / 2 } else { !(word / 2) } as i32);
            }
        }
        passes.iter().for_each(|pass| pass.apply(&residuals, &mut integers));
        integers.into_iter().map(|integer| integer.0.into()).collect()
    }

    /// The passes, coarsest first.
    fn passes(&mut self, count: usize) -> Vec<Pass> {
        let (rows, columns) = (self.varint(), self.varint());
        assert_eq!(count % (rows * columns), 0);
        let mut grid = [count / (rows * columns), rows, columns];
        let mut strides = [rows * columns, columns, 1];
        let mut passes = Vec::new();
        while grid != [1, 1, 1] {
            let flags = self.number(1);
            let axis = flags as usize % 4;
            let is_cubic = self.note("cubic", flags & 4 != 0);
            let starts_run = self.note("several runs", flags & 8 != 0);
            let bin = Wrapping(self.number(1) as i32);
            let is_weighted = self.note("weighted", flags & 16 != 0);
            let weights = [(); 2].map(|()| Wrapping(if is_weighted { (self.number(1) as i8).into() } else { 0 }));
            assert!(flags < 32 && bin.0 > 0 && grid[axis] >= if is_cubic { 5 } else { 2 });
            passes.insert(0, Pass { grid, strides, axis, is_cubic, starts_run, bin, weights });
            grid[axis] = grid[axis].div_ceil(2);
            strides[axis] *= 2;
        }
        passes
    }
}
