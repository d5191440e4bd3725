//! Extensions whose links and meaning a rendered image does not show.

use crate::support::*;

/// Returns two nodes that could be merged, after an unused node and material whose removal renumbers them.
fn pair(first: Value, primitive: Value) -> Value {
    json!({
        "scenes": [{ "nodes": [1, 2] }],
        "nodes": [{}, with(json!({ "mesh": 0, "translation": [2, 0, 0] }), first), { "mesh": 1 }],
        "meshes": [mesh(painted(primitive, 1)), mesh(painted(bump(2), 1))],
        "materials": [red(0.1), red(0.2)],
    })
}

fn extended(name: &str, json: Value) -> Value {
    json!({ "extensions": { name: json } })
}

fn primitive_with<'a>(model: &'a Model, extension: &str) -> (&'a Value, &'a Value) {
    let found =
        model.primitives().into_iter().find_map(|primitive| Some((primitive, primitive["extensions"].get(extension)?)));
    found.expect(extension)
}

#[test]
fn a_node_with_a_state_extension_is_not_merged() {
    let states = [("visibility", "visible"), ("selectability", "selectable"), ("hoverability", "hoverable")];
    let states = states.map(|(name, key)| extended(&format!("KHR_node_{name}"), json!({ key: false })));
    for state in states.into_iter().chain([extended("KHR_xmp_json_ld", json!({ "packet": 0 }))]) {
        let output = survives(&pair(state.clone(), square()), STEP);
        assert!(list(&output["nodes"]).iter().any(|node| node["extensions"] == state["extensions"]));
        assert_eq!((draw_calls(&output), output.count("materials")), (2, 1), "{state}");
        assert!(output.uses("KHR_mesh_quantization"));
    }
}

#[test]
fn levels_of_detail_keep_their_nodes_and_materials() {
    let coverage = json!({ "MSFT_screencoverage": [0.5, 0.1] });
    let mut input = pair(with(extended("MSFT_lod", json!({ "ids": [3] })), json!({ "extras": coverage })), bump(4));
    input["nodes"].as_array_mut().unwrap().push(json!({ "mesh": 2, "translation": [2, 0, 0] }));
    input["meshes"].as_array_mut().unwrap().push(mesh(painted(square(), 1)));
    input["materials"] = json!([red(0.1), with(red(0.2), extended("MSFT_lod", json!({ "ids": [2] }))), red(0.3)]);
    let output = survives(&input, STEP);

    let finest = list(&output["nodes"]).iter().find(|node| node["extras"] == coverage).unwrap();
    let coarse = output.follow("nodes", &finest["extensions"]["MSFT_lod"]["ids"][0]);
    let primitive = &output.follow("meshes", &coarse["mesh"])["primitives"][0];
    assert_eq!((output.values(&primitive["indices"]).len(), &coarse["translation"]), (6, &json!([2, 0, 0])));
    assert!(output.values(&primitive["attributes"]["POSITION"]).contains(&vec![1.0, 1.0, 0.0]));
    let material = output.follow("materials", &primitive["material"]);
    assert_eq!(output.follow("materials", &material["extensions"]["MSFT_lod"]["ids"][0]), &red(0.3));
}

#[test]
fn an_outline_connects_the_same_vertices() {
    let outline = extended("CESIUM_primitive_outline", json!({ "indices": indices(&[0, 2, 2, 8]) }));
    let output = survives(&pair(json!({}), with(bump(2), outline)), STEP);
    let (primitive, outline) = primitive_with(&output, "CESIUM_primitive_outline");
    let positions = output.values(&primitive["attributes"]["POSITION"]);
    let [a, b, _, c] = output.values(&outline["indices"]).concat()[..] else { panic!("two edges") };
    let [a, b, c] = [a, b, c].map(|vertex| &positions[vertex as usize]);
    assert!(a[1] == b[1] && a[0] < b[0] && b[0] == c[0] && b[1] < c[1]);
}

