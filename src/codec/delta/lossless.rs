//! A block as a difference that gives back every bit.

use super::Target;
use super::container::Method;
use crate::codec::Job;
use crate::codec::exact::bytes::{ByteReader, ByteWriter, reserved};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::error::Result;

/// The working memory for a block, in either direction.
pub(super) fn room(_block: &Job<'_>) -> usize {
    0
}

/// Writes `elements` as a difference from `base`, or gives `None` if that does not pay.
pub(super) fn encode(
    _block: &Job<'_>,
    _tools: &mut Tools,
    _arena: Arena<'_>,
    base: &[u8],
    elements: &[u8],
    _out: &mut ByteWriter<'_>,
) -> Result<Option<Method>> {
    Ok((base == elements).then_some(Method::Same))
}

pub(super) fn decode(
    _block: &Job<'_>,
    _tools: &mut Tools,
    _arena: Arena<'_>,
    _input: &mut ByteReader<'_>,
    _target: Target<'_>,
) -> Result<()> {
    Err(reserved("block method", Method::Lossless as u8))
}
