//! The defaults, the warnings and the serde form of the options.

use std::collections::BTreeMap;

use gltfpack_pipeline::{Destination, ErrorKind, Level, Options, Origin, Preset, Target, pack, pack_bytes};
use gltfpack_testkit::Model;
use serde_json::json;

use crate::model;

fn extensions_of(name: &str, options: &Options) -> String {
    let mut files = BTreeMap::new();
    let origin = Origin::Memory { bytes: model(json!({})), name: "in", resolver: None };
    pack(origin, Destination::Memory { name, files: &mut files }, options, &()).unwrap();
    Model::new(files.remove(name).unwrap())["extensionsUsed"].to_string()
}

#[test]
fn a_vrm_is_quantized_and_compressed_only_on_request() {
    let packing = |name: &str, change: fn(&mut Options)| {
        let mut options = Options::default();
        change(&mut options);
        let extensions = extensions_of(name, &options);
        ["KHR_mesh_quantization", "EXT_meshopt_compression"].map(|name| extensions.contains(name))
    };
    assert_eq!(packing("a.glb", |_| {}), [true, true]);
    assert_eq!(packing("a.glb", |options| options.quantization.enabled = false), [false, false]);
    assert_eq!(packing("a.vrm", |_| {}), [false, false]);
    assert_eq!(packing("a.vrm", |options| options.quantization.position_bits = Some(12)), [true, false]);
    assert_eq!(packing("a.vrm", |options| options.compression.level = Level::Basic), [true, true]);
}

#[test]
fn an_option_without_effect_gets_one_warning() {
    let mut options = Options::default();
    options.simplify.permissive = true;
    let (_, report) = pack_bytes(model(json!({})), &options).unwrap();
    assert_eq!(
        Vec::from_iter(report.warnings().iter().map(|warning| (&*warning.code, warning.count))),
        [("options", 1)]
    );
}

#[test]
fn a_number_that_is_not_finite_is_refused() {
    let mut options = Options::default();
    options.simplify.target = Some(Target::Ratio(f32::NAN));
    assert_eq!(pack_bytes(model(json!({})), &options).unwrap_err().kind(), ErrorKind::InvalidOptions);
}

#[test]
fn only_what_differs_from_the_defaults_is_serialized() {
    assert_eq!(serde_json::to_value(Options::default()).unwrap(), json!({}));
    let mut options = Options::preset(Preset::Web);
    options.simplify.target = Some(Target::Ratio(0.1));
    let expected = json!({
        "compress-more": true,
        "target-psnr": 40,
        "gpu-memory-budget": "128000000B",
        "never-larger": true,
        "simplify": 0.1,
        "keep-named-nodes": true,
        "keep-named-materials": true,
        "keep-extras": true,
    });
    assert_eq!(serde_json::to_value(&options).unwrap(), expected);
}

#[test]
fn a_value_without_a_key_is_not_dropped_in_silence() {
    let mut options = Options::default();
    options.textures.basis_encoder = gltfpack_pipeline::BasisEncoder::Thorough;
    assert!(serde_json::to_string(&options).unwrap_err().to_string().contains("no key"));
}

#[test]
fn unknown_keys_and_wrong_values_are_errors() {
    for (text, message) in [
        (r#"{ "compress_more": true }"#, "unknown key \"compress_more\"; did you mean compress-more?"),
        (r#"{ "threads": 2 }"#, "unknown key \"threads\""),
        (r#"{ "verify": "yes" }"#, "verify: expected true or false"),
        (r#"{ "simplify": 50 }"#, "use 0.5"),
        (r#"{ "simplify": null }"#, "simplify: expected a number or a string"),
        (r#"{ "preset": "tiny" }"#, "expected one of web"),
        ("[]", "expected a map"),
    ] {
        let error = serde_json::from_str::<Options>(text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
