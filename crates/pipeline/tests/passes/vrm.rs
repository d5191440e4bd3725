//! VRM avatars. Every link in their extensions must reach the same object as in the source, and the rest is optimized.

use crate::support::*;

/// Returns an avatar with bones, a hair chain, a face with two morph targets, unlit materials, three textures and some
/// unused objects.
fn avatar(extensions: Value, material: Value) -> Value {
    let targets = [0.1, 0.2].map(|lift| json!({ "POSITION": floats(&[[0.0, lift, 0.0]; 4]) }));
    let face = mesh(with(painted(square(), 1), json!({ "targets": targets })));
    let skin = with(textured(json!({ "index": 1 })), json!({ "extensions": { "KHR_materials_unlit": {} } }));
    with_three_textures(json!({
        "scenes": [{ "nodes": [1, 4, 6, 7] }],
        "nodes": [
            { "name": "unused" },
            { "name": "hips", "children": [2], "translation": [0, 1, 0] },
            { "name": "head", "children": [3], "translation": [0, 0.5, 0] },
            { "name": "hair", "children": [5], "translation": [0, 0.1, 0] },
            { "name": "face", "mesh": 1 },
            { "name": "tip", "mesh": 2, "translation": [0, 0.1, 0] },
            { "name": "left shoe", "mesh": 3, "translation": [-2, 0, 0] },
            { "name": "right shoe", "mesh": 4, "translation": [2, 0, 0] },
        ],
        "meshes": [
            mesh(square()),
            with(face, json!({ "name": "lips" })),
            mesh(painted(bump(2), 2)),
            mesh(painted(bump(3), 2)),
            mesh(painted(bump(4), 2)),
        ],
        "materials": [
            with(red(0.1), json!({ "name": "spare" })),
            with(with(skin, json!({ "name": "skin" })), material),
            with(red(0.5), json!({ "name": "leather" })),
        ],
        "extensions": extensions,
    }))
}

fn version_0() -> Value {
    let toon = json!({ "_MainTex": 1, "_ShadeTexture": 2, "_DetailMask": -1 });
    let vrm = json!({ "VRM": {
        "meta": { "texture": -1 },
        "humanoid": { "humanBones": [{ "bone": "hips", "node": 1 }, { "bone": "head", "node": 2 }] },
        "firstPerson": { "firstPersonBone": 2, "meshAnnotations": [{ "mesh": 1 }] },
        "blendShapeMaster": { "blendShapeGroups": [{ "binds": [{ "mesh": 1, "index": 1, "weight": 100 }] }] },
        "secondaryAnimation": { "boneGroups": [{ "bones": [3], "center": -1 }], "colliderGroups": [{ "node": 2 }] },
        "materialProperties": [
            { "name": "spare", "shader": "VRM/MToon", "textureProperties": { "_MainTex": 0 } },
            { "name": "skin", "shader": "VRM/MToon", "textureProperties": toon },
            { "name": "leather", "shader": "VRM_USE_GLTFSHADER", "floatProperties": { "_Gloss": 0.10000000149 } },
        ],
    } });
    avatar(vrm, json!({}))
}

fn version_1() -> Value {
    let smile = json!({
        "morphTargetBinds": [{ "node": 4, "index": 1, "weight": 1 }],
        "materialColorBinds": [{ "material": 1 }],
        "textureTransformBinds": [{ "material": 2 }],
    });
    let vrm = json!({
        "VRMC_vrm": {
            "humanoid": { "humanBones": { "hips": { "node": 1 }, "head": { "node": 2 } } },
            "firstPerson": { "meshAnnotations": [{ "node": 4, "type": "auto" }] },
            "expressions": { "preset": { "happy": smile }, "custom": { "extensions": smile } },
        },
        "VRMC_springBone": {
            "springs": [{ "joints": [{ "node": 3 }, { "node": 5 }], "center": 1 }],
            "colliders": [{ "node": 2, "extensions": { "VRMC_springBone_extended_collider": { "radius": 1 } } }],
        },
    });
    let toon = json!({ "extensions": { "VRMC_materials_mtoon": { "shadeMultiplyTexture": { "index": 2 } } } });
    let mut input = avatar(vrm, toon);
    input["nodes"][2]["extensions"] = json!({ "VRMC_node_constraint": { "constraint": { "aim": { "source": 4 } } } });
    input["extensionsUsed"] = json!(["VRMC_vrm"]);
    input
}

