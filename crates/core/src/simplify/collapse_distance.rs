//! Measures the distance from a collapsing point to the triangles that would remain.
//!
//! Planes are unbounded, so a quadric does not see a point that slides along a spike, a wire or the rim of a thin
//! plate. The distance from the point to the remaining triangles does.

use glam::Vec3A;

use super::fans::{FanCorner, FanSubset, Fans};
use super::metric::Region;
use super::surface::{Surface, has_area};
use crate::unfused::Unfused;

/// A triangle may rotate until the cosine between its old and new normal is this.
const MIN_COSINE: f32 = 0.1;
/// A triangle that keeps less than this ratio of its area is degenerate, and its normal depends on rounding.
const MIN_AREA_RATIO: f32 = 1e-4;
/// A region counts as flat if its mean normal is at least this long.
const FLAT: f32 = 0.7;

/// Returns whether a triangle keeps its orientation, given its old and new normal with a length of twice the area.
#[inline]
pub(super) fn keeps_orientation(old: Vec3A, new: Vec3A) -> bool {
    let old_squared = old.length_squared();
    let new_squared = new.length_squared();
    let dot = old.dot(new);
    (dot * dot.abs() >= MIN_COSINE.powi(2) * old_squared * new_squared)
        & (new_squared >= MIN_AREA_RATIO.powi(2) * old_squared)
}

/// Returns the squared distance from the removed points to the remaining triangles when `point`, which has this `fan`,
/// collapses onto `target`. Returns `None` if a triangle would flip or none would remain.
#[inline]
pub(super) fn squared_distance(
    surface: &Surface,
    fans: &Fans,
    region: &Region,
    point: u32,
    fan: &[FanCorner],
    target: u32,
) -> Option<f32> {
    let origin = surface.position(point);
    let offset = |end: u32| surface.position(end) - origin;
    let tip = offset(target);
    let [removed, moved] = FanSubset::split(fan, target);
    let is_flat = region.normal().length_squared() > (FLAT * region.area()).powi(2);
    let source = if is_flat { region.normal() } else { Vec3A::ZERO };
    let mut nearest = f32::INFINITY;
    let mut is_valid = true;
    let mut overhangs = false;
    for corner in moved.of(fan) {
        let a = offset(corner.next.point);
        let b = offset(corner.previous.point);
        let old = a.unfused_cross(b);
        let before = tip.unfused_cross(a);
        let after = b.unfused_cross(tip);
        let new = old + before + after;
        is_valid &= keeps_orientation(old, new);
        overhangs |= (new.dot(source) < 0.0) & (old.dot(source) >= 0.0);
        let is_below = (new.dot(before) >= 0.0) & (new.dot(after) >= 0.0);
        let height = std::hint::select_unpredictable(is_below, new.dot(tip).powi(2) / new.length_squared(), nearest);
        nearest = if height < nearest { height } else { nearest };
    }
    if !is_valid || fan.len() == fans.triangle_count && moved.of(fan).next().is_none() {
        return None;
    }
    let is_visible = |corner: &FanCorner| has_area(offset(corner.next.point), offset(corner.previous.point));
    if overhangs || !removed.of(fan).any(is_visible) {
        // Many small rotations have added up to a right angle, or the edge lies on degenerate triangles and may lead
        // off the surface. The whole edge counts as the distance, which makes this collapse a last resort.
        nearest = tip.length_squared();
    } else if nearest == f32::INFINITY {
        let distances_to_edges =
            |corner: &FanCorner| [corner.next, corner.previous].map(|end| distance_to_segment(tip, offset(end.point)));
        nearest = fan.iter().map(distances_to_edges).fold(nearest, |min, [a, b]| min.min(a).min(b));
    }
    // A third corner is removed too if all its triangles are on the collapsing edge.
    let thirds = removed.of(fan).map(|corner| corner.next.point ^ corner.previous.point ^ target);
    let is_removed = |&third: &u32| {
        fans.valence(third) <= 2 && fans.valence(third) == thirds.clone().filter(|&other| other == third).count()
    };
    Some(thirds.clone().filter(is_removed).fold(nearest, |max, third| max.max(offset(third).distance_squared(tip))))
}

/// Returns the squared distance from the origin to a segment.
#[inline]
fn distance_to_segment(start: Vec3A, end: Vec3A) -> f32 {
    let along = end - start;
    let t = -start.dot(along) / along.length_squared().max(f32::MIN_POSITIVE);
    (start + along * t.clamp(0.0, 1.0)).length_squared()
}
