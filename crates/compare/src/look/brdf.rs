//! glTF's material model under the environment, with the split-sum approximation that viewers use.
//!
//! See appendix B of the glTF specification, and Karis, "Real Shading in Unreal Engine 4", 2013.

use glam::{Vec3, Vec3A, Vec4, Vec4Swizzles};
use gltfpack_document::AlphaMode;
use gltfpack_document::lerp;

use super::material::{Input, Texels, ViewerMaterial};
use super::point::Frame;
use super::{display, environment};

/// Viewers clamp roughness to about this, since their environment maps have a finite resolution.
const MIN_ROUGHNESS: f32 = 0.05;
const CLEARCOAT_F0: f32 = 0.04;
/// Clear glass shows this ratio of what is behind it. The rest shows its tint, lit as if from behind.
const SEE_THROUGH: f32 = 0.6;
const TRANSMITTED_RADIANCE: f32 = 0.5;

/// Returns the display levels and the alpha of a point that the camera sees along the Z axis.
pub(super) fn shade(material: &ViewerMaterial, frame: &Frame, texels: &Texels) -> (Vec3A, f32) {
    let value = |input: Input| material.factor(input) * texels[input as usize];
    let base = (value(Input::BaseColor) * frame.color).min(Vec4::ONE);
    let alpha = match material.alpha_mode {
        AlphaMode::Opaque => 1.0,
        AlphaMode::Mask => f32::from(base.w >= material.alpha_cutoff),
        AlphaMode::Blend => base.w,
    };
    let base = Vec3A::from_vec4(base);
    if !material.is_lit || frame.normal == Vec3::ZERO {
        return (display::levels(base), alpha);
    }

    let normal_of = |input: Input| match material.normal_scale(input) {
        Some(scale) => frame.perturbed(texels[input as usize].xyz() * 2.0 - 1.0, scale),
        None => frame.normal,
    };
    let normal = normal_of(Input::Normal);
    let occlusion = 1.0 + material.occlusion_strength * (texels[Input::Occlusion as usize].x - 1.0);
    let Lobes { diffuse, f0, f90, roughness } = Lobes::of(material, base, value);
    let (reflected, fresnel) = reflect(normal, f0, f90, roughness, occlusion);
    let irradiance = environment::diffuse(normal, occlusion);
    let transmission = value(Input::Transmission).x;
    let incoming = irradiance + (TRANSMITTED_RADIANCE - irradiance) * transmission;
    let mut radiance = reflected + diffuse * (incoming * (1.0 - fresnel.max_element()));

    let sheen = Vec3A::from_vec4(value(Input::SheenColor)) * sheen_albedo(normal.z, value(Input::SheenRoughness).w);
    radiance = radiance * (1.0 - sheen.max_element()) + sheen * irradiance + Vec3A::from_vec4(value(Input::Emissive));
    let clearcoat = value(Input::Clearcoat).x;
    if clearcoat > 0.0 {
        let roughness = value(Input::ClearcoatRoughness).y;
        let (reflected, fresnel) =
            reflect(normal_of(Input::ClearcoatNormal), Vec3A::splat(CLEARCOAT_F0), 1.0, roughness, occlusion);
        radiance = radiance * (1.0 - clearcoat * fresnel) + reflected * clearcoat;
    }
    (display::levels(radiance), alpha * (1.0 - SEE_THROUGH * transmission * diffuse.max_element()))
}

/// The diffuse and the specular lobe of the base layer, which both workflows come down to.
struct Lobes {
    diffuse: Vec3A,
    /// The reflectance at normal incidence.
    f0: Vec3A,
    /// The reflectance at grazing angles.
    f90: f32,
    roughness: f32,
}

impl Lobes {
    fn of(material: &ViewerMaterial, base: Vec3A, value: impl Fn(Input) -> Vec4) -> Self {
        if material.is_glossy {
            let specular = value(Input::SpecularGlossiness);
            return Self { diffuse: base, f0: Vec3A::from_vec4(specular), f90: 1.0, roughness: 1.0 - specular.w };
        }
        let [_, roughness, metallic, _] = value(Input::MetallicRoughness).to_array();
        let strength = value(Input::Specular).w;
        let dielectric = (Vec3A::from_vec4(value(Input::SpecularColor)) * material.dielectric_f0).min(Vec3A::ONE);
        Self {
            diffuse: base * (1.0 - metallic),
            f0: lerp(dielectric * strength, base, metallic),
            f90: strength + (1.0 - strength) * metallic,
            roughness,
        }
    }
}

/// Returns the radiance of a specular lobe, and its Fresnel term.
fn reflect(normal: Vec3, f0: Vec3A, f90: f32, roughness: f32, occlusion: f32) -> (Vec3A, Vec3A) {
    let roughness = roughness.clamp(MIN_ROUGHNESS, 1.0);
    let grazing = 1.0 - normal.z.clamp(0.0, 1.0);
    // Rough surfaces lose their bright rim, since their microfacets face all ways.
    let rim = f0.max(Vec3A::splat(f90 * (1.0 - roughness)));
    let fresnel = lerp(f0, rim, grazing * (grazing * grazing) * (grazing * grazing));
    // The centre of a rough lobe lies between the mirror direction and the normal.
    let mirrored = normal * (2.0 * normal.z) - Vec3::Z;
    let direction = mirrored.lerp(normal, roughness * roughness).normalize_or(normal);
    (fresnel * environment::specular(direction, roughness, occlusion), fresnel)
}

/// Approximates the directional albedo of sheen, which spreads from the rim inwards as its roughness rises.
fn sheen_albedo(cosine: f32, roughness: f32) -> f32 {
    let grazing = 1.0 - cosine.clamp(0.0, 1.0);
    0.15 * roughness + 0.7 * grazing * grazing * (grazing + (1.0 - grazing) * roughness)
}
