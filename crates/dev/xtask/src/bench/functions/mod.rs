//! Benchmarks the functions that have no section of their own against the `meshopt` crate.

mod indices;
mod numbers;
mod shapes;
mod vertices;

use gltfpack_core::order;

use super::model::{Mesh, Model};
use super::scoreboard::Scoreboard;

/// The meshes of each model.
type Meshes = [Vec<Mesh>];

pub(crate) fn run(models: &[Model], repeat: usize) {
    let sources: Vec<Vec<Mesh>> = models.iter().map(|model| model.meshes.clone()).collect();
    let prepare = |mesh: &Mesh| {
        let mut mesh = mesh.welded();
        order::for_vertex_cache(&mut mesh.indices, mesh.positions.len());
        mesh
    };
    let ordered = map_meshes(&sources, prepare);
    let mut scoreboard = Scoreboard::new(repeat);
    vertices::welding(&mut scoreboard, &sources);
    vertices::ordering(&mut scoreboard, &ordered);
    vertices::analysis(&mut scoreboard, &ordered);
    indices::strips(&mut scoreboard, &ordered);
    indices::derived(&mut scoreboard, &ordered);
    shapes::shading(&mut scoreboard, &ordered);
    shapes::simplification(&mut scoreboard, &ordered);
    shapes::clusters(&mut scoreboard, &ordered);
    numbers::conversions(&mut scoreboard, &ordered);
    scoreboard.print(&format!("Functions on one thread, over {} models", models.len()));
}

fn map_meshes<T>(models: &Meshes, prepare: impl Fn(&Mesh) -> T) -> Vec<Vec<T>> {
    models.iter().map(|meshes| meshes.iter().map(&prepare).collect()).collect()
}

fn filter_meshes(models: &Meshes, wanted: impl Fn(&Mesh) -> bool) -> Vec<Vec<Mesh>> {
    models.iter().map(|meshes| meshes.iter().filter(|mesh| wanted(mesh)).cloned().collect()).collect()
}

/// Returns a copy of the indices after a function has changed it in place.
fn edited_indices(mesh: &Mesh, change: impl FnOnce(&mut Vec<u32>)) -> Vec<u32> {
    let mut indices = mesh.indices.clone();
    change(&mut indices);
    indices
}
