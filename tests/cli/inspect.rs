//! `inspect`.

use gltfpack_testkit::shapes::{bump, square, with};

use crate::support::*;

#[test]
fn inspect_accounts_for_the_bytes_as_they_are_stored() {
    let folder = Folder::new();
    folder.pack("-i scene.gltf -cc --meshlets -r report.json");
    let report = folder.json("report.json");
    let (status, found) = folder.run_json("inspect packed.glb --strict");
    assert_eq!((status, &found["size"], &found["gpuMemory"]), (0, &report["output"]["size"], &report["gpuMemory"]));
    assert_eq!(found["extensionsRequired"], report["extensionsRequired"]);
    for content in ["vertex", "index", "meshlet", "animation"] {
        let streams = list(&found["streams"]).iter().filter(|stream| stream["content"] == content);
        assert_eq!(
            report["data"]["buffers"][content],
            streams.map(|stream| index(&stream["stored"])).sum::<usize>(),
            "{content}"
        );
    }
    assert!(found["efficiency"]["acmr"].as_f64().unwrap() < 1.2);
}

#[test]
fn inspect_finds_faults_and_fails_on_them_only_if_strict() {
    let folder = Folder::with_assets();
    let primitive = with(square(), json!({ "attributes": { "NORMAL": floats(&[[0.0; 3]; 4]) } }));
    folder.write(
        "assets/flawed.glb",
        glb(&json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [primitive] }] })),
    );
    folder.write("assets/props/wall.png", &folder.read("assets/props/wall.png")[..200]);
    assert!(folder.succeed("inspect assets").stdout.contains("normals that were not of unit length"));
    let (status, found) = folder.run_json("inspect assets --strict");
    let codes = Vec::from_iter(list(&found["files"]).iter().map(|file| file["faults"][0]["code"].as_str()));
    assert_eq!((status, codes), (1, vec![Some("normal-length"), None, Some("bad-image"), None]));
}

#[test]
fn all_advice_starts_from_the_model_as_it_is_and_ends_at_a_real_run() {
    let folder = Folder::new();
    let nodes = Vec::from_iter((0..40).map(|x| json!({ "mesh": 0, "translation": [2 * x, 0, 0] })));
    folder.write("hills.glb", glb(&json!({ "nodes": nodes, "meshes": [{ "primitives": [bump(40)] }] })));
    let (_, model) = folder.run_json("inspect hills.glb");
    assert_eq!(model["size"], folder.read("hills.glb").len());

    let flags_of = |advice: &Value| advice["flags"].as_str().unwrap().to_owned();
    for advice in list(&model["advice"]) {
        let output = folder.pack(&format!("-i hills.glb {} -r report.json", flags_of(advice)));
        let expected = match advice["measure"].as_str().unwrap() {
            "size" => [model["size"].clone(), output.bytes.len().into()],
            "draw-calls" => [40.into(), folder.json("report.json")["render"]["drawCount"].clone()],
            measure => panic!("a model without images gets advice on {measure}"),
        };
        assert_eq!([&advice["from"], &advice["to"]], expected.each_ref(), "{advice}");
    }
    let suggested = Vec::from_iter(list(&model["advice"]).iter().map(flags_of));
    assert!(["", "-si 0.5", "-mi", "-mm"].iter().all(|flags| suggested.contains(&flags.to_string())), "{suggested:?}");
}

#[test]
fn estimates_for_images_start_from_the_same_baseline() {
    let folder = Folder::with_assets();
    folder.write("assets/props/wall.png", pictures::png_file(&pictures::photo(256, 256)));
    let (_, model) = folder.run_json("inspect assets/props/wall.gltf");
    let advice_for = |flags: &str| list(&model["advice"]).iter().find(|advice| advice["flags"] == flags).expect(flags);
    let gpu_memory = index(&model["gpuMemory"]["geometry"]) + index(&model["gpuMemory"]["images"]);
    assert_eq!(advice_for("-tw")["from"], model["size"]);
    assert_eq!(advice_for("-tc")["from"], gpu_memory);
    assert_eq!(advice_for("-tc")["isEstimate"], true);
}
