//! Checking what extensions and viewers require of a file.

use gltfpack_pipeline::ComparisonLimits;

use super::{between, faults};
use crate::support::*;

fn ktx2() -> Vec<u8> {
    let (output, _) = run(&gallery(&[textured(json!({}))], &[image_of(&pictures::photo(64, 64))]), |options| {
        encode_as(options, Codec::Uastc);
    });
    file_of(&output, base_color(&output["materials"][0])).0.to_vec()
}

#[test]
fn a_declared_single_root_must_remain_single() {
    let declared = json!({ "extensionsUsed": ["GODOT_single_root"] });
    let scene = |nodes: Value| with(single(square()), json!({ "nodes": nodes }));
    let source = with(scene(json!([{ "children": [1] }, { "mesh": 0, "translation": [1, 0, 0] }])), declared.clone());
    for nodes in
        [json!([{}, { "mesh": 0, "translation": [1, 0, 0] }]), json!([{ "mesh": 0, "translation": [1, 0, 0] }])]
    {
        assert_eq!(faults(&source, &scene(nodes.clone())), "");
        assert!(faults(&source, &with(scene(nodes), declared.clone())).starts_with("it declares GODOT_single_root"));
    }
}

#[test]
fn an_extension_stays_on_its_node() {
    let instancing = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": floats(&[[0.0; 3]]) } } });
    let features = json!({ "EXT_instance_features": { "featureIds": [{ "featureCount": 1 }] } });
    let scene = |nodes: Value| with(single(square()), json!({ "nodes": nodes }));
    let together = scene(json!([{ "mesh": 0, "extensions": with(instancing.clone(), features.clone()) }]));
    let apart = scene(json!([{ "children": [1], "extensions": features }, { "mesh": 0, "extensions": instancing }]));
    assert_eq!(faults(&together, &apart), "EXT_instance_features is not on the node with EXT_mesh_gpu_instancing");

    let speaker =
        |height: f64| scene(json!([{ "mesh": 0 }, { "translation": [0, height, 0], "extensions": { "X_sound": {} } }]));
    assert_eq!(faults(&speaker(1.0), &speaker(0.0)), "extensions are on nodes in other places: X_sound");
}

#[test]
fn accessors_that_an_extension_fills_stay_without_data() {
    let scene = |positions: Value, rest: Value| {
        let primitive = json!({ "attributes": { "POSITION": positions }, "mode": 0, "extensions": { "X_codec": {} } });
        with(single(primitive), rest)
    };
    let placeholder = |max: u32| {
        let bounds = json!({ "min": [0, 0, 0], "max": [max, max, max] });
        scene(
            json!(0),
            json!({ "accessors": [with(json!({ "type": "VEC3", "componentType": 5126, "count": 2 }), bounds)] }),
        )
    };
    assert_eq!(faults(&placeholder(9), &placeholder(9)), "");
    for damaged in [placeholder(0), scene(floats(&[[0.0; 3]; 2]), json!({}))] {
        assert!(faults(&placeholder(9), &damaged).starts_with("accessors that X_codec fills in"));
    }
}

#[test]
fn a_pointer_keeps_its_target() {
    let pointer = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset";
    let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
    let sampler = json!({ "input": scalars(&[0.0, 1.0]), "output": floats(&[[0.0; 2], [1.0; 2]]) });
    let animations =
        json!({ "animations": [{ "samplers": [sampler], "channels": [{ "sampler": 0, "target": target }] }] });
    let scene = |info: Value| with(gallery(&[textured(info)], &[png(16, [0; 3])]), animations.clone());
    let source = scene(json!({ "extensions": { "KHR_texture_transform": {} } }));
    assert!(faults(&source, &scene(json!({}))).contains("animation pointers or their targets are lost"));
}

#[test]
fn a_vrm_thumbnail_must_be_png_or_jpeg() {
    let avatars =
        [json!({ "VRMC_vrm": { "meta": { "thumbnailImage": 0 } } }), json!({ "VRM": { "meta": { "texture": 0 } } })];
    let images = [png(16, [0; 3]), pictures::embedded(&ktx2())];
    for avatar in avatars {
        let [source, damaged] = images.each_ref().map(|image| {
            with(single(square()), json!({ "extensions": avatar, "textures": [{ "source": 0 }], "images": [image] }))
        });
        assert_eq!(faults(&source, &damaged), "the thumbnail of the VRM is not a PNG or a JPEG");
    }
}

#[test]
fn a_new_ktx2_needs_key_value_data() {
    let scene = |file: &[u8]| with(single(square()), json!({ "images": [pictures::embedded(file)] }));
    let intact = ktx2();
    let mut stripped = intact.clone();
    stripped[56..64].fill(0);
    assert_eq!(faults(&single(square()), &scene(&intact)), "");
    assert!(faults(&single(square()), &scene(&stripped)).starts_with("KTX2 images have no key/value data"));
    assert_eq!(faults(&scene(&stripped), &scene(&stripped)), "");
}

#[test]
fn the_chunks_of_a_glb_with_metadata_end_on_8_bytes() {
    let source =
        with(single(square()), json!({ "extensions": { "EXT_structural_metadata": { "schema": { "id": "a" } } } }));
    let aligned = run(&source, |_| {}).0.bytes;
    assert_eq!(between(&glb(&source), &aligned).faults(ComparisonLimits::default()), [""; 0]);

    let word = |i: usize| u32::from_le_bytes(aligned[i..i + 4].try_into().unwrap());
    let mut shifted = aligned.clone();
    shifted.splice(20..20, *b"    ");
    [8, 12].into_iter().for_each(|i| shifted[i..i + 4].copy_from_slice(&(word(i) + 4).to_le_bytes()));
    assert!(between(&glb(&source), &shifted).faults(ComparisonLimits::default())[0].contains("not padded to 8 bytes"));
}

#[test]
fn a_new_declaration_needs_an_object_with_that_extension() {
    let plain = single(square());
    let declared = with(plain.clone(), json!({ "extensionsUsed": ["values", "KHR_materials_ior"] }));
    assert_eq!(faults(&plain, &declared), "it declares extensions that no object has: KHR_materials_ior, values");
    assert_eq!(faults(&declared, &declared), "");
    assert_eq!(faults(&plain, &with(plain.clone(), json!({ "extensions": { "X_own": {} } }))), "");
}

#[test]
fn a_declaration_may_be_added_for_an_extension_inside_another() {
    let nested = json!({ "extensions": { "X_outer": { "part": { "extensions": { "X_inner": {} } } } } });
    let declared = run(&with(single(square()), nested), |_| {}).0.bytes;
    let mut undeclared = declared.clone();
    let i = declared.windows(14).position(|key| key == b"extensionsUsed").unwrap();
    undeclared[i] = b'_';
    assert_eq!(between(&undeclared, &declared).defects, [""; 0]);
}
