//! A Huffman code, as the lengths of its symbols.

use crate::codec::exact::bytes::{ByteReader, ByteWriter};
use crate::codec::exact::sample::Histogram;
use crate::error::{Result, ensure};

pub(super) const MAX_LENGTH: u8 = 15;
/// The sum of `2^(MAX_LENGTH - length)` over a complete code.
const COMPLETE: u32 = 1 << MAX_LENGTH;
/// The entry that stands for every byte without one of its own. Byte `b` has entry `b + 1`.
pub(super) const ESCAPE: u16 = 0;
const ENTRIES: usize = 257;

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
    pub fn fit(histogram: &Histogram, count: usize, escapes: bool) -> (Self, usize) {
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
        let weights = &weights[..code.len];
        // Halving the weights flattens the tree.
        for halvings in 0.. {
            if code.set_lengths(weights, halvings) <= MAX_LENGTH {
                break;
            }
        }
        let bits: u64 = code
            .entries()
            .iter()
            .zip(weights)
            .map(|(&(_, length), &weight)| u64::from(u32::from(length) * weight))
            .sum();
        let len = (bits + 8 * missed as u64) * count as u64 / u64::from(8 * histogram.total);
        // The table, and the bits that each node leaves over in its last byte.
        let overhead = code.len + 8;
        (code, len as usize + overhead)
    }

    /// Huffman's algorithm, with the leaves and the inner nodes in two queues. Returns the greatest length.
    fn set_lengths(&mut self, weights: &[u32], halvings: u32) -> u8 {
        // A leaf is its weight above its index, so that sorting moves both.
        const INDEX_BITS: u32 = 9;
        let leaves = &mut [0; ENTRIES][..weights.len()];
        for ((leaf, &weight), index) in leaves.iter_mut().zip(weights).zip(0..) {
            *leaf = (weight >> halvings).max(1) << INDEX_BITS | index;
        }
        leaves.sort_unstable();
        let mut sums = [0; ENTRIES];
        let mut leaf_parents = [0_u16; ENTRIES];
        let mut node_parents = [0_u16; ENTRIES];
        let root = leaves.len() - 2;
        // The heads of the two queues.
        let mut leaf = 0;
        let mut node = 0;
        for parent in 0..=root {
            for _ in 0..2 {
                if leaf < leaves.len() && (node == parent || leaves[leaf] >> INDEX_BITS <= sums[node]) {
                    sums[parent] += leaves[leaf] >> INDEX_BITS;
                    leaf_parents[leaf] = parent as u16;
                    leaf += 1;
                } else {
                    sums[parent] += sums[node];
                    node_parents[node] = parent as u16;
                    node += 1;
                }
            }
        }
        let mut depths = [0; ENTRIES];
        for node in (0..root).rev() {
            depths[node] = depths[usize::from(node_parents[node])] + 1;
        }
        for (leaf, &parent) in leaves.iter().zip(&leaf_parents) {
            self.entries[(leaf % (1 << INDEX_BITS)) as usize].1 = depths[usize::from(parent)] + 1;
        }
        depths[0] + 1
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
