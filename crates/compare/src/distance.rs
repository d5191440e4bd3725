//! Measures the distance between two surfaces by sampling (Cignoni, Rocchini and Scopigno, "Metro", 1998).

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use crate::comparison::Measure;
use crate::instance::{Face, Instance};
use crate::world::World;

/// A face with the same orientation may be this ratio of the diagonal further away than the nearest, as in a thin
/// shell.
const SHELL_THICKNESS: f64 = 1e-3;
/// The nearest face is searched for within these ratios of the diagonal in turn. The first, cheapest search finds most.
const SEARCH_RADII: [f64; 3] = [1e-3, 1e-2, 1.0];
/// This step of the R2 sequence fills a square evenly (Roberts, "The Unreasonable Effectiveness of Quasirandom
/// Sequences", 2018).
const R2_STEP: DVec2 = DVec2::new(0.754_877_7, 0.569_840_3);

/// One model of a comparison.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    /// These instances are measured against the whole of the other model.
    pub(crate) sampled: World<'a>,
    pub(crate) whole: World<'a>,
}

/// A point on a surface.
struct Sample<'a> {
    point: DVec3,
    face: Face<'a>,
    /// The relative area that the sample represents. The mean over all samples is about 1.
    weight: f64,
}

/// Measures from each side to the surface of the other, at about `count` points and as many vertices.
///
/// A point with no surface near it counts as one `diagonal` away.
pub(crate) fn between([a, b]: [Side; 2], diagonal: f64, count: usize) -> Measure {
    one_way(a.sampled, b.whole, diagonal, count).worst(one_way(b.sampled, a.whole, diagonal, count))
}

fn one_way(from: World, to: World, diagonal: f64, count: usize) -> Measure {
    let nearest = |point: DVec3| SEARCH_RADII.iter().find_map(|radius| to.nearest(point, radius * diagonal, |_| true));
    let distance = |point: DVec3| nearest(point).map_or(1.0, |(_, distance)| distance / diagonal);
    let measure = |sample: &Sample| {
        let Some((face, distance)) = nearest(sample.point) else { return (1.0, false) };
        let oriented = sample.face.oriented();
        let agrees = |other: Face| oriented.agrees_with(&other.oriented());
        let reach = 2.0 * distance + SHELL_THICKNESS * diagonal;
        (distance / diagonal, !agrees(face) && to.nearest(sample.point, reach, agrees).is_none())
    };
    let samples = sample_by_area(from, count);
    let (distances, flipped): (Vec<f64>, Vec<bool>) = samples.par_iter().map(measure).unzip();
    let faces = from.sample_visible_faces(diagonal, count / 3);
    let corners: Vec<f64> = faces.par_iter().flat_map_iter(Face::corners).map(distance).collect();

    let weights = || samples.iter().map(|sample| sample.weight);
    let mean_square = match distances.is_empty() {
        true => mean(corners.iter().map(|distance| (distance * distance, 1.0))),
        false => mean(distances.iter().map(|distance| distance * distance).zip(weights())),
    };
    Measure {
        distance: distances.iter().chain(&corners).copied().fold(0.0, f64::max),
        rms_distance: mean_square.sqrt(),
        turned: mean(flipped.into_iter().map(f64::from).zip(weights())),
        ..Measure::default()
    }
}

/// Returns the mean of pairs of a value and a weight, or zero if there are none.
fn mean(values: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (sum, total) = values.fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + value * weight, total + weight));
    sum / total.max(f64::MIN_POSITIVE)
}

/// Returns about `count` points that are spread evenly over the area.
fn sample_by_area(world: World<'_>, count: usize) -> Vec<Sample<'_>> {
    let spacing = world.instances().map(Instance::area).sum::<f64>() / count as f64;
    let mut samples = Vec::new();
    let mut next_sample = spacing / 2.0;
    let mut barycentric = DVec2::splat(0.5);
    for instance in world.instances().filter(|_| spacing.is_normal()) {
        let area = instance.area();
        while next_sample < area {
            let (face, weight) = instance.sample(next_sample / area);
            let [a, b, c] = face.corners();
            let inside = if barycentric.element_sum() > 1.0 { 1.0 - barycentric } else { barycentric };
            let point = a + (b - a) * inside.x + (c - a) * inside.y;
            samples.extend(weight.is_normal().then_some(Sample { point, face, weight }));
            next_sample += spacing;
            barycentric = (barycentric + R2_STEP).fract();
        }
        next_sample -= area;
    }
    samples
}
