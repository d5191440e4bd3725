//! The bits that each choice is expected to take, going by the round before.

use super::symbols::{Counts, RECENT, REPEAT, STEP, Table};
use crate::basis::lanes::log2;

/// The users of a selector share this charge for its place in the codebook. That takes twice as much, but it is saved
/// only if they all leave.
const ENTRY_BITS: f32 = 14.0;

pub(super) struct Rates {
    pub(super) sources: [f32; STEP + 1],
    /// From the longest step down to the longest step up.
    pub(super) steps: Vec<f32>,
    /// Of an index. They never fall, so a search can end where a selector costs too much whatever its error.
    pub(super) selectors: Vec<f32>,
    pub(super) recent: [f32; RECENT],
}

impl Rates {
    pub(super) fn new(counts: &Counts) -> Self {
        let mut sources = [1.0; STEP + 1];
        for (square, &count) in counts.0[Table::Sources as usize][..REPEAT].iter().enumerate() {
            (0..4).for_each(|block| sources[square >> (2 * block) & 3] += count as f32);
        }
        let total: f32 = sources.iter().sum();

        let symbols = &counts.0[Table::Selectors as usize];
        let (indices, recent) = symbols.split_at(symbols.len() - RECENT - 1);
        let all = symbols.iter().sum::<u32>() as f32 + RECENT as f32;
        let mut most = 0f32;
        let selector = |&count: &u32| {
            most = most.max(log2(all / count.max(1) as f32) + ENTRY_BITS / count.max(1) as f32);
            most
        };
        Self {
            sources: sources.map(|count| log2(total / count)),
            steps: steps(&counts.0[Table::Steps as usize]),
            selectors: indices.iter().map(selector).collect(),
            recent: std::array::from_fn(|place| log2(all / (recent[place] + 1) as f32)),
        }
    }
}

/// Steps of like length share their counts, since the next round will take other ones.
fn steps(counts: &[u32]) -> Vec<f32> {
    let class = |step: usize| (2.0 * log2(step.min(counts.len() - step) as f32 + 1.0)) as usize;
    let mut sums = [0.0; 32];
    let mut sizes = [0.0; 32];
    for (step, &count) in counts.iter().enumerate() {
        sums[class(step)] += count as f32 + 0.1;
        sizes[class(step)] += 1.0;
    }
    let total: f32 = sums.iter().sum();
    Vec::from_iter((0..counts.len()).map(|step| log2(total * sizes[class(step)] / sums[class(step)]))).repeat(2)
}
