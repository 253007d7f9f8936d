//! Converting between element types.

use super::{Array, shape};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::kernel::float_mode;
use crate::memory::Memory;
use crate::runtime::Runtime;

impl Array {
    /// A dense copy in the array's order, with each element converted by [`Scalar`]'s rules.
    pub fn to_dtype(&self, dtype: DType) -> Result<Self> {
        let (from, order) = (self.dtype(), self.order());
        if dtype == from {
            return self.dense_copy(order);
        }
        ensure!(from.size().and(dtype.size()).is_some(), Unsupported, "{from} cannot be converted to {dtype}");
        let memory = Memory::filled(shape::byte_count(self.shape(), dtype.width()?)?, |dst| {
            self.with_bytes(order, |src| convert(Runtime::solo(), from, src, dtype, dst))?
        })?;
        Self::from_memory(dtype, self.shape(), order, memory)
    }
}

/// Converts the dense elements of `src` into `dst`, which has room for exactly as many.
pub(crate) fn convert(_runtime: &Runtime, from: DType, src: &[u8], to: DType, dst: &mut [u8]) -> Result<()> {
    let pairs = src.chunks_exact(from.width()?).zip(dst.chunks_exact_mut(to.width()?));
    float_mode::with_default(|| pairs.for_each(|(src, dst)| Scalar::load(from, src).store(to, dst)));
    Ok(())
}
