//! Chooses the lengths of a Huffman code.
//!
//! The [`tree`](super::tree) is faster the fewer leaves it has, and `2^n` symbols of one length are one leaf. So
//! symbols of about the same weight are tied into *bundles* of `2^n`, where that costs next to nothing.

use crate::codec::exact::sample::{BIT, weighted_log2};

pub(super) const MAX_LENGTH: u8 = 15;
/// The bytes and the escape.
pub(super) const ENTRIES: usize = 257;

/// Bundles may add one part in this many to the size.
const SLACK_PARTS: u64 = 1024;
/// One bundle may take one part in this many of that slack. If all take too much, the next number is tried.
const BUNDLE_PARTS: [u64; 2] = [3, 12];

/// A symbol or a bundle is sorted as its weight above its index.
const INDEX_BITS: u32 = 9;

fn key(weight: u32, index: usize) -> u32 {
    weight << INDEX_BITS | index as u32
}

fn weight(key: u32) -> u32 {
    key >> INDEX_BITS
}

fn index(key: u32) -> usize {
    (key % (1 << INDEX_BITS)) as usize
}

/// Writes a length for each of two or more weights, and returns the bits that they take together.
///
/// An escape comes first, and joins no bundle. There are only bundles with `other_bits`, which count as part of the size.
pub(super) fn choose(weights: &[u32], has_escape: bool, other_bits: Option<u64>, lengths: &mut [u8; ENTRIES]) -> u64 {
    let symbols = &mut [0; ENTRIES][..weights.len()];
    sort(weights, symbols);
    huffman(symbols, lengths);
    let bits_of = |lengths: &[u8]| {
        weights.iter().zip(lengths).map(|(&weight, &length)| u64::from(weight * u32::from(length))).sum::<u64>()
    };
    let least = bits_of(lengths);
    let Some(other_bits) = other_bits else { return least };

    if let Some(place) = symbols.iter().position(|&symbol| has_escape && index(symbol) == 0) {
        symbols[..=place].rotate_right(1);
    }
    let slack = (least + other_bits) / SLACK_PARTS;
    let sums = Sums::of(symbols);
    let mut bundled = [0; ENTRIES];
    for parts in BUNDLE_PARTS {
        bundle(symbols, &sums, has_escape, slack * BIT / parts, &mut bundled);
        let bits = bits_of(&bundled);
        if bits <= least + slack && bundled.iter().max() <= Some(&MAX_LENGTH) {
            *lengths = bundled;
            return bits;
        }
    }
    least
}

