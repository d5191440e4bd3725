//! Materials, in the terms of TGX: one colour or texture under Phong lighting.

use glam::{DAffine2, DVec2, Vec2, Vec3};
use gltfpack_document::extensions::LOD;
use gltfpack_document::{AlphaMode, Document, Id, Material, Result, TextureUse};
use gltfpack_texture::Wrap;

use crate::passes::textures::Decoded;
use crate::passes::{scene, textures};
use crate::{Context, Report, TextureOptions};

/// A base colour below this is as good as black.
const DARK: f32 = 0.05;
const EMISSIVE_SLOT: &str = "emissiveTexture";

pub(super) struct Look {
    pub(super) name: Option<String>,
    /// Linear. It multiplies the texture.
    pub(super) color: Vec3,
    pub(super) texture: Option<Decoded>,
    /// Linear. It multiplies the texture.
    pub(super) emissive_color: Vec3,
    pub(super) emissive_strength: f32,
    pub(super) emissive_texture: Option<Decoded>,
    /// For both textures, if there is either.
    pub(super) mapping: Option<Mapping>,
    pub(super) phong: Phong,
    pub(super) is_double_sided: bool,
}

/// From a vertex to a place in a texture.
#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub(super) uv_set: u32,
    pub(super) transform: DAffine2,
    pub(super) wrap: [Wrap; 2],
    pub(super) size: [u32; 2],
}

impl Mapping {
    /// What overflows is sampled at the origin.
    pub(super) fn place(&self, uv: [f32; 2]) -> Vec2 {
        let place = self.transform.transform_point2(DVec2::from(uv.map(f64::from))).as_vec2();
        if place.is_finite() { place } else { Vec2::ZERO }
    }
}

/// The strengths are in hundredths, so that materials that look alike are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Phong {
    pub(super) ambient: u8,
    pub(super) diffuse: u8,
    pub(super) specular: u8,
    pub(super) exponent: u8,
}

impl Phong {
    const UNLIT: Self = Self { ambient: 100, diffuse: 0, specular: 0, exponent: 0 };

    /// A metal keeps most of its diffuse light, since TGX has no surroundings for it to reflect.
    fn of(material: &Material) -> Self {
        if material.is_unlit() {
            return Self::UNLIT;
        }
        let json = material.workflow();
        // A texture that is left out stands for the middle of its range.
        let factor = |key: &str, texture: &str| {
            json[key].as_f64().unwrap_or(1.0).clamp(0.0, 1.0) * if json[texture].is_null() { 1.0 } else { 0.5 }
        };
        let [roughness, metalness] = match material.is_glossy() {
            true => [1.0 - factor("glossinessFactor", "specularGlossinessTexture"), 0.0],
            false => ["roughnessFactor", "metallicFactor"].map(|key| factor(key, "metallicRoughnessTexture")),
        };
        let gloss = 1.0 - roughness;
        let alpha = roughness * roughness;
        let specular = (gloss * (50.0 + 40.0 * metalness)).round() as u8;
        // The exponent whose lobe is as wide as that of the roughness (Walter et al., "Microfacet Models for
        // Refraction through Rough Surfaces", 2007). TGX looks powers up in a short table, so it is held low.
        let exponent = if specular == 0 { 0 } else { (2.0 / (alpha * alpha) - 2.0).clamp(2.0, 64.0).round() as u8 };
        Self { ambient: 25, diffuse: (75.0 - 20.0 * gloss * metalness).round() as u8, specular, exponent }
    }

    pub(super) fn is_lit(self) -> bool {
        self != Self::UNLIT
    }
}

/// The place of a primitive's look in the result of [`read`].
pub(super) fn number(material: Option<Id<Material>>) -> usize {
    material.map_or(0, |id| id.index() + 1)
}

/// The look of the default material, and then of each in the document. Those lose the textures that are left out.
pub(super) fn read(
    document: &mut Document,
    options: &TextureOptions,
    context: &Context,
    report: &mut Report,
) -> Result<Vec<Look>> {
    document.materials.iter_mut().for_each(|material| _ = material.meta.extensions.shift_remove(LOD));
    let reached = scene::reached(document);
    let phongs: Vec<Phong> = document.materials.iter().map(Phong::of).collect();
    for (id, material) in document.materials.entries_mut().filter(|&(id, _)| reached[id]) {
        narrow(id, material, report);
    }
    // That turns textures of one colour into factors, so factors are read afterwards.
    let mut decoded = textures::decode_slots(document, options, context, report)?;
    let look = |((id, material), phong): ((Id<Material>, &Material), Phong)| {
        Look::new(material, phong, |found| decoded.remove(&(id, found.slot.path)))
    };
    let plain = Look::new(&Material::default(), Phong::of(&Material::default()), |_| None);
    Ok([plain].into_iter().chain(document.materials.entries().zip(phongs).map(look)).collect())
}

