//! Removing the vertices that the steps of the voxels leave close together.
//!
//! A slope is a staircase of faces, which become slivers once they are drawn onto it. One sweep merges vertices into
//! their nearest neighbours wherever that keeps the shape and the topology. A vertex that has taken in another stays,
//! so errors do not add up.

use glam::Vec3A;

use crate::corners::{Corners, next, previous};
use crate::mesh::{NONE, Triangle};
use crate::twins::Twins;

/// In voxels: the longest edge that may go, and how far the surface may move.
const LONGEST: f32 = 1.25;
const TOLERANCE: f32 = 0.075;
/// Bounds the work at a vertex, and keeps triangles from fanning out.
const MAX_RING: usize = 12;

/// `triangles` are a closed manifold, and stay one.
pub(super) fn merge_neighbours(triangles: &mut Vec<Triangle>, points: &[Vec3A]) {
    let mut mesh = Manifold::new(triangles, points);
    let mut is_held = vec![false; points.len()];
    for vertex in 0..points.len() {
        if !is_held[vertex]
            && let Some(survivor) = mesh.try_removing(vertex as u32)
        {
            is_held[survivor as usize] = true;
        }
    }
    triangles.clear();
    triangles.extend(
        mesh.vertices.as_chunks::<4>().0.iter().filter(|[first, ..]| *first != NONE).map(|&[a, b, c, _]| [a, b, c]),
    );
}

/// A corner table, numbered as [`Corners`] are.
struct Manifold<'a> {
    points: &'a [Vec3A],
    /// The first of a triangle that has gone is [`NONE`].
    vertices: Vec<u32>,
    twins: Vec<u32>,
    /// For each vertex, an edge that leaves it.
    edges: Vec<u32>,
    /// For each vertex, the last one that it was found next to.
    marks: Vec<u32>,
}

impl<'a> Manifold<'a> {
    fn new(triangles: &[Triangle], points: &'a [Vec3A]) -> Self {
        let corners = Corners::new(triangles);
        let mut edges = vec![NONE; points.len()];
        corners.edges().for_each(|(edge, [from, _])| edges[from as usize] = edge);
        let twins = Twins::new(&corners, points.len()).into_table();
        Self { points, vertices: corners.into_vertices(), twins, edges, marks: vec![NONE; points.len()] }
    }

    /// The edges that leave a vertex, anticlockwise.
    #[inline]
    fn around(&self, vertex: u32) -> impl Iterator<Item = u32> {
        let first = self.edges[vertex as usize];
        std::iter::successors(Some(first), move |&edge| {
            Some(self.twins[previous(edge) as usize]).filter(|&edge| edge != first)
        })
    }

    #[inline]
    fn end(&self, edge: u32) -> u32 {
        self.vertices[next(edge) as usize]
    }

    /// Returns the neighbour that took its place.
    fn try_removing(&mut self, vertex: u32) -> Option<u32> {
        let mut edges = [0; MAX_RING];
        let mut ring = [Vec3A::ZERO; MAX_RING + 1];
        let mut count = 0;
        for edge in self.around(vertex) {
            *edges.get_mut(count)? = edge;
            ring[count] = self.points[self.end(edge) as usize] - self.points[vertex as usize];
            count += 1;
        }
        ring[count] = ring[0];
        let edges = &edges[..count];
        let ring = &ring[..=count];
        let nearest = (0..count).map(|at| ring[at].length_squared().to_bits() & !15 | at as u32).min()? as usize & 15;
        if ring[nearest].length_squared() > LONGEST.powi(2) || !keeps_shape(ring, ring[nearest]) {
            return None;
        }
        // The two ends may share no neighbours but those across the edge, and must have others.
        let survivor = self.end(edges[nearest]);
        for &edge in edges {
            let neighbour = self.end(edge);
            self.marks[neighbour as usize] = vertex;
        }
        let (shared, others) = self.around(survivor).fold((0, 0), |(shared, all), edge| {
            (shared + usize::from(self.marks[self.end(edge) as usize] == vertex), all + 1)
        });
        (shared == 2 && (7..=MAX_RING + 4).contains(&(count + others))).then(|| {
            self.collapse(edges[nearest], edges);
            survivor
        })
    }

    /// Moves the start of `edge`, which `all` edges leave, onto its end.
    fn collapse(&mut self, edge: u32, all: &[u32]) {
        let survivor = self.end(edge);
        all.iter().for_each(|&corner| self.vertices[corner as usize] = survivor);
        for side in [edge, self.twins[edge as usize]] {
            let [inward, outward] = [next(side), previous(side)].map(|edge| self.twins[edge as usize]);
            self.twins[inward as usize] = outward;
            self.twins[outward as usize] = inward;
            self.edges[self.vertices[inward as usize] as usize] = inward;
            self.edges[survivor as usize] = outward;
            self.vertices[side as usize & !3] = NONE;
        }
    }
}

/// Whether the centre of a closed ring may move to `target`: it stays near the plane of each triangle, none of which
/// turns over. Slivers have no plane to speak of, so both tests weigh by area.
#[inline]
fn keeps_shape(ring: &[Vec3A], target: Vec3A) -> bool {
    let mut squares = 0.0;
    let mut areas = 0.0;
    let mut turns_over = false;
    for &[a, b] in ring.array_windows() {
        let before = a.cross(b);
        let after = (a - target).cross(b - target);
        squares = squares + before.dot(target).powi(2);
        areas = areas + before.length_squared();
        turns_over |= before.dot(after) < -0.01;
    }
    !turns_over && squares <= TOLERANCE.powi(2) * areas
}
