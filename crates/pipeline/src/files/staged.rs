//! A file that is complete but not yet in its place.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use gltfpack_document::{Error, Result};
use tempfile::NamedTempFile;

const PREFIX: &str = ".gltfpack-";
const SUFFIX: &str = ".tmp";
/// Far longer than it takes to lock a new file.
const LOCKING_TIME: Duration = Duration::from_secs(10);

/// Dropping it removes the temporary file.
pub(crate) struct Staged {
    /// It is locked, which tells it from one that a killed run has left. None for a pipe or a device, which has had
    /// its bytes already: renaming would replace the device itself.
    temporary: Option<NamedTempFile>,
    target: PathBuf,
}

impl Staged {
    pub(crate) fn write(path: &Path, parts: &[&[u8]]) -> Result<Self> {
        Self::fill(path, |file| parts.iter().try_for_each(|part| file.write_all(part)))
    }

    pub(super) fn fill(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self> {
        // A link stays a link, and the file behind it is replaced.
        let target = if path.is_symlink() { path.canonicalize().ok() } else { None }.unwrap_or_else(|| path.to_owned());
        let buffered = |file: &File| {
            let mut buffer = BufWriter::new(file);
            write(&mut buffer).and_then(|()| buffer.flush())
        };
        let temporary = match path.metadata() {
            Ok(existing) if !existing.is_file() => {
                File::create(path).and_then(|device| buffered(&device)).map(|()| None)
            }
            existing => {
                create_beside(&target, existing.ok()).and_then(|new| buffered(new.as_file()).map(|()| Some(new)))
            }
        };
        Ok(Self { temporary: temporary.map_err(|error| failure(path, &error))?, target })
    }

    pub(crate) fn commit(self) -> Result<()> {
        let renamed = self.temporary.map_or(Ok(()), |temporary| temporary.persist(&self.target).map(drop));
        renamed.map_err(|error| failure(&self.target, &error.error))
    }
}

fn create_beside(target: &Path, existing: Option<fs::Metadata>) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(Path::new(""));
    // The library's own files are private to their owner, and an output must not be.
    let new = tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(folder, |path| File::create_new(path))?;
    // Where there are no locks, no leftover can be locked and removed either.
    _ = new.as_file().lock();
    existing.map_or(Ok(()), |existing| new.as_file().set_permissions(existing.permissions()))?;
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
