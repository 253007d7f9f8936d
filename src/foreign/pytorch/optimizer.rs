//! Tells an optimizer's state from a model's weights.

use crate::tensor::TensorInfo;

/// The note on a tensor that lies in an optimizer's `state_dict`, under whatever key that was saved.
const NOTE: (&str, &str) = ("role", "optimizer_state");

/// What PyTorch's optimizers call their moments. Sharded trainers save these in dicts of their own making.
const MOMENTS: &[&str] = &["exp_avg", "exp_avg_sq", "max_exp_avg_sq", "momentum_buffer", "square_avg", "exp_inf"];

pub(super) fn mark_as_optimizer_state(tensor: &mut TensorInfo) {
    tensor.notes.push((NOTE.0.to_owned(), NOTE.1.to_owned()));
}

pub(super) fn is_optimizer_state(tensor: &TensorInfo) -> bool {
    let names_state = |part: &str| {
        MOMENTS.contains(&part)
            || part.to_ascii_lowercase().split('_').any(|word| matches!(word, "optim" | "optimizer" | "optimizers"))
    };
    tensor.notes.iter().any(|(key, value)| (key.as_str(), value.as_str()) == NOTE)
        || tensor.name.split('.').any(names_state)
}
