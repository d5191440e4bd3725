//! Searches for the triangle order in which consecutive vertices differ least.
//!
//! Modelled surfaces are mostly grids of quads. Along one direction of a grid the edges are shorter, or a coordinate
//! stays constant. So each island is traversed from several starts and in several patterns, and the cheapest is kept.

mod cost;
mod marks;
mod traversal;

use std::cmp::Reverse;

use self::cost::CostModel;
use self::traversal::{Pattern, Traversal};
use super::seams::Seams;
use crate::corners::{CornerTable, next, previous};
use crate::mesh::{self, Triangle};
use crate::opposite_edges::OppositeEdges;
use crate::{Index, Vectors, VertexStream, index, weld};

/// Reorders triangles so that the vertex codec gets small deltas from `streams`, once those are in fetch order.
///
/// The time grows with `starts`, the number of places from which each island is tried. With 4 it takes about thirty times
/// as long as [`for_compression`](super::for_compression), and saves up to a quarter on grids of quads. It saves nothing on
/// scans, and can lose where parts repeat, so compare the compressed sizes.
///
/// ```
/// use gltfpack_core::{VertexStream, order};
///
/// let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let values: [u8; 4] = [10, 0, 20, 30];
/// let mut indices: [u16; 6] = [0, 1, 2, 0, 2, 3];
/// order::for_small_deltas(&mut indices, &positions, &[VertexStream::new(&values)], 4);
/// let fetched = order::for_vertex_fetch(&mut indices, 4).apply_to_vertices(&values);
/// assert_eq!(fetched.windows(2).map(|pair| pair[0].abs_diff(pair[1])).max(), Some(20));
/// ```
///
/// # Panics
/// Panics if `indices` is not a triangle list over `positions`, or a stream is shorter than those.
pub fn for_small_deltas<'a>(
    indices: &mut [impl Index],
    positions: impl Into<Vectors<'a, 3>>,
    streams: &[VertexStream],
    starts: usize,
) {
    let positions = positions.into();
    index::edit(indices, |indices| order_islands(mesh::triangles_mut(indices), positions, streams, starts));
}

fn order_islands(triangles: &mut [Triangle], positions: Vectors<3>, streams: &[VertexStream], max_starts: usize) {
    let mut valences = vec![0u32; positions.len()];
    triangles.as_flattened().iter().for_each(|&vertex| valences[vertex as usize] += 1);
    let mut corners = CornerTable::new(triangles);
    let opposites = OppositeEdges::new(&corners, positions.len());
    let points = weld::leaders_by_position(positions);
    let mut seams = Seams::new(&corners, &opposites, &points);
    let mut traversal = Traversal::new(&opposites, positions);
    let mut model = CostModel::new(&opposites, streams, positions.len());
    let mut unvisited = corners.first_corners();
    let [mut best, mut trial] = [Vec::new(), Vec::new()];
    let mut island = 0..0;
    while island.end < triangles.len() {
        let nearby = seams.edges_after(&triangles[island.clone()], &corners);
        let first = nearby.min_by_key(|&edge| model.next_vertex_cost(corners.vertex(edge)));
        let first = first.or_else(|| unvisited.find(|&corner| corners.is_live(corner))).expect("a triangle is left");
        traversal.run(&mut corners, first, Pattern::LeftSpiral, &mut best);

        let mut starts = good_starts(&best, &corners, &traversal, &valences, max_starts);
        starts.retain(|&start| start != first);
        let mut least = model.estimate(&corners, &best);
        let trials = [first].into_iter().chain(starts).flat_map(|start| Pattern::ALL.map(|pattern| (start, pattern)));
        for (start, pattern) in trials.skip(1) {
            traversal.run(&mut corners, start, pattern, &mut trial);
            let estimate = model.estimate(&corners, &trial);
            if estimate.cost < least.cost {
                least = estimate;
                std::mem::swap(&mut best, &mut trial);
            }
        }
        model.accept(least);
        island = island.end..island.end + best.len();
        triangles[island.clone()].iter_mut().zip(&best).for_each(|(output, &entry)| *output = corners.emit(entry));
    }
}

/// Returns edges that start at the sharpest turns of an island's border. If it has too few, the rest start at the
/// vertices with the most triangles, which are the poles of revolved shapes.
fn good_starts(
    island: &[u32],
    corners: &CornerTable,
    traversal: &Traversal,
    valences: &[u32],
    count: usize,
) -> Vec<u32> {
    let edges = || island.iter().flat_map(|&entry| [entry, next(entry), previous(entry)]);
    let mut turns = Vec::from_iter(edges().filter_map(|edge| traversal.follow_border(corners, edge)));
    turns.sort_by(|a, b| a.cosine.total_cmp(&b.cosine));
    let mut starts = Vec::from_iter(turns.iter().take(count).map(|turn| turn.edge));
    if starts.len() < count {
        let mut poles = Vec::from_iter(edges());
        poles.sort_by_key(|&edge| (Reverse(valences[corners.vertex(edge) as usize]), corners.vertex(edge)));
        poles.dedup_by_key(|edge| corners.vertex(*edge));
        poles.truncate(count - starts.len());
        starts.append(&mut poles);
    }
    starts
}
