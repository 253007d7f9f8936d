//! Cuts an array into the grids that are interpolated, and tells whether one is smooth enough to try.

use super::Encoder;
use super::cost::{BIT, log2};
use super::floats::Source;
use crate::codec::exact::chunks::MAX_CHUNK_BYTES;
use crate::codec::exact::sample::spread;
use crate::kernel::bounded::base_value;

/// In a smaller grid the list of passes costs more than they save.
const MIN_POINTS: usize = 512;

/// How many of an array's pieces are looked at to tell whether any is smooth.
const SAMPLED_PIECES: usize = 8;
const MAX_SAMPLE: usize = 64;

/// How an array is cut: along one dimension, into pieces of whole slices that fill a chunk as well as they can.
pub(super) struct Grids {
    /// The extents of a slice, without those of 1.
    slice: Vec<usize>,
    slice_bytes: usize,
    /// The extent of the dimension that is cut.
    slices: usize,
}

impl Grids {
    /// `None` for an array that is too small.
    pub fn new(shape: &[usize], width: usize) -> Option<Self> {
        if shape.iter().product::<usize>() < MIN_POINTS {
            return None;
        }
        let mut outer: Vec<usize> = shape.iter().copied().filter(|&extent| extent > 1).collect();
        let mut grids = Self { slice: Vec::new(), slice_bytes: width, slices: outer.pop()? };
        while let Some(next) = outer.pop_if(|_| grids.slices * grids.slice_bytes <= MAX_CHUNK_BYTES) {
            grids.slice.insert(0, grids.slices);
            grids.slice_bytes *= grids.slices;
            grids.slices = next;
        }
        Some(grids)
    }

    /// The elements of each chunk. A piece has over a third of [`MAX_CHUNK_BYTES`] on average, unless it is the only one.
    pub fn pieces<'a>(&self, elements: &'a [u8]) -> Vec<&'a [u8]> {
        let shares = self.slices.div_ceil(MAX_CHUNK_BYTES / self.slice_bytes);
        let start = |share: usize| (self.slices / shares * share + share.min(self.slices % shares)) * self.slice_bytes;
        let blocks = elements.chunks(self.slices * self.slice_bytes);
        blocks.flat_map(|block| (0..shares).map(move |share| &block[start(share)..start(share + 1)])).collect()
    }

    /// The extents of a piece. Its leading dimensions count as one.
    pub fn grid(&self, piece: &[u8]) -> [usize; 3] {
        let slices = piece.len() / self.slice_bytes;
        match self.slice[..] {
            [] => [1, 1, slices],
            [columns] => [1, slices, columns],
            [ref leading @ .., rows, columns] => [slices * leading.iter().product::<usize>(), rows, columns],
        }
    }

    pub fn any_is_smooth(&self, encoder: &Encoder, pieces: &[&[u8]]) -> bool {
        spread(pieces.len(), pieces.len().min(SAMPLED_PIECES), 1)
            .any(|index| self.is_smooth(encoder, Source::plain(pieces[index])))
    }

    /// Whether, along some axis, an element's neighbours tell a bit more about it than the median does. Weights' do not.
    pub fn is_smooth(&self, encoder: &Encoder, piece: Source<'_>) -> bool {
        let grid = self.grid(piece.elements);
        let count: usize = grid.iter().product();
        let value = |at: usize| {
            let own = encoder.floats.value(piece.elements, at);
            let base = piece.base.map_or(0.0, |base| base_value(encoder.floats.value(base, at)));
            encoder.tolerance.counts(own).then_some(own - base)
        };
        let places = spread(count, (count / MAX_SAMPLE).clamp(MAX_SAMPLE / 4, MAX_SAMPLE).min(count), 1);
        let sample: Vec<(usize, f64)> = places.filter_map(|at| Some((at, value(at)?))).collect();
        let mut values: Vec<f64> = sample.iter().map(|&(_, value)| value).collect();
        if values.is_empty() {
            return false;
        }
        let median = *values.select_nth_unstable_by(sample.len() / 2, f64::total_cmp).1;
        // Differences far below the bound are all as good as none.
        let scale = 16.0 / encoder.tolerance.bound;
        let bits = |difference: f64| log2(1.0 + (difference * scale).abs() as f32);
        let strides = [grid[1] * grid[2], grid[2], 1];
        (0..3).filter(|&axis| grid[axis] > 1).any(|axis| {
            let (mut alone, mut helped, mut telling) = (0, 0, 0);
            for &(at, own) in &sample {
                let before = at.checked_sub(strides[axis]).and_then(value);
                let after = Some(at + strides[axis]).filter(|&at| at < count).and_then(value);
                let Some((before, after)) = before.or(after).zip(after.or(before)) else { continue };
                alone += bits(own - median);
                helped += bits(own - (before + after) / 2.0);
                telling += u64::from(own != median);
            }
            helped + telling * BIT < alone
        })
    }
}
