//! Heuristics for the objects that an unknown extension may depend on.

use serde_json::Value;

use super::{Pins, find, requirements};
use crate::Document;

/// Returns whether the JSON of an unknown extension contains an integer or a JSON pointer, which may be a link.
pub fn may_hold_link(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64().is_some_and(|value| value.fract() == 0.0),
        Value::String(text) => text.starts_with('/'),
        Value::Array(items) => items.iter().any(may_hold_link),
        Value::Object(members) => members.values().any(may_hold_link),
        Value::Null | Value::Bool(_) => false,
    }
}

/// Returns the pins for unknown extensions that appear only in `extensionsUsed`, and so describe the whole file.
pub fn pins_of_unknown_declarations(document: &Document) -> Pins {
    /// This draft marks polygons by the order of their triangles. It has no row, so that it can be dropped on request.
    const POLYGONS: &str = "FB_ngon_encoding";
    let mut pins = Pins::new();
    if document.declared.contains(POLYGONS) {
        pins.extend(requirements::triangle_order(document));
    }
    if document.declared.iter().any(|name| name != POLYGONS && find(name).is_none()) {
        pins.extend(requirements::all_nodes(document));
    }
    pins
}
