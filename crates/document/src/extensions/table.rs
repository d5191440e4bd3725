//! One row for each known extension.

use super::properties::Allowed::{Flag, Index, List, Numbers, Strictly, Text};
use super::properties::{self, *};
use super::row::*;
use super::{
    ANIMATION_POINTER, CLUSTER_LOD, DRACO, EMISSIVE_STRENGTH, EXTRA_INDICES, INSTANCING, LEVELS, LIGHTS, MESHLETS,
    MESHOPT_EXT, MESHOPT_KHR, OPACITY_MAPS, QUANTIZATION, TEXTURE_TRANSFORM, VARIANTS,
};
use crate::{ImageFormat, JsonMap, Kind, Pin, json};

const NODE: Host = Host::Object(Kind::Node);
const WHITE: Option<[u8; 3]> = Some([u8::MAX; 3]);

/// The slots of a material without extensions.
pub static CORE_MATERIAL: Extension = row("").textures(&[
    color_and_opacity("pbrMetallicRoughness/baseColorTexture", &[times(RGBA, "baseColorFactor", 1.0)]),
    data(
        "pbrMetallicRoughness/metallicRoughnessTexture",
        &[times(G, "roughnessFactor", 1.0), times(B, "metallicFactor", 1.0)],
    ),
    normal("normalTexture"),
    data("occlusionTexture", &[alone(R, WHITE)]),
    color("emissiveTexture", &[times(RGB, "emissiveFactor", 0.0)]),
]);

/// The links of an accessor that is kept as JSON.
pub(crate) static CORE_ACCESSOR: Extension = row("").links(&[
    link("bufferView", Kind::View),
    link("sparse/indices/bufferView", Kind::View),
    link("sparse/values/bufferView", Kind::View),
]);

/// An object that code or another object can tell from its neighbours.
const DISTINCT: Pin = Pin::IDENTITY.union(Pin::LABELS);
/// Something other than the primitive's materials samples a texture with its UVs.
const SAMPLED: Pin = Pin::ATTRIBUTES.union(Pin::REAL_UVS);

