//! The files of an output: their names, and writing them without harm to any other file.

mod commit;
mod names;
mod neighbours;
mod ownership;
mod place;
mod staged;

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use gltfpack_document::Result;

pub(crate) use commit::{Sources, commit};
pub(crate) use neighbours::Neighbours;
pub(crate) use place::Place;
pub(crate) use staged::Staged;
pub use staged::{abandon_outputs, remove_leftovers};

/// Replaces a file in one step, so that a failure or a kill leaves the old one whole. `write` gives the new content.
///
/// # Errors
/// If the file cannot be written.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>) -> Result<()> {
    Staged::fill(path, write)?.commit()
}

pub(crate) fn make_folder_for(file: &Path) -> Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| staged::failure(file, &error))
}

/// Keeps other runs from changing files in `folder` until the result is dropped. Where there are no locks, or some other
/// program holds this one, the run goes on without.
fn lock_folder(folder: &Path) -> Option<File> {
    const PATIENCE: Duration = Duration::from_secs(10);
    let folder = File::open(folder).ok()?;
    let start = Instant::now();
    while matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(1));
    }
    Some(folder)
}

/// The folder that holds `path`, which is the working folder for a bare name.
fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether the file at `path` has exactly these bytes.
fn holds(path: &Path, bytes: &[u8]) -> bool {
    let same_size = path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == bytes.len() as u64);
    same_size && fs::read(path).is_ok_and(|content| content == bytes)
}
