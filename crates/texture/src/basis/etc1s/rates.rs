//! Estimates the bits of each symbol from its frequency in the previous round.

use super::symbols::{Counts, DELTA, HISTORY_LEN, REPEAT, Table};
use crate::basis::lanes::log2;

/// The blocks that use a selector share this cost for its codebook entry. The entry really takes twice as many bits,
/// but those are saved only if all its blocks move to other selectors.
const ENTRY_BITS: f32 = 14.0;

pub(super) struct Rates {
    pub(super) predictions: [f32; DELTA + 1],
    /// The bits of each endpoint delta, from the most negative to the most positive.
    pub(super) deltas: Vec<f32>,
    /// The bits of each selector index. They never decrease, so a search can stop at the first selector whose rate
    /// alone costs too much.
    pub(super) selectors: Vec<f32>,
    pub(super) history: [f32; HISTORY_LEN],
}

impl Rates {
    pub(super) fn new(counts: &Counts) -> Self {
        let mut predictions = [1.0; DELTA + 1];
        for (symbol, &count) in counts.0[Table::EndpointPredictions as usize][..REPEAT].iter().enumerate() {
            (0..4).for_each(|block| predictions[symbol >> (2 * block) & 3] += count as f32);
        }
        let total: f32 = predictions.iter().sum();

        let symbols = &counts.0[Table::Selectors as usize];
        let (indices, history) = symbols.split_at(symbols.len() - HISTORY_LEN - 1);
        let symbol_count = symbols.iter().sum::<u32>() as f32 + HISTORY_LEN as f32;
        let mut max_bits = 0f32;
        let selector = |&count: &u32| {
            max_bits = max_bits.max(log2(symbol_count / count.max(1) as f32) + ENTRY_BITS / count.max(1) as f32);
            max_bits
        };
        Self {
            predictions: predictions.map(|count| log2(total / count)),
            deltas: deltas(&counts.0[Table::EndpointDeltas as usize]),
            selectors: indices.iter().map(selector).collect(),
            history: std::array::from_fn(|slot| log2(symbol_count / (history[slot] + 1) as f32)),
        }
    }
}

/// Returns the bits of the endpoint deltas. Deltas of similar magnitude pool their counts, because the next round will
/// use different ones.
fn deltas(counts: &[u32]) -> Vec<f32> {
    let bucket = |delta: usize| (2.0 * log2(delta.min(counts.len() - delta) as f32 + 1.0)) as usize;
    let mut sums = [0.0; 32];
    let mut sizes = [0.0; 32];
    for (delta, &count) in counts.iter().enumerate() {
        sums[bucket(delta)] += count as f32 + 0.1;
        sizes[bucket(delta)] += 1.0;
    }
    let total: f32 = sums.iter().sum();
    Vec::from_iter((0..counts.len()).map(|delta| log2(total * sizes[bucket(delta)] / sums[bucket(delta)]))).repeat(2)
}
