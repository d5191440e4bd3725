//! Replaces the texels that no surface samples with values that take few bytes.
//!
//! This is the pull-push algorithm of Gortler, Grzeszczuk, Szeliski and Cohen, "The Lumigraph", 1996, with one change:
//! each mip level that is seen keeps a gutter of its own. The image thus blurs with the distance from a UV island, and
//! the mip levels that a GPU makes of it stay close to those of the source.

use std::array::from_fn;

use rayon::prelude::*;

use crate::mask::Mask;
use crate::pixels::mean_of_four;
use crate::{Importance, Pixels, Usage};

/// A mip level keeps a gutter if at least this ratio of the error is seen through it.
const MIN_LEVEL_WEIGHT: f32 = 0.02;
/// A lossless codec stores an image of up to this many colours with a palette, which new colours could overflow.
const PALETTE_COLORS: usize = 256;
/// One parallel task handles at least this many rows.
const TASK_ROWS: usize = 32;

/// The way in which a filled texel is read from the next coarser level.
#[derive(Clone, Copy)]
enum Interpolation {
    Bilinear,
    Nearest,
}

/// Fills the unsampled texels smoothly, which suits a lossy codec.
pub(crate) fn fill(pixels: &mut Pixels, importance: &Importance, usage: &Usage) {
    fill_with(pixels, importance, usage, Interpolation::Bilinear);
}

/// Replaces each texel that is not `is_known` with a smooth blend of the known ones around it.
///
/// # Panics
///
/// Panics if there is not one flag for each texel.
pub fn fill_gaps(pixels: &mut Pixels, is_known: Vec<bool>) {
    assert_eq!(is_known.len(), pixels.texels().len(), "each texel needs a flag");
    fill_level(pixels, Mask::new(pixels.size()[0] as usize, is_known), 0, Interpolation::Bilinear);
}

/// Fills the unsampled texels with flat squares, if that leaves a lossless codec clearly less to store.
pub(crate) fn fill_flat(pixels: &mut Pixels, importance: &Importance, usage: &Usage) {
    if importance.coverage() < 1.0 && !pixels.has_at_most_colors(PALETTE_COLORS) {
        let mut filled = pixels.clone();
        fill_with(&mut filled, importance, usage, Interpolation::Nearest);
        if filled.has_at_most_details(pixels.details_by_row().sum::<usize>() / 10 * 9) {
            *pixels = filled;
        }
    }
}

fn fill_with(pixels: &mut Pixels, importance: &Importance, usage: &Usage, interpolation: Interpolation) {
    if importance.coverage() < 1.0 {
        let coarsest = importance.levels().iter().rposition(|&weight| weight >= MIN_LEVEL_WEIGHT);
        let gutters = 1 + coarsest.filter(|_| usage.has_mips).unwrap_or(0);
        // Quantized UVs and multisampling both read slightly outside a triangle.
        fill_level(pixels, importance.sampled(pixels.size()).dilated(), gutters, interpolation);
    }
}

/// Fills one level from the next coarser one. `gutters` counts the levels, from this one on, that keep a gutter.
fn fill_level(pixels: &mut Pixels, sampled: Mask, gutters: usize, interpolation: Interpolation) {
    let kept = if gutters > 0 { sampled.dilated() } else { sampled.clone() };
    if kept.is_full() || pixels.size() == [1, 1] {
        return;
    }
    let (mut coarser, known) = match gutters {
        0 | 1 => (halved(pixels, Some(&kept)), kept.halved()),
        _ => (halved(pixels, None), sampled.halved()),
    };
    fill_level(&mut coarser, known, gutters.saturating_sub(1), interpolation);

    let width = pixels.size()[0] as usize;
    pixels.texels_mut().par_chunks_mut(width).enumerate().with_min_len(TASK_ROWS).for_each(|(y, row)| {
        for (x, (texel, _)) in row.iter_mut().zip(kept.row(y)).enumerate().filter(|(_, (_, is_kept))| !**is_kept) {
            *texel = match interpolation {
                Interpolation::Bilinear => coarser.doubled_at(x, y),
                Interpolation::Nearest => coarser.row(y / 2)[x / 2],
            };
        }
    });
}

/// Returns the mean of each square of 2×2. With a mask, only the texels in it count.
fn halved(pixels: &Pixels, mask: Option<&Mask>) -> Pixels {
    let [width, height] = pixels.size().map(|side| side as usize);
    let all = vec![true; width];
    let mut texels = vec![[0; 4]; width.div_ceil(2) * height.div_ceil(2)];
    texels.par_chunks_mut(width.div_ceil(2)).enumerate().with_min_len(TASK_ROWS).for_each(|(y, row)| {
        let rows = [2 * y, (2 * y + 1).min(height - 1)];
        let [upper, lower] = rows.map(|y| pixels.row(y));
        let [upper_flags, lower_flags] = rows.map(|y| mask.map_or(&all[..], |mask| mask.row(y)));
        for (x, texel) in row.iter_mut().enumerate() {
            let [left, right] = [2 * x, (2 * x + 1).min(width - 1)];
            let counts = [upper_flags[left], upper_flags[right], lower_flags[left], lower_flags[right]];
            *texel = mean_of_counted([upper[left], upper[right], lower[left], lower[right]], counts);
        }
    });
    Pixels::new(pixels.size().map(|side| side.div_ceil(2)), texels)
}

#[inline]
fn mean_of_counted(texels: [[u8; 4]; 4], counts: [bool; 4]) -> [u8; 4] {
    let counted = || texels.iter().zip(counts).filter_map(|(texel, counts)| counts.then_some(texel));
    match counted().count() as u16 {
        0 => [0; 4],
        4 => mean_of_four(texels),
        count => from_fn(|channel| {
            ((counted().map(|texel| u16::from(texel[channel])).sum::<u16>() + count / 2) / count) as u8
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Class;

    /// Returns a row that alternates between two greys, which are dark up to texel 20 and bright from there on.
    fn stripes() -> Pixels {
        Pixels::new([128, 1], (0..128).map(|x| [x % 2 * 20 + if x < 20 { 40 } else { 200 }; 4]).collect())
    }

    fn filled(levels: [f32; Importance::LEVELS]) -> Vec<u8> {
        let importance = Importance::new([8, 1], (0..8).map(|cell| f32::from(u8::from(cell == 0))).collect());
        let mut pixels = stripes();
        fill(&mut pixels, &importance.with_levels(levels), &Usage::new(Class::Color));
        pixels.texels().iter().map(|texel| texel[0]).collect()
    }

    #[test]
    fn a_gutter_stays_on_both_sides_and_the_rest_is_smooth() {
        let greys = filled([1.0, 0.0, 0.0, 0.0]);
        assert_eq!((&greys[14..18], &greys[126..]), (&[40, 60, 40, 60][..], &[200, 220][..]));
        assert!(greys[18..126].array_windows().all(|[a, b]| a.abs_diff(*b) < 16), "{greys:?}");
        assert!(greys[18..32].iter().all(|grey| (40..80).contains(grey)), "{greys:?}");
    }

    #[test]
    fn a_level_that_is_seen_keeps_a_wider_gutter_without_its_detail() {
        let greys = filled([1.0; Importance::LEVELS]);
        assert!(greys[24..32].iter().all(|grey| (175..200).contains(grey)), "{greys:?}");
    }
}
