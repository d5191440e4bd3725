//! Decides what the passes must not change. Only this module turns extensions and `keep` options into [`Pin`]s.

use std::collections::{BTreeMap, BTreeSet};

use gltfpack_document::extensions::{self, ANIMATION_POINTER, Pins, TEXTURE_TRANSFORM};
use gltfpack_document::{Channel, Document, Handle, Kind, Meta, Owner, Pin, Property};

use crate::analysis;
use crate::passes::names_and_extras;
use crate::{Keep, Report};

/// A primitive inherits these pins from its mesh, its nodes and its materials.
const INHERITED: Pin = Pin::MESH_SPACE.union(Pin::ATTRIBUTES).union(Pin::UV_SPACE);

/// Removes every extension that is not in the extension table, and the animation channels that target one.
pub(crate) fn drop_unknown_extensions(document: &mut Document, report: &mut Report) {
    let mut dropped = BTreeSet::from_iter(document.declared.extract_if(.., |name| extensions::find(name).is_none()));
    document.retain_extensions(|_, name, _| {
        extensions::find(name).is_some() || {
            dropped.insert(name.to_owned());
            false
        }
    });
    if dropped.is_empty() {
        return;
    }
    let targets_dropped = |channel: &Channel| match channel.target.extensions.get(ANIMATION_POINTER) {
        Some(json) => {
            json["pointer"].as_str().is_some_and(|path| path.split('/').any(|segment| dropped.contains(segment)))
        }
        None => matches!(channel.property, Property::Other(_)),
    };
    document.animations.iter_mut().for_each(|animation| animation.remove_channels(targets_dropped));
    report.notes.add("unknown-dropped", format_args!("dropped unknown extensions: {}", join(&dropped)));
    let required = &dropped & &document.required;
    if !required.is_empty() {
        let message =
            format_args!("the source requires {}, so it may look different without the dropped data", join(&required));
        report.warnings.add("required-dropped", message);
    }
}

/// Sets the pins of every object, and reports what unknown extensions prevent.
pub(crate) fn pin(document: &mut Document, keep: &Keep, report: &mut Report) {
    let (mut pins, UnknownExtensions { linking, others }) = extension_pins(document);
    let pointer_pins = pointer_targets(document);
    pointer_pins.iter().for_each(|&(_, pins)| record(&mut document.pins_by_extension, ANIMATION_POINTER, pins));
    pins.extend(pointer_pins);
    // Engines bind a file that holds only animations or skeletons to another file's meshes by node names and paths.
    let has_rig = !document.animations.is_empty() || !document.skins.is_empty();
    if has_rig && document.nodes.iter().all(|node| node.mesh.is_none()) {
        let objects = document.nodes.ids().map(Owner::from).chain(document.skins.ids().map(Owner::from));
        pins.extend(objects.map(|object| (object, Pin::IDENTITY | Pin::NAME)));
    }
    // three.js neither skins nor instances lines and points. It draws their stored positions with the node's transform.
    let has_lines_or_points: Vec<bool> = document.meshes.iter().map(analysis::has_lines_or_points).collect();
    for (id, node) in document.nodes.entries().filter(|(_, node)| node.skin.is_some() || node.instances.is_some()) {
        pins.extend(
            node.mesh
                .filter(|mesh| has_lines_or_points[mesh.index()])
                .map(|_| (id.into(), Pin::IDENTITY | Pin::MESH_SPACE)),
        );
    }
    // Extras may also be on a nested object, such as a channel or a texture info.
    if keep.extras {
        document.visit_metas(|owner, meta| pins.extend(meta.extras.is_some().then_some((owner, Pin::IDENTITY))));
    }
    pins.into_iter().for_each(|(owner, pins)| document.meta_mut(owner).pins |= pins);

    document.stable_indices = !linking.is_empty();
    let global_pins = match (document.stable_indices, keep.scene) {
        (true, _) => INHERITED | Pin::IDENTITY | Pin::NAME_AND_EXTRAS,
        (false, true) => Pin::IDENTITY | Pin::MESH_SPACE,
        (false, false) => Pin::empty(),
    };
    document.visit_metas(|owner, meta| meta.pins |= global_pins | kept_name_pins(owner, meta, keep));
    inherit(document);

    // The notes do not suggest --drop-unknown, since we cannot tell whether the model needs those extensions.
    if document.stable_indices {
        let consequence = "so no object was merged or removed, and positions and UVs stay floats";
        let text = format_args!("the unknown extension {} may refer to any object, {consequence}", join(&linking));
        report.notes.add("unknown-links", text);
    } else if !others.is_empty() {
        let consequence = "left the objects that carry them unoptimized";
        report
            .notes
            .add("unknown-kept", format_args!("kept unknown extensions ({}), and {consequence}", join(&others)));
    }
}

