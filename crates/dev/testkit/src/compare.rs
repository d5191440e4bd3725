//! Whether two models show the same.

use crate::{Corner, Element, Model, Pose};

/// What the default precisions cost, with room for a transform that stretches it.
const DIRECTION_TOLERANCE: f64 = 0.05;
const UV_TOLERANCE: f64 = 2e-3;
const COLOR_TOLERANCE: f64 = 0.01;
/// The moments of a clip that are looked at. A prime keeps them off the keys.
const MOMENTS: u32 = 23;

/// Asserts that the models draw the same at rest and throughout each clip, with corners at most `distance` apart.
#[track_caller]
pub fn assert_same_scene(source: &Model, output: &Model, distance: f64) {
    assert_same_pose(source, output, Pose::Rest, distance);
    assert_eq!(source.count("animations"), output.count("animations"), "the number of clips");
    for clip in 0..source.count("animations") {
        let (start, end) = source.span(clip);
        assert_eq!((start, end), output.span(clip), "the start and the end of clip {clip}");
        for moment in 0..=MOMENTS {
            let time = start + (end - start) * f64::from(moment) / f64::from(MOMENTS);
            assert_same_pose(source, output, Pose::At(clip, time), distance);
        }
    }
}

/// Asserts that the models draw the same elements, in any order, at one moment.
#[track_caller]
pub fn assert_same_pose(source: &Model, output: &Model, pose: Pose, distance: f64) {
    let expected = source.draw(pose);
    let mut unmatched = output.draw(pose);
    assert_eq!(expected.len(), unmatched.len(), "the number of elements at {pose:?}");
    for element in &expected {
        let misfits = unmatched.iter().map(|other| misfit(element, other, distance)).enumerate();
        let (nearest, misfit) = misfits.min_by(|a, b| a.1.total_cmp(&b.1)).expect("the counts are equal");
        let nearest = unmatched.swap_remove(nearest);
        assert!(misfit <= 1.0, "at {pose:?}, off by {misfit} tolerances:\n{element:?}\nbecame\n{nearest:?}");
    }
}

/// The largest difference between two elements, in tolerances. Which corner of a triangle comes first is free.
fn misfit(a: &Element, b: &Element, distance: f64) -> f64 {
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
    let turned =
        |by: usize| (0..count).map(|at| between(&a.corners[at], &b.corners[(at + by) % count])).fold(0.0, f64::max);
    (0..count).map(turned).fold(f64::INFINITY, f64::min)
}
