//! Skins. Each cluster is a joint, and a last joint holds the vertices that no cluster moves.

use gltfpack_document::{
    AccessorType, Attribute, Attributes, Component, Error, Format, Id, Node, Result, Skin, Stream, Warnings,
};

use super::name_of;
use super::nodes::NodeIds;

/// A vertex keeps this many of its strongest joints.
const MAX_INFLUENCES: usize = 8;

/// Returns the weights of a control point, with the strongest first.
fn weights_of(skin: &ufbx::SkinDeformer, point: usize) -> &[ufbx::SkinWeight] {
    let range = skin
        .vertices
        .get(point)
        .map(|vertex| vertex.weight_begin as usize..(vertex.weight_begin + vertex.num_weights) as usize);
    let all = range.and_then(|range| skin.weights.get(range)).unwrap_or_default();
    &all[..all.iter().take(MAX_INFLUENCES).take_while(|influence| influence.weight > 0.0).count()]
}

/// Returns the joints and the weights of each control point.
pub(super) fn influences(skin: &ufbx::SkinDeformer, point_count: usize) -> Attributes {
    let set_count = skin.max_weights_per_vertex.clamp(1, MAX_INFLUENCES).div_ceil(4);
    let mut sets = vec![(vec![[0u16; 4]; point_count], vec![[0.0; 4]; point_count]); set_count];
    for point in 0..point_count {
        let influences = weights_of(skin, point);
        let sum: f64 = influences.iter().map(|influence| influence.weight).sum();
        let shares = influences.iter().map(|influence| (influence.cluster_index as u16, influence.weight / sum));
        let unweighted = influences.is_empty().then_some((skin.clusters.len() as u16, 1.0));
        for (slot, (joint, weight)) in shares.chain(unweighted).take(4 * set_count).enumerate() {
            let (joints, weights) = &mut sets[slot / 4];
            joints[point][slot % 4] = joint;
            weights[point][slot % 4] = weight as f32;
        }
    }
    let streams = |(set, (joints, weights)): (u32, (Vec<[u16; 4]>, _))| {
        let joints = Stream::from_slice(Format::plain(Component::U16, AccessorType::Vec4), &joints);
        [(Attribute::Joints(set), joints), (Attribute::Weights(set), Stream::from_vectors(weights))]
    };
    (0..).zip(sets).flat_map(streams).collect()
}

/// Returns the skin for the node that draws a mesh, if the mesh has one.
pub(super) fn skin(mesh: &ufbx::Mesh, node: Id<Node>, ids: NodeIds, warnings: &mut Warnings) -> Result<Option<Skin>> {
    let Some(skin) = mesh.skin_deformers.first() else { return Ok(None) };
    let name = name_of(mesh);
    if skin.clusters.len() >= usize::from(u16::MAX) {
        return Err(Error::limit(format!("the mesh {name:?} has more joints than glTF can index")));
    }
    if mesh.skin_deformers.len() > 1 {
        warnings.add("unconverted", format_args!("the mesh {name:?} has several skins, and glTF holds only the first"));
    }
    if skin.max_weights_per_vertex > MAX_INFLUENCES {
        warnings.add(
            "unconverted",
            format_args!("the mesh {name:?} keeps the strongest {MAX_INFLUENCES} joints of each vertex"),
        );
    }
    let joint = |cluster: &ufbx::SkinCluster| {
        (cluster.bone_node.as_ref().and_then(|bone| ids.of(bone)).unwrap_or(node), cluster.geometry_to_bone)
    };
    let has_unweighted = (0..mesh.num_vertices).any(|point| weights_of(skin, point).is_empty());
    let all = skin
        .clusters
        .iter()
        .map(|cluster| joint(cluster))
        .chain(has_unweighted.then(|| (node, ufbx::Matrix::identity())));
    let (joints, matrices): (Vec<_>, Vec<_>) = all.map(|(joint, matrix)| (joint, columns(&matrix))).unzip();
    let inverse_bind_matrices = Some(Stream::from_floats(AccessorType::Mat4, matrices.as_flattened()));
    Ok(Some(Skin { joints, inverse_bind_matrices, ..Skin::default() }))
}

fn columns(m: &ufbx::Matrix) -> [f32; 16] {
    [m.m00, m.m10, m.m20, 0.0, m.m01, m.m11, m.m21, 0.0, m.m02, m.m12, m.m22, 0.0, m.m03, m.m13, m.m23, 1.0]
        .map(|value| value as f32)
}
