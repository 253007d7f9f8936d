//! Tree Huffman: an ordinary Huffman code, stored node by node instead of symbol by symbol.
//!
//! A node is a mask that says which of its symbols go right, so coding is partitioning and merging whole vectors.
//! Symbols of one length are gathered into leaves of `2^n`, which store `n` plain masks and need neither.

use super::code::{Code, ESCAPE};
use super::lengths::MAX_LENGTH;
use crate::codec::exact::bytes::{ByteReader, ByteWriter};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::error::Result;
use crate::kernel::exact::ranks::{self, ByteMap, Node, Ranking};
use crate::kernel::exact::{PADDING, Run, masks};

/// The symbols that go down the tree together.
const BLOCK: usize = 64 << 10;
/// Each length adds a leaf for each set bit of its count of symbols. Fifteen counts that sum to 256 have 61 at most.
const MAX_LEAVES: usize = 64;
const LENGTHS: usize = MAX_LENGTH as usize + 1;

/// The working memory that a plane of `count` bytes takes, in either direction.
pub(super) fn room(count: usize) -> usize {
    (LENGTHS + 2) * Arena::cost(count.min(BLOCK))
}

#[derive(Clone, Copy, Default)]
struct Leaf {
    depth: u8,
    /// It has `2^bits` symbols.
    bits: u8,
    is_escape: bool,
    /// Where its symbols start in [`Tree::symbols`].
    start: usize,
    first_rank: u8,
    /// The turns that lead to it, from the top bit down.
    path: u16,
}

struct Tree {
    /// By length, then by value.
    symbols: [u8; 256],
    /// From left to right.
    leaves: [Leaf; MAX_LEAVES],
    leaf_count: usize,
}

impl Tree {
    fn new(code: &Code) -> Self {
        let mut tree = Self { symbols: [0; 256], leaves: [Leaf::default(); MAX_LEAVES], leaf_count: 0 };
        let (escape, entries) = match code.entries() {
            [(ESCAPE, length), entries @ ..] => (Some(*length), entries),
            entries => (None, entries),
        };
        let mut counts = [0_usize; LENGTHS];
        entries.iter().for_each(|&(_, length)| counts[usize::from(length)] += 1);
        let mut starts = [0; LENGTHS];
        let mut start = 0;
        for (length, mut count) in counts.into_iter().enumerate() {
            starts[length] = start;
            while let Some(bits) = count.checked_ilog2() {
                tree.add(Leaf { depth: length as u8 - bits as u8, bits: bits as u8, start, ..Leaf::default() });
                start += 1 << bits;
                count -= 1 << bits;
            }
        }
        if let Some(depth) = escape {
            tree.add(Leaf { depth, is_escape: true, ..Leaf::default() });
        }
        for &(entry, length) in entries {
            tree.symbols[starts[usize::from(length)]] = (entry - 1) as u8;
            starts[usize::from(length)] += 1;
        }
        let mut rank = 0_u32;
        let mut path = 0_u32;
        for leaf in &mut tree.leaves[..tree.leaf_count] {
            leaf.first_rank = rank as u8;
            leaf.path = path as u16;
            rank += 1 << leaf.bits;
            // As in a canonical code, the next path is this one plus 1 in its last turn.
            path += 1 << 16 >> leaf.depth;
        }
        tree
    }

    /// Puts a leaf after all that are no deeper.
    fn add(&mut self, leaf: Leaf) {
        let place = self.leaves().partition_point(|other| other.depth <= leaf.depth);
        self.leaves.copy_within(place..self.leaf_count, place + 1);
        self.leaves[place] = leaf;
        self.leaf_count += 1;
    }

    fn leaves(&self) -> &[Leaf] {
        &self.leaves[..self.leaf_count]
    }

    fn symbols_of(&self, leaf: &Leaf) -> &[u8] {
        if leaf.is_escape { &[] } else { &self.symbols[leaf.start..][..1 << leaf.bits] }
    }

    fn ranking(&self) -> Ranking {
        let leaves = self.leaves();
        // Without an escape, a rank that no symbol has will do, or else that of the rarest.
        let rarest = leaves[leaves.len() - 1];
        let unused = (usize::from(rarest.first_rank) + (1 << rarest.bits)).min(255) as u8;
        let escape = leaves.iter().find(|leaf| leaf.is_escape).map_or(unused, |leaf| leaf.first_rank);
        let mut map = [0; 256];
        for leaf in leaves {
            for (&symbol, offset) in self.symbols_of(leaf).iter().zip(0..=u8::MAX) {
                map[usize::from(symbol)] = (leaf.first_rank + offset).wrapping_sub(escape);
            }
        }
        Ranking { map: ByteMap::new(&map), escape }
    }
}

/// The leaves under the two children of a node, given those under the node.
fn children(leaves: &[Leaf]) -> (&[Leaf], &[Leaf]) {
    // The first turn at which the outermost leaves differ is this node's.
    let turn = 1 << (leaves[0].path ^ leaves[leaves.len() - 1].path).ilog2();
    leaves.split_at(leaves.partition_point(|leaf| leaf.path & turn == 0))
}

