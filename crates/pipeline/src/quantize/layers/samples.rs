//! Points spread over each connected part of a mesh, by area.

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::surface::{Surface, TriangleList};

/// The samples that the parts of a scene share, as long as each gets one.
const SHARED_SAMPLES: f64 = 8192.0;
const MAX_SAMPLES_PER_PART: f64 = 128.0;
/// In a scene of more parts than this, only that many get a sample.
const MAX_SAMPLED_PARTS: f64 = 131_072.0;
/// A part gets a further sample for this many triangles.
const TRIANGLES_PER_SAMPLE: f64 = 128.0;
/// The increments of Roberts' R2 sequence, which covers a square evenly.
const R2: DVec2 = DVec2::new(0.754_877_666_246_692_7, 0.569_840_290_998_053_2);

pub(super) struct Sample {
    pub(super) point: DVec3,
    pub(super) primitive: u32,
    pub(super) triangle: u32,
}

/// The samples that a part gets, however few triangles it has.
#[derive(Clone, Copy)]
pub(super) struct Density(f64);

impl Density {
    pub(super) fn new(part_count: usize) -> Self {
        let parts = part_count as f64;
        Self((SHARED_SAMPLES / parts).clamp(1.0, MAX_SAMPLES_PER_PART).min(MAX_SAMPLED_PARTS / parts))
    }
}

pub(super) fn spread(surface: &Surface, density: Density) -> Vec<Sample> {
    surface.lists.par_iter().enumerate().flat_map_iter(|(primitive, list)| of_list(list, primitive, density)).collect()
}

/// Returns a sample near each corner of a triangle.
pub(super) fn cover(surface: &Surface, primitive: usize, triangle: u32) -> [Sample; 3] {
    let corners = surface.triangle(primitive, triangle as usize).corners;
    let centroid = corners.iter().sum::<DVec3>() / 3.0;
    corners.map(|corner| Sample { point: centroid.lerp(corner, 0.6), primitive: primitive as u32, triangle })
}

#[derive(Clone, Default)]
struct PartSampler {
    area: f64,
    triangle_count: f64,
    /// The samples that the triangles so far have earned and not received.
    owed: f64,
}

/// Systematic sampling: a sample falls wherever the running area of a part passes a multiple of its spacing.
fn of_list(list: &TriangleList, primitive: usize, Density(density): Density) -> Vec<Sample> {
    let area = |triangle: &[u32; 3]| {
        let [a, b, c] = list.corners(triangle);
        (b - a).cross(c - a).length()
    };
    let areas: Vec<f32> = list.triangles.par_iter().with_min_len(1 << 14).map(area).collect();
    let sampler = |part: usize| PartSampler { owed: (0.5 + part as f64 * R2.x).fract(), ..PartSampler::default() };
    let mut samplers = Vec::from_iter((0..list.parts.count()).map(sampler));
    let part_of = |triangle: &[u32; 3]| list.parts.of_vertex(triangle[0]) as usize;
    for (triangle, &area) in list.triangles.iter().zip(&areas) {
        let part = &mut samplers[part_of(triangle)];
        part.area += f64::from(area);
        part.triangle_count += 1.0;
    }

    let mut samples = Vec::new();
    for (index, (triangle, &area)) in list.triangles.iter().zip(&areas).enumerate() {
        let part = &mut samplers[part_of(triangle)];
        // A part without area owes NaN, and so nothing.
        part.owed += f64::from(area) / part.area * (density + part.triangle_count / TRIANGLES_PER_SAMPLE);
        while part.owed >= 1.0 {
            part.owed -= 1.0;
            let in_square = (R2 * (samples.len() + 1) as f64).fract();
            let weights = if in_square.element_sum() > 1.0 { 1.0 - in_square } else { in_square };
            let [a, b, c] = list.corners(triangle).map(|corner| corner.as_dvec3());
            let point = a + (b - a) * weights.x + (c - a) * weights.y;
            samples.push(Sample { point, primitive: primitive as u32, triangle: index as u32 });
        }
    }
    samples
}
