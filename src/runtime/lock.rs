//! A read-write lock under which a user's code may run: it gives an error where waiting would never end.
//!
//! No thread blocks in the standard lock inside. One that has to wait lists what it holds and what it wants beside
//! the other waiting threads of the process, and is refused if that closes a circle.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{
    Arc, Condvar, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, TryLockError, TryLockResult,
};
use std::time::{Duration, Instant};
use std::{hint, ptr};

use super::holds::{self, Claim, Inherited};
use super::{PerProcess, lock};
use crate::error::{Result, error};

/// Setting one element holds a lock for less time than falling asleep takes.
const SPINS: usize = 100;
/// How long new readers stand back for a writer. It has an end, because the reader that is in the writer's way may
/// be in a callback that waits for one of them.
const WRITERS_PRECEDENCE: Duration = Duration::from_secs(1);

pub(crate) struct Lock<T> {
    value: RwLock<T>,
    signals: Signals,
}

/// What a thread needs to know of the waiting ones without looking at their list.
#[derive(Default)]
struct Signals {
    has_sleepers: AtomicBool,
    waiting_writers: AtomicUsize,
}

pub(crate) type ReadGuard<'a, T> = Guard<'a, RwLockReadGuard<'a, T>>;
pub(crate) type WriteGuard<'a, T> = Guard<'a, RwLockWriteGuard<'a, T>>;

impl<T> Lock<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: RwLock::new(value), signals: Signals::default() }
    }

    pub(crate) fn read(&self) -> Result<ReadGuard<'_, T>> {
        self.signals.acquire(false, || taken(self.value.try_read()))
    }

    pub(crate) fn write(&self) -> Result<WriteGuard<'_, T>> {
        self.signals.acquire(true, || taken(self.value.try_write()))
    }
}

/// A panic under the lock is reported by its own call.
fn taken<G>(attempt: TryLockResult<G>) -> Option<G> {
    match attempt {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

impl Signals {
    fn acquire<G>(&self, is_exclusive: bool, attempt: impl Fn() -> Option<G>) -> Result<Guard<'_, G>> {
        let claim = Claim { lock: ptr::from_ref(self).addr(), is_exclusive };
        let guard = match self.spin(claim, &attempt) {
            Some(guard) => guard,
            None => self.wait(claim, &attempt)?,
        };
        holds::add(claim);
        Ok(Guard { guard, _hold: Hold { signals: self, claim } })
    }

    fn spin<G>(&self, claim: Claim, attempt: &impl Fn() -> Option<G>) -> Option<G> {
        for _ in 0..SPINS {
            if (claim.is_exclusive || self.waiting_writers.load(Ordering::Relaxed) == 0)
                && let Some(guard) = attempt()
            {
                return Some(guard);
            }
            hint::spin_loop();
        }
        None
    }

    #[cold]
    fn wait<G>(&self, wanted: Claim, attempt: &impl Fn() -> Option<G>) -> Result<G> {
        let waiter = Arc::new(Waiter { wanted, holds: holds::of_this_thread(), since: Instant::now() });
        let room = WAITING_ROOM.get();
        let mut waiters = lock(&room.waiters);
        waiters.push(Arc::clone(&waiter));
        self.waiting_writers.fetch_add(usize::from(wanted.is_exclusive), Ordering::Relaxed);
        let outcome = loop {
            // Either this swap follows a releaser's, and the attempt sees the release, or the releaser sees `true`.
            self.has_sleepers.swap(true, Ordering::AcqRel);
            if let Some(time) = waiter.time_to_stand_back(&waiters) {
                waiters = room.released.wait_timeout(waiters, time).unwrap_or_else(PoisonError::into_inner).0;
            } else if let Some(guard) = attempt() {
                break Ok(guard);
            } else if waiter.waits_for_itself(&waiters) {
                break Err(error!(
                    InvalidState,
                    "the array is in use by a call that is waiting for this callback or codec; work on a duplicate"
                ));
            } else {
                waiters = room.released.wait(waiters).unwrap_or_else(PoisonError::into_inner);
            }
        };
        self.waiting_writers.fetch_sub(usize::from(wanted.is_exclusive), Ordering::Relaxed);
        waiters.retain(|other| !Arc::ptr_eq(other, &waiter));
        outcome
    }
}

static WAITING_ROOM: PerProcess<WaitingRoom> = PerProcess::new();

#[derive(Default)]
struct WaitingRoom {
    waiters: Mutex<Vec<Arc<Waiter>>>,
    released: Condvar,
}

struct Waiter {
    wanted: Claim,
    holds: Inherited,
    since: Instant,
}

impl Waiter {
    /// Readers that take turns would keep a writer out for ever. One that holds a lock never stands back, though:
    /// the writer may be waiting for it.
    fn time_to_stand_back(&self, waiters: &[Arc<Self>]) -> Option<Duration> {
        if self.wanted.is_exclusive || self.holds.is_some() {
            return None;
        }
        let writers = waiters.iter().filter(|other| other.wanted.excludes(self.wanted));
        writers.filter_map(|writer| WRITERS_PRECEDENCE.checked_sub(writer.since.elapsed())).max()
    }

    fn is_in_the_way_of(&self, wanted: Claim) -> bool {
        self.holds.as_deref().unwrap_or_default().iter().any(|held| held.excludes(wanted))
    }

    /// Follows the waiters that are in this one's way, and those in theirs. A holder that is not waiting will go on.
    fn waits_for_itself(&self, waiters: &[Arc<Self>]) -> bool {
        let mut unvisited: Vec<_> = waiters.iter().collect();
        let mut blocked = vec![self.wanted];
        while let Some(wanted) = blocked.pop() {
            if self.is_in_the_way_of(wanted) {
                return true;
            }
            blocked.extend(unvisited.extract_if(.., |other| other.is_in_the_way_of(wanted)).map(|other| other.wanted));
        }
        false
    }
}

/// The fields drop in this order, so that the lock is free when the sleepers wake.
pub(crate) struct Guard<'a, G> {
    guard: G,
    _hold: Hold<'a>,
}

