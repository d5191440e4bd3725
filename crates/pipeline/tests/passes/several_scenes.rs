//! Files with several scenes, each of which a viewer frames by itself.

use crate::support::*;

/// Returns a model whose second scene is a hundredth of the size of its first.
fn large_and_small() -> Value {
    json!({
        "scene": 0,
        "scenes": [{ "nodes": [0] }, { "nodes": [1] }],
        "nodes": [{ "mesh": 0, "scale": [100, 100, 100] }, { "mesh": 1 }],
        "meshes": [mesh(bump(40)), mesh(bump(41))],
    })
}

fn assert_similar_triangle_counts(output: &Model) {
    let count = |primitive: &&Value| {
        output["accessors"][primitive["indices"].as_u64().unwrap() as usize]["count"].as_u64().unwrap() / 3
    };
    let counts = Vec::from_iter(output.primitives().iter().map(count));
    assert!(matches!(counts[..], [a, b] if a.max(b) < 3000 && 2 * a.min(b) > a.max(b)), "{counts:?}");
}

#[test]
fn a_triangle_budget_gives_each_scene_the_same_relative_error() {
    let (output, _) = run_keys(&large_and_small(), json!({ "triangle-budget": 600 }));
    assert_similar_triangle_counts(&output);
}

#[test]
fn a_search_measures_every_scene() {
    let (output, _) = run_keys(&large_and_small(), json!({ "screen-size": 256 }));
    assert_similar_triangle_counts(&output);
}

#[test]
fn a_small_scene_is_not_rounded_for_a_large_one() {
    let input = json!({
        "scene": 0,
        "scenes": [{ "nodes": [0] }, { "nodes": [1] }],
        "nodes": [{ "mesh": 0 }, { "mesh": 1 }],
        "meshes": [mesh(ball([0.0; 3], 2.0)), mesh(ball([0.0; 3], 100.0))],
    });
    let (output, _) = run(&input, |_| {});
    let radii = output.draw(Pose::Rest).into_iter().flat_map(|it| it.corners).map(|corner| corner.position.length());
    let error = radii.filter(|&radius| radius < 3.0).map(|radius| (radius - 2.0).abs()).reduce(f64::max).unwrap();
    assert!(error < 5e-4, "{error}");
}
