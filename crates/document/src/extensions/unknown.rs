//! Heuristics for the objects that an unknown extension may depend on.

use foldhash::HashSet;
use serde_json::Value;

use super::{Pins, find, requirements};
use crate::{Document, Id, Image, Texture, json};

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

impl Document {
    /// Returns whether any unknown extension may link to another object.
    pub fn has_unknown_links(&mut self) -> bool {
        let mut found = false;
        self.visit_extensions(|_, name, value| found |= find(name).is_none() && may_hold_link(value));
        found
    }

    /// Returns the textures that unknown extensions appear to sample, judging by properties called `index`.
    pub fn unknown_texture_infos(&mut self) -> HashSet<Id<Texture>> {
        self.unknown_indices(|key| key == "index")
    }

    /// Returns the images that unknown extensions appear to link to, judging by the names of their properties.
    pub fn unknown_image_links(&mut self) -> HashSet<Id<Image>> {
        self.unknown_indices(|key| ["image", "thumbnail"].iter().any(|word| key.to_lowercase().contains(word)))
    }

    /// Returns the strings in unknown extensions, any of which may be the name of an object.
    pub fn unknown_strings(&mut self) -> HashSet<String> {
        let mut found = HashSet::default();
        self.visit_unknown_leaves(&mut |_, leaf| {
            found.extend(leaf.as_str().filter(|text| !text.starts_with("data:")).map(str::to_owned));
        });
        found
    }

    fn unknown_indices<T>(&mut self, is_link: fn(&str) -> bool) -> HashSet<Id<T>> {
        let mut found = HashSet::default();
        self.visit_unknown_leaves(&mut |key, leaf| {
            found.extend(json::as_index(leaf).filter(|_| is_link(key)).map(|index| Id::new(index as usize)));
        });
        found
    }

    /// Visits each value that is neither an object nor an array, with the nearest key above it.
    fn visit_unknown_leaves(&mut self, visit: &mut dyn FnMut(&str, &Value)) {
        fn descend(key: &str, value: &Value, visit: &mut dyn FnMut(&str, &Value)) {
            match value {
                Value::Object(members) => members.iter().for_each(|(key, member)| descend(key, member, visit)),
                Value::Array(items) => items.iter().for_each(|item| descend(key, item, visit)),
                leaf => visit(key, leaf),
            }
        }
        self.visit_extensions(|_, name, value| {
            if find(name).is_none() {
                descend(name, value, visit);
            }
        });
    }
}
