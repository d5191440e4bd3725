//! The facts that a row can state.

use std::ops::Range;

use serde_json::Value;

use super::properties::{Allowed, Host, Property, required};
use crate::{ImageFormat, JsonMap, Kind, Pin};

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
    /// The format of the image that it gives to a texture.
    pub image_format: Option<ImageFormat>,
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
}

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
        image_format: None,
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

    pub(crate) fn has(&self, slot: &TextureSlot) -> bool {
        self.textures.iter().any(|own| own.path == slot.path)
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

pub(super) const fn link(path: &'static str, kind: Kind) -> LinkRule {
    LinkRule { path, target: Target::Index(kind), pins: Pin::empty() }
}

pub(super) const fn peer(path: &'static str, kind: Kind) -> LinkRule {
    LinkRule { path, target: Target::Peer(kind), pins: Pin::empty() }
}

pub(super) const fn pointer(path: &'static str) -> LinkRule {
    LinkRule { path, target: Target::Pointer, pins: Pin::empty() }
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
pub(super) const RGB: Range<usize> = 0..3;
pub(super) const RGBA: Range<usize> = 0..4;

pub(super) const fn times(channels: Range<usize>, factor: &'static str, default: f64) -> Reading {
    Reading { channels, factor: Some((factor, default)), neutral: None }
}

pub(super) const fn alone(channels: Range<usize>, neutral: Option<[u8; 3]>) -> Reading {
    Reading { channels, factor: None, neutral }
}

pub(super) const fn color(path: &'static str, readings: &'static [Reading]) -> TextureSlot {
    TextureSlot { path, class: TextureClass::Color, readings, is_opacity: false }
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
