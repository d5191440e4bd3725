//! Restricting a document to what a header can hold: the triangles of one scene, in the rest pose.

use foldhash::HashSet;
use gltfpack_document::{Attribute, Document, Hierarchy, Id, Kind, Mode, Node, Primitive, Scene};

use super::materials::PhongMaterial;
use crate::Report;
use crate::analysis;

/// Leaves one scene, in which only visible nodes have meshes. No object is renumbered, so messages can use the source's
/// indices.
pub(super) fn to_static_scene(document: &mut Document, report: &mut Report) {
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
    document.scene = None;
    document.animations = Default::default();
    document.meta = Default::default();

    let hidden = analysis::hidden_nodes(document, &hierarchy);
    let shown = analysis::shown(document, &hierarchy);
    for (id, node) in document.nodes.entries_mut() {
        node.mesh.take_if(|_| hidden[id.index()] || !shown[id.index()]);
        node.camera = None;
        node.meta = Default::default();
    }
    document.primitives_mut().for_each(|primitive| primitive.meta = Default::default());
}

/// Drops points and lines, and fully transparent primitives, which TGX would draw opaque.
pub(super) fn keep_visible_triangles(document: &mut Document, report: &mut Report) {
    for (mesh, users) in document.meshes.ids().zip(analysis::mesh_users(document)) {
        let primitives = &mut document.meshes[mesh].primitives;
        if !users.is_empty() && primitives.iter().any(|primitive| primitive.geometry.mode != Mode::Triangles) {
            report.notes.add("header-lines", format_args!("{mesh} loses its points and lines, which TGX lacks"));
        }
        primitives.retain(|Primitive { geometry, material, .. }| {
            geometry.mode == Mode::Triangles
                && !material.is_some_and(|id| analysis::is_invisible(&document.materials[id]))
        });
        if primitives.is_empty() {
            users.into_iter().for_each(|node| document.nodes[node].mesh = None);
        }
    }
}

/// Drops the attributes that the header does not store, since their seams would constrain the simplifier.
pub(super) fn drop_unread_attributes(document: &mut Document, materials: &[PhongMaterial]) {
    for primitive in document.primitives_mut() {
        let material = &materials[analysis::material_index(primitive.material)];
        primitive.geometry.attributes.retain(|attribute, _| match *attribute {
            Attribute::Position | Attribute::Color(0) => true,
            Attribute::Normal => material.phong.is_lit(),
            Attribute::TexCoord(set) => material.mapping.is_some_and(|mapping| mapping.sampling.uv_set == set),
            _ => false,
        });
    }
}
