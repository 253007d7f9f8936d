//! ND4J's gradient encodings, threshold and bitmap.

mod codec;
mod encode;
mod gradient;
mod message;

use std::sync::Arc;

pub(crate) use encode::Request;
pub use gradient::{add_message, encode_bitmap, encode_threshold};
pub(crate) use message::{Format, Message, message_len};

use super::Codec;

pub(super) fn codecs() -> Vec<Arc<dyn Codec>> {
    vec![Arc::new(codec::Threshold)]
}
