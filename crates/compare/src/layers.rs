//! Checks surfaces that lie just in front of others, such as decals and road markings.
//!
//! Their gaps are far too small for a distance or a picture to show, but a viewer shows z-fighting as soon as one
//! closes.

use std::f64::consts::TAU;

use glam::{DAffine3, DMat3, DVec2, DVec3, Vec3, Vec4};
use rayon::prelude::*;

use crate::instance::{Face, area_normal};
use crate::shading::{Fragment, srgb_levels};
use crate::world::World;

/// The coarsest step to which positions are quantized by default, as a ratio of the diagonal.
const QUANTIZATION_STEP: f64 = 1.0 / 16383.0;
/// The gaps that are checked, as ratios of the diagonal. Closer surfaces are meant to be coplanar, and the surface
/// distance detects it when a wider gap closes.
const GAPS: std::ops::Range<f64> = QUANTIZATION_STEP / 1000.0..1e-3;
/// A gap below this ratio of the diagonal has closed.
const MAX_CLOSED_GAP: f64 = GAPS.start / 4.0;
/// This is the sine of the largest angle between two layers.
const MAX_TILT: f64 = 0.05;
/// This is the same sine for a narrow layer after quantization. A steeper surface is the side of an object.
const MAX_QUANTIZED_TILT: f64 = 0.7;
/// Quantization may shift the intersection of two surfaces that cross at a shallow angle by this much.
const MAX_SHIFT: f64 = 32.0 * QUANTIZATION_STEP;
/// This many rays are cast on each circle around a closed gap.
const RAYS_PER_CIRCLE: u32 = 8;
/// If two surfaces differ by fewer sRGB levels than this, nobody sees which one is in front.
const MIN_CONTRAST: f32 = 16.0;
/// Rays are cast at these points of a triangle. Three are near the corners, since layers may overlap only there.
const RAY_BARYCENTRICS: [[f64; 3]; 4] = [[0.35, 0.33, 0.32], [0.9, 0.06, 0.04], [0.04, 0.9, 0.06], [0.06, 0.04, 0.9]];
/// Textures are sampled as if a triangle covered half this many screen samples.
const TRIANGLE_AREA: f32 = 512.0;

/// A short ray along the Z axis of its frame, through the origin.
struct Ray {
    frame: DAffine3,
    diagonal: f64,
}

/// A surface that a ray crosses.
struct Hit<'a> {
    /// The offset towards the eye, as a ratio of the diagonal.
    height: f64,
    fragment: Fragment<'a>,
    /// The corners of the triangle in the ray's frame.
    corners: [DVec3; 3],
}

/// Two layers, which are identified by their colours because nothing else links the surfaces of two models.
struct Layers {
    /// The colours of the upper and the lower layer.
    colors: [Vec4; 2],
    /// The visible difference between the colours, in sRGB levels.
    contrast: f32,
}

/// Returns the widest gap between two layers of `before` that is closed or reversed in `after`, as a ratio of the
/// diagonal. About `face_count` faces are tested.
pub(crate) fn widest_closed_gap([before, after]: [World; 2], diagonal: f64, face_count: usize) -> f64 {
    let of_side = |face: &Face, normal: DVec3| {
        let [a, b, c] = face.corners();
        let rays = RAY_BARYCENTRICS.iter().map(|[u, v, w]| Ray::new(a * u + b * v + c * w, normal, diagonal));
        rays.filter_map(|ray| ray.closed_gap(before, after)).fold(0.0, f64::max)
    };
    let of_face = |face: &Face| {
        let normal = face.oriented().area_normal().normalize();
        let sides = if face.instance.material.is_double_sided { &[normal, -normal][..] } else { &[normal] };
        sides.iter().map(|&normal| of_side(face, normal)).fold(0.0, f64::max)
    };
    // Slivers are tested too, since a marking on a long road is one.
    let has_area = |face: &Face| face.is_triangle() && area_normal(face.corners()).length().is_normal();
    before.sample_faces(face_count, has_area).par_iter().map(of_face).reduce(|| 0.0, f64::max)
}

impl Ray {
    fn new(point: DVec3, normal: DVec3, diagonal: f64) -> Self {
        let right = normal.any_orthonormal_vector();
        let rotation = DMat3::from_cols(right, normal.cross(right), normal).transpose();
        Self { frame: DAffine3::from_mat3_translation(rotation, -(rotation * point)), diagonal }
    }

