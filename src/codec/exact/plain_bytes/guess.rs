//! Guesses, for numbers of a known width, where they start, their byte order and their type.
//!
//! A wrong guess only costs size.

use super::kind::Kind;
use crate::codec::exact::sample::{BIT, Histogram, spread};
use crate::dtype::DType;
use crate::kernel::exact::predict::{value, zigzag};
use crate::kernel::exact::with_width;

/// The pairs of neighbours on which each reading of the bytes is tried.
const PAIRS: usize = 96;
/// The words whose exponents are counted. Their evidence is a tenth of a bit each, so it takes many.
const EXPONENT_POINTS: usize = 1024;
/// Readings whose neighbours differ by less than this many bits more than the best one's are as good.
const TIE_BITS: u32 = 1;
/// A tie is tried again on this many pairs,
const MORE_PAIRS: usize = 1024;
/// where a bit in this many pairs decides.
const PAIRS_PER_DECIDING_BIT: u32 = 16;
/// A bit tells something about a float's exponent if it saves this much, which chance does not.
const EXPONENT_EVIDENCE: u64 = BIT / 32;

/// The kind of the words in `bytes`, and the offset of the first whole one.
pub(super) fn kind_and_offset(bytes: &[u8], width: usize) -> (Kind, usize) {
    with_width!(width, W => Numbers::<W> { bytes }.kind_and_offset())
}

/// The type that little-endian words seem to have.
pub(super) fn dtype(words: &[u8], width: usize) -> DType {
    with_width!(width, W => Numbers::<W> { bytes: words }.dtype())
}

struct Numbers<'a, const W: usize> {
    bytes: &'a [u8],
}

impl<const W: usize> Numbers<'_, W> {
    /// The starts of up to `most` stretches of three words.
    fn places(&self, most: usize) -> impl Iterator<Item = usize> + Clone {
        let count = (self.bytes.len() / W).saturating_sub(2);
        spread(count.max(1), most.min(count).max(1), 1).take(count).map(|word| word * W)
    }

    fn word(&self, at: usize, is_big_endian: bool) -> u64 {
        let word = self.bytes[at..].first_chunk::<W>().map_or(0, |&word| value(word));
        if is_big_endian { word.swap_bytes() >> (64 - 8 * W) } else { word }
    }

    fn kind_and_offset(&self) -> (Kind, usize) {
        // Read rightly, the steadiest bytes are the highest, so neighbours differ least.
        let [little, big] = [false, true].map(|is_big_endian| {
            let lengths = (0..W).map(|offset| (self.difference_bits(offset, is_big_endian, PAIRS), offset));
            lengths.min().unwrap_or_default()
        });
        let tie = TIE_BITS * self.places(PAIRS).count() as u32;
        // Where only the highest byte is steady, as in weights, the rest of the exponent shows on which side of it
        // the word goes on.
        let little_evidence = self.float_evidence(little.1, false);
        let is_big_endian = if little.0.abs_diff(big.0) >= tie {
            big.0 < little.0
        } else if let Some(is_big_endian) = self.order_by_carries(little.1, big.1) {
            is_big_endian
        } else {
            little_evidence.0 < EXPONENT_EVIDENCE && self.float_evidence(big.1, true).0 >= 2 * EXPONENT_EVIDENCE
        };
        let offset = if is_big_endian { big.1 } else { little.1 };
        // A float that was widened has zeros as its lowest bytes, which are steadier still and so came out on top.
        let (evidence, zeros) = if is_big_endian { self.float_evidence(offset, true) } else { little_evidence };
        let turn = if evidence >= 2 * EXPONENT_EVIDENCE && W >= 4 && W - zeros >= 2 { zeros } else { 0 };
        (Kind::new(W, is_big_endian), if is_big_endian { offset + turn } else { offset + W - turn } % W)
    }

    /// Whether the words are big-endian, if their carries tell. Smooth words of two bytes are smooth in the wrong order
    /// too, with their neighbour's high byte, except at the few places where that changes.
    fn order_by_carries(&self, little_offset: usize, big_offset: usize) -> Option<bool> {
        if W != 2 {
            return None;
        }
        let little = self.difference_bits(little_offset, false, MORE_PAIRS);
        let big = self.difference_bits(big_offset, true, MORE_PAIRS);
        let pairs = self.places(MORE_PAIRS).count() as u32;
        (little.abs_diff(big) * PAIRS_PER_DECIDING_BIT > pairs).then_some(big < little)
    }

    /// The lengths of the differences between neighbours, summed. A sign is left out.
    fn difference_bits(&self, offset: usize, is_big_endian: bool, pairs: usize) -> u32 {
        let magnitude = |at: usize| self.word(at + offset, is_big_endian) & u64::MAX >> (65 - 8 * W);
        let difference = |at: usize| zigzag::<W>(magnitude(at).wrapping_sub(magnitude(at + W)));
        self.places(pairs).map(|at| u64::BITS - difference(at).leading_zeros()).sum()
    }

    /// How many bits a float would save by gathering its exponent, and the number of high bytes that are always zero.
    /// The float is taken to end below those.
    fn float_evidence(&self, offset: usize, is_big_endian: bool) -> (u64, usize) {
        let word = |at: usize| self.word(at + offset, is_big_endian) << (64 - 8 * W);
        let zeros = (self.places(PAIRS).fold(0, |used, at| used | word(at)).leading_zeros() as usize / 8).min(W - 1);
        let mut exponents = Histogram { counts: [0; 256], total: 0 };
        for at in self.places(EXPONENT_POINTS) {
            // The eight bits after the sign.
            exponents.counts[usize::from((word(at) << (8 * zeros) >> 55) as u8)] += 1;
            exponents.total += 1;
        }
        let mut without_last_bit = Histogram { counts: [0; 256], total: exponents.total };
        for (merged, pair) in without_last_bit.counts.iter_mut().zip(exponents.counts.as_chunks::<2>().0) {
            *merged = pair[0] + pair[1];
        }
        // The last bit would take a whole one if it had nothing to do with the others.
        ((without_last_bit.entropy() + BIT).saturating_sub(exponents.entropy()), zeros)
    }

    fn dtype(&self) -> DType {
        // Integers are mostly far below their limit, so their highest byte only repeats the sign. A float's is its
        // exponent, which is seldom at either end.
        let highest_bytes = self.places(PAIRS).map(|at| self.word(at, false)).filter(|&word| word != 0);
        let highest_bytes = highest_bytes.map(|word| (word >> (8 * W - 8)) as u8);
        let like_integers = highest_bytes.clone().filter(|byte| [0, 0xFF].contains(byte)).count();
        let is_float = 2 * like_integers < highest_bytes.count();
        match (W, is_float) {
            (2, true) if self.float_evidence(0, false).0 >= 2 * EXPONENT_EVIDENCE => DType::BFloat16,
            (2, _) => DType::Int16,
            (4, true) => DType::Float32,
            (4, false) => DType::Int32,
            (_, true) => DType::Float64,
            (_, false) => DType::Int64,
        }
    }
}
