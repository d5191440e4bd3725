//! Converting materials to TGX's model: one colour or texture under Phong lighting.

use glam::{DVec3, Vec2, Vec3};
use gltfpack_document::extensions::LOD;
use gltfpack_document::{AlphaMode, Document, Id, Material, Result, TextureUse};
use gltfpack_texture::Wrap;

use crate::analysis::{MaterialInputs, TextureSampling, Workflow};
use crate::passes::textures::DecodedTexture;
use crate::passes::{scene, textures};
use crate::{Context, Report, TextureOptions};

/// A base colour below this value counts as black.
const DARK: f32 = 0.05;
const EMISSIVE_SLOT: &str = "emissiveTexture";

/// A glTF material, reduced to what TGX can store.
pub(super) struct PhongMaterial {
    pub(super) name: Option<String>,
    /// The colour is linear, and multiplies the texture.
    pub(super) color: Vec3,
    pub(super) texture: Option<DecodedTexture>,
    /// The colour is linear, and multiplies the emissive texture.
    pub(super) emissive_color: Vec3,
    pub(super) emissive_strength: f32,
    pub(super) emissive_texture: Option<DecodedTexture>,
    /// Both textures share this mapping. It is `None` if there is neither.
    pub(super) mapping: Option<Mapping>,
    pub(super) phong: Phong,
    pub(super) is_double_sided: bool,
}

/// The mapping from a vertex's UV to a position in a texture.
#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub(super) sampling: TextureSampling,
    pub(super) size: [u32; 2],
}

impl Mapping {
    /// Applies the texture transform. A UV that overflows is mapped to the origin.
    pub(super) fn transform_uv(&self, uv: [f32; 2]) -> Vec2 {
        let uv = self.sampling.transform_uv(uv).as_vec2();
        if uv.is_finite() { uv } else { Vec2::ZERO }
    }

    pub(super) fn wrap(&self, axis: usize) -> Wrap {
        self.sampling.usage.wrap[axis]
    }
}

/// The Phong coefficients. The strengths are in hundredths, so that materials that look alike compare equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Phong {
    pub(super) ambient: u8,
    pub(super) diffuse: u8,
    pub(super) specular: u8,
    pub(super) exponent: u8,
}

impl Phong {
    const UNLIT: Self = Self { ambient: 100, diffuse: 0, specular: 0, exponent: 0 };

    /// Approximates a PBR material. A metal keeps most of its diffuse light, since TGX has no environment to reflect.
    fn of(material: &Material) -> Self {
        let inputs = MaterialInputs::of(material);
        if inputs.is_unlit {
            return Self::UNLIT;
        }
        // A texture that TGX cannot use is replaced by the middle of its range.
        let mean = |factor: f64, texture: Option<TextureUse>| {
            factor.clamp(0.0, 1.0) * if texture.is_some() { 0.5 } else { 1.0 }
        };
        let (roughness, metalness) = match inputs.workflow {
            Workflow::MetallicRoughness { metallic, roughness, texture } => {
                (mean(roughness, texture), mean(metallic, texture))
            }
            Workflow::SpecularGlossiness { glossiness, texture } => (1.0 - mean(glossiness, texture), 0.0),
        };
        let gloss = 1.0 - roughness;
        let alpha = roughness * roughness;
        let specular = (gloss * (50.0 + 40.0 * metalness)).round() as u8;
        // This exponent gives a lobe as wide as that of the roughness (Walter et al., "Microfacet Models for Refraction
        // through Rough Surfaces", 2007). It is clamped because TGX looks powers up in a short table.
        let exponent = if specular == 0 { 0 } else { (2.0 / (alpha * alpha) - 2.0).clamp(2.0, 64.0).round() as u8 };
        Self { ambient: 25, diffuse: (75.0 - 20.0 * gloss * metalness).round() as u8, specular, exponent }
    }

    pub(super) fn is_lit(self) -> bool {
        self != Self::UNLIT
    }
}

