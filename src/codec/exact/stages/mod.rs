//! The stages for measured and rescaled data, which lie around a run of [`words`].
//!
//! A *mapping* turns the words into narrower integers that predict better: [`scaled`], [`table`] or [`shifted`].
//! [`holes`] take a fill value out of those integers. The [`survey`] chooses among them from a sample.

mod fit;
mod holes;
mod pilot;
mod resolution;
mod run;
mod sample;
mod scaled;
mod shifted;
mod survey;
mod table;

pub(super) use run::RANGES;
pub(super) use survey::Stages;

use super::bytes::{ByteReader, ByteWriter, reserved};
use super::info::WordInfo;
use super::scratch::{Arena, Tools};
use super::words;
use crate::error::Result;
use holes::Holes;
use run::{HAS_HOLES, SCALED, SHIFTED, STAGED, Source, StagedRun, TABLE, UNMAPPED};
use survey::Mapping;

/// The working memory that [`encode`] and [`decode`] take for `len` bytes of words.
pub(in crate::codec) fn room(width: usize, len: usize) -> usize {
    let count = len / width;
    let mapping = scaled::room(width, count).max(table::room(width, count));
    holes::room(width, count) + mapping + words::room(width, len)
}

/// Surveys the words, and writes them with the stages that suit them.
pub(in crate::codec) fn survey_and_encode(
    tools: &mut Tools,
    arena: Arena<'_>,
    info: &WordInfo,
    words: &[u8],
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    encode(tools, arena, info, &Stages::survey(info, words), words, out)
}

/// Writes the words with the first of the mappings that holds for them all, and as a plain run if there is no stage.
pub(super) fn encode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    info: &WordInfo,
    stages: &Stages,
    words: &[u8],
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let holes = stages.fill.and_then(|fill| Holes::find(tools, &mut arena, info.width, words, fill));
    let run = StagedRun { info, words, holes };
    for &mapping in &stages.mappings {
        let written = out.attempt(words.len(), |out| match mapping {
            Mapping::Scaled(grids) => scaled::encode(tools, arena.lend(), &run, grids, out),
            Mapping::Table(channels) => table::encode(tools, arena.lend(), &run, channels, out),
            Mapping::Shifted => shifted::encode(tools, arena.lend(), &run, out),
        });
        if written.is_some() {
            return written;
        }
    }
    let Some(holes) = &run.holes else { return words::encode(tools, arena, info, words, out) };
    run.write_header(tools, arena.lend(), UNMAPPED, out)?;
    let copy = arena.take(words.len());
    copy[..words.len()].copy_from_slice(words);
    holes.write_words(tools, arena, info, copy, out)
}

/// Reads a staged run or a plain one. With `streams`, the words of a plain one bypass the cache.
pub(super) fn decode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    width: usize,
    input: &mut ByteReader<'_>,
    words: &mut [u8],
    streams: bool,
) -> Result<()> {
    if input.0.first().is_none_or(|flags| flags & STAGED == 0) {
        return words::decode(tools, arena, width, input, words, streams);
    }
    let flags = input.byte()?;
    let decode_mapping: Option<DecodeMapping> = match flags & !HAS_HOLES {
        UNMAPPED if flags & HAS_HOLES != 0 => None,
        SCALED => Some(scaled::decode),
        TABLE => Some(table::decode),
        SHIFTED => Some(shifted::decode),
        _ => return Err(reserved("the stage flags", flags)),
    };
    let count = words.len() / width;
    let holes = if flags & HAS_HOLES != 0 { Some(Holes::read(tools, &mut arena, width, count, input)?) } else { None };
    let mut source = Source { input, width, count, holes: holes.as_ref() };
    let unmapped = match decode_mapping {
        Some(decode_mapping) => decode_mapping(tools, arena, source, words).map(|()| None)?,
        None => Some(source.read_integers(tools, &mut arena, width)?),
    };
    if let Some(holes) = holes {
        holes.restore_fill(tools.level, width, unmapped, words);
    }
    Ok(())
}

type DecodeMapping = fn(&mut Tools, Arena<'_>, Source<'_, '_>, &mut [u8]) -> Result<()>;
