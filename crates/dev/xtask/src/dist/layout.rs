//! The order of the functions in the program, which decides how much of it a run holds in memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use gltfpack_testkit::pictures::{embedded, paint, photo, png_file};
use gltfpack_testkit::shapes::{bump, with};
use serde_json::json;

/// Writes the model that `ordered-link.sh` watches the program pack. None if that script cannot work here.
pub(super) fn sample(target: &str, host: &str, built: &Path) -> Result<Option<PathBuf>> {
    // Only there does Rust link with LLD.
    if target != host || target != "x86_64-unknown-linux-gnu" {
        return Ok(None);
    } else if Command::new("valgrind").arg("--version").output().is_err() {
        eprintln!("Without Valgrind the functions stay unordered, and a run takes about 5 MB more memory.");
        return Ok(None);
    }
    let folder = built.join("layout-sample");
    fs::create_dir_all(&folder)?;
    // An image of real size takes other paths, and one that is mostly flat is quick all the same.
    let detail = photo(1024, 128);
    let color = paint(1024, 1024, |x, y| detail.get_pixel_checked(x, y).map_or([90, 120, 150, 255], |texel| texel.0));
    fs::write(folder.join("color.png"), png_file(&color))?;
    let sketch = json!({
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [with(bump(32), json!({ "material": 0 }))] }],
        "materials": [{
            "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } },
            "normalTexture": { "index": 1 },
        }],
        "textures": [{ "source": 0 }, { "source": 1 }],
        "images": [{ "uri": "color.png" }, embedded(&png_file(&photo(64, 64)))],
    });
    fs::write(folder.join("scene.glb"), gltfpack_testkit::glb(&sketch))?;
    Ok(Some(folder.join("scene.glb")))
}
