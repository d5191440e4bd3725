//! Writes a triangle stream.

use std::cmp::Reverse;

use super::fifo::{Edge, Entries, Fifo};
use super::{
    AFTER_LAST, BEFORE_LAST, EXPLICIT, FIRST_IS_EXPLICIT, FIRST_IS_NEXT, NEXT, PAIR_IN_TABLE, RESTART, TABLE_LEN,
    TABLE_SLOTS, Version, fits_table,
};
use crate::Index;
use crate::codec::varint;

/// The high nibble of a code can name this many recent edges.
const EDGE_AGES: usize = (PAIR_IN_TABLE >> 4) as usize;
/// Three new vertices. It always has the table's first slot, since in the data it would mean a restart.
const ALL_NEXT: u8 = NEXT << 4 | NEXT;

/// Encodes a triangle list.
///
/// The list may be many meshes one after another, each numbered from zero. In version 1, one that begins with the
/// triangle 0, 1, 2 costs about what it would alone.
///
/// ```
/// use gltfpack_core::codec::triangles::{self, Version};
///
/// let encoded = triangles::encode(&[0u32, 1, 2, 2, 1, 3], Version::V1);
/// assert!(encoded.len() <= triangles::encoded_size_bound(6, 4));
/// assert_eq!(triangles::version(&encoded), Some(Version::V1));
///
/// let mut decoded = [0u16; 6];
/// triangles::decode(&mut decoded, &encoded)?;
/// assert_eq!(decoded, [0, 1, 2, 2, 1, 3]);
/// # Ok::<(), gltfpack_core::codec::DecodeError>(())
/// ```
///
/// # Panics
///
/// If the number of indices is not a multiple of 3.
pub fn encode<I: Index>(indices: &[I], version: Version) -> Vec<u8> {
    let (triangles, []) = indices.as_chunks::<3>() else {
        panic!("the indices must be whole triangles");
    };
    let mut output = vec![0; 1 + triangles.len()];
    output[0] = version.header();

    let (mut edges, mut vertices, mut data) = (Entries::default(), Entries::default(), Data::default());
    let (edges, vertices) = (Fifo::new(&mut edges), Fifo::new(&mut vertices));
    let mut encoder = Encoder { version, edges, vertices, next: 0, last: 0, data: &mut data };
    for (index, (code, &[a, b, c])) in output[1..].iter_mut().zip(triangles).enumerate() {
        let triangle = [a.into(), b.into(), c.into()];
        *code = if triangle == [0, 1, 2] && version == Version::V1 && restarts(&indices[3 * index..], encoder.next) {
            encoder.restart()
        } else if let Some((edge, rotated)) = encoder.find_edge(triangle) {
            encoder.on_shared_edge(edge, rotated)
        } else {
            encoder.on_its_own(triangle, index)
        };
    }

    data.append_with_table(&mut output);
    output
}

/// Whether `indices`, which begin with 0, 1, 2, count on from there rather than from `next`.
#[cold]
fn restarts<I: Index>(indices: &[I], next: u32) -> bool {
    let following = indices.iter().take(48).map(|&index| index.into()).find(|&index| index > 2);
    next > 0 && following.is_none_or(|index: u32| index - 3 <= index.abs_diff(next))
}

struct Encoder<'a> {
    version: Version,
    edges: Fifo<'a, Edge>,
    vertices: Fifo<'a, u32>,
    next: u32,
    last: u32,
    data: &'a mut Data,
}

