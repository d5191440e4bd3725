//! Vertex colours.

use gltfpack_core::filter::encode_color;
use gltfpack_core::quantize::unorm;
use gltfpack_document::{Attribute, Component, Filter, Format, Geometry, Stream};

use super::clamp_bits;
use super::encode::{convert, on_lattice, through_filter};
use crate::Options;

/// Exporters' rounding leaves values this far outside 0 to 1.
const RANGE_SLACK: f32 = 1e-3;

pub(super) fn quantize(geometry: &mut Geometry, options: &Options) {
    let bits = clamp_bits(options.quantization.color_bits);
    let filtered = options.compression.wants(Filter::Color) && !options.mesh.interleave && bits > 1;
    let component = if bits <= 8 { Component::U8 } else { Component::U16 };
    for (_, stream) in geometry.attributes.iter_mut().filter(|(attribute, _)| matches!(attribute, Attribute::Color(_)))
    {
        let format = Format::normalized(component, stream.format().shape);
        if stream.filter() == Filter::Color && stream.format() == format && bits.is_multiple_of(8) {
            continue;
        }
        let in_range = stream.values().iter().all(|value| (-RANGE_SLACK..=1.0 + RANGE_SLACK).contains(value));
        stream.set(match (in_range, filtered) {
            (false, _) => on_lattice(stream, -(bits as i32)),
            (true, false) => plain(stream, format, bits),
            (true, true) => through_color_filter(stream, format, bits),
        });
    }
}

fn plain(source: &Stream, format: Format, bits: u32) -> Stream {
    let levels = unorm(1.0, bits) as f32;
    let lanes = |color: &[f32], width: u32| -> [u32; 4] {
        std::array::from_fn(|lane| color.get(lane).map_or(0, |&value| unorm(unorm(value, bits) as f32 / levels, width)))
    };
    match format.component {
        Component::U8 => convert(source, format, |color| lanes(color, 8).map(|value| value as u8)),
        _ => convert(source, format, |color| lanes(color, 16).map(|value| value as u16)),
    }
}

fn through_color_filter(source: &Stream, format: Format, bits: u32) -> Stream {
    let widen = |color: &[f32]| [color[0], color[1], color[2], color.get(3).copied().unwrap_or(1.0)];
    let stream = match format.component {
        Component::U8 => through_filter::<u8>(source, format, widen, |to, from| encode_color(to, from, bits)),
        _ => through_filter::<u16>(source, format, widen, |to, from| encode_color(to, from, bits)),
    };
    stream.filtered(Filter::Color)
}
