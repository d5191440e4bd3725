//! The functions that have no section of their own, beside the `meshopt` crate's.

mod indices;
mod numbers;
mod shapes;
mod vertices;

use gltfpack_core::order;

use super::contest::Contests;
use super::model::{Mesh, Model};

/// The meshes of each model.
type Meshes = [Vec<Mesh>];

pub(crate) fn run(models: &[Model], repeat: usize) {
    let sources: Vec<Vec<Mesh>> = models.iter().map(|model| model.meshes.clone()).collect();
    let prepare = |mesh: &Mesh| {
        let mut mesh = mesh.welded();
        order::for_vertex_cache(&mut mesh.indices, mesh.positions.len());
        mesh
    };
    let ordered = each(&sources, prepare);
    let mut contests = Contests::new(repeat);
    vertices::welding(&mut contests, &sources);
    vertices::ordering(&mut contests, &ordered);
    vertices::analysis(&mut contests, &ordered);
    indices::strips(&mut contests, &ordered);
    indices::further(&mut contests, &ordered);
    shapes::shading(&mut contests, &ordered);
    shapes::thinning(&mut contests, &ordered);
    shapes::clusters(&mut contests, &ordered);
    numbers::all(&mut contests, &ordered);
    contests.print(&format!("Functions on one thread, over {} models", models.len()));
}

fn each<T>(models: &Meshes, prepare: impl Fn(&Mesh) -> T) -> Vec<Vec<T>> {
    models.iter().map(|meshes| meshes.iter().map(&prepare).collect()).collect()
}

fn only(models: &Meshes, wanted: impl Fn(&Mesh) -> bool) -> Vec<Vec<Mesh>> {
    models.iter().map(|meshes| meshes.iter().filter(|mesh| wanted(mesh)).cloned().collect()).collect()
}

/// A copy of the indices, after a function that works in place.
fn changed(mesh: &Mesh, change: impl FnOnce(&mut Vec<u32>)) -> Vec<u32> {
    let mut indices = mesh.indices.clone();
    change(&mut indices);
    indices
}
