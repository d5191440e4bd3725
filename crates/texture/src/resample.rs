//! Resizing in linear light, with a Catmull-Rom filter.
//!
//! Mitchell and Netravali, "Reconstruction Filters in Computer Graphics", 1988. In linear light even this cubic's
//! mild ringing draws a black line along each bright edge, so a result is held to the range of the texels under it.

use std::array::from_fn;
use std::collections::VecDeque;

use rayon::prelude::*;

use crate::srgb::{TO_LINEAR, srgb_from_linear};
use crate::{Alpha, Class, Pixels, Usage, Wrap};

/// The filter's reach, in texels of the smaller image.
const RADIUS: f64 = 2.0;
/// Rows of the result that one task makes.
const BAND: usize = 32;
/// Below this alpha a colour fades from the mean of what shows to the plain mean, which needs no division.
const FAINT: f32 = 1.0 / 16.0;
/// A shorter vector is the mean of opposite normals, or the grey between islands. It has no direction to restore.
const MIN_NORMAL_LENGTH: f32 = 0.05;

pub(crate) fn resample(source: &Pixels, size: [u32; 2], usage: &Usage) -> Pixels {
    let linear: [f32; 256] = from_fn(|byte| byte as f32 / 255.0);
    let colors = if usage.class == Class::Color { &*TO_LINEAR } else { &linear };
    let load = |texel: [u8; 4]| {
        let [red, green, blue, alpha] = texel.map(usize::from);
        [colors[red], colors[green], colors[blue], linear[alpha]]
    };
    let store = |[red, green, blue, alpha]: [f32; 4]| {
        let [red, green, blue] = match usage.class {
            Class::Color => [red, green, blue].map(srgb_from_linear),
            Class::Data => [red, green, blue].map(byte),
            Class::Normal => renormalized([red, green, blue]).map(byte),
        };
        [red, green, blue, byte(alpha)]
    };
    match usage.alpha {
        Alpha::Unused | Alpha::Data => filter(source, size, usage, load, store),
        Alpha::Blend | Alpha::Mask(_) => {
            filter(source, size, usage, |texel| with_weighted(load(texel)), |sums| store(what_shows(sums)))
        }
    }
}

fn byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

fn renormalized(color: [f32; 3]) -> [f32; 3] {
    let vector = color.map(|value| 2.0 * value - 1.0);
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    if length < MIN_NORMAL_LENGTH { color } else { vector.map(|value| value * (0.5 / length) + 0.5) }
}

fn with_weighted([red, green, blue, alpha]: [f32; 4]) -> [f32; 8] {
    [red, green, blue, alpha, red * alpha, green * alpha, blue * alpha, 0.0]
}

/// Hidden colour must not tint the edge of what shows, but it stays where all is hidden: a GPU's filter reaches it.
fn what_shows(sums: [f32; 8]) -> [f32; 4] {
    let alpha = sums[3];
    let trust = (alpha / FAINT).clamp(0.0, 1.0);
    let mix = |at: usize| sums[at] * (1.0 - trust) + sums[at + 4] * trust / alpha.max(f32::MIN_POSITIVE);
    [mix(0), mix(1), mix(2), alpha]
}

/// Each band filters rows across as it needs them, and then down, so only a few rows of floats ever exist.
fn filter<const N: usize>(
    source: &Pixels,
    size: [u32; 2],
    usage: &Usage,
    load: impl Fn([u8; 4]) -> [f32; N] + Sync,
    store: impl Fn([f32; N]) -> [u8; 4] + Sync,
) -> Pixels {
    let [across, down] = [0, 1].map(|axis| Axis::new(source.size()[axis], size[axis], usage.wrap[axis], usage));
    let width = size[0] as usize;
    let reach = across.taps[0].first..across.taps.iter().map(Tap::end).max().unwrap_or(0);
    let columns: Vec<usize> = reach.map(|x| across.wrapped(x)).collect();
    let mut texels = vec![[0; 4]; width * size[1] as usize];
    texels.par_chunks_mut(width * BAND).zip(down.taps.par_chunks(BAND)).for_each(|(band, taps)| {
        // The narrowed rows from the first of a tap up to `next`.
        let mut line = Vec::new();
        let mut window = VecDeque::new();
        let mut next = taps[0].first;
        for (row, tap) in band.chunks_exact_mut(width).zip(taps) {
            for y in next..tap.end() {
                let row = source.row(down.wrapped(y));
                line.clear();
                line.extend(columns.iter().map(|&x| load(row[x])));
                window.push_back(Vec::from_iter(across.taps.iter().map(|tap| {
                    let values = &line[tap.first.abs_diff(across.taps[0].first)..];
                    tap.mix(|at| values[at])
                })));
            }
            next = next.max(tap.end());
            window.drain(..window.len() - next.abs_diff(tap.first));
            let rows = &*window.make_contiguous();
            for (x, texel) in row.iter_mut().enumerate() {
                *texel = store(tap.mix(|at| rows[at][x]));
            }
        }
    });
    Pixels::new(size, texels)
}

/// The source texels that make one of the result. They may lie past the edges.
struct Tap {
    first: isize,
    weights: Vec<f32>,
}

impl Tap {
    fn end(&self) -> isize {
        self.first + self.weights.len() as isize
    }

    #[inline]
    fn mix<const N: usize>(&self, texel: impl Fn(usize) -> [f32; N]) -> [f32; N] {
        let mut sum = [0.0; N];
        let mut least = [f32::MAX; N];
        let mut greatest = [f32::MIN; N];
        // Without `f32::min`'s care for NaN, each of these is one instruction.
        let min = |a: f32, b: f32| if a < b { a } else { b };
        let max = |a: f32, b: f32| if a > b { a } else { b };
        for (at, &weight) in self.weights.iter().enumerate() {
            let value = texel(at);
            sum = from_fn(|lane| sum[lane] + value[lane] * weight);
            if weight > 0.0 {
                least = from_fn(|lane| min(least[lane], value[lane]));
                greatest = from_fn(|lane| max(greatest[lane], value[lane]));
            }
        }
        from_fn(|lane| min(max(sum[lane], least[lane]), greatest[lane]))
    }
}

struct Axis {
    length: usize,
    wrap: Wrap,
    taps: Vec<Tap>,
}

impl Axis {
    fn new(from: u32, to: u32, wrap: Wrap, usage: &Usage) -> Self {
        let step = f64::from(from) / f64::from(to);
        let tap = |at: u32| {
            let centre = (f64::from(at) + 0.5) * step;
            if from == to || usage.is_pixelated && to > from {
                return Tap { first: centre as isize, weights: vec![1.0] };
            }
            let stretch = step.max(1.0);
            let [first, last] = [-RADIUS, RADIUS].map(|reach| (centre + reach * stretch - 0.5).floor() as isize);
            let weights: Vec<f64> =
                (first + 1..=last).map(|texel| catmull_rom((texel as f64 + 0.5 - centre) / stretch)).collect();
            let total: f64 = weights.iter().sum();
            Tap { first: first + 1, weights: weights.iter().map(|weight| (weight / total) as f32).collect() }
        };
        Self { length: from as usize, wrap, taps: (0..to).map(tap).collect() }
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
