//! A few of a tensor's first elements, by which a writer tells what it resembles.

use crate::codec::delta::convert_base;
use crate::dtype::DType;
use crate::error::Result;
use crate::hash::hash128;
use crate::kernel::swap::swap_bytes;
use crate::runtime::Runtime;

/// A sample is drawn from this many first elements. Every run of rows that starts a tensor has them all.
pub(crate) const HEAD_COUNT: usize = 16 << 10;
const SAMPLE_COUNT: usize = 512;
/// The bits by which two distances may differ through chance, for each square root of the count: some five standard
/// deviations for near relatives, and some four for strangers, whose signs differ too.
const NOISE_OF_RELATIVES: u64 = 10;
const NOISE_OF_STRANGERS: u64 = 16;
/// A lead of fewer bits than this is an element or two.
const LEAST_LEAD: u64 = 8;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Sample {
    dtype: DType,
    width: usize,
    bytes: Vec<u8>,
}

impl Sample {
    /// `head` has a tensor's first [`HEAD_COUNT`] elements or more, or else all of them.
    pub(crate) fn of(dtype: DType, head: &[u8]) -> Result<Self> {
        let width = dtype.width()?;
        let count = (head.len() / width).min(HEAD_COUNT);
        // An odd step visits every column of rows whose length is a power of two.
        let step = (count / SAMPLE_COUNT).saturating_sub(1) | 1;
        let elements = head.chunks_exact(width).take(count).step_by(step).take(SAMPLE_COUNT);
        Ok(Self { dtype, width, bytes: elements.flatten().copied().collect() })
    }

    pub(in crate::archive) fn swap_bytes(&mut self, runtime: &Runtime, word_len: usize) {
        swap_bytes(runtime.level(), word_len, &mut self.bytes);
    }

    pub(super) fn byte_len(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn hash(&self) -> u128 {
        hash128(&self.bytes)
    }

    /// The same elements as the base of a tensor of `dtype` has them.
    pub(super) fn as_base_of(&self, other: &Self, runtime: &Runtime) -> Result<Self> {
        let mut bytes = vec![0; self.bytes.len() / self.width * other.width];
        convert_base(&runtime.serial(), self.dtype, &self.bytes, other.dtype, &mut bytes)?;
        Ok(Self { bytes, ..*other })
    }

    /// About the bits that a difference from `base`, which is of the same type, would take.
    pub(super) fn distance(&self, base: &Self) -> u64 {
        differing_bits(self.width, &self.bytes, &base.bytes)
    }

    /// Whether each element is nearer to its own partner in `base` than to a chance one.
    pub(crate) fn is_related_to(&self, base: &Self) -> bool {
        let mut shuffled = base.bytes.clone();
        shuffled.rotate_left(self.count() / 2 * self.width);
        let distance = self.distance(base);
        let by_chance = differing_bits(self.width, &self.bytes, &shuffled);
        distance <= by_chance / 2 || distance + NOISE_OF_STRANGERS * self.count().isqrt() as u64 <= by_chance
    }

    /// Whether a base at the distance `rival` is nearer than one at `best`, and not just by chance.
    pub(in crate::archive) fn prefers(&self, rival: u64, best: u64) -> bool {
        let noise = NOISE_OF_RELATIVES * self.count().isqrt() as u64;
        rival + noise.min(best / 3).max(LEAST_LEAD) <= best
    }

    fn count(&self) -> usize {
        self.bytes.len() / self.width
    }
}

/// Sums, over the pairs of elements, the bits up to the highest in which they differ.
fn differing_bits(width: usize, one: &[u8], other: &[u8]) -> u64 {
    fn of_width<const WIDTH: usize>(one: &[u8], other: &[u8]) -> u64 {
        let word =
            |bytes: &[u8; WIDTH]| u64::from_le_bytes(std::array::from_fn(|at| if at < WIDTH { bytes[at] } else { 0 }));
        let pairs = one.as_chunks::<WIDTH>().0.iter().zip(other.as_chunks::<WIDTH>().0);
        pairs.map(|(one, other)| u64::from(u64::BITS - (word(one) ^ word(other)).leading_zeros())).sum()
    }
    match width {
        1 => of_width::<1>(one, other),
        2 => of_width::<2>(one, other),
        4 => of_width::<4>(one, other),
        _ => of_width::<8>(one, other),
    }
}
