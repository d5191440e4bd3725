//! Conservative rasterization of a triangle in texture space.

use std::ops::Range;

use glam::Vec2;

use super::UvTriangle;

/// Returns each row of texels that a triangle touches after it is grown by `margin`, with the columns that it touches.
///
/// Coordinates are in texels. Only the `rows` are visited, and the columns are clipped to `0..width`.
///
/// ```
/// let spans = gltfpack_core::atlas::spans([[0.5, 0.5], [2.5, 0.5], [0.5, 1.5]], 0.0, 0..8, 8);
/// assert_eq!(Vec::from_iter(spans), [(0, 0..3), (1, 0..2)]);
/// ```
pub fn spans(
    triangle: UvTriangle,
    margin: f32,
    rows: Range<u32>,
    width: u32,
) -> impl Iterator<Item = (u32, Range<u32>)> {
    let mut corners = triangle.map(Vec2::from);
    corners.sort_by(|a, b| a.y.total_cmp(&b.y));
    let [top, middle, bottom] = corners;
    let touched = move |min: f32, max: f32, within: Range<u32>| {
        let start = (min - margin) as u32;
        start.max(within.start)..((max + margin).ceil() as u32).max(start.saturating_add(1)).min(within.end)
    };
    touched(top.y, bottom.y, rows).map(move |row| {
        let slab = [row as f32 - margin, row as f32 + 1.0 + margin];
        let mut extent = [f32::MAX, f32::MIN];
        for [from, to] in [[top, middle], [middle, bottom], [top, bottom]] {
            if from.y <= slab[1] && to.y >= slab[0] {
                let crossing = |y: f32| from.x + (to.x - from.x) * ((y - from.y) / (to.y - from.y));
                let first = if from.y < slab[0] { crossing(slab[0]) } else { from.x };
                let last = if to.y > slab[1] { crossing(slab[1]) } else { to.x };
                extent = [extent[0].min(first).min(last), extent[1].max(first).max(last)];
            }
        }
        let columns = touched(extent[0], extent[1], 0..width);
        (row, columns.start.min(columns.end)..columns.end)
    })
}

/// Returns the barycentric coordinates of the point of a triangle that is nearest to `point`.
///
/// ```
/// let triangle = [[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]];
/// assert_eq!(gltfpack_core::atlas::nearest_weights(triangle, [1.0, -3.0]), [0.5, 0.5, 0.0]);
/// ```
pub fn nearest_weights(triangle: UvTriangle, point: [f32; 2]) -> [f32; 3] {
    let lift = |[x, y]: [f32; 2]| [x, y, 0.0];
    crate::raycast::nearest_weights(triangle.map(lift), lift(point))
}
