//! Points of the surface that keep all that their shading depends on, so that one texture can be swapped cheaply.

use glam::{DMat3, DVec3, Vec2, Vec3, Vec3A, Vec4};
use gltfpack_document::lerp;
use rayon::prelude::*;

use super::distortion::Weights;
use super::material::{NO_TEXELS, ViewerMaterial};
use super::point::{Frame, Lookup, Point};
use super::{brdf, display};
use crate::instance::{Instance, area_normal};
use crate::primitive::Topology;

/// About this many probes are spread over the surface by area.
const SURFACE_PROBES: f64 = 24_000.0;
/// A material gets at least this many, so that the image of a small label is measured too.
const MIN_PROBES: f64 = 768.0;
/// With very many materials, their minimum shrinks so that it adds at most this many probes in all.
const MAX_ADDED_PROBES: f64 = 200_000.0;
/// This many probes that follow each other on the surface form a region.
const REGION_PROBES: usize = 48;
/// A surface is not seen at a more grazing angle than this cosine.
const MIN_COSINE: f64 = 0.1;

/// One shaded point.
pub(super) struct Probe {
    pub(super) frame: Frame,
    pub(super) weights: Weights,
    /// The probes of one region follow each other, and have the same number here.
    pub(super) region: u32,
    /// This probe's error is this ratio of its region's mean error.
    pub(super) share_of_region: f32,
}

/// The probes of one material.
#[derive(Default)]
pub(super) struct Probes {
    pub(super) points: Vec<Probe>,
    /// For each probe, there is a place for each of the material's maps.
    pub(super) lookups: Vec<Lookup>,
    /// These are the source's texels at those places.
    pub(super) texels: Vec<Vec4>,
    /// These are the display levels of each probe with those texels.
    levels: Vec<Vec3A>,
}

impl Probes {
    pub(super) fn add(&mut self, material: &ViewerMaterial, point: &Point, probe: Probe) {
        // An animated texture transform can bring any part of the image to a point.
        let shift = if material.is_animated { sequence(self.points.len()) } else { [0.0; 4] };
        let shift = Vec2::new(shift[2] as f32, shift[3] as f32);
        let lookups = material.maps.iter().map(|map| point.lookup(map));
        self.lookups.extend(lookups.map(|lookup| Lookup { uv: lookup.uv + shift, ..lookup }));
        self.points.push(probe);
    }

    pub(super) fn append(&mut self, mut other: Self) {
        self.points.append(&mut other.points);
        self.lookups.append(&mut other.lookups);
    }

    /// Shades each probe with the source's texels, once those are known.
    pub(super) fn shade_source(&mut self, material: &ViewerMaterial) {
        let shade = |probe: usize| self.shade(material, probe, |_, texel| texel).0;
        self.levels = (0..self.points.len()).into_par_iter().map(shade).collect();
    }

    /// Returns the mean squared error of a probe's pixel if its maps have other texels, which `change` returns.
    pub(super) fn error(&self, material: &ViewerMaterial, probe: usize, change: impl Fn(usize, Vec4) -> Vec4) -> f32 {
        let (levels, unmodelled_error) = self.shade(material, probe, change);
        squared_error(levels, self.levels[probe]).max(unmodelled_error)
    }

    /// Returns the display levels of a probe, and the squared error of the changes whose effect the BRDF cannot tell.
    fn shade(&self, material: &ViewerMaterial, probe: usize, change: impl Fn(usize, Vec4) -> Vec4) -> (Vec3A, f32) {
        let mut texels = NO_TEXELS;
        let mut unmodelled_error = 0.0;
        for (index, (map, &old)) in material.maps.iter().zip(&self.texels[probe * material.maps.len()..]).enumerate() {
            let new = change(index, old);
            map.input.inspect(|&input| texels[input as usize] = new);
            if map.input.is_none() || material.is_animated {
                // The texel is assumed to show as it is. A square root is close to sRGB.
                let levels = |texel: Vec4| 255.0 * if map.sampling.is_srgb { texel.map(f32::sqrt) } else { texel };
                let difference = (levels(new) - levels(old)) * map.channels;
                unmodelled_error += (difference * difference).element_sum() / map.channels.element_sum().max(1.0);
            }
        }
        let (color, alpha) = brdf::shade(material, &self.points[probe].frame, &texels);
        (lerp(display::BACKDROP, color, alpha), unmodelled_error)
    }
}

/// Returns the mean over the channels of the squared difference between two colours.
pub(super) fn squared_error(a: Vec3A, b: Vec3A) -> f32 {
    // `max` also turns the NaN of a broken vertex into zero.
    (a.distance_squared(b) / 3.0).max(0.0)
}

