//! Deciding what must not change. This is the only place where extensions and `keep` options become [`Pin`]s.

use std::collections::{BTreeMap, BTreeSet};

use gltfpack_document::extensions::{self, ANIMATION_POINTER, Pins, TEXTURE_TRANSFORM};
use gltfpack_document::{Channel, Document, Handle, Kind, Meta, Owner, Pin, Property};

use crate::analysis;
use crate::passes::labels;
use crate::{Keep, Report};

/// The pins that a primitive takes over from its mesh, its nodes and its materials.
const INHERITED: Pin = Pin::MESH_SPACE.union(Pin::ATTRIBUTES).union(Pin::REAL_UVS);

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
    let drives_dropped = |channel: &Channel| match channel.target.extensions.get(ANIMATION_POINTER) {
        Some(json) => json["pointer"].as_str().is_some_and(|path| path.split('/').any(|step| dropped.contains(step))),
        None => matches!(channel.property, Property::Other(_)),
    };
    document.animations.iter_mut().for_each(|clip| clip.remove_channels(drives_dropped));
    report.notes.add("unknown-dropped", format_args!("dropped unknown extensions: {}", join(&dropped)));
    let required = &dropped & &document.required;
    if !required.is_empty() {
        let message = format_args!("the source requires {}, so it may look different without", join(&required));
        report.warnings.add("required-dropped", message);
    }
}

pub(crate) fn pin(document: &mut Document, keep: &Keep, report: &mut Report) {
    let (mut pins, Unknown { linking, others }) = extension_pins(document);
    pins.extend(pointer_targets(document));
    // A file of clips or skeletons is bound to the meshes of another by the names and paths of its nodes.
    let has_rig = !document.animations.is_empty() || !document.skins.is_empty();
    if has_rig && document.nodes.iter().all(|node| node.mesh.is_none()) {
        let parts = document.nodes.ids().map(Owner::from).chain(document.skins.ids().map(Owner::from));
        pins.extend(parts.map(|part| (part, Pin::IDENTITY | Pin::NAME)));
    }
    // three.js neither skins nor instances lines and points. It draws them where their node is, as they are stored.
    let has_wires: Vec<bool> = document.meshes.iter().map(analysis::has_lines_or_points).collect();
    for (id, node) in document.nodes.entries().filter(|(_, node)| node.skin.is_some() || node.instances.is_some()) {
        pins.extend(
            node.mesh.filter(|mesh| has_wires[mesh.index()]).map(|_| (id.into(), Pin::IDENTITY | Pin::MESH_SPACE)),
        );
    }
    // Extras may also be on a part of an object, such as a channel or a texture info.
    if keep.extras {
        document.visit_metas(|owner, meta| pins.extend(meta.extras.is_some().then_some((owner, Pin::IDENTITY))));
    }
    pins.into_iter().for_each(|(owner, pins)| document.meta_mut(owner).pins |= pins);

    document.stable_indices = !linking.is_empty();
    let everywhere = match (document.stable_indices, keep.scene) {
        (true, _) => INHERITED | Pin::IDENTITY | Pin::LABELS,
        (false, true) => Pin::IDENTITY | Pin::MESH_SPACE,
        (false, false) => Pin::empty(),
    };
    document.visit_metas(|owner, meta| meta.pins |= everywhere | kept_pins(owner, meta, keep));
    inherit(document);

    // The notes do not advise --drop-unknown, since nothing tells whether the model can do without.
    if document.stable_indices {
        let cost = "so no object was merged or removed, and positions and UVs stay floats";
        report.notes.add("unknown-links", format_args!("{} may link to anything, {cost}", join(&linking)));
    } else if !others.is_empty() {
        let cost = "what they may describe is left as it is";
        report.notes.add("unknown-kept", format_args!("kept unknown extensions ({}), and {cost}", join(&others)));
    }
}

/// The names of the extensions without a row.
#[derive(Default)]
struct Unknown {
    /// Those that may link to other objects.
    linking: BTreeSet<String>,
    others: BTreeSet<String>,
}

