//! Turns the corners of faces into vertices while a file is read, so that the corners are never all in memory.

/// A corner is compared with this many earlier vertices at its position. That bounds the time for the tip of a
/// faceted cone, and a vertex that is missed only appears twice.
const MAX_CANDIDATES: usize = 16;
const NONE: u32 = u32::MAX;

/// The vertices and indices of one primitive. The first word of a vertex is the index of its position.
pub(crate) struct Welded<const N: usize> {
    number: u32,
    pub(crate) vertices: Vec<[u32; N]>,
    pub(crate) indices: Vec<u32>,
    /// This links each vertex to the one before it at the same position.
    earlier: Vec<u32>,
}

/// A welder serves all primitives that share a list of positions.
pub(crate) struct Welder {
    /// This has, for each position, the primitive that used it last and its latest vertex there.
    latest: Vec<[u32; 2]>,
    primitive_count: u32,
}

impl Welder {
    pub(crate) fn new(position_count: usize) -> Self {
        Self { latest: vec![[0; 2]; position_count], primitive_count: 0 }
    }

    pub(crate) fn add_primitive<const N: usize>(&mut self) -> Welded<N> {
        self.primitive_count += 1;
        Welded { number: self.primitive_count, vertices: Vec::new(), indices: Vec::new(), earlier: Vec::new() }
    }

    /// Returns the vertex of `primitive` for a corner, and adds it if it is new.
    #[inline]
    pub(crate) fn vertex<const N: usize>(&mut self, primitive: &mut Welded<N>, corner: [u32; N]) -> u32 {
        let latest = &mut self.latest[corner[0] as usize];
        let first = if latest[0] == primitive.number { latest[1] } else { NONE };
        let mut candidate = first;
        for _ in 0..MAX_CANDIDATES {
            match primitive.vertices.get(candidate as usize) {
                Some(vertex) if *vertex == corner => return candidate,
                Some(_) => candidate = primitive.earlier[candidate as usize],
                None => break,
            }
        }
        *latest = [primitive.number, primitive.vertices.len() as u32];
        primitive.vertices.push(corner);
        primitive.earlier.push(first);
        latest[1]
    }

    /// Appends the vertex for a corner to the indices of `primitive`.
    #[inline]
    pub(crate) fn push<const N: usize>(&mut self, primitive: &mut Welded<N>, corner: [u32; N]) {
        let vertex = self.vertex(primitive, corner);
        primitive.indices.push(vertex);
    }
}

impl<const N: usize> Welded<N> {
    /// Returns the vertices and the indices, and frees the rest.
    pub(crate) fn finish(self) -> (Vec<[u32; N]>, Vec<u32>) {
        (self.vertices, self.indices)
    }
}
