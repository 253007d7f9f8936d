//! Overlaps I/O with coding. The calling thread reads and writes, in order, and the pool codes between.

use std::collections::VecDeque;
use std::mem;
use std::sync::mpsc::{Receiver, sync_channel};

use super::Runtime;
use super::scope::{Scope, Task};
use crate::error::{Result, error};

/// Work below this many bytes is done sooner than another thread wakes.
const WORTH_A_THREAD: u64 = 64 << 10;
/// Caps the batches of jobs under way, and so the memory, on machines with many cores.
const MOST_BATCHES: usize = 48;
/// The results that may wait for each batch that may be under way. Most need no work, such as the headers of tensors.
const RESULTS_PER_BATCH: usize = 8;

/// Takes the jobs of a [`Runtime::pipeline`].
pub(crate) struct Queue<'a, 'env, T> {
    scope: Option<&'a Scope<'a, 'env>>,
    window: usize,
    results: VecDeque<Awaited<T>>,
    /// The batches that the pool was given, and whose last result has not been consumed.
    batches: usize,
    /// Jobs that are not yet worth a thread together, and their bytes.
    batch: Vec<Task<'env>>,
    batch_bytes: u64,
    consume: &'a mut dyn FnMut(T) -> Result<()>,
}

enum Awaited<T> {
    Ready(T),
    Job { receiver: Receiver<T>, ends_batch: bool },
}

impl Runtime {
    /// Lets `produce` push jobs, and hands their results to `consume` in the same order. Both run on
    /// the calling thread. `bytes` estimates the whole work, so that little work starts no pool.
    ///
    /// If `produce` fails, the jobs that it had pushed are dropped.
    pub(crate) fn pipeline<'env, T: Send + 'env, R>(
        &self,
        bytes: u64,
        mut consume: impl FnMut(T) -> Result<()>,
        produce: impl FnOnce(&mut Queue<'_, 'env, T>) -> Result<R>,
    ) -> Result<R> {
        let window = (3 * self.threads()).min(MOST_BATCHES);
        self.scope(bytes >= 16 * WORTH_A_THREAD, |scope| {
            let (results, batch) = (VecDeque::new(), Vec::new());
            let mut queue = Queue { scope, window, results, batches: 0, batch, batch_bytes: 0, consume: &mut consume };
            let value = produce(&mut queue)?;
            queue.drain()?;
            Ok(value)
        })
    }
}

impl<'env, T: Send + 'env> Queue<'_, 'env, T> {
    /// Adds a job that works on about `bytes` bytes. A small one goes to the pool along with those that follow.
    pub(crate) fn push(&mut self, bytes: usize, job: impl FnOnce() -> T + Send + 'env) -> Result<()> {
        let Some(scope) = self.scope else { return self.push_result(job()) };
        let (sender, receiver) = sync_channel(1);
        self.batch.push(Box::new(move || {
            let _ = sender.send(job()); // nobody listens once the pipeline has failed
        }));
        self.batch_bytes += bytes as u64;
        let ends_batch = self.batch_bytes >= WORTH_A_THREAD;
        if ends_batch {
            scope.spawn(self.take_batch());
            self.batches += 1;
        }
        self.enqueue(Awaited::Job { receiver, ends_batch })
    }

    /// Adds a result that needs no work.
    pub(crate) fn push_result(&mut self, result: T) -> Result<()> {
        if self.results.is_empty() {
            return (self.consume)(result);
        }
        self.enqueue(Awaited::Ready(result))
    }

    /// Waits for every job so far and consumes its result.
    pub(crate) fn drain(&mut self) -> Result<()> {
        while !self.results.is_empty() {
            self.consume_next()?;
        }
        Ok(())
    }

    /// Consumes the oldest result. Rather than wait for it, it runs jobs itself.
    pub(crate) fn consume_next(&mut self) -> Result<()> {
        let result = match self.results.pop_front().ok_or_else(|| error!(Internal, "no job is under way"))? {
            Awaited::Ready(result) => result,
            Awaited::Job { receiver, ends_batch } => {
                self.batches -= usize::from(ends_batch);
                self.wait_for(&receiver)?
            }
        };
        (self.consume)(result)
    }

    fn enqueue(&mut self, result: Awaited<T>) -> Result<()> {
        self.results.push_back(result);
        while self.batches >= self.window || self.results.len() >= RESULTS_PER_BATCH * self.window {
            self.consume_next()?;
        }
        Ok(())
    }

    fn take_batch(&mut self) -> impl FnOnce() + Send + use<'env, T> {
        self.batch_bytes = 0;
        let batch = mem::take(&mut self.batch);
        move || batch.into_iter().for_each(|job| job())
    }

    fn wait_for(&mut self, receiver: &Receiver<T>) -> Result<T> {
        loop {
            match receiver.try_recv() {
                Ok(result) => return Ok(result),
                Err(_) if self.scope.is_some_and(Scope::run_here) => {}
                Err(_) if !self.batch.is_empty() => self.take_batch()(),
                Err(_) => return receiver.recv().map_err(|_| error!(Internal, "a job panicked")),
            }
        }
    }
}
