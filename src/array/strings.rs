//! Strings in memory: `n + 1` little-endian u64 offsets, the first of them 0, and then all the bytes.

use super::{Layout, shape};
use crate::error::{Result, ensure};
use crate::memory::Memory;

const OFFSET: usize = size_of::<u64>();

/// A checked block of `count` strings.
#[derive(Clone, Copy)]
pub(crate) struct Strings<'a> {
    offsets: &'a [[u8; OFFSET]],
    text: &'a [u8],
}

impl<'a> Strings<'a> {
    /// Views a block that [`check`] has passed.
    pub(crate) fn new(block: &'a [u8], count: usize) -> Self {
        let (offsets, text) = block.split_at((count + 1) * OFFSET);
        Self { offsets: offsets.as_chunks().0, text }
    }

    pub(crate) fn get(self, position: usize) -> &'a [u8] {
        &self.text[self.offset(position) as usize..self.offset(position + 1) as usize]
    }

    /// The strings that `layout` places, in row-major order.
    pub(crate) fn placed(self, layout: &Layout) -> impl ExactSizeIterator<Item = &'a [u8]> + Clone {
        (0..layout.len()).map(move |flat| layout.flat_position(flat).map_or(&[][..], |position| self.get(position)))
    }

    fn offset(self, position: usize) -> u64 {
        u64::from_le_bytes(self.offsets[position])
    }
}

pub(crate) fn check(block: &[u8], count: usize) -> Result<()> {
    ensure!(
        block.len() / OFFSET > count,
        InvalidArgument,
        "{} bytes cannot hold the offsets of {count} strings",
        block.len()
    );
    let strings = Strings::new(block, count);
    let ordered = strings.offset(0) == 0 && (0..=count).map(|position| strings.offset(position)).is_sorted();
    let text = strings.text.len();
    ensure!(
        ordered && strings.offset(count) == text as u64,
        InvalidArgument,
        "the string offsets must rise from 0 to {text}, the length of their text"
    );
    Ok(())
}

/// The bytes in the block that [`pack`] makes.
pub(crate) fn packed_len<'a>(strings: impl ExactSizeIterator<Item = &'a [u8]>) -> Result<usize> {
    let offsets = shape::byte_count(&[strings.len() + 1], OFFSET)?;
    Ok(strings.fold(offsets, |total, string| total.saturating_add(string.len())))
}

pub(crate) fn pack<'a>(strings: impl ExactSizeIterator<Item = &'a [u8]> + Clone) -> Result<Memory> {
    Memory::filled(packed_len(strings.clone())?, |block| {
        let (offsets, text) = block.split_at_mut((strings.len() + 1) * OFFSET);
        let mut end = 0;
        for (string, offset) in strings.zip(&mut offsets.as_chunks_mut().0[1..]) {
            text[end..][..string.len()].copy_from_slice(string);
            end += string.len();
            *offset = (end as u64).to_le_bytes();
        }
        Ok(())
    })
}
