//! Everything that touches the file system. The Cargo feature `fs` enables this module.

mod boundary;
mod file;
mod folder;
mod letter_case;
mod references;

use std::path::Path;

pub use folder::{Folder, Located};
pub use references::References;

use crate::{Error, Input, Limits, Result, Source, read};

/// Reads a `.gltf`, `.glb` or `.vrm` file and the files that it references, within the default [`Limits`].
///
/// The model may only reference files in its own folder, as [`Folder::beside`] describes.
///
/// # Errors
/// Fails as [`read()`] does, or if the file cannot be opened. The error names the file.
pub fn read_file(path: &Path) -> Result<Input> {
    let source = Source::open(path).map_err(Error::from);
    let input = source.and_then(|source| read(source, &Folder::beside(path), &Limits::default()));
    input.map_err(|error| error.in_file(path.display()))
}
