//! Finding surfaces that lie so close above one another that rounding would merge or swap them, such as a label on a
//! wall or a marking on a road.
//!
//! Some triangles of each connected part are tested against all triangles nearby, in their own mesh and in those that
//! other nodes draw in the rest pose. Each triangle that is found close to one is tested in turn, and so are their
//! neighbours. That way the search spreads over the whole of an overlap.

mod clearance;
mod search;
mod seeds;
mod surface;

use foldhash::HashSet;
use glam::DVec3;
use gltfpack_document::{Document, Id, Mesh};
use rayon::prelude::*;

use super::parts::Parts;
use crate::support::Bounds;
use search::{Drawn, Finding, Instance, MAX_FOLDED_TRIANGLES, Search};
use seeds::Density;
use surface::{Element, Surface};

/// The seeds that all copies but the first of each mesh share. The search spreads to as many of their triangles again.
const COPY_SEEDS: usize = 1 << 14;

/// How the positions of a mesh are rounded.
#[derive(Clone, Copy)]
pub(super) struct Rounding {
    pub(super) origin: DVec3,
    pub(super) step: f64,
    /// No coordinate moves by more than half of this. It is less than the step for positions on a lattice.
    pub(super) precision: f64,
}

/// A triangle, and the step along each axis that keeps it apart from a surface close by.
pub(super) struct Layer {
    pub(super) mesh: Id<Mesh>,
    pub(super) corners: [[f32; 3]; 3],
    pub(super) step: DVec3,
}

/// Returns the triangles that need a finer step than their mesh has. A mesh without a rounding stays as it is.
pub(super) fn find(
    document: &Document,
    parts: &[Vec<Parts>],
    bounds: &[Bounds],
    roundings: &[Option<Rounding>],
) -> Vec<Layer> {
    let part_counts: Vec<usize> = parts.iter().map(|parts| parts.iter().map(Parts::count).sum()).collect();
    let mut instances = Instance::all(document);
    instances.retain(|instance| part_counts[instance.mesh.index()] > 0);
    let drawn_parts: usize = instances.iter().map(|instance| part_counts[instance.mesh.index()]).sum();
    let may_be_folded = document.meshes.iter().map(Mesh::triangle_count).sum::<usize>() <= MAX_FOLDED_TRIANGLES;
    if drawn_parts < 2 && !may_be_folded || roundings.iter().all(Option::is_none) {
        return Vec::new();
    }
    let surface = |(index, mesh): (usize, _)| Surface::new(document, mesh, &parts[index], roundings[index]);
    let surfaces: Vec<Surface> = document.meshes.par_iter().enumerate().map(surface).collect();
    let search = Search::new(&instances, &surfaces, bounds);

    let mut pending = seeds(&instances, &surfaces, Density::new(&surfaces));
    let mut tested: HashSet<Drawn> = HashSet::default();
    let mut copy_budget = COPY_SEEDS;
    let mut layers = Vec::new();
    while !pending.is_empty() {
        let findings: Vec<Finding> =
            pending.par_iter().with_min_len(64).flat_map_iter(|&drawn| search.near(drawn)).collect();
        if !findings.is_empty() {
            tested.extend(&pending);
        }
        pending.clear();
        for Finding { drawn, step } in findings {
            let Instance { mesh, is_first, .. } = instances[drawn.instance];
            let corners = surfaces[mesh.index()].corners(drawn.element).map(Into::into);
            layers.extend(step.map(|step| Layer { mesh, corners, step }));
            if (is_first || copy_budget > 0) && tested.insert(drawn) {
                copy_budget -= usize::from(!is_first);
                pending.push(drawn);
            }
        }
    }
    layers
}

fn seeds(instances: &[Instance], surfaces: &[Surface], density: Density) -> Vec<Drawn> {
    let by_mesh: Vec<Vec<Element>> = surfaces.par_iter().map(|surface| seeds::choose(surface, density)).collect();
    let copies = instances.iter().filter(|instance| !instance.is_first);
    let stride = copies.map(|instance| by_mesh[instance.mesh.index()].len()).sum::<usize>().div_ceil(COPY_SEEDS);
    let of_instance = |(index, instance): (usize, &Instance)| {
        // Each copy takes other seeds, so that together they still cover the mesh.
        let stride = if instance.is_first { 1 } else { stride.max(1) };
        let chosen = by_mesh[instance.mesh.index()].iter().skip(index % stride).step_by(stride);
        chosen.map(move |&element| Drawn { instance: index, element })
    };
    instances.iter().enumerate().flat_map(of_instance).collect()
}
