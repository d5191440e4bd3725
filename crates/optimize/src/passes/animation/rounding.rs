//! Quantizes keyframe values.

use gltfpack_core::quantize::unorm;
use gltfpack_document::{AccessorType, AnimationSampler, Component, Format, Interpolation, Property, Stream};

use super::keyframes::longest_interval;
use super::metric::Metric;
use crate::AnimationOptions;
use crate::passes::quantize::{exponent_below, rotations, with_exponent, with_exponents, with_mantissa_bits};

const MAX_ROTATION_BITS: u32 = 16;
/// The quantization step of a scale is at most this ratio of its value, so that no scale rounds to zero.
const MAX_SCALE_CHANGE: f32 = 1.0 / 64.0;

/// Returns the number of bits that the options set for a property, if they set one.
pub(super) fn requested_bits(property: &Property, options: &AnimationOptions) -> Option<u32> {
    match property {
        Property::Translation => options.translation_bits,
        Property::Rotation => options.rotation_bits,
        Property::Scale => options.scale_bits,
        _ => None,
    }
}

/// Quantizes the values of a sampler to a fixed number of bits.
pub(super) fn to_bits(sampler: &AnimationSampler, property: &Property, bits: u32) -> Stream {
    let values = &sampler.values;
    match (property, sampler.interpolation) {
        // With fewer than 9 bits, the quaternions would be too far from unit length.
        (Property::Rotation, Interpolation::CubicSpline) => {
            with_exponent(values, 1 - bits.clamp(9, MAX_ROTATION_BITS) as i32)
        }
        (Property::Rotation, _) => quaternions(values, bits),
        _ => with_mantissa_bits(AccessorType::Vec3, &values.values(), bits),
    }
}

/// Quantizes the values of a sampler as coarsely as an error of `max_error` allows.
pub(super) fn within(sampler: &AnimationSampler, property: &Property, max_error: f64) -> Stream {
    let values = &sampler.values;
    // The error from a spline tangent grows with the interval between keyframes.
    let is_spline = sampler.interpolation == Interpolation::CubicSpline;
    let max_error =
        if is_spline { max_error / (1.0 + longest_interval(&sampler.times.values()) / 3.0) } else { max_error };
    match property {
        Property::Rotation => {
            // The angle changes by up to about 1.5 steps of a component, and the filter has `√2 · 2^(bits - 1)` steps per
            // unit.
            let bits = (1.0 + libm::log2(1.5 / max_error / std::f64::consts::SQRT_2).ceil()) as u32;
            // The quaternion filter loses the sign of a keyframe, on which a cubic spline depends.
            match is_spline || bits > MAX_ROTATION_BITS {
                true => with_exponent(values, exponent_below(max_error / 2.0)),
                false => quaternions(values, bits),
            }
        }
        Property::Scale => with_exponents(AccessorType::Vec3, &values.values(), |_, value| match value {
            0.0 => exponent_below(2.0 * max_error),
            _ => exponent_below((2.0 * max_error).min((value.abs() * MAX_SCALE_CHANGE).into())),
        }),
        Property::Weights if !is_spline && values.values().iter().all(|weight| (0.0..=1.0).contains(weight)) => {
            unorm_weights(values, max_error)
        }
        _ => with_exponent(values, exponent_below(max_error * 2.0 / 3f64.sqrt())),
    }
}

fn quaternions(values: &Stream, bits: u32) -> Stream {
    rotations(
        &Vec::from_iter(values.vectors::<4>().iter().map(|rotation| Metric::Angle.decode(rotation).to_array())),
        bits,
    )
}

/// Quantizes morph weights between 0 and 1, to normalized integers if those are precise enough.
fn unorm_weights(values: &Stream, max_error: f64) -> Stream {
    let weights = values.values();
    let format = |component: Component| Format::normalized(component, AccessorType::Scalar);
    let suffices = |component: Component| 0.5 / f64::from(component.one()) <= max_error;
    if suffices(Component::U8) {
        Stream::from_slice(format(Component::U8), &Vec::from_iter(weights.iter().map(|&weight| unorm(weight, 8) as u8)))
    } else if suffices(Component::U16) {
        // Zero low bits cost nothing after compression. The cast saturates, so a weight of 1 stays 1.
        let step = 2f32.powi(exponent_below(2.0 * max_error * f64::from(u16::MAX)));
        let round = |&weight: &f32| ((weight * f32::from(u16::MAX) / step).round() * step) as u16;
        Stream::from_slice(format(Component::U16), &Vec::from_iter(weights.iter().map(round)))
    } else {
        with_exponent(values, exponent_below(2.0 * max_error))
    }
}

/// Converts normalized integers to floats, for an output without quantization.
pub(super) fn to_floats(sampler: &AnimationSampler, property: &Property) -> Stream {
    let mut values = sampler.values.clone();
    let is_rotation = *property == Property::Rotation && sampler.interpolation != Interpolation::CubicSpline;
    if values.format().normalized {
        values.edit_values(|values| {
            values
                .chunks_exact_mut(4)
                .filter(|_| is_rotation)
                .for_each(|rotation| Metric::Angle.decode(rotation).write_to_slice(rotation));
        });
    }
    values
}
