//! The inner loops of a deflate encoder: packing codes into bits, and finding bytes that repeat.

#[cfg(target_arch = "x86_64")]
mod x86;

#[cfg(target_arch = "x86_64")]
use super::Isa;
use super::Level;

/// The longest code of a literal. Four of them and a partial byte fit in 64 bits.
pub(crate) const MAX_CODE_BITS: usize = 14;

/// Writes bits, lowest first. Running out of room shows only at the [end](Self::finish).
pub(crate) struct BitWriter<'a> {
    out: &'a mut [u8],
    /// The whole bytes so far, also those that had no room.
    len: usize,
    /// The partial byte.
    pending: u64,
    pending_bits: u32,
}

impl<'a> BitWriter<'a> {
    pub(crate) fn new(out: &'a mut [u8]) -> Self {
        Self { out, len: 0, pending: 0, pending_bits: 0 }
    }

    /// Writes `value`, which has `bits` bits: at most 56.
    #[inline(always)]
    pub(crate) fn put(&mut self, value: u64, bits: u32) {
        let (word, bits) = (self.pending | value << self.pending_bits, self.pending_bits + bits);
        if let Some(room) = self.out.get_mut(self.len..self.len + size_of::<u64>()) {
            room.copy_from_slice(&word.to_le_bytes());
        }
        self.len += bits as usize / 8;
        (self.pending, self.pending_bits) = (word >> (bits & !7), bits & 7);
    }

    /// Fills the partial byte with zeros.
    pub(crate) fn align(&mut self) {
        self.put(0, self.pending_bits.wrapping_neg() & 7);
    }

    /// The number of whole bytes, unless they came within a word of the end.
    pub(crate) fn finish(self) -> Option<usize> {
        (self.len + size_of::<u64>() <= self.out.len()).then_some(self.len)
    }
}

/// Writes the code of each byte. `codes` are in the order of the stream's bits, and `lengths` are 1 to
/// [`MAX_CODE_BITS`] for the bytes that occur.
#[inline]
pub(crate) fn put_literals(
    level: Level,
    codes: &[u16; 256],
    lengths: &[u8; 256],
    bytes: &[u8],
    out: &mut BitWriter<'_>,
) {
    /// Fewer bytes are done before the vector kernel has its tables.
    const WORTH_A_CALL: usize = 256;
    match level.isa() {
        _ if bytes.len() < WORTH_A_CALL => put_literals_scalar(codes, lengths, bytes, out),
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the level shows that the CPU has the kernel's features.
        Isa::Avx512 => unsafe { x86::put_literals_avx512(codes, lengths, bytes, out) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: as above.
        Isa::Avx2 => unsafe { x86::put_literals_bmi2(codes, lengths, bytes, out) },
        _ => put_literals_scalar(codes, lengths, bytes, out),
    }
}

#[inline(always)] // so that it takes on its caller's CPU features
fn put_literals_scalar(codes: &[u16; 256], lengths: &[u8; 256], bytes: &[u8], out: &mut BitWriter<'_>) {
    let join = |bytes: &[u8]| {
        bytes.iter().fold((0, 0), |(value, bits), &byte| {
            (value | u64::from(codes[usize::from(byte)]) << bits, bits + u32::from(lengths[usize::from(byte)]))
        })
    };
    // A local writer stays in registers.
    let mut local = BitWriter { out: std::mem::take(&mut out.out), ..*out };
    let (fours, rest) = bytes.as_chunks::<4>();
    for four in fours {
        let (value, bits) = join(four);
        local.put(value, bits);
    }
    let (value, bits) = join(rest);
    local.put(value, bits);
    *out = local;
}

/// Sets bit `i` of `masks`, and clears the others, where `a[i] == b[i]`. Returns how many set bits follow two others
/// in their mask, which is a measure of the runs that deflate can use.
pub(crate) fn compare(level: Level, a: &[u8], b: &[u8], masks: &mut [u64]) -> usize {
    match level.isa() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the level shows that the CPU has the kernel's features.
        Isa::Avx2 | Isa::Avx512 => unsafe { x86::compare_avx2(a, b, masks) },
        _ => compare_with(a, b, masks, equal_bytes),
    }
}

