//! Writes a triangle stream.

use super::data::Data;
use super::fifo::{Edge, Entries, Fifo};
use super::{
    AFTER_LAST, ALL_NEXT, BEFORE_LAST, EXPLICIT, FIRST_IS_EXPLICIT, FIRST_IS_NEXT, NEXT, PAIR_IN_TABLE, RESTART,
    Version,
};
use crate::Index;
use crate::parallel::*;

/// The high nibble of a code can refer to this many recent edges.
const EDGE_AGES: usize = (PAIR_IN_TABLE >> 4) as usize;
/// One parallel task encodes this many triangles. Starting a chunk costs about ten bytes.
const CHUNK: usize = 1 << 17;

/// Encodes a triangle list.
///
/// The list may be a concatenation of meshes that are each indexed from zero. In version 1, a mesh that begins with the
/// triangle 0, 1, 2 costs about as much as it would alone.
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
/// Panics if the number of indices is not a multiple of 3.
pub fn encode<I: Index>(indices: &[I], version: Version) -> Vec<u8> {
    let (triangles, []) = indices.as_chunks::<3>() else {
        panic!("the indices must be whole triangles");
    };
    let mut output = vec![0; 1 + triangles.len()];
    output[0] = version.header();

    // A chunk refers only to its own edges and vertices, so it needs only the next index from the earlier chunks.
    let guesses = guess_next_indices(triangles, version);
    let encode_chunk = |chunk_index: usize, codes: &mut [u8], next| {
        encode_chunk(codes, &triangles[chunk_index * CHUNK..], next, version)
    };
    let chunks = output[1..].par_chunks_mut(CHUNK).enumerate();
    let chunks: Vec<Chunk> =
        chunks.map(|(chunk_index, codes)| encode_chunk(chunk_index, codes, guesses[chunk_index])).collect();

    let mut data = Data::default();
    let mut next = 0;
    let mut last = 0;
    for (chunk_index, (chunk, codes)) in chunks.into_iter().zip(output[1..].chunks_mut(CHUNK)).enumerate() {
        let chunk = if guesses[chunk_index] == next { chunk } else { encode_chunk(chunk_index, codes, next) };
        data.append(chunk.data, chunk_index * CHUNK, last);
        next = chunk.next;
        last = chunk.last.unwrap_or(last);
    }
    data.append_with_table(&mut output);
    output
}

/// Predicts the next index at the start of each chunk, assuming that each mesh numbers its vertices by first use.
fn guess_next_indices<I: Index>(triangles: &[[I; 3]], version: Version) -> Vec<u32> {
    let scan_chunk = |chunk: &[[I; 3]]| {
        let restart = chunk.iter().rposition(|triangle| version == Version::V1 && triangle.map(I::into) == [0, 1, 2]);
        let indices = chunk[restart.unwrap_or(0)..].as_flattened().iter();
        (restart.is_some(), indices.fold(0, |max: u32, &index| max.max(index.into())).wrapping_add(1))
    };
    let before_last = triangles.len().saturating_sub(1) / CHUNK * CHUNK;
    let mut guesses = vec![0];
    for (restarts, end) in triangles[..before_last].par_chunks(CHUNK).map(scan_chunk).collect::<Vec<_>>() {
        guesses.push(if restarts { end } else { end.max(guesses[guesses.len() - 1]) });
    }
    guesses
}

/// The output of one chunk, apart from its codes.
struct Chunk {
    data: Data,
    next: u32,
    last: Option<u32>,
}

