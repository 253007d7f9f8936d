//! Finds the places of some words, and moves those words out and back.

use crate::kernel::Level;
use crate::kernel::exact::simd::{Simd, dispatch};
use crate::kernel::word::{Word, with_word};

/// The items whose bits are one number of a mask. Here a mask is such numbers, with no bit set past its items.
pub(crate) const GROUP: usize = 64;

/// Calls `visit` with each group's index, its items in each of `runs`, and a bit for each that is no padding.
#[inline(always)]
pub(super) fn for_each_group<T: Copy, const N: usize>(
    runs: [&[T]; N],
    mut visit: impl FnMut(usize, [&[T; GROUP]; N], u64),
) {
    let (whole, rest) = (runs[0].len() / GROUP, runs[0].len() % GROUP);
    let groups = runs.map(|run| &run.as_chunks::<GROUP>().0[..whole]);
    #[expect(clippy::needless_range_loop, reason = "it indexes every run")]
    for index in 0..whole {
        visit(index, std::array::from_fn(|run| &groups[run][index]), u64::MAX);
    }
    if rest > 0 {
        let mut padded = [[runs[0][0]; GROUP]; N];
        for (padded, run) in padded.iter_mut().zip(runs) {
            padded[..rest].copy_from_slice(&run[whole * GROUP..]);
        }
        visit(whole, padded.each_ref(), (1 << rest) - 1);
    }
}

/// The bits that `test` gives for each vector of a group.
#[inline(always)]
fn bits_where<S: Simd>(simd: S, bytes: &[u8; GROUP], test: impl Fn(S::Vector) -> u64) -> u64 {
    let mut bits = 0;
    for lane in (0..GROUP / S::LANES).map(|index| index * S::LANES) {
        bits |= test(simd.load(&bytes[lane..])) << lane;
    }
    bits
}

/// Writes the mask of the words that differ from their base.
pub(crate) fn mark_changed(level: Level, width: usize, base: &[u8], words: &[u8], mask: &mut [u64]) {
    #[inline(always)]
    fn all<S: Simd, T: Word>(simd: S, base: &[u8], words: &[u8], mask: &mut [u64]) {
        for_each_group(
            [T::all(base), T::all(words)],
            #[inline(always)]
            |at, [base, words], _| {
                let mut same = [0; GROUP];
                for index in 0..GROUP {
                    same[index] = if T::load(base[index]) == T::load(words[index]) { 0xFF } else { 0 };
                }
                mask[at] = bits_where(simd, &same, |same| simd.equal(same, simd.splat(0)));
            },
        );
    }
    with_word!(width, T => dispatch!(level, simd => all::<_, T>(simd, base, words, mask)))
}

/// Writes the mask of the bytes that equal `wanted`.
pub(crate) fn mark_equal(level: Level, bytes: &[u8], wanted: u8, mask: &mut [u64]) {
    dispatch!(level, simd => for_each_group(
        [bytes],
        #[inline(always)]
        |at, [bytes], live| {
            mask[at] = bits_where(simd, bytes, |bytes| simd.equal(bytes, simd.splat(wanted))) & live;
        },
    ))
}

/// Lists the places of the set bits of a mask. `places` has room for a group more than those.
pub(crate) fn list(level: Level, mask: &[u64], places: &mut [u32]) {
    /// This many are listed whether they exist or not, since a branch on each would often be mispredicted.
    const AT_ONCE: usize = 4;
    dispatch!(level, _ => {
        let mut listed = 0;
        for (first, &bits) in (0..).step_by(GROUP).zip(mask) {
            let (mut bits, room) = (bits, &mut places[listed..listed + GROUP]);
            listed += bits.count_ones() as usize;
            if bits == u64::MAX {
                for (place, offset) in room.iter_mut().zip(0..) {
                    *place = first + offset;
                }
                continue;
            }
            for some in room.as_chunks_mut::<AT_ONCE>().0 {
                for place in some {
                    *place = first + bits.trailing_zeros();
                    bits &= bits.wrapping_sub(1);
                }
                if bits == 0 {
                    break;
                }
            }
        }
    })
}

/// Copies the words at `places` to `gathered`.
pub(crate) fn gather(width: usize, words: &[u8], places: &[u32], gathered: &mut [u8]) {
    with_word!(width, T => {
        let words = T::all(words);
        for (gathered, &place) in T::all_mut(gathered).iter_mut().zip(places) {
            *gathered = words[place as usize];
        }
    })
}

/// Undoes [`gather`].
pub(crate) fn scatter(width: usize, gathered: &[u8], places: &[u32], words: &mut [u8]) {
    with_word!(width, T => {
        let words = T::all_mut(words);
        for (&gathered, &place) in T::all(gathered).iter().zip(places) {
            words[place as usize] = gathered;
        }
    })
}
