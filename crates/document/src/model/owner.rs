//! The objects that links and extensions belong to.

use std::fmt;

use crate::{Handle, Id, Mesh, Object};

/// An owner is the object that a link or an extension belongs to. Parts without an index of their own, such as a
/// texture info or an animation channel, belong to the object that contains them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    /// The owner is the document itself, or its `asset`.
    Root,
    /// The owner is an object in one of the document's arrays.
    Object(Handle),
    /// The owner is the primitive at this index of a mesh.
    Primitive(Id<Mesh>, usize),
}

impl Owner {
    /// Returns the indexed object that is or contains the owner, or `None` for the root.
    pub fn handle(self) -> Option<Handle> {
        match self {
            Self::Root => None,
            Self::Object(handle) => Some(handle),
            Self::Primitive(mesh, _) => Some(mesh.into()),
        }
    }
}

impl<T: Object> From<Id<T>> for Owner {
    fn from(id: Id<T>) -> Self {
        Self::Object(id.into())
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Object(handle) => handle.fmt(f),
            Self::Primitive(mesh, index) => write!(f, "{mesh}/primitives/{index}"),
        }
    }
}