/// Encodes as many `triangles` as there are `codes`.
fn encode_chunk<I: Index>(codes: &mut [u8], triangles: &[[I; 3]], next: u32, version: Version) -> Chunk {
    let mut edges = Entries::default();
    let mut vertices = Entries::default();
    let mut data = Data::default();
    let edges = Fifo::new(&mut edges);
    let vertices = Fifo::new(&mut vertices);
    let mut encoder = Encoder { version, edges, vertices, next, last: None, data: &mut data };
    for (index, (code, &[a, b, c])) in codes.iter_mut().zip(triangles).enumerate() {
        let triangle = [a.into(), b.into(), c.into()];
        let rest = || triangles[index..].as_flattened();
        *code = if triangle == [0, 1, 2] && version == Version::V1 && restarts(rest(), encoder.next) {
            encoder.restart()
        } else if let Some((edge, rotated)) = encoder.find_edge(triangle) {
            encoder.with_shared_edge(edge, rotated)
        } else {
            encoder.without_shared_edge(triangle, index)
        };
    }
    Chunk { next: encoder.next, last: encoder.last, data }
}

/// Returns whether `indices`, which begin with 0, 1, 2, continue from there rather than from `next`.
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
    /// This is `None` until the chunk has an explicit index of its own.
    last: Option<u32>,
    data: &'a mut Data,
}

impl Encoder<'_> {
    /// Returns the age of the triangle's most recent edge in the FIFO, and the triangle rotated to start at that edge.
    #[inline(always)]
    fn find_edge(&self, [a, b, c]: [u32; 3]) -> Option<(u8, [u32; 3])> {
        let matches = |age: usize| {
            let edge = self.edges.get(age);
            (edge == Edge::new(a, b)) | (edge == Edge::new(b, c)) | (edge == Edge::new(c, a))
        };
        // The match is nearly always one of the latest two edges, but which one is unpredictable.
        let age = match (matches(0), matches(1)) {
            (latest, second) if (latest | second) & (self.edges.pushed() > 1) => usize::from(!latest),
            _ => (2..EDGE_AGES.min(self.edges.pushed())).find(|&age| matches(age))?,
        };
        let (from, to) = self.edges.get(age).ends();
        Some((age as u8, [from, to, a ^ b ^ c ^ from ^ to]))
    }

    #[inline(always)]
    fn take_next(&mut self, vertex: u32) -> bool {
        let is_next = vertex == self.next;
        self.next = self.next.wrapping_add(u32::from(is_next));
        is_next
    }

    #[inline(always)]
    fn write_explicit(&mut self, vertex: u32) {
        self.data.push_explicit(vertex, self.last.replace(vertex));
    }

    #[inline(always)]
    fn with_shared_edge(&mut self, edge: u8, [a, b, c]: [u32; 3]) -> u8 {
        let third = if self.take_next(c) {
            self.vertices.push(c);
            NEXT
        } else if let Some(age) = self.vertices.find(c, 1..self.version.recent_limit()) {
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
        let nibble = match (self.version, self.last.map(|last| vertex.wrapping_sub(last) as i32)) {
            (Version::V1, Some(-1)) => BEFORE_LAST,
            (Version::V1, Some(1)) => AFTER_LAST,
            _ => {
                self.write_explicit(vertex);
                EXPLICIT
            }
        };
        self.last = Some(vertex);
        nibble
    }

    #[inline(always)]
    fn without_shared_edge(&mut self, [a, b, c]: [u32; 3], index: usize) -> u8 {
        // With the next vertex first, a pair of two next vertices never follows an explicit one, where it would read as
        // a restart.
        let [a, b, c] = match self.next {
            next if next == b => [b, c, a],
            next if next == c => [c, a, b],
            _ => [a, b, c],
        };
        let first = if self.take_next(a) { NEXT } else { EXPLICIT };
        let second = self.nibble_of_pair(b);
        let third = self.nibble_of_pair(c);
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
            self.vertices.find(vertex, 0..EXPLICIT - 1).map_or(EXPLICIT, |age| age + 1)
        }
    }

    /// Encodes the triangle 0, 1, 2 as the start of a new mesh.
    #[inline(always)]
    fn restart(&mut self) -> u8 {
        // A match with an edge of the previous mesh would introduce a new vertex without advancing `next`.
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
