//! For each endpoint, the others that a block of its own is likely to do well with.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::endpoint::Endpoint;
use super::image::{METRIC_SUM, Metric};
use crate::basis::lanes::{Floats, InstructionSet, LANES, each, square, sum};

/// With the three that its neighbours in the image have, they fill the lanes.
pub(super) const NEIGHBOURS: usize = LANES - 3;
/// So far apart are colour and alpha, and the places past the last endpoint.
const FAR: f32 = 1e5;

type Place = [f32; 4];

/// The nearest first, which is the endpoint itself.
pub(super) fn neighbours(simd: InstructionSet, endpoints: &[Endpoint], metric: &Metric) -> Vec<[u16; NEIGHBOURS]> {
    let places: Vec<Place> = endpoints.iter().map(|&endpoint| place(endpoint, metric)).collect();
    let by_axis =
        |places: &[Place]| each!(axis in 4 => each!(lane in LANES => places.get(lane).map_or(-FAR, |own| own[axis])));
    let groups: Vec<[[f32; LANES]; 4]> = places.chunks(LANES).map(by_axis).collect();
    let of_one = |(index, place)| dispatch!(simd, simd => nearest(simd, index, place, &groups));
    places.par_iter().enumerate().with_min_len(64).map(of_one).collect()
}

/// The mean of the inner colours, and the root of the reach of the outer ones, since the tables widen by factors.
fn place(endpoint: Endpoint, metric: &Metric) -> Place {
    let [darkest, dark, bright, brightest] = endpoint.colors();
    let mut mean = each!(at in 3 => (dark[at] + bright[at]) / 2.0 * metric[at].sqrt());
    // Selectors make up for some of a difference in brightness.
    let grey = sum!(at in 3 => mean[at] * metric[at].sqrt()) / METRIC_SUM * 0.3;
    mean = each!(at in 3 => mean[at] - grey * metric[at].sqrt());
    let reach = sum!(at in 3 => (brightest[at] - darkest[at]) * metric[at]) / METRIC_SUM;
    [mean[0], mean[1], mean[2], reach.sqrt() * 6.0 + if endpoint.is_alpha { FAR } else { 0.0 }]
}

#[simd]
fn nearest<S: Simd>(simd: S, index: usize, place: &Place, groups: &[[[f32; LANES]; 4]]) -> [u16; NEIGHBOURS] {
    let mut found = [index as u16; NEIGHBOURS];
    let mut distances = [FAR * FAR / 2.0; NEIGHBOURS];
    distances[0] = -1.0;
    // The codebook's order puts like ones together, so starting here soon leaves few that are nearer.
    let start = (index / LANES).saturating_sub(2);
    for group in (start..groups.len()).chain(0..start) {
        let own = sum!(axis in 4 => square(Floats::load_array(simd, groups[group][axis]) - place[axis]));
        let mut nearer = own.simd_lt(distances[NEIGHBOURS - 1]).to_bitmask();
        while nearer != 0 {
            let lane = nearer.trailing_zeros() as usize;
            let rank = distances.iter().filter(|&&distance| distance <= own[lane]).count();
            if rank < NEIGHBOURS && group * LANES + lane != index {
                found.copy_within(rank..NEIGHBOURS - 1, rank + 1);
                distances.copy_within(rank..NEIGHBOURS - 1, rank + 1);
                found[rank] = (group * LANES + lane) as u16;
                distances[rank] = own[lane];
            }
            nearer &= nearer - 1;
        }
    }
    found
}
