//! The distance between two surfaces, by samples (Cignoni, Rocchini and Scopigno, "Metro", 1998).

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::Measure;
use crate::shape::{Element, Facet, Part};
use crate::tree::Tree;

/// A triangle that is longer than the first share of the diagonal and thinner than the second is never seen.
const NEEDLE: [f32; 2] = [1e-3, 1e-4];
/// A surface that agrees may be this share of the diagonal further off than the nearest, as in a thin shell.
const SHELL: f32 = 1e-3;
/// Steps of this size fill a square evenly (Roberts, "The Unreasonable Effectiveness of Quasirandom Sequences", 2018).
const STEP: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);

/// Some parts of a model, and all of its surface.
pub(crate) struct Side<'a> {
    pub(crate) parts: &'a [&'a Part<'a>],
    pub(crate) trees: [&'a Tree; 2],
}

impl Side<'_> {
    /// To the nearest triangle that `counts`, if one is within `most`.
    fn distance(&self, point: Vec3, most: f32, counts: impl Fn(&Facet) -> bool) -> Option<f32> {
        let squared = self.trees.iter().fold(most * most, |best, tree| tree.nearer(point, best, &counts));
        (squared < most * most).then(|| squared.sqrt())
    }
}

/// From the parts of each side to the surface of the other, at about `count` places and as many corners. A place with
/// nothing near it is a `diagonal` away.
pub(crate) fn between([a, b]: [Side; 2], diagonal: f32, count: usize) -> Measure {
    let one_way = |from: &Side, to: &Side| {
        let distance = |point: Vec3| to.distance(point, diagonal, |_| true).unwrap_or(diagonal);
        let probe = |(point, own): (Vec3, Facet)| {
            let (nearest, agrees) = (distance(point), |other: &Facet| own.agrees_with(other));
            (nearest, nearest < diagonal && to.distance(point, 2.0 * nearest + SHELL * diagonal, agrees).is_none())
        };
        let (spread, turns): (Vec<f32>, Vec<bool>) = spread(from.parts, count).into_par_iter().map(probe).unzip();
        let corners: Vec<f32> = corners(from.parts, diagonal, count).into_par_iter().map(distance).collect();
        let typical = if spread.is_empty() { &corners } else { &spread };
        let share = |length: &f32| f64::from(length / diagonal);
        Measure {
            distance: spread.iter().chain(&corners).map(share).fold(0.0, f64::max),
            rms_distance: (typical.iter().map(|own| share(own).powi(2)).fold(0.0, |sum, own| sum + own)
                / typical.len().max(1) as f64)
                .sqrt(),
            turned: turns.iter().filter(|is_turned| **is_turned).count() as f64 / turns.len().max(1) as f64,
            ..Measure::default()
        }
    };
    one_way(&a, &b).worst(one_way(&b, &a))
}

/// Evenly over the area, each with its triangle.
fn spread(parts: &[&Part], count: usize) -> Vec<(Vec3, Facet)> {
    let (facets, area) =
        (|| parts.iter().flat_map(|part| part.facets()), |facet: Facet| f64::from(facet.front().length()));
    let spacing = facets().map(area).sum::<f64>() / count as f64;
    let (mut points, mut due, mut place) = (Vec::new(), spacing / 2.0, Vec2::splat(0.5));
    for facet @ Facet { corners: [a, b, c], .. } in facets().filter(|_| spacing.is_normal()) {
        due -= area(facet);
        while due < 0.0 {
            let inside = if place.element_sum() > 1.0 { 1.0 - place } else { place };
            points.push((a + (b - a) * inside.x + (c - a) * inside.y, facet));
            (due, place) = (due + spacing, (place + STEP).fract());
        }
    }
    points
}

/// Some of every part, so that none is too small to be missed.
fn corners(parts: &[&Part], diagonal: f32, count: usize) -> Vec<Vec3> {
    let stride = (3 * parts.iter().map(|part| part.shape.corners.len()).sum::<usize>()).div_ceil(count).max(1);
    let shows = |element: Element, facet: &Facet| {
        let [a, b, c] = facet.corners;
        let (area, length) = (facet.front().length(), a.distance(b).max(b.distance(c)).max(c.distance(a)));
        match element {
            Element::Point => true,
            Element::Line => length > 0.0,
            Element::Triangle => area > 0.0 && (length < NEEDLE[0] * diagonal || area / length > NEEDLE[1] * diagonal),
        }
    };
    let seen =
        parts.iter().flat_map(|part| part.facets().filter(|facet| shows(part.shape.element, facet)).step_by(stride));
    seen.flat_map(|facet| facet.corners).collect()
}
