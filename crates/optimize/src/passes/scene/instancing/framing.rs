//! Keeping the bounds that viewers frame a scene by.
//!
//! `<model-viewer>` and PlayCanvas take the bounds of an instanced mesh from its node alone. So the node of each batch
//! takes the place of one of its copies, and the few other copies that decide the scene's bounding box and bounding
//! sphere stay ordinary nodes. In a scene of just one mesh, the node enlarges the mesh to that sphere instead.

use glam::{DMat4, DVec3, Vec3};
use gltfpack_document::{Document, Hierarchy, Id, Mesh, Node, Trs};
use rayon::prelude::*;

use crate::analysis::{bind_matrices, mesh_reach, shown};
use crate::passes::scene::anchors::{Frame, Placement};
use crate::support::Bounds;

/// The bounds may be off by this ratio of the scene, which is half a pixel of a picture of 1,000.
const TOLERANCE: f64 = 5e-4;
/// Of the meshes whose boxes reach farthest, this many are measured vertex by vertex.
const MEASURED: usize = 32;
/// Scales that differ by this ratio are equal but for rounding.
const UNIFORM: f64 = 1e-6;

/// Copies of one mesh in one frame, each with its transform there. All or none of them are mirrored.
pub(super) type Batch<'a> = Vec<(&'a Placement, Trs)>;

/// A mesh where it is drawn at rest.
struct Drawn<'a> {
    mesh: Id<Mesh>,
    to_world: &'a DMat4,
    bounds: Bounds,
    /// Its batch and its index there, as long as it is to become an instance that viewers leave out of the bounds.
    instance: Option<(usize, usize)>,
}

/// What a point is measured by.
#[derive(Clone, Copy)]
enum Measure {
    Along(DVec3),
    DistanceFrom(DVec3),
}

/// Removes the copies that must stay nodes. Returns each batch that is left, with the transform for its node.
pub(super) fn arrange<'a>(document: &Document, mut batches: Vec<Batch<'a>>) -> Vec<(Batch<'a>, Trs)> {
    if batches.is_empty() {
        return Vec::new();
    }
    let hierarchy = Hierarchy::new(&document.nodes);
    let world = mesh_matrices(document, &hierarchy);
    let mut drawn = all_drawn(document, &batches, &world, &shown(document, &hierarchy));
    let is_at_root = |batch: &Batch| matches!(batch[0].0.frame, Frame::World(_));
    if drawn.iter().all(|own| own.mesh == drawn[0].mesh) && batches.iter().all(is_at_root) {
        let Sphere { centre, scale } = Sphere::around(document, &drawn);
        let own_centre = mesh_reach(&document.meshes[drawn[0].mesh]).centre();
        let enlarged = |batch: Batch<'a>| {
            let scale = DVec3::splat(scale).copysign(batch[0].1.scale);
            (batch, centred(Trs { scale, ..Trs::IDENTITY }, own_centre, centre))
        };
        return batches.into_iter().map(enlarged).collect();
    }

    let tolerance = TOLERANCE * drawn.iter().map(|own| own.bounds).collect::<Bounds>().extent();
    let mut nodes: Vec<Option<Trs>> = vec![None; batches.len()];
    let mut removed = Vec::new();
    let mut reach_along = |measure: Measure| {
        let seen = measure.farthest(document, &drawn, |own| own.instance.is_none());
        let seen = seen.map_or(f64::NEG_INFINITY, |(reach, _)| reach);
        let Some((reach, index)) = measure.farthest(document, &drawn, |own| own.instance.is_some()) else {
            return seen;
        };
        if let Some((batch, copy)) = drawn[index].instance.take_if(|_| reach > seen + tolerance) {
            match as_node(&batches[batch], copy).filter(|_| nodes[batch].is_none()) {
                Some(transform) => nodes[batch] = Some(transform),
                None => removed.push((batch, copy)),
            }
        }
        reach.max(seen)
    };
    let centre = box_centre(&mut reach_along);
    reach_along(Measure::DistanceFrom(centre));

    removed.sort_unstable();
    removed.into_iter().rev().for_each(|(batch, copy)| _ = batches[batch].remove(copy));
    let with_node = |(batch, node): (Batch<'a>, Option<Trs>)| {
        let transform = node.or_else(|| as_node(&batch, 0)).unwrap_or_else(|| inside(document, &batch[0]));
        (batch, transform)
    };
    batches.into_iter().zip(nodes).filter(|(batch, _)| batch.len() > 1).map(with_node).collect()
}

/// The matrix that each node draws its mesh with at rest. The first joint of a skin stands for all.
fn mesh_matrices(document: &Document, hierarchy: &Hierarchy) -> Vec<DMat4> {
    let mut world = hierarchy.world_matrices(&document.nodes);
    let of_skins = Vec::from_iter(document.skins.iter().map(|skin| bind_matrices(skin, &world).next()));
    for (matrix, node) in world.iter_mut().zip(document.nodes.iter()) {
        *matrix = node.skin.and_then(|skin| of_skins[skin.index()]).unwrap_or(*matrix);
    }
    world
}

