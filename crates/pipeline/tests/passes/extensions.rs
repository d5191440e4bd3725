//! Known and unknown extensions survive the passes.

mod declarations;
mod files;
mod registry;

use crate::support::*;

#[test]
fn every_material_slot_follows_its_texture() {
    let slots = [
        ("anisotropy", "anisotropyTexture"),
        ("clearcoat", "clearcoatTexture"),
        ("clearcoat", "clearcoatRoughnessTexture"),
        ("clearcoat", "clearcoatNormalTexture"),
        ("diffuse_transmission", "diffuseTransmissionTexture"),
        ("diffuse_transmission", "diffuseTransmissionColorTexture"),
        ("iridescence", "iridescenceTexture"),
        ("iridescence", "iridescenceThicknessTexture"),
        ("pbrSpecularGlossiness", "diffuseTexture"),
        ("pbrSpecularGlossiness", "specularGlossinessTexture"),
        ("sheen", "sheenColorTexture"),
        ("sheen", "sheenRoughnessTexture"),
        ("specular", "specularTexture"),
        ("specular", "specularColorTexture"),
        ("transmission", "transmissionTexture"),
        ("volume", "thicknessTexture"),
    ];
    let vendor_slots = [
        ("ADOBE_materials_clearcoat_specular", "clearcoatSpecularTexture"),
        ("ADOBE_materials_clearcoat_tint", "clearcoatTintTexture"),
        ("ADOBE_materials_thin_transparency", "transmissionTexture"),
        ("EXT_materials_bump", "bumpTexture"),
        ("MSFT_packing_normalRoughnessMetallic", "normalRoughnessMetallicTexture"),
        ("MSFT_packing_occlusionRoughnessMetallic", "normalTexture"),
        ("MSFT_packing_occlusionRoughnessMetallic", "occlusionRoughnessMetallicTexture"),
        ("MSFT_packing_occlusionRoughnessMetallic", "roughnessMetallicOcclusionTexture"),
        ("VRMC_materials_mtoon", "outlineWidthMultiplyTexture"),
        ("VRMC_materials_mtoon", "rimMultiplyTexture"),
        ("VRMC_materials_mtoon", "shadeMultiplyTexture"),
        ("VRMC_materials_mtoon", "shadingShiftTexture"),
        ("VRMC_materials_mtoon", "uvAnimationMaskTexture"),
    ];
    let khronos_slots = slots.map(|(extension, slot)| (format!("KHR_materials_{extension}"), slot));
    for (name, slot) in khronos_slots.into_iter().chain(vendor_slots.map(|(name, slot)| (name.to_owned(), slot))) {
        let input = with(
            single(painted(square(), 0)),
            json!({
                "materials": [{ "extensions": { &name: { slot: { "index": 1 } } } }],
                "textures": [{ "source": 0 }, { "source": 1 }],
                "images": [png(4, [1; 3]), png(8, [2; 3])],
            }),
        );
        let (output, _) = run(&input, |_| {});
        let texture = output.follow("textures", &output["materials"][0]["extensions"][&name][slot]["index"]);
        let image = output.view(&output.follow("images", &texture["source"])["bufferView"]);
        assert_eq!((output.count("images"), image[19]), (1, 8), "{slot}: the width in the header");
        assert!(attribute_names(output.primitives()[0]).contains(&"TEXCOORD_0"), "{slot}");
    }
}

#[test]
fn lights_and_cameras_keep_their_world_transforms() {
    let lights = json!({ "KHR_lights_punctual": { "lights": [{ "type": "point" }, { "type": "directional" }] } });
    let lens = json!({ "type": "perspective", "perspective": { "yfov": 1, "znear": 0.1 } });
    let input = json!({
        "nodes": [
            { "children": [1, 2], "rotation": [0, 0.6, 0, 0.8], "mesh": 0 },
            { "translation": [1, 2, 3], "mesh": 0, "extensions": { "KHR_lights_punctual": { "light": 1 } } },
            { "translation": [3, 2, 1], "mesh": 0, "camera": 0 },
        ],
        "meshes": [mesh(square())],
        "cameras": [lens],
        "extensions": lights,
    });
    let source = Model::of(&input);
    let output = survives(&input, STEP);
    for (before, key) in [(1, "extensions"), (2, "camera")] {
        let after = list(&output["nodes"]).iter().position(|node| node[key] == source["nodes"][before][key]).unwrap();
        assert!(output.world(after, Pose::Rest).abs_diff_eq(source.world(before, Pose::Rest), 1e-6));
    }
    assert_eq!((&output["extensions"], &output["cameras"][0]), (&lights, &lens));
}

