//! Floats that lie on a grid, as the indices of their points. Corrections in last places make every float exact, so
//! one that is off the grid, or no number at all, only costs more.

use super::fit::{self, Fit};
use super::run::{SCALED, Source, StagedRun};
use super::sample::Sample;
use super::table::{self, MAX_ENTRIES, ONE_CHANNEL};
use crate::codec::exact::bytes::ByteWriter;
use crate::codec::exact::info::WordInfo;
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::exact::words;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::kernel::Level;
use crate::kernel::exact::holes;
use crate::kernel::exact::scaled::{self, Grid, Summary};
use crate::kernel::exact::table::{learn, vacancy};

/// The fewest words that the format allows a grid of their own, but for the last.
const MIN_GROUP_WORDS: usize = 64;
/// A grid is stored as three float64.
const GRID_BYTES: usize = 24;
/// A table of every point's float replaces the corrections if there are this many misses for each entry. An entry
/// takes about as much as a miss, and finding them takes time.
const MISSES_PER_ENTRY: usize = 2;
/// Groups that fit no grid are all corrections, so give up if more than one in this many is so.
const GROUPS_PER_MISFIT: usize = 4;

/// Which words share a grid.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grids {
    One(Fit),
    /// Each group of this many words has its own, as the slices of packed weather data and the rows of quantized
    /// weights do. The fit serves those that have too few values to tell.
    PerGroup(usize, Fit),
}

/// The working memory for `count` words, in either direction, beside that of their integers.
pub(super) fn room(width: usize, count: usize) -> usize {
    let grids_len = count.div_ceil(MIN_GROUP_WORDS) * GRID_BYTES;
    2 * Arena::cost(4 * count) + Arena::cost(count * width) + Arena::cost(grids_len) + words::room(8, grids_len)
}

/// The grids of a run, and how its integers give their indices.
struct Scale {
    grids: Vec<Grid>,
    group_words: usize,
    /// The bytes in an integer.
    narrow: usize,
    /// The index that the integer 0 stands for.
    least: i32,
}

impl Scale {
    /// Writes the point that each integer stands for.
    fn restore(&self, level: Level, integers: &[u8], width: usize, floats: &mut [u8]) {
        let groups = integers.chunks(self.group_words * self.narrow).zip(floats.chunks_mut(self.group_words * width));
        for ((integers, floats), &grid) in groups.zip(&self.grids) {
            scaled::restore(level, self.narrow, integers, self.least, grid, width, floats);
        }
    }

    fn write(&self, tools: &mut Tools, arena: Arena<'_>, out: &mut ByteWriter<'_>) -> Option<()> {
        out.byte(self.narrow as u8)?;
        out.bytes(&self.least.to_le_bytes())?;
        out.varint(self.group_words)?;
        let column = |field: fn(&Grid) -> f64| self.grids.iter().map(field).flat_map(f64::to_le_bytes);
        let columns: Vec<u8> =
            column(|grid| grid.step).chain(column(|grid| grid.offset)).chain(column(|grid| grid.divisor)).collect();
        words::encode(tools, arena, &WordInfo::new(DType::Float64, &[]).ok()?, &columns, out)
    }

    fn read(tools: &mut Tools, mut arena: Arena<'_>, source: &mut Source<'_, '_>) -> Result<Self> {
        let count = source.count;
        let narrow = usize::from(source.input.byte()?);
        ensure!(
            [1, 2, 4].contains(&narrow),
            Corrupt,
            "its scaled integers have {narrow} bytes, but must have 1, 2 or 4"
        );
        let least = source.input.number(4)? as i32;
        let group_words = source.input.varint()?;
        ensure!(
            (MIN_GROUP_WORDS.min(count)..=count).contains(&group_words),
            Corrupt,
            "it has a step for every {group_words} of its {count} words"
        );
        let groups = count.div_ceil(group_words);
        let columns = &mut arena.take(groups * GRID_BYTES)[..groups * GRID_BYTES];
        words::decode(tools, arena, 8, source.input, columns, false)?;
        let field = |column: usize, group: usize| f64::from_le_bytes(columns.as_chunks().0[column * groups + group]);
        let grid = |group| {
            let grid = Grid { step: field(0, group), offset: field(1, group), divisor: field(2, group) };
            let Grid { step, offset, divisor } = grid;
            ensure!(
                fit::is_sound(grid, source.width),
                Corrupt,
                "its step of {step:e}, with the offset {offset:e} and the divisor {divisor:e}, is out of range"
            );
            Ok(grid)
        };
        Ok(Self { grids: (0..groups).map(grid).collect::<Result<_>>()?, group_words, narrow, least })
    }
}

