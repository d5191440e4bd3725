//! Converting materials, and choosing a variant.

use crate::support::*;

fn specular_glossiness(properties: Value) -> Value {
    json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": properties } })
}

/// Returns a square whose glossiness is 1 on the left, and 0.2 on the right.
fn glossy_gold() -> Value {
    let specular = pictures::paint(8, 8, |x, _| [255, 200, 80, if x < 4 { 255 } else { 51 }]);
    let material = specular_glossiness(
        json!({ "diffuseFactor": [0, 0, 0, 1], "glossinessFactor": 0.5, "specularGlossinessTexture": { "index": 0 } }),
    );
    gallery(&[material], &[image_of(&specular)])
}

fn texels(model: &Model, info: &Value) -> [[u8; 4]; 2] {
    let picture = pictures::picture(file_of(model, info).0);
    [0, 7].map(|x| picture.get_pixel(x, 0).0)
}

#[test]
fn specular_glossiness_factors_become_a_tinted_dielectric() {
    let material = specular_glossiness(
        json!({ "diffuseFactor": [0.5, 0, 0, 1], "specularFactor": [0.25, 0.5, 1], "glossinessFactor": 0.75 }),
    );
    let input = with(single(painted(square(), 0)), json!({ "materials": [material] }));
    let expected = json!({
        "pbrMetallicRoughness": { "baseColorFactor": [0.5, 0, 0, 1], "metallicFactor": 0, "roughnessFactor": 0.25 },
        "extensions": { "KHR_materials_specular": { "specularColorFactor": [0.25, 0.5, 1] }, "KHR_materials_ior": { "ior": 1000 } },
    });
    assert_eq!(run_keys(&input, json!({ "metal-rough": true })).0["materials"][0], expected);
    assert_eq!(run_keys(&input, json!({ "for": "three" })).0["materials"][0], expected);
    assert!(run_keys(&input, json!({ "for": "playcanvas" })).0.uses("KHR_materials_pbrSpecularGlossiness"));
}

#[test]
fn glossiness_in_alpha_becomes_a_roughness_texture() {
    let (output, _) = run_keys(&glossy_gold(), json!({ "metal-rough": true }));
    let material = &output["materials"][0];
    assert_eq!(
        texels(&output, &material["pbrMetallicRoughness"]["metallicRoughnessTexture"]).map(|texel| texel[1]),
        [128, 229]
    );
    assert_eq!(
        texels(&output, &material["extensions"]["KHR_materials_specular"]["specularColorTexture"])[0],
        [255, 200, 80, 255]
    );
}

#[test]
fn a_viewer_without_material_extensions_gets_a_metal() {
    let (output, _) = run_keys(&glossy_gold(), json!({ "for": "any" }));
    let workflow = &output["materials"][0]["pbrMetallicRoughness"];
    assert!(output["extensionsUsed"].is_null() && output.count("images") == 2);
    assert_eq!(texels(&output, &workflow["baseColorTexture"])[0], [255, 200, 80, 255]);
    assert_eq!(texels(&output, &workflow["metallicRoughnessTexture"]), [[255, 128, 255, 255], [255, 229, 255, 255]]);
}

#[test]
fn unlit_materials_lose_what_only_lighting_needs() {
    let lit = with(
        textured(json!({})),
        json!({ "normalTexture": { "index": 1 }, "extensions": { "KHR_materials_sheen": {} } }),
    );
    let baked = with(red(0.0), json!({ "emissiveFactor": [1, 1, 1], "emissiveTexture": { "index": 2 } }));
    let mut input = with_three_textures(gallery(&[lit, baked], &[]));
    input["meshes"][0]["primitives"].as_array_mut().unwrap().push(bump(2));
    let (output, _) = run_keys(&input, json!({ "unlit": true, "keep-named-materials": true }));
    let materials = list(&output["materials"]);
    assert!(
        materials.len() == 3
            && materials.iter().all(|material| material["extensions"] == json!({ "KHR_materials_unlit": {} }))
    );
    assert_eq!([0, 1].map(|index| image_side(&output, &base_color(&materials[index])["index"])), [4, 12]);
    assert!(
        output.count("images") == 2
            && output.primitives().iter().all(|primitive| primitive["attributes"]["NORMAL"].is_null())
    );
}

#[test]
fn one_variant_becomes_the_default_and_the_others_go() {
    let mappings = json!({ "mappings": [{ "material": 1, "variants": [0] }, { "material": 2, "variants": [1] }] });
    let primitive = with(painted(square(), 0), json!({ "extensions": { "KHR_materials_variants": mappings } }));
    let variants = json!({ "KHR_materials_variants": { "variants": [{ "name": "Dark" }, { "name": "Light" }] } });
    let materials = [0.0, 0.25, 0.75].map(|level| with(red(level), json!({ "name": level.to_string() })));
    let input = with(single(primitive), json!({ "materials": materials, "extensions": variants }));
    let (output, _) = run_keys(&input, json!({ "variant": "light", "keep-named-materials": true }));
    assert!(output["materials"] == json!([materials[2]]) && !output.uses("KHR_materials_variants"));
    assert!(error_with_keys(&input, json!({ "variant": "Blue" })).ends_with(r#"the model has "Dark", "Light""#));
    assert_eq!(codes(run_keys(&single(square()), json!({ "variant": "Dark" })).1.warnings()), ["no-variants"]);
}

#[test]
fn an_emissive_cut_out_keeps_its_holes() {
    let mut cut_out =
        with(red(0.0), json!({ "alphaMode": "MASK", "emissiveFactor": [1, 1, 1], "emissiveTexture": { "index": 2 } }));
    cut_out["pbrMetallicRoughness"]["baseColorTexture"] = json!({ "index": 0 });
    let (output, _) = run_keys(&with_three_textures(gallery(&[cut_out], &[])), json!({ "unlit": true }));
    assert_eq!(output.count("images"), 2);
}
