//! A run of words: its transforms, its split into planes, and the mask of its zeros.
//!
//! The [`plan`](super::plan) chooses the transforms, and the [`policy`] how the planes are laid out.

mod decoder;
mod encoder;
mod policy;

pub(in crate::codec) use decoder::decode;
pub(in crate::codec) use encoder::encode;
pub(super) use encoder::{encode_planned, encode_text};

use super::plan::MAX_LAGS;
use super::plane;
use super::scratch::Arena;

// The first byte: the number of lags, and a bit for each other stage.
const LAGS: u8 = 0b11;
const FOLDED: u8 = 1 << 2;
const GATHERED: u8 = 1 << 3;
const MASKED: u8 = 1 << 4;
const PAIRED: u8 = 1 << 5;
const KNOWN: u8 = LAGS | FOLDED | GATHERED | MASKED | PAIRED;
const _: () = assert!(MAX_LAGS == LAGS as usize);

/// The working memory that [`encode`] and [`decode`] take for `len` bytes of words.
pub(in crate::codec) fn room(width: usize, len: usize) -> usize {
    (2 * width + 2) * Arena::cost(len / width) + plane::room(len.min(2 * len / width))
}
