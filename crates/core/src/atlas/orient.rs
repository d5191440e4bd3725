//! Turns a chart so that it packs well.

use glam::Vec2;

use super::Chart;

/// Turns a chart so that its bounding box has the least area, and moves that box to the origin.
///
/// One side of such a box lies along an edge of the convex hull.
pub(super) fn align_with_axes(chart: &mut Chart) {
    let hull = convex_hull(chart.uvs.as_flattened().iter().map(|&uv| uv.into()).collect());
    let bounds = |rotation: Vec2| {
        let points = hull.iter().map(|&point| rotation.rotate(point));
        points.fold([Vec2::MAX, Vec2::MIN], |[min, max], point| [min.min(point), max.max(point)])
    };
    let area = |&rotation: &Vec2| {
        let [min, max] = bounds(rotation);
        (max - min).element_product().to_bits()
    };
    let rotations =
        hull.array_windows().filter_map(|[from, to]| Vec2::new(to.x - from.x, from.y - to.y).try_normalize());
    let rotation = rotations.min_by_key(area).unwrap_or(Vec2::X);
    let [min, _] = bounds(rotation);
    chart.map_uvs(|uv| (rotation.rotate(uv) - min).max(Vec2::ZERO));
}

/// Returns the hull by Andrew's monotone chain. Its two extreme points are repeated.
fn convex_hull(mut points: Vec<Vec2>) -> Vec<Vec2> {
    fn chain<'a>(points: impl Iterator<Item = &'a Vec2>) -> Vec<Vec2> {
        let mut chain: Vec<Vec2> = Vec::new();
        for &point in points {
            while chain.last_chunk().is_some_and(|&[a, b]| (b - a).perp_dot(point - a) <= 0.0) {
                chain.pop();
            }
            chain.push(point);
        }
        chain
    }
    points.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    [chain(points.iter()), chain(points.iter().rev())].concat()
}
