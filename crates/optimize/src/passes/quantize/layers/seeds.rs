//! The triangles at which the search starts: all of a small scene, or else some of each connected part.

use rayon::prelude::*;

use super::surface::{Element, Surface, TriangleList};

/// In a scene of at most this many triangles and lines, each is a seed.
const MAX_EXHAUSTIVE: usize = 1 << 16;
/// The seeds that the parts of a larger scene share, within the two bounds below.
const SHARED_SEEDS: f64 = 8192.0;
const MIN_SEEDS_PER_PART: f64 = 4.0;
const MAX_SEEDS_PER_PART: f64 = 256.0;
/// In a scene of more parts than this, each gets fewer seeds, and in the end some get none.
const MAX_PARTS: f64 = 32_768.0;
/// A part gets a further seed for this many triangles.
const TRIANGLES_PER_SEED: f64 = 256.0;
/// Multiples of the golden ratio spread evenly between 0 and 1.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

/// The seeds that a part gets, however few triangles it has.
#[derive(Clone, Copy)]
pub(super) struct Density(f64);

impl Density {
    pub(super) fn new(surfaces: &[Surface]) -> Self {
        let lists = || surfaces.iter().flat_map(|surface| &surface.lists);
        if lists().map(|list| list.triangles.len()).sum::<usize>() <= MAX_EXHAUSTIVE {
            return Self(MAX_EXHAUSTIVE as f64);
        }
        let parts = lists().map(|list| list.parts.count()).sum::<usize>() as f64;
        Self((SHARED_SEEDS / parts).clamp(MIN_SEEDS_PER_PART, MAX_SEEDS_PER_PART) * (MAX_PARTS / parts).min(1.0))
    }
}

pub(super) fn choose(surface: &Surface, density: Density) -> Vec<Element> {
    let of_primitive = |(primitive, list)| {
        of_list(list, density).into_iter().map(move |index| Element { primitive: primitive as u32, index })
    };
    surface.lists.par_iter().enumerate().flat_map_iter(of_primitive).collect()
}

#[derive(Clone, Default)]
struct PartSampler {
    size: f64,
    triangle_count: f64,
    /// The area since the last seed, in units of the spacing of the seeds.
    phase: f64,
}

/// Systematic sampling: a seed falls wherever the running area of a part passes a multiple of its spacing.
fn of_list(list: &TriangleList, Density(density): Density) -> Vec<u32> {
    let size = |triangle: &[u32; 3]| {
        let [a, b, c] = list.corners(triangle);
        if list.has_lines { a.distance(b) } else { (b - a).cross(c - a).length() }
    };
    let sizes: Vec<f32> = list.triangles.par_iter().with_min_len(1 << 14).map(size).collect();
    let sampler = |part: usize| PartSampler { phase: (part as f64 * GOLDEN_RATIO).fract(), ..PartSampler::default() };
    let mut samplers = Vec::from_iter((0..list.parts.count()).map(sampler));
    let part_of = |triangle: &[u32; 3]| list.parts.of_vertex(triangle[0]) as usize;
    for (triangle, &size) in list.triangles.iter().zip(&sizes) {
        let part = &mut samplers[part_of(triangle)];
        part.size += f64::from(size);
        part.triangle_count += 1.0;
    }

    let mut seeds = Vec::new();
    for (index, (triangle, &size)) in (0..).zip(list.triangles.iter().zip(&sizes)) {
        let part = &mut samplers[part_of(triangle)];
        part.phase += f64::from(size) / part.size * (density + part.triangle_count / TRIANGLES_PER_SEED);
        if part.phase >= 1.0 || part.triangle_count <= density {
            part.phase = part.phase.fract();
            seeds.push(index);
        }
    }
    seeds
}
