//! The edge that runs against each edge, across seams.

use crate::groups::Groups;
use crate::mesh::{NONE, Triangle};

/// For the edge that leaves each corner, the first one that joins the same two points the other way, or [`NONE`].
/// `points` has a number for each vertex that is the same for equal positions.
pub(super) fn edges(triangles: &[Triangle], points: &[u32]) -> Vec<u32> {
    let edges_of = |(number, triangle): (usize, &Triangle)| {
        let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
        let corner = number as u32 * 3;
        [(corner, a, b), (corner + 1, b, c), (corner + 2, c, a)]
    };
    let by_lower_end = |(corner, from, to): (u32, u32, u32)| (from.min(to), [corner, from, to]);
    let groups = Groups::new(triangles.iter().enumerate().flat_map(edges_of).map(by_lower_end), points.len());

    // Among the edges of one lower end, the higher end and the direction tell them apart. An entry is that lower end,
    // which tells those of other groups from this one's, and the first corner.
    let slot = |from: u32, to: u32| from.max(to) as usize * 2 + usize::from(from > to);
    let mut firsts = vec![[NONE; 2]; points.len() * 2];
    let mut opposite = vec![NONE; triangles.len() * 3];
    for lower in 0..points.len() as u32 {
        groups[lower].iter().rev().for_each(|&[corner, from, to]| firsts[slot(from, to)] = [lower, corner]);
        for &[corner, from, to] in &groups[lower] {
            let [owner, first] = firsts[slot(to, from)];
            opposite[corner as usize] = std::hint::select_unpredictable(owner == lower, first, NONE);
        }
    }
    opposite
}
