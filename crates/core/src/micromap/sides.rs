//! Which side of the cutoff each texel is on, in a form that answers for whole rectangles.

use std::ops::Range;

/// Some texel is below the cutoff.
pub(super) const CLEAR: u8 = 1;
/// Some texel is at the cutoff or above.
pub(super) const SOLID: u8 = 2;
pub(super) const MIXED: u8 = CLEAR | SOLID;

/// The rows in a block, which is a word wide.
const BLOCK_ROWS: usize = 16;
/// A rectangle of more rows is looked up by blocks.
const MOST_ROWS: usize = 48;

#[derive(Clone, Debug)]
pub(super) struct Sides {
    /// A bit for each solid texel. Each column of words is in one piece, since rectangles are mostly a word wide.
    columns: Vec<u64>,
    pitch: usize,
    /// A summed-area table of the blocks that have a clear texel, and of those that have a solid one.
    blocks: Vec<[u32; 2]>,
    block_pitch: usize,
}

impl Sides {
    /// `test_row` sets the bits of a row, if any are solid.
    pub(super) fn new([width, height]: [usize; 2], test_row: impl Fn(usize, &mut [u64])) -> Self {
        let words = width.div_ceil(64);
        let block_pitch = height.div_ceil(BLOCK_ROWS) + 1;
        // Columns that were a power of two apart would compete for the same few places in the processor's cache.
        let pitch = height | 8;
        let mut columns = vec![0; words * pitch];
        let mut row = vec![0; words];
        for y in 0..height {
            test_row(y, &mut row);
            row.iter().enumerate().for_each(|(at, &word)| columns[at * pitch + y] = word);
        }
        let mut blocks = vec![[0; 2]; (words + 1) * block_pitch];
        for (at, column) in columns.chunks(pitch).enumerate() {
            let mut above = [0; 2];
            for (row, block) in column[..height].chunks(BLOCK_ROWS).enumerate() {
                let found = of_words(block, mask(at, 0..width));
                above = [above[0] + u32::from(found & CLEAR != 0), above[1] + u32::from(found & SOLID != 0)];
                let left = blocks[at * block_pitch + row + 1];
                blocks[(at + 1) * block_pitch + row + 1] = [left[0] + above[0], left[1] + above[1]];
            }
        }
        Self { columns, pitch, blocks, block_pitch }
    }

    /// The sides that are found in a rectangle that is not empty. A tall one may be called mixed although it is not.
    #[inline]
    pub(super) fn within(&self, xs: Range<usize>, ys: Range<usize>) -> u8 {
        if ys.len() > MOST_ROWS {
            return self
                .in_blocks(xs.start / 64..xs.end.div_ceil(64), ys.start / BLOCK_ROWS..ys.end.div_ceil(BLOCK_ROWS));
        }
        let of_column = |at: usize| of_words(&self.columns[at * self.pitch..][ys.clone()], mask(at, xs.clone()));
        (xs.start / 64..xs.end.div_ceil(64)).fold(0, |found, at| found | of_column(at))
    }

    fn in_blocks(&self, xs: Range<usize>, ys: Range<usize>) -> u8 {
        let has = |side: usize| {
            let sum = |x: usize, y: usize| self.blocks[x * self.block_pitch + y][side];
            sum(xs.end, ys.end) - sum(xs.start, ys.end) != sum(xs.end, ys.start) - sum(xs.start, ys.start)
        };
        u8::from(has(0)) * CLEAR + u8::from(has(1)) * SOLID
    }
}

/// The bits of word `at` that lie in `xs`, of which there is at least one.
#[inline]
fn mask(at: usize, xs: Range<usize>) -> u64 {
    u64::MAX << xs.start.saturating_sub(at * 64) & u64::MAX >> (at * 64 + 64).saturating_sub(xs.end)
}

#[inline]
fn of_words(words: &[u64], mask: u64) -> u8 {
    let (any, all) = words.iter().fold((0, u64::MAX), |(any, all), word| (any | word, all & word));
    u8::from(!all & mask != 0) * CLEAR + u8::from(any & mask != 0) * SOLID
}
