//! Registered vendor extensions. Each keeps its meaning, and none pins more than it needs.

use crate::support::*;

/// Returns an unused node, a node with the given extra `properties`, and two more nodes whose meshes can be merged.
fn scene(properties: Value, primitive: Value) -> Value {
    json!({
        "scenes": [{ "nodes": [1, 2, 3] }],
        "nodes": [
            {},
            with(json!({ "name": "own", "mesh": 0, "translation": [2, 0, 0] }), properties),
            { "mesh": 1 },
            { "mesh": 2, "translation": [0, 2, 0] },
        ],
        "meshes": [mesh(primitive), mesh(bump(2)), mesh(bump(3))],
    })
}

fn extended(name: &str, json: Value) -> Value {
    json!({ "extensions": { name: json } })
}

#[track_caller]
fn optimized(input: &Value) -> Model {
    let (output, report) = run(input, |_| {});
    assert!(codes(report.notes()).iter().all(|code| !code.starts_with("unknown")), "{:?}", report.notes());
    assert!(report.warnings().is_empty(), "{:?}", report.warnings());
    assert_same_scene(&Model::of(input), &output, STEP);
    assert!(output.uses("KHR_mesh_quantization") && draw_calls(&output) <= 2, "{}", output["nodes"]);
    output
}

fn primitive_with<'a>(model: &'a Model, name: &str) -> &'a Value {
    model.primitives().into_iter().find(|primitive| primitive["extensions"].get(name).is_some()).expect(name)
}

#[test]
fn an_rtc_centre_keeps_every_digit() {
    let centre = extended("CESIUM_RTC", json!({ "center": [6378137, -4736313.051199594, 0] }));
    assert_eq!(optimized(&with(scene(json!({}), square()), centre.clone()))["extensions"], centre["extensions"]);
}

#[test]
fn a_node_that_an_extension_describes_keeps_its_transform() {
    let described = [
        ("EXT_lights_ies", json!({ "light": 0, "multiplier": 2 })),
        ("AGI_articulations", json!({ "articulationName": "hinge", "isAttachPoint": true })),
        ("AGI_stk_metadata", json!({ "solarPanelGroupName": "wing" })),
        ("KHR_xmp", json!({ "packet": 0 })),
    ];
    for (name, json) in described {
        let output = optimized(&scene(extended(name, json.clone()), square()));
        let node = list(&output["nodes"]).iter().find(|node| node["extensions"][name] == json).expect(name);
        assert_eq!([&node["translation"], &node["scale"]], [&json!([2, 0, 0]), &Value::Null], "{name}");
        assert!(name != "AGI_stk_metadata" || node["mesh"].is_number());
    }
}

#[test]
fn bim_data_keeps_node_indices_stable() {
    let input = scene(extended("GRIFFEL_bim_data", json!({ "bufferView": scalars(&[1.5]) })), square());
    let (output, _) = run(&input, |_| {});
    let node = &output["nodes"][1];
    assert!(node["name"] == "own" && node["mesh"].is_number());
    assert_eq!(output.view(&node["extensions"]["GRIFFEL_bim_data"]["bufferView"]), 1.5f32.to_le_bytes());
}

#[test]
fn image_based_lighting_keeps_its_images_unchanged() {
    let light = extended("EXT_lights_image_based", json!({ "lights": [{ "specularImages": [[1, 2], [2, 1]] }] }));
    let mut input = with_three_textures(with(scene(json!({}), painted(square(), 0)), light));
    input["materials"] = json!([textured(json!({ "index": 2 }))]);
    input["images"][2] = image_of(&pictures::photo(32, 32));
    for output in [optimized(&input), run(&input, |options| encode_as(options, Codec::Etc1s)).0] {
        let levels = &output["extensions"]["EXT_lights_image_based"]["lights"][0]["specularImages"];
        let file = |image: &Value| output.view(&output.follow("images", image)["bufferView"]);
        let sides = list(levels).iter().flat_map(list).map(|image| file(image)[19]);
        assert_eq!(Vec::from_iter(sides), [8, 32, 32, 8]);
    }
}

