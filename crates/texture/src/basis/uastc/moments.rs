//! The covariance of a block's texels, which gives its principal axis and ranks the ways to split it.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::modes::PARTITIONS;
use crate::basis::lanes::{Best, Floats, Plane, TEXELS, array_of, splat, square, sum};

/// Quantizing to four weights leaves this ratio of the variance along a line as error.
const QUANTIZATION_ERROR_RATIO: f32 = 0.045;

/// The sums of the channels and of their pairwise products. Both are exact.
#[derive(Clone, Copy)]
pub(super) struct Moments<S: Simd, const C: usize> {
    sums: [Floats<S>; C],
    /// Only the lower triangle is used.
    products: [[Floats<S>; C]; C],
}

/// The scatter matrix: the sums of the products of the deviations from the mean.
#[derive(Clone, Copy)]
pub(super) struct Scatter<S: Simd, const C: usize>([[Floats<S>; C]; C]);

impl<S: Simd, const C: usize> Moments<S, C> {
    /// Accumulates the texels whose bit is set in `subset`.
    #[inline(always)]
    pub(super) fn of(simd: S, texels: &[Plane<S>; C], mut subset: u16) -> Self {
        let mut moments = Self { sums: [splat(simd, 0.0); C], products: [[splat(simd, 0.0); C]; C] };
        while subset != 0 {
            let texel = array_of!(channel in C => texels[channel][subset.trailing_zeros() as usize % TEXELS]);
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
            sums: array_of!(row in C => self.sums[row] - part.sums[row]),
            products: array_of!(row in C => array_of!(column in C => self.products[row][column] - part.products[row][column])),
        }
    }

    /// Returns the mean and the scatter matrix, given the reciprocal of the number of texels.
    #[inline(always)]
    pub(super) fn centred(&self, inverse_count: Floats<S>) -> ([Floats<S>; C], Scatter<S, C>) {
        let mean = array_of!(row in C => self.sums[row] * inverse_count);
        let scatter = array_of!(row in C => array_of!(column in C => {
            let high = row.max(column);
            let low = row.min(column);
            self.products[high][low] - self.sums[high] * mean[low]
        }));
        (mean, Scatter(scatter))
    }
}

impl<S: Simd, const C: usize> Scatter<S, C> {
    /// Returns the trace, which is the squared error of replacing every texel with the mean.
    #[inline(always)]
    pub(super) fn total(&self) -> Floats<S> {
        sum!(row in C => self.0[row][row])
    }

    /// Returns the principal axis, found by power iteration, or zero if all texels are equal.
    #[inline(always)]
    pub(super) fn axis(&self) -> [Floats<S>; C] {
        let mut widest = Best::new(self.0[0][0].token());
        for row in 0..C {
            widest.consider(-self.0[row][row], self.0[row]);
        }
        let mut axis = widest.values;
        let scale = (self.total() + 1e-3).recip();
        for _ in 0..3 {
            axis = array_of!(row in C => sum!(column in C => self.0[row][column] * axis[column]) * scale);
        }
        let scale = (sum!(row in C => square(axis[row])) + 1e-12).sqrt().recip();
        array_of!(row in C => axis[row] * scale)
    }

    /// Estimates the error of one line through all channels except `excluded`. A line is useful only if one eigenvalue
    /// dominates, and then the Frobenius norm is close to that eigenvalue.
    #[inline(always)]
    fn line_error(&self, excluded: Option<usize>) -> Floats<S> {
        let mut total = splat(self.0[0][0].token(), 0.0);
        let mut squares = splat(self.0[0][0].token(), 0.0);
        for row in 0..C {
            for column in 0..row + 1 {
                if excluded != Some(row) && excluded != Some(column) {
                    squares += square(self.0[row][column]) * if row == column { 1.0 } else { 2.0 };
                }
            }
            if excluded != Some(row) {
                total += self.0[row][row];
            }
        }
        total - squares.sqrt() * (1.0 - QUANTIZATION_ERROR_RATIO)
    }
}

/// The two candidates with the lowest estimated errors.
pub(super) type Ranking<S> = [Best<S, 1>; 2];

#[inline(always)]
fn rank<S: Simd>(ranking: &mut Ranking<S>, error: Floats<S>, candidate: usize) {
    let [first, second] = ranking;
    let candidate = splat(error.token(), candidate as f32);
    second.consider(error.max(first.cost), [error.simd_lt(first.cost).select(first.values[0], candidate)]);
    first.consider(error, [candidate]);
}

/// Ranks the [`PARTITIONS`] by the estimated error of a line through each subset.
#[simd]
pub(super) fn rank_partitions<S: Simd, const C: usize>(simd: S, texels: &[Plane<S>; C]) -> Ranking<S> {
    let whole = Moments::of(simd, texels, u16::MAX);
    let mut ranking = [Best::new(simd); 2];
    for (index, pattern) in PARTITIONS.into_iter().enumerate() {
        let smaller = if pattern.count_ones() < 8 { pattern } else { !pattern };
        let part = Moments::of(simd, texels, smaller);
        let count = smaller.count_ones() as f32;
        let (_, first) = part.centred(splat(simd, 1.0 / count));
        let (_, second) = whole.without(&part).centred(splat(simd, 1.0 / (16.0 - count)));
        rank(&mut ranking, first.line_error(None) + second.line_error(None), index);
    }
    ranking
}

/// Ranks the channels by the estimated error if they get the second weight plane.
#[inline(always)]
pub(super) fn rank_channels<S: Simd, const C: usize>(simd: S, scatter: &Scatter<S, C>) -> Ranking<S> {
    let mut ranking = [Best::new(simd); 2];
    for channel in 0..C {
        rank(
            &mut ranking,
            scatter.line_error(Some(channel)) + scatter.0[channel][channel] * QUANTIZATION_ERROR_RATIO,
            channel,
        );
    }
    ranking
}