#[test]
fn splats_that_lack_an_attribute_keep_every_value() {
    let points = floats(&[[0.123, 0.5, 0.0], [5.0, 0.3, 0.1], [0.123, 0.5, 0.0]]);
    let splats = json!({
        "mode": 0,
        "attributes": { "POSITION": points, "KHR_gaussian_splatting:SCALE": points },
        "extensions": { "KHR_gaussian_splatting": { "kernel": "ellipse", "colorSpace": "srgb_rec709_display" } },
    });
    let input = pair(json!({}), splats);
    let source = Model::of(&input);
    let output = survives(&input, STEP);
    let values = |model: &Model, name: &str| {
        let mut sorted = model.values(&primitive_with(model, "KHR_gaussian_splatting").0["attributes"][name]).concat();
        sorted.sort_by(f64::total_cmp);
        sorted
    };
    ["POSITION", "KHR_gaussian_splatting:SCALE"]
        .iter()
        .for_each(|name| assert_eq!(values(&output, name), values(&source, name)));
}

#[test]
fn feature_ids_stay_with_their_vertices_and_textures() {
    let by_texture = json!({ "featureCount": 2, "texture": { "index": 2, "texCoord": 0 } });
    let features = extended("EXT_mesh_features", json!({ "featureIds": [{ "featureCount": 4 }, by_texture] }));
    let output = survives(&with_three_textures(pair(json!({}), with(square(), features))), STEP);
    let (primitive, features) = primitive_with(&output, "EXT_mesh_features");
    assert_eq!(
        (output.count("textures"), image_side(&output, &features["featureIds"][1]["texture"]["index"])),
        (1, 12)
    );
    assert_eq!(output.values(&primitive["attributes"]["TEXCOORD_0"]), [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]);
}

#[test]
fn instance_features_keep_their_ids() {
    let attributes =
        json!({ "TRANSLATION": floats(&[[0.0; 3], [0.0, 2.0, 0.0]]), "_FEATURE_ID_0": scalars(&[5.0, 3.0]) });
    let features = extended("EXT_instance_features", json!({ "featureIds": [{ "featureCount": 2, "attribute": 0 }] }));
    let node = with(features.clone(), extended("EXT_mesh_gpu_instancing", json!({ "attributes": attributes })));
    let output = survives(&pair(node, square()), STEP);
    let extensions = list(&output["nodes"]).iter().find_map(|node| node.get("extensions")).unwrap();
    assert_eq!(extensions["EXT_instance_features"], features["extensions"]["EXT_instance_features"]);
    assert_eq!(output.values(&extensions["EXT_mesh_gpu_instancing"]["attributes"]["_FEATURE_ID_0"]), [[5.0], [3.0]]);
}

#[test]
fn property_tables_keep_their_bytes() {
    // The first data array of a test scene is both accessor 0 and buffer view 0, and so on.
    let tables = json!({
        "propertyTables": [{ "class": "house", "count": 2, "properties": { "height": { "values": scalars(&[4.5, 9.25]) } } }],
        "propertyTextures": [{ "class": "house", "properties": { "heat": { "index": 1 } } }],
    });
    let on_primitive = extended("EXT_structural_metadata", json!({ "propertyTextures": [0] }));
    let input = with(pair(json!({}), with(square(), on_primitive)), extended("EXT_structural_metadata", tables));
    let output = survives(&with_three_textures(input), STEP);
    let tables = &output["extensions"]["EXT_structural_metadata"];
    let heights = output.view(&tables["propertyTables"][0]["properties"]["height"]["values"]);
    assert_eq!(heights, [4.5f32.to_le_bytes(), 9.25f32.to_le_bytes()].concat());
    assert_eq!(image_side(&output, &tables["propertyTextures"][0]["properties"]["heat"]["index"]), 8);
    assert!(attribute_names(primitive_with(&output, "EXT_structural_metadata").0).contains(&"TEXCOORD_0"));
}

/// Returns a property table whose only property has the given name and holds 64-bit floats.
fn table_with_property(name: &str) -> Value {
    let class = json!({ "properties": { name: { "type": "SCALAR", "componentType": "FLOAT64" } } });
    let metadata = json!({
        "schema": { "id": "town", "classes": { "house": class } },
        "propertyTables": [{ "class": "house", "count": 1, "properties": { name: { "values": scalars(&[0.0, 2.0]) } } }],
    });
    let input = with(pair(json!({}), square()), extended("EXT_structural_metadata", metadata));
    with(input, json!({ "extensionsUsed": ["EXT_structural_metadata"] }))
}

