//! Protecting parts that are hidden at rest by being tiny, such as a tear or a prop. Their size at rest says nothing
//! about their importance.

use glam::Vec3;
use gltfpack_document::{Attribute, Geometry};

use crate::analysis;
use crate::analysis::MAX_MAGNIFICATION;
use crate::support::Influences;

/// Returns the vertices that a morph target or one of the sorted `joints` magnifies.
pub(super) fn magnified(geometry: &Geometry, indices: &[u32], joints: &[u16]) -> Vec<u32> {
    let mut vertices = Vec::new();
    if let Some(influences) = Some(geometry).filter(|_| !joints.is_empty()).and_then(Influences::read) {
        let magnifies = |&(joint, weight): &(u16, f32)| weight > 0.0 && joints.binary_search(&joint).is_ok();
        vertices.extend(
            (0..).zip(influences.vertices()).filter(|(_, pairs)| pairs.iter().any(magnifies)).map(|(vertex, _)| vertex),
        );
    }
    let mut targets = geometry.targets.iter().filter_map(|target| target.get(&Attribute::Position)).peekable();
    let Some(positions) = targets.peek().and(geometry.positions()).map(|stream| stream.vectors()) else {
        return vertices;
    };
    let edges = |points: &[[f32; 3]], triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| Vec3::from(points[vertex as usize]));
        [b - a, c - b, a - c]
    };
    let size = |edges: [Vec3; 3]| edges.map(Vec3::length_squared).iter().sum::<f32>();
    for deltas in targets.map(|stream| stream.vectors()) {
        let grows = |triangle: &&[u32; 3]| {
            let rest = edges(&positions, triangle);
            let change = edges(&deltas, triangle);
            size([0, 1, 2].map(|edge| rest[edge] + change[edge])) > size(rest) * MAX_MAGNIFICATION.powi(2)
        };
        vertices.extend(indices.as_chunks().0.iter().filter(grows).flatten());
    }
    vertices
}

/// Removes and returns the triangles that must not be simplified, which are drawn first.
///
/// They are those between `magnified` vertices, and those that are degenerate at rest, which the simplifier would drop.
/// With `keeps_order`, all triangles before them are included.
pub(super) fn take_fixed_triangles(
    geometry: &Geometry,
    indices: &mut Vec<u32>,
    magnified: &[u32],
    keeps_order: bool,
) -> Vec<u32> {
    let Some(positions) = geometry.positions().filter(|_| analysis::placing_streams(geometry).count() > 1) else {
        return Vec::new();
    };
    let positions = positions.vectors::<3>();
    let mut is_magnified = vec![false; positions.len()];
    magnified.iter().for_each(|&vertex| is_magnified[vertex as usize] = true);
    let is_fixed = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| Vec3::from(positions[vertex as usize]));
        a == b || b == c || c == a || triangle.iter().all(|&vertex| is_magnified[vertex as usize])
    };
    if keeps_order {
        let count = indices.as_chunks().0.iter().rposition(is_fixed).map_or(0, |last| last + 1);
        return indices.drain(..count * 3).collect();
    }
    let (fixed, free): (Vec<[u32; 3]>, Vec<[u32; 3]>) = indices.as_chunks().0.iter().copied().partition(is_fixed);
    *indices = free.into_flattened();
    fixed.into_flattened()
}
