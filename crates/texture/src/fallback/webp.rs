//! Replaces `webp/lossless.rs` in a build without the `libwebp` feature. The files are larger.

use image_webp::{ColorType, WebPEncoder};

use crate::{Error, Pixels, Result};

/// Encodes a lossless WebP, preserving the colour of fully transparent texels.
pub(crate) fn encode(pixels: &Pixels) -> Result<Vec<u8>> {
    write(pixels.bytes(), pixels.size(), ColorType::Rgba8)
}

/// Encodes a lossless WebP that has `values` in its green channel.
pub(super) fn encode_green(values: &[u8], size: [u32; 2]) -> Result<Vec<u8>> {
    write(values, size, ColorType::L8)
}

fn write(bytes: &[u8], [width, height]: [u32; 2], color: ColorType) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    WebPEncoder::new(&mut file).encode(bytes, width, height, color).map_err(Error::encoder)?;
    Ok(file)
}
