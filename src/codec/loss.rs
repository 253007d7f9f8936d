//! What a coder's settings do to the data that it is given.

use super::{Coder, bounded};
use crate::array::Loss;
use crate::dtype::DType;
use crate::error::Result;

impl Coder {
    /// An extreme value among dense elements that makes BOUNDED's `rel_error` far looser than the others call for.
    ///
    /// It probably stands for missing data, and belongs in the option `fill_value`. Other codecs give `None`.
    pub fn suspected_fill_value(&self, dtype: DType, elements: &[u8]) -> Result<Option<f64>> {
        if !self.is_built_in() || self.codec.name() != bounded::NAME {
            return Ok(None);
        }
        self.run(dtype, &[elements.len() / dtype.width()?], self.settings(), |job| {
            job.expect_elements("source", elements)?;
            bounded::stretching_value(job, elements)
        })
    }

    /// Compares the elements that this coder was given with what they decode to.
    pub(crate) fn loss(&self, dtype: DType, elements: &[u8], decoded: &[u8]) -> Result<Loss> {
        let mut loss = Loss::of(self.runtime(), dtype, elements, dtype, decoded)?;
        loss.suspected_fill_value = self.suspected_fill_value(dtype, elements)?;
        Ok(loss)
    }
}
