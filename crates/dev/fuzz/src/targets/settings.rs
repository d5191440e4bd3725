//! Fuzzes the parser of the config file.

const CONFIG: &str = r#"
preset = "web"
compress-more = true
position-bits = 12
keep = ["door*", "{a,b}?"]
texture-quality = { color = 6, normal = 9 }
fail-above = { size = "2MB", triangles = "100k" }
exclude = "drafts/**"
shard = "1/3"
memory-limit = "1GiB"
max-growth = "1.5GB"

[[rule]]
match = ["props/**", "*.obj"]
simplify = 0.5
lods = [0.5, 0.25]
etc1s = false
mesh-rule = { "tree*" = "ratio=0.1,error=0.05,bits=10" }
texture-rule = ["logo*=webp-lossless,limit=512,scale=0.5,psnr=40"]

[[rule]]
match = "[a-z]*.glb"
meshlets = "raytrace"
meshlet-limits = "64,64"
extra-indices = ["shadow", "provoking"]
opacity-maps = 2
size-budget = "500kB"
"#;

pub(super) fn seeds() -> Vec<Vec<u8>> {
    CONFIG.lines().chain([CONFIG]).map(|text| text.as_bytes().to_vec()).collect()
}

pub(super) fn run(input: &[u8]) {
    if let Err(problem) = gltfpack_rs::options(&[], input, "props/crate.glb".as_ref(), "out.glb".as_ref()) {
        assert!(!problem.is_empty());
    }
}
