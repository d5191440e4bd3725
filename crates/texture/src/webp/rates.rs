//! The bits that tokens are expected to take, from the tokens that have been chosen so far.

use std::array::from_fn;

use super::bool_coder::{bits, probability};
use super::tables::{BANDS, DEFAULT_TOKEN_PROBABILITIES};
use super::tokens::{BlockType, Counts, Sink, put_magnitude};

/// The tables of bytes count in this fraction of a bit.
pub(super) const BYTE_UNIT: f32 = 0.125;
/// A default probability counts as this many observations.
const PRIOR: u64 = 48;

/// The bits of the tokens at one position, in each of the three contexts. They include the sign, and the decision that
/// the block does not end.
#[derive(Clone, Copy)]
pub(super) struct PositionRates {
    pub(super) zero: [f32; 3],
    pub(super) one: [f32; 3],
    /// The bits of each magnitude up to 15.
    pub(super) magnitudes: [[u8; 16]; 3],
    /// The bits that the next larger magnitude takes in addition.
    pub(super) increments: [u8; 16],
}

/// The bits of the tokens of one block type.
pub(super) struct Rates {
    pub(super) first: usize,
    pub(super) positions: [PositionRates; 16],
    /// The bits for ending the block before each position, in each context. A full block ends at no cost.
    pub(super) ends: [[f32; 3]; 17],
    /// For each context, the bits of an empty block and of a first magnitude of 0, 1 and 2.
    pub(super) openings: [u8; 16],
}

impl Rates {
    pub(super) fn new(block_type: BlockType, counts: &Counts) -> Self {
        let first = block_type.first();
        let bands: [[Tree; 3]; 8] =
            from_fn(|band| from_fn(|context| Tree::new([block_type as usize, band, context], counts)));
        let positions: [PositionRates; 16] = from_fn(|position| {
            let tokens: [[f32; 17]; 3] = from_fn(|context| {
                let tree = &bands[BANDS[position]][context];
                // A block cannot end after a zero.
                let goes_on = if context > 0 || position == first { tree.goes_on } else { 0.0 };
                tree.magnitudes.map(|bits| bits + goes_on)
            });
            PositionRates {
                zero: tokens.map(|bits| bits[0]),
                one: tokens.map(|bits| bits[1]),
                magnitudes: tokens.map(|bits| from_fn(|magnitude| to_byte(bits[magnitude]))),
                increments: from_fn(|magnitude| to_byte(tokens[2][magnitude + 1] - tokens[2][magnitude])),
            }
        });
        let ends: [[f32; 3]; 17] =
            from_fn(|position| from_fn(|context| BANDS.get(position).map_or(0.0, |&band| bands[band][context].ends)));
        let openings = from_fn(|entry| match ((entry / 4).min(2), entry % 4) {
            (context, 0) => to_byte(ends[first][context]),
            (context, token) => positions[first].magnitudes[context][token - 1],
        });
        Self { first, positions, ends, openings }
    }

    /// Returns the bits of a block without levels.
    pub(super) fn of_empty(&self, context: usize) -> f32 {
        self.ends[self.first][context]
    }
}

fn to_byte(bits: f32) -> u8 {
    (bits / BYTE_UNIT + 0.5) as u8
}

/// The bits of the leaves of the token tree in one band and context.
struct Tree {
    ends: f32,
    goes_on: f32,
    magnitudes: [f32; 17],
}

impl Tree {
    fn new(at: [usize; 3], counts: &Counts) -> Self {
        let [block_type, band, context] = at;
        let branches: [[f32; 2]; 11] = from_fn(|branch| {
            let default = u64::from(DEFAULT_TOKEN_PROBABILITIES[block_type][band][context][branch]);
            let [falses, trues] = counts.0[block_type][band][context][branch].map(u64::from);
            let total = falses + trues + PRIOR;
            let estimate = ((256 * falses + PRIOR * default + total / 2) / total).clamp(1, 255) as u8;
            [false, true].map(|value| bits(value, estimate))
        });
        let magnitudes = from_fn(|magnitude| {
            let mut meter = Meter { branches: &branches, bits: if magnitude > 0 { 1.0 } else { 0.0 } };
            put_magnitude(&mut meter, at, magnitude as u16);
            meter.bits
        });
        Self { ends: branches[0][0], goes_on: branches[0][1], magnitudes }
    }
}

/// Adds up the bits of the decisions in one band and context.
struct Meter<'a> {
    branches: &'a [[f32; 2]; 11],
    bits: f32,
}

impl Sink for Meter<'_> {
    fn branch(&mut self, _at: [usize; 3], branch: usize, value: bool) {
        self.bits += self.branches[branch][usize::from(value)];
    }

    fn fixed(&mut self, value: bool, probability: u8) {
        self.bits += bits(value, probability);
    }
}

/// What the macroblocks of a pass have chosen so far.
#[derive(Default)]
pub(super) struct Statistics {
    pub(super) tokens: Counts,
    /// The numbers of macroblocks that are coded and that are skipped.
    pub(super) skips: [u32; 2],
    pub(super) mode_bits: f32,
}

impl Statistics {
    pub(super) fn add(&mut self, other: &Self) {
        self.tokens.add(&other.tokens);
        self.skips = [0, 1].map(|value| self.skips[value] + other.skips[value]);
        self.mode_bits += other.mode_bits;
    }

    pub(super) fn macroblocks(&self) -> u32 {
        self.skips[0] + self.skips[1]
    }

    /// Returns the bits of the skip flag of a coded and of a skipped macroblock.
    pub(super) fn skip_bits(&self) -> [f32; 2] {
        let probability = probability(self.skips.map(|count| count + 8));
        [false, true].map(|value| bits(value, probability))
    }
}
