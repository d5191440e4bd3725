//! Finds the opposite of each half-edge by position, so that attribute seams do not hide it.

use crate::groups::Groups;
use crate::mesh::{NONE, Triangle};

/// Returns, for the half-edge that starts at each corner, the first half-edge that joins the same two points in the
/// other direction, or [`NONE`]. `points` gives vertices with equal positions the same index.
pub(super) fn edges(triangles: &[Triangle], points: &[u32]) -> Vec<u32> {
    let edges_of = |(triangle_index, triangle): (usize, &Triangle)| {
        let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
        let corner = triangle_index as u32 * 3;
        [(corner, a, b), (corner + 1, b, c), (corner + 2, c, a)]
    };
    let by_lower_end = |(corner, from, to): (u32, u32, u32)| (from.min(to), [corner, from, to]);
    let groups = Groups::new(triangles.iter().enumerate().flat_map(edges_of).map(by_lower_end), points.len());

    // Edges with the same lower end are told apart by their higher end and direction. An entry holds the first such
    // corner, and the lower end, which identifies stale entries from other groups.
    let slot = |from: u32, to: u32| from.max(to) as usize * 2 + usize::from(from > to);
    let mut first_edges = vec![[NONE; 2]; points.len() * 2];
    let mut opposite = vec![NONE; triangles.len() * 3];
    for lower in 0..points.len() as u32 {
        groups[lower].iter().rev().for_each(|&[corner, from, to]| first_edges[slot(from, to)] = [lower, corner]);
        for &[corner, from, to] in &groups[lower] {
            let [owner, first] = first_edges[slot(to, from)];
            opposite[corner as usize] = std::hint::select_unpredictable(owner == lower, first, NONE);
        }
    }
    opposite
}
