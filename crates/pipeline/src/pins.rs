//! Deciding what must not change. This is the only place where extensions and `keep` options become [`Pin`]s.

use std::collections::BTreeSet;

use gltfpack_document::extensions::{self, ANIMATION_POINTER, TEXTURE_TRANSFORM};
use gltfpack_document::{Channel, Document, Handle, Kind, Meta, Owner, Pin, Property};

use crate::{Keep, Report, animation, labels, mesh, scene};

/// The pins that a primitive takes over from its mesh, its nodes and its materials.
const INHERITED: Pin = Pin::MESH_SPACE.union(Pin::ATTRIBUTES).union(Pin::REAL_UVS);

pub(crate) fn drop_unknown_extensions(document: &mut Document, report: &mut Report) {
    let mut dropped = std::mem::take(&mut document.declared);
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
    document.animations.iter_mut().for_each(|clip| animation::remove_channels(clip, drives_dropped));
    report.notes.add("unknown-dropped", format_args!("dropped unknown extensions: {}", join(&dropped)));
    let required = &dropped & &document.required;
    if !required.is_empty() {
        let message = format_args!("the source requires {}, so it may look different without", join(&required));
        report.warnings.add("required-dropped", message);
    }
}

pub(crate) fn pin(document: &mut Document, keep: &Keep, report: &mut Report) {
    let mut pins = Vec::new();
    let (mut unknown, mut linking) = (BTreeSet::new(), BTreeSet::new());
    document.visit_extensions(|owner, name, value| match extensions::find(name) {
        Some(row) => pins.push((owner, row.pins_on_owner(value))),
        None => {
            pins.push((owner, unknown_extension_pins(owner)));
            if extensions::may_hold_link(value) { &mut linking } else { &mut unknown }.insert(name.to_owned());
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
    let channels = document.animations.iter().flat_map(|animation| &animation.channels);
    pins.extend(
        channels
            .filter_map(|channel| channel.pointer())
            .map(|(target, path)| (Owner::Object(target), pointer_pins(path))),
    );
    // three.js neither skins nor instances lines and points. It draws them where their node is, as they are stored.
    let has_wires: Vec<bool> = document.meshes.iter().map(mesh::has_lines_or_points).collect();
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

    if document.stable_indices {
        let cost = "so no object was merged or removed, and positions and UVs stay floats; --drop-unknown lifts that";
        report.notes.add("unknown-links", format_args!("{} may link to anything, {cost}", join(&linking)));
    } else if !unknown.is_empty() {
        let cost = "what carries them is left as it is; --drop-unknown drops them";
        report.notes.add("unknown-kept", format_args!("kept unknown extensions ({}), and {cost}", join(&unknown)));
    }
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
    let users = scene::mesh_users(document);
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
