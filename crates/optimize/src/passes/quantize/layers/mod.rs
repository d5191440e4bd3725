//! Finds surfaces that are so close together that quantization would make them z-fight, such as a decal on a wall or a
//! marking on a road.
//!
//! Seed triangles from each connected component are tested against all nearby triangles, both in their own mesh and in
//! the meshes that other nodes draw in the rest pose. Each triangle found close to one is tested in turn, and so are
//! its neighbours, so the search flood-fills each overlap.

mod clearance;
mod search;
mod seeds;
mod surface;

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use glam::DVec3;
use gltfpack_document::{Document, Id, Mesh};
use rayon::prelude::*;

use super::components::Components;
use crate::support::Bounds;
use search::{Hit, Instance, InstanceElement, MAX_SELF_TEST_TRIANGLES, Search};
use seeds::SeedDensity;
use surface::{Element, Surface};

/// All instances except the first of each mesh share this many seeds. The search may spread to as many more of their
/// triangles.
const INSTANCE_SEEDS: usize = 1 << 14;

/// The quantization grid of a mesh's positions.
#[derive(Clone, Copy)]
pub(super) struct Rounding {
    pub(super) origin: DVec3,
    pub(super) step: f64,
    /// No coordinate moves by more than half of this. It is less than the step if the positions already lie on the
    /// grid.
    pub(super) precision: f64,
}

/// A triangle, and the step along each axis that keeps it apart from a nearby surface.
pub(super) struct Layer {
    pub(super) mesh: Id<Mesh>,
    pub(super) corners: [[f32; 3]; 3],
    pub(super) step: DVec3,
}

/// Returns the triangles that need a finer step than their mesh has, and calls `on_overlap` with the corners of all
/// that lie close to another. Both come in any order. A mesh without a rounding is not quantized.
pub(super) fn find(
    document: &Document,
    components: &[Vec<Components>],
    bounds: &[Bounds],
    roundings: &[Option<Rounding>],
    mut on_overlap: impl FnMut([[f32; 3]; 3]),
) -> Vec<Layer> {
    let component_counts: Vec<usize> =
        components.iter().map(|components| components.iter().map(Components::count).sum()).collect();
    let mut instances = Instance::all(document);
    instances.retain(|instance| component_counts[instance.mesh.index()] > 0);
    let drawn_components: usize = instances.iter().map(|instance| component_counts[instance.mesh.index()]).sum();
    let may_overlap_itself = document.meshes.iter().map(Mesh::triangle_count).sum::<usize>() <= MAX_SELF_TEST_TRIANGLES;
    if drawn_components < 2 && !may_overlap_itself || roundings.iter().all(Option::is_none) {
        return Vec::new();
    }
    let surface = |(index, mesh): (usize, _)| Surface::new(document, mesh, &components[index], roundings[index]);
    let surfaces: Vec<Surface> = document.meshes.par_iter().enumerate().map(surface).collect();
    let mut search = Search::new(&instances, &surfaces, bounds);

    let mut pending = seeds(&instances, &surfaces, SeedDensity::new(&surfaces));
    let mut tested: HashSet<InstanceElement> = HashSet::default();
    let mut instance_budget = INSTANCE_SEEDS;
    // In a stack of layers, each triangle is hit many times.
    let mut steps: HashMap<InstanceElement, Option<DVec3>> = HashMap::default();
    while !pending.is_empty() {
        let batch = std::mem::take(&mut pending);
        search.near_any(&batch, |Hit { drawn, step }| match steps.entry(drawn) {
            Entry::Occupied(mut finest) => _ = finest.insert(step.into_iter().chain(*finest.get()).reduce(DVec3::min)),
            Entry::Vacant(first) => {
                first.insert(step);
                pending.push(drawn);
            }
        });
        if !pending.is_empty() {
            tested.extend(batch);
        }
        pending.retain(|drawn| {
            let is_first = instances[drawn.instance].is_first;
            let spreads = (is_first || instance_budget > 0) && !tested.contains(drawn);
            instance_budget -= usize::from(spreads && !is_first);
            spreads
        });
    }
    let layer = |(drawn, step): (InstanceElement, Option<DVec3>)| {
        let mesh = instances[drawn.instance].mesh;
        let corners = surfaces[mesh.index()].corners(drawn.element).map(Into::into);
        on_overlap(corners);
        Some(Layer { mesh, corners, step: step? })
    };
    steps.into_iter().filter_map(layer).collect()
}

fn seeds(instances: &[Instance], surfaces: &[Surface], density: SeedDensity) -> Vec<InstanceElement> {
    let by_mesh: Vec<Vec<Element>> = surfaces.par_iter().map(|surface| seeds::choose(surface, density)).collect();
    let copies = instances.iter().filter(|instance| !instance.is_first);
    let stride = copies.map(|instance| by_mesh[instance.mesh.index()].len()).sum::<usize>().div_ceil(INSTANCE_SEEDS);
    let of_instance = |(index, instance): (usize, &Instance)| {
        // Each instance takes different seeds, so that together they still cover the mesh.
        let stride = if instance.is_first { 1 } else { stride.max(1) };
        let chosen = by_mesh[instance.mesh.index()].iter().skip(index % stride).step_by(stride);
        chosen.map(move |&element| InstanceElement { instance: index, element })
    };
    instances.iter().enumerate().flat_map(of_instance).collect()
}
