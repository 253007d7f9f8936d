//! A tensor as a run of bytes, for what is stored against it.

use super::info::TensorInfo;
use super::source::TensorSource;
use super::workspace::Workspace;
use crate::array::{Layout, copy};
use crate::error::Result;
use crate::memory::Memory;

/// Reads a tensor's little-endian elements, along its stored axes. It owns all that it needs, so that a writer can
/// keep it from call to call.
pub(crate) trait Ranges: Send {
    /// Fills `dst` with whole elements from `first_byte` on. Reading forwards is the fastest.
    fn read(&mut self, first_byte: usize, dst: &mut [u8]) -> Result<()>;
}

/// All the elements, in memory.
pub(crate) struct HeldRanges(Memory);

impl HeldRanges {
    pub(crate) fn read_from(source: &mut dyn TensorSource, info: &TensorInfo, workspace: &Workspace) -> Result<Self> {
        Memory::filled(workspace.runtime.admit(info.byte_len as u64)?, |dst| source.fill(dst)).map(Self)
    }

    /// The elements of the tensor `info`, along other `axes` than it is stored along.
    pub(crate) fn rearranged(
        ranges: &mut dyn Ranges,
        info: &TensorInfo,
        axes: &[usize],
        workspace: &Workspace,
    ) -> Result<Self> {
        let len = workspace.runtime.admit(info.byte_len as u64)?;
        let stored = Memory::filled(len, |dst| ranges.read(0, dst))?;
        let from = Layout::dense_along(&info.shape, &info.axes, info.order)?.permute(axes)?;
        let width = info.dtype.width()?;
        Memory::filled(len, |dst| copy::gather(&workspace.runtime, width, &from, &stored, dst)).map(Self)
    }
}

impl Ranges for HeldRanges {
    fn read(&mut self, first_byte: usize, dst: &mut [u8]) -> Result<()> {
        dst.copy_from_slice(&self.0[first_byte..][..dst.len()]);
        Ok(())
    }
}

/// A view that is one run of its storage.
pub(crate) struct ShiftedRanges {
    pub storage: Box<dyn Ranges>,
    pub first_byte: usize,
}

impl Ranges for ShiftedRanges {
    fn read(&mut self, first_byte: usize, dst: &mut [u8]) -> Result<()> {
        self.storage.read(self.first_byte + first_byte, dst)
    }
}
