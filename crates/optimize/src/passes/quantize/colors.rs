//! Quantizes vertex colours.

use gltfpack_core::filter::encode_color;
use gltfpack_core::quantize::unorm;
use gltfpack_document::{Attribute, Component, Filter, Format, Geometry, Stream};

use super::clamp_bits;
use super::encode::{convert, exponent_below, through_filter, with_exponent};
use crate::Options;

/// Rounding in exporters leaves values up to this far outside 0 to 1.
const RANGE_TOLERANCE: f32 = 1e-3;
/// This many bits are enough for bright colours.
const DEFAULT_BITS: u32 = 8;
/// A stream gets more bits if the default would change a colour by more than this many 8-bit sRGB levels.
const VISIBLE_LEVELS: f32 = 1.5;
/// With the additional bits, a colour changes by at most this many sRGB levels.
const REFINED_LEVELS: f32 = 0.5;

pub(super) fn quantize(geometry: &mut Geometry, bits: Option<u32>, options: &Options) {
    let requested = bits.map(clamp_bits);
    let filtered = options.compression.wants(Filter::Color) && !options.mesh.interleave;
    for (_, stream) in geometry.attributes.iter_mut().filter(|(attribute, _)| matches!(attribute, Attribute::Color(_)))
    {
        let is_final = |bits: u32| bits.is_multiple_of(8) && stream.format() == format_for(stream, bits);
        if stream.filter() == Filter::Color && requested.is_none_or(is_final) {
            continue;
        }
        stream.set(match requested {
            Some(bits) => with_bits(stream, bits, filtered),
            None => with_visible_bits(stream, filtered),
        });
    }
}

fn format_for(source: &Stream, bits: u32) -> Format {
    Format::normalized(if bits <= 8 { Component::U8 } else { Component::U16 }, source.format().accessor_type)
}

fn is_in_range(source: &Stream) -> bool {
    source.values().iter().all(|value| (-RANGE_TOLERANCE..=1.0 + RANGE_TOLERANCE).contains(value))
}

fn with_bits(source: &Stream, bits: u32, filtered: bool) -> Stream {
    match (is_in_range(source), filtered && bits > 1) {
        (false, _) => with_exponent(source, -(bits as i32)),
        (true, false) => unfiltered(source, format_for(source, bits), bits),
        (true, true) => through_color_filter(source, format_for(source, bits), bits),
    }
}

/// Quantizes with as few bits as are visually lossless. Vertex colours are linear, so in dark colours one 8-bit step is
/// up to 13 sRGB levels.
fn with_visible_bits(source: &Stream, filtered: bool) -> Stream {
    let rounded = with_bits(source, DEFAULT_BITS, filtered);
    if !differs_visibly(source, &rounded) {
        return rounded;
    }
    if !is_in_range(source) {
        return with_exponent(source, exponent_below((2.0 * REFINED_LEVELS * srgb_level(0.0)).into()));
    }
    if !filtered {
        return with_bits_by_brightness(source);
    }
    // The colour filter mixes channels, so it also changes colours that are exact in 8 bits. Those are smallest
    // unfiltered.
    let finer = (10..=16).map(|bits| with_bits(source, bits, true));
    let mut candidates = std::iter::once(with_bits(source, DEFAULT_BITS, false)).chain(finer);
    candidates.find(|rounded| !differs_visibly(source, rounded)).unwrap_or_else(|| with_bits_by_brightness(source))
}

/// Returns the linear width of one 8-bit sRGB level, or slightly less. It uses a square root, which gives the same
/// result on every machine.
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

/// Stores 16 bits, and clears the low bits that are invisible at a value's brightness. Cleared bits compress well.
fn with_bits_by_brightness(source: &Stream) -> Stream {
    const FULL: f32 = u16::MAX as f32;
    let round = |value: f32, level: f32| {
        let step = (1u32 << ((2.0 * REFINED_LEVELS * level * FULL) as u32).ilog2().min(8)) as f32;
        ((value * FULL / step + 0.5) as u32 as f32 * step) as u16
    };
    convert(source, format_for(source, 16), |color| -> [u16; 4] {
        // Alpha is not sRGB-encoded, so its step does not depend on its value.
        let level = |channel: usize| srgb_level(if channel < 3 { color[channel] } else { 1.0 });
        std::array::from_fn(|channel| color.get(channel).map_or(0, |&value| round(value, level(channel))))
    })
}

fn unfiltered(source: &Stream, format: Format, bits: u32) -> Stream {
    let levels = unorm(1.0, bits) as f32;
    let channels = |color: &[f32], width: u32| -> [u32; 4] {
        std::array::from_fn(|channel| {
            color.get(channel).map_or(0, |&value| unorm(unorm(value, bits) as f32 / levels, width))
        })
    };
    match format.component {
        Component::U8 => convert(source, format, |color| channels(color, 8).map(|value| value as u8)),
        _ => convert(source, format, |color| channels(color, 16).map(|value| value as u16)),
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
