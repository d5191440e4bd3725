//! Whether rounding would close the gap between two triangles.

use glam::{DAffine3, DMat3, DMat4, DVec3, Vec3A};

use super::surface::{Element, Surface, Triangle};
use crate::analysis;
use crate::support::Aabb;

/// Rounding may close this ratio of a gap before the two surfaces get finer steps.
const MAX_CLOSED: f64 = 0.5;
/// With those steps, each surface moves by at most this ratio of the gap.
const REFINED_ERROR: f64 = 0.25;
/// Rounding moves a point by up to √3 / 2 steps, so no gap is at risk that is this many steps of both surfaces wide.
pub(super) const REACH_IN_STEPS: f64 = 0.87 / MAX_CLOSED;
/// Where two surfaces cross at a flat angle, rounding may shift their intersection by this many steps.
const MAX_SHIFT_IN_STEPS: f64 = 32.0;
/// At a larger angle than the one with this sine, it cannot shift that far.
const MAX_SINE: f64 = 2.0 * REACH_IN_STEPS / MAX_SHIFT_IN_STEPS;
/// A gap that narrows to nothing counts as this ratio of its greatest height, which bounds the bits that it takes.
const LEAST_OF_WIDEST: f64 = 1.0 / 8.0;
/// Surfaces that are closer than this ratio of a step are meant to be coplanar, and z-fight in the source too.
const COPLANAR_IN_STEPS: f64 = 1.0 / 1024.0;
/// Triangles whose projections share a strip that is narrower than this many steps only touch.
const TOUCHING_IN_STEPS: f64 = 1.0 / 4.0;

/// A triangle or a line, in the space of the mesh that it is tested against.
pub(super) struct Probe {
    triangle: Triangle,
    /// The normal of a triangle, or the direction of a line.
    direction: DVec3,
    is_line: bool,
    displacements: [DVec3; 3],
    /// The precision of its own grid, in its own space.
    precision: f64,
    /// The axes of that space.
    axes: DMat3,
}

/// Two triangles lie close above one another.
pub(super) struct Proximity {
    /// The steps along each axis for the probe and for the other triangle, where they need finer ones.
    pub(super) steps: [Option<DVec3>; 2],
}

impl Probe {
    pub(super) fn new(surface: &Surface, element: Element, to_target: &DAffine3) -> Option<Self> {
        let mut triangle = surface.triangle(element);
        let displacements = surface.displacements(&triangle).map(|own| to_target.transform_vector3(own));
        triangle.corners = triangle.corners.map(|corner| to_target.transform_point3(corner));
        let is_line = surface.lists[element.primitive as usize].has_lines;
        let direction = if is_line {
            (triangle.corners[1] - triangle.corners[0]).try_normalize()?
        } else {
            // A mirror turns the winding around, but not the side that is drawn.
            unit_normal(&triangle)? * to_target.matrix3.determinant().signum()
        };
        Some(Self {
            triangle,
            direction,
            is_line,
            displacements,
            precision: surface.precision(),
            axes: to_target.matrix3,
        })
    }

    /// The box that holds part of every triangle whose gap is at risk.
    pub(super) fn bounds(&self, target: &Surface) -> Aabb {
        around(self.triangle.corners, REACH_IN_STEPS * (self.precision_in_target() + target.precision()))
    }

    /// A quick test in floats, which most triangles nearby fail. One that `is_adjacent` can overlap only if it is folded.
    pub(super) fn may_lie_over(&self, [a, b, c]: [Vec3A; 3], is_adjacent: impl FnOnce() -> bool) -> bool {
        if self.is_line {
            return true;
        }
        let normal = (b - a).cross(c - a);
        let direction = self.direction.as_vec3a();
        let is_parallel =
            normal.cross(direction).length_squared() <= (MAX_SINE * MAX_SINE) as f32 * normal.length_squared();
        is_parallel && (normal.dot(direction) < 0.0 || !is_adjacent())
    }

