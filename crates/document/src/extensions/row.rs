//! The types and constructors of the extension table's rows.

use std::ops::Range;

use serde_json::Value;

use super::properties::{Allowed, Host, Property, required};
use crate::{Document, ImageFormat, JsonMap, Kind, Owner, Pin};

/// This row of the extension table describes one known extension.
#[derive(Debug)]
#[non_exhaustive]
pub struct Extension {
    /// The name is the extension's key in a glTF file.
    pub name: &'static str,
    pub(crate) links: &'static [LinkRule],
    /// These are the objects that may have the extension, with the properties allowed there. `None` skips validation.
    pub(crate) placements: Option<[Option<Placement>; 2]>,
    /// These slots hold the textures that the extension samples.
    pub textures: &'static [TextureSlot],
    /// The shading model determines which vertex attributes a material with this extension needs.
    pub shading: Shading,
    pins: Pin,
    /// This returns further pins that depend on the extension's JSON.
    pins_by_content: fn(&JsonMap) -> Pin,
    /// This returns pins on objects that neither have the extension nor are linked from it.
    pins_elsewhere: fn(&Document) -> Pins,
    /// If the extension gives a texture another image source, this is the format of that image.
    pub image_format: Option<ImageFormat>,
    /// These properties of the extension are lengths in mesh space.
    pub mesh_lengths: &'static [&'static str],
    /// These rules locate the URIs of external files.
    pub(crate) files: &'static [FileRule],
    /// The objects at these paths have user-defined keys, so `extensions` and `extras` are ordinary data there.
    pub(crate) dictionaries: &'static [&'static str],
    /// For an extension that appears only in `extensionsUsed`, this tests whether its claim holds for a document.
    pub(crate) declares: Option<fn(&Document) -> bool>,
    /// The extension stores 64-bit values, so the chunks of a GLB must end on multiples of 8 bytes.
    pub(crate) has_64_bit_values: bool,
    /// The root has a list under the first key, and other objects have an index into it under the second.
    pub(crate) root_list: Option<[&'static str; 2]>,
    /// If a file with this extension cannot be merged with others, this says why.
    pub(crate) merge_obstacle: Option<&'static str>,
}

/// This list pairs objects with the pins that apply to them.
pub type Pins = Vec<(Owner, Pin)>;

/// A rule says where an extension references an external file, and how that file can be embedded.
#[derive(Debug)]
pub(crate) enum FileRule {
    /// The objects at `path` have either a `uri`, or a `bufferView` and a `mimeType`.
    View {
        path: &'static str,
        mime_type: &'static str,
        /// If the extension needs the file's original path, it goes in this property.
        path_key: Option<&'static str>,
    },
    /// The extension has the URI of a JSON file under `uri_key`, or else its content under `key`.
    Json { uri_key: &'static str, key: &'static str },
}

pub(crate) type Placement = (Host, &'static [Property]);

/// The shading model of a material extension determines which vertex attributes a primitive needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shading {
    /// The extension needs only the UV sets of its textures.
    Ordinary,
    /// Normals and tangents are not read.
    Unlit,
    /// Tangents, or the UVs that they are derived from, are read even without a normal map.
    Directional,
    /// Normals are read even if the material is unlit for other viewers, and missing tangents are derived.
    Toon,
}

/// A texture slot is a property of a material that holds a texture info.
#[derive(Debug)]
#[non_exhaustive]
pub struct TextureSlot {
    /// The path leads from the material or its extension to the slot, with keys joined by `/`.
    pub path: &'static str,
    /// The class says whether the texels are colours, normals or other data.
    pub class: TextureClass,
    /// These groups list the channels that shaders sample.
    pub channel_groups: &'static [ChannelGroup],
    /// If this is set, alpha is the material's opacity, so its effect depends on the alpha mode.
    pub is_opacity: bool,
    /// If this is set, the texture is sampled with a UV set. A matcap is sampled with the normal instead.
    pub reads_uvs: bool,
}

/// Two extensions can have slots with the same path, so slots are compared by address.
impl PartialEq for TextureSlot {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for TextureSlot {}

/// A channel group is the range of a texture's channels that provides one material property.
#[derive(Debug)]
#[non_exhaustive]
pub struct ChannelGroup {
    /// The channels are numbered from 0 for red to 3 for alpha.
    pub channels: Range<usize>,
    /// This is the key of the factor that multiplies the channels, and the default of each of its components.
    pub factor: Option<(&'static str, f64)>,
    /// If there is no factor, this is the texel that has the same effect as no texture, if one exists.
    pub neutral: Option<[u8; 3]>,
}

/// The class of a texture says how its texels are interpreted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TextureClass {
    /// The texels are sRGB colours.
    Color,
    /// The texels are tangent-space normals.
    Normal,
    /// The texels are any other linear data.
    Data,
}

#[derive(Debug)]
pub(crate) struct LinkRule {
    /// The path has the syntax of [`crate::json::select`].
    pub(crate) path: &'static str,
    pub(crate) target: Target,
    /// These pins apply to the link's target, and also to its owner if both are of the same kind.
    pub(crate) pins: Pin,
    /// If this is set, any value that is not an index, such as -1, means no object.
    pub(crate) is_optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Index(Kind),
    /// The value is an index only if the owner is of this kind too.
    Peer(Kind),
    /// The value is a JSON pointer to an object or one of its properties.
    Pointer,
}

pub(super) const fn row(name: &'static str) -> Extension {
    Extension {
        name,
        links: &[],
        placements: None,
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
        has_64_bit_values: false,
        root_list: None,
        merge_obstacle: None,
    }
}

/// Returns the row of an extension that the reader decodes and removes.
pub(super) const fn storage(name: &'static str) -> Extension {
    Extension { placements: Some([None; 2]), ..row(name) }
}

pub(super) const fn material(name: &'static str, properties: &'static [Property]) -> Extension {
    row(name).on(Host::Object(Kind::Material), properties)
}

impl Extension {
    /// Returns the pins that the extension, with this JSON, puts on the object that has it.
    pub fn pins_on_owner(&self, json: &Value) -> Pin {
        self.pins | json.as_object().map_or(Pin::empty(), self.pins_by_content)
    }

