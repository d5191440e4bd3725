//! Computes the size of an output image.

use crate::{Codec, MAX_SIDE};

/// The width and height of a KTX2 block, in texels.
const BLOCK_SIDE: u32 = 4;
/// A side of up to this many texels is always rounded up to a power of two, because it cannot afford to lose detail.
const SHORT_SIDE: u32 = 128;
/// WebP stores a side in 14 bits.
const MAX_WEBP_SIDE: u32 = 16383;

/// The rules for resizing an image. The default keeps its size.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Resize {
    /// This factor, from 0 to 1, scales the width and the height. It is applied first.
    pub scale: Option<f32>,
    /// The scaled image is shrunk, keeping its aspect ratio, until neither side exceeds this many texels.
    pub limit: Option<u32>,
    /// This flag rounds each side to the nearest power of two within the limit. It is applied last.
    pub power_of_two: bool,
}

impl Resize {
    /// Returns the output size for an image of `size` in `codec`. The sides of a KTX2 are multiples of 4, even if the
    /// limit is smaller than that.
    pub fn apply(&self, size: [u32; 2], codec: Codec) -> [u32; 2] {
        let codec_limit = if matches!(codec, Codec::Webp | Codec::LosslessWebp) { MAX_WEBP_SIDE } else { MAX_SIDE };
        let limit = self.limit.map_or(codec_limit, |limit| limit.clamp(1, codec_limit));
        let longest = f64::from(size[0].max(size[1]));
        let scale = self.scale.map_or(1.0, f64::from).min(1.0).min(f64::from(limit) / longest);
        size.map(|side| {
            let mut side = ((f64::from(side) * scale).round() as u32).max(1);
            if self.power_of_two {
                let above = side.next_power_of_two();
                let is_below_nearer = side > SHORT_SIDE && above - side > side - above / 2;
                side = if is_below_nearer || above > limit { above / 2 } else { above };
            }
            if codec.is_ktx2() {
                side.next_multiple_of(BLOCK_SIDE).min(limit / BLOCK_SIDE * BLOCK_SIDE).max(BLOCK_SIDE)
            } else {
                side
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn size_follows_scale_limit_and_codec() {
        let cases = [
            ([30, 18], None, None, false, Codec::Png, [30, 18]),
            ([30, 18], None, None, false, Codec::Etc1s, [32, 20]),
            ([33, 1], None, None, false, Codec::Uastc, [36, 4]),
            ([2048, 1024], Some(0.5), Some(256), false, Codec::Jpeg, [256, 128]),
            ([2048, 1], Some(0.0), None, false, Codec::Png, [1, 1]),
            ([1000, 1000], None, Some(510), false, Codec::Etc1s, [508, 508]),
            ([1000, 1000], None, Some(2), false, Codec::Etc1s, [4, 4]),
            ([700, 80], None, None, true, Codec::Png, [512, 128]),
            ([1000, 800], None, Some(1000), true, Codec::Png, [512, 512]),
            ([16384, 4096], None, None, false, Codec::Webp, [16383, 4096]),
        ];
        for (size, scale, limit, power_of_two, codec, expected) in cases {
            assert_eq!(Resize { scale, limit, power_of_two }.apply(size, codec), expected, "{size:?} {codec:?}");
        }
    }
}
