//! Simplifying without regard to topology: all points in a cell of a grid become one.
//!
//! After Lindstrom, "Out-of-core simplification of large polygonal models" (2000).

use glam::Vec3A;
use rayon::prelude::*;

use super::metric::Metric;
use super::quadric::Quadric;
use super::surface::{SIDE, Surface};
use super::{Limit, Moved, Obstacle, Options, Simplified, VertexFlags, Vertices};
use crate::groups::Groups;
use crate::mesh::{NONE, Triangle};
use crate::runs::RUN;
use crate::{VertexStream, weld};

/// The side of a cell is `SIDE` over two to a power between these.
const COARSEST: f32 = -1.0;
const FINEST: f32 = 20.0;
/// Halvings of that range, which bring the side within half a percent.
const SEARCH_STEPS: usize = 12;
/// The most wedges at a point that are compared with one that they replace.
const MAX_TRIED: usize = 32;

/// Leaves at most `target` triangles, whatever is connected to what: holes close, and nearby parts fuse.
///
/// It looks worse than [`simplify`](super::simplify), but only locks and the `limit` can stop it. No vertex moves
/// further than the error.
pub fn sloppy(indices: &[u32], vertices: &Vertices, target: usize, limit: Option<Limit>) -> Simplified {
    let (surface, cube) = Surface::new(indices, vertices, false);
    let scale = cube.side.min(f32::MAX);
    let (triangles, error, obstacle) = match surface.triangles.len() <= target {
        true => (surface.triangles.clone(), 0.0, None),
        false => {
            let (cells, obstacle) = search(&surface, target, Limit::relative(limit, scale));
            let (successors, error) = merge(&surface, &cells);
            let left = surface.triangles.iter().filter(|triangle| survives(&surface, &cells, triangle));
            let mut indices =
                Vec::from_iter(left.flat_map(|triangle| triangle.map(|wedge| successors[wedge as usize])));
            weld::remove_duplicate_triangles(&mut indices, surface.points.len());
            let triangles = indices.as_chunks().0.to_vec();
            let obstacle = (triangles.len() > target).then_some(obstacle);
            (triangles, error, obstacle)
        }
    };
    Simplified { indices: surface.indices(&triangles), error: error / SIDE, scale, obstacle, moved: Moved::default() }
}

/// As [`sloppy`], but opens no crack: all wedges of a point go to one point, and triangles that coincide all stay, so
/// each edge is still crossed as often one way as the other.
pub(crate) fn sloppy_sealed(indices: &[u32], vertices: &Vertices, target: usize) -> Simplified {
    let (mut surface, cube) = Surface::new(indices, vertices, false);
    let wedges = surface.used_wedges();
    for point in 0..surface.flags.len() {
        if wedges[point as u32].windows(2).any(|pair| surface.group(pair[0]) != surface.group(pair[1])) {
            surface.flags[point] = surface.flags[point] | VertexFlags::LOCK;
        }
    }
    let (cells, obstacle) = search(&surface, target, f32::INFINITY);
    let (successors, error) = merge(&surface, &cells);
    let moved = surface.triangles.iter().map(|triangle| triangle.map(|wedge| successors[wedge as usize]));
    let is_whole = |triangle: &Triangle| {
        let [a, b, c] = surface.points_of(*triangle);
        a != b && b != c && c != a
    };
    let triangles: Vec<Triangle> = moved.filter(is_whole).collect();
    let (obstacle, scale) = ((triangles.len() > target).then_some(obstacle), cube.side.min(f32::MAX));
    Simplified { indices: surface.indices(&triangles), error: error / SIDE, scale, obstacle, moved: Moved::default() }
}

/// The cells of the finest grid that meets the target. Also says what is in the way, in case none does.
fn search(surface: &Surface, target: usize, limit: f32) -> (Vec<u64>, Obstacle) {
    let survivors = |power: f32| {
        let cells = cells(surface, power);
        surface.triangles.par_iter().with_min_len(RUN).filter(|triangle| survives(surface, &cells, triangle)).count()
    };
    let least = (3f32.sqrt() / limit).log2().clamp(COARSEST, FINEST);
    let (mut coarse, mut fine) = (least, FINEST);
    for _ in 0..SEARCH_STEPS {
        let middle = (coarse + fine) / 2.0;
        *(if survivors(middle) > target { &mut fine } else { &mut coarse }) = middle;
    }
    match survivors(coarse) {
        0 => (cells(surface, fine), Obstacle::Shape),
        _ => (cells(surface, coarse), if least > COARSEST { Obstacle::Limit } else { Obstacle::Locks }),
    }
}

