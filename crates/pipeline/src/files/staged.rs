//! A file that is complete but not yet in its place.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use gltfpack_document::{Error, Result};
use tempfile::NamedTempFile;

const PREFIX: &str = ".gltfpack-";
const SUFFIX: &str = ".tmp";
/// Far longer than it takes to lock a new file.
const LOCKING_TIME: Duration = Duration::from_secs(10);
/// How long [`abandon_outputs`] waits for files that are being renamed.
const PATIENCE: Duration = Duration::from_secs(2);

/// The temporary files of this process. They are made and renamed only under this lock.
static LIVING: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn living() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    LIVING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to end at once, as on a signal: removes its temporary files. An output that is being
/// put in place is completed first, and any thread that starts on another waits for good.
pub fn abandon_outputs() {
    // The calling thread may hold the lock itself, if it has run out of memory.
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Ok(living) = LIVING.try_lock() {
            living.iter().for_each(|path| _ = fs::remove_file(path));
            return std::mem::forget(living);
        }
        std::thread::yield_now();
    }
}

/// Dropping it removes the temporary file.
pub(crate) struct Staged {
    /// It is locked, which tells it from one that a killed run has left. None for a pipe or a device, which has had
    /// its bytes already: renaming would replace the device itself.
    temporary: Option<NamedTempFile>,
    target: PathBuf,
}

impl Staged {
    /// For a name that no user has given. A link, a pipe or a device that has it is replaced, and not written through.
    pub(crate) fn write(path: &Path, parts: &[&[u8]]) -> Result<Self> {
        let write = |file: &mut dyn Write| parts.iter().try_for_each(|part| file.write_all(part));
        Self::beside(path.to_owned(), write).map_err(|error| failure(path, &error))
    }

    /// For a name that the user has given. A link stays a link, and the file behind it is replaced.
    pub(super) fn fill(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self> {
        let target = if path.is_symlink() { path.canonicalize().ok() } else { None }.unwrap_or_else(|| path.to_owned());
        let staged = match path.metadata() {
            Ok(existing) if !existing.is_file() => File::create(path)
                .and_then(|device| buffered(&device, write))
                .map(|()| Self { temporary: None, target }),
            _ => Self::beside(target, write),
        };
        staged.map_err(|error| failure(path, &error))
    }

    fn beside(target: PathBuf, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Self> {
        let staged = Self { temporary: Some(create_beside(&target)?), target };
        let file = staged.temporary.as_ref().expect("just made").as_file();
        // Where there are no locks, no leftover can be locked and removed either.
        _ = file.lock();
        if let Some(existing) = staged.target.symlink_metadata().ok().filter(fs::Metadata::is_file) {
            file.set_permissions(existing.permissions())?;
        }
        buffered(file, write).map(|()| staged)
    }

    pub(crate) fn commit(self) -> Result<()> {
        Self::commit_all(vec![self])
    }

    /// In their order, and with no signal in between.
    pub(super) fn commit_all(mut all: Vec<Self>) -> Result<()> {
        if let Some(Self { target, .. }) =
            all.iter().find(|staged| staged.target.symlink_metadata().is_ok_and(|own| own.is_dir()))
        {
            return Err(failure(target, &io::ErrorKind::IsADirectory.into()));
        }
        let mut living = living();
        all.iter_mut().try_for_each(|Self { temporary, target }| {
            let Some(temporary) = temporary.take() else { return Ok(()) };
            living.remove(temporary.path());
            temporary.persist(&target).map(drop).map_err(|error| failure(target, &error.error))
        })
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Some(temporary) = self.temporary.take() {
            let mut living = living();
            living.remove(temporary.path());
            drop(temporary);
        }
    }
}

fn buffered(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut buffer = BufWriter::new(file);
    write(&mut buffer).and_then(|()| buffer.flush())
}

fn create_beside(target: &Path) -> io::Result<NamedTempFile> {
    let (folder, mut living) = (target.parent().unwrap_or(Path::new("")), living());
    // The library's own files are private to their owner, and an output must not be.
    let new = tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(folder, |path| File::create_new(path))?;
    living.insert(new.path().to_owned());
    Ok(new)
}

/// Removes the temporary files that killed runs have left in a folder. Those of living runs stay.
pub fn remove_leftovers(folder: &Path) {
    let is_temporary = |name: &str| name.starts_with(PREFIX) && name.ends_with(SUFFIX);
    let is_orphan = |path: &Path| {
        let metadata = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        let has_been_locked = metadata.len() > 0 || metadata.modified().ok()?.elapsed().ok()? > LOCKING_TIME;
        Some(has_been_locked && File::open(path).ok()?.try_lock().is_ok())
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_temporary) && is_orphan(&entry.path()) == Some(true) {
            _ = fs::remove_file(entry.path());
        }
    }
}

pub(super) fn failure(path: &Path, error: &io::Error) -> Error {
    Error::new(format_args!("cannot be written: {error}")).in_file(path.display())
}
