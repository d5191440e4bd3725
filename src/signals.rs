//! Removes temporary files when a signal ends the process.
#![allow(unsafe_code, reason = "calls into the C library")]

#[cfg(unix)]
use std::ffi::c_int;

/// Makes a write past `ulimit -f` fail with an error, where by default it would kill the process.
pub(crate) fn ignore_file_size_signal() {
    // SAFETY: ignoring a signal installs no handler.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

/// Starts a thread that removes temporary files on a termination signal or Ctrl-C. The process then still dies
/// of it, so that a shell's loop stops too.
pub(crate) fn clean_up_on_termination() {
    #[cfg(windows)]
    {
        #[link(name = "kernel32")]
        unsafe extern "system" {
            fn SetConsoleCtrlHandler(handler: extern "system" fn(u32) -> i32, add: i32) -> i32;
        }
        /// Windows calls this on a new thread. A result of 0 lets the default handler end the process.
        extern "system" fn on_console_event(_: u32) -> i32 {
            gltfpack_pipeline::process::abandon_outputs();
            0
        }
        // SAFETY: the handler has the signature that Windows expects, and lives as long as the process.
        unsafe { SetConsoleCtrlHandler(on_console_event, 1) };
    }
    #[cfg(unix)]
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(termination_signals()) {
        // If this thread cannot start, neither can the pool, which reports the error and ends the run.
        _ = std::thread::Builder::new().spawn(move || {
            if let Some(signal) = signals.forever().next() {
                gltfpack_pipeline::process::abandon_outputs();
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
}

/// Returns the signals that ask the process to end, except any that it was started to ignore, as by `nohup`.
#[cfg(unix)]
pub(crate) fn termination_signals() -> impl Iterator<Item = c_int> {
    [libc::SIGHUP, libc::SIGINT, libc::SIGTERM].into_iter().filter(|&signal| !is_ignored(signal))
}

#[cfg(unix)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills in the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}
