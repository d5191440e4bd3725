//! Facts about the scene graph that several passes need.

use glam::{DMat4, DVec3, Vec3};
use gltfpack_document::extensions::LOD;
use gltfpack_document::{
    AnimationSampler, Attribute, Document, Geometry, Hierarchy, Id, Mesh, Node, Property, Skin, Transform, Trs,
};

use crate::support::Bounds;

/// Returns the nodes that draw each mesh.
pub(crate) fn mesh_users(document: &Document) -> Vec<Vec<Id<Node>>> {
    let mut users = vec![Vec::new(); document.meshes.len()];
    for (id, node) in document.nodes.entries() {
        node.mesh.into_iter().for_each(|mesh| users[mesh.index()].push(id));
    }
    users
}

/// Returns whether each node is in a scene. A file without scenes is a library, so all its nodes count.
pub(crate) fn shown(document: &Document, hierarchy: &Hierarchy) -> Vec<bool> {
    let mut is_root = vec![false; document.nodes.len()];
    document.scenes.iter().flat_map(|scene| &scene.nodes).for_each(|node| is_root[node.index()] = true);
    hierarchy.inherit(document.scenes.is_empty(), |node, inherited| *inherited || is_root[node.index()])
}

/// Returns whether `KHR_node_visibility` hides each node or one of its ancestors.
pub(crate) fn hidden_nodes(document: &Document, hierarchy: &Hierarchy) -> Vec<bool> {
    let is_hidden =
        |node: &Node| node.meta.extensions.get("KHR_node_visibility").is_some_and(|json| json["visible"] == false);
    hierarchy.inherit(false, |id, inherited| *inherited || is_hidden(&document.nodes[id]))
}

/// Returns the source's `MSFT_lod` links, as pairs of a node and one of its coarser levels.
pub(crate) fn existing_levels(document: &Document) -> Vec<(Id<Node>, Id<Node>)> {
    let levels_of = |(owner, node): (Id<Node>, &Node)| {
        let ids = node.meta.extensions.get(LOD).and_then(|levels| levels["ids"].as_array()).into_iter().flatten();
        let ids = ids.filter_map(|id| id.as_u64()).filter(|&id| id < document.nodes.len() as u64);
        Vec::from_iter(ids.map(|id| (owner, Id::new(id as usize))))
    };
    document.nodes.entries().flat_map(levels_of).collect()
}

/// Returns whether each node is a joint or the skeleton root of a skin.
pub(crate) fn joints(document: &Document) -> Vec<bool> {
    let mut is_joint = vec![false; document.nodes.len()];
    let named = document.skins.iter().flat_map(|skin| skin.joints.iter().chain(&skin.skeleton));
    named.for_each(|joint| is_joint[joint.index()] = true);
    is_joint
}

/// Returns the bounds of a geometry's positions, without its morph targets.
pub(crate) fn rest_bounds(geometry: &Geometry) -> Bounds {
    geometry.positions().map_or(Bounds::EMPTY, |positions| Bounds::of(&positions.vectors()))
}

/// Returns the bounds of the position deltas of all morph targets.
pub(crate) fn morph_bounds(geometry: &Geometry) -> Bounds {
    let deltas = geometry.targets.iter().filter_map(|target| target.get(&Attribute::Position));
    deltas.map(|deltas| Bounds::of(&deltas.vectors())).collect()
}

/// Returns bounds that hold a mesh at rest and under any one of its morph targets.
pub(crate) fn mesh_reach(mesh: &Mesh) -> Bounds {
    let bounds = |geometry: &Geometry| {
        let rest = rest_bounds(geometry);
        let deltas = morph_bounds(geometry);
        rest.union(Bounds { min: rest.min + deltas.min, max: rest.max + deltas.max })
    };
    mesh.primitives.iter().map(|primitive| bounds(&primitive.geometry)).collect()
}

/// The largest values that a node's transform takes, at rest or at any keyframe.
#[derive(Clone, Copy)]
pub(crate) struct Extremes {
    /// This is the largest distance from the parent's origin.
    pub(crate) offset: f64,
    /// This is the longest side of the bounds of any one translation track.
    pub(crate) travel: f64,
    /// This is the largest absolute scale along each axis.
    pub(crate) scale: DVec3,
}

