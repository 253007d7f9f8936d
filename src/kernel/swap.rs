//! Byte swapping.

use super::Level;
use super::lanes::{self, Kernel, Lanes};

/// Reverses the bytes of each word of `width` bytes (1, 2, 4 or 8), in place.
pub(crate) fn swap_bytes(level: Level, width: usize, words: &mut [u8]) {
    lanes::run(level, Swap { width, words });
}

struct Swap<'a> {
    width: usize,
    words: &'a mut [u8],
}

impl Kernel for Swap<'_> {
    type Output = ();

    /// The compiler turns each loop into byte shuffles of the level's width.
    #[inline(always)]
    fn run<L: Lanes>(self) {
        macro_rules! swap {
            ($word:ty) => {
                for word in self.words.as_chunks_mut().0 {
                    *word = <$word>::from_be_bytes(*word).to_le_bytes();
                }
            };
        }
        match self.width {
            2 => swap!(u16),
            4 => swap!(u32),
            8 => swap!(u64),
            width => assert_eq!(width, 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_is_reversed_at_every_level_and_length() {
        for (level, width) in Level::available().into_iter().flat_map(|level| [1, 2, 4, 8].map(|width| (level, width)))
        {
            for count in 0..300 {
                let mut words: Vec<u8> = (0..=250).cycle().take(count * width).collect();
                let expected: Vec<u8> = words.chunks(width).flat_map(|word| word.iter().rev().copied()).collect();
                swap_bytes(level, width, &mut words);
                assert_eq!(words, expected, "{level:?}, {count} words of {width} bytes");
            }
        }
    }
}
