//! Writes a triangle stream.

use super::data::Data;
use super::fifo::{Edge, Entries, Fifo};
use super::{
    AFTER_LAST, ALL_NEXT, BEFORE_LAST, EXPLICIT, FIRST_IS_EXPLICIT, FIRST_IS_NEXT, NEXT, PAIR_IN_TABLE, RESTART,
    Version,
};
use crate::Index;
use crate::parallel::*;

/// The high nibble of a code can name this many recent edges.
const EDGE_AGES: usize = (PAIR_IN_TABLE >> 4) as usize;
/// The triangles of one parallel job. Starting one costs about ten bytes.
const RUN: usize = 1 << 17;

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

    // A run names only its own edges and vertices, so all that it must know of those before is the next index.
    let guesses = guess_next_indices(triangles, version);
    let encode_run =
        |number: usize, codes: &mut [u8], next| encode_run(codes, &triangles[number * RUN..], next, version);
    let runs = output[1..].par_chunks_mut(RUN).enumerate();
    let runs: Vec<Run> = runs.map(|(number, codes)| encode_run(number, codes, guesses[number])).collect();

    let mut data = Data::default();
    let mut next = 0;
    let mut last = 0;
    for (number, (run, codes)) in runs.into_iter().zip(output[1..].chunks_mut(RUN)).enumerate() {
        let run = if guesses[number] == next { run } else { encode_run(number, codes, next) };
        data.append(run.data, number * RUN, last);
        next = run.next;
        last = run.last.unwrap_or(last);
    }
    data.append_with_table(&mut output);
    output
}

/// The next index at the start of each run, if each mesh numbers its vertices by first use.
fn guess_next_indices<I: Index>(triangles: &[[I; 3]], version: Version) -> Vec<u32> {
    let survey = |run: &[[I; 3]]| {
        let restart = run.iter().rposition(|triangle| version == Version::V1 && triangle.map(I::into) == [0, 1, 2]);
        let indices = run[restart.unwrap_or(0)..].as_flattened().iter();
        (restart.is_some(), indices.fold(0, |most: u32, &index| most.max(index.into())).wrapping_add(1))
    };
    let before_last = triangles.len().saturating_sub(1) / RUN * RUN;
    let mut guesses = vec![0];
    for (restarts, end) in triangles[..before_last].par_chunks(RUN).map(survey).collect::<Vec<_>>() {
        guesses.push(if restarts { end } else { end.max(guesses[guesses.len() - 1]) });
    }
    guesses
}

/// What some triangles leave besides their codes.
struct Run {
    data: Data,
    next: u32,
    last: Option<u32>,
}

/// Encodes as many `triangles` as there are `codes`.
fn encode_run<I: Index>(codes: &mut [u8], triangles: &[[I; 3]], next: u32, version: Version) -> Run {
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
            encoder.on_shared_edge(edge, rotated)
        } else {
            encoder.on_its_own(triangle, index)
        };
    }
    Run { next: encoder.next, last: encoder.last, data }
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
    /// None until the run has an explicit index of its own.
    last: Option<u32>,
    data: &'a mut Data,
}

impl Encoder<'_> {
    /// The age of the latest edge that the triangle has, and the triangle starting at that edge.
    #[inline(always)]
    fn find_edge(&self, [a, b, c]: [u32; 3]) -> Option<(u8, [u32; 3])> {
        let is_own = |age: usize| {
            let edge = self.edges.get(age);
            (edge == Edge::new(a, b)) | (edge == Edge::new(b, c)) | (edge == Edge::new(c, a))
        };
        // It is nearly always one of the latest two, and which is too hard to predict.
        let age = match (is_own(0), is_own(1)) {
            (latest, second) if (latest | second) & (self.edges.pushed() > 1) => usize::from(!latest),
            _ => (2..EDGE_AGES.min(self.edges.pushed())).find(|&age| is_own(age))?,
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
    fn on_shared_edge(&mut self, edge: u8, [a, b, c]: [u32; 3]) -> u8 {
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
    fn on_its_own(&mut self, [a, b, c]: [u32; 3], index: usize) -> u8 {
        // With the next vertex first, a pair of two next vertices never follows an explicit one and reads as a restart.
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
