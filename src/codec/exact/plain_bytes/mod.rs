//! Bytes that come with no type: text, or numbers of any width, offset and byte order, or a mixture.
//!
//! A chunk is cut into [`ranges`] of one kind of word each. The ranges of a kind are coded together, as if they lay end
//! to end, so that a file of many small tensors needs few tables, and its headers find each other.

mod decoder;
mod encoder;
mod guess;
mod kind;
mod ranges;

pub(super) use decoder::decode;
pub(super) use encoder::encode;

use super::scratch::Arena;
use super::stages;

/// The working memory that [`encode`] and [`decode`] take for `len` bytes.
pub(super) fn room(len: usize) -> usize {
    let run = [1, 2, 4, 8].map(|width| stages::room(width, len)).into_iter().max();
    3 * Arena::cost(len) + run.unwrap_or(0)
}
