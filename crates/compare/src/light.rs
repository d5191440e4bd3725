//! The colour of one place on a surface.
//!
//! It is no physical model. The lights differ in colour, so that every change of a normal changes the picture.

use std::ops::{Add, Mul};

use glam::{Mat3, Vec3, Vec4, Vec4Swizzles};
use gltfpack_document::AlphaMode;

use crate::look::Map;
use crate::part::{Face, Part, front};

/// The way to each light as the camera sees it, and its colour.
const LIGHTS: [(Vec3, Vec3); 3] = [
    (Vec3::new(0.48, 0.64, 0.6), Vec3::new(0.62, 0.56, 0.46)),
    (Vec3::new(-0.8, 0.0, 0.6), Vec3::new(0.16, 0.22, 0.32)),
    (Vec3::new(0.36, -0.8, 0.48), Vec3::new(0.12, 0.14, 0.1)),
];
const AMBIENT: f32 = 0.2;
/// A sharper highlight would jump between pixels at the least change.
const SHARPEST_HIGHLIGHT: f32 = 7.0;

/// A place on one element of a part.
#[derive(Clone, Copy)]
pub(crate) struct Spot<'a> {
    pub(crate) face: Face<'a>,
    /// Barycentric.
    pub(crate) weights: Vec3,
    /// Twice the samples that the element covers. It is negative for a back face.
    pub(crate) area: f32,
}

impl Spot<'_> {
    fn mix<T: Mul<f32, Output = T> + Add<Output = T>>(&self, [a, b, c]: [T; 3]) -> T {
        a * self.weights.x + b * self.weights.y + c * self.weights.z
    }

    fn texel(&self, map: &Option<Map>) -> Vec4 {
        let sample =
            |map: &Map| map.sample(map.uvs(self.face.part.shape, self.face.vertices()), self.weights, self.area.abs());
        map.as_ref().map_or(Vec4::ONE, sample)
    }

    fn base_color(&self) -> Vec4 {
        let Part { shape, look, .. } = self.face.part;
        match shape.labels.get(self.face.element as usize) {
            Some(&label) => label_color(label).extend(1.0),
            None => {
                let colors = shape.colors(self.face.vertices()).map(|color| (look.color * color).min(Vec4::ONE));
                self.texel(&look.color_map) * self.mix(colors)
            }
        }
    }

    pub(crate) fn is_masked(&self) -> bool {
        self.face.part.look.alpha_mode == AlphaMode::Mask && self.base_color().w < self.face.part.look.alpha_cutoff
    }

    /// Linear, with its alpha. `view` turns the world to the camera, which looks down its Z axis.
    pub(crate) fn color(&self, view: &Mat3) -> Vec4 {
        let look = self.face.part.look;
        let base = self.base_color();
        let alpha = look.solidity * if look.alpha_mode == AlphaMode::Blend { base.w } else { 1.0 };
        if !look.is_lit || !self.face.is_triangle() {
            return base.with_w(alpha);
        }
        let base = base.xyz();
        let normal = *view * self.normal();
        let surface = self.texel(&look.roughness_map);
        let gloss = (1.0 - look.roughness * surface.y).clamp(0.0, 1.0);
        let metalness = look.metalness * surface.z;
        let diffuse = base * (1.0 - 0.4 * metalness);
        let specular = Vec3::splat(0.2).lerp(base, metalness) * gloss;
        let mut color = base * AMBIENT * self.texel(&look.occlusion_map).x;
        for (way, light) in LIGHTS {
            // In place of a power (Schlick, "A Fast Alternative to Phong's Specular Model", 1994).
            let cosine = normal.dot((way + Vec3::Z).normalize()).max(0.0).powi(4);
            let highlight = cosine / (cosine + (1.0 + SHARPEST_HIGHLIGHT * gloss) * (1.0 - cosine));
            color += light * normal.dot(way).max(0.0) * (diffuse + specular * highlight);
        }
        (color + look.emission * self.texel(&look.emission_map).xyz()).extend(alpha)
    }

    fn normal(&self) -> Vec3 {
        let flat = || {
            front(self.face.corners()).normalize_or_zero().as_vec3()
                * if self.face.part.is_mirrored { -1.0 } else { 1.0 }
        };
        let smooth = self.face.normals().and_then(|normals| self.mix(normals).try_normalize());
        let normal = smooth.unwrap_or_else(flat);
        let look = self.face.part.look;
        let Some(map) = &look.normal_map else { return normal * self.area.signum() };

        let upright = |along: Vec3| along.reject_from_normalized(normal).normalize_or_zero();
        let (tangent, bitangent) = match self.face.tangents().filter(|_| smooth.is_some()) {
            Some(tangents) => {
                let tangent = upright(self.mix(tangents).xyz());
                (tangent, normal.cross(tangent) * tangents[0].w.signum())
            }
            // In glTF, V grows downwards and the green of a normal map upwards.
            None => {
                let [from, u, v] = map.uvs(self.face.part.shape, self.face.vertices());
                let (u, v, sign) = (u - from, v - from, (u - from).perp_dot(v - from).signum());
                let [a, b, c] = self.face.corners();
                let [b, c] = [b, c].map(|corner| (corner - a).as_vec3());
                (upright((b * v.y - c * u.y) * sign), upright((b * v.x - c * u.x) * sign))
            }
        };
        let bump = self.texel(&look.normal_map).xyz() * 2.0 - 1.0;
        let bent = (tangent * bump.x + bitangent * bump.y) * look.normal_scale + normal * bump.z;
        bent.normalize_or(normal) * self.area.signum()
    }
}

/// The levels of sRGB for a linear colour, from 0 to 255 and not rounded.
pub(crate) fn encoded(color: Vec3) -> Vec3 {
    let encode = |value: f32| if value <= 0.003_130_8 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
    color.clamp(Vec3::ZERO, Vec3::ONE).map(encode) * 255.0
}

/// Bright, and far from those of the neighbouring labels.
fn label_color(label: u32) -> Vec3 {
    const GOLDEN_TURN: u32 = 0x9e37_79b9;
    let hue = label.wrapping_mul(GOLDEN_TURN) as f32 / u32::MAX as f32;
    (Vec3::new(0.0, 1.0, 2.0) / 3.0 + hue).map(|turn| 0.55 + 0.45 * (turn * std::f32::consts::TAU).cos())
}
