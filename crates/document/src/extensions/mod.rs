//! Known extensions, as rows of data.
//!
//! A row says where an extension's links are, which textures it samples, which attributes it needs and what it pins.
//! Passes read those facts and do not name extensions. An extension without a row is kept as it is.

pub(crate) mod manifold;
pub(crate) mod properties;
mod requirements;
mod row;
mod table;
mod unknown;
pub(crate) mod vrm;

pub use row::{Extension, Pins, Reading, Shading, TextureClass, TextureSlot};
pub(crate) use row::{FileRule, LinkRule, Target, link};
pub(crate) use table::CORE_ACCESSOR;
pub use table::{CORE_MATERIAL, TABLE};
pub use unknown::{may_hold_link, pins_of_unknown_declarations};

use crate::{JsonMap, Kind, Meta, json};

/// `KHR_animation_pointer`.
pub const ANIMATION_POINTER: &str = "KHR_animation_pointer";
/// `GPRS_cluster_lod`.
pub const CLUSTER_LOD: &str = "GPRS_cluster_lod";
/// `GPRS_extra_indices`.
pub const EXTRA_INDICES: &str = "GPRS_extra_indices";
/// `GPRS_opacity_maps`.
pub const OPACITY_MAPS: &str = "GPRS_opacity_maps";
/// `GPRS_meshlets`.
pub const MESHLETS: &str = "GPRS_meshlets";
/// `EXT_mesh_gpu_instancing`.
pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";
/// `FB_geometry_metadata`.
pub(crate) const GEOMETRY_METADATA: &str = "FB_geometry_metadata";
/// `EXT_structural_metadata`.
const STRUCTURAL_METADATA: &str = "EXT_structural_metadata";
/// `KHR_lights_punctual`.
pub(crate) const LIGHTS: &str = "KHR_lights_punctual";
/// `KHR_materials_variants`.
pub(crate) const VARIANTS: &str = "KHR_materials_variants";
/// `KHR_materials_emissive_strength`.
pub const EMISSIVE_STRENGTH: &str = "KHR_materials_emissive_strength";
/// `MSFT_lod`.
pub const LOD: &str = "MSFT_lod";
/// `KHR_mesh_quantization`.
pub const QUANTIZATION: &str = "KHR_mesh_quantization";
/// `KHR_texture_transform`.
pub const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";
/// `EXT_meshopt_compression`.
pub const MESHOPT_EXT: &str = "EXT_meshopt_compression";
/// `KHR_meshopt_compression`.
pub const MESHOPT_KHR: &str = "KHR_meshopt_compression";
/// `KHR_draco_mesh_compression`.
pub const DRACO: &str = "KHR_draco_mesh_compression";

/// The row for an extension.
pub fn find(name: &str) -> Option<&'static Extension> {
    TABLE.iter().find(|row| row.name == name)
}

/// The known extensions of an object, each with its JSON.
pub fn known(meta: &Meta) -> impl Iterator<Item = (&'static Extension, &JsonMap)> {
    meta.extensions.iter().filter_map(|(name, value)| Some((find(name)?, value.as_object()?)))
}

/// The indices of the objects of one kind that the known extensions of an object link to.
pub(crate) fn linked(meta: &Meta, kind: Kind) -> Vec<usize> {
    let mut indices = Vec::new();
    for (row, object) in known(meta) {
        for rule in row.links.iter().filter(|rule| rule.target == Target::Index(kind)) {
            json::select(object, rule.path, &mut |value| {
                indices.extend(json::as_index(value).map(|index| index as usize))
            });
        }
    }
    indices
}
