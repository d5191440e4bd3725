//! The codec for triangle lists (mode `TRIANGLES`).
//!
//! A triangle that shares an edge with a recent one, and whose third vertex is recent or the next unused one, takes
//! one byte. So order triangles for locality, and number vertices by first use, before encoding.
//!
//! A stream is a header, a code for each triangle, the data that codes call for, and a table. Triangles keep their
//! order and winding, but each may come back starting at another corner.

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
    /// For decoders older than the glTF extensions, neither of which allows it.
    V0,
    /// Adds restarts and short codes for consecutive indices. Both glTF extensions require it.
    #[default]
    V1,
}

impl Version {
    const fn header(self) -> u8 {
        0xe0 | self as u8
    }

    /// The low nibbles from 1 up to this one, exclusive, name a recent vertex in the code of a shared edge.
    const fn recent_limit(self) -> u8 {
        match self {
            Self::V0 => EXPLICIT,
            Self::V1 => BEFORE_LAST,
        }
    }
}

/// The version that a stream claims, if it starts like one of these.
pub fn version(encoded: &[u8]) -> Option<Version> {
    [Version::V0, Version::V1].into_iter().find(|version| encoded.first() == Some(&version.header()))
}

/// The most bytes that [`encode`] returns for indices below `vertex_count`.
pub fn encoded_size_bound(index_count: usize, vertex_count: usize) -> usize {
    1 + index_count / 3 * (2 + 3 * varint::difference_len_bound(vertex_count, 0)) + TABLE_LEN
}

// The nibbles that say where a vertex comes from. The values in between are ages in the vertex FIFO.
/// The lowest index that has not been used.
const NEXT: u8 = 0;
/// One below the last explicit index. Only after a shared edge, and only in version 1.
const BEFORE_LAST: u8 = 13;
/// One above the last explicit index, likewise.
const AFTER_LAST: u8 = 14;
/// A difference from the last explicit index follows in the data.
const EXPLICIT: u8 = 15;

// Codes below these have the age of a shared edge in their high nibble and the third vertex in their low one. These
// share no edge, and come with a *pair*: a nibble each for the second and the third vertex.
/// Plus a slot of the table, which holds the pair. The first vertex is the next one.
const PAIR_IN_TABLE: u8 = 0xf0;
/// The pair is in the data, and the first vertex is the next one.
const FIRST_IS_NEXT: u8 = 0xfe;
/// The pair is in the data, and the first vertex is explicit.
const FIRST_IS_EXPLICIT: u8 = 0xff;

/// In the data, this pair also sets the next index back to zero.
const RESTART: u8 = 0;
/// Three new vertices. It always has the table's first slot, since in the data it would mean a restart.
const ALL_NEXT: u8 = NEXT << 4 | NEXT;
const TABLE_LEN: usize = 16;
/// The rest of the table is zero.
const TABLE_SLOTS: usize = (FIRST_IS_NEXT - PAIR_IN_TABLE) as usize;

/// Whether the table may hold `pair`.
const fn fits_table(pair: u8) -> bool {
    pair >> 4 != EXPLICIT && pair & 15 != EXPLICIT
}
