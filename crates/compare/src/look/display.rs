//! Turns radiance into the levels of an 8-bit sRGB display, without rounding them.

use std::sync::LazyLock;

use glam::Vec3A;

/// Pictures are composited over this level of grey.
pub(super) const BACKDROP: Vec3A = Vec3A::splat(128.0);

const STEPS: usize = 64;

/// The sRGB curve at even steps of the square root, against which it is nearly straight.
static SRGB: LazyLock<[f32; STEPS + 2]> = LazyLock::new(|| {
    std::array::from_fn(|step| {
        let linear = (step * step) as f32 / (STEPS * STEPS) as f32;
        255.0 * if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055 }
    })
});

/// Tone maps a radiance, and encodes it as sRGB levels from 0 to 255.
pub(super) fn levels(radiance: Vec3A) -> Vec3A {
    let table = &*SRGB;
    neutral_tone_map(radiance.max(Vec3A::ZERO)).map(|linear| {
        // Rounding may leave a tiny negative value, and `min` replaces a NaN.
        let position = linear.abs().min(1.0).sqrt() * STEPS as f32;
        let below = position as usize;
        table[below] + (table[below + 1] - table[below]) * (position - below as f32)
    })
}

/// Applies the Khronos PBR Neutral tone mapper, with the constants of its specification.
fn neutral_tone_map(color: Vec3A) -> Vec3A {
    const FRESNEL: f32 = 0.04;
    const COMPRESSION_START: f32 = 0.8 - FRESNEL;
    const DESATURATION: f32 = 0.15;
    let darkest = color.min_element().min(2.0 * FRESNEL);
    let color = color - (darkest - darkest * darkest / (4.0 * FRESNEL));
    let peak = color.max_element();
    if peak <= COMPRESSION_START {
        return color;
    }
    let headroom = 1.0 - COMPRESSION_START;
    let new_peak = 1.0 - headroom * headroom / (peak + headroom - COMPRESSION_START);
    let saturation = (DESATURATION * (peak - new_peak) + 1.0).recip();
    color * (new_peak / peak * saturation) + new_peak * (1.0 - saturation)
}

#[cfg(test)]
mod tests {
    use gltfpack_texture::linear_from_srgb;

    use super::*;

    #[test]
    fn a_base_colour_shows_as_itself_under_unit_light() {
        let color = [40, 120, 200];
        let radiance = Vec3A::from(color.map(|byte| linear_from_srgb(byte) as f32)) + 0.04;
        let shown = levels(radiance.max(Vec3A::splat(0.08)));
        assert!((shown.y - 120.0).abs() < 0.1 && (shown.z - 200.0).abs() < 0.1, "{shown}");
        assert!(levels(Vec3A::splat(1e6)).abs_diff_eq(Vec3A::splat(255.0), 0.1));
    }
}
