//! Comparing instances without expanding them.

use gltfpack_pipeline::ComparisonLimits;

use super::{between, faults};
use crate::support::*;

fn forest(tree: Value, translations: &[[f32; 3]]) -> Value {
    let instancing = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": floats(translations) } } });
    with(single(tree), json!({ "nodes": [{ "mesh": 0, "extensions": instancing }] }))
}

fn grid(side: usize) -> Vec<[f32; 3]> {
    (0..side * side).map(|i| [(i % side) as f32 * 4.0, (i / side) as f32 * 4.0, 0.0]).collect()
}

fn limited(bytes: u64) -> Resources {
    let mut resources = Resources::default();
    resources.memory_limit = Some(bytes);
    resources
}

#[test]
fn a_forest_of_80_million_triangles_is_verified_in_80_megabytes() {
    let source = glb(&forest(bump(64), &grid(100)));
    let checks = options(|options| {
        options.checks.verify = true;
        options.checks.pictures = true;
    });
    let (_, report) = try_pack_with(limited(80_000_000), &source, &checks).unwrap();
    assert_eq!((report.output.triangles, report.pictures.len()), (81_920_000, 3));
}

#[test]
fn a_comparison_over_the_memory_limit_is_refused_before_it_starts() {
    let source = glb(&forest(square(), &grid(500)));
    let error =
        try_pack_with(limited(80_000_000), &source, &options(|options| options.checks.verify = true)).err().unwrap();
    assert!(error.to_string().starts_with("test.glb") && error.to_string().ends_with("--memory-limit allows 80 MB"));
    let (_, report) =
        try_pack_with(limited(80_000_000), &source, &options(|options| options.checks.pictures = true)).unwrap();
    assert!(codes(report.notes()).contains(&"no-pictures") && report.pictures.is_empty());
}

#[test]
fn one_lost_instance_is_detected() {
    let translations = grid(50);
    assert!(
        faults(&forest(bump(4), &translations), &forest(bump(4), &translations[1..]))
            .starts_with("at rest the surfaces")
    );
}

#[test]
fn shared_copies_equal_baked_ones_under_any_transform() {
    let copy = |scale: [f64; 3], x: f64| json!({ "mesh": 0, "scale": scale, "translation": [x, 0, 0], "rotation": [0.1, 0.1, 0.7, 0.7] });
    let sheared = json!({ "children": [3], "scale": [1, 3, 0.5] });
    let nodes = json!([copy([1.0; 3], 0.0), copy([-2.0, 0.5, 1.0], 3.0), sheared, copy([1.0, 1.0, 4.0], 6.0)]);
    let source = with(single(bump(8)), json!({ "nodes": nodes }));
    let (baked, _) = run(&source, |options| {
        options.copies.merge = true;
        options.quantization.enabled = false;
    });
    let comparison = between(&glb(&source), &baked.bytes);
    assert!(comparison.rest.distance < 1e-6 && comparison.rest.psnr > 60.0, "{comparison:?}");
    assert_eq!(comparison.faults(ComparisonLimits::default()), [""; 0]);
}
