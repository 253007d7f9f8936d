//! Chooses how the planes of a run of words are laid out. Each of the [`CANDIDATES`] estimates from a sample whether
//! its arrangement pays.

use crate::codec::exact::info::WordInfo;
use crate::codec::exact::repeats;
use crate::codec::exact::sample::{self, BIT, Histogram, PILOT_BYTES, Saving, eight, spread};
use crate::kernel::Level;
use crate::kernel::exact::masks::ByteTest;
use crate::kernel::exact::planes::{self, MAX_WIDTH};
use crate::kernel::exact::with_width;

/// In the order in which they are tried. With none, each plane is coded by itself.
pub(super) const CANDIDATES: [fn(&Planes<'_>) -> Option<Arrangement>; 2] = [masked, paired];

/// A mask is worth its passes if one word in this many is zero.
const WORDS_PER_ZERO: u64 = 64;
/// The zeros are counted in up to this many runs of eight words, and in no fewer than the least.
const MAX_ZERO_RUNS: usize = 128;
const MIN_ZERO_RUNS: usize = 8;

/// The sample from which the entropy of each plane of a pair is taken.
const PAIR_SAMPLE_BYTES: usize = 512;
/// A plane with less entropy than this is cheap without repeats.
const MIN_PAIRED_ENTROPY: u64 = 2 * BIT;
/// A pair is searched as twice the bytes, so it needs twice the repeats.
const MIN_PAIRED_REPEATS: usize = 2 * repeats::WORTH_SEARCHING;
/// Over Huffman on both planes. Searching each alone would gain some of it too.
const PAIRED_SAVING: Saving = Saving::one_in(8);

/// With fewer words, the planes stay in the first-level cache, and copying them costs less than a look beforehand.
const MIN_WORDS_IN_PLACE: usize = 8 << 10;

pub(super) enum Arrangement {
    /// One mask of the words that are not zero partitions every plane.
    Masked,
    /// zstd takes the two lowest planes together, in at most `limit` bytes.
    Paired { limit: usize },
}

/// The planes of `count` words, lowest first, each with the test for a word that is not zero.
pub(super) struct Planes<'a> {
    pub level: Level,
    pub tests: &'a [ByteTest<'a>],
    pub count: usize,
    /// Whether the words are integers as they came, which may be ids.
    pub are_plain_integers: bool,
}

/// How many of the lowest planes of floats a first sample finds to be noise, if any. The highest never counts.
pub(super) fn noisy_planes(level: Level, info: &WordInfo, gather_exponent: bool, words: &[u8]) -> Option<usize> {
    let width = info.width;
    if !info.is_float || words.len() / width < MIN_WORDS_IN_PLACE {
        return None;
    }
    with_width!(width, W => {
        let mut pilot = [[[0; W]; 8]; PILOT_BYTES / 8];
        for (run, at) in pilot.iter_mut().zip(sample::pilot_places(words.len() / W)) {
            run.copy_from_slice(&words.as_chunks().0[at..at + 8]);
        }
        let mut split = [[0; PILOT_BYTES]; W];
        let places = &mut split.each_mut().map(|plane| &mut plane[..]);
        planes::split(level, pilot.as_flattened().as_flattened(), gather_exponent, places);
        Some(split[..W - 1].iter().take_while(|plane| sample::is_noise(plane)).count()).filter(|&noisy| noisy > 0)
    })
}

/// Pays if enough words are zero and the others fill two planes or more, each of which would tell the zeros again.
fn masked(planes: &Planes<'_>) -> Option<Arrangement> {
    let runs = (planes.count / 8).min(MAX_ZERO_RUNS);
    if planes.tests.len() < 2 || runs < MIN_ZERO_RUNS {
        return None;
    }
    let words = 8 * runs as u64;
    // One plane tells that there are too few zeros, as a rule.
    let top = planes.tests[planes.tests.len() - 1];
    let in_top = spread(planes.count, runs, 8).map(|at| eight(top.bytes, at) & in_each_byte(top.compared));
    if WORDS_PER_ZERO * (words - in_top.map(count_nonzero_bytes).sum::<u64>()) < words {
        return None;
    }
    let mut nonzero_in_plane = [0; MAX_WIDTH];
    let mut nonzero_words = 0;
    for at in spread(planes.count, runs, 8) {
        let mut any_plane = 0;
        for (test, nonzero) in planes.tests.iter().zip(&mut nonzero_in_plane) {
            let bytes = eight(test.bytes, at) & in_each_byte(test.compared);
            *nonzero += count_nonzero_bytes(bytes);
            any_plane |= bytes;
        }
        nonzero_words += count_nonzero_bytes(any_plane);
    }
    let filled_planes = nonzero_in_plane.iter().filter(|&&nonzero| 2 * nonzero >= nonzero_words).count();
    (WORDS_PER_ZERO * (words - nonzero_words) >= words && filled_planes >= 2).then_some(Arrangement::Masked)
}

/// Ids, such as those of tokens, repeat in runs. Finding each run once, not in each plane, is faster and smaller.
fn paired(planes: &Planes<'_>) -> Option<Arrangement> {
    let Planes { level, tests: [low, high, ..], count, are_plain_integers: true } = *planes else { return None };
    let entropy = |test: &ByteTest<'_>| Histogram::of(&test.bytes[..count], PAIR_SAMPLE_BYTES).entropy();
    let low_entropy = entropy(low);
    let high_entropy = entropy(high);
    if low_entropy.min(high_entropy) <= MIN_PAIRED_ENTROPY
        || repeats::percent(level, low.bytes, count, low_entropy, repeats::MATCH_BITS) < MIN_PAIRED_REPEATS
    {
        return None;
    }
    let huffman_len = ((low_entropy + high_entropy) * count as u64 / (8 * BIT)) as usize;
    Some(Arrangement::Paired { limit: PAIRED_SAVING.off(huffman_len) })
}

const fn in_each_byte(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

fn count_nonzero_bytes(eight: u64) -> u64 {
    // Adding 0x7F to a byte's low seven bits carries into its top bit unless they are all clear.
    let carried = (eight & in_each_byte(0x7F)) + in_each_byte(0x7F);
    let is_nonzero = (carried | eight) >> 7 & in_each_byte(1);
    // This product has the sum of all eight bytes in its top one.
    is_nonzero.wrapping_mul(in_each_byte(1)) >> 56
}
