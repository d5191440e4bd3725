//! The files that a model may read by default, and the paths that a config file may name without `--config`.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::*;

/// Returns a folder with `site/model/scene.gltf`, whose buffer and image have these URIs.
fn with_model(buffer: &str, image: &str) -> Folder {
    let folder = Folder::new();
    let picture = pictures::png_file(&pictures::photo(4, 4));
    for name in ["photo.png", "site/model/.env", "site/model/.git/a.png", "site/model/own.png"] {
        folder.write(name, &picture);
    }
    for name in ["site/model/scene.bin", "site/shared/geometry.dat"] {
        folder.write(name, folder.read("scene.bin"));
    }
    folder.edit_scene("site/model/scene.gltf", |json| {
        json["buffers"][0]["uri"] = buffer.into();
        json["images"][0] = json!({ "uri": image });
    });
    folder
}

/// Runs a command that must fail, and again with the flag that its error advises. Returns that root.
fn follow_advice(folder: &Folder, line: &str) -> String {
    let outcome = folder.run(line);
    assert_eq!(outcome.status, 1, "{line}");
    let (_, advice) = outcome.stderr.split_once("add --root ").expect(&outcome.stderr);
    let root = advice.lines().next().unwrap();
    folder.succeed(&format!("{line} --root {root}"));
    root.to_owned()
}

#[test]
fn the_error_gives_the_root_that_allows_all_files() {
    let folder = with_model("../shared/geometry.dat", "own.png");
    let error = folder.fail("-i site/model/scene.gltf -o out.glb", 1);
    assert!(error.contains("shared/geometry.dat") && !folder.path("out.glb").exists(), "{error}");
    for (line, root) in [
        ("-i site/model/scene.gltf -o out.glb", "site"),
        ("inspect site/model", "site"),
        ("-i site/model out.glb -o dist", "."),
        ("compare site/model/scene.gltf out.glb", "."),
    ] {
        assert_eq!(follow_advice(&folder, line), root, "{line}");
    }
    let folder = with_model("../shared/geometry.dat", "../../photo.png");
    assert_eq!(follow_advice(&folder, "-i site/model/scene.gltf -o out.glb"), ".");
    assert!(folder.fail("-i site/model/scene.gltf -o out.glb --root site", 1).contains("use --root ."));
}

#[test]
fn an_image_outside_the_root_is_an_error_even_where_a_missing_one_is_not() {
    let folder = with_model("scene.bin", "../../photo.png");
    for line in ["-o out.glb --keep-bad-images -i", "-o out.glb -tr -i", "inspect", "compare site/model/scene.gltf"] {
        assert_eq!(follow_advice(&folder, &format!("{line} site/model/scene.gltf")), ".");
    }
}

#[test]
fn a_batch_reads_all_of_its_input_folder_and_no_more() {
    let folder = with_model("../shared/geometry.dat", "own.png");
    folder.succeed("-i site -o dist");
    folder.succeed("inspect site");
    folder.write("private/secret.obj", "v 0 0 0\n");
    for (target, name) in [("../private/secret.obj", "site/link.obj"), ("../private", "site/symlink")] {
        symlink(target, folder.path(name)).unwrap();
        assert_eq!((folder.run("-i site -o dist").status, folder.list("dist").len()), (1, 1));
        assert_eq!(follow_advice(&folder, "-i site -o allowed"), ".");
        fs::remove_file(folder.path(name)).unwrap();
    }
}

#[test]
fn no_hidden_file_is_read() {
    for uri in [".env", "%2eenv", ".ENV", ".git/a.png", "link.png"] {
        let folder = with_model("scene.bin", uri);
        symlink(".env", folder.path("site/model/link.png")).unwrap();
        for flags in ["", "--root ."] {
            let error = folder.fail(&format!("-i site/model/scene.gltf -o out.glb {flags}"), 1);
            assert!(error.contains("it is hidden"), "{uri}: {error}");
        }
    }
}

#[test]
fn a_model_in_a_hidden_folder_reads_its_own_files() {
    let folder = with_model("../shared/geometry.dat", "own.png");
    fs::rename(folder.path("site"), folder.path(".site")).unwrap();
    folder.succeed("-i .site -o dist");
    assert_eq!(follow_advice(&folder, "-i .site/model/scene.gltf -o out.glb"), ".site");
}

