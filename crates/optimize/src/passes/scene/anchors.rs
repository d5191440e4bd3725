//! The nodes that must stay, and the rigid frames that they divide a scene into.

use foldhash::HashMap;
use glam::DMat4;
use gltfpack_document::{Document, Hierarchy, Id, Mesh, Node, Pin, Property, Scene, Skin};
use rayon::prelude::*;

use crate::analysis::{joints, mesh_reach, shown};
use crate::support::Bounds;

/// What moves as one and is shown or hidden as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Frame {
    /// The world of all roots that the same scenes list, by its number.
    World(u32),
    Node(Id<Node>),
}

/// A node's mesh, and where it is in its frame.
pub(super) struct Placement {
    pub(super) node: Id<Node>,
    pub(super) mesh: Id<Mesh>,
    pub(super) skin: Option<Id<Skin>>,
    pub(super) frame: Frame,
    pub(super) matrix: DMat4,
    pub(super) bounds: Bounds,
}

/// A new node for a frame.
pub(super) type Holder = (Frame, Node);

pub(super) struct Anchors {
    pub(super) hierarchy: Hierarchy,
    /// Something besides its mesh depends on the node: an animation, a skin, a camera, an extension or a user's code.
    pub(super) is_anchor: Vec<bool>,
    /// For each [`Frame::World`], its last scene and the world of its other scenes.
    worlds: Vec<Option<(Id<Scene>, u32)>>,
    /// For each root, an index into `worlds`. The first world is that of no scene.
    world_of_root: Vec<u32>,
}

impl Anchors {
    pub(super) fn new(document: &Document) -> Self {
        let mut is_anchor = joints(document);
        for (is_anchor, node) in is_anchor.iter_mut().zip(document.nodes.iter()) {
            let has_more = node.camera.is_some() || node.instances.is_some() || !node.meta.extensions.is_empty();
            *is_anchor |= has_more || !node.meta.pins.is_empty();
        }
        for channel in document.animations.iter().flat_map(|clip| &clip.channels) {
            channel.node.into_iter().for_each(|node| is_anchor[node.index()] = true);
        }

        // A skinned mesh ignores the transform of its node, but still takes its winding from it.
        let hierarchy = Hierarchy::new(&document.nodes);
        if !document.skins.is_empty() {
            let mirrors = |id: Id<Node>| document.nodes[id].transform.matrix().determinant() < 0.0;
            let is_under_mirror = hierarchy.inherit(false, |id, above| *above || mirrors(id));
            for (id, _) in document.nodes.entries().filter(|(_, node)| node.skin.is_some()) {
                is_anchor[id.index()] |= is_under_mirror[id.index()];
            }
        }

        // Each scene splits the worlds so far into what it lists and what it does not.
        let mut worlds = vec![None];
        let mut world_of_root = vec![0; document.nodes.len()];
        for (id, scene) in document.scenes.entries() {
            let mut split = HashMap::default();
            for root in &scene.nodes {
                let world = &mut world_of_root[root.index()];
                *world = *split.entry(*world).or_insert_with_key(|&before| {
                    worlds.push(Some((id, before)));
                    worlds.len() as u32 - 1
                });
            }
        }
        Self { hierarchy, is_anchor, worlds, world_of_root }
    }

    /// The meshes that are free to be drawn by another node of their frame.
    pub(super) fn placements(&self, document: &Document) -> Vec<Placement> {
        // Most nodes are leaves, so only the frames of parents are stored.
        let locate = |id: Id<Node>, parents: &HashMap<Id<Node>, (Frame, DMat4)>| {
            let own = || document.nodes[id].transform.matrix();
            match self.hierarchy.parent(id).map(|parent| &parents[&parent]) {
                _ if self.is_anchor[id.index()] => (Frame::Node(id), DMat4::IDENTITY),
                Some((frame, outer)) => (*frame, outer * own()),
                None => (Frame::World(self.world_of_root[id.index()]), own()),
            }
        };
        let mut parents = HashMap::default();
        for parent in self.hierarchy.top_down().iter().filter_map(|&id| self.hierarchy.parent(id)) {
            if !parents.contains_key(&parent) {
                parents.insert(parent, locate(parent, &parents));
            }
        }
        let mut morphs = vec![false; document.nodes.len()];
        for channel in document.animations.iter().flat_map(|clip| &clip.channels) {
            channel.node.into_iter().for_each(|node| morphs[node.index()] |= channel.property == Property::Weights);
        }
        let shown = shown(document, &self.hierarchy);
        let reaches: Vec<Bounds> = document.meshes.par_iter().map(mesh_reach).collect();
        let is_free = |&id: &Id<Node>| {
            let node = &document.nodes[id];
            let Some(primitives) = node.mesh.map(|mesh| &document.meshes[mesh].primitives) else { return false };
            let is_tied = node.instances.is_some()
                || morphs[id.index()]
                || node.meta.pinned(Pin::IDENTITY | Pin::MESH_SPACE)
                || primitives.iter().any(|primitive| !primitive.geometry.targets.is_empty())
                || node.skin.is_some() && !primitives.iter().all(|primitive| primitive.geometry.is_skinned());
            !is_tied && shown[id.index()]
        };
        let place = |id: Id<Node>| {
            let Node { mesh, skin, .. } = &document.nodes[id];
            let (frame, matrix) = locate(id, &parents);
            // A skinned mesh follows its joints alone.
            let mesh = mesh.expect("it is free");
            let matrix = if skin.is_some() { DMat4::IDENTITY } else { matrix };
            Placement { node: id, mesh, skin: *skin, frame, matrix, bounds: reaches[mesh.index()].transformed(&matrix) }
        };
        let free: Vec<Id<Node>> = (0..document.nodes.len()).into_par_iter().map(Id::new).filter(is_free).collect();
        free.into_par_iter().map(place).collect()
    }

    /// Adds each holder to its frame. An anchor without a mesh takes over that of a holder that adds nothing else.
    pub(super) fn attach(&self, document: &mut Document, holders: Vec<Holder>) {
        for (frame, holder) in holders {
            match frame {
                Frame::Node(id) => {
                    let is_bare = holder.transform == Default::default() && holder.instances.is_none();
                    let anchor = &mut document.nodes[id];
                    let is_vacant = anchor.mesh.is_none() && anchor.instances.is_none();
                    if is_bare && is_vacant && !anchor.meta.pinned(Pin::MESH_SPACE) {
                        anchor.mesh = holder.mesh;
                        anchor.skin = holder.skin;
                    } else {
                        let holder = document.nodes.add(holder);
                        document.nodes[id].children.push(holder);
                    }
                }
                Frame::World(world) => {
                    let holder = document.nodes.add(holder);
                    let scenes =
                        std::iter::successors(self.worlds[world as usize], |&(_, rest)| self.worlds[rest as usize]);
                    scenes.for_each(|(scene, _)| document.scenes[scene].nodes.push(holder));
                }
            }
        }
    }
}
