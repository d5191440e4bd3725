//! `EXT_mesh_manifold`, whose primitive must use the same position accessor as its mesh.
//!
//! The positions become a stream, so the reader removes the accessor index and the writer restores it.

use serde_json::Value;

use super::row::{Extension, link, row};
use crate::{Document, Kind, Meta, Pin, json};

const NAME: &str = "EXT_mesh_manifold";
const ATTRIBUTES: &str = "manifoldPrimitive/attributes";

pub(super) const ROW: Extension = row(NAME)
    .links(&[
        link("manifoldPrimitive/indices", Kind::Accessor),
        link("mergeIndices", Kind::Accessor),
        link("mergeValues", Kind::Accessor),
    ])
    .pins(Pin::all().difference(Pin::NAME_AND_EXTRAS));

pub(crate) fn unlink_positions(document: &mut Document) {
    document.meshes.iter_mut().for_each(|mesh| set_attributes(&mut mesh.meta, &serde_json::json!({})));
}

pub(crate) fn link_positions(mesh: &mut Meta, accessor: usize) {
    if !mesh.extensions.is_empty() {
        set_attributes(mesh, &serde_json::json!({ "POSITION": accessor }));
    }
}

fn set_attributes(mesh: &mut Meta, attributes: &Value) {
    if let Some(Value::Object(extension)) = mesh.extensions.0.as_mut().and_then(|all| all.get_mut(NAME)) {
        json::select_mut(extension, ATTRIBUTES, &mut |own| own.clone_from(attributes));
    }
}
