//! Parts that are hidden at rest by being small, such as a tear or a prop. Their size says nothing of their worth.

use glam::{DMat4, Vec3};
use gltfpack_document::{Attribute, Geometry, Skin};

use crate::mesh::Influences;
use crate::scene;

/// A part that grows by more than this is left as it is.
const MAX_GROWTH: f32 = 4.0;

/// The joints of a skin that are scaled up much more than most, given the `grown` world matrix of each node.
pub(super) fn magnifying_joints(skin: &Skin, grown: &[DMat4]) -> Vec<u16> {
    let scales: Vec<f64> = scene::bind_matrices(skin, grown).map(|matrix| scene::largest_scale(&matrix)).collect();
    let mut sorted = scales.clone();
    let usual = *sorted.select_nth_unstable_by((scales.len() - 1) / 2, f64::total_cmp).1;
    (0..=u16::MAX)
        .zip(scales)
        .filter(|(_, scale)| *scale > usual * f64::from(MAX_GROWTH))
        .map(|(joint, _)| joint)
        .collect()
}

/// The vertices that a morph target or one of the sorted `joints` magnifies.
pub(super) fn magnified(geometry: &Geometry, indices: &[u32], joints: &[u16]) -> Vec<u32> {
    let mut vertices = Vec::new();
    if let Some(influences) = Some(geometry).filter(|_| !joints.is_empty()).and_then(Influences::read) {
        let magnifies = |&(joint, weight): &(u16, f32)| weight > 0.0 && joints.binary_search(&joint).is_ok();
        vertices.extend(
            (0..).zip(influences.vertices()).filter(|(_, pairs)| pairs.iter().any(magnifies)).map(|(at, _)| at),
        );
    }
    let mut targets = geometry.targets.iter().filter_map(|target| target.get(&Attribute::Position)).peekable();
    let Some(positions) = targets.peek().and(geometry.positions()).map(|stream| stream.vectors()) else {
        return vertices;
    };
    let edges = |all: &[[f32; 3]], triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| Vec3::from(all[vertex as usize]));
        [b - a, c - b, a - c]
    };
    let size = |edges: [Vec3; 3]| edges.map(Vec3::length_squared).iter().sum::<f32>();
    for deltas in targets.map(|stream| stream.vectors()) {
        let grows = |triangle: &&[u32; 3]| {
            let (rest, change) = (edges(&positions, triangle), edges(&deltas, triangle));
            size([0, 1, 2].map(|edge| rest[edge] + change[edge])) > size(rest) * MAX_GROWTH.powi(2)
        };
        vertices.extend(indices.as_chunks().0.iter().filter(grows).flatten());
    }
    vertices
}

/// Takes out the triangles that are lines at rest. A morph target or a skin opens them, and the simplifier drops them.
pub(super) fn take_folded(geometry: &Geometry, indices: &mut Vec<u32>) -> Vec<u32> {
    let Some(positions) = geometry.positions().filter(|_| crate::mesh::placing_streams(geometry).count() > 1) else {
        return Vec::new();
    };
    let positions = positions.vectors::<3>();
    let is_folded = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| Vec3::from(positions[vertex as usize]));
        a == b || b == c || c == a
    };
    let (folded, open): (Vec<[u32; 3]>, Vec<[u32; 3]>) = indices.as_chunks().0.iter().copied().partition(is_folded);
    *indices = open.into_flattened();
    folded.into_flattened()
}
