//! The library's API, as a dependent program uses it.

mod errors;
mod in_memory;
mod options;

use gltfpack_testkit::shapes::{bump, with};
use gltfpack_testkit::{glb, png};
use serde_json::{Value, json};

/// A scene of one textured mesh.
fn scene() -> Value {
    json!({
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [with(bump(16), json!({ "material": 0 }))] }],
        "materials": [{ "emissiveTexture": { "index": 0 } }],
        "textures": [{ "source": 0 }],
        "images": [png(16, [200, 100, 0])],
    })
}

/// The scene as a GLB, with `changes` applied.
fn model(changes: Value) -> Vec<u8> {
    glb(&with(scene(), changes))
}