pub(super) fn encode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    run: &StagedRun<'_>,
    grids: Grids,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let level = tools.level;
    let width = run.info.width;
    let count = run.count();
    let (group_words, fits) = match grids {
        Grids::One(fit) => (count, vec![fit]),
        Grids::PerGroup(group_words, fallback) => (group_words, fit_groups(run, group_words, fallback)?),
    };

    let integers = arena.take(4 * count);
    let indices = &mut arena.lend().take(4 * count)[..4 * count];
    let mut summary = Summary::EMPTY;
    let groups = run.words.chunks(group_words * width).zip(indices.chunks_mut(group_words * 4));
    for ((floats, indices), fit) in groups.zip(&fits) {
        summary = summary.with(scaled::quantize(level, width, floats, fit.grid, run.fill(), fit.middle, indices));
    }
    let points = summary.greatest.abs_diff(summary.least) as usize + 1;
    let narrow = if points <= MAX_ENTRIES { table::rank_width(points) } else { 4 };
    scaled::narrow(level, indices, summary.least, narrow, integers);
    let scale = Scale { grids: fits.iter().map(|fit| fit.grid).collect(), group_words, narrow, least: summary.least };

    let misses = summary.misses as usize;
    if fits.len() == 1 && points <= MAX_ENTRIES && points * MISSES_PER_ENTRY < misses {
        let mut scope = arena.lend();
        if let Some(entries) = table_of_points(level, &mut scope, run, &scale, points, integers) {
            return table::write(tools, scope, run, ONE_CHANNEL, entries, integers, out);
        }
    }

    let corrections = (misses > 0).then(|| {
        let corrections = arena.take(run.words.len());
        scale.restore(level, &integers[..count * narrow], width, corrections);
        scaled::subtract(level, width, run.words, corrections);
        corrections
    });
    run.write_header(tools, arena.lend(), SCALED, out)?;
    scale.write(tools, arena.lend(), out)?;
    run.write_integers(tools, arena.lend(), narrow, integers, out)?;
    out.byte(corrections.is_some().into())?;
    match corrections {
        Some(corrections) => run.write_integers(tools, arena, width, corrections, out),
        None => Some(()),
    }
}

/// The grid of one group of words.
pub(super) fn fit_group(info: &WordInfo, words: &[u8], fill: Option<u64>) -> GroupFit {
    /// Fewer points would often miss the step, and more would take longer than coding a short row.
    const POINTS: std::ops::RangeInclusive<usize> = 48..=128;
    const WORDS_PER_POINT: usize = 32;
    let points = (words.len() / info.width / WORDS_PER_POINT).clamp(*POINTS.start(), *POINTS.end());
    let mut sample = Sample::take(info, words, points);
    sample.remove(fill);
    let values = sample.distinct_values();
    if values.len() < fit::TELLING_VALUES {
        return GroupFit::TooFewValues;
    }
    fit::grid(&values, info.width).map_or(GroupFit::Misfit, GroupFit::Found)
}

pub(super) enum GroupFit {
    Found(Fit),
    TooFewValues,
    Misfit,
}

fn fit_groups(run: &StagedRun<'_>, group_words: usize, mut latest: Fit) -> Option<Vec<Fit>> {
    let groups = run.words.chunks(group_words * run.info.width);
    let mut allowed_misfits = groups.len() / GROUPS_PER_MISFIT;
    let mut fits = Vec::with_capacity(groups.len());
    for words in groups {
        match fit_group(run.info, words, run.fill()) {
            GroupFit::Found(fit) => latest = fit,
            GroupFit::TooFewValues => {}
            GroupFit::Misfit => allowed_misfits = allowed_misfits.checked_sub(1)?,
        }
        fits.push(latest);
    }
    Some(fits)
}

/// The float at each of the points, if none has two. So it is when a formula made them, however it rounded.
fn table_of_points<'a>(
    level: Level,
    arena: &mut Arena<'a>,
    run: &StagedRun<'_>,
    scale: &Scale,
    points: usize,
    integers: &[u8],
) -> Option<&'a [u8]> {
    let width = run.info.width;
    let entries = &mut arena.take((points + 1) * width)[..(points + 1) * width];
    if !learn(level, scale.narrow, integers, width, run.words, run.fill(), entries) {
        return None;
    }
    let learnt = &mut entries[..points * width];
    // The points that no float has get the grid's own, which is cheapest between their neighbours.
    let mut scope = arena.lend();
    let every_integer = &mut scope.take(2 * points)[..2 * points];
    for (bytes, integer) in every_integer.as_chunks_mut().0.iter_mut().zip(0..points) {
        *bytes = (integer as u16).to_le_bytes();
    }
    let own = &mut scope.take(learnt.len())[..learnt.len()];
    scaled::restore(level, 2, every_integer, scale.least, scale.grids[0], width, own);
    holes::replace(level, width, learnt, vacancy(run.fill()), own);
    Some(learnt)
}

pub(super) fn decode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    mut source: Source<'_, '_>,
    words: &mut [u8],
) -> Result<()> {
    let width = source.width;
    ensure!(width >= 4, Corrupt, "it scales words of {width} bytes, but only those of 4 and 8 can be floats here");
    let scale = Scale::read(tools, arena.lend(), &mut source)?;
    let integers = source.read_integers(tools, &mut arena.lend(), scale.narrow)?;
    scale.restore(tools.level, integers, width, words);
    let has_corrections = source.input.byte()?;
    ensure!(has_corrections <= 1, Corrupt, "it has {has_corrections} runs of corrections, but may have one");
    if has_corrections == 1 {
        let corrections = source.read_integers(tools, &mut arena, width)?;
        scaled::correct(tools.level, width, corrections, words);
    }
    Ok(())
}
