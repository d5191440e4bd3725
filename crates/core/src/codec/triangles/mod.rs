//! meshoptimizer's codec for triangle lists (mode `TRIANGLES`).
//!
//! A triangle takes one byte if it shares an edge with a recent triangle and its third vertex is either recent or the
//! next unused one. So before encoding, order the triangles for locality and number the vertices by first use.
//!
//! A stream consists of a header, one code per triangle, a data section and a table. Triangles keep their order and
//! winding, but may be rotated when they are decoded.

mod data;
mod decode;
mod encode;
mod fifo;

pub use decode::decode;
pub use encode::encode;

use super::varint;

/// The version of the bitstream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Version {
    /// Version 0 is for decoders that predate the glTF extensions, neither of which allows it.
    V0,
    /// Version 1 adds restarts and short codes for consecutive indices. Both glTF extensions require it.
    #[default]
    V1,
}

impl Version {
    const fn header(self) -> u8 {
        0xe0 | self as u8
    }

    /// In the code for a shared edge, low nibbles from 1 up to this limit, exclusive, refer to a recent vertex.
    const fn recent_limit(self) -> u8 {
        match self {
            Self::V0 => EXPLICIT,
            Self::V1 => BEFORE_LAST,
        }
    }
}

/// Returns the version in a stream's header, or `None` if it is not a triangle stream.
pub fn version(encoded: &[u8]) -> Option<Version> {
    [Version::V0, Version::V1].into_iter().find(|version| encoded.first() == Some(&version.header()))
}

/// Returns the most bytes that [`encode`] produces for `index_count` indices below `vertex_count`.
pub fn encoded_size_bound(index_count: usize, vertex_count: usize) -> usize {
    1 + index_count / 3 * (2 + 3 * varint::difference_len_bound(vertex_count, 0)) + TABLE_LEN
}

// These nibbles say where a vertex comes from. The values in between are ages in the vertex FIFO.
/// The vertex is the lowest index that has not been used.
const NEXT: u8 = 0;
/// The vertex is one below the last explicit index. This is valid only after a shared edge, and only in version 1.
const BEFORE_LAST: u8 = 13;
/// The vertex is one above the last explicit index, under the same conditions as [`BEFORE_LAST`].
const AFTER_LAST: u8 = 14;
/// A delta from the last explicit index follows in the data.
const EXPLICIT: u8 = 15;

// Lower codes have the age of a shared edge in their high nibble and the third vertex in their low nibble. The
// following codes share no edge, and come with a *pair*: one nibble each for the second and the third vertex.
/// The low nibble of this code selects the table slot that holds the pair. The first vertex is the next one.
const PAIR_IN_TABLE: u8 = 0xf0;
/// The pair is in the data, and the first vertex is the next one.
const FIRST_IS_NEXT: u8 = 0xfe;
/// The pair is in the data, and the first vertex is explicit.
const FIRST_IS_EXPLICIT: u8 = 0xff;

/// When this pair is in the data, it also resets the next index to zero.
const RESTART: u8 = 0;
/// This pair means three new vertices. It always has the table's first slot, because in the data it would mean a
/// restart.
const ALL_NEXT: u8 = NEXT << 4 | NEXT;
const TABLE_LEN: usize = 16;
/// Only this many table entries are used, and the rest are zero.
const TABLE_SLOTS: usize = (FIRST_IS_NEXT - PAIR_IN_TABLE) as usize;

/// Returns whether the table may hold `pair`.
const fn fits_table(pair: u8) -> bool {
    pair >> 4 != EXPLICIT && pair & 15 != EXPLICIT
}
