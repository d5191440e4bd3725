//! The files that an untrusted model can make the program read and write.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::*;

/// Returns a folder with `upload/scene.gltf`, whose image has `uri`, and a private image outside `upload`.
fn uploaded(uri: &str) -> Folder {
    let folder = Folder::new();
    folder.write("private/secret.png", pictures::png_file(&pictures::photo(4, 4)));
    folder.write("upload/scene.bin", folder.read("scene.bin"));
    let uri = uri.replace("ABSOLUTE", folder.path("private").to_str().unwrap());
    folder.edit_scene("upload/scene.gltf", |json| json["images"][0] = json!({ "uri": uri }));
    folder
}

#[test]
fn no_uri_or_symlink_escapes_the_root() {
    let uris = [
        "../private/secret.png",
        "..\\private\\secret.png",
        "%2e%2e%2fprivate%2fsecret.png",
        "ABSOLUTE/secret.png",
        "file://ABSOLUTE/secret.png",
        "link.png",
        "symlink/secret.png",
        "SYMLINK/Secret.PNG",
        "symlink/../private/secret.png",
    ];
    for uri in uris {
        let folder = uploaded(uri);
        symlink("../private/secret.png", folder.path("upload/link.png")).unwrap();
        symlink("../private", folder.path("upload/symlink")).unwrap();
        folder.succeed("-i upload/scene.gltf -o out.glb --cache-dir cache --root .");
        let error = folder.fail("-i upload/scene.gltf -o out.glb --cache-dir cache", 1);
        assert!(error.contains("add --root ."), "{uri}: {error}");
        let error = folder.fail("-i upload/scene.gltf -o out.glb --cache-dir cache --root upload", 1);
        assert!(error.contains("leads out of the folder of --root"), "{uri}: {error}");
        assert_eq!(folder.run("inspect upload --strict --root upload").status, 1);
    }
}

#[test]
fn an_error_does_not_reveal_what_exists_outside_the_root() {
    for uri in ["../private/absent.png", "../private/../upload/scene.bin", "../absent/../upload/scene.bin"] {
        let error = uploaded(uri).fail("-i upload/scene.gltf -o out.glb --root upload", 1);
        assert!(error.contains("leads out of the folder of --root"), "{error}");
    }
    assert!(uploaded("").fail("-i private/absent.glb -o out.glb --root upload", 1).contains("leads out"));
}

#[test]
fn the_root_also_confines_models_mtl_files_and_folders() {
    let folder = uploaded("absent.png");
    fs::remove_file(folder.path("upload/scene.gltf")).unwrap();
    folder.write("private/paint.bin", "newmtl a\nKd 1 0 0\n");
    folder.write("private/other.obj", "v 0 0 0\n");
    folder.write("upload/a.obj", "mtllib ../private/paint.bin\nv 0 0 0\nusemtl a\np 1\n");
    symlink("../private", folder.path("upload/symlink")).unwrap();
    let outcome = folder.run("-i upload -o out --root upload");
    assert!(outcome.stderr.contains("leads out of the folder of --root") && outcome.stderr.contains("1 of 1 models"));
    symlink("../private/other.obj", folder.path("upload/b.obj")).unwrap();
    assert!(folder.fail("-i upload/b.obj -o b.glb --root upload", 1).contains("--root"));
    assert!(folder.fail("compare upload/a.obj upload/b.obj --root upload", 1).contains("--root"));
}

#[test]
fn no_uri_reads_a_pipe_a_device_or_a_network() {
    for uri in ["pipe.png", "zero.png", "/dev/zero"] {
        let folder = uploaded(uri);
        assert_eq!(folder.shell("mkfifo upload/pipe.png").status, 0);
        symlink("/dev/zero", folder.path("upload/zero.png")).unwrap();
        assert!(folder.fail("-i upload/scene.gltf -o out.glb", 1).contains("/images/0"));
    }
    for uri in ["https://example.invalid/a.png", "//example.invalid/share/a.png"] {
        assert_eq!(uploaded(uri).pack("-i upload/scene.gltf")["images"][0]["uri"], uri);
    }
    assert!(uploaded("%2f%2fexample.invalid/a.png").fail("-i upload/scene.gltf -o out.glb", 1).contains("a network"));
}

#[test]
fn letter_case_may_differ_unless_that_is_ambiguous() {
    let folder = uploaded("Maps/Wood.PNG");
    folder.write("upload/maps/wood.png", folder.read("private/secret.png"));
    assert_eq!(folder.pack("-i upload/scene.gltf --depfile deps").count("images"), 1);
    assert!(String::from_utf8(folder.read("deps")).unwrap().to_lowercase().contains("upload/maps/wood.png"));
    folder.write("upload/maps/WOOD.png", folder.read("private/secret.png"));
    // A file system that ignores case has only one.
    if folder.list("upload/maps").len() == 2 {
        assert!(folder.fail("-i upload/scene.gltf -o out.glb", 1).contains("differ from it only in letter case"));
    }
}

#[test]
fn an_image_is_written_inside_the_output_folder_with_an_image_extension() {
    let cases = [
        ("../private/secret.png", "secret.png"),
        ("symlink/a.png", "a.png"),
        ("hooks/pre-commit", "hooks/pre-commit.png"),
        ("page.html", "page.png"),
    ];
    for (uri, written) in cases {
        let folder = uploaded(uri);
        folder.write(&format!("upload/{uri}"), folder.read("private/secret.png"));
        folder.write("out/scene.gltf", "");
        folder.write("private/notes", "mine");
        symlink("../private", folder.path("out/symlink")).unwrap();
        symlink("../private/notes", folder.path("out/scene.bin")).unwrap();
        folder.succeed("-i upload/scene.gltf -o out/scene.gltf --root .");
        assert_eq!(folder.json("out/scene.gltf")["images"][0]["uri"], written);
        assert_eq!((folder.list("private").len(), folder.read("private/notes")), (2, b"mine".to_vec()));
    }
}

#[test]
fn a_symlink_at_an_output_path_is_replaced_and_not_followed() {
    let lines = [
        ("scene.glb", "-i upload/scene.gltf -o upload/"),
        (".gltfpack-rs.json", "-i upload/scene.gltf -o upload/"),
        ("scene.glb", "-i upload/scene.gltf -o upload/scene.glb --root ."),
    ];
    for (link, line) in lines {
        let folder = uploaded("own.png");
        folder.write("upload/own.png", folder.read("private/secret.png"));
        folder.write("private/notes", "mine");
        symlink("../private/notes", folder.path("upload").join(link)).unwrap();
        folder.succeed(line);
        assert!(folder.read("private/notes") == b"mine" && !folder.path("upload").join(link).is_symlink(), "{line}");
    }
}

#[test]
fn a_symlink_with_the_name_of_a_level_is_left_alone() {
    let folder = Folder::new();
    folder.write("private/notes", "mine");
    symlink("private/notes", folder.path("out.lod1.glb")).unwrap();
    folder.succeed("-i scene.gltf -o out.glb --lods 0.5 --lod-files");
    assert!(folder.read("out.lod1.glb") == b"mine" && folder.path("out.lod1-2.glb").is_file());
}
