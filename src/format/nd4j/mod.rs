//! ND4J's stream formats.

use super::handler::{BYTES, Handler};

pub(super) const STREAM: Handler = Handler { name: "nd4j", extensions: &["bin"], ..BYTES };
pub(super) const BINARY_SERDE: Handler = Handler { name: "binaryserde", ..BYTES };
pub(super) const DL4J: Handler = Handler { name: "dl4j", ..BYTES };
pub(super) const DATASET: Handler = Handler { name: "dataset", ..BYTES };
