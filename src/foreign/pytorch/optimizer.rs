//! Tells an optimizer's state from a model's weights by its name, where the pickle's structure has not.

use crate::tensor::TensorInfo;

/// What PyTorch's optimizers call their moments. Sharded trainers save these in dicts of their own making.
const MOMENTS: &[&str] = &["exp_avg", "exp_avg_sq", "max_exp_avg_sq", "momentum_buffer", "square_avg", "exp_inf"];

pub(super) fn is_optimizer_state(tensor: &TensorInfo) -> bool {
    let names_state = |part: &str| {
        MOMENTS.contains(&part)
            || part.to_ascii_lowercase().split('_').any(|word| matches!(word, "optim" | "optimizer" | "optimizers"))
    };
    tensor.name.split('.').any(names_state)
}
