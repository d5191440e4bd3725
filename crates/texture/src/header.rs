//! The properties of an image that are known without decoding it.

use crate::Codec;

/// The properties of an image that its file header declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The codec, which is detected from the content of the file and not from its name.
    pub codec: Codec,
    /// The width and the height in texels.
    pub size: [u32; 2],
    /// The file has an alpha channel or a colour key, even if every texel is opaque.
    pub has_alpha: bool,
    /// The number of stored mip levels, including the base level.
    pub levels: u32,
    /// The transfer function is sRGB. Only KTX2 declares this in a way that viewers honour, so other formats have
    /// `None`.
    pub(crate) is_srgb: Option<bool>,
    /// The file is a two-channel KTX2, which transcodes to red in RGB and green in alpha.
    pub(crate) is_green_in_alpha: bool,
    /// The file has 16 bits per channel.
    pub(crate) is_16_bit: bool,
    /// The size of one pixel in the decoder's output, in bytes.
    pub(crate) bytes_per_pixel: u8,
}

impl Header {
    /// Returns the GPU memory of the texture in bytes. It includes the mip levels that a KTX2 stores or, for other
    /// formats, those that a viewer generates if `has_mips` is set.
    pub fn gpu_memory(&self, has_mips: bool) -> u64 {
        let (block_side, block_bytes, levels) = match self.codec {
            Codec::Etc1s if !self.has_alpha => (4, 8, self.levels),
            Codec::Etc1s | Codec::Uastc => (4, 16, self.levels),
            _ => (1, 4, if has_mips { u32::BITS - self.size[0].max(self.size[1]).leading_zeros() } else { 1 }),
        };
        let blocks = |level: u32| self.size.map(|side| u64::from((side >> level).max(1).div_ceil(block_side)));
        (0..levels.min(u32::BITS))
            .map(blocks)
            .fold(0, |sum, [columns, rows]| sum.saturating_add((columns * rows).saturating_mul(block_bytes)))
    }

    /// Estimates the peak memory of [`decode`](crate::decode()) for this image, in bytes.
    pub fn decoding_memory(&self) -> u64 {
        // The coefficients of a progressive JPEG take two bytes per channel. The blocks of a KTX2 take less.
        u64::from(self.size[0]) * u64::from(self.size[1]) * (u64::from(self.bytes_per_pixel) + 8)
    }
}
