//! Finds the YUV 4:2:0 planes that the decoder turns into the closest RGB, by weighted least squares.

use std::array::from_fn;

use rayon::prelude::*;

use crate::Pixels;

/// The change in red, green and blue for a step of Y, and for steps of U and V (ITU-R BT.601, limited range).
const RGB_PER_Y: f32 = 1.164_4;
const RGB_PER_CHROMA: [[f32; 3]; 2] = [[0.0, -0.391_8, 2.017_2], [1.596, -0.813, 0.0]];
pub(super) const CHROMA_PER_RGB: [[f32; 3]; 2] = [[-0.148_2, -0.291, 0.439_2], [0.439_2, -0.367_8, -0.071_4]];

/// The weighted squared error of RGB, rewritten as a sum of three squares.
///
/// The planes are coded in turn: the minor chroma plane, the major one, and luma. Each makes up for the errors of the
/// earlier ones as far as it can, so a plane's weight is only that of the error which remains. With two weighted
/// channels nothing remains of the minor plane's error, and with one nothing remains of either chroma plane's. Such a
/// plane then gets no levels, and stays constant.
pub(super) struct ColorMetric {
    /// The weights of red, green and blue, which add up to 1.
    pub(super) channels: [f32; 3],
    pub(super) luma: f32,
    /// The weights of U and V.
    pub(super) chroma: [f32; 2],
    /// The index of the major chroma plane.
    pub(super) major: usize,
    /// The change in the major plane that makes up for lowering the minor plane by 1.
    pub(super) coupling: f32,
    /// The change in red, green and blue for a step of U and of V, after luma has made up for it.
    pub(super) residual_rgb: [[f32; 3]; 2],
}

impl ColorMetric {
    pub(super) fn new([red, green, blue, _]: [f32; 4]) -> Self {
        let total = red + green + blue;
        let channels = if total > 0.0 { [red, green, blue] } else { [1.0 / 3.0; 3] };
        // Luma cancels the weighted mean of the change in RGB, which leaves the covariance.
        let residual_rgb = RGB_PER_CHROMA.map(|change| change.map(|value| value - dot(channels, change)));
        let covariance =
            |a: usize, b: usize| total * dot(channels, from_fn(|at| residual_rgb[a][at] * residual_rgb[b][at]));
        let mut chroma = [covariance(0, 0), covariance(1, 1)];
        let major = usize::from(chroma[1] > chroma[0]);
        let coupling = if chroma[major] > 1e-6 { covariance(0, 1) / chroma[major] } else { 0.0 };
        chroma[1 - major] = (chroma[1 - major] - coupling * covariance(0, 1)).max(0.0);
        Self { channels, luma: total * RGB_PER_Y * RGB_PER_Y, chroma, major, coupling, residual_rgb }
    }

    /// Returns the major and the minor chroma of a texel, scaled so that a squared distance is a weighted error.
    #[inline(always)]
    pub(super) fn weighted_chroma(&self, [red, green, blue, _]: [u8; 4]) -> [f32; 2] {
        let (major, minor) = (self.major, 1 - self.major);
        let chroma = CHROMA_PER_RGB.map(|row| dot(row, [red.into(), green.into(), blue.into()]));
        let compensated = chroma[major] + self.coupling * chroma[minor];
        [compensated * self.chroma[major].sqrt(), chroma[minor] * self.chroma[minor].sqrt()]
    }
}

#[inline(always)]
fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The samples that a pass aims for. The last row and column are repeated to fill whole macroblocks.
pub(super) struct Plane<T> {
    width: usize,
    samples: Vec<T>,
}

impl<T: bytemuck::Pod + Send> Plane<T> {
    /// Creates a plane of `size`, padded to a multiple of `side`. `fill` writes the row with a given index.
    fn new([width, height]: [usize; 2], side: usize, fill: impl Fn(usize, &mut [T]) + Sync) -> Self {
        let padded_width = width.next_multiple_of(side);
        let mut samples = bytemuck::zeroed_vec(padded_width * height.next_multiple_of(side));
        samples.par_chunks_mut(padded_width).with_min_len(16).enumerate().for_each(|(y, row): (_, &mut [T])| {
            let (inside, padding) = row.split_at_mut(width);
            fill(y.min(height - 1), inside);
            padding.fill(inside[width - 1]);
        });
        Self { width: padded_width, samples }
    }

    /// Returns the part of row `y` that lies in a `column` of macroblocks with this `SIDE`.
    #[inline(always)]
    pub(super) fn row<const SIDE: usize>(&self, column: usize, y: usize) -> &[T; SIDE] {
        &self.samples[y * self.width..].as_chunks().0[column]
    }
}

/// The distances of the chroma filter's taps from the two texels that a sample covers. The taps between are near zero.
const TAP_DISTANCES: [usize; 5] = [0, 1, 2, 4, 6];
/// The taps on one side add up to this.
const TAP_SUM: i16 = 32;

/// Returns the taps of the filter whose result, after the decoder's bilinear enlargement, is closest to its input.
///
/// The two sets solve the normal equations for an error that is seen in the base level and in the first mip level.
fn chroma_taps(base_level_weight: f32) -> [i16; 5] {
    const BASE: [f32; 5] = [42.0, 1.0, -15.0, 6.0, -2.0];
    const MIP: [f32; 5] = [45.0, -8.0, -7.0, 2.0, 0.0];
    // Coarser levels weigh low frequencies, which both filters pass, so the base level counts for more than its ratio.
    let blend = (1.4 * base_level_weight).min(1.0);
    let mut taps = from_fn(|at| (MIP[at] + blend * (BASE[at] - MIP[at])).round() as i16);
    taps[0] = TAP_SUM - taps[1..].iter().sum::<i16>();
    taps
}