impl<G: Deref> Deref for Guard<'_, G> {
    type Target = G::Target;

    fn deref(&self) -> &G::Target {
        &self.guard
    }
}

impl<G: DerefMut> DerefMut for Guard<'_, G> {
    fn deref_mut(&mut self) -> &mut G::Target {
        &mut self.guard
    }
}

struct Hold<'a> {
    signals: &'a Signals,
    claim: Claim,
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        holds::remove(self.claim);
        if self.signals.has_sleepers.swap(false, Ordering::AcqRel) {
            let room = WAITING_ROOM.get();
            // A waiter keeps the list locked from its attempt until it sleeps.
            drop(lock(&room.waiters));
            room.released.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::thread;

    use super::*;
    use crate::error::ErrorKind;

    #[test]
    fn no_update_and_no_wake_up_is_lost() {
        let pair = Lock::new([0u32; 2]);
        thread::scope(|scope| {
            for _ in 0..6 {
                scope.spawn(|| {
                    for round in 0..3000 {
                        let mut written = pair.write().unwrap();
                        written[0] += 1;
                        if round % 64 == 0 {
                            thread::yield_now();
                        }
                        written[1] += 1;
                        drop(written);
                        let [first, second] = *pair.read().unwrap();
                        assert_eq!(first, second);
                    }
                });
            }
        });
        assert_eq!(*pair.read().unwrap(), [18_000; 2]);
    }

    #[test]
    fn exactly_one_thread_of_a_circle_is_refused() {
        const THREADS: usize = 3;
        let locks = [(); THREADS].map(Lock::new);
        let all_hold_one = Barrier::new(THREADS);
        let take_two = |first: usize| {
            let _held = locks[first].read().unwrap();
            all_hold_one.wait();
            locks[(first + 1) % THREADS].write().err().map(|error| error.kind())
        };
        let refusals: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> = (0..THREADS).map(|first| scope.spawn(move || take_two(first))).collect();
            threads.into_iter().filter_map(|thread| thread.join().unwrap()).collect()
        });
        assert_eq!(refusals, [ErrorKind::InvalidState]);
    }
}
