//! Puts a tensor's segments together: all of them, a box, piece by piece, or a range of bytes.

use std::sync::Arc;

use super::fetch::Fetcher;
use crate::array::{Layout, Order, copy};
use crate::error::Result;
use crate::io::Piece;
use crate::memory::fault_in;
use crate::tensor::{FillJobs, Meter, Ranges, Region};

impl Fetcher<'_> {
    /// Fills `dst` with all elements, along the stored axes.
    pub(super) fn read_all(&mut self, mut dst: &mut [u8], meter: &Meter) -> Result<()> {
        let decoder = Arc::clone(&self.decoder);
        let grid = &decoder.header.grid;
        if grid.band_len() > 1 {
            return self.read_box(&vec![0; grid.shape.len()], &grid.shape, dst, meter);
        }
        let _announced = self.announce(0..grid.len());
        decoder.runtime.pipeline(
            self.work(dst.len()),
            |decoded: Result<usize>| meter.advance(decoded?),
            |queue| {
                (0..grid.len()).try_for_each(|index| {
                    let segment = self.fetch(index)?;
                    let len = decoder.segment_bytes(index);
                    let place;
                    (place, dst) = std::mem::take(&mut dst).split_at_mut(len);
                    queue.push(len, move || {
                        fault_in(place);
                        segment.fill(place).map(|()| len)
                    })
                })
            },
        )
    }

    /// [`read_all`](Self::read_all) as a part of reading many tensors.
    pub(super) fn read_all_by_jobs<'env>(
        &mut self,
        mut dst: &'env mut [u8],
        jobs: &mut FillJobs<'_, '_, 'env>,
        meter: &Meter,
    ) -> Result<()> {
        if self.grid().band_len() > 1 || !self.decoder.is_pipelined() {
            return self.read_all(dst, meter);
        }
        let indices = 0..self.grid().len();
        let _announced = self.announce(indices.clone());
        for index in indices {
            let segment = self.fetch(index)?;
            let place;
            (place, dst) = dst.split_at_mut(self.decoder.segment_bytes(index));
            jobs.push(place, move |place| segment.fill(place))?;
        }
        Ok(())
    }

    /// Fills `dst` with a box that is not empty, from the segments that meet it. All go along the stored axes.
    pub(super) fn read_box(&mut self, start: &[usize], shape: &[usize], dst: &mut [u8], meter: &Meter) -> Result<()> {
        let decoder = Arc::clone(&self.decoder);
        let grid = &decoder.header.grid;
        let wanted = Region { start: start.to_vec(), shape: shape.to_vec() };
        self.for_each(grid.meeting(&wanted), |index, decoded| {
            let cell = grid.segment(index);
            let (mut in_cell, mut in_box, mut shared) = (Vec::new(), Vec::new(), Vec::new());
            for axis in 0..shape.len() {
                let first = cell.start[axis].max(start[axis]);
                in_cell.push(first - cell.start[axis]);
                in_box.push(first - start[axis]);
                shared.push((cell.start[axis] + cell.shape[axis]).min(start[axis] + shape[axis]) - first);
            }
            let from = Layout::dense(&cell.shape, Order::C)?.region(&in_cell, &shared)?;
            let to = Layout::dense(shape, Order::C)?.region(&in_box, &shared)?;
            copy::copy(decoder.runtime.level(), decoder.width, &from, decoded, &to, dst);
            meter.advance(to.len() * decoder.width)
        })
    }

    /// Shows `visit` all elements along the stored axes, a band at a time.
    pub(super) fn for_each_piece(&mut self, meter: &Meter, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let count = self.grid().len();
        match self.grid().band_len() {
            1 => self.for_each(0..count, |_, decoded| visit(decoded).and_then(|()| meter.advance(decoded.len()))),
            band_len => (0..count).step_by(band_len).try_for_each(|first| visit(&self.read_band(first, meter)?)),
        }
    }

    /// The elements of the band that starts with segment `first`.
    fn read_band(&mut self, first: usize, meter: &Meter) -> Result<Piece> {
        if self.grid().band_len() == 1 {
            return self.fetch(first)?.elements();
        }
        let band = self.grid().band(first);
        let len = self.decoder.runtime.admit((band.count() * self.decoder.width) as u64)?;
        let mut piece = self.decoder.pieces.take(len)?;
        self.read_box(&band.start, &band.shape, piece.bytes_mut()?, meter)?;
        Ok(piece)
    }

    fn for_each(
        &mut self,
        mut indices: impl ExactSizeIterator<Item = usize> + Clone,
        mut visit: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let _announced = self.announce(indices.clone());
        let decoder = Arc::clone(&self.decoder);
        decoder.runtime.pipeline(
            self.work(indices.len().saturating_mul(decoder.segment_bytes(0))),
            |(index, decoded): (usize, Result<Piece>)| visit(index, &decoded?),
            |queue| {
                indices.try_for_each(|index| {
                    let segment = self.fetch(index)?;
                    queue.push(decoder.segment_bytes(index), move || (index, segment.elements()))
                })
            },
        )
    }

    /// The bytes to announce to the pipeline: none if it should not use the pool.
    fn work(&self, bytes: usize) -> u64 {
        if self.decoder.is_pipelined() && self.grid().len() > 1 { bytes as u64 } else { 0 }
    }
}

/// A tensor as a run of bytes. Reading forwards decodes each segment once, so that the work on a chain whose
/// links are cut in different ways grows only with its length.
pub(super) struct SegmentRanges {
    fetcher: Fetcher<'static>,
    /// The band that was read last, by its first segment.
    band: Option<(usize, Piece)>,
}

impl SegmentRanges {
    pub(super) fn new(fetcher: Fetcher<'static>) -> Self {
        Self { fetcher, band: None }
    }
}

impl Ranges for SegmentRanges {
    fn read(&mut self, mut first_byte: usize, mut dst: &mut [u8]) -> Result<()> {
        let width = self.fetcher.decoder.width;
        while !dst.is_empty() {
            let first = self.fetcher.grid().band_of(first_byte / width);
            let band = match self.band.take() {
                Some((held, band)) if held == first => band,
                _ => self.fetcher.read_band(first, &Meter::silent())?,
            };
            let wanted = &band[first_byte - self.fetcher.grid().first_element(first) * width..];
            let (filled, rest) = dst.split_at_mut(wanted.len().min(dst.len()));
            filled.copy_from_slice(&wanted[..filled.len()]);
            first_byte += filled.len();
            dst = rest;
            self.band = Some((first, band));
        }
        Ok(())
    }
}
