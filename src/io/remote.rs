//! A source whose every request is slow, such as an object store.
//!
//! Readers announce the ranges that they will need. The first read of one fetches it together with those that follow,
//! merged into few requests that the host may make in parallel. Reads that were not announced are rounded up.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use super::positioned::Positioned;
use super::provider::{Announcement, Provider, Ranges, Stream};
use crate::error::Result;
use crate::memory::Memory;
use crate::runtime::{PerProcess, lock};

/// The least that is fetched for a read that was not announced. Most headers are shorter.
const LEAST_GUESS: u64 = 256 << 10;
/// A run of reads is taken to go on for as long again as it has lasted, up to this.
const MOST_GUESS: u64 = 64 << 20;
/// An index or a zip file's directory is guessed to lie in this share of the file, at its end.
const TAIL_DIVISOR: u64 = 128;
/// The longest such guess. Blocks up to this size are kept after they have been read.
const MOST_TAIL: u64 = 4 << 20;
/// Fetching a gap of this size takes less time than another request.
const MOST_GAP: u64 = 256 << 10;
/// Longer ranges are cut, so that their parts can be fetched in parallel.
const MOST_REQUEST: u64 = 16 << 20;
/// The most bytes, and the most requests, in one call of the host. Twice those bytes are kept at most.
const MOST_BATCH_BYTES: u64 = 128 << 20;
const MOST_BATCH_REQUESTS: usize = 256;

/// One range that an [`Input::remote`](crate::Input::remote) is asked for.
#[derive(Debug)]
#[non_exhaustive]
pub struct RangeRequest<'a> {
    /// Where it starts in the file.
    pub offset: u64,
    /// To be filled whole. It is not empty, and does not reach past the file's end.
    pub dst: &'a mut [u8],
}

