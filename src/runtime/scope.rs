//! Lends the tasks of one call to the pool, and takes back those that no worker has started.
//!
//! A scope of rayon's ends only when a worker has run each of its tasks, also one with nothing left to do. So a
//! call would wait for workers that are busy with other calls, and for ever if one of those waits for this call.

use std::any::Any;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::holds::{self, Inherited};
use super::{Runtime, lock};

pub(super) type Task<'env> = Box<dyn FnOnce() + Send + 'env>;

/// Takes tasks that may borrow for `'env`.
pub(super) struct Scope<'pool, 'env> {
    pool: &'pool rayon::ThreadPool,
    shared: Arc<Shared>,
    /// Invariant, so that a task cannot borrow for less than `'env`.
    env: PhantomData<&'env mut &'env ()>,
}

/// What the workers see of a scope. They may come to it after the scope has ended, and then find no task.
struct Shared {
    state: Mutex<State>,
    last_task_ended: Condvar,
    /// The locks that the caller held at the start, and keeps until its tasks have ended.
    holds: Inherited,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Task<'static>>,
    running: usize,
    is_ending: bool,
    panic: Option<Box<dyn Any + Send>>,
}

impl Runtime {
    /// Runs `body` with a scope on the pool, or with none if the pool is not `wanted` or has no threads.
    ///
    /// When `body` returns, the tasks that have not started are dropped, and the others are waited for.
    pub(super) fn scope<'env, R>(&self, wanted: bool, body: impl FnOnce(Option<&Scope<'_, 'env>>) -> R) -> R {
        let started = self.pool.as_ref().filter(|_| wanted).and_then(|pool| pool.start());
        let Some(pool) = started.as_ref().and_then(|started| started.rayon()) else { return body(None) };
        let shared = Arc::new(Shared {
            state: Mutex::default(),
            last_task_ended: Condvar::new(),
            holds: holds::of_this_thread(),
        });
        let scope = Scope { pool, shared: Arc::clone(&shared), env: PhantomData };
        let outcome = body(Some(&scope));
        drop(scope);
        let panic = lock(&shared.state).panic.take();
        match panic {
            Some(panic) => panic::resume_unwind(panic),
            None => outcome,
        }
    }
}

impl<'env> Scope<'_, 'env> {
    /// Offers a task to the workers.
    pub(super) fn spawn(&self, task: impl FnOnce() + Send + 'env) {
        #[allow(unsafe_code)]
        // SAFETY: only the lifetime changes. `'env` outlasts `Runtime::scope`, which owns this scope and drops it
        // also when unwinding, and by the end of that drop every task has either ended or been dropped.
        let task = unsafe { mem::transmute::<Task<'env>, Task<'static>>(Box::new(task)) };
        lock(&self.shared.state).waiting.push_back(task);
        let shared = Arc::clone(&self.shared);
        self.pool.spawn(move || shared.run_on_worker());
    }

    /// Runs the oldest task that no worker has started, on this thread, and tells whether there was one.
    pub(super) fn run_here(&self) -> bool {
        let Some(task) = lock(&self.shared.state).waiting.pop_front() else { return false };
        task();
        true
    }
}

impl Shared {
    fn run_on_worker(&self) {
        let mut state = lock(&self.state);
        let Some(task) = state.waiting.pop_front() else { return };
        state.running += 1;
        drop(state);

        let outcome = holds::with_inherited(&self.holds, || panic::catch_unwind(AssertUnwindSafe(task)));

        let mut state = lock(&self.state);
        state.running -= 1;
        if let Err(panic) = outcome {
            state.panic.get_or_insert(panic);
        }
        if state.is_ending && state.running == 0 {
            self.last_task_ended.notify_one();
        }
    }
}

impl Drop for Scope<'_, '_> {
    fn drop(&mut self) {
        let mut state = lock(&self.shared.state);
        let unstarted = mem::take(&mut state.waiting);
        state.is_ending = true;
        let ended = self.shared.last_task_ended.wait_while(state, |state| state.running > 0);
        drop(ended.unwrap_or_else(PoisonError::into_inner));
        drop(unstarted);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;
    use std::thread;

    use super::*;

    fn with_one_worker() -> Runtime {
        let mut runtime = Runtime::new();
        runtime.set_threads("2").unwrap();
        runtime
    }

    #[test]
    fn a_scope_waits_for_the_task_that_runs_and_drops_the_others() {
        let (started, has_started) = channel();
        let (keep_running, may_end) = channel::<()>();
        let (mut first_ran, mut second_ran) = (false, false);
        with_one_worker().scope(true, |scope| {
            let (scope, first_ran) = (scope.unwrap(), &mut first_ran);
            scope.spawn(move || {
                started.send(()).unwrap();
                may_end.recv().unwrap_err();
                thread::sleep(std::time::Duration::from_millis(200));
                *first_ran = true;
            });
            has_started.recv().unwrap();
            scope.spawn(|| second_ran = true);
            drop(keep_running);
        });
        assert!(first_ran && !second_ran);
    }

    #[test]
    #[should_panic = "on the worker"]
    fn the_panic_of_a_task_reaches_the_caller() {
        let (started, has_started) = channel();
        with_one_worker().scope(true, |scope| {
            scope.unwrap().spawn(move || {
                started.send(()).unwrap();
                panic!("on the worker");
            });
            has_started.recv().unwrap();
        });
    }
}
