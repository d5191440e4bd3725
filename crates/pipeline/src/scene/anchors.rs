//! The nodes that must stay, and the rigid frames that they divide a scene into.

use foldhash::HashMap;
use glam::DMat4;
use gltfpack_document::{Document, Hierarchy, Id, Mesh, Node, Pin, Property, Scene, Skin};
use rayon::prelude::*;

use super::{joints, mesh_reach};
use crate::support::Bounds;

/// What moves as one and is shown or hidden as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Frame {
    /// The world of all roots that the same scenes list, by its number.
    World(usize),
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
    /// The scenes of each [`Frame::World`].
    worlds: Vec<Vec<Id<Scene>>>,
    world_of_root: HashMap<Id<Node>, usize>,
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

        let mut scenes_of_root: HashMap<Id<Node>, Vec<Id<Scene>>> = HashMap::default();
        for (id, scene) in document.scenes.entries() {
            scene.nodes.iter().for_each(|&root| scenes_of_root.entry(root).or_default().push(id));
        }
        let mut worlds: Vec<Vec<Id<Scene>>> = scenes_of_root.values().cloned().chain([Vec::new()]).collect();
        worlds.sort_unstable();
        worlds.dedup();
        let number = |(root, scenes): (Id<Node>, Vec<_>)| (root, worlds.partition_point(|world| *world < scenes));
        let world_of_root = scenes_of_root.into_iter().map(number).collect();
        Self { hierarchy: Hierarchy::new(&document.nodes), is_anchor, worlds, world_of_root }
    }

    /// The meshes that are free to be drawn by another node of their frame.
    pub(super) fn placements(&self, document: &Document) -> Vec<Placement> {
        let frames = self.hierarchy.inherit(None, |id, above: &Option<(Frame, DMat4)>| {
            let in_world = || (Frame::World(self.world_of_root.get(&id).copied().unwrap_or(0)), DMat4::IDENTITY);
            let (frame, outer) = above.unwrap_or_else(in_world);
            Some(match self.is_anchor[id.index()] {
                true => (Frame::Node(id), DMat4::IDENTITY),
                false => (frame, outer * document.nodes[id].transform.matrix()),
            })
        });
        let mut morphs = vec![false; document.nodes.len()];
        for channel in document.animations.iter().flat_map(|clip| &clip.channels) {
            channel.node.into_iter().for_each(|node| morphs[node.index()] |= channel.property == Property::Weights);
        }
        let reaches: Vec<Bounds> = document.meshes.par_iter().map(mesh_reach).collect();
        let place = |(id, node): (Id<Node>, &Node)| {
            let (mesh, (frame, matrix)) = node.mesh.zip(frames[id.index()])?;
            let primitives = &document.meshes[mesh].primitives;
            let is_tied = node.instances.is_some()
                || morphs[id.index()]
                || node.meta.pinned(Pin::MESH_SPACE)
                || frame == Frame::World(0)
                || primitives.iter().any(|primitive| !primitive.geometry.targets.is_empty())
                || node.skin.is_some() && !primitives.iter().all(|primitive| primitive.geometry.is_bound());
            // A skinned mesh follows its joints alone.
            let matrix = if node.skin.is_some() { DMat4::IDENTITY } else { matrix };
            let bounds = reaches[mesh.index()].transformed(&matrix);
            (!is_tied).then_some(Placement { node: id, mesh, skin: node.skin, frame, matrix, bounds })
        };
        document.nodes.entries().filter_map(place).collect()
    }

    /// Adds each holder to its frame. An anchor without a mesh takes over that of a holder that adds nothing else.
    pub(super) fn attach(&self, document: &mut Document, holders: Vec<Holder>) {
        for (frame, holder) in holders {
            match frame {
                Frame::Node(id) => {
                    let is_bare = holder.transform == Default::default() && holder.instances.is_none();
                    let anchor = &mut document.nodes[id];
                    if is_bare && anchor.mesh.is_none() && !anchor.meta.pinned(Pin::MESH_SPACE) {
                        (anchor.mesh, anchor.skin) = (holder.mesh, holder.skin);
                    } else {
                        let holder = document.nodes.add(holder);
                        document.nodes[id].children.push(holder);
                    }
                }
                Frame::World(world) => {
                    let holder = document.nodes.add(holder);
                    self.worlds[world].iter().for_each(|&scene| document.scenes[scene].nodes.push(holder));
                }
            }
        }
    }
}

/// Gathers items by a key, with the groups in the order of their first members.
pub(super) fn group_by<K: std::hash::Hash + Eq, T>(items: impl IntoIterator<Item = (K, T)>) -> Vec<Vec<T>> {
    let (mut groups, mut numbers) = (Vec::<Vec<T>>::new(), HashMap::default());
    for (key, item) in items {
        let number = *numbers.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(item);
    }
    groups
}

