//! One row for each known extension.

use super::properties::Allowed::{Flag, Index, List, Numbers, Satisfying, Text};
use super::properties::{self, *};
use super::row::*;
use super::{
    ANIMATION_POINTER, CLUSTER_LOD, DRACO, EMISSIVE_STRENGTH, EXTRA_INDICES, GEOMETRY_METADATA, IMAGE_BASED_LIGHTS,
    INSTANCE_FEATURES, INSTANCING, IOR, LIGHTS, LOD, MESHLETS, MESHOPT_EXT, MESHOPT_KHR, OPACITY_MAPS, QUANTIZATION,
    SPECULAR, SPECULAR_GLOSSINESS, STRUCTURAL_METADATA, TEXTURE_TRANSFORM, UNLIT, VARIANTS, VOLUME, manifold,
    requirements, vrm,
};
use crate::{ImageFormat, Kind, Pin};

const NODE: Host = Host::Object(Kind::Node);
const WHITE: Option<[u8; 3]> = Some([u8::MAX; 3]);

/// This row describes the texture slots of a material without extensions.
pub static CORE_MATERIAL: Extension = row("").textures(&[
    color_and_opacity("pbrMetallicRoughness/baseColorTexture", &[with_factor(RGBA, "baseColorFactor", 1.0)]),
    data(
        "pbrMetallicRoughness/metallicRoughnessTexture",
        &[with_factor(G, "roughnessFactor", 1.0), with_factor(B, "metallicFactor", 1.0)],
    ),
    normal("normalTexture"),
    data("occlusionTexture", &[without_factor(R, WHITE)]),
    color("emissiveTexture", &[with_factor(RGB, "emissiveFactor", 0.0)]),
]);

/// This row describes the links of an accessor that is kept as JSON.
pub(crate) static CORE_ACCESSOR: Extension = row("").links(&[
    link("bufferView", Kind::BufferView),
    link("sparse/indices/bufferView", Kind::BufferView),
    link("sparse/values/bufferView", Kind::BufferView),
]);

