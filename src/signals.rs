//! Ending on a signal without leaving temporary files.
#![allow(unsafe_code, reason = "a call into the C library")]

use std::ffi::c_int;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// The process still dies of the signal, so that a shell's loop stops too.
pub(crate) fn clean_up_before_dying() {
    let heeded = [SIGHUP, SIGINT, SIGTERM, SIGXFSZ].into_iter().filter(|&signal| !is_ignored(signal));
    let Ok(mut signals) = Signals::new(heeded) else { return };
    // If no thread can be had, the pool will say so and end the run.
    _ = std::thread::Builder::new().spawn(move || {
        // Past `ulimit -f`, the write itself fails with an error.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            gltfpack_pipeline::process::abandon_outputs();
            _ = emulate_default_handler(signal);
        }
    });
}

/// As `nohup` has it.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills in the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}
