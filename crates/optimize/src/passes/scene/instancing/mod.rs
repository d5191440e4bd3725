//! Draws the copies of a mesh with `EXT_mesh_gpu_instancing`.

mod framing;

use glam::{DQuat, DVec3};
use gltfpack_document::extensions::INSTANCING;
use gltfpack_document::{AccessorType, Document, Instances, Mesh, Node, Pin, Primitive, Transform, Trs};
use rayon::prelude::*;

use super::origins::clusters;
use super::partition::{NewNode, Placement, RigidGroup};
use crate::analysis::has_lines_or_points;
use crate::support::group_by;
use framing::Batch;

/// Returns the instanced nodes. The meshes that become instances are removed from their nodes and from `placements`.
pub(super) fn batch(document: &mut Document, placements: &mut Vec<Placement>) -> Vec<NewNode> {
    let is_instanceable: Vec<bool> = document.meshes.iter().map(|mesh| can_instance(document, mesh)).collect();
    let candidates = placements.iter().filter(|placement| {
        placement.rigid_group != RigidGroup::Node(placement.node)
            && placement.skin.is_none()
            && is_instanceable[placement.mesh.index()]
    });
    // Only the node's transform decides the winding order, so mirrored copies need a separate node.
    let key = |placement: &Placement| (placement.rigid_group, placement.mesh, is_mirrored(placement));
    let groups = group_by(candidates.map(|placement| (key(placement), placement)));
    let batches: Vec<Batch> = groups.into_par_iter().flat_map_iter(clusters).filter_map(without_shear).collect();
    let batches = framing::arrange(document, batches);
    let members = batches.iter().flat_map(|(batch, _)| batch);
    members.for_each(|(placement, _)| document.nodes[placement.node].mesh = None);
    let new_nodes: Vec<NewNode> =
        batches.par_iter().map(|(batch, transform)| instanced_node(batch, *transform)).collect();
    document.required.extend((!new_nodes.is_empty()).then(|| INSTANCING.to_owned()));
    placements.retain(|placement| document.nodes[placement.node].mesh.is_some());
    new_nodes
}

/// Viewers depth-sort blended nodes but not instances, and they disagree on whether an instance scales the thickness of a
/// volume. three.js cannot instance lines or points.
pub(super) fn can_instance(document: &Document, mesh: &Mesh) -> bool {
    let prevents_instancing =
        |primitive: &Primitive| primitive.meta.pinned(Pin::MESH_SPACE) || primitive.is_blended(&document.materials);
    !mesh.primitives.iter().any(prevents_instancing) && !has_lines_or_points(mesh)
}

fn is_mirrored(placement: &Placement) -> bool {
    placement.matrix.determinant() < 0.0
}

/// Returns the placements of a cluster that have no shear, if there are at least two.
fn without_shear((_, cluster): (DVec3, Vec<&Placement>)) -> Option<Batch<'_>> {
    let batch: Batch =
        cluster.into_iter().filter_map(|placement| Some((placement, Trs::of(&placement.matrix)?))).collect();
    (batch.len() > 1).then_some(batch)
}

fn instanced_node(batch: &Batch, transform: Trs) -> NewNode {
    let to_node = transform.matrix().inverse();
    let copy = |(placement, _): &(&Placement, Trs)| {
        let (scale, rotation, translation) = (to_node * placement.matrix).to_scale_rotation_translation();
        Trs { translation, rotation: rotation.normalize(), scale }
    };
    let node = Node {
        transform: Transform::Trs(transform),
        mesh: Some(batch[0].0.mesh),
        instances: Some(Box::new(instances(&Vec::from_iter(batch.iter().map(copy))))),
        ..Node::default()
    };
    (batch[0].0.rigid_group, node)
}

fn instances(copies: &[Trs]) -> Instances {
    /// Decomposing a matrix leaves this much rounding error.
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
