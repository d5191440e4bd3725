use crate::support::*;

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn a_depfile_lists_all_that_was_read() {
    let folder = Folder::with_assets();
    folder.write("gltfpack.toml", "");
    folder.write("my #1 $map.png", folder.read("assets/props/wall.png"));
    folder.edit_scene("odd.gltf", |json| json["images"][0] = json!({ "uri": "my%20%231%20$map.png" }));
    folder.succeed("-i ./odd.gltf -o odd.glb --depfile odd.d");
    let needs = ["odd.gltf", r"my\ \#1\ $$map.png", "scene.bin", "gltfpack.toml"];
    assert!(text(&folder, "odd.d").starts_with("odd.glb: \\\n"));
    assert!(
        needs.iter().all(|need| text(&folder, "odd.d").contains(&format!("  {need}"))),
        "{}",
        text(&folder, "odd.d")
    );

    for _ in ["converted", "cached"] {
        folder.succeed("-i assets -o dist/ --depfile all.d");
        let lines = ["dist: \\\n", "  assets/props/wall.png ", "  assets/props ", "\nassets/ring.gltf:\n"];
        assert!(lines.iter().all(|line| text(&folder, "all.d").contains(line)), "{}", text(&folder, "all.d"));
    }
    folder.succeed("-i assets -i ./assets/props -o dist/ --depfile all.d");
    assert_eq!(text(&folder, "all.d").matches("\nassets/props:\n").count(), 1);
    folder.write("a;b.gltf", folder.read("scene.gltf"));
    assert!(folder.fail("-i a;b.gltf -o out.glb --depfile odd.d", 1).contains("cannot hold the name"));
}

#[cfg(unix)]
#[test]
fn a_failed_batch_looks_old_to_make() {
    let folder = Folder::with_assets();
    let time = |name: &str| folder.path(name).metadata().unwrap().modified().unwrap();
    folder.succeed("-i assets -o dist --depfile dist.d");
    assert!(time("dist") >= time("dist/props/wall.glb"));
    folder.write("assets/bad.glb", "");
    assert!(folder.run("-i assets -o dist --depfile dist.d").status == 1 && time("dist") < time("assets"));
}

#[test]
fn a_report_tells_of_a_failure_and_replaces_no_buffer() {
    let folder = Folder::new();
    let buffer = folder.read("scene.bin");
    folder.fail("-i scene.gltf -o out.glb -r scene.bin", 1);
    folder.fail("-i absent.gltf -o out.glb -r report.json", 1);
    assert_eq!((folder.read("scene.bin"), &folder.json("report.json")["status"]), (buffer, &json!("failed")));
}

#[cfg(unix)]
#[test]
fn names_stay_text() {
    let folder = Folder::new();
    let name = "<img src=x onerror=alert(1)>|`*a*\n\u{1b}[2J";
    folder.write(&format!("in/{name}.obj"), "mtllib <b>.mtl\nv 0 0 0\n");
    folder.write(&format!("in/{name}.glb.glb"), "bad");
    let outcome = folder.run("-i in -o out --html page.html --summary table.md -r report.json");
    assert!(![outcome.errors, outcome.results].iter().any(|text| text.contains('\u{1b}') || text.contains("*\n")));

    let page = text(&folder, "page.html");
    let table = text(&folder, "table.md");
    assert!(page.contains("&lt;img src=x") && !page.contains("<img src=x") && !page.contains("<b>"));
    assert!(table.lines().all(|line| line.replace("\\|", "").matches('|').count() == 8), "{table}");
    assert!(table.contains(r"| `` in/<img src=x onerror=alert(1)>\|`*a*\n\u{1b}[2J.obj `` |"), "{table}");
    assert_eq!(folder.json("report.json")["files"][1]["input"], format!("in/{name}.obj"));
}

#[test]
fn a_page_has_the_pictures_that_a_model_calls_for() {
    let folder = Folder::new();
    let captions = |line: &str| -> Vec<String> {
        folder.succeed(&format!("{line} --html page.html"));
        let page = text(&folder, "page.html");
        assert!(!page.contains("http:") && !page.contains("https:"));
        page.split("<figcaption>").skip(4).map(|rest| rest.split('<').next().unwrap().to_owned()).collect()
    };
    assert!(captions("-i scene.gltf -o out.glb").is_empty() && text(&folder, "page.html").contains("difference"));
    assert_eq!(captions("-i scene.gltf -o out.glb --lods 0.3"), ["triangles of level 1"]);
    assert_eq!(captions("-i scene.gltf -o out.glb --meshlets"), ["meshlets"]);
    assert_eq!(captions("compare scene.gltf out.glb"), ["meshlets"]);
    assert!(captions("-i scene.gltf -o out.glb --cluster-lod")[1].starts_with("clusters of level"));
}
