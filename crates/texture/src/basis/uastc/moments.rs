//! How the texels of a block spread in colour space, and what that says about the ways to split it.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::modes::PATTERNS;
use crate::basis::lanes::{Cheapest, Floats, Plane, TEXELS, all, each, square, sum};

/// What rounding to four weights leaves of the spread along a line.
const ROUNDING_SHARE: f32 = 0.045;

/// The sums of the channels and of their products. Both are exact.
#[derive(Clone, Copy)]
pub(super) struct Moments<S: Simd, const C: usize> {
    sums: [Floats<S>; C],
    /// Only the lower triangle is used.
    products: [[Floats<S>; C]; C],
}

/// The sums of the products of the distances from the mean.
#[derive(Clone, Copy)]
pub(super) struct Scatter<S: Simd, const C: usize>([[Floats<S>; C]; C]);

impl<S: Simd, const C: usize> Moments<S, C> {
    /// Of the texels that have a bit in `subset`.
    #[inline(always)]
    pub(super) fn of(simd: S, texels: &[Plane<S>; C], mut subset: u16) -> Self {
        let mut moments = Self { sums: [all(simd, 0.0); C], products: [[all(simd, 0.0); C]; C] };
        while subset != 0 {
            let texel = each!(channel in C => texels[channel][subset.trailing_zeros() as usize % TEXELS]);
            for row in 0..C {
                moments.sums[row] += texel[row];
                for column in 0..row + 1 {
                    moments.products[row][column] = texel[row].mul_add(texel[column], moments.products[row][column]);
                }
            }
            subset &= subset - 1;
        }
        moments
    }

    #[inline(always)]
    fn without(&self, part: &Self) -> Self {
        Self {
            sums: each!(row in C => self.sums[row] - part.sums[row]),
            products: each!(row in C => each!(column in C => self.products[row][column] - part.products[row][column])),
        }
    }

    /// The mean and the scatter of the texels, given one over their number.
    #[inline(always)]
    pub(super) fn centred(&self, share: Floats<S>) -> ([Floats<S>; C], Scatter<S, C>) {
        let mean = each!(row in C => self.sums[row] * share);
        let scatter = each!(row in C => each!(column in C => {
            let high = row.max(column);
            let low = row.min(column);
            self.products[high][low] - self.sums[high] * mean[low]
        }));
        (mean, Scatter(scatter))
    }
}

impl<S: Simd, const C: usize> Scatter<S, C> {
    /// The squared error of giving every texel the mean.
    #[inline(always)]
    pub(super) fn total(&self) -> Floats<S> {
        sum!(row in C => self.0[row][row])
    }

    /// The direction of the greatest spread by power iteration, or zero if there is none.
    #[inline(always)]
    pub(super) fn axis(&self) -> [Floats<S>; C] {
        let mut widest = Cheapest::new(self.0[0][0].token());
        for row in 0..C {
            widest.offer(-self.0[row][row], self.0[row]);
        }
        let mut axis = widest.values;
        let scale = (self.total() + 1e-3).recip();
        for _ in 0..3 {
            axis = each!(row in C => sum!(column in C => self.0[row][column] * axis[column]) * scale);
        }
        let scale = (sum!(row in C => square(axis[row])) + 1e-12).sqrt().recip();
        each!(row in C => axis[row] * scale)
    }

    /// About the error of one line through all channels but `apart`. Where one eigenvalue stands out, as it must for a
    /// line to be of use, the Frobenius norm is close to it.
    #[inline(always)]
    fn line_error(&self, apart: Option<usize>) -> Floats<S> {
        let mut total = all(self.0[0][0].token(), 0.0);
        let mut squares = all(self.0[0][0].token(), 0.0);
        for row in 0..C {
            for column in 0..row + 1 {
                if apart != Some(row) && apart != Some(column) {
                    squares += square(self.0[row][column]) * if row == column { 1.0 } else { 2.0 };
                }
            }
            if apart != Some(row) {
                total += self.0[row][row];
            }
        }
        total - squares.sqrt() * (1.0 - ROUNDING_SHARE)
    }
}

/// The two most promising of some choices, with their estimated errors.
pub(super) type Ranking<S> = [Cheapest<S, 1>; 2];

#[inline(always)]
fn rank<S: Simd>(ranking: &mut Ranking<S>, error: Floats<S>, choice: usize) {
    let [first, second] = ranking;
    let choice = all(error.token(), choice as f32);
    second.offer(error.max(first.cost), [error.simd_lt(first.cost).select(first.values[0], choice)]);
    first.offer(error, [choice]);
}

/// Ranks the [`PATTERNS`].
#[simd]
pub(super) fn rank_patterns<S: Simd, const C: usize>(simd: S, texels: &[Plane<S>; C]) -> Ranking<S> {
    let whole = Moments::of(simd, texels, u16::MAX);
    let mut ranking = [Cheapest::new(simd); 2];
    for (index, pattern) in PATTERNS.into_iter().enumerate() {
        let smaller = if pattern.count_ones() < 8 { pattern } else { !pattern };
        let part = Moments::of(simd, texels, smaller);
        let count = smaller.count_ones() as f32;
        let (_, own) = part.centred(all(simd, 1.0 / count));
        let (_, other) = whole.without(&part).centred(all(simd, 1.0 / (16.0 - count)));
        rank(&mut ranking, own.line_error(None) + other.line_error(None), index);
    }
    ranking
}

/// Ranks the channels by what they gain from weights of their own.
#[inline(always)]
pub(super) fn rank_channels<S: Simd, const C: usize>(simd: S, scatter: &Scatter<S, C>) -> Ranking<S> {
    let mut ranking = [Cheapest::new(simd); 2];
    for channel in 0..C {
        rank(&mut ranking, scatter.line_error(Some(channel)) + scatter.0[channel][channel] * ROUNDING_SHARE, channel);
    }
    ranking
}
