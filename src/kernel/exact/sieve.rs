//! Partitions masks, rather than bytes, under a mask. They are padded with clear bits to whole words.

use super::simd::dispatch;
use crate::kernel::Level;
use crate::kernel::bmi2::Bmi2;

/// Moves the members that `leaving` has set to `left`.
pub(crate) fn part(level: Level, members: &mut [u64], leaving: &[u64], left: &mut [u64]) {
    dispatch!(level, _ => for ((members, &leaving), left) in members.iter_mut().zip(leaving).zip(left) {
        *left = *members & leaving;
        *members &= !leaving;
    })
}

/// Writes the bits of the members side by side, inverted if `inverts`. `kept` has a word more than `bits`.
pub(crate) fn keep(level: Level, bmi2: Bmi2, bits: &[u64], inverts: bool, members: &[u64], kept: &mut [u64]) {
    let flip = u64::from(inverts).wrapping_neg();
    dispatch!(level, _ => {
        let (mut len, mut unfinished) = (0, 0);
        for (&bits, &members) in bits.iter().zip(members) {
            let (new, used) = (bmi2.extract(bits ^ flip, members), len % 64);
            let word = unfinished | new << used;
            kept[len / 64] = word;
            let added = members.count_ones() as usize;
            unfinished = std::hint::select_unpredictable(used + added < 64, word, new >> 1 >> (63 - used));
            len += added;
        }
        kept[len / 64] = unfinished;
    })
}
