//! A reader's slices.

use super::reader::{Reader, TensorId};
use crate::array::{Array, Layout, Order};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::memory::Memory;
use crate::tensor::{Grid, OpenTensor, Slice, Slicer, TensorInfo, TensorSource, ViewSource};

/// The bytes that a slice reads at a time from a file that has no segments.
const PLAIN_RUN: usize = 64 << 10;

impl Reader {
    /// Reads what `slices` pick along the first dimensions, and all of the others, into a new row-major array.
    ///
    /// Of an archive it decodes only the segments that hold a picked element. The reader keeps the last of them,
    /// 64 MiB at most, so that reading rows in order decodes each segment once. An uninterpreted type of 1, 2, 4, 8 or
    /// 16 bytes comes as uint8, of rank 1.
    ///
    /// ```
    /// use ndpress::{Array, Input, Memory, ReadOptions, Reader, format::Slice};
    ///
    /// let file = Array::from_slice(&[0, 1, 2, 3, 4, 5], &[2, 3])?.to_bytes(ndpress::Context::global(), None)?;
    /// let reader = Reader::with_options(Input::memory(file), &ReadOptions::default())?;
    /// let ends = reader.read_slice(0, &[(1..2).into(), Slice { start: 2, count: 2, step: -2 }])?;
    /// assert_eq!(ends.to_vec::<i32>()?, [5, 3]);
    /// # Ok::<(), ndpress::Error>(())
    /// ```
    pub fn read_slice(&self, tensor: impl TensorId, slices: &[Slice]) -> Result<Array> {
        let index = tensor.index_in(self)?;
        let info = &self.tensors()[index];
        let (slices, width) = checked(info, slices).map_err(|error| info.blame(error))?;
        let shape: Vec<usize> = slices.iter().map(|slice| slice.count).collect();
        let to = Layout::dense(&shape, Order::C)?;
        let len = self.workspace().runtime.admit((to.len() * width) as u64).map_err(|error| info.blame(error))?;
        let elements = Memory::filled(len, |dst| {
            let is_whole = shape == info.shape && slices.iter().all(|slice| slice.step == 1);
            if is_whole && (info.dtype != DType::Opaque || info.axes.is_sorted()) {
                self.read_into(index, Order::C, dst)
            } else if dst.is_empty() {
                Ok(())
            } else {
                self.fill_slice(index, &slices, width, &to, dst)
            }
        })?;
        match info.dtype {
            DType::Opaque => Array::from_memory(DType::UInt8, &[len], Order::C, elements),
            dtype => Array::from_memory(dtype, &shape, Order::C, elements),
        }
    }

    fn fill_slice(&self, index: usize, slices: &[Slice], width: usize, to: &Layout, dst: &mut [u8]) -> Result<()> {
        let info = &self.tensors()[index];
        let meter = self.meter(None);
        let muted = meter.muted();
        let fill_box = |start: &[usize], shape: &[usize], dst: &mut [u8]| {
            if info.dtype != DType::Opaque {
                return self.with_tensor(index, &meter, |OpenTensor { mut source, .. }| {
                    if dst.len() == info.byte_len { source.fill(dst) } else { source.fill_box(start, shape, dst) }
                });
            }
            // Such a tensor is stored as one row of words, of which its shape is a view.
            self.with_tensor(index, muted, |OpenTensor { source, .. }| {
                let mut view = ViewSource::new(info, &info.layout()?, info, source, self.workspace(), &meter)?;
                view.fill_box(start, shape, dst)
            })
        };
        let slicer = Slicer {
            tensor: index,
            grid: &self.grid(index, width)?,
            width,
            fill_box: &fill_box,
            cache: self.slice_cache(),
            runtime: &self.workspace().runtime,
        };
        let stored: Vec<Slice> = info.axes.iter().map(|&axis| slices[axis]).collect();
        slicer.read(&stored, to.permute(&info.axes)?, dst)
    }

    /// The boxes in which a tensor is best read: its segments, if they are its own.
    fn grid(&self, index: usize, width: usize) -> Result<Grid> {
        let info = &self.tensors()[index];
        let shape = info.along_axes(&info.shape);
        match self.archive().map(|archive| archive.grid(index)) {
            Some(Some(grid)) if grid.shape == shape => Ok(grid.clone()),
            Some(_) => Grid::runs(shape, width),
            None => Grid::runs_of(PLAIN_RUN, shape, width),
        }
    }
}

/// A slice for every dimension, and the bytes of an element.
fn checked(info: &TensorInfo, slices: &[Slice]) -> Result<(Vec<Slice>, usize)> {
    let width = matches!(info.bits, 8 | 16 | 32 | 64 | 128).then_some(info.bits as usize / 8);
    let type_name = info.type_text.as_deref().unwrap_or(info.dtype.name());
    let width = width.ok_or_else(|| error!(Unsupported, "a tensor of {} is read whole", type_name.escape_debug()))?;
    let rank = info.shape.len();
    ensure!(slices.len() <= rank, InvalidArgument, "there are {} slices for {rank} dimensions", slices.len());
    let whole = Layout::dense(&info.shape, Order::C)?;
    for (axis, slice) in slices.iter().enumerate() {
        whole.slice(axis, slice.start, slice.count, slice.step)?;
    }
    let rest = info.shape[slices.len()..].iter().map(|&size| Slice::from(0..size));
    Ok((slices.iter().copied().chain(rest).collect(), width))
}
