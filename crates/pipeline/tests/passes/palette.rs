//! Merging untextured materials into palette textures.

use crate::support::pictures::picture;
use crate::support::*;

#[test]
fn each_surface_samples_its_own_texel() {
    let material = |i: u32| {
        let factors = json!({ "baseColorFactor": [1, i as f64 / 8.0, 0, 1], "roughnessFactor": i as f64 / 5.0 });
        json!({ "pbrMetallicRoughness": factors })
    };
    let gltf = gallery(&Vec::from_iter((0..5).map(material)), &[]);
    for is_quantized in [true, false] {
        let (output, _) = run(&gltf, |options| {
            options.textures.palette = true;
            options.quantization.enabled = is_quantized;
        });
        assert_eq!((draw_calls(&output), output.count("materials"), output.count("images")), (1, 1, 2));
        let pbr = &output["materials"][0]["pbrMetallicRoughness"];
        let [colors, surfaces] =
            ["baseColorTexture", "metallicRoughnessTexture"].map(|slot| picture(file_of(&output, &pbr[slot]).0));
        assert!(pbr["baseColorFactor"].is_null() && pbr["roughnessFactor"].is_null());

        for corner in output.draw(Pose::Rest).iter().flat_map(|element| &element.corners) {
            let i = (corner.position.x / 2.0 + 0.1) as usize;
            let texel =
                ((corner.uv.x * f64::from(colors.width())) as u32, (corner.uv.y * f64::from(colors.height())) as u32);
            assert_eq!(colors[texel].0, [255, [0, 99, 137, 165, 188][i], 0, 255]);
            assert_eq!(surfaces[texel].0[1..3], [51 * i as u8, 255]);
        }
    }
}

#[test]
fn only_materials_that_are_otherwise_alike_are_merged() {
    let changed = |level, change: Value| with(red(level), change);
    let materials = [
        red(0.1),
        red(0.2),
        changed(0.3, json!({ "doubleSided": true })),
        changed(0.4, json!({ "doubleSided": true })),
        changed(0.5, json!({ "alphaMode": "BLEND" })),
        changed(0.6, json!({ "extensions": { "KHR_materials_ior": { "ior": 2 } } })),
        textured(json!({})),
    ];
    let mut gltf = gallery(&materials, &[png(8, [0; 3])]);
    // The shapes differ, since instances of one shape would stay on their own nodes.
    gltf["meshes"] = (0..materials.len()).map(|i| mesh(painted(bump(i as u32 + 1), i))).collect();
    let (output, _) = run(&gltf, |options| options.textures.palette = true);
    assert_eq!((draw_calls(&output), output.count("materials")), (5, 5));
}

#[test]
fn emission_joins_the_palette_and_kept_uvs_stay() {
    let gltf = gallery(&[json!({}), json!({ "emissiveFactor": [1, 0, 0] })], &[]);
    let (output, _) = run(&gltf, |options| {
        options.textures.palette = true;
        options.keep.attributes = true;
    });
    let material = &output["materials"][0];
    assert_eq!((&material["emissiveFactor"], &material["emissiveTexture"]["texCoord"]), (&json!([1, 1, 1]), &json!(1)));
    assert_eq!((draw_calls(&output), output.count("images")), (1, 1));
}

#[test]
fn named_materials_stay_apart_when_they_are_kept() {
    let gltf = gallery(&[with(red(0.1), json!({ "name": "a" })), with(red(0.2), json!({ "name": "b" }))], &[]);
    let (output, report) = run(&gltf, |options| {
        options.textures.palette = true;
        options.keep.named_materials = true;
    });
    assert!(output.count("materials") == 2 && codes(report.notes()).contains(&"palette-kept"));
}
