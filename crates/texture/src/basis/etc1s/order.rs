//! The order of the endpoints. A block that repeats none of its neighbours stores the step from the index before it, so
//! endpoints that follow each other in the image should be close in the codebook.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::basis::lanes::{Floats, LANES, all, least};

/// How much the pull of an endpoint is left after one more has been placed behind it.
const FADE: f32 = 0.95;

/// The endpoints in their new order, given for each the other end of every step to or from it. The next one is always
/// that which the latest ones pull hardest.
#[simd]
pub(super) fn chain<S: Simd>(simd: S, partners: &[Vec<u16>]) -> Vec<u16> {
    // Common endpoints are the partners of all, so a step counts for less with them.
    let share = |own: &Vec<u16>| (own.len() as f32 + 8.0).sqrt().sqrt() / (own.len() as f32 + 8.0);
    let shares: Vec<f32> = partners.iter().map(share).collect();
    // Pulls are negative, and what has been placed is infinite.
    let mut pulls = vec![[f32::INFINITY; LANES]; partners.len().div_ceil(LANES)];
    pulls.as_flattened_mut()[..partners.len()].fill(0.0);
    let mut order = Vec::with_capacity(partners.len());
    let mut strength = 1.0;
    for _ in partners {
        let mut strongest = all(simd, f32::INFINITY);
        for group in &pulls {
            strongest = strongest.min(*group);
        }
        let (lane, pull) = least(strongest);
        let next = pulls.iter().position(|group| group[lane] == pull).expect("it came from there") * LANES + lane;
        order.push(next as u16);

        // In place of all pulls fading, new ones grow.
        let flat = pulls.as_flattened_mut();
        flat[next] = f32::INFINITY;
        partners[next]
            .iter()
            .map(|&other| usize::from(other))
            .for_each(|other| flat[other] -= strength * shares[other]);
        strength /= FADE;
        if strength > 1e12 {
            for group in &mut pulls {
                let faded: Floats<S> = Floats::load_array(simd, *group) / strength;
                *group = faded.abs().simd_lt(1e-12).select(all(simd, 0.0), faded).to_array();
            }
            strength = 1.0;
        }
    }
    order
}
