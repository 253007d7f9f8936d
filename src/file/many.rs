//! Reads many tensors in one call, so that the threads stay busy from one tensor to the next.

use std::cell::Cell;

use super::reader::{Reader, TensorId, exactly};
use crate::array::{Array, Order};
use crate::dtype::DType;
use crate::error::Result;
use crate::memory::Memory;
use crate::tensor::{FillJobs, Meter};

/// One tensor to read.
struct Target<'a> {
    index: usize,
    /// `None` for the stored order.
    order: Option<Order>,
    /// `None` for a new array that is made as [`Reader::read`] makes it.
    dst: Option<&'a mut [u8]>,
    /// Its place in the caller's list.
    position: usize,
}

impl Reader {
    /// [`read`](Self::read) for many tensors, and the fastest way to load a model: all threads work across the
    /// tensors, and a [remote](crate::Input::remote) input is asked for them together.
    ///
    /// `max_bytes` applies to their sum, and progress counts the whole call.
    pub fn read_many(&self, tensors: impl IntoIterator<Item = impl TensorId>) -> Result<Vec<Array>> {
        let indices = tensors.into_iter().map(|tensor| tensor.index_in(self)).collect::<Result<Vec<_>>>()?;
        self.workspace().runtime.admit(self.total_len(indices.iter().copied()))?;
        let is_plain = |index: usize| !self.may_come_compressed(index) && self.tensors()[index].dtype != DType::Utf8;
        let plain_len = |&index: &usize| if is_plain(index) { self.tensors()[index].byte_len } else { 0 };
        let mut memories = Memory::zeroed_together(&indices.iter().map(plain_len).collect::<Vec<_>>())?;
        let mut targets = Vec::new();
        for (position, (&index, memory)) in indices.iter().zip(&mut memories).enumerate() {
            let dst = Some(memory.as_mut_slice()?).filter(|_| is_plain(index));
            targets.push(Target { index, order: None, dst, position });
        }
        let made = self.read_targets(targets)?;
        let array = |((index, memory), made): ((usize, Memory), Option<Array>)| {
            made.map_or_else(|| self.tensors()[index].array(memory), Ok)
        };
        indices.into_iter().zip(memories).zip(made).map(array).collect()
    }

    /// [`read_into`](Self::read_into) for many tensors, in the way of [`read_many`](Self::read_many).
    ///
    /// If one destination is too short, none is touched.
    pub fn read_many_into<'a>(
        &self,
        targets: impl IntoIterator<Item = (impl TensorId, &'a mut [u8])>,
        order: Order,
    ) -> Result<()> {
        let mut checked = Vec::new();
        for (position, (tensor, dst)) in targets.into_iter().enumerate() {
            let index = tensor.index_in(self)?;
            let info = &self.tensors()[index];
            let dst = exactly(dst, info.byte_len).map_err(|error| info.blame(error))?;
            checked.push(Target { index, order: Some(order), dst: Some(dst), position });
        }
        self.read_targets(checked).map(drop)
    }

    /// Returns the arrays of the targets that have no destination.
    fn read_targets(&self, mut targets: Vec<Target<'_>>) -> Result<Vec<Option<Array>>> {
        // In the order of the file, which suits disks, streams and remote inputs.
        targets.sort_by_cached_key(|target| self.place(target.index));
        let indices: Vec<usize> = targets.iter().map(|target| target.index).collect();
        let total = self.total_len(indices.iter().copied());
        let meter = self.meter(total);
        let mut made = vec![None; targets.len()];
        let _announced = self.announce(&indices);
        let job_failure = Cell::new(None);
        let outcome = self.workspace().runtime.pipeline(
            total,
            |filled: Result<usize>| {
                let counted = filled.and_then(|len| meter.advance(len));
                counted.inspect_err(|error| job_failure.set(Some(error.clone())))
            },
            |queue| {
                targets.into_iter().try_for_each(|target| {
                    let (info, position) = (&self.tensors()[target.index], target.position);
                    made[position] = self.start(target, &mut FillJobs { queue, info }, &meter)?;
                    Ok(())
                })
            },
        );
        self.check_unchanged(&indices)?;
        // A job's failure comes out while a later tensor is begun, and must not get that one's name.
        job_failure.take().map_or(outcome, Err).map(|()| made)
    }

    /// Reads a target, or leaves that to `jobs`.
    fn start<'env>(
        &self,
        Target { index, order, dst, .. }: Target<'env>,
        jobs: &mut FillJobs<'_, '_, 'env>,
        meter: &Meter,
    ) -> Result<Option<Array>> {
        self.with_tensor(index, meter, |mut tensor| match (dst, order) {
            (None, _) => tensor.into_array().map(Some),
            (Some(dst), Some(order)) if !tensor.is_stored_in(order)? => tensor.fill(order, dst).map(|()| None),
            (Some(dst), _) => tensor.source.fill_by_jobs(dst, jobs).map(|()| None),
        })
    }

    fn total_len(&self, indices: impl Iterator<Item = usize>) -> u64 {
        indices.map(|index| self.tensors()[index].byte_len as u64).fold(0, u64::saturating_add)
    }
}
