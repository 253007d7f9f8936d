//! What `convert` drops of a checkpoint.

use super::children::is_wrapper;
use super::rebuild::is_rebuild;
use crate::foreign::pickle::{Node, Pickle, Value};

/// What a checkpoint holds besides tensors. A bare tensor or a flat dict of them loses nothing in another format.
pub(super) fn extras(pickle: &Pickle) -> Option<String> {
    let is_tensor =
        |value: Value| is_rebuild(pickle, value) || pickle.call(value).is_some_and(|(callee, _)| is_wrapper(callee));
    let is_dict = matches!(pickle.node(pickle.root), Some(Node::Dict(_)))
        || pickle.call(pickle.root).is_some_and(|(callee, _)| callee == "collections.OrderedDict");
    let is_flat = is_dict && pickle.entries(pickle.root)?.iter().all(|&[_, value]| is_tensor(value));
    (!is_flat && !is_tensor(pickle.root)).then(|| "all but the tensors of the pytorch file".to_owned())
}
