//! Runs a batch in a child process, and restarts it if it crashes, so that one model cannot end the batch.
//!
//! Neither a failed allocation nor the kernel's out-of-memory killer can be caught inside a process. The supervisor
//! forks after the batch has been planned and before any thread has started, so a worker inherits the plan and the
//! standard streams and nothing is done twice. After a restart, finished models come from the cache.
//!
//! The number of restarts needs no limit, since a model is in progress during at most two crashes.
#![allow(unsafe_code, reason = "calls into the C library")]

use std::ffi::c_int;
use std::os::unix::process::{ExitStatusExt, parent_id};
use std::process::{self, ExitStatus};
use std::sync::atomic::AtomicBool;
use std::{io, mem, ptr, slice};

use gltfpack_pipeline::Error;
use libc::{SIGABRT, SIGBUS, SIGCHLD, SIGFPE, SIGILL, SIGKILL, SIGSEGV, pid_t, sigset_t};
use signal_hook::low_level::{emulate_default_handler, signal_name};

use super::crashes::CrashHistory;
use super::plan::Task;
use crate::failure::{Failure, Outcome};
use crate::signals::termination_signals;
use crate::terminal::warn;

/// Forks a worker process, and returns in the worker. The caller must be the only thread.
///
/// The calling process stays behind as the supervisor. It ends with the worker's exit code or signal, and returns only
/// with an error, if the batch cannot be started or restarted.
pub(super) fn fork_worker(tasks: &[Task]) -> Outcome<CrashHistory> {
    let cannot_start = |error: io::Error| Error::io("cannot start the batch's process", error);
    let mut history = CrashHistory::new(shared_flags(tasks.len()).map_err(cannot_start)?);
    let signals = BlockedSignals::new();
    loop {
        let Some(worker) = fork().map_err(cannot_start)? else {
            signals.unblock();
            return Ok(history);
        };
        let status = signals.forward_until_exit(worker);
        let Some(crash) = status.signal().and_then(describe_crash) else { exit_like(status) };
        let models = history.record_crash(&crash);
        let names = Vec::from_iter(models.iter().map(|&model| tasks[model].input.to_string_lossy())).join(", ");
        if models.is_empty() {
            return Err(Failure::Errors(vec![crash]));
        }
        warn([format!("{crash} in {names}; restarting the batch")]);
    }
}

/// Describes the crash that a signal stands for. Returns `None` if the signal was meant to end the whole run.
fn describe_crash(signal: c_int) -> Option<String> {
    let cause = match signal {
        // `ulimit -t` kills with this signal too, and a new worker would get a new allowance.
        SIGKILL if has_reached_cpu_limit() => return None,
        SIGABRT => "out of memory or aborted",
        SIGKILL => "out of memory or killed",
        SIGSEGV | SIGBUS | SIGILL | SIGFPE => "crashed",
        _ => return None,
    };
    Some(format!("{cause} ({})", signal_name(signal)?))
}

/// Returns whether the workers so far have together used the CPU time that one process is allowed.
fn has_reached_cpu_limit() -> bool {
    // SAFETY: zeros are valid for both structures, which the calls only fill in.
    let (limit, usage) = unsafe {
        let mut limit: libc::rlimit = mem::zeroed();
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrlimit(libc::RLIMIT_CPU, &raw mut limit);
        libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
        (limit, usage)
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6;
    // The kernel enforces the limit by sampling, so the reported time can be a little below it.
    seconds(usage.ru_utime) + seconds(usage.ru_stime) >= 0.9 * limit.rlim_max as f64
}

/// Ends this process in the way that the worker ended.
fn exit_like(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        _ = emulate_default_handler(signal);
    }
    process::exit(status.code().unwrap_or(1))
}

/// Allocates flags that are initially false, and that forked processes share with this one.
fn shared_flags(count: usize) -> io::Result<&'static [AtomicBool]> {
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS;
    // SAFETY: a new anonymous mapping is zeroed, is never unmapped, and has one byte for each `AtomicBool`.
    unsafe {
        match libc::mmap(ptr::null_mut(), count.max(1), protection, flags, -1, 0) {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            memory => Ok(slice::from_raw_parts(memory.cast(), count)),
        }
    }
}

/// Returns the child's id in the parent, and `None` in the child. The child is killed when the parent dies.
fn fork() -> io::Result<Option<pid_t>> {
    let parent = process::id();
    // SAFETY: the process has only one thread, so no lock is held in the child.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            // SAFETY: this option takes one integer, and changes no memory.
            unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, SIGKILL as libc::c_ulong) };
            // The parent may have been killed before that took effect.
            if parent_id() != parent {
                process::exit(1);
            }
            Ok(None)
        }
        child => Ok(Some(child)),
    }
}

/// The supervisor blocks the termination signals and `SIGCHLD`, and takes them one at a time without a handler.
struct BlockedSignals {
    blocked: sigset_t,
    original_mask: sigset_t,
}

impl BlockedSignals {
    fn new() -> Self {
        // SAFETY: zeros are a valid `sigset_t`, the calls write only to these two sets, and no handler is installed.
        unsafe {
            let mut signals: Self = mem::zeroed();
            libc::sigemptyset(&raw mut signals.blocked);
            for signal in termination_signals().chain([SIGCHLD]) {
                libc::sigaddset(&raw mut signals.blocked, signal);
            }
            // If `SIGCHLD` was inherited as ignored, the kernel would discard the worker's exit status.
            libc::signal(SIGCHLD, libc::SIG_DFL);
            libc::sigprocmask(libc::SIG_BLOCK, &raw const signals.blocked, &raw mut signals.original_mask);
            signals
        }
    }

    fn unblock(&self) {
        // SAFETY: the call only reads the set.
        unsafe { libc::sigprocmask(libc::SIG_SETMASK, &raw const self.original_mask, ptr::null_mut()) };
    }

    /// Forwards termination signals to the worker, which cleans up before it dies of them, and returns how it ended.
    fn forward_until_exit(&self, worker: pid_t) -> ExitStatus {
        let mut termination = None;
        loop {
            let mut signal = 0;
            let mut status = 0;
            // SAFETY: the calls write only to the two integers. The worker keeps its id until it has been waited for.
            unsafe {
                libc::sigwait(&raw const self.blocked, &raw mut signal);
                if signal != SIGCHLD {
                    termination = Some(signal);
                    libc::kill(worker, signal);
                } else if libc::waitpid(worker, &raw mut status, libc::WNOHANG) == worker {
                    // A worker that crashes after a termination signal must not be restarted.
                    return ExitStatus::from_raw(termination.filter(|_| libc::WIFSIGNALED(status)).unwrap_or(status));
                }
            }
        }
    }
}
