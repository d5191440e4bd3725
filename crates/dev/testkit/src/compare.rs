//! Asserts that two models draw the same.

use crate::draw::{Corner, Element};
use crate::model::Model;
use crate::pose::Pose;

/// These tolerances cover the default quantization, with room for a transform that stretches its error.
const DIRECTION_TOLERANCE: f64 = 0.05;
const UV_TOLERANCE: f64 = 2e-3;
const COLOR_TOLERANCE: f64 = 0.01;
/// A clip is sampled in this many steps. A prime keeps the samples off the keyframes.
const TIME_STEPS: u32 = 23;

/// Asserts that the models draw the same at rest and throughout each clip, with vertices at most `distance` apart.
#[track_caller]
pub fn assert_same_scene(source: &Model, output: &Model, distance: f64) {
    assert_same_pose(source, output, Pose::Rest, distance);
    assert_eq!(source.count("animations"), output.count("animations"), "the number of clips");
    for clip in 0..source.count("animations") {
        let (start, end) = source.span(clip);
        assert_eq!((start, end), output.span(clip), "the start and the end of clip {clip}");
        for step in 0..=TIME_STEPS {
            let time = start + (end - start) * f64::from(step) / f64::from(TIME_STEPS);
            assert_same_pose(source, output, Pose::At(clip, time), distance);
        }
    }
}

/// Asserts that the models draw the same elements, in any order, in one pose.
#[track_caller]
pub fn assert_same_pose(source: &Model, output: &Model, pose: Pose, distance: f64) {
    let expected = source.draw(pose);
    let mut unmatched = output.draw(pose);
    assert_eq!(expected.len(), unmatched.len(), "the number of elements at {pose:?}");
    for element in &expected {
        let mismatches = unmatched.iter().map(|other| mismatch(element, other, distance)).enumerate();
        let (nearest, mismatch) = mismatches.min_by(|a, b| a.1.total_cmp(&b.1)).expect("the counts are equal");
        let nearest = unmatched.swap_remove(nearest);
        assert!(mismatch <= 1.0, "at {pose:?}, off by {mismatch} tolerances:\n{element:?}\nbecame\n{nearest:?}");
    }
}

/// Returns the largest difference between two elements, in tolerances. A triangle may start at any of its corners.
fn mismatch(a: &Element, b: &Element, distance: f64) -> f64 {
    let count = a.corners.len();
    if b.corners.len() != count || a.look != b.look {
        return f64::INFINITY;
    }
    let between = |a: &Corner, b: &Corner| {
        let differences = [
            a.position.distance(b.position) / distance,
            a.normal.distance(b.normal) / DIRECTION_TOLERANCE,
            a.tangent.distance(b.tangent) / DIRECTION_TOLERANCE,
            a.uv.distance(b.uv) / UV_TOLERANCE,
            a.color.distance(b.color) / COLOR_TOLERANCE,
        ];
        differences.into_iter().map(|value| if value.is_nan() { f64::INFINITY } else { value }).fold(0.0, f64::max)
    };
    let rotated = |shift: usize| {
        (0..count).map(|at| between(&a.corners[at], &b.corners[(at + shift) % count])).fold(0.0, f64::max)
    };
    (0..count).map(rotated).fold(f64::INFINITY, f64::min)
}
