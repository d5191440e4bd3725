//! Simplifying without regard to topology: all points in a cell of a grid become one.
//!
//! After Lindstrom, "Out-of-core simplification of large polygonal models" (2000).

use glam::Vec3A;

use super::lattice::Lattice;
use super::surface::SIDE;
use super::{Limit, Moved, Simplified, VertexFlags, Vertices};
use crate::groups::Groups;
use crate::mesh::{self, Cube, NONE, Triangle};
use crate::quadric::Quadric;
use crate::{Index, Remap, VertexStream, index, weld};

/// The most vertices at a point that are compared with one that they replace.
const MAX_TRIED: usize = 32;

/// Leaves at most `target` triangles, whatever is connected to what: holes close, and nearby parts fuse.
///
/// It looks worse than [`simplify`](super::simplify), but only locks and the `limit` can stop it. No vertex moves
/// further than the error.
///
/// ```
/// use gltfpack_core::simplify::{self, Vertices};
///
/// let positions = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 2.0, 0.0], [0.0, 2.0, 0.0], [0.1, 0.1, 0.0]];
/// let indices: [u16; 12] = [0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4];
/// assert_eq!(simplify::sloppy(&indices, &Vertices::new(&positions), 2, None).indices.len(), 6);
/// ```
///
/// # Panics
/// If `indices` is not a triangle list over `vertices`.
pub fn sloppy<I: Index>(indices: &[I], vertices: &Vertices, target: usize, limit: Option<Limit>) -> Simplified<I> {
    let mut simplified = cluster(mesh::triangles(&index::widen(indices)), vertices, target, limit, false);
    if simplified.error > 0.0 {
        weld::remove_duplicate_triangles(&mut simplified.indices, vertices.positions.len());
    }
    simplified.obstacle = simplified.obstacle.filter(|_| simplified.indices.len() / 3 > target);
    simplified.narrow()
}

/// As [`sloppy`], but opens no crack: all vertices at a point go to one point, and triangles that coincide all stay, so
/// each edge is still crossed as often one way as the other.
pub(crate) fn sloppy_sealed(indices: &[u32], vertices: &Vertices, target: usize) -> Simplified {
    cluster(mesh::triangles(indices), vertices, target, None, true)
}

fn cluster(
    triangles: &[Triangle],
    vertices: &Vertices,
    target: usize,
    limit: Option<Limit>,
    seals: bool,
) -> Simplified {
    let cube = Cube::around(vertices.positions);
    let scale = cube.side.min(f32::MAX);
    let points: Vec<Vec3A> = vertices.positions.iter().map(|position| cube.locate(position, SIDE)).collect();
    let mut is_used = vec![false; points.len()];
    triangles.as_flattened().iter().for_each(|&vertex| is_used[vertex as usize] = true);
    let source =
        Source { vertices, used: (0..points.len() as u32).filter(|&at| is_used[at as usize]).collect(), points };
    let standings = source.standings(seals);

    let pins =
        (0..).zip(&standings).filter(|(_, own)| own.is_locked).map(|(vertex, own)| [vertex, own.point]).collect();
    let lattice = Lattice { triangles, points: &source.points, pins };
    let (keys, obstacle) = lattice.search(target, Limit::relative(limit, scale));
    let successors = source.successors(triangles, &keys, &standings);

    let mut indices = Vec::with_capacity(3 * target.min(triangles.len()));
    for triangle in triangles.iter().filter(|triangle| super::lattice::survives(&keys, triangle)) {
        indices.extend(triangle.map(|vertex| successors[vertex as usize]));
    }
    let moved = |&vertex: &u32| source.point(vertex).distance_squared(source.point(successors[vertex as usize]));
    let error = source.used.iter().map(moved).fold(0.0, f32::max).sqrt() / SIDE;
    let obstacle = (indices.len() / 3 > target).then_some(obstacle);
    Simplified { indices, error, scale, obstacle, moved: Moved::default() }
}

struct Source<'a> {
    vertices: &'a Vertices<'a>,
    points: Vec<Vec3A>,
    /// The vertices that triangles name.
    used: Vec<u32>,
}

/// What holds for all vertices at one position.
#[derive(Clone, Copy, Default)]
struct Standing {
    /// The first of them.
    point: u32,
    is_locked: bool,
    /// They are in several groups.
    is_border: bool,
}

