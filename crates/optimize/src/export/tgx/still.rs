//! Narrowing a document to what a header can hold: the triangles of one scene, at rest.

use foldhash::HashSet;
use gltfpack_document::{Attribute, Document, Hierarchy, Id, Kind, Mode, Node, Primitive, Scene};

use super::looks::{self, Look};
use crate::Report;
use crate::analysis;

/// Leaves one scene, in which only the nodes that show have meshes. No object is renumbered, so that messages can name
/// them as the source does.
pub(super) fn narrow(document: &mut Document, report: &mut Report) {
    let hierarchy = Hierarchy::new(&document.nodes);
    let levels = analysis::existing_levels(document);
    let losses = [
        (document.scenes.len() > 1, "other scenes"),
        (!document.animations.is_empty(), "animations"),
        (!document.skins.is_empty(), "skins"),
        (document.primitives().any(|primitive| !primitive.geometry.targets.is_empty()), "morph targets"),
        (!levels.is_empty(), "levels of detail"),
        (document.count(Kind::Variant) > 0, "material variants"),
        (!document.cameras.is_empty(), "cameras"),
        (document.count(Kind::Light) > 0, "lights"),
    ];
    let lost: Vec<&str> = losses.into_iter().filter_map(|(is_lost, what)| is_lost.then_some(what)).collect();
    if !lost.is_empty() {
        let text = format_args!("a header holds the default scene at rest, without its {}", lost.join(", "));
        report.notes.add("header-still", text);
    }

    let roots = match document.scenes.get(document.scene.map_or(0, Id::index)) {
        Some(scene) => scene.nodes.clone(),
        None => {
            let levels: HashSet<Id<Node>> = levels.into_iter().map(|(_, level)| level).collect();
            document.nodes.ids().filter(|&node| hierarchy.parent(node).is_none() && !levels.contains(&node)).collect()
        }
    };
    document.scenes = [Scene { nodes: roots, ..Scene::default() }].into_iter().collect();
    (document.scene, document.animations, document.meta) = Default::default();

    let hides =
        |node: &Node| node.meta.extensions.get("KHR_node_visibility").is_some_and(|json| json["visible"] == false);
    let hidden = hierarchy.inherit(false, |id, above| *above || hides(&document.nodes[id]));
    let shown = analysis::shown(document, &hierarchy);
    for (id, node) in document.nodes.entries_mut() {
        node.mesh.take_if(|_| hidden[id.index()] || !shown[id.index()]);
        (node.camera, node.meta) = Default::default();
    }
    document.primitives_mut().for_each(|primitive| primitive.meta = Default::default());
}

/// Drops points and lines, and what is wholly transparent and would be drawn solid.
pub(super) fn keep_visible_triangles(document: &mut Document, report: &mut Report) {
    for (mesh, users) in document.meshes.ids().zip(analysis::mesh_users(document)) {
        let primitives = &mut document.meshes[mesh].primitives;
        if !users.is_empty() && primitives.iter().any(|primitive| primitive.geometry.mode != Mode::Triangles) {
            report.notes.add("header-lines", format_args!("{mesh} loses its points and lines, which TGX lacks"));
        }
        primitives.retain(|Primitive { geometry, material, .. }| {
            geometry.mode == Mode::Triangles && !material.is_some_and(|id| looks::is_invisible(&document.materials[id]))
        });
        if primitives.is_empty() {
            users.into_iter().for_each(|node| document.nodes[node].mesh = None);
        }
    }
}

/// Their seams would hold the simplifier back.
pub(super) fn drop_unread_attributes(document: &mut Document, looks: &[Look]) {
    for primitive in document.primitives_mut() {
        let look = &looks[looks::number(primitive.material)];
        primitive.geometry.attributes.retain(|attribute, _| match *attribute {
            Attribute::Position | Attribute::Color(0) => true,
            Attribute::Normal => look.phong.is_lit(),
            Attribute::TexCoord(set) => look.mapping.is_some_and(|mapping| mapping.uv_set == set),
            _ => false,
        });
    }
}
