//! Outputs that never touch the disk.

use std::collections::BTreeMap;
use std::{fs, io};

use gltfpack_pipeline::{Destination, Options, Origin, Source, pack, pack_bytes};
use gltfpack_testkit::pictures;
use serde_json::json;

use crate::model;

fn wood(path: &str) -> io::Result<Source> {
    assert_eq!(path, "maps/wood.png");
    Ok(pictures::png_file(&pictures::paint(16, 16, |x, y| [x as u8, y as u8, 0, 255])).into())
}

fn origin() -> Origin<'static> {
    Origin::Memory {
        bytes: model(json!({ "images": [{ "uri": "maps/wood.png" }] })),
        name: "in",
        resolver: Some(&wood),
    }
}

fn in_memory(name: &str, options: &Options) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    let report = pack(origin(), Destination::Memory { name, files: &mut files }, options, &()).unwrap();
    assert!(report.written.is_empty());
    files
}

#[test]
fn every_format_has_the_same_files_in_memory_as_on_disk() {
    let mut with_more_files = Options::default();
    with_more_files.compression.fallback = true;
    with_more_files.simplify.levels = vec![0.5];
    with_more_files.simplify.level_files = true;
    let cases = [
        ("a.glb", Options::default(), "a.glb"),
        ("a.vrm", Options::default(), "a.vrm"),
        ("a.h", Options::default(), "a.h"),
        ("a.gltf", Options::default(), "a.bin a.gltf maps/wood.png"),
        (
            "a.gltf",
            with_more_files,
            "a.bin a.fallback.bin a.gltf a.lod1.bin a.lod1.fallback.bin a.lod1.gltf maps/wood.png",
        ),
    ];
    for (name, options, expected) in cases {
        let files = in_memory(name, &options);
        assert_eq!(Vec::from_iter(files.keys().map(String::as_str)).join(" "), expected);

        let folder = tempfile::tempdir().unwrap();
        pack(origin(), Destination::File(&folder.path().join(name)), &options, &()).unwrap();
        for (path, bytes) in files {
            assert!(fs::read(folder.path().join(&path)).unwrap() == bytes, "{path} differs");
        }
    }
}

#[test]
fn a_folder_for_images_is_only_a_prefix_in_memory() {
    let mut options = Options::default();
    options.textures.folder = Some("shared/images".into());
    let files = in_memory("a.glb", &options);
    assert!(files.keys().last().unwrap().starts_with("shared/images/"), "{:?}", files.keys());
    assert!(!fs::exists("shared").unwrap());
}

#[test]
fn bytes_give_the_same_glb_as_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["in.glb", "out.glb"].map(|name| folder.path().join(name));
    fs::write(&input, model(json!({}))).unwrap();
    pack(Origin::File(&input), Destination::File(&output), &Options::default(), &()).unwrap();

    let (bytes, report) = pack_bytes(model(json!({})), &Options::default()).unwrap();
    assert!(bytes == fs::read(output).unwrap());
    assert_eq!(report.output_size, bytes.len() as u64);
}
