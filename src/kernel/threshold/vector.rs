//! Receives gradient steps, with the vectors of any CPU.

use bytemuck::{cast, cast_slice, pod_read_unaligned};
use half::{bf16, f16};

use super::{Steps, WORD_ELEMENTS, Word, position};
use crate::dtype::DType;
use crate::kernel::lanes::{Kernel, Lanes, MAX_LANES};

/// The entries that become bits together.
const BATCH: usize = 16;
/// The words that a batch may reach: as many as a pair of lanes has bits for.
const WINDOW: usize = 4;
const WINDOW_ELEMENTS: u32 = (WINDOW * WORD_ELEMENTS) as u32;

/// Sets the bits of entries in words that are zero. Gives how many it did, or `None` if they do not strictly ascend.
///
/// The entry after the last that it did is known to lie beyond that.
pub(super) struct Unlist<'a> {
    pub entries: &'a [Word],
    pub first: u32,
    pub words: &'a mut [Word],
}

impl Kernel for Unlist<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Option<usize> {
        let Self { entries, first, words } = self;
        let (one, lane_bits) = (L::splat_int(1), L::splat_int(u32::BITS));
        // Has a sign in some lane once a position is not above the one before it, or is 2^31.
        let mut disorder = L::splat_int(0);
        let mut done = 0;
        while let Some(batch) = entries[done..].first_chunk::<{ BATCH + 1 }>() {
            let word = position(batch[0]).checked_sub(first)? as usize / WORD_ELEMENTS;
            let Some(window) = words.get_mut(word..).and_then(<[Word]>::first_chunk_mut::<WINDOW>) else { break };
            let start = first + (word * WORD_ELEMENTS) as u32;

            let [mut full_low, mut full_high, mut negative_low, mut negative_high] = [L::splat_int(0); 4];
            for at in (0..BATCH).step_by(L::COUNT) {
                let signed = L::load(batch[at..].as_flattened());
                let (positions, next) = (signed.abs_int(), L::load(batch[at + 1..].as_flattened()).abs_int());
                disorder = disorder.or(next.sub_int(positions).sub_int(one)).or(next);
                let (low, negative) = (positions.sub_int(L::splat_int(start)), signed.shift_right(31));
                let high = low.sub_int(lane_bits);
                (full_low, full_high) = (full_low.or(one.shift_left_by(low)), full_high.or(one.shift_left_by(high)));
                negative_low = negative_low.or(negative.shift_left_by(low));
                negative_high = negative_high.or(negative.shift_left_by(high));
            }
            let bits = L::or_across([full_low, full_high, negative_low, negative_high]);
            let [full, negative]: [[u16; WINDOW]; 2] = cast(bits);

            // Only the first word can have bits of an earlier batch.
            let earlier = u32::from_le_bytes(window[0]);
            let halves = [full[0], negative[0], full[1], negative[1], full[2], negative[2], full[3], negative[3]];
            *window = cast(halves);
            window[0] = (u32::from_le_bytes(window[0]) | earlier).to_le_bytes();

            // In a dense message the next batch can start before the bits are counted, if this stays a branch.
            if position(batch[BATCH - 1]).wrapping_sub(start) < WINDOW_ELEMENTS {
                done += BATCH;
            } else {
                std::hint::black_box(());
                done += cast::<_, u64>(full).count_ones() as usize;
            }
        }
        (L::or_across([disorder.sign(); 4])[0] == 0).then_some(done)
    }
}

/// Adds the steps of whole runs of words to the elements, or without `ADDS` to zeros. Gives how many words it did.
pub(super) struct Apply<'a, const ADDS: bool> {
    pub steps: Steps,
    pub words: &'a [Word],
    pub elements: &'a mut [u8],
}

impl<const ADDS: bool> Kernel for Apply<'_, ADDS> {
    type Output = usize;

    #[inline(always)]
    fn run<L: Lanes>(self) -> usize {
        match self.steps.dtype {
            DType::Float16 => self.each_word::<L, f16>(),
            DType::BFloat16 => self.each_word::<L, bf16>(),
            DType::Float32 => self.each_word::<L, f32>(),
            _ => self.each_word::<L, f64>(),
        }
    }
}

/// So many words without a step are passed over. A branch for each word would often be mispredicted.
const RUN: usize = 8;

impl<const ADDS: bool> Apply<'_, ADDS> {
    #[inline(always)]
    fn each_word<L: Lanes, T: Element>(self) -> usize {
        let Self { steps, words, elements } = self;
        let word_bytes = WORD_ELEMENTS * size_of::<T>();
        let runs = words.as_chunks::<RUN>().0.iter().zip(elements.chunks_exact_mut(RUN * word_bytes));
        let done = runs.len() * RUN;
        for (words, elements) in runs {
            if ADDS && *words == [[0; 4]; RUN] {
                continue;
            }
            for (&word, group) in words.iter().zip(elements.chunks_exact_mut(word_bytes)) {
                T::apply::<L, ADDS>(steps, u32::from_le_bytes(word), group);
            }
        }
        done
    }
}

