//! Quantizes normals and tangents.

use glam::Vec3;
use gltfpack_core::filter::encode_octahedral;
use gltfpack_core::quantize::snorm;
use gltfpack_document::{Attribute, Component, Filter, Format, Geometry, Stream};

use super::clamp_bits;
use super::encode::{convert, through_filter, with_exponent};
use crate::Options;

const DEFAULT_BITS: u32 = 8;
/// A signed component needs at least two bits.
const MIN_BITS: u32 = 2;
/// Tangents only orient a normal texture, so more bits than this make no visible difference.
const MAX_TANGENT_BITS: u32 = 8;

pub(crate) fn quantize(geometry: &mut Geometry, bits: Option<u32>, options: &Options) {
    let min_bits = options.draco().map_or(0, |draco| draco.min_normal_bits).max(MIN_BITS);
    let normal_bits = clamp_bits(bits.unwrap_or(DEFAULT_BITS)).max(min_bits);
    let octahedral = options.compression.wants(Filter::Octahedral) && !options.mesh.interleave;
    let is_for_draco = options.uses_draco_for(geometry);
    let needs_floats = is_for_draco || !options.allows_integer_attributes();
    let kinds = [
        (Attribute::Normal, normal_bits, needs_floats || options.quantization.float_normals),
        (Attribute::Tangent, normal_bits.min(MAX_TANGENT_BITS), needs_floats),
    ];
    for (attribute, bits, as_floats) in kinds {
        if let Some(stream) = geometry.attributes.get_mut(&attribute) {
            let is_done = stream.format().component == component(bits) && bits.is_multiple_of(8);
            match (as_floats, octahedral) {
                (true, _) if is_for_draco && attribute == Attribute::Normal => {
                    stream.set(octahedral_floats(stream, bits))
                }
                (true, _) => stream.set(float_directions(stream, bits)),
                (false, true) if !(is_done && stream.filter() == Filter::Octahedral) => {
                    stream.set(filtered(stream, bits))
                }
                (false, false) if !is_done => stream.set(unfiltered(stream, bits)),
                _ => {}
            }
        }
        for stream in geometry.targets.iter_mut().filter_map(|target| target.get_mut(&attribute)) {
            stream.set(deltas(stream, bits, as_floats));
        }
    }
}

pub(super) fn unit(vector: &[f32]) -> Vec3 {
    Vec3::from_slice(vector).normalize_or(Vec3::Z)
}

fn component(bits: u32) -> Component {
    if bits <= 8 { Component::I8 } else { Component::I16 }
}

/// Appends the handedness of a tangent to `direction`, or zero for a normal.
fn with_sign(direction: Vec3, vector: &[f32]) -> [f32; 4] {
    direction.extend(vector.get(3).copied().unwrap_or(0.0)).into()
}

/// Rounds a direction to `bits` and renormalizes it, since glTF requires unit length at any precision.
fn rounded_direction(vector: &[f32], bits: u32) -> Vec3 {
    unit(&unit(vector).to_array().map(|value| snorm(value, bits) as f32))
}

fn snorms(source: &Stream, bits: u32, element: impl Fn(&[f32]) -> [f32; 4] + Sync) -> Stream {
    let format = Format::normalized(component(bits), source.format().accessor_type);
    match format.component {
        Component::I8 => convert(source, format, |vector| element(vector).map(|value| snorm(value, 8) as i8)),
        _ => convert(source, format, |vector| element(vector).map(|value| snorm(value, 16) as i16)),
    }
}

fn unfiltered(source: &Stream, bits: u32) -> Stream {
    snorms(source, bits, |vector| {
        with_sign(if bits.is_multiple_of(8) { unit(vector) } else { rounded_direction(vector, bits) }, vector)
    })
}

fn filtered(source: &Stream, bits: u32) -> Stream {
    let format = Format::normalized(component(bits), source.format().accessor_type);
    // The octahedral projection normalizes the vector.
    let widen = |vector: &[f32]| with_sign(Vec3::from_slice(vector), vector);
    let stream = match format.component {
        Component::I8 => through_filter::<i8>(source, format, widen, |to, from| encode_octahedral(to, from, bits)),
        _ => through_filter::<i16>(source, format, widen, |to, from| encode_octahedral(to, from, bits)),
    };
    stream.filtered(Filter::Octahedral)
}

/// Rounds normals to an octahedral grid, and stores them as floats. Draco's grid has the same points.
fn octahedral_floats(source: &Stream, bits: u32) -> Stream {
    let one = snorm(1.0, bits) as f32;
    convert(source, Format::float(source.format().accessor_type), |vector| {
        let normal = unit(vector);
        let scaled = normal * (one / normal.abs().element_sum());
        // The magnitudes have to sum to `one`, so the component that was rounded most makes up the difference.
        let mut steps = scaled.abs().round();
        let excess = steps.element_sum() - one;
        let axis = ((steps - scaled.abs()) * excess).max_position();
        steps[axis] -= excess;
        // Adding zero removes the sign of -0, which would keep equal vertices apart.
        (steps.copysign(scaled).normalize() + 0.0).to_array()
    })
}

fn float_directions(source: &Stream, bits: u32) -> Stream {
    // With fewer bits than this, a vector would be too far from unit length.
    const MIN_FLOAT_BITS: u32 = 9;
    let mut directions = source.clone();
    let width = source.format().accessor_type.width();
    directions.edit_values(|values| {
        for vector in values.chunks_exact_mut(width) {
            if bits < 8 { rounded_direction(vector, bits) } else { unit(vector) }.write_to_slice(vector);
        }
    });
    with_exponent(&directions, 1 - bits.max(MIN_FLOAT_BITS) as i32)
}

/// Quantizes morph deltas, which are not unit vectors and reach a length of 2 where a surface flips.
fn deltas(source: &Stream, bits: u32, as_floats: bool) -> Stream {
    if as_floats || source.values().iter().any(|value| value.abs() > 1.0) {
        return with_exponent(source, 1 - bits as i32);
    }
    let one = snorm(1.0, bits) as f32;
    snorms(source, bits, |delta| [delta[0], delta[1], delta[2], 0.0].map(|value| snorm(value, bits) as f32 / one))
}
