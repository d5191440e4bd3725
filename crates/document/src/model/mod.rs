//! The objects of a document. Fields that have the name of a glTF property mean what the specification says.
#![allow(missing_docs, reason = "plain data that mirrors the specification")]

mod animation;
mod arena;
mod channels;
mod hierarchy;
mod material;
mod mesh;
mod meta;
mod node;
mod owner;
pub(crate) mod stream;
mod texture;
mod transform;
mod triangle_data;

use std::collections::{BTreeMap, BTreeSet};

pub use animation::{Animation, AnimationSampler, Channel, Interpolation, Property};
pub use arena::{Arena, Handle, Id, Kind, Object, PerObject};
pub use hierarchy::Hierarchy;
pub use material::{AlphaMode, Material};
pub use mesh::{Attribute, Attributes, Geometry, Mesh, Mode, Primitive};
pub use meta::{Extensions, Meta, Pin};
pub use node::{Instances, Node};
pub use owner::Owner;
pub use stream::Stream;
pub use texture::{Image, ImageData, ImageFormat, Sampler, Texture};
pub use transform::{Transform, Trs};
pub use triangle_data::{ExtraIndices, OpacityMaps};

use crate::{Bytes, JsonMap};

/// A document is a whole glTF asset. Fields that are named after a glTF property mean what the specification says.
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub asset: Asset,
    pub scene: Option<Id<Scene>>,
    pub scenes: Arena<Scene>,
    pub nodes: Arena<Node>,
    pub meshes: Arena<Mesh>,
    pub skins: Arena<Skin>,
    pub cameras: Arena<Camera>,
    pub animations: Arena<Animation>,
    pub materials: Arena<Material>,
    pub textures: Arena<Texture>,
    pub samplers: Arena<Sampler>,
    pub images: Arena<Image>,
    /// These are the input's accessors, kept for extensions that link to them. Core objects hold [`Stream`]s instead.
    pub accessors: Arena<Accessor>,
    /// These are the input's buffer views, kept for extensions that link to them.
    pub views: Arena<BufferView>,
    /// This holds the names, extras and extensions of the input's buffers, for the one buffer that replaces them.
    pub buffer: Meta,
    /// These extensions are written to `extensionsRequired` if they are still in use.
    pub required: BTreeSet<String>,
    /// These extensions are in the input's `extensionsUsed` and may affect the whole file, although no object has them.
    pub declared: BTreeSet<String>,
    /// If this is set, an unknown extension may link to anything, so every object must keep its index.
    pub stable_indices: bool,
    /// This maps each extension to all pins that it imposes, so that a message can name it. It is not written to files.
    pub pins_by_extension: BTreeMap<String, Pin>,
    pub meta: Meta,
}

impl Document {
    /// Returns the number of objects of a kind.
    pub fn count(&self, kind: Kind) -> usize {
        match kind {
            Kind::Scene => self.scenes.len(),
            Kind::Node => self.nodes.len(),
            Kind::Mesh => self.meshes.len(),
            Kind::Skin => self.skins.len(),
            Kind::Camera => self.cameras.len(),
            Kind::Animation => self.animations.len(),
            Kind::Material => self.materials.len(),
            Kind::Texture => self.textures.len(),
            Kind::Sampler => self.samplers.len(),
            Kind::Image => self.images.len(),
            Kind::Accessor => self.accessors.len(),
            Kind::BufferView => self.views.len(),
            Kind::Light | Kind::Variant => {
                let mut count = 0;
                let path = &kind.pointer()["/extensions/".len()..];
                crate::json::select(&self.meta.extensions, path, &mut |list| {
                    count = list.as_array().map_or(0, Vec::len)
                });
                count
            }
        }
    }

    /// Iterates over the primitives of all meshes.
    pub fn primitives(&self) -> impl Iterator<Item = &Primitive> {
        self.meshes.iter().flat_map(|mesh| &mesh.primitives)
    }

    /// Iterates mutably over the primitives of all meshes.
    pub fn primitives_mut(&mut self) -> impl Iterator<Item = &mut Primitive> {
        self.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives)
    }
}

/// The asset holds the metadata of a glTF file.
#[derive(Clone, Debug, Default)]
pub struct Asset {
    pub generator: Option<String>,
    pub copyright: Option<String>,
    pub meta: Meta,
}

/// A scene lists the root nodes that are drawn together.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub nodes: Vec<Id<Node>>,
    pub meta: Meta,
}

/// A skin lists the joints that deform a mesh.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Skin {
    pub joints: Vec<Id<Node>>,
    pub skeleton: Option<Id<Node>>,
    /// This stream has at least one float matrix for each joint.
    pub inverse_bind_matrices: Option<Stream>,
    pub meta: Meta,
}

/// A camera is kept as JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Camera {
    /// These are the camera's JSON properties, except for those in `meta`.
    pub fields: JsonMap,
    pub meta: Meta,
}

/// This is an entry in the input's array of accessors.
#[derive(Clone, Debug, Default)]
pub struct Accessor {
    /// These are the JSON properties, except for those in `meta`. They are `None` if the data became a stream.
    pub fields: Option<JsonMap>,
    pub meta: Meta,
}

/// This is an entry in the input's array of buffer views.
#[derive(Clone, Debug, Default)]
pub struct BufferView {
    /// These are the decompressed bytes. They are `None` if the data became streams or an image.
    pub bytes: Option<Bytes>,
    pub stride: Option<usize>,
    pub target: Option<u32>,
    pub meta: Meta,
}

macro_rules! objects {
    ($($name:ident),*) => {
        $(impl Object for $name {
            const KIND: Kind = Kind::$name;
        })*
    };
}

objects!(Scene, Node, Mesh, Skin, Camera, Animation, Material, Texture, Sampler, Image, Accessor, BufferView);
