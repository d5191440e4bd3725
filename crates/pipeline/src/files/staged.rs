//! Files that are complete but not yet part of an output.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use gltfpack_document::{Error, Result};
use tempfile::NamedTempFile;

use super::folders::is_in_use;

const PREFIX: &str = ".gltfpack-";
const SUFFIX: &str = ".tmp";
/// An empty temporary file that is older than this has had time to be locked.
const LOCKING_TIME: Duration = Duration::from_secs(10);
/// A [`Transaction`] holds at most this many files open. An output may have more images than a process has descriptors.
const MAX_OPEN_FILES: usize = 32;

/// These files of this process belong to no output yet. They are created and renamed only under this lock.
pub(crate) static UNCOMMITTED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn uncommitted() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    UNCOMMITTED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// New content for a file, under a temporary name. Dropping it removes the temporary file.
pub(crate) struct Staged {
    /// The file is locked, which tells it from one that a killed run has left. A pipe or a device has none and is
    /// written directly, since a rename would replace the device itself.
    temporary: Option<NamedTempFile>,
    target: PathBuf,
    /// If this is set, the target is the only copy of a model, and must never be half written.
    is_precious: bool,
}

impl Staged {
    /// Stages a file whose name no user has chosen. A symlink, a pipe or a device of that name will be replaced.
    pub(crate) fn write(path: &Path, parts: &[&[u8]]) -> Result<Self> {
        let write = |file: &mut dyn Write| parts.iter().try_for_each(|part| file.write_all(part));
        Self::beside(path.to_owned(), write).map_err(|error| write_error(path, error))
    }

