//! Vertex colours.

use gltfpack_core::filter::encode_color;
use gltfpack_core::quantize::unorm;
use gltfpack_document::{Attribute, Component, Filter, Format, Geometry, Stream};

use super::clamp_bits;
use super::encode::{convert, exponent_below, on_lattice, through_filter};
use crate::Options;

/// Exporters' rounding leaves values this far outside 0 to 1.
const RANGE_SLACK: f32 = 1e-3;
/// The bits that bright colours need.
const DEFAULT_BITS: u32 = 8;
/// A stream gets more bits if the default would move a colour by this many levels of 8-bit sRGB.
const VISIBLE_LEVELS: f32 = 1.5;
/// With those bits, a colour moves by at most this many.
const REFINED_LEVELS: f32 = 0.5;

pub(super) fn quantize(geometry: &mut Geometry, options: &Options) {
    let asked = options.quantization.color_bits.map(clamp_bits);
    let filtered = options.compression.wants(Filter::Color) && !options.mesh.interleave;
    for (_, stream) in geometry.attributes.iter_mut().filter(|(attribute, _)| matches!(attribute, Attribute::Color(_)))
    {
        let is_final = |bits: u32| bits.is_multiple_of(8) && stream.format() == format_for(stream, bits);
        if stream.filter() == Filter::Color && asked.is_none_or(is_final) {
            continue;
        }
        stream.set(match asked {
            Some(bits) => with_bits(stream, bits, filtered),
            None => with_visible_bits(stream, filtered),
        });
    }
}

fn format_for(source: &Stream, bits: u32) -> Format {
    Format::normalized(if bits <= 8 { Component::U8 } else { Component::U16 }, source.format().accessor_type)
}

fn is_in_range(source: &Stream) -> bool {
    source.values().iter().all(|value| (-RANGE_SLACK..=1.0 + RANGE_SLACK).contains(value))
}

fn with_bits(source: &Stream, bits: u32, filtered: bool) -> Stream {
    match (is_in_range(source), filtered && bits > 1) {
        (false, _) => on_lattice(source, -(bits as i32)),
        (true, false) => plain(source, format_for(source, bits), bits),
        (true, true) => through_color_filter(source, format_for(source, bits), bits),
    }
}

/// Vertex colours are linear, and one step of 8 bits is up to 13 levels of sRGB in the dark.
fn with_visible_bits(source: &Stream, filtered: bool) -> Stream {
    let rounded = with_bits(source, DEFAULT_BITS, filtered);
    if !differs_visibly(source, &rounded) {
        return rounded;
    }
    if !is_in_range(source) {
        return on_lattice(source, exponent_below((2.0 * REFINED_LEVELS * srgb_level(0.0)).into()));
    }
    if !filtered {
        return with_bits_by_brightness(source);
    }
    // The filter mixes the channels, so it also moves colours that have 8 bits already and are smallest without it.
    let finer = (10..=16).map(|bits| with_bits(source, bits, true));
    let mut candidates = std::iter::once(with_bits(source, DEFAULT_BITS, false)).chain(finer);
    candidates.find(|rounded| !differs_visibly(source, rounded)).unwrap_or_else(|| with_bits_by_brightness(source))
}

/// The linear width of a level of 8-bit sRGB, or a little less. A square root gives the same bits on every machine.
fn srgb_level(linear: f32) -> f32 {
    (1.4 * linear.max(0.0).sqrt()).max(1.0 / 12.92) / 255.0
}

fn differs_visibly(source: &Stream, rounded: &Stream) -> bool {
    let width = source.format().accessor_type.width();
    let differs = |(before, after): (&[f32], &[f32])| {
        let mut channels = before.iter().map(|value| value.max(0.0)).zip(after).take(3);
        channels.any(|(before, after)| (before - after).abs() > VISIBLE_LEVELS * srgb_level(before.min(*after)))
    };
    source.values().chunks_exact(width).zip(rounded.values().chunks_exact(width)).any(differs)
}

/// Stores 16 bits, and clears the low bits that a value's brightness hides. The codec spends little on those.
fn with_bits_by_brightness(source: &Stream) -> Stream {
    const FULL: f32 = u16::MAX as f32;
    let round = |value: f32, level: f32| {
        let step = (1u32 << ((2.0 * REFINED_LEVELS * level * FULL) as u32).ilog2().min(8)) as f32;
        ((value * FULL / step + 0.5) as u32 as f32 * step) as u16
    };
    convert(source, format_for(source, 16), |color| -> [u16; 4] {
        // Alpha is linear on the screen too.
        let level = |lane: usize| srgb_level(if lane < 3 { color[lane] } else { 1.0 });
        std::array::from_fn(|lane| color.get(lane).map_or(0, |&value| round(value, level(lane))))
    })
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
