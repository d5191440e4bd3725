//! Orders the endpoint codebook. A block whose endpoint is not predicted stores the delta from the previous block's
//! index, so endpoints that follow each other in the image should be close in the codebook.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::basis::lanes::{Floats, LANES, argmin, splat};

/// Each time an endpoint is appended, the affinity to all earlier ones decays by this factor.
const DECAY: f32 = 0.95;

/// Returns the new order of the endpoints. `adjacency` lists, for each endpoint, the other end of every delta to or
/// from it. The next endpoint is always the one with the strongest affinity to the most recently placed ones.
#[simd]
pub(super) fn greedy_order<S: Simd>(simd: S, adjacency: &[Vec<u16>]) -> Vec<u16> {
    // A common endpoint is adjacent to nearly all others, so each of its deltas has less weight.
    let weight = |adjacent: &Vec<u16>| (adjacent.len() as f32 + 8.0).sqrt().sqrt() / (adjacent.len() as f32 + 8.0);
    let weights: Vec<f32> = adjacency.iter().map(weight).collect();
    // Affinities are stored negated, and are infinite for endpoints that have been placed.
    let mut affinities = vec![[f32::INFINITY; LANES]; adjacency.len().div_ceil(LANES)];
    affinities.as_flattened_mut()[..adjacency.len()].fill(0.0);
    let mut order = Vec::with_capacity(adjacency.len());
    let mut strength = 1.0;
    for _ in adjacency {
        let mut strongest = splat(simd, f32::INFINITY);
        for group in &affinities {
            strongest = strongest.min(*group);
        }
        let (lane, affinity) = argmin(strongest);
        let next = affinities.iter().position(|group| group[lane] == affinity).expect("the minimum is in this lane")
            * LANES
            + lane;
        order.push(next as u16);

        // Increasing the strength of new affinities is equivalent to decaying all old ones.
        let flat = affinities.as_flattened_mut();
        flat[next] = f32::INFINITY;
        adjacency[next]
            .iter()
            .map(|&other| usize::from(other))
            .for_each(|other| flat[other] -= strength * weights[other]);
        strength /= DECAY;
        if strength > 1e12 {
            for group in &mut affinities {
                let decayed: Floats<S> = Floats::load_array(simd, *group) / strength;
                *group = decayed.abs().simd_lt(1e-12).select(splat(simd, 0.0), decayed).to_array();
            }
            strength = 1.0;
        }
    }
    order
}
