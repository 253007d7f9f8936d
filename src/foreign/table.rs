//! The table of foreign formats.

use super::handler::Handler;
use super::{bytes, gguf, nd4j, npy, npz, pytorch, safetensors, samediff};

/// In the order in which they are tried on a file.
pub(crate) const HANDLERS: &[&Handler] = &[
    &npy::HANDLER,
    &gguf::HANDLER,
    &nd4j::DL4J,
    &pytorch::HANDLER,
    &npz::HANDLER,
    &nd4j::STREAM,
    &nd4j::DATASET,
    &safetensors::HANDLER,
    &samediff::HANDLER,
    &nd4j::BINARY_SERDE,
    &bytes::HANDLER,
];

/// The handler of that name, in any case.
pub(crate) fn handler_named(name: &str) -> Option<&'static Handler> {
    HANDLERS.iter().find(|handler| handler.name.eq_ignore_ascii_case(name)).copied()
}
