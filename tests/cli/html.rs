//! The page of `--html`.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::*;

/// Returns every part of `page` that lies between `start` and the next `end`.
fn parts<'a>(page: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    page.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

fn page_of(folder: &Folder, line: &str, status: i32) -> String {
    let outcome = folder.run(&format!("{line} --html page.html"));
    assert_eq!(outcome.status, status, "{}", outcome.stderr);
    folder.text("page.html")
}

#[test]
fn failures_come_first_with_their_reasons() {
    let folder = Folder::new();
    folder.write("in/a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    folder.write("in/b.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nf 1 2 4 3\n");
    folder.write("in/c.glb", "version https://git-lfs.github.com/spec/v1\n");
    let page = page_of(&folder, "-i in -o dist --fail-above triangles=1", 1);
    assert!(parts(&page, "<h1>", "</h1>")[0].contains("2 failed"));

    let first_section = parts(&page, "<h2", "</dl>")[0];
    let failures = Vec::from_iter(first_section.split("<dt>").skip(1));
    assert!(first_section.contains("Failures") && failures.len() == 2, "{first_section}");
    assert!(failures[0].contains("b.obj") && failures[0].contains("triangles is 2, and --fail-above allows 1"));
    assert!(failures[1].contains("c.glb") && failures[1].contains("git lfs pull"));

    let rows = parts(&page, "<tr><td>", "\n");
    assert!(rows.len() == 3 && rows[2].contains("a.obj"), "{rows:?}");
}

#[test]
fn a_single_model_that_fails_gets_a_page_with_the_reason() {
    let folder = Folder::new();
    folder.edit_scene("broken.gltf", |json| json["buffers"][0]["uri"] = "<b>gone.bin".into());
    let page = page_of(&folder, "-i broken.gltf -o out.glb", 1);
    assert!(page.contains("cannot read &quot;&lt;b&gt;gone.bin&quot;") && !page.contains("<b>"));
}

#[test]
fn every_occurrence_of_a_warning_is_shown_as_text() {
    let folder = Folder::new();
    folder.write("a.obj", "mtllib <i>first.mtl\nmtllib <i>second.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let page = page_of(&folder, "-i a.obj -o a.h -c", 0);
    let warnings = parts(&page, ">Warnings</h2>", "</dl>")[0];
    for text in ["a header is not compressed", "&lt;i&gt;first.mtl", "&lt;i&gt;second.mtl"] {
        assert!(warnings.contains(text), "{text}: {warnings}");
    }
    assert!(!page.contains("<i>") && !page.contains("Failures"));
}

#[test]
fn a_degraded_texture_gets_large_pictures_and_a_close_up() {
    let page = page_of(&Folder::new(), "-i scene.gltf -o out.glb -tl 4", 0);
    assert_eq!(
        parts(&page, "<figcaption>", "<"),
        ["before", "after", "difference × 8", "before, close-up", "after, close-up", "difference × 8, close-up"]
    );
    let size = |data: &str| pictures::picture(&BASE64_STANDARD.decode(data).unwrap()).dimensions();
    let images = parts(&page, "<img src=\"data:image/jpeg;base64,", "\"");
    assert_eq!(Vec::from_iter(images.into_iter().map(size)), [(512, 512); 6]);
    assert!(!page.contains("http:") && !page.contains("https:"));
}

#[test]
fn meshlets_and_levels_of_detail_get_their_own_pictures() {
    let folder = Folder::new();
    let captions = |line: &str| -> Vec<String> {
        let page = page_of(&folder, line, 0);
        let captions = parts(&page, "<figcaption>", "<").into_iter().skip(3);
        captions.filter(|caption| !caption.ends_with("close-up")).map(str::to_owned).collect()
    };
    assert!(captions("-i scene.gltf -o out.glb").is_empty());
    assert_eq!(captions("-i scene.gltf -o out.glb --lods 0.3"), ["triangles of level 1"]);
    assert_eq!(captions("-i scene.gltf -o out.glb --meshlets"), ["meshlets"]);
    assert_eq!(captions("compare scene.gltf out.glb"), ["meshlets"]);
    assert!(captions("-i scene.gltf -o out.glb --cluster-lod")[1].starts_with("clusters of level"));
}
