//! The work of reading many tensors, on its way to the threads.

use super::info::TensorInfo;
use crate::error::Result;
use crate::memory::fault_in;
use crate::runtime::Queue;

/// Takes the jobs that fill one tensor. They may still run while later tensors are begun.
pub(crate) struct FillJobs<'a, 'queue, 'env> {
    /// Each job gives the bytes that it has filled.
    pub queue: &'a mut Queue<'queue, 'env, Result<usize>>,
    pub info: &'env TensorInfo,
}

impl<'env> FillJobs<'_, '_, 'env> {
    /// Lets any thread fill `dst`.
    pub(crate) fn push(
        &mut self,
        dst: &'env mut [u8],
        fill: impl FnOnce(&mut [u8]) -> Result<()> + Send + 'env,
    ) -> Result<()> {
        let info = self.info;
        self.queue.push(dst.len(), move || {
            fault_in(dst);
            fill(dst).map(|()| dst.len()).map_err(|error| info.blame(error))
        })
    }
}
