//! Surfaces that lie just in front of others, such as labels and road markings.
//!
//! Their gaps are far too small for a distance or a picture to show. A viewer shows at once when one has closed.

use std::f64::consts::TAU;

use glam::{DAffine3, DMat3, DVec2, DVec3, Vec3, Vec4};
use rayon::prelude::*;

use crate::light::{Spot, encoded};
use crate::part::{Face, front};
use crate::world::World;

/// As a ratio of the diagonal, the coarsest step to which positions are rounded by default.
const STEP: f64 = 1.0 / 16383.0;
/// As ratios of the diagonal. Closer surfaces are meant to be coplanar, and a wider gap cannot close unmeasured.
const GAPS: std::ops::Range<f64> = STEP / 1000.0..1e-3;
/// What is left of a gap that has closed.
const CLOSED: f64 = GAPS.start / 4.0;
/// The sine of the greatest angle between two layers.
const MAX_TILT: f64 = 0.05;
/// The same for a narrow layer once it is rounded. A steeper surface is the side of something.
const MAX_ROUNDED_TILT: f64 = 0.7;
/// Rounding may shift the intersection of two surfaces that cross at a flat angle by this much.
const MAX_SHIFT: f64 = 32.0 * STEP;
/// The probes on each circle around a closed gap.
const CIRCLE_PROBES: u32 = 8;
/// In levels of sRGB. Nobody sees which is in front of two surfaces that are more alike.
const LEAST_CONTRAST: f32 = 16.0;
/// The barycentric weights of the places on a triangle that are probed. Layers may overlap only near a corner.
const PLACES: [[f64; 3]; 4] = [[0.35, 0.33, 0.32], [0.9, 0.06, 0.04], [0.04, 0.9, 0.06], [0.06, 0.04, 0.9]];
/// Textures are sampled as if a triangle covered half so many samples of a picture.
const TRIANGLE_AREA: f32 = 512.0;

/// A short line of sight, along the Z axis of its frame and through the origin.
struct Probe {
    frame: DAffine3,
    diagonal: f64,
}

/// A surface that a probe crosses.
struct Hit<'a> {
    /// Towards the eye, as a ratio of the diagonal.
    height: f64,
    spot: Spot<'a>,
    /// In the frame of the probe.
    corners: [DVec3; 3],
}

/// Two layers. Nothing else ties a surface of one model to a surface of the other, so they are known by their colours.
struct Layers {
    /// Of the upper, and then of the lower.
    colors: [Vec4; 2],
    /// In levels of sRGB.
    contrast: f32,
}

/// The widest gap between two layers of `before` that is closed or reversed in `after`, as a ratio of the diagonal.
/// It is looked for on about `face_count` faces.
pub(crate) fn widest_closed_gap([before, after]: [World; 2], diagonal: f64, face_count: usize) -> f64 {
    let of_side = |face: &Face, normal: DVec3| {
        let [a, b, c] = face.corners();
        let probes = PLACES.iter().map(|[u, v, w]| Probe::new(a * u + b * v + c * w, normal, diagonal));
        probes.filter_map(|probe| probe.closed_gap(before, after)).fold(0.0, f64::max)
    };
    let of_face = |face: &Face| {
        let normal = face.facet().front().normalize();
        let sides = if face.part.look.is_double_sided { &[normal, -normal][..] } else { &[normal] };
        sides.iter().map(|&normal| of_side(face, normal)).fold(0.0, f64::max)
    };
    // A line on a long road is a needle, so the shape of a triangle does not matter.
    let has_area = |face: &Face| face.is_triangle() && front(face.corners()).length().is_normal();
    before.some_faces_where(face_count, has_area).par_iter().map(of_face).reduce(|| 0.0, f64::max)
}

impl Probe {
    fn new(point: DVec3, normal: DVec3, diagonal: f64) -> Self {
        let right = normal.any_orthonormal_vector();
        let rotation = DMat3::from_cols(right, normal.cross(right), normal).transpose();
        Self { frame: DAffine3::from_mat3_translation(rotation, -(rotation * point)), diagonal }
    }

