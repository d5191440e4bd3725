//! A map is an image file, with the way in which a material samples it.

use glam::Vec2;
use gltfpack_document::Source;

use super::pixels::Channel;

/// The transform scales, rotates and then moves UVs whose `v` runs up the image.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct MapTransform {
    pub(crate) scale: Vec2,
    /// The rotation is counter-clockwise, in radians.
    pub(crate) rotation: f32,
    pub(crate) offset: Vec2,
}

impl MapTransform {
    pub(crate) const IDENTITY: Self = Self { scale: Vec2::ONE, rotation: 0.0, offset: Vec2::ZERO };

    /// Returns the same transform as `KHR_texture_transform` states it, for coordinates whose `v` runs down the image.
    pub(crate) fn flipped(self) -> Self {
        let (sin, cos) = libm::sincosf(self.rotation);
        let offset = Vec2::new(self.offset.x - sin * self.scale.y, 1.0 - cos * self.scale.y - self.offset.y);
        Self { offset, ..self }
    }
}

#[derive(Clone)]
pub(crate) struct Map {
    /// The path is as written, and may end in a comment.
    pub(crate) path: String,
    /// The path is relative to this folder, which is empty or ends in a slash.
    pub(crate) folder: String,
    /// If the model holds the image itself, no file is opened.
    pub(crate) embedded: Option<Source>,
    /// If this is set, a file that cannot or may not be read gives only a warning.
    pub(crate) is_optional: bool,
    pub(crate) uv_set: u32,
    pub(crate) transform: MapTransform,
    /// This says, for `u` and for `v`, whether the image ends at its edge instead of repeating.
    pub(crate) clamps: [bool; 2],
    /// A scalar is read from this channel, if the file names one.
    pub(crate) channel: Option<Channel>,
    /// This scales the slopes of a normal or bump map.
    pub(crate) strength: f32,
    /// Messages refer to the map by this place.
    pub(crate) place: String,
}

impl Map {
    pub(crate) fn new(path: &str, place: String) -> Self {
        Self {
            path: path.to_owned(),
            folder: String::new(),
            embedded: None,
            is_optional: false,
            uv_set: 0,
            transform: MapTransform::IDENTITY,
            clamps: [false; 2],
            channel: None,
            strength: 1.0,
            place,
        }
    }
}

/// These are the maps of a material. Each replaces the factor of the same name.
#[derive(Clone, Default)]
pub(crate) struct Maps {
    pub(crate) base_color: Option<Map>,
    pub(crate) opacity: Option<Map>,
    pub(crate) roughness: Option<Map>,
    pub(crate) metallic: Option<Map>,
    pub(crate) occlusion: Option<Map>,
    pub(crate) emission: Option<Map>,
    pub(crate) specular: Option<Map>,
    pub(crate) sheen: Option<Map>,
    pub(crate) normal: Option<Map>,
    /// This may hold heights or normals.
    pub(crate) bump: Option<Map>,
}
