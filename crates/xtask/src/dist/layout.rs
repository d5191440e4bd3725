//! The order of the functions in the program, which decides how much of it a run holds in memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use gltfpack_testkit::pictures::{embedded, photo, png_file};
use gltfpack_testkit::shapes::{bump, with};
use serde_json::json;

/// Writes the model that `ordered-link.sh` watches the program pack. None if that script cannot work here.
pub(super) fn sample(target: &str, host: &str, folder: &Path) -> Result<Option<PathBuf>> {
    // Only there does Rust link with LLD.
    if target != host || target != "x86_64-unknown-linux-gnu" {
        return Ok(None);
    } else if Command::new("valgrind").arg("--version").output().is_err() {
        eprintln!("Without Valgrind the functions stay unordered, and a run takes about 6 MB more memory.");
        return Ok(None);
    }
    // The larger image takes several tasks, and several blocks of Zstandard.
    let images = [384, 64].map(|side| embedded(&png_file(&photo(side, side))));
    let model = gltfpack_testkit::glb(&json!({
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [with(bump(32), json!({ "material": 0 }))] }],
        "materials": [{
            "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } },
            "normalTexture": { "index": 1 },
        }],
        "textures": [{ "source": 0 }, { "source": 1 }],
        "images": images,
    }));
    let path = folder.join("layout-sample.glb");
    fs::create_dir_all(folder)?;
    fs::write(&path, model)?;
    Ok(Some(path))
}