    /// The surfaces that the eye could see, the nearest first.
    fn hits<'a>(&self, world: World<'a>) -> Vec<Hit<'a>> {
        let reach = 2.0 * GAPS.end * self.diagonal;
        let mut hits = Vec::new();
        let cross = |face: Face<'a>, corners @ [a, b, c]: [DVec3; 3]| {
            let areas = DVec3::from([(b, c), (c, a), (a, b)].map(|(from, to)| from.truncate().perp_dot(to.truncate())));
            let weights = areas / areas.element_sum();
            let height = weights.dot(DVec3::new(a.z, b.z, c.z));
            let is_front = (areas.element_sum() > 0.0) != face.part.is_mirrored;
            if weights.cmpge(DVec3::ZERO).all() && height.abs() < reach && (is_front || face.part.look.is_double_sided)
            {
                let area = if is_front { TRIANGLE_AREA } else { -TRIANGLE_AREA };
                let spot = Spot { face, weights: weights.as_vec3(), area };
                hits.extend((!spot.is_masked()).then_some(Hit { height: height / self.diagonal, spot, corners }));
            }
        };
        world.visit(&self.frame, |extent| extent.meets(DVec3::Z * reach), cross);
        hits.sort_by(|a, b| b.height.total_cmp(&a.height));
        hits
    }

    /// In levels of sRGB, with its alpha.
    fn color(&self, hit: &Hit) -> Vec4 {
        let color = hit.spot.color(&self.frame.matrix3.as_mat3()).clamp(Vec4::ZERO, Vec4::ONE);
        encoded(color.truncate()).extend(color.w * 255.0)
    }

    /// The gap between the two nearest surfaces of `before`, if they are layers and it is closed in `after`.
    fn closed_gap(&self, before: World, after: World) -> Option<f64> {
        let old = self.hits(before);
        let [upper, lower, ..] = &old[..] else { return None };
        let gap = self.gap(upper, lower)?;
        let layers = Layers::new([upper, lower].map(|hit| self.color(hit)))?;
        let [old_heights, new_heights] = [&old, &self.hits(after)].map(|hits| layers.heights(self, hits));
        let are_found = old_heights.iter().map(Vec::len).eq(new_heights.iter().map(Vec::len));
        // Rounding also moves surfaces sideways, which may bring here what the source has close by.
        let is_closed_nearby = || self.around().any(|probe| is_closed(&layers.heights(&probe, &probe.hits(before))));
        (are_found && is_closed(&new_heights) && !is_closed_nearby()).then_some(gap)
    }

    /// None unless the two are nearly parallel, clearly apart, and do not cross nearby.
    fn gap(&self, upper: &Hit, lower: &Hit) -> Option<f64> {
        let gap = upper.height - lower.height;
        let [a, b] = [upper, lower].map(|hit| front(hit.corners).normalize_or_zero());
        let tilt = a.cross(b).length();
        let faces_eye = upper.slope() < 2.0 * MAX_TILT;
        let is_parallel = faces_eye && tilt < MAX_TILT && gap > tilt * MAX_SHIFT;
        (is_parallel && GAPS.contains(&gap) && gap > self.float_noise(upper) + self.float_noise(lower)).then_some(gap)
    }

    /// How far the precision of floats leaves the height of a surface open, as a ratio of the diagonal.
    fn float_noise(&self, hit: &Hit) -> f64 {
        let face = hit.spot.face;
        let magnitude = face.corners_by(&DAffine3::IDENTITY).map(DVec3::abs).into_iter().fold(DVec3::ZERO, DVec3::max);
        let in_world = face.part.matrix.matrix3.abs() * magnitude + face.part.matrix.translation.abs();
        2.0 * f64::from(f32::EPSILON) * (self.frame.matrix3.abs() * in_world).z / self.diagonal
    }

    /// Parallel probes, as far away as rounding moves a surface, and half as far.
    fn around(&self) -> impl Iterator<Item = Self> {
        let directions = (0..CIRCLE_PROBES).map(|at| DVec2::from_angle(TAU * f64::from(at) / f64::from(CIRCLE_PROBES)));
        directions.flat_map(|direction| [direction, direction / 2.0]).map(|steps| {
            let offset = (steps * STEP * self.diagonal).extend(0.0);
            Self { frame: DAffine3::from_translation(offset) * self.frame, diagonal: self.diagonal }
        })
    }
}

impl Hit<'_> {
    /// The sine of the angle between its normal and the line of sight.
    fn slope(&self) -> f64 {
        front(self.corners).normalize_or_zero().truncate().length()
    }
}

impl Layers {
    /// None if nobody would see which is in front.
    fn new(colors @ [upper, lower]: [Vec4; 2]) -> Option<Self> {
        // A layer that lets the other through hides only some of it.
        let contrast = max_difference(upper.truncate(), lower.truncate()) * upper.w / 255.0;
        (contrast >= LEAST_CONTRAST).then_some(Self { colors, contrast })
    }

    /// For each layer, the heights of the `hits` that have its colour and could be a part of it.
    fn heights(&self, probe: &Probe, hits: &[Hit]) -> [Vec<f64>; 2] {
        self.colors.map(|color| {
            let alike = hits
                .iter()
                .filter(|hit| hit.slope() < MAX_ROUNDED_TILT)
                .filter(|hit| (probe.color(hit) - color).abs().max_element() < self.contrast / 3.0);
            Vec::from_iter(alike.map(|hit| hit.height))
        })
    }
}

/// Whether both layers have a height, and the upper is not in front.
fn is_closed([upper, lower]: &[Vec<f64>; 2]) -> bool {
    upper.first().zip(lower.first()).is_some_and(|(upper, lower)| upper - lower < CLOSED)
}

fn max_difference(a: Vec3, b: Vec3) -> f32 {
    (a - b).abs().max_element()
}
