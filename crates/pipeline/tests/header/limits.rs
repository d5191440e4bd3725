//! What a header cannot hold, and options that it has no use for.

use gltfpack_pipeline::{Codec, Level, MeshletLimits};

use crate::support::*;

#[test]
fn over_256_materials_need_a_palette() {
    let color = |at: u32| colored([at % 8, at / 8 % 8, at / 64, 7].map(|step| f64::from(step) / 7.0));
    let sketch = |count: u32| gallery(&square(), &Vec::from_iter((0..count).map(color)));
    assert_eq!(write(&sketch(256)).0.materials.len(), 256);
    let error = error_of(&sketch(257), |_| {});
    assert!(["257 different materials", "--triangle-budget", "--palette"].iter().all(|part| error.contains(part)));
    assert_eq!(write_with(&sketch(257), |to| to.textures.palette = true).0.materials.len(), 1);
}

fn limit(options: &mut Options, vertices: usize, triangles: usize) {
    options.meshlets.get_or_insert_default().limits = Some(MeshletLimits { vertices, triangles });
}

#[test]
fn meshlets_keep_to_the_limits_that_are_asked_for_and_to_those_of_the_format() {
    let (small, _) = write_with(&single(bump(16)), |to| limit(to, 32, 40));
    assert!(small.meshlets.iter().all(|meshlet| meshlet.counts[0] <= 32 && meshlet.triangles.len() <= 40));
    let (large, report) = write_with(&single(bump(16)), |to| limit(to, 256, 512));
    assert_eq!((large.text, codes(report.notes())), (write(&single(bump(16))).0.text, vec!["header-options"]));
}

#[test]
fn over_65535_meshlets_are_an_error() {
    let places = Vec::from_iter((0..128).map(|at| [0.0, 0.0, at as f32 / 128.0]));
    let copies = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": floats(&places) } } });
    let sketch = with(single(bump(16)), json!({ "nodes": [{ "mesh": 0, "extensions": copies }] }));
    let error = error_of(&sketch, |to| limit(to, 3, 1));
    assert!(error.contains("needs 65536 meshlets") && error.contains("--triangle-budget"), "{error}");
}

#[test]
fn a_crowd_is_refused_before_it_is_unfolded() {
    let places = Vec::from_iter((0..10_000).map(|at| [at as f32, 0.0, 0.0]));
    let copies = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": floats(&places) } } });
    let error = error_of(&with(single(bump(32)), json!({ "nodes": [{ "mesh": 0, "extensions": copies }] })), |_| {});
    assert!(error.contains("65535") && error.contains("--triangle-budget"), "{error}");
}

#[test]
fn a_scene_needs_triangles_of_a_size_that_floats_hold() {
    let scaled =
        |scale: f64| with(single(square()), json!({ "nodes": [{ "mesh": 0, "scale": [scale, scale, scale] }] }));
    let degenerate = with(square(), json!({ "indices": indices(&[0, 0, 3]) }));
    for sketch in [json!({}), single(with(square(), json!({ "mode": 0 }))), scaled(0.0), single(degenerate)] {
        assert!(error_of(&sketch, |_| {}).contains("shows no triangles"));
    }
    assert!(error_of(&scaled(1e39), |_| {}).contains("no float holds"));
    let huge = [1e30; 3];
    let nested = json!({ "nodes": [{ "children": [1], "scale": huge }, { "mesh": 0, "scale": huge }] });
    assert!(error_of(&with(single(square()), nested), |_| {}).contains("too large"));
    [1e-12, 1e30].into_iter().for_each(|scale| assert_same_triangles(&scaled(scale), &write(&scaled(scale)).0));
}

#[test]
fn a_budget_with_no_room_for_the_backs_is_an_error() {
    let sketch = gallery(&soup(1, 0), &[json!({ "doubleSided": true })]);
    assert!(error_of(&sketch, |to| to.simplify.target = Some(Target::Budget(1))).contains("count twice"));
}

#[test]
fn idle_options_are_noted_and_levels_refused() {
    let sketch = single(bump(4));
    let (plain, report) = write(&sketch);
    assert!(report.notes().is_empty());
    let (header, report) = write_with(&sketch, |to| {
        to.compression.level = Level::High;
        to.textures.color.codec = Some(Codec::Etc1s);
        to.quantization.position_bits = Some(4);
        to.keep.scene = true;
        to.mesh.tangents = true;
    });
    assert_eq!(header.text, plain.text);
    let idle = "compression, precision flags, texture codecs, keep flags, -gt";
    assert_eq!(report.notes()[0].message, format!("a header has no use for {idle}"));
    assert!(error_of(&sketch, |to| to.simplify.levels = vec![0.5]).contains("--lods"));
    assert!(error_of(&sketch, |to| to.meshlets.get_or_insert_default().cluster_lod = true).contains("--cluster-lod"));
}

#[test]
fn what_is_finer_than_the_grid_is_dropped_with_a_warning() {
    let sketch = with(
        single(square()),
        json!({ "nodes": [{ "mesh": 0, "translation": [7, 7, 0] }, { "mesh": 0, "scale": [1e6, 1e6, 1e6] }] }),
    );
    let (_, report) = write(&sketch);
    assert_eq!((report.output.triangles, codes(report.warnings())), (2, vec!["header-collapsed"]));
}
