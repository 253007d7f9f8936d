//! A block as a difference that gives back every bit.
//!
//! If enough words are as they were, a mask of the [`changes`] leaves those out. The others get the [`Coding`] that
//! a [`survey`] expects to be smallest.

mod changes;
mod classes;
mod entropy;
mod grid;
mod mask;
mod survey;
mod word_type;

use super::Target;
use super::container::Method;
use crate::codec::Job;
use crate::codec::exact::bytes::{ByteReader, ByteWriter, reserved};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::exact::words;
use crate::error::{Result, ensure};
use crate::kernel::delta::places::{gather, scatter};
use crate::kernel::delta::word_at;
use survey::{Coding, Survey};
use word_type::WordType;

// The first byte: the number of the coding, and whether there is a mask.
const CODING: u8 = 0b11;
const VALUES: u8 = 0;
const SUBTRACTED: u8 = 1;
const GRID: u8 = 2;
const MASKED: u8 = 1 << 2;

/// The working memory for a block, in either direction.
pub(super) fn room(block: &Job<'_>) -> usize {
    let (len, width) = (block.byte_len(), WordType::of(block).width);
    let count = len / width;
    let changed = changes::room(count) + 2 * Arena::cost(len);
    changed + grid::room(count) + Arena::cost(len) + words::room(width, len).max(words::room(1, count))
}

/// Words beside their base.
#[derive(Clone, Copy)]
struct Pair<'a> {
    word_type: WordType,
    /// The words' shape, or nothing if only some of a block's are here.
    shape: &'a [usize],
    base: &'a [u8],
    words: &'a [u8],
}

impl Pair<'_> {
    fn count(&self) -> usize {
        self.words.len() / self.word_type.width
    }

    /// The words from one to the one above it, if there are rows.
    fn row(&self) -> Option<usize> {
        let mut sizes = self.shape.iter().skip(1).rev().filter(|&&size| size > 1);
        sizes.next().copied()
    }

    fn base_at(&self, place: usize) -> u64 {
        word_at(self.word_type.width, self.base, place)
    }

    fn word_at(&self, place: usize) -> u64 {
        word_at(self.word_type.width, self.words, place)
    }
}

/// Writes `elements` as a difference from `base`, or gives `None` if that does not pay.
pub(super) fn encode(
    block: &Job<'_>,
    tools: &mut Tools,
    arena: Arena<'_>,
    base: &[u8],
    elements: &[u8],
    out: &mut ByteWriter<'_>,
) -> Result<Option<Method>> {
    if base == elements {
        return Ok(Some(Method::Same));
    }
    let parts: &[usize] = if block.dtype().is_complex() { &[2] } else { &[] };
    let pair = Pair { word_type: WordType::of(block), shape: &[block.shape(), parts].concat(), base, words: elements };
    let written = match Survey::new(tools.level, pair).plan() {
        None => encode_changed(tools, arena, pair, out),
        Some(Coding::Values) => None,
        Some(coding) => out.byte(number_of(coding)).and_then(|()| encode_words(tools, arena, pair, coding, out)),
    };
    Ok(written.map(|()| Method::Lossless))
}

fn number_of(coding: Coding) -> u8 {
    match coding {
        Coding::Values => VALUES,
        Coding::Subtracted(_) => SUBTRACTED,
        Coding::Grid { .. } => GRID,
    }
}

fn encode_changed(tools: &mut Tools, mut arena: Arena<'_>, all: Pair<'_>, out: &mut ByteWriter<'_>) -> Option<()> {
    let width = all.word_type.width;
    let changes = changes::Changes::find(tools.level, &mut arena, all);
    let len = changes.places.len() * width;
    let [base, words] = [all.base, all.words].map(|words| {
        let gathered = &mut arena.take(len)[..len];
        gather(width, words, changes.places, gathered);
        &*gathered
    });
    let changed = Pair { shape: &[], base, words, ..all };
    let coding = Survey::new(tools.level, changed).coding();
    out.byte(MASKED | number_of(coding))?;
    changes.encode(tools, arena.lend(), all, out)?;
    encode_words(tools, arena, changed, coding, out)
}

fn encode_words(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    pair: Pair<'_>,
    coding: Coding,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    match coding {
        Coding::Values => words::encode(tools, arena, &pair.word_type.values()?, pair.words, out),
        Coding::Subtracted(ordinals) => {
            let differences = &mut arena.take(pair.words.len())[..pair.words.len()];
            ordinals.subtract(tools.level, pair.base, pair.words, differences);
            out.byte(ordinals.shift as u8)?;
            words::encode(tools, arena, &word_type::integers(ordinals.width, pair.shape)?, differences, out)
        }
        Coding::Grid { grid, cut } => grid::encode(tools, arena, pair, grid, cut, out),
    }
}

pub(super) fn decode(
    block: &Job<'_>,
    tools: &mut Tools,
    mut arena: Arena<'_>,
    input: &mut ByteReader<'_>,
    target: Target<'_>,
) -> Result<()> {
    let (word_type, flags) = (WordType::of(block), input.byte()?);
    if flags & !(CODING | MASKED) != 0 {
        return Err(reserved("the difference flags", flags));
    }
    if flags & MASKED == 0 {
        return decode_words(tools, arena, word_type, flags & CODING, input, target);
    }
    let words = target.into_copy();
    let places = changes::decode(tools, &mut arena, word_type.width, words, input)?;
    ensure!(!places.is_empty(), Corrupt, "its mask has no word that changed");
    let len = places.len() * word_type.width;
    let changed = &mut arena.take(len)[..len];
    gather(word_type.width, words, places, changed);
    decode_words(tools, arena, word_type, flags & CODING, input, Target::InPlace(changed))?;
    scatter(word_type.width, changed, places, words);
    Ok(())
}

fn decode_words(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    word_type: WordType,
    coding: u8,
    input: &mut ByteReader<'_>,
    target: Target<'_>,
) -> Result<()> {
    match coding {
        VALUES => words::decode(tools, arena, word_type.width, input, target.into_dst(), false),
        SUBTRACTED => {
            let ordinals = word_type.ordinals(word_type.read_shift(input)?);
            let (base, words) = target.into_parts();
            let differences = &mut arena.take(words.len())[..words.len()];
            words::decode(tools, arena, word_type.width, input, differences, false)?;
            ordinals.add(tools.level, base, differences, words);
            Ok(())
        }
        GRID => grid::decode(tools, arena, word_type, input, target),
        coding => Err(reserved("the coding", coding)),
    }
}