/// Writes the keys of the weights, rising.
fn sort(weights: &[u32], keys: &mut [u32]) {
    /// Most of many weights are below this, and are sorted by counting.
    const HEAVY: usize = 127;
    const MANY: usize = 48;
    if weights.len() < MANY {
        keys.iter_mut().zip(weights).enumerate().for_each(|(index, (slot, &weight))| *slot = key(weight, index));
        return keys.sort_unstable();
    }
    let class = |weight: u32| HEAVY.min(weight as usize);
    let mut starts = [0_u16; HEAVY + 1];
    weights.iter().for_each(|&weight| starts[class(weight)] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let first_heavy = usize::from(starts[HEAVY]);
    for (index, &weight) in weights.iter().enumerate() {
        keys[usize::from(starts[class(weight)])] = key(weight, index);
        starts[class(weight)] += 1;
    }
    keys[first_heavy..].sort_unstable();
}

/// The running sums of the symbols' weights, and of their [`weighted_log2`].
struct Sums {
    weights: [u32; ENTRIES + 1],
    logs: [u64; ENTRIES + 1],
}

impl Sums {
    fn of(symbols: &[u32]) -> Self {
        let mut sums = Self { weights: [0; _], logs: [0; _] };
        let (mut weights, mut logs) = (0, 0);
        for (at, &symbol) in symbols.iter().enumerate() {
            weights += weight(symbol);
            logs += weighted_log2(weight(symbol));
            (sums.weights[at + 1], sums.logs[at + 1]) = (weights, logs);
        }
        sums
    }

    fn weight(&self, start: usize, bits: u8) -> u32 {
        self.weights[start + (1 << bits)] - self.weights[start]
    }

    /// What one length for the `2^bits` symbols from `start` on takes beyond their entropy, in units of [`BIT`].
    fn loss(&self, start: usize, bits: u8) -> u64 {
        let weight = self.weight(start, bits);
        let entropy = weighted_log2(weight).saturating_sub(self.logs[start + (1 << bits)] - self.logs[start]);
        (u64::from(weight) * u64::from(bits) * BIT).saturating_sub(entropy)
    }
}

/// Writes the lengths for bundles that are as large as `most_loss` allows each, from the rarest symbol on.
fn bundle(symbols: &[u32], sums: &Sums, has_escape: bool, most_loss: u64, lengths: &mut [u8; ENTRIES]) {
    let mut bundles = [0; ENTRIES];
    let mut bundle_bits = [0; ENTRIES];
    let mut count = 0;
    let mut start = 0;
    while start < symbols.len() {
        // A code needs two bundles.
        let most = if start == 0 && has_escape { 1 } else { (symbols.len() - start).min(symbols.len() - 1) };
        let bits = (1..=most.ilog2() as u8).rfind(|&bits| sums.loss(start, bits) <= most_loss).unwrap_or(0);
        bundles[count] = key(sums.weight(start, bits), count);
        bundle_bits[count] = bits;
        count += 1;
        start += 1 << bits;
    }
    bundles[..count].sort_unstable();
    let mut of_bundles = [0; ENTRIES];
    huffman(&bundles[..count], &mut of_bundles);
    let mut symbols = symbols.iter();
    for (&depth, &bits) in of_bundles[..count].iter().zip(&bundle_bits) {
        symbols.by_ref().take(1 << bits).for_each(|&symbol| lengths[index(symbol)] = depth + bits);
    }
}

/// Writes, at the index of each of the rising keys, its depth in Huffman's tree, which is at most [`MAX_LENGTH`].
fn huffman(leaves: &[u32], lengths: &mut [u8; ENTRIES]) {
    // Halving the weights flattens the tree.
    for halvings in 0.. {
        let mut weights = [u32::MAX; ENTRIES + 1];
        weights.iter_mut().zip(leaves).for_each(|(to, &leaf)| *to = (weight(leaf) >> halvings).max(1));
        let mut longest = 0;
        for (&leaf, depth) in leaves.iter().zip(depths(&weights, leaves.len())) {
            lengths[index(leaf)] = depth;
            longest = longest.max(depth);
        }
        if longest <= MAX_LENGTH {
            return;
        }
    }
}

/// Huffman's algorithm, with the leaves and the inner nodes in two queues. Each queue ends in `u32::MAX`.
fn depths(weights: &[u32; ENTRIES + 1], leaves: usize) -> impl Iterator<Item = u8> {
    let mut sums = [u32::MAX; ENTRIES];
    let mut leaf_parents = [0_u16; ENTRIES + 1];
    let mut node_parents = [0_u16; ENTRIES];
    let root = leaves - 2;
    // The heads of the two queues.
    let (mut leaf, mut node) = (0, 0);
    for parent in 0..=root {
        let mut sum = 0;
        for _ in 0..2 {
            // Both heads get this parent. The one that stays gets another later, which spares a branch.
            (leaf_parents[leaf], node_parents[node]) = (parent as u16, parent as u16);
            let takes_leaf = weights[leaf] <= sums[node];
            sum += weights[leaf].min(sums[node]);
            leaf += usize::from(takes_leaf);
            node += usize::from(!takes_leaf);
        }
        sums[parent] = sum;
    }
    let mut depths = [0; ENTRIES];
    for node in (0..root).rev() {
        depths[node] = depths[usize::from(node_parents[node])] + 1;
    }
    (0..leaves).map(move |leaf| depths[usize::from(leaf_parents[leaf])] + 1)
}
