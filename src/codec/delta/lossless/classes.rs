//! Classes of words, by the size of their base, which the decoder knows too.

use crate::codec::exact::bytes::{ByteReader, ByteWriter};
use crate::codec::exact::scratch::Arena;
use crate::error::{Result, ensure};
use crate::kernel::Level;
use crate::kernel::delta::classes::{MAX_CLASSES, classify};
use crate::kernel::delta::places::grouped_len;
use crate::kernel::exact::masks;

/// The memory that [`Classes::sort`] takes for `count` words.
pub(super) fn room(count: usize) -> usize {
    Arena::cost(MAX_CLASSES * stride(count))
}

/// An odd number of cache lines, so that the masks do not compete for one set of the cache.
fn stride(count: usize) -> usize {
    grouped_len(count).next_multiple_of(128) + 64
}

/// Writes the keys at which each class but the first starts.
pub(super) fn write_cuts(cuts: &[u8], out: &mut ByteWriter<'_>) -> Option<()> {
    out.byte(cuts.len() as u8)?;
    out.bytes(cuts)
}

pub(super) fn read_cuts<'a>(input: &mut ByteReader<'a>) -> Result<&'a [u8]> {
    let count = usize::from(input.byte()?);
    ensure!(count < MAX_CLASSES, Corrupt, "it has {} classes, but the most is {MAX_CLASSES}", count + 1);
    let cuts = input.bytes(count)?;
    ensure!(cuts.is_sorted_by(|a, b| a < b), Corrupt, "its classes start at {cuts:?}, which do not rise");
    Ok(cuts)
}

pub(super) struct Class<'a> {
    /// In whole groups.
    pub mask: &'a [u8],
    pub count: usize,
}

pub(super) struct Classes<'a> {
    level: Level,
    masks: &'a [u8],
    word_count: usize,
}

impl<'a> Classes<'a> {
    pub fn sort(level: Level, arena: &mut Arena<'a>, width: usize, base: &[u8], cuts: &[u8]) -> Self {
        let word_count = base.len() / width;
        let len = (cuts.len() + 1) * stride(word_count);
        let masks = &mut arena.take(len)[..len];
        classify(level, width, base, cuts, masks, stride(word_count));
        Self { level, masks, word_count }
    }

    /// The classes that have any words, lowest first.
    pub fn iter(&self) -> impl Iterator<Item = Class<'a>> {
        let classes = self.masks.chunks_exact(stride(self.word_count)).map(|mask| {
            let mask = &mask[..grouped_len(self.word_count)];
            Class { mask, count: masks::count(self.level, mask) }
        });
        classes.filter(|class| class.count > 0)
    }
}
