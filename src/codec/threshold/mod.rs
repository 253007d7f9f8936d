//! ND4J's gradient encodings, threshold and bitmap.

mod codec;
mod encode;
mod message;

pub(super) use codec::Threshold;
pub(crate) use encode::Request;
pub(crate) use message::{Message, MessageFormat, message_len};
