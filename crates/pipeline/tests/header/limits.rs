//! The limits of a header, and the options that it ignores.

use gltfpack_pipeline::{Codec, ErrorKind, Level, MeshletLimits};

use crate::support::*;

#[test]
fn over_256_materials_need_a_palette() {
    let color = |i: u32| colored([i % 8, i / 8 % 8, i / 64, 7].map(|step| f64::from(step) / 7.0));
    let gltf = |count: u32| gallery(&square(), &Vec::from_iter((0..count).map(color)));
    assert_eq!(write(&gltf(256)).0.materials.len(), 256);
    let error = error_of(&gltf(257), ErrorKind::LimitExceeded, |_| {});
    assert!(["257 different materials", "--triangle-budget", "--palette"].iter().all(|part| error.contains(part)));
    assert_eq!(write_with(&gltf(257), |options| options.textures.palette = true).0.materials.len(), 1);
}

fn limit(options: &mut Options, vertices: usize, triangles: usize) {
    options.meshlets.get_or_insert_default().limits = Some(MeshletLimits { vertices, triangles });
}

#[test]
fn meshlets_respect_the_requested_limits_and_those_of_the_format() {
    let (small, _) = write_with(&single(bump(16)), |options| limit(options, 32, 40));
    assert!(small.meshlets.iter().all(|meshlet| meshlet.counts[0] <= 32 && meshlet.triangles.len() <= 40));
    let (large, report) = write_with(&single(bump(16)), |options| limit(options, 256, 512));
    assert_eq!((large.text, codes(report.notes())), (write(&single(bump(16))).0.text, vec!["header-options"]));
}

#[test]
fn over_65535_meshlets_are_an_error() {
    let translations = Vec::from_iter((0..128).map(|i| [0.0, 0.0, i as f32 / 128.0]));
    let instancing = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": floats(&translations) } } });
    let gltf = with(single(bump(16)), json!({ "nodes": [{ "mesh": 0, "extensions": instancing }] }));
    let error = error_of(&gltf, ErrorKind::LimitExceeded, |options| limit(options, 3, 1));
    assert!(error.contains("needs 65536 meshlets") && error.contains("--triangle-budget"), "{error}");
}

#[test]
fn too_many_instances_are_an_error_before_they_are_expanded() {
    let translations = Vec::from_iter((0..10_000).map(|i| [i as f32, 0.0, 0.0]));
    let instancing = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": floats(&translations) } } });
    let error = error_of(
        &with(single(bump(32)), json!({ "nodes": [{ "mesh": 0, "extensions": instancing }] })),
        ErrorKind::LimitExceeded,
        |_| {},
    );
    assert!(error.contains("65535") && error.contains("--triangle-budget"), "{error}");
}

#[test]
fn a_scene_needs_triangles_of_a_size_that_floats_hold() {
    let scaled =
        |scale: f64| with(single(square()), json!({ "nodes": [{ "mesh": 0, "scale": [scale, scale, scale] }] }));
    let degenerate = with(square(), json!({ "indices": indices(&[0, 0, 3]) }));
    for gltf in [json!({}), single(with(square(), json!({ "mode": 0 }))), scaled(0.0), single(degenerate)] {
        assert!(error_of(&gltf, ErrorKind::BadInput, |_| {}).contains("shows no triangles"));
    }
    assert!(error_of(&scaled(1e39), ErrorKind::BadInput, |_| {}).contains("overflow"));
    let huge = [1e30; 3];
    let nested = json!({ "nodes": [{ "children": [1], "scale": huge }, { "mesh": 0, "scale": huge }] });
    assert!(error_of(&with(single(square()), nested), ErrorKind::LimitExceeded, |_| {}).contains("too large"));
    [1e-12, 1e30].into_iter().for_each(|scale| assert_same_triangles(&scaled(scale), &write(&scaled(scale)).0));
}

#[test]
fn a_budget_too_small_for_the_back_faces_is_an_error() {
    let gltf = gallery(&soup(1, 0), &[json!({ "doubleSided": true })]);
    assert!(
        error_of(&gltf, ErrorKind::CheckFailed, |options| options.simplify.target = Some(Target::Budget(1)))
            .contains("count twice")
    );
}

#[test]
fn ignored_options_get_a_note_and_lods_are_an_error() {
    let gltf = single(bump(4));
    let (plain, report) = write(&gltf);
    assert!(report.notes().is_empty());
    let (header, report) = write_with(&gltf, |options| {
        options.compression.level = Level::High;
        options.textures.color.codec = Some(Codec::Etc1s);
        options.quantization.position_bits = Some(4);
        options.keep.scene = true;
        options.mesh.tangents = true;
    });
    assert_eq!(header.text, plain.text);
    let ignored = "compression, precision flags, texture codecs, keep flags, -gt";
    assert_eq!(report.notes()[0].message, format!("a header has no use for {ignored}"));
    assert!(
        error_of(&gltf, ErrorKind::InvalidOptions, |options| options.simplify.levels = vec![0.5]).contains("--lods")
    );
    assert!(
        error_of(&gltf, ErrorKind::InvalidOptions, |options| options.meshlets.get_or_insert_default().cluster_lod =
            true)
        .contains("--cluster-lod")
    );
}

#[test]
fn triangles_below_the_quantization_step_are_dropped_with_a_warning() {
    let gltf = with(
        single(square()),
        json!({ "nodes": [{ "mesh": 0, "translation": [7, 7, 0] }, { "mesh": 0, "scale": [1e6, 1e6, 1e6] }] }),
    );
    let (_, report) = write(&gltf);
    assert_eq!((report.output.triangles, codes(report.warnings())), (2, vec!["header-collapsed"]));
}
