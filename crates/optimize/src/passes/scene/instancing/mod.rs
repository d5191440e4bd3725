//! Drawing the copies of a mesh with `EXT_mesh_gpu_instancing`.

mod framing;

use glam::{DQuat, DVec3};
use gltfpack_document::extensions::INSTANCING;
use gltfpack_document::{AccessorType, Document, Instances, Mesh, Node, Pin, Primitive, Transform, Trs};
use rayon::prelude::*;

use super::anchors::{Frame, Holder, Placement};
use super::origins::clusters;
use crate::analysis::{has_lines_or_points, is_blended};
use crate::support::group_by;
use framing::Batch;

/// Takes the placements that become instances off their nodes and out of the list.
pub(super) fn batch(document: &mut Document, placements: &mut Vec<Placement>) -> Vec<Holder> {
    // Viewers sort blended nodes but not instances, and disagree on whether an instance scales a volume.
    // three.js has no instances of lines or points.
    let is_unfit = |primitive: &Primitive| primitive.meta.pinned(Pin::MESH_SPACE) || is_blended(document, primitive);
    let suits = |mesh: &Mesh| !mesh.primitives.iter().any(is_unfit) && !has_lines_or_points(mesh);
    let suited: Vec<bool> = document.meshes.iter().map(suits).collect();
    let candidates = placements.iter().filter(|placement| {
        placement.frame != Frame::Node(placement.node) && placement.skin.is_none() && suited[placement.mesh.index()]
    });
    // The node alone decides the winding, so mirrored copies need one of their own.
    let key = |placement: &Placement| (placement.frame, placement.mesh, is_mirrored(placement));
    let groups = group_by(candidates.map(|placement| (key(placement), placement)));
    let batches: Vec<Batch> = groups.into_par_iter().flat_map_iter(clusters).filter_map(without_shear).collect();
    let batches = framing::arrange(document, batches);
    let members = batches.iter().flat_map(|(batch, _)| batch);
    members.for_each(|(placement, _)| document.nodes[placement.node].mesh = None);
    let holders: Vec<Holder> = batches.par_iter().map(|(batch, transform)| holder(batch, *transform)).collect();
    document.required.extend((!holders.is_empty()).then(|| INSTANCING.to_owned()));
    placements.retain(|placement| document.nodes[placement.node].mesh.is_some());
    holders
}

fn is_mirrored(placement: &Placement) -> bool {
    placement.matrix.determinant() < 0.0
}

/// The placements of a cluster that are free of shear, if there are at least two.
fn without_shear((_, cluster): (DVec3, Vec<&Placement>)) -> Option<Batch<'_>> {
    let batch: Batch = cluster.into_iter().filter_map(|own| Some((own, Trs::of(&own.matrix)?))).collect();
    (batch.len() > 1).then_some(batch)
}

fn holder(batch: &Batch, transform: Trs) -> Holder {
    let inward = transform.matrix().inverse();
    let copy = |(placement, _): &(&Placement, Trs)| {
        let (scale, rotation, translation) = (inward * placement.matrix).to_scale_rotation_translation();
        Trs { translation, rotation: rotation.normalize(), scale }
    };
    let node = Node {
        transform: Transform::Trs(transform),
        mesh: Some(batch[0].0.mesh),
        instances: Some(Box::new(instances(&Vec::from_iter(batch.iter().map(copy))))),
        ..Node::default()
    };
    (batch[0].0.frame, node)
}

fn instances(copies: &[Trs]) -> Instances {
    /// Decomposing a matrix leaves this much noise.
    const NOISE: f64 = 1e-7;
    let mut instances = Instances::default();
    instances.set(
        Instances::TRANSLATION,
        AccessorType::Vec3,
        copies.iter().flat_map(|copy| copy.translation.to_array()),
    );
    if copies.iter().any(|copy| !copy.rotation.abs_diff_eq(DQuat::IDENTITY, NOISE)) {
        instances.set(Instances::ROTATION, AccessorType::Vec4, copies.iter().flat_map(|copy| copy.rotation.to_array()));
    }
    if copies.iter().any(|copy| !copy.scale.abs_diff_eq(DVec3::ONE, NOISE)) {
        instances.set(Instances::SCALE, AccessorType::Vec3, copies.iter().flat_map(|copy| copy.scale.to_array()));
    }
    instances
}
