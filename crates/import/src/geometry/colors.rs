//! Vertex colours, which the other formats store as sRGB and glTF as linear light.

use std::sync::LazyLock;

use gltfpack_document::{Attribute, Stream};
use rayon::prelude::*;

use super::{CHUNK, gather};

/// A channel this large shows that colours range from 0 to 255, and not from 0 to 1.
const MIN_BYTE_SCALE_PEAK: f32 = 16.0;

/// Returns whether floats range from 0 to 255, as scanners often write them.
pub(crate) fn are_bytes<'a>(colors: impl Iterator<Item = &'a [f32; 4]> + Clone) -> bool {
    let mut channels = colors.flat_map(|color| &color[..3]).copied().filter(|value| value.is_finite());
    let peak = channels.clone().fold(0.0, f32::max);
    peak > 1.0 && peak <= 255.0 && (peak >= MIN_BYTE_SCALE_PEAK || channels.all(|value| value.fract() == 0.0))
}

/// Converts the colour channels, and leaves alpha as it is.
pub(crate) fn linear_from_srgb([red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    fn exact(value: f32) -> f32 {
        if value > 0.04045 { libm::pow((f64::from(value) + 0.055) / 1.055, 2.4) as f32 } else { value / 12.92 }
    }
    static OF_BYTES: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|byte| exact(byte as f32 / 255.0)));
    let channel = |value: f32| {
        let byte = (value * 255.0 + 0.5) as u8;
        if f32::from(byte) / 255.0 == value { OF_BYTES[usize::from(byte)] } else { exact(value) }
    };
    [channel(red), channel(green), channel(blue), alpha]
}

pub(crate) fn from_bytes(color: [u8; 4]) -> [f32; 4] {
    color.map(|byte| f32::from(byte) / 255.0)
}

/// Returns a stream with the `color` of each item. It has no alpha if all are opaque.
pub(crate) fn gather_colors<T: Sync>(items: &[T], color: impl Fn(&T) -> [f32; 4] + Sync + Send) -> Stream {
    match items.par_iter().with_min_len(CHUNK).all(|item| color(item)[3] == 1.0) {
        true => gather::<T, 3>(items, |item| {
            let [red, green, blue, _] = color(item);
            [red, green, blue]
        }),
        false => gather(items, color),
    }
}

/// Returns the attribute for a set of colours. glTF multiplies a base colour texture by them, whereas the programs
/// that write FBX and PLY show the texture alone, so beside one they become a custom attribute.
pub(crate) fn attribute(set: u32, is_textured: bool) -> Attribute {
    if is_textured { Attribute::Custom(format!("_COLOR_{set}")) } else { Attribute::Color(set) }
}