/// The names of the extensions that are not in the extension table.
#[derive(Default)]
struct UnknownExtensions {
    /// These extensions hold values that may be indices of other objects.
    linking: BTreeSet<String>,
    others: BTreeSet<String>,
}

/// Returns the pins that known and unknown extensions require, and the names of the unknown ones.
fn extension_pins(document: &mut Document) -> (Pins, UnknownExtensions) {
    let mut pins = Pins::new();
    let mut unknown = UnknownExtensions::default();
    let mut known_extensions = BTreeMap::new();
    let mut by_extension = BTreeMap::new();
    document.visit_extensions(|owner, name, value| match extensions::find(name) {
        Some(extension) => {
            let owner_pins = extension.pins_on_owner(value);
            pins.push((owner, owner_pins));
            record(&mut by_extension, name, owner_pins);
            known_extensions.insert(extension.name, extension);
        }
        None => {
            pins.push((owner, unknown_extension_pins(owner)));
            let names = if extensions::may_hold_link(value) { &mut unknown.linking } else { &mut unknown.others };
            names.insert(name.to_owned());
        }
    });
    // Only links inside extensions carry pins, so a document without extensions needs no traversal.
    if !pins.is_empty() {
        document.visit_links(|owner, link| {
            if !link.pins.is_empty() {
                record(&mut by_extension, link.extension, link.pins);
                let peer = owner.handle().filter(|owner| owner.kind == link.kind);
                pins.extend(peer.into_iter().chain([link.target()]).map(|end| (Owner::Object(end), link.pins)));
            }
        });
    }
    known_extensions.extend(
        document.declared.iter().filter_map(|name| extensions::find(name)).map(|extension| (extension.name, extension)),
    );
    for (name, extension) in known_extensions {
        let others = extension.pins_in(document);
        record(&mut by_extension, name, others.iter().map(|&(_, pins)| pins).collect());
        pins.extend(others);
    }
    pins.extend(extensions::pins_of_unknown_declarations(document));
    unknown.others.extend(document.declared.iter().filter(|name| extensions::find(name).is_none()).cloned());
    if !unknown.linking.is_empty() || !unknown.others.is_empty() {
        pins.extend(placeholder_pins(document));
        let mentioned = document.unknown_strings();
        document.visit_metas(|owner, meta| {
            let is_mentioned = meta.name.as_ref().is_some_and(|name| !name.is_empty() && mentioned.contains(name));
            pins.extend(is_mentioned.then_some((owner, Pin::IDENTITY | Pin::NAME)));
        });
    }
    unknown.linking.iter().chain(&unknown.others).for_each(|name| record(&mut by_extension, name, Pin::all()));
    document.pins_by_extension = by_extension;
    (pins, unknown)
}

fn record(by_extension: &mut BTreeMap<String, Pin>, name: &str, pins: Pin) {
    match by_extension.get_mut(name) {
        Some(recorded) => *recorded |= pins,
        None => _ = by_extension.insert(name.to_owned(), pins),
    }
}

/// Names the extensions that impose any of `pins` somewhere in the document, joined by "or", for a message.
pub(crate) fn imposed_by(document: &Document, pins: Pin) -> Option<String> {
    let imposing = document.pins_by_extension.iter().filter(|(_, imposed)| imposed.intersects(pins));
    let names = Vec::from_iter(imposing.map(|(name, _)| name.as_str()));
    (!names.is_empty()).then(|| names.join(" or "))
}

