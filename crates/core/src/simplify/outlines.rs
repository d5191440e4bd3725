//! Finding the lines that a surface must keep: borders, seams and folds.

use glam::Vec3A;

use super::fans::{Fans, Spoke, Spokes};
use super::metric::Metric;
use super::surface::{Surface, has_area};
use super::{Options, VertexFlags};

/// Two triangles fold if the cosine between their normals is below this.
const FOLD: f32 = -0.9;
/// How firmly each side holds a seam, where a border is held by one. A faint one that may be crossed is held less.
const SEAM: f32 = 0.25;

/// The edge that comes in to a spoke's point: its far point, and its wedges at both ends.
fn inward_edge(spoke: &Spoke) -> [u32; 3] {
    [spoke.previous.point, spoke.previous.wedge, spoke.wedge]
}

/// The spoke across the edge that goes out. Of several, as in a sheet with two sides, it is one with no seam between.
fn twin<'a>(sorted_fan: &'a [Spoke], spoke: &Spoke) -> Option<&'a Spoke> {
    let edge = [spoke.next.point, spoke.next.wedge, spoke.wedge];
    let at = sorted_fan.partition_point(|other| inward_edge(other) < edge);
    [at, at.wrapping_sub(1)]
        .into_iter()
        .filter_map(|at| sorted_fan.get(at))
        .find(|other| other.previous.point == edge[0])
}

/// Whether the edge that goes out is where a surface stops having two sides: triangles lie back to back on it, and
/// more run along it one way than the other. No distance shows the loss of one side while the other is there.
fn ends_second_side(sorted_fan: &[Spoke], spoke: &Spoke, normal: impl Fn(&Spoke) -> Vec3A) -> bool {
    let far = spoke.next.point;
    // This bounds the time at a point with many triangles.
    if sorted_fan.len() > Spokes::MOST {
        return false;
    }
    let outward = sorted_fan.iter().filter(|other| other.next.point == far);
    let inward = sorted_fan.iter().filter(|other| other.previous.point == far);
    if outward.clone().count() + inward.clone().count() <= 2 {
        return false;
    }
    let is_drawn = |normal: &Vec3A| *normal != Vec3A::ZERO;
    let outward = Vec::from_iter(outward.map(&normal).filter(is_drawn));
    let inward = Vec::from_iter(inward.map(&normal).filter(is_drawn));
    outward.len() != inward.len() && outward.iter().any(|own| inward.iter().any(|other| own.dot(*other) < FOLD))
}

/// Adds the outlines to `metric`, and locks the borders if that is asked for.
///
/// An edge between two shared points may only seem open, so it waits until one of them is no longer shared. One
/// between two locked points has nothing to hold.
pub(super) fn trace(surface: &mut Surface, fans: &mut Fans, metric: &mut Metric, options: &Options) {
    let mut fan = Vec::new();
    for point in 0..surface.positions.len() as u32 {
        if surface.flags[point as usize].has(VertexFlags::OUTLINED) || fans.is_plain(point) && !options.preserve_folds {
            continue;
        }
        fans.gather(point, &mut fan);
        let may_be_outline = |surface: &Surface, spoke: &Spoke| {
            let [own, other] = [point, spoke.next.point].map(|end| surface.flags[end as usize]);
            let both_have = |flag: VertexFlags| own.has(flag) & other.has(flag);
            let is_settled =
                other.has(VertexFlags::OUTLINED) | both_have(VertexFlags::SHARED) | both_have(VertexFlags::LOCK);
            !is_settled & (options.preserve_folds | !fans.is_plain(spoke.next.point))
        };
        if !fan.iter().any(|spoke| may_be_outline(surface, spoke)) {
            continue;
        }
        fan.sort_unstable_by_key(|spoke| (inward_edge(spoke), spoke.next.point));
        for spoke in &fan {
            if !may_be_outline(surface, spoke) {
                continue;
            }
            let edge = |to: u32| surface.position(to) - surface.position(point);
            let normal = |spoke: &Spoke| {
                let [a, b] = [spoke.next.point, spoke.previous.point].map(edge);
                if has_area(a, b) { a.cross(b).normalize_or_zero() } else { Vec3A::ZERO }
            };
            let twin = twin(&fan, spoke);
            let strength = match twin {
                None => 1.0,
                Some(_) if ends_second_side(&fan, spoke, normal) => 1.0,
                Some(twin) if options.preserve_folds && normal(spoke).dot(normal(twin)) < FOLD => 1.0,
                Some(twin) if (twin.wedge, twin.previous.wedge) != (spoke.wedge, spoke.next.wedge) => {
                    let sides = [[spoke.wedge, twin.wedge], [spoke.next.wedge, twin.previous.wedge]];
                    let shows = |[a, b]: [u32; 2]| {
                        if options.permissive && surface.are_kin(a, b) { surface.contrast(a, b) } else { 1.0 }
                    };
                    SEAM * shows(sides[0]).max(shows(sides[1])).min(1.0)
                }
                Some(_) => continue,
            };
            let edge = edge(spoke.next.point);
            let normal = normal(spoke);
            for end in [point, spoke.next.point] {
                metric.hold_to_edge(end, edge, normal, strength);
                if options.lock_border && twin.is_none() {
                    surface.flags[end as usize] = surface.flags[end as usize] | VertexFlags::LOCK;
                }
            }
        }
    }
    for flags in surface.flags.iter_mut().filter(|flags| !flags.has(VertexFlags::SHARED)) {
        *flags = *flags | VertexFlags::OUTLINED;
    }
}
