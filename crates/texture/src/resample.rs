//! Resamples an image in linear light, with a Catmull-Rom filter or a box filter.
//!
//! See Mitchell and Netravali, "Reconstruction Filters in Computer Graphics", 1988. In linear light, even the mild
//! ringing of this cubic draws a dark halo along each bright edge, so each result is clamped to the range of the source
//! texels that have positive weights.

use std::array::from_fn;
use std::collections::VecDeque;

use rayon::prelude::*;

use crate::srgb::{TO_LINEAR, srgb_from_linear};
use crate::{Alpha, Class, Pixels, Usage, Wrap};

/// One parallel task produces this many output rows.
const BAND_ROWS: usize = 32;
/// Below this alpha, a colour fades from the alpha-weighted mean to the unweighted mean, which needs no division by
/// alpha.
const MIN_UNPREMULTIPLY_ALPHA: f32 = 1.0 / 16.0;
/// A shorter vector is the mean of opposite normals, or the grey between UV islands. It has no direction to
/// renormalize.
const MIN_NORMAL_LENGTH: f32 = 0.05;

#[derive(Clone, Copy)]
pub(crate) enum Filter {
    Box,
    CatmullRom,
}

pub(crate) fn resample(source: &Pixels, size: [u32; 2], usage: &Usage, kind: Filter) -> Pixels {
    let axes = [0, 1].map(|axis| Axis::new(source.size()[axis], size[axis], usage.wrap[axis], usage, kind));
    let linear: [f32; 256] = from_fn(|byte| byte as f32 / 255.0);
    let colors = if usage.class == Class::Color { &*TO_LINEAR } else { &linear };
    let load = |texel: [u8; 4]| {
        let [red, green, blue, alpha] = texel.map(usize::from);
        [colors[red], colors[green], colors[blue], linear[alpha]]
    };
    let store = |[red, green, blue, alpha]: [f32; 4]| {
        let [red, green, blue] = match usage.class {
            Class::Color => [red, green, blue].map(srgb_from_linear),
            Class::Data => [red, green, blue].map(to_byte),
            Class::Normal => renormalized([red, green, blue]).map(to_byte),
        };
        [red, green, blue, to_byte(alpha)]
    };
    match usage.alpha {
        Alpha::Unused | Alpha::Data => filter(source, axes, load, store),
        Alpha::Blend | Alpha::Mask(_) => {
            filter(source, axes, |texel| with_premultiplied(load(texel)), |sums| store(unpremultiplied(sums)))
        }
    }
}

fn to_byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

fn renormalized(color: [f32; 3]) -> [f32; 3] {
    let vector = color.map(|value| 2.0 * value - 1.0);
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    if length < MIN_NORMAL_LENGTH { color } else { vector.map(|value| value * (0.5 / length) + 0.5) }
}

fn with_premultiplied([red, green, blue, alpha]: [f32; 4]) -> [f32; 8] {
    [red, green, blue, alpha, red * alpha, green * alpha, blue * alpha, 0.0]
}

/// Divides the premultiplied colour by alpha, so that transparent texels do not tint visible edges. Fully transparent
/// areas keep their unweighted colour, because texture filtering on a GPU still reads it.
fn unpremultiplied(sums: [f32; 8]) -> [f32; 4] {
    let alpha = sums[3];
    let ratio = (alpha / MIN_UNPREMULTIPLY_ALPHA).clamp(0.0, 1.0);
    let mix = |i: usize| sums[i] * (1.0 - ratio) + sums[i + 4] * ratio / alpha.max(f32::MIN_POSITIVE);
    [mix(0), mix(1), mix(2), alpha]
}

