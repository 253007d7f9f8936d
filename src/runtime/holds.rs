//! Which [`Lock`](super::Lock)s cannot be released before the current thread goes on.
//!
//! Those are its own, and on a worker also those of the call that it works for.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

/// A lock that is held or wanted, and how.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Claim {
    /// The lock's address.
    pub lock: usize,
    pub is_exclusive: bool,
}

impl Claim {
    pub(super) fn excludes(self, other: Self) -> bool {
        self.lock == other.lock && (self.is_exclusive || other.is_exclusive)
    }
}

/// A thread's holds at one time, or `None` if it had none.
pub(super) type Inherited = Option<Arc<[Claim]>>;

struct Holds {
    own: VecDeque<Claim>,
    inherited: Inherited,
}

thread_local! {
    static HOLDS: RefCell<Holds> = const { RefCell::new(Holds { own: VecDeque::new(), inherited: None }) };
}

/// A thread that is ending has no list any more, but a destructor of the host's may still call the library.
fn with_holds<T: Default>(visit: impl FnOnce(&mut Holds) -> T) -> T {
    HOLDS.try_with(|holds| visit(&mut holds.borrow_mut())).unwrap_or_default()
}

pub(super) fn add(claim: Claim) {
    with_holds(|holds| holds.own.push_back(claim));
}

pub(super) fn remove(claim: Claim) {
    with_holds(|holds| {
        // Nested guards go last first, but a long list of them goes first first.
        if holds.own.front() == Some(&claim) {
            holds.own.pop_front();
        } else if let Some(position) = holds.own.iter().rposition(|&held| held == claim) {
            holds.own.remove(position);
        }
    });
}

pub(super) fn of_this_thread() -> Inherited {
    with_holds(|holds| {
        if holds.own.is_empty() {
            return holds.inherited.clone();
        }
        Some(holds.own.iter().chain(holds.inherited.as_deref().unwrap_or_default()).copied().collect())
    })
}

/// Runs a worker's `task`, which must not unwind, for a call that has these holds.
pub(super) fn with_inherited<T>(inherited: &Inherited, task: impl FnOnce() -> T) -> T {
    with_holds(|holds| holds.inherited.clone_from(inherited));
    let outcome = task();
    with_holds(|holds| holds.inherited = None);
    outcome
}
