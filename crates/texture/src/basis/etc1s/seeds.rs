//! The codebooks that the search starts from.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::MOST_ENTRIES;
use super::endpoint::{self, Endpoint};
use super::image::{Image, Metric, Pick};
use super::selector::Selector;
use super::tree::{self, Point, Prices};
use crate::basis::blocks::Texels;
use crate::basis::lanes::{Floats, InstructionSet, LANES, each, from_bytes, sum};

/// Selectors are learnt from at most so many blocks.
const MOST_SAMPLES: usize = 1 << 17;
/// A bit of an index counts for less than one, since neighbours predict it and later splits gain from this one.
const ENDPOINT_BITS: Prices = Prices { bit: 0.5, entry: 30.0 };
const SELECTOR_BITS: Prices = Prices { bit: 0.3, entry: 20.0 };
/// Where the four colours lie, as a share of the large modifier. The tables differ little in that.
const LEVELS: [f32; 4] = [-1.0, -0.3, 0.3, 1.0];

/// The endpoints, and for each block the one that is nearest to its own best.
pub(super) fn endpoints(simd: InstructionSet, image: &Image, bit_price: f32) -> (Vec<Endpoint>, Vec<Pick>) {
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
                        endpoint::best_for_each(simd, batch, &image.metric, bit_price, slice.is_alpha)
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
                place: place(ideal, &image.metric),
                weight: 0.0,
                blocks: 0.0,
                id: distinct.len() as u32,
            });
            distinct.push(ideal);
            *number = distinct.len() as u32;
        }
        let point = &mut points[*number as usize - 1];
        (point.weight, point.blocks) = (point.weight + weight, point.blocks + 1.0);
    }

    // Alpha is grey, so it has at most 256 distinct ones and needs no limit.
    points.sort_by_key(|point| distinct[point.id as usize].is_alpha);
    let colors = points.partition_point(|point| !distinct[point.id as usize].is_alpha);
    let (colors, alphas) = points.split_at_mut(colors);
    let prices = ENDPOINT_BITS.at(bit_price);
    let kinds =
        [(colors, MOST_ENTRIES - 256), (alphas, MOST_ENTRIES)].into_iter().filter(|(points, _)| !points.is_empty());
    let mut endpoints = Vec::new();
    for cluster in kinds.flat_map(|(points, most)| tree::clusters(simd, points, prices, most)) {
        let distance = |point: &&Point| {
            sum!(at in LANES => { let miss = point.place[at] - cluster.centre[at]; miss * miss }).to_bits()
        };
        let nearest = cluster.points.iter().min_by_key(distance).expect("a cluster has points");
        cluster.points.iter().for_each(|point| numbers[key(distinct[point.id as usize])] = endpoints.len() as u32);
        endpoints.push(distinct[nearest.id as usize]);
    }
    (endpoints, ideals.iter().map(|&ideal| Pick { endpoint: numbers[key(ideal)] as u16, selector: 0 }).collect())
}

/// The squared distance between two places is about the error of a block that gets one endpoint for the other.
fn place(endpoint: Endpoint, metric: &Metric) -> [f32; LANES] {
    let colors = endpoint.colors();
    let texels = [2.0, 6.0, 6.0, 2.0];
    std::array::from_fn(|at| {
        colors.get(at / 3).map_or(0.0, |color| color[at % 3] * (metric[at % 3] * texels[at / 3]).sqrt())
    })
}

/// The selectors, each with the number of blocks that it is expected to serve. The most common come first.
pub(super) fn selectors(
    simd: InstructionSet,
    image: &Image,
    endpoints: &[Endpoint],
    picks: &[Pick],
    bit_price: f32,
) -> Vec<(Selector, u32)> {
    // The stride is odd so that the samples do not form columns.
    let stride = picks.len().div_ceil(MOST_SAMPLES) | 1;
    let samples = (0..picks.len()).into_par_iter().step_by(stride).with_min_len(1024).map(|block| {
        let endpoint = endpoints[usize::from(picks[block].endpoint)];
        let (place, weight) = dispatch!(simd, simd => levels(simd, &image.blocks[block], endpoint, &image.metric));
        Point { place, weight: weight * image.weights[block] * stride as f32, blocks: stride as f32, id: 0 }
    });
    let (mut points, mut shares): (Vec<Point>, _) = (samples.collect(), BTreeMap::new());
    for cluster in tree::clusters(simd, &mut points, SELECTOR_BITS.at(bit_price), MOST_ENTRIES) {
        let nearest = |level: f32| LEVELS.array_windows().filter(|[low, high]| 2.0 * level > low + high).count() as u32;
        let selector = cluster.centre.iter().rfold(0, |bits, &level| bits << 2 | nearest(level));
        *shares.entry(Selector(selector)).or_default() += (cluster.points.len() * stride) as u32;
    }
    let mut shares = Vec::from_iter(shares);
    shares.sort_by_key(|&(_, share)| Reverse(share));
    shares
}

/// Where each texel lies on the line through the endpoint's colours, and the error of one step of 1 along that line.
#[simd]
fn levels<S: Simd>(simd: S, block: &Texels<3>, endpoint: Endpoint, metric: &Metric) -> ([f32; LANES], f32) {
    let colors = endpoint.colors();
    let span = each!(channel in 3 => (colors[3][channel] - colors[0][channel]) * metric[channel]);
    let along: Floats<S> = sum!(channel in 3 => from_bytes(simd, &block[channel]) * span[channel]);
    let stops = each!(selector in 4 => sum!(channel in 3 => colors[selector][channel] * span[channel]));
    // Clamping bends the line, so each stretch between two colours has its own scale.
    let level = sum!(at in 3 => {
        ((along - stops[at]) / (stops[at + 1] - stops[at]).max(1.0)).max(0.0).min(1.0) * (LEVELS[at + 1] - LEVELS[at])
    });
    ((level + LEVELS[0]).to_array(), (stops[3] - stops[0]) / 4.0)
}
