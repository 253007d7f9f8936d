//! Canonical Huffman codes of limited length, as RFC 1951 defines them.

use crate::kernel::deflate::{BitWriter, MAX_CODE_BITS};

/// A complete code for an alphabet of `N` symbols, at most 512.
pub(super) struct Code<const N: usize> {
    /// 0 for a symbol without a code.
    pub lengths: [u8; N],
    /// Reversed, since deflate packs a code's highest bit first.
    pub codes: [u16; N],
}

impl<const N: usize> Code<N> {
    /// Gives a code of at most `max_bits` to each symbol that occurs. The counts are below 2^23.
    pub(super) fn new(counts: &[u32; N], max_bits: usize) -> Self {
        const SYMBOL_BITS: u32 = 9;
        let keys =
            (0..).zip(counts).filter(|&(_, &count)| count > 0).map(|(symbol, count)| count << SYMBOL_BITS | symbol);
        let mut keys: Vec<u32> = keys.collect();
        // A complete code has two symbols.
        keys.extend((0..2).filter(|&symbol| counts[symbol as usize] == 0).take(2usize.saturating_sub(keys.len())));
        keys.sort_unstable();
        let weights: Vec<u32> = keys.iter().map(|key| key >> SYMBOL_BITS).collect();
        let per_length = codes_per_length(&weights, max_bits);

        let mut lengths = [0; N];
        let longest_first =
            (1..=max_bits).rev().flat_map(|bits| std::iter::repeat_n(bits as u8, per_length[bits].into()));
        keys.iter().zip(longest_first).for_each(|(key, bits)| lengths[(key % (1 << SYMBOL_BITS)) as usize] = bits);
        let mut next = [0u16; MAX_CODE_BITS + 1];
        for bits in 2..=max_bits {
            next[bits] = (next[bits - 1] + per_length[bits - 1]) << 1;
        }
        let codes = lengths.map(|bits| {
            let code = next[usize::from(bits)];
            next[usize::from(bits)] += 1;
            code.reverse_bits().unbounded_shr(16 - u32::from(bits))
        });
        Self { lengths, codes }
    }

    /// The bits that the symbols take, so many times each.
    pub(super) fn cost(&self, counts: &[u32; N]) -> u64 {
        counts.iter().zip(self.lengths).map(|(&count, bits)| u64::from(count) * u64::from(bits)).sum()
    }

    /// The symbol's code, then `extra_bits` of `extra`: their value and their length.
    #[inline]
    pub(super) fn bits(&self, symbol: Symbol) -> (u64, u32) {
        let bits = u32::from(self.lengths[symbol.index]);
        (u64::from(self.codes[symbol.index]) | u64::from(symbol.extra) << bits, bits + symbol.extra_bits)
    }

    pub(super) fn put(&self, symbol: Symbol, out: &mut BitWriter<'_>) {
        let (value, bits) = self.bits(symbol);
        out.put(value, bits);
    }
}

/// A symbol, and the plain bits that follow its code.
#[derive(Clone, Copy)]
pub(super) struct Symbol {
    pub index: usize,
    pub extra: u32,
    pub extra_bits: u32,
}

impl Symbol {
    pub(super) const fn plain(index: usize) -> Self {
        Self { index, extra: 0, extra_bits: 0 }
    }
}

/// How many codes have each length, for two or more ascending weights.
fn codes_per_length(weights: &[u32], max_bits: usize) -> [u16; MAX_CODE_BITS + 1] {
    // Leaves come first, then the inner nodes as they are made, which is by ascending weight too.
    let leaves = weights.len();
    let mut nodes = weights.to_vec();
    nodes.resize(2 * leaves - 1, u32::MAX);
    let mut parents = vec![0; nodes.len()];
    let (mut leaf, mut inner) = (0, leaves);
    for parent in leaves..nodes.len() {
        let mut weight = 0;
        for _ in 0..2 {
            let takes_leaf = leaf < leaves && nodes[leaf] <= nodes[inner];
            let child = if takes_leaf { leaf } else { inner };
            (leaf, inner) = (leaf + usize::from(takes_leaf), inner + usize::from(!takes_leaf));
            parents[child] = parent;
            weight += nodes[child];
        }
        nodes[parent] = weight;
    }
    let mut depths = vec![0; nodes.len()];
    for node in (0..nodes.len() - 1).rev() {
        depths[node] = depths[parents[node]] + 1;
    }
    let mut per_length = [0; MAX_CODE_BITS + 1];
    depths[..leaves].iter().for_each(|&depth| per_length[max_bits.min(depth)] += 1);

    // Cutting the deepest leaves short overfills the code. Each round pairs one of them with a shorter leaf.
    let filled: usize = (1..=max_bits).map(|bits| usize::from(per_length[bits]) << (max_bits - bits)).sum();
    for _ in 1 << max_bits..filled {
        let shorter = (1..max_bits).rfind(|&bits| per_length[bits] > 0).expect("the alphabet fits in max_bits");
        per_length[shorter] -= 1;
        per_length[shorter + 1] += 2;
        per_length[max_bits] -= 1;
    }
    per_length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_codes_are_those_of_the_rfcs_example() {
        let code = Code::new(&[2, 2, 2, 2, 2, 4, 1, 1], 7);
        assert_eq!(code.lengths, [3, 3, 3, 3, 3, 2, 4, 4]);
        assert_eq!(code.codes, [0b010, 0b110, 0b001, 0b101, 0b011, 0b00, 0b0111, 0b1111]);
    }

    #[test]
    fn a_code_is_complete_and_within_its_limit() {
        let doubling: [u32; 19] = std::array::from_fn(|symbol| 1 << symbol);
        let one: [u32; 19] = std::array::from_fn(|symbol| u32::from(symbol == 1));
        for (counts, max_bits) in [(doubling, 7), (doubling, 14), (one, 7), ([0; 19], 7)] {
            let lengths = Code::new(&counts, max_bits).lengths;
            assert!(counts.iter().zip(lengths).all(|(&count, bits)| count == 0 || bits > 0));
            let filled = lengths.iter().filter(|&&bits| bits > 0).map(|&bits| 1 << (max_bits - usize::from(bits)));
            assert_eq!(filled.sum::<u32>(), 1 << max_bits);
        }
    }
}
