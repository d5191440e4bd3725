//! Lists of objects, and the typed and untyped ids that point into them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

use crate::Document;

/// A kind identifies one of the arrays that a glTF index can refer to.
#[allow(missing_docs, reason = "the specification's own nouns")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Scene,
    Node,
    Mesh,
    Skin,
    Camera,
    Animation,
    Material,
    Texture,
    Sampler,
    Image,
    Accessor,
    BufferView,
    Light,
    Variant,
}

impl Kind {
    /// This array lists every kind, in the order of declaration.
    pub const ALL: [Self; 14] = {
        use Kind::*;
        [
            Scene, Node, Mesh, Skin, Camera, Animation, Material, Texture, Sampler, Image, Accessor, BufferView, Light,
            Variant,
        ]
    };

    /// Returns the JSON pointer of the array that holds objects of this kind.
    pub const fn pointer(self) -> &'static str {
        match self {
            Self::Scene => "/scenes",
            Self::Node => "/nodes",
            Self::Mesh => "/meshes",
            Self::Skin => "/skins",
            Self::Camera => "/cameras",
            Self::Animation => "/animations",
            Self::Material => "/materials",
            Self::Texture => "/textures",
            Self::Sampler => "/samplers",
            Self::Image => "/images",
            Self::Accessor => "/accessors",
            Self::BufferView => "/bufferViews",
            Self::Light => "/extensions/KHR_lights_punctual/lights",
            Self::Variant => "/extensions/KHR_materials_variants/variants",
        }
    }
}

/// This trait marks a type that is stored in one of the document's arenas.
pub trait Object {
    /// The kind identifies the array that holds objects of this type.
    const KIND: Kind;
}

/// A handle refers to an object of any kind. It prints as the object's JSON pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle {
    /// The kind identifies the array that holds the object.
    pub kind: Kind,
    /// The index is the object's position in that array.
    pub index: u32,
}

impl Handle {
    /// Splits a JSON pointer into the object that it starts at and the rest, which is empty or starts with `/`.
    pub(crate) fn parse_pointer(pointer: &str) -> Option<(Self, &str)> {
        Kind::ALL.into_iter().find_map(|kind| {
            let rest = pointer.strip_prefix(kind.pointer())?.strip_prefix('/')?;
            let (index, property) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            Some((Self { kind, index: index.parse().ok()? }, property))
        })
    }

    /// Returns the typed id, or `None` if the object is not a `T`.
    pub fn of<T: Object>(self) -> Option<Id<T>> {
        (self.kind == T::KIND).then(|| Id::new(self.index as usize))
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.pointer(), self.index)
    }
}

/// An id is the index of a `T` in its [`Arena`]. It prints as the object's JSON pointer.
pub struct Id<T> {
    pub(crate) raw: u32,
    object: PhantomData<fn() -> T>,
}

impl<T> Id<T> {
    /// Creates the id of the object at `index`.
    pub const fn new(index: usize) -> Self {
        Self { raw: index as u32, object: PhantomData }
    }

    /// Returns the index of the object in its arena.
    pub const fn index(self) -> usize {
        self.raw as usize
    }
}

impl<T: Object> From<Id<T>> for Handle {
    fn from(id: Id<T>) -> Self {
        Self { kind: T::KIND, index: id.raw }
    }
}

// Derived implementations would require the same traits of `T`.
impl<T> Copy for Id<T> {}
impl<T> Eq for Id<T> {}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl<T> Ord for Id<T> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.raw.cmp(&other.raw)
    }
}

impl<T> PartialOrd for Id<T> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.raw)
    }
}

impl<T: Object> fmt::Display for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Handle::from(*self).fmt(f)
    }
}

/// An arena holds the objects of one kind. Only [`Document::compact`] removes objects, so ids stay valid until then.
#[derive(Clone, Debug)]
pub struct Arena<T>(pub(crate) Vec<T>);

impl<T> Arena<T> {
    /// Appends an object and returns its id.
    pub fn add(&mut self, object: T) -> Id<T> {
        self.0.push(object);
        Id::new(self.0.len() - 1)
    }

    /// Returns the ids of the current objects. The iterator does not borrow the arena.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id<T>> + use<T> {
        (0..self.0.len()).map(Id::new)
    }

    /// Iterates over the objects with their ids.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (Id<T>, &T)> {
        self.0.iter().enumerate().map(|(index, object)| (Id::new(index), object))
    }

    /// Iterates mutably over the objects with their ids.
    pub fn entries_mut(&mut self) -> impl Iterator<Item = (Id<T>, &mut T)> {
        self.ids().zip(&mut self.0)
    }
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> FromIterator<T> for Arena<T> {
    fn from_iter<I: IntoIterator<Item = T>>(objects: I) -> Self {
        Self(objects.into_iter().collect())
    }
}

impl<T> Deref for Arena<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for Arena<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T> Index<Id<T>> for Arena<T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.0[id.index()]
    }
}

impl<T> IndexMut<Id<T>> for Arena<T> {
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.0[id.index()]
    }
}

/// This side table holds one value for each object of a document, and is indexed by [`Handle`] or [`Id`].
#[derive(Clone, Debug)]
pub struct PerObject<V>([Vec<V>; Kind::ALL.len()]);

impl<V> PerObject<V> {
    /// Creates a table by calling `value` for each object that is currently in `document`.
    pub fn new(document: &Document, mut value: impl FnMut(Handle) -> V) -> Self {
        Self(
            Kind::ALL.map(|kind| (0..document.count(kind) as u32).map(|index| value(Handle { kind, index })).collect()),
        )
    }

    /// Returns the values for all objects of one kind.
    pub fn of(&self, kind: Kind) -> &[V] {
        &self.0[kind as usize]
    }
}

impl<V, H: Into<Handle>> Index<H> for PerObject<V> {
    type Output = V;

    fn index(&self, handle: H) -> &V {
        let Handle { kind, index } = handle.into();
        &self.0[kind as usize][index as usize]
    }
}

impl<V, H: Into<Handle>> IndexMut<H> for PerObject<V> {
    fn index_mut(&mut self, handle: H) -> &mut V {
        let Handle { kind, index } = handle.into();
        &mut self.0[kind as usize][index as usize]
    }
}
