//! Chooses the triangles at which the search starts: all of a small scene, or else a sample of each connected
//! component.

use glam::Vec3;
use rayon::prelude::*;

use super::surface::{Element, Surface, TriangleList};

/// In a scene of at most this many triangles and lines, every one is a seed.
const MAX_EXHAUSTIVE: usize = 1 << 16;
/// The components of a larger scene share this many seeds, within the two limits below.
const SHARED_SEEDS: f64 = 8192.0;
const MIN_SEEDS_PER_COMPONENT: f64 = 4.0;
const MAX_SEEDS_PER_COMPONENT: f64 = 256.0;
/// In a scene with more components than this, each gets fewer seeds, and eventually some get none.
const MAX_COMPONENTS: f64 = 32_768.0;
/// A component gets one additional seed per this many triangles.
const TRIANGLES_PER_SEED: f64 = 256.0;
/// Multiples of the golden ratio spread evenly between 0 and 1.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

/// The number of seeds that a component gets regardless of its triangle count.
#[derive(Clone, Copy)]
pub(super) struct SeedDensity(f64);

impl SeedDensity {
    pub(super) fn new(surfaces: &[Surface]) -> Self {
        let lists = || surfaces.iter().flat_map(|surface| &surface.lists);
        if lists().map(|list| list.triangles.len()).sum::<usize>() <= MAX_EXHAUSTIVE {
            return Self(MAX_EXHAUSTIVE as f64);
        }
        let components = lists().map(|list| list.components.count()).sum::<usize>() as f64;
        Self(
            (SHARED_SEEDS / components).clamp(MIN_SEEDS_PER_COMPONENT, MAX_SEEDS_PER_COMPONENT)
                * (MAX_COMPONENTS / components).min(1.0),
        )
    }
}

pub(super) fn choose(surface: &Surface, density: SeedDensity) -> Vec<Element> {
    let of_primitive = |(primitive, list)| {
        of_list(list, density).into_iter().map(move |index| Element { primitive: primitive as u32, index })
    };
    surface.lists.par_iter().enumerate().flat_map_iter(of_primitive).collect()
}

#[derive(Clone, Default)]
struct ComponentSampler {
    size: f64,
    triangle_count: f64,
    /// The area since the last seed, in units of the seed spacing.
    phase: f64,
}

/// Chooses seeds by systematic sampling: one falls wherever a component's cumulative area passes a multiple of its
/// spacing.
fn of_list(list: &TriangleList, SeedDensity(density): SeedDensity) -> Vec<u32> {
    let size = |triangle: &[u32; 3]| {
        let [a, b, c] = list.corners(triangle);
        if list.has_lines { a.distance(b) } else { Vec3::from(b - a).cross((c - a).into()).length() }
    };
    let sizes: Vec<f32> = list.triangles.par_iter().with_min_len(1 << 14).map(size).collect();
    let sampler = |component: usize| ComponentSampler {
        phase: (component as f64 * GOLDEN_RATIO).fract(),
        ..ComponentSampler::default()
    };
    let mut samplers = Vec::from_iter((0..list.components.count()).map(sampler));
    let component_of = |triangle: &[u32; 3]| list.components.of_vertex(triangle[0]) as usize;
    for (triangle, &size) in list.triangles.iter().zip(&sizes) {
        let component = &mut samplers[component_of(triangle)];
        component.size += f64::from(size);
        component.triangle_count += 1.0;
    }

    let mut seeds = Vec::new();
    for (index, (triangle, &size)) in (0..).zip(list.triangles.iter().zip(&sizes)) {
        let component = &mut samplers[component_of(triangle)];
        component.phase += f64::from(size) / component.size * (density + component.triangle_count / TRIANGLES_PER_SEED);
        if component.phase >= 1.0 || component.triangle_count <= density {
            component.phase = component.phase.fract();
            seeds.push(index);
        }
    }
    seeds
}
