//! Takes a fill value out of the words, so that it costs one mask and spoils no prediction.
//!
//! Each word is predicted from the nearest one that is no hole. Along rows and slices that is done in place. Then the
//! holes are left out, and what remains is a plain run, in which the word before is such a neighbour anyway.

use crate::codec::exact::bytes::{ByteReader, ByteWriter};
use crate::codec::exact::info::WordInfo;
use crate::codec::exact::plan::{MAX_LAGS, Plan};
use crate::codec::exact::residuals::MIN_WORDS;
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::exact::{plane, words};
use crate::error::{Result, ensure};
use crate::kernel::Level;
use crate::kernel::exact::masks::{self, ByteTest};
use crate::kernel::exact::{Run, holes, predict};

/// The working memory for the holes among `count` words, in either direction, beside that of the plain run.
pub(super) fn room(width: usize, count: usize) -> usize {
    let mask_len = count.div_ceil(8);
    Arena::cost(count) + Arena::cost(mask_len) + Arena::cost(mask_len * width) + Arena::cost(count * width)
}

pub(super) struct Holes<'a> {
    pub fill: u64,
    /// A byte for each word, as the kernels take it.
    flags: &'a [u8],
    /// A bit for each word, which is clear at a hole. It is padded where it is to be written.
    mask: &'a [u8],
    /// The words that are no hole.
    pub present: usize,
}

impl<'a> Holes<'a> {
    /// `None` if no word is `fill`, or nearly all are: a plain run does better then.
    pub fn find(tools: &mut Tools, arena: &mut Arena<'a>, width: usize, words: &[u8], fill: u64) -> Option<Self> {
        let count = words.len() / width;
        let flags = arena.take(count);
        holes::flag(tools.level, width, words, fill, flags);
        let mask = arena.take(count.div_ceil(8));
        let test = ByteTest { bytes: flags, compared: 0xFF, usual: 0 };
        let present = masks::mark(tools.level, &[test], count, &mut mask[..count.div_ceil(8)], &mut tools.prefetcher);
        (MIN_WORDS..count).contains(&present).then_some(Self { fill, flags: &flags[..count], mask, present })
    }

    pub fn write(&self, tools: &mut Tools, arena: Arena<'_>, width: usize, out: &mut ByteWriter<'_>) -> Option<()> {
        out.bytes(&self.fill.to_le_bytes()[..width])?;
        plane::encode(tools, arena, self.mask, self.flags.len().div_ceil(8), out)
    }

    pub fn read(
        tools: &mut Tools,
        arena: &mut Arena<'a>,
        width: usize,
        count: usize,
        input: &mut ByteReader<'_>,
    ) -> Result<Self> {
        let fill = input.number(width)?;
        let mask = plane::decode_mask(tools, arena, input, count, 0)?;
        let flags = arena.take(count);
        masks::merge(tools.level, mask, [0, holes::PRESENT].map(Run::Constant), flags, &mut tools.prefetcher);
        Ok(Self { fill, flags: &flags[..count], mask, present: masks::count(tools.level, mask) })
    }

    /// Writes the fill value to the holes, and to the other places the words of `from`, if they are not there yet.
    pub fn restore_fill(&self, level: Level, width: usize, from: Option<&[u8]>, words: &mut [u8]) {
        holes::fill(level, width, from, words, self.flags, self.fill);
    }

    /// The mask with a bit for each byte of a word, under which the kernels for bytes move whole words.
    fn mask_of_bytes<'b>(&self, arena: &mut Arena<'b>, width: usize) -> &'b [u8] {
        let count = self.flags.len();
        let wide = arena.take(count.div_ceil(8) * width);
        masks::widen(&self.mask[..count.div_ceil(8)], width, wide);
        &wide[..(count * width).div_ceil(8)]
    }

    /// Writes those of the padded words that are no hole. It overwrites them.
    pub fn write_words(
        &self,
        tools: &mut Tools,
        mut arena: Arena<'_>,
        info: &WordInfo,
        words: &mut [u8],
        out: &mut ByteWriter<'_>,
    ) -> Option<()> {
        let width = info.width;
        let len = self.flags.len() * width;
        let plan = Plan::choose_beside_holes(info, &words[..len], self.flags);
        let kept = arena.take(len);
        let far_lags = plan.lags().iter().copied().filter(|&lag| lag > 1);
        out.byte(far_lags.clone().count() as u8)?;
        for lag in far_lags {
            out.varint(lag)?;
            holes::difference(tools.level, width, &mut words[..len], self.flags, lag, kept);
        }
        let mask = self.mask_of_bytes(&mut arena, width);
        masks::select(tools.level, words, mask, true, kept, &mut tools.prefetcher);
        let kept = &kept[..self.present * width];
        if plan.lags().is_empty() {
            // Scattered holes leave no clean sample, but without them the word before may still predict.
            words::encode(tools, arena, &info.in_one_row(), kept, out)
        } else {
            words::encode_planned(tools, arena, &info.as_integers(width), &plan.with_only_lag(1), kept, out)
        }
    }

    /// Reads a word for each place into the padded `words`. Each hole gets a zero, or the word of another place.
    pub fn read_words(
        &self,
        tools: &mut Tools,
        mut arena: Arena<'_>,
        width: usize,
        input: &mut ByteReader<'_>,
        words: &mut [u8],
    ) -> Result<()> {
        let count = self.flags.len();
        let lag_count = usize::from(input.byte()?);
        ensure!(lag_count <= MAX_LAGS, Corrupt, "it has {lag_count} lags across its holes, but may have {MAX_LAGS}");
        let lags = &mut [0; MAX_LAGS][..lag_count];
        for lag in lags.iter_mut() {
            *lag = input.lag(count)?;
        }
        let kept = arena.take(self.present * width);
        words::decode(tools, arena.lend(), width, input, &mut kept[..self.present * width], false)?;
        let mask = self.mask_of_bytes(&mut arena, width);
        masks::merge(tools.level, mask, [Run::Constant(0), Run::Bytes(kept)], words, &mut tools.prefetcher);
        let words = &mut words[..count * width];
        for (done, &lag) in lags.iter().rev().enumerate() {
            if done > 0 {
                holes::clear(tools.level, width, words, self.flags);
            }
            predict::accumulate(tools.level, width, words, lag);
        }
        Ok(())
    }
}
