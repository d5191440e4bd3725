//! How large a model is, without reading it.

use std::fs;
use std::path::Path;

use gltfpack_document::Folder;
use serde::Deserialize;

use crate::arguments::has_extension;

/// The JSON of a larger file is most of its model, or holds it.
const SMALL_JSON: u64 = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Files {
    buffers: Vec<Link>,
    images: Vec<Link>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Link {
    uri: String,
}

/// About the bytes of a model and of the files that it names. It only orders work, so what is odd counts as nothing.
pub(super) fn of(path: &Path, root: Option<&Path>) -> u64 {
    let Ok(folder) = Folder::confined(path, root) else { return 0 };
    let size = |path: &Path| path.metadata().ok().filter(fs::Metadata::is_file).map_or(0, |file| file.len());
    let own = size(path);
    let json = (has_extension(path, "gltf") && (1..SMALL_JSON).contains(&own)).then(|| fs::read(path).ok()).flatten();
    let Files { buffers, images } = json.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
    let links = buffers.iter().chain(&images).filter(|link| !link.uri.starts_with("data:"));
    own + links
        .filter_map(|link| folder.locate(&link.uri.replace("%20", " ")).ok())
        .map(|file| size(&file.real))
        .sum::<u64>()
}
