//! What a lossy codec did to the data.

use super::Array;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::runtime::Runtime;

/// How far a result is from its original, over the elements that are finite in both.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Loss {
    max_abs_error: f64,
    squared_error: f64,
    squared_original: f64,
    clamped: u64,
}

impl Loss {
    /// Compares two numeric arrays of one shape. Either may be compressed.
    pub fn between(original: &Array, result: &Array) -> Result<Self> {
        let (a, b) = (original.shape(), result.shape());
        ensure!(a == b, InvalidArgument, "the shapes {a:?} and {b:?} differ");
        original.with_both(result, |a, b| Self::of(Runtime::solo(), original.dtype(), a, result.dtype(), b))?
    }

    /// Compares two dense runs of as many elements.
    pub(crate) fn of(
        _runtime: &Runtime,
        dtype: DType,
        original: &[u8],
        result_dtype: DType,
        result: &[u8],
    ) -> Result<Self> {
        let mut loss = Self::default();
        for (a, b) in original.chunks_exact(dtype.width()?).zip(result.chunks_exact(result_dtype.width()?)) {
            let (a, b) = (Scalar::load(dtype, a).to_f64(), Scalar::load(result_dtype, b).to_f64());
            if a.is_finite() && b.is_finite() {
                loss.max_abs_error = loss.max_abs_error.max((a - b).abs());
                loss.squared_error += (a - b) * (a - b);
                loss.squared_original += a * a;
            } else if a.is_finite() {
                loss.clamped += 1;
            }
        }
        Ok(loss)
    }

    /// The loss over the elements of both.
    #[must_use]
    pub fn merged(self, other: Self) -> Self {
        Self {
            max_abs_error: self.max_abs_error.max(other.max_abs_error),
            squared_error: self.squared_error + other.squared_error,
            squared_original: self.squared_original + other.squared_original,
            clamped: self.clamped + other.clamped,
        }
    }

    /// The largest absolute error.
    pub fn max_abs_error(&self) -> f64 {
        self.max_abs_error
    }

    /// The root mean square of the error over that of the original: 0 is exact, and 1 is as bad as zeros.
    pub fn relative_rmse(&self) -> f64 {
        if self.squared_error == 0.0 { 0.0 } else { (self.squared_error / self.squared_original).sqrt() }
    }

    /// The number of finite values that were clamped or became infinite.
    pub fn clamped(&self) -> u64 {
        self.clamped
    }
}
