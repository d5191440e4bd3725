//! Writing for named viewers.

use gltfpack_pipeline::{OutputFormat, Viewer, Warnings};

use crate::support::*;

fn textured_bump() -> Value {
    with_materials(single(painted(bump(8), 0)), &[textured(json!({}))])
}

fn run_for(input: &Value, viewers: &str) -> (Model, Report) {
    run_keys(input, json!({ "for": viewers }))
}

fn with_image(file: &[u8]) -> Value {
    with(textured_bump(), json!({ "images": [pictures::embedded(file)] }))
}

/// Returns the MIME type of the base colour after encoding it with `key`, and then packing for `viewers`.
fn format_after(key: &str, viewers: &str) -> String {
    let input = with_image(&pictures::png_file(&pictures::photo(64, 64)));
    let (encoded, _) = try_pack(&glb(&input), &keys(json!({ key: true }))).unwrap();
    let (output, _) = try_pack(&encoded.bytes, &keys(json!({ "for": viewers, "verify": true }))).unwrap();
    file_of(&output, base_color(&output["materials"][0])).1.to_owned()
}

#[test]
fn each_viewer_gets_the_smallest_storage_that_it_loads() {
    let quantized = ["KHR_mesh_quantization", "KHR_texture_transform"];
    let draco = ["KHR_draco_mesh_compression"];
    let cases: [(&str, &[&str]); 7] = [
        ("three", &quantized),
        ("playcanvas,unity", &quantized),
        ("model-viewer,blender", &draco),
        ("babylon,three", &quantized),
        ("godot", &[]),
        ("bevy,babylon", &[]),
        ("any", &[]),
    ];
    for (viewers, expected) in cases {
        let (output, _) = run_for(&textured_bump(), viewers);
        assert_eq!(required(&output), expected, "{viewers}");
        assert_same_scene(&Model::of(&textured_bump()), &decoded(&output), STEP);
    }
    assert_eq!(required(&run_for(&morphing(), "babylon").0), ["EXT_meshopt_compression", draco[0]]);
}

#[test]
fn the_report_finds_no_obstacle_for_the_viewer_that_an_output_is_for() {
    let custom = single(attribute(square(), "_ID", scalars(&[0.0, 1.0, 2.0, 3.0])));
    for input in [textured_bump(), morphing(), rig(square()), custom] {
        for viewer in Viewer::ALL {
            let (_, report) = run_for(&input, viewer.name());
            let mut entries =
                report.viewers.iter().filter(|entry| viewer == Viewer::Any || entry.viewer == viewer.name());
            assert!(
                entries.all(|entry| entry.setup.is_empty() && entry.lacks.is_empty()),
                "{viewer:?}: {:?}",
                report.viewers
            );
        }
    }
}

#[test]
fn the_report_names_what_other_viewers_need() {
    let json = run_keys(&textured_bump(), json!({})).1.to_json();
    assert_eq!(json["viewers"][0], json!({ "viewer": "three", "setup": ["setMeshoptDecoder"], "lacks": [] }));
    assert_eq!(json["viewers"][8], json!({ "viewer": "blender", "setup": [], "lacks": ["EXT_meshopt_compression"] }));
}

#[test]
fn resolving_twice_changes_nothing() {
    for viewer in Viewer::ALL {
        for format in [OutputFormat::Glb, OutputFormat::Vrm] {
            let resolve = |options: &Options| options.resolve(format, &mut Warnings::default()).unwrap();
            let once = resolve(&keys(json!({ "for": viewer.name() })));
            assert_eq!(format!("{once:?}"), format!("{:?}", resolve(&once)));
        }
    }
}

