//! The name, extras, extensions and pins that any object can have.

use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use serde_json::Value;

use crate::JsonMap;

bitflags::bitflags! {
    /// A pin forbids one kind of change to an object, because an extension or the user depends on it.
    ///
    /// Pins on a node, a mesh or a material also hold for the primitives that it draws, where they can apply.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Pin: u8 {
        /// The object is not merged or removed, and a node keeps its coordinate frame and its place in the hierarchy.
        const IDENTITY = 1;
        /// The name and the extras are kept.
        const NAME_AND_EXTRAS = 1 << 1;
        /// Positions stay in the original mesh space, and a node's mesh is not moved to another node.
        const MESH_SPACE = 1 << 2;
        /// No attribute is dropped or renumbered.
        const ATTRIBUTES = 1 << 3;
        /// Texture coordinates are not rescaled for quantization.
        const UV_SPACE = 1 << 4;
        /// Vertices, indices and keyframes keep their number and their order.
        const ORDER = 1 << 5;
        /// Stored values are not rounded or repaired.
        const VALUES = 1 << 6;
        /// The name is kept.
        const NAME = 1 << 7;
        /// The streams are not changed in any way.
        const DATA = Self::ORDER.bits() | Self::VALUES.bits();
    }
}

/// This holds an object's name, extras and extensions, and the pins that follow from them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Meta {
    pub name: Option<String>,
    pub extras: Option<Box<Value>>,
    pub extensions: Extensions,
    /// The pins restrict what passes may change. They are not written to files.
    pub pins: Pin,
}

impl Meta {
    /// Returns whether there is no name, no extras and no extension.
    pub fn is_empty(&self) -> bool {
        self.name.is_none() && self.extras.is_none() && self.extensions.is_empty()
    }

    /// Returns whether the object has any of `pins`.
    pub fn pinned(&self, pins: Pin) -> bool {
        self.pins.intersects(pins)
    }

    /// Moves the name, extras and extensions out of a JSON object.
    pub fn take_from(object: &mut JsonMap) -> Self {
        let mut take = |key: &str| object.shift_remove(key).filter(|value| !value.is_null());
        Self {
            name: take("name").and_then(|name| name.as_str().map(str::to_owned)),
            extras: take("extras").map(Box::new),
            extensions: match take("extensions") {
                Some(Value::Object(extensions)) => Extensions(Some(Box::new(extensions))),
                _ => Extensions::default(),
            },
            pins: Pin::empty(),
        }
    }

    /// Reverses [`Meta::take_from`].
    pub(crate) fn merged_with(self, mut object: JsonMap) -> JsonMap {
        let extensions = self.extensions.into_json().map(|extensions| Value::Object(*extensions));
        let members = [
            ("name", self.name.map(Value::from)),
            ("extensions", extensions),
            ("extras", self.extras.map(|extras| *extras)),
        ];
        object.extend(members.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
        object
    }
}

/// The `extensions` of an object act as a [`JsonMap`], but take only one word while they are empty, as most are.
#[derive(Clone, Debug, Default, Eq)]
pub struct Extensions(pub(crate) Option<Box<JsonMap>>);

impl Extensions {
    /// Returns whether the object has no extensions.
    pub fn is_empty(&self) -> bool {
        self.0.as_ref().is_none_or(|all| all.is_empty())
    }

    pub(crate) fn into_json(self) -> Option<Box<JsonMap>> {
        self.0.filter(|all| !all.is_empty())
    }
}

impl Deref for Extensions {
    type Target = JsonMap;

    fn deref(&self) -> &JsonMap {
        static NONE: LazyLock<JsonMap> = LazyLock::new(JsonMap::new);
        self.0.as_deref().unwrap_or_else(|| &NONE)
    }
}

impl DerefMut for Extensions {
    fn deref_mut(&mut self) -> &mut JsonMap {
        self.0.get_or_insert_default()
    }
}

impl PartialEq for Extensions {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Hash for Extensions {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}
