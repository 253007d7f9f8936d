//! ND4J's gradient encodings, threshold and bitmap.

mod codec;
mod encode;
mod message;

use std::sync::Arc;

pub(crate) use encode::Request;
pub(crate) use message::{Format, Message, message_len};

use super::Codec;

pub(super) fn codecs() -> Vec<Arc<dyn Codec>> {
    vec![Arc::new(codec::Threshold)]
}
