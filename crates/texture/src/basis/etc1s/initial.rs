//! Builds the initial endpoint and selector codebooks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::MAX_ENTRIES;
use super::endpoint::{self, Endpoint};
use super::image::{Assignment, Image, Metric};
use super::selector::Selector;
use super::tree::{self, Point, SplitCosts};
use crate::basis::blocks::Texels;
use crate::basis::lanes::{Floats, InstructionSet, LANES, array_of, clamp, from_bytes, sum};

/// The selector codebook is trained on at most this many blocks.
const MAX_SAMPLES: usize = 1 << 17;
/// An index bit counts for less than one bit, because neighbours predict it and later splits build on this one.
const ENDPOINT_BITS: SplitCosts = SplitCosts { bit: 0.5, entry: 30.0 };
const SELECTOR_BITS: SplitCosts = SplitCosts { bit: 0.3, entry: 20.0 };
/// The positions of the four colours, relative to the large modifier. They are nearly the same for all intensity
/// tables.
const LEVELS: [f32; 4] = [-1.0, -0.3, 0.3, 1.0];

/// Returns the endpoint codebook, and for each block the entry that is nearest to its ideal endpoint.
pub(super) fn endpoints(simd: InstructionSet, image: &Image, lambda: f32) -> (Vec<Endpoint>, Vec<Assignment>) {
    let mut ideals = vec![Endpoint::default(); image.blocks.len()];
    for slice in &image.slices {
        let tasks = ideals[slice.blocks.clone()]
            .par_chunks_mut(64 * LANES)
            .zip(image.blocks[slice.blocks.clone()].par_chunks(64 * LANES));
        tasks.for_each(|(ideals, blocks)| {
            let mut last = &[][..];
            let mut best = [Endpoint::default(); LANES];
            for (ideals, batch) in ideals.chunks_mut(LANES).zip(blocks.chunks(LANES)) {
                if batch != std::mem::replace(&mut last, batch) {
                    best = dispatch!(simd, simd => {
                        endpoint::best_for_each(simd, batch, &image.metric, lambda, slice.is_alpha)
                    });
                }
                ideals.copy_from_slice(&best[..ideals.len()]);
            }
        });
    }

    let key = |Endpoint { is_alpha, base, table }: Endpoint| {
        base.iter().fold(usize::from(is_alpha), |key, &bits| key << 5 | usize::from(bits)) << 3 | usize::from(table)
    };
    let mut numbers = vec![0u32; 1 << 19];
    let mut distinct = Vec::new();
    let mut points = Vec::new();
    for (&ideal, weight) in ideals.iter().zip(&image.weights) {
        let number = &mut numbers[key(ideal)];
        if *number == 0 {
            points.push(Point {
                position: position(ideal, &image.metric),
                weight: 0.0,
                blocks: 0.0,
                id: distinct.len() as u32,
            });
            distinct.push(ideal);
            *number = distinct.len() as u32;
        }
        let point = &mut points[*number as usize - 1];
        point.weight += weight;
        point.blocks += 1.0;
    }

    // Alpha endpoints are grey, so there are at most 256 distinct ones and they need no limit.
    points.sort_by_key(|point| distinct[point.id as usize].is_alpha);
    let colors = points.partition_point(|point| !distinct[point.id as usize].is_alpha);
    let (colors, alphas) = points.split_at_mut(colors);
    let costs = ENDPOINT_BITS.scaled(lambda);
    let kinds =
        [(colors, MAX_ENTRIES - 256), (alphas, MAX_ENTRIES)].into_iter().filter(|(points, _)| !points.is_empty());
    let mut endpoints = Vec::new();
    for cluster in kinds.flat_map(|(points, limit)| tree::clusters(simd, points, costs, limit)) {
        let distance = |point: &&Point| {
            sum!(i in LANES => { let residual = point.position[i] - cluster.centre[i]; residual * residual }).to_bits()
        };
        let nearest = cluster.points.iter().min_by_key(distance).expect("a cluster has points");
        cluster.points.iter().for_each(|point| numbers[key(distinct[point.id as usize])] = endpoints.len() as u32);
        endpoints.push(distinct[nearest.id as usize]);
    }
    (endpoints, ideals.iter().map(|&ideal| Assignment { endpoint: numbers[key(ideal)] as u16, selector: 0 }).collect())
}

/// Maps an endpoint to a point. The squared distance between two points approximates the error of a block that gets one
/// endpoint instead of the other.
fn position(endpoint: Endpoint, metric: &Metric) -> [f32; LANES] {
    let colors = endpoint.colors();
    let texels = [2.0, 6.0, 6.0, 2.0];
    std::array::from_fn(|i| {
        colors.get(i / 3).map_or(0.0, |color| color[i % 3] * (metric[i % 3] * texels[i / 3]).sqrt())
    })
}

/// Returns the selectors by descending frequency, each with the number of blocks that are expected to use it.
pub(super) fn selectors(
    simd: InstructionSet,
    image: &Image,
    endpoints: &[Endpoint],
    assignments: &[Assignment],
    lambda: f32,
) -> Vec<(Selector, u32)> {
    // The stride is odd so that the samples do not form columns.
    let stride = assignments.len().div_ceil(MAX_SAMPLES) | 1;
    let samples = (0..assignments.len()).into_par_iter().step_by(stride).with_min_len(1024).map(|block| {
        let endpoint = endpoints[usize::from(assignments[block].endpoint)];
        let (position, weight) = dispatch!(simd, simd => levels(simd, &image.blocks[block], endpoint, &image.metric));
        Point { position, weight: weight * image.weights[block] * stride as f32, blocks: stride as f32, id: 0 }
    });
    let mut points: Vec<Point> = samples.collect();
    let mut frequencies = BTreeMap::new();
    for cluster in tree::clusters(simd, &mut points, SELECTOR_BITS.scaled(lambda), MAX_ENTRIES) {
        let nearest = |level: f32| LEVELS.array_windows().filter(|[low, high]| 2.0 * level > low + high).count() as u32;
        let selector = cluster.centre.iter().rfold(0, |bits, &level| bits << 2 | nearest(level));
        *frequencies.entry(Selector(selector)).or_default() += (cluster.points.len() * stride) as u32;
    }
    let mut frequencies = Vec::from_iter(frequencies);
    frequencies.sort_by_key(|&(_, frequency)| Reverse(frequency));
    frequencies
}

/// Returns the position of each texel on the line through the endpoint's colours, and the squared error of a unit step
/// along that line.
#[simd]
fn levels<S: Simd>(simd: S, block: &Texels<3>, endpoint: Endpoint, metric: &Metric) -> ([f32; LANES], f32) {
    let colors = endpoint.colors();
    let span = array_of!(channel in 3 => (colors[3][channel] - colors[0][channel]) * metric[channel]);
    let projection: Floats<S> = sum!(channel in 3 => from_bytes(simd, &block[channel]) * span[channel]);
    let stops = array_of!(selector in 4 => sum!(channel in 3 => colors[selector][channel] * span[channel]));
    // Clamping bends the line, so each segment between two colours has its own scale.
    let level = sum!(i in 3 => {
        clamp((projection - stops[i]) / (stops[i + 1] - stops[i]).max(1.0), 1.0) * (LEVELS[i + 1] - LEVELS[i])
    });
    ((level + LEVELS[0]).to_array(), (stops[3] - stops[0]) / 4.0)
}