#[test]
fn a_pointer_follows_its_material() {
    let pointer =
        json!({ "KHR_animation_pointer": { "pointer": "/materials/2/pbrMetallicRoughness/baseColorFactor" } });
    let input = json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 1 }],
        "meshes": [mesh(painted(square(), 1)), mesh(painted(bump(2), 2))],
        "materials": [red(0.1), red(0.5), red(0.5)],
        "animations": [{
            "samplers": [{ "input": scalars(&[0.0, 1.0]), "output": floats(&[[0.5, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]]) }],
            "channels": [{ "sampler": 0, "target": { "path": "pointer", "extensions": pointer } }],
        }],
    });
    let output = survives(&input, STEP);
    let is_bump = |primitive: &&Value| output.values(&primitive["indices"]).len() == 24;
    let material = &output.primitives().into_iter().find(is_bump).unwrap()["material"];
    let pointer = &output["animations"][0]["channels"][0]["target"]["extensions"]["KHR_animation_pointer"]["pointer"];
    assert_eq!(*pointer, format!("/materials/{material}/pbrMetallicRoughness/baseColorFactor"));
    assert_eq!(output.count("materials"), 2);
}

#[test]
fn a_pointer_finds_the_extras_of_the_root_and_of_a_primitive() {
    for pointer in ["/extras/glow", "/meshes/0/primitives/1/extras/glow"] {
        let extras = json!({ "extras": { "glow": 0.5 } });
        let mut fading = clip(&[(0, "pointer", &[0.0, 1.0], scalars(&[0.5, 1.0]))]);
        fading["channels"][0]["target"] =
            json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
        let input = json!({
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [square(), with(bump(2), extras.clone())] }],
            "animations": [fading],
        });
        assert_eq!(run(&with(input, extras), |_| {}).0.json.pointer(pointer), Some(&json!(0.5)), "{pointer}");
    }
}

#[test]
fn the_numbers_in_a_material_extension_are_not_rounded() {
    let extensions = json!({ "KHR_materials_ior": { "ior": 1.234567890123 } });
    let input = with(single(painted(square(), 0)), json!({ "materials": [{ "extensions": extensions }] }));
    assert_eq!(run(&input, |_| {}).0["materials"][0]["extensions"], extensions);
}

#[test]
fn accessors_that_an_unknown_extension_fills_stay_without_views() {
    let accessors = json!([
        { "type": "VEC3", "componentType": 5126, "count": 300, "min": [-10, -2, -10], "max": [10, 3, 10] },
        { "type": "VEC3", "componentType": 5126, "count": 300 },
        { "type": "VEC3", "componentType": 5126, "count": 300 },
        { "type": "SCALAR", "componentType": 5125, "count": 900 },
    ]);
    let packed = json!({ "extensions": { "ACME_compression": { "stream": 0 } } });
    let primitive = json!({ "attributes": { "POSITION": 0, "_SCALE": 1, "NORMAL": 2 }, "indices": 3 });
    let on_primitive = single(with(primitive.clone(), packed.clone()));
    for input in [on_primitive, with(single(primitive), packed)] {
        let input = with(input, json!({ "accessors": accessors, "extensionsRequired": ["ACME_compression"] }));
        let configurations: [fn(&mut Options); 3] =
            [|_| {}, |options| options.mesh.interleave = true, |options| options.keep.data = true];
        for configure in configurations {
            let (output, _) = run(&input, configure);
            assert_eq!([&output["accessors"], &output["meshes"]], [&accessors, &input["meshes"]]);
        }
    }
}

#[test]
fn a_later_version_is_read_unless_it_uses_a_new_feature() {
    let later = with(single(square()), json!({ "asset": { "version": "2.1" }, "extras": { "shapes": 1 } }));
    survives_with(&later, STEP, |_| {});
    let mut placed = later.clone();
    placed["nodes"][0]["externalAsset"] = 0.into();
    for (input, path) in [(placed, "/nodes/0/externalAsset"), (with(later, json!({ "files": [] })), "/files")] {
        let error = error_of(&glb(&input));
        assert!(error.contains(path) && error.contains("glTF 2.1"), "{error}");
    }
}

#[test]
fn instances_keep_their_parent_and_their_data() {
    let attributes = json!({ "TRANSLATION": floats(&[[0.0; 3], [2.0, 0.0, 0.0]]), "_ID": scalars(&[7.0, 9.0]) });
    let input = json!({
        "nodes": [{ "children": [1] }, { "mesh": 0, "extensions": { "EXT_mesh_gpu_instancing": { "attributes": attributes } } }],
        "meshes": [mesh(ball([0.5; 3], 0.3))],
        "animations": [clip(&[(0, "rotation", &[0.0, 1.0], floats(&[[0.0, 0.0, 0.0, 1.0], [0.0, 0.6, 0.0, 0.8]]))])],
    });
    let output = survives(&input, 4.0 * STEP);
    let instancing = list(&output["nodes"]).iter().find_map(|node| node.get("extensions")).unwrap();
    assert_eq!(output.values(&instancing["EXT_mesh_gpu_instancing"]["attributes"]["_ID"]), [[7.0], [9.0]]);
}

