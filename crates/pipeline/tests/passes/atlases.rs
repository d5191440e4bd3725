//! Merging materials into atlases.

use crate::support::pictures::{paint, photo};
use crate::support::*;

fn sampling(index: usize) -> Value {
    textured(json!({ "index": index }))
}

fn note(report: &Report, code: &str) -> String {
    let note = report.notes().iter().find(|note| note.code == code).expect(code);
    format!("{} {:?}", note.message, note.others)
}

#[test]
fn texels_are_copied_exactly_with_factors_and_transforms_folded_in() {
    let ramp = paint(64, 64, |x, y| [4 * x as u8, 4 * y as u8, 9, 255]);
    let shifted =
        textured(json!({ "extensions": { "KHR_texture_transform": { "offset": [3.5, 0], "scale": [0.5, 1] } } }));
    let tinted = with(sampling(1), json!({ "pbrMetallicRoughness": { "baseColorFactor": [0, 1, 1, 1] } }));
    let input = gallery(&[shifted, tinted, red(1.0)], &[image_of(&ramp), image_of(&photo(32, 32))]);
    let (output, _) = run_keys(&input, json!({ "atlas": true }));
    assert_eq!([draw_calls(&output), output.count("materials"), output.count("images")], [1; 3]);
    let at = |x: f64, y: f64| texel_at(&output, base_color(&output["materials"][0]), [x, y, 0.0]);
    assert_eq!(at(10.5 / 32.0, 20.5 / 64.0), ramp[(42, 20)].0);
    let [_, green, blue, _] = photo(32, 32)[(5, 7)].0;
    assert_eq!(at(2.0 + 5.5 / 32.0, 7.5 / 32.0), [0, green, blue, 255]);
    assert_eq!(at(4.5, 0.3), [255, 0, 0, 255]);
}

#[test]
fn only_the_islands_in_use_are_copied() {
    let corner =
        |index| textured(json!({ "index": index, "extensions": { "KHR_texture_transform": { "scale": [0.2, 0.2] } } }));
    let input = gallery(&[corner(0), corner(1)], &[image_of(&photo(256, 256)), image_of(&photo(255, 255))]);
    let (output, _) = run_keys(&input, json!({ "atlas": true }));
    let atlas = pictures::picture(file_of(&output, base_color(&output["materials"][0])).0);
    assert!(atlas.len() / 4 < 128 * 128 && atlas.width().is_multiple_of(4), "{:?}", atlas.dimensions());
}

#[test]
fn the_atlas_keeps_the_minification_filter_that_its_sources_share() {
    for (filters, expected) in [([9729, 9729], 9729), ([9986, 9986], 9986), ([9728, 9729], 9729), ([9729, 9986], 9987)]
    {
        let mut input = gallery(&[sampling(0), sampling(1)], &[image_of(&photo(32, 32)), image_of(&photo(16, 16))]);
        input["samplers"] = json!(filters.map(|filter| json!({ "minFilter": filter })));
        input["textures"] = json!([0, 1].map(|index| json!({ "source": index, "sampler": index })));
        let (output, _) = run_keys(&input, json!({ "atlas": true }));
        assert_eq!([output.count("materials"), output.count("samplers")], [1; 2]);
        assert_eq!(output["samplers"][0]["minFilter"], expected);
    }
}

#[test]
fn an_image_with_two_minification_filters_is_copied_once() {
    let mut input = gallery(&[sampling(0), sampling(1), red(1.0)], &[image_of(&photo(64, 64))]);
    input["samplers"] = json!([{ "minFilter": 9985 }, { "minFilter": 9987 }]);
    input["textures"] = json!([0, 1].map(|sampler| json!({ "source": 0, "sampler": sampler })));
    let (output, _) = run_keys(&input, json!({ "atlas": true }));
    let atlas = pictures::picture(file_of(&output, base_color(&output["materials"][0])).0);
    assert!(atlas.len() / 4 < 2 * 64 * 64, "{:?}", atlas.dimensions());
}