/// An instance that is, or can be, drawn with some material.
pub(super) struct Surface<'a> {
    pub(super) instance: &'a Instance<'a>,
    /// These are the weights of a unit of its area.
    pub(super) weights: Weights,
}

/// Spreads probes over the `surfaces` of each material by area, and sees each from a direction of its own.
///
/// A `pixel` has this side in world units. With zero, every texture is sampled at its finest level.
pub(super) fn on_surfaces(materials: &[ViewerMaterial], surfaces: &[Vec<Surface>], pixel: f64) -> Vec<Probes> {
    let area_of = |surfaces: &[Surface]| surfaces.iter().map(Surface::area).sum::<f64>();
    let textured = || materials.iter().zip(surfaces).filter(|(material, _)| !material.maps.is_empty());
    let total_area: f64 = textured().map(|(_, surfaces)| area_of(surfaces)).sum();
    let minimum = MIN_PROBES.min(MAX_ADDED_PROBES / textured().count() as f64).max(REGION_PROBES as f64);
    let of_material = |(material, surfaces): (&ViewerMaterial, &Vec<Surface>)| {
        let mut probes = Probes::default();
        let area = area_of(surfaces);
        if material.maps.is_empty() || !area.is_normal() {
            return probes;
        }
        let area_per_probe = area / (SURFACE_PROBES * area / total_area).max(minimum);
        // This is the area from the start of the current surface to the next probe.
        let mut next = area_per_probe / 2.0;
        for surface in surfaces {
            let area = surface.area();
            while next < area {
                let index = probes.points.len();
                let (point, view) = point_on(surface.instance, next / area, sequence(index), material, pixel);
                let probe = Probe {
                    frame: point.frame(material, &view.as_mat3()),
                    weights: surface.weights.scaled(area_per_probe as f32),
                    region: (index / REGION_PROBES) as u32,
                    share_of_region: (REGION_PROBES as f32).recip(),
                };
                probes.add(material, &point, probe);
                next += area_per_probe;
            }
            next -= area;
        }
        probes
    };
    materials.par_iter().zip(surfaces).map(of_material).collect()
}

impl Surface<'_> {
    fn area(&self) -> f64 {
        surface_area(self.instance)
    }
}

/// Returns the area of an instance's triangles, or zero if that is not finite.
pub(super) fn surface_area(instance: &Instance) -> f64 {
    let is_surface = instance.primitive.topology == Topology::Triangle;
    Some(instance.area() / 2.0).filter(|area| is_surface && area.is_normal()).unwrap_or(0.0)
}

/// Returns the point at a `ratio` of an instance's area, and the rotation into the space of a camera that sees it.
fn point_on<'a>(
    instance: &'a Instance<'a>,
    ratio: f64,
    random: [f64; 4],
    material: &ViewerMaterial,
    pixel: f64,
) -> (Point<'a>, DMat3) {
    let (face, _) = instance.sample(ratio);
    let corners @ [a, b, c] = face.corners();
    let [u, v] = if random[0] + random[1] > 1.0 { [1.0 - random[0], 1.0 - random[1]] } else { [random[0], random[1]] };

    // A surface covers pixels in proportion to the cosine of the angle at which it is seen.
    let is_front = !material.is_double_sided || (random[2] * 64.0).fract() < 0.5;
    let normal =
        area_normal(corners).normalize_or(DVec3::Z) * if is_front != instance.is_mirrored { 1.0 } else { -1.0 };
    let cosine = random[2].sqrt().max(MIN_COSINE);
    let (sine_of_turn, cosine_of_turn) = libm::sincos(std::f64::consts::TAU * random[3]);
    let (x, y) = normal.any_orthonormal_pair();
    let back = normal * cosine + (x * cosine_of_turn + y * sine_of_turn) * (1.0 - cosine * cosine).sqrt();
    let right = DVec3::Y.cross(back).normalize_or(DVec3::X);
    let view = DMat3::from_cols(right, back.cross(right), back).transpose();

    let [first, second] = [b - a, c - a].map(|edge| (view * edge).truncate());
    let scale = Some(pixel / first.perp_dot(second)).filter(|scale| scale.is_finite()).unwrap_or(0.0);
    let gradient = |b: f64, c: f64| (DVec3::new(-b - c, b, c) * scale).as_vec3();
    let gradients = [gradient(second.y, -first.y), gradient(-second.x, first.x)];
    (Point { face, weights: Vec3::new((1.0 - u - v) as f32, u as f32, v as f32), gradients, is_front }, view)
}

/// Returns a point of a low-discrepancy sequence in the unit hypercube, whose steps are the square roots of primes.
fn sequence(index: usize) -> [f64; 4] {
    [2f64, 3.0, 5.0, 7.0].map(|prime| (prime.sqrt() * (index + 1) as f64).fract())
}