impl Look {
    fn new(material: &Material, phong: Phong, mut decoded: impl FnMut(&TextureUse) -> Option<Decoded>) -> Self {
        let uses = material.textures();
        let [base, emissive] = [true, false].map(|is_base| {
            let found = uses.iter().find(|found| found.slot.is_opacity == is_base)?;
            Some((found, decoded(found)?))
        });
        let mapping = base.as_ref().or(emissive.as_ref()).map(|(found, texture)| {
            let transform = found.transform.matrix();
            Mapping { uv_set: found.uv_set, transform, wrap: texture.wrap, size: texture.pixels.size() }
        });
        let strength = material.meta.extensions.get("KHR_materials_emissive_strength");
        let strength = strength.and_then(|json| json["emissiveStrength"].as_f64()).unwrap_or(1.0);
        let look = Self {
            name: material.meta.name.clone(),
            color: color(&material.base_color()),
            texture: base.map(|(_, texture)| texture),
            emissive_color: emissive_color(material),
            emissive_strength: (strength as f32).clamp(0.0, f32::MAX),
            emissive_texture: emissive.map(|(_, texture)| texture),
            mapping,
            phong,
            is_double_sided: material.is_double_sided(),
        };
        let only_glows = look.texture.is_none() && look.emissive_texture.is_some() && look.color.max_element() < DARK;
        if only_glows { look.into_screen() } else { look }
    }

    /// TGX draws no emission, so the emissive texture becomes the base of an unlit material.
    fn into_screen(self) -> Self {
        let color = (self.emissive_color * self.emissive_strength).min(Vec3::ONE);
        let texture = self.emissive_texture;
        let phong = Phong::UNLIT;
        Self { color, texture, phong, emissive_color: Vec3::ZERO, emissive_texture: None, ..self }
    }
}

pub(super) fn is_invisible(material: &Material) -> bool {
    let alpha = material.base_color()[3];
    match material.alpha_mode() {
        AlphaMode::Opaque => false,
        AlphaMode::Mask => alpha < material.alpha_cutoff(),
        AlphaMode::Blend => alpha <= 0.0,
    }
}

/// Leaves an opaque material with at most a base and an emissive texture, on the same UVs.
fn narrow(id: Id<Material>, material: &mut Material, report: &mut Report) {
    let transmission = material.meta.extensions.get("KHR_materials_transmission");
    let transmits = transmission.and_then(|json| json["transmissionFactor"].as_f64()) > Some(0.0);
    if transmits || material.alpha_mode() != AlphaMode::Opaque {
        report.notes.add("header-opaque", format_args!("{id} is drawn solid, since a TGX mesh has no transparency"));
    }
    material.fields.shift_remove("alphaMode");
    if !Phong::of(material).is_lit() {
        material.fields.shift_remove("emissiveFactor");
    }

    let uses = material.textures();
    let base = material.base_texture();
    for found in uses.iter().filter(|found| base.is_none_or(|base| base.slot.name() != found.slot.name())) {
        if found.slot.name() == EMISSIVE_SLOT {
            let shares_uvs = base.is_none_or(|base| (base.uv_set, base.transform) == (found.uv_set, found.transform));
            if shares_uvs && emissive_color(material) != Vec3::ZERO {
                continue;
            }
            material.fields.shift_remove("emissiveFactor");
        }
        material.holder_mut(found.slot).map(|holder| holder.shift_remove(found.slot.name()));
        report.notes.add("header-slots", format_args!("{id} loses its {}, which TGX cannot use", found.slot.name()));
    }
}

fn emissive_color(material: &Material) -> Vec3 {
    color(&material.emissive_color())
}

fn color(channels: &[f64]) -> Vec3 {
    glam::DVec3::from_slice(channels).as_vec3().clamp(Vec3::ZERO, Vec3::ONE)
}
