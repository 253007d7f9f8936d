//! Gradient steps. Both of ND4J's encodings go through the words of its bitmap.
//!
//! A word covers 16 elements. Bit `i` says that element `i` takes a full step, and bit `16 + i` that
//! its step is negative; the high bit alone is a negative half step.
//!
//! The vector kernels take what fills whole words, and the scalar ones the rest. To find and to list
//! steps, AVX2 keeps up with memory, so it also serves AVX-512.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod vector;

use half::{bf16, f16};

use super::{Level, lanes};
use crate::dtype::{DType, Scalar};

/// The elements that one word covers.
pub(crate) const WORD_ELEMENTS: usize = 16;

/// A little-endian word of a message, at any alignment.
pub(crate) type Word = [u8; 4];

/// The sizes of a full and a half step, each exact in the elements' type.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Steps {
    pub dtype: DType,
    pub full: f64,
    pub half: f64,
}

impl Steps {
    /// Rounds a threshold to `dtype`, which is one of the four float types.
    pub(crate) fn new(dtype: DType, threshold: f32) -> Self {
        let round = |value: f64| {
            let bytes = &mut [0; 8][..dtype.size().unwrap_or(0)];
            Scalar::Float(value).store(dtype, bytes);
            Scalar::load(dtype, bytes).to_f64()
        };
        let full = round(threshold.into());
        Self { dtype, full, half: round(full / 2.0) }
    }

    /// Steps with which [`mark`] finds no half steps.
    pub(crate) fn without_half(self) -> Self {
        Self { half: self.full, ..self }
    }

    /// Steps with which [`apply`] subtracts.
    pub(crate) fn negated(self) -> Self {
        Self { full: -self.full, half: -self.half, ..self }
    }
}

/// An element type. Sums are formed in float64 or float32, which rounds as adding in the type itself does.
trait Float: bytemuck::Pod {
    fn widen(self) -> f64;
    fn plus(self, step: f64) -> Self;
}

impl Float for f64 {
    fn widen(self) -> f64 {
        self
    }

    fn plus(self, step: f64) -> Self {
        self + step
    }
}

macro_rules! narrow_floats {
    ($($float:ty: $from_f32:expr),+) => {$(
        impl Float for $float {
            fn widen(self) -> f64 {
                f32::from(self).into()
            }

            fn plus(self, step: f64) -> Self {
                $from_f32(f32::from(self) + step as f32)
            }
        }
    )+};
}

narrow_floats!(f32: f32::from, f16: f16::from_f32, bf16: bf16::from_f32);

/// Evaluates `$body` with `$float` naming the Rust type of `$dtype`.
macro_rules! with_float {
    ($dtype:expr, $float:ident => $body:expr) => {
        with_float!($dtype, $float => $body; Float16: f16, BFloat16: bf16, Float32: f32, Float64: f64)
    };
    ($dtype:expr, $float:ident => $body:expr; $($variant:ident: $rust:ty),+) => {
        match $dtype {
            $(DType::$variant => {
                type $float = $rust;
                $body
            })+
            other => unreachable!("callers check for a float type, and {other} is none"),
        }
    };
}

/// Calls the AVX2 kernel if the level has it. Otherwise it gives the default, which means that nothing was done.
macro_rules! with_avx2 {
    ($level:expr, $call:expr) => {
        match $level.isa() {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the level shows that the CPU has the kernel's features.
            super::Isa::Avx2 | super::Isa::Avx512 => unsafe { $call },
            _ => Default::default(),
        }
    };
}

/// Writes a word for every 16 elements, and for the rest. Returns how many elements take a step.
pub(crate) fn mark(level: Level, steps: Steps, elements: &[u8], words: &mut [Word]) -> usize {
    with_float!(steps.dtype, T => {
        let (done, marked): (usize, usize) = with_avx2!(level, avx2::mark::<T>(steps, elements, words));
        marked + mark_scalar::<T>(steps, &elements[done * WORD_ELEMENTS * size_of::<T>()..], &mut words[done..])
    })
}

/// Adds to each element the step that `words` give it. The others keep their bits.
pub(crate) fn apply(level: Level, steps: Steps, words: &[Word], elements: &mut [u8]) {
    add_steps::<true>(level, steps, words, elements);
}

/// Writes what [`apply`] makes of zeros.
pub(crate) fn expand(level: Level, steps: Steps, words: &[Word], elements: &mut [u8]) {
    add_steps::<false>(level, steps, words, elements);
}

fn add_steps<const ADDS: bool>(level: Level, steps: Steps, words: &[Word], elements: &mut [u8]) {
    let done =
        if level == Level::SCALAR { 0 } else { lanes::run(level, vector::Apply::<ADDS> { steps, words, elements }) };
    with_float!(steps.dtype, T => {
        let rest = &mut elements[done * WORD_ELEMENTS * size_of::<T>()..];
        if !ADDS {
            rest.fill(0);
        }
        apply_scalar::<T>(steps, &words[done..], rest);
    })
}

