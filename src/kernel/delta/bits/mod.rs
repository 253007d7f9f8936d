//! Moves the bits under masks to a stream, lowest first, and back.

#[cfg(target_arch = "x86_64")]
pub(super) mod avx512;

pub(super) use crate::kernel::bmi2::Bmi2;

/// The most bits that one call may write to a stream, or read with [`BitReader::peek`].
pub(super) const MAX_BITS: u32 = 56;

/// [`Bmi2::extract`] on any CPU, with a step for each set bit.
#[inline(always)]
pub(super) fn extract_few(word: u64, mask: u64) -> u64 {
    let (mut rest, mut bits) = (word & mask, 0);
    while rest != 0 {
        let below = (rest - 1) & !rest;
        bits |= 1 << (mask & below).count_ones();
        rest &= rest - 1;
    }
    bits
}

/// [`Bmi2::deposit`] on any CPU, with a step for each bit up to the last set one.
#[inline(always)]
pub(super) fn deposit_few(bits: u64, mut mask: u64) -> u64 {
    let mut rest = bits & u64::MAX.unbounded_shr(mask.count_zeros());
    let mut word = 0;
    while rest != 0 {
        word |= mask & mask.wrapping_neg() & (rest & 1).wrapping_neg();
        mask &= mask - 1;
        rest >>= 1;
    }
    word
}

pub(super) struct BitWriter<'a> {
    room: &'a mut [u8],
    /// The whole bytes written.
    len: usize,
    /// The bits of the byte after those.
    pending: u64,
    pending_count: u32,
}

impl<'a> BitWriter<'a> {
    pub fn new(room: &'a mut [u8]) -> Self {
        Self { room, len: 0, pending: 0, pending_count: 0 }
    }

    /// Appends `count` bits, above which `bits` has none. `None` means that under 8 bytes of room were left.
    #[inline(always)]
    pub fn put(&mut self, bits: u64, count: u32) -> Option<()> {
        debug_assert!(count <= MAX_BITS);
        let (all, all_count) = (self.pending | bits << self.pending_count, self.pending_count + count);
        self.room.get_mut(self.len..self.len + 8)?.copy_from_slice(&all.to_le_bytes());
        self.len += all_count as usize / 8;
        self.pending = all >> (all_count & !7);
        self.pending_count = all_count % 8;
        Some(())
    }

    /// Appends the bits of each word under its mask, which has at most [`MAX_BITS`] set.
    #[inline(always)]
    pub fn extract_all(&mut self, bmi2: Bmi2, words: &[u64], masks: &[u64]) -> Option<()> {
        let steps = words.iter().zip(masks).map(|(&word, &mask)| (bmi2.extract(word, mask), mask.count_ones()));
        if self.len + 8 * (masks.len() + 1) > self.room.len() {
            return { steps }.try_for_each(|(bits, count)| self.put(bits, count));
        }
        let (start, mut position, mut pending) = (self.room.as_mut_ptr(), self.bit_count(), self.pending);
        for (bits, count) in steps {
            let all = pending | bits << (position % 8);
            // SAFETY: each mask moves the position by 8 bytes at most, and there is room for that.
            unsafe { start.add(position / 8).cast::<[u8; 8]>().write(all.to_le_bytes()) };
            pending = all >> ((position % 8 + count as usize) & !7);
            position += count as usize;
        }
        (self.len, self.pending, self.pending_count) = (position / 8, pending, position as u32 % 8);
        Some(())
    }

    pub fn bit_count(&self) -> usize {
        8 * self.len + self.pending_count as usize
    }
}

/// The 64 bits from a position on, given the bytes there.
#[inline(always)]
fn word_from([low @ .., last]: [u8; 9], position: usize) -> u64 {
    u64::from_le_bytes(low) >> (position % 8) | u64::from(last) << 56 << (8 - position % 8)
}

/// Past its end, a stream reads as zeros.
#[derive(Clone)]
pub(super) struct BitReader<'a> {
    stream: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(stream: &'a [u8]) -> Self {
        Self { stream, position: 0 }
    }

    /// The next [`MAX_BITS`] bits, and some more.
    #[inline(always)]
    pub fn peek(&self) -> u64 {
        u64::from_le_bytes(self.bytes()) >> (self.position % 8)
    }

    /// The next 64 bits.
    #[inline(always)]
    pub fn peek_word(&self) -> u64 {
        word_from(self.bytes(), self.position)
    }

    /// Spreads the next bits over each mask in turn, which has at most [`MAX_BITS`] set. `take` gets the mask's index,
    /// and the result.
    #[inline(always)]
    pub fn deposit_all(&mut self, bmi2: Bmi2, masks: &[u64], mut take: impl FnMut(usize, u64)) {
        self.for_each_mask(masks, |index, mask, bytes, position| {
            take(index, bmi2.deposit(u64::from_le_bytes(bytes) >> (position % 8), mask));
        });
    }

    /// [`deposit_all`](Self::deposit_all) for masks with any number of bits set.
    #[inline(always)]
    pub fn deposit_all_words(&mut self, bmi2: Bmi2, masks: &[u64], mut take: impl FnMut(usize, u64)) {
        self.for_each_mask(masks, |index, mask, bytes, position| {
            take(index, bmi2.deposit(word_from(bytes, position), mask));
        });
    }

    /// Shows `visit` each mask with its index, the `N` bytes at the position and the position, and skips its bits.
    #[inline(always)]
    fn for_each_mask<const N: usize>(&mut self, masks: &[u64], mut visit: impl FnMut(usize, u64, [u8; N], usize)) {
        if self.position / 8 + 8 * masks.len() + N > self.stream.len() {
            for (index, &mask) in masks.iter().enumerate() {
                visit(index, mask, self.bytes(), self.position);
                self.skip(mask.count_ones());
            }
            return;
        }
        let (start, mut position) = (self.stream.as_ptr(), self.position);
        for (index, &mask) in masks.iter().enumerate() {
            // SAFETY: each mask moves the position by 8 bytes at most, and the stream has room for that.
            let bytes = unsafe { start.add(position / 8).cast::<[u8; N]>().read() };
            visit(index, mask, bytes, position);
            position += mask.count_ones() as usize;
        }
        self.position = position;
    }

    #[inline(always)]
    pub fn skip(&mut self, count: u32) {
        self.position += count as usize;
    }

    pub fn position(&self) -> usize {
        self.position
    }

    #[inline(always)]
    fn bytes<const N: usize>(&self) -> [u8; N] {
        #[cold]
        fn last<const N: usize>(stream: &[u8], at: usize) -> [u8; N] {
            std::array::from_fn(|index| stream.get(at + index).copied().unwrap_or(0))
        }
        let at = self.position / 8;
        match self.stream.get(at..at + N) {
            Some(bytes) => bytes.try_into().unwrap_or([0; N]),
            None => last(self.stream, at),
        }
    }
}
