//! Other input formats on the command line.

use crate::support::formats::{ARM_FBX, ascii_stl, gzip, spz};
use crate::support::*;

fn triangle() -> String {
    ascii_stl("", &[[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]])
}

#[test]
fn a_batch_takes_every_format_and_prefers_gltf_of_the_same_name() {
    let folder = Folder::new();
    folder.write("in/arm.FBX", ARM_FBX);
    folder.write("in/capture.spz", gzip(&spz(3)));
    folder.write("in/part.stl", triangle());
    folder.write("in/fish.stl", triangle());
    folder.write("in/fish.glb", folder.read("clownfish.glb"));
    let outcome = folder.succeed("-i in -o out");
    assert_eq!(folder.list("out"), ["arm.glb", "capture.glb", "fish.glb", "part.glb"]);
    assert!(outcome.stderr.contains("fish.stl was skipped"), "{}", outcome.stderr);
    assert_eq!(Model::new(folder.read("out/fish.glb")).count("skins"), 1);
    assert!(folder.succeed("-i in --merge -o all.glb").stdout.contains("4 models"));
}

#[test]
fn the_take_of_an_fbx_goes_onto_a_converted_model() {
    let folder = Folder::new();
    folder.write("arm.fbx", ARM_FBX.replace("C: \"OO\",51,50", ""));
    folder.write("Waving.fbx", ARM_FBX.replace("AnimStack::wave", "AnimStack::mixamo.com").replace("rig:", "other:"));
    folder.succeed("-i arm.fbx -o arm.glb -kn");
    let model = folder.pack("-i arm.glb --add-animations Waving.fbx");
    assert_eq!((model.count("animations"), &model["animations"][0]["name"]), (1, &json!("Waving")));
    let reach =
        model.draw(Pose::At(0, 1.0)).into_iter().flat_map(|element| element.corners).map(|corner| corner.position);
    assert!(
        reach
            .filter(|position| position.y > 0.5)
            .all(|position| (position.y - 1.0).abs() + (position.z - 1.0).abs() < 0.01)
    );
}
