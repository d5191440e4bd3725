//! Fits the steps and the code lengths of a component to its training set, and quantizes it.

use std::array::from_fn;

use rayon::prelude::*;

use super::ac::{Rates, Trellis};
use super::dc::DcQuantizer;
use super::dct::{self, Spectrum};
use super::file::Component;
use super::plane::{Plane, write_block};
use super::scan::{Band, Block, Scan, positions};
use super::signal::{Signal, Transformed, energy, step_with_cost};

/// The bits that an error of one AC step is worth. The theory of high rates gives 6 / ln 2, and on real textures the
/// cost is within a percent of its minimum from 7 to 12.
const STEP_COST: f32 = 9.0;

pub(super) struct Quantizer {
    steps: [u8; 64],
    dc: DcQuantizer,
    rates: Rates,
    /// The distortion plus the bits of the training set.
    pub(super) cost: f32,
}

impl Quantizer {
    /// Quantizes the training set with typical settings, and derives better ones from the result. A second round would
    /// save a quarter of a percent.
    pub(super) fn fitted(signal: Signal) -> Self {
        let frequencies = signal.frequencies();
        let runs = signal.training_set();
        let sources = Vec::from_iter(runs.iter().flatten());

        let trial_steps = frequencies.map(|weight| step_with_cost(STEP_COST, weight));
        let trial_rates = Rates::typical();
        let trellis = Trellis::new(&trial_rates, &trial_steps, &frequencies);
        let mut blocks = vec![Block::ZERO; sources.len()];
        let mut distortion = 0.0;
        for (source, block) in sources.iter().zip(&mut blocks) {
            trellis.quantize(source, block);
            distortion += ac_distortion(source, block, &trial_steps, &frequencies);
        }

        let (rates, bits) = Rates::fitted(&blocks);
        let (dc, dc_cost) = DcQuantizer::fitted(frequencies[0], &runs);
        let weights = mean_weights(&sources, &blocks);
        let mut steps = from_fn(|at| step_with_cost(STEP_COST, frequencies[at] * weights[at]));
        steps[0] = dc.step;
        Self { steps, dc, rates, cost: distortion + bits + dc_cost }
    }

    pub(super) fn quantize(&self, signal: Signal) -> Vec<Block> {
        let [columns, rows] = signal.plane.blocks();
        let trellis = Trellis::new(&self.rates, &self.steps, &signal.frequencies());
        let mut blocks = vec![Block::ZERO; columns * rows];
        blocks.par_chunks_mut(columns).enumerate().for_each(|(row, blocks)| {
            let sources = signal.transform(row, 0..columns);
            for ((block, source), dc) in blocks.iter_mut().zip(&sources).zip(self.dc.levels(&sources)) {
                block.levels[0] = dc as i16;
                trellis.quantize(source, block);
            }
        });
        blocks
    }

    pub(super) fn encode(&self, blocks: &[Block]) -> Component {
        let (dc, ac) = rayon::join(|| Scan::new(blocks, Band::Dc), || Scan::new(blocks, Band::Ac));
        Component { steps: self.steps, dc, ac }
    }

    /// Returns the plane of `size` that a decoder makes of `blocks`, rounded and clamped to 8 bits.
    pub(super) fn decode(&self, blocks: &[Block], size: [usize; 2]) -> Plane {
        // Adding this leaves a float no fractional bits.
        const ROUNDER: f32 = (3 << 22) as f32;
        let columns = size[0].div_ceil(8);
        Plane::from_strips(size, 8, |row, strip| {
            for (column, block) in blocks[row * columns..][..columns].iter().enumerate() {
                let coefficient = |at: usize| (at, f32::from(block.levels[at]) * f32::from(self.steps[at]));
                let samples = match block.nonzero {
                    0 => [[coefficient(0).1 / 8.0; 8]; 8],
                    nonzero => dct::inverse(positions(nonzero | 1).map(coefficient)),
                };
                write_block(strip, size[0], column, &samples);
            }
            for sample in strip {
                *sample = sample.clamp(Plane::RANGE[0], Plane::RANGE[1]) + ROUNDER - ROUNDER;
            }
        })
    }
}

fn ac_distortion(source: &Transformed, block: &Block, steps: &[u8; 64], frequencies: &Spectrum) -> f32 {
    let mut errors = from_fn(|at| source.spectrum[at] - f32::from(block.levels[at]) * f32::from(steps[at]));
    errors[0] = 0.0;
    source.weight * energy(&errors, frequencies)
}

/// Returns the mean weight of the blocks that have a level at each frequency, since a step matters only to those.
fn mean_weights(sources: &[&Transformed], blocks: &[Block]) -> Spectrum {
    // A few blocks of weight 1 steady the means of rare frequencies.
    let mut sums = [4.0; 64];
    let mut counts = [4.0; 64];
    for (source, block) in sources.iter().zip(blocks) {
        for at in positions(block.nonzero) {
            sums[at] += source.weight;
            counts[at] += 1.0;
        }
    }
    from_fn(|at| sums[at] / counts[at])
}
