use crate::support::*;

fn colored_scene() -> Value {
    let colors = floats(&Vec::from_iter((0..49).map(|at| [at as f32 / 49.0, 0.5, 0.25, 1.0])));
    with_materials(single(painted(attribute(bump(6), "COLOR_0", colors), 0)), &[textured(json!({}))])
}

/// The first byte and the filter of each view that the vertex codec wrote.
fn vertex_streams(model: &Model, extension: Meshopt) -> Vec<(u8, &str)> {
    let binary = gltf::Glb::from_slice(&model.bytes).unwrap().bin.unwrap();
    let views = list(&model["bufferViews"]).iter().map(|view| &view["extensions"][extension.name()]);
    let views = views.filter(|view| view["mode"] == "ATTRIBUTES");
    views.map(|view| (binary[index(&view["byteOffset"])], view["filter"].as_str().unwrap_or("NONE"))).collect()
}

#[test]
fn each_extension_gets_only_what_it_allows() {
    let high = |extension| {
        survives_with(&colored_scene(), STEP, |to| {
            (to.compression.level, to.compression.extension) = (Level::High, extension)
        })
    };
    let (ext, khr) = (high(Meshopt::Ext), high(Meshopt::Khr));
    let (old, new) = (vertex_streams(&ext, Meshopt::Ext), vertex_streams(&khr, Meshopt::Khr));
    assert!(old.len() == 4 && old.iter().all(|&(header, filter)| header == 0xa0 && filter != "COLOR"), "{old:?}");
    assert!(new.contains(&(0xa1, "COLOR")) && new.contains(&(0xa1, "OCTAHEDRAL")), "{new:?}");
}

#[test]
fn the_gltf_crate_reads_plain_output() {
    let (output, _) = run(&colored_scene(), |to| (to.compression.level, to.quantization.enabled) = (Level::Off, false));
    let file = gltf::Gltf::from_slice(&output.bytes).unwrap();
    assert_eq!(file.extensions_used().count(), 0);
    let primitive = file.meshes().next().unwrap().primitives().next().unwrap();
    let reader = primitive.reader(|_| file.blob.as_deref());
    assert_eq!(reader.read_positions().unwrap().map(|[_, _, z]| z).reduce(f32::max), Some(0.3));
    assert_eq!(reader.read_indices().unwrap().into_u32().count(), 6 * 6 * 6);
}

#[test]
fn images_pass_through_unchanged() {
    let (first, _) = run(&colored_scene(), |_| {});
    let (second, _) = try_pack(&first.bytes, &options(|to| to.compression.level = Level::High)).unwrap();
    let image = |model: &Model| model.view(&model["images"][0]["bufferView"]).to_vec();
    assert!(image(&first).starts_with(b"\x89PNG") && image(&first).ends_with(b"IEND\xae\x42\x60\x82"));
    assert_eq!(image(&first), image(&second));
}

#[test]
fn the_thread_count_changes_nothing() {
    let sketch =
        json!({ "nodes": [{ "mesh": 0 }, { "mesh": 1 }], "meshes": [mesh(bump(400)), mesh(ball([0.0; 3], 1.0))] });
    let source = glb(&sketch);
    for level in [Level::Basic, Level::High] {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| try_pack(&source, &options(|to| to.compression.level = level)).unwrap().0.bytes)
        };
        assert!(on(1) == on(8));
    }
}

#[test]
fn the_gltf_crate_reads_a_file_whose_indices_must_stay() {
    let links = json!({ "extensions": { "ACME_link": { "node": 0 } } });
    let sketch = with(single(with(square(), json!({ "mode": 0 }))), links);
    let (output, _) = run(&sketch, |to| (to.compression.level, to.quantization.enabled) = (Level::Off, false));
    assert_eq!(gltf::Gltf::from_slice(&output.bytes).unwrap().accessors().len(), 4);
}
