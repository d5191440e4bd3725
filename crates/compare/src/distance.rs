//! The distance between two surfaces, by samples (Cignoni, Rocchini and Scopigno, "Metro", 1998).

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::Measure;
use crate::shape::{Element, Part};
use crate::tree::Tree;

/// A triangle that is longer than the first share of the diagonal and thinner than the second is never seen.
const NEEDLE: [f32; 2] = [1e-3, 1e-4];
/// Steps of this size fill a square evenly (Roberts, "The Unreasonable Effectiveness of Quasirandom Sequences", 2018).
const STEP: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);

/// Some parts of a model, and all of its surface.
pub(crate) struct Side<'a> {
    pub(crate) parts: &'a [&'a Part<'a>],
    pub(crate) trees: [&'a Tree; 2],
}

/// From the parts of each side to the surface of the other, at about `count` places and as many corners. A place with
/// nothing near it is a `diagonal` away.
pub(crate) fn between([a, b]: [Side; 2], diagonal: f32, count: usize) -> Measure {
    let mut measure = Measure::default();
    for (from, to) in [(&a, &b), (&b, &a)] {
        let squared = |points: Vec<Vec3>| -> Vec<f64> {
            let nearest =
                |point: Vec3| to.trees.iter().fold(diagonal * diagonal, |best, tree| tree.nearer(point, best));
            points
                .into_par_iter()
                .with_min_len(256)
                .map(|point| f64::from(nearest(point) / diagonal / diagonal))
                .collect()
        };
        let (spread, corners) = (squared(spread(from.parts, count)), squared(corners(from.parts, diagonal, count)));
        let typical = if spread.is_empty() { &corners } else { &spread };
        measure = measure.worst(Measure {
            distance: spread.iter().chain(&corners).copied().fold(0.0, f64::max).sqrt(),
            rms_distance: (typical.iter().sum::<f64>() / typical.len().max(1) as f64).sqrt(),
            ..Measure::default()
        });
    }
    measure
}

fn double_area([a, b, c]: [Vec3; 3]) -> f32 {
    (b - a).cross(c - a).length()
}

/// Evenly over the area.
fn spread(parts: &[&Part], count: usize) -> Vec<Vec3> {
    let triangles = || parts.iter().flat_map(|part| part.elements()).map(|(_, corners)| corners);
    let spacing = triangles().map(|triangle| f64::from(double_area(triangle))).sum::<f64>() / count as f64;
    let (mut points, mut due, mut place) = (Vec::new(), spacing / 2.0, Vec2::splat(0.5));
    for [a, b, c] in triangles().filter(|_| spacing.is_normal()) {
        due -= f64::from(double_area([a, b, c]));
        while due < 0.0 {
            let inside = if place.element_sum() > 1.0 { 1.0 - place } else { place };
            points.push(a + (b - a) * inside.x + (c - a) * inside.y);
            (due, place) = (due + spacing, (place + STEP).fract());
        }
    }
    points
}

/// Some of every part, so that none is too small to be missed.
fn corners(parts: &[&Part], diagonal: f32, count: usize) -> Vec<Vec3> {
    let stride = (3 * parts.iter().map(|part| part.shape.corners.len()).sum::<usize>()).div_ceil(count).max(1);
    let shows = |[a, b, c]: [Vec3; 3]| {
        let (area, length) = (double_area([a, b, c]), a.distance(b).max(b.distance(c)).max(c.distance(a)));
        area > 0.0 && (length < NEEDLE[0] * diagonal || area / length > NEEDLE[1] * diagonal)
    };
    let mut points = Vec::new();
    for part in parts {
        let elements = part.elements().map(|(_, corners)| corners);
        let seen = elements.filter(|&corners| match part.shape.element {
            Element::Point => true,
            Element::Line => corners[0] != corners[1],
            Element::Triangle => shows(corners),
        });
        points.extend(seen.step_by(stride).flatten());
    }
    points
}
