//! The facts that a row can state.

use std::ops::Range;

use serde_json::Value;

use super::properties::{Allowed, Host, Property, required};
use crate::{Document, ImageFormat, JsonMap, Kind, Owner, Pin};

/// What the rest of the program needs to know about one extension.
#[derive(Debug)]
#[non_exhaustive]
pub struct Extension {
    /// As it appears in files.
    pub name: &'static str,
    pub(crate) links: &'static [LinkRule],
    /// What may carry it, and what it may hold there. None leaves it unchecked.
    pub(crate) homes: Option<[Option<Home>; 2]>,
    /// The textures that it samples.
    pub textures: &'static [TextureSlot],
    /// What it means for the attributes that a material needs.
    pub shading: Shading,
    pins: Pin,
    /// Further pins that depend on what it holds.
    pins_by_content: fn(&JsonMap) -> Pin,
    /// Pins on objects that neither carry it nor are linked from it.
    pins_elsewhere: fn(&Document) -> Pins,
    /// The format of the image that it gives to a texture.
    pub image_format: Option<ImageFormat>,
    /// The properties that are lengths in mesh space.
    pub mesh_lengths: &'static [&'static str],
    /// The places where it names files.
    pub(crate) files: &'static [FileRule],
    /// The paths of the objects whose keys the author chooses, so that `extensions` and `extras` are data there.
    pub(crate) dictionaries: &'static [&'static str],
    /// For an extension that stands only in `extensionsUsed`, whether what it declares is true of a document.
    pub(crate) declares: Option<fn(&Document) -> bool>,
    /// It stores 64-bit values, so the chunks of a GLB must end on multiples of 8 bytes.
    pub(crate) has_wide_values: bool,
}

/// Objects, each with what must not change about it.
pub type Pins = Vec<(Owner, Pin)>;

/// A place where an extension names a file by a URI, and how it can hold the file itself.
#[derive(Debug)]
pub(crate) enum FileRule {
    /// The objects at `path` have a `uri`, or else a `bufferView` and a `mimeType`.
    View {
        path: &'static str,
        mime_type: &'static str,
        /// The property that must then hold the path which the file had.
        path_key: Option<&'static str>,
    },
    /// The extension has the URI of a JSON file under `uri_key`, or else its content under `key`.
    Json { uri_key: &'static str, key: &'static str },
}

pub(crate) type Home = (Host, &'static [Property]);

/// What a material extension means for the attributes of a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shading {
    /// Nothing beyond the UV sets of its textures.
    Ordinary,
    /// Normals and tangents are not read.
    Unlit,
    /// Tangents, or the UVs that they are derived from, are read even without a normal map.
    Directional,
    /// Normals are read even if the material is unlit for other viewers, and missing tangents are derived.
    Toon,
}

/// A place in a material that holds a texture info.
#[derive(Debug)]
#[non_exhaustive]
pub struct TextureSlot {
    /// Keys joined by `/`.
    pub path: &'static str,
    /// What the texels mean.
    pub class: TextureClass,
    /// The channels that are sampled.
    pub readings: &'static [Reading],
    /// Alpha is the material's opacity, and counts only as its alpha mode says.
    pub is_opacity: bool,
    /// It is sampled at a UV set. A matcap is sampled by the normal instead.
    pub reads_uvs: bool,
}

/// Two extensions can have slots with one path, so a slot equals only itself.
impl PartialEq for TextureSlot {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for TextureSlot {}

/// Channels of a texture that make one property of a material.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reading {
    /// From 0 for red to 3 for alpha.
    pub channels: Range<usize>,
    /// The key beside the slot whose value they multiply, and the default of each of its components.
    pub factor: Option<(&'static str, f64)>,
    /// Without a factor, the texel that acts as no texture does, if there is one.
    pub neutral: Option<[u8; 3]>,
}

/// What the texels of a texture mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TextureClass {
    /// sRGB colour.
    Color,
    /// Tangent-space normals.
    Normal,
    /// Any other linear data.
    Data,
}

