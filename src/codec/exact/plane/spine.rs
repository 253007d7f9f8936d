//! A faster way to write the top of a [`tree`](super::tree), for CPUs that gather bits faster than bytes.
//!
//! The *spine* is the nodes from the root on that have a leaf on their left. They see most of the symbols. The first
//! bits of each symbol's code are sliced into masks once, and each node and leaf gathers its own from those. The bytes
//! that are written are the same.

use crate::codec::exact::bytes::ByteWriter;
use crate::codec::exact::scratch::{Arena, Tools};
use crate::kernel::Level;
use crate::kernel::bmi2::Bmi2;
use crate::kernel::exact::ranks::{self, ByteMap};
use crate::kernel::exact::{masks, sieve};

/// Each node takes a pass over all the masks, however few of the symbols reach it.
const MAX_NODES: usize = 4;
/// With fewer symbols, the map takes longer to make than it saves.
const MIN_SYMBOLS: usize = 4096;

pub(super) struct Spine {
    bmi2: Bmi2,
    /// For a symbol of the leaf at node `n`: `n` clear bits, a set one, and its index in the leaf. For others, 0.
    codes: ByteMap,
    longest_code: usize,
    /// The bits of an index in each leaf.
    leaves: [usize; MAX_NODES],
    len: usize,
}

impl Spine {
    /// Given the symbols of each leaf that hangs on the spine. `None` if the usual way is faster.
    pub fn new<'a>(level: Level, count: usize, leaves: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let bmi2 = Bmi2::at(level).filter(|_| count >= MIN_SYMBOLS)?;
        let mut codes = [0; 256];
        let mut spine = Self { bmi2, codes: ByteMap::new(&[]), longest_code: 0, leaves: [0; _], len: 0 };
        for (node, symbols) in leaves.take(crate::kernel::exact::knob("SN", 3)).enumerate() {
            let bits = symbols.len().ilog2() as usize;
            let Some(spare_bits) = 7_usize.checked_sub(node + bits) else { break };
            if bits > crate::kernel::exact::knob("SB", 4) {
                break;
            }
            for (index, &symbol) in symbols.iter().enumerate() {
                codes[usize::from(symbol)] = ((1 << bits | index) << spare_bits) as u8;
            }
            spine.longest_code = spine.longest_code.max(8 - spare_bits);
            spine.leaves[node] = bits;
            spine.len += 1;
        }
        spine.codes = ByteMap::new(&codes);
        (spine.len > 0).then_some(spine)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Writes the nodes and their leaves for `count` padded symbols. Copies those that go on, and returns their number.
    pub fn encode(
        &self,
        tools: &mut Tools,
        mut arena: Arena<'_>,
        symbols: &[u8],
        mut count: usize,
        passed_on: &mut [u8],
        out: &mut ByteWriter<'_>,
    ) -> Option<usize> {
        let level = tools.level;
        let words = count.div_ceil(64);
        let mut take = |words: usize| &mut bytemuck::cast_slice_mut::<u8, u64>(arena.take(8 * words))[..words];
        let (sliced, members, left, kept) =
            (take(self.longest_code * words), take(words), take(words), take(words + 1));
        let masks = bytemuck::cast_slice_mut(sliced);
        ranks::slice_mapped(level, symbols, count, &self.codes, 8 * words, masks, &mut tools.prefetcher);
        members.fill(u64::MAX);
        members[words - 1] >>= 64 * words - count;

        let code_bit = |bit: usize| &sliced[bit * words..][..words];
        let mut write = |bit: usize, inverts: bool, members: &[u64], count: usize, out: &mut ByteWriter<'_>| {
            sieve::keep(level, self.bmi2, code_bit(bit), inverts, members, kept);
            out.bytes(&bytemuck::cast_slice(kept)[..count.div_ceil(8)])
        };
        for (node, &bits) in self.leaves[..self.len].iter().enumerate() {
            if node > 0 {
                write(node, true, members, count, out)?;
            }
            sieve::part(level, members, code_bit(node), left);
            // All symbols reach the root, so its mask is those that go on.
            if node == 0 {
                out.bytes(&bytemuck::cast_slice(members)[..count.div_ceil(8)])?;
            }
            let left_count = masks::count(level, bytemuck::cast_slice(left));
            (1..=bits).try_for_each(|bit| write(node + bit, false, left, left_count, out))?;
            count -= left_count;
        }
        masks::select(level, symbols, bytemuck::cast_slice(members), true, passed_on, &mut tools.prefetcher);
        Some(count)
    }
}
