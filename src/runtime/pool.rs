//! A private rayon pool that starts on first need, survives `fork` and is joined when dropped.

use std::sync::{Arc, RwLock};
use std::thread::{self, JoinHandle};
use std::{mem, process};

use crate::kernel::float_mode;

pub(super) struct Pool {
    workers: usize,
    started: RwLock<Option<Arc<Started>>>,
}

pub(super) struct Started {
    process: u32,
    /// `None` if the system refused to start the threads.
    rayon: Option<rayon::ThreadPool>,
    threads: Vec<JoinHandle<()>>,
}

impl Pool {
    pub(super) fn new(workers: usize) -> Self {
        Self { workers, started: RwLock::new(None) }
    }

    pub(super) fn workers(&self) -> usize {
        self.workers
    }

    /// The threads of this process, or `None` if the caller must work alone this time.
    ///
    /// It never waits for the lock: in a forked child, the thread that held it may not exist.
    pub(super) fn start(&self) -> Option<Arc<Started>> {
        let ours = |started: &Option<Arc<Started>>| started.clone().filter(|started| started.process == process::id());
        if let Some(started) = ours(&*self.started.try_read().ok()?) {
            return Some(started);
        }
        let mut slot = self.started.try_write().ok()?;
        if ours(&slot).is_none() {
            *slot = Some(Arc::new(Started::new(self.workers)));
        }
        slot.clone()
    }
}

impl Started {
    fn new(workers: usize) -> Self {
        let mut threads = Vec::new();
        let builder = rayon::ThreadPoolBuilder::new().num_threads(workers).spawn_handler(|worker| {
            let thread = thread::Builder::new().name(format!("ndpress-{}", worker.index()));
            threads.push(thread.spawn(|| float_mode::with_default(|| worker.run()))?);
            Ok(())
        });
        let rayon = builder.build().ok();
        Self { process: process::id(), rayon, threads }
    }

    pub(super) fn rayon(&self) -> Option<&rayon::ThreadPool> {
        self.rayon.as_ref()
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let (rayon, threads) = (self.rayon.take(), mem::take(&mut self.threads));
        if self.process != process::id() {
            // A forked child has none of these threads, and must not signal or join them.
            mem::forget((rayon, threads));
            return;
        }
        drop(rayon);
        for thread in threads {
            // A job's panic went to the job's caller, so a worker has nothing to report.
            let _ = thread.join();
        }
    }
}
