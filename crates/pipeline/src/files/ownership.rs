//! Which files on disk are provably part of an earlier output with the same main file.

use std::fs;
use std::path::Path;

use gltfpack_document::References;
use gltfpack_optimize::GENERATOR_PREFIX;
use gltfpack_optimize::export::names::{is_buffer_name, sanitized_path};
use gltfpack_optimize::options::Role;

use super::names::is_owned_name;

/// Returns whether the file at `path` was written in this role beside `main`.
pub(super) fn has_role(path: &Path, main: &Path, role: &Role) -> bool {
    let generator = References::of(path).generator;
    generator.starts_with(GENERATOR_PREFIX) && generator.ends_with(&role.generator_suffix(main))
}

/// Returns the sidecars that the file at `model` refers to and that were written for it.
///
/// Those are buffers that are named after it and have the length that it states, and files whose names have the hash that
/// ties them to `main`. An image under its original name may be the user's own, so it never counts.
pub(super) fn own_sidecars(model: &Path, main: &Path) -> Vec<String> {
    let References { generator, paths, buffers, .. } = References::of(model);
    if !generator.starts_with(GENERATOR_PREFIX) {
        return Vec::new();
    }
    let size = |name: &str| {
        let metadata = model.with_file_name(name).symlink_metadata().ok();
        metadata.filter(fs::Metadata::is_file).map(|file| file.len())
    };
    let is_own_buffer = |(name, length): &(String, u64)| is_buffer_name(model, name) && size(name) == Some(*length);
    let is_own_resource = |name: &String| {
        let read = || size(name).and_then(|_| fs::read(model.with_file_name(name)).ok());
        sanitized_path(name) == *name && !crosses_symlink(model, name) && is_owned_name(main, name, read)
    };
    let buffers = buffers.into_iter().filter(is_own_buffer).map(|(name, _)| name);
    buffers.chain(paths.into_iter().filter(is_own_resource)).collect()
}

/// Returns whether a folder on the path from `model` to its sidecar `name` is a symlink, which could lead anywhere.
pub(super) fn crosses_symlink(model: &Path, name: &str) -> bool {
    let mut folders = Path::new(name).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    folders.any(|folder| model.with_file_name(folder).is_symlink())
}
