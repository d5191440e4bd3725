//! Shades one point on a surface.
//!
//! The model is not physically based. The lights differ in colour so that every change of a normal changes the picture.

use std::ops::{Add, Mul};

use glam::{Mat3, Vec3, Vec4, Vec4Swizzles};
use gltfpack_document::AlphaMode;

use crate::instance::{Face, Instance, area_normal};
use crate::material::TextureMap;

/// Each light has a direction in view space and a colour.
const LIGHTS: [(Vec3, Vec3); 3] = [
    (Vec3::new(0.48, 0.64, 0.6), Vec3::new(0.62, 0.56, 0.46)),
    (Vec3::new(-0.8, 0.0, 0.6), Vec3::new(0.16, 0.22, 0.32)),
    (Vec3::new(0.36, -0.8, 0.48), Vec3::new(0.12, 0.14, 0.1)),
];
const AMBIENT: f32 = 0.2;
/// A sharper highlight would jump between pixels at the slightest change.
const MAX_SHININESS: f32 = 7.0;

/// A point on one face of an instance.
#[derive(Clone, Copy)]
pub(crate) struct Fragment<'a> {
    pub(crate) face: Face<'a>,
    /// The barycentric coordinates of the point.
    pub(crate) weights: Vec3,
    /// Twice the number of screen samples that the face covers. It is negative for a back face.
    pub(crate) area: f32,
}

impl Fragment<'_> {
    fn interpolate<T: Mul<f32, Output = T> + Add<Output = T>>(&self, [a, b, c]: [T; 3]) -> T {
        a * self.weights.x + b * self.weights.y + c * self.weights.z
    }

    fn texel(&self, map: &Option<TextureMap>) -> Vec4 {
        let sample = |map: &TextureMap| {
            map.sample(map.uvs(self.face.instance.primitive, self.face.vertices()), self.weights, self.area.abs())
        };
        map.as_ref().map_or(Vec4::ONE, sample)
    }

    fn base_color(&self) -> Vec4 {
        let Instance { primitive, material, .. } = self.face.instance;
        match primitive.labels.get(self.face.element as usize) {
            Some(&label) => label_color(label).extend(1.0),
            None => {
                let colors =
                    primitive.colors(self.face.vertices()).map(|color| (material.color * color).min(Vec4::ONE));
                self.texel(&material.base_color_map) * self.interpolate(colors)
            }
        }
    }

    pub(crate) fn is_masked(&self) -> bool {
        self.face.instance.material.alpha_mode == AlphaMode::Mask
            && self.base_color().w < self.face.instance.material.alpha_cutoff
    }

    /// Returns the linear colour and the alpha. `view` rotates from world space to view space.
    pub(crate) fn color(&self, view: &Mat3) -> Vec4 {
        let material = self.face.instance.material;
        let base = self.base_color();
        let alpha = material.opacity * if material.alpha_mode == AlphaMode::Blend { base.w } else { 1.0 };
        if !material.is_lit || !self.face.is_triangle() {
            return base.with_w(alpha);
        }
        let base = base.xyz();
        let normal = *view * self.normal();
        let metallic_roughness = self.texel(&material.metallic_roughness_map);
        let gloss = (1.0 - material.roughness * metallic_roughness.y).clamp(0.0, 1.0);
        let metallic = material.metallic * metallic_roughness.z;
        let diffuse = base * (1.0 - 0.4 * metallic);
        let specular = Vec3::splat(0.2).lerp(base, metallic) * gloss;
        let mut color = base * AMBIENT * self.texel(&material.occlusion_map).x;
        for (direction, light) in LIGHTS {
            // A rational function replaces the power (Schlick, "A Fast Alternative to Phong's Specular Model", 1994).
            let cosine = normal.dot((direction + Vec3::Z).normalize()).max(0.0).powi(4);
            let highlight = cosine / (cosine + (1.0 + MAX_SHININESS * gloss) * (1.0 - cosine));
            color += light * normal.dot(direction).max(0.0) * (diffuse + specular * highlight);
        }
        (color + material.emissive * self.texel(&material.emissive_map).xyz()).extend(alpha)
    }

    fn normal(&self) -> Vec3 {
        let flat = || {
            area_normal(self.face.corners()).normalize_or_zero().as_vec3()
                * if self.face.instance.is_mirrored { -1.0 } else { 1.0 }
        };
        let smooth = self.face.normals().and_then(|normals| self.interpolate(normals).try_normalize());
        let normal = smooth.unwrap_or_else(flat);
        let material = self.face.instance.material;
        let Some(map) = &material.normal_map else { return normal * self.area.signum() };

        let orthonormalize = |along: Vec3| along.reject_from_normalized(normal).normalize_or_zero();
        let (tangent, bitangent) = match self.face.tangents().filter(|_| smooth.is_some()) {
            Some(tangents) => {
                let tangent = orthonormalize(self.interpolate(tangents).xyz());
                (tangent, normal.cross(tangent) * tangents[0].w.signum())
            }
            // In glTF, V increases downwards, while the green channel of a normal map points upwards.
            None => {
                let [from, u, v] = map.uvs(self.face.instance.primitive, self.face.vertices());
                let [u, v] = [u, v].map(|uv| uv - from);
                let sign = u.perp_dot(v).signum();
                let [a, b, c] = self.face.corners();
                let [b, c] = [b, c].map(|corner| (corner - a).as_vec3());
                (orthonormalize((b * v.y - c * u.y) * sign), orthonormalize((b * v.x - c * u.x) * sign))
            }
        };
        let bump = self.texel(&material.normal_map).xyz() * 2.0 - 1.0;
        let perturbed = (tangent * bump.x + bitangent * bump.y) * material.normal_scale + normal * bump.z;
        perturbed.normalize_or(normal) * self.area.signum()
    }
}

/// Converts a linear colour to sRGB levels from 0 to 255, without rounding.
pub(crate) fn srgb_levels(color: Vec3) -> Vec3 {
    let encode =
        |value: f32| if value <= 0.003_130_8 { 12.92 * value } else { 1.055 * libm::powf(value, 1.0 / 2.4) - 0.055 };
    color.clamp(Vec3::ZERO, Vec3::ONE).map(encode) * 255.0
}

/// Returns a bright colour whose hue is far from those of the neighbouring labels.
fn label_color(label: u32) -> Vec3 {
    const GOLDEN_TURN: u32 = 0x9e37_79b9;
    let hue = label.wrapping_mul(GOLDEN_TURN) as f32 / u32::MAX as f32;
    (Vec3::new(0.0, 1.0, 2.0) / 3.0 + hue).map(|turn| 0.55 + 0.45 * libm::cosf(turn * std::f32::consts::TAU))
}
