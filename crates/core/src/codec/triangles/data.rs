//! The data section of a triangle stream, which follows the codes.

use std::cmp::Reverse;

use super::{ALL_NEXT, FIRST_IS_NEXT, PAIR_IN_TABLE, TABLE_LEN, TABLE_SLOTS, fits_table};
use crate::codec::varint;

/// The data section, written as if there were no table, because the best table is known only at the end.
#[derive(Default)]
pub(super) struct Data {
    pub(super) bytes: Vec<u8>,
    movable: Vec<MovablePair>,
    /// This holds a chunk's first explicit index and its offset. It cannot be encoded until the last explicit index of
    /// the earlier chunks is known.
    pending: Option<(u32, usize)>,
}

/// A pair in the data section that a table slot could replace.
struct MovablePair {
    triangle: usize,
    offset: usize,
}

impl Data {
    #[inline]
    pub(super) fn push_explicit(&mut self, vertex: u32, last: Option<u32>) {
        match last {
            Some(last) => varint::write(varint::zigzag(vertex.wrapping_sub(last)), |byte| self.bytes.push(byte)),
            None => self.pending = Some((vertex, self.bytes.len())),
        }
    }

    /// Appends the data of the chunk that starts at `first_triangle`. `last` is the explicit index before that chunk.
    pub(super) fn append(&mut self, chunk: Self, first_triangle: usize, last: u32) {
        let start = self.bytes.len();
        let gap = chunk.pending.map_or(0, |(_, offset)| offset);
        self.bytes.extend(&chunk.bytes[..gap]);
        chunk.pending.into_iter().for_each(|(vertex, _)| self.push_explicit(vertex, Some(last)));
        let later_start = self.bytes.len() - gap;
        self.bytes.extend(&chunk.bytes[gap..]);
        self.movable.extend(chunk.movable.into_iter().map(|MovablePair { triangle, offset }| MovablePair {
            triangle: first_triangle + triangle,
            offset: offset + if offset < gap { start } else { later_start },
        }));
    }

    #[inline]
    pub(super) fn push_movable_pair(&mut self, pair: u8, triangle: usize) {
        if fits_table(pair) {
            self.movable.push(MovablePair { triangle, offset: self.bytes.len() });
        }
        self.bytes.push(pair);
    }

    /// Builds the table from [`ALL_NEXT`] and the most frequent pairs.
    fn table(&self) -> [u8; TABLE_LEN] {
        let mut uses = [0usize; 256];
        let mut pairs = Vec::new();
        for movable in &self.movable {
            let pair = self.bytes[movable.offset];
            if uses[usize::from(pair)] == 0 {
                pairs.push(pair);
            }
            uses[usize::from(pair)] += 1;
        }
        pairs.sort_unstable_by_key(|&pair| (Reverse(uses[usize::from(pair)]), pair));

        let mut table = [ALL_NEXT; TABLE_LEN];
        table[1..TABLE_SLOTS].iter_mut().zip(pairs).for_each(|(slot, pair)| *slot = pair);
        table
    }

    /// Completes `output`, which holds the header and the codes. Pairs that are in the table are left out of the data.
    pub(super) fn append_with_table(&self, output: &mut Vec<u8>) {
        let table = self.table();
        let mut codes = [None; 256];
        for (code, pair) in (PAIR_IN_TABLE..FIRST_IS_NEXT).zip(table) {
            codes[usize::from(pair)] = Some(code);
        }

        output.reserve_exact(self.bytes.len() + TABLE_LEN);
        let mut copied = 0;
        for &MovablePair { triangle, offset } in &self.movable {
            if let Some(code) = codes[usize::from(self.bytes[offset])] {
                output[1 + triangle] = code;
                output.extend_from_slice(&self.bytes[copied..offset]);
                copied = offset + 1;
            }
        }
        output.extend_from_slice(&self.bytes[copied..]);
        output.extend(table);
    }
}
