//! `--verify` and `compare`.

use crate::support::*;

#[test]
fn compare_lists_losses_and_fails_past_its_limits() {
    let folder = Folder::new();
    folder.pack("-i scene.gltf -cc");
    let (status, found) = folder.run_json("compare scene.gltf packed.glb");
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
    assert!(errors.contains("referenced files are missing: scene.gltf (X_reference)"), "{errors}");
    folder.write("away/scene.gltf", folder.read("scene.gltf"));
    folder.succeed("-i linking.gltf -o away/out.glb --verify");
}
