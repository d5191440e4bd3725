//! Baking maps for simplified meshes, and ambient occlusion.

use glam::{Vec2, Vec3};

use crate::support::pictures::{paint, photo, picture};
use crate::support::*;

fn baked(input: &Value, config: Value) -> (Model, Report) {
    run_keys(input, with(json!({ "bake": true, "bake-size": 64, "png": true }), config))
}

fn color(red: f64, green: f64, blue: f64) -> Value {
    json!({ "pbrMetallicRoughness": { "baseColorFactor": [red, green, blue, 1], "metallicFactor": 0 } })
}

fn sheets(primitives: &[Value], materials: &[Value]) -> Value {
    let primitives = Vec::from_iter(primitives.iter().enumerate().map(|(i, primitive)| painted(primitive.clone(), i)));
    json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": primitives }], "materials": materials })
}

#[test]
fn material_borders_do_not_bind_the_simplifier_and_end_up_in_one_map() {
    let strip = |i: u32| surface(4, move |uv| Vec3::new((uv.x + i as f32) / 4.0, uv.y, 0.0));
    let input = sheets(
        &[0, 1, 2, 3].map(strip),
        &[color(1.0, 0.0, 0.0), color(0.0, 1.0, 0.0), color(0.0, 0.0, 1.0), color(1.0, 1.0, 1.0)],
    );
    let (output, report) = baked(&input, json!({ "triangle-budget": 2, "min-psnr": 20 }));
    assert_eq!((report.output.triangles, draw_calls(&output), output.count("images")), (2, 1, 1));
    let colors = [0.1, 0.4, 0.6, 0.9].map(|x| texel_at(&output, base_color(&output["materials"][0]), [x, 0.45, 0.0]));
    assert_eq!(colors, [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]]);
}

#[test]
fn thin_walls_and_close_layers_do_not_print_onto_each_other() {
    let sheet = |z: f32, flip: f32| surface(3, move |uv| Vec3::new(0.5 + (uv.x - 0.5) * flip, uv.y, z));
    let materials = [color(1.0, 0.0, 0.0), color(0.0, 1.0, 0.0), color(0.0, 0.0, 1.0)];
    let (output, _) = baked(
        &sheets(&[sheet(0.0, 1.0), sheet(-0.005, -1.0), sheet(0.01, 1.0)], &materials),
        json!({ "simplify": 0.2 }),
    );
    let colors = [0.0, -0.005, 0.01].map(|z| texel_at(&output, base_color(&output["materials"][0]), [0.3, 0.45, z]));
    assert_eq!(colors, [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]]);
}

#[test]
fn the_normal_map_keeps_the_shading_of_the_removed_triangles_and_of_their_own_map() {
    let ripples = surface(48, |uv| uv.extend(0.008 * (uv.dot(Vec2::new(20.0, 9.0))).sin()));
    let mut input = sheets(&[ripples], &[with(color(0.8, 0.8, 0.8), json!({ "normalTexture": { "index": 0 } }))]);
    input["textures"] = json!([{ "source": 0 }]);
    input["images"] = json!([image_of(&paint(16, 16, |x, y| [90 + 4 * x as u8, 180 - 3 * y as u8, 240, 255]))]);
    let psnr = |report: Report| report.comparison.unwrap().rest.psnr;
    let plain = psnr(run_keys(&input, json!({ "triangle-budget": 8, "min-psnr": 1 })).1);
    let with_maps = psnr(baked(&input, json!({ "triangle-budget": 8, "bake-size": 128 })).1);
    assert!(with_maps > plain + 5.0, "{with_maps} against {plain}");
}

#[test]
fn glass_keeps_its_material_and_emission_keeps_its_strength() {
    let glass = json!({ "extensions": { "KHR_materials_transmission": { "transmissionFactor": 1 } } });
    let lamp = json!({ "emissiveFactor": [1, 0.5, 0], "extensions": { "KHR_materials_emissive_strength": { "emissiveStrength": 4 } } });
    let shapes = [0.0, 3.0, 6.0].map(|x| ball([x, 0.0, 0.0], 1.0));
    let (output, report) = baked(&sheets(&shapes, &[glass, lamp, red(0.5)]), json!({}));
    assert!(draw_calls(&output) == 2 && codes(report.notes()).contains(&"bake-skipped"));
    assert_eq!(output["materials"][1]["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"], 4.0);
}

#[test]
fn skins_and_morph_targets_carry_over() {
    for input in [rig(square()), morphing()] {
        let (output, _) = baked(&input, json!({ "simplify": 0.9 }));
        assert!(deviation(&Model::of(&input), &output, Pose::At(0, 0.7)).max < 0.03);
    }
}

