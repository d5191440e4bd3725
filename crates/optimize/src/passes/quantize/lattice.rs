//! Finding the lattice that positions are on already, as in voxel art, level geometry and boxes.
//!
//! A grid that meets it needs fewer bits and has no error, and equal edges get equal differences, which compress well.

use glam::{DVec3, Vec3};

use crate::support::Bounds;

/// How far a position may be from the lattice, as a share of the extent: a few roundings of a float.
const TOLERANCE: f64 = 1e-6;

/// The fewest steps across `bounds` that meet all `points`, if that is at most `most`.
pub(super) fn steps_across(bounds: &Bounds, points: impl Iterator<Item = [f32; 3]>, most: u32) -> Option<u32> {
    let per_unit = Some(bounds.extent().recip()).filter(|per_unit| per_unit.is_finite())?;
    let mut steps = 1;
    for point in points {
        let shares: DVec3 = (Vec3::from(point).as_dvec3() - bounds.min) * per_unit;
        for share in shares.to_array() {
            // What is on a lattice is on every multiple of it too.
            steps *= denominator(share * f64::from(steps), TOLERANCE * f64::from(steps), most / steps)?;
        }
    }
    Some(steps)
}

/// That of the first convergent of the continued fraction of `value` that is within `tolerance` of it.
fn denominator(value: f64, tolerance: f64, most: u32) -> Option<u32> {
    let fraction = |value: f64| value - (value as u64) as f64;
    let mut before = 0.0;
    let mut current = 1.0;
    let mut rest = fraction(value);
    while current <= f64::from(most) {
        let off = fraction(value * current);
        if off.min(1.0 - off) <= tolerance * current {
            return Some(current as u32);
        }
        (before, current, rest) = (current, rest.recip().floor() * current + before, fraction(rest.recip()));
    }
    None
}

#[test]
fn finds_the_coarsest_lattice_or_none() {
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
