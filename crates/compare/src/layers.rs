//! Surfaces that lie just in front of others, such as labels and road markings.
//!
//! Their gaps are far too small for a distance or a picture to show. A viewer shows at once when one has closed.

use glam::{DAffine3, DMat3, DVec3, Vec3, Vec4};
use rayon::prelude::*;

use crate::light::{Spot, encoded};
use crate::part::{Face, front, length_and_width};
use crate::world::World;

/// As ratios of the diagonal. A narrower gap is the noise of floats, and a wider one cannot close unmeasured.
const GAPS: std::ops::Range<f64> = 2e-6..1e-3;
/// What is left of a gap that has closed.
const CLOSED: f64 = GAPS.start / 20.0;
/// Rounding may take a narrower triangle away altogether.
const LEAST_WIDTH: f64 = 2e-4;
/// In levels of sRGB. Nobody sees which is in front of two surfaces that are more alike.
const LEAST_CONTRAST: f32 = 16.0;
/// The barycentric weights of the places on a triangle that are probed. Tilted layers cross in only some of them.
const PLACES: [[f64; 3]; 4] = [[1.0 / 3.0; 3], [0.6, 0.2, 0.2], [0.2, 0.6, 0.2], [0.2, 0.2, 0.6]];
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

/// The widest gap between two layers of `before` that is closed or reversed in `after`, as a ratio of the diagonal.
pub(crate) fn widest_closed_gap(faces: &[Face], [before, after]: [World; 2], diagonal: f64) -> f64 {
    let of_side = |face: &Face, normal: DVec3| {
        let [a, b, c] = face.corners();
        let probes = PLACES.iter().map(|[u, v, w]| Probe::new(a * u + b * v + c * w, normal, diagonal));
        probes.map_while(|probe| probe.closed_gap(face, before, after)).fold(0.0, f64::max)
    };
    let of_face = |face: &Face| {
        let normal = face.facet().front().normalize();
        let sides = if face.part.look.is_double_sided { &[normal, -normal][..] } else { &[normal] };
        sides.iter().map(|&normal| of_side(face, normal)).fold(0.0, f64::max)
    };
    let is_wide = |face: &&Face| length_and_width(face.corners()).1 > LEAST_WIDTH * diagonal;
    faces.par_iter().filter(is_wide).map(of_face).reduce(|| 0.0, f64::max)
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

    /// None if `face` is not the upper of two layers here, and zero if their gap stays open.
    fn closed_gap(&self, face: &Face, before: World, after: World) -> Option<f64> {
        let old = self.hits(before);
        let [upper, lower, ..] = &old[..] else { return None };
        let is_own = std::ptr::eq(upper.spot.face.part, face.part) && upper.spot.face.element == face.element;
        if !is_own || !self.lies_over(upper, lower) {
            return None;
        }
        let colors = [upper, lower].map(|hit| self.color(hit));
        // A layer that lets the other through hides only some of it.
        let contrast = max_difference(colors[0].truncate(), colors[1].truncate()) * colors[0].w / 255.0;
        if contrast < LEAST_CONTRAST {
            return Some(0.0);
        }
        // Nothing else ties a surface of one model to a surface of the other, so they are known by their colours.
        let heights = |hits: &[Hit]| {
            colors.map(|color| {
                let alike = hits.iter().filter(|hit| (self.color(hit) - color).abs().max_element() < contrast / 3.0);
                Vec::from_iter(alike.map(|hit| hit.height))
            })
        };
        let [old_heights, new_heights] = [heights(&old), heights(&self.hits(after))];
        let are_found = old_heights.iter().map(Vec::len).eq(new_heights.iter().map(Vec::len));
        let is_closed = are_found && new_heights[0].first()? - new_heights[1].first()? < CLOSED;
        Some(if is_closed { upper.height - lower.height } else { 0.0 })
    }

    /// Whether all of `upper` is at about one distance from the plane of `lower`. Surfaces that cut each other are not.
    fn lies_over(&self, upper: &Hit, lower: &Hit) -> bool {
        let normal = front(lower.corners).normalize_or_zero();
        let gaps = upper.corners.map(|corner| (corner - lower.corners[0]).dot(normal) * normal.z.signum());
        let gaps = DVec3::from(gaps) / self.diagonal;
        GAPS.contains(&gaps.min_element()) && gaps.max_element() < 1.5 * gaps.min_element()
    }
}

fn max_difference(a: Vec3, b: Vec3) -> f32 {
    (a - b).abs().max_element()
}
