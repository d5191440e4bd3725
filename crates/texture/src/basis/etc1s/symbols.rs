//! Turns a slice into Huffman symbols, as the BasisLZ appendix of the KTX 2.0 specification defines them.

use super::image::Assignment;

/// Predictions 0 to 2 copy the endpoint of the left, the upper and the upper left block. This one says that a delta
/// from the previous block's endpoint index follows.
pub(super) const DELTA: usize = 3;
/// This symbol repeats the last endpoint prediction symbol.
pub(super) const REPEAT: usize = 256;
/// The shortest run that is coded, for both predictions and selectors.
const MIN_RUN: usize = 3;
/// This run-length symbol says that the length of the selector run follows as a variable-length number.
pub(super) const LONG_RUN: usize = 63;
pub(super) const HISTORY_LEN: usize = 64;

/// The Huffman tables, in the order in which the file stores them.
#[derive(Clone, Copy)]
pub(super) enum Table {
    /// A symbol holds the endpoint predictions of 2×2 blocks.
    EndpointPredictions,
    EndpointDeltas,
    /// The symbols are the codebook indices, then the slots of the selector history, and last a run of its first slot.
    Selectors,
    RunLengths,
}

pub(super) trait Sink {
    fn symbol(&mut self, table: Table, symbol: usize);
    /// Emits a variable-length number in chunks of `chunk_bits`.
    fn number(&mut self, number: usize, chunk_bits: u32);
}

/// The selector history buffer. It approximates move-to-front: a selector that is used again moves halfway to the
/// front.
#[derive(Clone)]
pub(super) struct SelectorHistory {
    pub(super) indices: [u16; HISTORY_LEN],
    next: usize,
}

impl SelectorHistory {
    pub(super) fn new() -> Self {
        Self { indices: [0; HISTORY_LEN], next: HISTORY_LEN / 2 }
    }

    #[inline(always)]
    pub(super) fn find(&self, index: u16) -> Option<usize> {
        let is_present = self.indices.iter().fold(false, |is_present, &other| is_present | (other == index));
        is_present.then(|| self.indices.iter().position(|&other| other == index)).flatten()
    }

    /// Records a use of `index`, for which [`SelectorHistory::find`] returned `slot`. Returns the slots that have
    /// changed.
    #[inline(always)]
    pub(super) fn record(&mut self, index: u16, slot: Option<usize>) -> [usize; 2] {
        if let Some(slot) = slot {
            self.indices.swap(slot, slot / 2);
            return [slot, slot / 2];
        }
        let slot = self.next;
        self.indices[slot] = index;
        self.next = if slot + 1 == HISTORY_LEN { HISTORY_LEN / 2 } else { slot + 1 };
        [slot; 2]
    }
}

/// Returns the predicted endpoints of the block in column `x`. `above` is empty for the first row.
#[inline(always)]
pub(super) fn predictions(above: &[Assignment], previous: Assignment, x: usize) -> [Option<u16>; DELTA] {
    let above_at = |x: usize| above.get(x).map(|assignment| assignment.endpoint);
    [(x > 0).then_some(previous.endpoint), above_at(x), above_at(x.wrapping_sub(1))]
}

/// Returns the endpoint prediction of each block of a slice.
pub(super) fn predictions_of(assignments: &[Assignment], columns: usize) -> Vec<u8> {
    let mut result = Vec::with_capacity(assignments.len());
    let mut above = &assignments[..0];
    for row in assignments.chunks(columns) {
        result.extend(row.iter().enumerate().map(|(x, assignment)| {
            let predictions = predictions(above, row[x.saturating_sub(1)], x);
            predictions.iter().position(|&prediction| prediction == Some(assignment.endpoint)).unwrap_or(DELTA) as u8
        }));
        above = row;
    }
    result
}

/// Emits the symbols of one slice, given the sizes of the endpoint and selector codebooks.
pub(super) fn emit(
    assignments: &[Assignment],
    columns: usize,
    [endpoints, selectors]: [usize; 2],
    sink: &mut impl Sink,
) {
    let predictions = predictions_of(assignments, columns);
    let quads = predictions.chunks(2 * columns).flat_map(|rows| {
        let prediction = move |x: usize, y: usize| {
            rows.get(y * columns + x).filter(|_| x < columns).map_or(0, |&other| usize::from(other))
        };
        (0..columns).step_by(2).map(move |x| {
            prediction(x, 0) | prediction(x + 1, 0) << 2 | prediction(x, 1) << 4 | prediction(x + 1, 1) << 6
        })
    });
    let quads: Vec<usize> = quads.collect();
    let mut quad = 0;
    let mut quads_covered = 0;
    let mut history = SelectorHistory::new();
    let mut last_endpoint = 0;
    let mut blocks_covered = 0;
    for (y, row) in assignments.chunks(columns).enumerate() {
        for (x, &Assignment { endpoint, selector }) in row.iter().enumerate() {
            let block = y * columns + x;
            if (x | y) % 2 == 0 {
                if quad >= quads_covered {
                    let last = if quad > 0 { quads[quad - 1] } else { REPEAT };
                    let run = quads[quad..].iter().take_while(|&&other| other == last).count();
                    sink.symbol(Table::EndpointPredictions, if run < MIN_RUN { quads[quad] } else { REPEAT });
                    if run >= MIN_RUN {
                        sink.number(run - MIN_RUN, 4);
                        quads_covered = quad + run;
                    }
                }
                quad += 1;
            }

            let last = usize::from(std::mem::replace(&mut last_endpoint, endpoint));
            let endpoint = usize::from(endpoint);
            if usize::from(predictions[block]) == DELTA {
                sink.symbol(
                    Table::EndpointDeltas,
                    if endpoint < last { endpoint + endpoints - last } else { endpoint - last },
                );
            }

            if block >= blocks_covered {
                let run = assignments[block..]
                    .iter()
                    .take_while(|assignment| assignment.selector == history.indices[0])
                    .count();
                if run >= MIN_RUN {
                    sink.symbol(Table::Selectors, selectors + HISTORY_LEN);
                    sink.symbol(Table::RunLengths, (run - MIN_RUN).min(LONG_RUN));
                    if run - MIN_RUN >= LONG_RUN {
                        sink.number(run - MIN_RUN, 7);
                    }
                    blocks_covered = block + run;
                } else {
                    let slot = history.find(selector);
                    sink.symbol(Table::Selectors, slot.map_or(selector.into(), |slot| selectors + slot));
                    history.record(selector, slot);
                }
            }
        }
    }
}

/// The frequency of each symbol of each [`Table`].
pub(super) struct Counts(pub(super) [Vec<u32>; 4]);

impl Counts {
    pub(super) fn new([endpoints, selectors]: [usize; 2]) -> Self {
        Self([REPEAT + 1, endpoints, selectors + HISTORY_LEN + 1, LONG_RUN + 1].map(|symbols| vec![0; symbols]))
    }

    /// Estimates the selector counts before any block has a selector: each index has its given frequency, and the
    /// history gets a third of their total.
    pub(super) fn expect_selectors(&mut self, frequencies: &[u32]) {
        let history = frequencies.iter().sum::<u32>() / (3 * HISTORY_LEN as u32);
        self.0[Table::Selectors as usize] = [frequencies, &[history; HISTORY_LEN + 1]].concat();
    }
}

impl Sink for Counts {
    #[inline]
    fn symbol(&mut self, table: Table, symbol: usize) {
        self.0[table as usize][symbol] += 1;
    }

    fn number(&mut self, _: usize, _: u32) {}
}