#[test]
fn an_astc_image_stays_in_its_own_extension() {
    // The header holds the identifier, and then the format, the type size, the width and the height.
    let mut astc = b"\xabKTX 20\xbb\r\n\x1a\n".to_vec();
    astc.extend([158u32, 1, 8, 8].iter().flat_map(|word| word.to_le_bytes()));
    astc.resize(120, 0);
    let mut input = with_three_textures(scene(json!({}), painted(square(), 0)));
    input["materials"] = json!([textured(json!({ "index": 1 }))]);
    input["textures"][1]["extensions"] = json!({ "EXT_texture_astc": { "source": 2 } });
    input["images"][2] = pictures::embedded(&astc);
    for output in [run(&input, |_| {}).0, run(&input, |options| encode_as(options, Codec::Etc1s)).0] {
        assert_eq!(file_of(&output, base_color(&output["materials"][0])), (&astc[..], "image/ktx2"));
        assert_eq!((output.count("images"), image_side(&output, &json!(0))), (2, 8));
        assert!(output.uses("EXT_texture_astc") && !output.uses("KHR_texture_basisu"));
    }
}

#[test]
fn slots_of_one_name_in_two_extensions_keep_their_own_textures() {
    let slot = |texture: usize| json!({ "transmissionTexture": { "index": texture } });
    let names = ["KHR_materials_transmission", "ADOBE_materials_thin_transparency"];
    let material = with(extended(names[0], slot(0)), extended(names[1], slot(1)));
    let input = gallery(&[material], &[32, 64].map(|side| image_of(&pictures::photo(side, side))));
    let (output, _) = run(&input, |options| encode_as(options, Codec::Etc1s));
    let file = |name: &str| file_of(&output, &output["materials"][0]["extensions"][name]["transmissionTexture"]).0;
    assert_eq!(names.map(|name| pictures::levels(file(name))[0].width()), [32, 64]);
}

#[test]
fn the_counts_of_a_scene_are_those_of_the_output() {
    let positions = floats(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]].repeat(2));
    let mut input = single(json!({ "attributes": { "POSITION": positions } }));
    let counts = extended("FB_geometry_metadata", json!({ "vertexCount": 6, "primitiveCount": 2 }));
    input["scenes"] = json!([with(json!({ "nodes": [0] }), counts)]);
    let (output, _) = run(&input, |_| {});
    let counts = &output["scenes"][0]["extensions"]["FB_geometry_metadata"];
    assert_eq!(counts, &json!({ "vertexCount": 3, "primitiveCount": 1 }));
}

#[test]
fn visible_edges_stay_with_their_triangles() {
    const NAME: &str = "EXT_mesh_primitive_edge_visibility";
    let edges = json!({ "visibility": accessor(&[[7u8]; 12]), "lineStrings": [{ "indices": indices(&[0, 4]), "material": 1 }] });
    let input = scene(json!({}), with(bump(4), extended(NAME, edges)));
    let input = with(input, json!({ "materials": [red(0.1), red(0.2)] }));
    let source = Model::of(&input);
    let output = optimized(&input);
    for link in
        ["/indices", &format!("/extensions/{NAME}/visibility"), &format!("/extensions/{NAME}/lineStrings/0/indices")]
    {
        let values = |model: &Model| model.values(primitive_with(model, NAME).pointer(link).unwrap());
        assert_eq!(values(&output), values(&source), "{link}");
    }
    let line = &primitive_with(&output, NAME)["extensions"][NAME]["lineStrings"][0];
    assert_eq!(output.follow("materials", &line["material"]), &red(0.2));
}

#[test]
fn a_manifold_shares_the_positions_of_its_primitives() {
    let corners = floats(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    let faces = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3];
    let part = |faces: &[u32]| json!({ "attributes": { "POSITION": corners }, "indices": indices(faces) });
    let mut input = scene(json!({}), square());
    let manifold = extended("EXT_mesh_manifold", json!({ "manifoldPrimitive": part(&faces) }));
    input["meshes"][0] = with(json!({ "primitives": [part(&faces[..6]), part(&faces[6..])] }), manifold);
    let (output, _) = run(&input, |_| {});
    assert_eq!(draw_calls(&output), 3);

    let solid = list(&output["meshes"]).iter().find(|mesh| mesh.get("extensions").is_some()).unwrap();
    let manifold_primitive = &solid["extensions"]["EXT_mesh_manifold"]["manifoldPrimitive"];
    let parts = list(&solid["primitives"]);
    assert!(parts.iter().all(|part| part["attributes"] == manifold_primitive["attributes"]));
    let part_indices = Vec::from_iter(parts.iter().flat_map(|part| output.values(&part["indices"])));
    assert_eq!(
        [output.values(&manifold_primitive["indices"]).concat(), part_indices.concat()],
        [faces.map(f64::from); 2]
    );
}
