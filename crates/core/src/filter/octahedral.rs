//! The octahedral filter stores a unit vector as a point on an unfolded octahedron.
//!
//! See Cigolle et al., "A Survey of Efficient Representations for Independent Unit Vectors" (2014).

use super::transform::{Transform, component_bits, convert, floats, in_place, pack, unpack};
use super::{Snorm, snorm_one};
use crate::simd::{Int, Lanes};

/// Encodes the direction of each `xyz` as two coordinates of `bits` bits, and `w` (a tangent's sign) as a full-width
/// snorm. Vectors need not have unit length, and a zero vector becomes +Z.
///
/// ```
/// use gltfpack_core::filter;
///
/// let mut normals = [[0i8; 4]];
/// filter::encode_octahedral(&mut normals, &[[0.0, 1.0, 0.0, 0.0]], 8);
/// filter::decode_octahedral(&mut normals);
/// assert_eq!(normals, [[0, 127, 0, 0]]);
/// ```
///
/// # Panics
///
/// Panics if the slices differ in length, or `bits` is below 2 or above the width of `T`.
pub fn encode_octahedral<T: Snorm>(destination: &mut [[T; 4]], vectors: &[[f32; 4]], bits: u32) {
    assert!((2..=T::BITS).contains(&bits), "the octahedral filter takes 2 to {} bits", T::BITS);
    let encode = Encode { one: snorm_one(bits) };
    match T::BITS {
        8 => convert::<4, 1>(encode, destination, vectors),
        _ => convert::<4, 2>(encode, destination, vectors),
    }
}

/// Decodes the output of [`encode_octahedral`] in place into snorm unit vectors, leaving `w` unchanged.
///
/// ```
/// use gltfpack_core::filter;
///
/// let mut normals = [[0i8, 0, 127, 0]];
/// filter::decode_octahedral(&mut normals);
/// assert_eq!(normals, [[0, 0, 127, 0]]);
/// ```
pub fn decode_octahedral<T: Snorm>(data: &mut [[T; 4]]) {
    match T::BITS {
        8 => in_place::<1>(Decode, data),
        _ => in_place::<2>(Decode, data),
    }
}

#[derive(Clone, Copy)]
struct Encode {
    one: i32,
}

impl<const WORDS: usize> Transform<4, WORDS> for Encode {
    #[inline(always)]
    fn apply<L: Lanes>(self, vector: [Int<L>; 4]) -> [Int<L>; WORDS] {
        // The limit keeps the sum of three finite.
        let [x, y, z, w] = floats(vector, f32::MAX / 4.0);
        let norm = (x.abs() + y.abs() + z.abs()).max(f32::MIN_POSITIVE);
        // Adding zero turns -0 into +0, so that equal vectors fold the same way.
        let x = x / norm + 0.0;
        let y = y / norm + 0.0;

        let below = z.splat(0.0).greater(z);
        let u = x.replace(below, (y.splat(1.0) - y.abs()).times_sign_of(x));
        let v = y.replace(below, (x.splat(1.0) - x.abs()).times_sign_of(y));

        let full = snorm_one(component_bits(WORDS)) as f32;
        let w = (w * full).clamp(-full, full).round();
        pack([(u * self.one as f32).round(), (v * self.one as f32).round(), w.splat(self.one), w])
    }
}

#[derive(Clone, Copy)]
struct Decode;

impl<const WORDS: usize> Transform<WORDS, WORDS> for Decode {
    #[inline(always)]
    fn apply<L: Lanes>(self, element: [Int<L>; WORDS]) -> [Int<L>; WORDS] {
        // The vector is normalized at the end, so there is no need to divide by `one`.
        let [u, v, one, w] = unpack(element);
        let u = u.to_float();
        let v = v.to_float();
        let z = one.to_float() - u.abs() - v.abs();

        let fold = z.min(0.0);
        let x = u + fold.times_sign_of(u);
        let y = v + fold.times_sign_of(v);

        let length = (x * x + y * y + z * z).max(1.0).sqrt();
        let scale = length.splat(snorm_one(component_bits(WORDS)) as f32) / length;
        pack([(x * scale).round(), (y * scale).round(), (z * scale).round(), w])
    }
}