#[test]
fn pixel_art_keeps_the_edges_of_its_texels() {
    let ramp = |blue: u8| paint(128, 128, move |x, y| [x as u8, y as u8, blue, 255]);
    let mut input = gallery(&[sampling(0), sampling(1)], &[0, 255].map(|blue| image_of(&ramp(blue))));
    input["samplers"] = json!([{ "magFilter": 9728 }]);
    input["textures"] = json!([0, 1].map(|source| json!({ "source": source, "sampler": 0 })));
    let (output, _) = run_keys(&input, json!({ "atlas": true }));
    let at = |x: f64| texel_at(&output, base_color(&output["materials"][0]), [x / 128.0, 0.3, 0.0])[0];
    assert_eq!([at(1.9), at(2.1), at(125.9), at(126.1)], [1, 2, 125, 126]);
}

#[test]
fn the_normal_texture_of_a_clearcoat_also_serves_as_the_flat_one() {
    let coat = |index| json!({ "extensions": { "KHR_materials_clearcoat": { "clearcoatFactor": 1, "clearcoatNormalTexture": { "index": index } } } });
    let input = gallery(&[coat(0), coat(1)], &[image_of(&photo(32, 32)), image_of(&photo(16, 16))]);
    let (output, _) = run_keys(&input, json!({ "atlas": true }));
    assert_eq!([output.count("materials"), output.count("images")], [1; 2]);
    assert_eq!(output["materials"][0]["normalTexture"]["scale"], 0);
}

#[test]
fn primitives_get_the_attributes_that_let_them_join() {
    let bumpy =
        with(sampling(0), json!({ "normalTexture": { "index": 0, "scale": 0.1 }, "emissiveFactor": [0.1, 0, 0] }));
    let mut input = gallery(&[bumpy, red(0.5)], &[image_of(&paint(32, 16, |x, _| [120 + x as u8, 128, 255, 255]))]);
    let plain = with(square(), json!({ "attributes": { "NORMAL": null, "TEXCOORD_0": null } }));
    input["meshes"][1] = mesh(painted(attribute(plain, "COLOR_0", floats(&[[0.5, 1.0, 1.0]; 4])), 1));
    assert_eq!(draw_calls(&run_keys(&input, json!({ "atlas": true })).0), 1);
}

#[test]
fn the_notes_say_why_materials_stay_apart() {
    let tiled = textured(json!({ "extensions": { "KHR_texture_transform": { "scale": [9, 9] } } }));
    let changed = |change: Value| with(sampling(0), change);
    let materials =
        [sampling(0), red(0.5), tiled, changed(json!({ "doubleSided": true })), changed(json!({ "name": "kept" }))];
    let input = gallery(&materials, &[image_of(&photo(64, 64))]);
    let (output, report) = run_keys(&input, json!({ "atlas": true, "keep-named-materials": true }));
    let text = note(&report, "atlas-apart");
    assert!(["double-sided", "-km"].iter().all(|reason| text.contains(reason)), "{text}");
    assert!(text.contains("tiled") && output.count("materials") == 4, "{text}");
}

#[test]
fn an_atlas_over_the_limit_becomes_several() {
    let images = Vec::from_iter((0..6).map(|i| image_of(&paint(128, 128, |x, y| [x as u8, y as u8, 40 * i, 255]))));
    let (output, report) = run_keys(&gallery(&Vec::from_iter((0..6).map(sampling)), &images), json!({ "atlas": 256 }));
    assert!(draw_calls(&output) == 2 && note(&report, "atlas-pages").contains("256 pixels"));
}

fn image_size(output: &Model, info: &Value) -> (u32, u32) {
    pictures::picture(file_of(output, info).0).dimensions()
}

