//! Keeping the cache within its limit.

use std::cmp::Reverse;
use std::fs::{self, DirEntry};
use std::path::Path;

use super::Key;
use crate::files;

/// Removes the entries that were used longest ago. Another process may be at it too, so failures mean nothing.
pub(super) fn to(folder: &Path, limit: u64) {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let describe = |file: DirEntry| {
        // Whatever else is in the folder is not ours to remove.
        Key::from_hex(file.file_name().as_encoded_bytes()).ok()?;
        let metadata = file.metadata().ok()?;
        Some((Reverse(metadata.modified().ok()?), metadata.len(), file.path()))
    };
    let mut entries = Vec::new();
    for shelf in list(folder).map(|shelf| shelf.path()) {
        files::remove_leftovers(&shelf);
        entries.extend(list(&shelf).filter_map(describe));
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
