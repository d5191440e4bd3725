//! Measures the sampled channels of an image, and replaces the others.

use std::array::from_fn;

use crate::{Alpha, Codec, Importance, Pixels, Usage};

/// The values that red, green, blue and alpha take in the sampled texels of an image.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChannelStatistics {
    /// The lowest value of each channel.
    pub min: [u8; 4],
    /// The highest value of each channel.
    pub max: [u8; 4],
    /// The mean of each channel, from 0 to 255.
    pub mean: [f32; 4],
}

impl ChannelStatistics {
    /// Measures the texels that `importance` calls sampled, and the neighbours that bilinear filtering mixes with them.
    pub fn of(pixels: &Pixels, importance: &Importance) -> Self {
        let mask = importance.sampled(pixels.size()).dilated();
        let mut min = [u8::MAX; 4];
        let mut max = [0; 4];
        let mut sums = [0u64; 4];
        for y in 0..pixels.size()[1] as usize {
            let mut of_row = [0u32; 4];
            for (texel, _) in pixels.row(y).iter().zip(mask.row(y)).filter(|(_, is_sampled)| **is_sampled) {
                min = from_fn(|channel| min[channel].min(texel[channel]));
                max = from_fn(|channel| max[channel].max(texel[channel]));
                of_row = from_fn(|channel| of_row[channel] + u32::from(texel[channel]));
            }
            sums = from_fn(|channel| sums[channel] + u64::from(of_row[channel]));
        }
        let count = mask.flags().iter().filter(|&&is_sampled| is_sampled).count();
        Self { min, max, mean: sums.map(|sum| (sum as f64 / count as f64) as f32) }
    }
}

/// Gives the channels that no material samples the values that `codec` stores in the fewest bytes.
pub(crate) fn replace_unsampled(pixels: &mut Pixels, codec: Codec, usage: &Usage) {
    if usage.alpha == Alpha::Unused {
        pixels.texels_mut().iter_mut().for_each(|texel| texel[3] = u8::MAX);
    }
    let sampled = Vec::from_iter((0..3).filter(|&channel| usage.channels[channel]));
    // Every codec stores grey cheaply. PNG does not predict one channel from another, so it is better off with zeros
    // unless the whole image becomes grey.
    let original = match sampled[..] {
        [only] => Some(only),
        [_, _] if codec != Codec::Png => Some(if usage.channels[1] { 1 } else { 0 }),
        _ => None,
    };
    for channel in (0..3).filter(|&channel| !usage.channels[channel]) {
        pixels.texels_mut().iter_mut().for_each(|texel| texel[channel] = original.map_or(0, |from| texel[from]));
    }
}
