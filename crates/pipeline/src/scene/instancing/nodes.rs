//! The transform of the node that draws a batch of instances.
//!
//! `<model-viewer>` and PlayCanvas take the bounds of an instanced mesh from its node alone, and frame the model by
//! them. So each node gets the transform that brings those bounds closest to the scene's.

use glam::{DMat4, DVec3};
use gltfpack_document::{Document, Hierarchy, Trs};

use crate::scene::anchors::{Frame, Placement};
use crate::scene::{for_each_copy, mesh_reach, shown};
use crate::support::Bounds;

/// Scales that differ by this ratio are equal but for rounding.
const UNIFORM: f64 = 1e-6;

/// Copies of one mesh in one frame, each with its transform there. All or none of them are mirrored.
pub(super) type Batch<'a> = Vec<(&'a Placement, Trs)>;

/// Returns a transform for the node of each batch, whose members no longer have the mesh on their own nodes.
pub(super) fn transforms(document: &Document, batches: &[Batch]) -> Vec<Trs> {
    let hierarchy = Hierarchy::new(&document.nodes);
    let world = hierarchy.world_matrices(&document.nodes);
    let shown = shown(document, &hierarchy);
    let reaches = Vec::from_iter(document.meshes.iter().map(mesh_reach));
    let mut seen = Bounds::EMPTY;
    for (id, node) in document.nodes.entries().filter(|(id, _)| shown[id.index()]) {
        let Some(mesh) = node.mesh else { continue };
        for_each_copy(document, id, &world, |matrix| seen = seen.union(reaches[mesh.index()].transformed(&matrix)));
    }

    let to_world = |batch: &Batch| match batch[0].0.frame {
        Frame::Node(id) => world[id.index()],
        Frame::World(_) => DMat4::IDENTITY,
    };
    let in_world = |batch: &Batch| {
        let to_world = to_world(batch);
        batch.iter().map(|(placement, _)| placement.bounds.transformed(&to_world)).collect::<Bounds>()
    };
    let all = Vec::from_iter(batches.iter().map(in_world));
    let scene = all.iter().copied().fold(seen, Bounds::union);

    // The widest batches decide the most, and the others make up for what they lack.
    let mut order = Vec::from_iter(0..batches.len());
    order.sort_by(|&a, &b| all[b].extent().total_cmp(&all[a].extent()));
    let mut chosen = vec![Trs::IDENTITY; batches.len()];
    for index in order {
        let batch = &batches[index];
        let reach = reaches[batch[0].0.mesh.index()];
        let with = |trs: &Trs| seen.union(reach.transformed(&(to_world(batch) * trs.matrix())));
        let error = |trs: &Trs| {
            let Bounds { min, max } = with(trs);
            (min - scene.min).length_squared() + (max - scene.max).length_squared()
        };
        let best = candidates(batch, &reach).min_by(|a, b| error(a).total_cmp(&error(b)));
        chosen[index] = best.expect("a batch has copies");
        seen = with(&chosen[index]);
    }
    chosen
}

/// The outermost copies, and the mesh enlarged to the size of all copies together.
fn candidates(batch: &Batch, reach: &Bounds) -> impl Iterator<Item = Trs> {
    let directions = DVec3::AXES.into_iter().flat_map(|axis| [-axis, axis]);
    let outermost = directions.filter_map(|direction| {
        let along = |Placement { bounds, .. }: &Placement| bounds.min.dot(direction).max(bounds.max.dot(direction));
        batch.iter().min_by(|a, b| along(b.0).total_cmp(&along(a.0)))
    });
    let first = batch[0].1;
    let is_alike = batch.iter().all(|(_, trs)| (trs.rotation, trs.scale) == (first.rotation, first.scale));
    let of_copy = move |&(placement, trs): &(&Placement, Trs)| {
        // Below an uneven scale, a copy that is turned another way would be sheared.
        let sizes = trs.scale.abs();
        if is_alike || sizes.max_element() - sizes.min_element() <= UNIFORM * sizes.max_element() {
            let scale = if is_alike { trs.scale } else { DVec3::splat(sizes.x).copysign(trs.scale) };
            return Trs { scale, ..trs };
        }
        centred(Trs { scale: DVec3::splat(sizes.min_element()).copysign(trs.scale), ..trs }, reach, &placement.bounds)
    };

    let all: Bounds = batch.iter().map(|(placement, _)| placement.bounds).collect();
    let scale = DVec3::splat(all.min.distance(all.max) / reach.min.distance(reach.max)).copysign(first.scale);
    outermost.map(of_copy).chain([centred(Trs { scale, ..Trs::IDENTITY }, reach, &all)])
}

/// Moves `trs` so that it puts the centre of `mesh` on that of `target`.
fn centred(trs: Trs, mesh: &Bounds, target: &Bounds) -> Trs {
    Trs { translation: target.centre() - trs.matrix().transform_vector3(mesh.centre()), ..trs }
}
