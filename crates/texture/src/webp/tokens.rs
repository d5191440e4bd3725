//! Turns the levels of a block into the boolean decisions of its tokens (section 13).

use super::bool_coder::BoolCoder;
use super::tables::{BANDS, CATEGORIES};

/// A value for each block type, band, context and branch of the token tree.
pub(super) type PerBranch<T> = [[[[T; 11]; 3]; 8]; 4];
/// The quantized coefficients of a block, in the order of the scan.
pub(super) type Levels = [i16; 16];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BlockType {
    /// A luma block whose DC is in the Y2 block.
    LumaAc,
    Y2,
    Chroma,
    Luma,
}

impl BlockType {
    /// Returns the position of the first coefficient that is coded.
    pub(super) fn first(self) -> usize {
        (self == Self::LumaAc).into()
    }
}

/// Receives boolean decisions, to count, price or write them.
pub(super) trait Sink {
    /// Takes a decision at a `branch` of the token tree, for a block type, a band and a context.
    fn branch(&mut self, at: [usize; 3], branch: usize, value: bool);
    /// Takes a sign or an extra bit, whose probability is fixed.
    fn fixed(&mut self, value: bool, probability: u8);
}

/// Sends a block to `sink`. Its `context` is the number of blocks above and to the left that have a level.
#[inline(always)]
pub(super) fn put_block(sink: &mut impl Sink, block_type: BlockType, context: usize, levels: &Levels) {
    let mut at = [block_type as usize, BANDS[block_type.first()], context];
    if *levels == [0; 16] {
        return sink.branch(at, 0, false);
    }
    let end = levels.iter().rposition(|&level| level != 0).map_or(0, |last| last + 1);
    let mut may_end = true;
    for (position, &level) in levels.iter().enumerate().take(end).skip(block_type.first()) {
        if may_end {
            sink.branch(at, 0, true);
        }
        put_magnitude(sink, at, level.unsigned_abs());
        may_end = level != 0;
        if level != 0 {
            sink.fixed(level < 0, 128);
        }
        at = [at[0], BANDS[(position + 1) % 16], level.unsigned_abs().min(2).into()];
    }
    if end < 16 {
        sink.branch(at, 0, false);
    }
}

#[inline(always)]
pub(super) fn put_magnitude(sink: &mut impl Sink, at: [usize; 3], magnitude: u16) {
    let mut decide = |branch: usize, value: bool| {
        sink.branch(at, branch, value);
        value
    };
    if !decide(1, magnitude > 0) || !decide(2, magnitude > 1) {
        return;
    }
    if !decide(3, magnitude > 4) {
        if decide(4, magnitude > 2) {
            decide(5, magnitude > 3);
        }
        return;
    }
    let category = CATEGORIES[1..].iter().filter(|&&(smallest, _)| magnitude >= smallest).count();
    let branch = if decide(6, category >= 2) { 9 + usize::from(decide(8, category >= 4)) } else { 7 };
    decide(branch, category % 2 == 1);
    let (smallest, probabilities) = CATEGORIES[category];
    for (bit, &probability) in (0..probabilities.len()).rev().zip(probabilities) {
        sink.fixed((magnitude - smallest) >> bit & 1 != 0, probability);
    }
}

/// Which blocks have a neighbour with a level above them, and which have one to their left. Each block has a bit.
#[derive(Clone, Copy, Default)]
pub(super) struct Contexts {
    pub(super) above: u16,
    pub(super) left: u16,
}

impl Contexts {
    pub(super) fn of(self, block: usize) -> usize {
        usize::from((self.above >> block & 1) + (self.left >> block & 1))
    }
}

/// How often each branch was `false` and `true`.
pub(super) struct Counts(pub(super) Box<PerBranch<[u32; 2]>>);

impl Default for Counts {
    fn default() -> Self {
        Self(bytemuck::zeroed_box())
    }
}

impl Counts {
    pub(super) fn add(&mut self, other: &Self) {
        let totals: &mut [u32] = bytemuck::cast_slice_mut(&mut self.0[..]);
        totals.iter_mut().zip(bytemuck::cast_slice::<_, u32>(&other.0[..])).for_each(|(total, count)| *total += count);
    }
}

impl Sink for Counts {
    #[inline(always)]
    fn branch(&mut self, [block_type, band, context]: [usize; 3], branch: usize, value: bool) {
        self.0[block_type][band][context][branch][usize::from(value)] += 1;
    }

    #[inline(always)]
    fn fixed(&mut self, _value: bool, _probability: u8) {}
}

/// Writes a token partition.
pub(super) struct Writer<'a> {
    pub(super) coder: BoolCoder,
    pub(super) probabilities: &'a PerBranch<u8>,
}

impl Sink for Writer<'_> {
    #[inline(always)]
    fn branch(&mut self, [block_type, band, context]: [usize; 3], branch: usize, value: bool) {
        self.coder.put(value, self.probabilities[block_type][band][context][branch]);
    }

    #[inline(always)]
    fn fixed(&mut self, value: bool, probability: u8) {
        self.coder.put(value, probability);
    }
}
