#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod basis;
mod channels;
mod codec;
mod convert;
mod decode;
mod detail;
mod encoding;
mod error;
mod fill;
mod header;
mod huffman;
mod importance;
mod jpeg;
mod ktx;
mod limits;
mod mask;
mod mips;
mod pixels;
mod plain_png;
#[cfg_attr(not(feature = "oxipng"), path = "fallback/png.rs")]
mod png;
mod quality;
mod resample;
mod shrink;
mod size;
mod srgb;
mod transparent;
mod usage;
mod webp;

pub use basis::{BasisEncoder, with_each_instruction_set};
pub use channels::ChannelStatistics;
pub use codec::Codec;
pub use convert::{Converted, Recipe, convert, encode_at};
pub use decode::{decode, decode_levels, with_end_marker};
pub use detail::is_smooth;
pub use error::{Error, Result};
pub use fill::fill_gaps;
pub use header::Header;
pub use importance::Importance;
pub use ktx::with_key_value_data;
pub use limits::{MAX_SIDE, MAX_SOURCE_SIDE};
pub use pixels::{EXACT_PSNR, Pixels};
pub use plain_png::{encode_plain_png, store_png};
pub use quality::Quality;
pub use shrink::{halve, shrink};
pub use size::Resize;
pub use srgb::{linear_from_srgb, srgb_from_linear};
pub use usage::{Alpha, Class, Usage, Wrap};

/// Encodes `pixels` as a PNG. With the `oxipng` feature, the file has the smallest colour type that holds them.
///
/// # Errors
///
/// Returns [`Error::Encoder`] if the encoder fails.
pub fn encode_png(pixels: &Pixels) -> Result<Vec<u8>> {
    png::encode(pixels)
}

/// Encodes the colour channels of `pixels` as a JPEG, at a `quality` from 1 to 100. Alpha is dropped.
///
/// # Errors
///
/// Returns [`Error::TooLarge`] if a side exceeds 65535 texels.
pub fn encode_jpeg(pixels: &Pixels, quality: u8) -> Result<Vec<u8>> {
    let loss = f32::from(101 - quality.clamp(1, 100));
    jpeg::encode(pixels, &Importance::default(), 0.03 * loss * loss)
}

/// Resamples `pixels` to `size`, which is a width and a height in texels, and flips them vertically if `flip_y` is set.
pub fn resize(mut pixels: Pixels, size: [u32; 2], flip_y: bool, usage: &Usage) -> Pixels {
    if flip_y {
        pixels.flip();
    }
    if size == pixels.size() { pixels } else { mips::resized(&pixels, size, usage) }
}
