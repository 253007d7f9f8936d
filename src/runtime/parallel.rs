//! Spreads the jobs of one call over the caller's thread and the pool.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Mutex;

use super::{Runtime, cancel, lock};
use crate::error::{Error, Result};
use crate::kernel::stream;
use crate::memory::Memory;

impl Runtime {
    /// Runs `work` on every job. Each thread makes one `scratch` for all its jobs.
    ///
    /// A single job does not wake the pool, so cut work into jobs that are worth a thread: 1 MiB or so.
    /// The error returned is that of the earliest job that failed, as on one thread.
    pub(crate) fn for_each<J: Send, S>(
        &self,
        jobs: impl ExactSizeIterator<Item = J> + Send,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, J) -> Result<()> + Sync,
    ) -> Result<()> {
        let threads = self.threads().min(jobs.len());
        let shared = Mutex::new((jobs.enumerate(), None::<(usize, Error)>));
        let next = || match &mut *lock(&shared) {
            (jobs, None) => jobs.next(),
            (_, Some(_)) => None,
        };
        self.broadcast(threads, &|| {
            let mut own = None;
            while let Some((index, job)) = next() {
                if let Err(error) = cancel::check().and_then(|()| work(own.get_or_insert_with(&scratch), job)) {
                    let failure = &mut lock(&shared).1;
                    if failure.as_ref().is_none_or(|(earliest, _)| index < *earliest) {
                        *failure = Some((index, error));
                    }
                }
            }
        });
        lock(&shared).1.take().map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Runs `encode` on every job and joins the outputs in order at the start of `dst`. Returns their length.
    ///
    /// `encode` returns how much it wrote. It gets room for `job_bound` bytes or the
    /// rest of `dst`; so `dst` must have room for the sum of the jobs' own bounds.
    pub(crate) fn concatenate<J: Send, S>(
        &self,
        jobs: impl ExactSizeIterator<Item = J> + Send,
        job_bound: usize,
        dst: &mut [u8],
        scratch: impl Fn() -> S + Sync,
        encode: impl Fn(&mut S, J, &mut [u8]) -> Result<usize> + Sync,
    ) -> Result<usize> {
        // A large result is faster made in the cache, and then streamed out.
        let streams = stream::pays(self.level, dst.len());
        if self.threads().min(jobs.len()) <= 1 && !streams {
            let (mut own, mut written) = (scratch(), 0);
            for job in jobs {
                cancel::check()?;
                written += encode(&mut own, job, &mut dst[written..])?;
            }
            return Ok(written);
        }
        let room = dst.len();
        let joiner = Mutex::new(Joiner { turn: 0, rest: dst, early: BTreeMap::new(), spare: Vec::new() });
        self.for_each(jobs.enumerate(), scratch, |own, (index, job)| {
            let spare = lock(&joiner).spare.pop();
            let mut output = spare.map_or_else(|| Memory::zeroed(job_bound), Ok)?;
            let len = encode(own, job, output.as_mut_slice()?)?;
            let placed = lock(&joiner).place(index, output, len);
            for (place, output) in placed {
                match streams {
                    true => stream::copy(self.level, &output[..place.len()], place),
                    false => place.copy_from_slice(&output[..place.len()]),
                }
                lock(&joiner).spare.push(output);
            }
            Ok(())
        })?;
        Ok(room - lock(&joiner).rest.len())
    }

    /// Copies `src` to `dst`, which has the same length, with a share for each thread if it is large.
    pub(crate) fn copy(&self, src: &[u8], dst: &mut [u8]) {
        let share = src.len().div_ceil(self.threads()).max(4 << 20);
        let shares = src.chunks(share).zip(dst.chunks_mut(share));
        let (threads, shares) = (shares.len(), Mutex::new(shares));
        let next = || lock(&shares).next();
        self.broadcast(threads, &|| {
            while let Some((from, to)) = next() {
                to.copy_from_slice(from);
            }
        });
    }

    /// Runs `task` on the calling thread, and on up to `threads - 1` workers that are free before it ends there.
    fn broadcast(&self, threads: usize, task: &(dyn Fn() + Sync)) {
        self.scope(threads > 1, |scope| {
            if let Some(scope) = scope {
                (1..threads).for_each(|_| scope.spawn(task));
            }
            task();
        });
    }
}

/// Gives each finished output its place in the destination, once those before it have theirs.
struct Joiner<'a> {
    turn: usize,
    rest: &'a mut [u8],
    early: BTreeMap<usize, (Memory, usize)>,
    spare: Vec<Memory>,
}

impl<'a> Joiner<'a> {
    fn place(&mut self, index: usize, output: Memory, len: usize) -> Vec<(&'a mut [u8], Memory)> {
        self.early.insert(index, (output, len));
        let mut placed = Vec::new();
        while let Some((output, len)) = self.early.remove(&self.turn) {
            let (place, rest) = mem::take(&mut self.rest).split_at_mut(len);
            self.rest = rest;
            self.turn += 1;
            placed.push((place, output));
        }
        placed
    }
}
