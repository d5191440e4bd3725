//! Pixels in, an encoded image out. It knows nothing of glTF.
//!
//! [`Header::read`] and [`decode`] are pure Rust, so a file from outside never reaches C or C++: the encoders see only
//! pixels. [`convert`] takes a file through a [`Recipe`], and a [`Usage`] tells it what the texels mean.
//!
//! Work runs on the current rayon pool, and the bytes are the same for any number of threads.

mod basis;
mod codec;
mod convert;
mod decode;
mod end_marker;
mod error;
mod hidden;
mod jpeg;
mod ktx;
mod mips;
mod pixels;
mod png;
mod resample;
mod sides;
mod srgb;
mod transcode;
mod usage;
mod webp;

pub use basis::{BasisEncoder, with_each_instruction_set};
pub use codec::Codec;
pub use convert::{Converted, Quality, Recipe, convert};
pub use decode::{Header, MAX_SIDE, MAX_SOURCE_SIDE, decode};
pub use end_marker::with_end_marker;
pub use error::{Error, Result};
pub use ktx::with_key_value_data;
pub use pixels::{EXACT_PSNR, Pixels};
pub use sides::Resize;
pub use srgb::{linear_from_srgb, srgb_from_linear};
pub use usage::{Alpha, Class, Usage, Wrap};

/// `pixels` as a PNG, in the smallest colour type that holds them.
///
/// # Errors
/// If the encoder fails.
pub fn encode_png(pixels: &Pixels) -> Result<Vec<u8>> {
    png::encode(pixels)
}

/// The colours of `pixels` as a JPEG, with a `quality` of up to 100.
///
/// # Errors
/// If the encoder fails.
pub fn encode_jpeg(pixels: &Pixels, quality: u8) -> Result<Vec<u8>> {
    jpeg::encode(pixels, quality, false)
}

/// `pixels` at another `size`, and upside down if it `flips`.
pub fn resize(mut pixels: Pixels, size: [u32; 2], flips: bool, usage: &Usage) -> Pixels {
    if flips {
        pixels.flip();
    }
    mips::levels(pixels, size, usage, false).swap_remove(0)
}
