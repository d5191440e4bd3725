//! Replaces `png.rs` in a build without the `oxipng` feature. The pixels are the same, but the files are larger.

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};

use crate::{Error, Pixels, Result};

pub(crate) fn encode(pixels: &Pixels) -> Result<Vec<u8>> {
    let [width, height] = pixels.size();
    let (channels, color_type) =
        if pixels.is_opaque() { (3, ExtendedColorType::Rgb8) } else { (4, ExtendedColorType::Rgba8) };
    let bytes: Vec<u8> = pixels.texels().iter().flat_map(|texel| &texel[..channels]).copied().collect();
    let mut file = Vec::new();
    PngEncoder::new_with_quality(&mut file, CompressionType::Default, FilterType::Adaptive)
        .write_image(&bytes, width, height, color_type)
        .map_err(Error::encoder)?;
    Ok(file)
}
