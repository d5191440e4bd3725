//! Verification of outputs that are wrong, which no run makes.

use gltfpack_testkit::shapes::{bump, square, with};
use gltfpack_testkit::{glb, pictures, scalars};
use serde_json::{Value, json};

use super::*;
use crate::{Codec, Destination, MeshletOptions, Origin, Report, Target, pack};

fn files(path: &str) -> io::Result<Source> {
    if path == "lamp.ies" { Ok(b"IESNA".to_vec().into()) } else { Err(io::ErrorKind::NotFound.into()) }
}

fn packed(source: &[u8], options: &Options) -> (Vec<u8>, Report) {
    let mut output = Vec::new();
    let origin = Origin::Memory { bytes: source.to_vec(), name: "test.glb", resolver: Some(&files) };
    let report = pack(origin, Destination::Stream(&mut output), options, &()).unwrap();
    (output, report)
}

/// Returns the failures of `output` as the result of a run on `source`. The run's real output has to pass.
fn failures_of(source: &[u8], output: Vec<u8>, mut options: Options) -> String {
    options.checks.verify = true;
    let (_, report) = packed(source, &options);
    let file = Source::from(source.to_vec());
    let document = gltfpack_document::read(file.clone(), &files, &InputLimits::NONE).unwrap().document;
    let models = vec![ModelFiles { role: gltfpack_optimize::options::Role::Main, main: output, sidecars: Vec::new() }];
    let mut output = Output { report, models, links: Vec::new() };
    let result = run(&mut output, Some(&Original { document, file }), &files, None, &options, &MemoryBudget::default());
    result.err().map_or(String::new(), |error| error.to_string().replace("its output fails --verify: ", ""))
}

fn single(primitive: Value, rest: Value) -> Vec<u8> {
    glb(&with(json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [primitive] }] }), rest))
}

fn simplifying(target: Target) -> Options {
    let mut options = Options::default();
    options.simplify.target = Some(target);
    options
}

#[test]
fn a_wiped_texture_fails_although_triangles_and_texels_were_to_be_reduced() {
    let scene = |contrast: f32| {
        let wave = |x: u32| (180.0 + contrast * (x as f32 / 40.0).sin()) as u8;
        let image = pictures::paint(512, 512, |x, y| [wave(x), wave(y), wave(x + y), 255]);
        let rest = json!({
            "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
            "textures": [{ "source": 0 }],
            "images": [pictures::embedded(&pictures::png_file(&image))],
        });
        single(with(bump(32), json!({ "material": 0 })), rest)
    };
    let mut options = simplifying(Target::Error);
    options.textures.color.codec = Some(Codec::Jpeg);
    assert!(failures_of(&scene(40.0), scene(0.0), options).starts_with("at rest the pictures agree to 2"));
}

#[test]
fn a_simplified_surface_is_held_to_the_error_that_was_asked_for() {
    let source = single(bump(32), json!({}));
    let mut options = simplifying(Target::Ratio(0.01));
    options.simplify.error = Some(0.005);
    let lifted = single(bump(32), json!({ "nodes": [{ "mesh": 0, "translation": [0, 0, 0.011] }] }));
    assert!(failures_of(&source, lifted, options).contains("--max-distance allows 0.600%"));
}

#[test]
fn our_own_extensions_are_dropped_only_by_a_flag() {
    let plain = single(bump(4), json!({}));
    let mut options = Options::default();
    options.meshlets = Some(MeshletOptions::default());
    options.extra_indices.shadow = true;
    let (source, _) = packed(&plain, &options);
    let with_flags = |drop_derived: bool, drop_meshlets: bool| {
        let mut options = Options::default();
        options.drop_derived = drop_derived;
        options.drop_meshlets = drop_meshlets;
        failures_of(&source, plain.clone(), options)
    };
    assert_eq!(with_flags(false, false), "GPRS_extra_indices is lost; GPRS_meshlets is lost");
    assert_eq!(with_flags(false, true), "GPRS_extra_indices is lost");
    assert_eq!(with_flags(true, false), "");
}

#[test]
fn a_declaration_is_dropped_only_by_a_flag() {
    let source = single(square(), json!({ "extensionsUsed": ["X_convention"] }));
    let plain = single(square(), json!({}));
    assert_eq!(failures_of(&source, plain.clone(), Options::default()), "X_convention is lost");
    let mut options = Options::default();
    options.drop_unknown = true;
    assert_eq!(failures_of(&source, plain, options), "");
}

#[test]
fn a_file_that_an_extension_names_must_be_in_the_output() {
    let lights = json!({ "extensions": { "EXT_lights_ies": { "lights": [{ "uri": "lamp.ies" }] } } });
    let source = single(square(), lights);
    let failures = failures_of(&source, source.clone(), Options::default());
    assert!(failures.starts_with("referenced files are missing: lamp.ies (EXT_lights_ies)"), "{failures}");
}

#[test]
fn stored_values_are_not_rounded() {
    let in_json = |x: f64| single(square(), json!({ "extensions": { "CESIUM_RTC": { "center": [x, 0, 0] } } }));
    let in_material = |ior: f64| {
        let materials = json!({ "materials": [{ "extensions": { "KHR_materials_ior": { "ior": ior } } }] });
        single(with(square(), json!({ "material": 0 })), materials)
    };
    let in_attribute = |id: f64| {
        let primitive = json!({
            "attributes": { "_FEATURE_ID_0": scalars(&[id as f32; 4]) },
            "extensions": { "EXT_mesh_features": { "featureIds": [{ "featureCount": 1, "attribute": 0 }] } },
        });
        single(with(square(), primitive), json!({}))
    };
    // The data of the first accessor is in the first view.
    let in_view = |height: f64| {
        let class = json!({ "properties": { "height": { "type": "SCALAR", "componentType": "FLOAT32" } } });
        let table = json!({ "class": "house", "count": 2, "properties": { "height": { "values": scalars(&[height as f32; 2]) } } });
        let metadata = json!({ "schema": { "id": "a", "classes": { "house": class } }, "propertyTables": [table] });
        glb(&json!({ "nodes": [{}], "extensions": { "EXT_structural_metadata": metadata } }))
    };
    let cases: [(&dyn Fn(f64) -> _, _); 4] = [
        (&in_json, "CESIUM_RTC"),
        (&in_material, "KHR_materials_ior"),
        (&in_attribute, "_FEATURE_ID_0"),
        (&in_view, "EXT_structural_metadata"),
    ];
    for (scene, name) in cases {
        let failures = failures_of(&scene(1025.0), scene(1024.0), Options::default());
        assert!(failures.ends_with(&format!("the values of {name} have changed")), "{failures}");
    }
}

#[test]
fn a_point_cloud_may_be_thinned_out_but_not_lost() {
    let cloud = with(bump(64), json!({ "mode": 0, "indices": null }));
    let nothing = glb(&json!({ "nodes": [{}] }));
    let failures = failures_of(&single(cloud, json!({})), nothing, simplifying(Target::Ratio(0.1)));
    assert!(failures.starts_with("at rest the surfaces are 100.000%"), "{failures}");
}
