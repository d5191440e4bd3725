//! A look at the triangles that a collapse would leave.
//!
//! Planes have no ends, so a quadric does not see a point that slides along a spike, a wire or the rim of a thin plate.
//! The distance from the point to what is left does.

use glam::Vec3A;

use super::fans::{Fans, Spoke, Spokes};
use super::metric::Patch;
use super::surface::{Surface, has_area};

/// A triangle may turn until the cosine between its normals is this.
const LEAST_COSINE: f32 = 0.1;
/// A triangle that keeps less of its area has become a line, and faces wherever rounding has it.
const LEAST_AREA: f32 = 1e-4;
/// A patch faces one way if the mean of its normals is this long.
const FLAT: f32 = 0.7;

/// Whether a triangle still faces the same way. Each normal is as long as twice the area.
#[inline]
pub(super) fn keeps_facing(old: Vec3A, new: Vec3A) -> bool {
    let old_squared = old.length_squared();
    let new_squared = new.length_squared();
    let dot = old.dot(new);
    (dot * dot.abs() >= LEAST_COSINE.powi(2) * old_squared * new_squared)
        & (new_squared >= LEAST_AREA.powi(2) * old_squared)
}

/// The squared distance from what is lost to what is left, when the `point` with this `fan` collapses onto `target`.
/// None if a triangle would flip, or none would be left.
#[inline]
pub(super) fn gap(
    surface: &Surface,
    fans: &Fans,
    patch: &Patch,
    point: u32,
    fan: &[Spoke],
    target: u32,
) -> Option<f32> {
    let origin = surface.position(point);
    let offset = |end: u32| surface.position(end) - origin;
    let tip = offset(target);
    let [removed, moved] = Spokes::split(fan, target);
    let is_flat = patch.normal().length_squared() > (FLAT * patch.area()).powi(2);
    let source = if is_flat { patch.normal() } else { Vec3A::ZERO };
    let mut nearest = f32::INFINITY;
    let mut is_sound = true;
    let mut overhangs = false;
    for spoke in moved.of(fan) {
        let a = offset(spoke.next.point);
        let b = offset(spoke.previous.point);
        let old = a.cross(b);
        let before = tip.cross(a);
        let after = b.cross(tip);
        let new = old + before + after;
        is_sound &= keeps_facing(old, new);
        overhangs |= (new.dot(source) < 0.0) & (old.dot(source) >= 0.0);
        let is_below = (new.dot(before) >= 0.0) & (new.dot(after) >= 0.0);
        let height = std::hint::select_unpredictable(is_below, new.dot(tip).powi(2) / new.length_squared(), nearest);
        nearest = if height < nearest { height } else { nearest };
    }
    if !is_sound || fan.len() == fans.triangle_count && moved.of(fan).next().is_none() {
        return None;
    }
    let is_drawn = |spoke: &Spoke| has_area(offset(spoke.next.point), offset(spoke.previous.point));
    if overhangs || !removed.of(fan).any(is_drawn) {
        // Many small turns have added up to a right angle, or the edge is on triangles without area and may lead off
        // the surface. The whole edge counts, which makes this a last resort.
        nearest = tip.length_squared();
    } else if nearest == f32::INFINITY {
        let from_sides = |spoke: &Spoke| [spoke.next, spoke.previous].map(|end| from_segment(tip, offset(end.point)));
        nearest = fan.iter().map(from_sides).fold(nearest, |least, [a, b]| least.min(a).min(b));
    }
    // A third corner whose triangles are all on the edge is lost too.
    let thirds = removed.of(fan).map(|spoke| spoke.next.point ^ spoke.previous.point ^ target);
    let is_lost = |&third: &u32| {
        fans.degree(third) <= 2 && fans.degree(third) == thirds.clone().filter(|&other| other == third).count()
    };
    Some(thirds.clone().filter(is_lost).fold(nearest, |most, third| most.max(offset(third).distance_squared(tip))))
}

/// The squared distance from the origin.
#[inline]
fn from_segment(start: Vec3A, end: Vec3A) -> f32 {
    let along = end - start;
    let share = -start.dot(along) / along.length_squared().max(f32::MIN_POSITIVE);
    (start + along * share.clamp(0.0, 1.0)).length_squared()
}
