//! The codecs that take a base, and how each codes one block as a difference.

use super::container::Method;
use super::lossless;
use crate::codec::Job;
use crate::codec::exact::bytes::{ByteReader, ByteWriter, reserved};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::error::Result;

/// A codec, with its number in a delta's header.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Exact = 1,
    Bounded = 2,
    Bitround = 3,
}

impl Family {
    const ALL: [Self; 3] = [Self::Exact, Self::Bounded, Self::Bitround];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|family| family.name() == name)
    }

    pub fn numbered(number: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|&family| family as u8 == number)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "EXACT",
            Self::Bounded => "BOUNDED",
            Self::Bitround => "BITROUND",
        }
    }

    /// The options for each block of `src`. One that depends on all the elements is worked out here.
    pub fn block_options(self, job: &Job<'_>, _src: &[u8]) -> Result<Vec<(String, String)>> {
        Ok(job.options().to_vec())
    }

    /// The working memory for a block, in either direction.
    pub fn room(self, block: &Job<'_>) -> usize {
        lossless::room(block)
    }

    /// Writes a block as a difference, or gives `None` if that does not pay. The caller weighs the result
    /// against the block by itself.
    pub fn encode(
        self,
        block: &Job<'_>,
        tools: &mut Tools,
        arena: Arena<'_>,
        base: &[u8],
        elements: &[u8],
        out: &mut ByteWriter<'_>,
    ) -> Result<Option<Method>> {
        lossless::encode(block, tools, arena, base, elements, out)
    }

    /// Decodes the body of a [`Method::Lossy`] block. `elements` holds the base, and gets the result.
    pub fn decode_lossy(
        self,
        _block: &Job<'_>,
        _tools: &mut Tools,
        _arena: Arena<'_>,
        _body: &mut ByteReader<'_>,
        _elements: &mut [u8],
    ) -> Result<()> {
        Err(reserved("block method", Method::Lossy as u8))
    }
}
