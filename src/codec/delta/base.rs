//! Brings a base of another float type to the type of the elements that are stored against it.

use crate::array::convert::convert;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::kernel::delta::clear_nans;
use crate::runtime::Runtime;

/// The greatest magnitude, as bits, that is not a NaN.
fn last_number(dtype: DType) -> Option<u64> {
    match dtype {
        DType::Float8E4M3 => Some(0x7E),
        DType::Float8E5M2 | DType::Float16 => Some(0x7C << (8 * dtype.size()? - 8)),
        DType::BFloat16 | DType::Float32 => Some(0x7F80 << (8 * dtype.size()? - 16)),
        DType::Float64 => Some(f64::INFINITY.to_bits()),
        _ => None,
    }
}

/// Whether elements of type `from` can be the base of elements of type `to`.
pub(crate) fn can_convert_base(from: DType, to: DType) -> bool {
    from == to || last_number(from).and(last_number(to)).is_some()
}

/// Converts the elements of `base` into `dst`, which has room for exactly as many.
///
/// Stored deltas depend on every bit of this, so it never changes: it rounds once, to nearest even, and whatever
/// would be a NaN becomes +0, because CPUs differ in the NaNs that they make.
pub(crate) fn convert_base(runtime: &Runtime, from: DType, base: &[u8], to: DType, dst: &mut [u8]) -> Result<()> {
    ensure!(can_convert_base(from, to), InvalidArgument, "a base of {from} does not suit elements of {to}");
    if from == to {
        runtime.copy(base, dst);
        return Ok(());
    }
    convert(runtime, from, base, to, dst)?;
    if let Some(last_number) = last_number(to) {
        clear_nans(runtime.level(), to.width()?, last_number, dst);
    }
    Ok(())
}
