//! Partitions the scene graph into rigid groups.
//!
//! A node is *referenced* if something besides its mesh depends on it. Each referenced node starts a group, which holds
//! its descendants down to the next referenced node. Instancing and static batching work within one group.

use foldhash::HashMap;
use glam::DMat4;
use gltfpack_document::{Document, Hierarchy, Id, Mesh, Node, Pin, Property, Scene, Skin};
use rayon::prelude::*;

use crate::analysis::{joints, mesh_reach, shown};
use crate::support::Bounds;

/// A set of nodes that never move relative to each other, and that are shown or hidden together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum RigidGroup {
    /// The static root nodes that the same scenes list. The value is the index of that set of scenes.
    Roots(u32),
    /// A referenced node with its static descendants.
    Node(Id<Node>),
}

/// A node's mesh, with its transform and bounds in the space of its rigid group.
pub(super) struct Placement {
    pub(super) node: Id<Node>,
    pub(super) mesh: Id<Mesh>,
    pub(super) skin: Option<Id<Skin>>,
    pub(super) rigid_group: RigidGroup,
    pub(super) matrix: DMat4,
    pub(super) bounds: Bounds,
}

/// A node that has yet to be added to its rigid group.
pub(super) type NewNode = (RigidGroup, Node);

/// The division of a document's nodes into rigid groups.
pub(super) struct Partition {
    pub(super) hierarchy: Hierarchy,
    /// Whether an animation, a skin, a camera, an extension or application code depends on each node.
    pub(super) is_referenced: Vec<bool>,
    /// The scene sets as linked lists: each entry holds a set's last scene and the index of the set of its other
    /// scenes.
    scene_sets: Vec<Option<(Id<Scene>, u32)>>,
    /// The index into `scene_sets` for each root node. Index 0 is the empty set.
    scene_set_of_root: Vec<u32>,
}

impl Partition {
    pub(super) fn new(document: &Document) -> Self {
        let mut is_referenced = joints(document);
        for (is_referenced, node) in is_referenced.iter_mut().zip(document.nodes.iter()) {
            let has_attachments = node.camera.is_some() || node.instances.is_some() || !node.meta.extensions.is_empty();
            *is_referenced |= has_attachments || !node.meta.pins.is_empty();
        }
        for channel in document.animations.iter().flat_map(|animation| &animation.channels) {
            channel.node.into_iter().for_each(|node| is_referenced[node.index()] = true);
        }

        // A skinned mesh ignores the transform of its node, but that transform still decides its winding order.
        let hierarchy = Hierarchy::new(&document.nodes);
        if !document.skins.is_empty() {
            let mirrors = |id: Id<Node>| document.nodes[id].transform.matrix().determinant() < 0.0;
            let is_under_mirror = hierarchy.inherit(false, |id, inherited| *inherited || mirrors(id));
            for (id, _) in document.nodes.entries().filter(|(_, node)| node.skin.is_some()) {
                is_referenced[id.index()] |= is_under_mirror[id.index()];
            }
        }

        // Each scene splits the existing sets into the roots that it lists and those that it does not.
        let mut scene_sets = vec![None];
        let mut scene_set_of_root = vec![0; document.nodes.len()];
        for (id, scene) in document.scenes.entries() {
            let mut split = HashMap::default();
            for root in &scene.nodes {
                let scene_set = &mut scene_set_of_root[root.index()];
                *scene_set = *split.entry(*scene_set).or_insert_with_key(|&before| {
                    scene_sets.push(Some((id, before)));
                    scene_sets.len() as u32 - 1
                });
            }
        }
        Self { hierarchy, is_referenced, scene_sets, scene_set_of_root }
    }

