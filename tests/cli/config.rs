use crate::support::*;

const CONFIG: &str = r#"
compress-more = true
keep = ["ring", "floor"]
texture-limit = { color = 8 }
preset = "gltfpack"

[[rule]]
match = "props/**"
simplify = 0.5
keep = false

[[rule]]
match = ["wall.*"]
triangle-budget = 1_000
"#;

#[test]
fn rules_override_defaults_and_flags_override_both() {
    let folder = Folder::with_assets();
    folder.write("gltfpack.toml", format!("\u{feff}{}", CONFIG.replace('\n', "\r\n")));
    folder.succeed("-i assets -o dist");
    let plain = |flags: &str| folder.pack(&format!("--no-config -i assets/{flags}")).bytes;
    assert_eq!(folder.read("dist/ring.glb"), plain("ring.gltf -cc --keep ring --keep floor -tl color 8"));
    assert_eq!(folder.read("dist/props/crate.glb"), plain("props/crate.GLB -cc -tl color 8 -si 0.5"));
    assert_eq!(folder.read("dist/props/wall.glb"), plain("props/wall.gltf -cc -tl color 8 --triangle-budget 1000"));
    assert_eq!(
        folder.pack("-i assets/props/wall.gltf -c -si 0.8 -tl 16").bytes,
        plain("props/wall.gltf -si 0.8 -tl 16")
    );
}

#[test]
fn a_preset_is_overridden_like_the_flags_that_it_stands_for() {
    let folder = Folder::new();
    folder.write(
        "gltfpack.toml",
        "preset = 'web'\nfail-above.size = 1\n[[rule]]\nmatch = '*.gltf'\nkeep-extras = false\nfail-above.triangles = 9999",
    );
    assert!(folder.run("-i scene.gltf -o packed.glb").stderr.contains("size is"));
    let pack = |flags: &str| folder.pack(&format!("-i scene.gltf --fail-above size=1MB {flags}")).bytes;
    assert_eq!(pack("-c"), pack("--no-config -kn -km --gpu-memory-budget 128MB --never-larger"));
    assert_eq!(pack("--preset lossless"), pack("--no-config --preset lossless"));
}

#[test]
fn paths_are_relative_to_the_file() {
    let folder = Folder::with_assets();
    folder
        .write("tools/pack.toml", "input = '../assets'\noutput = 'out'\nexclude = ['props']\n[[rule]]\nmatch = 'x'\n");
    assert!(folder.succeed("--config tools/pack.toml").stderr.contains("no model matches the rule for \"x\""));
    assert_eq!(folder.list("tools/out"), ["ring.glb"]);
    folder.succeed("--config tools/pack.toml -i scene.gltf -o own.glb");
}

#[test]
fn mistakes_are_named_with_their_line() {
    let folder = Folder::new();
    let cases = [
        ("\ncompress_more = true", "line 2: unknown key \"compress_more\"; did you mean compress-more?"),
        ("tc = true", "did you mean etc1s?"),
        ("[[rules]]", "did you mean rule?"),
        ("verify = 'yes'", "expected true or false"),
        ("simplify = true", "expected a number"),
        ("[[rule]]\nmatch = 'unused'\nlods = [2]", "line 3: --lods 2: expected"),
        ("[[rule]]\nmatch = 'a'\nthreads = 1", "for the whole run"),
        ("[[rule]]\nsimplify = 0.5", "needs match"),
        ("help = true", "only on the command line"),
        ("\n\nkeep = [", "line 3"),
    ];
    for (text, message) in cases {
        folder.write("gltfpack.toml", text);
        let error = folder.fail("-i scene.gltf -o out.glb", 2);
        assert!(error.starts_with("error: gltfpack.toml: ") && error.contains(message), "{error}");
    }
}

#[test]
fn the_examples_of_the_manual_work() {
    let folder = Folder::with_assets();
    let examples: Vec<&str> = include_str!("../../docs/ci.md").split("```toml\n").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples {
        folder.write("gltfpack.toml", example.split("```").next().unwrap());
        folder.succeed("-i assets -o dist");
    }
}
