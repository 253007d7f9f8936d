//! What the mappings share: a staged run's first byte, and the integers that they turn its words into.

use super::holes::Holes;
use crate::codec::exact::bytes::{ByteReader, ByteWriter};
use crate::codec::exact::info::WordInfo;
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::exact::words;
use crate::error::Result;

// The first byte of a staged run: this bit, which no run of words has, a mapping, and a bit for holes.
pub(super) const STAGED: u8 = 1 << 6;
pub(super) const UNMAPPED: u8 = STAGED;
pub(super) const SCALED: u8 = STAGED | 1;
pub(super) const TABLE: u8 = STAGED | 2;
pub(super) const SHIFTED: u8 = STAGED | 3;
pub(super) const HAS_HOLES: u8 = 1 << 3;
/// Not a staged run: it starts a body of [`plain_bytes`](crate::codec::exact::plain_bytes).
pub(in crate::codec::exact) const RANGES: u8 = STAGED | 4;

/// What each mapping's encoder is given.
pub(super) struct StagedRun<'a> {
    pub info: &'a WordInfo,
    pub words: &'a [u8],
    pub holes: Option<Holes<'a>>,
}

impl StagedRun<'_> {
    pub fn count(&self) -> usize {
        self.words.len() / self.info.width
    }

    pub fn fill(&self) -> Option<u64> {
        self.holes.as_ref().map(|holes| holes.fill)
    }

    pub fn write_header(
        &self,
        tools: &mut Tools,
        arena: Arena<'_>,
        mapping: u8,
        out: &mut ByteWriter<'_>,
    ) -> Option<()> {
        let Some(holes) = &self.holes else { return out.byte(mapping) };
        out.byte(mapping | HAS_HOLES)?;
        holes.write(tools, arena, self.info.width, out)
    }

    /// Writes a padded integer of `width` bytes for each word. They may be overwritten.
    pub fn write_integers(
        &self,
        tools: &mut Tools,
        arena: Arena<'_>,
        width: usize,
        integers: &mut [u8],
        out: &mut ByteWriter<'_>,
    ) -> Option<()> {
        let info = self.info.as_integers(width);
        match &self.holes {
            Some(holes) => holes.write_words(tools, arena, &info, integers, out),
            None => words::encode(tools, arena, &info, &integers[..self.count() * width], out),
        }
    }
}

/// What each mapping's decoder is given.
pub(super) struct Source<'a, 'input> {
    pub input: &'a mut ByteReader<'input>,
    /// The bytes in a word.
    pub width: usize,
    pub count: usize,
    pub holes: Option<&'a Holes<'a>>,
}

impl Source<'_, '_> {
    /// Reads an integer of `width` bytes for each word.
    pub fn read_integers<'a>(&mut self, tools: &mut Tools, arena: &mut Arena<'a>, width: usize) -> Result<&'a [u8]> {
        let len = self.count * width;
        let integers = arena.take(len);
        match self.holes {
            Some(holes) => holes.read_words(tools, arena.lend(), width, self.input, integers)?,
            None => words::decode(tools, arena.lend(), width, self.input, &mut integers[..len], false)?,
        }
        Ok(&integers[..len])
    }
}
