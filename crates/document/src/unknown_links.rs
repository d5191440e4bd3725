//! Searches unknown extensions for values that may refer to other objects.

use std::collections::BTreeSet;

use foldhash::HashSet;
use serde_json::Value;

use crate::extensions::{find, may_hold_link};
use crate::{Document, Id, Image, Texture, json};

impl Document {
    /// Returns the names of the unknown extensions that may link to other objects.
    pub fn unknown_linking_extensions(&mut self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        self.visit_extensions(|_, name, value| {
            if find(name).is_none() && may_hold_link(value) {
                names.insert(name.to_owned());
            }
        });
        names
    }

    /// Returns whether any unknown extension may link to another object.
    pub fn has_unknown_links(&mut self) -> bool {
        !self.unknown_linking_extensions().is_empty()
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
