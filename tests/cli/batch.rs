//! Converting many models into a folder.

use std::collections::BTreeSet;
use std::process::Stdio;

use crate::support::*;

#[test]
fn a_folder_is_mirrored_with_the_bytes_of_single_runs() {
    let folder = Folder::with_assets();
    folder.write("assets/notes.txt", "no model");
    folder.write("assets/props/._crate.glb", "a resource fork");
    let outcome = folder.succeed("-i assets -o dist -cc");
    assert_eq!(folder.list("dist"), ["props/crate.glb", "props/wall.glb", "ring.glb"]);
    assert_eq!(outcome.stderr.lines().filter(|line| line.starts_with("converted")).count(), 3, "{}", outcome.stderr);
    for (source, output) in
        [("ring.gltf", "ring"), ("props/crate.GLB", "props/crate"), ("props/wall.gltf", "props/wall")]
    {
        assert_eq!(folder.read(&format!("dist/{output}.glb")), folder.pack(&format!("-i assets/{source} -cc")).bytes);
    }
}

#[test]
fn several_inputs_can_be_given_and_filtered() {
    let folder = Folder::with_assets();
    let cases: [(&str, &[&str]); 5] = [
        ("-i scene.gltf assets/props", &["crate.glb", "scene.glb", "wall.glb"]),
        ("-i assets -i assets/ring.gltf --exclude props", &["ring.glb"]),
        ("-i assets --include *.glb", &["props/crate.glb"]),
        ("-i assets --include assets/props/** --exclude crate.*", &["props/wall.glb"]),
        ("-i scene.gltf --format h", &["scene.h"]),
    ];
    for (number, (flags, outputs)) in cases.into_iter().enumerate() {
        folder.succeed(&format!("{flags} -o out{number}/"));
        assert_eq!(folder.list(&format!("out{number}")), outputs, "{flags}");
    }
    assert!(folder.fail("-i assets -o dist --include *.fbx", 1).contains("there is no"));
}

#[test]
fn a_folder_is_searched_for_every_file_extension_that_can_be_imported() {
    let folder = Folder::new();
    let extensions = Vec::from_iter(gltfpack_import::file_extensions());
    folder.write("in/notes.txt", "");
    let error = folder.fail("-i in -o dist", 1);
    assert!(extensions.iter().all(|extension| error.contains(&format!(".{extension}"))), "{error}");

    for extension in &extensions {
        folder.write(&format!("in/lower-{extension}.{extension}"), "");
        folder.write(&format!("in/upper-{extension}.{}", extension.to_uppercase()), "");
    }
    folder.run("-i in -o dist -r report.json");
    assert_eq!(folder.json("report.json")["totals"]["files"], 2 * extensions.len());
}

#[test]
fn one_bad_file_stops_the_others_only_if_asked() {
    let folder = Folder::with_assets();
    folder.write("assets/bad.glb", vec![b'x'; 1 << 20]);
    let outcome = folder.run("-i assets -o dist -r report.json");
    assert_eq!((outcome.status, folder.list("dist").len()), (1, 3));
    assert!(outcome.stdout.contains("bad.glb: this is not a glTF"), "{}", outcome.stdout);
    let report = folder.json("report.json");
    assert_eq!((&report["version"], &report["totals"]["statuses"]["failed"]), (&json!(1), &json!(1)));
    assert_eq!(report["files"][3]["report"]["output"]["size"], folder.read("dist/ring.glb").len());

    assert_eq!(folder.run("-i assets -o fast --fail-fast --threads 1 -r report.json").status, 1);
    assert_eq!(
        (folder.list("fast").len(), &folder.json("report.json")["totals"]["statuses"]["skipped"]),
        (0, &json!(3))
    );
}

#[test]
fn conflicting_outputs_are_refused_before_anything_is_written() {
    let folder = Folder::with_assets();
    folder.write("assets/RING.obj", "v 0 0 0");
    assert!(folder.fail("-i assets -o dist", 2).contains("would both become") && !folder.path("dist").exists());
    std::fs::remove_file(folder.path("assets/RING.obj")).unwrap();

    folder.write("assets/props/ring.glb", "a source");
    for line in
        ["-i assets -o assets", "-i assets -o assets/props", "-i assets/props/ring.glb scene.gltf -o assets/props"]
    {
        assert!(folder.fail(line, 2).contains("source"), "{line}");
    }
    assert_eq!(folder.read("assets/props/ring.glb"), b"a source");
    folder.write("assets/props/ring.bin", "a source's buffer");
    folder.succeed("-i assets -o assets/props --format gltf");
    assert_eq!(folder.read("assets/props/ring.bin"), b"a source's buffer");
}