fn all_drawn<'a>(document: &Document, batches: &[Batch], world: &'a [DMat4], shown: &[bool]) -> Vec<Drawn<'a>> {
    let reaches: Vec<Bounds> = document.meshes.par_iter().map(mesh_reach).collect();
    let mut instances = vec![None; document.nodes.len()];
    for (number, batch) in batches.iter().enumerate() {
        batch.iter().enumerate().for_each(|(copy, (own, _))| instances[own.node.index()] = Some((number, copy)));
    }
    let drawn = |(id, node): (Id<Node>, &Node)| {
        let mesh = node.mesh.filter(|_| shown[id.index()])?;
        let to_world = &world[id.index()];
        Some(Drawn {
            mesh,
            to_world,
            bounds: reaches[mesh.index()].transformed(to_world),
            instance: instances[id.index()],
        })
    };
    document.nodes.entries().filter_map(drawn).collect()
}

fn box_centre(mut reach_along: impl FnMut(Measure) -> f64) -> DVec3 {
    DVec3::AXES.map(|axis| (reach_along(Measure::Along(axis)) - reach_along(Measure::Along(-axis))) / 2.0).into()
}

impl Measure {
    fn of_box(self, Bounds { min, max }: Bounds) -> f64 {
        match self {
            Self::Along(direction) => min.dot(direction).max(max.dot(direction)),
            Self::DistanceFrom(centre) => (min - centre).abs().max((max - centre).abs()).length(),
        }
    }

    fn of_mesh(self, mesh: &Mesh, to_world: &DMat4) -> f64 {
        let of_point = |&point: &[f32; 3]| self.of_box(Bounds::at(to_world.transform_point3(Vec3::from(point).into())));
        let streams = mesh.primitives.iter().filter_map(|primitive| primitive.geometry.positions());
        let of_streams = streams.map(|stream| stream.vectors().iter().map(of_point).fold(f64::NEG_INFINITY, f64::max));
        of_streams.fold(f64::NEG_INFINITY, f64::max)
    }

    /// Returns the greatest measure of a vertex among the meshes that `counts`, and the index of that mesh.
    fn farthest(self, document: &Document, drawn: &[Drawn], counts: impl Fn(&Drawn) -> bool) -> Option<(f64, usize)> {
        let counted = drawn.iter().enumerate().filter(|(_, own)| counts(own) && !own.bounds.is_empty());
        // The farthest boxes so far, the farthest first.
        let mut by_box: Vec<(f64, usize)> = Vec::with_capacity(MEASURED + 1);
        for (index, own) in counted {
            let limit = self.of_box(own.bounds);
            if by_box.get(MEASURED - 1).is_none_or(|&(least, _)| limit > least) {
                by_box.insert(by_box.partition_point(|&(other, _)| other >= limit), (limit, index));
                by_box.truncate(MEASURED);
            }
        }
        let mut best: Option<(f64, usize)> = None;
        for (limit, index) in by_box {
            if best.is_some_and(|(reach, _)| reach >= limit) {
                break;
            }
            let reach = self.of_mesh(&document.meshes[drawn[index].mesh], drawn[index].to_world);
            best = best.filter(|&(best, _)| best >= reach).or(Some((reach, index)));
        }
        best
    }
}

/// The transform of a copy, if the others can be instances below it. An uneven scale would shear those that are turned.
fn as_node(batch: &Batch, copy: usize) -> Option<Trs> {
    let own = batch[copy].1;
    let sizes = own.scale.abs();
    if sizes.max_element() - sizes.min_element() <= UNIFORM * sizes.max_element() {
        return Some(Trs { scale: DVec3::splat(sizes.x).copysign(own.scale), ..own });
    }
    batch.iter().all(|(_, other)| other.rotation == own.rotation).then_some(own)
}

/// A transform with an even scale that keeps the mesh inside the box of a copy.
fn inside(document: &Document, &(placement, own): &(&Placement, Trs)) -> Trs {
    let scale = DVec3::splat(own.scale.abs().min_element()).copysign(own.scale);
    centred(Trs { scale, ..own }, mesh_reach(&document.meshes[placement.mesh]).centre(), placement.bounds.centre())
}

/// The bounding sphere of the copies of one mesh.
struct Sphere {
    centre: DVec3,
    /// Its radius over that of the mesh.
    scale: f64,
}

impl Sphere {
    fn around(document: &Document, copies: &[Drawn]) -> Self {
        let reach = |measure: Measure| measure.farthest(document, copies, |_| true).map_or(0.0, |(reach, _)| reach);
        let centre = box_centre(reach);
        let mesh = &document.meshes[copies[0].mesh];
        let own_radius = Measure::DistanceFrom(mesh_reach(mesh).centre()).of_mesh(mesh, &DMat4::IDENTITY);
        Self { centre, scale: reach(Measure::DistanceFrom(centre)) / own_radius }
    }
}

/// Gives `trs` the translation that takes `point` to `target`.
fn centred(trs: Trs, point: DVec3, target: DVec3) -> Trs {
    Trs { translation: target - trs.matrix().transform_vector3(point), ..trs }
}
