//! The paths and formats of input and output files.

use crate::support::*;

/// Returns the bytes of the fixture's image.
fn image(folder: &Folder) -> Vec<u8> {
    let model = folder.pack("-i scene.gltf");
    model.view(&model["images"][0]["bufferView"]).to_vec()
}

#[test]
fn unescaped_uris_are_read_and_escaped_ones_are_written() {
    let folder = Folder::new();
    let clean = folder.pack("-i scene.gltf").bytes;
    folder.write("my maps/grün 1.PNG", image(&folder));
    folder.edit_scene("SCENE2.GLTF", |json| json["images"][0] = json!({ "uri": "my maps\\grün%201.PNG" }));
    folder.write("SCENE2.GLTF", ["\u{feff}".as_bytes(), &folder.read("SCENE2.GLTF")].concat());
    assert_eq!(folder.pack("-i SCENE2.GLTF").bytes, clean);

    folder.write("out/keep", "");
    assert_eq!(folder.run("-i SCENE2.GLTF -o out/ö#1.GLTF").status, 0);
    let json = folder.json("out/ö#1.GLTF");
    assert_eq!(
        (&json["images"][0]["uri"], &json["buffers"][0]["uri"]),
        (&json!("my%20maps/gr%C3%BCn%201.PNG"), &json!("%C3%B6%231.bin"))
    );
    assert_eq!(folder.read("out/my maps/grün 1.PNG"), image(&folder));
    assert_same_pose(&Model::new(clean), &folder.pack("-i out/ö#1.GLTF"), Pose::Rest, 1e-3);
}

#[test]
fn an_output_overwrites_no_other_file() {
    let folder = Folder::new();
    folder.write("map.png", image(&folder));
    folder.write("out/map.png", "another model's");
    folder.edit_scene("other.gltf", |json| json["images"][0] = json!({ "uri": "map.png" }));
    assert_eq!(folder.run("-i other.gltf -o out/scene.gltf").status, 0);
    assert_eq!(folder.read("out/map.png"), b"another model's");
    assert_eq!(
        folder.read(&format!("out/{}", folder.json("out/scene.gltf")["images"][0]["uri"].as_str().unwrap())),
        image(&folder)
    );

    let buffer = folder.read("scene.bin");
    assert_eq!(folder.run("-i other.gltf -o scene.gltf").status, 0);
    assert_eq!(
        (folder.read("scene.bin"), &folder.json("scene.gltf")["buffers"][0]["uri"]),
        (buffer, &json!("scene-2.bin"))
    );
}

#[test]
fn a_fallback_makes_the_decoder_optional() {
    let folder = Folder::new();
    let output = folder.pack("-i scene.gltf -cc -cf");
    assert!(output.uses("EXT_meshopt_compression") && !output["extensionsRequired"].to_string().contains("meshopt"));
    let fallback = folder.read(output["buffers"][1]["uri"].as_str().unwrap());
    for (at, view) in list(&output["bufferViews"]).iter().enumerate().filter(|(_, view)| view["buffer"] == 1) {
        let plain = &fallback[index(&view["byteOffset"])..][..index(&view["byteLength"])];
        // The index codec may rotate the vertices of a triangle.
        assert!(view["target"] == 34963 || plain == output.view(&at.into()), "view {at}");
    }
}

#[test]
fn a_vrm_gets_no_geometry_extension() {
    let folder = Folder::new();
    assert_eq!(folder.run("-i scene.gltf -o avatar.vrm").status, 0);
    assert!(Model::new(folder.read("avatar.vrm"))["extensionsUsed"].is_null());
    assert!(folder.pack("-i avatar.vrm").uses("EXT_meshopt_compression"));
}

#[cfg(unix)]
#[test]
fn a_symlinked_model_finds_its_symlinked_buffer() {
    let folder = Folder::new();
    for (name, blob) in [("scene.gltf", "blobs/1a"), ("scene.bin", "blobs/2b")] {
        folder.write(blob, folder.read(name));
        std::fs::create_dir_all(folder.path("snapshot")).unwrap();
        std::os::unix::fs::symlink(folder.path(blob), folder.path("snapshot").join(name)).unwrap();
    }
    assert_eq!(folder.pack("-i snapshot/scene.gltf").bytes, folder.pack("-i scene.gltf").bytes);
}

#[test]
fn the_summary_of_a_header_gives_its_size_symbol_and_shaders() {
    let folder = Folder::new();
    let outcome = folder.run("-i scene.gltf -o scene.h -c -r report.json");
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    assert!(outcome.stderr.contains("a header is not compressed"));
    assert!(["flash", "scene_mesh", "SHADER_GOURAUD"].iter().all(|part| outcome.stdout.contains(part)));
    assert!(String::from_utf8(folder.read("scene.h")).unwrap().contains("tgx::Mesh3Dv2<tgx::RGB565> scene_mesh"));
    assert_eq!(folder.json("report.json")["header"]["symbol"], "scene_mesh");
    assert!(folder.fail("-i scene.gltf -o scene.h --lods 0.5 --lod-files", 2).contains("no levels of detail"));
    assert!(folder.fail("-i scene.gltf -o nowhere/scene.h", 1).contains("its folder"));
}
