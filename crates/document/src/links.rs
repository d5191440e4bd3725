//! Visits the references between objects, including those inside extensions.

use serde_json::Value;

use crate::extensions::{self, Extension, LinkRule, Target};
use crate::walk::Part;
use crate::{Document, Handle, JsonMap, Kind, Owner, Pin, json};

/// A link is a reference from one object to another. Changing `index` redirects it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Link<'a> {
    /// The kind identifies the array that the link refers to.
    pub kind: Kind,
    /// This is the index of the target. During validation, a value that is not an index appears as `u32::MAX`.
    pub index: &'a mut u32,
    /// This names the extension that contains the link, and is empty for a core property.
    pub extension: &'static str,
    /// The path locates the link within its owner or its extension.
    pub path: &'static str,
    /// The link puts these pins on its target.
    pub pins: Pin,
    /// The extension allows an absent target, so `u32::MAX` is written as -1.
    pub(crate) is_optional: bool,
}

impl Link<'_> {
    /// Returns the object that the link refers to.
    pub fn target(&self) -> Handle {
        Handle { kind: self.kind, index: *self.index }
    }
}

impl Document {
    /// Visits every link, those inside known extensions and animation pointers included.
    pub fn visit_links(&mut self, mut visit: impl FnMut(Owner, Link<'_>)) {
        self.walk(|owner, mut part| {
            let visit = &mut |link: Link<'_>| visit(owner, link);
            match &mut part {
                Part::Link(path, kind, index) => {
                    visit(Link { kind: *kind, index, extension: "", path, pins: Pin::empty(), is_optional: false })
                }
                Part::Fields(fields, Some(row)) => visit_row(owner, row, fields, visit),
                Part::Fields(..) | Part::Meta(_) => {}
            }
            part.retain_extensions(&mut |name, value| {
                if let (Some(row), Value::Object(object)) = (extensions::find(name), value) {
                    visit_row(owner, row, object, visit);
                }
                true
            });
        });
    }
}

fn visit_row(owner: Owner, row: &'static Extension, object: &mut JsonMap, visit: &mut dyn FnMut(Link<'_>)) {
    let mut follow = |rule: &LinkRule, value: &mut Value| {
        let mut redirect = |Handle { kind, index: before }: Handle| {
            let mut index = before;
            let LinkRule { path, pins, is_optional, .. } = *rule;
            visit(Link { kind, index: &mut index, extension: row.name, path, pins, is_optional });
            Handle { kind, index }
        };
        match rule.target {
            Target::Peer(kind) if owner.handle().is_none_or(|owner| owner.kind != kind) => {}
            Target::Index(kind) if rule.is_optional => {
                if let Some(index) = json::as_index(value) {
                    let index = redirect(Handle { kind, index }).index;
                    *value = if index == u32::MAX { Value::from(-1) } else { index.into() };
                }
            }
            Target::Index(kind) | Target::Peer(kind) => {
                *value = redirect(Handle { kind, index: json::as_index(value).unwrap_or(u32::MAX) }).index.into();
            }
            Target::Pointer => {
                if let Some((target, property)) = value.as_str().and_then(Handle::parse_pointer) {
                    *value = format!("{}{property}", redirect(target)).into();
                }
            }
        }
    };
    for rule in row.links {
        json::select_mut(object, rule.path, &mut |value| follow(rule, value));
    }
    for slot in row.textures {
        let rule = extensions::link(slot.path, Kind::Texture);
        json::select_mut(object, slot.path, &mut |info| {
            info.get_mut("index").into_iter().for_each(|index| follow(&rule, index))
        });
    }
}
