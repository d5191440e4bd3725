//! Chooses the DC levels of a row of blocks that have the least distortion plus bits, by a Viterbi search.

use std::array::from_fn;

use super::scan::{category, expected_lengths};
use super::signal::{Transformed, step_with_cost};

const CATEGORIES: usize = 12;
/// The difference between two levels must fit the last category.
const MAX_LEVEL: f32 = 1023.0;

/// The steps to try, by the bits that an error of one step is worth. A flat area has the same error in every block, so
/// no formula predicts the best step.
const STEP_COSTS: [f32; 5] = [2.2, 3.2, 4.6, 6.6, 9.5];

/// The search keeps a path for the level on each side of the coefficient, and one that repeats an earlier level.
const PATHS: usize = 3;

pub(super) struct DcQuantizer {
    pub(super) step: u8,
    /// The bits that an error of one step is worth in a block of weight 1.
    step_cost: f32,
    /// The bits of a difference in each category.
    bits: [f32; CATEGORIES],
}

impl DcQuantizer {
    /// Returns the quantizer that suits `runs` of blocks, and the distortion plus bits of those. `weight` is the weight
    /// of a squared error.
    pub(super) fn fitted(weight: f32, runs: &[Vec<Transformed>]) -> (Self, f32) {
        let mut steps = STEP_COSTS.map(|cost| step_with_cost(cost, weight)).to_vec();
        steps.dedup();
        let fitted = steps.into_iter().map(|step| Self::with_step(step, weight, runs));
        fitted.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a step")
    }

    fn with_step(step: u8, weight: f32, runs: &[Vec<Transformed>]) -> (Self, f32) {
        let step_cost = weight * f32::from(step) * f32::from(step);
        let typical = Self { step, step_cost, bits: from_fn(|category| 2.0 + 1.3 * category as f32) };
        let mut distortion = 0.0;
        let mut counts = [0; CATEGORIES];
        for run in runs {
            let levels = typical.levels(run);
            distortion += run.iter().zip(&levels).map(|(block, &level)| typical.distortion(block, level)).sum::<f32>();
            counts[0] += 1;
            levels.array_windows().for_each(|[previous, level]| counts[category(level - previous)] += 1);
        }
        let lengths = expected_lengths(&counts);
        let bits = from_fn(|category| f32::from(lengths[category]) + category as f32);
        let total_bits: f32 = counts.iter().zip(bits).map(|(&count, bits)| count as f32 * bits).sum();
        (Self { bits, ..typical }, distortion + total_bits)
    }

    /// Returns the level of each block. The first difference counts as free, so that rows are independent.
    pub(super) fn levels(&self, blocks: &[Transformed]) -> Vec<i32> {
        // Each block has a level for each path, and the index of the path that it continues.
        let mut nodes: Vec<[(i32, usize); PATHS]> = Vec::with_capacity(blocks.len());
        let mut costs = [0.0; PATHS];
        for block in blocks {
            let below = (self.in_steps(block).clamp(-MAX_LEVEL, MAX_LEVEL - 1.0) + MAX_LEVEL) as i32 - MAX_LEVEL as i32;
            let previous = nodes.last().map_or([below, below + 1, below], |node| node.map(|(level, _)| level));
            let reach = |level: i32| {
                let (path, cost) = cheapest(from_fn(|path| costs[path] + self.bits[category(level - previous[path])]));
                (level, path, cost + self.distortion(block, level))
            };
            let (path, cost) = cheapest(from_fn(|path| {
                let is_covered = (0..2).contains(&(previous[path] - below));
                if is_covered { f32::INFINITY } else { costs[path] + self.distortion(block, previous[path]) }
            }));
            let next = [reach(below), reach(below + 1), (previous[path], path, cost + self.bits[0])];
            // Small sums keep their precision.
            costs = from_fn(|path| next[path].2 - next[0].2);
            nodes.push(from_fn(|path| (next[path].0, next[path].1)));
        }
        let mut levels = vec![0; blocks.len()];
        let mut path = cheapest(costs).0;
        levels.iter_mut().zip(nodes).rev().for_each(|(level, node)| (*level, path) = node[path]);
        levels
    }

    fn in_steps(&self, block: &Transformed) -> f32 {
        block.spectrum[0] / f32::from(self.step)
    }

    fn distortion(&self, block: &Transformed, level: i32) -> f32 {
        let error = self.in_steps(block) - level as f32;
        block.weight * self.step_cost * error * error
    }
}

fn cheapest(costs: [f32; PATHS]) -> (usize, f32) {
    (1..PATHS).fold((0, costs[0]), |best, path| if costs[path] < best.1 { (path, costs[path]) } else { best })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn levels(blocks: &[(f32, f32)]) -> Vec<i32> {
        let quantizer = DcQuantizer { step: 10, step_cost: 6.0, bits: from_fn(|category| 1.0 + 3.0 * category as f32) };
        let transformed = |&(dc, weight): &(f32, f32)| Transformed { spectrum: [dc; 64], weight };
        quantizer.levels(&Vec::from_iter(blocks.iter().map(transformed)))
    }

    #[test]
    fn a_level_repeats_unless_a_change_is_worth_its_bits() {
        assert_eq!(levels(&[(-30.0, 1.0), (-37.0, 1.0), (-31.0, 1.0), (52.0, 1.0)]), [-3, -3, -3, 5]);
        assert_eq!(levels(&[(30.0, 1.0), (90.0, 0.0), (-20.0, 0.0), (30.0, 1.0)]), [3; 4]);
    }
}
