use crate::support::*;

fn uv_square(origin: f32, size: [f32; 2]) -> Value {
    floats(
        &[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]
            .map(|[u, v]: [f32; 2]| [origin + u * size[0], origin + v * size[1]]),
    )
}

#[test]
fn tiled_uvs_do_not_coarsen_fine_ones() {
    let band = attribute(square(), "TEXCOORD_0", uv_square(0.0, [1500.0, 1.0]));
    let sign = attribute(surface(1, |uv| uv.extend(1.0)), "TEXCOORD_0", uv_square(0.317, [1.23, 0.41]));
    let sketch =
        json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [painted(band, 0), painted(sign, 0)] }] });
    let sketch = with_materials(sketch, &[textured(json!({}))]);
    let texel = |model: &Model| {
        let corners = model.draw(Pose::Rest).into_iter().flat_map(|element| element.corners);
        corners
            .filter(|corner| corner.position.z > 0.5)
            .map(|corner| corner.uv * 256.0)
            .reduce(glam::DVec2::max)
            .unwrap()
    };
    assert!(texel(&Model::of(&sketch)).distance(texel(&run(&sketch, |_| {}).0)) < 1.0);
    assert_eq!(codes(run(&sketch, |to| to.quantization.uv_bits = Some(12)).1.warnings()), ["coarse-uvs"]);
}

#[test]
fn an_existing_transform_applies_after_the_grid() {
    for rotation in [0.0, 0.7] {
        let transform = json!({ "offset": [0.25, -3], "scale": [0.5, 2], "rotation": rotation });
        let material = textured(json!({ "extensions": { "KHR_texture_transform": transform } }));
        let primitive = attribute(square(), "TEXCOORD_0", uv_square(40.3, [1.0, 0.7]));
        survives(&with_materials(single(painted(primitive, 0)), &[material]), STEP);
    }
}

#[test]
fn the_set_that_a_transform_names_stays_and_sets_have_no_gaps() {
    let material = textured(json!({ "extensions": { "KHR_texture_transform": { "texCoord": 1 } } }));
    let primitive = attribute(square(), "TEXCOORD_1", uv_square(0.5, [2.0, 2.0]));
    let output = survives(&with_materials(single(painted(primitive, 0)), &[material]), STEP);
    assert_eq!(attribute_names(output.primitives()[0]), ["NORMAL", "POSITION", "TEXCOORD_0"]);
}

#[test]
fn one_geometry_serves_materials_with_different_needs() {
    let both = attribute(square(), "TEXCOORD_1", uv_square(3.0, [2.0, 2.0]));
    let other = attribute(surface(1, |uv| uv.extend(1.0)), "TEXCOORD_0", uv_square(-2.0, [1.0, 1.0]));
    let sketch = json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 1, "translation": [2, 0, 0] }, { "mesh": 2 }],
        "meshes": [mesh(painted(both.clone(), 0)), mesh(painted(both, 1)), mesh(painted(other, 0))],
    });
    survives(&with_materials(sketch, &[textured(json!({})), textured(json!({ "texCoord": 1 }))]), STEP);
}

#[test]
fn a_variant_keeps_the_uvs_that_only_it_samples() {
    let mappings = json!({ "KHR_materials_variants": { "mappings": [{ "material": 2, "variants": [0] }] } });
    let primitive = attribute(square(), "TEXCOORD_1", uv_square(3.0, [2.0, 2.0]));
    let sketch = with(
        single(with(primitive, json!({ "material": 1, "extensions": mappings }))),
        json!({ "extensions": { "KHR_materials_variants": { "variants": [{ "name": "worn" }] } } }),
    );
    let sketch = with_materials(sketch, &[red(0.1), red(0.2), textured(json!({ "texCoord": 1 }))]);
    let choose_variant = |mut model: Model| {
        let primitive = &mut model.json["meshes"][0]["primitives"][0];
        primitive["material"] = primitive["extensions"]["KHR_materials_variants"]["mappings"][0]["material"].clone();
        model
    };
    let output = survives(&sketch, STEP);
    assert_eq!(output.count("materials"), 2);
    assert_eq!(output["extensions"], sketch["extensions"]);
    assert_same_scene(&choose_variant(Model::of(&sketch)), &choose_variant(output), STEP);
}