type Fetch = dyn Fn(&mut [RangeRequest<'_>]) -> io::Result<()> + Send + Sync;

/// A file as its host gives it.
pub(crate) struct RemoteFile {
    pub(super) len: u64,
    pub(super) fetch: Box<Fetch>,
}

pub(super) struct Remote(Arc<Shared>);

struct Shared {
    file: RemoteFile,
    batch_bytes: u64,
    /// It is not locked while the host fetches.
    cache: PerProcess<Mutex<Cache>>,
}

#[derive(Default)]
struct Cache {
    /// What has been fetched, by its offset.
    blocks: BTreeMap<u64, Arc<Memory>>,
    oldest_first: VecDeque<u64>,
    held_bytes: u64,
    /// Each is ascending, and the widest comes first.
    announced: Vec<Weak<[Range<u64>]>>,
    /// What the last fetches covered, one after another.
    run: Range<u64>,
}

impl Remote {
    /// It keeps no more than about `max_bytes`.
    pub(super) fn new(file: RemoteFile, max_bytes: u64) -> Self {
        let batch_bytes = (max_bytes / 2).clamp(LEAST_GUESS, MOST_BATCH_BYTES);
        Self(Arc::new(Shared { file, batch_bytes, cache: PerProcess::new() }))
    }
}

impl Provider for Remote {
    fn len(&self) -> Option<u64> {
        Some(self.0.file.len)
    }

    fn open(&self) -> Result<Box<dyn Stream>> {
        let shared = Arc::clone(&self.0);
        Positioned::new(self.0.file.len, move |offset, buffer| shared.read_at(offset, buffer)).open()
    }

    fn announce(&self, ranges: Ranges<'_>) -> Announcement {
        let ranges: Arc<[_]> = merged(ranges, self.0.file.len).into();
        let cache = self.0.cache.get();
        let announced = &mut lock(&cache).announced;
        announced.retain(|earlier| earlier.strong_count() > 0);
        announced.push(Arc::downgrade(&ranges));
        Announcement::of(ranges)
    }
}

/// The parts of `ranges` below `len`, ascending, with small gaps closed.
fn merged(ranges: Ranges<'_>, len: u64) -> Vec<Range<u64>> {
    let mut merged: Vec<Range<u64>> = Vec::new();
    // Most come in order, and a box may have millions.
    for mut next in ranges.map(|range| range.start..range.end.min(len)).filter(|range| !range.is_empty()) {
        if !merged.last_mut().is_some_and(|last| join(&mut next, last)) {
            merged.push(next);
        }
    }
    merged.sort_by_key(|range| range.start);
    merged.dedup_by(join);
    merged
}

/// Extends `last` over `next`, if that starts in it or soon after it.
fn join(next: &mut Range<u64>, last: &mut Range<u64>) -> bool {
    let joins = (last.start..=last.end.saturating_add(MOST_GAP)).contains(&next.start);
    if joins {
        last.end = last.end.max(next.end);
    }
    joins
}

impl Shared {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let cache = self.cache.get();
        let mut locked = lock(&cache);
        let (start, block) = if let Some(held) = locked.block_at(offset) {
            drop(locked);
            held
        } else {
            let batch = locked.batch(&(offset..offset + buffer.len() as u64), self.file.len, self.batch_bytes);
            drop(locked);
            self.fetch(&batch, &cache)?
        };
        let rest = &block[(offset - start) as usize..];
        if rest.len() <= buffer.len() && block.len() as u64 > MOST_TAIL {
            // Large reads go forwards, so it has served its turn.
            lock(&cache).remove(start);
        }
        (&*rest).read(buffer)
    }

    /// Fetches a batch into the cache, and returns its first block.
    fn fetch(&self, ranges: &[Range<u64>], cache: &Mutex<Cache>) -> Result<(u64, Arc<Memory>)> {
        let rooms = ranges.iter().map(|range| Memory::zeroed((range.end - range.start) as usize));
        let mut blocks = rooms.collect::<Result<Vec<_>>>()?;
        let mut requests = Vec::new();
        for (range, block) in ranges.iter().zip(&mut blocks) {
            requests.push(RangeRequest { offset: range.start, dst: block.as_mut_slice()? });
        }
        (self.file.fetch)(&mut requests)?;

        let blocks: Vec<_> = ranges.iter().map(|range| range.start).zip(blocks.into_iter().map(Arc::new)).collect();
        let mut cache = lock(cache);
        for (start, block) in &blocks {
            cache.insert(*start, Arc::clone(block), 2 * self.batch_bytes);
        }
        Ok(blocks[0].clone())
    }
}

impl Cache {
    fn block_at(&self, offset: u64) -> Option<(u64, Arc<Memory>)> {
        let (&start, block) = self.blocks.range(..=offset).next_back()?;
        (offset - start < block.len() as u64).then(|| (start, Arc::clone(block)))
    }

    fn insert(&mut self, start: u64, block: Arc<Memory>, most_held: u64) {
        self.remove(start);
        self.held_bytes += block.len() as u64;
        self.blocks.insert(start, block);
        self.oldest_first.push_back(start);
        while self.held_bytes > most_held
            && let Some(&oldest) = self.oldest_first.front()
        {
            self.remove(oldest);
        }
    }

    fn remove(&mut self, start: u64) {
        let Some(block) = self.blocks.remove(&start) else { return };
        self.held_bytes -= block.len() as u64;
        if let Some(age) = self.oldest_first.iter().position(|&held| held == start) {
            self.oldest_first.remove(age);
        }
    }

    /// The requests to make for a read of `needed`, whose first byte is not held. The first request has that byte.
    fn batch(&mut self, needed: &Range<u64>, len: u64, most_bytes: u64) -> Vec<Range<u64>> {
        let goes_on = (self.run.end..=self.run.end.saturating_add(MOST_GAP)).contains(&needed.start);
        let run_start = if goes_on { self.run.start } else { needed.start };
        let guess_end = needed.start.saturating_add((needed.start - run_start).min(MOST_GUESS));
        let tail = (len / TAIL_DIVISOR).clamp(LEAST_GUESS, MOST_TAIL).min(most_bytes);
        let mut wanted = self.announced_from(needed.start).unwrap_or_else(|| {
            let start = needed.start.min(len.saturating_sub(tail));
            let end = if start < needed.start { len } else { start.saturating_add(LEAST_GUESS) };
            let start = self.end_of_block_before(needed.start).max(start);
            std::iter::once(start..end).collect()
        });
        wanted[0].end = wanted[0].end.max(needed.end).max(guess_end).min(len);
        let batch = self.requests_for(wanted, most_bytes);
        self.run = run_start..batch.last().map_or(run_start, |last| last.end);
        batch
    }

    /// The announced ranges from `offset` on, if that lies in one.
    fn announced_from(&self, offset: u64) -> Option<Vec<Range<u64>>> {
        self.announced.iter().filter_map(Weak::upgrade).find_map(|ranges| {
            let rest = &ranges[ranges.partition_point(|range| range.end <= offset)..];
            rest.first().filter(|first| first.start <= offset)?;
            Some(rest.iter().take(MOST_BATCH_REQUESTS).map(|range| range.start.max(offset)..range.end).collect())
        })
    }

    fn end_of_block_before(&self, offset: u64) -> u64 {
        self.blocks.range(..=offset).next_back().map_or(0, |(start, block)| start + block.len() as u64)
    }

    /// Cuts `wanted` into requests, for as much as one batch takes. What is held is left out.
    fn requests_for(&self, wanted: Vec<Range<u64>>, mut room: u64) -> Vec<Range<u64>> {
        let mut requests = Vec::new();
        let mut start = 0;
        for range in wanted {
            start = range.start.max(start);
            while start < range.end && room > 0 && requests.len() < MOST_BATCH_REQUESTS {
                let held_to = self.end_of_block_before(start);
                if held_to > start {
                    start = held_to;
                    continue;
                }
                let next_held = self.blocks.range(start + 1..).next().map_or(u64::MAX, |(&next, _)| next);
                let end = range.end.min(next_held).min(start.saturating_add(room.min(MOST_REQUEST)));
                requests.push(start..end);
                room -= end - start;
                start = end;
            }
        }
        requests
    }
}
