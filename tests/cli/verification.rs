//! `--verify`, `compare` and `inspect`.

use gltfpack_testkit::shapes::{square, with};

use crate::support::*;

fn json_of(folder: &Folder, line: &str) -> (i32, Value) {
    let outcome = folder.run(&format!("{line} --json"));
    (outcome.status, serde_json::from_str(&outcome.stdout).unwrap())
}

#[test]
fn compare_lists_losses_and_fails_past_its_limits() {
    let folder = Folder::new();
    folder.pack("-i scene.gltf -cc");
    let (status, found) = json_of(&folder, "compare scene.gltf packed.glb");
    assert_eq!((status, &found["passed"], &found["motion"][0]["animation"]), (0, &json!(true), &json!("turn")));
    assert!(list(&found["lost"]["names"]).contains(&json!("node: left ball")));
    for flags in ["--strict", "--max-distance 1e-7", "--min-psnr 90"] {
        assert_eq!(folder.run(&format!("compare scene.gltf packed.glb {flags}")).status, 1, "{flags}");
    }
    folder.pack("-i scene.gltf --animations none");
    assert!(folder.run("compare scene.gltf packed.glb").stderr.contains("animations are lost: turn"));
}

#[test]
fn an_output_that_fails_verification_replaces_nothing() {
    let folder = Folder::new();
    for flags in ["-cz -cf", "-si 0.2", "-tc", "--lods 0.5 --lod-files", "--animations none", "-vp 8", "-mi"] {
        assert!(
            folder.succeed(&format!("-i scene.gltf -o out.gltf --verify {flags}")).stdout.contains("at rest"),
            "{flags}"
        );
    }
    let good = folder.read("out.gltf");
    assert!(
        folder.fail("-i scene.gltf -o out.gltf -si 0.2 --verify --max-distance 0.0001", 1).contains("fails --verify")
    );
    assert_eq!(folder.read("out.gltf"), good);
}

#[test]
fn an_external_file_of_an_extension_has_to_be_beside_the_output() {
    let folder = Folder::new();
    let mut scene = folder.json("scene.gltf");
    scene["extensions"]["X_reference"] = json!({ "uri": "scene.gltf" });
    folder.write("linking.gltf", scene.to_string());
    folder.succeed("-i linking.gltf -o out.glb --verify");
    folder.write("away/other.txt", "");
    let errors = folder.fail("-i linking.gltf -o away/out.glb --verify", 1);
    assert!(errors.contains("files that extensions name are missing: scene.gltf"), "{errors}");
    folder.write("away/scene.gltf", folder.read("scene.gltf"));
    folder.succeed("-i linking.gltf -o away/out.glb --verify");
}

#[test]
fn inspect_accounts_for_the_bytes_as_they_are_stored() {
    let folder = Folder::new();
    folder.pack("-i scene.gltf -cc --meshlets -r report.json");
    let report = folder.json("report.json");
    let (status, found) = json_of(&folder, "inspect packed.glb --strict");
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

    let (_, source) = json_of(&folder, "inspect scene.gltf");
    assert_eq!(
        (&source["advice"][0]["flags"], index(&source["advice"][0]["to"])),
        (&json!(""), folder.pack("-i scene.gltf").bytes.len())
    );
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
    let (status, found) = json_of(&folder, "inspect assets --strict");
    let codes = Vec::from_iter(list(&found["files"]).iter().map(|file| file["faults"][0]["code"].as_str()));
    assert_eq!((status, codes), (1, vec![Some("normal-length"), None, Some("bad-image"), None]));
}
