//! The colour filter stores luma and two chroma differences (YCoCg), and marks the precision with alpha's top bit.

use super::transform::{Transform, component_bits, convert, in_place, pack, unpack};
use super::{Unorm, unorm_one};
use crate::simd::{Float, Int, Lanes};

/// Encodes RGBA colours with `bits` bits per component, and one fewer for alpha. Greys stay grey. In other colours, red
/// and green may be one step further off than rounding alone would put them.
///
/// ```
/// use gltfpack_core::filter;
///
/// let mut colors = [[0u8; 4]];
/// filter::encode_color(&mut colors, &[[1.0; 4]], 6);
/// filter::decode_color(&mut colors);
/// assert_eq!(colors, [[255; 4]]);
/// ```
///
/// # Panics
///
/// Panics if the slices differ in length, or `bits` is below 2 or above the width of `T`.
pub fn encode_color<T: Unorm>(destination: &mut [[T; 4]], colors: &[[f32; 4]], bits: u32) {
    assert!((2..=T::BITS).contains(&bits), "the colour filter takes 2 to {} bits", T::BITS);
    match T::BITS {
        8 => convert::<4, 1>(Encode { bits }, destination, colors),
        _ => convert::<4, 2>(Encode { bits }, destination, colors),
    }
}

/// Decodes the output of [`encode_color`] in place into RGBA unorms.
///
/// ```
/// use gltfpack_core::filter;
///
/// let mut colors = [[100u8, 0, 0, 255]];
/// filter::decode_color(&mut colors);
/// assert_eq!(colors, [[100, 100, 100, 255]]);
/// ```
pub fn decode_color<T: Unorm>(data: &mut [[T; 4]]) {
    match T::BITS {
        8 => in_place::<1>(Decode, data),
        _ => in_place::<2>(Decode, data),
    }
}

#[derive(Clone, Copy)]
struct Encode {
    bits: u32,
}

impl<const WORDS: usize> Transform<4, WORDS> for Encode {
    #[inline(always)]
    fn apply<L: Lanes>(self, mut color: [Int<L>; 4]) -> [Int<L>; WORDS] {
        let one = unorm_one(self.bits) as f32;
        for component in &mut color {
            *component = (Float::from_bits(*component) * one).clamp(0.0, one).round();
        }
        let [red, green, blue, alpha] = color;

        // Halving towards zero keeps each decoded component between two values that are in range.
        let co = halve(red - blue);
        let red_blue_mean = blue + co;
        let cg = halve(green - red_blue_mean);
        pack([red_blue_mean + cg, co, cg, alpha >> 1 | 1 << (self.bits - 1)])
    }
}

#[inline(always)]
fn halve<L: Lanes>(value: Int<L>) -> Int<L> {
    (value - (value >> 31)) >> 1
}

#[derive(Clone, Copy)]
struct Decode;

impl<const WORDS: usize> Transform<WORDS, WORDS> for Decode {
    #[inline(always)]
    fn apply<L: Lanes>(self, element: [Int<L>; WORDS]) -> [Int<L>; WORDS] {
        let one = unorm_one(component_bits(WORDS));
        let [y, co, cg, alpha] = unpack(element);
        let y = y & one;
        let alpha = alpha & one;

        // Clearing a float's mantissa leaves the integer's top bit. The marker is at least 2, so invalid input cannot
        // overflow.
        let marker = Float::from_bits((alpha | 2).to_float().to_bits() & f32::INFINITY.to_bits() as i32);
        let scale = marker.splat(one as f32) / (marker + marker - 1.0);
        let alpha = alpha - marker.round();

        let mut color = [y + co - cg, y + cg, y - co - cg, alpha << 1 | alpha & 1];
        for component in &mut color {
            *component = (component.to_float().min(one as f32) * scale).round();
        }
        pack(color)
    }
}
