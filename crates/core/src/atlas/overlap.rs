//! Finds triangles that cover each other in the plane.

use glam::Vec2;

/// Triangles that reach into each other by at most this ratio of an edge's length only touch.
const TOLERANCE: f32 = 1e-4;

/// Returns whether two counter-clockwise triangles share any area, which they do unless an edge separates them.
pub(super) fn overlap(a: [Vec2; 3], b: [Vec2; 3]) -> bool {
    let is_outside = |[p, q, r]: [Vec2; 3], other: [Vec2; 3]| {
        [[p, q], [q, r], [r, p]].iter().any(|&[start, end]| {
            other.iter().all(|&point| (end - start).perp_dot(point - start) <= TOLERANCE * start.distance_squared(end))
        })
    };
    !is_outside(a, b) && !is_outside(b, a)
}

/// Returns, for each triangle, whether it overlaps an earlier one.
pub(super) fn overlapping(triangles: &[[Vec2; 3]]) -> Vec<bool> {
    let bounds = |(&[a, b, c], index): (&[Vec2; 3], usize)| (a.min(b).min(c), a.max(b).max(c), index);
    let mut boxes = Vec::from_iter(triangles.iter().zip(0..).map(bounds));
    boxes.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
    let mut is_covered = vec![false; triangles.len()];
    for (at, &(min, max, first)) in boxes.iter().enumerate() {
        for &(other_min, other_max, second) in boxes[at + 1..].iter().take_while(|other| other.0.x < max.x) {
            is_covered[first.max(second)] |=
                other_min.y < max.y && min.y < other_max.y && overlap(triangles[first], triangles[second]);
        }
    }
    is_covered
}
