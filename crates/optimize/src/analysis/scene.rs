//! Facts about the scene graph that several passes need.

use glam::{DMat4, DVec3, Vec3};
use gltfpack_document::extensions::LOD;
use gltfpack_document::{
    AnimationSampler, Attribute, Document, Geometry, Hierarchy, Id, Mesh, Node, Property, Skin, Transform, Trs,
};

use crate::support::Bounds;

/// The nodes that draw each mesh.
pub(crate) fn mesh_users(document: &Document) -> Vec<Vec<Id<Node>>> {
    let mut users = vec![Vec::new(); document.meshes.len()];
    for (id, node) in document.nodes.entries() {
        node.mesh.into_iter().for_each(|mesh| users[mesh.index()].push(id));
    }
    users
}

/// Whether each node is in a scene. A file without scenes is a library, and all its nodes count.
pub(crate) fn shown(document: &Document, hierarchy: &Hierarchy) -> Vec<bool> {
    let mut is_root = vec![false; document.nodes.len()];
    document.scenes.iter().flat_map(|scene| &scene.nodes).for_each(|node| is_root[node.index()] = true);
    hierarchy.inherit(document.scenes.is_empty(), |node, above| *above || is_root[node.index()])
}

/// Each node that the source has levels for, with each of them.
pub(crate) fn existing_levels(document: &Document) -> Vec<(Id<Node>, Id<Node>)> {
    let of_node = |(owner, node): (Id<Node>, &Node)| {
        let ids = node.meta.extensions.get(LOD).and_then(|levels| levels["ids"].as_array()).into_iter().flatten();
        let ids = ids.filter_map(|id| id.as_u64()).filter(|&id| id < document.nodes.len() as u64);
        Vec::from_iter(ids.map(|id| (owner, Id::new(id as usize))))
    };
    document.nodes.entries().flat_map(of_node).collect()
}

/// Whether a skin names each node.
pub(crate) fn joints(document: &Document) -> Vec<bool> {
    let mut is_joint = vec![false; document.nodes.len()];
    let named = document.skins.iter().flat_map(|skin| skin.joints.iter().chain(&skin.skeleton));
    named.for_each(|joint| is_joint[joint.index()] = true);
    is_joint
}

pub(crate) fn rest_bounds(geometry: &Geometry) -> Bounds {
    geometry.positions().map_or(Bounds::EMPTY, |positions| Bounds::of(&positions.vectors()))
}

/// Around the position deltas of all targets.
pub(crate) fn morph_bounds(geometry: &Geometry) -> Bounds {
    let deltas = geometry.targets.iter().filter_map(|target| target.get(&Attribute::Position));
    deltas.map(|deltas| Bounds::of(&deltas.vectors())).collect()
}

/// Around a mesh at rest and under any one of its targets.
pub(crate) fn mesh_reach(mesh: &Mesh) -> Bounds {
    let reach = |geometry: &Geometry| {
        let rest = rest_bounds(geometry);
        let deltas = morph_bounds(geometry);
        rest.union(Bounds { min: rest.min + deltas.min, max: rest.max + deltas.max })
    };
    mesh.primitives.iter().map(|primitive| reach(&primitive.geometry)).collect()
}

/// The most that a node's transform does, at rest or at any key.
#[derive(Clone, Copy)]
pub(crate) struct Extremes {
    /// The distance from its parent's origin.
    pub(crate) offset: f64,
    /// The size of the path that one track takes it along.
    pub(crate) travel: f64,
    /// Without signs.
    pub(crate) scale: DVec3,
}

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
            let own = &mut extremes[node.index()];
            match property {
                Property::Scale => own.scale = own.scale.max(path.min.abs()).max(path.max.abs()),
                _ => (own.offset, own.travel) = (own.offset.max(path.radius()), own.travel.max(path.extent())),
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

/// The world matrix of each node at rest, but with every animated scale at its largest.
pub(crate) fn grown_matrices(document: &Document, hierarchy: &Hierarchy, extremes: &[Extremes]) -> Vec<DMat4> {
    hierarchy.inherit(DMat4::IDENTITY, |id, above| match document.nodes[id].transform {
        Transform::Trs(rest) => {
            *above * Trs { scale: extremes[id.index()].scale.copysign(rest.scale), ..rest }.matrix()
        }
        Transform::Matrix(ref matrix) => *above * **matrix,
    })
}

/// Calls `visit` with the world matrix of each copy of its mesh that a node draws, given those of all nodes.
pub(crate) fn for_each_copy(document: &Document, id: Id<Node>, world: &[DMat4], mut visit: impl FnMut(DMat4)) {
    let node = &document.nodes[id];
    let matrix = world[id.index()];
    // The first joint stands for all, as they agree in the bind pose.
    let matrix = node.skin.and_then(|skin| bind_matrices(&document.skins[skin], world).next()).unwrap_or(matrix);
    match &node.instances {
        Some(instances) => instances.transforms().iter().for_each(|copy| visit(matrix * copy.matrix())),
        None => visit(matrix),
    }
}

/// Where each joint of a skin puts its mesh.
pub(crate) fn bind_matrices(skin: &Skin, world: &[DMat4]) -> impl Iterator<Item = DMat4> {
    let stored = skin.inverse_bind_matrices.as_ref().map(|matrices| matrices.vectors::<16>());
    let inverse =
        move |at: usize| stored.as_ref().map_or(DMat4::IDENTITY, |all| DMat4::from_cols_array(&all[at].map(f64::from)));
    skin.joints.iter().enumerate().map(move |(at, joint)| world[joint.index()] * inverse(at))
}

/// How much each joint of a skin magnifies its mesh.
pub(crate) fn joint_scales(skin: &Skin, world: &[DMat4]) -> Vec<f64> {
    bind_matrices(skin, world).map(|matrix| largest_scale(&matrix)).collect()
}

/// The length of the longest axis.
pub(crate) fn largest_scale(matrix: &DMat4) -> f64 {
    let squared = |column: usize| matrix.col(column).truncate().length_squared();
    squared(0).max(squared(1)).max(squared(2)).sqrt()
}

/// Whether an animation drives the translation, rotation or scale of each node.
pub(crate) fn moving_nodes(document: &Document) -> Vec<bool> {
    let mut moves = vec![false; document.nodes.len()];
    let channels = document.animations.iter().flat_map(|animation| &animation.channels);
    for (node, property) in channels.filter_map(|channel| channel.node_property()) {
        moves[node.index()] |= property != Property::Weights;
    }
    moves
}
