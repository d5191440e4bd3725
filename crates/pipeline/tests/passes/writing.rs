//! Writing and compressing the output.

use gltfpack_pipeline::Effort;

use crate::support::*;

fn colored_scene() -> Value {
    let colors = floats(&Vec::from_iter((0..289).map(|i| [i as f32 / 289.0, 0.5, 0.25, 1.0])));
    with_materials(single(painted(attribute(bump(16), "COLOR_0", colors), 0)), &[textured(json!({}))])
}

/// Returns the first byte and the filter of each buffer view that the vertex codec wrote.
fn vertex_streams(model: &Model, extension: Meshopt) -> Vec<(u8, &str)> {
    let binary = gltf::Glb::from_slice(&model.bytes).unwrap().bin.unwrap();
    let views = list(&model["bufferViews"]).iter().map(|view| &view["extensions"][extension.name()]);
    let views = views.filter(|view| view["mode"] == "ATTRIBUTES");
    views.map(|view| (binary[index(&view["byteOffset"])], view["filter"].as_str().unwrap_or("NONE"))).collect()
}

#[test]
fn each_meshopt_extension_gets_only_the_codecs_that_it_allows() {
    let high = |extension| {
        survives_with(&colored_scene(), STEP, |options| {
            options.compression.level = Level::High;
            options.compression.extension = extension;
        })
    };
    let ext = high(Meshopt::Ext);
    let khr = high(Meshopt::Khr);
    let old = vertex_streams(&ext, Meshopt::Ext);
    let new = vertex_streams(&khr, Meshopt::Khr);
    assert!(old.len() == 4 && old.iter().all(|&(header, filter)| header == 0xa0 && filter != "COLOR"), "{old:?}");
    assert!(new.contains(&(0xa1, "COLOR")) && new.contains(&(0xa1, "OCTAHEDRAL")), "{new:?}");
}

#[test]
fn the_gltf_crate_reads_plain_output() {
    let (output, _) = run(&colored_scene(), |options| {
        options.compression.level = Level::Off;
        options.quantization.enabled = false;
    });
    let file = gltf::Gltf::from_slice(&output.bytes).unwrap();
    assert_eq!(file.extensions_used().count(), 0);
    let primitive = file.meshes().next().unwrap().primitives().next().unwrap();
    let reader = primitive.reader(|_| file.blob.as_deref());
    assert_eq!(reader.read_positions().unwrap().map(|[_, _, z]| z).reduce(f32::max), Some(0.3));
    assert_eq!(reader.read_indices().unwrap().into_u32().count(), 16 * 16 * 6);
}

#[test]
fn images_pass_through_unchanged() {
    let (first, _) = run(&colored_scene(), |_| {});
    let (second, _) = try_pack(&first.bytes, &options(|options| options.compression.level = Level::High)).unwrap();
    let image = |model: &Model| model.view(&model["images"][0]["bufferView"]).to_vec();
    assert!(image(&first).starts_with(b"\x89PNG") && image(&first).ends_with(b"IEND\xae\x42\x60\x82"));
    assert_eq!(image(&first), image(&second));
}

#[test]
fn the_thread_count_changes_nothing() {
    let input =
        json!({ "nodes": [{ "mesh": 0 }, { "mesh": 1 }], "meshes": [mesh(bump(400)), mesh(ball([0.0; 3], 1.0))] });
    let source = glb(&input);
    for level in [Level::Basic, Level::High] {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| try_pack(&source, &options(|options| options.compression.level = level)).unwrap().0.bytes)
        };
        assert!(on(1) == on(8));
    }
}

#[test]
fn the_gltf_crate_reads_a_file_with_stable_indices() {
    let links = json!({ "extensions": { "ACME_link": { "node": 0 } } });
    let input = with(single(with(square(), json!({ "mode": 0 }))), links);
    let (output, _) = run(&input, |options| {
        options.compression.level = Level::Off;
        options.quantization.enabled = false;
    });
    assert_eq!(gltf::Gltf::from_slice(&output.bytes).unwrap().accessors().len(), 4);
}

#[test]
fn only_the_largest_view_is_compressed_if_none_gets_smaller() {
    let output = survives_with(&single(bump(2)), STEP, |options| options.compression.level = Level::High);
    let views = list(&output["bufferViews"]).iter().map(|view| &view["extensions"]["EXT_meshopt_compression"]);
    assert_eq!(views.filter(|packed| packed.is_object() && packed["filter"].is_null()).count(), 1);
    assert!(list(&output["bufferViews"]).iter().any(|view| view["extensions"].is_null()));
}

#[test]
fn more_effort_is_smaller_after_brotli_for_the_same_scene() {
    let patch = |i: u32| {
        let phase = i as f32;
        let wave = |uv: glam::Vec2| (uv * (3.0 + phase) + uv.y * uv.x).map(f32::sin);
        surface(5 + i, |uv| (uv + 0.1 * wave(uv) + glam::Vec2::X * 1.5 * phase).extend(wave(uv).x * wave(uv).y) / 6.0)
    };
    let input = json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": Vec::from_iter((0..12).map(patch)) }] });
    let configurations = [(Level::Basic, Effort::Normal), (Level::High, Effort::Normal), (Level::High, Effort::Max)];
    let [basic, high, max] = configurations.map(|(level, effort)| {
        let output = survives_with(&input, STEP, |options| {
            options.compression.level = level;
            options.effort = effort;
        });
        gltfpack_document::brotli_size(&output.bytes)
    });
    assert!(max < high && high < basic, "{basic}, {high}, {max}");
}

#[test]
fn many_nodes_are_printed_as_one_list() {
    let nodes = Vec::from_iter((0..5000).map(|i| json!({ "name": i.to_string() })));
    let (output, _) = run(&json!({ "nodes": nodes }), |options| options.keep.scene = true);
    assert!(list(&output["nodes"]) == nodes);
}