/// Checks a model whose two images have 256 texels along a side.
fn assert_only_the_second_is_halved(input: &Value) {
    let (output, report) = run_keys(input, json!({ "atlas": true }));
    let (width, height) = image_size(&output, base_color(&output["materials"][0]));
    assert!(width * height <= 2 * 256 * 256, "{width} {height}");
    let text = note(&report, "atlas-resolution");
    assert!(text.contains("/materials/1") && !text.contains("/materials/0"), "{text}");
}

fn noise(side: u32, seed: u32) -> Value {
    let byte = move |x: u32, y: u32| ((x * 31 + y * 57 + seed).pow(2) % 251) as u8;
    image_of(&paint(side, side, move |x, y| [byte(x, y), byte(y, x), 200, 255]))
}

#[test]
fn slots_with_equal_texels_share_an_image() {
    let glowing = |index| {
        with(sampling(index), json!({ "emissiveTexture": { "index": index }, "emissiveFactor": [0.5, 0.5, 0.5] }))
    };
    let input = gallery(&[glowing(0), glowing(1)], &[noise(32, 0), noise(32, 1)]);
    let (output, _) = run_keys(&input, json!({ "atlas": true }));
    assert_eq!([output.count("materials"), output.count("images")], [1; 2]);
}

#[test]
fn stretched_normal_maps_get_a_square_atlas_in_place_of_tangents() {
    let bumpy = |index| json!({ "normalTexture": { "index": index } });
    let mut input = gallery(&[bumpy(0), bumpy(1)], &[noise(32, 0), noise(32, 1)]);
    let stretched = floats(&[[0.0, 0.0], [1.0, 0.0], [0.0, 0.5], [1.0, 0.5]]);
    input["meshes"][0] = mesh(painted(attribute(square(), "TEXCOORD_0", stretched), 0));
    let (output, _) = run_keys(&input, json!({ "atlas": true }));
    let (width, height) = image_size(&output, &output["materials"][0]["normalTexture"]);
    assert_eq!(width, height);
    assert!(draw_calls(&output) == 1 && output.primitives()[0]["attributes"]["TANGENT"].is_null());
}

#[test]
fn a_smooth_image_is_halved_to_make_room_and_a_detailed_one_is_not() {
    let ramp = image_of(&paint(256, 256, |x, y| [x as u8, y as u8, 9, 255]));
    let input = gallery(&[sampling(0), sampling(1), red(1.0)], &[noise(256, 0), ramp]);
    assert_only_the_second_is_halved(&input);
}

#[test]
fn the_texture_of_a_small_part_is_halved_to_make_room() {
    let mut input = gallery(&[sampling(0), sampling(1), red(1.0)], &[noise(256, 0), noise(256, 1)]);
    input["nodes"][1]["scale"] = json!([0.1, 0.1, 0.1]);
    assert_only_the_second_is_halved(&input);
}

#[test]
fn a_sparse_label_and_a_small_palette_keep_their_resolution() {
    let label = paint(256, 256, |x, y| [if x < 32 && y < 32 && x % 2 == 0 { 215 } else { 255 }, 255, 255, 255]);
    let palette = json!({ "pbrMetallicRoughness": { "metallicRoughnessTexture": { "index": 1 } } });
    let input = gallery(&[sampling(0), palette, red(1.0)], &[image_of(&label), noise(8, 0)]);
    let (output, report) = run_keys(&input, json!({ "atlas": true }));
    assert!(draw_calls(&output) == 1 && report.notes().iter().all(|note| note.code != "atlas-resolution"));
}

#[test]
fn a_quad_that_shows_a_whole_image_is_not_stretched() {
    let ramp = |blue: u8| paint(256, 256, move |x, y| [x as u8, (x % 2 * 255) as u8, y as u8 ^ blue, 255]);
    let input = gallery(&[sampling(0), sampling(1)], &[0, 255].map(|blue| image_of(&ramp(blue))));
    let (output, _) = run_keys(&input, json!({ "atlas": true }));
    let at = |x: f64| texel_at(&output, base_color(&output["materials"][0]), [x / 256.0, 0.3, 0.0])[0];
    assert_eq!([at(1.9), at(2.1), at(253.9), at(254.1)], [1, 2, 253, 254]);
}

