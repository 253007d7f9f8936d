//! A plane: a run of bytes under one of five coders. Inputs and outputs are padded unless it says otherwise.
//!
//! The [`policy`] names the coders that are worth trying, and the encoder runs them in that order.

mod code;
mod decoder;
mod encoder;
mod lengths;
mod policy;
mod tree;

pub(in crate::codec) use decoder::{decode_bytes, decode_mask, decode_parts, decode_unpadded};
pub(super) use encoder::reserve_stored;
pub(in crate::codec) use encoder::{Search, Series, encode, encode_constant, encode_zstd};

use super::scratch::Arena;

// A plane's first byte.
const STORED: u8 = 0;
const CONSTANT: u8 = 1;
const HUFFMAN: u8 = 2;
const ZSTD: u8 = 3;
/// A mask, the bytes where it is clear and those where it is set: three more planes.
const PARTITIONED: u8 = 4;

/// The most partitioned planes that may lie within each other.
const MAX_DEPTH: usize = 4;

/// The working memory that a plane of `count` bytes takes, in either direction.
pub(in crate::codec) fn room(count: usize) -> usize {
    let partition = Arena::cost(count.div_ceil(8)) + Arena::cost(count) + 2 * Arena::cost(0);
    (MAX_DEPTH + 1) * partition + tree::room(count)
}
