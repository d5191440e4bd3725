//! Rounding the values of keys.

use gltfpack_core::quantize::unorm;
use gltfpack_document::{AccessorType, Component, Format, Interpolation, Property, Stream};

use super::track::{Track, unit};
use crate::AnimationOptions;
use crate::passes::quantize::{exponent_below, on_lattice, on_lattices, rotations, with_mantissa_bits};

const MAX_ROTATION_BITS: u32 = 16;
/// The largest step for a scale, as a share of it, so that none becomes zero.
const MAX_SCALE_CHANGE: f32 = 1.0 / 64.0;

/// The precision that the user has set for a property.
pub(super) fn asked_bits(property: &Property, options: &AnimationOptions) -> Option<u32> {
    match property {
        Property::Translation => options.translation_bits,
        Property::Rotation => options.rotation_bits,
        Property::Scale => options.scale_bits,
        _ => None,
    }
}

pub(super) fn to_bits(track: &Track, values: &Stream, bits: u32) -> Stream {
    match (track.property, track.interpolation) {
        // Below this, keys would be too far from unit length.
        (Property::Rotation, Interpolation::CubicSpline) => {
            on_lattice(values, 1 - bits.clamp(9, MAX_ROTATION_BITS) as i32)
        }
        (Property::Rotation, _) => quaternions(values, bits),
        _ => with_mantissa_bits(AccessorType::Vec3, &values.values(), bits),
    }
}

/// The coarsest values that stay within `slack` of these.
pub(super) fn within(track: &Track, values: &Stream, slack: f64) -> Stream {
    // The error of a tangent grows with the time that it acts for.
    let is_spline = track.interpolation == Interpolation::CubicSpline;
    let slack = if is_spline { slack / (1.0 + track.longest_interval() / 3.0) } else { slack };
    match track.property {
        Property::Rotation => {
            // An angle moves by about two steps of a component, and the filter has `√2 · 2^(bits - 1)` steps in a unit.
            let bits = (1.0 + (2.0 / slack / std::f64::consts::SQRT_2).log2().ceil()) as u32;
            // The filter loses the sign of a key, on which a spline depends.
            match is_spline || bits > MAX_ROTATION_BITS {
                true => on_lattice(values, exponent_below(slack / 2.0)),
                false => quaternions(values, bits),
            }
        }
        Property::Scale => on_lattices(AccessorType::Vec3, &values.values(), |_, value| match value {
            0.0 => exponent_below(2.0 * slack),
            _ => exponent_below((2.0 * slack).min((value.abs() * MAX_SCALE_CHANGE).into())),
        }),
        Property::Weights if !is_spline && values.values().iter().all(|weight| (0.0..=1.0).contains(weight)) => {
            fractions(values, slack)
        }
        _ => on_lattice(values, exponent_below(slack * 2.0 / 3f64.sqrt())),
    }
}

fn quaternions(values: &Stream, bits: u32) -> Stream {
    rotations(&Vec::from_iter(values.vectors::<4>().iter().map(|turn| unit(turn).as_vec4().to_array())), bits)
}

fn fractions(values: &Stream, slack: f64) -> Stream {
    let weights = values.values();
    let format = |component: Component| Format::normalized(component, AccessorType::Scalar);
    let suffices = |component: Component| 0.5 / f64::from(component.one()) <= slack;
    if suffices(Component::U8) {
        Stream::from_slice(format(Component::U8), &Vec::from_iter(weights.iter().map(|&weight| unorm(weight, 8) as u8)))
    } else if suffices(Component::U16) {
        // Low bits that are zero cost nothing after compression. The cast saturates, so 1 stays 1.
        let step = 2f32.powi(exponent_below(2.0 * slack * f64::from(u16::MAX)));
        let round = |&weight: &f32| ((weight * f32::from(u16::MAX) / step).round() * step) as u16;
        Stream::from_slice(format(Component::U16), &Vec::from_iter(weights.iter().map(round)))
    } else {
        on_lattice(values, exponent_below(2.0 * slack))
    }
}

/// Floats, for a file that is to hold no quantized data.
pub(super) fn widened(track: &Track, values: &Stream) -> Stream {
    let mut values = values.clone();
    let is_turn = *track.property == Property::Rotation && track.interpolation != Interpolation::CubicSpline;
    if values.format().normalized {
        values.edit_values(|values| {
            values.chunks_exact_mut(4).filter(|_| is_turn).for_each(|turn| unit(turn).as_vec4().write_to_slice(turn));
        });
    }
    values
}
