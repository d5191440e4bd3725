//! One memory limit for all runs that share a [`Context`](super::Context).

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use gltfpack_document::{Error, Result};

use super::may_block;
use crate::Report;

/// The purpose of a [`Reservation`].
///
/// The first reservation for each purpose is always granted, however large it is, so that every run can finish.
#[derive(Clone, Copy, Debug)]
pub enum MemoryUse {
    /// A model is being optimized.
    Model,
    /// An image is being decoded or encoded.
    ImageTask,
    /// Two models are being compared.
    Comparison,
    /// Source files and results are in memory already, and are only counted.
    Resident,
}

/// A limit on the memory that concurrent tasks reserve. The default has no limit.
pub struct MemoryBudget {
    limit: Option<u64>,
    system_memory: fn() -> u64,
    usage: Mutex<Usage>,
    released: Condvar,
}

#[derive(Default)]
struct Usage {
    bytes: u64,
    /// The number of reservations for each [`MemoryUse`].
    reservations: [usize; 4],
}

/// A part of a [`MemoryBudget`], which is released when this is dropped.
#[must_use]
pub struct Reservation<'a> {
    budget: &'a MemoryBudget,
    purpose: MemoryUse,
    bytes: u64,
}

impl Default for MemoryBudget {
    fn default() -> Self {
        Self::new(Some(u64::MAX), || u64::MAX)
    }
}

impl MemoryBudget {
    /// Creates a budget of `limit` bytes, or without one of half the system's memory.
    ///
    /// `system_memory` returns the bytes that the machine has. It is called only by runs that reserve memory.
    pub fn new(limit: Option<u64>, system_memory: fn() -> u64) -> Self {
        Self { limit, system_memory, usage: Mutex::default(), released: Condvar::new() }
    }

    /// Returns the limit, in bytes.
    pub fn limit(&self) -> u64 {
        self.limit.unwrap_or_else(|| self.system_memory() / 2)
    }

    pub(crate) fn system_memory(&self) -> u64 {
        (self.system_memory)()
    }

    /// Waits until `bytes` fit the limit, and reserves them. On a thread of a rayon pool it reserves them at once.
    pub fn reserve(&self, purpose: MemoryUse, bytes: u64) -> Reservation<'_> {
        let must_wait = |usage: &mut Usage| may_block() && self.available(usage, purpose) < bytes;
        let mut usage = self.released.wait_while(self.usage(), must_wait).unwrap_or_else(PoisonError::into_inner);
        self.record(&mut usage, purpose, bytes)
    }

    /// Checks the memory that a task needs. A task over the limit gets a warning and will run alone. One that exceeds
    /// the machine's memory is an error.
    pub(crate) fn check(&self, memory: u64, description: &str, advice: &str, report: &mut Report) -> Result<()> {
        let needs = |bound: &str, bytes: u64| {
            let [needed, bytes] = [memory.div_ceil(1_000_000), bytes / 1_000_000];
            format!("{description} may need {needed} MB, and {bound} {bytes} MB{advice}")
        };
        let limit = self.limit();
        if memory > limit.max(self.system_memory()) {
            return Err(Error::limit(needs("this machine has", self.system_memory())));
        } else if memory > limit {
            report.warnings.add("memory-limit", needs("the memory limit is", limit));
        }
        Ok(())
    }

    /// [Checks](Self::check) the memory that an image task needs, and reserves it.
    pub(crate) fn reserve_checked(
        &self,
        memory: u64,
        description: &str,
        advice: &str,
        report: &mut Report,
    ) -> Result<Reservation<'_>> {
        self.check(memory, description, advice, report).map(|()| self.reserve(MemoryUse::ImageTask, memory))
    }

    /// Reserves the bytes that `choose` returns when it is given the bytes that are available.
    pub(crate) fn try_reserve_with(
        &self,
        purpose: MemoryUse,
        choose: impl FnOnce(u64) -> Option<u64>,
    ) -> Option<Reservation<'_>> {
        let mut usage = self.usage();
        choose(self.available(&usage, purpose)).map(|bytes| self.record(&mut usage, purpose, bytes))
    }

    /// Counts memory that is allocated already, even if that exceeds the limit.
    pub(crate) fn track(&self, bytes: u64) -> Reservation<'_> {
        self.record(&mut self.usage(), MemoryUse::Resident, bytes)
    }

    fn usage(&self) -> MutexGuard<'_, Usage> {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn available(&self, usage: &Usage, purpose: MemoryUse) -> u64 {
        if usage.reservations[purpose as usize] == 0 { u64::MAX } else { self.limit().saturating_sub(usage.bytes) }
    }

    fn record(&self, usage: &mut Usage, purpose: MemoryUse, bytes: u64) -> Reservation<'_> {
        usage.bytes += bytes;
        usage.reservations[purpose as usize] += 1;
        Reservation { budget: self, purpose, bytes }
    }
}

impl Reservation<'_> {
    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(crate) fn grow(&mut self, bytes: u64) {
        self.budget.usage().bytes += bytes;
        self.bytes += bytes;
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut usage = self.budget.usage();
        usage.bytes -= self.bytes;
        usage.reservations[self.purpose as usize] -= 1;
        self.budget.released.notify_all();
    }
}