#[inline(always)] // so that it takes on its caller's CPU features
fn compare_with(a: &[u8], b: &[u8], masks: &mut [u64], equal: impl Fn(&[u8; 64], &[u8; 64]) -> u64) -> usize {
    let len = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..len].as_chunks(), b[..len].as_chunks());
    let in_runs = |mask: u64| (mask & mask << 1 & mask << 2).count_ones() as usize;
    let mut total = 0;
    for ((a, b), mask) in a.iter().zip(b).zip(&mut *masks) {
        *mask = equal(a, b);
        total += in_runs(*mask);
    }
    if let Some([last, unused @ ..]) = masks.get_mut(a.len()..) {
        *last = a_rest.iter().zip(b_rest).rev().fold(0, |mask, (a, b)| mask << 1 | u64::from(a == b));
        total += in_runs(*last);
        unused.fill(0);
    }
    total
}

/// Compares eight bytes at a time in a 64-bit word.
fn equal_bytes(a: &[u8; 64], b: &[u8; 64]) -> u64 {
    const LOW_SEVEN: u64 = 0x7F7F_7F7F_7F7F_7F7F;
    /// Multiplying by this moves each byte's top bit into the highest byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    a.as_chunks().0.iter().zip(b.as_chunks().0).rev().fold(0, |mask, (&a, &b)| {
        let differences = u64::from_le_bytes(a) ^ u64::from_le_bytes(b);
        let zero_bytes = !(((differences & LOW_SEVEN) + LOW_SEVEN) | differences | LOW_SEVEN);
        mask << 8 | zero_bytes.wrapping_mul(GATHER) >> 56
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(len: usize, alphabet: usize) -> Vec<u8> {
        (0..len).map(|at| ((at * at * 2654435761) >> 13) % alphabet).map(|byte| byte as u8).collect()
    }

    #[test]
    fn literals_are_packed_as_if_bit_by_bit() {
        for (len, alphabet, shortest) in
            (0..200).chain(500..700).flat_map(|len| [(len, 2, 1), (len, 2, 2), (len, 256, 2), (len, 256, 14)])
        {
            let lengths = std::array::from_fn(|byte| (shortest + byte % (MAX_CODE_BITS + 1 - shortest)) as u8);
            let codes = std::array::from_fn(|byte| (byte as u16 + 1).wrapping_mul(40503) >> (16 - lengths[byte]));
            let (bytes, lead) = (bytes(len, alphabet), len % 8);
            let bits_of =
                |&byte: &u8| (0..lengths[usize::from(byte)]).map(move |bit| codes[usize::from(byte)] >> bit & 1);
            let bits: Vec<u16> = std::iter::repeat_n(1, lead).chain(bytes.iter().flat_map(bits_of)).collect();
            let expected: Vec<u8> =
                bits.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | bit as u8)).collect();
            for (level, slack) in
                Level::available().into_iter().flat_map(|level| [(level, 7), (level, 8), (level, 2000)])
            {
                let mut out = vec![0xAB; expected.len() + slack];
                let mut writer = BitWriter::new(&mut out);
                writer.put((1 << lead) - 1, lead as u32);
                put_literals(level, &codes, &lengths, &bytes, &mut writer);
                writer.align();
                let written = writer.finish().map(|len| &out[..len]);
                assert_eq!(written, (slack >= 8).then_some(&expected[..]), "{len} bytes at {level:?}");
            }
        }
    }

    #[test]
    fn the_masks_show_the_equal_bytes() {
        for (len, level) in (0..200).flat_map(|len| Level::available().into_iter().map(move |level| (len, level))) {
            let bytes: Vec<u8> = bytes(len + 1, 3).iter().map(|byte| [0, 0x80, 1][usize::from(*byte)]).collect();
            let equal = |at: usize| at < len && bytes[at] == bytes[at + 1];
            let mut masks = [!0; 5];
            let in_runs = compare(level, &bytes[1..], &bytes, &mut masks);
            assert!((0..320).all(|at| (masks[at / 64] >> (at % 64) & 1 == 1) == equal(at)), "{len} bytes at {level:?}");
            assert_eq!(in_runs, (0..len).filter(|&at| at % 64 >= 2 && (at - 2..=at).all(equal)).count());
        }
    }
}