#[test]
fn a_flag_that_a_viewer_cannot_load_is_an_error_with_the_reason() {
    let cases = [
        (
            json!({ "for": "three", "compress-more": true }),
            "three.js loads EXT_meshopt_compression only with setMeshoptDecoder",
        ),
        (json!({ "for": "babylon,godot", "draco": true }), "--draco contradicts --for godot: Godot has no KHR_draco"),
        (json!({ "for": "blender", "etc1s": true }), "Blender has no KHR_texture_basisu"),
        (json!({ "for": "bevy", "texture-rule": "*=jpeg" }), "Bevy has no JPEG decoder"),
        (json!({ "for": "any", "instance-copies": true }), "-mi contradicts --for any"),
        (json!({ "for": "godot", "integer-positions": true }), "Godot has no KHR_mesh_quantization"),
    ];
    for (config, reason) in cases {
        let error = error_with_keys(&textured_bump(), config);
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn an_image_is_converted_only_if_a_viewer_lacks_its_format() {
    assert_eq!(format_after("etc1s", "godot"), "image/ktx2");
    assert_eq!(format_after("etc1s", "three"), "image/webp");
    assert_eq!(format_after("webp", "unity"), "image/png");
    assert_eq!(format_after("jpeg", "any"), "image/jpeg");
    assert_eq!(format_after("jpeg", "bevy"), "image/png");
}

#[test]
fn a_search_keeps_to_the_formats_of_the_viewers() {
    let input = with_image(&pictures::png_file(&pictures::photo(64, 64)));
    for (viewer, format) in [("unity", "image/jpeg"), ("bevy", "image/png")] {
        let config = json!({ "preset": "web", "for": viewer, "target-psnr": 30, "screen-size": 64 });
        let (output, _) = try_pack(&glb(&input), &keys(config)).unwrap();
        assert_eq!(file_of(&output, base_color(&output["materials"][0])).1, format);
        assert!(!output.uses("EXT_meshopt_compression"));
    }
}

#[test]
fn texture_transforms_move_into_the_uvs_with_the_base_color_in_the_first_set() {
    let transformed = |transform: Value| json!({ "index": 0, "extensions": { "KHR_texture_transform": transform } });
    let material = json!({
        "emissiveFactor": [1, 1, 1],
        "emissiveTexture": transformed(json!({ "scale": [2, 3] })),
        "pbrMetallicRoughness": { "baseColorTexture": transformed(json!({ "rotation": 0.5, "offset": [0.25, 0] })) },
    });
    let input = with_materials(single(painted(square(), 0)), &[material]);
    let (output, _) = run_for(&input, "godot");
    assert!(!output.uses("KHR_texture_transform"));
    assert_eq!(
        [&base_color(&output["materials"][0])["texCoord"], &output["materials"][0]["emissiveTexture"]["texCoord"]],
        [&Value::Null, &json!(1)]
    );
    assert_same_scene(&Model::of(&input), &output, STEP);
}

#[test]
fn instances_become_nodes_that_keep_their_morph_animation() {
    let mut input = morphing();
    let attributes =
        json!({ "TRANSLATION": floats(&[[0.0; 3], [2.0, 0.0, 0.0]]), "SCALE": floats(&[[1.0; 3], [0.5; 3]]) });
    input["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    let (output, _) = run_for(&input, "bevy");
    assert!(!output.uses("EXT_mesh_gpu_instancing"));
    assert_same_scene(&Model::of(&input), &output, 4.0 * STEP);
}

#[test]
fn a_required_extension_becomes_optional_if_it_is_known_and_is_an_error_otherwise() {
    let requiring = |name: &str| {
        let material = json!({ "extensions": { name: {} } });
        with(single(painted(square(), 0)), json!({ "materials": [material], "extensionsRequired": [name] }))
    };
    let (output, report) = run_for(&requiring("KHR_materials_sheen"), "godot");
    assert!(output.uses("KHR_materials_sheen") && required(&output).is_empty());
    assert_eq!(codes(report.warnings()), ["no-longer-required"]);
    let error = error_with_keys(&requiring("ACME_paint"), json!({ "for": "godot" }));
    assert!(error.contains("Godot has no ACME_paint, which the model requires; --drop-unknown"), "{error}");
}

#[test]
fn plain_gltf_takes_the_fallback_that_an_author_gave_for_specular_glossiness() {
    let glossy = json!({ "diffuseTexture": { "index": 0 }, "specularFactor": [0.2, 0.2, 0.2] });
    let material = |fallback: Value| {
        let material = json!({ "pbrMetallicRoughness": fallback, "extensions": { "KHR_materials_pbrSpecularGlossiness": glossy } });
        let (output, _) = run_keys(&with_materials(single(painted(square(), 0)), &[material]), json!({ "for": "any" }));
        output["materials"][0]["pbrMetallicRoughness"]["roughnessFactor"].clone()
    };
    assert_eq!(material(json!({ "baseColorTexture": { "index": 0 }, "roughnessFactor": 0.25 })), 0.25);
    assert_ne!(material(json!({ "roughnessFactor": 0.25 })), 0.25);
}