impl Encoder<'_> {
    /// The age of the latest edge that the triangle has, and the triangle starting at that edge.
    #[inline(always)]
    fn find_edge(&self, [a, b, c]: [u32; 3]) -> Option<(u8, [u32; 3])> {
        for age in 0..EDGE_AGES.min(self.edges.pushed()) {
            let edge = self.edges.get(age);
            if (edge == Edge::new(a, b)) | (edge == Edge::new(b, c)) | (edge == Edge::new(c, a)) {
                let (from, to) = edge.ends();
                return Some((age as u8, [from, to, a ^ b ^ c ^ from ^ to]));
            }
        }
        None
    }

    #[inline(always)]
    fn find_vertex(&self, vertex: u32, ages: std::ops::Range<u8>) -> Option<u8> {
        let end = usize::from(ages.end).min(self.vertices.pushed());
        (usize::from(ages.start)..end).find(|&age| self.vertices.get(age) == vertex).map(|age| age as u8)
    }

    #[inline(always)]
    fn take_next(&mut self, vertex: u32) -> bool {
        let is_next = vertex == self.next;
        self.next = self.next.wrapping_add(u32::from(is_next));
        is_next
    }

    #[inline(always)]
    fn write_explicit(&mut self, vertex: u32) {
        varint::write(varint::zigzag(vertex.wrapping_sub(self.last)), |byte| self.data.bytes.push(byte));
        self.last = vertex;
    }

    #[inline(always)]
    fn on_shared_edge(&mut self, edge: u8, [a, b, c]: [u32; 3]) -> u8 {
        let third = if self.take_next(c) {
            self.vertices.push(c);
            NEXT
        } else if let Some(age) = self.find_vertex(c, 1..self.version.recent_limit()) {
            age
        } else {
            self.vertices.push(c);
            self.distant_third(c)
        };
        self.edges.push(Edge::new(c, b));
        self.edges.push(Edge::new(a, c));
        edge << 4 | third
    }

    #[inline(always)]
    fn distant_third(&mut self, vertex: u32) -> u8 {
        let nibble = match (self.version, vertex.wrapping_sub(self.last) as i32) {
            (Version::V1, -1) => BEFORE_LAST,
            (Version::V1, 1) => AFTER_LAST,
            _ => {
                self.write_explicit(vertex);
                EXPLICIT
            }
        };
        self.last = vertex;
        nibble
    }

    #[inline(always)]
    fn on_its_own(&mut self, [a, b, c]: [u32; 3], index: usize) -> u8 {
        // With the next vertex first, a pair of two next vertices never follows an explicit one and reads as a restart.
        let [a, b, c] = match self.next {
            next if next == b => [b, c, a],
            next if next == c => [c, a, b],
            _ => [a, b, c],
        };
        let first = if self.take_next(a) { NEXT } else { EXPLICIT };
        let (second, third) = (self.nibble_of_pair(b), self.nibble_of_pair(c));
        let pair = second << 4 | third;

        let code = match (first, pair) {
            (NEXT, ALL_NEXT) => PAIR_IN_TABLE,
            (NEXT, _) => {
                self.data.push_movable_pair(pair, index);
                FIRST_IS_NEXT
            }
            _ => {
                self.data.bytes.push(pair);
                FIRST_IS_EXPLICIT
            }
        };
        for (vertex, nibble) in [(a, first), (b, second), (c, third)] {
            if nibble == EXPLICIT {
                self.write_explicit(vertex);
            }
            self.vertices.push_if(matches!(nibble, NEXT | EXPLICIT), vertex);
        }
        self.push_edges([a, b, c]);
        code
    }

    #[inline(always)]
    fn nibble_of_pair(&mut self, vertex: u32) -> u8 {
        if self.take_next(vertex) {
            NEXT
        } else {
            self.find_vertex(vertex, 0..EXPLICIT - 1).map_or(EXPLICIT, |age| age + 1)
        }
    }

    /// Encodes the triangle 0, 1, 2 as the start of a new mesh.
    #[inline(always)]
    fn restart(&mut self) -> u8 {
        // A match with an edge of the mesh before would bring in a new vertex without advancing `next`.
        self.edges.clear();
        self.push_edges([0, 1, 2]);
        for vertex in 0..3 {
            self.vertices.push(vertex);
        }
        self.next = 3;
        self.data.bytes.push(RESTART);
        FIRST_IS_NEXT
    }

    #[inline(always)]
    fn push_edges(&mut self, [a, b, c]: [u32; 3]) {
        self.edges.push(Edge::new(b, a));
        self.edges.push(Edge::new(c, b));
        self.edges.push(Edge::new(a, c));
    }
}

/// The data section, written as if there were no table, because the best table is known only at the end.
#[derive(Default)]
struct Data {
    bytes: Vec<u8>,
    movable: Vec<MovablePair>,
}

/// A pair in the data that a slot of the table could replace.
struct MovablePair {
    triangle: usize,
    offset: usize,
}

impl Data {
    #[inline]
    fn push_movable_pair(&mut self, pair: u8, triangle: usize) {
        if fits_table(pair) {
            self.movable.push(MovablePair { triangle, offset: self.bytes.len() });
        }
        self.bytes.push(pair);
    }

    /// The most frequent pairs, after [`ALL_NEXT`].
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

    /// Completes `output`, which holds the header and the codes, moving pairs from the data to the table.
    fn append_with_table(&self, output: &mut Vec<u8>) {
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
