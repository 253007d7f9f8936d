//! Judges from a sample what searching a block for repeats would gain.

use super::block::Plan;
use super::deflater::WINDOW;
use super::runs::MATCH_LENGTHS;

/// The bytes at the end of a block that are looked up in the window before them.
const SAMPLE: usize = 2 << 10;
const HASH_BITS: u32 = 14;
/// What a match is taken to cost, besides the logarithm of its distance and twice that of its length.
const MATCH_BITS: u32 = 1;

/// Where each four bytes were last seen.
#[derive(Default)]
pub(super) struct Sampler(Vec<u16>);

impl Sampler {
    /// The share of the bits that `plan` takes which a greedy matcher saves, on a sample. The plan's block is
    /// `bytes[block_start..]`.
    pub(super) fn gain(&mut self, bytes: &[u8], block_start: usize, element_size: usize, plan: &Plan<'_>) -> f32 {
        let start = (bytes.len().saturating_sub(SAMPLE) / 4 * 4).max(block_start);
        let costs = plan.costs(start - block_start..bytes.len() - block_start);
        let (bytes, start) = (&bytes[start.saturating_sub(WINDOW)..], start.min(WINDOW));
        self.0.clear();
        self.0.resize(1 << HASH_BITS, 0);
        let last_seen = &mut self.0[..1 << HASH_BITS];
        for (index, &word) in bytes[..start].as_chunks().0.iter().enumerate() {
            last_seen[hash(word)] = 4 * index as u16;
        }

        let cost = |costs: &[u8]| costs.iter().copied().map(u32::from).sum::<u32>();
        let (mut saved, mut covered) = (0, start);
        for at in (start..bytes.len()).step_by(element_size.min(4)) {
            let Some(&word) = bytes[at..].first_chunk() else { break };
            let earlier = usize::from(std::mem::replace(&mut last_seen[hash(word)], at as u16));
            if bytes[earlier..].first_chunk() != Some(&word) || at < covered || !(1..=WINDOW).contains(&(at - earlier))
            {
                continue;
            }
            let same = |&(a, b): &(&u8, &u8)| a == b;
            let before = bytes[covered..at].iter().rev().zip(bytes[..earlier].iter().rev()).take_while(same).count();
            let after = bytes[at..].iter().zip(&bytes[earlier..]).take(MATCH_LENGTHS.end - 1).take_while(same).count();
            let match_bits = MATCH_BITS + 2 * (before + after).ilog2() + (at - earlier).ilog2();
            if let Some(gain) = cost(&costs[at - before - start..at + after - start]).checked_sub(match_bits) {
                (saved, covered) = (saved + gain, at + after);
            }
        }
        saved as f32 / cost(&costs).max(1) as f32
    }
}

#[inline]
fn hash(word: [u8; 4]) -> usize {
    (u32::from_le_bytes(word).wrapping_mul(0x9E37_79B1) >> (32 - HASH_BITS)) as usize
}
