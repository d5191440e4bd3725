//! The limits that stop a small file from claiming unbounded resources.

use gltfpack_pipeline::{Destination, Origin, Packer, Source};

use crate::support::*;

fn text(json: &Value) -> Vec<u8> {
    with(json!({ "asset": { "version": "2.0" } }), json.clone()).to_string().into_bytes()
}

fn zeros(accessor_type: &str, count: u64) -> Value {
    json!({ "type": accessor_type, "componentType": 5126, "count": count })
}

fn growth_error(file: &[u8], limit: u64) -> String {
    try_pack(file, &options(|options| options.reading.limits.max_growth = limit)).err().expect("an error").to_string()
}

#[test]
fn accessors_without_data_cannot_claim_memory() {
    let claim = |count: u64| {
        text(&with(single(json!({ "attributes": { "POSITION": 0 } })), json!({ "accessors": [zeros("VEC3", count)] })))
    };
    assert_eq!(
        error_of(&claim(1_000_000_000)),
        "test.glb: /accessors: 0 bytes would become 12000000000, and --max-growth allows 2147483648 more"
    );
    assert!(error_of(&claim(1 << 52)).contains("--max-growth"));
    assert!(growth_error(&claim(300), 3599).contains("3600"));
    assert!(try_pack(&claim(300), &options(|options| options.reading.limits.max_growth = 3600)).is_ok());
}

#[test]
fn compressed_views_and_draco_cannot_claim_memory() {
    let packed = json!({ "buffer": 0, "byteLength": 3, "count": 1u64 << 40, "byteStride": 4, "mode": "ATTRIBUTES" });
    let view = json!({ "buffer": 0, "byteLength": 1u64 << 42, "extensions": { "EXT_meshopt_compression": packed } });
    let buffers = json!([{ "byteLength": 3, "uri": "data:;base64,AAAA" }]);
    assert!(
        error_of(&text(&json!({ "buffers": buffers, "bufferViews": [view] }))).contains("/bufferViews: 3 bytes would")
    );

    let draco = json!({ "KHR_draco_mesh_compression": { "bufferView": 0, "attributes": { "POSITION": 0 } } });
    let lists = json!({ "buffers": buffers, "bufferViews": [{ "buffer": 0, "byteLength": 3 }], "accessors": [zeros("VEC3", 1 << 32)] });
    let file = text(&with(single(json!({ "attributes": { "POSITION": 0 }, "extensions": draco })), lists));
    assert!(error_of(&file).contains("--max-growth"));
}

#[test]
fn referencing_the_same_bytes_many_times_counts_as_growth() {
    let times: Vec<f32> = (0..1000).map(|key| key as f32).collect();
    let mut moving = clip(&[(0, "translation", &times, floats(&[[0.0; 3]; 1000]))]);
    moving["channels"] =
        (0..50).map(|node| json!({ "sampler": 0, "target": { "node": node, "path": "translation" } })).collect();
    let file = glb(&json!({ "nodes": vec![json!({}); 50], "animations": [moving] }));
    assert!(growth_error(&file, 100_000).contains("/accessors: 16000 bytes would become 800000"));

    let image = json!({ "bufferView": scalars(&times) });
    assert!(growth_error(&glb(&json!({ "images": vec![image; 50] })), 100_000).contains("/images: 4000 bytes would"));
}

#[test]
fn baking_copies_counts_as_growth() {
    let nodes = Vec::from_iter((0..100).map(|i| json!({ "mesh": 0, "translation": [i, 0, 0] })));
    let file = glb(&with(single(bump(8)), json!({ "nodes": nodes })));
    let pack = |merges: bool, limit: u64| {
        try_pack(
            &file,
            &options(|options| {
                options.copies.merge = merges;
                options.reading.limits.max_growth = limit;
            }),
        )
    };
    assert!(pack(true, 100_000).err().unwrap().to_string().contains("the copies that -mm bakes"));
    assert!(pack(false, 100_000).is_ok() && pack(true, 1_000_000).is_ok());
}