#[derive(Debug)]
pub(crate) struct LinkRule {
    /// See [`crate::json::select`].
    pub(crate) path: &'static str,
    pub(crate) target: Target,
    /// What the link pins on its target, and on its owner too if they are peers.
    pub(crate) pins: Pin,
    /// Anything but an index, such as -1, stands for no object.
    pub(crate) is_optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Index(Kind),
    /// An index that counts only in an owner of that same kind.
    Peer(Kind),
    /// A JSON pointer that starts at an object.
    Pointer,
}

pub(super) const fn row(name: &'static str) -> Extension {
    Extension {
        name,
        links: &[],
        homes: None,
        textures: &[],
        shading: Shading::Ordinary,
        pins: Pin::empty(),
        pins_by_content: |_| Pin::empty(),
        pins_elsewhere: |_| Pins::new(),
        image_format: None,
        mesh_lengths: &[],
        files: &[],
        dictionaries: &[],
        declares: None,
        has_wide_values: false,
    }
}

/// An extension that is gone once the reader has done its work.
pub(super) const fn storage(name: &'static str) -> Extension {
    Extension { homes: Some([None; 2]), ..row(name) }
}

pub(super) const fn material(name: &'static str, properties: &'static [Property]) -> Extension {
    row(name).on(Host::Object(Kind::Material), properties)
}

impl Extension {
    /// What the extension, with this JSON, pins on the object that carries it.
    pub fn pins_on_owner(&self, json: &Value) -> Pin {
        self.pins | json.as_object().map_or(Pin::empty(), self.pins_by_content)
    }

    /// What the extension pins in a document that uses it, besides its owners and the targets of its links.
    pub fn pins_in(&self, document: &Document) -> Pins {
        (self.pins_elsewhere)(document)
    }

    /// Whether its name means something in `extensionsUsed` although no object carries it.
    pub fn is_declared_by(&self, document: &Document) -> bool {
        let is_needed_by_image = |format| document.images.iter().any(|image| image.format() == Some(format));
        self.declares.is_some_and(|holds| holds(document)) || self.image_format.is_some_and(is_needed_by_image)
    }

    pub(crate) fn has(&self, slot: &TextureSlot) -> bool {
        self.textures.contains(slot)
    }

    pub(super) const fn pins_elsewhere(self, pins_elsewhere: fn(&Document) -> Pins) -> Self {
        Self { pins_elsewhere, ..self }
    }

    pub(super) const fn mesh_lengths(self, mesh_lengths: &'static [&'static str]) -> Self {
        Self { mesh_lengths, ..self }
    }

    pub(super) const fn files(self, files: &'static [FileRule]) -> Self {
        Self { files, ..self }
    }

    pub(super) const fn dictionaries(self, dictionaries: &'static [&'static str]) -> Self {
        Self { dictionaries, ..self }
    }

    pub(super) const fn declares(self, holds: fn(&Document) -> bool) -> Self {
        Self { declares: Some(holds), ..self }
    }

    pub(super) const fn wide_values(self) -> Self {
        Self { has_wide_values: true, ..self }
    }

    pub(super) const fn pins_by_content(self, pins_by_content: fn(&JsonMap) -> Pin) -> Self {
        Self { pins_by_content, ..self }
    }

    pub(super) const fn on(self, host: Host, properties: &'static [Property]) -> Self {
        let earlier = if let Some([earlier, _]) = self.homes { earlier } else { None };
        Self { homes: Some([Some((host, properties)), earlier]), ..self }
    }

    pub(super) const fn links(self, links: &'static [LinkRule]) -> Self {
        Self { links, ..self }
    }

    pub(super) const fn textures(self, textures: &'static [TextureSlot]) -> Self {
        Self { textures, ..self }
    }

    pub(super) const fn shading(self, shading: Shading) -> Self {
        Self { shading, ..self }
    }

    pub(super) const fn pins(self, pins: Pin) -> Self {
        Self { pins, ..self }
    }

    pub(super) const fn image_source(self, format: ImageFormat) -> Self {
        Self { links: &const { [link("source", Kind::Image)] }, image_format: Some(format), ..self }
            .on(Host::Object(Kind::Texture), &const { [required("source", Allowed::Index)] })
    }
}

