//! Clusters points by splitting them in two for as long as the error saved outweighs the bits added.
//!
//! This is entropy-constrained tree-structured vector quantization, after Chou, Lookabaugh and Gray, 1989.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::basis::lanes::{Floats, InstructionSet, LANES, log2, splat, square};

/// A cluster with no more points than this is split without a parallel task.
const TASK_POINTS: usize = 2048;

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) position: [f32; LANES],
    /// The weight of the point's squared distance.
    pub(super) weight: f32,
    /// The number of blocks that the point represents.
    pub(super) blocks: f32,
    pub(super) id: u32,
}

/// The squared error that a split must save to be worthwhile.
#[derive(Clone, Copy)]
pub(super) struct SplitCosts {
    /// The cost of each bit that the split adds to the index of a block.
    pub(super) bit: f32,
    /// The cost of one more codebook entry.
    pub(super) entry: f32,
}

impl SplitCosts {
    /// Converts costs in bits to costs in squared error.
    pub(super) fn scaled(self, lambda: f32) -> Self {
        Self { bit: self.bit * lambda, entry: self.entry * lambda }
    }
}

pub(super) struct Cluster<'a> {
    pub(super) centre: [f32; LANES],
    pub(super) points: &'a [Point],
}

/// Returns at most `limit` clusters, ordered so that adjacent ones are similar. `points` must not be empty.
pub(super) fn clusters(
    simd: InstructionSet,
    points: &mut [Point],
    costs: SplitCosts,
    limit: usize,
) -> Vec<Cluster<'_>> {
    let (centre, halves) = dispatch!(simd, simd => split(simd, points, costs, limit > 1));
    let Some((middle, ratio)) = halves else { return vec![Cluster { centre, points }] };
    let is_large = points.len() > TASK_POINTS;
    let first_limit = ((limit as f32 * ratio) as usize).clamp(1, limit - 1);
    let (first, second) = points.split_at_mut(middle);
    let (mut first, second) = if is_large {
        rayon::join(|| clusters(simd, first, costs, first_limit), || clusters(simd, second, costs, limit - first_limit))
    } else {
        (clusters(simd, first, costs, first_limit), clusters(simd, second, costs, limit - first_limit))
    };
    first.extend(second);
    first
}

/// Weighted sums over a set of points, relative to the centre of their cluster.
#[derive(Clone, Copy)]
struct Sums<S: Simd> {
    offsets: Floats<S>,
    squares: Floats<S>,
    weight: f32,
    blocks: f32,
}

impl<S: Simd> Sums<S> {
    /// Sums the points whose projection onto `direction` exceeds `threshold`.
    #[inline(always)]
    fn beyond(simd: S, points: &[Point], centre: Floats<S>, direction: Floats<S>, threshold: f32) -> Self {
        let mut sums = Self { offsets: splat(simd, 0.0), squares: splat(simd, 0.0), weight: 0.0, blocks: 0.0 };
        for point in points {
            let offset = Floats::load_array(simd, point.position) - centre;
            let is_beyond = f32::from(u8::from((offset * direction).reduce_sum() > threshold));
            let weighted = offset * (point.weight * is_beyond);
            sums.offsets += weighted;
            sums.squares += weighted * offset;
            sums.weight += point.weight * is_beyond;
            sums.blocks += point.blocks * is_beyond;
        }
        sums
    }
}

/// Returns the centre of the points. If a split is worthwhile, it also partitions them, and returns the length of the
/// first part and the ratio of the codebook entries that this part gets.
#[simd]
fn split<S: Simd>(
    simd: S,
    points: &mut [Point],
    costs: SplitCosts,
    may_split: bool,
) -> ([f32; LANES], Option<(usize, f32)>) {
    let origin = Floats::load_array(simd, points[0].position);
    let zero = splat(simd, 0.0);
    let whole = Sums::beyond(simd, points, origin, zero, -1.0);
    let mean = whole.offsets / whole.weight;
    let centre = origin + mean;
    let error = (whole.squares - whole.offsets * mean).reduce_sum();
    let leaf = (centre.to_array(), None);
    if !may_split || error <= costs.entry {
        return leaf;
    }

    // The sum of a few offsets, each flipped to agree with the sum so far, approximates the principal axis.
    let mut direction = zero;
    for point in points.iter().step_by(points.len().div_ceil(256)) {
        let offset = Floats::load_array(simd, point.position) - centre;
        direction += offset * point.weight.copysign((offset * direction).reduce_sum() + f32::MIN_POSITIVE);
    }
    // One iteration of Lloyd's algorithm refines the two centres.
    let is_degenerate =
        |second: &Sums<S>| second.blocks == 0.0 || second.blocks >= whole.blocks || second.weight >= whole.weight;
    let second = Sums::beyond(simd, points, centre, direction, 0.0);
    if is_degenerate(&second) {
        return leaf;
    }
    let near = second.offsets / (second.weight - whole.weight);
    let far = second.offsets / second.weight;
    let direction = far - near;
    let threshold = (square(far) - square(near)).reduce_sum() / 2.0;
    let second = Sums::beyond(simd, points, centre, direction, threshold);
    if is_degenerate(&second) {
        return leaf;
    }
    let first_weight = whole.weight - second.weight;
    let first_blocks = whole.blocks - second.blocks;
    let gain = square(second.offsets).reduce_sum() * (1.0 / second.weight + 1.0 / first_weight);
    let bits: f32 = [first_blocks, second.blocks].iter().map(|blocks| blocks * log2(whole.blocks / blocks)).sum();
    if gain <= costs.entry + costs.bit * bits {
        return leaf;
    }

    let mut middle = 0;
    for i in 0..points.len() {
        let is_first = ((Floats::load_array(simd, points[i].position) - centre) * direction).reduce_sum() <= threshold;
        points.swap(i, middle);
        middle += usize::from(is_first);
    }
    let second_error = second.squares.reduce_sum().clamp(0.0, error);
    let demands =
        [(error - second_error) * first_blocks, second_error * second.blocks].map(|demand| demand.sqrt() + 1.0);
    (centre.to_array(), (0 < middle && middle < points.len()).then(|| (middle, demands[0] / (demands[0] + demands[1]))))
}
