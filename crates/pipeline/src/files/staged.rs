//! A file that is complete but not yet in its place.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gltfpack_document::{Error, Result};
use tempfile::TempPath;

/// Dropping it removes the temporary file.
pub(crate) struct Staged {
    /// None for a pipe or a device, which has had its bytes already: renaming would replace the device itself.
    temporary: Option<TempPath>,
    target: PathBuf,
}

impl Staged {
    pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<Self> {
        // A link stays a link, and the file behind it is replaced.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let temporary = match path.metadata() {
            Ok(existing) if !existing.is_file() => fs::write(path, bytes).map(|()| None),
            existing => write_beside(&target, bytes, existing.ok()).map(Some),
        };
        Ok(Self { temporary: temporary.map_err(|error| failure(path, &error))?, target })
    }

    pub(crate) fn commit(self) -> Result<()> {
        let renamed = self.temporary.map_or(Ok(()), |temporary| temporary.persist(&self.target));
        renamed.map_err(|error| failure(&self.target, &error.error))
    }
}

fn write_beside(target: &Path, bytes: &[u8], existing: Option<fs::Metadata>) -> io::Result<TempPath> {
    let folder = target.parent().unwrap_or(Path::new(""));
    // The library's own files are private to their owner, and an output must not be.
    let temporary = tempfile::Builder::new().prefix(".gltfpack-").make_in(folder, |path| fs::File::create_new(path))?;
    let (mut file, path) = temporary.into_parts();
    file.write_all(bytes)?;
    existing.map_or(Ok(()), |existing| file.set_permissions(existing.permissions()))?;
    Ok(path)
}

pub(super) fn failure(path: &Path, error: &io::Error) -> Error {
    Error::new(format_args!("cannot be written: {error}")).in_file(path.display())
}
