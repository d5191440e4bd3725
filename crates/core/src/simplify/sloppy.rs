//! Simplifies by vertex clustering, which ignores topology: all points in a grid cell become one.
//!
//! The method follows Lindstrom, "Out-of-Core Simplification of Large Polygonal Models" (2000).

use glam::Vec3A;

use super::grid::Grid;
use super::surface::SIDE;
use super::{Limit, Moved, Simplified, VertexFlags, Vertices};
use crate::bounding_cube::BoundingCube;
use crate::groups::Groups;
use crate::mesh::{self, NONE, Triangle};
use crate::quadric::Quadric;
use crate::unfused::Unfused;
use crate::{Index, Remap, VertexStream, index, weld};

/// A vertex is compared with at most this many vertices of the point that replaces it.
const MAX_TRIED: usize = 32;

/// Simplifies a mesh to at most `target` triangles without regard to topology, so holes close and nearby parts fuse.
///
/// The result looks worse than that of [`simplify`](super::simplify), but only locks and the `limit` can stop it. No
/// vertex moves further than the error.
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
/// Panics if `indices` is not a triangle list over `vertices`.
pub fn sloppy<I: Index>(indices: &[I], vertices: &Vertices, target: usize, limit: Option<Limit>) -> Simplified<I> {
    let mut simplified = cluster(mesh::triangles(&index::widen(indices)), vertices, target, limit, false);
    if simplified.error > 0.0 {
        weld::remove_duplicate_triangles(&mut simplified.indices, vertices.positions.len());
    }
    simplified.obstacle = simplified.obstacle.filter(|_| simplified.indices.len() / 3 > target);
    simplified.narrow()
}

/// Simplifies like [`sloppy`], but opens no cracks. All vertices at a point move to the same point and coincident
/// triangles are kept, so each edge is still used equally often in both directions.
pub(crate) fn sloppy_sealed(indices: &[u32], vertices: &Vertices, target: usize) -> Simplified {
    cluster(mesh::triangles(indices), vertices, target, None, true)
}

fn cluster(
    triangles: &[Triangle],
    vertices: &Vertices,
    target: usize,
    limit: Option<Limit>,
    is_watertight: bool,
) -> Simplified {
    let cube = BoundingCube::around(vertices.positions);
    let scale = cube.side.min(f32::MAX);
    let points: Vec<Vec3A> = vertices.positions.iter().map(|position| cube.locate(position, SIDE)).collect();
    let mut is_used = vec![false; points.len()];
    triangles.as_flattened().iter().for_each(|&vertex| is_used[vertex as usize] = true);
    let source = Source { vertices, used: (0..points.len() as u32).filter(|&i| is_used[i as usize]).collect(), points };
    let point_infos = source.point_infos(is_watertight);

    let locked =
        (0..).zip(&point_infos).filter(|(_, info)| info.is_locked).map(|(vertex, info)| [vertex, info.point]).collect();
    let grid = Grid { triangles, points: &source.points, locked };
    let (keys, obstacle) = grid.search(target, Limit::relative(limit, scale));
    let successors = source.successors(triangles, &keys, &point_infos);

    let mut indices = Vec::with_capacity(3 * target.min(triangles.len()));
    for triangle in triangles.iter().filter(|triangle| super::grid::survives(&keys, triangle)) {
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
    /// These are the vertices that triangles refer to.
    used: Vec<u32>,
}

/// The properties that all vertices at one position share.
#[derive(Clone, Copy, Default)]
struct PointInfo {
    /// This is the first vertex at the position.
    point: u32,
    is_locked: bool,
    /// This is set if the vertices belong to several groups.
    is_border: bool,
}

impl Source<'_> {
    #[inline]
    fn point(&self, vertex: u32) -> Vec3A {
        self.points[vertex as usize]
    }

    /// Returns the properties of each vertex, or an empty list if there are neither flags nor groups.
    fn point_infos(&self, locks_borders: bool) -> Vec<PointInfo> {
        let Vertices { flags, groups, positions, .. } = *self.vertices;
        if flags.is_empty() && groups.is_empty() {
            return Vec::new();
        }
        let representatives = weld::leaders_by_position(positions);
        let mut infos = vec![PointInfo::default(); representatives.len()];
        let mut seen = vec![None; groups.len()];
        representatives
            .iter()
            .zip(flags)
            .for_each(|(&point, vertex_flags)| infos[point as usize].is_locked |= vertex_flags.has(VertexFlags::LOCK));
        for &vertex in self.used.iter().filter(|_| !groups.is_empty()) {
            let point = representatives[vertex as usize] as usize;
            let group = groups[vertex as usize];
            infos[point].is_border |= *seen[point].get_or_insert(group) != group;
            infos[point].is_locked |= infos[point].is_border && locks_borders;
        }
        representatives.iter().map(|&point| PointInfo { point, ..infos[point as usize] }).collect()
    }

    /// Returns the successor of each used vertex, which is the most similar vertex at the best point of its group in
    /// its cell. Points on a border between groups take precedence, so that the groups still meet.
    fn successors(&self, triangles: &[Triangle], keys: &[u64], point_infos: &[PointInfo]) -> Vec<u32> {
        let cells =
            Remap::from_representatives(weld::representatives_by_key(keys.len(), |vertex| [keys[vertex as usize]]));
        let planes = self.planes(triangles, &cells);
        let groups = self.vertices.groups;
        let parts = (!groups.is_empty()).then(|| weld::exact(&[VertexStream::new(keys), VertexStream::new(groups)]));
        let parts = parts.as_ref().unwrap_or(&cells);
        let part = |vertex: u32| parts.table()[vertex as usize];

        let mut best = vec![(u64::MAX, NONE); parts.vertex_count()];
        for &vertex in &self.used {
            let (origin, planes) = &planes[cells.table()[vertex as usize] as usize];
            let error = planes.at(self.point(vertex) - origin).max(0.0).to_bits();
            let PointInfo { point, is_border, .. } = point_infos.get(vertex as usize).copied().unwrap_or_default();
            let key = u64::from(!is_border) << 63 | u64::from(error) << 32 | u64::from(point);
            let best = &mut best[part(vertex) as usize];
            *best = std::hint::select_unpredictable(key < best.0, (key, vertex), *best);
        }
        let mut successors: Vec<u32> = parts.table().iter().map(|&part| best[part as usize].1).collect();
        if !self.vertices.weights.is_empty() {
            let is_best = |&&vertex: &&u32| self.point(vertex) == self.point(successors[vertex as usize]);
            let at_best =
                Groups::new(self.used.iter().filter(is_best).map(|&vertex| (part(vertex), vertex)), best.len());
            for &vertex in &self.used {
                let attribute_error = |&&other: &&u32| self.vertices.attribute_distance(vertex, other).to_bits();
                successors[vertex as usize] =
                    *at_best[part(vertex)].iter().take(MAX_TRIED).min_by_key(attribute_error).unwrap_or(&vertex);
            }
        }
        successors
    }

    /// Returns, for each cell, one of its points and the quadric of its triangles relative to that point.
    fn planes(&self, triangles: &[Triangle], cells: &Remap) -> Vec<(Vec3A, Quadric)> {
        let mut planes: Vec<_> =
            cells.sources().iter().map(|&vertex| (self.point(vertex), Quadric::default())).collect();
        for triangle in triangles {
            let [a, b, c] = triangle.map(|vertex| self.point(vertex));
            let normal = (b - a).unfused_cross(c - a);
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
