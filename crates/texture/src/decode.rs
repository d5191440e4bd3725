//! From a file to its pixels, in safe Rust.

use std::io::Cursor;

use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};

use crate::{Codec, Error, Pixels, Result, end_marker, ktx, transcode};

/// The longest side that is encoded, which is also the limit of GPUs.
pub const MAX_SIDE: u32 = 16384;
/// The longest side that is decoded. A small file can claim that, so hold its [`Header`] against a limit of your own.
pub const MAX_SOURCE_SIDE: u32 = 65535;

/// What a file says about itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// What the bytes are, whatever the file is called.
    pub codec: Codec,
    /// Width and height.
    pub size: [u32; 2],
    /// Whether there is an alpha channel or a colour key, in use or not.
    pub has_alpha: bool,
    /// The stored mip levels, the image itself included.
    pub levels: u32,
    /// Only a KTX2 says whether it is sRGB in a way that viewers heed.
    pub(crate) is_srgb: Option<bool>,
    /// A KTX2 of red and green, which transcodes to grey and alpha.
    pub(crate) is_green_in_alpha: bool,
    /// It has 16 bits for a channel.
    pub(crate) is_deep: bool,
    /// Of a pixel as the decoder gives it.
    pub(crate) pixel_bytes: u8,
}

impl Header {
    /// Reads no more than the header.
    ///
    /// # Errors
    /// If the file is of an unknown kind or its header is corrupt.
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
        let pixel_bytes = color.bytes_per_pixel();
        let is_deep = pixel_bytes > color.channel_count();
        Ok(Self { codec, size, has_alpha, levels: 1, is_srgb: None, is_green_in_alpha: false, is_deep, pixel_bytes })
    }

    /// [`Header::read`], for a file that is to be decoded.
    ///
    /// # Errors
    /// Also if a side is zero or longer than [`MAX_SOURCE_SIDE`].
    pub fn read_within_limits(file: &[u8]) -> Result<Self> {
        match Self::read(file)? {
            Self { size, .. } if size.contains(&0) => Err(Error::corrupt("it has no pixels")),
            Self { size, .. } if size[0].max(size[1]) > MAX_SOURCE_SIDE => Err(Error::TooLarge(size)),
            header => Ok(header),
        }
    }

    /// The bytes that a GPU holds for the image, with mip levels that are stored or that a viewer makes.
    pub fn gpu_memory(&self, has_mips: bool) -> u64 {
        let (block_side, block_bytes, levels) = match self.codec {
            Codec::Etc1s if !self.has_alpha => (4, 8, self.levels),
            Codec::Etc1s | Codec::Uastc => (4, 16, self.levels),
            _ => (1, 4, if has_mips { u32::BITS - self.size[0].max(self.size[1]).leading_zeros() } else { 1 }),
        };
        let blocks = |level: u32| self.size.map(|side| u64::from((side >> level).max(1).div_ceil(block_side)));
        (0..levels.min(u32::BITS))
            .map(blocks)
            .fold(0, |sum, [across, down]| sum.saturating_add((across * down).saturating_mul(block_bytes)))
    }

    /// About the most bytes that [`decode`] holds at once.
    pub fn decoding_memory(&self) -> u64 {
        // The coefficients of a progressive JPEG take two bytes a channel, and a KTX2's blocks less.
        u64::from(self.size[0]) * u64::from(self.size[1]) * (u64::from(self.pixel_bytes) + 8)
    }
}

fn decoder(file: &[u8]) -> Result<impl ImageDecoder> {
    let reader = ImageReader::new(Cursor::new(file)).with_guessed_format().map_err(Error::corrupt)?;
    reader.into_decoder().map_err(Error::corrupt)
}

/// The pixels of a file at 8 bits, or of the largest level of a KTX2. Colour profiles and orientation tags are ignored,
/// as glTF asks. A PNG or a JPEG may lack its end marker.
///
/// # Errors
/// If the file is of an unknown kind, corrupt or too large.
pub fn decode(file: &[u8]) -> Result<Pixels> {
    let header = Header::read_within_limits(file)?;
    if end_marker::is_missing(file, header.codec) {
        return decode_as_it_is(&end_marker::with_end_marker(file).ok_or_else(Error::cut_short)?, &header);
    }
    decode_as_it_is(file, &header)
}

/// [`decode`], without looking for the end marker.
pub(crate) fn decode_as_it_is(file: &[u8], header: &Header) -> Result<Pixels> {
    let Header { codec, size, is_green_in_alpha, .. } = *header;
    let bytes = match codec.is_ktx2() {
        true => transcode::rgba_bytes(file, header)?,
        false => rgba_bytes(decoder(file)?).map_err(Error::corrupt)?,
    };
    let mut texels: Vec<[u8; 4]> = bytemuck::cast_vec(bytes);
    if is_green_in_alpha {
        texels.iter_mut().for_each(|texel| *texel = [texel[0], texel[3], 0, u8::MAX]);
    }
    Ok(Pixels::new(size, texels))
}

/// RGB is the most common kind, and gets its alpha in place: a second copy would be the peak of a run's memory.
fn rgba_bytes(decoder: impl ImageDecoder) -> ImageResult<Vec<u8>> {
    const RUN: usize = 1024;
    if decoder.color_type() != ColorType::Rgb8 {
        return Ok(DynamicImage::from_decoder(decoder)?.into_rgba8().into_raw());
    }
    let count = decoder.total_bytes() as usize / 3;
    let mut bytes = vec![0; 4 * count];
    let mut run = Vec::with_capacity(RUN);
    decoder.read_image(&mut bytes[..3 * count])?;
    // From the end, where there is room.
    for first in (0..count).step_by(RUN).rev() {
        let colors = bytes[3 * first..3 * count.min(first + RUN)].as_chunks().0;
        run.clear();
        run.extend(colors.iter().map(|&[red, green, blue]| [red, green, blue, u8::MAX]));
        bytes[4 * first..][..4 * run.len()].copy_from_slice(run.as_flattened());
    }
    Ok(bytes)
}
