//! Decodes image files to pixels, in safe Rust.

mod end_marker;
mod noise;
mod transcode;

use std::io::Cursor;

use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};

use crate::{Codec, Error, Header, MAX_SOURCE_SIDE, Pixels, Result, ktx};
pub use end_marker::with_end_marker;
pub(crate) use noise::jpeg_noise;

impl Header {
    /// Reads the header of an image file without decoding its pixels.
    ///
    /// # Errors
    ///
    /// Returns an error if the format is unknown or the header is corrupt.
    pub fn read(file: &[u8]) -> Result<Self> {
        if file.starts_with(&ktx2::MAGIC) {
            return ktx::read_header(file);
        }
        let is_lossy_webp = || image_webp::WebPDecoder::new(Cursor::new(file)).is_ok_and(|mut webp| webp.is_lossy());
        let codec = match image::guess_format(file) {
            Ok(ImageFormat::Png) => Codec::Png,
            Ok(ImageFormat::Jpeg) => Codec::Jpeg,
            Ok(ImageFormat::WebP) if is_lossy_webp() => Codec::Webp,
            Ok(ImageFormat::WebP) => Codec::LosslessWebp,
            _ => return Err(Error::UnknownKind),
        };
        let decoder = decoder(file)?;
        let size = decoder.dimensions().into();
        let color = decoder.color_type();
        let has_alpha = color.has_alpha();
        let bytes_per_pixel = color.bytes_per_pixel();
        let is_16_bit = bytes_per_pixel > color.channel_count();
        Ok(Self {
            codec,
            size,
            has_alpha,
            levels: 1,
            is_srgb: None,
            is_green_in_alpha: false,
            is_16_bit,
            bytes_per_pixel,
        })
    }

    /// Reads the header like [`Header::read`], and checks that the image has a size that can be decoded.
    ///
    /// # Errors
    ///
    /// Returns an error if the format is unknown, the header is corrupt, or the width or the height is zero or exceeds
    /// [`MAX_SOURCE_SIDE`].
    pub fn read_within_limits(file: &[u8]) -> Result<Self> {
        match Self::read(file)? {
            Self { size, .. } if size.contains(&0) => Err(Error::corrupt("it has no pixels")),
            Self { size, .. } if size[0].max(size[1]) > MAX_SOURCE_SIDE => Err(Error::TooLarge(size)),
            header => Ok(header),
        }
    }
}

fn decoder(file: &[u8]) -> Result<impl ImageDecoder> {
    let reader = ImageReader::new(Cursor::new(file)).with_guessed_format().map_err(Error::corrupt)?;
    reader.into_decoder().map_err(Error::corrupt)
}

/// Decodes an image file, or the base level of a KTX2, to 8-bit RGBA.
///
/// Colour profiles and orientation tags are ignored, as glTF requires. A PNG or a JPEG that lacks only its end marker
/// is accepted.
///
/// # Errors
///
/// Returns an error if the format is unknown, or if the file is corrupt or too large.
pub fn decode(file: &[u8]) -> Result<Pixels> {
    let header = Header::read_within_limits(file)?;
    if end_marker::is_missing(file, header.codec) {
        return decode_unrepaired(&end_marker::with_end_marker(file).ok_or_else(Error::truncated)?, &header, 0);
    }
    decode_unrepaired(file, &header, 0)
}

/// Decodes every mip level that an image file stores, starting with the base level. Only a KTX2 has more than one.
///
/// # Errors
///
/// It fails in the same cases as [`decode`].
pub fn decode_levels(file: &[u8]) -> Result<Vec<Pixels>> {
    let header = Header::read_within_limits(file)?;
    let coarser = (1..header.levels.min(u32::BITS)).map(|level| decode_unrepaired(file, &header, level));
    [decode(file)].into_iter().chain(coarser).collect()
}

/// Decodes a mip level like [`decode`], without checking for the end marker.
fn decode_unrepaired(file: &[u8], header: &Header, level: u32) -> Result<Pixels> {
    let Header { codec, size, is_green_in_alpha, .. } = *header;
    let bytes = match codec.is_ktx2() {
        true => transcode::rgba_bytes(file, header, level)?,
        false => rgba_bytes(decoder(file)?).map_err(Error::corrupt)?,
    };
    let mut texels: Vec<[u8; 4]> = bytemuck::cast_vec(bytes);
    if is_green_in_alpha {
        texels.iter_mut().for_each(|texel| *texel = [texel[0], texel[3], 0, u8::MAX]);
    }
    Ok(Pixels::new(size.map(|side| (side >> level).max(1)), texels))
}

/// Decodes to RGBA. RGB is the most common input and is expanded in place, because a second copy would set the peak
/// memory of a run.
fn rgba_bytes(decoder: impl ImageDecoder) -> ImageResult<Vec<u8>> {
    const CHUNK: usize = 1024;
    if decoder.color_type() != ColorType::Rgb8 {
        return Ok(DynamicImage::from_decoder(decoder)?.into_rgba8().into_raw());
    }
    let count = decoder.total_bytes() as usize / 3;
    let mut bytes = vec![0; 4 * count];
    let mut chunk = Vec::with_capacity(CHUNK);
    decoder.read_image(&mut bytes[..3 * count])?;
    // Working backwards never overwrites a texel that has not been expanded yet.
    for first in (0..count).step_by(CHUNK).rev() {
        let colors = bytes[3 * first..3 * count.min(first + CHUNK)].as_chunks().0;
        chunk.clear();
        chunk.extend(colors.iter().map(|&[red, green, blue]| [red, green, blue, u8::MAX]));
        bytes[4 * first..][..4 * chunk.len()].copy_from_slice(chunk.as_flattened());
    }
    Ok(bytes)
}
