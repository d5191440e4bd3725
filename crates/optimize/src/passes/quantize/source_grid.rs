//! Detects positions that already lie on a regular grid, as in voxel art, level geometry and boxes.
//!
//! A quantization grid that matches it needs fewer bits and has no error. Equal edges also get equal deltas, which
//! compress well.

use glam::{DVec3, Vec3};

use crate::support::Bounds;

/// A position may be off the grid by this ratio of the extent, which allows for a few `f32` roundings.
const TOLERANCE: f64 = 1e-6;

/// Returns the fewest steps across `bounds` that put all `points` on the grid, if that is at most `max_steps`.
pub(super) fn steps_across(bounds: &Bounds, points: impl Iterator<Item = [f32; 3]>, max_steps: u32) -> Option<u32> {
    let per_unit = Some(bounds.extent().recip()).filter(|per_unit| per_unit.is_finite())?;
    let mut steps = 1;
    for point in points {
        let ratios: DVec3 = (Vec3::from(point).as_dvec3() - bounds.min) * per_unit;
        for ratio in ratios.to_array() {
            // A point on a grid also lies on every subdivision of that grid.
            steps *= denominator(ratio * f64::from(steps), TOLERANCE * f64::from(steps), max_steps / steps)?;
        }
    }
    Some(steps)
}

/// Returns the denominator of the first convergent of the continued fraction of `value` that is within `tolerance` of
/// it.
fn denominator(value: f64, tolerance: f64, max_steps: u32) -> Option<u32> {
    let fraction = |value: f64| value - (value as u64) as f64;
    let mut previous = 0.0;
    let mut current = 1.0;
    let mut remainder = fraction(value);
    while current <= f64::from(max_steps) {
        let error = fraction(value * current);
        if error.min(1.0 - error) <= tolerance * current {
            return Some(current as u32);
        }
        (previous, current) = (current, remainder.recip().floor() * current + previous);
        remainder = fraction(remainder.recip());
    }
    None
}

#[test]
fn finds_the_coarsest_regular_grid_or_none() {
    let steps = |xs: &[f32]| {
        let points = Vec::from_iter(xs.iter().map(|&x| [x, 0.0, 0.0]));
        steps_across(&Bounds::of(&points), points.into_iter(), 4000)
    };
    assert_eq!(steps(&[-0.5, 0.5]), Some(1));
    assert_eq!(steps(&[0.1, 0.4, 0.3, 0.7]), Some(6));
    assert_eq!(steps(&Vec::from_iter((0..=700).map(|step| step as f32 * 0.01))), Some(700));
    assert_eq!(steps(&[0.0, 1.0, 2f32.sqrt(), 3f32.sqrt(), 5f32.sqrt()]), None);
    assert_eq!(steps(&[3.0, 3.0]), None);
}