/// Converts the default material, followed by those of the document. Textures that TGX cannot use are removed from the
/// document's materials.
pub(super) fn read(
    document: &mut Document,
    options: &TextureOptions,
    context: &Context,
    report: &mut Report,
) -> Result<Vec<PhongMaterial>> {
    document.materials.iter_mut().for_each(|material| _ = material.meta.extensions.shift_remove(LOD));
    let reachable = scene::reached(document);
    let phongs: Vec<Phong> = document.materials.iter().map(Phong::of).collect();
    for (id, material) in document.materials.entries_mut().filter(|&(id, _)| reachable[id]) {
        restrict(id, material, report);
    }
    // Decoding folds single-colour textures into factors, so the factors are read afterwards.
    let mut decoded = textures::decode_slots(document, options, context, report)?;
    let convert = |((id, material), phong): ((Id<Material>, &Material), Phong)| {
        PhongMaterial::new(document, material, phong, |info| decoded.remove(&(id, info.slot.path)))
    };
    let default = PhongMaterial::new(document, &Material::default(), Phong::of(&Material::default()), |_| None);
    Ok([default].into_iter().chain(document.materials.entries().zip(phongs).map(convert)).collect())
}

impl PhongMaterial {
    fn new(
        document: &Document,
        material: &Material,
        phong: Phong,
        mut decoded: impl FnMut(&TextureUse) -> Option<DecodedTexture>,
    ) -> Self {
        let inputs = MaterialInputs::of(material);
        let [base, emissive] = [inputs.base_color.texture, inputs.emissive.texture].map(|info| {
            let info = info?;
            TextureSampling::of(document, material, &info).zip(decoded(&info))
        });
        let mapping = base
            .as_ref()
            .or(emissive.as_ref())
            .map(|(sampling, texture)| Mapping { sampling: *sampling, size: texture.pixels.size() });
        let converted = Self {
            name: material.meta.name.clone(),
            color: saturate(inputs.base_color.factor.truncate()),
            texture: base.map(|(_, texture)| texture),
            emissive_color: saturate(inputs.emissive.factor),
            emissive_strength: (inputs.emissive_strength as f32).clamp(0.0, f32::MAX),
            emissive_texture: emissive.map(|(_, texture)| texture),
            mapping,
            phong,
            is_double_sided: material.is_double_sided(),
        };
        let is_only_emissive =
            converted.texture.is_none() && converted.emissive_texture.is_some() && converted.color.max_element() < DARK;
        if is_only_emissive { converted.into_unlit() } else { converted }
    }

    /// Turns the emissive texture into the base texture of an unlit material, since TGX does not draw emission.
    fn into_unlit(self) -> Self {
        let color = (self.emissive_color * self.emissive_strength).min(Vec3::ONE);
        let texture = self.emissive_texture;
        let phong = Phong::UNLIT;
        Self { color, texture, phong, emissive_color: Vec3::ZERO, emissive_texture: None, ..self }
    }
}

/// Reduces a material to an opaque one with at most a base and an emissive texture, which share their UVs.
fn restrict(id: Id<Material>, material: &mut Material, report: &mut Report) {
    let inputs = MaterialInputs::of(material);
    if inputs.transmission > 0.0 || material.alpha_mode() != AlphaMode::Opaque {
        report.notes.add("header-opaque", format_args!("{id} is drawn opaque, since a TGX mesh has no transparency"));
    }
    material.fields.shift_remove("alphaMode");
    if inputs.is_unlit {
        material.fields.shift_remove("emissiveFactor");
    }

    let uses = material.textures();
    let base = inputs.base_color.texture;
    for info in uses.iter().filter(|info| base.is_none_or(|base| base.slot.name() != info.slot.name())) {
        if info.slot.name() == EMISSIVE_SLOT {
            let shares_uvs = base.is_none_or(|base| (base.uv_set, base.transform) == (info.uv_set, info.transform));
            if shares_uvs && saturate(inputs.emissive.factor) != Vec3::ZERO {
                continue;
            }
            material.fields.shift_remove("emissiveFactor");
        }
        material.slot_parent_mut(info.slot).map(|parent| parent.shift_remove(info.slot.name()));
        report.notes.add("header-slots", format_args!("{id} loses its {}, which TGX cannot use", info.slot.name()));
    }
}

fn saturate(color: DVec3) -> Vec3 {
    color.as_vec3().clamp(Vec3::ZERO, Vec3::ONE)
}
