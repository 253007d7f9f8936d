//! Classes of words, by the size of their base, which the decoder knows too.

use super::mask::{self, Mask};
use crate::codec::exact::bytes::{ByteReader, ByteWriter};
use crate::codec::exact::scratch::Arena;
use crate::error::{Result, ensure};
use crate::kernel::Level;
use crate::kernel::delta::classes::{MAX_CLASSES, classify};

/// The memory that [`sort`] takes for `count` words.
pub(super) fn room(count: usize) -> usize {
    Arena::cost(MAX_CLASSES * size_of::<u64>() * stride(count))
}

/// The groups from one class's mask to the next. They fill an odd number of cache lines, so that the masks do not
/// compete for one set of the cache.
fn stride(count: usize) -> usize {
    mask::groups(count).next_multiple_of(16) + 8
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

/// The mask of each class, lowest first.
pub(super) fn sort<'a>(level: Level, arena: &mut Arena<'a>, width: usize, base: &[u8], cuts: &[u8]) -> Vec<Mask<'a>> {
    let count = base.len() / width;
    let len = (cuts.len() + 1) * stride(count);
    let masks = &mut bytemuck::cast_slice_mut(arena.take(size_of::<u64>() * len))[..len];
    classify(level, width, base, cuts, masks, stride(count));
    masks.chunks_exact(stride(count)).map(|groups| Mask::new(level, &groups[..mask::groups(count)])).collect()
}
