//! Defines a fuzz target for everything that reads untrusted input. No target may panic.

mod codecs;
mod images;
mod imports;
mod models;
mod settings;

use fastrand::Rng;

/// One function under test, with its seeds and its mutator.
#[derive(Clone, Copy)]
pub struct Target {
    /// The name that the `FUZZ` environment variable selects the target by.
    pub name: &'static str,
    /// Returns valid inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Runs one input, and panics if it finds a bug.
    pub run: fn(&[u8]),
    /// Makes a structure-aware edit of an input, or returns `None` to leave it to a byte-level mutator.
    pub mutate: fn(&[u8], &mut Rng) -> Option<Vec<u8>>,
}

const fn target(name: &'static str, seeds: fn() -> Vec<Vec<u8>>, run: fn(&[u8])) -> Target {
    Target { name, seeds, run, mutate: |_, _| None }
}

/// The list of all fuzz targets.
pub const TARGETS: [Target; 14] = [
    Target { mutate: models::mutate_gltf, ..target("gltf", models::gltf_seeds, models::gltf) },
    target("obj", models::obj_seeds, models::obj),
    target("fbx", imports::fbx_seeds, imports::run),
    target("ply", imports::ply_seeds, imports::run),
    target("stl", imports::stl_seeds, imports::run),
    target("spz", imports::spz_seeds, imports::spz),
    Target { mutate: models::mutate_pipeline, ..target("pipeline", models::pipeline_seeds, models::pipeline) },
    target("draco", models::draco_seeds, models::draco),
    target("vertices", codecs::vertex_seeds, codecs::vertices),
    target("indices", codecs::index_seeds, codecs::indices),
    target("meshlet", codecs::meshlet_seeds, codecs::meshlet),
    target("image", images::seeds, images::run),
    target("encoder", images::encoder_seeds, images::encoder),
    target("config", settings::seeds, settings::run),
];
