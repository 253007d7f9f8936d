//! Says what a lossy codec did to the data.

use ndpress::Loss;
use ndpress::format::TensorReport;

use crate::console::{counted, printable};

/// From this relative RMSE on, little of a tensor is left. Q4_0, the coarsest codec that suits weights, gives 0.1.
const DESTROYED: f64 = 0.5;

/// The lines that sum the loss up, if any tensor is lossy.
pub fn summary(tensors: &[TensorReport]) -> Option<String> {
    let lossy = || tensors.iter().filter(|tensor| tensor.info.is_lossy());
    let worst = lossy().max_by(|a, b| a.loss.relative_rmse().total_cmp(&b.loss.relative_rmse()))?;
    let total = lossy().fold(Loss::default(), |total, tensor| total.merged(tensor.loss));
    let (count, name) = (counted(tensors.len(), "tensor"), printable(&worst.info.full_name()));
    Some(format!(
        "lossy: {} of {count}; {}\nworst: {name}; {}",
        lossy().count(),
        describe(&total),
        describe(&worst.loss)
    ))
}

pub fn warnings(tensors: &[TensorReport]) -> Vec<String> {
    let mut warnings = Vec::new();
    let destroyed: Vec<_> = tensors.iter().filter(|tensor| tensor.loss.relative_rmse() >= DESTROYED).collect();
    if let Some(first) = destroyed.first() {
        let codec = first.info.codec.as_ref().map_or("the codec", |codec| &codec.name);
        warnings.push(format!(
            "{codec} has DESTROYED the data of {}, such as {:?} (relative RMSE {}). Keep the input. For weights use Q8_0, BFLOAT16 or BOUNDED",
            counted(destroyed.len(), "tensor"),
            first.info.full_name(),
            percent(first.loss.relative_rmse()),
        ));
    }
    if let Some(first) = tensors.iter().find(|tensor| tensor.loss.clamped() > 0) {
        let count: u64 = tensors.iter().map(|tensor| tensor.loss.clamped()).sum();
        let values = counted(count as usize, "finite value");
        warnings.push(format!(
            "clamped or made infinite, being beyond the codec's range: {values}, first in {:?}",
            first.info.full_name()
        ));
    }
    warnings
}

fn describe(loss: &Loss) -> String {
    let (error, rmse, clamped) = (loss.max_abs_error(), percent(loss.relative_rmse()), loss.clamped());
    format!("largest error {error:.3e}, relative RMSE {rmse}, {clamped} clamped or infinite")
}

/// With three significant digits, or as near as six decimals come.
pub fn percent(share: f64) -> String {
    let decimals = if share == 0.0 { 0.0 } else { (-share.log10().floor()).clamp(0.0, 6.0) };
    format!("{:.*}%", decimals as usize, 100.0 * share)
}