/// Writes the table and then `count` padded symbols. It gives up on a symbol that the code does not take.
pub(super) fn encode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    code: &Code,
    symbols: &[u8],
    count: usize,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    code.write(out)?;
    let tree = Tree::new(code);
    let ranking = tree.ranking();
    let escaped = arena.take(count.min(BLOCK));
    let ranks = arena.take(count.min(BLOCK));
    (0..count).step_by(BLOCK).try_for_each(|at| {
        let count = BLOCK.min(count - at);
        let escapes = ranking.assign(tools.level, &symbols[at..], count, [ranks, escaped], &mut tools.prefetcher);
        if escapes > 0 && !code.takes_any_byte() {
            return None;
        }
        Encoder { tools, escaped, out }.node(tree.leaves(), ranks, count, arena.lend())
    })
}

struct Encoder<'a, 'b> {
    tools: &'a mut Tools,
    escaped: &'a [u8],
    out: &'a mut ByteWriter<'b>,
}

impl Encoder<'_, '_> {
    fn node(&mut self, leaves: &[Leaf], ranks: &mut [u8], count: usize, mut arena: Arena<'_>) -> Option<()> {
        let Tools { level, prefetcher, .. } = self.tools;
        match leaves {
            _ if count == 0 => Some(()),
            [leaf] if leaf.is_escape => self.out.bytes(&self.escaped[..count]),
            [Leaf { bits: 0, .. }] => Some(()),
            [leaf] => {
                let masks = self.out.reserve(usize::from(leaf.bits) * count.div_ceil(8))?;
                Node { ranks, count, prefetcher }.slice(*level, leaf.first_rank, leaf.bits, masks);
                Some(())
            }
            _ => {
                let needs_ranks = |leaves: &[Leaf]| !matches!(leaves, [Leaf { bits: 0, .. }]);
                let (left, right) = children(leaves);
                let mask = self.out.reserve(count.div_ceil(8))?;
                let low = needs_ranks(left).then(|| arena.lend().take(count));
                let ones = Node { ranks, count, prefetcher }.partition(
                    *level,
                    right[0].first_rank,
                    mask,
                    low,
                    needs_ranks(right),
                );
                let mut scope = arena.lend();
                self.node(left, scope.take(count - ones), count - ones, scope)?;
                self.node(right, ranks, ones, arena)
            }
        }
    }
}

/// Reads the table and then `count` symbols, into the padded `symbols`.
pub(super) fn decode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    input: &mut ByteReader<'_>,
    count: usize,
    symbols: &mut [u8],
) -> Result<()> {
    let tree = Tree::new(&Code::read(input)?);
    let other = arena.take(count.min(BLOCK));
    let mut decoder = Decoder { tools, tree: &tree, input };
    (0..count).step_by(BLOCK).try_for_each(|at| {
        // The root is never a leaf of one symbol, so it writes its output.
        decoder.node(tree.leaves(), BLOCK.min(count - at), &mut symbols[at..], other).map(|_| ())
    })
}

struct Decoder<'a, 'b> {
    tools: &'a mut Tools,
    tree: &'a Tree,
    input: &'a mut ByteReader<'b>,
}

impl Decoder<'_, '_> {
    /// Writes a node's `count` symbols to `out`, or returns the one value that they all have.
    ///
    /// Its children decode side by side into `other`, and use `out` for their own children meanwhile.
    fn node(&mut self, leaves: &[Leaf], count: usize, out: &mut [u8], other: &mut [u8]) -> Result<Option<u8>> {
        let level = self.tools.level;
        match leaves {
            _ if count == 0 => return Ok(Some(0)),
            [leaf] if leaf.is_escape => out[..count].copy_from_slice(self.input.bytes(count)?),
            [leaf] => {
                let masks = &mut [&[][..]; 8][..leaf.bits.into()];
                for mask in masks.iter_mut() {
                    *mask = self.input.mask(count)?;
                }
                let prefetcher = &mut self.tools.prefetcher;
                match *self.tree.symbols_of(leaf) {
                    [symbol] => return Ok(Some(symbol)),
                    [clear, set] => masks::merge(level, masks[0], [clear, set].map(Run::Constant), out, prefetcher),
                    ref symbols => ranks::unslice(level, masks, count, &ByteMap::new(symbols), out, prefetcher),
                }
            }
            _ => {
                let (left, right) = children(leaves);
                let mask = self.input.mask(count)?;
                let ones = masks::count(level, mask);
                let left = self.node(left, count - ones, other, out)?;
                let right_at = if left.is_some() { 0 } else { count - ones };
                let right = self.node(right, ones, &mut other[right_at..], out)?;
                let run =
                    |constant: Option<u8>, at| constant.map_or(Run::Bytes(&other[at..count + PADDING]), Run::Constant);
                masks::merge(level, mask, [run(left, 0), run(right, right_at)], out, &mut self.tools.prefetcher);
            }
        }
        Ok(None)
    }
}
