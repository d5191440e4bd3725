//! The light around the model: one lamp, some soft boxes and an even sky, all fixed to the camera.
//!
//! Each light is a lobe `(1 + s·(1 - cos θ) / 2)⁻⁴` of sharpness `s`. Convolving it with a GGX lobe only lowers `s`, so the
//! environment needs no prefiltered map, and four lights are evaluated at once.

use glam::{Vec3, Vec4};

/// The radiance of the sky. It gives a quarter of the light, as in a photo studio.
const SKY: f32 = 0.25;

/// Four lights, one in each lane.
struct Lights {
    /// The unit directions to the lights, in view space.
    direction: [Vec4; 3],
    /// The radiance of each light, averaged over the whole sphere.
    power: Vec4,
    /// The reciprocal of each light's sharpness. Wider lights would hide errors in the normals of polished dielectrics.
    width: Vec4,
    /// A punctual light has 1 here, since ambient occlusion does not darken it.
    is_punctual: Vec4,
}

const LIGHTS: [Lights; 2] = [
    Lights {
        direction: [
            Vec4::new(0.48, -0.8, 0.0, -0.28),
            Vec4::new(0.6, 0.36, 0.96, -0.336),
            Vec4::new(0.64, 0.48, 0.28, 0.899_28),
        ],
        power: Vec4::new(0.105, 0.15, 0.165, 0.075),
        width: Vec4::new(0.0005, 0.025, 0.04, 0.015),
        is_punctual: Vec4::X,
    },
    Lights {
        direction: [
            Vec4::new(0.96, -0.64, 0.36, 0.48),
            Vec4::new(0.0, 0.48, 0.48, -0.8),
            Vec4::new(-0.28, -0.6, -0.8, 0.36),
        ],
        power: Vec4::new(0.105, 0.09, 0.075, 0.03),
        width: Vec4::new(0.02, 0.015, 0.03, 0.05),
        is_punctual: Vec4::ZERO,
    },
];

impl Lights {
    fn cosines(&self, direction: Vec3) -> Vec4 {
        self.direction[0] * direction.x + self.direction[1] * direction.y + self.direction[2] * direction.z
    }

    fn unoccluded_power(&self, occlusion: f32) -> Vec4 {
        self.power * self.is_punctual.max(Vec4::splat(occlusion))
    }
}

/// Returns the radiance that a white Lambertian surface reflects.
pub(super) fn diffuse(normal: Vec3, occlusion: f32) -> f32 {
    let [a, b] =
        LIGHTS.each_ref().map(|lights| lights.unoccluded_power(occlusion) * lights.cosines(normal).max(Vec4::ZERO));
    SKY * occlusion + 4.0 * (a + b).element_sum()
}

/// Returns the radiance from around a direction, convolved with the GGX lobe of a perceptual `roughness`.
pub(super) fn specular(direction: Vec3, roughness: f32, occlusion: f32) -> f32 {
    let alpha_squared = (roughness * roughness) * (roughness * roughness);
    // The lobe's width matches that of GGX for smooth surfaces, and that of a cosine for the roughest.
    let blur = 3.0 * alpha_squared / (1.0 + 2.0 * alpha_squared);
    let radiance = |lights: &Lights| {
        let sharpness = (lights.width + blur).recip();
        let at_antipode = (sharpness + 1.0).recip();
        let peak = 3.0 * sharpness / (1.0 - at_antipode * at_antipode * at_antipode);
        let falloff = (1.0 + sharpness * 0.5 * (1.0 - lights.cosines(direction))).recip();
        lights.unoccluded_power(occlusion) * peak * (falloff * falloff) * (falloff * falloff)
    };
    SKY * occlusion + (radiance(&LIGHTS[0]) + radiance(&LIGHTS[1])).element_sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::look::views::spread_over_sphere;

    #[test]
    fn roughness_spreads_the_light_and_keeps_its_power() {
        let mean = |radiance: &dyn Fn(Vec3) -> f32| {
            spread_over_sphere(20_000).map(|direction| radiance(direction.as_vec3())).sum::<f32>() / 20_000.0
        };
        let power = mean(&|normal| diffuse(normal, 1.0));
        for roughness in [0.2, 0.5, 1.0] {
            assert!((mean(&|direction| specular(direction, roughness, 1.0)) - power).abs() < 0.01, "{roughness}");
        }
    }
}
