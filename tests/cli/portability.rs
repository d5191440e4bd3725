//! What Windows does differently. Most of it holds on every system.

use std::fs::File;

use crate::support::*;

#[test]
fn wildcards_that_the_shell_has_left_select_inputs() {
    let folder = Folder::new();
    for name in ["in [old]/a.glb", "in [old]/b.glb", "in [old]/.hidden.glb", "in [old]/c.txt"] {
        folder.write(name, folder.read("clownfish.glb"));
    }
    assert!(folder.command("-q -o out/ -i").arg("in [old]/*.gl?").status().unwrap().success());
    assert_eq!(folder.list("out"), ["a.glb", "b.glb"]);
    assert!(folder.fail("-i none*.glb -o a.glb", 1).contains("none*.glb"));
}

#[test]
fn an_absolute_path_inside_the_folder_is_read() {
    let folder = Folder::new();
    folder.edit_scene("absolute.gltf", |json| {
        json["buffers"][0]["uri"] = folder.path("scene.bin").to_str().unwrap().into()
    });
    assert!(folder.pack("-i absolute.gltf").bytes == folder.pack("-i scene.gltf").bytes);
}

#[test]
fn an_output_is_replaced_while_a_viewer_has_it_open() {
    let folder = Folder::new();
    folder.write("packed.glb", "old");
    let mut options = File::options();
    // The C library of Windows lets others read and write a file, but not delete it.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0b11);
    let _viewer = options.read(true).open(folder.path("packed.glb")).unwrap();
    assert_eq!(folder.pack("-i scene.gltf").count("meshes"), 3);
    assert!(
        !folder
            .path("")
            .read_dir()
            .unwrap()
            .flatten()
            .any(|entry| entry.file_name().to_string_lossy().starts_with(".gltfpack"))
    );
}

#[test]
fn a_batch_waits_for_the_lock_on_its_folder() {
    let folder = Folder::new();
    folder.write("out/other.txt", "");
    let lock = gltfpack_pipeline::process::lock_folder(&folder.path("out")).unwrap();
    let mut batch = folder.command("-q -i scene.gltf -o out/").spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert!(!folder.path("out/.gltfpack-rs.json").exists());
    drop(lock);
    assert!(batch.wait().unwrap().success() && folder.path("out/.gltfpack-rs.json").exists());
}

#[test]
#[cfg(windows)]
fn a_name_that_windows_reserves_is_refused() {
    let folder = Folder::new();
    for name in ["aux.gltf", "ab:c.glb"] {
        assert!(folder.fail(&format!("-i scene.gltf -o {name}"), 1).contains("reserves"));
    }
}
