//! Warns of what a lossy codec, or another type, did to the data.

use super::report::TensorReport;
use super::wording::counted;
use crate::array::Loss;

/// From this relative RMSE on, little of a tensor is left. Q4_0, the coarsest codec that suits weights, gives 0.1.
const DESTROYED: f64 = 0.5;

pub(super) fn warnings(tensors: &[TensorReport]) -> Vec<String> {
    let mut warnings = Vec::new();
    let destroyed: Vec<_> = tensors.iter().filter(|tensor| tensor.loss.relative_rmse() >= DESTROYED).collect();
    if let Some(first) = destroyed.first() {
        let lossy_codec = first.info.codec.as_ref().filter(|_| first.info.is_lossy());
        warnings.push(format!(
            "{} has DESTROYED the data of {}, such as {:?} (relative RMSE {:.1}%). Keep the input. For weights use Q8_0, \
             BFLOAT16 or BOUNDED",
            lossy_codec.map_or(first.info.dtype.name(), |codec| &codec.name),
            counted(destroyed.len() as u64, "tensor"),
            first.info.full_name(),
            100.0 * first.loss.relative_rmse(),
        ));
    }
    warnings.extend(stretched_range(tensors));
    let mut warn = |count_in: fn(&Loss) -> u64, what: &str, noun: &str| {
        if let Some(first) = tensors.iter().find(|tensor| count_in(&tensor.loss) > 0) {
            let count = tensors.iter().map(|tensor| count_in(&tensor.loss)).sum();
            warnings.push(format!("{what}: {}, first in {:?}", counted(count, noun), first.info.full_name()));
        }
    };
    warn(Loss::clamped, "clamped or made infinite, being beyond the codec's range", "finite value");
    warn(Loss::became_nan, "became NaN", "value");
    warn(Loss::became_infinite, "became infinite", "value");
    warn(Loss::became_finite, "became finite, from NaN or infinity", "value");
    warnings
}

/// The error that is reported is small beside such a range, so nothing else would show what was lost.
fn stretched_range(tensors: &[TensorReport]) -> Option<String> {
    let mut stretched = tensors.iter().filter_map(|tensor| Some((tensor, tensor.loss.suspected_fill_value()?)));
    let (first, value) = stretched.next()?;
    Some(format!(
        "a few extreme values set the range that rel_error is a share of in {}, such as {value:e} in {:?}, where the \
         largest error is {:.3e}. If it stands for missing data, set fill_value={value:e}; if not, use abs_error",
        counted(1 + stretched.count() as u64, "tensor"),
        first.info.full_name(),
        first.loss.max_abs_error(),
    ))
}