/// Returns the reason why a pass must not change the vertices of a primitive that has any of `pins`.
pub(crate) fn vertices_reason(document: &Document, pins: Pin) -> String {
    match imposed_by(document, pins) {
        Some(names) => format!("{names} depends on its vertices"),
        None => "its vertices must be preserved".to_owned(),
    }
}

/// Pins the primitives that have accessors without data, which an unknown extension anywhere in the file may fill.
fn placeholder_pins(document: &Document) -> impl Iterator<Item = (Owner, Pin)> {
    document.meshes.entries().flat_map(|(id, mesh)| {
        let unfilled =
            mesh.primitives.iter().enumerate().filter(|(_, primitive)| primitive.geometry.has_placeholders());
        unfilled.flat_map(move |(index, _)| [(Owner::Primitive(id, index), Pin::all()), (id.into(), Pin::IDENTITY)])
    })
}

/// Returns the pins that `KHR_animation_pointer` targets need, beyond those that any link target gets.
fn pointer_targets(document: &Document) -> Pins {
    let mut pins = Pins::new();
    for channel in document.animations.iter().flat_map(|animation| &animation.channels) {
        match channel.pointer() {
            Some((target, path)) => {
                pins.push((Owner::Object(target), pointer_pins(path)));
                pins.extend(
                    primitive_at(document, target, path)
                        .map(|primitive| (primitive, Pin::IDENTITY | Pin::NAME_AND_EXTRAS)),
                );
            }
            // This pointer targets the extras or extensions of the root object.
            None if channel.target.extensions.contains_key(ANIMATION_POINTER) => {
                pins.push((Owner::Root, Pin::NAME_AND_EXTRAS))
            }
            None => {}
        }
    }
    pins
}

/// Returns the primitive that the JSON pointer `path` passes through, if `object` is a mesh.
fn primitive_at(document: &Document, object: Handle, path: &str) -> Option<Owner> {
    let mesh = object.of()?;
    let index: usize = path.strip_prefix("/primitives/")?.split('/').next()?.parse().ok()?;
    (index < document.meshes[mesh].primitives.len()).then_some(Owner::Primitive(mesh, index))
}

fn join(names: &BTreeSet<String>) -> String {
    names.iter().map(String::as_str).collect::<Vec<_>>().join(", ")
}

/// Returns the pins for the owner of an unknown extension, which may depend on any of the owner's properties.
fn unknown_extension_pins(owner: Owner) -> Pin {
    match owner {
        Owner::Object(Handle { kind: Kind::Material, .. }) => Pin::all() - Pin::MESH_SPACE,
        _ => Pin::all(),
    }
}

/// Returns the pins for an animated property. Animation replaces the stored value, so no dequantization transform can
/// be folded into it.
fn pointer_pins(path: &str) -> Pin {
    match path {
        _ if path.starts_with("/weights") => Pin::MESH_SPACE,
        _ if path.contains(TEXTURE_TRANSFORM) => Pin::UV_SPACE,
        _ => Pin::empty(),
    }
}

/// Pins the identity of an object whose name is kept, since application code may look it up by that name.
fn kept_name_pins(owner: Owner, meta: &Meta, keep: &Keep) -> Pin {
    let named = meta.name.as_ref().is_some_and(|name| names_and_extras::keeps_name(owner, name, keep));
    if named { Pin::IDENTITY } else { Pin::empty() }
}

/// Gives each primitive the pins of its nodes, mesh and materials, so that passes need to check only the primitive.
fn inherit(document: &mut Document) {
    let users = analysis::mesh_users(document);
    for (mesh, users) in document.meshes.iter_mut().zip(users) {
        let from_nodes: Pin = users.iter().map(|&node| document.nodes[node].meta.pins & INHERITED).collect();
        let from_mesh_and_nodes = from_nodes | mesh.meta.pins & (INHERITED | Pin::DATA);
        for primitive in &mut mesh.primitives {
            let materials = primitive.materials().into_iter();
            let from_materials: Pin = materials.map(|material| document.materials[material].meta.pins).collect();
            primitive.meta.pins |= from_mesh_and_nodes | from_materials & INHERITED;
        }
    }
}
