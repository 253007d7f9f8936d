//! ND4J's stream formats. [`format::nd4j`](crate::format::nd4j) describes them.

mod binary_serde;
mod dataset;
mod dl4j;
mod encoder;
mod notes;
mod payload;
mod scan;
mod stream;

pub(super) use binary_serde::HANDLER as BINARY_SERDE;
pub use binary_serde::binary_serde_shape_info;
pub(super) use dataset::HANDLER as DATASET;
pub(super) use dl4j::HANDLER as DL4J;
pub(super) use stream::HANDLER as STREAM;