#[test]
fn a_glb_with_metadata_has_its_chunks_on_multiples_of_eight_bytes() {
    for length in 1..=4 {
        let (output, _) = run(&table_with_property(&"h".repeat(length)), |_| {});
        let json_end = 20 + u32::from_le_bytes(output.bytes[12..16].try_into().unwrap()) as usize;
        let table = &output["extensions"]["EXT_structural_metadata"]["propertyTables"][0];
        let view = output.follow("bufferViews", &table["properties"]["h".repeat(length)]["values"]);
        assert_eq!([json_end, output.bytes.len(), index(&view["byteOffset"])].map(|offset| offset % 8), [0; 3]);
        assert_eq!(json_end + 8 + index(&output["buffers"][0]["byteLength"]), output.bytes.len());
    }
}

#[test]
fn a_property_may_be_called_extensions() {
    let input = table_with_property("extensions");
    for drops_unknown in [false, true] {
        let (output, report) = run(&input, |options| options.drop_unknown = drops_unknown);
        let metadata = &output["extensions"]["EXT_structural_metadata"];
        assert_eq!(metadata["schema"], input["extensions"]["EXT_structural_metadata"]["schema"]);
        assert_eq!(output.view(&metadata["propertyTables"][0]["properties"]["extensions"]["values"]).len(), 8);
        assert!(!output.uses("type") && codes(report.notes()).iter().all(|code| !code.starts_with("unknown")));
    }
}

#[test]
fn a_core_attribute_that_holds_a_property_is_not_quantized() {
    let heat = floats(&[[0.123_456_7, 0.5, 0.25]; 4]);
    let on_primitive = extended("EXT_structural_metadata", json!({ "propertyAttributes": [0] }));
    let sets =
        json!({ "propertyAttributes": [{ "class": "house", "properties": { "heat": { "attribute": "COLOR_0" } } }] });
    let input = pair(json!({}), with(attribute(square(), "COLOR_0", heat), on_primitive));
    let output = survives(&with(input, extended("EXT_structural_metadata", sets)), STEP);
    let colors = output.values(&primitive_with(&output, "EXT_structural_metadata").0["attributes"]["COLOR_0"]);
    assert_eq!(colors[0][0], f64::from(0.123_456_7f32));
}

#[test]
fn primitives_with_different_variants_are_not_merged() {
    let mapped = |material: usize| {
        extended("KHR_materials_variants", json!({ "mappings": [{ "material": material, "variants": [0] }] }))
    };
    let mut input = pair(json!({}), with(square(), mapped(3)));
    input["meshes"][1] = mesh(with(painted(bump(2), 1), mapped(2)));
    input["materials"] = json!([red(0.1), red(0.2), red(0.3), red(0.4)]);
    let output =
        survives(&with(input, extended("KHR_materials_variants", json!({ "variants": [{ "name": "night" }] }))), STEP);
    for primitive in output.primitives() {
        let variant =
            output.follow("materials", &primitive["extensions"]["KHR_materials_variants"]["mappings"][0]["material"]);
        let level = if output.values(&primitive["indices"]).len() == 6 { 0.4 } else { 0.3 };
        assert_eq!(variant, &red(level));
    }
}

#[test]
fn a_pointer_follows_its_node() {
    let pointer = json!({ "KHR_animation_pointer": { "pointer": "/nodes/1/translation" } });
    let mut moving = clip(&[(0, "pointer", &[0.0, 1.0], floats(&[[0.0; 3], [0.0, 3.0, 0.0]]))]);
    moving["channels"][0]["target"] = json!({ "path": "pointer", "extensions": pointer });
    survives(&with(pair(json!({}), square()), json!({ "animations": [moving] })), STEP);
}

#[test]
fn an_interactivity_graph_finds_the_same_objects() {
    let configuration = json!({ "pointer": { "value": ["/nodes/1/translation"] }, "nodeIndex": { "value": [2] } });
    let graph = extended(
        "KHR_interactivity",
        json!({ "graph": 0, "graphs": [{ "nodes": [{ "declaration": 0, "configuration": configuration }] }] }),
    );
    let input = with(pair(json!({}), square()), graph.clone());
    let output = survives(&input, STEP);
    assert_eq!(
        [&output["extensions"], &output["nodes"], &output["materials"]],
        [&graph["extensions"], &input["nodes"], &input["materials"]]
    );
}
