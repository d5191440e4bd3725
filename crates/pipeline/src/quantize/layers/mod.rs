//! Finding surfaces that lie so close above one another that rounding would merge or swap them, such as a label on a
//! wall or a marking on a road.
//!
//! Each connected part is sampled at some points. A sample is tested against the triangles of all other parts nearby,
//! in its own mesh and in those that other nodes draw in the rest pose. A large part that has a conflict is then sampled
//! in every triangle, so that only the triangles at fault are refined.

mod clearance;
mod samples;
mod search;
mod surface;

use foldhash::HashMap;
use glam::DVec3;
use gltfpack_document::{Document, Id, Mesh};
use rayon::prelude::*;

use super::parts::Parts;
use crate::support::{Bounds, group_by};
use samples::{Density, Sample};
use search::{Conflict, Instance, Search};
use surface::Surface;

/// The samples that all copies but the first of each mesh share.
const COPY_SAMPLES: usize = 1 << 14;
/// A part of at most this many triangles is refined as a whole, since a few samples could miss where it overlaps.
const SMALL_PART: usize = 64;

/// How the positions of a mesh are rounded.
#[derive(Clone, Copy)]
pub(super) struct Rounding {
    pub(super) origin: DVec3,
    pub(super) step: f64,
    /// No coordinate moves by more than half of this. It is less than the step for positions on a lattice.
    pub(super) precision: f64,
}

/// A triangle, and the step that keeps it apart from a surface close by.
pub(super) struct Layer {
    pub(super) mesh: Id<Mesh>,
    pub(super) corners: [[f32; 3]; 3],
    pub(super) step: f64,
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
    if drawn_parts < 2 || roundings.iter().all(Option::is_none) {
        return Vec::new();
    }
    let surface = |(index, mesh): (usize, _)| Surface::new(document, mesh, &parts[index], roundings[index]);
    let surfaces: Vec<Surface> = document.meshes.par_iter().enumerate().map(surface).collect();
    let search = Search::new(&instances, &surfaces, bounds);

    let mut conflicts = search_all_parts(&search, Density::new(part_counts.iter().sum()));
    let mut only_instance = HashMap::default();
    for (index, instance) in instances.iter().enumerate() {
        only_instance.entry(instance.mesh).and_modify(|only| *only = None).or_insert(Some(index));
    }
    // The copies of a mesh overlap others in different places, so their parts are refined as a whole too.
    let searchable = |part: &Part| only_instance[&part.mesh].filter(|_| part.triangles.len() > SMALL_PART);
    for part in parts_of(&conflicts, &surfaces) {
        let Some(instance) = searchable(&part) else { continue };
        let surface = &surfaces[part.mesh.index()];
        let samples =
            part.triangles.par_iter().flat_map_iter(|&triangle| samples::cover(surface, part.primitive, triangle));
        conflicts.par_extend(samples.flat_map_iter(|sample| search.conflicts_at(instance, &sample)));
    }

    let layer = |mesh: Id<Mesh>, primitive: usize, triangle: u32, step: f64| {
        let list = &surfaces[mesh.index()].lists[primitive];
        Layer { mesh, corners: list.corners(&list.triangles[triangle as usize]).map(Into::into), step }
    };
    let mut layers = Vec::from_iter(conflicts.iter().map(|own| layer(own.mesh, own.primitive, own.triangle, own.step)));
    for part in parts_of(&conflicts, &surfaces).into_iter().filter(|part| searchable(part).is_none()) {
        layers.extend(part.triangles.iter().map(|&triangle| layer(part.mesh, part.primitive, triangle, part.step)));
    }
    layers
}

fn search_all_parts(search: &Search, density: Density) -> Vec<Conflict> {
    let samples: Vec<Vec<Sample>> =
        search.surfaces.par_iter().map(|surface| samples::spread(surface, density)).collect();
    let copies = search.instances.iter().filter(|instance| !instance.is_first);
    let stride = copies.map(|instance| samples[instance.mesh.index()].len()).sum::<usize>().div_ceil(COPY_SAMPLES);
    let of_instance = |(index, instance): (usize, &Instance)| {
        // Each copy takes other samples, so that together they still cover the mesh.
        let stride = if instance.is_first { 1 } else { stride.max(1) };
        let chosen = samples[instance.mesh.index()].par_iter().skip(index % stride).step_by(stride);
        chosen.with_min_len(256).flat_map_iter(move |sample| search.conflicts_at(index, sample))
    };
    search.instances.par_iter().enumerate().flat_map(of_instance).collect()
}

/// A connected part that has conflicts, with the finest step that they need.
struct Part {
    mesh: Id<Mesh>,
    primitive: usize,
    triangles: Vec<u32>,
    step: f64,
}

fn parts_of(conflicts: &[Conflict], surfaces: &[Surface]) -> Vec<Part> {
    let of_primitive = |conflicts: Vec<&Conflict>| {
        let Conflict { mesh, primitive, .. } = *conflicts[0];
        let list = &surfaces[mesh.index()].lists[primitive];
        let part_of = |triangle: u32| list.parts.of_vertex(list.triangles[triangle as usize][0]);
        let mut steps = vec![f64::INFINITY; list.parts.count()];
        for conflict in conflicts {
            let step = &mut steps[part_of(conflict.triangle) as usize];
            *step = step.min(conflict.step);
        }
        let step_of = |triangle: u32| steps[part_of(triangle) as usize];
        let triangles = (0..list.triangles.len() as u32).filter(|&triangle| step_of(triangle).is_finite());
        let parts = group_by(triangles.map(|triangle| (part_of(triangle), triangle))).into_iter();
        Vec::from_iter(parts.map(|triangles| Part { mesh, primitive, step: step_of(triangles[0]), triangles }))
    };
    let by_primitive = group_by(conflicts.iter().map(|conflict| ((conflict.mesh, conflict.primitive), conflict)));
    by_primitive.into_par_iter().flat_map_iter(of_primitive).collect()
}