/// Applies the separable filter. Each band filters source rows horizontally as it needs them and then vertically, so
/// only a few rows of floats exist at a time.
fn filter<const N: usize>(
    source: &Pixels,
    [horizontal, vertical]: [Axis; 2],
    load: impl Fn([u8; 4]) -> [f32; N] + Sync,
    store: impl Fn([f32; N]) -> [u8; 4] + Sync,
) -> Pixels {
    let size = [&horizontal, &vertical].map(|axis| axis.kernels.len() as u32);
    let width = size[0] as usize;
    let support = horizontal.kernels[0].first..horizontal.kernels.iter().map(Kernel::end).max().unwrap_or(0);
    let columns: Vec<usize> = support.map(|x| horizontal.wrapped(x)).collect();
    let mut texels = vec![[0; 4]; width * size[1] as usize];
    texels.par_chunks_mut(width * BAND_ROWS).zip(vertical.kernels.par_chunks(BAND_ROWS)).for_each(|(band, kernels)| {
        // `window` holds the horizontally filtered rows from the first row of the current kernel up to `next`.
        let mut line = Vec::new();
        let mut window = VecDeque::new();
        let mut next = kernels[0].first;
        for (row, kernel) in band.chunks_exact_mut(width).zip(kernels) {
            for y in next..kernel.end() {
                let row = source.row(vertical.wrapped(y));
                line.clear();
                line.extend(columns.iter().map(|&x| load(row[x])));
                window.push_back(Vec::from_iter(horizontal.kernels.iter().map(|kernel| {
                    let values = &line[kernel.first.abs_diff(horizontal.kernels[0].first)..];
                    kernel.apply(|i| values[i])
                })));
            }
            next = next.max(kernel.end());
            window.drain(..window.len() - next.abs_diff(kernel.first));
            let rows = &*window.make_contiguous();
            for (x, texel) in row.iter_mut().enumerate() {
                *texel = store(kernel.apply(|i| rows[i][x]));
            }
        }
    });
    Pixels::new(size, texels)
}

/// The weights of the consecutive source texels that make one output texel. They may lie outside the image.
struct Kernel {
    first: isize,
    weights: Vec<f32>,
}

impl Kernel {
    fn end(&self) -> isize {
        self.first + self.weights.len() as isize
    }

    #[inline]
    fn apply<const N: usize>(&self, texel: impl Fn(usize) -> [f32; N]) -> [f32; N] {
        let mut sum = [0.0; N];
        let mut lowest = [f32::MAX; N];
        let mut highest = [f32::MIN; N];
        // Unlike `f32::min` and `f32::max`, these ignore NaN and compile to one instruction each.
        let min = |a: f32, b: f32| if a < b { a } else { b };
        let max = |a: f32, b: f32| if a > b { a } else { b };
        for (i, &weight) in self.weights.iter().enumerate() {
            let value = texel(i);
            sum = from_fn(|lane| sum[lane] + value[lane] * weight);
            if weight > 0.0 {
                lowest = from_fn(|lane| min(lowest[lane], value[lane]));
                highest = from_fn(|lane| max(highest[lane], value[lane]));
            }
        }
        from_fn(|lane| min(max(sum[lane], lowest[lane]), highest[lane]))
    }
}

struct Axis {
    length: usize,
    wrap: Wrap,
    kernels: Vec<Kernel>,
}

impl Axis {
    fn new(from: u32, to: u32, wrap: Wrap, usage: &Usage, kind: Filter) -> Self {
        let step = f64::from(from) / f64::from(to);
        let kernel = |i: u32| {
            let centre = (f64::from(i) + 0.5) * step;
            if from == to || usage.is_pixelated && to > from {
                return Kernel { first: centre as isize, weights: vec![1.0] };
            }
            let filter_scale = step.max(1.0);
            // The radius and the distances are in texels of the source.
            let radius = match kind {
                Filter::Box => (filter_scale + 1.0) / 2.0,
                Filter::CatmullRom => 2.0 * filter_scale,
            };
            let weight = |distance: f64| match kind {
                Filter::Box => (radius - distance.abs()).min(1.0),
                Filter::CatmullRom => catmull_rom(distance / filter_scale),
            };
            let [first, last] = [-radius, radius].map(|offset| (centre + offset - 0.5).floor() as isize);
            let weights: Vec<f64> = (first + 1..=last).map(|texel| weight(texel as f64 + 0.5 - centre)).collect();
            let total: f64 = weights.iter().sum();
            Kernel { first: first + 1, weights: weights.iter().map(|weight| (weight / total) as f32).collect() }
        };
        Self { length: from as usize, wrap, kernels: (0..to).map(kernel).collect() }
    }

    fn wrapped(&self, texel: isize) -> usize {
        self.wrap.apply(texel, self.length)
    }
}

fn catmull_rom(distance: f64) -> f64 {
    match distance.abs() {
        x @ ..1.0 => (1.5 * x - 2.5) * x * x + 1.0,
        x @ ..2.0 => ((2.5 - 0.5 * x) * x - 4.0) * x + 2.0,
        _ => 0.0,
    }
}
