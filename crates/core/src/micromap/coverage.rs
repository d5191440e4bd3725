//! The alpha test result of each texel, in a form that can be queried for whole rectangles.

use std::ops::Range;

/// This flag means that some texel is below the cutoff.
pub(super) const TRANSPARENT: u8 = 1;
/// This flag means that some texel is at or above the cutoff.
pub(super) const OPAQUE: u8 = 2;
pub(super) const MIXED: u8 = TRANSPARENT | OPAQUE;

/// A block has this many rows, and is one word wide.
const BLOCK_ROWS: usize = 16;
/// A rectangle with more rows than this is looked up by blocks.
const MAX_ROWS: usize = 48;

#[derive(Clone, Debug)]
pub(super) struct Coverage {
    /// This has a set bit for each opaque texel. Each column of words is contiguous, because most rectangles are one
    /// word wide.
    columns: Vec<u64>,
    pitch: usize,
    /// This summed-area table counts the blocks that have a transparent texel, and those that have an opaque one.
    blocks: Vec<[u32; 2]>,
    block_pitch: usize,
}

impl Coverage {
    /// Builds the tables. `test_row` must set the bits of a row's opaque texels.
    pub(super) fn new([width, height]: [usize; 2], test_row: impl Fn(usize, &mut [u64])) -> Self {
        let words = width.div_ceil(64);
        let block_pitch = height.div_ceil(BLOCK_ROWS) + 1;
        // Columns that were a power of two apart would compete for the same few sets of the CPU cache.
        let pitch = height | 8;
        let mut columns = vec![0; words * pitch];
        let mut row = vec![0; words];
        for y in 0..height {
            test_row(y, &mut row);
            row.iter().enumerate().for_each(|(i, &word)| columns[i * pitch + y] = word);
        }
        let mut blocks = vec![[0; 2]; (words + 1) * block_pitch];
        for (i, column) in columns.chunks(pitch).enumerate() {
            let mut above = [0; 2];
            for (row, block) in column[..height].chunks(BLOCK_ROWS).enumerate() {
                let flags = of_words(block, mask(i, 0..width));
                above = [above[0] + u32::from(flags & TRANSPARENT != 0), above[1] + u32::from(flags & OPAQUE != 0)];
                let left = blocks[i * block_pitch + row + 1];
                blocks[(i + 1) * block_pitch + row + 1] = [left[0] + above[0], left[1] + above[1]];
            }
        }
        Self { columns, pitch, blocks, block_pitch }
    }

    /// Returns the flags of a rectangle, which must not be empty. A tall rectangle may be reported as mixed although it
    /// is not.
    #[inline]
    pub(super) fn within(&self, xs: Range<usize>, ys: Range<usize>) -> u8 {
        if ys.len() > MAX_ROWS {
            return self
                .in_blocks(xs.start / 64..xs.end.div_ceil(64), ys.start / BLOCK_ROWS..ys.end.div_ceil(BLOCK_ROWS));
        }
        let of_column = |i: usize| of_words(&self.columns[i * self.pitch..][ys.clone()], mask(i, xs.clone()));
        (xs.start / 64..xs.end.div_ceil(64)).fold(0, |flags, i| flags | of_column(i))
    }

    fn in_blocks(&self, xs: Range<usize>, ys: Range<usize>) -> u8 {
        let has = |side: usize| {
            let sum = |x: usize, y: usize| self.blocks[x * self.block_pitch + y][side];
            sum(xs.end, ys.end) - sum(xs.start, ys.end) != sum(xs.end, ys.start) - sum(xs.start, ys.start)
        };
        u8::from(has(0)) * TRANSPARENT + u8::from(has(1)) * OPAQUE
    }
}

/// Returns the bits of word `i` that lie in `xs`, of which there must be at least one.
#[inline]
fn mask(i: usize, xs: Range<usize>) -> u64 {
    u64::MAX << xs.start.saturating_sub(i * 64) & u64::MAX >> (i * 64 + 64).saturating_sub(xs.end)
}

#[inline]
fn of_words(words: &[u64], mask: u64) -> u8 {
    let (any, all) = words.iter().fold((0, u64::MAX), |(any, all), word| (any | word, all & word));
    u8::from(!all & mask != 0) * TRANSPARENT + u8::from(any & mask != 0) * OPAQUE
}
