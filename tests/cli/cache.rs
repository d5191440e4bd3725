use gltfpack_testkit::pictures::{photo, png_file};

use crate::support::*;

/// Of crate, wall and ring.
fn statuses(folder: &Folder, flags: &str) -> Vec<String> {
    folder.succeed(&format!("-i assets -o dist -r report.json {flags}"));
    list(&folder.json("report.json")["files"]).iter().map(|file| file["status"].as_str().unwrap().to_owned()).collect()
}

fn cache_size(folder: &Folder, cache: &str) -> usize {
    folder.list(cache).iter().map(|name| folder.read(&format!("{cache}/{name}")).len()).sum()
}

#[test]
fn only_what_has_changed_is_done_again() {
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
fn a_proof_with_animations_comes_back_from_the_cache() {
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
    statuses(&first, "--cache-dir kept --texture-dir maps");
    std::fs::rename(first.path("kept"), second.path("kept")).unwrap();
    assert_eq!(statuses(&second, "--cache-dir kept --texture-dir maps"), ["cached"; 3]);
    assert_eq!(first.list("maps"), second.list("maps"));
}

#[test]
fn a_file_that_was_missing_counts_too() {
    let folder = Folder::new();
    folder.write("assets/a.obj", "mtllib a.mtl\nusemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    statuses(&folder, "");
    assert!(folder.succeed("-i assets -o dist").errors.contains("its materials are white"));
    folder.write("assets/a.mtl", "newmtl red\nKd 1 0 0\n");
    assert_eq!([statuses(&folder, ""), statuses(&folder, "")], [["converted"], ["cached"]]);
}

#[test]
fn an_image_that_models_share_is_stored_once() {
    let folder = Folder::with_assets();
    folder.succeed("-i assets -o dist -tw --cache-dir kept");
    let is_image = |name: &&String| folder.read(&format!("kept/{name}"))[16..].starts_with(b"[[\"webp");
    assert_eq!(folder.list("kept").iter().filter(is_image).count(), 2);
}

#[test]
fn damage_is_only_a_miss() {
    let folder = Folder::with_assets();
    statuses(&folder, "-tw --cache-dir kept");
    let ring = folder.read("dist/ring.glb");
    for (number, name) in folder.list("kept").iter().enumerate() {
        let mut bytes = folder.read(&format!("kept/{name}"));
        if number % 2 == 0 {
            bytes.truncate(bytes.len() / 2)
        } else {
            *bytes.last_mut().unwrap() ^= 1
        }
        folder.write(&format!("kept/{name}"), bytes);
    }
    assert_eq!(statuses(&folder, "-tw --cache-dir kept"), ["converted"; 3]);
    assert_eq!(
        (statuses(&folder, "-tw --cache-dir kept"), folder.read("dist/ring.glb")),
        (vec!["cached".into(); 3], ring)
    );
    assert!(folder.succeed("-i assets -o dist --cache-dir scene.bin").errors.contains("the cache is not kept up"));
}

#[test]
fn runs_can_share_it_at_once_within_its_limit() {
    let folder = Folder::with_assets();
    folder.write("kept/entries/0/notes.txt", "");
    let run = |at: usize| {
        _ = folder.succeed(&format!("-i assets -o out{at} -vp {} --cache-dir kept --cache-limit 40kB", 9 + at / 2))
    };
    std::thread::scope(|scope| (0..6).for_each(|at| _ = scope.spawn(move || run(at))));
    assert!((0..3).all(|pair| folder.read(&format!("out{}/ring.glb", 2 * pair))
        == folder.read(&format!("out{}/ring.glb", 2 * pair + 1))));
    assert!((1..=40_000).contains(&cache_size(&folder, "kept")) && folder.path("kept/entries/0/notes.txt").exists());
}

#[test]
fn a_cached_gltf_replaces_no_other_image() {
    let folder = Folder::with_assets();
    folder.write("a/keep", "");
    folder.write("b/wall.png", "another model's");
    let convert =
        |to: &str| folder.succeed(&format!("-i assets/props/wall.gltf -o {to}/wall.gltf --cache-dir kept")).results;
    assert_eq!(["a", "a", "b"].map(|to| convert(to).contains("unchanged")), [false, true, true]);
    assert_eq!(folder.read("b/wall.png"), b"another model's");
}
