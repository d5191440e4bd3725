//! Everything that reads a stranger's bytes, as functions that may not panic.

mod codecs;
mod images;
mod models;
mod settings;

use fastrand::Rng;

/// What a fuzzer needs.
#[derive(Clone, Copy)]
pub struct Target {
    /// For `FUZZ`.
    pub name: &'static str,
    /// Valid inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Panics on a fault.
    pub run: fn(&[u8]),
    /// An edit that knows the format. None leaves it to one of the bytes.
    pub mutate: fn(&[u8], &mut Rng) -> Option<Vec<u8>>,
}

const fn target(name: &'static str, seeds: fn() -> Vec<Vec<u8>>, run: fn(&[u8])) -> Target {
    Target { name, seeds, run, mutate: |_, _| None }
}

/// All of them.
pub const TARGETS: [Target; 10] = [
    Target { mutate: models::mutate_gltf, ..target("gltf", models::gltf_seeds, models::gltf) },
    target("obj", models::obj_seeds, models::obj),
    Target { mutate: models::mutate_pipeline, ..target("pipeline", models::pipeline_seeds, models::pipeline) },
    target("draco", models::draco_seeds, models::draco),
    target("vertices", codecs::vertex_seeds, codecs::vertices),
    target("indices", codecs::index_seeds, codecs::indices),
    target("meshlet", codecs::meshlet_seeds, codecs::meshlet),
    target("image", images::seeds, images::run),
    target("encoder", images::encoder_seeds, images::encoder),
    target("config", settings::seeds, settings::run),
];