impl Source<'_> {
    #[inline]
    fn point(&self, vertex: u32) -> Vec3A {
        self.points[vertex as usize]
    }

    /// For each vertex, or empty if there are neither flags nor groups.
    fn standings(&self, locks_borders: bool) -> Vec<Standing> {
        let Vertices { flags, groups, positions, .. } = *self.vertices;
        if flags.is_empty() && groups.is_empty() {
            return Vec::new();
        }
        let leaders = weld::leaders_by_position(positions);
        let mut all = vec![Standing::default(); leaders.len()];
        let mut seen = vec![None; groups.len()];
        leaders.iter().zip(flags).for_each(|(&point, own)| all[point as usize].is_locked |= own.has(VertexFlags::LOCK));
        for &vertex in self.used.iter().filter(|_| !groups.is_empty()) {
            let point = leaders[vertex as usize] as usize;
            let group = groups[vertex as usize];
            all[point].is_border |= *seen[point].get_or_insert(group) != group;
            all[point].is_locked |= all[point].is_border && locks_borders;
        }
        leaders.iter().map(|&point| Standing { point, ..all[point as usize] }).collect()
    }

    /// For each vertex in use, the most like one at the best point that its group has in its cell. One on the border
    /// between groups comes before all others, so that they still meet.
    fn successors(&self, triangles: &[Triangle], keys: &[u64], standings: &[Standing]) -> Vec<u32> {
        let cells = Remap::from_leaders(weld::leaders_by_words(keys.len(), |vertex| [keys[vertex as usize]]));
        let planes = self.planes(triangles, &cells);
        let groups = self.vertices.groups;
        let parts = (!groups.is_empty()).then(|| weld::exact(&[VertexStream::new(keys), VertexStream::new(groups)]));
        let parts = parts.as_ref().unwrap_or(&cells);
        let part = |vertex: u32| parts.table()[vertex as usize];

        let mut best = vec![(u64::MAX, NONE); parts.vertex_count()];
        for &vertex in &self.used {
            let (origin, planes) = &planes[cells.table()[vertex as usize] as usize];
            let error = planes.at(self.point(vertex) - origin).max(0.0).to_bits();
            let Standing { point, is_border, .. } = standings.get(vertex as usize).copied().unwrap_or_default();
            let rank = u64::from(!is_border) << 63 | u64::from(error) << 32 | u64::from(point);
            let best = &mut best[part(vertex) as usize];
            *best = std::hint::select_unpredictable(rank < best.0, (rank, vertex), *best);
        }
        let mut successors: Vec<u32> = parts.table().iter().map(|&part| best[part as usize].1).collect();
        if !self.vertices.weights.is_empty() {
            let is_best = |&&vertex: &&u32| self.point(vertex) == self.point(successors[vertex as usize]);
            let at_best =
                Groups::new(self.used.iter().filter(is_best).map(|&vertex| (part(vertex), vertex)), best.len());
            for &vertex in &self.used {
                let misfit = |&&other: &&u32| self.vertices.contrast(vertex, other).to_bits();
                successors[vertex as usize] =
                    *at_best[part(vertex)].iter().take(MAX_TRIED).min_by_key(misfit).unwrap_or(&vertex);
            }
        }
        successors
    }

    /// For each cell, one of its points and the planes of its triangles as seen from there.
    fn planes(&self, triangles: &[Triangle], cells: &Remap) -> Vec<(Vec3A, Quadric)> {
        let mut planes: Vec<_> =
            cells.sources().iter().map(|&vertex| (self.point(vertex), Quadric::default())).collect();
        for triangle in triangles {
            let [a, b, c] = triangle.map(|vertex| self.point(vertex));
            let normal = (b - a).cross(c - a);
            let weight = (normal.length() + f32::MIN_POSITIVE).recip();
            let mut add = |cell: u32, weight: f32| {
                let (origin, sum) = &mut planes[cell as usize];
                *sum += Quadric::plane_through(normal, a - *origin) * weight;
            };
            match triangle.map(|vertex| cells.table()[vertex as usize]) {
                [first, second, third] if first == second && second == third => add(first, 3.0 * weight),
                corners => corners.into_iter().for_each(|cell| add(cell, weight)),
            }
        }
        planes
    }
}