    /// Stages a file whose name the user has chosen. If that is a symlink, the file that it points to will be replaced.
    pub(crate) fn write_through(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self> {
        let target = if path.is_symlink() { path.canonicalize().ok() } else { None }.unwrap_or_else(|| path.to_owned());
        let staged = match path.metadata() {
            Ok(existing) if !existing.is_file() => File::create(path)
                .and_then(|device| buffered(&device, write))
                .map(|()| Self { temporary: None, target, is_precious: false }),
            _ => Self::beside(target, write),
        };
        staged.map_err(|error| write_error(path, error))
    }

    fn beside(target: PathBuf, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Self> {
        let staged = Self { temporary: Some(create_beside(&target)?), target, is_precious: false };
        let file = staged.temporary.as_ref().expect("just made").as_file();
        // Without locks `remove_leftovers` removes nothing, so a failure is harmless.
        _ = file.lock();
        // WASI has no permissions.
        let existing = staged.target.symlink_metadata().ok().filter(fs::Metadata::is_file);
        if let Some(existing) = existing.filter(|_| cfg!(not(target_os = "wasi"))) {
            file.set_permissions(existing.permissions())?;
        }
        buffered(file, write).map(|()| staged)
    }

    pub(crate) fn commit(mut self) -> Result<()> {
        self.rename(&mut uncommitted())
    }

    fn rename(&mut self, uncommitted: &mut BTreeSet<PathBuf>) -> Result<()> {
        let Some(temporary) = self.temporary.take() else { return Ok(()) };
        uncommitted.remove(temporary.path());
        // A lock on Windows would keep a viewer from reading the new file.
        let (file, mut temporary) = temporary.into_parts();
        let _lock = cfg!(not(windows)).then_some(file);
        let replaced = match rename_patiently(&temporary, &self.target) {
            Ok(()) => {
                temporary.disable_cleanup(true);
                Ok(())
            }
            // Most programs that hold a file open still let others write to it.
            Err(error) if is_in_use(&error) && !self.is_precious => overwrite(&temporary, &self.target),
            failed => failed,
        };
        replaced.map_err(|error| match is_in_use(&error) {
            true => Error::io("cannot be replaced, since it is read-only or open in another program", error)
                .in_file(self.target.display()),
            false => write_error(&self.target, error),
        })
    }

    fn flush(&mut self) -> Result<()> {
        self.is_precious = true;
        let flushed = self.temporary.iter().try_for_each(|temporary| temporary.as_file().sync_all());
        flushed.map_err(|error| write_error(&self.target, error))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Some(temporary) = self.temporary.take() {
            let mut uncommitted = uncommitted();
            uncommitted.remove(temporary.path());
            drop(temporary);
        }
    }
}

/// The files of one output. Until its main file has been renamed, a failure or a signal removes all that it has added.
pub(super) struct Transaction {
    /// An output that replaces the only copy of a model is flushed to the disk before that copy is lost.
    is_durable: bool,
    /// These sidecars still have temporary names.
    pending: Vec<Staged>,
    /// These sidecars have their final names.
    added: Vec<PathBuf>,
    /// These folders were created for sidecars. The outermost comes first.
    folders: Vec<PathBuf>,
    /// The main file comes first, and then those of the levels of detail.
    models: Vec<Staged>,
}

impl Transaction {
    pub(super) fn new(is_durable: bool) -> Self {
        Self { is_durable, pending: Vec::new(), added: Vec::new(), folders: Vec::new(), models: Vec::new() }
    }

    /// Adds a sidecar under a name that is free.
    pub(super) fn add(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let missing: Vec<&Path> = path.ancestors().skip(1).take_while(is_missing).collect();
        self.folders.extend(missing.into_iter().rev().map(Path::to_owned));
        super::create_parent_folder(path)?;
        let staged = self.flushed(Staged::write(path, &[bytes])?)?;
        self.pending.push(staged);
        if self.pending.len() < MAX_OPEN_FILES { Ok(()) } else { self.rename_pending() }
    }

    /// Adds the main file, or after it that of a level.
    pub(super) fn replace(&mut self, model: Staged) -> Result<()> {
        let model = self.flushed(model)?;
        self.models.push(model);
        Ok(())
    }

    fn flushed(&self, mut staged: Staged) -> Result<Staged> {
        if self.is_durable { staged.flush().map(|()| staged) } else { Ok(staged) }
    }

    fn rename_pending(&mut self) -> Result<()> {
        for mut staged in std::mem::take(&mut self.pending) {
            let mut uncommitted = uncommitted();
            staged.rename(&mut uncommitted)?;
            uncommitted.insert(staged.target.clone());
            self.added.push(staged.target.clone());
        }
        Ok(())
    }

    pub(super) fn commit(mut self) -> Result<()> {
        self.rename_pending()?;
        self.flush_folders(self.added.iter().chain(&self.folders));
        {
            // The lock keeps the clean-up after a signal from running between these renames.
            let mut uncommitted = uncommitted();
            for model in &mut self.models {
                model.rename(&mut uncommitted)?;
                // Once the main file is in place, the sidecars must stay.
                self.added.drain(..).for_each(|path| _ = uncommitted.remove(&path));
                self.folders.clear();
            }
        }
        self.flush_folders(self.models.iter().map(|model| &model.target));
        Ok(())
    }

    /// Makes the names of these files durable, on systems that can flush a folder.
    fn flush_folders<'a>(&self, files: impl Iterator<Item = &'a PathBuf>) {
        let folders: BTreeSet<PathBuf> =
            files.filter(|_| self.is_durable).map(|file| file.with_file_name(".")).collect();
        folders.iter().for_each(|folder| _ = File::open(folder).and_then(|folder| folder.sync_all()));
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        self.pending.clear();
        let mut uncommitted = uncommitted();
        for path in &self.added {
            uncommitted.remove(path);
            _ = fs::remove_file(path);
        }
        self.folders.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

/// Windows renames nothing onto a file that is open, as it briefly is in a virus scanner or a viewer that reloads it.
fn rename_patiently(from: &Path, to: &Path) -> io::Result<()> {
    const PAUSE: Duration = Duration::from_millis(50);
    const RETRIES: usize = 20;
    (0..RETRIES).fold(fs::rename(from, to), |result, _| match result {
        Err(error) if is_in_use(&error) => {
            std::thread::sleep(PAUSE);
            fs::rename(from, to)
        }
        done => done,
    })
}

fn overwrite(from: &Path, to: &Path) -> io::Result<()> {
    if !to.symlink_metadata()?.is_file() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    io::copy(&mut File::open(from)?, &mut File::create(to)?).map(drop)
}

fn buffered(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut buffer = BufWriter::new(file);
    write(&mut buffer).and_then(|()| buffer.flush())
}

fn create_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(Path::new(""));
    let mut uncommitted = uncommitted();
    // The files that `tempfile` creates are private to their owner, and an output must not be.
    let new = tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(folder, |path| File::create_new(path))?;
    uncommitted.insert(new.path().to_owned());
    Ok(new)
}

/// Removes the temporary files that killed runs have left in a folder. Those of running processes stay.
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

pub(super) fn write_error(path: &Path, error: io::Error) -> Error {
    Error::io("cannot be written", error).in_file(path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_main_file_that_cannot_be_renamed_leaves_the_source_and_no_sidecars() {
        let folder = tempfile::tempdir().unwrap();
        let main = folder.path().join("a.gltf");
        fs::write(&main, "source").unwrap();
        let mut transaction = Transaction::new(true);
        for sidecar in ["a-2.bin", "maps/wall.png"] {
            transaction.add(&folder.path().join(sidecar), b"sidecar").unwrap();
        }
        let output = Staged::write(&main, &[b"output"]).unwrap();
        // Without its temporary file the last rename fails, after those of the sidecars.
        fs::remove_file(output.temporary.as_ref().unwrap().path()).unwrap();
        transaction.replace(output).unwrap();

        assert!(transaction.commit().unwrap_err().to_string().contains("a.gltf: cannot be written"));
        let left = Vec::from_iter(fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name()));
        assert_eq!(left, ["a.gltf"]);
        assert_eq!(fs::read(&main).unwrap(), b"source");
    }
}
