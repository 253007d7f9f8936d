//! Says what a lossy codec did to the data.

use ndpress::Loss;
use ndpress::format::TensorReport;

use crate::console::{counted, printable};

/// The lines that sum the loss up, if the task rounded any tensor.
pub fn summary(tensors: &[TensorReport]) -> Option<String> {
    let lossy = || tensors.iter().filter(|tensor| tensor.rounded);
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

fn describe(loss: &Loss) -> String {
    let (error, rmse, clamped) = (loss.max_abs_error(), percent(loss.relative_rmse()), loss.clamped());
    let changes = match loss.non_finite_changes() {
        0 => String::new(),
        count => format!(", {count} changed to or from NaN or infinity"),
    };
    format!("largest error {error:.3e}, relative RMSE {rmse}, {clamped} clamped or infinite{changes}")
}

/// With three significant digits, or as near as six decimals come.
pub fn percent(share: f64) -> String {
    let decimals = if share == 0.0 { 0.0 } else { (-share.log10().floor()).clamp(0.0, 6.0) };
    format!("{:.*}%", decimals as usize, 100.0 * share)
}