fn extension_pins(document: &mut Document) -> (Pins, Unknown) {
    let mut pins = Pins::new();
    let mut unknown = Unknown::default();
    let mut rows = BTreeMap::new();
    document.visit_extensions(|owner, name, value| match extensions::find(name) {
        Some(row) => {
            pins.push((owner, row.pins_on_owner(value)));
            rows.insert(row.name, row);
        }
        None => {
            pins.push((owner, unknown_extension_pins(owner)));
            let names = if extensions::may_hold_link(value) { &mut unknown.linking } else { &mut unknown.others };
            names.insert(name.to_owned());
        }
    });
    // Only the links of extensions pin.
    if !pins.is_empty() {
        document.visit_links(|owner, link| {
            if !link.pins.is_empty() {
                let peer = owner.handle().filter(|owner| owner.kind == link.kind);
                pins.extend(peer.into_iter().chain([link.target()]).map(|end| (Owner::Object(end), link.pins)));
            }
        });
    }
    rows.extend(document.declared.iter().filter_map(|name| extensions::find(name)).map(|row| (row.name, row)));
    pins.extend(rows.values().flat_map(|row| row.pins_in(document)));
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
    (pins, unknown)
}

/// An unknown extension may fill the accessors that have no data, from wherever it is in the file.
fn placeholder_pins(document: &Document) -> impl Iterator<Item = (Owner, Pin)> {
    document.meshes.entries().flat_map(|(id, mesh)| {
        let unfilled = mesh.primitives.iter().enumerate().filter(|(_, own)| own.geometry.has_placeholders());
        unfilled.flat_map(move |(index, _)| [(Owner::Primitive(id, index), Pin::all()), (id.into(), Pin::IDENTITY)])
    })
}

/// What animation pointers pin, besides the objects that they link to.
fn pointer_targets(document: &Document) -> Pins {
    let mut pins = Pins::new();
    for channel in document.animations.iter().flat_map(|animation| &animation.channels) {
        match channel.pointer() {
            Some((target, path)) => {
                pins.push((Owner::Object(target), pointer_pins(path)));
                pins.extend(primitive_at(document, target, path).map(|own| (own, Pin::IDENTITY | Pin::LABELS)));
            }
            // It starts at the root's own extras or extensions.
            None if channel.target.extensions.contains_key(ANIMATION_POINTER) => pins.push((Owner::Root, Pin::LABELS)),
            None => {}
        }
    }
    pins
}

/// The primitive that `path` leads through, if `object` is a mesh.
fn primitive_at(document: &Document, object: Handle, path: &str) -> Option<Owner> {
    let mesh = object.of()?;
    let index: usize = path.strip_prefix("/primitives/")?.split('/').next()?.parse().ok()?;
    (index < document.meshes[mesh].primitives.len()).then_some(Owner::Primitive(mesh, index))
}

fn join(names: &BTreeSet<String>) -> String {
    names.iter().map(String::as_str).collect::<Vec<_>>().join(", ")
}

/// An extension that we cannot read may depend on anything about its owner.
fn unknown_extension_pins(owner: Owner) -> Pin {
    match owner {
        Owner::Object(Handle { kind: Kind::Material, .. }) => Pin::all() - Pin::MESH_SPACE,
        _ => Pin::all(),
    }
}

/// An animated property replaces the stored one, and with it anything that was folded in.
fn pointer_pins(path: &str) -> Pin {
    match path {
        _ if path.starts_with("/weights") => Pin::MESH_SPACE,
        _ if path.contains(TEXTURE_TRANSFORM) => Pin::REAL_UVS,
        _ => Pin::empty(),
    }
}

/// An object that code can find by its name must stay the same object.
fn kept_pins(owner: Owner, meta: &Meta, keep: &Keep) -> Pin {
    let named = meta.name.as_ref().is_some_and(|name| labels::keeps_name(owner, name, keep));
    if named { Pin::IDENTITY } else { Pin::empty() }
}

/// Gives each primitive the pins of all that draws it, so that passes need to ask only the primitive.
fn inherit(document: &mut Document) {
    let users = analysis::mesh_users(document);
    for (mesh, users) in document.meshes.iter_mut().zip(users) {
        let from_nodes: Pin = users.iter().map(|&node| document.nodes[node].meta.pins & INHERITED).collect();
        let from_above = from_nodes | mesh.meta.pins & (INHERITED | Pin::DATA);
        for primitive in &mut mesh.primitives {
            let materials = primitive.materials().into_iter();
            let from_materials: Pin = materials.map(|material| document.materials[material].meta.pins).collect();
            primitive.meta.pins |= from_above | from_materials & INHERITED;
        }
    }
}
