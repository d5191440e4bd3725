//! Stores rounded values so that they compress well.
//!
//! The vertex codec takes the difference of each byte on its own. A small signed integer in a wider field would change
//! every byte above it whenever its sign does, so these encoders put it in the highest byte and leave the rest zero.

use std::f32::consts::SQRT_2;

use glam::Quat;
use gltfpack_document::{AccessorType, Component, Filter, Format, Stream};

/// The exponential filter has a mantissa of 24 bits, of which these are left zero.
const LOW_BITS: i32 = 16;
const EXPONENTS: std::ops::RangeInclusive<i32> = -100 + LOW_BITS..=100;

/// Returns the word of the exponential filter for the multiple of `2^exponent` that is nearest to `value`. The exponent
/// is raised until the multiple fits in a byte.
fn multiple((value, exponent): (f32, i32)) -> u32 {
    let mut exponent = exponent.clamp(*EXPONENTS.start(), *EXPONENTS.end());
    while value.abs() >= 127.5 * power_of_two(exponent) && exponent < *EXPONENTS.end() {
        exponent += 1;
    }
    // A source that is rounded already has many ties, and rounding them outwards would strengthen its harmonics.
    let mantissa = (value * power_of_two(-exponent)).round_ties_even() as i8;
    u32::from_le_bytes([0, 0, mantissa as u8, (exponent - LOW_BITS) as u8])
}

pub(super) fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + f32::MAX_EXP - 1) as u32) << (f32::MANTISSA_DIGITS - 1))
}

/// Returns a stream of vectors. Each component comes with the exponent of its step.
pub(super) fn vectors(vectors: impl Iterator<Item = [(f32, i32); 3]>) -> Stream {
    let words = Vec::from_iter(vectors.map(|vector| vector.map(multiple)));
    Stream::from_slice(Format::float(AccessorType::Vec3), &words).filtered(Filter::Exponential)
}

/// Returns a stream of rotations whose real part is positive and their largest component. Each comes with the number
/// of steps that its other components have on either side of zero.
pub(super) fn rotations(rotations: impl Iterator<Item = (Quat, i8)>) -> Stream {
    const REAL_PART_OMITTED: i16 = 3;
    let element = |(rotation, steps): (Quat, i8)| {
        let [x, y, z] = rotation
            .xyz()
            .to_array()
            .map(|value| ((value * SQRT_2).clamp(-1.0, 1.0) * f32::from(steps)).round() as i16);
        [x << 8, y << 8, z << 8, i16::from(steps) << 8 | REAL_PART_OMITTED]
    };
    let elements = Vec::from_iter(rotations.map(element));
    Stream::from_slice(Format::normalized(Component::I16, AccessorType::Vec4), &elements).filtered(Filter::Quaternion)
}
