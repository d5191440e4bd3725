//! Tests whether quantization would close the gap between two triangles.

use glam::{DAffine3, DMat3, DMat4, DVec3, Vec3, Vec3A};

use super::surface::{Element, Surface, Triangle};
use crate::analysis;
use crate::support::Aabb;

/// Quantization may close this ratio of a gap before the two surfaces get finer steps.
const MAX_CLOSED_RATIO: f64 = 0.5;
/// With the finer steps, each surface moves by at most this ratio of the gap.
const REFINED_ERROR: f64 = 0.25;
/// Rounding moves a point by up to √3 / 2 steps, so a gap is safe if it is wider than this multiple of the two
/// surfaces' steps added together.
pub(super) const SAFE_GAP_IN_STEPS: f64 = 0.87 / MAX_CLOSED_RATIO;
/// Where two surfaces cross at a shallow angle, quantization may shift their intersection by this many steps.
const MAX_SHIFT_IN_STEPS: f64 = 32.0;
/// The intersection cannot shift that far if the sine of the angle is larger than this.
const MAX_SINE: f64 = 2.0 * SAFE_GAP_IN_STEPS / MAX_SHIFT_IN_STEPS;
/// A gap that narrows to zero counts as this ratio of its greatest height, which limits the bits that it needs.
const MIN_GAP_RATIO: f64 = 1.0 / 8.0;
/// Surfaces closer than this ratio of a step are meant to be coplanar, and they z-fight in the source too.
const COPLANAR_IN_STEPS: f64 = 1.0 / 1024.0;
/// Triangles only touch if their projections overlap in a strip narrower than this many steps.
const TOUCHING_IN_STEPS: f64 = 1.0 / 4.0;

/// A triangle or a line, in the space of the mesh that it is tested against.
pub(super) struct Probe {
    triangle: Triangle,
    /// The normal of the triangle, or the direction of the line.
    direction: DVec3,
    is_line: bool,
    displacements: [DVec3; 3],
    /// The precision of the probe's quantization grid, in the space of its own mesh.
    precision: f64,
    /// This is the same precision in the target's space.
    precision_in_target: f64,
    /// The axes of the probe's mesh in the target's space.
    axes: DMat3,
}

/// The result for two triangles that overlap with a small gap.
pub(super) struct Proximity {
    /// The step along each axis for the probe and for the other triangle, if they need finer steps.
    pub(super) steps: [Option<DVec3>; 2],
}

impl Probe {
    pub(super) fn new(surface: &Surface, element: Element, to_target: &DAffine3) -> Option<Self> {
        let mut triangle = surface.triangle(element);
        let displacements = surface.displacements(&triangle).map(|vector| to_target.transform_vector3(vector));
        triangle.corners = triangle.corners.map(|corner| to_target.transform_point3(corner));
        let is_line = surface.lists[element.primitive as usize].has_lines;
        let direction = if is_line {
            (triangle.corners[1] - triangle.corners[0]).try_normalize()?
        } else {
            // A mirroring transform reverses the winding order, but the same side is still drawn.
            unit_normal(&triangle)? * to_target.matrix3.determinant().signum()
        };
        Some(Self {
            triangle,
            direction,
            is_line,
            displacements,
            precision: surface.precision(),
            precision_in_target: surface.precision() * analysis::largest_scale(&DMat4::from_mat3(to_target.matrix3)),
            axes: to_target.matrix3,
        })
    }

    /// Returns a box that intersects every triangle whose gap to the probe could close.
    pub(super) fn bounds(&self, target: &Surface) -> Aabb {
        padded_bounds(self.triangle.corners, SAFE_GAP_IN_STEPS * (self.precision_in_target + target.precision()))
    }

    /// Rejects most nearby triangles with a fast `f32` test. An adjacent triangle can overlap the probe only if it is
    /// folded back over it.
    pub(super) fn may_lie_over(&self, [a, b, c]: [Vec3A; 3], is_adjacent: impl FnOnce() -> bool) -> bool {
        if self.is_line {
            return true;
        }
        let normal = Vec3::from(b - a).cross((c - a).into());
        let direction = self.direction.as_vec3();
        let is_parallel =
            normal.cross(direction).length_squared() <= (MAX_SINE * MAX_SINE) as f32 * normal.length_squared();
        is_parallel && (normal.dot(direction) < 0.0 || !is_adjacent())
    }