/// Packs an avatar in several ways and checks its links. Each link is the name of a top-level array and a JSON pointer.
fn outputs_with_links(input: &Value, links: &[(&str, &str)]) -> [Model; 2] {
    let source = Model::of(input);
    let (merged, report) = run(input, |options| {
        options.copies.merge = true;
        options.copies.instance = true;
    });
    assert!(codes(report.notes()).iter().all(|code| !code.starts_with("unknown")), "{:?}", report.notes());
    [survives(input, STEP), merged].map(|output| {
        for (kind, pointer) in links {
            let [before, after] =
                [&source, &output].map(|model| model.follow(kind, model.json.pointer(pointer).unwrap()));
            assert!(before["name"].is_string() && before["name"] == after["name"], "{pointer}");
            assert_eq!(before["translation"], after["translation"], "{pointer}");
        }
        let face = output.primitives().into_iter().find(|primitive| primitive.get("targets").is_some()).unwrap();
        assert_eq!(attribute_names(face), ["NORMAL", "POSITION", "TEXCOORD_0"], "MToon is lit");
        assert!(output.values(&face["attributes"]["TEXCOORD_0"]).contains(&vec![1.0, 1.0]));
        assert!(!output.uses("KHR_texture_transform"));

        // The shoes are merged and quantized, and the unused objects are gone.
        assert_eq!((draw_calls(&output), output.count("materials"), output.count("images")), (3, 2, 2));
        assert!(output.uses("KHR_mesh_quantization") && !output.json.to_string().contains("unused"));
        output
    })
}

#[test]
fn vrm_0_is_optimized_and_keeps_its_links() {
    let links = [
        ("nodes", "/extensions/VRM/humanoid/humanBones/0/node"),
        ("nodes", "/extensions/VRM/humanoid/humanBones/1/node"),
        ("nodes", "/extensions/VRM/firstPerson/firstPersonBone"),
        ("meshes", "/extensions/VRM/firstPerson/meshAnnotations/0/mesh"),
        ("meshes", "/extensions/VRM/blendShapeMaster/blendShapeGroups/0/binds/0/mesh"),
        ("nodes", "/extensions/VRM/secondaryAnimation/boneGroups/0/bones/0"),
        ("nodes", "/extensions/VRM/secondaryAnimation/colliderGroups/0/node"),
    ];
    let input = version_0();
    for output in outputs_with_links(&input, &links) {
        let vrm = &output["extensions"]["VRM"];
        let names = |items: &Value| Vec::from_iter(list(items).iter().map(|item| item["name"].clone()));
        assert_eq!(names(&vrm["materialProperties"]), names(&output["materials"]));
        let toon = &vrm["materialProperties"][0]["textureProperties"];
        assert_eq!([&toon["_MainTex"], &toon["_ShadeTexture"]].map(|texture| image_side(&output, texture)), [8, 12]);
        assert_eq!(vrm["materialProperties"][1], input["extensions"]["VRM"]["materialProperties"][2]);
        assert_eq!([&toon["_DetailMask"], &vrm["meta"]["texture"]], [-1, -1]);
        assert!(!output.json.to_string().contains("VRM."));

        // No link refers to the tip of the hair, but it is part of the spring chain, and a new child would change its
        // motion.
        let tip = output.follow("nodes", &output.named("nodes", "hair")["children"][0]);
        assert!(tip["name"] == "tip" && tip["mesh"].is_number() && tip["children"].is_null(), "{tip}");
    }
}