#[test]
fn a_weakened_normal_is_not_normalized_again() {
    let bumpy = |scale: f64| with(sampling(0), json!({ "normalTexture": { "index": 0, "scale": scale } }));
    let image = image_of(&paint(32, 32, |x, _| if x < 16 { [228, 128, 206, 255] } else { [128, 128, 255, 255] }));
    let (output, _) = run_keys(&gallery(&[bumpy(0.5), bumpy(1.0)], &[image]), json!({ "atlas": true }));
    assert_eq!(texel_at(&output, &output["materials"][0]["normalTexture"], [0.2, 0.3, 0.0])[..3], [178, 128, 206]);
}

/// Returns the texels of all images.
fn texel_count(output: &Model) -> u32 {
    let materials = output["materials"].as_array().unwrap().iter();
    materials.map(|material| image_size(output, base_color(material))).map(|(width, height)| width * height).sum()
}

/// The label has detail from texel 48 to 80, and is blank around that.
fn label(blue: u8) -> pictures::Picture {
    paint(128, 128, move |x, y| match [x, y].iter().all(|texel| (48..80).contains(texel)) {
        true => [3 * x as u8, 3 * y as u8, blue, 255],
        false => [250, 250, blue, 255],
    })
}

#[test]
fn blank_margins_are_cropped_to_make_room() {
    let input = gallery(&[sampling(0), sampling(1), red(1.0)], &[image_of(&label(0)), image_of(&label(255))]);
    let (output, _) = run_keys(&input, json!({ "atlas": true }));
    assert!(draw_calls(&output) == 1 && texel_count(&output) <= 2 * 128 * 128, "{}", texel_count(&output));
    let at = |x: f64, y: f64| texel_at(&output, base_color(&output["materials"][0]), [x, y, 0.0]);
    for (left, source) in [(0.0, label(0)), (2.0, label(255))] {
        for [x, y] in [1, 47, 48, 79, 80, 126].map(|x| [[x, 1], [x, 48], [x, 79], [x, 126]]).concat() {
            assert_eq!(at(left + (f64::from(x) + 0.5) / 128.0, (f64::from(y) + 0.5) / 128.0), source[(x, y)].0);
        }
    }
    assert_eq!(at(4.5, 0.3), [255, 0, 0, 255]);
}

/// Returns the size of the image of a label that stays apart, beside these other materials.
fn size_of_label_beside(others: &[Value], keys: Value) -> (u32, u32) {
    let materials = [&[with(sampling(0), json!({ "doubleSided": true }))], others].concat();
    let input = gallery(&materials, &[image_of(&label(0)), noise(32, 0)]);
    let (output, _) = run_keys(&input, with(keys, json!({ "atlas": true })));
    let material = output["materials"].as_array().unwrap().iter().find(|material| material["doubleSided"] == true);
    image_size(&output, base_color(material.unwrap()))
}

#[test]
fn a_material_that_stays_apart_keeps_half_of_its_margins_for_the_mip_levels() {
    // The label of 32 texels has margins of 48, and a gutter of 4 around those.
    assert_eq!(size_of_label_beside(&[sampling(1), red(1.0)], json!({})), (88, 88));
}

#[test]
fn a_material_that_stays_apart_is_cropped_only_where_that_helps_and_loses_nothing() {
    let blended = with(sampling(0), json!({ "alphaMode": "BLEND" }));
    assert_eq!(size_of_label_beside(&[sampling(1)], json!({})), (128, 128));
    assert_eq!(size_of_label_beside(&[sampling(1), red(1.0), blended], json!({})), (128, 128));
    for key in ["no-quantize", "keep-texels"] {
        assert_eq!(size_of_label_beside(&[sampling(1), red(1.0)], json!({ key: true })), (128, 128), "{key}");
    }
}