trait Element: Sized {
    /// Adds a word's steps to its elements, or without `ADDS` to zeros. An element without a step keeps its bits.
    fn apply<L: Lanes, const ADDS: bool>(steps: Steps, word: u32, group: &mut [u8]);
}

impl Element for f32 {
    #[inline(always)]
    fn apply<L: Lanes, const ADDS: bool>(steps: Steps, word: u32, group: &mut [u8]) {
        for (at, elements) in group.chunks_exact_mut(L::COUNT * size_of::<Self>()).enumerate() {
            let steps = LaneSteps::<L>::new(steps, word, at);
            let old = if ADDS { L::load(elements) } else { L::splat_int(0) };
            steps.choose(old.add(steps.sizes), old).store(elements);
        }
    }
}

impl Element for f16 {
    #[inline(always)]
    fn apply<L: Lanes, const ADDS: bool>(steps: Steps, word: u32, group: &mut [u8]) {
        for (at, elements) in group.chunks_exact_mut(L::COUNT * size_of::<Self>()).enumerate() {
            let steps = LaneSteps::<L>::new(steps, word, at);
            let old: &[u8] = if ADDS { elements } else { &[0; 2 * MAX_LANES] };
            let mut sums = [0; 2 * MAX_LANES];
            L::load_f16(old).add(steps.sizes).store_f16(&mut sums);
            steps.choose(L::load_u16(&sums), L::load_u16(old)).store_u16(elements);
        }
    }
}

impl Element for bf16 {
    #[inline(always)]
    fn apply<L: Lanes, const ADDS: bool>(steps: Steps, word: u32, group: &mut [u8]) {
        for (at, elements) in group.chunks_exact_mut(L::COUNT * size_of::<Self>()).enumerate() {
            let steps = LaneSteps::<L>::new(steps, word, at);
            let old = if ADDS { L::load_u16(elements) } else { L::splat_int(0) };
            let sums = old.shift_left(16).add(steps.sizes);
            // A NaN here came from a bfloat16, so its low half is zero and rounding leaves it alone.
            let odd = sums.shift_right(16).and(L::splat_int(1));
            let rounded = sums.add_int(odd).add_int(L::splat_int(0x7FFF)).shift_right(16);
            steps.choose(rounded, old).store_u16(elements);
        }
    }
}

impl Element for f64 {
    /// Lanes hold no float64, but the compiler makes vectors of this.
    #[inline(always)]
    fn apply<L: Lanes, const ADDS: bool>(steps: Steps, word: u32, group: &mut [u8]) {
        let mut values: [f64; WORD_ELEMENTS] = if ADDS { pod_read_unaligned(group) } else { [0.0; _] };
        let word = u64::from(word);
        for (index, value) in values.iter_mut().enumerate() {
            let (full, negative) = (word & 1 << index != 0, word & 1 << (WORD_ELEMENTS + index) != 0);
            let size = if full { steps.full } else { steps.half };
            let sum = *value + if negative { -size } else { size };
            *value = if full | negative { sum } else { *value };
        }
        group.copy_from_slice(cast_slice(&values));
    }
}

/// The steps of one vector of a word's elements.
#[derive(Clone, Copy)]
struct LaneSteps<L> {
    /// With their signs. That of an element without a step means nothing.
    sizes: L,
    /// Has a sign where an element takes a step.
    marks: L,
}

impl<L: Lanes> LaneSteps<L> {
    #[inline(always)]
    fn new(steps: Steps, word: u32, vector: usize) -> Self {
        /// For each element of a word, the shift that takes its lower bit to the sign.
        const TO_SIGN: [u32; WORD_ELEMENTS] = [31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16];
        let (zero, to_sign) = (L::splat_int(0), L::load(cast_slice(&TO_SIGN[vector * L::COUNT..])));
        let full = L::splat_int(word).shift_left_by(to_sign);
        let negative = L::splat_int(word).shift_right(WORD_ELEMENTS as u32).shift_left_by(to_sign);
        let full_sizes = zero.if_above_int(negative, L::splat(-steps.full as f32), L::splat(steps.full as f32));
        Self { sizes: zero.if_above_int(full, full_sizes, L::splat(-steps.half as f32)), marks: full.or(negative) }
    }

    #[inline(always)]
    fn choose(self, stepped: L, unchanged: L) -> L {
        L::splat_int(0).if_above_int(self.marks, stepped, unchanged)
    }
}
