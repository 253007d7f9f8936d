//! Any file, as bytes without tensors.

use super::contents::Contents;
use super::handler::Handler;

pub(crate) const HANDLER: Handler =
    Handler { one_pass: true, ..Handler::new("bytes", |probe| Ok(Contents::of(probe.source, Vec::new()))) };
