//! The sRGB transfer function, which converts between encoded bytes and linear light.

use std::sync::LazyLock;

/// The table from linear light to bytes has this many steps. The darkest non-zero byte spans 20 of them.
const STEPS: usize = u16::MAX as usize;

/// This table holds the linear value of each sRGB byte.
pub(crate) static TO_LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| linear_from_srgb(byte as u8) as f32));

static FROM_LINEAR: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut table = Vec::with_capacity(STEPS + 1);
    for byte in 0..=u8::MAX {
        let end = (to_linear(f64::from(byte) + 0.5) * STEPS as f64).ceil() as usize;
        table.resize(end.min(STEPS + 1), byte);
    }
    table
});

fn to_linear(byte: f64) -> f64 {
    let value = byte / 255.0;
    if value <= 0.04045 { value / 12.92 } else { libm::pow((value + 0.055) / 1.055, 2.4) }
}

/// Converts an sRGB byte to linear light, from 0 to 1.
pub fn linear_from_srgb(byte: u8) -> f64 {
    to_linear(byte.into())
}

/// Converts linear light to the nearest sRGB byte. The value is clamped to `0.0..=1.0`.
#[inline]
pub fn srgb_from_linear(value: f32) -> u8 {
    FROM_LINEAR[usize::from((value * STEPS as f32 + 0.5) as u16)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_survives_a_round_trip() {
        assert!((0..=255).all(|byte| srgb_from_linear(TO_LINEAR[usize::from(byte)]) == byte));
        assert_eq!([-1.0, 0.5, 2.0].map(srgb_from_linear), [0, 188, 255]);
    }
}
