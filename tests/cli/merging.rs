//! Merging the inputs of a command line.

use crate::support::*;

#[test]
fn a_folder_is_merged_without_its_earlier_output() {
    let folder = Folder::with_assets();
    for _ in 0..2 {
        let outcome =
            folder.succeed("-i assets -o assets/all.glb --merge scenes --exclude **/ring.gltf --lods 0.5 --lod-files --verify --depfile deps");
        assert!(outcome.stdout.starts_with("2 models -> assets/all.glb"), "{}", outcome.stdout);
    }
    let output = Model::new(folder.read("assets/all.glb"));
    assert_eq!(Vec::from_iter(list(&output["scenes"]).iter().map(|scene| &scene["name"])), ["crate", "wall"]);
    assert!(folder.text("deps").contains("wall.png"));
}

#[test]
fn merging_needs_an_output_file_and_writes_nothing_if_an_input_is_bad() {
    let folder = Folder::new();
    assert!(folder.fail("-i scene.gltf clownfish.glb -o all.glb", 2).contains("an output folder, or --merge"));
    assert!(folder.fail("-i scene.gltf clownfish.glb -o dist/ --merge", 2).contains("--merge writes one file"));
    folder.write("bad.glb", "glTF");
    assert!(folder.fail("-i scene.gltf bad.glb -o all.glb --merge", 1).starts_with("error: bad.glb: "));
    assert!(!folder.path("all.glb").exists());
}