#[test]
fn vrm_1_is_optimized_and_keeps_its_links() {
    let links = [
        ("nodes", "/extensions/VRMC_vrm/humanoid/humanBones/hips/node"),
        ("nodes", "/extensions/VRMC_vrm/humanoid/humanBones/head/node"),
        ("nodes", "/extensions/VRMC_vrm/firstPerson/meshAnnotations/0/node"),
        ("nodes", "/extensions/VRMC_vrm/expressions/preset/happy/morphTargetBinds/0/node"),
        ("nodes", "/extensions/VRMC_vrm/expressions/custom/extensions/morphTargetBinds/0/node"),
        ("materials", "/extensions/VRMC_vrm/expressions/preset/happy/materialColorBinds/0/material"),
        ("materials", "/extensions/VRMC_vrm/expressions/preset/happy/textureTransformBinds/0/material"),
        ("nodes", "/extensions/VRMC_springBone/springs/0/joints/0/node"),
        ("nodes", "/extensions/VRMC_springBone/springs/0/joints/1/node"),
        ("nodes", "/extensions/VRMC_springBone/springs/0/center"),
        ("nodes", "/extensions/VRMC_springBone/colliders/0/node"),
    ];
    let mut input = version_1();
    input["extensions"]["VRMC_vrm"]["humanoid"]["humanBones"]["jaw"] = json!({ "node": -1 });
    for output in outputs_with_links(&input, &links) {
        let toon = &output.named("materials", "skin")["extensions"]["VRMC_materials_mtoon"];
        assert_eq!(image_side(&output, &toon["shadeMultiplyTexture"]["index"]), 12);
        let aim = &output.named("nodes", "head")["extensions"]["VRMC_node_constraint"]["constraint"]["aim"];
        let face = output.follow("nodes", &aim["source"]);
        let targets = &output.follow("meshes", &face["mesh"])["primitives"][0]["targets"];
        assert!((output.values(&targets[1]["POSITION"])[0][1] - 0.2).abs() < STEP);
    }
}

#[test]
fn dropping_unknown_extensions_keeps_vrm() {
    for (input, name) in [(version_0(), "VRM"), (version_1(), "VRMC_vrm")] {
        assert!(run(&input, |options| options.drop_unknown = true).0["extensions"][name]["humanoid"].is_object());
    }
}

#[test]
fn a_dangling_vrm_link_does_not_become_valid_by_renumbering() {
    let mut input = version_0();
    input["extensions"]["VRM"]["firstPerson"]["meshAnnotations"][0]["mesh"] = 5.into();
    let (output, report) = run(&input, |_| {});
    assert_eq!(output["extensions"]["VRM"]["firstPerson"]["meshAnnotations"][0]["mesh"], -1);
    assert_eq!(codes(report.warnings()), ["dangling-link"]);
}

#[test]
fn an_outlined_mesh_gets_no_dequantization_scale() {
    let mut old = version_0();
    old["extensions"]["VRM"]["materialProperties"][2]["floatProperties"]["_OutlineWidthMode"] = 1.into();
    let mut new = version_1();
    new["materials"][2]["extensions"] = json!({ "VRMC_materials_mtoon": { "outlineWidthMode": "worldCoordinates" } });
    for input in [old, new] {
        let (output, _) = run(&input, |_| {});
        let draws_leather = |node: &&Value| {
            let mesh = node.get("mesh").map(|mesh| output.follow("meshes", mesh));
            mesh.is_some_and(|mesh| mesh["primitives"][0]["material"] == output.find("materials", "leather"))
        };
        let scales = Vec::from_iter(list(&output["nodes"]).iter().filter(draws_leather).map(|node| &node["scale"]));
        assert_eq!(scales, [&Value::Null; 3]);
    }
}

/// Returns the MIME type of a texture's image, whichever source holds it.
fn mime_type_of<'a>(model: &'a Model, texture: &Value) -> &'a str {
    file_of(model, &json!({ "index": texture })).1
}

fn with_photos(mut input: Value) -> Value {
    input["images"] = json!([32, 48, 64].map(|side| image_of(&pictures::photo(side, side))));
    input
}

