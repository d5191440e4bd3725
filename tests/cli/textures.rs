//! The texture flags.

use crate::support::pictures::*;
use crate::support::shapes::{square, with};
use crate::support::*;

/// Returns a folder with `wall.glb`, whose images are `maps/red brick.png` and `bumps.png`.
fn folder() -> Folder {
    let folder = Folder::new();
    let material =
        json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } }, "normalTexture": { "index": 1 } });
    let scene = json!({
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [with(square(), json!({ "material": 0 }))] }],
        "materials": [material],
        "textures": [{ "source": 0 }, { "source": 1 }],
        "images": [{ "uri": "maps/red%20brick.png" }, { "uri": "bumps.png" }],
    });
    folder.write("wall.glb", glb(&scene));
    folder.write("maps/red brick.png", png_file(&photo(64, 48)));
    folder.write("bumps.png", png_file(&photo(32, 32)));
    folder
}

fn uris(json: &Value) -> Vec<&str> {
    list(&json["images"]).iter().map(|image| image["uri"].as_str().unwrap_or("")).collect()
}

#[test]
fn ktx2_is_reported_and_the_plain_preset_undoes_it() {
    let folder = folder();
    let web = folder.pack("-i wall.glb -cc -tc -tu normal -r report.json");
    let formats = list(&web["images"]).iter().map(|image| check_ktx(web.view(&image["bufferView"])).format);
    assert_eq!(Vec::from_iter(formats), ["ETC1S RGB", "UASTC RGB"]);
    let entry = &folder.json("report.json")["images"][0];
    assert_eq!(
        (&entry["name"], &entry["format"], &entry["gpuMemory"]),
        (&json!("maps/red brick.png"), &json!("etc1s"), &json!(2072))
    );
    assert!(entry["psnr"].as_f64().is_some_and(|psnr| (25.0..45.0).contains(&psnr)));

    let plain = folder.pack("-i packed.glb --preset plain");
    assert!(
        list(&plain["images"]).iter().all(|image| image["mimeType"] == "image/png")
            && !plain.uses("KHR_texture_basisu")
    );
}

#[test]
fn new_files_get_the_file_extension_of_their_format() {
    let folder = folder();
    let brick = folder.read("maps/red brick.png");
    assert_eq!(folder.run("-i wall.glb -o out.gltf -tw color --jpeg normal").status, 0);
    assert_eq!(uris(&folder.json("out.gltf")), ["maps/red%20brick.webp", "bumps.jpg"]);
    assert_eq!(picture(&folder.read("maps/red brick.webp")).dimensions(), (64, 48));

    // The source's own image has the name that a smaller one would get.
    assert_eq!(folder.run("-i wall.glb -o small.gltf -ts color 0.5").status, 0);
    let small = uris(&folder.json("small.gltf"))[0].replace("%20", " ");
    assert_eq!((picture(&folder.read(&small)).dimensions(), folder.read("maps/red brick.png")), ((32, 24), brick));
}

#[test]
fn unchanged_images_can_stay_external() {
    let folder = folder();
    assert_eq!(uris(&folder.pack("-i wall.glb -tr").json), ["maps/red%20brick.png", "bumps.png"]);
    assert_eq!(uris(&folder.pack("-i wall.glb -tr -tu normal").json), ["maps/red%20brick.png", ""]);
    assert!(folder.run("-i wall.glb -o maps/out.glb -tr").stderr.contains("not beside the output"));
}

#[test]
fn threads_and_the_memory_limit_change_no_byte() {
    let folder = folder();
    let pack = |flags: &str| folder.pack(&format!("-i wall.glb --preset web -tc -tu normal {flags}")).bytes;
    let alone = pack("--threads 1");
    assert!(
        ["--threads 4", "-tj 3", "--threads 4 -tj 1 --memory-limit 300kB"].iter().all(|flags| pack(flags) == alone)
    );
}

#[test]
fn the_tga_and_bmp_of_an_obj_are_compressed() {
    let folder = Folder::new();
    folder.write(
        "box.obj",
        "mtllib box.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 2 0\nvt 0 2\nf 1/1 2/2 3/3\n",
    );
    for name in ["skin.tga", "skin.bmp"] {
        photo(16, 16).save(folder.path(name)).unwrap();
        folder.write("box.mtl", format!("newmtl a\nmap_Kd {name}\n"));
        let output = folder.pack("-i box.obj -tu -tr");
        assert!(psnr(&photo(16, 16), &picture(output.view(&output["images"][0]["bufferView"])), 0..3) > 35.0);
    }
}

#[test]
fn a_corrupt_image_is_an_error_that_names_its_material() {
    let folder = folder();
    folder.write("bumps.png", &folder.read("bumps.png")[..100]);
    assert!(
        folder
            .fail("-i wall.glb -o out.glb -tc", 1)
            .contains(r#"("bumps.png"), the normalTexture of /materials/0, is corrupt"#)
    );
    assert_eq!(folder.run("-i wall.glb -o out.glb -tc --keep-bad-images").status, 0);
}

#[test]
fn a_missing_or_empty_image_can_keep_its_uri() {
    let folder = folder();
    folder.write("bumps.png", "");
    std::fs::remove_file(folder.path("maps/red brick.png")).unwrap();
    assert!(folder.fail("-i wall.glb -o out.glb", 1).contains("the baseColorTexture of /materials/0, is missing"));
    assert_eq!(uris(&folder.pack("-i wall.glb -tc --keep-bad-images").json), ["maps/red%20brick.png", "bumps.png"]);
}