/// This table has a row for every known extension.
pub static TABLE: &[Extension] = &[
    // Storage. The reader turns these into parts of the model, and the writer declares what it needs.
    storage(QUANTIZATION),
    storage(MESHOPT_EXT),
    storage(MESHOPT_KHR),
    storage(DRACO),
    storage(INSTANCING),
    storage("EXT_mesh_primitive_restart"),
    storage("KHR_mesh_primitive_restart"),
    storage(MESHLETS),
    storage(CLUSTER_LOD),
    storage(EXTRA_INDICES),
    storage(OPACITY_MAPS),
    // Materials.
    material("KHR_materials_anisotropy", &[unit("anisotropyStrength"), any("anisotropyRotation")])
        .textures(&[data("anisotropyTexture", &[without_factor(RGB, None)])])
        .shading(Shading::Directional),
    material("KHR_materials_clearcoat", &[unit("clearcoatFactor"), unit("clearcoatRoughnessFactor")]).textures(&[
        data("clearcoatTexture", &[with_factor(R, "clearcoatFactor", 0.0)]),
        data("clearcoatRoughnessTexture", &[with_factor(G, "clearcoatRoughnessFactor", 0.0)]),
        normal("clearcoatNormalTexture"),
    ]),
    material(
        "KHR_materials_diffuse_transmission",
        &[unit("diffuseTransmissionFactor"), units(3, "diffuseTransmissionColorFactor")],
    )
    .textures(&[
        data("diffuseTransmissionTexture", &[with_factor(A, "diffuseTransmissionFactor", 0.0)]),
        color("diffuseTransmissionColorTexture", &[with_factor(RGB, "diffuseTransmissionColorFactor", 1.0)]),
    ]),
    material("KHR_materials_dispersion", &[at_least(0.0, "dispersion")]),
    material(EMISSIVE_STRENGTH, &[at_least(0.0, "emissiveStrength")]),
    material(IOR, &[optional("ior", Satisfying(|ior| ior == 0.0 || ior >= 1.0))]),
    material(
        "KHR_materials_iridescence",
        &[
            unit("iridescenceFactor"),
            at_least(1.0, "iridescenceIor"),
            at_least(0.0, "iridescenceThicknessMinimum"),
            at_least(0.0, "iridescenceThicknessMaximum"),
        ],
    )
    .textures(&[
        data("iridescenceTexture", &[with_factor(R, "iridescenceFactor", 0.0)]),
        data("iridescenceThicknessTexture", &[without_factor(G, WHITE)]),
    ]),
    material(SPECULAR_GLOSSINESS, &[units(4, "diffuseFactor"), units(3, "specularFactor"), unit("glossinessFactor")])
        .textures(&[
            color_and_opacity("diffuseTexture", &[with_factor(RGBA, "diffuseFactor", 1.0)]),
            color(
                "specularGlossinessTexture",
                &[with_factor(RGB, "specularFactor", 1.0), with_factor(A, "glossinessFactor", 1.0)],
            ),
        ]),
    material("KHR_materials_sheen", &[units(3, "sheenColorFactor"), unit("sheenRoughnessFactor")]).textures(&[
        color("sheenColorTexture", &[with_factor(RGB, "sheenColorFactor", 0.0)]),
        data("sheenRoughnessTexture", &[with_factor(A, "sheenRoughnessFactor", 0.0)]),
    ]),
    material(SPECULAR, &[unit("specularFactor"), optional("specularColorFactor", Numbers(3, 0.0, FLOAT_MAX))])
        .textures(&[
            data("specularTexture", &[with_factor(A, "specularFactor", 1.0)]),
            color("specularColorTexture", &[with_factor(RGB, "specularColorFactor", 1.0)]),
        ]),
    material("KHR_materials_transmission", &[unit("transmissionFactor")])
        .textures(&[data("transmissionTexture", &[with_factor(R, "transmissionFactor", 0.0)])]),
    material(UNLIT, &[]).shading(Shading::Unlit),
    row(VARIANTS)
        .on(Host::Root, &[required("variants", List(&VARIANT))])
        .on(Host::Primitive, &[required("mappings", List(&MAPPING))])
        .links(&[link("mappings/*/material", Kind::Material), link("mappings/*/variants/*", Kind::Variant)]),
    // Thickness is a length in mesh space, and viewers disagree on whether skins and instances scale it.
    material(
        VOLUME,
        &[at_least(0.0, "thicknessFactor"), optional("attenuationDistance", POSITIVE), units(3, "attenuationColor")],
    )
    .textures(&[data("thicknessTexture", &[with_factor(G, "thicknessFactor", 0.0)])])
    .mesh_lengths(&["thicknessFactor"])
    .pins(Pin::MESH_SPACE),
    material("EXT_materials_bump", &[any("bumpFactor")]).textures(&[data("bumpTexture", &[without_factor(R, None)])]),
    material("ADOBE_materials_clearcoat_specular", &[any("clearcoatIor"), any("clearcoatSpecularFactor")])
        .textures(&[data("clearcoatSpecularTexture", &[with_factor(B, "clearcoatSpecularFactor", 1.0)])]),
    material("ADOBE_materials_clearcoat_tint", &[optional("clearcoatTintFactor", Numbers(3, 0.0, FLOAT_MAX))])
        .textures(&[color("clearcoatTintTexture", &[with_factor(RGB, "clearcoatTintFactor", 1.0)])]),
    // Its texture is grey, and the specification names no channel.
    material("ADOBE_materials_thin_transparency", &[any("transmissionFactor"), any("ior")])
        .textures(&[data("transmissionTexture", &[without_factor(RGB, None)])]),
    // These slots take no texture transform. Their normals have two channels, so they are encoded as plain data.
    material("MSFT_packing_normalRoughnessMetallic", &[])
        .textures(&[data("normalRoughnessMetallicTexture", &[without_factor(RGBA, None)])])
        .pins(SAMPLED),
    material("MSFT_packing_occlusionRoughnessMetallic", &[])
        .textures(&[
            data("occlusionRoughnessMetallicTexture", &[without_factor(RGB, None)]),
            data("roughnessMetallicOcclusionTexture", &[without_factor(RGB, None)]),
            data("normalTexture", &[without_factor(RG, None)]),
        ])
        .pins(SAMPLED),
    // An MDL program can read any attribute, and positions in mesh space.
    row("NV_materials_mdl")
        .links(&[
            link("modules/*/bufferView", Kind::BufferView),
            link("bsdfMeasurements/*/bufferView", Kind::BufferView),
        ])
        .files(&[
            FileRule::View { path: "modules/*", mime_type: "application/vnd.mdl", path_key: Some("modulePath") },
            FileRule::View { path: "bsdfMeasurements/*", mime_type: "application/vnd.mdl-mbsdf", path_key: None },
        ])
        .pins(DISTINCT.union(SAMPLED).union(Pin::MESH_SPACE))
        .pins_elsewhere(requirements::all_images)
        .prevents_merging("refers to images by their indices"),
    // Textures.
    row(TEXTURE_TRANSFORM).on(Host::TextureInfo, properties::TEXTURE_TRANSFORM),
    row("KHR_texture_basisu").image_source(ImageFormat::Ktx2),
    row("EXT_texture_webp").image_source(ImageFormat::Webp),
    row("EXT_texture_avif").image_source(ImageFormat::Avif),
    row("MSFT_texture_dds").image_source(ImageFormat::Dds),
    // There is no ASTC encoder here, so this image cannot be replaced.
    row("EXT_texture_astc").image_source(ImageFormat::Astc).pins(Pin::VALUES),
    // Lights.
    row(LIGHTS)
        .on(Host::Root, &[required("lights", List(&LIGHT))])
        .on(NODE, &[required("light", Index)])
        .links(&[link("light", Kind::Light)])
        .pins(Pin::IDENTITY),
    row("EXT_lights_ies")
        .root_list("lights", "light")
        .links(&[link("lights/*/bufferView", Kind::BufferView)])
        .files(&[FileRule::View { path: "lights/*", mime_type: "application/x-ies-lm-63", path_key: None }])
        .pins(Pin::IDENTITY),
    row(IMAGE_BASED_LIGHTS).root_list("lights", "light").links(&[link("lights/*/specularImages/*/*", Kind::Image)]),
    // Scenes and animation.
    row("CESIUM_RTC").prevents_merging("would move the other models too"),
    row(GEOMETRY_METADATA),
    row("GODOT_single_root").declares(requirements::has_single_root).pins_elsewhere(requirements::single_root),
    row("AGI_articulations").pins(DISTINCT),
    row("AGI_stk_metadata").pins(WITH_MESH),
    row(ANIMATION_POINTER)
        .on(Host::ChannelTarget, &[required("pointer", Text)])
        .links(&[pointer("pointer").pinning(DISTINCT)]),
    row("KHR_node_hoverability").on(NODE, &[optional("hoverable", Flag)]).pins(Pin::IDENTITY),
    row("KHR_node_selectability").on(NODE, &[optional("selectable", Flag)]).pins(Pin::IDENTITY),
    row("KHR_node_visibility").on(NODE, &[optional("visible", Flag)]).pins(Pin::IDENTITY),
    // Levels replace each other, so they must agree on what their positions and UVs mean.
    row(LOD).links(&[
        peer("ids/*", Kind::Node).pinning(Pin::IDENTITY.union(Pin::MESH_SPACE)),
        peer("ids/*", Kind::Material).pinning(Pin::IDENTITY.union(SAMPLED)),
    ]),
    // Primitives. A splat's size and orientation are attributes in mesh space.
    row(crate::splats::EXTENSION).pins(Pin::all().difference(Pin::ORDER.union(Pin::NAME_AND_EXTRAS))),
    row("CESIUM_primitive_outline").links(&[link("indices", Kind::Accessor)]).pins(Pin::ORDER),
    row("EXT_mesh_primitive_edge_visibility")
        .links(&[
            link("visibility", Kind::Accessor),
            link("silhouetteNormals", Kind::Accessor),
            link("material", Kind::Material),
            link("lineStrings/*/indices", Kind::Accessor),
            link("lineStrings/*/material", Kind::Material),
        ])
        .pins(Pin::ORDER),
    manifold::ROW,
    // Avatars.
    vrm::AVATAR_0,
    vrm::MATERIAL_0,
    vrm::AVATAR,
    vrm::MTOON,
    vrm::SPRING_BONES,
    vrm::CONSTRAINT,
    vrm::ANIMATION,
    row("VRMC_springBone_extended_collider"),
    material("VRMC_materials_hdr_emissiveMultiplier", &[]),
    // Metadata. Packets and property tables are the extensions' own arrays, which are never renumbered.
    row("KHR_xmp").root_list("packets", "packet").dictionaries(&["@context", "packets/*"]).pins(Pin::IDENTITY),
    row("KHR_xmp_json_ld")
        .root_list("packets", "packet")
        .dictionaries(&["packets/*", "packets/*/@context"])
        .pins(Pin::IDENTITY),
    // The data in its buffer view refers to nodes by index.
    row("GRIFFEL_bim_data")
        .links(&[link("bufferView", Kind::BufferView)])
        .pins(WITH_MESH)
        .pins_elsewhere(requirements::all_nodes)
        .prevents_merging("refers to nodes by their indices"),
    // It must be on the node that has the instances.
    row(INSTANCE_FEATURES).pins(Pin::IDENTITY.union(Pin::MESH_SPACE)),
    row("EXT_mesh_features")
        .links(&[link("featureIds/*/texture/index", Kind::Texture)])
        .pins(Pin::IDENTITY)
        .pins_by_content(requirements::feature_ids),
    row(STRUCTURAL_METADATA)
        .links(&[
            link("propertyTables/*/properties/*/values", Kind::BufferView),
            link("propertyTables/*/properties/*/arrayOffsets", Kind::BufferView),
            link("propertyTables/*/properties/*/stringOffsets", Kind::BufferView),
            link("propertyTextures/*/properties/*/index", Kind::Texture),
        ])
        .files(&[FileRule::Json { uri_key: "schemaUri", key: "schema" }])
        .dictionaries(&[
            "schema/classes",
            "schema/classes/*/properties",
            "schema/enums",
            "propertyTables/*/properties",
            "propertyTextures/*/properties",
            "propertyAttributes/*/properties",
            "properties",
        ])
        .with_64_bit_values()
        .pins(Pin::IDENTITY.union(SAMPLED))
        .pins_elsewhere(requirements::property_attributes),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_and_each_slot_is_in_one_row() {
        let rows = || TABLE.iter().chain([&CORE_MATERIAL]);
        for row in rows() {
            assert_eq!(rows().filter(|other| other.name == row.name).count(), 1, "{}", row.name);
            for slot in row.textures {
                assert_eq!(rows().filter(|other| other.has(slot)).count(), 1, "{}", slot.path);
            }
        }
    }
}