#[test]
fn toon_textures_are_converted_and_not_copied() {
    let (old, _) = run(&with_photos(version_0()), |options| encode_as(options, Codec::Etc1s));
    let toon = &old["extensions"]["VRM"]["materialProperties"][0]["textureProperties"];
    assert_eq!(
        [&toon["_MainTex"], &toon["_ShadeTexture"]].map(|texture| mime_type_of(&old, texture)),
        ["image/ktx2"; 2]
    );
    assert_eq!((&toon["_MainTex"], old.count("images")), (&base_color(&old["materials"][0])["index"], 2));

    let (new, _) = run(&with_photos(version_1()), |options| encode_as(options, Codec::Etc1s));
    let toon = &new["materials"][0]["extensions"]["VRMC_materials_mtoon"];
    assert_eq!((file_of(&new, &toon["shadeMultiplyTexture"]).1, new.count("images")), ("image/ktx2", 2));
}

#[test]
fn a_thumbnail_that_a_material_samples_stays_a_png() {
    let mut old = with_photos(version_0());
    old["extensions"]["VRM"]["meta"]["texture"] = 1.into();
    let (old, _) = run(&old, |options| encode_as(options, Codec::Etc1s));
    assert_eq!(mime_type_of(&old, &old["extensions"]["VRM"]["meta"]["texture"]), "image/png");
    assert_eq!(file_of(&old, base_color(&old["materials"][0])).1, "image/ktx2");

    let mut new = with_photos(version_1());
    new["extensions"]["VRMC_vrm"]["meta"] = json!({ "thumbnailImage": 1 });
    let (new, _) = run(&new, |options| encode_as(options, Codec::Etc1s));
    let thumbnail = new.follow("images", &new["extensions"]["VRMC_vrm"]["meta"]["thumbnailImage"]);
    assert_eq!(new.view(&thumbnail["bufferView"]), pictures::png_file(&pictures::photo(48, 48)));
    assert_eq!(file_of(&new, base_color(&new["materials"][0])).1, "image/ktx2");
}

#[test]
fn morph_targets_are_sparse_without_quantization_too() {
    let mut deltas = vec![[0.0, 0.0, -0.0]; 21 * 21];
    deltas[7] = [0.0, 0.0, 0.25];
    let input = single(with(bump(20), json!({ "targets": [{ "POSITION": floats(&deltas) }] })));
    let plain = |options: &mut Options| {
        options.quantization.enabled = false;
        options.compression.level = Level::Off;
    };
    let stored = |model: &Model| {
        model.follow("accessors", &model.primitives()[0]["targets"][0]["POSITION"])["sparse"]["count"].clone()
    };
    let output = survives_with(&input, STEP, plain);
    assert_eq!(stored(&output), 1);
    let (again, _) = try_pack(&output.bytes, &options(|options| options.keep.data = true)).unwrap();
    assert_eq!(stored(&again), 1);
}

#[test]
fn an_avatar_animation_keeps_its_bones_and_its_weights() {
    let weights = floats(&[[0.0; 3], [0.50001, 0.0, 0.0], [1.0, 0.0, 0.0]]);
    let input = json!({
        "nodes": [{ "name": "hips", "children": [1] }, { "name": "head", "translation": [0, 100, 0] }, { "name": "joy" }],
        "animations": [clip(&[(2, "translation", &[0.0, 1.0, 2.0], weights)])],
        "extensions": { "VRMC_vrm_animation": {
            "humanoid": { "humanBones": { "hips": { "node": 0 }, "head": { "node": 1 } } },
            "expressions": { "preset": { "happy": { "node": 2 } } },
        } },
    });
    let (output, _) = run(&input, |_| {});
    assert_eq!([&output["nodes"], &output["extensions"]], [&input["nodes"], &input["extensions"]]);
    assert_eq!(output.values(&output["animations"][0]["samplers"][0]["output"])[1][0], f64::from(0.50001f32));
}
