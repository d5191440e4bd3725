//! Encodes PNG in one pass, without a search for the smallest file.

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};

use crate::{Error, Pixels, Result};

/// Encodes `pixels` as a PNG, several times as fast as [`encode_png`](crate::encode_png) and somewhat larger.
///
/// # Errors
///
/// Returns [`Error::Encoder`] if the encoder fails.
pub fn encode_plain_png(pixels: &Pixels) -> Result<Vec<u8>> {
    encode(pixels, CompressionType::Default)
}

/// Encodes `pixels` as a PNG as fast as possible, for an image that will be encoded again.
///
/// # Errors
///
/// Returns [`Error::Encoder`] if the encoder fails.
pub fn store_png(pixels: &Pixels) -> Result<Vec<u8>> {
    encode(pixels, CompressionType::Fast)
}

fn encode(pixels: &Pixels, compression: CompressionType) -> Result<Vec<u8>> {
    let [width, height] = pixels.size();
    let (channels, color_type) =
        if pixels.is_opaque() { (3, ExtendedColorType::Rgb8) } else { (4, ExtendedColorType::Rgba8) };
    let bytes: Vec<u8> = pixels.texels().iter().flat_map(|texel| &texel[..channels]).copied().collect();
    let mut file = Vec::new();
    PngEncoder::new_with_quality(&mut file, compression, FilterType::Adaptive)
        .write_image(&bytes, width, height, color_type)
        .map_err(Error::encoder)?;
    Ok(file)
}
