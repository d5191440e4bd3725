//! Avatars. Each link of their extensions must lead to the same object as in the source.

use crate::support::*;

/// Bones, a face with two targets, twin materials, and a texture that only the extensions use.
fn avatar(extensions: Value, material: Value) -> Value {
    let targets = [0.1, 0.2].map(|lift| json!({ "POSITION": floats(&[[0.0, lift, 0.0]; 4]) }));
    with_three_textures(json!({
        "scenes": [{ "nodes": [1, 4] }],
        "nodes": [
            { "name": "unused" },
            { "name": "hips", "children": [2], "translation": [0, 1, 0] },
            { "name": "head", "children": [3], "translation": [0, 0.5, 0] },
            { "name": "hair", "translation": [0, 0.1, 0] },
            { "name": "face", "mesh": 1 },
        ],
        "meshes": [mesh(square()), with(mesh(with(painted(square(), 1), json!({ "targets": targets }))), json!({ "name": "lips" }))],
        "materials": [with(red(0.5), json!({ "name": "twin" })), with(with(red(0.5), json!({ "name": "skin" })), material)],
        "extensions": extensions,
    }))
}

/// `links` are the list and the pointer of each.
fn assert_resolves(sketch: &Value, links: &[(&str, &str)], texture: &str) {
    let source = Model::of(sketch);
    for output in [survives(sketch, STEP), run(sketch, |to| (to.copies.merge, to.copies.instance) = (true, true)).0] {
        for (kind, pointer) in links {
            let [before, after] =
                [&source, &output].map(|model| model.follow(kind, model.json.pointer(pointer).unwrap()));
            assert!(before["name"].is_string() && before["name"] == after["name"], "{pointer}");
            assert_eq!((&before["translation"], &before["mesh"]), (&after["translation"], &after["mesh"]), "{pointer}");
        }
        assert_eq!(image_side(&output, output.json.pointer(texture).unwrap()), 12);
        let face = &output.named("meshes", "lips")["primitives"][0];
        assert!((output.values(&face["targets"][1]["POSITION"])[0][1] - 0.2).abs() < STEP);
        assert!(output.values(&face["attributes"]["TEXCOORD_0"]).contains(&vec![1.0, 1.0]));
    }
}

#[test]
fn vrm_0_stays_whole() {
    let vrm = json!({ "VRM": {
        "humanoid": { "humanBones": [{ "bone": "hips", "node": 1 }, { "bone": "head", "node": 2 }] },
        "blendShapeMaster": { "blendShapeGroups": [{ "binds": [{ "mesh": 1, "index": 1, "weight": 100 }] }] },
        "secondaryAnimation": { "boneGroups": [{ "bones": [3] }], "colliderGroups": [{ "node": 2 }] },
        "materialProperties": [{ "name": "twin" }, { "name": "skin", "textureProperties": { "_ShadeTexture": 2 } }],
    } });
    let links = [
        ("nodes", "/extensions/VRM/humanoid/humanBones/0/node"),
        ("nodes", "/extensions/VRM/humanoid/humanBones/1/node"),
        ("meshes", "/extensions/VRM/blendShapeMaster/blendShapeGroups/0/binds/0/mesh"),
        ("nodes", "/extensions/VRM/secondaryAnimation/boneGroups/0/bones/0"),
        ("nodes", "/extensions/VRM/secondaryAnimation/colliderGroups/0/node"),
        ("materials", "/meshes/1/primitives/0/material"),
    ];
    assert_resolves(
        &avatar(vrm, json!({})),
        &links,
        "/extensions/VRM/materialProperties/1/textureProperties/_ShadeTexture",
    );
}

#[test]
fn vrm_1_stays_whole() {
    let smile = json!({ "morphTargetBinds": [{ "node": 4, "index": 1, "weight": 1 }], "materialColorBinds": [{ "material": 1 }] });
    let vrm = json!({
        "VRMC_vrm": {
            "humanoid": { "humanBones": { "hips": { "node": 1 }, "head": { "node": 2 } } },
            "expressions": { "preset": { "happy": smile } },
        },
        "VRMC_springBone": { "springs": [{ "joints": [{ "node": 3 }] }], "colliders": [{ "node": 2 }] },
    });
    let toon = json!({ "extensions": { "VRMC_materials_mtoon": { "shadeMultiplyTexture": { "index": 2 } } } });
    let links = [
        ("nodes", "/extensions/VRMC_vrm/humanoid/humanBones/hips/node"),
        ("nodes", "/extensions/VRMC_vrm/humanoid/humanBones/head/node"),
        ("nodes", "/extensions/VRMC_vrm/expressions/preset/happy/morphTargetBinds/0/node"),
        ("materials", "/extensions/VRMC_vrm/expressions/preset/happy/materialColorBinds/0/material"),
        ("nodes", "/extensions/VRMC_springBone/springs/0/joints/0/node"),
        ("nodes", "/extensions/VRMC_springBone/colliders/0/node"),
    ];
    assert_resolves(
        &avatar(vrm, toon),
        &links,
        "/materials/1/extensions/VRMC_materials_mtoon/shadeMultiplyTexture/index",
    );
}
