//! Choosing the node that carries the levels of a mesh. An `MSFT_lod` level replaces its node, along with the node's
//! other contents and its children.

use gltfpack_document::{Document, Node, Pin, extensions};

use crate::Keep;
use crate::analysis;
use crate::passes::pins;

/// Where the levels of a node's mesh are attached.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LodAttachment {
    /// The levels go on the node itself.
    SameNode,
    /// The mesh moves to a new child node, which carries the levels.
    NewChild,
    /// No node can carry the levels, for the given reason.
    Impossible(Obstacle),
}

/// The reason why no node can carry the levels of a mesh.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    ExistingLevels,
    MorphTargets,
    PinnedMesh,
    KeepScene,
}

impl Obstacle {
    /// Returns the reason for a message, with the names of the extensions that are responsible.
    pub(super) fn describe(self, document: &Document) -> String {
        match (self, pins::imposed_by(document, Pin::MESH_SPACE)) {
            (Self::ExistingLevels, _) => "it has MSFT_lod levels already".to_owned(),
            (Self::KeepScene, _) => "--keep-scene keeps its mesh on that node".to_owned(),
            (Self::MorphTargets, Some(names)) => format!("{names} may drive its morph targets"),
            (Self::PinnedMesh, Some(names)) => format!("{names} needs its mesh to stay on that node"),
            (Self::MorphTargets | Self::PinnedMesh, None) => "its mesh must stay on that node".to_owned(),
        }
    }
}

/// Returns the attachment for each node.
pub(super) fn find(document: &Document, keep: &Keep) -> Vec<LodAttachment> {
    let is_animated = analysis::moving_nodes(document);
    let is_joint = analysis::joints(document);
    let [mut is_pointer_target, mut has_levels] = [(); 2].map(|()| vec![false; document.nodes.len()]);
    for channel in document.animations.iter().flat_map(|clip| &clip.channels).filter(|channel| channel.node.is_none()) {
        channel.node_property().into_iter().for_each(|(node, _)| is_pointer_target[node.index()] = true);
    }
    analysis::existing_levels(document)
        .into_iter()
        .flat_map(<[_; 2]>::from)
        .for_each(|node| has_levels[node.index()] = true);

    let attachment = |(index, node): (usize, &Node)| {
        let has_other_content = !node.children.is_empty() || node.camera.is_some() || !has_only_instance_data(node);
        let has_only_mesh = !has_other_content && !is_joint[index] && !is_pointer_target[index];
        let mut primitives = node.mesh.iter().flat_map(|&mesh| &document.meshes[mesh].primitives);
        let is_pinned_by_extension = !keep.scene || document.stable_indices || is_pointer_target[index];
        match node.meta.pinned(Pin::MESH_SPACE) {
            _ if has_levels[index] => LodAttachment::Impossible(Obstacle::ExistingLevels),
            false if has_only_mesh && !is_animated[index] => LodAttachment::SameNode,
            false => LodAttachment::NewChild,
            true if is_pinned_by_extension && primitives.any(|primitive| !primitive.geometry.targets.is_empty()) => {
                LodAttachment::Impossible(Obstacle::MorphTargets)
            }
            true if has_only_mesh => LodAttachment::SameNode,
            true if is_pinned_by_extension => LodAttachment::Impossible(Obstacle::PinnedMesh),
            true => LodAttachment::Impossible(Obstacle::KeepScene),
        }
    };
    document.nodes.iter().enumerate().map(attachment).collect()
}

/// Returns whether all extensions of a node describe its instances. Each level has the same instances, so it gets a
/// copy.
fn has_only_instance_data(node: &Node) -> bool {
    node.meta.extensions.iter().all(|(name, json)| {
        let pins = extensions::find(name).map_or(Pin::empty(), |row| row.pins_on_owner(json));
        node.instances.is_some() && pins.contains(Pin::MESH_SPACE)
    })
}
