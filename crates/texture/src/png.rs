//! Encodes PNG with oxipng.

use oxipng::{BitDepth, ColorType, Options, RawImage};

use crate::{Error, Pixels, Result};

/// This preset tries two filter strategies, and already takes about a second per million pixels.
const PRESET: u8 = 1;

pub(crate) fn encode(pixels: &Pixels) -> Result<Vec<u8>> {
    let [width, height] = pixels.size();
    RawImage::new(width, height, ColorType::RGBA, BitDepth::Eight, pixels.bytes().to_vec())
        .and_then(|image| image.create_optimized_png(&Options::from_preset(PRESET)))
        .map_err(Error::encoder)
}