/// An object that code or another object can tell from its neighbours.
pub(super) const DISTINCT: Pin = Pin::IDENTITY.union(Pin::LABELS);
/// A node that also keeps its mesh on itself.
pub(super) const WITH_MESH: Pin = DISTINCT.union(Pin::MESH_SPACE);
/// Something other than the known slots samples a texture with the primitive's UVs.
pub(super) const SAMPLED: Pin = Pin::ATTRIBUTES.union(Pin::REAL_UVS);

pub(crate) const fn link(path: &'static str, kind: Kind) -> LinkRule {
    LinkRule { path, target: Target::Index(kind), pins: Pin::empty(), is_optional: false }
}

pub(super) const fn optional_link(path: &'static str, kind: Kind) -> LinkRule {
    LinkRule { is_optional: true, ..link(path, kind) }
}

pub(super) const fn peer(path: &'static str, kind: Kind) -> LinkRule {
    LinkRule { target: Target::Peer(kind), ..link(path, kind) }
}

pub(super) const fn pointer(path: &'static str) -> LinkRule {
    LinkRule { path, target: Target::Pointer, pins: Pin::empty(), is_optional: false }
}

impl LinkRule {
    pub(super) const fn pinning(self, pins: Pin) -> Self {
        Self { pins, ..self }
    }
}

pub(super) const R: Range<usize> = 0..1;
pub(super) const G: Range<usize> = 1..2;
pub(super) const B: Range<usize> = 2..3;
pub(super) const A: Range<usize> = 3..4;
pub(super) const RG: Range<usize> = 0..2;
pub(super) const RGB: Range<usize> = 0..3;
pub(super) const RGBA: Range<usize> = 0..4;

pub(super) const fn times(channels: Range<usize>, factor: &'static str, default: f64) -> Reading {
    Reading { channels, factor: Some((factor, default)), neutral: None }
}

pub(super) const fn alone(channels: Range<usize>, neutral: Option<[u8; 3]>) -> Reading {
    Reading { channels, factor: None, neutral }
}

pub(super) const fn color(path: &'static str, readings: &'static [Reading]) -> TextureSlot {
    TextureSlot { path, class: TextureClass::Color, readings, is_opacity: false, reads_uvs: true }
}

pub(super) const fn matcap(path: &'static str) -> TextureSlot {
    TextureSlot { reads_uvs: false, ..color(path, &const { [alone(RGB, None)] }) }
}

pub(super) const fn color_and_opacity(path: &'static str, readings: &'static [Reading]) -> TextureSlot {
    TextureSlot { is_opacity: true, ..color(path, readings) }
}

pub(super) const fn data(path: &'static str, readings: &'static [Reading]) -> TextureSlot {
    TextureSlot { class: TextureClass::Data, ..color(path, readings) }
}

pub(super) const fn normal(path: &'static str) -> TextureSlot {
    TextureSlot { class: TextureClass::Normal, ..color(path, &const { [alone(RGB, Some([128, 128, 255]))] }) }
}

impl Reading {
    /// The components of its factor in `holder`, one for each channel. None if it has none, or one of another shape.
    pub fn factor_in(&self, holder: &JsonMap) -> Option<Vec<f64>> {
        let (key, default) = self.factor?;
        let components = match holder.get(key) {
            None => vec![default; self.channels.len()],
            Some(Value::Array(items)) => items.iter().map(Value::as_f64).collect::<Option<_>>()?,
            Some(single) => vec![single.as_f64()?],
        };
        (components.len() == self.channels.len()).then_some(components)
    }
}

impl TextureSlot {
    /// The last key of its path, such as `baseColorTexture`.
    pub fn name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }
}
