//! A first codebook, by splitting a cloud of points in two for as long as that pays for its bits.
//!
//! Tree-structured vector quantization with an entropy constraint: Chou, Lookabaugh and Gray, 1989.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::basis::lanes::{Floats, InstructionSet, LANES, all, log2, square};

/// A smaller cloud is not worth a task of its own.
const TASK_POINTS: usize = 2048;

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) place: [f32; LANES],
    /// Of its squared distance.
    pub(super) weight: f32,
    /// The blocks that it stands for.
    pub(super) blocks: f32,
    pub(super) id: u32,
}

/// The error that a split has to save.
#[derive(Clone, Copy)]
pub(super) struct Prices {
    /// For each bit that it adds to the index of a block.
    pub(super) bit: f32,
    pub(super) entry: f32,
}

impl Prices {
    /// Of prices that are in bits.
    pub(super) fn at(self, bit_price: f32) -> Self {
        Self { bit: self.bit * bit_price, entry: self.entry * bit_price }
    }
}

pub(super) struct Cluster<'a> {
    pub(super) centre: [f32; LANES],
    pub(super) points: &'a [Point],
}

/// At most `most` clusters, of which neighbours are alike. There must be a point.
pub(super) fn clusters(simd: InstructionSet, points: &mut [Point], prices: Prices, most: usize) -> Vec<Cluster<'_>> {
    let (centre, halves) = dispatch!(simd, simd => halve(simd, points, prices, most > 1));
    let Some((middle, share)) = halves else { return vec![Cluster { centre, points }] };
    let is_large = points.len() > TASK_POINTS;
    let first_most = ((most as f32 * share) as usize).clamp(1, most - 1);
    let (first, second) = points.split_at_mut(middle);
    let (mut first, second) = if is_large {
        rayon::join(|| clusters(simd, first, prices, first_most), || clusters(simd, second, prices, most - first_most))
    } else {
        (clusters(simd, first, prices, first_most), clusters(simd, second, prices, most - first_most))
    };
    first.extend(second);
    first
}

/// The sums over some points, which are measured from the centre of their cloud.
#[derive(Clone, Copy)]
struct Sums<S: Simd> {
    offsets: Floats<S>,
    squares: Floats<S>,
    weight: f32,
    blocks: f32,
}

impl<S: Simd> Sums<S> {
    /// Of the points that lie past `border` in a direction.
    #[inline(always)]
    fn past(simd: S, points: &[Point], centre: Floats<S>, direction: Floats<S>, border: f32) -> Self {
        let mut sums = Self { offsets: all(simd, 0.0), squares: all(simd, 0.0), weight: 0.0, blocks: 0.0 };
        for point in points {
            let offset = Floats::load_array(simd, point.place) - centre;
            let is_past = f32::from(u8::from((offset * direction).reduce_sum() > border));
            let weighted = offset * (point.weight * is_past);
            (sums.offsets, sums.squares) = (sums.offsets + weighted, sums.squares + weighted * offset);
            (sums.weight, sums.blocks) = (sums.weight + point.weight * is_past, sums.blocks + point.blocks * is_past);
        }
        sums
    }
}

/// The centre and, if a split pays, where the reordered points part and the first part's share of the entries.
#[simd]
fn halve<S: Simd>(
    simd: S,
    points: &mut [Point],
    prices: Prices,
    may_split: bool,
) -> ([f32; LANES], Option<(usize, f32)>) {
    let origin = Floats::load_array(simd, points[0].place);
    let zero = all(simd, 0.0);
    let whole = Sums::past(simd, points, origin, zero, -1.0);
    let mean = whole.offsets / whole.weight;
    let centre = origin + mean;
    let error = (whole.squares - whole.offsets * mean).reduce_sum();
    let leaf = (centre.to_array(), None);
    if !may_split || error <= prices.entry {
        return leaf;
    }

    // A few points, each turned towards the sum of those before it, give about the direction of the greatest spread.
    let mut direction = zero;
    for point in points.iter().step_by(points.len().div_ceil(256)) {
        let offset = Floats::load_array(simd, point.place) - centre;
        direction += offset * point.weight.copysign((offset * direction).reduce_sum() + f32::MIN_POSITIVE);
    }
    // Then one round of Lloyd's iteration for two centres.
    let is_lopsided =
        |second: &Sums<S>| second.blocks == 0.0 || second.blocks >= whole.blocks || second.weight >= whole.weight;
    let second = Sums::past(simd, points, centre, direction, 0.0);
    if is_lopsided(&second) {
        return leaf;
    }
    let [near, far] = [second.offsets / (second.weight - whole.weight), second.offsets / second.weight];
    let direction = far - near;
    let border = (square(far) - square(near)).reduce_sum() / 2.0;
    let second = Sums::past(simd, points, centre, direction, border);
    if is_lopsided(&second) {
        return leaf;
    }
    let first_weight = whole.weight - second.weight;
    let first_blocks = whole.blocks - second.blocks;
    let gain = square(second.offsets).reduce_sum() * (1.0 / second.weight + 1.0 / first_weight);
    let bits: f32 = [first_blocks, second.blocks].iter().map(|blocks| blocks * log2(whole.blocks / blocks)).sum();
    if gain <= prices.entry + prices.bit * bits {
        return leaf;
    }

    let mut middle = 0;
    for at in 0..points.len() {
        let is_first = ((Floats::load_array(simd, points[at].place) - centre) * direction).reduce_sum() <= border;
        points.swap(at, middle);
        middle += usize::from(is_first);
    }
    let second_error = second.squares.reduce_sum().clamp(0.0, error);
    let dues = [(error - second_error) * first_blocks, second_error * second.blocks].map(|due| due.sqrt() + 1.0);
    (centre.to_array(), (0 < middle && middle < points.len()).then(|| (middle, dues[0] / (dues[0] + dues[1]))))
}
