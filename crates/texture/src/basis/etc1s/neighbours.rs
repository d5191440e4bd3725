//! Finds the nearest neighbours of each endpoint, which are the candidates for the blocks that use it.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::endpoint::Endpoint;
use super::image::{METRIC_SUM, Metric};
use crate::basis::lanes::{Floats, InstructionSet, LANES, array_of, square, sum};

/// Together with the three predicted endpoints of a block, this many neighbours fill the lanes.
pub(super) const NEIGHBOURS: usize = LANES - 3;
/// This distance separates colour from alpha endpoints, and real endpoints from padding.
const FAR: f32 = 1e5;

type Position = [f32; 4];

/// Returns the neighbours of each endpoint by ascending distance, starting with the endpoint itself.
pub(super) fn neighbours(simd: InstructionSet, endpoints: &[Endpoint], metric: &Metric) -> Vec<[u16; NEIGHBOURS]> {
    let positions: Vec<Position> = endpoints.iter().map(|&endpoint| position(endpoint, metric)).collect();
    let by_axis = |positions: &[Position]| array_of!(axis in 4 => array_of!(lane in LANES => positions.get(lane).map_or(-FAR, |position| position[axis])));
    let groups: Vec<[[f32; LANES]; 4]> = positions.chunks(LANES).map(by_axis).collect();
    let find = |(index, position)| dispatch!(simd, simd => nearest(simd, index, position, &groups));
    positions.par_iter().enumerate().with_min_len(64).map(find).collect()
}

/// Maps an endpoint to the mean of its inner colours and the square root of the spread of its outer ones. The root is
/// taken because the intensity tables grow geometrically.
fn position(endpoint: Endpoint, metric: &Metric) -> Position {
    let [darkest, dark, bright, brightest] = endpoint.colors();
    let mut mean = array_of!(i in 3 => (dark[i] + bright[i]) / 2.0 * metric[i].sqrt());
    // Selectors compensate for part of a difference in brightness.
    let grey = sum!(i in 3 => mean[i] * metric[i].sqrt()) / METRIC_SUM * 0.3;
    mean = array_of!(i in 3 => mean[i] - grey * metric[i].sqrt());
    let spread = sum!(i in 3 => (brightest[i] - darkest[i]) * metric[i]) / METRIC_SUM;
    [mean[0], mean[1], mean[2], spread.sqrt() * 6.0 + if endpoint.is_alpha { FAR } else { 0.0 }]
}

#[simd]
fn nearest<S: Simd>(simd: S, index: usize, position: &Position, groups: &[[[f32; LANES]; 4]]) -> [u16; NEIGHBOURS] {
    let mut nearest = [index as u16; NEIGHBOURS];
    let mut distances = [FAR * FAR / 2.0; NEIGHBOURS];
    distances[0] = -1.0;
    // Similar endpoints are adjacent in the codebook, so starting near this one tightens the bound early.
    let start = (index / LANES).saturating_sub(2);
    for group in (start..groups.len()).chain(0..start) {
        let squared = sum!(axis in 4 => square(Floats::load_array(simd, groups[group][axis]) - position[axis]));
        let mut nearer = squared.simd_lt(distances[NEIGHBOURS - 1]).to_bitmask();
        while nearer != 0 {
            let lane = nearer.trailing_zeros() as usize;
            let rank = distances.iter().filter(|&&distance| distance <= squared[lane]).count();
            if rank < NEIGHBOURS && group * LANES + lane != index {
                nearest.copy_within(rank..NEIGHBOURS - 1, rank + 1);
                distances.copy_within(rank..NEIGHBOURS - 1, rank + 1);
                nearest[rank] = (group * LANES + lane) as u16;
                distances[rank] = squared[lane];
            }
            nearer &= nearer - 1;
        }
    }
    nearest
}
