//! The objects of a document. Fields that have the name of a glTF property mean what the specification says.
#![allow(missing_docs, reason = "plain data that mirrors the specification")]

mod animation;
mod channels;
mod extras;
mod material;
mod mesh;
mod meta;
mod node;
mod texture;
mod transform;

use std::collections::BTreeSet;

pub use animation::{Animation, AnimationSampler, Channel, Interpolation, Property};
pub use extras::{ExtraIndices, OpacityMaps};
pub use material::{AlphaMode, Material, TextureUse, UvTransform};
pub use mesh::{Attribute, Attributes, Geometry, Mesh, Mode, Primitive};
pub use meta::{Extensions, Meta, Pin};
pub use node::{Instances, Node};
pub use texture::{Image, ImageData, ImageFormat, Sampler, Texture};
pub use transform::{Transform, Trs};

use crate::{Arena, Bytes, Id, JsonMap, Kind, Object, Stream};

/// A whole glTF asset.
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
    /// The source's accessors, for extensions that link to them. Core objects hold [`Stream`]s instead.
    pub accessors: Arena<Accessor>,
    /// The source's buffer views, likewise.
    pub views: Arena<View>,
    /// What the source's buffers carried, for the one buffer that replaces them.
    pub buffer: Meta,
    /// Extensions that a loader must understand, if they are still in use at the end.
    pub required: BTreeSet<String>,
    /// Extensions that the source declares without attaching them to any object, where that may mean something.
    pub declared: BTreeSet<String>,
    /// An unknown extension may link to anything, so every object must keep its index.
    pub stable_indices: bool,
    pub meta: Meta,
}

impl Document {
    /// The number of objects of a kind.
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
            Kind::View => self.views.len(),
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

    /// Every primitive of every mesh.
    pub fn primitives(&self) -> impl Iterator<Item = &Primitive> {
        self.meshes.iter().flat_map(|mesh| &mesh.primitives)
    }

    /// Every primitive of every mesh.
    pub fn primitives_mut(&mut self) -> impl Iterator<Item = &mut Primitive> {
        self.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Asset {
    pub generator: Option<String>,
    pub copyright: Option<String>,
    pub meta: Meta,
}

#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub nodes: Vec<Id<Node>>,
    pub meta: Meta,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Skin {
    pub joints: Vec<Id<Node>>,
    pub skeleton: Option<Id<Node>>,
    /// At least one float matrix for each joint.
    pub inverse_bind_matrices: Option<Stream>,
    pub meta: Meta,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Camera {
    /// The JSON properties, but for those in `meta`.
    pub fields: JsonMap,
    pub meta: Meta,
}

/// A place in the source's list of accessors.
#[derive(Clone, Debug, Default)]
pub struct Accessor {
    /// The JSON properties, but for those in `meta`. Without them the place is vacant: its data became a stream.
    pub fields: Option<JsonMap>,
    pub meta: Meta,
}

/// A place in the source's list of buffer views.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// Decompressed. Without them the place is vacant: its data became streams or an image.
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

objects!(Scene, Node, Mesh, Skin, Camera, Animation, Material, Texture, Sampler, Image, Accessor, View);
