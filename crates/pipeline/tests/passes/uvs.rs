//! Quantization of texture coordinates.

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
    let input = json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [painted(band, 0), painted(sign, 0)] }] });
    let input = with_materials(input, &[textured(json!({}))]);
    let texel = |model: &Model| {
        let corners = model.draw(Pose::Rest).into_iter().flat_map(|element| element.corners);
        corners
            .filter(|corner| corner.position.z > 0.5)
            .map(|corner| corner.uv * 256.0)
            .reduce(glam::DVec2::max)
            .unwrap()
    };
    assert!(texel(&Model::of(&input)).distance(texel(&run(&input, |_| {}).0)) < 1.0);
    assert_eq!(codes(run(&input, |options| options.quantization.uv_bits = Some(12)).1.warnings()), ["coarse-uvs"]);
}

#[test]
fn an_existing_texture_transform_applies_after_dequantization() {
    for rotation in [0.0, 0.7] {
        let transform = json!({ "offset": [0.25, -3], "scale": [0.5, 2], "rotation": rotation });
        let material = textured(json!({ "extensions": { "KHR_texture_transform": transform } }));
        let primitive = attribute(square(), "TEXCOORD_0", uv_square(40.3, [1.0, 0.7]));
        survives(&with_materials(single(painted(primitive, 0)), &[material]), STEP);
    }
}

#[test]
fn the_uv_set_of_a_texture_transform_is_kept_and_renumbered() {
    let material = textured(json!({ "extensions": { "KHR_texture_transform": { "texCoord": 1 } } }));
    let primitive = attribute(square(), "TEXCOORD_1", uv_square(0.5, [2.0, 2.0]));
    let output = survives(&with_materials(single(painted(primitive, 0)), &[material]), STEP);
    assert_eq!(attribute_names(output.primitives()[0]), ["NORMAL", "POSITION", "TEXCOORD_0"]);
}

#[test]
fn one_geometry_serves_materials_with_different_needs() {
    let both = attribute(square(), "TEXCOORD_1", uv_square(3.0, [2.0, 2.0]));
    let other = attribute(surface(1, |uv| uv.extend(1.0)), "TEXCOORD_0", uv_square(-2.0, [1.0, 1.0]));
    let input = json!({
        "nodes": [{ "mesh": 0 }, { "mesh": 1, "translation": [2, 0, 0] }, { "mesh": 2 }],
        "meshes": [mesh(painted(both.clone(), 0)), mesh(painted(both, 1)), mesh(painted(other, 0))],
    });
    survives(&with_materials(input, &[textured(json!({})), textured(json!({ "texCoord": 1 }))]), STEP);
}

#[test]
fn a_variant_keeps_the_uvs_that_only_it_samples() {
    let mappings = json!({ "KHR_materials_variants": { "mappings": [{ "material": 2, "variants": [0] }] } });
    let primitive = attribute(square(), "TEXCOORD_1", uv_square(3.0, [2.0, 2.0]));
    let input = with(
        single(with(primitive, json!({ "material": 1, "extensions": mappings }))),
        json!({ "extensions": { "KHR_materials_variants": { "variants": [{ "name": "worn" }] } } }),
    );
    let input = with_materials(input, &[red(0.1), red(0.2), textured(json!({ "texCoord": 1 }))]);
    let choose_variant = |mut model: Model| {
        let primitive = &mut model.json["meshes"][0]["primitives"][0];
        primitive["material"] = primitive["extensions"]["KHR_materials_variants"]["mappings"][0]["material"].clone();
        model
    };
    let output = survives(&input, STEP);
    assert_eq!(output.count("materials"), 2);
    assert_eq!(output["extensions"], input["extensions"]);
    assert_same_scene(&choose_variant(Model::of(&input)), &choose_variant(output), STEP);
}

/// Returns one quad for each of `ranges`, which are in texels of an atlas that is `side` texels wide.
fn atlas(side: u32, filter: u32, ranges: &[[f32; 2]]) -> Value {
    let quad = |(i, &[from, to]): (usize, &[f32; 2])| {
        let uvs = uv_square(from / side as f32, [(to - from) / side as f32; 2]);
        painted(attribute(surface(1, |uv| uv.extend(i as f32)), "TEXCOORD_0", uvs), 0)
    };
    json!({
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": Vec::from_iter(ranges.iter().enumerate().map(quad)) }],
        "materials": [textured(json!({}))],
        "textures": [{ "source": 0, "sampler": 0 }],
        "samplers": [{ "magFilter": filter }],
        "images": [png(side, [0; 3])],
    })
}

/// Returns the output's UV range for each quad of an [`atlas`], first with integer UVs and then with floats.
fn ranges_in_output(input: &Value, side: u32) -> [Vec<[f64; 2]>; 2] {
    [false, true].map(|float_uvs| {
        let drawn = run(input, |options| options.quantization.float_uvs = float_uvs).0.draw(Pose::Rest);
        let range = |quad: usize| {
            let corners = drawn.iter().flat_map(|element| &element.corners);
            let texels = corners
                .filter(|corner| corner.position.z.round() == quad as f64)
                .map(|corner| corner.uv.x * f64::from(side));
            [f64::min, f64::max].map(|pick| texels.clone().reduce(pick).unwrap())
        };
        (0..drawn.len() / 2).map(range).collect()
    })
}

#[test]
fn uvs_on_texel_edges_stay_there() {
    for (side, filter) in [(1024, 9728), (1024, 9729), (240, 9728), (1000, 9729)] {
        let tiles = [[0.0, 16.0], [16.0, 32.0], [112.0, 128.0], [side as f32 - 33.0, side as f32 - 17.0]];
        for ranges in ranges_in_output(&atlas(side, filter, &tiles), side) {
            let pairs = ranges.as_flattened().iter().zip(tiles.as_flattened());
            assert!(pairs.into_iter().all(|(actual, &edge)| (actual - f64::from(edge)).abs() < 2e-3), "{ranges:?}");
        }
    }
}

#[test]
fn a_uv_within_rounding_error_of_a_texel_edge_snaps_to_it() {
    let tiles = [[0.0, 15.9998], [240.0 * 37.0 + 16.0, 240.0 * 37.0 + 32.0]];
    for ranges in ranges_in_output(&atlas(240, 9728, &tiles), 240) {
        assert!(ranges.as_flattened().iter().all(|actual| (actual - actual.round()).abs() < 3e-3), "{ranges:?}");
    }
}

#[test]
fn a_uv_inside_an_unfiltered_texel_stays_inside() {
    let tiles = [[0.0, 512.0], [16.01, 31.99], [99.99, 99.99], [200.01, 200.01]];
    for ranges in ranges_in_output(&atlas(512, 9728, &tiles), 512) {
        for (actual, inside) in ranges[1..].as_flattened().iter().zip(tiles[1..].as_flattened()) {
            let within = actual - f64::from(inside.floor());
            assert!(within > 0.002 && within < 0.998 && (actual - f64::from(*inside)).abs() < 0.06, "{ranges:?}");
        }
    }
}
