//! The elements that are kept exactly: a mask of their places, and then their bits.

use super::Encoder;
use super::floats::Floats;
use crate::codec::exact::bytes::{ByteReader, ByteWriter};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::exact::{plane, words};
use crate::error::Result;
use crate::kernel::Level;
use crate::kernel::exact::masks::{self, ByteTest};
use crate::kernel::exact::with_width;

/// The working memory for the outliers among `count` elements, beside that of a run of words.
pub(super) fn room(floats: Floats, count: usize) -> usize {
    Arena::cost(count.div_ceil(8)) + Arena::cost(count * floats.width)
}

/// Calls `visit` with the place of each set bit, and with how many came before it.
#[inline]
fn for_each_place(mask: &[u8], mut visit: impl FnMut(usize, usize)) {
    let mut seen = 0;
    for (index, bytes) in mask.chunks(8).enumerate() {
        let mut bits = bytes.iter().rfold(0_u64, |bits, &byte| bits << 8 | u64::from(byte));
        while bits != 0 {
            visit(64 * index + bits.trailing_zeros() as usize, seen);
            bits &= bits - 1;
            seen += 1;
        }
    }
}

/// The places of a chunk's outliers, as the encoder finds them.
pub(super) struct Mask<'a> {
    /// Padded.
    bytes: &'a mut [u8],
    len: usize,
    ones: usize,
}

impl<'a> Mask<'a> {
    /// `flag` writes a byte for each of `count` elements, which is 0 unless it is an outlier.
    pub fn of_flags(tools: &mut Tools, arena: &mut Arena<'a>, count: usize, flag: impl FnOnce(&mut [u8])) -> Self {
        let len = count.div_ceil(8);
        let bytes = arena.take(len);
        let flags = arena.lend().take(count);
        flag(&mut flags[..count]);
        let test = ByteTest { bytes: flags, compared: 0xFF, usual: 0 };
        let ones = masks::mark(tools.level, &[test], count, &mut bytes[..len], &mut tools.prefetcher);
        Self { bytes, len, ones }
    }

    pub fn is_empty(&self) -> bool {
        self.ones == 0
    }

    /// Clears the places that `other` has.
    pub fn remove(&mut self, level: Level, other: &Mask<'_>) {
        for (byte, other) in self.bytes[..self.len].iter_mut().zip(&*other.bytes) {
            *byte &= !other;
        }
        self.ones = masks::count(level, &self.bytes[..self.len]);
    }

    /// Gives each outlier the integer before it. Its own is not used, and that one is cheapest to code.
    pub fn repeat_neighbours(&self, width: usize, integers: &mut [u8]) {
        with_width!(width, W => {
            let integers = integers.as_chunks_mut::<W>().0;
            for_each_place(&self.bytes[..self.len], |place, _| integers[place] = integers[place.saturating_sub(1)]);
        })
    }

    /// Writes the mask, and the elements at its places.
    pub fn write_with_elements(
        &self,
        encoder: &Encoder,
        tools: &mut Tools,
        mut arena: Arena<'_>,
        elements: &[u8],
        out: &mut ByteWriter<'_>,
    ) -> Option<()> {
        let width = encoder.floats.width;
        let kept = &mut arena.take(self.ones * width)[..self.ones * width];
        with_width!(width, W => {
            let (kept, elements) = (kept.as_chunks_mut::<W>().0, elements.as_chunks::<W>().0);
            for_each_place(&self.bytes[..self.len], |place, index| kept[index] = elements[place]);
        });
        plane::encode(tools, arena.lend(), self.bytes, self.len, out)?;
        words::encode(tools, arena, &encoder.outliers, kept, out)
    }
}

/// A chunk's outliers, as the decoder reads them.
pub(super) struct Outliers<'a> {
    pub mask: &'a [u8],
    kept: &'a [u8],
    width: usize,
}

impl<'a> Outliers<'a> {
    pub fn read(
        floats: Floats,
        tools: &mut Tools,
        arena: &mut Arena<'a>,
        input: &mut ByteReader<'_>,
        count: usize,
    ) -> Result<Self> {
        let mask = plane::decode_mask(tools, arena, input, count, 0)?;
        let len = masks::count(tools.level, mask) * floats.width;
        let kept = &mut arena.take(len)[..len];
        words::decode(tools, arena.lend(), floats.width, input, kept, false)?;
        Ok(Self { mask, kept, width: floats.width })
    }

    pub fn put_into(&self, elements: &mut [u8]) {
        with_width!(self.width, W => {
            let (kept, elements) = (self.kept.as_chunks::<W>().0, elements.as_chunks_mut::<W>().0);
            for_each_place(self.mask, |place, index| elements[place] = kept[index]);
        })
    }
}