/// A key for the cell of each point. A locked point is a cell of its own.
fn cells(surface: &Surface, power: f32) -> Vec<u64> {
    let density = power.exp2() / SIDE;
    let key = |(point, (position, flags)): (usize, (&Vec3A, &VertexFlags))| {
        let [x, y, z] = (position * density).to_array().map(|cell| u64::from(cell as u32));
        if flags.has(VertexFlags::LOCK) { 1 << 63 | point as u64 } else { x | y << 21 | z << 42 }
    };
    surface.positions.par_iter().zip(&surface.flags).enumerate().with_min_len(RUN).map(key).collect()
}

fn survives(surface: &Surface, cells: &[u64], triangle: &Triangle) -> bool {
    let [a, b, c] = surface.points_of(*triangle).map(|point| cells[point as usize]);
    a != b && b != c && c != a
}

/// The successor of each wedge, and the longest move.
fn merge(surface: &Surface, cells: &[u64]) -> (Vec<u32>, f32) {
    let (numbers, wedges) = (weld::exact(&[VertexStream::new(cells)]), surface.used_wedges());
    let points = (0..cells.len() as u32).filter(|&point| !wedges[point].is_empty());
    let members = Groups::new(points.map(|point| (numbers.table()[point as usize], point)), numbers.vertex_count());

    let metric = Metric::new(surface, &Options::default());
    let (mut successors, mut error) = (vec![NONE; surface.points.len()], 0f32);
    for cell in (0..numbers.vertex_count() as u32).map(|cell| &members[cell]).filter(|cell| !cell.is_empty()) {
        for (wedge, successor) in successors_in(surface, &ranked(surface, &metric, cell, &wedges), &wedges) {
            let [from, to] = [wedge, successor].map(|wedge| surface.position(surface.points[wedge as usize]));
            (successors[wedge as usize], error) = (successor, error.max(from.distance(to)));
        }
    }
    (successors, error)
}

/// The points of a cell, best first. One on the border between groups comes before all others, so that they still meet.
fn ranked(surface: &Surface, metric: &Metric, cell: &[u32], wedges: &Groups) -> Vec<u32> {
    let offset = |point: u32| surface.position(point) - surface.position(cell[0]);
    let add = |sum: Quadric, &point: &u32| sum + metric.patches[point as usize].planes.seen_from(-offset(point));
    let planes = cell.iter().fold(Quadric::default(), add);
    let mut ranked = cell.to_vec();
    ranked.sort_by_cached_key(|&point| {
        let changes = wedges[point].windows(2).filter(|pair| surface.group(pair[0]) != surface.group(pair[1]));
        (std::cmp::Reverse(changes.count()), planes.at(offset(point)).max(0.0).to_bits())
    });
    ranked
}

/// Pairs each wedge of a cell with the most like one at the best point that its group has.
fn successors_in(surface: &Surface, ranked: &[u32], wedges: &Groups) -> Vec<(u32, u32)> {
    let mut all: Vec<u32> = ranked.iter().flat_map(|&point| &wedges[point]).copied().collect();
    all.sort_by_key(|&wedge| surface.group(wedge));
    let of_group = |group: &[u32]| {
        let at_best =
            group.iter().take_while(|&&wedge| surface.points[wedge as usize] == surface.points[group[0] as usize]);
        let successor = |wedge: u32| {
            let misfit = |other: &&u32| surface.contrast(wedge, **other).to_bits();
            (wedge, at_best.clone().take(MAX_TRIED).min_by_key(misfit).copied().unwrap_or(wedge))
        };
        group.iter().copied().map(successor).collect::<Vec<_>>()
    };
    all.chunk_by(|&a, &b| surface.group(a) == surface.group(b)).flat_map(of_group).collect()
}