#[test]
fn each_variant_gets_its_own_maps() {
    let mappings =
        json!({ "extensions": { "KHR_materials_variants": { "mappings": [{ "material": 2, "variants": [1] }] } } });
    let shapes = [with(square(), mappings), surface(1, |uv| (uv + Vec2::X).extend(0.0))];
    let mut input = sheets(&shapes, &[color(1.0, 0.0, 0.0), color(0.0, 1.0, 0.0), color(0.0, 0.0, 1.0)]);
    input["extensions"] = json!({ "KHR_materials_variants": { "variants": [{ "name": "same" }, { "name": "blue" }] } });
    let (output, _) = baked(&input, json!({}));
    let mappings = &output.primitives()[0]["extensions"]["KHR_materials_variants"]["mappings"];
    assert_eq!((draw_calls(&output), list(mappings).len(), &mappings[0]["variants"]), (1, 1, &json!([1])));
    let blue = base_color(output.follow("materials", &mappings[0]["material"]));
    assert_eq!([0.4, 1.6].map(|x| texel_at(&output, blue, [x, 0.5, 0.0])), [[0, 0, 255, 255], [0, 255, 0, 255]]);
}

#[test]
fn coarser_levels_get_smaller_maps() {
    let input = with(
        with_materials(single(painted(bump(16), 0)), &[textured(json!({}))]),
        json!({ "images": [image_of(&photo(64, 64))] }),
    );
    for config in [json!({ "png": true }), json!({ "webp": true, "draco": true })] {
        let (output, _) = run_keys(&input, with(json!({ "bake": true, "bake-size": 128, "lods": [0.25] }), config));
        let side =
            |it: &&Value| picture(file_of(&output, base_color(output.follow("materials", &it["material"]))).0).width();
        assert_eq!(Vec::from_iter(output.primitives().iter().map(side)), [128, 64]);
    }
}

#[test]
fn a_remeshed_surface_is_baked_on_both_sides() {
    let input = with(
        with_materials(single(painted(square(), 0)), &[textured(json!({}))]),
        json!({ "images": [image_of(&photo(64, 64))] }),
    );
    let (output, _) =
        try_pack(&glb(&input), &keys(json!({ "bake": true, "bake-size": 64, "remesh": 16, "triangle-budget": 50 })))
            .unwrap();
    assert!(
        base_color(&output["materials"][0]).is_object()
            && !attribute_names(output.primitives()[0]).contains(&"COLOR_0")
    );
}

#[test]
fn a_soup_without_uvs_or_normals_is_baked_onto_several_pages() {
    let mut random = fastrand::Rng::with_seed(1);
    let points = Vec::from_iter((0..200).map(|_| [(); 3].map(|()| f32::from(random.u8(..6)))));
    let corners = Vec::from_iter((0..1800).map(|_| random.u32(..200)));
    let colors = Vec::from_iter(points.iter().map(|point| point.map(|value| value / 6.0)));
    let input = single(
        json!({ "attributes": { "POSITION": floats(&points), "COLOR_0": floats(&colors) }, "indices": indices(&corners) }),
    );
    let (output, report) = try_pack(&glb(&input), &keys(json!({ "bake": true, "bake-size": 64 }))).unwrap();
    assert!(draw_calls(&output) > 1 && codes(report.notes()).contains(&"bake-pages"));
}

#[test]
fn occlusion_darkens_the_floor_under_a_roof() {
    let roof = surface(1, |uv| Vec3::new(uv.x * 0.4, uv.y, 0.02));
    let input = sheets(&[square(), roof], &[color(1.0, 1.0, 1.0), color(1.0, 1.0, 1.0)]);
    for bakes in [false, true] {
        let (mut output, _) =
            run_keys(&input, json!({ "bake": bakes, "bake-occlusion": true, "bake-size": 64, "png": true }));
        let info = output["materials"][0]["occlusionTexture"].clone();
        output.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = info.clone();
        let [covered, open] = [0.2, 0.9].map(|x| texel_at(&output, &info, [x, 0.45, 0.0])[0]);
        assert!(covered < 60 && open > 250, "{covered}, {open}");
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_number_of_threads() {
    let input = sheets(&[bump(24), ball([0.5, 0.5, 0.4], 0.2)], &[color(1.0, 0.0, 0.0), color(0.0, 1.0, 0.0)]);
    let options = keys(json!({ "bake": true, "bake-size": 64, "triangle-budget": 200, "remove-hidden": true }));
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| try_pack(&glb(&input), &options).unwrap().0.bytes)
    });
    assert!(one == three);
}
