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
fn a_small_scene_gets_as_many_texels_as_a_large_one() {
    let strip = |i: u32| surface(4, move |uv| Vec3::new((uv.x + i as f32) / 2.0, uv.y, 0.0));
    let large = painted(surface(4, |uv| (uv * 1000.0).extend(0.0)), 0);
    let mut input = sheets(&[0, 1].map(strip), &[color(1.0, 0.0, 0.0), color(0.0, 1.0, 0.0)]);
    input["meshes"].as_array_mut().unwrap().push(mesh(large));
    input["nodes"] = json!([{ "mesh": 0 }, { "mesh": 1 }]);
    let input = with(input, json!({ "scene": 0, "scenes": [{ "nodes": [0] }, { "nodes": [1] }] }));
    let (output, _) = baked(&input, json!({ "simplify": 0.05 }));
    let colors = [0.4, 0.6].map(|x| texel_at(&output, base_color(&output["materials"][0]), [x, 0.45, 0.0]));
    assert_eq!(colors, [[255, 0, 0, 255], [0, 255, 0, 255]]);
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
    input["images"] = json!([image_of(&paint(4, 4, |_, _| [166, 102, 246, 255]))]);
    let (mut output, _) = baked(&input, json!({ "triangle-budget": 2, "bake-size": 256 }));
    let info = output["materials"][0]["normalTexture"].clone();
    output.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = info.clone();
    let [a, b, c] = <[Corner; 3]>::try_from(output.draw(Pose::Rest).swap_remove(0).corners).unwrap();
    for weights in [[0.6, 0.2], [0.2, 0.6], [0.3, 0.3], [0.15, 0.2]] {
        let point = a.position + (b.position - a.position) * weights[0] + (c.position - a.position) * weights[1];
        let [x, y, z, _] = texel_at(&output, &info, point.into()).map(|byte| f64::from(byte) / 127.5 - 1.0);
        let tangent = a.tangent.truncate();
        let seen = (tangent * x + a.normal.cross(tangent) * a.tangent.w * y + a.normal * z).as_vec3();
        // The source's tangent is along X, and its bitangent points up the image, which is against Y.
        let slope = Vec2::new(20.0, 9.0) * 0.008 * (20.0 * point.x + 9.0 * point.y).cos() as f32;
        let expected =
            Vec3::new(1.0, 0.0, slope.x) * 0.3 + Vec3::new(0.0, 1.0, slope.y) * 0.2 + (-slope).extend(1.0) * 0.93;
        assert!(seen.angle_between(expected) < 0.05, "{seen} against {expected}");
    }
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

#[test]
fn a_remeshed_surface_keeps_its_skin_and_its_morph_targets() {
    for input in [rig(bump(1)), morphing()] {
        let (output, _) =
            try_pack(&glb(&input), &keys(json!({ "bake": true, "bake-size": 64, "remesh": 16 }))).unwrap();
        assert!(deviation(&Model::of(&input), &output, Pose::At(0, 0.7)).max < 0.2);
    }
}

#[test]
fn only_a_closed_surface_joins_a_double_sided_one() {
    let materials = [with(red(1.0), json!({ "doubleSided": true })), red(0.2)];
    let open = surface(1, |uv| (uv + 2.0).extend(0.0));
    let closed = surface(8, |uv| {
        let [around, down] = [uv.x * 2.0, uv.y].map(|half_turns| Vec2::from_angle(half_turns * std::f32::consts::PI));
        Vec3::new(around.x * down.y + 3.0, down.x, around.y * down.y)
    });
    assert_eq!(
        [open, closed].map(|other| draw_calls(&baked(&sheets(&[square(), other], &materials), json!({})).0)),
        [2, 1]
    );
}

#[test]
fn a_strong_emitter_shares_no_image_with_weak_ones() {
    let lamp = |strength: u32| json!({ "emissiveFactor": [0, 1, 0], "extensions": { "KHR_materials_emissive_strength": { "emissiveStrength": strength } } });
    let input = gallery(&[lamp(1000), lamp(2), red(1.0)], &[]);
    for flag in ["atlas", "bake"] {
        assert_eq!(run_keys(&input, json!({ flag: true })).0.count("materials"), 2, "{flag}");
    }
}

#[test]
fn a_double_sided_face_takes_the_occlusion_of_its_open_side() {
    let wall = surface(1, |uv| (uv * 3.0 - 1.0).extend(0.02));
    let input = sheets(&[square(), wall], &[with(red(1.0), json!({ "doubleSided": true })), red(0.5)]);
    let (output, _) =
        run_keys(&input, json!({ "bake-occlusion": true, "bake-size": 64, "png": true, "keep-texels": true }));
    let textures = list(&output["materials"]).iter().filter_map(|material| material.get("occlusionTexture"));
    assert_eq!(textures.flat_map(|info| picture(file_of(&output, info).0).into_raw()).min().unwrap_or(255), 255);
}
