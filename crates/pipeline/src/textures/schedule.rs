//! Working on images in parallel, largest first, within a limit on memory.

use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};

use gltfpack_document::{Document, Error, Result};
use rayon::{Scope, ThreadPool, ThreadPoolBuilder};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::TextureOptions;
use crate::Report;

pub(super) struct Scheduler {
    pool: Option<ThreadPool>,
    /// The bytes that tasks and the files that are held anyway stay under.
    limit: u64,
    held: u64,
    /// Of the machine or the container.
    total: u64,
}

impl Scheduler {
    pub(super) fn new(document: &Document, options: &TextureOptions) -> Result<Self> {
        let start = |threads: usize| {
            let pool = ThreadPoolBuilder::new().num_threads(threads).build();
            pool.map_err(|error| Error::new(format_args!("cannot start {threads} threads: {error}")))
        };
        let total = total_memory();
        Ok(Self {
            pool: options.threads.map(start).transpose()?,
            limit: options.memory_limit.unwrap_or(total / 2),
            held: document.images.iter().filter_map(|image| Some(image.bytes()?.len() as u64)).sum(),
            total,
        })
    }

    /// A task that passes the limit runs alone, with a warning. One that the system would kill us for is refused.
    pub(super) fn admit(&self, memory: u64, subject: &str, advice: &str, report: &mut Report) -> Result<()> {
        let needs = |bound: &str, bytes: u64| {
            let [needed, bytes] = [memory.div_ceil(1_000_000), bytes / 1_000_000];
            format!("{subject} may need {needed} MB, and {bound} {bytes} MB{advice}")
        };
        if memory > self.total.max(self.limit) {
            return Err(Error::new(needs("this machine has", self.total)));
        } else if memory > self.limit {
            report.warnings.add("memory-limit", needs("the memory limit is", self.limit));
        }
        Ok(())
    }

    /// Sets memory aside for something that saves time, if little of the limit goes to such things.
    pub(super) fn spare(&mut self, memory: u64) -> bool {
        let is_spared = self.held + memory <= self.limit / 8;
        self.held += if is_spared { memory } else { 0 };
        is_spared
    }

    /// Does `work` for each task, which comes with the memory that it needs. `size` is what a result goes on holding.
    ///
    /// No thread ever waits for memory: the task that frees some starts those that then fit. So a task can use rayon
    /// itself, and other work can share the pool.
    pub(super) fn run<Task: Send, Outcome: Send>(
        &self,
        tasks: Vec<(u64, Task)>,
        size: impl Fn(&Outcome) -> u64 + Sync,
        work: impl Fn(Task) -> Outcome + Sync,
    ) -> Vec<Outcome> {
        let mut waiting: Vec<_> = tasks.into_iter().enumerate().collect();
        waiting.sort_by_key(|&(index, (memory, _))| (memory, Reverse(index)));
        let state = Mutex::new(State { waiting, running: 0, in_use: self.held, done: Vec::new() });
        let queue = Queue { state, limit: self.limit, size: &size, work: &work };
        match &self.pool {
            Some(pool) => pool.scope(|scope| queue.start_what_fits(scope)),
            None => rayon::scope(|scope| queue.start_what_fits(scope)),
        }
        let mut done = queue.state.into_inner().unwrap_or_else(PoisonError::into_inner).done;
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, outcome)| outcome).collect()
    }
}

/// Of the container if there is one, and else of the machine. A system that does not say sets no limit.
fn total_memory() -> u64 {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    if total == 0 { u64::MAX } else { total }
}

struct Queue<'a, Task, Outcome> {
    state: Mutex<State<Task, Outcome>>,
    limit: u64,
    size: &'a (dyn Fn(&Outcome) -> u64 + Sync),
    work: &'a (dyn Fn(Task) -> Outcome + Sync),
}

struct State<Task, Outcome> {
    /// Each with its index and its memory. The largest is last.
    waiting: Vec<(usize, (u64, Task))>,
    running: usize,
    in_use: u64,
    done: Vec<(usize, Outcome)>,
}

impl<Task: Send, Outcome: Send> Queue<'_, Task, Outcome> {
    fn start_what_fits<'scope>(&'scope self, scope: &Scope<'scope>) {
        let lock = || self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let mut state = lock();
        while state.running < rayon::current_num_threads() {
            let room = if state.running == 0 { u64::MAX } else { self.limit.saturating_sub(state.in_use) };
            let fitting = state.waiting.partition_point(|(_, (memory, _))| *memory <= room);
            let Some(largest) = fitting.checked_sub(1) else { return };
            let (index, (memory, task)) = state.waiting.remove(largest);
            (state.running, state.in_use) = (state.running + 1, state.in_use + memory);
            scope.spawn(move |scope| {
                let outcome = (self.work)(task);
                let mut state = lock();
                (state.running, state.in_use) = (state.running - 1, state.in_use - memory + (self.size)(&outcome));
                state.done.push((index, outcome));
                drop(state);
                self.start_what_fits(scope);
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    use super::*;

    fn scheduler(threads: usize, limit: u64) -> Scheduler {
        let options = TextureOptions { threads: Some(threads), memory_limit: Some(limit), ..Default::default() };
        Scheduler::new(&Document::default(), &options).unwrap()
    }

    #[test]
    fn tasks_in_flight_stay_under_the_limit() {
        let (now, peak) = (AtomicU64::new(0), AtomicU64::new(0));
        let needs: Vec<u64> = (0..40).map(|task| 10 + task * 7 % 60).collect();
        let outcomes = scheduler(8, 100).run(
            needs.iter().map(|&need| (need, need)).collect(),
            |_| 0,
            |need| {
                peak.fetch_max(now.fetch_add(need, SeqCst) + need, SeqCst);
                std::thread::sleep(std::time::Duration::from_millis(1));
                now.fetch_sub(need, SeqCst);
                need
            },
        );
        assert_eq!(outcomes, needs);
        assert!(peak.into_inner() <= 100);
    }

    #[test]
    fn a_task_that_no_machine_holds_is_refused() {
        let error = scheduler(1, 100).admit(1 << 60, "it", "", &mut Report::default()).unwrap_err().to_string();
        assert!(error.contains("this machine has"), "{error}");
    }

    #[test]
    fn the_largest_goes_first() {
        let turn = AtomicU64::new(0);
        let tasks = [5, 30, 5, 20].map(|need| (need, ())).into();
        assert_eq!(scheduler(1, 100).run(tasks, |_| 0, |()| turn.fetch_add(1, SeqCst)), [2, 0, 3, 1]);
    }
}
