//! Shrinks an image so that a GPU's filtering of the result comes closest to its filtering of the source.
//!
//! A GPU makes mip levels with a box filter, so an image that is shrunk with the same filter looks identical wherever the
//! source was minified at least as much. Where the result is magnified, bilinear filtering blurs it. A sharpening filter
//! with the opposite second moment makes up for that.

use rayon::prelude::*;

use crate::pixels::mean_of_four;
use crate::resample::{Filter, resample};
use crate::srgb::{TO_LINEAR, srgb_from_linear};
use crate::{Alpha, Class, Pixels, Usage};

/// Bilinear magnification and the box filter together blur by twice this variance, in squared texels.
const MAGNIFIED_SHARPNESS: f32 = 0.125;
/// A box filter that does not fit the source's texels adds twice this variance, in squared source texels.
const MISALIGNED_SHARPNESS: f32 = 1.0 / 12.0;
/// One parallel task produces at least this many rows.
const BAND_ROWS: usize = 16;

/// Returns the next mip level as a GPU generates it, with a box filter that works in linear light if `is_srgb` is set.
pub fn halve(source: &Pixels, is_srgb: bool) -> Pixels {
    let size = source.size().map(|side| (side / 2).max(1));
    let [columns, rows] = [0, 1].map(|axis| {
        let [from, to] = [source.size()[axis], size[axis]].map(|side| side as usize);
        let first = |texel: usize| ((2 * texel + 1) * from - to) / (2 * to);
        Vec::from_iter((0..to).map(|texel| [first(texel), (first(texel) + 1).min(from - 1)]))
    });
    let to_linear = &*TO_LINEAR;
    let mut texels = vec![[0u8; 4]; columns.len() * rows.len()];
    texels.par_chunks_mut(columns.len()).zip(rows).with_min_len(BAND_ROWS).for_each(|(row, sources)| {
        let [upper, lower] = sources.map(|y| source.row(y));
        for (texel, &[left, right]) in row.iter_mut().zip(&columns) {
            let four = [upper[left], upper[right], lower[left], lower[right]];
            *texel = mean_of_four(four);
            // Equal texels, which most masks and unsampled areas have, need no conversion.
            if is_srgb && four != [four[0]; 4] {
                for (channel, byte) in texel[..3].iter_mut().enumerate() {
                    *byte = srgb_from_linear(
                        four.iter().map(|texel| to_linear[usize::from(texel[channel])]).sum::<f32>() / 4.0,
                    );
                }
            }
        }
    });
    Pixels::new(size, texels)
}

/// Shrinks `source` to `size`. `magnification` is the mean ratio of a texel's area that one pixel leaves unfilled on the
/// screen, from 0 for a result that is always minified to 1 for one that is greatly magnified.
pub fn shrink(source: &Pixels, size: [u32; 2], usage: &Usage, magnification: f32) -> Pixels {
    if source.size() == size {
        return source.clone();
    }
    let is_srgb = usage.class == Class::Color;
    let mut level: Option<Pixels> = None;
    // Halving is much faster than a general filter, and exact as long as the sides are even.
    while let current = level.as_ref().unwrap_or(source)
        && (0..2).all(|axis| current.size()[axis].is_multiple_of(2) && current.size()[axis] >= 2 * size[axis])
    {
        level = Some(halve(current, is_srgb));
    }
    let last = level.as_ref().unwrap_or(source);
    let mut sharpness = MAGNIFIED_SHARPNESS * magnification;
    if last.size() == size {
        return sharpen(last, sharpness, usage);
    }
    let scale = size[0] as f32 / last.size()[0] as f32;
    sharpness += MISALIGNED_SHARPNESS * (scale * scale).min(1.0);
    // A GPU neither renormalizes normals nor weighs colours by alpha.
    let plain = Usage { class: if is_srgb { Class::Color } else { Class::Data }, alpha: Alpha::Data, ..*usage };
    sharpen(&resample(last, size, &plain, Filter::Box), sharpness, usage)
}

/// Applies the filter `[-amount, 1 + 2·amount, -amount]` along both axes. It works on the stored levels, since in linear
/// light it would draw dark halos.
fn sharpen(source: &Pixels, amount: f32, usage: &Usage) -> Pixels {
    const MIN_AMOUNT: f32 = 0.01;
    let mut sharpened = source.clone();
    if amount < MIN_AMOUNT {
        return sharpened;
    }
    let [width, height] = source.size().map(|side| side as usize);
    let filter = |before: f32, centre: f32, after: f32| centre + amount * (2.0 * centre - before - after);
    let rows = sharpened.texels_mut().par_chunks_mut(width).enumerate().with_min_len(BAND_ROWS);
    rows.for_each_init(Vec::new, |line, (y, row)| {
        let [above, centre, below] =
            [-1, 0, 1].map(|by| source.row(usage.wrap[1].apply(y as isize + by, height)).as_flattened());
        line.clear();
        line.resize(4, 0.0);
        line.extend(above.iter().zip(centre).zip(below).map(|((&a, &c), &b)| filter(a.into(), c.into(), b.into())));
        let [left, right] = [-1, width as isize].map(|x| 4 * (usage.wrap[0].apply(x, width) + 1));
        line.extend_from_within(right..right + 4);
        line.copy_within(left..left + 4, 0);
        for (byte, ((&a, &c), &b)) in row.as_flattened_mut().iter_mut().zip(line.iter().zip(&line[4..]).zip(&line[8..]))
        {
            *byte = (filter(a, c, b) + 0.5) as u8;
        }
    });
    sharpened
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stripes(size: [u32; 2], period: u32, levels: [u8; 2]) -> Pixels {
        let texel = |at: u32| [levels[(at % size[0] / period % 2) as usize]; 4];
        Pixels::new(size, (0..size[0] * size[1]).map(texel).collect())
    }

    #[test]
    fn colours_are_averaged_in_linear_light_and_data_as_it_is() {
        let source = stripes([4, 3], 1, [0, 255]);
        assert_eq!(halve(&source, true).texels(), [[188, 188, 188, 128]; 2]);
        assert_eq!(halve(&source, false).texels(), [[128; 4]; 2]);
    }

    #[test]
    fn only_a_result_that_is_magnified_gets_sharpened() {
        let source = stripes([16, 4], 4, [100, 140]);
        let usage = Usage::new(Class::Data);
        assert_eq!(shrink(&source, [8, 2], &usage, 0.0), halve(&source, false));
        assert_eq!(shrink(&source, [8, 2], &usage, 1.0), stripes([8, 2], 2, [95, 145]));
        assert_eq!(shrink(&stripes([16, 4], 4, [90, 90]), [12, 3], &usage, 1.0), stripes([12, 3], 1, [90, 90]));
    }
}
