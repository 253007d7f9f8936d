//! Receives gradient steps, with the vectors of any CPU.

use bytemuck::{cast, cast_slice, pod_read_unaligned};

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

/// Adds the steps of whole words. Gives how many words it did.
pub(super) struct Apply<'a> {
    pub steps: Steps,
    pub words: &'a [Word],
    pub elements: &'a mut [u8],
}

impl Kernel for Apply<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<L: Lanes>(self) -> usize {
        match self.steps.dtype {
            DType::Float16 => self.each_word::<L, Float16>(),
            DType::BFloat16 => self.each_word::<L, BFloat16>(),
            DType::Float32 => self.each_word::<L, Float32>(),
            _ => self.each_word_of_float64(),
        }
    }
}

/// For each element of a word, the shift that takes its lower bit to the sign.
static TO_SIGN: [u32; WORD_ELEMENTS] = [31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16];

impl Apply<'_> {
    #[inline(always)]
    fn each_word<L: Lanes, T: Element>(self) -> usize {
        let Self { steps, words, elements } = self;
        let [up, down, half_down] = [steps.full, -steps.full, -steps.half].map(|step| step as f32);
        let groups = elements.chunks_exact_mut(WORD_ELEMENTS * T::WIDTH).zip(words);
        let (done, zero) = (groups.len(), L::splat_int(0));
        for (group, &word) in groups {
            let word = u32::from_le_bytes(word);
            if word == 0 {
                continue;
            }
            for at in (0..WORD_ELEMENTS).step_by(L::COUNT) {
                let to_sign = L::load(cast_slice(&TO_SIGN[at..]));
                let full = L::splat_int(word).shift_left_by(to_sign);
                let negative = L::splat_int(word).shift_right(WORD_ELEMENTS as u32).shift_left_by(to_sign);
                let full_steps = zero.if_above_int(negative, L::splat(down), L::splat(up));
                let steps = zero.if_above_int(full, full_steps, L::splat(half_down));
                T::add(steps, full.or(negative), &mut group[at * T::WIDTH..]);
            }
        }
        done
    }

    /// Lanes hold no float64, but the compiler makes vectors of this.
    #[inline(always)]
    fn each_word_of_float64(self) -> usize {
        let Self { steps, words, elements } = self;
        let groups = elements.as_chunks_mut::<{ WORD_ELEMENTS * size_of::<f64>() }>().0.iter_mut().zip(words);
        let done = groups.len();
        for (group, &word) in groups {
            let word = u64::from(u32::from_le_bytes(word));
            if word == 0 {
                continue;
            }
            let mut values: [f64; WORD_ELEMENTS] = pod_read_unaligned(group);
            for (index, value) in values.iter_mut().enumerate() {
                let (full, negative) = (word & 1 << index != 0, word & 1 << (WORD_ELEMENTS + index) != 0);
                let size = if full { steps.full } else { steps.half };
                let sum = *value + if negative { -size } else { size };
                *value = if full | negative { sum } else { *value };
            }
            *group = cast(values);
        }
        done
    }
}

/// An element type that fits a lane.
trait Element {
    const WIDTH: usize;

    /// Adds a step to each element whose lane of `chosen` has a sign. The others keep their bits.
    fn add<L: Lanes>(steps: L, chosen: L, elements: &mut [u8]);
}

struct Float32;
struct Float16;
struct BFloat16;

impl Element for Float32 {
    const WIDTH: usize = 4;

    #[inline(always)]
    fn add<L: Lanes>(steps: L, chosen: L, elements: &mut [u8]) {
        let old = L::load(elements);
        L::splat_int(0).if_above_int(chosen, old.add(steps), old).store(elements);
    }
}

impl Element for Float16 {
    const WIDTH: usize = 2;

    #[inline(always)]
    fn add<L: Lanes>(steps: L, chosen: L, elements: &mut [u8]) {
        let mut sums = [0; 2 * MAX_LANES];
        L::load_f16(elements).add(steps).store_f16(&mut sums);
        L::splat_int(0).if_above_int(chosen, L::load_u16(&sums), L::load_u16(elements)).store_u16(elements);
    }
}

impl Element for BFloat16 {
    const WIDTH: usize = 2;

    #[inline(always)]
    fn add<L: Lanes>(steps: L, chosen: L, elements: &mut [u8]) {
        let old = L::load_u16(elements);
        let sums = old.shift_left(16).add(steps);
        // A NaN here came from a bfloat16, so its low half is zero and rounding leaves it alone.
        let odd = sums.shift_right(16).and(L::splat_int(1));
        let rounded = sums.add_int(odd).add_int(L::splat_int(0x7FFF)).shift_right(16);
        L::splat_int(0).if_above_int(chosen, rounded, old).store_u16(elements);
    }
}
