//! The cache of outputs and encoded images.

use gltfpack_testkit::pictures::{photo, png_file};

use crate::support::*;

/// Converts `assets`, and returns the status of each model in the order of their paths.
fn statuses(folder: &Folder, flags: &str) -> Vec<String> {
    folder.succeed(&format!("-i assets -o dist -r report.json {flags}"));
    list(&folder.json("report.json")["files"]).iter().map(|file| file["status"].as_str().unwrap().to_owned()).collect()
}

fn cache_size(folder: &Folder, cache: &str) -> usize {
    folder.list(cache).iter().map(|name| folder.read(&format!("{cache}/{name}")).len()).sum()
}

#[test]
fn only_changed_models_are_converted_again() {
    let folder = Folder::with_assets();
    assert_eq!(statuses(&folder, "-tw"), ["converted"; 3]);
    let wall = folder.read("dist/props/wall.glb");
    let report = folder.json("report.json");
    std::fs::remove_dir_all(folder.path("dist")).unwrap();
    assert_eq!(statuses(&folder, "-tw --threads 1"), ["cached"; 3]);
    assert_eq!(folder.read("dist/props/wall.glb"), wall);
    assert_eq!(folder.json("report.json")["files"][1]["report"], report["files"][1]["report"]);

    folder.write("assets/props/wall.png", png_file(&photo(48, 48)));
    assert_eq!(statuses(&folder, "-tw"), ["cached", "converted", "cached"]);
    assert_eq!(folder.read("dist/props/wall.glb"), folder.pack("-i assets/props/wall.gltf -tw").bytes);
    for flags in ["-tw -tq 3", "-tw --keep ring", "-tw --no-cache"] {
        assert_eq!(statuses(&folder, flags), ["converted"; 3], "{flags}");
    }
}

#[test]
fn the_verification_of_an_animated_model_is_cached() {
    let folder = Folder::with_assets();
    assert_eq!(statuses(&folder, "--verify"), ["converted"; 3]);
    let report = folder.json("report.json");
    assert_eq!(statuses(&folder, "--verify"), ["cached"; 3]);
    assert_eq!(folder.json("report.json")["files"][2]["report"], report["files"][2]["report"]);
}

#[test]
fn a_fresh_checkout_finds_the_same_entries() {
    let first = Folder::with_assets();
    let second = Folder::with_assets();
    statuses(&first, "--cache-dir cache --texture-dir maps");
    std::fs::rename(first.path("cache"), second.path("cache")).unwrap();
    assert_eq!(statuses(&second, "--cache-dir cache --texture-dir maps"), ["cached"; 3]);
    assert_eq!(first.list("maps"), second.list("maps"));
}

#[test]
fn an_entry_is_stale_once_a_missing_file_appears() {
    let folder = Folder::new();
    folder.write("assets/a.obj", "mtllib a.mtl\nusemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    statuses(&folder, "");
    assert!(folder.succeed("-i assets -o dist").stderr.contains("its materials are white"));
    folder.write("assets/a.mtl", "newmtl red\nKd 1 0 0\n");
    assert_eq!([statuses(&folder, ""), statuses(&folder, "")], [["converted"], ["cached"]]);
}

#[test]
fn an_image_that_models_share_is_stored_once() {
    let folder = Folder::with_assets();
    folder.succeed("-i assets -o dist -tw --cache-dir cache");
    let is_image = |name: &&String| folder.read(&format!("cache/{name}"))[16..].starts_with(b"[[\"webp");
    assert_eq!(folder.list("cache").iter().filter(is_image).count(), 2);
}

#[test]
fn a_corrupt_entry_is_a_cache_miss() {
    let folder = Folder::with_assets();
    statuses(&folder, "-tw --cache-dir cache");
    let ring = folder.read("dist/ring.glb");
    for (number, name) in folder.list("cache").iter().enumerate() {
        let mut bytes = folder.read(&format!("cache/{name}"));
        if number % 2 == 0 {
            bytes.truncate(bytes.len() / 2)
        } else {
            *bytes.last_mut().unwrap() ^= 1
        }
        folder.write(&format!("cache/{name}"), bytes);
    }
    assert_eq!(statuses(&folder, "-tw --cache-dir cache"), ["converted"; 3]);
    assert_eq!(
        (statuses(&folder, "-tw --cache-dir cache"), folder.read("dist/ring.glb")),
        (vec!["cached".into(); 3], ring)
    );
    assert!(
        folder.succeed("-i assets -o dist --cache-dir scene.bin").stderr.contains("the cache could not be updated")
    );
}

#[test]
fn concurrent_runs_share_a_cache_within_its_limit() {
    let folder = Folder::with_assets();
    folder.write("cache/entries/0/notes.txt", "");
    let run = |job: usize| {
        _ = folder.succeed(&format!("-i assets -o out{job} -vp {} --cache-dir cache --cache-limit 40kB", 9 + job / 2))
    };
    std::thread::scope(|scope| (0..6).for_each(|job| _ = scope.spawn(move || run(job))));
    assert!((0..3).all(|pair| folder.read(&format!("out{}/ring.glb", 2 * pair))
        == folder.read(&format!("out{}/ring.glb", 2 * pair + 1))));
    assert!((1..=40_000).contains(&cache_size(&folder, "cache")) && folder.path("cache/entries/0/notes.txt").exists());
}

#[test]
fn a_cached_gltf_replaces_no_other_image() {
    let folder = Folder::with_assets();
    folder.write("a/keep", "");
    folder.write("b/wall.png", "another model's");
    let convert =
        |to: &str| folder.succeed(&format!("-i assets/props/wall.gltf -o {to}/wall.gltf --cache-dir cache")).stdout;
    assert_eq!(["a", "a", "b"].map(|to| convert(to).contains("unchanged")), [false, true, true]);
    assert_eq!(folder.read("b/wall.png"), b"another model's");
}