/// Fills `entries` with the signed positions of the first full steps. The first element is at `first`.
pub(crate) fn list(level: Level, words: &[Word], first: u32, entries: &mut [Word]) {
    let (done, listed): (usize, usize) = with_avx2!(level, avx2::list(words, first, entries));
    list_scalar(&words[done..], first.wrapping_add((done * WORD_ELEMENTS) as u32), &mut entries[listed..]);
}

/// The reverse of [`list`]: sets the entries' bits in `words`, which are zero. The first element is at `first`.
///
/// Returns false, with `words` in any state, unless the positions strictly ascend and all lie in `words`.
pub(crate) fn unlist(level: Level, entries: &[Word], first: u32, words: &mut [Word]) -> bool {
    let done =
        if level == Level::SCALAR { Some(0) } else { lanes::run(level, vector::Unlist { entries, first, words }) };
    done.is_some_and(|done| unlist_scalar(&entries[done..], first, words))
}

/// The element that an entry names, counted from 1.
#[inline]
pub(crate) fn position(entry: Word) -> u32 {
    i32::from_le_bytes(entry).unsigned_abs()
}

/// Adds a full step for each entry. The first element is at `first`, and every entry names one of `elements`.
pub(crate) fn scatter(steps: Steps, entries: &[Word], first: u32, elements: &mut [u8]) {
    with_float!(steps.dtype, T => {
        let signed = [steps.full, -steps.full];
        for entry in entries.iter().copied().map(i32::from_le_bytes) {
            add::<T>(elements, (entry.unsigned_abs() - first) as usize, signed[usize::from(entry < 0)]);
        }
    })
}

/// One bit for each element of the word that takes a step.
pub(crate) fn marked(word: u32) -> u16 {
    (word | word >> WORD_ELEMENTS) as u16
}

fn mark_scalar<T: Float>(steps: Steps, elements: &[u8], words: &mut [Word]) -> usize {
    let mut count = 0;
    for (group, out) in elements.chunks(WORD_ELEMENTS * size_of::<T>()).zip(words) {
        let mut word = 0;
        for (index, element) in group.chunks_exact(size_of::<T>()).enumerate() {
            let value = bytemuck::pod_read_unaligned::<T>(element).widen();
            word |= (u32::from(value.abs() >= steps.full) | u32::from(value <= -steps.half) << WORD_ELEMENTS) << index;
        }
        *out = word.to_le_bytes();
        count += marked(word).count_ones() as usize;
    }
    count
}

fn apply_scalar<T: Float>(steps: Steps, words: &[Word], elements: &mut [u8]) {
    let by_bits = [0.0, steps.full, -steps.half, -steps.full];
    for (group, &word) in elements.chunks_mut(WORD_ELEMENTS * size_of::<T>()).zip(words) {
        let word = u32::from_le_bytes(word);
        for index in set_bits(marked(word)) {
            let (full, negative) = (word >> index & 1, word >> (WORD_ELEMENTS + index) & 1);
            add::<T>(group, index, by_bits[(full | negative << 1) as usize]);
        }
    }
}

fn list_scalar(words: &[Word], first: u32, entries: &mut [Word]) {
    let found = words.iter().copied().map(u32::from_le_bytes).enumerate().flat_map(|(at, word)| {
        set_bits(word as u16).map(move |index| {
            let position = first.wrapping_add((at * WORD_ELEMENTS + index) as u32);
            if word >> (WORD_ELEMENTS + index) & 1 == 0 { position } else { position.wrapping_neg() }
        })
    });
    entries.iter_mut().zip(found).for_each(|(out, entry)| *out = entry.to_le_bytes());
}

fn unlist_scalar(entries: &[Word], first: u32, words: &mut [Word]) -> bool {
    let mut least = first;
    for &entry in entries {
        let index = position(entry).wrapping_sub(first) as usize;
        let Some(word) = words.get_mut(index / WORD_ELEMENTS).filter(|_| position(entry) >= least) else {
            return false;
        };
        let bits = 1 | u32::from(i32::from_le_bytes(entry) < 0) << WORD_ELEMENTS;
        *word = (u32::from_le_bytes(*word) | bits << (index % WORD_ELEMENTS)).to_le_bytes();
        least = position(entry) + 1;
    }
    true
}

#[inline]
fn add<T: Float>(elements: &mut [u8], index: usize, step: f64) {
    let element = &mut elements[index * size_of::<T>()..][..size_of::<T>()];
    let sum = bytemuck::pod_read_unaligned::<T>(element).plus(step);
    element.copy_from_slice(bytemuck::bytes_of(&sum));
}

/// The indices of the set bits, lowest first.
pub(crate) fn set_bits(mut bits: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        index
    })
}
