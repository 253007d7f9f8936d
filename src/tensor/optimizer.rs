//! Tells an optimizer's state from a model's weights by its name, where no structure around it has.

use super::info::TensorInfo;

/// What PyTorch's optimizers call their moments. Sharded trainers save these in dicts of their own making.
const MOMENTS: &[&str] = &["exp_avg", "exp_avg_sq", "max_exp_avg_sq", "momentum_buffer", "square_avg", "exp_inf"];

pub(crate) fn is_named_as_optimizer_state(tensor: &TensorInfo) -> bool {
    let names_state = |part: &str| {
        MOMENTS.contains(&part)
            || part.to_ascii_lowercase().split('_').any(|word| matches!(word, "optim" | "optimizer" | "optimizers"))
    };
    tensor.name.split('.').any(names_state)
}
