//! The factors and textures of a material, for code that shades without a glTF viewer.

use glam::{DVec3, DVec4};
use gltfpack_document::extensions::EMISSIVE_STRENGTH;
use gltfpack_document::{AlphaMode, Id, Material, TextureUse};

/// The inputs of a material's shading, with glTF's defaults filled in. Colours are linear, and nothing is clamped.
pub(crate) struct MaterialInputs {
    /// This is the diffuse colour in the specular-glossiness workflow.
    pub(crate) base_color: Input<DVec4>,
    /// The factor is zero for an unlit material, and does not include the emissive strength.
    pub(crate) emissive: Input<DVec3>,
    pub(crate) emissive_strength: f64,
    pub(crate) workflow: Workflow,
    pub(crate) transmission: f64,
    pub(crate) is_unlit: bool,
}

/// A factor, and the texture that multiplies it.
pub(crate) struct Input<T> {
    pub(crate) factor: T,
    pub(crate) texture: Option<TextureUse>,
}

/// The parameters of a material's specular reflection.
pub(crate) enum Workflow {
    /// The texture has roughness in its green channel and metalness in its blue channel.
    MetallicRoughness { metallic: f64, roughness: f64, texture: Option<TextureUse> },
    /// The texture has glossiness in its alpha channel.
    SpecularGlossiness { glossiness: f64, texture: Option<TextureUse> },
}

impl MaterialInputs {
    /// Reads the inputs of a material.
    pub(crate) fn of(material: &Material) -> Self {
        let textures = material.textures();
        let texture = |slot: &str| textures.iter().copied().find(|info| info.slot.name() == slot);
        let factor = |key: &str| material.workflow()[key].as_f64().unwrap_or(1.0);
        let extension_factor = |name: &str, key: &str| material.meta.extensions.get(name)?[key].as_f64();
        let workflow = if material.is_specular_glossiness() {
            Workflow::SpecularGlossiness {
                glossiness: factor("glossinessFactor"),
                texture: texture("specularGlossinessTexture"),
            }
        } else {
            Workflow::MetallicRoughness {
                metallic: factor("metallicFactor"),
                roughness: factor("roughnessFactor"),
                texture: texture("metallicRoughnessTexture"),
            }
        };
        let is_unlit = material.is_unlit();
        let emissive = if is_unlit { DVec3::ZERO } else { material.emissive_color().into() };
        Self {
            base_color: Input { factor: material.base_color().into(), texture: material.base_texture() },
            emissive: Input { factor: emissive, texture: texture("emissiveTexture") },
            emissive_strength: extension_factor(EMISSIVE_STRENGTH, "emissiveStrength").unwrap_or(1.0),
            workflow,
            transmission: extension_factor("KHR_materials_transmission", "transmissionFactor").unwrap_or(0.0),
            is_unlit,
        }
    }
}

/// Returns a class within which emissions can share an 8-bit image. The weakest class includes no emission at all.
pub(crate) fn emission_class(material: &Material) -> u32 {
    /// The strongest emission of a class is this many times that of the class below.
    const RANGE: u64 = 12;
    let inputs = MaterialInputs::of(material);
    ((inputs.emissive.factor.max_element() * inputs.emissive_strength) as u64).max(1).ilog(RANGE)
}

/// Returns whether a material's alpha factor makes it fully transparent, whatever its texture holds.
pub(crate) fn is_invisible(material: &Material) -> bool {
    let alpha = material.base_color()[3];
    match material.alpha_mode() {
        AlphaMode::Opaque => false,
        AlphaMode::Mask => alpha < material.alpha_cutoff(),
        AlphaMode::Blend => alpha <= 0.0,
    }
}

/// Returns the index of a primitive's material in a list of the default material followed by those of the document.
pub(crate) fn material_index(material: Option<Id<Material>>) -> usize {
    material.map_or(0, |id| id.index() + 1)
}

/// Returns whether nothing behind a surface with this material shows through it.
pub(crate) fn is_opaque(material: &Material) -> bool {
    let transmits =
        material.meta.extensions.keys().any(|name| name.contains("transmission") || name.contains("transparency"));
    material.alpha_mode() == AlphaMode::Opaque && !transmits
}
