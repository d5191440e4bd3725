//! Known extensions, as rows of data.
//!
//! A row says where an extension's links are, which textures it samples, which attributes it needs and what it
//! [pins](crate::Pin). Passes consult the rows instead of naming extensions. An extension without a row is unknown, and
//! is preserved unchanged.

mod declarations;
mod linked_objects;
pub(crate) mod manifold;
mod materials;
pub(crate) mod properties;
mod requirements;
mod row;
mod table;
mod unknown;
pub(crate) mod vrm;

pub use materials::{TextureUse, UvTransform};
pub use row::{ChannelGroup, Extension, Pins, Shading, TextureClass, TextureSlot};
pub(crate) use row::{FileRule, LinkRule, Target, link};
pub(crate) use table::CORE_ACCESSOR;
pub use table::{CORE_MATERIAL, TABLE};
pub use unknown::{may_hold_link, pins_of_unknown_declarations};

use crate::{JsonMap, Kind, Meta, json};

/// This extension animates any property through a JSON pointer.
pub const ANIMATION_POINTER: &str = "KHR_animation_pointer";
/// This extension stores a cluster LOD hierarchy for a primitive.
pub const CLUSTER_LOD: &str = "GPRS_cluster_lod";
/// This extension stores shadow, adjacency, tessellation and provoking-vertex index buffers.
pub const EXTRA_INDICES: &str = "GPRS_extra_indices";
/// This extension stores opacity micromaps for a primitive.
pub const OPACITY_MAPS: &str = "GPRS_opacity_maps";
/// This extension stores the meshlets of a primitive.
pub const MESHLETS: &str = "GPRS_meshlets";
/// This extension draws a node's mesh once for each instance.
pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";
/// This extension gives the instances of a node their feature ids.
pub const INSTANCE_FEATURES: &str = "EXT_instance_features";
pub(crate) const GEOMETRY_METADATA: &str = "FB_geometry_metadata";
const STRUCTURAL_METADATA: &str = "EXT_structural_metadata";
/// This extension holds point, spot and directional lights.
pub const LIGHTS: &str = "KHR_lights_punctual";
/// This extension lights a scene with an environment map.
pub const IMAGE_BASED_LIGHTS: &str = "EXT_lights_image_based";
/// This extension gives primitives other materials, in named sets.
pub const VARIANTS: &str = "KHR_materials_variants";
/// This archived extension describes a material by its diffuse colour, its specular colour and its glossiness.
pub const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
/// This extension scales and tints the specular reflection of a dielectric.
pub const SPECULAR: &str = "KHR_materials_specular";
/// This extension sets a material's index of refraction.
pub const IOR: &str = "KHR_materials_ior";
/// This extension shows a material's base colour without lighting.
pub const UNLIT: &str = "KHR_materials_unlit";
/// This extension makes a transmissive surface the boundary of a volume.
pub const VOLUME: &str = "KHR_materials_volume";
/// This extension scales a material's emission above 1.
pub const EMISSIVE_STRENGTH: &str = "KHR_materials_emissive_strength";
/// This extension lists the levels of detail of a node or a material.
pub const LOD: &str = "MSFT_lod";
/// This extension allows integer types for positions, normals, tangents and UVs.
pub const QUANTIZATION: &str = "KHR_mesh_quantization";
/// This extension offsets, rotates and scales the UVs of a texture.
pub const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";
/// This extension compresses buffer views with the meshopt codecs.
pub const MESHOPT_EXT: &str = "EXT_meshopt_compression";
/// This extension succeeds `EXT_meshopt_compression`, and adds a better vertex codec and the colour filter.
pub const MESHOPT_KHR: &str = "KHR_meshopt_compression";
/// This extension compresses primitives with Draco.
pub const DRACO: &str = "KHR_draco_mesh_compression";

/// Returns the row of the extension called `name`, or `None` if the extension is unknown.
pub fn find(name: &str) -> Option<&'static Extension> {
    TABLE.iter().find(|row| row.name == name)
}

/// Iterates over the known extensions of an object, with the JSON of each.
pub fn known(meta: &Meta) -> impl Iterator<Item = (&'static Extension, &JsonMap)> {
    meta.extensions.iter().filter_map(|(name, value)| Some((find(name)?, value.as_object()?)))
}

/// Returns the indices of the objects of one kind that the known extensions of an object link to.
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
