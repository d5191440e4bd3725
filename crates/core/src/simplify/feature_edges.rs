//! Finds the feature edges that a surface must keep: borders, seams and folds.

use glam::Vec3A;

use super::fans::{FanCorner, FanSubset, Fans};
use super::metric::Metric;
use super::surface::{Surface, has_area};
use super::{Options, VertexFlags};
use crate::unfused::Unfused;

/// Two triangles form a fold if the cosine between their normals is below this.
const FOLD_COSINE: f32 = -0.9;
/// Each side of a seam has this weight, where a border has a weight of one. A faint seam that may be crossed has less.
const SEAM_WEIGHT: f32 = 0.25;

/// Returns the incoming edge of a corner, as its far point and its wedges at both ends.
fn inward_edge(corner: &FanCorner) -> [u32; 3] {
    [corner.previous.point, corner.previous.wedge, corner.wedge]
}

/// Returns the corner on the other side of a corner's outgoing edge. If there are several, as in a two-sided sheet, it
/// prefers one with no seam in between.
fn opposite<'a>(sorted_fan: &'a [FanCorner], corner: &FanCorner) -> Option<&'a FanCorner> {
    let edge = [corner.next.point, corner.next.wedge, corner.wedge];
    let i = sorted_fan.partition_point(|other| inward_edge(other) < edge);
    [i, i.wrapping_sub(1)].into_iter().filter_map(|i| sorted_fan.get(i)).find(|other| other.previous.point == edge[0])
}

/// Returns whether a corner's outgoing edge is where a surface stops being two-sided. Triangles lie back to back on
/// such an edge, and more use it in one direction than in the other. No distance would show the loss of one side while
/// the other remains.
fn ends_second_side(sorted_fan: &[FanCorner], corner: &FanCorner, normal: impl Fn(&FanCorner) -> Vec3A) -> bool {
    let far = corner.next.point;
    // This bounds the time at a point with many triangles.
    if sorted_fan.len() > FanSubset::MAX_LEN {
        return false;
    }
    let outward = sorted_fan.iter().filter(|other| other.next.point == far);
    let inward = sorted_fan.iter().filter(|other| other.previous.point == far);
    if outward.clone().count() + inward.clone().count() <= 2 {
        return false;
    }
    let is_visible = |normal: &Vec3A| *normal != Vec3A::ZERO;
    let outward = Vec::from_iter(outward.map(&normal).filter(is_visible));
    let inward = Vec::from_iter(inward.map(&normal).filter(is_visible));
    outward.len() != inward.len() && outward.iter().any(|a| inward.iter().any(|b| a.dot(*b) < FOLD_COSINE))
}

/// Adds the quadrics of the feature edges to `metric`, and locks the borders if the options ask for that.
///
/// An edge between two shared points may only seem to be a border, so it waits until one of them is no longer shared.
/// An edge between two locked points needs no constraint.
pub(super) fn add_constraints(surface: &mut Surface, fans: &mut Fans, metric: &mut Metric, options: &Options) {
    let mut fan = Vec::new();
    for point in 0..surface.positions.len() as u32 {
        if surface.flags[point as usize].has(VertexFlags::EDGES_ADDED)
            || fans.is_interior(point) && !options.preserve_folds
        {
            continue;
        }
        fans.gather(point, &mut fan);
        let may_be_feature = |surface: &Surface, corner: &FanCorner| {
            let [near, other] = [point, corner.next.point].map(|end| surface.flags[end as usize]);
            let both_have = |flag: VertexFlags| near.has(flag) & other.has(flag);
            let is_handled =
                other.has(VertexFlags::EDGES_ADDED) | both_have(VertexFlags::SHARED) | both_have(VertexFlags::LOCK);
            !is_handled & (options.preserve_folds | !fans.is_interior(corner.next.point))
        };
        if !fan.iter().any(|corner| may_be_feature(surface, corner)) {
            continue;
        }
        fan.sort_unstable_by_key(|corner| (inward_edge(corner), corner.next.point));
        for corner in &fan {
            if !may_be_feature(surface, corner) {
                continue;
            }
            let edge = |to: u32| surface.position(to) - surface.position(point);
            let normal = |corner: &FanCorner| {
                let [a, b] = [corner.next.point, corner.previous.point].map(edge);
                if has_area(a, b) { a.unfused_cross(b).normalize_or_zero() } else { Vec3A::ZERO }
            };
            let opposite = opposite(&fan, corner);
            let strength = match opposite {
                None => 1.0,
                Some(_) if ends_second_side(&fan, corner, normal) => 1.0,
                Some(opposite) if options.preserve_folds && normal(corner).dot(normal(opposite)) < FOLD_COSINE => 1.0,
                Some(opposite) if (opposite.wedge, opposite.previous.wedge) != (corner.wedge, corner.next.wedge) => {
                    let sides = [[corner.wedge, opposite.wedge], [corner.next.wedge, opposite.previous.wedge]];
                    let visibility = |[a, b]: [u32; 2]| {
                        if options.permissive && surface.can_merge(a, b) {
                            surface.attribute_distance(a, b)
                        } else {
                            1.0
                        }
                    };
                    SEAM_WEIGHT * visibility(sides[0]).max(visibility(sides[1])).min(1.0)
                }
                Some(_) => continue,
            };
            let edge = edge(corner.next.point);
            let normal = normal(corner);
            for end in [point, corner.next.point] {
                metric.add_edge_constraint(end, edge, normal, strength);
                if options.lock_border && opposite.is_none() {
                    surface.flags[end as usize] = surface.flags[end as usize] | VertexFlags::LOCK;
                }
            }
        }
    }
    for flags in surface.flags.iter_mut().filter(|flags| !flags.has(VertexFlags::SHARED)) {
        *flags = *flags | VertexFlags::EDGES_ADDED;
    }
}
