//! Naming viewers, and checking a model against a profile.

use crate::support::*;

#[test]
fn the_summary_and_inspect_say_where_a_file_loads() {
    let folder = Folder::new();
    let summary = folder.succeed("-i clownfish.glb -o out.glb").stdout;
    for text in [summary, folder.succeed("inspect out.glb").stdout] {
        assert!(text.contains("loads in     Babylon.js"), "{text}");
        assert!(
            text.contains("model-viewer (meshoptDecoderLocation)") && text.contains("godot,bevy,blender and drop"),
            "{text}"
        );
    }
}

#[test]
fn the_compression_of_a_preset_yields_to_a_viewer_and_a_typed_flag_does_not() {
    let folder = Folder::new();
    folder.write("preset.toml", "preset = \"lossless\"");
    for flags in ["--preset lossless --for godot", "--for godot --preset lossless", "--config preset.toml --for godot"]
    {
        assert!(folder.pack(&format!("-i scene.gltf {flags}"))["extensionsRequired"].is_null(), "{flags}");
    }
    for flags in ["-cc --for godot", "--preset web --for godot -cc", "-cc --preset web --for godot"] {
        assert!(
            folder
                .fail(&format!("-i scene.gltf -o out.glb {flags}"), 2)
                .contains("Godot has no EXT_meshopt_compression")
        );
    }
}

#[test]
fn a_profile_names_the_flags_that_meet_it() {
    let folder = Folder::new();
    let material = json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } });
    let scene = json!({
        "nodes": [{ "mesh": 0, "scale": [400, 400, 400] }],
        "meshes": [{ "primitives": [shapes::with(shapes::bump(4), json!({ "material": 0 }))] }],
        "materials": [material],
        "textures": [{ "source": 0 }],
        "images": [png(600, [0; 3])],
    });
    folder.write("sofa.glb", glb(&scene));
    let (status, json) = folder.run_json("inspect sofa.glb --profile 3d-commerce");
    let flags = Vec::from_iter(list(&json["profile"]).iter().filter_map(|check| check["flags"].as_str())).join(" ");
    assert_eq!((status, &*flags), (1, "-tp --scale 0.01 --apply-transforms"));
    folder.succeed(&format!("-i sofa.glb -o out.glb {flags}"));
    let (status, json) = folder.run_json("inspect out.glb --profile 3d-commerce");
    assert_eq!((status, json["dimensions"]["size"][0].as_f64()), (0, Some(4.0)));
    assert!((100.0..=128.0).contains(&json["dimensions"]["texelDensity"].as_f64().unwrap()));
}

#[test]
fn a_viewer_that_ignores_an_extension_without_a_fallback_does_not_load_the_file() {
    let folder = Folder::new();
    let material =
        json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": { "diffuseFactor": [1, 0, 0, 1] } } });
    let primitive = shapes::with(shapes::square(), json!({ "material": 0 }));
    let scene = json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [primitive] }], "materials": [material] });
    folder.write("old.glb", glb(&scene));
    let text = folder.succeed("inspect old.glb").stdout;
    assert!(text.contains("not in       three.js, model-viewer"), "{text}");
}

#[test]
fn viewers_add_up_and_an_animated_root_gets_a_parent() {
    let folder = Folder::new();
    assert!(folder.pack("-i scene.gltf --for godot --for blender")["extensionsRequired"].is_null());
    let output = folder.pack("-i clownfish.glb --scale 2 --apply-transforms -kn");
    for root in list(&output["scenes"][0]["nodes"]) {
        assert!(output["nodes"][root.as_u64().unwrap() as usize]["scale"].is_null());
    }
}
