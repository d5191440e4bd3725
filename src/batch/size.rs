//! Estimates the size of a model without loading it.

use std::fs;
use std::path::Path;

use gltfpack_document::Folder;
use serde::Deserialize;

use crate::arguments::has_extension;

/// A `.gltf` of this many bytes is not parsed, since it is most of its model or embeds its data.
const LARGE_JSON: u64 = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sidecars {
    buffers: Vec<Sidecar>,
    images: Vec<Sidecar>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sidecar {
    uri: String,
}

/// Returns the approximate size in bytes of a model and the files that it refers to.
///
/// The size only schedules work, so a file that cannot be read or parsed counts as empty.
pub(super) fn estimate(model: &Path, root: Option<&Path>) -> u64 {
    let Ok(folder) = Folder::confined(model, root) else { return 0 };
    let file_size = |path: &Path| path.metadata().ok().filter(fs::Metadata::is_file).map_or(0, |file| file.len());
    let main_size = file_size(model);
    let is_small_json = has_extension(model, "gltf") && (1..LARGE_JSON).contains(&main_size);
    let json = is_small_json.then(|| fs::read(model).ok()).flatten();
    let Sidecars { buffers, images } = json.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    let uris = buffers.iter().chain(&images).map(|sidecar| &sidecar.uri).filter(|uri| !uri.starts_with("data:"));
    let files = uris.filter_map(|uri| folder.locate(&uri.replace("%20", " ")).ok());
    main_size + files.map(|file| file_size(&file.real)).sum::<u64>()
}