#[test]
fn an_output_folder_inside_the_input_is_not_searched() {
    let folder = Folder::with_assets();
    (0..2).for_each(|_| _ = folder.succeed("-i assets -o assets/dist"));
    assert_eq!(folder.list("assets/dist").len(), 3);
}

#[test]
fn pruning_removes_only_our_outputs_whose_source_is_gone() {
    let folder = Folder::with_assets();
    folder.succeed("-i assets -o dist --texture-dir dist/maps");
    folder.succeed("-i scene.gltf -o dist/by-hand.glb");
    folder.write("dist/props/crate.glb", "edited since");
    folder.succeed("-i assets -o dist --texture-dir dist/maps --prune --include ring.gltf");
    let before = folder.list("dist");
    assert_eq!(before.len(), 6, "{before:?}");

    std::fs::rename(folder.path("assets"), folder.path("moved")).unwrap();
    folder.fail("-i assets -o dist --prune", 1);
    folder.succeed("-i moved -o dist --prune --include none");
    std::fs::rename(folder.path("moved"), folder.path("assets")).unwrap();
    std::fs::remove_dir_all(folder.path("assets/props")).unwrap();
    folder.succeed("-i assets -o dist --texture-dir dist/maps");
    assert_eq!(folder.list("dist"), before);
    folder.succeed("-i assets -o dist --texture-dir dist/maps --prune");
    let own_image = Model::new(folder.read("dist/ring.glb"))["images"][0]["uri"].as_str().unwrap().to_owned();
    assert_eq!(folder.list("dist"), ["by-hand.glb", &own_image, "props/crate.glb", "ring.glb"]);
}

#[test]
fn models_share_the_images_in_a_texture_folder() {
    let folder = Folder::with_assets();
    for (format, flags) in [("glb", "--texture-dir shared"), ("gltf", "--texture-dir shared"), ("gltf", "")] {
        folder.succeed(&format!("-i assets -o dist --format {format} {flags} --verify"));
        folder.succeed(&format!("compare assets/props/wall.gltf dist/props/wall.{format} --root ."));
    }
    assert_eq!(folder.list("shared").len(), 2);
}

#[test]
fn shards_are_disjoint_complete_and_stable() {
    let folder = Folder::new();
    let add = |numbers: std::ops::Range<usize>| {
        numbers.for_each(|number| folder.write(&format!("in/{number}.obj"), "v 0 0 0"))
    };
    let shards = |run: &str| {
        [1, 2, 3].map(|shard| {
            folder.succeed(&format!("-i in -o {run}{shard} --shard {shard}/3"));
            BTreeSet::from_iter(folder.list(&format!("{run}{shard}")))
        })
    };
    add(0..20);
    let before = shards("a");
    add(20..30);
    let after = shards("b");
    assert_eq!(after.iter().map(BTreeSet::len).sum::<usize>(), 30);
    assert_eq!(BTreeSet::from_iter(after.iter().flatten()).len(), 30);
    assert!(before.iter().zip(&after).all(|(before, after)| !before.is_empty() && before.is_subset(after)));
}

#[test]
fn a_killed_run_leaves_no_partial_output_and_the_next_run_completes() {
    let folder = Folder::new();
    let source = folder.pack("-i scene.gltf --preset plain").bytes;
    (0..24).for_each(|number| folder.write(&format!("in/{number}.glb"), &source));
    let whole = folder.pack("-i in/0.glb").bytes;
    folder.write("dist/.gltfpack-left.tmp", "half a file");
    for lines in [1, 5, 11] {
        let mut child = folder.command("-i in -o dist").stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let log = std::io::BufReader::new(child.stderr.as_mut().unwrap());
        assert_eq!(std::io::BufRead::lines(log).take(lines).count(), lines);
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(folder.list("dist").iter().all(|name| folder.read(&format!("dist/{name}")) == whole));
    }
    std::fs::remove_file(folder.path("in/0.glb")).unwrap();
    folder.succeed("-i in -o dist --prune");
    assert_eq!((folder.list("dist").len(), folder.path("dist/.gltfpack-left.tmp").exists()), (23, false));
}

#[test]
fn an_exceeded_threshold_fails_the_run() {
    let folder = Folder::with_assets();
    folder.succeed("-i assets -o dist --fail-above size=2MB,brotli=1MB,triangles=100k,draw-calls=50,gpu-memory=64MB");
    for limit in ["size=9kB", "brotli=2000", "triangles=2k", "draw-calls=1", "gpu-memory=20kB"] {
        let name = limit.split('=').next().unwrap();
        for command in ["-i assets -o dist", "-i scene.gltf -o out.glb", "inspect assets"] {
            let outcome = folder.run(&format!("{command} --fail-above {limit}"));
            assert!(outcome.status == 1 && outcome.stderr.contains(&format!("{name} is ")), "{command} {limit}");
        }
    }
}
