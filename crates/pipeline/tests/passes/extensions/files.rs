//! External files that extensions refer to.

use std::io;

use gltfpack_document::Source;
use gltfpack_pipeline::{Destination, Origin, Packer, Result};

use crate::support::*;

const PROFILE: &[u8] = b"IESNA:LM-63-2002\nTILT=NONE\n";

fn open(path: &str) -> io::Result<Source> {
    match path {
        "data/a lamp.ies" => Ok(PROFILE.to_vec().into()),
        "schema.json" => Ok(br#"{ "id": "town", "classes": { "extensions": {} } }"#.to_vec().into()),
        "bell.mp3" | "wood.mdl" => Ok(b"abc".to_vec().into()),
        "../private.ies" => Err(io::ErrorKind::PermissionDenied.into()),
        _ => Err(io::ErrorKind::NotFound.into()),
    }
}

/// Packs a square with an extension on the root object, and also returns that extension from the output.
fn pack(name: &str, extension: Value) -> Result<(Model, Value, Report)> {
    let bytes = glb(&with(single(square()), json!({ "extensions": { name: extension } })));
    let origin = Origin::Memory { bytes, name: "test.glb", resolver: Some(&open) };
    let mut output = Vec::new();
    let packer = Packer::new(Resources::default())?;
    let report = packer.pack(origin, Destination::Stream(&mut output), &Options::default(), &())?;
    let model = Model::new(output);
    let extension = model["extensions"][name].clone();
    Ok((model, extension, report))
}

#[test]
fn a_light_profile_is_embedded_in_a_buffer_view() {
    let remote = json!({ "uri": "https://example.com/far.ies" });
    let (output, ies, _) =
        pack("EXT_lights_ies", json!({ "lights": [remote, { "uri": "data/a%20lamp.ies" }] })).unwrap();
    let light = &ies["lights"][1];
    assert_eq!((output.view(&light["bufferView"]), light.get("uri")), (PROFILE, None));
    assert_eq!([&light["mimeType"], &ies["lights"][0]], [&json!("application/x-ies-lm-63"), &remote]);

    let (again, _) = try_pack(&output.bytes, &Options::default()).unwrap();
    assert_eq!(again.view(&again["extensions"]["EXT_lights_ies"]["lights"][1]["bufferView"]), PROFILE);
}

#[test]
fn a_material_module_keeps_the_path_that_others_import_it_by() {
    let modules = json!({ "modules": [{ "uri": "wood.mdl" }, { "uri": "mdl:///base.mdl" }] });
    let (output, mdl, report) = pack("NV_materials_mdl", modules.clone()).unwrap();
    assert_eq!(output.view(&mdl["modules"][0]["bufferView"]), b"abc");
    assert_eq!([&mdl["modules"][0]["modulePath"], &mdl["modules"][1]], [&json!("wood.mdl"), &modules["modules"][1]]);
    assert!(report.warnings().is_empty());
}

#[test]
fn a_schema_is_inlined_in_its_extension() {
    let (_, metadata, _) = pack("EXT_structural_metadata", json!({ "schemaUri": "schema.json" })).unwrap();
    assert_eq!(metadata, json!({ "schema": { "id": "town", "classes": { "extensions": {} } } }));
}

#[test]
fn a_file_of_an_unknown_extension_becomes_a_data_uri() {
    let clips = json!([{ "uri": "bell.mp3", "mimeType": "audio/mpeg" }, { "uri": "urn:acme:bell.mp3" }]);
    let (_, audio, _) = pack("ACME_audio", json!({ "clips": clips, "title": "bell.mp3" })).unwrap();
    assert_eq!(audio["clips"][0]["uri"], "data:audio/mpeg;base64,YWJj");
    assert_eq!([&audio["clips"][1], &audio["title"]], [&clips[1], &json!("bell.mp3")]);
}

#[test]
fn a_uri_may_be_in_a_list_or_be_called_a_url() {
    let named = |uri: &str| json!({ "url": uri, "loopURI": uri, "clip_url": uri, "uris": [uri], "curl": "bell.mp3" });
    let (_, audio, _) = pack("ACME_audio", named("bell.mp3")).unwrap();
    assert_eq!(audio, named("data:application/octet-stream;base64,YWJj"));
}

#[test]
fn a_missing_file_keeps_its_uri_and_a_forbidden_one_is_an_error() {
    let profile = |uri: &str| json!({ "lights": [{ "uri": uri }] });
    let (_, ies, report) = pack("EXT_lights_ies", profile("lost.ies")).unwrap();
    assert_eq!((ies, codes(report.warnings())), (profile("lost.ies"), vec!["file-missing"]));
    let error = pack("EXT_lights_ies", profile("../private.ies")).err().expect("an error").to_string();
    assert!(error.contains("EXT_lights_ies") && error.contains("private.ies"), "{error}");
}
