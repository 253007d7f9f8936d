//! SameDiff graphs as files of tensors.

use super::handler::{BYTES, Handler};

pub(super) const HANDLER: Handler = Handler { name: "samediff", extensions: &["fb"], ..BYTES };
