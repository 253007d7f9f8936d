//! What work may use: threads, SIMD level, memory, and the parts of the format.

mod cancel;
mod fork;
mod holds;
mod lock;
mod parallel;
mod pipeline;
mod pool;
mod scope;
mod temp_dir;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use cancel::cancellable;
pub(crate) use fork::{ForkSafeMutex, Lazy, PerProcess, ProcessBound};
pub(crate) use lock::{Lock, ReadGuard, WriteGuard};
pub(crate) use pipeline::Queue;
pub(crate) use temp_dir::TempDir;

use crate::error::{Result, ensure, error};
use crate::kernel::Level;
use crate::limits::{DEFAULT_MAX_BYTES, MAX_THREADS};
use pool::Pool;

/// A snapshot of a context's settings. Clones share the pool.
#[derive(Clone)]
pub(crate) struct Runtime {
    /// `None` on one thread.
    pool: Option<Arc<Pool>>,
    level: Level,
    max_bytes: u64,
    compatible: bool,
    temp_dir: TempDir,
}

impl Runtime {
    pub(crate) fn new() -> Self {
        let mut runtime = Self::solo().clone();
        runtime.use_threads(0);
        runtime
    }

    /// The calling thread at the best level, for calls that have no context.
    pub(crate) fn solo() -> &'static Self {
        static SOLO: Lazy<Runtime> = Lazy::new(|| Runtime {
            pool: None,
            level: Level::best(),
            max_bytes: DEFAULT_MAX_BYTES,
            compatible: false,
            temp_dir: TempDir::default(),
        });
        &SOLO
    }

    /// The same settings on the calling thread alone, for work that is already one job of many.
    pub(crate) fn serial(&self) -> Self {
        Self { pool: None, temp_dir: self.temp_dir.clone(), ..*self }
    }

    /// The same settings, but writing only what release 0.1 reads.
    pub(crate) fn compatible(&self) -> Self {
        Self { compatible: true, ..self.clone() }
    }

    #[inline]
    pub(crate) fn level(&self) -> Level {
        self.level
    }

    /// The most threads that work at once, the caller's included.
    pub(crate) fn threads(&self) -> usize {
        self.pool.as_ref().map_or(1, |pool| pool.workers() + 1)
    }

    pub(crate) fn max_bytes(&self) -> u64 {
        self.max_bytes
    }

    /// Whether to write only what release 0.1 reads. It has no effect on reading.
    pub(crate) fn is_compatible(&self) -> bool {
        self.compatible
    }

    pub(crate) fn temp_dir(&self) -> &TempDir {
        &self.temp_dir
    }

    pub(crate) fn set_temp_dir(&mut self, value: &str) {
        self.temp_dir = TempDir::new(value);
    }

    pub(crate) fn set_threads(&mut self, value: &str) -> Result<()> {
        let threads = value.parse().ok().filter(|&threads| threads <= MAX_THREADS);
        self.use_threads(threads.ok_or_else(|| {
            error!(
                InvalidArgument,
                "threads is {value:?}, but must be a count up to {MAX_THREADS}, or 0 for every core"
            )
        })?);
        Ok(())
    }

    pub(crate) fn set_cpu(&mut self, value: &str) -> Result<()> {
        self.level = Level::at_most(value)?;
        Ok(())
    }

    pub(crate) fn set_max_bytes(&mut self, value: &str) -> Result<()> {
        // As for zstd and sort, K is 1024.
        let parsed = parse_size::Config::new().with_binary().parse_size(value);
        self.max_bytes = parsed.map_err(|_| {
            error!(InvalidArgument, "max_bytes is {value:?}, but must be a count of bytes, or such as 2G")
        })?;
        Ok(())
    }

    pub(crate) fn set_compatible(&mut self, value: &str) -> Result<()> {
        self.compatible = match value {
            "0.1" => true,
            "off" => false,
            _ => return Err(error!(InvalidArgument, "compatible is {value:?}, but must be 0.1 or off")),
        };
        Ok(())
    }

    /// Checks a size that untrusted bytes claim, before it is allocated.
    pub(crate) fn admit(&self, bytes: u64) -> Result<usize> {
        let max = self.max_bytes.min(isize::MAX as u64);
        ensure!(bytes <= max, Limit, "reading this needs {bytes} bytes of memory, but max_bytes is {max}");
        Ok(bytes as usize)
    }

    fn use_threads(&mut self, threads: usize) {
        let threads = match threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            count => count,
        };
        if threads != self.threads() {
            self.pool = (threads > 1).then(|| Arc::new(Pool::new(threads - 1)));
        }
    }
}

/// Locks `mutex`, also after a panic elsewhere: that panic is reported by its own call.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
