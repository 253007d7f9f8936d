//! Working memory, which a codec keeps from call to call.

use std::mem;
use std::sync::Mutex;

use zstd::zstd_safe::{CCtx, DCtx};

use crate::error::Result;
use crate::kernel::Level;
use crate::kernel::exact::{PADDING, Prefetcher};
use crate::memory::Memory;

/// What the stages need besides memory.
pub(in crate::codec) struct Tools {
    pub level: Level,
    pub prefetcher: Prefetcher,
    pub zstd_encoder: Option<CCtx<'static>>,
    pub zstd_decoder: Option<DCtx<'static>>,
}

/// Working memory that is handed out like a stack. Its content is arbitrary, and never reaches a result.
pub(in crate::codec) struct Arena<'a>(pub &'a mut [u8]);

impl<'a> Arena<'a> {
    /// The room that [`take`](Self::take) uses up.
    pub const fn cost(count: usize) -> usize {
        count.next_multiple_of(PADDING) + PADDING
    }

    /// Room for `count` bytes and their padding. Each stage's `room` function says how much it will take.
    pub fn take(&mut self, count: usize) -> &'a mut [u8] {
        let (taken, rest) = mem::take(&mut self.0).split_at_mut(Self::cost(count));
        self.0 = rest;
        taken
    }

    /// The same memory. What is taken from the result is free again when that is dropped.
    pub fn lend(&mut self) -> Arena<'_> {
        Arena(self.0)
    }
}

struct Scratch {
    tools: Tools,
    memory: Option<Memory>,
}

/// The scratch that no thread is using. It is freed with the codec, so with its context.
#[derive(Default)]
pub(in crate::codec) struct ScratchPool(Mutex<Vec<Scratch>>);

impl ScratchPool {
    /// It never waits for the lock: in a forked child, the thread that held it may not exist.
    pub fn borrow(&self, level: Level) -> PooledScratch<'_> {
        let idle = self.0.try_lock().ok().and_then(|mut idle| idle.pop());
        PooledScratch { pool: self, level, scratch: idle }
    }
}

/// One thread's scratch, which goes back to the pool when dropped.
pub(in crate::codec) struct PooledScratch<'a> {
    pool: &'a ScratchPool,
    level: Level,
    scratch: Option<Scratch>,
}

impl PooledScratch<'_> {
    /// The tools, and `room` bytes that start on a cache line.
    pub fn open(&mut self, room: usize) -> Result<(&mut Tools, Arena<'_>)> {
        let tools =
            Tools { level: self.level, prefetcher: Prefetcher::default(), zstd_encoder: None, zstd_decoder: None };
        let Scratch { tools, memory } = self.scratch.get_or_insert(Scratch { tools, memory: None });
        tools.level = self.level;
        let enough = memory.take().filter(|memory| memory.len() >= room + PADDING);
        let memory = memory.insert(enough.map_or_else(|| Memory::zeroed(room + PADDING), Ok)?).as_mut_slice()?;
        let skipped = memory.as_ptr().addr().wrapping_neg() % PADDING;
        Ok((tools, Arena(&mut memory[skipped..][..room])))
    }
}

impl Drop for PooledScratch<'_> {
    fn drop(&mut self) {
        if let Ok(mut idle) = self.pool.0.try_lock() {
            idle.extend(self.scratch.take());
        }
    }
}