#[test]
fn standard_input_reads_only_the_working_folder() {
    for (uri, status) in [("own.png", 0), ("../../photo.png", 1), (".env", 1)] {
        let outcome = with_model("scene.bin", uri).shell("cd site/model && $0 -i - -o out.glb < scene.gltf");
        assert_eq!(outcome.status, status, "{uri}: {}", outcome.stderr);
    }
}

#[test]
fn an_mtl_file_outside_the_root_is_an_error_unless_one_is_beside_the_model() {
    let folder = Folder::new();
    let obj = |library: &str| format!("mtllib {library}\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let color = |flags: &str| {
        folder.pack(&format!("-i model/a.obj --cache-dir cache {flags}"))["materials"][0]["pbrMetallicRoughness"]
            ["baseColorFactor"]
            .clone()
    };
    folder.write("model/a.obj", obj("../materials/a.mtl"));
    assert!(folder.succeed("-i model/a.obj -o packed.glb --cache-dir cache").stderr.contains("a.mtl"));

    folder.write("materials/a.mtl", "newmtl a\nKd 1 0 0\n");
    assert_eq!(follow_advice(&folder, "-i model/a.obj -o packed.glb --cache-dir cache"), ".");
    assert_eq!(color("--root ."), json!([1, 0, 0, 1]));

    folder.write("model/a.obj", obj(folder.path("materials/a.mtl").to_str().unwrap()));
    folder.write("model/a.mtl", "newmtl a\nKd 0 1 0\n");
    assert_eq!([color(""), color("--root model")], [json!([0, 1, 0, 1]), json!([0, 1, 0, 1])]);
}

#[test]
fn an_implicit_config_file_may_name_no_path_outside_its_folder() {
    let keys = ["report", "summary", "html", "depfile", "cache-dir", "texture-dir", "root", "input"];
    let paths = ["../private/notes.txt", "link", "symlink/notes.txt", "new/../../private/notes.txt", "ABSOLUTE"];
    let folder = Folder::new();
    folder.write("private/notes.txt", "mine");
    folder.write("upload/a.obj", "v 0 0 0\n");
    symlink("../private/notes.txt", folder.path("upload/link")).unwrap();
    symlink("../private", folder.path("upload/symlink")).unwrap();
    let refuses = |config: &str, flags: &str| {
        folder.write("upload/gltfpack.toml", config);
        let outcome = folder.shell(&format!("cd upload && $0 {flags}"));
        let is_named = outcome.status == 2 && outcome.stderr.contains("add --config gltfpack.toml");
        assert!(is_named && folder.list("private") == ["notes.txt"], "{config}: {}", outcome.stderr);
        assert_eq!(folder.read("private/notes.txt"), b"mine");
    };
    for (key, path) in keys.into_iter().flat_map(|key| paths.map(|path| (key, path))) {
        let path = path.replace("ABSOLUTE", folder.path("private/notes.txt").to_str().unwrap());
        refuses(&format!("{key} = '{path}'"), "-i a.obj -o a.glb");
    }
    refuses("output = 'symlink/a.glb'", "-i a.obj");
    refuses("[[rule]]\nmatch = '*'\ntexture-dir = 'symlink'", "-i a.obj -o a.glb");

    folder.write("upload/in/props/a.obj", "v 0 0 0\n");
    for link in ["dist/props", "cache/entries"] {
        fs::create_dir(folder.path("upload").join(link).parent().unwrap()).unwrap();
        symlink("../../private", folder.path("upload").join(link)).unwrap();
    }
    refuses("input = 'in'\noutput = 'dist'", "--no-cache");
    refuses("cache-dir = 'cache'", "-i a.obj -o a.glb");

    folder.write("upload/gltfpack.toml", "report = '../report.json'");
    assert_eq!(folder.shell("cd upload && $0 -i a.obj -o a.glb --config gltfpack.toml").status, 0);
    assert_eq!(folder.json("report.json")["status"], "converted");
}

#[test]
fn an_implicit_config_file_is_named_in_the_summary() {
    let folder = Folder::with_assets();
    folder.write("gltfpack.toml", "report = 'report.json'\ncache-dir = '.cache'");
    for line in ["-i scene.gltf -o out.glb", "-i assets -o dist"] {
        assert!(folder.succeed(line).stdout.contains(" gltfpack.toml\n"));
        assert!(!folder.succeed(&format!("{line} --no-config")).stdout.contains("gltfpack.toml"));
    }
}
