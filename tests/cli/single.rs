//! Converting one model.

use crate::support::*;

#[test]
fn a_conversion_prints_a_summary() {
    let folder = Folder::new();
    let Outcome { status, stdout, stderr } = folder.run("-i scene.gltf -o scene.glb");
    assert_eq!((status, &*stderr), (0, ""));
    for line in
        ["scene.gltf -> scene.glb", "size", "triangles    2,306 -> 2,306", "draw calls   4 -> ", "a meshopt decoder"]
    {
        assert!(stdout.contains(line), "{line}:\n{stdout}");
    }
    assert!(folder.read("scene.glb").len() * 2 < folder.read("scene.bin").len());
    assert_eq!(folder.run("-i scene.gltf -o scene.glb --quiet").stdout, "");
    assert!(folder.run("-i scene.gltf -o scene.glb -vv").stdout.contains("POSITION"));
}

#[test]
fn each_flag_changes_the_output() {
    let folder = Folder::new();
    let flags = "-cc,-cz,-ce khr,-cf,-noq,--no-compress,-vp 10,-vt 10,-vn 6,-vpn,-vpf,-vtf,-vnf,-vi,-kv,-kn,-km,\
                 --fifo 8,--overdraw 3,--weld-tolerance 0.1,--keep-scene,--keep-data,--keep-keys,-ar 6,-af 7,--animations none";
    let mut outputs = std::collections::HashSet::from([folder.pack("-i scene.gltf").bytes]);
    for flag in flags.split(',') {
        assert!(outputs.insert(folder.pack(&format!("-i scene.gltf {flag}")).bytes), "{flag}");
    }
    assert_eq!(folder.pack("-i scene.gltf -cc --threads 1").bytes, folder.pack("-i scene.gltf -cc --threads 8").bytes);
}

#[test]
fn the_report_has_the_keys_of_gltfpack() {
    let folder = Folder::new();
    let output = folder.pack("-i scene.gltf -r report.json");
    let report = folder.json("report.json");
    assert_eq!(report["render"]["triangleCount"], 2306);
    assert_eq!(report["scene"]["nodeCount"], output.count("nodes"));
    assert_eq!(report["output"]["size"], output.bytes.len());
    assert_eq!(report["data"]["buffers"]["image"], output.view(&output["images"][0]["bufferView"]).len());
}

#[test]
fn a_model_can_be_piped_in_and_out() {
    let folder = Folder::new();
    let input = std::fs::File::open(folder.path("scene.gltf")).unwrap();
    let output = folder.command("-i - -o -").stdin(input).output().unwrap();
    assert_eq!(output.stdout, folder.pack("-i scene.gltf").bytes);
    assert!(String::from_utf8(output.stderr).unwrap().contains("draw calls"));
}

#[test]
fn control_characters_from_a_model_are_escaped() {
    let folder = Folder::new();
    folder.edit_scene("odd.gltf", |json| json["nodes"][0]["extensions"] = json!({ "A_\u{1b}[2J\nb": {} }));
    assert!(folder.run("-i odd.gltf -o odd.glb").stdout.contains(r"A_\u{1b}[2J\nb"));
}

#[test]
fn a_report_can_go_to_standard_output() {
    let report: Value = serde_json::from_str(&Folder::new().run("-i scene.gltf -o out.glb -r -").stdout).unwrap();
    assert_eq!(report["scene"]["animationCount"], 1);
}

#[test]
fn the_plain_preset_unpacks_a_packed_file() {
    let folder = Folder::new();
    let packed = folder.pack("-i scene.gltf -cc -kn");
    let plain = folder.pack("-i packed.glb --preset plain");
    assert_same_scene(&packed, &plain, 1e-5);
    assert!(!plain.uses("EXT_meshopt_compression") && !plain.uses("KHR_mesh_quantization"));
    let without_transforms = |model: &Model| {
        let links = |node: &Value| ["name", "mesh", "children"].map(|key| node[key].clone());
        Vec::from_iter(list(&model["nodes"]).iter().map(links))
    };
    assert_eq!(without_transforms(&plain), without_transforms(&packed));
    let mesh_node = &plain["nodes"][index(&plain.named("nodes", "ring")["children"][0])];
    assert!(mesh_node["scale"].is_null() && mesh_node["translation"].is_null(), "{mesh_node}");
}
