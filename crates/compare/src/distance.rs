//! The distance between two surfaces, by samples (Cignoni, Rocchini and Scopigno, "Metro", 1998).

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use crate::Measure;
use crate::part::{Face, Part};
use crate::world::World;

/// A surface that agrees may be this ratio of the diagonal further off than the nearest, as in a thin shell.
const SHELL: f64 = 1e-3;
/// As ratios of the diagonal, how far the nearest face is looked for. Most are found in the first, cheapest search.
const REACHES: [f64; 3] = [2e-4, 5e-3, 1.0];
/// Steps of this size fill a square evenly (Roberts, "The Unreasonable Effectiveness of Quasirandom Sequences", 2018).
const STEP: DVec2 = DVec2::new(0.754_877_7, 0.569_840_3);

/// One model of a comparison.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    /// The parts that are measured against the other model.
    pub(crate) sampled: World<'a>,
    pub(crate) whole: World<'a>,
}

/// A point on a surface.
struct Sample<'a> {
    point: DVec3,
    face: Face<'a>,
    /// The area that it stands for. The mean is about 1.
    weight: f64,
}

/// From each side to the surface of the other, at about `count` places and as many corners. A place with nothing near
/// it is a `diagonal` away.
pub(crate) fn between([a, b]: [Side; 2], diagonal: f64, count: usize) -> Measure {
    one_way(a.sampled, b.whole, diagonal, count).worst(one_way(b.sampled, a.whole, diagonal, count))
}

fn one_way(from: World, to: World, diagonal: f64, count: usize) -> Measure {
    let distance = |point: DVec3| {
        let found = REACHES.iter().find_map(|reach| to.distance(point, reach * diagonal, |_| true));
        found.map_or(1.0, |distance| distance / diagonal)
    };
    let probe = |sample: &Sample| {
        let nearest = distance(sample.point);
        let facet = sample.face.facet();
        let agrees = |other: Face| facet.agrees_with(&other.facet());
        (nearest, nearest < 1.0 && to.distance(sample.point, (2.0 * nearest + SHELL) * diagonal, agrees).is_none())
    };
    let samples = spread(from, count);
    let (spread, turns): (Vec<f64>, Vec<bool>) = samples.par_iter().map(probe).unzip();
    let faces = from.some_faces(diagonal, count / 3);
    let corners: Vec<f64> = faces.par_iter().flat_map_iter(Face::corners).map(distance).collect();

    let weights = || samples.iter().map(|sample| sample.weight);
    let mean_square = match spread.is_empty() {
        true => mean(corners.iter().map(|own| (own * own, 1.0))),
        false => mean(spread.iter().map(|own| own * own).zip(weights())),
    };
    Measure {
        distance: spread.iter().chain(&corners).copied().fold(0.0, f64::max),
        rms_distance: mean_square.sqrt(),
        turned: mean(turns.into_iter().map(f64::from).zip(weights())),
        ..Measure::default()
    }
}

/// Of values with their weights. It is zero if there are none.
fn mean(values: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (sum, total) = values.fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + value * weight, total + weight));
    sum / total.max(f64::MIN_POSITIVE)
}

/// Evenly over the area.
fn spread(world: World<'_>, count: usize) -> Vec<Sample<'_>> {
    let spacing = world.parts().map(Part::area).sum::<f64>() / count as f64;
    let mut samples = Vec::new();
    let mut due = spacing / 2.0;
    let mut place = DVec2::splat(0.5);
    for part in world.parts().filter(|_| spacing.is_normal()) {
        let area = part.area();
        while due < area {
            let (face, weight) = part.sample(due / area);
            let [a, b, c] = face.corners();
            let inside = if place.element_sum() > 1.0 { 1.0 - place } else { place };
            let point = a + (b - a) * inside.x + (c - a) * inside.y;
            samples.extend(weight.is_normal().then_some(Sample { point, face, weight }));
            due += spacing;
            place = (place + STEP).fract();
        }
        due -= area;
    }
    samples
}
