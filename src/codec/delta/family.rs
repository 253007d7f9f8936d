//! The codecs that take a base, and how each codes one block as a difference.

use super::container::Method;
use super::lossless;
use crate::codec::bounded::delta::{self as bounded, Outcome};
use crate::codec::exact::bytes::{ByteReader, ByteWriter};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::{Job, bitround};
use crate::error::{Result, ensure};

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
    pub fn block_options(self, job: &Job<'_>, src: &[u8]) -> Result<Vec<(String, String)>> {
        if self == Self::Bounded { bounded::block_options(job, src) } else { Ok(job.options().to_vec()) }
    }

    /// The working memory for a block, in either direction.
    pub fn room(self, block: &Job<'_>) -> usize {
        match self {
            Self::Exact => lossless::room(block),
            Self::Bounded => lossless::room(block).max(bounded::room(block)),
            Self::Bitround => Arena::cost(block.byte_len()) + lossless::room(block),
        }
    }

    /// Whether a few rows of a block tell how small it is by itself.
    pub fn can_probe(self, block: &Job<'_>, elements: &[u8]) -> Result<bool> {
        Ok(self != Self::Bounded || !bounded::is_smooth(block, elements)?)
    }

    /// Writes a block as a difference, or gives `None` if that does not pay. The caller weighs the result
    /// against the block by itself.
    pub fn encode(
        self,
        block: &Job<'_>,
        tools: &mut Tools,
        mut arena: Arena<'_>,
        base: &[u8],
        elements: &[u8],
        out: &mut ByteWriter<'_>,
    ) -> Result<Option<Method>> {
        match self {
            Self::Bounded => match bounded::encode(block, tools, arena.lend(), base, elements, out)? {
                Outcome::Same => Ok(Some(Method::Same)),
                Outcome::Written => Ok(Some(Method::Lossy)),
                Outcome::NeedsEveryBit => lossless::encode(block, tools, arena, base, elements, out),
                Outcome::TooLarge => Ok(None),
            },
            // Elements that the base has already cost nothing, and rounding them would.
            Self::Bitround if base != elements => {
                let rounded = &mut arena.take(elements.len())[..elements.len()];
                bitround::rounding(block)?.round(tools.level, elements, rounded);
                lossless::encode(block, tools, arena, base, rounded, out)
            }
            Self::Exact | Self::Bitround => lossless::encode(block, tools, arena, base, elements, out),
        }
    }

    /// Decodes the body of a [`Method::Lossy`] block. `elements` holds the base, and gets the result.
    pub fn decode_lossy(
        self,
        block: &Job<'_>,
        tools: &mut Tools,
        arena: Arena<'_>,
        body: &mut ByteReader<'_>,
        elements: &mut [u8],
    ) -> Result<()> {
        ensure!(self == Self::Bounded, Corrupt, "it has BOUNDED's differences, but the delta is {}'s", self.name());
        bounded::decode(block, tools, arena, body, elements)
    }
}
