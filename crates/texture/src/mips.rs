//! An image at another size, with its mip levels.
//!
//! Filtering moves alpha towards its mean, so a masked image thins out or fills in with distance. Each level's alpha is
//! scaled to keep the share that passes the cutoff, as in Castaño, "Computing Alpha Mipmaps", 2010.

use crate::resample::resample;
use crate::{Alpha, Pixels, Usage};

/// `source` at `size`, and with `has_mips` also each half of that down to one texel.
pub(crate) fn levels(source: Pixels, size: [u32; 2], usage: &Usage, has_mips: bool) -> Vec<Pixels> {
    let mask = if let Alpha::Mask(cutoff) = usage.alpha { Mask::of(&source, cutoff) } else { None };
    let mut levels = vec![if size == source.size() { source } else { resample(&{ source }, size, usage) }];
    while let Some(above) = levels.last().filter(|above| has_mips && above.size() != [1, 1]) {
        levels.push(resample(above, above.size().map(|side| (side / 2).max(1)), usage));
    }
    if let Some(mask) = mask {
        levels.iter_mut().for_each(|level| mask.restore(level));
    }
    levels
}

struct Mask {
    /// The least alpha that shows.
    threshold: usize,
    /// The share of texels that show.
    coverage: f64,
}

impl Mask {
    /// None if the cutoff lets everything or nothing pass.
    fn of(source: &Pixels, cutoff: f32) -> Option<Self> {
        let threshold = (cutoff * 255.0).ceil() as usize;
        (1..=255).contains(&threshold).then(|| Self { threshold, coverage: coverages(source)[threshold] })
    }

    fn restore(&self, level: &mut Pixels) {
        let coverages = coverages(level);
        // Of the thresholds that come equally close, the one that changes alpha least.
        let miss = |at: usize| ((coverages[at] - self.coverage).abs().to_bits(), at.abs_diff(self.threshold));
        let best = (1..=255).min_by_key(|&at| miss(at)).unwrap_or(self.threshold);
        // Two slopes keep the ends, so that what was solid or empty stays so.
        let moved: [u8; 256] = std::array::from_fn(|alpha| match alpha.checked_sub(best) {
            None => (alpha * self.threshold / best) as u8,
            Some(_) if best == 255 => u8::MAX,
            Some(excess) => (self.threshold + excess * (255 - self.threshold) / (255 - best)) as u8,
        });
        level.texels_mut().iter_mut().for_each(|texel| texel[3] = moved[usize::from(texel[3])]);
    }
}

/// For each alpha, the share of texels that reach it.
fn coverages(pixels: &Pixels) -> [f64; 256] {
    let mut counts = [0u32; 256];
    pixels.texels().iter().for_each(|texel| counts[usize::from(texel[3])] += 1);
    (0..255).rev().for_each(|alpha| counts[alpha] += counts[alpha + 1]);
    counts.map(|count| f64::from(count) / pixels.texels().len() as f64)
}
