//! Drawing the copies of a mesh with `EXT_mesh_gpu_instancing`.

use glam::{DMat4, DQuat, DVec3};
use gltfpack_document::extensions::INSTANCING;
use gltfpack_document::{Document, Instances, Mesh, Node, Pin, Shape, Transform, Trs};

use super::anchors::{Frame, Holder, Placement, common_origin, group_by};
use crate::mesh::is_blended;

/// Takes the placements that become instances off their nodes and out of the list.
pub(super) fn batch(document: &mut Document, placements: &mut Vec<Placement>) -> Vec<Holder> {
    // Viewers sort blended nodes but not instances, and disagree on whether an instance scales a volume.
    let suits = |mesh: &Mesh| {
        !mesh
            .primitives
            .iter()
            .any(|primitive| primitive.meta.pinned(Pin::MESH_SPACE) || is_blended(document, primitive))
    };
    let suited: Vec<bool> = document.meshes.iter().map(suits).collect();
    let candidates = placements.iter().filter(|placement| {
        let is_loose = placement.frame != Frame::Node(placement.node) && placement.skin.is_none();
        is_loose && suited[placement.mesh.index()] && Trs::of(&placement.matrix).is_some()
    });
    // The node alone decides the winding, so mirrored copies need one of their own.
    let is_mirrored = |placement: &Placement| placement.matrix.determinant() < 0.0;
    let groups =
        group_by(candidates.map(|placement| ((placement.frame, placement.mesh, is_mirrored(placement)), placement)));

    let mut holders = Vec::new();
    for mut group in groups {
        let translation = common_origin(&mut group);
        let [first, _, ..] = group[..] else { continue };
        let scale = DVec3::new(if is_mirrored(first) { -1.0 } else { 1.0 }, 1.0, 1.0);
        let own = Trs { translation, scale, ..Trs::IDENTITY };
        let inward = DMat4::from_scale(scale) * DMat4::from_translation(-translation);
        let copies: Vec<Trs> = group.iter().filter_map(|placement| Trs::of(&(inward * placement.matrix))).collect();
        let (mesh, instances) = (Some(first.mesh), Some(Box::new(instances(&copies))));
        holders.push((first.frame, Node { transform: Transform::Trs(own), mesh, instances, ..Node::default() }));
        group.iter().for_each(|placement| document.nodes[placement.node].mesh = None);
        document.required.insert(INSTANCING.to_owned());
    }
    placements.retain(|placement| document.nodes[placement.node].mesh.is_some());
    holders
}

fn instances(copies: &[Trs]) -> Instances {
    /// Decomposing a matrix leaves this much noise.
    const NOISE: f64 = 1e-7;
    let mut instances = Instances::default();
    instances.set(Instances::TRANSLATION, Shape::Vec3, copies.iter().flat_map(|copy| copy.translation.to_array()));
    if copies.iter().any(|copy| !copy.rotation.abs_diff_eq(DQuat::IDENTITY, NOISE)) {
        instances.set(Instances::ROTATION, Shape::Vec4, copies.iter().flat_map(|copy| copy.rotation.to_array()));
    }
    if copies.iter().any(|copy| !copy.scale.abs_diff_eq(DVec3::ONE, NOISE)) {
        instances.set(Instances::SCALE, Shape::Vec3, copies.iter().flat_map(|copy| copy.scale.to_array()));
    }
    instances
}
