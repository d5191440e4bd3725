//! What the `gltfpack-rs` program needs as the owner of a process. It is not part of this crate's API.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::PoisonError;
use std::time::{Duration, Instant};

use gltfpack_document::Result;
use gltfpack_optimize::{MemoryUse, Reservation};

use crate::Packer;
use crate::files::{Neighbours, Staged, UNCOMMITTED};
pub use crate::files::{lock_folder, remove_leftovers, set_folder_time};

/// Replaces a file atomically with what `write` writes, so that a failure or a kill leaves the old file whole.
///
/// # Errors
/// If the file cannot be written.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    Staged::write_through(path, write)?.commit()
}

/// Removes the temporary files of a process that is about to exit, as on a signal.
///
/// An output that is being committed is completed first. Any thread that starts on another one blocks for good.
pub fn abandon_outputs() {
    // The calling thread may hold the lock itself, so the wait is bounded.
    const TIMEOUT: Duration = Duration::from_secs(2);
    let start = Instant::now();
    while start.elapsed() < TIMEOUT {
        if let Ok(uncommitted) = UNCOMMITTED.try_lock() {
            uncommitted.iter().for_each(|path| _ = std::fs::remove_file(path));
            return std::mem::forget(uncommitted);
        }
        std::thread::yield_now();
    }
}

/// Makes the runs until [`Packer::finish`] one batch, which lists each output folder only once.
///
/// No run then removes a file that a model in `sources` refers to. `recorded` has the [paths and hashes](crate::Written)
/// of the files that an earlier batch wrote for the same outputs, which may therefore be replaced.
pub fn start_batch(packer: &Packer, sources: Vec<PathBuf>, recorded: Vec<(PathBuf, u64)>) {
    *packer.batch.lock().unwrap_or_else(PoisonError::into_inner) = Some(Neighbours::of_batch(sources, recorded));
}

/// Waits until a model that needs `bytes` fits the memory limit or would be the only one, and reserves them.
pub fn reserve_for_model(packer: &Packer, bytes: u64) -> Reservation<'_> {
    packer.context.memory.reserve(MemoryUse::Model, bytes)
}
