//! The depfile, the JSON report and the Markdown summary.

use crate::support::*;

#[test]
fn a_depfile_lists_every_file_that_was_read() {
    let folder = Folder::with_assets();
    folder.write("gltfpack.toml", "");
    folder.write("my #1 $map.png", folder.read("assets/props/wall.png"));
    folder.edit_scene("odd.gltf", |json| json["images"][0] = json!({ "uri": "my%20%231%20$map.png" }));
    folder.succeed("-i ./odd.gltf -o odd.glb --depfile odd.d");
    let dependencies = ["odd.gltf", r"my\ \#1\ $$map.png", "scene.bin", "gltfpack.toml"];
    assert!(folder.text("odd.d").starts_with("odd.glb: \\\n"));
    assert!(
        dependencies.iter().all(|file| folder.text("odd.d").contains(&format!("  {file}"))),
        "{}",
        folder.text("odd.d")
    );

    for _ in ["converted", "cached"] {
        folder.succeed("-i assets -o dist/ --depfile all.d");
        let lines = ["dist: \\\n", "  assets/props/wall.png ", "  assets/props ", "\nassets/ring.gltf:\n"];
        assert!(lines.iter().all(|line| folder.text("all.d").contains(line)), "{}", folder.text("all.d"));
    }
    folder.succeed("-i assets -i ./assets/props -o dist/ --depfile all.d");
    assert_eq!(folder.text("all.d").matches("\nassets/props:\n").count(), 1);
    folder.write("a;b.gltf", folder.read("scene.gltf"));
    assert!(folder.fail("-i a;b.gltf -o out.glb --depfile odd.d", 1).contains("cannot hold the name"));
}

#[cfg(unix)]
#[test]
fn a_failed_batch_is_out_of_date_for_make() {
    let folder = Folder::with_assets();
    let time = |name: &str| folder.path(name).metadata().unwrap().modified().unwrap();
    folder.succeed("-i assets -o dist --depfile dist.d");
    assert!(time("dist") >= time("dist/props/wall.glb"));
    folder.write("assets/bad.glb", "");
    assert!(folder.run("-i assets -o dist --depfile dist.d").status == 1 && time("dist") < time("assets"));
}

#[test]
fn a_report_records_a_failure_and_replaces_no_buffer() {
    let folder = Folder::new();
    let buffer = folder.read("scene.bin");
    folder.fail("-i scene.gltf -o out.glb -r scene.bin", 1);
    folder.fail("-i absent.gltf -o out.glb -r report.json", 1);
    assert_eq!((folder.read("scene.bin"), &folder.json("report.json")["status"]), (buffer, &json!("failed")));
}

#[cfg(unix)]
#[test]
fn file_names_are_escaped_in_every_report() {
    let folder = Folder::new();
    let name = "<img src=x onerror=alert(1)>|`*a*\n\u{1b}[2J";
    folder.write(&format!("in/{name}.obj"), "mtllib <b>.mtl\nv 0 0 0\n");
    folder.write(&format!("in/{name}.glb.glb"), "bad");
    let outcome = folder.run("-i in -o out --html page.html --summary table.md -r report.json");
    assert!(![outcome.stderr, outcome.stdout].iter().any(|text| text.contains('\u{1b}') || text.contains("*\n")));

    let page = folder.text("page.html");
    let table = folder.text("table.md");
    assert!(page.contains("&lt;img src=x") && !page.contains("<img src=x") && !page.contains("<b>"));
    assert!(table.lines().all(|line| line.replace("\\|", "").matches('|').count() == 8), "{table}");
    assert!(table.contains(r"| `` in/<img src=x onerror=alert(1)>\|`*a*\n\u{1b}[2J.obj `` |"), "{table}");
    assert_eq!(folder.json("report.json")["files"][1]["input"], format!("in/{name}.obj"));
}
