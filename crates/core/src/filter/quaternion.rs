//! The quaternion filter stores a unit quaternion as its three smallest components.

use std::f32::consts::{FRAC_1_SQRT_2, SQRT_2};

use super::snorm_one;
use super::transform::{Transform, convert, floats, in_place, pack, unpack};
use crate::simd::{Int, Lanes};

/// Encodes each unit quaternion as three components of `bits` bits. It may decode negated, which is the same rotation.
///
/// ```
/// use gltfpack_core::filter;
///
/// let mut rotations = [[0; 4]];
/// filter::encode_quaternion(&mut rotations, &[[0.0, 0.0, 0.0, 1.0]], 12);
/// filter::decode_quaternion(&mut rotations);
/// assert_eq!(rotations, [[0, 0, 0, 32767]]);
/// ```
///
/// # Panics
///
/// Panics if the slices differ in length, or `bits` is not in `4..=16`.
pub fn encode_quaternion(destination: &mut [[i16; 4]], rotations: &[[f32; 4]], bits: u32) {
    assert!((4..=16).contains(&bits), "the quaternion filter takes 4 to 16 bits");
    convert(Encode { one: snorm_one(bits) }, destination, rotations);
}

/// Decodes the output of [`encode_quaternion`] in place into snorm unit quaternions.
///
/// ```
/// use gltfpack_core::filter;
///
/// // The low two bits of the last component name the one that was left out.
/// let mut rotations = [[0, 0, 0, 2044]];
/// filter::decode_quaternion(&mut rotations);
/// assert_eq!(rotations, [[32767, 0, 0, 0]]);
/// ```
pub fn decode_quaternion(data: &mut [[i16; 4]]) {
    in_place(Decode, data);
}

#[derive(Clone, Copy)]
struct Encode {
    one: i32,
}

impl Transform<4, 2> for Encode {
    #[inline(always)]
    fn apply<L: Lanes>(self, rotation: [Int<L>; 4]) -> [Int<L>; 2] {
        // Rotate the components so that the largest comes first.
        let components = floats(rotation, 1.0);
        let mut rotated = components;
        let mut largest = rotation[0].splat(0);
        for candidate in 1..4 {
            let is_larger = components[candidate].abs().greater(rotated[0].abs());
            largest = largest.replace(is_larger, candidate as i32);
            for (offset, component) in rotated.iter_mut().enumerate() {
                *component = component.replace(is_larger, components[(candidate + offset) % 4]);
            }
        }

        let [omitted, x, y, z] = rotated;
        let one = self.one as f32;
        let scale = omitted.splat(SQRT_2 * one).times_sign_of(omitted);
        pack([
            (x * scale).clamp(-one, one).round(),
            (y * scale).clamp(-one, one).round(),
            (z * scale).clamp(-one, one).round(),
            largest | (self.one & !3),
        ])
    }
}

#[derive(Clone, Copy)]
struct Decode;

impl Transform<2, 2> for Decode {
    #[inline(always)]
    fn apply<L: Lanes>(self, element: [Int<L>; 2]) -> [Int<L>; 2] {
        const ONE: f32 = i16::MAX as f32;

        let [x, y, z, tag] = unpack(element);
        let stored_one = (tag | 3).to_float();
        let scale = stored_one.splat(FRAC_1_SQRT_2 * ONE) / stored_one;
        let x = x.to_float() * scale;
        let y = y.to_float() * scale;
        let z = z.to_float() * scale;
        let omitted = (x.splat(ONE * ONE) - (x * x + y * y + z * z)).max(0.0).sqrt();

        // Rotate the omitted component to its position: by one component and then by two, as the tag's low bits say.
        let [low, high] = pack([omitted.round(), x.round(), y.round(), z.round()]);
        let by_one = tag.has_bit(0);
        let by_two = tag.has_bit(1);
        let first = low.replace(by_one, low << 16 | high >> 16 & 0xffff);
        let second = high.replace(by_one, high << 16 | low >> 16 & 0xffff);
        [first.replace(by_two, second), second.replace(by_two, first)]
    }
}
