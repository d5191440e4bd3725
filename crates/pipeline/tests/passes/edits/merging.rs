//! Making one model of several.

use gltfpack_pipeline::{Destination, Origin, Result, pack};

use crate::support::*;

fn try_merge(inputs: &[&Value], config: Value) -> Result<Model> {
    let names = ["kit/a.glb", "b.glb", "other/a.glb"];
    let origin = |(input, name): (&&Value, &'static str)| Origin::Memory { bytes: glb(input), name, resolver: None };
    let origins = Origin::Several(inputs.iter().zip(names).map(origin).collect());
    let mut output = Vec::new();
    pack(
        origins,
        Destination::Stream(&mut output),
        &keys(with(json!({ "merge": true, "verify": true }), config)),
        &(),
    )?;
    Ok(Model::new(output))
}

fn merge(inputs: &[&Value]) -> Model {
    try_merge(inputs, json!({})).unwrap()
}

fn names<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Vec<&'a str> {
    objects.into_iter().filter_map(|object| object["name"].as_str()).collect()
}

#[test]
fn each_input_is_under_a_node_or_in_a_scene_with_the_name_of_its_file() {
    let inputs = [&single(square()), &rig(square()), &morphing()];
    let output = merge(&inputs);
    assert_eq!(
        names(list(&output["scenes"][0]["nodes"]).iter().map(|node| output.follow("nodes", node))),
        ["a", "b", "a-2"]
    );
    assert_eq!([output.count("scenes"), output.count("animations"), output.draw(Pose::Rest).len()], [1, 2, 36]);
    let output = try_merge(&inputs, json!({ "merge": "scenes" })).unwrap();
    assert_eq!(names(list(&output["scenes"])), ["a", "b", "a-2"]);
}

#[test]
fn a_later_input_keeps_its_skin_and_its_animation() {
    assert_same_scene(&Model::of(&rig(square())), &merge(&[&json!({ "nodes": [{}, {}] }), &rig(square())]), 4.0 * STEP);
}

#[test]
fn equal_objects_are_stored_once_even_if_their_names_are_kept() {
    let mut input =
        with_materials(single(painted(bump(3), 0)), &[with(textured(json!({})), json!({ "name": "wood" }))]);
    input["meshes"][0]["name"] = "plank".into();
    let output =
        try_merge(&[&input, &input], json!({ "keep-named-nodes": true, "keep-named-materials": true })).unwrap();
    assert_eq!(["meshes", "materials", "textures", "images"].map(|kind| output.count(kind)), [1; 4]);
    assert_eq!(draw_calls(&output), 2);
}

#[test]
fn lights_variants_packets_and_pointers_keep_their_targets() {
    let part = |level: f64, variants: [&str; 2]| {
        let mappings = json!({ "KHR_materials_variants": { "mappings": [{ "material": 1, "variants": [0] }] } });
        let pointer =
            json!({ "KHR_animation_pointer": { "pointer": "/materials/0/pbrMetallicRoughness/metallicFactor" } });
        let sampler = json!({ "input": scalars(&[0.0, 1.0]), "output": scalars(&[0.0, 1.0]) });
        json!({
            "nodes": [{ "mesh": 0, "extensions": { "KHR_lights_punctual": { "light": 0 }, "KHR_xmp_json_ld": { "packet": 0 } } }],
            "meshes": [mesh(with(painted(square(), 0), json!({ "extensions": mappings })))],
            "materials": [red(level), red(level / 2.0)],
            "animations": [{ "name": "Shine", "samplers": [sampler], "channels": [{ "sampler": 0, "target": { "path": "pointer", "extensions": pointer } }] }],
            "extensions": {
                "KHR_lights_punctual": { "lights": [{ "type": "point", "intensity": level }] },
                "KHR_materials_variants": { "variants": variants.map(|name| json!({ "name": name })) },
                "KHR_xmp_json_ld": { "packets": [{ "dc:title": level }] },
            },
        })
    };
    let output = merge(&[&part(0.5, ["Day", "Night"]), &part(0.75, ["Night", "Dusk"])]);
    let root = &output["extensions"];
    let node = list(&output["nodes"]).iter().rfind(|node| node["extensions"].is_object()).unwrap();
    let linked =
        |extension: &str, items: &str, key: &str| &root[extension][items][index(&node["extensions"][extension][key])];
    assert_eq!(linked("KHR_lights_punctual", "lights", "light")["intensity"], 0.75);
    assert_eq!(linked("KHR_xmp_json_ld", "packets", "packet")["dc:title"], 0.75);
    assert_eq!(names(list(&root["KHR_materials_variants"]["variants"])), ["Day", "Night", "Dusk"]);
    let mapping = &output.primitives()[1]["extensions"]["KHR_materials_variants"]["mappings"][0];
    assert!(mapping["variants"] == json!([1]) && *output.follow("materials", &mapping["material"]) == red(0.375));
    assert_eq!(names(list(&output["animations"])), ["Shine", "Shine (b)"]);
    let pointer = output["animations"][1]["channels"][0]["target"]["extensions"]["KHR_animation_pointer"]["pointer"]
        .as_str()
        .unwrap();
    assert_eq!(
        output.json.pointer(pointer.strip_suffix("/pbrMetallicRoughness/metallicFactor").unwrap()),
        Some(&red(0.75))
    );
}

#[test]
fn other_scenes_and_every_credit_are_kept() {
    let credited = |author: &str| {
        let asset = json!({ "version": "2.0", "copyright": author, "extras": { "author": author } });
        with(
            single(square()),
            json!({ "asset": asset, "scenes": [{ "nodes": [0] }, { "nodes": [0], "name": "night" }] }),
        )
    };
    let output = merge(&[&credited("first"), &credited("second")]);
    assert_eq!(names(list(&output["scenes"])), ["a: night", "b: night"]);
    assert_eq!(output["asset"]["copyright"], "first; second");
    assert_eq!(output["asset"]["extras"], json!({ "a": { "author": "first" }, "b": { "author": "second" } }));
}

#[test]
fn files_that_cannot_be_merged_give_the_cause() {
    let with_root = |extensions: Value| with(single(square()), json!({ "extensions": extensions }));
    let error = |inputs: &[&Value]| try_merge(inputs, json!({})).err().unwrap().to_string();
    let avatars = [json!({ "VRM": {} }), json!({ "VRMC_vrm": { "specVersion": "1.0" } })].map(with_root);
    assert!(error(&avatars.each_ref()).starts_with("b.glb: cannot be merged: it is a VRM avatar"));
    let linking = with_root(json!({ "ACME_doors": { "node": 0 } }));
    assert!(
        error(&[&linking, &single(square())])
            .starts_with("kit/a.glb: cannot be merged: the unknown extension ACME_doors")
    );
    assert!(try_merge(&[&linking, &linking], json!({ "drop-unknown": true })).is_ok());
    let different = ["red", "blue"].map(|paint| with_root(json!({ "ACME_paint": { "name": paint } })));
    assert!(error(&different.each_ref()).contains("an earlier model has ACME_paint too"));
    let placed = with_root(json!({ "CESIUM_RTC": { "center": [1, 2, 3] } }));
    assert!(error(&[&single(square()), &placed]).contains("CESIUM_RTC would move the other models"));
}