    /// Returns the meshes that another node of the same rigid group could draw instead.
    pub(super) fn placements(&self, document: &Document) -> Vec<Placement> {
        // Most nodes are leaves, so only the groups and matrices of parents are stored.
        let locate = |id: Id<Node>, parents: &HashMap<Id<Node>, (RigidGroup, DMat4)>| {
            let local = || document.nodes[id].transform.matrix();
            match self.hierarchy.parent(id).map(|parent| &parents[&parent]) {
                _ if self.is_referenced[id.index()] => (RigidGroup::Node(id), DMat4::IDENTITY),
                Some((rigid_group, parent_matrix)) => (*rigid_group, parent_matrix * local()),
                None => (RigidGroup::Roots(self.scene_set_of_root[id.index()]), local()),
            }
        };
        let mut parents = HashMap::default();
        for parent in self.hierarchy.top_down().iter().filter_map(|&id| self.hierarchy.parent(id)) {
            if !parents.contains_key(&parent) {
                parents.insert(parent, locate(parent, &parents));
            }
        }
        let mut has_animated_weights = vec![false; document.nodes.len()];
        for channel in document.animations.iter().flat_map(|animation| &animation.channels) {
            channel
                .node
                .into_iter()
                .for_each(|node| has_animated_weights[node.index()] |= channel.property == Property::Weights);
        }
        let shown = shown(document, &self.hierarchy);
        let mesh_bounds: Vec<Bounds> = document.meshes.par_iter().map(mesh_reach).collect();
        let is_movable = |&id: &Id<Node>| {
            let node = &document.nodes[id];
            let Some(primitives) = node.mesh.map(|mesh| &document.meshes[mesh].primitives) else { return false };
            let is_fixed = node.instances.is_some()
                || has_animated_weights[id.index()]
                || node.meta.pinned(Pin::IDENTITY | Pin::MESH_SPACE)
                || primitives.iter().any(|primitive| !primitive.geometry.targets.is_empty())
                || node.skin.is_some() && !primitives.iter().all(|primitive| primitive.geometry.is_skinned());
            !is_fixed && shown[id.index()]
        };
        let placement = |id: Id<Node>| {
            let Node { mesh, skin, .. } = &document.nodes[id];
            let (rigid_group, matrix) = locate(id, &parents);
            let mesh = mesh.expect("a movable node has a mesh");
            // Only its joints transform a skinned mesh.
            let matrix = if skin.is_some() { DMat4::IDENTITY } else { matrix };
            Placement {
                node: id,
                mesh,
                skin: *skin,
                rigid_group,
                matrix,
                bounds: mesh_bounds[mesh.index()].transformed(&matrix),
            }
        };
        let movable: Vec<Id<Node>> =
            (0..document.nodes.len()).into_par_iter().map(Id::new).filter(is_movable).collect();
        movable.into_par_iter().map(placement).collect()
    }

    /// Adds each new node to its rigid group. If the new node holds only a mesh and the group's referenced node has
    /// none, the mesh goes on that node instead.
    pub(super) fn attach(&self, document: &mut Document, new_nodes: Vec<NewNode>) {
        for (rigid_group, new_node) in new_nodes {
            match rigid_group {
                RigidGroup::Node(id) => {
                    let has_only_mesh = new_node.transform == Default::default() && new_node.instances.is_none();
                    let referenced = &mut document.nodes[id];
                    let has_no_mesh = referenced.mesh.is_none() && referenced.instances.is_none();
                    if has_only_mesh && has_no_mesh && !referenced.meta.pinned(Pin::MESH_SPACE) {
                        referenced.mesh = new_node.mesh;
                        referenced.skin = new_node.skin;
                    } else {
                        let new_node = document.nodes.add(new_node);
                        document.nodes[id].children.push(new_node);
                    }
                }
                RigidGroup::Roots(scene_set) => {
                    let new_node = document.nodes.add(new_node);
                    let scenes = std::iter::successors(self.scene_sets[scene_set as usize], |&(_, rest)| {
                        self.scene_sets[rest as usize]
                    });
                    scenes.for_each(|(scene, _)| document.scenes[scene].nodes.push(new_node));
                }
            }
        }
    }
}
