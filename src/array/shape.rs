//! Checked arithmetic on shapes.

use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::limits::MAX_RANK;

/// The number of elements. The sizes other than zero must have a product that fits too, so that
/// every stride does.
pub(crate) fn element_count(shape: &[usize]) -> Result<usize> {
    ensure!(shape.len() <= MAX_RANK, Limit, "the rank is {}, but at most {MAX_RANK} is supported", shape.len());
    let product = shape.iter().try_fold(1usize, |product, &size| product.checked_mul(size.max(1)));
    let product = product.filter(|&product| product <= isize::MAX as usize).ok_or_else(|| overflow(shape))?;
    Ok(if shape.contains(&0) { 0 } else { product })
}

/// The number of bytes in a dense array of elements of `width` bytes.
pub(crate) fn byte_count(shape: &[usize], width: usize) -> Result<usize> {
    let bytes = element_count(shape)?.checked_mul(width);
    bytes.filter(|&bytes| bytes <= isize::MAX as usize).ok_or_else(|| overflow(shape))
}

impl DType {
    /// The bytes in dense elements of this type, which must have a fixed width, and of that shape.
    pub fn byte_len(self, shape: &[usize]) -> Result<usize> {
        byte_count(shape, self.width()?)
    }
}

/// Converts sizes as the C ABI and the file formats hold them.
pub(crate) fn from_signed(sizes: &[i64]) -> Result<Vec<usize>> {
    let convert =
        |&size| usize::try_from(size).map_err(|_| error!(InvalidArgument, "the shape {sizes:?} has a negative size"));
    sizes.iter().map(convert).collect()
}

fn overflow(shape: &[usize]) -> crate::Error {
    error!(Limit, "the shape {shape:?} overflows: its size does not fit in 63 bits")
}
