//! Writing the files of an output without harm to any other file.

mod commit;
mod folders;
mod names;
mod neighbours;
mod ownership;
mod paths;
mod staged;

use std::fs;
use std::path::Path;

use gltfpack_document::Result;

pub(crate) use commit::commit;
pub use folders::lock_folder;
#[cfg(feature = "process")]
pub use folders::set_folder_time;
pub(crate) use neighbours::Neighbours;
pub(crate) use paths::{OutputPaths, folder_uri};
pub(crate) use staged::Staged;
#[cfg(feature = "process")]
pub(crate) use staged::UNCOMMITTED;
pub use staged::remove_leftovers;

pub(crate) fn create_parent_folder(file: &Path) -> Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| staged::write_error(file, error))
}

/// Returns the folder that holds `path`, which is the working folder for a bare name.
fn parent_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Returns whether the file at `path` has exactly these bytes.
fn has_content(path: &Path, bytes: &[u8]) -> bool {
    let same_size = path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == bytes.len() as u64);
    same_size && fs::read(path).is_ok_and(|content| content == bytes)
}
