//! Thinning out a cloud of points.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::{Moved, Simplified, Vertices};
use crate::mesh::Cube;
use crate::order::sorted_keys;
use crate::runs::RUN;

/// Keeps `target` points, at least one, that are spread evenly over a cloud. They are the `indices` of the result.
///
/// Each stands for a cell of space, and is the one that is nearest to that cell's mean, in position and in attributes
/// such as colour. The error is the greatest distance from a point to the one that stands for it. Flags and groups
/// have no effect.
pub fn points(vertices: &Vertices, target: usize) -> Simplified {
    vertices.check();
    let cube = Cube::around(vertices.positions.iter().copied());
    let entries = sorted_keys(vertices.positions.len(), &cube, |point| vertices.positions[point]);
    let choose =
        |cell: &[usize]| representative(vertices, entries[cell[0]..cell[1]].iter().map(|entry| entry.1 as usize));
    let chosen: Vec<(u32, f64)> =
        cell_bounds(&entries, target).par_windows(2).with_min_len(RUN / 16).map(choose).collect();

    let mut indices: Vec<u32> = chosen.iter().map(|&(point, _)| point).collect();
    indices.par_sort_unstable();
    let scale = cube.side.min(f32::MAX);
    let error = chosen.iter().map(|&(_, reach)| reach).fold(0.0, f64::max) / f64::from(scale.max(f32::MIN_POSITIVE));
    Simplified { indices, error: error as f32, scale, obstacle: None, moved: Moved::default() }
}

/// Cuts the curve into `count` cells, at the places where it leaves the largest ones.
fn cell_bounds(entries: &[(u64, u32)], count: usize) -> Vec<usize> {
    let depths: Vec<u8> = entries.windows(2).map(|pair| (pair[0].0 ^ pair[1].0).leading_zeros() as u8).collect();
    let mut at_depth = [0; 65];
    depths.iter().for_each(|&depth| at_depth[usize::from(depth)] += 1);
    let (mut wanted, mut last) = (count.saturating_sub(1).min(depths.len()), 0);
    while wanted > at_depth[last] {
        wanted -= at_depth[last];
        last += 1;
    }
    // Only some cells of the last depth are split, at even intervals.
    let mut owed = 0;
    let is_cut = |&at: &usize| match usize::from(depths[at - 1]) {
        depth if depth == last => {
            owed = owed % at_depth[last] + wanted;
            owed >= at_depth[last]
        }
        depth => depth < last,
    };
    let end = (!entries.is_empty()).then_some(entries.len());
    [0].into_iter().chain((1..entries.len()).filter(is_cut)).chain(end).collect()
}

/// With its greatest distance from the others.
fn representative(vertices: &Vertices, cell: impl ExactSizeIterator<Item = usize> + Clone) -> (u32, f64) {
    let (width, count) = (vertices.weights.len(), cell.len() as f64);
    let position = |point: usize| Vec3::from(vertices.positions[point]).as_dvec3();
    let value =
        |point: usize, lane: usize| f64::from(vertices.attributes[point * width + lane] * vertices.weights[lane]);
    let reach = |from: DVec3| {
        cell.clone()
            .map(|point| position(point).distance_squared(from))
            .filter(|squared| squared.is_finite())
            .fold(0.0, f64::max)
    };

    let centre = cell.clone().map(position).sum::<DVec3>() / count;
    let means: Vec<f64> =
        (0..width).map(|lane| cell.clone().map(|point| value(point, lane)).sum::<f64>() / count).collect();
    let squared_width = 4.0 * reach(centre);
    let cost = |point: usize| {
        let misfit: f64 = means.iter().enumerate().map(|(lane, mean)| (value(point, lane) - mean).powi(2)).sum();
        (position(point).distance_squared(centre) + misfit * squared_width).abs()
    };
    let best = cell.clone().min_by_key(|&point| cost(point).to_bits()).unwrap_or_default();
    (best as u32, reach(position(best)).sqrt())
}
