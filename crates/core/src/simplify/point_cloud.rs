//! Simplifies a point cloud.

use glam::Vec3A;

use super::{Moved, Simplified, Vertices};
use crate::Index;
use crate::bounding_cube::BoundingCube;
use crate::chunks::CHUNK;
use crate::mesh::NONE;
use crate::order::morton_order;
use crate::parallel::*;

/// A split counts in full if it has this many points on both sides. A split that separates fewer points gains less.
const FULL_SIDE: usize = 4;

/// Keeps `target` points of a point cloud, and at least one, spread evenly. They are the `indices` of the result.
///
/// Each kept point represents a cell of space, and is the one nearest to that cell's mean in position and in attributes
/// such as colour. The error is the largest distance from a point to its representative. Flags and groups have no
/// effect.
///
/// ```
/// use gltfpack_core::simplify::{self, Vertices};
///
/// let positions = [0.0, 1.0, 2.0, 7.0, 8.0, 9.0].map(|x| [x, 0.0, 0.0]);
/// assert_eq!(simplify::points::<u32>(&Vertices::new(&positions), 2).indices, [1, 4]);
/// ```
///
/// # Panics
/// Panics if there are more points than the index type can address.
pub fn points<I: Index>(vertices: &Vertices, target: usize) -> Simplified<I> {
    assert!(
        vertices.positions.len().saturating_sub(1) <= I::truncate(NONE).into() as usize,
        "there are too many points"
    );
    simplify_points(vertices, target).narrow()
}

fn simplify_points(vertices: &Vertices, target: usize) -> Simplified {
    let cube = BoundingCube::around(vertices.positions);
    let points: Vec<Vec3A> = vertices.positions.iter().map(|position| cube.locate(position, 1.0)).collect();
    let (keys, order) = morton_order(&points, |&point| point);
    let choose = |cell: &[usize]| representative(vertices, &points, &order[cell[0]..cell[1]]);
    let bounds = cell_bounds(&keys, &order, target);
    let chosen: Vec<(u32, f32)> = bounds.par_windows(2).with_min_len(CHUNK / 16).map(choose).collect();

    let mut indices: Vec<u32> = chosen.iter().map(|&(point, _)| point).collect();
    indices.par_sort_unstable();
    let error = chosen.iter().map(|&(_, squared_radius)| squared_radius).fold(0.0, f32::max).sqrt();
    Simplified { indices, error, scale: cube.side.min(f32::MAX), obstacle: None, moved: Moved::default() }
}

/// Splits the Morton curve into `count` cells, where it crosses the boundaries of the largest tree cells.
fn cell_bounds(keys: &[u64], order: &[u32], count: usize) -> Vec<usize> {
    let depth = |&[a, b]: &[u32; 2]| (keys[a as usize] ^ keys[b as usize]).leading_zeros() as u8;
    let ranks = ranks(&Vec::from_iter(order.array_windows().map(depth)));
    let mut at_rank = [0; 256];
    ranks.iter().for_each(|&rank| at_rank[usize::from(rank)] += 1);
    let mut wanted = count.saturating_sub(1).min(ranks.len());
    let mut last = 0;
    while wanted > at_rank[last] {
        wanted -= at_rank[last];
        last += 1;
    }
    // Only some splits of the last rank are made, at even intervals.
    let mut remainder = 0;
    let is_split = |&i: &usize| match usize::from(ranks[i - 1]) {
        rank if rank > last => false,
        rank if rank == last => {
            remainder += wanted;
            let is_due = remainder >= at_rank[last];
            remainder -= usize::from(is_due) * at_rank[last];
            is_due
        }
        _ => true,
    };
    let end = (!order.is_empty()).then_some(order.len());
    [0].into_iter().chain((1..order.len()).filter(is_split)).chain(end).collect()
}

/// Ranks each split by its depth in half levels, plus one for each point that its smaller side lacks.
fn ranks(depths: &[u8]) -> Vec<u8> {
    let padding = [0; FULL_SIDE - 1];
    let rank = |around: &[u8; 2 * FULL_SIDE - 1]| {
        let depth = around[FULL_SIDE - 1];
        let mut rank = around[FULL_SIDE - 1] * 2;
        let mut ends = false;
        for step in 1..FULL_SIDE {
            ends |= around[FULL_SIDE - 1 - step].min(around[FULL_SIDE - 1 + step]) < depth;
            rank += u8::from(ends);
        }
        rank
    };
    [&padding, depths, &padding].concat().array_windows().map(rank).collect()
}

/// Returns the representative of a cell, and its largest squared distance from the other points.
fn representative(vertices: &Vertices, points: &[Vec3A], cell: &[u32]) -> (u32, f32) {
    let point = |&vertex: &u32| points[vertex as usize];
    let count = cell.len() as f32;
    let squared_radius =
        |from: Vec3A| cell.iter().map(|vertex| point(vertex).distance_squared(from)).fold(0.0, f32::max);
    let centre = point(&cell[0]) + cell.iter().map(|vertex| point(vertex) - point(&cell[0])).sum::<Vec3A>() / count;

    let value =
        |vertex: u32, lane: usize| f32::from_ne_bytes(vertices.attributes(vertex)[lane]) * vertices.weights[lane];
    let mean = |lane: usize| {
        (cell.iter().map(|&vertex| f64::from(value(vertex, lane))).sum::<f64>() / f64::from(count)) as f32
    };
    let means: smallvec::SmallVec<[f32; 8]> = (0..vertices.weights.len()).map(mean).collect();
    let squared_width = if means.is_empty() { 0.0 } else { 4.0 * squared_radius(centre) };
    let cost = |&vertex: &u32| {
        let attribute_error: f32 =
            means.iter().enumerate().map(|(lane, mean)| (value(vertex, lane) - mean).powi(2)).sum();
        u64::from((point(&vertex).distance_squared(centre) + attribute_error * squared_width).abs().to_bits()) << 32
            | u64::from(vertex)
    };
    let best = cell.iter().map(cost).fold(u64::MAX, u64::min) as u32;
    (best, squared_radius(point(&best)))
}
