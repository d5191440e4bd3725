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
        // Each column has its own figures, so that the loop over a row has no dependency and no branch.
        let width = pixels.size()[0] as usize;
        let mut lowest = vec![u8::MAX; 4 * width];
        let mut highest = vec![0; 4 * width];
        let mut sums = vec![0u32; 4 * width];
        let mut selection = vec![[0; 4]; width];
        for y in 0..pixels.size()[1] as usize {
            for (bits, &is_sampled) in selection.iter_mut().zip(mask.row(y)) {
                *bits = u32::from(is_sampled).wrapping_neg().to_ne_bytes();
            }
            let values = pixels.row(y).as_flattened().iter().zip(selection.as_flattened());
            for ((value, bits), ((low, high), sum)) in values.zip(lowest.iter_mut().zip(&mut highest).zip(&mut sums)) {
                *low = (value | !bits).min(*low);
                *high = (value & bits).max(*high);
                *sum += u32::from(value & bits);
            }
        }
        let min = from_fn(|channel| lowest[channel..].iter().step_by(4).copied().fold(u8::MAX, u8::min));
        let max = from_fn(|channel| highest[channel..].iter().step_by(4).copied().fold(0, u8::max));
        let sums: [u64; 4] = from_fn(|channel| sums[channel..].iter().step_by(4).copied().map(u64::from).sum());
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