/// Returns the [`Extremes`] of each node.
pub(crate) fn extremes(document: &Document) -> Vec<Extremes> {
    let at_rest = |node: &Node| {
        let matrix = node.transform.matrix();
        let length = |column: usize| matrix.col(column).truncate().length();
        Extremes { offset: length(3), travel: 0.0, scale: DVec3::new(length(0), length(1), length(2)) }
    };
    let mut extremes: Vec<Extremes> = document.nodes.iter().map(at_rest).collect();
    for clip in document.animations.iter() {
        let mut paths: Vec<Option<Bounds>> = vec![None; clip.samplers.len()];
        for channel in &clip.channels {
            let Some((node, property @ (Property::Translation | Property::Scale))) = channel.node_property() else {
                continue;
            };
            let path = paths[channel.sampler].get_or_insert_with(|| key_bounds(&clip.samplers[channel.sampler]));
            let extreme = &mut extremes[node.index()];
            match property {
                Property::Scale => extreme.scale = extreme.scale.max(path.min.abs()).max(path.max.abs()),
                _ => {
                    (extreme.offset, extreme.travel) =
                        (extreme.offset.max(path.radius()), extreme.travel.max(path.extent()))
                }
            }
        }
    }
    extremes
}

fn key_bounds(sampler: &AnimationSampler) -> Bounds {
    let elements = sampler.values.vectors::<3>();
    let per_key = sampler.interpolation.values_per_key();
    elements.iter().skip(per_key / 2).step_by(per_key).map(|&key| Bounds::at(Vec3::from(key).as_dvec3())).collect()
}

/// Returns the world matrix of each node at rest, but with every animated scale at its largest.
pub(crate) fn grown_matrices(document: &Document, hierarchy: &Hierarchy, extremes: &[Extremes]) -> Vec<DMat4> {
    hierarchy.inherit(DMat4::IDENTITY, |id, inherited| match document.nodes[id].transform {
        Transform::Trs(rest) => {
            *inherited * Trs { scale: extremes[id.index()].scale.copysign(rest.scale), ..rest }.matrix()
        }
        Transform::Matrix(ref matrix) => *inherited * **matrix,
    })
}

/// Calls `visit` with the world matrix of each mesh instance that a node draws. `world` holds the matrices of all
/// nodes.
pub(crate) fn for_each_copy(document: &Document, id: Id<Node>, world: &[DMat4], mut visit: impl FnMut(DMat4)) {
    let node = &document.nodes[id];
    let matrix = world[id.index()];
    // The first joint stands for all of them, since they agree in the bind pose.
    let matrix = node.skin.and_then(|skin| bind_matrices(&document.skins[skin], world).next()).unwrap_or(matrix);
    match &node.instances {
        Some(instances) => instances.transforms().iter().for_each(|instance| visit(matrix * instance.matrix())),
        None => visit(matrix),
    }
}

/// Returns the joint matrices of a skin: each joint's world matrix times its inverse bind matrix.
pub(crate) fn bind_matrices(skin: &Skin, world: &[DMat4]) -> impl Iterator<Item = DMat4> {
    let stored = skin.inverse_bind_matrices.as_ref().map(|matrices| matrices.vectors::<16>());
    let inverse = move |index: usize| {
        stored.as_ref().map_or(DMat4::IDENTITY, |matrices| DMat4::from_cols_array(&matrices[index].map(f64::from)))
    };
    skin.joints.iter().enumerate().map(move |(index, joint)| world[joint.index()] * inverse(index))
}

/// Returns the factor by which each joint of a skin scales its mesh.
pub(crate) fn joint_scales(skin: &Skin, world: &[DMat4]) -> Vec<f64> {
    bind_matrices(skin, world).map(|matrix| largest_scale(&matrix)).collect()
}

/// Returns the length of a matrix's longest axis.
pub(crate) fn largest_scale(matrix: &DMat4) -> f64 {
    let squared = |column: usize| matrix.col(column).truncate().length_squared();
    squared(0).max(squared(1)).max(squared(2)).sqrt()
}

/// Returns whether an animation drives the translation, rotation or scale of each node.
pub(crate) fn moving_nodes(document: &Document) -> Vec<bool> {
    let mut is_animated = vec![false; document.nodes.len()];
    let channels = document.animations.iter().flat_map(|animation| &animation.channels);
    for (node, property) in channels.filter_map(|channel| channel.node_property()) {
        is_animated[node.index()] |= property != Property::Weights;
    }
    is_animated
}
