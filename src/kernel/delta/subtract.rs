//! Differences of words, counted in last places.

use super::widen;
use crate::kernel::Level;
use crate::kernel::exact::simd::dispatch;
use crate::kernel::word::{Word, with_word};

/// Maps words to integers in the order of their values.
#[derive(Clone, Copy)]
pub(crate) struct Ordinals {
    pub width: usize,
    /// Whether the words have a sign and a magnitude.
    pub is_float: bool,
    /// The low bits that are dropped.
    pub shift: u32,
}

impl Ordinals {
    /// One word's ordinal less another's, with its sign extended.
    #[inline]
    pub(crate) fn distance(self, word: u64, from: u64) -> i64 {
        let difference = with_word!(self.width, T => {
            let typed = Typed::<T>::new(self);
            widen(typed.ordinal(T::of(word)).minus(typed.ordinal(T::of(from))))
        });
        let unused = 64 - 8 * self.width;
        (difference << unused) as i64 >> unused
    }

    /// Writes the ordinal of each word less that of its base.
    pub(crate) fn subtract(self, level: Level, base: &[u8], words: &[u8], differences: &mut [u8]) {
        with_word!(self.width, T => dispatch!(level, _ => Typed::<T>::new(self).subtract(base, words, differences)))
    }

    /// Undoes [`subtract`](Self::subtract). With no `base`, `words` holds it.
    pub(crate) fn add(self, level: Level, base: Option<&[u8]>, differences: &[u8], words: &mut [u8]) {
        with_word!(self.width, T => dispatch!(level, _ => Typed::<T>::new(self).add(base, differences, words)))
    }
}

#[derive(Clone, Copy)]
struct Typed<T> {
    shift: T,
    /// The bits that are flipped in a negative word, so that a greater magnitude comes lower.
    flipped: T,
}

impl<T: Word> Typed<T> {
    #[inline(always)]
    fn new(ordinals: Ordinals) -> Self {
        let shift = T::of(ordinals.shift.into());
        Self { shift, flipped: if ordinals.is_float { !T::SIGN >> shift } else { T::ZERO } }
    }

    #[inline(always)]
    fn ordinal(self, word: T) -> T {
        word.signed_shift(self.shift) ^ (word.signs() & self.flipped)
    }

    #[inline(always)]
    fn moved(self, base: T::Bytes, difference: T::Bytes) -> T::Bytes {
        let ordinal = self.ordinal(T::load(base)).plus(T::load(difference));
        ((ordinal ^ (ordinal.signs() & self.flipped)) << self.shift).store()
    }

    #[inline(always)]
    fn subtract(self, base: &[u8], words: &[u8], differences: &mut [u8]) {
        for ((difference, &word), &base) in T::all_mut(differences).iter_mut().zip(T::all(words)).zip(T::all(base)) {
            *difference = self.ordinal(T::load(word)).minus(self.ordinal(T::load(base))).store();
        }
    }

    #[inline(always)]
    fn add(self, base: Option<&[u8]>, differences: &[u8], words: &mut [u8]) {
        let pairs = T::all_mut(words).iter_mut().zip(T::all(differences));
        if let Some(base) = base {
            for ((word, &difference), &base) in pairs.zip(T::all(base)) {
                *word = self.moved(base, difference);
            }
        } else {
            for (word, &difference) in pairs {
                *word = self.moved(*word, difference);
            }
        }
    }
}
