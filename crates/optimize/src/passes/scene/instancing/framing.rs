//! Preserves the bounds that viewers use to frame a scene with their camera.
//!
//! `<model-viewer>` and PlayCanvas compute the bounds of an instanced mesh from its node alone. So the node of each
//! batch takes the transform of one of its copies, and the few other copies that determine the scene's bounding box and
//! bounding sphere remain ordinary nodes. If the scene has only one mesh, the node scales it up to that sphere instead.

use glam::{DMat4, DVec3, Vec3};
use gltfpack_document::{Document, Hierarchy, Id, Mesh, Node, Trs};
use rayon::prelude::*;

use crate::analysis::{bind_matrices, mesh_reach, shown};
use crate::passes::scene::partition::{Placement, RigidGroup};
use crate::support::Bounds;

/// The bounds may be off by this ratio of the scene's extent, which is half a pixel in an image 1,000 pixels wide.
const TOLERANCE: f64 = 5e-4;
/// This many meshes, those whose bounding boxes extend farthest, are measured vertex by vertex.
const MAX_MEASURED_MESHES: usize = 32;
/// A scale whose components differ by at most this ratio is uniform except for rounding.
const UNIFORM_SCALE_TOLERANCE: f64 = 1e-6;

/// The copies of one mesh in one rigid group, each with its transform in that group. Either all or none are mirrored.
pub(super) type Batch<'a> = Vec<(&'a Placement, Trs)>;

/// A mesh as it is drawn in the rest pose.
struct DrawnMesh<'a> {
    mesh: Id<Mesh>,
    to_world: &'a DMat4,
    bounds: Bounds,
    /// The batch and the index in it, while the mesh is to become an instance that viewers leave out of the bounds.
    instance: Option<(usize, usize)>,
}

/// A way to measure how far out a point lies.
#[derive(Clone, Copy)]
enum Measure {
    Along(DVec3),
    DistanceFrom(DVec3),
}

/// Removes the copies that must remain nodes, and returns each remaining batch with the transform for its node.
pub(super) fn arrange<'a>(document: &Document, mut batches: Vec<Batch<'a>>) -> Vec<(Batch<'a>, Trs)> {
    if batches.is_empty() {
        return Vec::new();
    }
    let hierarchy = Hierarchy::new(&document.nodes);
    let world = mesh_matrices(document, &hierarchy);
    let mut drawn = drawn_meshes(document, &batches, &world, &shown(document, &hierarchy));
    let is_at_root = |batch: &Batch| matches!(batch[0].0.rigid_group, RigidGroup::Roots(_));
    if drawn.iter().all(|entry| entry.mesh == drawn[0].mesh) && batches.iter().all(is_at_root) {
        let BoundingSphere { centre, scale } = BoundingSphere::around(document, &drawn);
        let mesh_centre = mesh_reach(&document.meshes[drawn[0].mesh]).centre();
        let enlarged = |batch: Batch<'a>| {
            let scale = DVec3::splat(scale).copysign(batch[0].1.scale);
            (batch, centred(Trs { scale, ..Trs::IDENTITY }, mesh_centre, centre))
        };
        return batches.into_iter().map(enlarged).collect();
    }

    let tolerance = TOLERANCE * drawn.iter().map(|entry| entry.bounds).collect::<Bounds>().extent();
    let mut nodes: Vec<Option<Trs>> = vec![None; batches.len()];
    let mut removed = Vec::new();
    let mut max_along = |measure: Measure| {
        let visible = measure.farthest(document, &drawn, |entry| entry.instance.is_none());
        let visible = visible.map_or(f64::NEG_INFINITY, |(distance, _)| distance);
        let Some((distance, index)) = measure.farthest(document, &drawn, |entry| entry.instance.is_some()) else {
            return visible;
        };
        if let Some((batch, copy)) = drawn[index].instance.take_if(|_| distance > visible + tolerance) {
            match node_transform_of_copy(&batches[batch], copy).filter(|_| nodes[batch].is_none()) {
                Some(transform) => nodes[batch] = Some(transform),
                None => removed.push((batch, copy)),
            }
        }
        distance.max(visible)
    };
    let centre = box_centre(&mut max_along);
    max_along(Measure::DistanceFrom(centre));

    removed.sort_unstable();
    removed.into_iter().rev().for_each(|(batch, copy)| _ = batches[batch].remove(copy));
    let with_node = |(batch, node): (Batch<'a>, Option<Trs>)| {
        let transform = node
            .or_else(|| node_transform_of_copy(&batch, 0))
            .unwrap_or_else(|| node_transform_inside(document, &batch[0]));
        (batch, transform)
    };
    batches.into_iter().zip(nodes).filter(|(batch, _)| batch.len() > 1).map(with_node).collect()
}

