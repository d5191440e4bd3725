//! The messages and exit codes for bad input and wrong usage.

use crate::support::*;

#[test]
fn bad_input_leaves_the_old_output_unchanged() {
    let folder = Folder::new();
    let original = folder.pack("-i scene.gltf").bytes;
    folder.write("short.glb", &original[..original.len() / 2]);
    folder.write("broken.gltf", "{ \"asset\": { \"version\": \"2.0\" },\n \"nodes\": [,] }");
    folder.write("pointer.glb", "version https://git-lfs.github.com/spec/v1\n");
    folder.edit_scene("no-buffer.gltf", |json| json["buffers"][0]["uri"] = "gone.bin".into());
    folder.edit_scene("no-image.gltf", |json| json["images"][0]["uri"] = "gone.png".into());
    folder.edit_scene("cycle.gltf", |json| json["nodes"][1]["children"] = json!([1]));
    let cases = [
        ("short.glb", "truncated"),
        ("broken.gltf", "line 2"),
        ("pointer.glb", "git lfs pull"),
        ("no-buffer.gltf", "/buffers/0: cannot read \"gone.bin\""),
        ("no-image.gltf", "of /materials/0 (\"chequered\"), is missing or unreadable (cannot read \"gone.png\""),
        ("cycle.gltf", "/nodes/1"),
        ("absent.gltf", "(os error 2)"),
    ];
    for (file, cause) in cases {
        let message = folder.fail(&format!("-i {file} -o packed.glb"), 1);
        assert!(message.starts_with(&format!("error: {file}: ")) && message.contains(cause), "{message}");
        assert_eq!(folder.read("packed.glb"), original);
    }
}

#[test]
fn an_output_that_cannot_be_written_is_named() {
    let folder = Folder::new();
    folder.write("taken.glb/file", "");
    for output in ["absent/scene.glb", "taken.glb"] {
        assert!(folder.fail(&format!("-i scene.gltf -o {output}"), 1).starts_with(&format!("error: {output}: ")));
    }
}

#[test]
fn wrong_usage_has_its_own_status() {
    let folder = Folder::new();
    assert!(
        folder
            .fail("-i scene.gltf -o scene.glb --no-compres", 2)
            .contains("a similar argument exists: '--no-compress'")
    );
    assert!(folder.fail("-i scene.gltf", 2).contains("-o"));
    assert!(folder.fail("-i scene.gltf -o scene.fbx", 2).contains(".glb"));
    assert!(!folder.path("scene.glb").exists());
}

#[test]
fn a_report_replaces_no_model_and_fails_before_the_output_changes() {
    let folder = Folder::new();
    folder.write("out.glb", "old");
    for report in ["./scene.gltf", "out.glb", "missing/report.json", "."] {
        folder.fail(&format!("-i scene.gltf -o out.glb -r {report}"), 1);
    }
    assert_eq!(
        (folder.read("out.glb"), folder.json("scene.gltf")["asset"]["version"].as_str()),
        (b"old".to_vec(), Some("2.0"))
    );
}

#[test]
fn bright_colours_are_repaired_unless_an_invalid_output_is_asked_for() {
    let folder = Folder::new();
    folder.write("bright.obj", "v 0 0 0 1.2 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nf 1 2 3\n");
    assert!(folder.succeed("-i bright.obj -o out.glb").stderr.contains("were clamped"));
    assert!(folder.succeed("-i bright.obj -o out.glb --keep-invalid").stderr.contains("outside 0 to 1"));
    assert!(folder.succeed("inspect bright.obj").stdout.contains("outside 0 to 1"));
    assert!(folder.succeed("-i bright.obj -o out.h").stderr.contains("were clamped"));
}
