//! Repairs custom attributes that hold values which glTF forbids: 32-bit integers, NaN and infinity.

use gltfpack_document::{AccessorType, Attribute, Component, Format, Geometry, Stream};

use crate::passes::mesh::has_non_finite;

fn is_32_bit_integer(attribute: &Attribute, stream: &Stream) -> bool {
    matches!(attribute, Attribute::Custom(_)) && matches!(stream.format().component, Component::I32 | Component::U32)
}

fn is_not_finite(attribute: &Attribute, stream: &Stream) -> bool {
    matches!(attribute, Attribute::Custom(_)) && has_non_finite(stream)
}

pub(super) fn is_invalid(geometry: &Geometry) -> bool {
    geometry
        .streams()
        .any(|(attribute, stream)| is_32_bit_integer(attribute, stream) || is_not_finite(attribute, stream))
}

/// Converts 32-bit integer attributes to the nearest floats, with the same name and accessor type, and keeps their
/// exact values in two new 16-bit attributes. Returns whether there were any.
pub(super) fn split_integers(geometry: &mut Geometry) -> bool {
    let mut halves = Vec::new();
    for (attribute, stream) in
        geometry.attributes.iter().filter(|(attribute, stream)| is_32_bit_integer(attribute, stream))
    {
        let high = if stream.format().component == Component::I32 { Component::I16 } else { Component::U16 };
        halves.push((format!("{attribute}_HIGH"), half(stream, high, |value| (value >> 16) as u16)));
        halves.push((format!("{attribute}_LOW"), half(stream, Component::U16, |value| value as u16)));
    }
    for (mut name, stream) in halves {
        while geometry.attributes.contains_key(&Attribute::Custom(name.clone())) {
            name.push('_');
        }
        geometry.attributes.insert(Attribute::Custom(name), stream);
    }
    let integers = geometry.streams_mut().filter(|(attribute, stream)| is_32_bit_integer(attribute, stream));
    integers.map(|(_, stream)| stream.edit_values(|_| ())).count() > 0
}

/// Returns one 16-bit half of each integer. `extract` gives its bits, which are stored as `component`.
fn half(stream: &Stream, component: Component, extract: fn(u32) -> u16) -> Stream {
    let halves = stream.indices().iter().copied().map(extract);
    match stream.format().accessor_type {
        // The columns of a 16-bit 3×3 matrix would need padding, so it is stored as floats.
        AccessorType::Mat3 => {
            let value = |bits: u16| if component.is_unsigned() { f32::from(bits) } else { bits.cast_signed().into() };
            Stream::from_floats(AccessorType::Mat3, &Vec::from_iter(halves.map(value)))
        }
        accessor_type => {
            let format = Format::plain(component, accessor_type);
            Stream::new(format, format.size(), bytemuck::cast_slice(&Vec::from_iter(halves)).into())
        }
    }
}

/// Applies [`make_finite`] to each custom attribute that needs it. Returns whether any did.
pub(super) fn replace_non_finite(geometry: &mut Geometry) -> bool {
    let invalid = geometry.streams_mut().filter(|(attribute, stream)| is_not_finite(attribute, stream));
    invalid.map(|(_, stream)| make_finite(stream)).count() > 0
}

/// Replaces NaN with 0, and an infinity with the largest float of its sign. A value of unknown meaning cannot be
/// interpolated from its neighbours.
pub(super) fn make_finite(stream: &mut Stream) {
    let finite = |value: f32| if value.is_nan() { 0.0 } else { value.clamp(f32::MIN, f32::MAX) };
    stream.edit_values(|values| values.iter_mut().for_each(|value| *value = finite(*value)));
}
