//! The names of buffers, images and levels. No run changes a file of another model, and a second run keeps the names.

use std::fs;

use crate::support::*;

/// Returns the model in `name` with all its sidecars, as the bytes of one GLB.
fn content(folder: &Folder, name: &str) -> Vec<u8> {
    folder.pack(&format!("-i {name} --root . --preset lossless")).bytes
}

fn buffer_uri(folder: &Folder, name: &str) -> String {
    folder.json(name)["buffers"][0]["uri"].as_str().unwrap().to_owned()
}

/// Returns a folder with an empty `out`, and `wall.gltf`, whose image is `maps/wall.png`.
fn with_wall() -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("out")).unwrap();
    folder.write("maps/wall.png", pictures::png_file(&pictures::photo(16, 16)));
    folder.edit_scene("wall.gltf", |json| json["images"][0] = json!({ "uri": "maps/wall.png" }));
    folder
}

#[test]
fn converting_in_place_preserves_a_shared_buffer_and_keeps_its_new_name() {
    let folder = Folder::new();
    folder.write("sibling.gltf", folder.read("scene.gltf"));
    let sibling = content(&folder, "sibling.gltf");
    let mut listings = Vec::new();
    for bits in [16, 14, 12] {
        let outcome = folder.succeed(&format!("-i scene.gltf -o scene.gltf -vp {bits}"));
        assert!(outcome.stdout.contains(r#"the output has "scene-2.bin""#), "{}", outcome.stdout);
        assert_eq!(buffer_uri(&folder, "scene.gltf"), "scene-2.bin");
        listings.push(folder.list(""));
    }
    assert!(listings[0] == listings[2] && content(&folder, "sibling.gltf") == sibling);
    folder.succeed("compare sibling.gltf scene.gltf");
}

#[test]
fn an_unrelated_file_keeps_its_name_in_any_letter_case() {
    for (other, flags, output, buffer) in [
        ("a.bin", "", "a.gltf", "a-2.bin"),
        ("A.BIN", "", "a.gltf", "a-2.bin"),
        ("a.fallback.bin", "-cf", "a.glb", "a-2.fallback.bin"),
    ] {
        let folder = Folder::new();
        folder.write(&format!("out/{other}"), "mine");
        for bits in [14, 15] {
            folder.succeed(&format!("-i scene.gltf -o out/{output} {flags} -vp {bits} -r report.json"));
            let mut expected = [other, output, buffer];
            expected.sort_unstable();
            assert_eq!(folder.list("out"), expected);
        }
        assert_eq!(folder.read(&format!("out/{other}")), b"mine");
        let size = [output, buffer].map(|name| folder.read(&format!("out/{name}")).len());
        assert_eq!(folder.json("report.json")["output"]["size"], size[0] + size[1]);
        assert_eq!(folder.succeed(&format!("compare scene.gltf out/{output}")).stderr, "");
    }
}

#[test]
fn a_renamed_fallback_leaves_a_valid_glb() {
    let folder = Folder::new();
    let plain = folder.pack("-i scene.gltf -cf");
    fs::remove_file(folder.path("packed.glb")).unwrap();
    folder.write("packed.fallback.bin", "mine");
    let renamed = folder.pack("-i scene.gltf -cf");
    assert_eq!(renamed["buffers"][1]["uri"], "packed-2.fallback.bin");
    assert_eq!(renamed.bytes.len() % 8, plain.bytes.len() % 8);
    assert_same_scene(&plain, &renamed, 1e-9);
}

#[test]
fn running_again_gives_the_files_of_a_first_run() {
    for flags in ["", "--cache-dir cache", "-cf --lods 0.5 --lod-files"] {
        let folder = with_wall();
        fs::create_dir(folder.path("fresh")).unwrap();
        for bits in [10, 12, 12, 10, 11] {
            folder.succeed(&format!("-i wall.gltf -o out/a.gltf -vp {bits} {flags}"));
        }
        folder.succeed(&format!("-i wall.gltf -o fresh/a.gltf -vp 11 {flags}"));
        assert_eq!(folder.list("out"), folder.list("fresh"));
        let is_same = |name: &String| folder.read(&format!("out/{name}")) == folder.read(&format!("fresh/{name}"));
        assert!(folder.list("out").iter().all(is_same));
    }
}

#[test]
fn a_copy_of_an_output_keeps_the_buffer_that_it_shares() {
    for line in ["-i out/a.gltf -o out/a.gltf", "-i scene.gltf -o out/a.gltf", "-i scene.gltf -o out/ --format gltf"] {
        let folder = with_wall();
        let output = if line.contains("--format") { "out/scene.gltf" } else { "out/a.gltf" };
        folder.succeed(&format!("-i scene.gltf -o {output}"));
        folder.write("out/copy.gltf", folder.read(output));
        let copy = content(&folder, "out/copy.gltf");
        folder.succeed(&format!("{line} -vp 9"));
        assert!(content(&folder, "out/copy.gltf") == copy && content(&folder, output) != copy, "{line}");
    }
}

#[test]
fn a_backup_of_an_output_keeps_its_buffer() {
    for backup in ["out/a.gltf.bak", "out/a.GLTF~"] {
        let folder = with_wall();
        folder.succeed("-i scene.gltf -o out/a.gltf");
        let buffer = folder.read("out/a.bin");
        folder.write(backup, folder.read("out/a.gltf"));
        folder.succeed("-i out/a.gltf -o out/a.gltf -vp 9");
        assert!(folder.read("out/a.bin") == buffer && buffer_uri(&folder, "out/a.gltf") == "a-2.bin", "{backup}");
    }
}

#[test]
fn a_copy_that_is_packed_in_place_preserves_the_original() {
    let folder = with_wall();
    folder.succeed("-i scene.gltf -o out/a-2.gltf");
    let original = content(&folder, "out/a-2.gltf");
    for copy in ["out/a.gltf", "out/b.gltf"] {
        folder.write(copy, folder.read("out/a-2.gltf"));
        folder.succeed(&format!("-i {copy} -o {copy} -vp 9"));
        assert!(content(&folder, "out/a-2.gltf") == original, "{copy}");
    }
}

#[test]
fn a_buffer_that_was_edited_is_not_replaced() {
    let folder = with_wall();
    folder.succeed("-i scene.gltf -o out/a.gltf");
    folder.write("out/a.bin", "mine");
    folder.succeed("-i scene.gltf -o out/a.gltf");
    assert_eq!((folder.read("out/a.bin"), &*buffer_uri(&folder, "out/a.gltf")), (b"mine".to_vec(), "a-2.bin"));
}

#[test]
fn a_hard_link_keeps_the_old_content() {
    let folder = with_wall();
    folder.succeed("-i scene.gltf -o out/a.gltf");
    fs::create_dir(folder.path("backup")).unwrap();
    for name in ["a.gltf", "a.bin"] {
        fs::hard_link(folder.path("out").join(name), folder.path("backup").join(name)).unwrap();
    }
    let old = content(&folder, "backup/a.gltf");
    folder.succeed("-i out/a.gltf -o out/a.gltf -vp 9");
    assert!(content(&folder, "backup/a.gltf") == old && folder.list("out") == ["a.bin", "a.gltf"]);
}

#[cfg(unix)]
#[test]
fn an_output_through_a_symlink_preserves_the_buffer_of_the_target() {
    let folder = with_wall();
    let source = content(&folder, "scene.gltf");
    std::os::unix::fs::symlink("../scene.gltf", folder.path("out/a.gltf")).unwrap();
    folder.succeed("-i wall.gltf -o out/a.gltf");
    assert!(content(&folder, "scene.gltf") == source);
    folder.succeed("compare wall.gltf out/a.gltf");
}

#[test]
fn old_versions_of_an_edited_image_do_not_accumulate() {
    let folder = with_wall();
    let first = folder.read("maps/wall.png");
    for side in [16, 20, 24, 28] {
        folder.write("maps/wall.png", pictures::png_file(&pictures::photo(side, side)));
        folder.succeed("-i wall.gltf -o out/a.gltf");
        let uri = folder.json("out/a.gltf")["images"][0]["uri"].as_str().unwrap().to_owned();
        assert_eq!(folder.read(&format!("out/{uri}")), folder.read("maps/wall.png"));
    }
    assert_eq!((folder.list("out/maps").len(), folder.read("out/maps/wall.png")), (2, first));
}

#[test]
fn a_batch_preserves_the_buffer_of_a_source() {
    for is_earlier_output in [false, true] {
        let folder = Folder::new();
        folder.write("dist/a.bin", folder.read("scene.bin"));
        let mut source = folder.json("scene.gltf");
        if is_earlier_output {
            fs::remove_file(folder.path("dist/a.bin")).unwrap();
            folder.succeed("-i scene.gltf -o dist/a.gltf");
            source = folder.json("dist/a.gltf");
        }
        source["buffers"][0]["uri"] = "../dist/a.bin".into();
        folder.write("in/b.gltf", source.to_string());
        folder.write("in/a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
        let buffer = folder.read("dist/a.bin");
        for shard in ["1/2", "2/2"] {
            folder.succeed(&format!("-i in -o dist --format gltf --root . --prune --shard {shard}"));
        }
        assert!(folder.read("dist/a.bin") == buffer && buffer_uri(&folder, "dist/a.gltf") == "a-2.bin");
    }
}

#[test]
fn two_outputs_never_give_their_buffers_one_name() {
    let folder = Folder::new();
    let source = folder.pack("-i scene.gltf --preset plain").bytes;
    folder.write("in/tree.glb", &source);
    folder.write("in/tree.fallback.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    folder.succeed("-i in -o dist --format gltf -cf");
    folder.succeed("-i in/tree.fallback.obj -o reversed/ --format gltf -cf");
    folder.succeed("-i in/tree.glb -o reversed/ --format gltf -cf");
    assert_eq!(folder.list("dist"), folder.list("reversed"));
    assert_eq!(folder.list("dist").iter().filter(|name| name.ends_with(".bin")).count(), 4);
    for model in ["dist/tree.gltf", "dist/tree.fallback.gltf"] {
        for buffer in list(&folder.json(model)["buffers"]) {
            assert_eq!(buffer["byteLength"], folder.read(&format!("dist/{}", buffer["uri"].as_str().unwrap())).len());
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn names_in_latin_1_get_buffers_of_their_own() {
    use std::os::unix::ffi::OsStrExt;
    let folder = Folder::new();
    let path = |name: &[u8]| folder.path("").join(std::ffi::OsStr::from_bytes(name));
    fs::create_dir(folder.path("in")).unwrap();
    fs::write(path(b"in/b\xe4r.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    fs::write(path(b"in/b\xf6r.glb"), folder.pack("-i scene.gltf --preset plain").bytes).unwrap();
    for bits in [12, 13] {
        folder.succeed(&format!("-i in -o dist --format gltf -vp {bits}"));
    }
    for model in [b"dist/b\xe4r.gltf", b"dist/b\xf6r.gltf"] {
        let json: Value = serde_json::from_slice(&fs::read(path(model)).unwrap()).unwrap();
        let buffer = &json["buffers"][0];
        assert_eq!(buffer["byteLength"], folder.read(&format!("dist/{}", buffer["uri"].as_str().unwrap())).len());
    }
    assert_eq!(folder.list("dist").iter().filter(|name| name.ends_with(".bin")).count(), 2);
}

#[test]
fn a_level_replaces_only_an_earlier_level_of_the_same_output() {
    let folder = with_wall();
    folder.succeed("-i wall.gltf -o out/a.lod1.glb");
    let by_hand = folder.read("out/a.lod1.glb");
    for ratio in [0.5, 0.4] {
        let outcome = folder.succeed(&format!("-i scene.gltf -o out/a.glb --lods {ratio} --lod-files"));
        assert!(outcome.stderr.contains("a.lod1-2.glb"), "{}", outcome.stderr);
    }
    assert!(folder.read("out/a.lod1.glb") == by_hand && folder.list("out") == ["a.glb", "a.lod1-2.glb", "a.lod1.glb"]);
}

#[test]
fn a_level_that_the_manifest_lists_is_replaced() {
    let folder = Folder::new();
    let level = folder.pack("-i scene.gltf").bytes;
    let files = json!([["scene.lod1.glb", format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&level))]]);
    let models = json!({ "scene.glb": { "source": "../scene.gltf", "files": files } });
    folder.write("dist/.gltfpack-rs.json", json!({ "version": 1, "models": models, "leftovers": {} }).to_string());
    folder.write("dist/scene.lod1.glb", &level);
    folder.succeed("-i scene.gltf -o dist/ --lods 0.5 --lod-files");
    assert!(folder.list("dist") == ["scene.glb", "scene.lod1.glb"] && folder.read("dist/scene.lod1.glb") != level);
}

#[cfg(unix)]
#[test]
fn a_failed_write_leaves_no_images_and_the_source_unchanged() {
    let folder = with_wall();
    // There are more images than the writer keeps open, and only the main file exceeds the size limit.
    let images = (0..40).map(|number| {
        folder.write(&format!("maps/{number}.png"), pictures::png_file(&pictures::photo(4 + number, 4)));
        json!({ "uri": format!("maps/{number}.png") })
    });
    let mut json = folder.json("scene.gltf");
    json["images"] = images.collect();
    json["asset"]["copyright"] = "c".repeat(1 << 20).into();
    folder.write("many.gltf", json.to_string());
    folder.succeed("-i many.gltf -o whole/ --format gltf --preset lossless --no-cache");
    assert!(folder.list("whole").len() > 40);

    let files = folder.list("");
    let source = folder.read("many.gltf");
    for output in ["out/a.gltf", "many.gltf"] {
        let outcome = folder.shell(&format!("ulimit -f 500; exec $0 -i many.gltf -o {output} --preset lossless"));
        assert!(outcome.stderr.starts_with(&format!("error: {output}: cannot be written")), "{}", outcome.stderr);
        assert!(folder.list("") == files && folder.read("many.gltf") == source && !folder.path("out/maps").exists());
    }
}

#[test]
fn pruning_preserves_the_images_of_other_runs() {
    let others = ["dist/by-hand.glb", "dist/more/", "elsewhere/", "by-hand.gltf"];
    for (output, is_first) in others.into_iter().flat_map(|output| [(output, false), (output, true)]) {
        let folder = Folder::with_assets();
        fs::create_dir(folder.path("dist")).unwrap();
        folder.write("other/wall.glb", folder.pack("-i assets/props/wall.gltf --preset lossless").bytes);
        let mut lines = ["-i assets -o dist".to_owned(), format!("-i other/wall.glb -o {output}")];
        lines.rotate_left(usize::from(is_first));
        lines.iter().for_each(|line| _ = folder.succeed(&format!("{line} --texture-dir dist/maps")));
        fs::remove_dir_all(folder.path("assets/props")).unwrap();
        let prune = || folder.succeed("-i assets -o dist --texture-dir dist/maps --prune");
        prune();
        assert!(!folder.path("dist/props").exists() && folder.list("dist/maps").len() == 2, "{output}");

        // Once nothing uses an image, it is pruned if this batch wrote it.
        fs::remove_file(folder.path(&output.replace("more/", "more/wall.glb").replace("where/", "where/wall.glb")))
            .unwrap();
        prune();
        assert_eq!(folder.list("dist/maps").len(), 1 + usize::from(is_first), "{output}");
    }
}

#[test]
fn an_output_never_replaces_a_buffer_of_its_source() {
    let folder = Folder::new();
    folder.write("odd.glb", folder.read("scene.bin"));
    folder.edit_scene("odd.gltf", |json| json["buffers"][0]["uri"] = "odd.glb".into());
    assert!(folder.fail("-i odd.gltf -o odd.glb", 1).contains("a file that its source needs"));
    assert!(folder.read("odd.glb") == folder.read("scene.bin"));
}
