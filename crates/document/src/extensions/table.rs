//! One row for each known extension.

use super::row::*;
use super::{
    ANIMATION_POINTER, CLUSTER_LOD, DRACO, EXTRA_INDICES, INSTANCING, LEVELS, MESHLETS, MESHOPT_EXT, MESHOPT_KHR,
    OPACITY_MAPS, QUANTIZATION, TEXTURE_TRANSFORM,
};
use crate::{ImageFormat, JsonMap, Kind, Pin, json};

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
    row(QUANTIZATION),
    row(MESHOPT_EXT),
    row(MESHOPT_KHR),
    row(DRACO),
    row(INSTANCING),
    row(MESHLETS),
    row(CLUSTER_LOD),
    row(EXTRA_INDICES),
    row(OPACITY_MAPS),
    // Materials.
    row("KHR_materials_anisotropy")
        .textures(&[data("anisotropyTexture", &[alone(RGB, None)])])
        .shading(Shading::Directional),
    row("KHR_materials_clearcoat").textures(&[
        data("clearcoatTexture", &[times(R, "clearcoatFactor", 0.0)]),
        data("clearcoatRoughnessTexture", &[times(G, "clearcoatRoughnessFactor", 0.0)]),
        normal("clearcoatNormalTexture"),
    ]),
    row("KHR_materials_diffuse_transmission").textures(&[
        data("diffuseTransmissionTexture", &[times(A, "diffuseTransmissionFactor", 0.0)]),
        color("diffuseTransmissionColorTexture", &[times(RGB, "diffuseTransmissionColorFactor", 1.0)]),
    ]),
    row("KHR_materials_dispersion"),
    row("KHR_materials_emissive_strength"),
    row("KHR_materials_ior"),
    row("KHR_materials_iridescence").textures(&[
        data("iridescenceTexture", &[times(R, "iridescenceFactor", 0.0)]),
        data("iridescenceThicknessTexture", &[alone(G, WHITE)]),
    ]),
    row("KHR_materials_pbrSpecularGlossiness").textures(&[
        color_and_opacity("diffuseTexture", &[times(RGBA, "diffuseFactor", 1.0)]),
        color("specularGlossinessTexture", &[times(RGB, "specularFactor", 1.0), times(A, "glossinessFactor", 1.0)]),
    ]),
    row("KHR_materials_sheen").textures(&[
        color("sheenColorTexture", &[times(RGB, "sheenColorFactor", 0.0)]),
        data("sheenRoughnessTexture", &[times(A, "sheenRoughnessFactor", 0.0)]),
    ]),
    row("KHR_materials_specular").textures(&[
        data("specularTexture", &[times(A, "specularFactor", 1.0)]),
        color("specularColorTexture", &[times(RGB, "specularColorFactor", 1.0)]),
    ]),
    row("KHR_materials_transmission").textures(&[data("transmissionTexture", &[times(R, "transmissionFactor", 0.0)])]),
    row("KHR_materials_unlit").shading(Shading::Unlit),
    row("KHR_materials_variants")
        .links(&[link("mappings/*/material", Kind::Material), link("mappings/*/variants/*", Kind::Variant)]),
    // Thickness is a length in mesh space, and viewers disagree on whether skins and instances scale it.
    row("KHR_materials_volume")
        .textures(&[data("thicknessTexture", &[times(G, "thicknessFactor", 0.0)])])
        .pins(Pin::MESH_SPACE),
    // Textures.
    row(TEXTURE_TRANSFORM),
    row("KHR_texture_basisu").image_source(ImageFormat::Ktx2),
    row("EXT_texture_webp").image_source(ImageFormat::Webp),
    row("EXT_texture_avif").image_source(ImageFormat::Avif),
    row("MSFT_texture_dds").image_source(ImageFormat::Dds),
    // Scenes and animation.
    row("KHR_lights_punctual").links(&[link("light", Kind::Light)]).pins(Pin::IDENTITY),
    row(ANIMATION_POINTER).links(&[pointer("pointer").pinning(DISTINCT)]),
    row("KHR_node_hoverability").pins(Pin::IDENTITY),
    row("KHR_node_selectability").pins(Pin::IDENTITY),
    row("KHR_node_visibility").pins(Pin::IDENTITY),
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