/// Returns U and V at half the size. `base_level_weight` is the ratio of the error that is seen without mip levels.
pub(super) fn chroma_planes(pixels: &Pixels, base_level_weight: f32) -> Plane<[f32; 2]> {
    const MARGIN: usize = 8;
    const SCALE: f32 = 1.0 / (4 * TAP_SUM * TAP_SUM) as f32;
    let taps = chroma_taps(base_level_weight);
    let [width, height] = pixels.size().map(|side| side as usize);
    Plane::new([width.div_ceil(2), height.div_ceil(2)], 8, |y, row: &mut [[f32; 2]]| {
        let mut sums = vec![[0i16; 4]; width];
        for (distance, tap) in TAP_DISTANCES.into_iter().zip(taps) {
            let rows = [(2 * y).saturating_sub(distance), (2 * y + 1 + distance).min(height - 1)];
            let [above, below] = rows.map(|y| pixels.row(y).as_flattened());
            for ((sum, &above), &below) in sums.as_flattened_mut().iter_mut().zip(above).zip(below) {
                *sum += tap * (i16::from(above) + i16::from(below));
            }
        }
        let mut chroma = vec![[0.0; 2]; width + 2 * MARGIN];
        for (chroma, sum) in chroma[MARGIN..].iter_mut().zip(&sums) {
            let rgb = [sum[0].into(), sum[1].into(), sum[2].into()];
            *chroma = [dot(CHROMA_PER_RGB[0], rgb), dot(CHROMA_PER_RGB[1], rgb)];
        }
        let (first, last) = (chroma[MARGIN], chroma[MARGIN + width - 1]);
        chroma[..MARGIN].fill(first);
        chroma[MARGIN + width..].fill(last);
        for (sample, window) in row.iter_mut().zip(chroma.windows(2 * MARGIN + 1).step_by(2)) {
            let mut sum = [0.0; 2];
            for (distance, tap) in TAP_DISTANCES.into_iter().zip(taps) {
                let (left, right) = (window[MARGIN - distance], window[MARGIN + 1 + distance]);
                sum = from_fn(|plane| sum[plane] + f32::from(tap) * (left[plane] + right[plane]));
            }
            *sample = sum.map(|sum| sum * SCALE + 128.0);
        }
    })
}

/// Returns the luma that is closest to the image together with the decoded chroma.
///
/// `decoded` returns the chroma samples for a plane, a column of macroblocks and a row of samples.
pub(super) fn luma_plane<'a>(
    pixels: &Pixels,
    metric: &ColorMetric,
    decoded: impl Fn(usize, usize, usize) -> &'a [u8; 8] + Sync,
) -> Plane<f32> {
    let size = pixels.size().map(|side| side as usize);
    Plane::new(size, 16, |y, row: &mut [f32]| {
        let [u, v] = [0, 1].map(|plane| enlarged_row(size, y, |column, y| decoded(plane, column, y)));
        let chroma = u.as_flattened().iter().zip(v.as_flattened());
        for ((luma, &texel), (&u, &v)) in row.iter_mut().zip(pixels.row(y)).zip(chroma) {
            *luma = best_luma(texel, [u, v], metric.channels);
        }
    })
}

/// Returns row `y` of a chroma plane as the decoder enlarges it for an image of `size`, in pairs and centred on zero.
fn enlarged_row<'a>(
    [width, height]: [usize; 2],
    y: usize,
    decoded: impl Fn(usize, usize) -> &'a [u8; 8],
) -> Vec<[f32; 2]> {
    let near = y / 2;
    let far = if y.is_multiple_of(2) { near.saturating_sub(1) } else { (near + 1).min((height - 1) / 2) };
    // The row has a margin of one sample on each side.
    let mut row = vec![0.0; width.div_ceil(16) * 8 + 2];
    for (column, samples) in row[1..].as_chunks_mut::<8>().0.iter_mut().enumerate() {
        let (near, far) = (decoded(column, near), decoded(column, far));
        *samples = from_fn(|x| 0.75 * f32::from(near[x]) + 0.25 * f32::from(far[x]) - 128.0);
    }
    row[0] = row[1];
    row[width.div_ceil(2) + 1] = row[width.div_ceil(2)];
    let pair = |((left, own), right): ((&f32, &f32), &f32)| [0.75 * own + 0.25 * left, 0.75 * own + 0.25 * right];
    row.iter().zip(&row[1..]).zip(&row[2..]).map(pair).collect()
}

#[inline(always)]
fn best_luma(texel: [u8; 4], [u, v]: [f32; 2], weights: [f32; 3]) -> f32 {
    // Shifts vectorize where loads of single bytes do not.
    let rgb: [f32; 3] = from_fn(|channel| (i32::from_le_bytes(texel) >> (8 * channel) & 0xff) as f32);
    let wanted: [f32; 3] = from_fn(|at| rgb[at] - RGB_PER_CHROMA[0][at] * u - RGB_PER_CHROMA[1][at] * v);
    let mean = dot(weights, wanted);
    // The decoder clamps, so a channel at the end of its range may overshoot. It keeps a trace of its weight, in case
    // all channels do.
    let is_clamped = |at: usize| (rgb[at] > 250.0) & (mean > wanted[at]) | (rgb[at] < 5.0) & (mean < wanted[at]);
    let weights: [f32; 3] = from_fn(|at| if is_clamped(at) { weights[at] / 1024.0 } else { weights[at] });
    let mean = dot(weights, wanted) / (weights[0] + weights[1] + weights[2]);
    (16.0 + mean * (1.0 / RGB_PER_Y)).clamp(0.0, 255.0)
}