    /// Returns the pins that the extension puts on objects other than its owners and the targets of its links.
    pub fn pins_in(&self, document: &Document) -> Pins {
        (self.pins_elsewhere)(document)
    }

    /// Returns whether the extension belongs in the `extensionsUsed` of `document` even if no object has it.
    pub fn is_declared_by(&self, document: &Document) -> bool {
        let is_needed_by_image = |format| document.images.iter().any(|image| image.format() == Some(format));
        self.declares.is_some_and(|holds| holds(document)) || self.image_format.is_some_and(is_needed_by_image)
    }

    /// Returns whether objects refer to a list that the extension keeps at the root.
    pub fn has_root_list(&self) -> bool {
        self.root_list.is_some()
    }

    /// Returns whether the extension is a part of a material's definition.
    pub fn is_for_materials(&self) -> bool {
        matches!(self.placements, Some([Some((Host::Object(Kind::Material), _)), None]))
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

    pub(super) const fn with_64_bit_values(self) -> Self {
        Self { has_64_bit_values: true, ..self }
    }

    pub(super) const fn root_list(self, list: &'static str, index: &'static str) -> Self {
        Self { root_list: Some([list, index]), ..self }
    }

    pub(super) const fn prevents_merging(self, reason: &'static str) -> Self {
        Self { merge_obstacle: Some(reason), ..self }
    }

    pub(super) const fn pins_by_content(self, pins_by_content: fn(&JsonMap) -> Pin) -> Self {
        Self { pins_by_content, ..self }
    }

    pub(super) const fn on(self, host: Host, properties: &'static [Property]) -> Self {
        let earlier = if let Some([earlier, _]) = self.placements { earlier } else { None };
        Self { placements: Some([Some((host, properties)), earlier]), ..self }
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

/// These pins keep an object separate and identifiable.
pub(super) const DISTINCT: Pin = Pin::IDENTITY.union(Pin::NAME_AND_EXTRAS);
/// These pins also keep a node's mesh on that node.
pub(super) const WITH_MESH: Pin = DISTINCT.union(Pin::MESH_SPACE);
/// These pins keep the UVs of a primitive whose textures are sampled outside the known slots.
pub(super) const SAMPLED: Pin = Pin::ATTRIBUTES.union(Pin::UV_SPACE);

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

pub(super) const fn with_factor(channels: Range<usize>, factor: &'static str, default: f64) -> ChannelGroup {
    ChannelGroup { channels, factor: Some((factor, default)), neutral: None }
}

pub(super) const fn without_factor(channels: Range<usize>, neutral: Option<[u8; 3]>) -> ChannelGroup {
    ChannelGroup { channels, factor: None, neutral }
}

pub(super) const fn color(path: &'static str, channel_groups: &'static [ChannelGroup]) -> TextureSlot {
    TextureSlot { path, class: TextureClass::Color, channel_groups, is_opacity: false, reads_uvs: true }
}

pub(super) const fn matcap(path: &'static str) -> TextureSlot {
    TextureSlot { reads_uvs: false, ..color(path, &const { [without_factor(RGB, None)] }) }
}

pub(super) const fn color_and_opacity(path: &'static str, channel_groups: &'static [ChannelGroup]) -> TextureSlot {
    TextureSlot { is_opacity: true, ..color(path, channel_groups) }
}

pub(super) const fn data(path: &'static str, channel_groups: &'static [ChannelGroup]) -> TextureSlot {
    TextureSlot { class: TextureClass::Data, ..color(path, channel_groups) }
}

pub(super) const fn normal(path: &'static str) -> TextureSlot {
    TextureSlot { class: TextureClass::Normal, ..color(path, &const { [without_factor(RGB, Some([128, 128, 255]))] }) }
}

impl ChannelGroup {
    /// Returns the factor in the slot's parent object, with one component for each channel. Returns `None` if the group
    /// has no factor, or the JSON has the wrong type.
    pub fn factor_in(&self, parent: &JsonMap) -> Option<Vec<f64>> {
        let (key, default) = self.factor?;
        let components = match parent.get(key) {
            None => vec![default; self.channels.len()],
            Some(Value::Array(items)) => items.iter().map(Value::as_f64).collect::<Option<_>>()?,
            Some(single) => vec![single.as_f64()?],
        };
        (components.len() == self.channels.len()).then_some(components)
    }
}

impl TextureSlot {
    /// Returns the last key of the slot's path, such as `baseColorTexture`.
    pub fn name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }
}
