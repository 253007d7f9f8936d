//! A Huffman code, as the lengths of its symbols.

use super::lengths::{self, ENTRIES, MAX_LENGTH};
use crate::codec::exact::bytes::{ByteReader, ByteWriter};
use crate::codec::exact::sample::Histogram;
use crate::error::{Result, ensure};

/// The sum of `2^(MAX_LENGTH - length)` over a complete code.
const COMPLETE: u32 = 1 << MAX_LENGTH;
/// The entry that stands for every byte without one of its own. Byte `b` has entry `b + 1`.
pub(super) const ESCAPE: u16 = 0;

/// For fewer bytes, looking for a faster code takes longer than it saves.
const MIN_BUNDLED_BYTES: usize = 4096;

/// A complete code: its entries in rising order, each with its length.
pub(super) struct Code {
    entries: [(u16, u8); ENTRIES],
    len: usize,
}

impl Code {
    const EMPTY: Self = Self { entries: [(0, 0); ENTRIES], len: 0 };

    pub fn entries(&self) -> &[(u16, u8)] {
        &self.entries[..self.len]
    }

    /// Whether every byte has a code or can escape.
    pub fn takes_any_byte(&self) -> bool {
        self.entries[0].0 == ESCAPE || self.len == 256
    }

    /// The best code for a histogram, and about the size of `count` coded bytes. With `escapes`, it also codes
    /// the bytes that the histogram lacks; without, that must have two bytes or more.
    ///
    /// It gives up a little size for speed, and the more so the more planes were stored beside it.
    pub fn fit(histogram: &Histogram, count: usize, escapes: bool, stored_planes: usize) -> (Self, usize) {
        let mut code = Self::EMPTY;
        let mut weights = [0; ENTRIES];
        // Bytes that a sample missed are about as common as those that it saw once.
        let seen_once = || histogram.counts.iter().filter(|&&seen| seen == 1).count();
        let missed = if escapes && histogram.counts.contains(&0) { seen_once().max(1) } else { 0 };
        for (entry, &weight) in (ESCAPE..).zip([missed as u32].iter().chain(&histogram.counts)) {
            // The next entry overwrites one that has no weight, which spares a branch.
            code.entries[code.len].0 = entry;
            weights[code.len] = weight;
            code.len += usize::from(weight > 0);
        }
        let mut lengths = [0; ENTRIES];
        let stored_bits = 8 * stored_planes as u64 * u64::from(histogram.total);
        let stored_bits = (count >= MIN_BUNDLED_BYTES).then_some(stored_bits);
        let bits = lengths::choose(&weights[..code.len], missed > 0, stored_bits, &mut lengths);
        code.entries.iter_mut().zip(&lengths[..code.len]).for_each(|(entry, &length)| entry.1 = length);
        let len = (bits + 8 * missed as u64) * count as u64 / u64::from(8 * histogram.total);
        // The table, and the bits that each node leaves over in its last byte.
        let overhead = code.len + 8;
        (code, len as usize + overhead)
    }

    /// Writes a nibble for each entry's length; a zero and then `n` stands for `n + 1` entries that do not occur.
    pub fn write(&self, out: &mut ByteWriter<'_>) -> Option<()> {
        let mut table = [0; ENTRIES];
        let mut nibbles = 0;
        let mut next = ESCAPE;
        let mut push = |nibble: u8| {
            table[nibbles / 2] |= nibble << (nibbles % 2 * 4);
            nibbles += 1;
        };
        for &(entry, length) in self.entries() {
            while next < entry {
                let skipped = (entry - next).min(16);
                push(0);
                push(skipped as u8 - 1);
                next += skipped;
            }
            push(length);
            next += 1;
        }
        out.bytes(&table[..nibbles.div_ceil(2)])
    }

    pub fn read(input: &mut ByteReader<'_>) -> Result<Self> {
        let mut high = None;
        let mut nibble = || match high.take() {
            Some(nibble) => Ok(nibble),
            None => input.byte().inspect(|byte| high = Some(byte >> 4)).map(|byte| byte & 0xF),
        };
        let mut code = Self::EMPTY;
        let mut entry = ESCAPE;
        let mut sum = 0;
        while sum < COMPLETE && usize::from(entry) < ENTRIES {
            match nibble()? {
                0 => entry += u16::from(nibble()?),
                length => {
                    code.entries[code.len] = (entry, length);
                    code.len += 1;
                    sum += COMPLETE >> length;
                }
            }
            entry += 1;
        }
        ensure!(sum == COMPLETE, Corrupt, "a Huffman table's lengths do not form a complete code");
        Ok(code)
    }
}