    pub(super) fn proximity(&self, other: &Triangle, target: &Surface) -> Option<Proximity> {
        let normal = unit_normal(other)?;
        // Of two single-sided surfaces that face in opposite directions, only one is ever drawn.
        let is_opposite = !self.is_line && normal.dot(self.direction) < 0.0;
        if is_opposite && !other.is_double_sided && !self.triangle.is_double_sided {
            return None;
        }
        let precisions = [self.precision_in_target(), target.precision()];
        let finest = precisions.into_iter().filter(|&precision| precision > 0.0).reduce(f64::min)?;
        let coplanar = self.float_noise(other, normal).max(COPLANAR_IN_STEPS * finest);
        let height = |point: &DVec3| normal.dot(point - other.corners[0]);
        if self.triangle.corners.iter().all(|corner| height(corner).abs() <= coplanar) {
            return None;
        }

        let shared = clip(self.triangle.corners, other, normal);
        let lowest = shared.iter().map(height).reduce(f64::min)?;
        let highest = shared.iter().map(height).reduce(f64::max)?;
        let narrowest = lowest.max(-highest).max(0.0);
        let widest = highest.max(-lowest);
        let sine = if self.is_line { normal.dot(self.direction).abs() } else { normal.cross(self.direction).length() };
        let shift = sine * MAX_SHIFT_IN_STEPS * precisions[0].max(precisions[1]);
        let clearance = narrowest.max(shift).max(widest * LEAST_OF_WIDEST);
        if clearance > REACH_IN_STEPS * (precisions[0] + precisions[1]) || widest <= coplanar {
            return None;
        }
        if width(&shared, self.is_line) <= TOUCHING_IN_STEPS * finest {
            return None;
        }

        // A move that widens the gap does not count, since that surface may be refined for another's sake.
        let towards_probe = normal * (lowest + highest).signum();
        let approach = |displacements: [DVec3; 3], direction: DVec3| {
            displacements.iter().fold(0f64, |most, displacement| most.max(displacement.dot(direction)))
        };
        let closed =
            approach(self.displacements, -towards_probe) + approach(target.displacements(other), towards_probe);
        let step = |normal: DVec3, precision: f64| {
            let steps = steps_within(REFINED_ERROR * clearance, normal.abs(), precision);
            (closed > MAX_CLOSED * clearance && steps.min_element() < precision).then_some(steps)
        };
        Some(Proximity {
            steps: [step(self.axes.transpose() * normal, self.precision), step(normal, target.precision())],
        })
    }

    /// The height that the source's own floats leave open.
    fn float_noise(&self, other: &Triangle, normal: DVec3) -> f64 {
        let corners = self.triangle.corners.iter().chain(&other.corners);
        let magnitude = corners.fold(DVec3::ZERO, |most, corner| most.max(corner.abs()));
        2.0 * f64::from(f32::EPSILON) * magnitude.dot(normal.abs())
    }

    fn precision_in_target(&self) -> f64 {
        self.precision * analysis::largest_scale(&DMat4::from_mat3(self.axes))
    }
}

/// Returns steps that move a surface by at most `error` along its normal, whose components are `weights`. An axis that
/// lies in the surface needs no finer step than its `precision`, which saves most of the bits on walls and floors.
fn steps_within(error: f64, weights: DVec3, precision: f64) -> DVec3 {
    let coarse_errors = weights * precision / 2.0;
    let stays_coarse = coarse_errors.cmple(DVec3::splat(error / 8.0));
    let left = error - DVec3::select(stays_coarse, coarse_errors, DVec3::ZERO).element_sum();
    let step = 2.0 * left / DVec3::select(stays_coarse, DVec3::ZERO, weights).element_sum();
    DVec3::select(stays_coarse, DVec3::INFINITY, DVec3::splat(step))
}

/// The box of floats that holds all points within `reach` of the corners.
pub(super) fn around(corners: [DVec3; 3], reach: f64) -> Aabb {
    let aabb = corners.into_iter().map(|corner| Aabb::at(corner.as_vec3a())).fold(Aabb::EMPTY, Aabb::union);
    aabb.padded(reach as f32 + 2.0 * f32::EPSILON * aabb.min.abs().max(aabb.max.abs()).max_element())
}

fn unit_normal(Triangle { corners: [a, b, c], .. }: &Triangle) -> Option<DVec3> {
    (b - a).cross(c - a).try_normalize()
}

/// The part of `corners` that projects into a triangle, by Sutherland and Hodgman's algorithm.
fn clip(corners: [DVec3; 3], Triangle { corners: [a, b, c], .. }: &Triangle, normal: DVec3) -> Vec<DVec3> {
    let mut polygon = corners.to_vec();
    for (start, end) in [(a, b), (b, c), (c, a)] {
        let inward = normal.cross(end - start);
        let depth = |point: DVec3| inward.dot(point - start);
        let mut kept = Vec::with_capacity(polygon.len() + 1);
        for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            kept.extend((depth(from) >= 0.0).then_some(from));
            if (depth(from) >= 0.0) != (depth(to) >= 0.0) {
                kept.push(from.lerp(to, depth(from) / (depth(from) - depth(to))));
            }
        }
        polygon = kept;
    }
    polygon
}

/// About the least width of a convex polygon, or the length of a line.
fn width(polygon: &[DVec3], is_line: bool) -> f64 {
    let spokes = || polygon.iter().map(|point| point - polygon[0]);
    let length = spokes().map(DVec3::length).fold(0.0, f64::max);
    let area = spokes().zip(spokes().skip(1)).map(|(from, to)| from.cross(to)).sum::<DVec3>().length() / 2.0;
    if is_line || length == 0.0 { length } else { area / length }
}
