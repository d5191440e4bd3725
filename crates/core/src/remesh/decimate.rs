//! Removes the vertices that voxel steps leave close together.
//!
//! A slope is a staircase of faces, which become slivers once they are fitted to it. One sweep collapses vertices into
//! their nearest neighbours wherever that keeps the shape and the topology. The target of a collapse is locked, so
//! errors do not add up.

use glam::Vec3A;

use crate::corners::{CornerTable, next, previous};
use crate::mesh::{NONE, Triangle};
use crate::opposite_edges::OppositeEdges;
use crate::unfused::Unfused;

/// These are the longest edge that may collapse and the farthest that the surface may move, in voxels.
const MAX_EDGE: f32 = 1.25;
const TOLERANCE: f32 = 0.075;
/// This limit on valence bounds the work at a vertex, and prevents large fans.
const MAX_VALENCE: usize = 12;

/// Collapses short edges. `triangles` must be a closed manifold, and remain one.
pub(super) fn merge_neighbours(triangles: &mut Vec<Triangle>, points: &[Vec3A]) {
    let mut mesh = Manifold::new(triangles, points);
    let mut is_locked = vec![false; points.len()];
    for vertex in 0..points.len() {
        if !is_locked[vertex]
            && let Some(survivor) = mesh.try_removing(vertex as u32)
        {
            is_locked[survivor as usize] = true;
        }
    }
    triangles.clear();
    triangles.extend(
        mesh.vertices.as_chunks::<4>().0.iter().filter(|[first, ..]| *first != NONE).map(|&[a, b, c, _]| [a, b, c]),
    );
}

/// A mutable corner table, numbered like a [`CornerTable`].
struct Manifold<'a> {
    points: &'a [Vec3A],
    /// The first vertex of a removed triangle is [`NONE`].
    vertices: Vec<u32>,
    opposites: Vec<u32>,
    /// This holds one outgoing half-edge for each vertex.
    edges: Vec<u32>,
    /// Each vertex is marked with the last vertex that it was found adjacent to.
    marks: Vec<u32>,
}

impl<'a> Manifold<'a> {
    fn new(triangles: &[Triangle], points: &'a [Vec3A]) -> Self {
        let corners = CornerTable::new(triangles);
        let mut edges = vec![NONE; points.len()];
        corners.edges().for_each(|(edge, [from, _])| edges[from as usize] = edge);
        let opposites = OppositeEdges::new(&corners, points.len()).into_table();
        Self { points, vertices: corners.into_vertices(), opposites, edges, marks: vec![NONE; points.len()] }
    }

    /// Iterates over the outgoing half-edges of a vertex, counter-clockwise.
    #[inline]
    fn around(&self, vertex: u32) -> impl Iterator<Item = u32> {
        let first = self.edges[vertex as usize];
        std::iter::successors(Some(first), move |&edge| {
            Some(self.opposites[previous(edge) as usize]).filter(|&edge| edge != first)
        })
    }

    #[inline]
    fn end(&self, edge: u32) -> u32 {
        self.vertices[next(edge) as usize]
    }

    /// Tries to collapse a vertex, and returns the neighbour that replaced it.
    fn try_removing(&mut self, vertex: u32) -> Option<u32> {
        let mut edges = [0; MAX_VALENCE];
        let mut ring = [Vec3A::ZERO; MAX_VALENCE + 1];
        let mut count = 0;
        for edge in self.around(vertex) {
            *edges.get_mut(count)? = edge;
            ring[count] = self.points[self.end(edge) as usize] - self.points[vertex as usize];
            count += 1;
        }
        ring[count] = ring[0];
        let edges = &edges[..count];
        let ring = &ring[..=count];
        let nearest = (0..count).map(|i| ring[i].length_squared().to_bits() & !15 | i as u32).min()? as usize & 15;
        if ring[nearest].length_squared() > MAX_EDGE.powi(2) || !keeps_shape(ring, ring[nearest]) {
            return None;
        }
        // The link condition allows the two ends to share only the two neighbours opposite the edge, and they must have
        // others.
        let survivor = self.end(edges[nearest]);
        for &edge in edges {
            let neighbour = self.end(edge);
            self.marks[neighbour as usize] = vertex;
        }
        let (shared, others) = self.around(survivor).fold((0, 0), |(shared, valence), edge| {
            (shared + usize::from(self.marks[self.end(edge) as usize] == vertex), valence + 1)
        });
        (shared == 2 && (7..=MAX_VALENCE + 4).contains(&(count + others))).then(|| {
            self.collapse(edges[nearest], edges);
            survivor
        })
    }

    /// Moves the start of `edge` onto its end. `outgoing` must be all half-edges that leave the start.
    fn collapse(&mut self, edge: u32, outgoing: &[u32]) {
        let survivor = self.end(edge);
        outgoing.iter().for_each(|&corner| self.vertices[corner as usize] = survivor);
        for side in [edge, self.opposites[edge as usize]] {
            let [inward, outward] = [next(side), previous(side)].map(|edge| self.opposites[edge as usize]);
            self.opposites[inward as usize] = outward;
            self.opposites[outward as usize] = inward;
            self.edges[self.vertices[inward as usize] as usize] = inward;
            self.edges[survivor as usize] = outward;
            self.vertices[side as usize & !3] = NONE;
        }
    }
}

/// Returns whether the centre of a closed ring may move to `target`, which must be near the plane of each triangle and
/// flip none. Slivers have no reliable plane, so both tests weigh by area.
#[inline]
fn keeps_shape(ring: &[Vec3A], target: Vec3A) -> bool {
    let mut squares = 0.0;
    let mut areas = 0.0;
    let mut flips = false;
    for &[a, b] in ring.array_windows() {
        let before = a.unfused_cross(b);
        let after = (a - target).unfused_cross(b - target);
        squares += before.dot(target).powi(2);
        areas += before.length_squared();
        flips |= before.dot(after) < -0.01;
    }
    !flips && squares <= TOLERANCE.powi(2) * areas
}