/// Every known extension.
pub static TABLE: &[Extension] = &[
    // Storage. The reader turns these into parts of the model, and the writer declares what it needs.
    storage(QUANTIZATION),
    storage(MESHOPT_EXT),
    storage(MESHOPT_KHR),
    storage(DRACO),
    storage(INSTANCING),
    storage(MESHLETS),
    storage(CLUSTER_LOD),
    storage(EXTRA_INDICES),
    storage(OPACITY_MAPS),
    // Materials.
    material("KHR_materials_anisotropy", &[unit("anisotropyStrength"), any("anisotropyRotation")])
        .textures(&[data("anisotropyTexture", &[alone(RGB, None)])])
        .shading(Shading::Directional),
    material("KHR_materials_clearcoat", &[unit("clearcoatFactor"), unit("clearcoatRoughnessFactor")]).textures(&[
        data("clearcoatTexture", &[times(R, "clearcoatFactor", 0.0)]),
        data("clearcoatRoughnessTexture", &[times(G, "clearcoatRoughnessFactor", 0.0)]),
        normal("clearcoatNormalTexture"),
    ]),
    material(
        "KHR_materials_diffuse_transmission",
        &[unit("diffuseTransmissionFactor"), units(3, "diffuseTransmissionColorFactor")],
    )
    .textures(&[
        data("diffuseTransmissionTexture", &[times(A, "diffuseTransmissionFactor", 0.0)]),
        color("diffuseTransmissionColorTexture", &[times(RGB, "diffuseTransmissionColorFactor", 1.0)]),
    ]),
    material("KHR_materials_dispersion", &[from(0.0, "dispersion")]),
    material(EMISSIVE_STRENGTH, &[from(0.0, "emissiveStrength")]),
    material("KHR_materials_ior", &[optional("ior", Strictly(|ior| ior == 0.0 || ior >= 1.0))]),
    material(
        "KHR_materials_iridescence",
        &[
            unit("iridescenceFactor"),
            from(1.0, "iridescenceIor"),
            from(0.0, "iridescenceThicknessMinimum"),
            from(0.0, "iridescenceThicknessMaximum"),
        ],
    )
    .textures(&[
        data("iridescenceTexture", &[times(R, "iridescenceFactor", 0.0)]),
        data("iridescenceThicknessTexture", &[alone(G, WHITE)]),
    ]),
    material(
        "KHR_materials_pbrSpecularGlossiness",
        &[units(4, "diffuseFactor"), units(3, "specularFactor"), unit("glossinessFactor")],
    )
    .textures(&[
        color_and_opacity("diffuseTexture", &[times(RGBA, "diffuseFactor", 1.0)]),
        color("specularGlossinessTexture", &[times(RGB, "specularFactor", 1.0), times(A, "glossinessFactor", 1.0)]),
    ]),
    material("KHR_materials_sheen", &[units(3, "sheenColorFactor"), unit("sheenRoughnessFactor")]).textures(&[
        color("sheenColorTexture", &[times(RGB, "sheenColorFactor", 0.0)]),
        data("sheenRoughnessTexture", &[times(A, "sheenRoughnessFactor", 0.0)]),
    ]),
    material(
        "KHR_materials_specular",
        &[unit("specularFactor"), optional("specularColorFactor", Numbers(3, 0.0, HUGE))],
    )
    .textures(&[
        data("specularTexture", &[times(A, "specularFactor", 1.0)]),
        color("specularColorTexture", &[times(RGB, "specularColorFactor", 1.0)]),
    ]),
    material("KHR_materials_transmission", &[unit("transmissionFactor")])
        .textures(&[data("transmissionTexture", &[times(R, "transmissionFactor", 0.0)])]),
    material("KHR_materials_unlit", &[]).shading(Shading::Unlit),
    row(VARIANTS)
        .on(Host::Root, &[required("variants", List(&VARIANT))])
        .on(Host::Primitive, &[required("mappings", List(&MAPPING))])
        .links(&[link("mappings/*/material", Kind::Material), link("mappings/*/variants/*", Kind::Variant)]),
    // Thickness is a length in mesh space, and viewers disagree on whether skins and instances scale it.
    material(
        "KHR_materials_volume",
        &[from(0.0, "thicknessFactor"), optional("attenuationDistance", POSITIVE), units(3, "attenuationColor")],
    )
    .textures(&[data("thicknessTexture", &[times(G, "thicknessFactor", 0.0)])])
    .pins(Pin::MESH_SPACE),
    // Textures.
    row(TEXTURE_TRANSFORM).on(Host::TextureInfo, properties::TEXTURE_TRANSFORM),
    row("KHR_texture_basisu").image_source(ImageFormat::Ktx2),
    row("EXT_texture_webp").image_source(ImageFormat::Webp),
    row("EXT_texture_avif").image_source(ImageFormat::Avif),
    row("MSFT_texture_dds").image_source(ImageFormat::Dds),
    // Scenes and animation.
    row(LIGHTS)
        .on(Host::Root, &[required("lights", List(&LIGHT))])
        .on(NODE, &[required("light", Index)])
        .links(&[link("light", Kind::Light)])
        .pins(Pin::IDENTITY),
    row(ANIMATION_POINTER)
        .on(Host::ChannelTarget, &[required("pointer", Text)])
        .links(&[pointer("pointer").pinning(DISTINCT)]),
    row("KHR_node_hoverability").on(NODE, &[optional("hoverable", Flag)]).pins(Pin::IDENTITY),
    row("KHR_node_selectability").on(NODE, &[optional("selectable", Flag)]).pins(Pin::IDENTITY),
    row("KHR_node_visibility").on(NODE, &[optional("visible", Flag)]).pins(Pin::IDENTITY),
    // Levels replace each other, so they must agree on what their positions and UVs mean.
    row(LEVELS).links(&[
        peer("ids/*", Kind::Node).pinning(Pin::IDENTITY.union(Pin::MESH_SPACE)),
        peer("ids/*", Kind::Material).pinning(Pin::IDENTITY.union(SAMPLED)),
    ]),
    // Primitives. A splat's size and orientation are attributes in mesh space.
    row("KHR_gaussian_splatting").pins(Pin::all().difference(Pin::ORDER.union(Pin::LABELS))),
    row("CESIUM_primitive_outline").links(&[link("indices", Kind::Accessor)]).pins(Pin::ORDER),
    // Metadata. Packets and property tables are lists of the extensions' own, which are never renumbered.
    row("KHR_xmp_json_ld").pins(Pin::IDENTITY),
    row("EXT_instance_features").pins(Pin::IDENTITY),
    row("EXT_mesh_features")
        .links(&[link("featureIds/*/texture/index", Kind::Texture)])
        .pins(Pin::IDENTITY)
        .pins_by_content(feature_pins),
    row("EXT_structural_metadata")
        .links(&[
            link("propertyTables/*/properties/*/values", Kind::View),
            link("propertyTables/*/properties/*/arrayOffsets", Kind::View),
            link("propertyTables/*/properties/*/stringOffsets", Kind::View),
            link("propertyTextures/*/properties/*/index", Kind::Texture),
        ])
        .pins(Pin::IDENTITY.union(SAMPLED)),
];

/// Without an attribute or a texture, the id of a feature is the index of its vertex.
fn feature_pins(extension: &JsonMap) -> Pin {
    let mut pins = Pin::empty();
    json::select(extension, "featureIds/*", &mut |set| match (set.get("attribute"), set.get("texture")) {
        (_, Some(_)) => pins |= SAMPLED,
        (None, None) => pins |= Pin::ORDER,
        (Some(_), None) => {}
    });
    pins
}
