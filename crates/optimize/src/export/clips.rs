//! Moving animations to documents of their own.

use gltfpack_document::extensions::ANIMATION_POINTER;
use gltfpack_document::{
    AccessorType, Animation, Asset, Attribute, Attributes, Document, Geometry, Hierarchy, Id, Mesh, Meta, Node,
    PerObject, Primitive, Property, Scene, Skin, Stream, Warnings,
};
use serde_json::json;

use crate::analysis;
use crate::passes::scene;

/// Removes the animations from `document`, and returns a document for each, with the nodes that it needs.
///
/// An animation that an extension refers to stays. So does one with pointers, which no engine binds across files.
pub(super) fn split(document: &mut Document, notes: &mut Warnings) -> Vec<Document> {
    let mut keep = PerObject::new(document, |_| true);

    let mut is_linked = PerObject::new(document, |_| false);
    document.visit_links(|_, link| is_linked[link.target()] = true);
    let mut clips = Vec::new();
    for (id, animation) in document.animations.entries() {
        let has_pointers =
            animation.channels.iter().any(|channel| channel.target.extensions.contains_key(ANIMATION_POINTER));
        if has_pointers || is_linked[id] || document.stable_indices {
            notes.add("clip-kept", format_args!("{id} stays in the main file, since an extension ties it to that"));
        } else {
            clips.push(clip_document(document, animation));
            keep[id] = false;
        }
    }
    scene::delete_unlinked(document, keep);
    clips
}

/// Returns a document with one animation, the nodes that it moves, all joints, and the ancestors of both.
fn clip_document(model: &Document, animation: &Animation) -> Document {
    let hierarchy = Hierarchy::new(&model.nodes);
    let mut is_needed = analysis::joints(model);
    animation.channels.iter().filter_map(|channel| channel.node).for_each(|node| is_needed[node.index()] = true);
    hierarchy.mark_ancestors(&mut is_needed);
    let mut clip = Document::default();
    let mut ids = vec![None; model.nodes.len()];
    for (id, node) in model.nodes.entries().filter(|(id, _)| is_needed[id.index()]) {
        ids[id.index()] = Some(clip.nodes.add(Node {
            transform: node.transform.clone(),
            meta: name_of(&node.meta),
            ..Node::default()
        }));
    }
    let renumbered = |nodes: &[Id<Node>]| Vec::from_iter(nodes.iter().filter_map(|node| ids[node.index()]));
    for (node, id) in model.nodes.iter().zip(&ids) {
        id.iter().for_each(|&id| clip.nodes[id].children = renumbered(&node.children));
    }
    // Importers make bones only of the nodes that a skin lists.
    for skin in model.skins.iter() {
        let skin = Skin { joints: renumbered(&skin.joints), ..Skin::default() };
        if !clip.skins.contains(&skin) {
            clip.skins.add(skin);
        }
    }
    let mut animation = animation.clone();
    for channel in &mut animation.channels {
        let mesh =
            channel.node.filter(|_| channel.property == Property::Weights).and_then(|node| model.nodes[node].mesh);
        channel.node = channel.node.and_then(|node| ids[node.index()]);
        if let Some((node, mesh)) = channel.node.zip(mesh) {
            clip.nodes[node].mesh = Some(clip.meshes.add(stand_in(&model.meshes[mesh])));
        }
    }
    clip.animations.add(animation);
    let roots = Vec::from_iter(model.nodes.ids().filter(|&id| hierarchy.parent(id).is_none()));
    clip.scene = Some(clip.scenes.add(Scene { nodes: renumbered(&roots), ..Scene::default() }));
    clip.asset = Asset { copyright: model.asset.copyright.clone(), ..Asset::default() };
    clip
}

fn name_of(meta: &Meta) -> Meta {
    Meta { name: meta.name.clone(), ..Meta::default() }
}

/// Returns a mesh that draws nothing, and has the primitives and morph targets of `mesh`. glTF allows a channel for
/// weights only on a node with such a mesh.
fn stand_in(mesh: &Mesh) -> Mesh {
    let triangle = Attributes::from([(Attribute::Position, Stream::from_floats(AccessorType::Vec3, &[0.0; 9]))]);
    let primitive = |source: &Primitive| {
        let targets = vec![triangle.clone(); source.geometry.targets.len()];
        let geometry = Geometry { attributes: triangle.clone(), targets, ..Geometry::default() };
        Primitive { geometry, ..Primitive::default() }
    };
    let extras = analysis::target_names(mesh).map(|names| Box::new(json!({ "targetNames": names })));
    Mesh {
        primitives: mesh.primitives.iter().map(primitive).collect(),
        meta: Meta { extras, ..name_of(&mesh.meta) },
        ..Mesh::default()
    }
}