/// Returns a scene whose unknown extension links to an unused node and material, to its own accessor and to the
/// positions of the mesh.
fn with_unknown_links() -> Value {
    let positions = square()["attributes"]["POSITION"].clone();
    let links = json!({ "node": 2, "material": 0, "data": floats(&[[1.5, 2.5], [3.5, 4.5]]), "shape": positions });
    json!({
        "scenes": [{ "nodes": [1] }],
        "nodes": [{}, { "mesh": 0, "extensions": { "ACME_sockets": links } }, { "name": "socket", "translation": [1, 2, 3] }],
        "meshes": [mesh(painted(square(), 1))],
        "materials": [red(0.1), red(0.2)],
    })
}

#[test]
fn data_can_be_read_through_the_links_of_an_unknown_extension() {
    let input = with_unknown_links();
    let source = Model::of(&input);
    let output = survives(&input, STEP);
    let links = &output["nodes"][1]["extensions"]["ACME_sockets"];
    assert_eq!(output.follow("nodes", &links["node"]), &input["nodes"][2]);
    assert_eq!(output.follow("materials", &links["material"]), &red(0.1));
    assert_eq!(output.values(&links["data"]), [[1.5, 2.5], [3.5, 4.5]]);
    let before = source.values(&links["shape"]);
    let after = output.values(&links["shape"]);
    assert!(before.len() == after.len() && before.iter().all(|corner| after.contains(corner)), "{after:?}");
    assert!(output.uses("ACME_sockets"));
    let (_, report) = run(&input, |_| {});
    assert_eq!(codes(report.notes()), ["unknown-links"]);
    assert!(!report.notes()[0].message.contains("--drop-unknown"));
}

#[test]
fn an_object_that_an_unknown_extension_names_is_kept() {
    let input = json!({
        "nodes": [{ "name": "door", "mesh": 0, "translation": [2, 0, 0] }, { "name": "wall", "mesh": 1 }],
        "meshes": [mesh(square()), mesh(bump(2))],
        "extensions": { "ACME_hinges": { "swinging": ["door"] } },
    });
    let output = survives(&input, STEP);
    assert_eq!(output.named("nodes", "door")["translation"], json!([2, 0, 0]));
    assert!(!output.json.to_string().contains("wall"));
}

#[test]
fn an_image_that_an_unknown_extension_links_to_keeps_its_bytes() {
    let photo = pictures::photo(32, 32);
    let input = gallery(&[textured(json!({}))], &[image_of(&photo)]);
    let input = with(input, json!({ "extensions": { "ACME_shop": { "previewImages": [0] } } }));
    let (output, _) = run(&input, |options| encode_as(options, Codec::Etc1s));
    assert_eq!(output.view(&output["images"][0]["bufferView"]), pictures::png_file(&photo));
    assert_eq!(file_of(&output, base_color(&output["materials"][0])).1, "image/ktx2");
}

#[test]
fn unknown_extensions_are_dropped_on_request() {
    let (output, report) = run(&with_unknown_links(), |options| options.drop_unknown = true);
    assert!(!output.json.to_string().contains("ACME") && output.uses("KHR_mesh_quantization"));
    assert_eq!((output.count("nodes"), output.count("materials")), (1, 1));
    assert!(codes(report.notes()).contains(&"unknown-dropped"));
}

#[test]
fn an_unknown_extension_stays_on_any_object() {
    let label = json!({ "extensions": { "ACME_label": { "text": "kept", "weight": 0.5 } } });
    let mut input = with_materials(single(painted(square(), 0)), &[textured(label.clone())]);
    input["asset"] = json!({ "version": "2.0" });
    input["animations"] = json!([clip(&[(0, "scale", &[0.0, 1.0], floats(&[[1.0; 3], [2.0; 3]]))])]);
    let owners = [
        "",
        "/asset",
        "/nodes/0",
        "/meshes/0",
        "/meshes/0/primitives/0",
        "/meshes/0/primitives/0/attributes/POSITION",
        "/materials/0",
        "/textures/0",
        "/images/0",
        "/animations/0",
        "/animations/0/samplers/0",
        "/animations/0/channels/0",
        "/animations/0/channels/0/target",
    ];
    for path in owners {
        input.pointer_mut(path).unwrap()["extensions"] = label["extensions"].clone();
    }
    let output = survives(&input, STEP);
    assert_eq!(output.json.to_string().matches(r#"{"text":"kept","weight":0.5}"#).count(), owners.len() + 1);
}
