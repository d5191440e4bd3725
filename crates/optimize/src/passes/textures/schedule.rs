//! Running image tasks in parallel, largest first, within the memory limit.

use std::cmp::Reverse;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gltfpack_document::Document;
use rayon::{Scope, ThreadPool};

use crate::{Context, MemoryBudget, MemoryUse, Reservation};

pub(super) struct Scheduler<'a> {
    pub(super) context: &'a Context,
    /// The reservation covers the image files, which are in memory anyway, and the pixels that are retained.
    retained: Reservation<'a>,
}

impl<'a> Scheduler<'a> {
    pub(super) fn new(document: &Document, context: &'a Context) -> Self {
        let files = document.images.iter().filter_map(|image| Some(image.bytes()?.len() as u64)).sum();
        Self { context, retained: context.memory.track(files) }
    }

    /// Returns the largest number of tasks that run at once.
    pub(super) fn threads(&self) -> usize {
        self.context.texture_pool.as_ref().map_or_else(rayon::current_num_threads, ThreadPool::current_num_threads)
    }

    /// Reserves memory for data that only saves time, if all such data stays within an eighth of the limit.
    pub(super) fn try_retain(&mut self, memory: u64) -> bool {
        let fits = self.retained.bytes() + memory <= self.context.memory.limit() / 8;
        self.retained.grow(if fits { memory } else { 0 });
        fits
    }

    /// Runs `work` on each task, which is paired with the memory that it needs. `size` returns the memory that a result
    /// keeps.
    ///
    /// No pool thread waits for memory: a task that frees some starts the tasks that then fit. A task can therefore use
    /// rayon itself, and other work can share the pool.
    pub(super) fn run<Task: Send, Output: Send>(
        &self,
        tasks: Vec<(u64, Task)>,
        size: impl Fn(&Output) -> u64 + Sync,
        work: impl Fn(Task) -> Output + Sync,
    ) -> Vec<Output> {
        let memory = &self.context.memory;
        let pool = self.context.texture_pool.as_ref();
        let mut waiting: Vec<_> = tasks.into_iter().enumerate().collect();
        waiting.sort_by_key(|&(index, (memory, _))| (memory, Reverse(index)));
        let state = Mutex::new(State { waiting, running: 0, results: memory.track(0), done: Vec::new() });
        let queue = Queue { state, memory, threads: self.threads(), size: &size, work: &work };

        // The chain of tasks ends early only if other runs take the memory that it frees.
        while let Some(largest) = queue.pop_largest() {
            let reservation = memory.reserve(MemoryUse::ImageTask, largest.1.0);
            match pool {
                Some(pool) => pool.in_place_scope(|scope| queue.start_chain(scope, largest, reservation)),
                None => rayon::in_place_scope(|scope| queue.start_chain(scope, largest, reservation)),
            }
        }
        let mut done = queue.state.into_inner().unwrap_or_else(PoisonError::into_inner).done;
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, output)| output).collect()
    }
}

/// A task with its index and the memory that it needs.
type Entry<Task> = (usize, (u64, Task));

struct Queue<'a, Task, Output> {
    state: Mutex<State<'a, Task, Output>>,
    memory: &'a MemoryBudget,
    threads: usize,
    size: &'a (dyn Fn(&Output) -> u64 + Sync),
    work: &'a (dyn Fn(Task) -> Output + Sync),
}

struct State<'a, Task, Output> {
    /// The largest task is last.
    waiting: Vec<Entry<Task>>,
    running: usize,
    results: Reservation<'a>,
    done: Vec<(usize, Output)>,
}

impl<'a, Task: Send, Output: Send> Queue<'a, Task, Output> {
    fn state(&self) -> MutexGuard<'_, State<'a, Task, Output>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn pop_largest(&self) -> Option<Entry<Task>> {
        self.state().waiting.pop()
    }

    fn start_chain<'scope>(&'scope self, scope: &Scope<'scope>, first: Entry<Task>, reservation: Reservation<'a>) {
        self.state().running += 1;
        self.spawn(scope, first, reservation);
        self.start_what_fits(scope);
    }

    fn start_what_fits<'scope>(&'scope self, scope: &Scope<'scope>) {
        let mut state = self.state();
        while state.running < self.threads {
            let mut chosen = None;
            let reservation = self.memory.try_reserve_with(MemoryUse::ImageTask, |available| {
                let largest = state.waiting.partition_point(|(_, (memory, _))| *memory <= available).checked_sub(1)?;
                Some(chosen.insert(state.waiting.remove(largest)).1.0)
            });
            let Some((entry, reservation)) = chosen.zip(reservation) else { return };
            state.running += 1;
            self.spawn(scope, entry, reservation);
        }
    }

    fn spawn<'scope>(
        &'scope self,
        scope: &Scope<'scope>,
        (index, (_, task)): Entry<Task>,
        reservation: Reservation<'a>,
    ) {
        scope.spawn(move |scope| {
            let output = (self.work)(task);
            let mut state = self.state();
            state.results.grow((self.size)(&output));
            state.done.push((index, output));
            state.running -= 1;
            drop((state, reservation));
            self.start_what_fits(scope);
        });
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    use super::*;

    fn context(threads: usize, limit: u64) -> Context {
        let texture_pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok();
        Context { texture_pool, memory: MemoryBudget::new(Some(limit), || 1 << 40), ..Context::default() }
    }

    fn scheduler(context: &Context) -> Scheduler<'_> {
        Scheduler::new(&Document::default(), context)
    }

    #[test]
    fn the_tasks_of_all_runs_stay_under_one_limit() {
        let now = AtomicU64::new(0);
        let peak = AtomicU64::new(0);
        let context = context(8, 100);
        let needs: Vec<u64> = (0..40).map(|task| 10 + task * 7 % 60).collect();
        let work = |need| {
            peak.fetch_max(now.fetch_add(need, SeqCst) + need, SeqCst);
            std::thread::sleep(std::time::Duration::from_millis(1));
            now.fetch_sub(need, SeqCst);
            need
        };
        let run = || {
            assert_eq!(scheduler(&context).run(needs.iter().map(|&need| (need, need)).collect(), |_| 0, work), needs)
        };
        std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(run)));
        assert!(peak.into_inner() <= 100);
    }

    #[test]
    fn a_task_that_exceeds_system_memory_is_an_error() {
        let error =
            context(1, 100).memory.check(1 << 60, "it", "", &mut crate::Report::default()).unwrap_err().to_string();
        assert!(error.contains("this machine has"), "{error}");
    }

    #[test]
    fn the_largest_task_runs_first() {
        let turn = AtomicU64::new(0);
        let tasks = [5, 30, 5, 20].map(|need| (need, ())).into();
        assert_eq!(scheduler(&context(1, 100)).run(tasks, |_| 0, |()| turn.fetch_add(1, SeqCst)), [2, 0, 3, 1]);
    }
}