    /// Measures the gap to `other`, and returns `None` if the two do not overlap closely enough to z-fight.
    pub(super) fn proximity(&self, other: &Triangle, target: &Surface) -> Option<Proximity> {
        let normal = unit_normal(other)?;
        // Of two single-sided surfaces that face in opposite directions, only one is ever drawn.
        let is_opposite = !self.is_line && normal.dot(self.direction) < 0.0;
        if is_opposite && !other.is_double_sided && !self.triangle.is_double_sided {
            return None;
        }
        let precisions = [self.precision_in_target, target.precision()];
        let finest = precisions.into_iter().filter(|&precision| precision > 0.0).reduce(f64::min)?;
        let coplanar = self.float_noise(other, normal).max(COPLANAR_IN_STEPS * finest);
        let height = |point: &DVec3| normal.dot(point - other.corners[0]);
        let [a, b, c] = &self.triangle.corners;
        let heights = DVec3::new(height(a), height(b), height(c));
        if heights.abs().max_element() <= coplanar {
            return None;
        }

        let safe_gap = SAFE_GAP_IN_STEPS * (precisions[0] + precisions[1]);
        if heights.min_element() > safe_gap || heights.max_element() < -safe_gap {
            return None;
        }

        let overlap = clip(self.triangle.corners, other, normal);
        let lowest = overlap.iter().map(height).reduce(f64::min)?;
        let highest = overlap.iter().map(height).reduce(f64::max)?;
        let narrowest = lowest.max(-highest).max(0.0);
        let widest = highest.max(-lowest);
        let sine = if self.is_line { normal.dot(self.direction).abs() } else { normal.cross(self.direction).length() };
        let shift = sine * MAX_SHIFT_IN_STEPS * precisions[0].max(precisions[1]);
        let clearance = narrowest.max(shift).max(widest * MIN_GAP_RATIO);
        if clearance > safe_gap || widest <= coplanar {
            return None;
        }
        if width(&overlap, self.is_line) <= TOUCHING_IN_STEPS * finest {
            return None;
        }

        // A displacement that widens the gap does not count, since that surface may be refined because of a third one.
        let towards_probe = normal * (lowest + highest).signum();
        let approach = |displacements: [DVec3; 3], direction: DVec3| {
            displacements.iter().fold(0f64, |max, displacement| max.max(displacement.dot(direction)))
        };
        let closed =
            approach(self.displacements, -towards_probe) + approach(target.displacements(other), towards_probe);
        let step = |normal: DVec3, precision: f64| {
            let steps = steps_within(REFINED_ERROR * clearance, normal.abs(), precision);
            (closed > MAX_CLOSED_RATIO * clearance && steps.min_element() < precision).then_some(steps)
        };
        Some(Proximity {
            steps: [step(self.axes.transpose() * normal, self.precision), step(normal, target.precision())],
        })
    }

    /// Returns the uncertainty in height that comes from the source's `f32` positions.
    fn float_noise(&self, other: &Triangle, normal: DVec3) -> f64 {
        let corners = self.triangle.corners.iter().chain(&other.corners);
        let magnitude = corners.fold(DVec3::ZERO, |max, corner| max.max(corner.abs()));
        2.0 * f64::from(f32::EPSILON) * magnitude.dot(normal.abs())
    }
}

/// Returns steps that move a surface by at most `error` along its normal, whose absolute components are `weights`. An
/// axis parallel to the surface needs no finer step than `precision`, which saves most of the bits on walls and floors.
fn steps_within(error: f64, weights: DVec3, precision: f64) -> DVec3 {
    let coarse_errors = weights * precision / 2.0;
    let stays_coarse = coarse_errors.cmple(DVec3::splat(error / 8.0));
    let remaining = error - DVec3::select(stays_coarse, coarse_errors, DVec3::ZERO).element_sum();
    let step = 2.0 * remaining / DVec3::select(stays_coarse, DVec3::ZERO, weights).element_sum();
    DVec3::select(stays_coarse, DVec3::INFINITY, DVec3::splat(step))
}

/// Returns an `f32` box that contains all points within `margin` of the corners.
pub(super) fn padded_bounds(corners: [DVec3; 3], margin: f64) -> Aabb {
    let aabb = corners.into_iter().map(|corner| Aabb::at(corner.as_vec3a())).fold(Aabb::EMPTY, Aabb::union);
    aabb.padded(margin as f32 + 2.0 * f32::EPSILON * aabb.min.abs().max(aabb.max.abs()).max_element())
}

fn unit_normal(Triangle { corners: [a, b, c], .. }: &Triangle) -> Option<DVec3> {
    (b - a).cross(c - a).try_normalize()
}

/// Clips `corners` to the part that projects into a triangle, with the Sutherland–Hodgman algorithm.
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

/// Returns the approximate minimum width of a convex polygon, or the length of a line.
fn width(polygon: &[DVec3], is_line: bool) -> f64 {
    let fan_edges = || polygon.iter().map(|point| point - polygon[0]);
    let length = fan_edges().map(DVec3::length).fold(0.0, f64::max);
    let area = fan_edges().zip(fan_edges().skip(1)).map(|(from, to)| from.cross(to)).sum::<DVec3>().length() / 2.0;
    if is_line || length == 0.0 { length } else { area / length }
}
