//! One limit on memory, for all runs that share a [`Packer`](crate::Packer).
//!
//! A thread of a rayon pool never waits for memory: the work that would free some may lie below it on its own stack.

use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// Of the container if there is one, and else of the machine. A system that does not say sets no limit.
pub(crate) static TOTAL: LazyLock<u64> = LazyLock::new(|| {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    if total == 0 { u64::MAX } else { total }
});

/// One holder of each kind is always let in, however much it needs.
#[derive(Clone, Copy)]
pub(crate) enum Holder {
    Model,
    ImageTask,
    Comparison,
    /// Files and results, which are there already.
    Store,
}

#[derive(Default)]
pub(crate) struct Memory {
    limit: Option<u64>,
    ledger: Mutex<Ledger>,
    freed: Condvar,
}

#[derive(Default)]
struct Ledger {
    in_use: u64,
    /// Of each kind.
    holders: [usize; 4],
}

/// Memory that is set aside until this is dropped.
#[must_use]
pub struct Reservation<'a> {
    memory: &'a Memory,
    holder: Holder,
    bytes: u64,
}

/// Whether this thread may wait for another run.
pub(crate) fn may_wait() -> bool {
    rayon::current_thread_index().is_none()
}

impl Memory {
    pub(crate) fn new(limit: Option<u64>) -> Self {
        Self { limit, ..Self::default() }
    }

    pub(crate) fn limit(&self) -> u64 {
        self.limit.unwrap_or_else(|| *TOTAL / 2)
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn room(&self, ledger: &Ledger, holder: Holder) -> u64 {
        if ledger.holders[holder as usize] == 0 { u64::MAX } else { self.limit().saturating_sub(ledger.in_use) }
    }

    fn enter(&self, ledger: &mut Ledger, holder: Holder, bytes: u64) -> Reservation<'_> {
        ledger.in_use += bytes;
        ledger.holders[holder as usize] += 1;
        Reservation { memory: self, holder, bytes }
    }

    /// Sets aside what `choose` asks for, when it is told how much there is.
    pub(crate) fn offer(&self, holder: Holder, choose: impl FnOnce(u64) -> Option<u64>) -> Option<Reservation<'_>> {
        let mut ledger = self.ledger();
        choose(self.room(&ledger, holder)).map(|bytes| self.enter(&mut ledger, holder, bytes))
    }

    /// Whatever the limit.
    pub(crate) fn hold(&self, bytes: u64) -> Reservation<'_> {
        self.enter(&mut self.ledger(), Holder::Store, bytes)
    }

    /// Once there is room, or at once if this thread may not wait.
    pub(crate) fn reserve(&self, holder: Holder, bytes: u64) -> Reservation<'_> {
        let is_short = |ledger: &mut Ledger| may_wait() && self.room(ledger, holder) < bytes;
        let mut ledger = self.freed.wait_while(self.ledger(), is_short).unwrap_or_else(PoisonError::into_inner);
        self.enter(&mut ledger, holder, bytes)
    }
}

impl Reservation<'_> {
    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(crate) fn grow(&mut self, bytes: u64) {
        self.memory.ledger().in_use += bytes;
        self.bytes += bytes;
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut ledger = self.memory.ledger();
        ledger.in_use -= self.bytes;
        ledger.holders[self.holder as usize] -= 1;
        self.memory.freed.notify_all();
    }
}