#[test]
fn nesting_is_limited_and_the_highest_limit_fits_the_stack() {
    let nested = |depth: usize| {
        let extras = format!("{}\"[\\\"[\"{}", "[".repeat(depth - 3), "]".repeat(depth - 3));
        format!(r#"{{"asset":{{"version":"2.0"}},"nodes":[{{"extras":{extras}}}]}}"#).into_bytes()
    };
    assert!(error_of(&nested(129)).ends_with("line 1: the JSON nests deeper than the 128 levels of --max-depth"));
    let deepest = options(|options| {
        options.reading.limits.max_depth = u32::MAX;
        options.keep.extras = true;
        options.checks.verify = true;
    });
    let pack = |file: Vec<u8>, options: &Options| {
        let origin = Origin::Memory { bytes: file, name: "deep", resolver: None };
        let mut output = Vec::new();
        gltfpack_pipeline::pack(origin, Destination::Stream(&mut output), options, &()).map(|_| output)
    };
    assert!(pack(nested(128), &Options::default()).is_ok());
    assert!(String::from_utf8_lossy(&pack(nested(512), &deepest).unwrap()).contains(&"[".repeat(509)));
    assert!(pack(nested(513), &deepest).is_err() && pack(nested(1_000_000), &deepest).is_err());

    let hidden = br#"{"asset":{"version":"2.0"},"extras":{"\u0024serde_json::private::RawValue":"[[[]]]"}}"#;
    assert!(error_of(hidden).contains("reserved"));
}

#[test]
fn objects_are_counted_before_they_are_allocated() {
    let file = text(&json!({ "nodes": vec![json!({ "name": "{{{" }); 8] }));
    let pack = |limit: u64| try_pack(&file, &options(|options| options.reading.limits.max_objects = limit));
    assert!(pack(10).is_ok());
    assert!(pack(9).err().unwrap().to_string().ends_with("more than the 9 objects of --max-objects"));
}

#[test]
fn the_side_of_an_image_is_limited_and_a_longer_one_can_be_shrunk() {
    let file = glb(&gallery(&[textured(json!({}))], &[image_of(&pictures::photo(16385, 1))]));
    assert!(error_of(&file).ends_with("is 16385 by 1 pixels, and --max-image-side allows 16384"));
    let raised = options(|options| {
        options.reading.limits.max_image_side = 20_000;
        options.textures.color.resize.limit = Some(64);
    });
    let (output, _) = try_pack(&file, &raised).unwrap();
    assert_eq!(pictures::picture(file_of(&output, base_color(&output["materials"][0])).0).width(), 64);
}

#[test]
fn a_chain_of_100_000_nodes_works() {
    const LENGTH: usize = 100_000;
    let link = |i: usize| match i + 1 < LENGTH {
        true => json!({ "children": [i + 1], "translation": [0.5, 0, 0], "name": "link" }),
        false => json!({ "mesh": 0, "name": "link" }),
    };
    let file = glb(&with(single(square()), json!({ "nodes": Vec::from_iter((0..LENGTH).map(link)) })));
    let (flat, _) = try_pack(&file, &options(|options| options.checks.verify = true)).unwrap();
    assert_eq!((flat.count("nodes"), flat["nodes"][0]["translation"][0].as_f64()), (1, Some(49_999.5)));
    let (_, report) = try_pack(&file, &options(|options| options.keep.named_nodes = true)).unwrap();
    assert!(report.output.nodes >= LENGTH);
}

#[test]
fn a_panic_fails_only_its_own_model() {
    let packer = Packer::default();
    let mut output = Vec::new();
    let files = |_: &str| -> std::io::Result<Source> { panic!("a slip") };
    let mut pack = |input: Value| {
        let origin = Origin::Memory { bytes: glb(&input), name: "first.glb", resolver: Some(&files) };
        packer.pack(origin, Destination::Stream(&mut output), &Options::default(), &()).map(drop)
    };
    let error = pack(json!({ "images": [{ "uri": "a.png" }] })).unwrap_err();
    assert_eq!(error.to_string(), "first.glb: hit a fault in gltfpack-rs (a slip)");
    pack(single(square())).unwrap();
}

#[test]
fn the_corners_of_a_face_are_limited() {
    let file = b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4 # a square\n";
    let pack = |limit: u32| try_pack(file, &options(|options| options.reading.limits.max_face_corners = limit));
    assert!(
        pack(3)
            .err()
            .unwrap()
            .to_string()
            .ends_with("line 5: the face has more than the 3 corners of --max-face-corners")
    );
    assert_eq!(pack(4).unwrap().1.output.triangles, 2);
}

#[test]
fn slivers_count_towards_the_remeshing_limit() {
    let sliver = |i: u32| [[0.0, 0.0, 0.0], [1.0, i as f32 * 1e-5, 0.0], [1.0, i as f32 * 1e-5, 1e-7]];
    let slivers = json!({ "attributes": { "POSITION": floats(&Vec::from_iter((0..100_000).flat_map(sliver))) } });
    let error =
        try_pack(&glb(&single(slivers)), &options(|options| options.simplify.remesh = Some(256))).err().unwrap();
    assert!(error.to_string().contains("try --remesh"), "{error}");
}

#[test]
fn data_that_repairs_would_add_counts_as_growth() {
    let empty = with(bump(16), json!({ "targets": vec![json!({}); 100] }));
    assert!(growth_error(&glb(&single(empty)), 100_000).contains("--max-growth"));
    let morphed = with(square(), json!({ "targets": vec![json!({ "POSITION": floats(&[[0.0; 3]; 4]) }); 200] }));
    let nodes = json!({ "nodes": vec![json!({ "mesh": 0, "weights": [1] }); 200] });
    assert!(growth_error(&glb(&with(single(morphed), nodes)), 100_000).contains("--max-growth"));
}

#[test]
fn images_converted_to_png_count_as_growth_together() {
    let gif =
        pictures::embedded(b"GIF89a\x64\0\x64\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;");
    assert!(
        growth_error(&glb(&json!({ "images": vec![gif; 5] })), 100_000)
            .contains("/images/2: 105 bytes would become 120000")
    );
}

#[test]
fn bytes_without_a_resolver_read_no_files() {
    // Tests run in the folder of this crate, so `Cargo.toml` exists.
    let json = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "Cargo.toml", "byteLength": 4 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 4 }],
    });
    let run = |origin: Origin| {
        gltfpack_pipeline::pack(origin, Destination::Stream(&mut Vec::new()), &Options::default(), &())
    };
    let bytes = || json.to_string().into_bytes();
    let error = run(Origin::Memory { bytes: bytes(), name: "in", resolver: None }).unwrap_err();
    assert!(error.to_string().contains("reads no files"), "{error}");
    let report = run(Origin::Piped { bytes: bytes(), name: "in", folder: "".as_ref() }).unwrap();
    assert_eq!(report.sources, [std::path::Path::new("Cargo.toml")]);
}
