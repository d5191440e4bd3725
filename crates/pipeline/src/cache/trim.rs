//! Keeping the cache within its limit.

use std::cmp::Reverse;
use std::fs::{self, DirEntry};
use std::path::Path;

use super::Key;
use crate::files;

/// Removes the least recently used entries. Failures are ignored, since another process may be removing them too.
pub(super) fn to_limit(folder: &Path, limit: u64) {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let describe = |file: DirEntry| {
        // A file whose name is not a key does not belong to the cache.
        Key::from_hex(file.file_name().as_encoded_bytes()).ok()?;
        let metadata = file.metadata().ok()?;
        Some((Reverse(metadata.modified().ok()?), metadata.len(), file.path()))
    };
    let mut entries = Vec::new();
    for subfolder in list(folder).map(|subfolder| subfolder.path()) {
        files::remove_leftovers(&subfolder);
        entries.extend(list(&subfolder).filter_map(describe));
    }
    entries.sort();
    let mut total = 0;
    for (_, size, path) in entries {
        total += size;
        if total > limit {
            _ = fs::remove_file(path);
        }
    }
}
