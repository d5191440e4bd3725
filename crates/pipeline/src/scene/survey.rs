//! Facts about the scene graph that several passes need.

use glam::DMat4;
use gltfpack_document::{Document, Hierarchy, Id, Mesh, Node, Property, Skin};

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

/// Where the meshes are in the world, at rest.
pub(crate) struct Placements {
    /// Around all that is drawn.
    pub(crate) bounds: Bounds,
    /// The most that any placement magnifies each mesh.
    pub(crate) scales: Vec<f64>,
}

impl Placements {
    /// `mesh_bounds` are in each mesh's own space.
    pub(crate) fn new(document: &Document, mesh_bounds: &[Bounds]) -> Self {
        let world = Hierarchy::new(&document.nodes).world_matrices(&document.nodes);
        let mut placements = Self { bounds: Bounds::EMPTY, scales: vec![0.0; document.meshes.len()] };
        for (node, matrix) in document.nodes.iter().zip(&world) {
            let Some(mesh) = node.mesh else { continue };
            let mut place = |matrix: DMat4| placements.add(mesh, &mesh_bounds[mesh.index()], &matrix);
            match (node.skin, &node.instances) {
                (Some(skin), _) => place(bind_matrix(&document.skins[skin], &world)),
                (None, Some(instances)) => {
                    instances.transforms().iter().for_each(|copy| place(*matrix * copy.matrix()))
                }
                (None, None) => place(*matrix),
            }
        }
        placements
    }

    fn add(&mut self, mesh: Id<Mesh>, bounds: &Bounds, matrix: &DMat4) {
        if matrix.is_finite() {
            self.bounds = self.bounds.union(bounds.transformed(matrix));
            self.scales[mesh.index()] = self.scales[mesh.index()].max(largest_scale(matrix));
        }
    }
}

/// The length of the longest axis.
pub(crate) fn largest_scale(matrix: &DMat4) -> f64 {
    [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.truncate().length()).into_iter().fold(0.0, f64::max)
}

/// Where a skin puts its mesh. Its first joint stands for all, as they agree in the bind pose.
fn bind_matrix(skin: &Skin, world: &[DMat4]) -> DMat4 {
    let stored = skin.inverse_bind_matrices.as_ref().map(|matrices| matrices.vectors::<16>()[0].map(f64::from));
    world[skin.joints[0].index()] * stored.map_or(DMat4::IDENTITY, |matrix| DMat4::from_cols_array(&matrix))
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
