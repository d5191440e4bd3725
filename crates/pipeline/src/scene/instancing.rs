//! Drawing the copies of a mesh with `EXT_mesh_gpu_instancing`.

use glam::{DMat4, DQuat, DVec3};
use gltfpack_document::extensions::INSTANCING;
use gltfpack_document::{Document, Id, Instances, Mesh, Node, Pin, Primitive, Shape, Transform, Trs};
use rayon::prelude::*;

use super::anchors::{Frame, Holder, Placement};
use super::origins::clusters;
use crate::mesh::{has_lines_or_points, is_blended};
use crate::support::group_by;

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
    let batches: Vec<_> = groups.into_par_iter().flat_map_iter(clusters).filter_map(holder).collect();

    let (holders, members): (Vec<Holder>, Vec<_>) = batches.into_iter().unzip();
    members.iter().flatten().for_each(|&node| document.nodes[node].mesh = None);
    document.required.extend((!holders.is_empty()).then(|| INSTANCING.to_owned()));
    placements.retain(|placement| document.nodes[placement.node].mesh.is_some());
    holders
}

fn is_mirrored(placement: &Placement) -> bool {
    placement.matrix.determinant() < 0.0
}

/// The node that draws a group, if at least two of it are free of shear, and the nodes that it replaces.
fn holder((translation, group): (DVec3, Vec<&Placement>)) -> Option<(Holder, Vec<Id<Node>>)> {
    let scale = DVec3::new(if is_mirrored(group[0]) { -1.0 } else { 1.0 }, 1.0, 1.0);
    let inward = DMat4::from_scale(scale) * DMat4::from_translation(-translation);
    let copy = |placement: &&Placement| Some((Trs::of(&(inward * placement.matrix))?, placement.node));
    let (copies, members): (Vec<Trs>, Vec<Id<Node>>) = group.iter().filter_map(copy).unzip();
    let node = || Node {
        transform: Transform::Trs(Trs { translation, scale, ..Trs::IDENTITY }),
        mesh: Some(group[0].mesh),
        instances: Some(Box::new(instances(&copies))),
        ..Node::default()
    };
    (copies.len() > 1).then(|| ((group[0].frame, node()), members))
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