    /// Returns the surfaces that the eye could see, from near to far.
    fn hits<'a>(&self, world: World<'a>) -> Vec<Hit<'a>> {
        let max_height = 2.0 * GAPS.end * self.diagonal;
        let mut hits = Vec::new();
        let cross = |face: Face<'a>, corners @ [a, b, c]: [DVec3; 3]| {
            let areas = DVec3::from([(b, c), (c, a), (a, b)].map(|(from, to)| from.truncate().perp_dot(to.truncate())));
            let weights = areas / areas.element_sum();
            let height = weights.dot(DVec3::new(a.z, b.z, c.z));
            let is_front = (areas.element_sum() > 0.0) != face.instance.is_mirrored;
            if weights.cmpge(DVec3::ZERO).all()
                && height.abs() < max_height
                && (is_front || face.instance.material.is_double_sided)
            {
                let area = if is_front { TRIANGLE_AREA } else { -TRIANGLE_AREA };
                let fragment = Fragment { face, weights: weights.as_vec3(), area };
                hits.extend((!fragment.is_masked()).then_some(Hit {
                    height: height / self.diagonal,
                    fragment,
                    corners,
                }));
            }
        };
        world.visit(&self.frame, |extent| extent.overlaps_origin_box(DVec3::Z * max_height), cross);
        hits.sort_by(|a, b| b.height.total_cmp(&a.height));
        hits
    }

    /// Returns the shaded colour of a hit in sRGB levels, with alpha from 0 to 255.
    fn color(&self, hit: &Hit) -> Vec4 {
        let color = hit.fragment.color(&self.frame.matrix3.as_mat3()).clamp(Vec4::ZERO, Vec4::ONE);
        srgb_levels(color.truncate()).extend(color.w * 255.0)
    }

    /// Returns the gap between the two nearest surfaces of `before`, if they are layers and the gap is closed in
    /// `after`.
    fn closed_gap(&self, before: World, after: World) -> Option<f64> {
        let old = self.hits(before);
        let [upper, lower, ..] = &old[..] else { return None };
        let gap = self.gap(upper, lower)?;
        let layers = Layers::new([upper, lower].map(|hit| self.color(hit)))?;
        let [old_heights, new_heights] = [&old, &self.hits(after)].map(|hits| layers.heights(self, hits));
        let has_same_layers = old_heights.iter().map(Vec::len).eq(new_heights.iter().map(Vec::len));
        // Quantization also moves surfaces sideways, which may bring a contact here that the source has close by.
        let is_closed_nearby = || self.neighbours().any(|ray| is_closed(&layers.heights(&ray, &ray.hits(before))));
        (has_same_layers && is_closed(&new_heights) && !is_closed_nearby()).then_some(gap)
    }

    /// Returns the gap between two hits if they are nearly parallel, clearly apart, and do not intersect nearby.
    fn gap(&self, upper: &Hit, lower: &Hit) -> Option<f64> {
        let gap = upper.height - lower.height;
        let [a, b] = [upper, lower].map(|hit| area_normal(hit.corners).normalize_or_zero());
        let tilt = a.cross(b).length();
        let faces_eye = upper.slope() < 2.0 * MAX_TILT;
        let is_parallel = faces_eye && tilt < MAX_TILT && gap > tilt * MAX_SHIFT;
        (is_parallel && GAPS.contains(&gap) && gap > self.float_error(upper) + self.float_error(lower)).then_some(gap)
    }

    /// Returns the uncertainty of a hit's height that comes from `f32` precision, as a ratio of the diagonal.
    fn float_error(&self, hit: &Hit) -> f64 {
        let face = hit.fragment.face;
        let magnitude =
            face.transformed_corners(&DAffine3::IDENTITY).map(DVec3::abs).into_iter().fold(DVec3::ZERO, DVec3::max);
        let in_world = face.instance.matrix.matrix3.abs() * magnitude + face.instance.matrix.translation.abs();
        2.0 * f64::from(f32::EPSILON) * (self.frame.matrix3.abs() * in_world).z / self.diagonal
    }

    /// Returns parallel rays on two circles, with radii of one quantization step and of half a step.
    fn neighbours(&self) -> impl Iterator<Item = Self> {
        let directions =
            (0..RAYS_PER_CIRCLE).map(|at| DVec2::from(libm::sincos(TAU * f64::from(at) / f64::from(RAYS_PER_CIRCLE))));
        directions.flat_map(|direction| [direction, direction / 2.0]).map(|steps| {
            let offset = (steps * QUANTIZATION_STEP * self.diagonal).extend(0.0);
            Self { frame: DAffine3::from_translation(offset) * self.frame, diagonal: self.diagonal }
        })
    }
}

impl Hit<'_> {
    /// Returns the sine of the angle between the surface normal and the ray.
    fn slope(&self) -> f64 {
        area_normal(self.corners).normalize_or_zero().truncate().length()
    }
}

impl Layers {
    /// Returns `None` if the colours are too similar for their order to be visible.
    fn new(colors @ [upper, lower]: [Vec4; 2]) -> Option<Self> {
        // A translucent layer hides only part of the one below.
        let contrast = max_difference(upper.truncate(), lower.truncate()) * upper.w / 255.0;
        (contrast >= MIN_CONTRAST).then_some(Self { colors, contrast })
    }

    /// For each layer, returns the heights of the `hits` that have its colour and could belong to it.
    fn heights(&self, ray: &Ray, hits: &[Hit]) -> [Vec<f64>; 2] {
        self.colors.map(|color| {
            let alike = hits
                .iter()
                .filter(|hit| hit.slope() < MAX_QUANTIZED_TILT)
                .filter(|hit| (ray.color(hit) - color).abs().max_element() < self.contrast / 3.0);
            Vec::from_iter(alike.map(|hit| hit.height))
        })
    }
}

/// Returns whether both layers were hit, and the upper one is no longer in front.
fn is_closed([upper, lower]: &[Vec<f64>; 2]) -> bool {
    upper.first().zip(lower.first()).is_some_and(|(upper, lower)| upper - lower < MAX_CLOSED_GAP)
}

fn max_difference(a: Vec3, b: Vec3) -> f32 {
    (a - b).abs().max_element()
}
