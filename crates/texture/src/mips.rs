//! Resizes an image and builds its mip chain.
//!
//! Filtering moves alpha towards its mean, so an alpha-tested image thins out or fills in with distance. The alpha of
//! each level is therefore rescaled to preserve coverage, as in Castaño, "Computing Alpha Mipmaps", 2010.

use crate::resample::{Filter, resample};
use crate::{Alpha, Class, Pixels, Usage, halve};

/// Returns `source` resized to `size`.
pub(crate) fn resized(source: &Pixels, size: [u32; 2], usage: &Usage) -> Pixels {
    let mut resized = resample(source, size, usage, Filter::CatmullRom);
    if let Some(test) = AlphaTest::of(source, usage) {
        test.restore_coverage(&mut resized);
    }
    resized
}

/// Returns `base`, followed by its mip levels down to 1×1 if the sampler reads them.
///
/// A GPU makes the levels of a PNG or a JPEG with a box filter, so that filter keeps the look of the source.
pub(crate) fn levels(base: Pixels, usage: &Usage) -> Vec<Pixels> {
    let test = AlphaTest::of(&base, usage);
    // A box filter leaves too few distinct values of a mask's alpha to restore its coverage.
    let filter = if test.is_some() { Filter::CatmullRom } else { Filter::Box };
    let is_plain_mean = usage.class != Class::Normal && matches!(usage.alpha, Alpha::Unused | Alpha::Data);
    let mut levels = vec![base];
    while let Some(previous) = levels.last().filter(|previous| usage.has_mips && previous.size() != [1, 1]) {
        levels.push(match is_plain_mean && previous.size().iter().all(|side| side % 2 == 0) {
            true => halve(previous, usage.class == Class::Color),
            false => resample(previous, previous.size().map(|side| (side / 2).max(1)), usage, filter),
        });
    }
    if let Some(test) = test {
        levels[1..].iter_mut().for_each(|level| test.restore_coverage(level));
    }
    levels
}

struct AlphaTest {
    /// The lowest alpha byte that passes the alpha test.
    threshold: usize,
    /// The ratio of texels that pass the alpha test.
    coverage: f64,
}

impl AlphaTest {
    /// Measures the coverage of `source`. Returns `None` unless a cutoff passes some alpha values and fails others.
    fn of(source: &Pixels, usage: &Usage) -> Option<Self> {
        let Alpha::Mask(cutoff) = usage.alpha else { return None };
        let threshold = (cutoff * 255.0).ceil() as usize;
        (1..=255).contains(&threshold).then(|| Self { threshold, coverage: coverages(source)[threshold] })
    }

    fn restore_coverage(&self, level: &mut Pixels) {
        let coverages = coverages(level);
        // Among thresholds with equally good coverage, the one that changes alpha least wins.
        let error = |i: usize| ((coverages[i] - self.coverage).abs().to_bits(), i.abs_diff(self.threshold));
        let best = (1..=255).min_by_key(|&i| error(i)).unwrap_or(self.threshold);
        // The mapping is linear on each side of the threshold, so fully opaque and fully transparent texels are
        // unchanged.
        let remap: [u8; 256] = std::array::from_fn(|alpha| match alpha.checked_sub(best) {
            None => (alpha * self.threshold / best) as u8,
            Some(_) if best == 255 => u8::MAX,
            Some(excess) => (self.threshold + excess * (255 - self.threshold) / (255 - best)) as u8,
        });
        level.texels_mut().iter_mut().for_each(|texel| texel[3] = remap[usize::from(texel[3])]);
    }
}

/// Returns, for each alpha byte, the ratio of texels whose alpha is at least that.
fn coverages(pixels: &Pixels) -> [f64; 256] {
    let mut counts = [0u32; 256];
    pixels.texels().iter().for_each(|texel| counts[usize::from(texel[3])] += 1);
    (0..255).rev().for_each(|alpha| counts[alpha] += counts[alpha + 1]);
    counts.map(|count| f64::from(count) / pixels.texels().len() as f64)
}