/// Returns the matrix with which each node draws its mesh in the rest pose. A skinned mesh uses that of its first
/// joint.
fn mesh_matrices(document: &Document, hierarchy: &Hierarchy) -> Vec<DMat4> {
    let mut world = hierarchy.world_matrices(&document.nodes);
    let of_skins = Vec::from_iter(document.skins.iter().map(|skin| bind_matrices(skin, &world).next()));
    for (matrix, node) in world.iter_mut().zip(document.nodes.iter()) {
        *matrix = node.skin.and_then(|skin| of_skins[skin.index()]).unwrap_or(*matrix);
    }
    world
}

fn drawn_meshes<'a>(document: &Document, batches: &[Batch], world: &'a [DMat4], shown: &[bool]) -> Vec<DrawnMesh<'a>> {
    let mesh_bounds: Vec<Bounds> = document.meshes.par_iter().map(mesh_reach).collect();
    let mut instances = vec![None; document.nodes.len()];
    for (batch_index, batch) in batches.iter().enumerate() {
        batch
            .iter()
            .enumerate()
            .for_each(|(copy, (placement, _))| instances[placement.node.index()] = Some((batch_index, copy)));
    }
    let drawn = |(id, node): (Id<Node>, &Node)| {
        let mesh = node.mesh.filter(|_| shown[id.index()])?;
        let to_world = &world[id.index()];
        Some(DrawnMesh {
            mesh,
            to_world,
            bounds: mesh_bounds[mesh.index()].transformed(to_world),
            instance: instances[id.index()],
        })
    };
    document.nodes.entries().filter_map(drawn).collect()
}

fn box_centre(mut max_along: impl FnMut(Measure) -> f64) -> DVec3 {
    DVec3::AXES.map(|axis| (max_along(Measure::Along(axis)) - max_along(Measure::Along(-axis))) / 2.0).into()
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

    /// Returns the greatest measure of any vertex of the meshes that `include` accepts, and the index of that mesh.
    fn farthest(
        self,
        document: &Document,
        drawn: &[DrawnMesh],
        include: impl Fn(&DrawnMesh) -> bool,
    ) -> Option<(f64, usize)> {
        let included = drawn.iter().enumerate().filter(|(_, entry)| include(entry) && !entry.bounds.is_empty());
        // These are the farthest bounding boxes so far, in descending order.
        let mut by_box: Vec<(f64, usize)> = Vec::with_capacity(MAX_MEASURED_MESHES + 1);
        for (index, entry) in included {
            let limit = self.of_box(entry.bounds);
            if by_box.get(MAX_MEASURED_MESHES - 1).is_none_or(|&(smallest, _)| limit > smallest) {
                by_box.insert(by_box.partition_point(|&(other, _)| other >= limit), (limit, index));
                by_box.truncate(MAX_MEASURED_MESHES);
            }
        }
        let mut best: Option<(f64, usize)> = None;
        for (limit, index) in by_box {
            if best.is_some_and(|(distance, _)| distance >= limit) {
                break;
            }
            let distance = self.of_mesh(&document.meshes[drawn[index].mesh], drawn[index].to_world);
            best = best.filter(|&(best, _)| best >= distance).or(Some((distance, index)));
        }
        best
    }
}

/// Returns the transform of a copy if the other copies can be instances under it. A non-uniform scale would shear those
/// with another rotation.
fn node_transform_of_copy(batch: &Batch, copy: usize) -> Option<Trs> {
    let trs = batch[copy].1;
    let sizes = trs.scale.abs();
    if sizes.max_element() - sizes.min_element() <= UNIFORM_SCALE_TOLERANCE * sizes.max_element() {
        return Some(Trs { scale: DVec3::splat(sizes.x).copysign(trs.scale), ..trs });
    }
    batch.iter().all(|(_, other)| other.rotation == trs.rotation).then_some(trs)
}

/// Returns a transform with a uniform scale that keeps the mesh inside the bounding box of a copy.
fn node_transform_inside(document: &Document, &(placement, trs): &(&Placement, Trs)) -> Trs {
    let scale = DVec3::splat(trs.scale.abs().min_element()).copysign(trs.scale);
    centred(Trs { scale, ..trs }, mesh_reach(&document.meshes[placement.mesh]).centre(), placement.bounds.centre())
}

/// The bounding sphere of the copies of one mesh.
struct BoundingSphere {
    centre: DVec3,
    /// The ratio of the sphere's radius to the mesh's radius.
    scale: f64,
}

impl BoundingSphere {
    fn around(document: &Document, copies: &[DrawnMesh]) -> Self {
        let distance =
            |measure: Measure| measure.farthest(document, copies, |_| true).map_or(0.0, |(distance, _)| distance);
        let centre = box_centre(distance);
        let mesh = &document.meshes[copies[0].mesh];
        let mesh_radius = Measure::DistanceFrom(mesh_reach(mesh).centre()).of_mesh(mesh, &DMat4::IDENTITY);
        Self { centre, scale: distance(Measure::DistanceFrom(centre)) / mesh_radius }
    }
}

/// Returns `trs` with the translation that maps `point` to `target`.
fn centred(trs: Trs, point: DVec3, target: DVec3) -> Trs {
    Trs { translation: target - trs.matrix().transform_vector3(point), ..trs }
}
