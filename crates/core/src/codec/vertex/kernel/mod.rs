//! The inner loops of the vertex codec. [`scalar`] is the reference, and [`vector`] gives the same bytes faster.

mod scalar;
mod tables;
mod vector;

pub(super) use vector::Vector;

use super::format::{Delta, Group, MAX_BLOCK_LEN, MAX_GROUP_BYTES, MAX_GROUPS, Plane, Width, Word};

/// Packing a group may overwrite this many bytes, whatever its length.
pub(super) const PACK_WINDOW: usize = 32;
/// The decoder writes this many channels at a time, a *band*, which is 16 bytes of each vertex.
pub(super) const BAND: usize = 4;

/// A column is one channel of a block.
pub(super) type Column = [Word; MAX_BLOCK_LEN];
/// This is a column that is preceded by the same channel of the vertex before the block.
pub(super) type ColumnAfterPrevious = [Word; 1 + MAX_BLOCK_LEN];

/// This holds the number of escapes in each group of a plane, for the widths of one, two and four bits.
pub(super) type Escapes = [[u8; MAX_GROUPS]; 3];
const ESCAPING_WIDTHS: [Width; 3] = [Width::One, Width::Two, Width::Four];

/// The inner loops for one instruction set. A method that takes `groups` works on that many groups of vertices, and
/// leaves unspecified values in the rest.
pub(super) trait Kernel: Copy {
    /// Takes the deltas of a column and splits them into planes.
    fn split(self, planes: &mut [Plane; 4], column: &ColumnAfterPrevious, delta: Delta, groups: usize);

    /// Undoes [`split`](Self::split).
    fn join(self, column: &mut Column, planes: &[Plane; 4], previous: Word, delta: Delta, groups: usize);

    fn count_escapes(self, plane: &Plane, groups: usize) -> Escapes;

    /// Writes a group and returns its length.
    fn pack(self, output: &mut [u8; PACK_WINDOW], group: &Group, width: Width) -> usize;

    /// Reads a group and returns how many escapes follow its packed bytes.
    fn unpack(self, group: &mut Group, input: &[u8; MAX_GROUP_BYTES], width: Width) -> usize;

    /// Writes `CHANNELS` columns into the vertices of `block`, starting at byte `offset` of each vertex.
    fn interleave<const CHANNELS: usize>(self, block: &mut [u8], stride: usize, offset: usize, band: &[Column; BAND]);
}
